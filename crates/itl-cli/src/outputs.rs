//! Files that appear whole or not at all, and never in place of an input.

use crate::formats::{is_pipe, is_standard};
use crate::{require, system};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// The files of one run. Each is written beside its place, and all move there on [`commit`](Self::commit).
#[derive(Default)]
pub struct Outputs {
    /// Whether a recording may be written by a thread of its own.
    pub may_use_threads: bool,
    inputs: Vec<PathBuf>,
    /// Each output and its place. Dropping one deletes it.
    pending: Arc<Mutex<Vec<(Content, PathBuf)>>>,
}

enum Content {
    /// A file without a name, which is gone however the process ends.
    Anonymous(File),
    Hidden(TempPath),
    /// It goes straight to a pipe or a device, which may be standard output.
    Sent {
        is_standard: bool,
    },
}

impl Outputs {
    /// Deletes the drafts and ends the process on Ctrl-C, a hang-up or a request to terminate.
    pub fn discard_on_interrupt(&self) -> Result<()> {
        let pending = Arc::downgrade(&self.pending);
        system::on_interrupt(move || {
            let pending = pending.upgrade().unwrap_or_default();
            // The lock is held to the end, so that no commit can follow.
            let mut pending = lock(&pending);
            pending.clear();
            std::process::exit(130);
        })
    }

    /// Refuses any output at `input`, by whatever path.
    pub fn protect(&mut self, input: &Path) -> Result<()> {
        // Standard input may be redirected from a file.
        let input = if is_standard(input) { Path::new("/dev/stdin") } else { input };
        if is_pipe(input) || (input.starts_with("/dev") && input.canonicalize().is_err()) {
            return Ok(());
        }
        let place = input.canonicalize().with_context(|| format!("cannot read {}", input.display()))?;
        let is_safe = lock(&self.pending).iter().all(|(_, output)| *output != place);
        require!(is_safe, "{} is an input, and would be overwritten", input.display());
        self.inputs.push(place);
        Ok(())
    }

    /// The draft of the file at `path`, or else the pipe or device itself. `-` is standard output.
    pub fn create(&self, path: &Path) -> Result<Draft> {
        let failure = || format!("cannot write {}", path.display());
        let is_standard = is_standard(path) || path == Path::new("/dev/stdout") || path == Path::new("/dev/fd/1");
        let is_sent = is_standard || is_pipe(path) || path == Path::new(system::NULL_DEVICE);
        let named = if is_standard { Path::new("/dev/stdout") } else { path };
        let place =
            if is_sent { resolve(named).unwrap_or(named.to_owned()) } else { resolve(path).with_context(failure)? };
        require!(!self.inputs.contains(&place), "{} is an input, and would be overwritten", path.display());
        let is_new =
            path == Path::new(system::NULL_DEVICE) || lock(&self.pending).iter().all(|(_, other)| *other != place);
        require!(is_new, "{} is named for two outputs", path.display());
        require!(!place.is_dir(), "{} exists and is not an ordinary file", path.display());

        let draft = |file| Draft { file, is_sent, may_use_thread: self.may_use_threads, path: path.to_owned() };
        if is_sent {
            // Opening a FIFO waits for its reader, so the lock that an interrupt needs is not held yet.
            let file = if is_standard { system::standard_output() } else { File::options().write(true).open(path) };
            let file = file.with_context(failure)?;
            lock(&self.pending).push((Content::Sent { is_standard }, place));
            return Ok(draft(file));
        }
        let mut pending = lock(&self.pending);
        let (file, content) = begin(&place).with_context(failure)?;
        pending.push((content, place));
        Ok(draft(file))
    }

    /// Whether an output goes to standard output, where nothing else may then be printed.
    pub fn use_standard_output(&self) -> bool {
        lock(&self.pending).iter().any(|(content, _)| matches!(content, Content::Sent { is_standard: true }))
    }

    /// Moves every draft to its place. If one cannot be moved, the earlier files all come back.
    pub fn commit(self) -> Result<()> {
        let (mut pending, mut replaced) = (lock(&self.pending), Vec::new());
        let outcome = pending.drain(..).try_for_each(|(content, place)| {
            replace(content, &place, &mut replaced).with_context(|| format!("cannot write {}", place.display()))
        });
        if outcome.is_err() {
            for (place, earlier) in replaced {
                match earlier {
                    // If even this fails, the earlier file stays under its hidden name.
                    Some(earlier) if fs::rename(&earlier, &place).is_err() => drop(earlier.keep()),
                    Some(_) => {}
                    None => drop(fs::remove_file(place)),
                }
            }
        }
        outcome
    }
}

/// Opens the draft of the file at `place`.
fn begin(place: &Path) -> Result<(File, Content)> {
    let folder = place.parent().context("it names no file")?;
    let earlier = place.metadata().ok();
    if let Some(earlier) = &earlier {
        // Renaming needs leave to write to the folder only, and would pass over that of the file.
        ensure!(!earlier.permissions().readonly(), "it is write-protected");
        File::options().write(true).open(place)?;
    }
    let (file, content) = match system::anonymous_file(folder) {
        Some(file) => (file.try_clone()?, Content::Anonymous(file)),
        None => hidden(folder, |name| File::create_new(name)).map(|(file, name)| (file, Content::Hidden(name)))?,
    };
    earlier.map(|earlier| file.set_permissions(earlier.permissions())).transpose()?;
    Ok((file, content))
}

/// Moves `content` to `place`, and adds the place to `replaced` with the file that was there.
fn replace(content: Content, place: &Path, replaced: &mut Vec<(PathBuf, Option<TempPath>)>) -> Result<()> {
    let folder = place.parent().unwrap_or(place);
    let draft = match content {
        Content::Sent { .. } => return Ok(()),
        Content::Hidden(name) => name,
        Content::Anonymous(file) => hidden(folder, |name| system::give_name(&file, name))?.1,
    };
    ensure!(place.is_file() || !place.exists(), "it exists and is not an ordinary file");
    // A second link keeps the earlier file in its place to the last. FAT has no links.
    let keep = |name: &Path| fs::hard_link(place, name).or_else(|_| fs::rename(place, name));
    let earlier = place.exists().then(|| hidden(folder, keep)).transpose()?;
    replaced.push((place.to_owned(), earlier.map(|((), name)| name)));
    Ok(draft.persist(place).map_err(|failure| failure.error)?)
}

/// Calls `make` with a new hidden name in `folder`.
fn hidden<Made>(folder: &Path, make: impl FnMut(&Path) -> io::Result<Made>) -> io::Result<(Made, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".itl-").make_in(folder, make)?.into_parts())
}

/// An output that is not yet in its place, or a pipe. It has no buffer.
pub struct Draft {
    pub(crate) file: File,
    /// Whether it is a pipe or a device, whose reader may be waiting.
    pub(crate) is_sent: bool,
    pub(crate) may_use_thread: bool,
    /// Where it is to go.
    pub(crate) path: PathBuf,
}

impl Draft {
    /// Writes the whole content.
    pub fn fill(mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Whether its start can be written again. Ask before the first write.
    pub(crate) fn can_rewind(&self) -> bool {
        !self.is_sent || system::can_rewind(&self.file)
    }

    /// Writes `bytes` over the first ones.
    pub(crate) fn rewrite_start(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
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
