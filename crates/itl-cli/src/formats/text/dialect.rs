//! Which delimiter and decimal mark a text uses.

use super::number::{Decimal, is_integer};
use super::rows::{Row, Rows, has_byte};
use anyhow::{Context, Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The rows that are examined, unless they come to more bytes than the next limit.
pub const START_ROWS: usize = 1000;
pub const START_BYTES: usize = 1 << 18;
const DECIMAL_OPTIONS: &str = "--decimal comma or --decimal point";

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub decimal: Decimal,
    /// Whether the decimal mark is known. Integers, with which silence begins, do not show it.
    is_settled: bool,
}

/// The first rows, as one dialect reads them.
struct Reading {
    dialect: Dialect,
    rows: Rc<[Row]>,
    /// The indices of the rows that have numbers.
    data: Vec<usize>,
    /// Digits that fall in numbers.
    digits: usize,
    /// The most common count of cells in a row of numbers, and how many rows have it.
    width: usize,
    regular_rows: usize,
}

impl Dialect {
    /// The dialect that makes most sense of `text`, and the first rows in it.
    pub fn detect(text: &str, stated: Option<Decimal>) -> Result<(Self, Rc<[Row]>)> {
        let mut readings = Vec::new();
        // Delimiters that the text lacks all read it alike, so one stands for all. The last two have rules of their own.
        let absent = Vec::from_iter(b"\t;|".iter().filter(|&&delimiter| !has_byte(text, delimiter)).skip(1));
        for delimiter in b"\t;|, ".iter().filter(|delimiter| !absent.contains(delimiter)).copied() {
            let rows: Rc<[Row]> = first_rows(text, delimiter)?.into();
            for decimal in stated.map_or(vec![Decimal::Point, Decimal::Comma], |stated| vec![stated]) {
                readings.extend(Reading::new(Self { delimiter, decimal, is_settled: true }, rows.clone()));
            }
        }
        // Spaces also lie within labels and dates, so they cut a table that has a real delimiter only into numbers.
        let is_sure = |one: &Reading| one.dialect.delimiter != b',' || one.header_width() == Some(one.width);
        if readings.iter().any(|reading| reading.is_delimited() && is_sure(reading)) {
            let is_numeric = |row: &Row, dialect: Dialect| row.cells().all(|cell| dialect.is_number(cell));
            let ends_in_numbers = |one: &Reading| one.data().last().is_some_and(|row| is_numeric(row, one.dialect));
            readings.retain(|reading| reading.dialect.delimiter != b' ' || ends_in_numbers(reading));
        }
        let most_digits = readings.iter().map(|reading| reading.digits).max();
        readings.retain(|reading| Some(reading.digits) == most_digits);
        settle_commas(&mut readings, stated)?;
        let most_regular = readings.iter().map(|reading| reading.regular_rows).max();
        let best = readings.iter().position(|reading| Some(reading.regular_rows) == most_regular);
        let best = readings.remove(best.context("it holds no numbers")?);
        let is_settled = readings.iter().all(|other| other.dialect.delimiter != best.dialect.delimiter);
        Ok((Self { is_settled, ..best.dialect }, best.rows))
    }

    /// Takes the decimal mark from the rows in `text`, if it is not known yet and they have one.
    pub fn settle(&mut self, text: &str) -> Result<()> {
        if self.is_settled
            || !(has_byte(text, b'.') || has_byte(text, if self.delimiter == b',' { b'"' } else { b',' }))
        {
            return Ok(());
        }
        let (mut rows, mut doubt, mut with_integers) =
            (Rows::new(text, self.delimiter), None::<(usize, String)>, BTreeSet::new());
        while let Some(row) = rows.next_row()? {
            for (column, cell) in row.cells().enumerate().filter(|_| !row.is_comment()) {
                match [Decimal::Point, Decimal::Comma].map(|mark| mark.parse(cell).map(|_| mark)) {
                    [Some(decimal), None] | [None, Some(decimal)] => {
                        (self.decimal, self.is_settled) = (decimal, true);
                        return Ok(());
                    }
                    [Some(_), _] if doubt.is_none() && cell.contains(['.', ',']) => doubt = Some((column, cell.into())),
                    _ => with_integers.extend(is_integer(cell).then_some(column)),
                }
            }
        }
        let Some((column, cell)) = doubt else { return Ok(()) };
        // Thousands marks come and go with the size of the value; a fixed three decimals do not.
        self.decimal = match (cell.contains(','), !with_integers.contains(&column), self.delimiter == b';') {
            (false, true, _) | (false, _, false) => Decimal::Point,
            (true, true, true) => Decimal::Comma,
            _ => bail!("the mark in {cell:?} may part thousands or decimals: pass {DECIMAL_OPTIONS}"),
        };
        self.is_settled = true;
        Ok(())
    }

