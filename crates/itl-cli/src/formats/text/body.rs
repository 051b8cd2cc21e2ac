//! The rows below the heading. A cell that is not a number is recorded by its column.

use super::dialect::Dialect;
use super::number::{Decimal, read_plain};
use super::rows::{Lines, Row, Rows, has_byte};
use crate::formats::binary::interleave;
use crate::formats::{Column, Info, Role};
use anyhow::{Result, bail, ensure};

/// The labels of a last row that a spreadsheet computed from the others.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
/// 2⁶⁴ over the golden ratio, which spreads a byte over the high bits.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct Body {
    dialect: Dialect,
    /// The line on which the next piece begins.
    line: usize,
    rows: usize,
    /// The line of the last row so far, if it sums up the others.
    pub totals: Option<usize>,
    /// In a lone column, the line of a blank row that no value has followed yet.
    blank: Option<usize>,
    /// For each column, its cells that are not numbers.
    misses: Vec<usize>,
}

impl Body {
    /// The rows that follow the text `above` them.
    pub fn new(above: &str, dialect: Dialect, width: usize) -> Self {
        let line = Lines::new(above, 1).at(above.len());
        let blank = are_blank(above).last().filter(|&is_blank| is_blank).map(|_| line - 1);
        Self { dialect, line, rows: 0, totals: None, blank, misses: vec![0; width] }
    }

    /// Appends the rows in `text` to `values`. At the first complex cell, all values become pairs.
    pub fn parse(&mut self, text: &str, info: &mut Info, values: &mut Vec<f64>) -> Result<()> {
        let (first_line, first_row) = (self.line, self.rows);
        self.read_rows(text, info, values)?;
        let has_only_rows = text.ends_with(['\n', '\r']) && self.line - first_line == self.rows - first_row;
        if info.channels() == 1 && info.late_note.get().is_none() && (self.blank.is_some() || !has_only_rows) {
            self.note_blank_row(text, first_line, info);
        }
        Ok(())
    }

    /// A spreadsheet saves an empty cell of a lone column as a blank row, which as often only parts two blocks.
    fn note_blank_row(&mut self, text: &str, first_line: usize, info: &Info) {
        for (line, is_blank) in (first_line..).zip(are_blank(text)) {
            match (is_blank, self.blank) {
                (true, None) => self.blank = Some(line),
                (false, Some(blank)) => {
                    let note =
                        format!("row {blank} is blank, and blank rows are passed over; write NaN for a missing sample");
                    return drop(info.late_note.set(note));
                }
                _ => {}
            }
        }
    }

    fn read_rows(&mut self, text: &str, info: &mut Info, values: &mut Vec<f64>) -> Result<()> {
        self.dialect.settle(text)?;
        let (Dialect { delimiter, decimal, .. }, width, before) = (self.dialect, info.channels(), values.len());
        crate::reserve(values, text.len() / 2)?;
        // Decimal commas between commas need quotes.
        let is_plain = !info.is_complex && (delimiter, decimal) != (b',', Decimal::Comma);
        let (rest, ends) = if is_plain { read_plain(text, delimiter, decimal, width, values) } else { (0, 0) };
        self.rows += (values.len() - before) / width;

        let (text, mut last) = (&text[rest..], text.len() - rest);
        let (mut rows, mut lines) = (Rows::new(text, delimiter), Lines::new(text, self.line + ends));
        while let Some(row) = rows.next_row()? {
            if row.is_comment() {
                ensure!(!row.spans_lines(), "the comment in row {} has an unclosed quote", lines.at(row.offset));
            } else if !self.is_event(row) {
                self.push_row(row, &mut lines, info, values)?;
                last = row.offset;
            }
        }
        let is_total = |cell: &str| TOTALS.contains(&cell.trim_end_matches(':').to_lowercase().as_str());
        let has_totals = Rows::new(&text[last..], delimiter).next_row()?.map(|row| row.cells().any(is_total));
        self.totals = has_totals.map_or(self.totals.filter(|_| rest == 0), |has| has.then(|| lines.at(last)));
        self.line = lines.at(text.len());
        for (column, &misses) in info.columns.iter_mut().zip(&self.misses) {
            let is_sparse = 2 * misses > self.rows && column.empty_cell.is_some();
            column.role = if is_sparse || misses == self.rows { Role::Words } else { Role::Signal };
        }
        Ok(())
    }

