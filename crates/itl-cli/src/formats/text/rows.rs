//! Text cut into rows and cells.

use anyhow::Result;
use csv::StringRecord;

/// The rows of a text that are not blank. The delimiter `b' '` stands for any run of spaces and tabs.
pub struct Rows<'a> {
    /// None for an empty text, which is what the fast path leaves, as a reader is slow to build.
    reader: Option<csv::Reader<&'a [u8]>>,
    row: Row,
}

#[derive(Clone)]
pub struct Row {
    record: StringRecord,
    is_spaced: bool,
    /// Where it begins in the text, or where the line ends before it do.
    pub offset: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        let row = Row { record: StringRecord::new(), is_spaced: delimiter == b' ', offset: 0 };
        Self { reader: (!text.is_empty()).then(|| builder.from_reader(text.as_bytes())), row }
    }

    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        loop {
            self.row.offset = reader.position().byte() as usize;
            if !reader.read_record(&mut self.row.record)? {
                return Ok(None);
            }
            if self.row.is_spaced && self.row.record.as_slice().contains('\t') {
                self.row.record = self.row.record.iter().flat_map(|cell| cell.split('\t')).collect();
            }
            // Only `""` gives a row of one empty cell: that is how a lone column says that a value is missing.
            let is_missing = self.row.record.len() == 1 && self.row.record.as_slice().is_empty();
            if is_missing || self.row.cells().any(|cell| !cell.is_empty() && !cell.starts_with("```")) {
                return Ok(Some(&self.row));
            }
        }
    }
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.record.iter().map(trim).filter(|cell| !(self.is_spaced && cell.is_empty()) || self.record.len() == 1)
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells().enumerate().filter(|(_, cell)| !cell.is_empty()).last().map_or(0, |(index, _)| index + 1)
    }

    pub fn is_comment(&self) -> bool {
        let first = self.cells().next().unwrap_or_default();
        (first.starts_with(['#', '%', ';']) && !is_spreadsheet_error(first)) || first.starts_with("//")
    }

    pub fn spans_lines(&self) -> bool {
        self.record.as_slice().contains(['\n', '\r'])
    }
}

/// `cell` without its padding, or quotes that the parser left.
#[inline]
fn trim(cell: &str) -> &str {
    let cell = cell.trim_ascii();
    ['"', '\''].into_iter().find_map(|quote| cell.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(cell)
}

/// Whether `text` has this ASCII `byte`. Without an early end the search is vectorized, and far faster than `contains`.
pub fn has_byte(text: &str, byte: u8) -> bool {
    text.bytes().fold(false, |found, other| found | (other == byte))
}

/// `#N/A`, `#DIV/0!`, `#NAME?` and their like in other languages.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    let is_shouted = cell.starts_with('#') && !cell.contains(|letter: char| letter.is_lowercase() || letter == ' ');
    is_shouted && (cell.ends_with(['!', '?']) || cell.starts_with("#N/") || cell == "#NV")
}

/// Line numbers as an editor shows them, for offsets asked about in rising order.
pub struct Lines<'a> {
    text: &'a [u8],
    counted: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, first_line: usize) -> Self {
        Self { text: text.as_bytes(), counted: 0, line: first_line }
    }

    /// The line, from 1, of the row at `offset`.
    pub fn at(&mut self, offset: usize) -> usize {
        let offset = offset.max(self.counted);
        let end = offset + self.text[offset..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let passed = &self.text[std::mem::replace(&mut self.counted, end)..end];
        let count = |wanted: u8| passed.iter().map(|&byte| u32::from(byte == wanted)).sum::<u32>() as usize;
        self.line += count(b'\n').max(count(b'\r'));
        self.line
    }
}