    pub fn is_number(self, cell: &str) -> bool {
        self.decimal.parse(cell).is_some()
    }

    pub fn has_numbers(self, row: &Row) -> bool {
        !row.is_comment() && row.cells().any(|cell| self.is_number(cell))
    }
}

fn first_rows(text: &str, delimiter: u8) -> Result<Vec<Row>> {
    let (mut all, mut first, mut counted) = (Rows::new(text, delimiter), Vec::new(), 0);
    while let Some(row) = all.next_row()?
        && counted < START_ROWS
        && (counted < 4 || row.offset < START_BYTES)
    {
        // Of a run of comments only the last can matter, as it may name the columns.
        first.pop_if(|last: &mut Row| last.is_comment() && row.is_comment());
        counted += usize::from(!row.is_comment());
        first.push(row.clone());
    }
    Ok(first)
}

/// Decides whether the comma in `1,5` parts two columns or lies within a number, where both readings are left.
fn settle_commas(readings: &mut Vec<Reading>, stated: Option<Decimal>) -> Result<()> {
    let splits = |reading: &Reading| reading.dialect.delimiter == b',';
    let split = readings.iter().find(|reading| splits(reading) && reading.is_delimited());
    let Some(split) = split.filter(|_| !readings.iter().all(splits)) else { return Ok(()) };
    let may_be_decimal = readings.iter().any(|reading| !splits(reading) && reading.dialect.decimal == Decimal::Comma);
    // No program pads an integer with zeros, as in `1,05`.
    let is_padded = |cell: &str| cell.len() > 1 && cell.starts_with('0') && is_integer(cell);
    let has_padding = split.data().flat_map(|row| row.cells().skip(1)).any(is_padded);
    let is_one_number = match (stated, split.header_width(), has_padding) {
        (Some(stated), ..) => stated == Decimal::Comma,
        (_, Some(1), _) | (_, None, true) => true,
        (_, Some(_), false) => false,
        _ if !may_be_decimal || split.has_lopsided_decimals() => false,
        _ => {
            let cells = Vec::from_iter(split.data().find(|row| row.width() > 1).into_iter().flat_map(Row::cells));
            bail!("{:?} may be one number or two: pass {DECIMAL_OPTIONS}", cells.join(","))
        }
    };
    readings.retain(|reading| splits(reading) != is_one_number);
    Ok(())
}

impl Reading {
    /// Nothing, if the dialect finds no numbers.
    fn new(dialect: Dialect, rows: Rc<[Row]>) -> Option<Self> {
        let data = (0..rows.len()).filter(|&index| dialect.has_numbers(&rows[index])).collect();
        let mut reading = Self { dialect, rows, data, digits: 0, width: 0, regular_rows: 0 };
        (reading.width, reading.regular_rows) = most_common(reading.data().map(|row| row.cells().count()))?;
        // A title falls apart at its spaces, and its numbers prove nothing.
        let counted = reading.data().filter(|row| dialect.delimiter != b' ' || row.cells().count() == reading.width);
        let numbers = counted.flat_map(Row::cells).filter(|cell| dialect.is_number(cell));
        reading.digits = numbers.flat_map(str::bytes).filter(u8::is_ascii_digit).count();
        Some(reading)
    }

    /// The cells in the last row above the numbers.
    fn header_width(&self) -> Option<usize> {
        let above = &self.rows[..self.data[0]];
        above.iter().rfind(|row| !row.is_comment()).map(|row| row.cells().count())
    }

    fn data(&self) -> impl Iterator<Item = &Row> {
        self.data.iter().map(|&index| &self.rows[index])
    }

    fn is_delimited(&self) -> bool {
        self.dialect.delimiter != b' ' && self.width > 1
    }

    /// Whether the second cells begin with too few digits to be the decimals of numbers as spread as the first ones.
    fn has_lopsided_decimals(&self) -> bool {
        /// The first cells must take more values than this, and true decimals must look so by less than this chance.
        const LEAST_SPREAD: usize = 16;
        const CHANCE: f64 = 1e-6;
        let distinct = |at: usize| BTreeSet::from_iter(self.data().filter_map(|row| row.cells().nth(at)));
        let digits = BTreeSet::from_iter(distinct(1).into_iter().map(|cell| cell.bytes().next())).len();
        distinct(0).len() > LEAST_SPREAD && (digits as f64 / 10.0).powi(distinct(1).len() as i32) < CHANCE
    }
}

/// The most common of `counts`, the larger on a tie, and how often it comes.
pub fn most_common(counts: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut tally = BTreeMap::new();
    counts.for_each(|count| *tally.entry(count).or_insert(0) += 1);
    tally.into_iter().max_by_key(|&(_, times)| times)
}
