//! Where the numbers of a table begin, and what its columns are called.

use super::dialect::{Dialect, most_common};
use super::number::is_integer;
use super::rows::{Row, is_spreadsheet_error};
use super::table::unguard;
use crate::formats::clock::{is_clock_name, per_second};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;

/// What programs put for a missing value, and nobody for a column's name.
const MISSING: [&str; 5] = ["n/a", "na", "null", "none", "?"];
/// A column that passes this is unlike the small integer over it.
const FAR_FROM_LABEL: f64 = 100.0;
/// What stands in a row of units, apart from those of time and anything in brackets.
const UNITS: &str = " - v mv uv µv μv volt volts ma hz db pa g % °c a.u. sequence hh:mm:ss.mmm";

pub struct Heading {
    /// Columns in the table.
    pub width: usize,
    /// Empty if the table has no header.
    pub names: Vec<String>,
    /// Where the first row of numbers begins.
    pub body_offset: usize,
    pub notes: Vec<String>,
}

/// What the rows of numbers have in common.
struct Shape {
    dialect: Dialect,
    /// For each column, whether it mostly holds numbers.
    is_numeric: Vec<bool>,
}

impl Heading {
    /// Finds the heading in the first `rows` of a text. The user may say whether the first row of numbers `is_header`.
    pub fn find(rows: &[Row], dialect: Dialect, is_header: Option<bool>) -> Result<Self> {
        let shape = Shape::of(rows, dialect).context("it holds no numbers")?;
        let mut first = shape.first_sample(rows).context("it holds no numbers")?;
        let is_bare = !rows[..first].iter().any(|row| shape.is_full(row));
        let guess = shape.is_numbered_header(&rows[first..]).filter(|_| is_bare && is_header.is_none());
        let mut notes = Vec::from_iter(guess.map(|is_header| match is_header {
            true => "its first row counts the columns, and is taken as their names; --header no overrides".to_owned(),
            false => "its first row is taken as a sample, but may be a header; if so, pass --header yes".to_owned(),
        }));
        first += usize::from(is_bare && is_header.or(guess) == Some(true) && first + 1 < rows.len());
        let (above, body) = rows.split_at(first);
        let titles = uncommented(above).count();
        notes.extend((titles > 1).then(|| format!("the {titles} rows above its numbers are taken as headings")));
        let names = shape.names(above, body);
        shape.check_not_split(above, body, &names)?;

        // A column that is mostly empty, such as one of remarks, still belongs to the table.
        let (cells, _) = most_common(uncommented(body).map(|row| row.cells().count())).unwrap_or_default();
        let filled = uncommented(body).map(Row::width).max().unwrap_or_default();
        let width = filled.min(cells).max(names.len()).max(shape.is_numeric.len());
        Ok(Self { width, names, body_offset: body[0].offset, notes })
    }
}

impl Shape {
    fn of(rows: &[Row], dialect: Dialect) -> Option<Self> {
        let data: Vec<&Row> = rows.iter().filter(|row| dialect.has_numbers(row)).collect();
        // Settings above the table may be numbers too, so the later rows speak for it.
        let data = &data[data.len().saturating_sub(1) / 2..];
        let mut numbers = vec![0; most_common(data.iter().map(|row| row.width()))?.0];
        for (column, cell) in data.iter().flat_map(|row| row.cells().enumerate()) {
            numbers.get_mut(column).into_iter().for_each(|count| *count += usize::from(dialect.is_number(cell)));
        }
        Some(Self { dialect, is_numeric: numbers.into_iter().map(|count| 2 * count >= data.len()).collect() })
    }

