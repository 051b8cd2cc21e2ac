use crate::tiles::{TILE, Tile};
use itl_core::{Error, Real, Result, Sample, check};
use nalgebra::DMatrix;
use std::borrow::Cow;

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
}

#[derive(Clone, Debug)]
enum Layout<'a, T: Sample> {
    Frames(&'a [T]),
    Channels(Vec<Cow<'a, [T]>>),
}

impl<'a, T: Sample> Signals<'a, T> {
    /// Frames of `channels` values each, one after another, as in a WAV file or a NumPy array of samples by channels.
    pub fn from_interleaved(frames: &'a [T], channels: usize) -> Result<Self> {
        check::that("the number of channels", channels, channels > 0, "at least 1")?;
        let samples = frames.len() / channels;
        let allowed = format!("a multiple of the {channels} channels");
        check::that("the number of values", frames.len(), samples * channels == frames.len(), &allowed)?;
        Ok(Self { layout: Layout::Frames(frames), channels, samples })
    }

    /// One slice or vector for each channel.
    pub fn from_channels(channels: &'a [impl AsRef<[T]>]) -> Result<Self> {
        Self::from_list(channels.iter().map(|channel| Cow::Borrowed(channel.as_ref())).collect())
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
        let channels = check::that("the number of channels", list.len(), !list.is_empty(), "at least 1")?;
        let samples = list[0].len();
        list.iter().try_for_each(|channel| check::length("a later channel", channel.len(), samples))?;
        Ok(Self { layout: Layout::Channels(list), channels, samples })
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
            Layout::Frames(_) => (0..self.samples).map(|sample| self.at(index, sample)).collect(),
            Layout::Channels(list) => Cow::Borrowed(&list[index]),
        })
    }

    /// One vector for each channel.
    pub fn into_channels(self) -> Vec<Vec<T>> {
        match self.layout {
            Layout::Frames(_) => {
                (0..self.channels).flat_map(|index| self.channel(index).map(Cow::into_owned)).collect()
            }
            Layout::Channels(list) => list.into_iter().map(Cow::into_owned).collect(),
        }
    }

    /// The frames, one after another.
    pub fn to_interleaved(&self) -> Vec<T> {
        let mut frames = Vec::with_capacity(self.samples * self.channels);
        for sample in 0..self.samples {
            frames.extend((0..self.channels).map(|channel| self.at(channel, sample)));
        }
        frames
    }

    /// A matrix with a channel in each row.
    pub fn to_rows(&self) -> DMatrix<T> {
        DMatrix::from_vec(self.channels, self.samples, self.to_interleaved())
    }

    #[inline]
    pub(crate) fn at(&self, channel: usize, sample: usize) -> T {
        match &self.layout {
            Layout::Frames(frames) => frames[sample * self.channels + channel],
            Layout::Channels(list) => list[channel][sample],
        }
    }

    /// That no sample is NaN or infinite.
    pub(crate) fn check_finite(&self, name: &'static str) -> Result<()> {
        for sample in 0..self.samples {
            if let Some(channel) = (0..self.channels).find(|&channel| !self.at(channel, sample).has_finite_parts()) {
                return Err(Error::NonFinite { name, sample, channel: Some(channel) });
            }
        }
        Ok(())
    }

    /// Copies tile `index` to the first rows of `tile`. A complex channel takes two rows, the real part first.
    pub(crate) fn read<W: Real>(&self, index: usize, tile: &mut Tile<W>) {
        const GROUP: usize = 8;
        let (start, channels) = (index * TILE, self.channels);
        let len = TILE.min(self.samples - start);
        let rows = &mut tile.rows[..channels * parts::<T>()];
        let mut write = |channel: usize, at: usize, values: &[T]| {
            for part in 0..parts::<T>() {
                let row = &mut rows[channel * parts::<T>() + part][at..at + values.len()];
                row.iter_mut().zip(values).for_each(|(to, &from)| *to = W::of(part_of(from, part)));
            }
        };
        match &self.layout {
            Layout::Channels(list) => {
                (0..channels).for_each(|channel| write(channel, 0, &list[channel][start..][..len]))
            }
            Layout::Frames(frames) => {
                // A few frames at a time, so that both the reads and the writes use whole cache lines.
                let groups = frames[start * channels..][..len * channels].chunks_exact(GROUP * channels);
                for (group, values) in groups.enumerate() {
                    let frames: [_; GROUP] = std::array::from_fn(|frame| &values[frame * channels..][..channels]);
                    for channel in 0..channels {
                        write(channel, group * GROUP, &frames.map(|frame| frame[channel]));
                    }
                }
                for at in len - len % GROUP..len {
                    (0..channels).for_each(|channel| write(channel, at, &[self.at(channel, start + at)]));
                }
            }
        }
        rows.iter_mut().for_each(|row| row[len..].fill(W::ZERO));
        tile.len = len;
    }
}

/// How many real numbers make one sample.
pub(crate) const fn parts<T: Sample>() -> usize {
    if T::IS_COMPLEX { 2 } else { 1 }
}

/// The real part for 0, else the imaginary one.
#[inline(always)]
pub(crate) fn part_of<T: Sample>(sample: T, part: usize) -> f64 {
    if part == 0 { sample.re() } else { sample.im() }.as_f64()
}

/// Signals as real rows. A fit sees them through this, and so is built once for all sample types.
pub(crate) trait Source: Sync {
    /// The number of real rows, and of samples in each.
    fn shape(&self) -> (usize, usize);
    /// The relative rounding error of a value.
    fn precision(&self) -> f64;
    fn value(&self, row: usize, sample: usize) -> f64;
    fn read_tile(&self, index: usize, tile: &mut Tile<f64>);
    fn check(&self) -> Result<()>;
}

/// What errors call the input of a fit.
pub(crate) const RECORDING: &str = "the recording";

impl<T: Sample> Source for Signals<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.channels * parts::<T>(), self.samples)
    }

    fn precision(&self) -> f64 {
        if T::Real::IS_SINGLE { f32::EPSILON.into() } else { f64::EPSILON }
    }

    fn value(&self, row: usize, sample: usize) -> f64 {
        part_of(self.at(row / parts::<T>(), sample), row % parts::<T>())
    }

    fn read_tile(&self, index: usize, tile: &mut Tile<f64>) {
        self.read(index, tile);
    }

    fn check(&self) -> Result<()> {
        self.check_finite(RECORDING)
    }
}
