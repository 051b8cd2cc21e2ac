//! An input file, and the columns of it that a command works on.

use super::job::Job;
use super::settings::Precision;
use anyhow::{Result, bail, ensure};
use itl_cli::formats::{Info, ReadOptions, Reader, Role};
use itl_cli::{Misuse, require};
use itl_core::{Real, Sample};
use std::fmt;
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

    pub fn asks_for_single(&self) -> bool {
        self.precision == Some(Precision::F32)
    }
}

pub struct Input {
    pub reader: Reader,
    pub columns: Vec<usize>,
}

impl Input {
    /// Opens `path` for the `wanted` columns, or for all its signals if none are named.
    pub fn open(path: &Path, options: ReadOptions, wanted: &[String], job: &mut Job) -> Result<Self> {
        let reader = Reader::open(path, options)?;
        reader.paths.iter().try_for_each(|path| job.outputs.protect(path))?;
        let (info, path) = (&reader.info, path.display());
        info.notes.iter().for_each(|note| job.warn(format!("{path}: {note}")));
        if !wanted.is_empty() {
            let columns = parse_list(wanted, info.channels(), |name| find_name(info, name))
                .map_err(|cause| Misuse(format!("--columns for {path}: {cause}")))?;
            return Ok(Self { reader, columns });
        }
        let mut columns = Vec::new();
        for (index, column) in info.columns.iter().enumerate() {
            let title = info.title(index);
            match column.role {
                Role::Signal => columns.push(index),
                Role::Clock => {
                    job.warn(format!("{path}: {title} counts time or rows, and is left out; --columns overrides"))
                }
                Role::Words => job.warn(format!("{path}: {title} holds no numbers, and is left out")),
            }
        }
        ensure!(!columns.is_empty(), "{path} has no column that looks like a signal; choose with --columns");
        Ok(Self { reader, columns })
    }

    pub fn info(&self) -> &Info {
        &self.reader.info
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
        let Info { frames, rate, .. } = *self.info();
        let columns = self.columns.iter().map(|&column| self.info().columns[column].clone()).collect();
        Info { columns, frames, rate, is_complex: T::IS_COMPLEX, is_single: T::Real::IS_SINGLE, ..Info::default() }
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

    /// All the chosen columns, interleaved, for a command that cannot pass over a missing sample.
    pub fn load<R: Real>(&mut self) -> Result<Vec<R>> {
        let mut values: Vec<R> = Vec::new();
        self.reader.read(0..self.reader.info.frames, &self.columns, &mut values)?;
        if let Some(place) = values.iter().position(|value| !value.is_finite()) {
            let (sample, info) = (place / self.dimension(), self.info());
            let column = self.columns[place % self.dimension() / info.parts()];
            match &info.columns[column].non_finite_cell {
                Some(cell) => bail!("cannot use {self}: {cell}"),
                None => bail!("cannot use {self}: sample {sample} of {} is NaN or infinite", info.title(column)),
            }
        }
        Ok(values)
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

impl fmt::Display for Input {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.reader.paths[0].display().fmt(to)
    }
}

/// The indices below `count` that `items` list: numbers, ranges such as `1-8`, or whatever `find` knows.
pub fn parse_list(items: &[String], count: usize, find: impl Fn(&str) -> Result<usize>) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for item in items.iter().map(|item| item.trim()) {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let range = match (first.parse::<usize>(), last.parse::<usize>()) {
            (Ok(first), Ok(last)) if first <= last && last < count => first..=last,
            (Ok(_), Ok(_)) if find(item).is_err() => bail!("{item} is not within 0-{}", count - 1),
            _ => find(item).map(|index| index..=index)?,
        };
        for index in range {
            require!(!indices.contains(&index), "{index} is listed twice");
            indices.push(index);
        }
    }
    Ok(indices)
}

/// The one column called `name`, in any letter case if none is spelled exactly so.
fn find_name(info: &Info, name: &str) -> Result<usize> {
    let names = || info.columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.name.as_deref()?)));
    let is_exact = names().any(|(_, own)| own == name);
    let fits = |own: &str| if is_exact { own == name } else { own.to_lowercase() == name.to_lowercase() };
    match Vec::from_iter(names().filter(|(_, own)| fits(own)))[..] {
        [(index, _)] => Ok(index),
        [] if names().next().is_none() => bail!("its columns have no names, so {name:?} must be an index"),
        [] => {
            bail!("no column is called {name:?}; there are {:?}", Vec::from_iter(names().map(|(_, own)| own).take(40)))
        }
        _ => bail!("several columns are called {name:?}; give an index"),
    }
}
