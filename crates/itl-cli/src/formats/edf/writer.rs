//! Writing. The header gives each signal's range, so the samples wait in a temporary file until all have come.

use super::annotations;
use super::header::{Header, Signal, enclosing, spell};
use super::records::{Batch, Records};
use crate::formats::{Info, Origin};
use crate::{Progress, require};
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};

/// A range that no value has widened yet.
const EMPTY: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];
/// A step of more than this share of a signal's mean change adds noise at about -25 dB or more.
const COARSE_STEP: f64 = 0.2;
/// The buffer of the temporary file.
const SPOOL_BYTES: usize = 1 << 17;

/// The samples of a file that is yet to be written.
pub struct Spool {
    file: BufWriter<File>,
    columns: Vec<Extent>,
    count: usize,
    width: usize,
}

/// What a column's values span, and how far they move in all.
#[derive(Clone, Copy)]
struct Extent {
    range: [f64; 2],
    last: f64,
    travel: f64,
}

impl Extent {
    fn with(self, value: f64) -> Self {
        // The first value has no last one, and so a change of NaN.
        let change = (value - self.last).abs();
        Self {
            range: widen(self.range, value),
            last: value,
            travel: self.travel + if change > 0.0 { change } else { 0.0 },
        }
    }
}

/// Where the samples of an output signal come from.
#[derive(Clone, Copy)]
enum Feed {
    Column(usize),
    /// A signal of the origin, whose integers are kept.
    Copied(usize),
    /// A signal of a BDF origin, whose integers are too large for EDF.
    Rescaled(usize),
    /// An annotation signal of the origin.
    CopiedLists(usize),
    NewLists,
}

/// The file to write.
struct Plan<'a> {
    header: Header,
    feeds: Vec<Feed>,
    /// Frames in a record.
    samples: usize,
    lists: Vec<String>,
    origin: Option<&'a Records>,
}

impl Spool {
    /// Begins a file with samples of `width` bytes, in which a complex signal takes two signals.
    pub fn new(info: &Info, width: usize) -> Result<Self> {
        require!(info.rate.is_some(), "an EDF or BDF file needs a sample rate: pass --rate, or write another format");
        let file = tempfile::tempfile().context("the temporary folder, which TMPDIR names, cannot be used")?;
        let columns = vec![Extent { range: EMPTY, last: f64::NAN, travel: 0.0 }; info.channels() * info.parts()];
        Ok(Self { file: BufWriter::with_capacity(SPOOL_BYTES, file), columns, count: 0, width })
    }

    /// Appends interleaved little-endian `f64`.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let (width, values) = (self.columns.len(), bytes.as_chunks().0);
        for (place, first) in (self.count..self.count + width).zip(0..values.len()) {
            let column = &mut self.columns[place % width];
            *column = values[first..]
                .iter()
                .step_by(width)
                .fold(*column, |so_far, &value| so_far.with(f64::from_le_bytes(value)));
        }
        if let Some(at) = values.iter().position(|&value| !f64::from_le_bytes(value).is_finite()) {
            bail!("sample {} is missing, which EDF cannot say; write .npy", (self.count + at) / width);
        }
        self.count += values.len();
        Ok(self.file.write_all(bytes)?)
    }

    /// Writes the whole file, and returns what the user should hear of it.
    pub fn finish(&mut self, info: &Info, to: impl Write) -> Result<Vec<String>> {
        ensure!(info.frames > 0, "there are no samples, and an EDF file needs some");
        let plan = Plan::new(info, self)?;
        let (mut notes, width) = (Vec::new(), self.columns.len());
        let padding = info.frames.next_multiple_of(plan.samples) - info.frames;
        if padding > 0 {
            notes.push(format!("repeats its last sample {padding} times, to fill its last record"));
        }
        let is_coarse = |(signal, feed): &(&Signal, &Feed)| match **feed {
            Feed::Column(column) => {
                let mean_change = self.columns[column].travel / info.frames as f64;
                mean_change > 0.0 && signal.gain() > COARSE_STEP * mean_change
            }
            _ => false,
        };
        if let Some((signal, _)) = plan.header.signals.iter().zip(&plan.feeds).find(is_coarse) {
            let wider = if self.width == 2 { ".bdf" } else { ".npy" };
            notes.push(format!("holds {:?} coarsely, as its range is so wide; {wider} keeps more", signal.label));
        }
        self.file.rewind()?;
        plan.write(BufReader::with_capacity(SPOOL_BYTES, self.file.get_ref()), (info.frames, width), to)?;
        Ok(notes)
    }
}

