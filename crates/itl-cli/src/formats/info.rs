//! What is known of a recording apart from its samples.

use anyhow::{Result, ensure};

/// As many as a spreadsheet has.
pub const MAX_COLUMNS: u64 = 16_384;

/// The shape and meaning of a recording.
#[derive(Clone, Debug, Default)]
pub struct Info {
    /// Every column of the file, signal or not.
    pub columns: Vec<Column>,
    /// Samples in each column.
    pub frames: usize,
    /// Whether a sample is two values, real and imaginary.
    pub is_complex: bool,
    /// Whether `f32` holds every value exactly.
    pub is_single: bool,
    /// Samples a second.
    pub rate: Option<f64>,
    /// Choices made in reading, of which the user should hear.
    pub notes: Vec<String>,
}

impl Info {
    /// The number of columns.
    pub fn channels(&self) -> usize {
        self.columns.len()
    }

    /// Values in one sample.
    pub fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    /// The name of a column, or failing that its index.
    pub fn label(&self, column: usize) -> String {
        self.columns[column].name.clone().unwrap_or_else(|| column.to_string())
    }

    /// A column as a message refers to it.
    pub fn title(&self, column: usize) -> String {
        self.columns[column].title(column)
    }
}

/// One column of a recording.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// Its heading.
    pub name: Option<String>,
    /// What it seems to hold.
    pub role: Role,
    /// Its first cell that is not a number, described. Such a column cannot be read.
    pub(super) bad_cell: Option<String>,
    /// Its first cell that spells NaN or infinity, described.
    pub non_finite_cell: Option<String>,
}

impl Column {
    /// A signal with this heading.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    pub(super) fn title(&self, index: usize) -> String {
        self.name.as_ref().map_or_else(|| format!("column {index}"), |name| format!("column {index} ({name:?})"))
    }

    /// `count` signals without names.
    pub(super) fn unnamed(count: u64) -> Result<Vec<Self>> {
        Self::check_count(count, MAX_COLUMNS)?;
        Ok(vec![Self::default(); count as usize])
    }

    pub(super) fn check_count(count: u64, limit: u64) -> Result<()> {
        ensure!(count > 0, "it has no channels");
        let hint = if limit == MAX_COLUMNS { "; if its rows are the channels, pass --transpose" } else { "" };
        ensure!(count <= limit, "it has {count} columns, and the limit is {limit}{hint}");
        Ok(())
    }
}

/// What a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Samples.
    #[default]
    Signal,
    /// The time or the row's number.
    Clock,
    /// No numbers at all.
    Words,
}
