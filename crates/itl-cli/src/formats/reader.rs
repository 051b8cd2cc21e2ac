//! Reading any format, whole or a block at a time.

use super::binary::Binary;
use super::decoded::Decoded;
use super::{Format, Info, MAX_VALUES, Origin, Pipes, ReadOptions, Role, clock, edf, flac, npy, raw, sigmf, text, wav};
use crate::require;
use anyhow::{Context, Result, bail, ensure};
use itl_core::Real;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Values decoded at a time, so that they stay in cache.
const CHUNK_VALUES: usize = 1 << 14;
/// The fewest frames decoded at a time, as an array that lies channel after channel takes a read for each channel.
const CHUNK_FRAMES: usize = 256;
/// The values of an array from which its clocks are told.
const CLOCK_VALUES: usize = 1 << 20;
/// The rows of a streamed table from which its clocks are told, and those of an array that rule out most.
const OPENING_ROWS: usize = 1000;

/// How a recording will be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// In any order. Text and FLAC are held in memory, and a pipe in a temporary file.
    Whole,
    /// From start to end, in constant memory.
    Stream,
}

/// An open recording.
pub struct Reader {
    /// What it holds.
    pub info: Info,
    /// The path as given, and any other file of the recording.
    pub paths: Vec<PathBuf>,
    /// Whether an empty cell of a table reads as NaN, and is no error.
    pub allows_empty_cells: bool,
    /// Whether a column of words can be read, as numbers that are equal where the words are.
    pub allows_words: bool,
    source: Source,
}

enum Source {
    Array(Binary),
    Decoded(Decoded),
    Edf(edf::Signals),
}

impl Reader {
    /// Opens the whole file at `path` in the format of its extension, and checks its header.
    pub fn open(path: &Path, options: ReadOptions) -> Result<Self> {
        Self::open_as(Format::of(path)?, path, options, Access::Whole, &mut Pipes::default())
    }

    /// Opens a file, or one of `pipes`, and checks its header.
    pub fn open_as(
        format: Format,
        path: &Path,
        options: ReadOptions,
        access: Access,
        pipes: &mut Pipes,
    ) -> Result<Self> {
        let is_table = matches!(format, Format::Text(_) | Format::Npy);
        let mut open = || {
            require!(is_table || !options.transpose, "--transpose applies only to text and NPY files");
            let mut paths = vec![path.to_owned()];
            let (source, info) = Source::open(format, &mut paths, options, access, pipes)?;
            Self { info, paths, allows_empty_cells: false, allows_words: false, source }
                .complete(is_table, options, access)
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Finds a table's clocks, and reconciles the file with `options`.
    fn complete(mut self, is_table: bool, options: ReadOptions, access: Access) -> Result<Self> {
        let info = &mut self.info;
        let rows = if access == Access::Whole { usize::MAX } else { OPENING_ROWS };
        match &mut self.source {
            Source::Decoded(decoded) if is_table || access == Access::Whole => {
                decoded.fill(info, rows)?;
                let count = decoded.values.len().min(rows.saturating_mul(info.channels() * info.parts()));
                if is_table {
                    clock::mark_clocks(info, &decoded.values[..count]);
                }
            }
            Source::Array(binary) if is_table && info.channels() > 1 => {
                let (rows, mut start) = (info.frames.min(rows).min(CLOCK_VALUES / info.channels()), Vec::new());
                binary.read(0..rows.min(OPENING_ROWS), &mut start)?;
                if clock::may_count(&start, info.channels() * info.parts(), info.parts()) {
                    binary.read(rows.min(OPENING_ROWS)..rows, &mut start)?;
                    clock::mark_clocks(info, &start);
                }
            }
            _ => {}
        }
        info.mark_pairs();
        ensure!(info.frames > 0 || info.is_open_ended, "it holds no samples");
        let is_as_stated = options.channels.is_none_or(|stated| usize::from(stated) == info.channels());
        require!(is_as_stated, "it has {} channels, and not as many as --channels says", info.channels());
        if let Some(rate) = options.rate {
            require!(rate.is_normal() && rate > 0.0, "--rate is {rate}, but must be positive");
            let own_rate = info.rate.filter(|_| !is_table).unwrap_or(rate);
            require!(own_rate == rate, "it is sampled at {own_rate} Hz, and not as --rate says");
            info.rate = Some(rate);
        }
        Ok(self)
    }

    /// Takes the rate and length of `columns`, where the file's columns differ in them.
    pub fn choose(&mut self, columns: &[usize]) -> Result<()> {
        if let Source::Edf(signals) = &mut self.source { signals.choose(columns, &mut self.info) } else { Ok(()) }
    }

    /// Replaces `values` with `frames` of `columns`, interleaved. Frames past the end are left out.
    pub fn read<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        values.clear();
        self.append(frames, columns, values)
    }

    /// [`read`](Self::read), which keeps what is in `values`.
    pub fn append<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        let outcome = self.decode(frames, columns, values).and_then(|()| self.check_cells(columns));
        outcome.with_context(|| format!("cannot read {}", self.paths[0].display()))
    }

