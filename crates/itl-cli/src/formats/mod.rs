//! Recordings in files and pipes. Rows are samples and columns are channels.

mod batched;
mod binary;
mod bytes;
mod clock;
mod decoded;
mod edf;
mod flac;
mod format;
mod info;
mod npy;
mod options;
mod raw;
mod reader;
mod recording;
mod scalar;
mod sigmf;
mod text;
mod wav;
mod writer;

pub use bytes::{Pipes, is_pipe, is_standard};
pub use edf::Annotation;
pub use format::{Format, extension};
pub use info::{Column, Info, MAX_VALUES, Origin, Role};
pub use options::ReadOptions;
pub use reader::{Access, Reader};
pub use recording::{Recording, read};
pub use text::Decimal;
pub use writer::Writer;
