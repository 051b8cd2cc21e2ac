//! An input file, and the columns of it that a command works on.

pub use super::columns::parse_list;
use super::columns::{self, find_name};
use super::job::Job;
use super::settings::Precision;
use anyhow::{Result, ensure};
use itl_cli::formats::{Access, Column, Format, Info, ReadOptions, Reader, Role, extension};
use itl_cli::{Misuse, Progress, require};
use itl_core::{Real, Sample};
use std::fmt;
use std::ops::Range;
use std::path::Path;

/// Rates taken from a rounded time column differ by less than this share.
const RATE_TOLERANCE: f64 = 1e-3;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// The columns to use: names, or indices from 0 with ranges such as 1-8 [default: all but time and text]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The type to compute in [default: f64; for equalize and cancel, f32 if it holds the input]
    #[arg(long, value_name = "TYPE")]
    pub precision: Option<Precision>,
    #[command(flatten)]
    pub read: ReadOptions,
}

impl InputArgs {
    pub fn open(&self, path: &Path, job: &mut Job) -> Result<Input> {
        Input::open(path, self.read, &self.columns, job)
    }

    pub fn open_stream(&self, path: &Path, job: &mut Job) -> Result<Input> {
        Input::open_stream(path, self.read, &self.columns, job)
    }

    pub fn asks_for_single(&self) -> bool {
        self.precision == Some(Precision::F32)
    }
}

pub struct Input {
    pub reader: Reader,
    pub columns: Vec<usize>,
    /// Whether each two real columns are I and Q.
    is_paired: bool,
}

impl Input {
    /// Opens all of `path` for the `wanted` columns, or for all its signals if none are named.
    pub fn open(path: &Path, options: ReadOptions, wanted: &[String], job: &mut Job) -> Result<Self> {
        Self::choose(job.open(path, options, Access::Whole)?, options, wanted, job)
    }

    /// [`open`](Self::open), to be read once from start to end. Its length may be unknown.
    pub fn open_stream(path: &Path, options: ReadOptions, wanted: &[String], job: &mut Job) -> Result<Self> {
        Self::choose(job.open(path, options, Access::Stream)?, options, wanted, job)
    }

    fn choose(mut reader: Reader, options: ReadOptions, wanted: &[String], job: &mut Job) -> Result<Self> {
        let (info, path) = (&reader.info, reader.paths[0].display());
        require!(
            options.channels.is_some() || extension(&reader.paths[0]) != "fdt",
            "{path} does not say how many channels it has; pass --channels, as in the .set file"
        );
        let columns = if wanted.is_empty() {
            if !options.transpose && matches!(Format::of(&reader.paths[0]), Ok(Format::Npy | Format::Text(_)) | Err(_))
            {
                columns::check_upright(info, &path)?;
            }
            columns::signals(info, &path, job)?
        } else {
            columns::find(info, wanted).map_err(|cause| Misuse(format!("--columns for {path}: {cause}")))?
        };
        let is_pair = |pair: &[usize]| info.columns[pair[0]].is_real_part && pair[1..] == [pair[0] + 1];
        let is_paired = !info.is_complex && (options.iq || columns.chunks(2).all(is_pair));
        require!(
            !is_paired || columns.len().is_multiple_of(2),
            "--iq needs pairs of columns, and {path} gives {}",
            columns.len()
        );
        reader.choose(&columns)?;
        Ok(Self { reader, columns, is_paired })
    }

    pub fn info(&self) -> &Info {
        &self.reader.info
    }

    pub fn set_rate(&mut self, rate: Option<f64>) {
        self.reader.info.rate = rate;
    }

    /// Whether the samples are complex, or the columns are pairs of I and Q.
    pub fn is_complex(&self) -> bool {
        self.info().is_complex || self.is_paired
    }

    /// How many signals the chosen columns hold.
    pub fn signals(&self) -> usize {
        self.columns.len() / (1 + usize::from(self.is_paired))
    }

    /// Takes an even number of real columns as pairs of I and Q.
    pub fn pair_up(&mut self) {
        self.is_paired = !self.info().is_complex && self.columns.len().is_multiple_of(2);
    }

    /// Whether to stream this in `f32`.
    pub fn is_single(&self, asked: Option<Precision>) -> bool {
        asked.map_or(self.info().is_single, |asked| asked == Precision::F32)
    }

    /// The real values that make one sample `T`. To a real `T`, I and Q are two signals.
    pub fn parts<T: Sample>(&self) -> usize {
        1 + usize::from(T::IS_COMPLEX && self.is_complex())
    }