    /// The cells of `row` in the numeric columns.
    fn values<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        row.cells().zip(&self.is_numeric).filter(|(_, is_numeric)| **is_numeric).map(|(cell, _)| cell)
    }

    fn is_full(&self, row: &Row) -> bool {
        !row.is_comment() && row.width() >= self.is_numeric.len()
    }

    /// The first row of the table. A spoilt one counts, so that it is reported and not skipped as a title.
    fn first_sample(&self, rows: &[Row]) -> Option<usize> {
        let is_number = |cell: &str| self.dialect.is_number(cell);
        let is_fraction = |cell: &str| is_number(cell) && !is_integer(cell);
        let is_word = |cell: &str| cell.contains(char::is_alphabetic) && !is_number(cell) && !is_damaged(cell);
        // A word before the numbers is a label in a column of words. Elsewhere it begins a setting, or a header.
        let sure = rows.iter().position(|row| match row.cells().take(1).any(is_word) {
            true => !self.is_numeric[0] && self.is_full(row) && self.values(row).any(is_number),
            false if self.is_full(row) && self.values(row).all(is_damaged) => true,
            false => !row.is_comment() && self.values(row).any(is_number),
        })?;
        let has_values = |row: &Row| self.values(row).any(|cell| is_number(cell) || cell.split(' ').any(is_fraction));
        let is_header = |row: &Row| self.is_full(row) && (!has_values(row) || row.cells().any(is_clock_name));
        let header = rows[..sure].iter().rposition(is_header);
        let is_spoilt = |row: &Row| self.is_full(row) && (header.is_some() || self.values(row).any(is_fraction));
        (header.map_or(0, |header| header + 1)..sure).find(|&index| is_spoilt(&rows[index])).or(Some(sure))
    }

    /// If the first of `rows` is like the `0,1,2` that pandas writes over unnamed columns, whether it is unlike the rest.
    fn is_numbered_header(&self, rows: &[Row]) -> Option<bool> {
        let (header, below) = rows.split_first().filter(|(_, below)| below.len() > 1)?;
        let has_index = header.cells().next() == Some("");
        let mut labels = header.cells().skip(usize::from(has_index)).enumerate();
        let value = |row: &Row, column: usize| Some(self.dialect.decimal.parse(row.cells().nth(column)?)?.re);
        let [second, third] = [0, 1].map(|row| value(&below[row], 0).unwrap_or(f64::NAN));
        let is_time_from_zero = !has_index && (third - 2.0 * second).abs() < 0.01 * second.abs();
        let is_far =
            |at: usize| below.iter().any(|row| value(row, at).is_some_and(|value| value.abs() > FAR_FROM_LABEL));
        let is_unlike = (0..header.width()).all(is_far) || !below.iter().take(4).flat_map(Row::cells).any(is_integer);
        let is_header = has_index || header.width() > 3 || (header.width() > 1 && is_unlike);
        (labels.all(|(index, label)| label == index.to_string()) && !is_time_from_zero).then_some(is_header)
    }

    /// The names in the last of the rows `above` the numbers that has one for each column, and is not the units.
    fn names(&self, above: &[Row], body: &[Row]) -> Vec<String> {
        let width = self.is_numeric.len();
        let fits = |names: &Vec<String>| {
            let is_blank = names.iter().zip(&self.is_numeric).all(|(name, &is_numeric)| !is_numeric || name.is_empty());
            !is_blank && (names.len() == width || (names.len() > width && self.dialect.delimiter != b' '))
        };
        let is_unit = |name: &String| {
            let is_time = name.chars().all(char::is_alphabetic) && per_second(name).is_some();
            is_time || name.starts_with(['[', '(']) || UNITS.split(' ').any(|unit| unit == name.to_lowercase())
        };
        let (comments, plain): (Vec<&Row>, Vec<&Row>) = above.iter().partition(|row| row.is_comment());
        let comment = comments.last().filter(|row| !row.cells().any(|cell| self.dialect.is_number(cell)));
        let mut candidates = plain.iter().rev().chain(comment).map(|row| self.names_in(row)).filter(fits);
        let numbers = uncommented(body).filter_map(|row| row.cells().next()?.parse::<u64>().ok());
        let has_row_names = !self.is_numeric[0] || BTreeSet::from_iter(numbers).len() == uncommented(body).count();
        let Some(last) = candidates.next() else {
            // R has no heading for the names or numbers of the rows.
            let short = plain.last().filter(|row| row.width() + 1 == width && has_row_names);
            return short.map(|row| [vec![String::new()], self.names_in(row)].concat()).unwrap_or_default();
        };
        // A unit stays with its name, since the time column's gives the rate.
        let names = candidates.next().filter(|_| last[..width].iter().all(is_unit));
        names.map_or(last.clone(), |names| names.into_iter().zip(last).map(with_time_unit).collect())
    }

    fn names_in(&self, row: &Row) -> Vec<String> {
        let mut names: Vec<&str> = row.cells().take(row.width()).collect();
        if row.is_comment() {
            names[0] = names[0].trim_start_matches(['#', '%', '/', ';', ' ']);
            names.retain(|name| !name.is_empty());
        }
        names.into_iter().map(|name| Vec::from_iter(unguard(name).split_whitespace()).join(" ")).collect()
    }

    /// Refuses integers that outnumber their header, which is how decimal commas look between commas.
    fn check_not_split(&self, above: &[Row], body: &[Row], names: &[String]) -> Result<()> {
        let header = uncommented(above).last().map_or(0, Row::width);
        let is_suspect = self.dialect.delimiter == b',' && names.is_empty() && header > 1;
        ensure!(
            !(is_suspect && uncommented(body).flat_map(Row::cells).all(is_integer)),
            "its header names {header} columns, but its rows have {}; decimal commas need semicolons between columns",
            self.is_numeric.len()
        );
        Ok(())
    }
}

fn uncommented(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|row| !row.is_comment())
}

fn with_time_unit((name, unit): (String, String)) -> String {
    let unit = unit.trim_matches(['[', ']', '(', ')']);
    if is_clock_name(&name) && unit.contains(char::is_alphabetic) { format!("{name} ({unit})") } else { name }
}

/// Whether `cell` is a value gone wrong, rather than a name.
fn is_damaged(cell: &str) -> bool {
    let is_misspelled = cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic) && unguard(cell) == cell;
    is_misspelled || is_spreadsheet_error(cell) || MISSING.contains(&cell.to_lowercase().as_str())
}
