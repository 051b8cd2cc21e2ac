//! Writing delimited text.

use crate::formats::Info;
use anyhow::Result;
use itl_core::Real;
use std::io::Write;

/// What makes a spreadsheet run a cell as a formula, or a reader take it for a number or a comment.
const LEADERS: [char; 7] = ['=', '+', '-', '@', ';', '#', '%'];

/// A table being written, with the fewest digits that read back exactly.
pub struct Table {
    text: Vec<u8>,
    delimiter: u8,
    width: usize,
    column: usize,
    ticks: std::sync::Arc<Vec<f64>>,
    row: usize,
}

impl Table {
    /// Writes the header. Between spaces it is a comment, as NumPy and gnuplot expect.
    pub fn begin(mut file: impl Write, delimiter: u8, info: &Info) -> Result<Self> {
        let start = Vec::from(if delimiter == b' ' { "# " } else { "" });
        let mut header = csv::WriterBuilder::new().delimiter(delimiter).from_writer(start);
        let names = Vec::from_iter(info.clock.iter().map(|(name, _)| name.clone()).chain(info.value_names()));
        header.write_record(names.iter().map(|name| guard(&crate::printable(name))))?;
        file.write_all(&header.into_inner()?)?;
        let ticks = info.clock.as_ref().map(|(_, ticks)| ticks.clone()).unwrap_or_default();
        Ok(Self { text: Vec::new(), delimiter, width: info.channels() * info.parts(), column: 0, ticks, row: 0 })
    }

    pub fn encode<R: Real>(&mut self, values: impl Iterator<Item = R>) -> &[u8] {
        let mut digits = zmij::Buffer::new();
        self.text.clear();
        for value in values {
            if let (0, Some(&tick)) = (self.column, self.ticks.get(self.row)) {
                self.text.extend(digits.format(tick).bytes().chain([self.delimiter]));
                self.row += 1;
            }
            let text = if R::IS_SINGLE { digits.format(value.as_f64() as f32) } else { digits.format(value.as_f64()) };
            self.column = if self.column + 1 == self.width { 0 } else { self.column + 1 };
            self.text.extend_from_slice(text.as_bytes());
            self.text.push(if self.column == 0 { b'\n' } else { self.delimiter });
        }
        &self.text
    }
}

/// `name`, behind the apostrophe that keeps a cell text where it needs one.
fn guard(name: &str) -> String {
    if name.starts_with(LEADERS) || name.parse::<f64>().is_ok() { format!("'{name}") } else { name.to_owned() }
}

/// Undoes [`guard`].
pub fn unguard(name: &str) -> &str {
    name.strip_prefix('\'').filter(|bare| guard(bare) == name).unwrap_or(name)
}