impl<'a> Plan<'a> {
    fn new(info: &'a Info, spool: &Spool) -> Result<Self> {
        let origin = if let Origin::Edf(origin) = &info.origin { Some(&**origin) } else { None };
        let rate = info.rate.unwrap_or(1.0);
        let is_aligned = |origin: &&Records| {
            let samples = rate * origin.header.duration;
            (samples - samples.round()).abs() < 1e-6 && samples.round() as usize * origin.count == info.frames
        };
        let aligned = origin.filter(is_aligned);
        let (samples, duration) = match aligned {
            Some(origin) => (info.frames / origin.count, origin.header.duration),
            None => record_for(info.frames, rate)?,
        };
        let header = Header {
            width: spool.width,
            identity: origin.map_or_else(Header::no_identity, |origin| origin.header.identity.clone()),
            continuity: aligned.and_then(|origin| origin.header.continuity),
            records: Some(info.frames.div_ceil(samples) as u64),
            duration,
            signals: Vec::new(),
        };
        let mut plan = Self { header, feeds: Vec::new(), samples, lists: Vec::new(), origin: aligned };
        let replaced: Option<Vec<usize>> = info.columns.iter().map(|column| column.signal).collect();
        let replaced = replaced.filter(|_| aligned.is_some() && !info.is_complex);
        if replaced.is_none() {
            plan.add_columns(info, spool)?;
        }
        if let Some(origin) = aligned {
            plan.add_origin(origin, replaced.as_deref(), spool)?;
        } else if !info.annotations.is_empty() {
            plan.lists = annotations::lists(&info.annotations, info.frames.div_ceil(samples), duration);
            plan.header.continuity = Some('C');
            plan.add_lists(plan.lists.iter().map(String::len).max().unwrap_or_default(), Feed::NewLists);
        }
        Ok(plan)
    }

    fn add_columns(&mut self, info: &Info, spool: &Spool) -> Result<()> {
        for (index, (label, extent)) in info.value_names().into_iter().zip(&spool.columns).enumerate() {
            let unit = info.columns[index / info.parts()].unit.clone().unwrap_or_default();
            let signal = Signal { label, unit, samples: self.samples, ..Signal::default() };
            self.add_scaled(signal, extent.range, Feed::Column(index))?;
        }
        Ok(())
    }

    /// Adds the annotations of `origin`. If the columns stand for some of its signals, adds all of those too.
    fn add_origin(&mut self, origin: &Records, replaced: Option<&[usize]>, spool: &Spool) -> Result<()> {
        for (index, signal) in origin.header.signals.iter().enumerate() {
            if signal.is_annotations() {
                self.add_lists(signal.samples * origin.header.width, Feed::CopiedLists(index));
                continue;
            }
            let Some(replaced) = replaced else { continue };
            if let Some(column) = replaced.iter().position(|&other| other == index) {
                self.add_scaled(signal.clone(), spool.columns[column].range, Feed::Column(column))?;
            } else if origin.header.width <= self.header.width || signal.samples == 0 {
                self.header.signals.push(signal.clone());
                self.feeds.push(Feed::Copied(index));
            } else {
                let (mut range, mut batch, mut values) = (EMPTY, Batch::default(), Vec::new());
                for record in 0..origin.count {
                    origin.read((record, index), 0..signal.samples, &mut batch, &mut values)?;
                    signal.to_physical(&mut values);
                    range = values.iter().copied().fold(range, widen);
                }
                self.add_scaled(signal.clone(), range, Feed::Rescaled(index))?;
            }
        }
        Ok(())
    }

    /// Adds a signal whose values span `range`.
    fn add_scaled(&mut self, signal: Signal, range: [f64; 2], feed: Feed) -> Result<()> {
        self.header.signals.push(Signal { physical: enclosing(range)?, digital: self.header.full_range(), ..signal });
        self.feeds.push(feed);
        Ok(())
    }