    /// The columns that `items` list, chosen or not.
    pub fn find(&self, items: &[String]) -> Result<Vec<usize>> {
        columns::find(self.info(), items).map_err(|cause| Misuse(format!("{self}: {cause}")).into())
    }

    /// The frames under annotations that begin with "bad", in order and apart.
    pub fn bad_stretches(&self) -> Vec<Range<usize>> {
        let Info { annotations, rate, frames, .. } = self.info();
        let frame = |seconds: f64| ((seconds * rate.unwrap_or(1.0)).round() as usize).min(*frames);
        let bad = annotations.iter().filter(|annotation| annotation.text.to_lowercase().starts_with("bad"));
        let mut stretches = Vec::from_iter(bad.map(|bad| frame(bad.onset)..frame(bad.onset + bad.duration)));
        stretches.retain(|stretch| !stretch.is_empty());
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
            touches
        });
        stretches
    }

    /// The names of the chosen columns, or their indices.
    pub fn labels(&self) -> Vec<String> {
        self.columns.iter().map(|&column| self.info().label(column)).collect()
    }

    /// A name for each real value of a frame.
    pub fn coordinate_labels(&self) -> Vec<String> {
        let parts: &[&str] = if self.info().is_complex { &[", real", ", imaginary"] } else { &[""] };
        let name =
            |&column: &usize| self.info().columns[column].name.clone().unwrap_or_else(|| self.info().title(column));
        self.columns.iter().map(name).flat_map(|name| parts.iter().map(move |part| format!("{name}{part}"))).collect()
    }

    /// The headings of the chosen columns.
    pub fn names(&self) -> Vec<Option<String>> {
        self.columns.iter().map(|&column| self.info().columns[column].name.clone()).collect()
    }

    /// A file like this one, of the chosen columns as samples `T`.
    pub fn output_info<T: Sample>(&self) -> Info {
        let info = self.info();
        let mut columns = Vec::from_iter(self.columns.iter().map(|&column| info.columns[column].clone()));
        if self.is_paired && T::IS_COMPLEX {
            let stem =
                |real: &Column| real.name.as_deref().and_then(|name| name.strip_suffix("_re")).map(Column::named);
            columns = columns.iter().step_by(2).map(|real| stem(real).unwrap_or_default()).collect();
        }
        Info { columns, is_complex: T::IS_COMPLEX, is_single: T::Real::IS_SINGLE, ..info.clone() }
    }

    /// [`output_info`](Self::output_info), with the time column for a text output, if all signals are chosen.
    pub fn cleaned_info<T: Sample>(&mut self) -> Result<Info> {
        let (mut info, all) = (self.output_info::<T>(), &self.info().columns);
        let is_all = all.iter().filter(|column| column.role == Role::Signal).count() == self.columns.len();
        let is_clock = |column: &Column| column.role == Role::Clock && column.bad_cell.is_none();
        if let Some(clock) = all.iter().position(is_clock).filter(|clock| is_all && !self.columns.contains(clock)) {
            let name = all[clock].name.clone().unwrap_or("time".into());
            let ticks = self.load_column::<itl_core::Complex64>(clock)?;
            info.clock = Some((name, Vec::from_iter(ticks.iter().map(|tick| tick.re)).into()));
        }
        Ok(info)
    }

    /// Puts the columns in the order of `names`, if they have just those names.
    pub fn follow_order(&mut self, names: &[Option<String>]) {
        let own = |name: &str| find_name(self.info(), name).ok().filter(|column| self.columns.contains(column));
        if let Some(columns) = names.iter().map(|name| own(name.as_deref()?)).collect::<Option<Vec<usize>>>()
            && self.columns.iter().all(|column| columns.contains(column))
        {
            self.columns = columns;
        }
    }

    /// Real values in one frame of the chosen columns.
    pub fn dimension(&self) -> usize {
        self.columns.len() * self.info().parts()
    }

    /// The rate of two inputs, which must not differ.
    pub fn common_rate(&self, other: &Self) -> Result<Option<f64>> {
        if let (Some(own), Some(others)) = (self.info().rate, other.info().rate) {
            ensure!(
                (own / others - 1.0).abs() < RATE_TOLERANCE,
                "the sample rates differ: {self} has {own} Hz and {other} has {others} Hz; resample one of them"
            );
        }
        Ok(self.info().rate.or(other.info().rate))
    }
}

/// The ranges of `step` that make up `total`, under a progress bar.
pub fn ranges(label: &str, total: usize, step: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let progress = Progress::of_shares(label);
    (0..total).step_by(step).map(move |start| {
        progress.set_share(start as f64 / total as f64);
        start..total.min(start + step)
    })
}

impl fmt::Display for Input {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.reader.paths[0].display().fmt(to)
    }
}
