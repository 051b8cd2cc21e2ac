//! Recordings on disk. The extension chooses the format; rows are samples and columns are channels.

mod binary;
mod clock;
mod info;
mod npy;
mod raw;
mod reader;
mod scalar;
mod sigmf;
mod text;
mod wav;
mod writer;

pub use info::{Column, Info, Role};
pub use reader::{MAX_VALUES, ReadOptions, Reader, Recording, read};
pub use text::Decimal;
pub use writer::Writer;

use crate::Misuse;
use anyhow::Result;
use std::path::Path;

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// RIFF or RF64 audio.
    Wav,
    /// A table, with this delimiter when we write it.
    Text(u8),
    /// A NumPy array.
    Npy,
    /// A SigMF pair of data and metadata.
    Sigmf,
    /// Bare samples of this SigMF data type.
    Raw(&'static str),
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match extension(path).as_str() {
            "wav" | "wave" | "rf64" => Self::Wav,
            "csv" => Self::Text(b','),
            "tsv" | "tab" => Self::Text(b'\t'),
            "txt" | "dat" | "asc" => Self::Text(b' '),
            "npy" => Self::Npy,
            "sigmf-meta" | "sigmf-data" => Self::Sigmf,
            other => Self::Raw(raw::data_type(other).ok_or_else(|| {
                let known = ".wav, .csv, .tsv, .txt, .dat, .npy, .sigmf-meta, .sigmf-data";
                Misuse(format!("{} must end in {known}, {}", path.display(), raw::extensions()))
            })?),
        })
    }
}

/// The extension of `path` in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
