//! Delimited text, as people and spreadsheets save it.
//!
//! The first rows settle the [`dialect`] and the [`heading`]. Then every row is held to them.

mod dialect;
mod heading;
mod number;
mod plain;
mod rows;
mod table;

pub use number::Decimal;
pub use table::Table;

use super::binary::interleave;
use super::info::MAX_COLUMNS;
use super::{Column, Info, MAX_VALUES, ReadOptions, Role};
use anyhow::{Result, ensure};
use dialect::Dialect;
use heading::Heading;
use rows::{Lines, Row, Rows};
use std::fs::File;
use std::io::Read;

const MAX_BYTES: u64 = 1 << 31;
const MAX_TRANSPOSED_SAMPLES: u64 = 1 << 22;
/// The labels of a last row that a spreadsheet computed from the others.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// The values of a table, row after row. A cell that is not a number becomes NaN, and its column records it.
pub fn read(mut file: File, options: ReadOptions) -> Result<(Vec<f64>, Info)> {
    let size = file.metadata()?.len();
    ensure!(size <= MAX_BYTES, "it has {size} bytes, and the limit for text is {MAX_BYTES}; use a binary format");
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!text.contains('\0'), "it is not text; raw samples need an extension that names their type, such as .f32");

    let (dialect, start) = Dialect::detect(&text, options.decimal)?;
    let heading = Heading::find(&start, dialect)?;
    let is_one_row = heading.names.is_empty() && start.last().is_some_and(|row| row.offset == heading.body_offset);
    let is_transposed = options.transpose || is_one_row;
    Column::check_count(heading.width as u64, if is_transposed { MAX_TRANSPOSED_SAMPLES } else { MAX_COLUMNS })?;
    let body = Body::parse(&text, dialect, &heading)?;
    if is_transposed { body.transposed() } else { body.into_table(heading) }
}

/// The rows below the heading.
struct Body {
    values: Vec<f64>,
    /// The index and imaginary part of each complex value.
    imaginary: Vec<(usize, f64)>,
    columns: Vec<Column>,
}

impl Body {
    fn parse(text: &str, dialect: Dialect, heading: &Heading) -> Result<Self> {
        let (values, rest) = plain::read(text, heading.body_offset, dialect, heading.width);
        let role = if values.is_empty() { Role::Words } else { Role::Signal };
        let columns = (0..heading.width).map(|index| Column { name: heading.name(index), role, ..Column::default() });
        let mut body = Self { values, imaginary: Vec::new(), columns: columns.collect() };

        let (mut rows, mut lines, mut last_offset) =
            (Rows::new(text, dialect.delimiter, rest), Lines::new(text), text.len());
        while let Some(row) = rows.next_row()? {
            if row.is_comment() {
                ensure!(!row.spans_lines(), "the comment in row {} has an unclosed quote", lines.at(row.offset));
            } else {
                body.push_row(row, dialect, &mut lines)?;
                last_offset = row.offset;
            }
        }
        let is_total = |cell: &str| TOTALS.contains(&cell.trim_end_matches(':').to_lowercase().as_str());
        let mut last = Rows::new(text, dialect.delimiter, last_offset);
        let ends_in_totals = last.next_row()?.is_some_and(|row| row.cells().any(is_total));
        ensure!(
            !ends_in_totals,
            "row {} sums up the others, and is no sample; delete it",
            Lines::new(text).at(last_offset)
        );
        Ok(body)
    }

    fn push_row(&mut self, row: &Row, dialect: Dialect, lines: &mut Lines) -> Result<()> {
        let (width, mut cells) = (self.columns.len(), row.cells());
        let mut line = || lines.at(row.offset);
        ensure!(self.values.len() + width <= MAX_VALUES, "it has more than {MAX_VALUES} values");
        for index in 0..width {
            let cell = cells.next();
            // With only spaces between cells, nothing says which one is missing.
            ensure!(cell.is_some() || dialect.delimiter != b' ', "row {} has only {index} of {width} columns", line());
            self.push_cell(index, cell.unwrap_or_default(), dialect.decimal, &mut line);
        }
        ensure!(cells.all(str::is_empty), "row {} has more than the {width} columns of the other rows", line());
        Ok(())
    }

    fn push_cell(&mut self, index: usize, cell: &str, decimal: Decimal, line: impl FnOnce() -> usize) {
        let column = &mut self.columns[index];
        let number = decimal.parse(cell);
        self.values.push(number.map_or(f64::NAN, |number| number.re));
        if let Some(number) = number {
            column.role = Role::Signal;
            if number.im != 0.0 {
                self.imaginary.push((self.values.len() - 1, number.im));
            }
            if number.is_finite() {
                return;
            }
        }
        let fault = if number.is_some() { &column.non_finite_cell } else { &column.bad_cell };
        if fault.is_none() {
            let shown: String = cell.chars().take(40).collect();
            let what = if cell.is_empty() { "empty".to_owned() } else { format!("{shown:?}, which is not a number") };
            let fault = Some(format!("row {}, {} is {what}", line(), column.title(index)));
            *if number.is_some() { &mut column.non_finite_cell } else { &mut column.bad_cell } = fault;
        }
    }

    fn into_table(self, heading: Heading) -> Result<(Vec<f64>, Info)> {
        let (frames, notes) = (self.values.len() / heading.width, heading.notes);
        let is_complex = !self.imaginary.is_empty();
        let info = Info { columns: self.columns, frames, is_complex, notes, ..Info::default() };
        Ok((with_imaginary(self.values, &self.imaginary), info))
    }

    /// The table whose channels are the rows, less any column of labels.
    fn transposed(self) -> Result<(Vec<f64>, Info)> {
        let is_numeric = |column: &&Column| column.role != Role::Words;
        if let Some(fault) = self.columns.iter().filter(is_numeric).find_map(|column| column.bad_cell.as_ref()) {
            anyhow::bail!("{fault}");
        }
        let channels = self.values.len() / self.columns.len();
        let (frames, is_complex) = (self.columns.iter().filter(is_numeric).count(), !self.imaginary.is_empty());
        let info = Info { columns: Column::unnamed(channels as u64)?, frames, is_complex, ..Info::default() };
        let all = with_imaginary(self.values, &self.imaginary);
        let cells = all.chunks_exact(info.parts()).zip(self.columns.iter().cycle());
        let planes: Vec<f64> =
            cells.filter(|(_, column)| is_numeric(column)).flat_map(|(cell, _)| cell).copied().collect();
        let mut values = Vec::new();
        interleave(&planes, channels, info.parts(), &mut values);
        Ok((values, info))
    }
}

/// `real`, or if anything is imaginary, a pair for each of its values.
fn with_imaginary(real: Vec<f64>, imaginary: &[(usize, f64)]) -> Vec<f64> {
    if imaginary.is_empty() {
        return real;
    }
    let mut pairs: Vec<f64> = real.into_iter().flat_map(|value| [value, 0.0]).collect();
    imaginary.iter().for_each(|&(index, value)| pairs[2 * index + 1] = value);
    pairs
}
