//! Files that appear whole or not at all, and never in place of an input.

use crate::require;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// The files of one run. Each is written beside its place, and all move there on [`commit`](Self::commit).
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    /// Each draft and its destination. Dropping a draft deletes it.
    drafts: Arc<Mutex<Vec<(TempPath, PathBuf)>>>,
}

impl Outputs {
    /// Deletes the drafts and ends the process on Ctrl-C or a request to terminate.
    pub fn discard_on_interrupt(&self) -> Result<()> {
        let drafts = Arc::downgrade(&self.drafts);
        Ok(ctrlc::set_handler(move || {
            let drafts = drafts.upgrade().unwrap_or_default();
            // The lock is held to the end, so that no commit can follow.
            let mut drafts = lock(&drafts);
            drafts.clear();
            std::process::exit(130);
        })?)
    }

    /// Refuses any output at `input`, by whatever path.
    pub fn protect(&mut self, input: &Path) -> Result<()> {
        let place = input.canonicalize().with_context(|| format!("cannot read {}", input.display()))?;
        let is_safe = lock(&self.drafts).iter().all(|(_, output)| *output != place);
        require!(is_safe, "{} is an input, and would be overwritten", input.display());
        self.inputs.push(place);
        Ok(())
    }

    /// The draft of the file at `path`.
    pub fn create(&self, path: &Path) -> Result<Draft> {
        let failure = || format!("cannot write {}", path.display());
        let place = resolve(path).with_context(failure)?;
        let mut drafts = lock(&self.drafts);
        require!(!self.inputs.contains(&place), "{} is an input, and would be overwritten", path.display());
        require!(drafts.iter().all(|(_, other)| *other != place), "{} is named for two outputs", path.display());
        require!(place.is_file() || !place.exists(), "{} exists and is not an ordinary file", path.display());

        let folder = place.parent().with_context(failure)?;
        let draft = tempfile::Builder::new().prefix(".itl-").make_in(folder, |draft| File::create_new(draft));
        let (file, draft) = draft.with_context(failure)?.into_parts();
        if let Ok(earlier) = place.metadata() {
            file.set_permissions(earlier.permissions()).with_context(failure)?;
        }
        drafts.push((draft, place));
        Ok(Draft { file, path: path.to_owned() })
    }

    /// Moves every draft to its place.
    pub fn commit(self) -> Result<()> {
        let mut drafts = lock(&self.drafts);
        drafts.drain(..).try_for_each(|(draft, place)| {
            draft.persist(&place).with_context(|| format!("cannot write {}", place.display()))
        })
    }
}

/// An output that is not yet in its place.
pub struct Draft {
    pub(crate) file: File,
    /// Where it is to go.
    pub(crate) path: PathBuf,
}

impl Draft {
    /// Writes the whole content.
    pub fn fill(mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `path` with its links followed, though its last part need not exist.
fn resolve(path: &Path) -> Result<PathBuf> {
    if path.exists() {
        return Ok(path.canonicalize()?);
    }
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
    Ok(folder.canonicalize()?.join(name))
}
