//! The power of a primary signal over that of its residual, which neither offsets nor single samples can falsify.

use itl_core::filter::parts::is_in_range;
use itl_core::{Complex64, Sample};

/// The reduction that is reported for a residual of exactly zero, in dB.
const LARGEST_DB: f64 = 300.0;
/// The most samples of a signal that can be outliers, and one in how many.
const MOST_OUTLIERS: usize = 16;
const RARITY: f64 = 200.0;
/// A sample is an outlier if it has this share of the energy of all ordinary ones.
const OUTLIER_SHARE: f64 = 0.05;
/// A mean is an offset if it has this share of the power. A smaller one moves the figure by under 0.05 dB.
const OFFSET_SHARE: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub struct Reduction([Spread; 2]);

/// The sums behind a signal's variance, with its largest samples kept apart.
#[derive(Clone, Debug, Default)]
struct Spread {
    /// The median of the first samples, which is taken off all so that the sums keep their precision.
    pivot: Option<Complex64>,
    sums: Sums,
    /// Smallest first.
    largest: [Complex64; MOST_OUTLIERS],
}

#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    count: f64,
    sum: Complex64,
    energy: f64,
}

impl Reduction {
    /// Takes in a block of both. A missing primary sample counts in neither.
    pub fn add<T: Sample>(&mut self, primary: &[T], residual: &[T]) {
        for (spread, signal) in self.0.iter_mut().zip([primary, residual]) {
            let samples = || signal.iter().zip(primary).filter(|(_, heard)| is_in_range(**heard));
            let first = samples().take(MOST_OUTLIERS).map(|(sample, _)| sample.convert());
            let Some(pivot) = spread.pivot.or_else(|| median(first)) else { return };
            spread.pivot = Some(pivot);
            // A copy can stay in registers.
            let (mut sums, mut least_kept) = (spread.sums, spread.largest[0].norm_sqr());
            for (sample, _) in samples() {
                let mut sample = sample.convert::<Complex64>() - pivot;
                if sample.norm_sqr() > least_kept {
                    sample = spread.keep(sample);
                    least_kept = spread.largest[0].norm_sqr();
                }
                sums =
                    Sums { count: sums.count + 1.0, sum: sums.sum + sample, energy: sums.energy + sample.norm_sqr() };
            }
            spread.sums = sums;
        }
    }

    /// In dB, and 0 for a primary signal that never varies.
    pub fn decibels(&self) -> f64 {
        let [before, after] = self.0.each_ref().map(Spread::power);
        if before > 0.0 { (10.0 * (before / after).log10()).min(LARGEST_DB) } else { 0.0 }
    }
}

fn median(samples: impl Iterator<Item = Complex64>) -> Option<Complex64> {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(|one, other| one.re.total_cmp(&other.re));
    samples.get(samples.len() / 2).copied()
}

impl Spread {
    /// Puts `sample` among the largest, and returns the one that makes room for it.
    #[cold]
    fn keep(&mut self, sample: Complex64) -> Complex64 {
        let smallest = std::mem::replace(&mut self.largest[0], sample);
        self.largest.sort_by(|one, other| one.norm_sqr().total_cmp(&other.norm_sqr()));
        smallest
    }

    fn power(&self) -> f64 {
        let Sums { mut count, mut sum, mut energy } = self.sums;
        for (rank, sample) in self.largest.iter().enumerate() {
            let is_rare = (MOST_OUTLIERS - rank) as f64 * RARITY <= self.sums.count;
            if is_rare && sample.norm_sqr() > OUTLIER_SHARE * (energy - sum.norm_sqr() / count) {
                count -= 1.0;
            } else {
                (sum, energy) = (sum + sample, energy + sample.norm_sqr());
            }
        }
        let variance = ((energy - sum.norm_sqr() / count) / count).max(0.0);
        let offset = (sum / count + self.pivot.unwrap_or_default()).norm_sqr();
        if offset > OFFSET_SHARE * variance { variance } else { variance + offset }
    }
}
