//! What is known of a recording apart from its samples.

use super::edf::{Annotation, Records};
use anyhow::{Result, ensure};
use std::sync::{Arc, OnceLock};

/// As many as a spreadsheet has.
pub const MAX_COLUMNS: u64 = 16_384;
/// The most values that are read into memory at once: 2 GiB of `f64`.
pub const MAX_VALUES: usize = 1 << 28;

/// The shape and meaning of a recording.
#[derive(Clone, Debug, Default)]
pub struct Info {
    /// Every column of the file, signal or not.
    pub columns: Vec<Column>,
    /// Samples in each column.
    pub frames: usize,
    /// Whether the length shows only at the end, as that of a pipe does. `frames` then means nothing.
    pub is_open_ended: bool,
    /// Whether a sample is two values, real and imaginary.
    pub is_complex: bool,
    /// Whether `f32` holds every value exactly.
    pub is_single: bool,
    /// Samples a second.
    pub rate: Option<f64>,
    /// Choices made in reading, of which the user should hear.
    pub notes: Vec<String>,
    /// Such a choice that a stream shows only as it is read.
    pub late_note: Arc<OnceLock<String>>,
    /// Marked events and stretches.
    pub annotations: Vec<Annotation>,
    /// What an output of the input's format carries on.
    pub origin: Origin,
    /// A time column, with its name, that a text output has before the signals.
    pub clock: Option<(String, Arc<Vec<f64>>)>,
}

/// The file that a recording came from, where that holds more than samples.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    /// Nothing to carry on.
    #[default]
    Plain,
    /// An EDF or BDF file.
    Edf(Arc<Records>),
    /// SigMF metadata, and the samples in each channel that it describes.
    Sigmf(Arc<serde_json::Value>, usize),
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

    /// A heading for each value of a frame, for formats in which a complex signal takes two columns.
    pub(super) fn value_names(&self) -> Vec<String> {
        let suffixes: &[&str] = if self.is_complex { &["_re", "_im"] } else { &[""] };
        let name = |index: usize| self.columns[index].name.clone().unwrap_or_else(|| format!("channel_{index}"));
        let names = (0..self.channels()).map(name);
        names.flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}{suffix}"))).collect()
    }

    /// Marks the columns that are named `x_re` and `x_im`, or `I` and `Q`, as the parts of one signal.
    pub(super) fn mark_pairs(&mut self) {
        for index in 1..self.channels() {
            let [real, imaginary] = [index - 1, index].map(|column| self.label(column).to_lowercase());
            let is_pair = real.strip_suffix("_re").is_some_and(|stem| imaginary.strip_suffix("_im") == Some(stem));
            self.columns[index - 1].is_real_part |= is_pair || (real == "i" && imaginary == "q");
        }
    }

    /// A column as a message refers to it.
    pub fn title(&self, column: usize) -> String {
        Column::title(self.columns[column].name.as_deref(), column)
    }
}

/// One column of a recording.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// Its heading.
    pub name: Option<String>,
    /// What it seems to hold.
    pub role: Role,
    /// Its physical unit.
    pub unit: Option<String>,
    /// Whether the file says that this and the next column are the two parts of a complex signal.
    pub is_real_part: bool,
    /// Which signal of an EDF [`Origin`] it is.
    pub(super) signal: Option<usize>,
    /// Its first cell that is not a number, described. Such cells read as a number that stands for their text.
    pub bad_cell: Option<String>,
    /// Its first empty cell, described.
    pub empty_cell: Option<String>,
    /// Its first cell that spells NaN or infinity, described.
    pub non_finite_cell: Option<String>,
}

impl Column {
    /// A signal with this heading.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    pub(super) fn title(name: Option<&str>, index: usize) -> String {
        name.map_or_else(|| format!("column {index}"), |name| format!("column {index} ({name:?})"))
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
    /// Few numbers or none.
    Words,
    /// Trigger codes.
    Events,
    /// Samples at another rate than most columns have.
    OtherRate,
}
