//! The power of a stream over time, in constant memory.

use itl_cli::plot::Series;
use itl_core::{Real, Sample};

/// The most spans, and so points on a curve. At this many, each two are joined.
const MAX_SPANS: usize = 512;
/// The samples in a span at first.
const FIRST_SPAN: usize = 16;
/// A larger square counts as missing, as a sum of such could overflow.
const LARGEST_SQUARE: f64 = 1e290;

/// The mean power of a stream in spans that lengthen as it goes on. It passes over missing samples.
pub struct Meter {
    span: usize,
    position: usize,
    /// Each span's sum of squares, and count of samples.
    sums: Vec<(f64, usize)>,
}

impl Default for Meter {
    fn default() -> Self {
        Self { span: FIRST_SPAN, position: 0, sums: Vec::new() }
    }
}

impl Meter {
    pub fn add<T: Sample>(&mut self, mut samples: &[T]) {
        while !samples.is_empty() {
            if self.position == MAX_SPANS * self.span {
                self.sums = self.sums.chunks(2).map(|pair| (pair[0].0 + pair[1].0, pair[0].1 + pair[1].1)).collect();
                self.span *= 2;
            }
            self.sums.resize(self.position / self.span + 1, (0.0, 0));
            let (within, rest) = samples.split_at(samples.len().min(self.span - self.position % self.span));
            let squares =
                within.iter().map(|sample| sample.norm_sqr().as_f64()).filter(|square| *square < LARGEST_SQUARE);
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