    /// Refuses to hold `count` values in memory, if they are too many.
    pub fn check_fits(&self, count: usize) -> Result<()> {
        let path = self.paths[0].display();
        ensure!(count <= MAX_VALUES, "{path} has {count} values, and at most {MAX_VALUES} are held in memory");
        Ok(())
    }

    /// Reserves room in `values` for `count` more.
    pub fn make_room<Value>(&self, values: &mut Vec<Value>, count: usize) -> Result<()> {
        self.check_fits(count)?;
        crate::reserve(values, count).with_context(|| format!("cannot hold {}", self.paths[0].display()))
    }

    fn decode<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        let (parts, width) = (self.info.parts(), self.info.parts() * self.info.channels());
        let is_everything = columns.iter().copied().eq(0..self.info.channels());
        let (step, mut chunk) = (CHUNK_VALUES.div_ceil(width).max(CHUNK_FRAMES), Vec::new());
        let chosen = columns.iter().filter(|_| !is_everything);
        let places = Vec::from_iter(chosen.flat_map(|column| column * parts..(column + 1) * parts));
        let last = |info: &Info| if info.is_open_ended { frames.end } else { frames.end.min(info.frames) };
        if !self.info.is_open_ended && values.is_empty() {
            self.make_room(values, (frames.start..last(&self.info)).len().saturating_mul(columns.len() * parts))?;
        }
        let Self { info, source, .. } = self;
        let mut start = frames.start;
        while start < last(info) {
            let end = last(info).min(start + step);
            let whole = if is_everything { &mut *values } else { &mut chunk };
            let before = whole.len();
            match source {
                Source::Edf(signals) => return signals.read(start..last(info), columns, values),
                Source::Decoded(decoded) => {
                    whole.extend(decoded.read(info, start..end)?.iter().map(|&value| R::of(value)))
                }
                Source::Array(binary) => binary.read(start..end, whole)?,
            }
            let reached = start + (whole.len() - before) / width;
            if reached < end && info.is_open_ended {
                (info.frames, info.is_open_ended) = (reached, false);
            }
            ensure!(reached > 0, "it holds no samples");
            for frame in chunk.chunks_exact(width) {
                values.extend(places.iter().map(|&place| frame[place]));
            }
            chunk.clear();
            start = end;
        }
        Ok(())
    }

    fn check_cells(&self, columns: &[usize]) -> Result<()> {
        for column in columns.iter().map(|&column| &self.info.columns[column]) {
            let bad_cell = column.bad_cell.as_ref().filter(|_| !(self.allows_words && column.role == Role::Words));
            if let Some(fault) = bad_cell.or(column.empty_cell.as_ref().filter(|_| !self.allows_empty_cells)) {
                bail!("{fault}");
            }
        }
        Ok(())
    }

    /// Forgets the frames before `frame`, which a stream will not ask for again.
    pub fn release(&mut self, frame: usize) {
        match &mut self.source {
            Source::Array(binary) => binary.release(frame),
            Source::Decoded(decoded) => decoded.release(&self.info, frame),
            Source::Edf(_) => {}
        }
    }

    /// How much of the recording lies before `frame`, from 0 to 1, if that can be told.
    pub fn share_before(&self, frame: usize) -> Option<f64> {
        match &self.source {
            _ if !self.info.is_open_ended => Some(frame as f64 / self.info.frames as f64),
            Source::Decoded(decoded) => decoded.share(),
            _ => None,
        }
    }
}

impl Source {
    /// Opens the first of `paths`, and adds the other files of the recording.
    fn open(
        format: Format,
        paths: &mut Vec<PathBuf>,
        options: ReadOptions,
        access: Access,
        pipes: &mut Pipes,
    ) -> Result<(Self, Info)> {
        // An EDF's annotations lie all through it, and are needed from the start.
        let may_stream = access == Access::Stream && !matches!(format, Format::Edf | Format::Bdf | Format::Sigmf);
        let bytes = pipes.open(&paths[0], may_stream)?;
        let array = |(binary, info)| (Self::Array(binary), info);
        match format {
            Format::Text(_) => text::open(bytes, options).map(|(text, info)| (Self::Decoded(Decoded::new(text)), info)),
            Format::Flac => flac::open(bytes).map(|(flac, info)| (Self::Decoded(Decoded::new(flac)), info)),
            Format::Edf | Format::Bdf => edf::Signals::open(bytes).map(|(signals, info)| (Self::Edf(signals), info)),
            Format::Wav => wav::open(bytes).map(array),
            Format::Raw(data_type) => raw::open(bytes, data_type, options.channels.unwrap_or(1).into()).map(array),
            Format::Npy => {
                let layout = npy::layout(&bytes.get(0, npy::MAX_HEADER_BYTES)?, options.transpose)?;
                Binary::open(bytes, layout).map(array)
            }
            Format::Sigmf => {
                let (binary, info, metadata) = sigmf::open(paths)?;
                Ok((Self::Array(binary), Info { origin: Origin::Sigmf(metadata.into(), info.frames), ..info }))
            }
        }
    }
}
