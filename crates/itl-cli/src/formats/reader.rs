//! Reading any format, whole or a block at a time.

use super::binary::Binary;
use super::{Decimal, Format, Info, clock, npy, raw, sigmf, text, wav};
use crate::require;
use anyhow::{Context, Result, bail, ensure};
use itl_core::{Real, Sample};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most values that are read into memory at once: 2 GiB of `f64`.
pub const MAX_VALUES: usize = 1 << 28;
/// Values decoded at a time, so that they stay in cache.
const CHUNK_VALUES: usize = 1 << 16;

/// What a file cannot say of itself.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct ReadOptions {
    /// Samples a second, for a file that does not say
    #[arg(long, value_name = "HZ")]
    pub rate: Option<f64>,
    /// Interleaved channels in a raw file [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub channels: Option<u16>,
    /// The rows of a text or NPY file are the channels
    #[arg(long)]
    pub transpose: bool,
    /// The decimal mark of a text file that could have either
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
}

/// An open recording. Text is held in memory; the other formats stay on disk.
pub struct Reader {
    /// What it holds.
    pub info: Info,
    /// The path as given, and any other file of the recording.
    pub paths: Vec<PathBuf>,
    source: Source,
}

enum Source {
    Memory(Vec<f64>),
    Disk(Binary),
}

impl Reader {
    /// Opens the file at `path`, and checks its header.
    pub fn open(path: &Path, options: ReadOptions) -> Result<Self> {
        let format = Format::of(path)?;
        Self::open_as(format, path, options).with_context(|| format!("cannot read {}", path.display()))
    }

    fn open_as(format: Format, path: &Path, options: ReadOptions) -> Result<Self> {
        let is_table = matches!(format, Format::Text(_) | Format::Npy);
        require!(is_table || !options.transpose, "--transpose applies only to text and NPY files");
        let mut file = open_file(path)?;
        let mut paths = vec![path.to_owned()];
        let layout = match format {
            Format::Text(_) => {
                let (values, info) = text::read(file, options)?;
                return Self { info, paths, source: Source::Memory(values) }.complete(is_table, options);
            }
            Format::Wav => wav::layout(&file)?,
            Format::Npy => npy::layout(&file, options.transpose)?,
            Format::Raw(data_type) => raw::layout(data_type, options.channels.unwrap_or(1).into())?,
            Format::Sigmf => {
                let (data, layout) = sigmf::layout(path)?;
                file = open_file(&data).with_context(|| format!("it needs {}", data.display()))?;
                paths.extend([sigmf::pair(path)[0].clone(), data]);
                layout
            }
        };
        let (binary, info) = Binary::open(file, layout)?;
        Self { info, paths, source: Source::Disk(binary) }.complete(is_table, options)
    }

    /// Finds a table's clocks, and reconciles the file with `options`.
    fn complete(mut self, is_table: bool, options: ReadOptions) -> Result<Self> {
        let info = &mut self.info;
        ensure!(info.frames > 0, "it holds no samples");
        let is_as_stated = options.channels.is_none_or(|stated| usize::from(stated) == info.channels());
        require!(is_as_stated, "it has {} channels, and not as many as --channels says", info.channels());
        let own_rate = info.rate;
        match &mut self.source {
            Source::Memory(values) => clock::mark_clocks(info, values),
            Source::Disk(binary) if is_table && info.channels() > 1 => {
                let mut start = Vec::new();
                binary.read(0..info.frames.min(16 * CHUNK_VALUES / info.channels()), &mut start)?;
                clock::mark_clocks(info, &start);
            }
            Source::Disk(_) => {}
        }
        if let Some(rate) = options.rate {
            require!(rate.is_normal() && rate > 0.0, "--rate is {rate}, but must be positive");
            let own_rate = own_rate.unwrap_or(rate);
            require!(own_rate == rate, "it is sampled at {own_rate} Hz, and not as --rate says");
            info.rate = Some(rate);
        }
        Ok(self)
    }

    /// Replaces `values` with `frames` of `columns`, interleaved. Frames past the end are left out.
    pub fn read<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        values.clear();
        self.append(frames, columns, values).with_context(|| format!("cannot read {}", self.paths[0].display()))
    }

    fn append<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        let Self { info, source, .. } = self;
        if let Some(fault) = columns.iter().find_map(|&column| info.columns[column].bad_cell.as_ref()) {
            bail!("{fault}");
        }
        let frames = frames.start..frames.end.min(info.frames);
        let (parts, width) = (info.parts(), info.parts() * info.channels());
        let count = frames.len().saturating_mul(columns.len() * parts);
        ensure!(count <= MAX_VALUES, "it has {count} values, and at most {MAX_VALUES} are held in memory");
        values.try_reserve(count)?;

        let is_everything = columns.iter().copied().eq(0..info.channels());
        let (step, mut chunk) = (CHUNK_VALUES.div_ceil(width).max(64), Vec::new());
        for start in frames.clone().step_by(step) {
            let end = frames.end.min(start + step);
            let whole = if is_everything { &mut *values } else { &mut chunk };
            match source {
                Source::Memory(all) => whole.extend(all[start * width..end * width].iter().map(|&value| R::of(value))),
                Source::Disk(binary) => binary.read(start..end, whole)?,
            }
            for frame in chunk.chunks_exact(width) {
                values.extend(columns.iter().flat_map(|column| &frame[column * parts..][..parts]));
            }
            chunk.clear();
        }
        Ok(())
    }
}

/// Opens an ordinary file. A pipe or a device might never end.
pub(super) fn open_file(path: &Path) -> Result<File> {
    ensure!(path.metadata()?.is_file(), "it is not an ordinary file");
    Ok(File::open(path)?)
}

/// A whole recording in memory.
pub struct Recording {
    /// What it holds.
    pub info: Info,
    /// Every column, frame after frame. A complex sample is two values.
    pub values: Vec<f64>,
}

/// Every column of the file at `path`.
pub fn read(path: impl AsRef<Path>) -> Result<Recording> {
    let mut reader = Reader::open(path.as_ref(), ReadOptions::default())?;
    let (columns, mut values) = (Vec::from_iter(0..reader.info.channels()), Vec::new());
    reader.read(0..reader.info.frames, &columns, &mut values)?;
    Ok(Recording { info: reader.info, values })
}

impl Recording {
    /// Samples in each column.
    pub fn frames(&self) -> usize {
        self.info.frames
    }

    /// The samples of one column.
    pub fn channel<T: Sample>(&self, index: usize) -> Result<Vec<T>> {
        let (channels, parts) = (self.info.channels(), self.info.parts());
        ensure!(index < channels, "there is no column {index} among {channels}");
        ensure!(T::IS_COMPLEX || parts == 1, "the samples are complex, where real ones are needed");
        let samples = self.values.chunks_exact(parts).skip(index).step_by(channels);
        Ok(samples
            .map(|parts| T::from_parts(Real::of(parts[0]), Real::of(parts.get(1).copied().unwrap_or(0.0))))
            .collect())
    }
}
