//! Copying signals of any layout into tiles.

use super::{
    FRAME_GROUP, Layout, Signals,
    source::{RECORDING, Recording, part_of, parts},
};
use crate::{stretches::Stretches, tiles::Row};
use itl_core::{Error, Real, Result, Sample, check};
use std::ops::Range;

impl<T: Sample> Signals<'_, T> {
    #[inline]
    pub(crate) fn at(&self, channel: usize, sample: usize) -> T {
        match &self.layout {
            Layout::Frames(frames) => frames[sample * self.channels + channel],
            Layout::Channels(list) => list[channel][sample],
            Layout::Singles(list) => list[channel][sample].convert(),
        }
    }

    /// The first channel that is NaN or infinite at `sample`.
    pub(crate) fn missing_channel(&self, sample: usize) -> Option<usize> {
        (0..self.channels).find(|&channel| !self.at(channel, sample).has_finite_parts())
    }

    /// Whether all channels are finite at all these `samples`.
    pub(super) fn is_finite(&self, samples: Range<usize>) -> bool {
        fn all<T: Sample>(values: &[T]) -> bool {
            check::all_finite(RECORDING, values).is_ok()
        }
        match &self.layout {
            Layout::Frames(frames) => all(&frames[samples.start * self.channels..samples.end * self.channels]),
            Layout::Channels(list) => list.iter().all(|channel| all(&channel[samples.clone()])),
            Layout::Singles(list) => list.iter().all(|channel| all(&channel[samples.clone()])),
        }
    }

    /// That no sample in `stretches` is NaN or infinite.
    pub(crate) fn check_finite(&self, name: &'static str, stretches: &Stretches) -> Result<()> {
        let mut suspects = stretches.iter().filter(|stretch| !self.is_finite(stretch.clone())).flatten();
        match suspects.find_map(|sample| Some((sample, self.missing_channel(sample)?))) {
            Some((sample, channel)) => Err(Error::NonFinite { name, sample, channel: Some(channel) }),
            None => Ok(()),
        }
    }

    /// Copies `samples` of each channel to the rows of its place, from `at` on. A complex channel takes two rows, the
    /// real part first.
    pub(crate) fn read<W: Real>(&self, samples: Range<usize>, places: &[usize], rows: &mut [Row<W>], at: usize) {
        let (start, len, channels) = (samples.start, samples.len(), self.channels);
        match &self.layout {
            Layout::Channels(list) => {
                for (channel, &place) in list.iter().zip(places) {
                    write(rows, place, at, channel[samples.clone()].iter().copied());
                }
            }
            Layout::Singles(list) => {
                for (channel, &place) in list.iter().zip(places) {
                    write(rows, place, at, channel[samples.clone()].iter().copied());
                }
            }
            Layout::Frames(frames) => {
                for (group, values) in
                    frames[start * channels..][..len * channels].chunks(FRAME_GROUP * channels).enumerate()
                {
                    let frames = values.chunks_exact(channels);
                    for (channel, &place) in places[..channels].iter().enumerate() {
                        write(rows, place, at + group * FRAME_GROUP, frames.clone().map(|frame| frame[channel]));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn write<T: Sample, W: Real>(rows: &mut [Row<W>], place: usize, at: usize, values: impl Iterator<Item = T> + Clone) {
    for part in 0..parts::<T>() {
        let row = &mut rows[place * parts::<T>() + part][at..];
        row.iter_mut().zip(values.clone()).for_each(|(to, from)| *to = W::of(part_of(from, part)));
    }
}

impl<T: Sample> Recording for Signals<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.channels.saturating_mul(parts::<T>()), self.samples)
    }

    fn parts(&self) -> usize {
        parts::<T>()
    }

    fn precision(&self) -> f64 {
        if T::Real::IS_SINGLE || matches!(self.layout, Layout::Singles(_)) { f32::EPSILON.into() } else { f64::EPSILON }
    }

    fn rate(&self) -> Option<f64> {
        self.notes.rate
    }

    fn high_pass(&self) -> Option<f64> {
        self.notes.high_pass
    }

    fn kept(&self) -> Stretches {
        Stretches::between(&self.notes.left_out, self.samples)
    }

    fn value(&self, row: usize, sample: usize) -> f64 {
        part_of(self.at(row / parts::<T>(), sample), row % parts::<T>())
    }

    fn read_into(&self, samples: Range<usize>, places: &[usize], rows: &mut [Row<f64>], at: usize) {
        self.read(samples, places, rows, at);
    }

    fn check(&self) -> Result<()> {
        self.check_finite(RECORDING, &self.kept())
    }
}
