//! Writing delimited text.

use crate::formats::Info;
use anyhow::Result;
use itl_core::Real;
use std::fs::File;
use std::io::{BufWriter, Write};

/// What makes a spreadsheet run a cell as a formula, or a reader take it for a number or a comment.
const LEADERS: [char; 8] = ['=', '+', '-', '@', '\t', '\r', '#', '%'];

/// A table being written, with the fewest digits that read back exactly.
pub struct Table {
    file: BufWriter<File>,
    delimiter: u8,
    width: usize,
    column: usize,
}

impl Table {
    /// Writes the header. Between spaces it is a comment, as NumPy and gnuplot expect.
    pub fn begin(file: File, delimiter: u8, info: &Info) -> Result<Self> {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        if delimiter == b' ' {
            file.write_all(b"# ")?;
        }
        let suffixes: &[&str] = if info.is_complex { &["_re", "_im"] } else { &[""] };
        let mut header = csv::WriterBuilder::new().delimiter(delimiter).from_writer(&mut file);
        header.write_record(info.columns.iter().enumerate().flat_map(|(index, column)| {
            let name = column.name.as_deref().map_or_else(|| format!("channel_{index}"), guard);
            suffixes.iter().map(move |suffix| format!("{name}{suffix}"))
        }))?;
        header.into_inner().map_err(csv::IntoInnerError::into_error)?;
        Ok(Self { file, delimiter, width: info.channels() * info.parts(), column: 0 })
    }

    pub fn write<R: Real>(&mut self, values: impl Iterator<Item = R>) -> Result<()> {
        let mut digits = zmij::Buffer::new();
        for value in values {
            let text = if R::IS_SINGLE { digits.format(value.as_f64() as f32) } else { digits.format(value.as_f64()) };
            self.column = (self.column + 1) % self.width;
            self.file.write_all(text.as_bytes())?;
            self.file.write_all(&[if self.column == 0 { b'\n' } else { self.delimiter }])?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.file.flush()?)
    }
}

fn needs_guard(name: &str) -> bool {
    name.starts_with(LEADERS) || name.parse::<f64>().is_ok()
}

/// `name`, behind the apostrophe that keeps a cell text where it needs one.
fn guard(name: &str) -> String {
    if needs_guard(name) { format!("'{name}") } else { name.to_owned() }
}

/// Undoes [`guard`].
pub fn unguard(name: &str) -> &str {
    name.strip_prefix('\'').filter(|name| needs_guard(name)).unwrap_or(name)
}