    fn add_lists(&mut self, bytes: usize, feed: Feed) {
        let samples = bytes.div_ceil(self.header.width);
        self.header.signals.push(Signal { label: "EDF Annotations".into(), samples, ..Signal::default() });
        self.feeds.push(feed);
    }

    /// Writes the header and the records, from a `spool` of `frames` of `width` values.
    fn write(&self, mut spool: impl Read, (frames, width): (usize, usize), mut to: impl Write) -> Result<()> {
        to.write_all(&self.header.to_bytes()?)?;
        let (records, offsets) = (frames.div_ceil(self.samples), self.header.offsets());
        let progress = Progress::new("writing", records as u64);
        let (mut spooled, mut bytes, mut values, mut batch) = (Vec::new(), Vec::new(), Vec::new(), Batch::default());
        for record in 0..records {
            let held = self.samples.min(frames - record * self.samples);
            spooled.resize(held * width, [0; 8]);
            spool.read_exact(spooled.as_flattened_mut())?;
            bytes.clear();
            for ((signal, &feed), &end) in self.header.signals.iter().zip(&self.feeds).zip(&offsets[1..]) {
                values.clear();
                let all = 0..signal.samples;
                match (feed, self.origin) {
                    (Feed::Column(column), _) => {
                        values
                            .extend(all.map(|frame| f64::from_le_bytes(spooled[frame.min(held - 1) * width + column])));
                    }
                    (Feed::Copied(index), Some(origin)) => {
                        origin.read((record, index), all, &mut batch, &mut values)?
                    }
                    (Feed::Rescaled(index), Some(origin)) => {
                        origin.read((record, index), all, &mut batch, &mut values)?;
                        origin.header.signals[index].to_physical(&mut values);
                    }
                    (Feed::CopiedLists(index), Some(origin)) => bytes.extend(origin.bytes(record, index, &mut batch)?),
                    _ => bytes.extend(self.lists[record].bytes()),
                }
                if !matches!(feed, Feed::Copied(_)) {
                    let (gain, [low, high]) = (signal.gain(), signal.digital);
                    // The cast below rounds towards zero, and is many times as fast as `round`.
                    let nearest = |value: f64| value + 0.5_f64.copysign(value);
                    let digital = |value: f64| nearest(((value - signal.physical[0]) / gain + low).clamp(low, high));
                    values.iter_mut().for_each(|value| *value = digital(*value));
                }
                if self.header.width == 2 {
                    put::<2>(&values, &mut bytes)
                } else {
                    put::<3>(&values, &mut bytes)
                }
                bytes.resize(end, 0);
            }
            to.write_all(&bytes)?;
            progress.add(1);
        }
        Ok(())
    }
}

/// Appends `values` as little-endian integers of `WIDTH` bytes.
fn put<const WIDTH: usize>(values: &[f64], bytes: &mut Vec<u8>) {
    bytes.extend(
        values.iter().flat_map(|&value| -> [u8; WIDTH] { std::array::from_fn(|at| (value as i32 >> (8 * at)) as u8) }),
    );
}

fn widen([low, high]: [f64; 2], value: f64) -> [f64; 2] {
    [if value < low { value } else { low }, if value > high { value } else { high }]
}

/// The frames and seconds in a record: one whose duration a field holds exactly, and that divides `frames` if any does.
fn record_for(frames: usize, rate: f64) -> Result<(usize, f64)> {
    let second = (rate.ceil() as usize).clamp(1, 1 << 20);
    let seconds = |samples: usize| (samples as f64 / rate * 1e6).round() / 1e6;
    let is_within = |samples: usize, tolerance: f64| {
        (seconds(samples) * rate / samples as f64 - 1.0).abs() < tolerance && spell(seconds(samples)).is_ok()
    };
    let lengths = || (1..=second).rev().chain(second + 1..=(10 * second).max(1000));
    let samples = (lengths().find(|&samples| frames.is_multiple_of(samples) && is_within(samples, 1e-12)))
        .or_else(|| (1..=second).find(|&samples| is_within(samples, 1e-12)))
        .or_else(|| lengths().find(|&samples| is_within(samples, 1e-7)));
    let samples = samples.with_context(|| format!("an EDF file cannot hold a rate of {rate} Hz"))?;
    Ok((samples, seconds(samples)))
}
