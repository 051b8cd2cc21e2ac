//! One signal of an input, read a block at a time so that memory does not grow with its length.

use super::input::Input;
use super::settings::Precision;
use anyhow::Result;
use itl_cli::plot::Series;
use itl_cli::{progress_bar, require};
use itl_core::{Real, Sample};
use std::ops::Range;

/// Samples in a block: enough to make a system call cheap, and few enough to stay in cache.
const BLOCK: usize = 1 << 14;
/// Points on a curve over time.
const CURVE_POINTS: usize = 400;

pub struct Stream<T: Sample> {
    pub input: Input,
    values: Vec<T::Real>,
    samples: Vec<T>,
}

impl Input {
    /// Whether this is a complex signal. It must be one column, or if `pairs` are allowed, two that are I and Q.
    pub fn is_one_complex_signal(&self, pairs: bool) -> Result<bool> {
        let (count, is_pair) = (self.columns.len(), pairs && self.dimension() == 2);
        let wanted = if pairs { "one, or two that are I and Q," } else { "one" };
        require!(count == 1 || is_pair, "{self} has {count} columns; choose {wanted} with --columns");
        Ok(self.dimension() == 2)
    }

    /// Whether to stream this in `f32`.
    pub fn is_single(&self, asked: Option<Precision>) -> bool {
        asked.map_or(self.info().is_single, |asked| asked == Precision::F32)
    }
}

impl<T: Sample> Stream<T> {
    pub fn new(input: Input) -> Self {
        Self { input, values: Vec::new(), samples: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.input.info().frames
    }

    /// The samples in `range`, with zeros past the end of the file.
    pub fn read(&mut self, range: Range<usize>) -> Result<&[T]> {
        self.input.reader.read(range.clone(), &self.input.columns, &mut self.values)?;
        to_samples(&self.values, self.input.dimension(), &mut self.samples);
        self.samples.resize(range.len(), T::ZERO);
        Ok(&self.samples)
    }
}

/// The blocks that make up `total` samples, under a progress bar.
pub fn blocks(label: &str, total: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let ranges = (0..total).step_by(BLOCK).map(move |start| start..total.min(start + BLOCK));
    progress_bar(label, Some(total.div_ceil(BLOCK) as u64)).wrap_iter(ranges)
}

/// Replaces `samples` with `values`, of which one or two `parts` make a sample.
pub fn to_samples<T: Sample>(values: &[T::Real], parts: usize, samples: &mut Vec<T>) {
    samples.clear();
    if parts == 2 {
        samples.extend(values.as_chunks().0.iter().map(|&[re, im]| T::from_parts(re, im)));
    } else {
        samples.extend(values.iter().map(|&re| T::from_real(re)));
    }
}

/// The mean power of a stream of known length, in a fixed number of spans. It passes over missing samples.
pub struct Meter {
    span: usize,
    position: usize,
    /// Each span's sum of squares, and count of samples.
    sums: Vec<(f64, usize)>,
}

impl Meter {
    pub fn new(total: usize) -> Self {
        let span = total.div_ceil(CURVE_POINTS).max(16);
        Self { span, position: 0, sums: vec![(0.0, 0); total.div_ceil(span)] }
    }

    pub fn add<T: Sample>(&mut self, mut samples: &[T]) {
        while !samples.is_empty() {
            let (within, rest) = samples.split_at(samples.len().min(self.span - self.position % self.span));
            let squares = within.iter().map(|sample| sample.norm_sqr().as_f64()).filter(|square| *square < 1e290);
            let sum = &mut self.sums[self.position / self.span];
            *sum = squares.fold(*sum, |(sum, count), square| (sum + square, count + 1));
            (self.position, samples) = (self.position + within.len(), rest);
        }
    }

    /// The mean power in each span.
    pub fn powers(&self) -> impl Iterator<Item = f64> {
        self.sums.iter().map(|&(sum, count)| sum / count.max(1) as f64)
    }

    /// The mean power over the whole stream.
    pub fn power(&self) -> f64 {
        let (sum, count) = self.sums.iter().fold((0.0, 0), |total, span| (total.0 + span.0, total.1 + span.1));
        sum / count.max(1) as f64
    }

    /// One of `ratios` for each span, as decibels over time.
    pub fn curve(&self, label: &str, ratios: impl Iterator<Item = f64>, rate: Option<f64>) -> Series {
        let middle = |index: usize| (index as f64 + 0.5) * self.span as f64 / rate.unwrap_or(1.0);
        Series::line(label, ratios.enumerate().map(|(index, ratio)| (middle(index), 10.0 * ratio.log10())))
    }
}
