mod notes;
mod reading;
mod source;

pub(crate) use source::{RECORDING, Recording, Source, part_of, parts};

use itl_core::{Error, Result, Sample, check};
use nalgebra::DMatrix;
use std::{borrow::Cow, ops::Range};

/// So many frames stay in cache while each channel is picked out of them, or put into them.
const FRAME_GROUP: usize = 32;

/// Several channels of equal length: a recording, or the sources found in one.
///
/// The constructors borrow their data in the layout that it has, and copy nothing.
///
/// ```
/// use itl_bss::Signals;
///
/// let frames = Signals::from_interleaved(&[1.0, 10.0, 2.0, 20.0, 3.0, 30.0], 2)?;
/// assert_eq!((frames.channels(), frames.samples()), (2, 3));
/// assert_eq!(*frames.channel(1)?, [10.0, 20.0, 30.0]);
/// # Ok::<(), itl_bss::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Signals<'a, T: Sample> {
    layout: Layout<'a, T>,
    channels: usize,
    samples: usize,
    notes: Notes,
}

#[derive(Clone, Debug, Default)]
struct Notes {
    rate: Option<f64>,
    /// In cycles a sample.
    high_pass: Option<f64>,
    left_out: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
enum Layout<'a, T: Sample> {
    Frames(&'a [T]),
    Channels(Vec<Cow<'a, [T]>>),
    Singles(Vec<&'a [f32]>),
}

impl<'a, T: Sample> Signals<'a, T> {
    /// Frames of `channels` values each, one after another, as in a WAV file or a NumPy array of samples by channels.
    pub fn from_interleaved(frames: &'a [T], channels: usize) -> Result<Self> {
        check::that("the number of channels", channels, channels > 0, "at least 1")?;
        let samples = frames.len() / channels;
        if samples * channels != frames.len() {
            let allowed = format!("a multiple of the {channels} channels");
            return Err(Error::parameter("the number of values", frames.len(), &allowed));
        }
        Ok(Self { layout: Layout::Frames(frames), channels, samples, notes: Notes::default() })
    }

    /// One slice or vector for each channel.
    pub fn from_channels(channels: &'a [impl AsRef<[T]>]) -> Result<Self> {
        Self::from_list(channels.iter().map(|channel| Cow::Borrowed(channel.as_ref())).collect())
    }

    /// Real channels that are held in `f32` to save memory, and worked on as `T`.
    pub fn from_single_channels(channels: &'a [impl AsRef<[f32]>]) -> Result<Self> {
        check::that("the sample type", "complex", !T::IS_COMPLEX, "real")?;
        let list: Vec<&[f32]> = channels.iter().map(AsRef::as_ref).collect();
        let samples = common_length(list.iter().map(|channel| channel.len()))?;
        Ok(Self { channels: list.len(), layout: Layout::Singles(list), samples, notes: Notes::default() })
    }

    /// A matrix with a channel in each row, as MNE and EEGLAB lay it out.
    pub fn from_rows(matrix: &'a DMatrix<T>) -> Result<Self> {
        Self::from_interleaved(matrix.as_slice(), matrix.nrows())
    }

    /// A matrix with a channel in each column, as scikit-learn lays it out.
    pub fn from_columns(matrix: &'a DMatrix<T>) -> Result<Self> {
        let column = |index| Cow::Borrowed(&matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]);
        Self::from_list((0..matrix.ncols()).map(column).collect())
    }

    pub(crate) fn from_list(list: Vec<Cow<'a, [T]>>) -> Result<Self> {
        let samples = common_length(list.iter().map(|channel| channel.len()))?;
        Ok(Self { channels: list.len(), layout: Layout::Channels(list), samples, notes: Notes::default() })
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The number of samples in each channel.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The samples of one channel, counted from 0. They are copied only out of interleaved data.
    pub fn channel(&self, index: usize) -> Result<Cow<'_, [T]>> {
        check::within("the channel", index, 0..=self.channels - 1)?;
        Ok(match &self.layout {
            Layout::Channels(list) => Cow::Borrowed(&list[index]),
            _ => (0..self.samples).map(|sample| self.at(index, sample)).collect(),
        })
    }

    /// One vector for each channel.
    pub fn into_channels(self) -> Vec<Vec<T>> {
        match self.layout {
            Layout::Channels(list) => list.into_iter().map(Cow::into_owned).collect(),
            _ => (0..self.channels).flat_map(|index| self.channel(index).map(Cow::into_owned)).collect(),
        }
    }

    /// The frames, one after another.
    pub fn to_interleaved(&self) -> Vec<T> {
        let Layout::Channels(list) = &self.layout else {
            let frame = |sample| (0..self.channels).map(move |channel| self.at(channel, sample));
            return (0..self.samples).flat_map(frame).collect();
        };
        let mut frames = vec![T::ZERO; self.samples * self.channels];
        for (group, frames) in frames.chunks_mut(FRAME_GROUP * self.channels).enumerate() {
            for (index, channel) in list.iter().enumerate() {
                let pairs = frames.chunks_exact_mut(self.channels).zip(&channel[group * FRAME_GROUP..]);
                pairs.for_each(|(frame, &value)| frame[index] = value);
            }
        }
        frames
    }

    /// A matrix with a channel in each row.
    pub fn to_rows(&self) -> DMatrix<T> {
        DMatrix::from_vec(self.channels, self.samples, self.to_interleaved())
    }

    /// These `samples` of every channel, without a copy.
    pub fn stretch(&self, samples: Range<usize>) -> Result<Signals<'_, T>> {
        check::within("the end of a stretch", samples.end, samples.start..=self.samples)?;
        let layout = match &self.layout {
            Layout::Frames(frames) => {
                Layout::Frames(&frames[samples.start * self.channels..samples.end * self.channels])
            }
            Layout::Channels(list) => Layout::Channels(list.iter().map(|one| one[samples.clone()].into()).collect()),
            Layout::Singles(list) => Layout::Singles(list.iter().map(|one| &one[samples.clone()]).collect()),
        };
        Ok(Signals { layout, channels: self.channels, samples: samples.len(), notes: self.notes.within(&samples) })
    }

    /// `cleaned`, which was made of these signals, with their own samples wherever a channel is missing.
    pub(crate) fn with_missing_restored(&self, mut cleaned: Vec<Vec<T>>) -> Result<Signals<'static, T>> {
        for sample in self.left_out().iter().cloned().flatten().filter(|&sample| self.missing_channel(sample).is_some())
        {
            cleaned.iter_mut().enumerate().for_each(|(channel, cleaned)| cleaned[sample] = self.at(channel, sample));
        }
        self.derived(cleaned)
    }

    /// What was made of these signals, sample for sample, with the same notes.
    pub(crate) fn derived(&self, channels: Vec<Vec<T>>) -> Result<Signals<'static, T>> {
        Ok(Signals { notes: self.notes.clone(), ..Signals::from_list(channels.into_iter().map(Cow::Owned).collect())? })
    }
}

/// The length that all channels must share.
fn common_length(mut lengths: impl ExactSizeIterator<Item = usize>) -> Result<usize> {
    check::that("the number of channels", lengths.len(), lengths.len() > 0, "at least 1")?;
    let samples = lengths.next().unwrap_or(0);
    lengths.try_for_each(|length| check::length("a later channel", length, samples)).map(|()| samples)
}