    /// Whether `row` has no number, and only a remark in a last column that otherwise has none, as loggers mark events.
    fn is_event(&self, row: &Row) -> bool {
        let (last, mut cells) = (self.misses.len() - 1, row.cells().skip(1));
        let is_blank = last > 1 && self.misses[last] == self.rows && cells.by_ref().take(last - 1).all(str::is_empty);
        is_blank && cells.next().is_some_and(|cell| !cell.is_empty() && !self.dialect.is_number(cell))
    }

    fn push_row(&mut self, row: &Row, lines: &mut Lines, info: &mut Info, values: &mut Vec<f64>) -> Result<()> {
        let mut line = || lines.at(row.offset);
        let (width, mut cells, is_spaced) = (info.channels(), row.cells(), self.dialect.delimiter == b' ');
        crate::reserve(values, 2 * width)?;
        for index in 0..width {
            let cell = cells.next();
            // With only spaces between cells, nothing says which one is missing.
            ensure!(cell.is_some() || !is_spaced, "row {} has only {index} of {width} columns", line());
            ensure!(cell != Some("+") || !is_spaced, "row {} has spaces within numbers and between them", line());
            let (cell, column) = (cell.unwrap_or_default(), &mut info.columns[index]);
            let number = self.dialect.decimal.parse(cell);
            if !number.is_some_and(|number| number.is_finite()) {
                self.misses[index] += usize::from(number.is_none());
                record_fault(column, index, cell, number.is_some(), &mut line);
            }
            // Equal words get equal values, so that a column of them can serve as classes.
            let code = || cell.bytes().fold(0, |code, byte| (code ^ u64::from(byte)).wrapping_mul(MIXER)) >> 11;
            let number = number.unwrap_or_else(|| if cell.is_empty() { f64::NAN } else { code() as f64 }.into());
            if number.im != 0.0 && !std::mem::replace(&mut info.is_complex, true) {
                *values = values.iter().flat_map(|&value| [value, 0.0]).collect();
            }
            values.extend_from_slice(&[number.re, number.im][..info.parts()]);
        }
        self.rows += 1;
        ensure!(cells.all(str::is_empty), "row {} has more than the {width} columns of the other rows", line());
        Ok(())
    }
}

/// For each line of `text`, whether it is blank.
fn are_blank(text: &str) -> impl Iterator<Item = bool> {
    text.split_terminator(if has_byte(text, b'\n') { '\n' } else { '\r' }).map(|line| line.trim_ascii().is_empty())
}

fn record_fault(column: &mut Column, index: usize, cell: &str, is_number: bool, line: impl FnOnce() -> usize) {
    let Column { name, non_finite_cell, empty_cell, bad_cell, .. } = column;
    let fault = if cell.is_empty() { empty_cell } else { bad_cell };
    let fault = if is_number { non_finite_cell } else { fault };
    fault.get_or_insert_with(|| {
        let shown: String = cell.chars().take(40).collect();
        let what = if cell.is_empty() { "empty".to_owned() } else { format!("{shown:?}, which is not a number") };
        format!("row {}, {} is {what}", line(), Column::title(name.as_deref(), index))
    });
}

/// Makes channels of the rows, less any column of labels.
pub fn transpose(info: &mut Info, values: &mut Vec<f64>) -> Result<()> {
    let numeric = || info.columns.iter().filter(|column| column.role != Role::Words);
    if let Some(fault) = numeric().find_map(|column| column.bad_cell.as_ref().or(column.empty_cell.as_ref())) {
        bail!("{fault}");
    }
    let cells = values.chunks_exact(info.parts()).zip(info.columns.iter().cycle());
    let kept = cells.filter(|(_, column)| column.role != Role::Words);
    let planes = Vec::from_iter(kept.flat_map(|(cell, _)| cell).copied());
    info.columns = Column::unnamed((values.len() / info.parts() / info.channels()) as u64)?;
    values.clear();
    interleave(&planes, info.channels(), info.parts(), values);
    Ok(())
}
