//! The report of lock: an open eye on every axis, and outputs that look like this constellation's data.

use super::census::fits_constellation;
use super::detector::{Detector, KEPT, opening};
use super::slicer::Slicer;
use crate::block::{BLOCK, sliding_sum};
use itl_core::Complex32;

/// The symbols for which the eye must stay open before the outputs are judged, so that they are mostly of that eye.
const VERIFY: i64 = 128;
/// The symbols between checks that locked outputs still look like data, and between those of a false lock.
const RECHECK: i64 = 4096;
const RETRY: i64 = 512;
/// The fewest blocks that are judged.
const FEWEST_BLOCKS: usize = 16;
/// The lags at which outputs must be unrelated.
const LAGS: usize = 64;
/// The most correlation at those. Twice a symbol plus the last has 0.4; the second is for where that is no danger,
/// since nothing builds a constant modulus.
const WHITE: [f32; 2] = [0.3, 0.55];
/// The correlation from which two outputs carry one stream. A copy turned by 45 degrees has 0.7 on each axis.
const SAME_STREAM: f32 = 0.45;
const MOST_JUDGED: usize = KEPT * BLOCK;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Lock {
    /// The eye is closed.
    #[default]
    Searching,
    /// The eye has opened, and its outputs will be judged at this symbol.
    Verifying(i64),
    /// They look like data, and will be judged again at this symbol.
    Locked(i64),
    /// The eye is open on something else, which will be judged again at this symbol.
    False(i64),
}

impl Lock {
    pub fn is_locked(self) -> bool {
        matches!(self, Self::Locked(_))
    }

    pub fn is_false(self) -> bool {
        matches!(self, Self::False(_))
    }

    /// The state at the symbol `now`. `is_data` is asked only when it matters.
    pub fn next(self, detector: &Detector, now: i64, is_data: impl FnOnce() -> bool) -> Self {
        let least = if self == Self::Searching { opening::LOCK } else { opening::KEEP_LOCK };
        match self {
            _ if detector.narrowest_opening() < least => Self::Searching,
            Self::Locked(_) if detector.has_jumped => Self::Searching,
            Self::Searching => Self::Verifying(now + VERIFY),
            Self::Verifying(due) | Self::Locked(due) | Self::False(due) if now < due => self,
            _ if detector.fresh_blocks < FEWEST_BLOCKS => self,
            _ if !is_data() => Self::False(now + RETRY),
            Self::Locked(_) => Self::Locked(now + RECHECK),
            // Outputs that chance has let pass must do so twice.
            Self::False(_) => Self::Verifying(now + RETRY),
            Self::Verifying(_) => Self::Locked(now + RETRY),
        }
    }
}

/// Whether the outputs that `detector` has kept before `now`, with an open eye, look like data of the constellation.
///
/// Data that `was_locked` may be less white, as a stretch of a shift register's is.
pub fn looks_like_data(slicer: &Slicer, detector: &Detector, now: i64, was_locked: bool) -> bool {
    let blocks = detector.fresh_blocks;
    let block = |index: usize| detector.kept(now, blocks - index)[1];
    self_correlation(slicer, detector, now) < WHITE[usize::from(was_locked || !slicer.has_rings())]
        && fits_constellation(slicer, blocks * BLOCK, &block)
}

/// Whether those outputs are unrelated to their own past.
///
/// An eye is wide open too on a constant, on a tone, on feedback that feeds itself, where both axes carry one stream,
/// and where taps build a large constellation from a small one. None of these is white.
pub fn is_white(slicer: &Slicer, detector: &Detector, now: i64) -> bool {
    self_correlation(slicer, detector, now) < WHITE[usize::from(!slicer.has_rings())]
}

fn self_correlation(slicer: &Slicer, detector: &Detector, now: i64) -> f32 {
    let axes = Axes::new(slicer, detector, now, detector.fresh_blocks);
    axes.correlation(&axes, 1)
}

/// Whether two detectors have kept the same stream before `now`, at any delay and rotation.
pub fn are_one_stream(slicer: &Slicer, detectors: [&Detector; 2], now: i64) -> bool {
    let blocks = detectors[0].fresh_blocks.min(detectors[1].fresh_blocks);
    let [first, second] = detectors.map(|detector| Axes::new(slicer, detector, now, blocks));
    first.correlation(&second, 0).max(second.correlation(&first, 1)) > SAME_STREAM
}

/// Whether two detectors have kept the same stream before `now`, at the same delay and rotation.
pub fn are_aligned(slicer: &Slicer, detectors: [&Detector; 2], now: i64) -> bool {
    let blocks = detectors[0].fresh_blocks.min(detectors[1].fresh_blocks).min(FEWEST_BLOCKS);
    let [first, second] = detectors.map(|detector| Axes::new(slicer, detector, now, blocks));
    let [[re, im], [other_re, other_im]] = [&first.values, &second.values];
    let sum: Complex32 =
        (0..first.len).map(|at| Complex32::new(re[at], im[at]) * Complex32::new(other_re[at], -other_im[at])).sum();
    let half_sector = std::f32::consts::PI / slicer.constellation.symmetry().max(2) as f32;
    sum.norm_sqr() > 0.25 * first.energy * second.energy && sum.arg().abs() < half_sector
}

/// Each axis of some turned outputs about the constellation's centre, with impulses clipped and zeros after the end.
struct Axes {
    values: [[f32; MOST_JUDGED + LAGS]; 2],
    len: usize,
    /// The axes that carry data.
    count: usize,
    energy: f32,
}

impl Axes {
    fn new(slicer: &Slicer, detector: &Detector, now: i64, blocks: usize) -> Self {
        let (mut values, count) = ([[0.0; MOST_JUDGED + LAGS]; 2], if slicer.is_real { 1 } else { 2 });
        for (index, [_, block]) in detector.last(now, blocks).enumerate() {
            for ((axis, row), centre) in values[..count].iter_mut().zip(block).zip([slicer.centre.re, slicer.centre.im])
            {
                axis[index * BLOCK..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(slot, value)| *slot = (value - centre).clamp(-2.0, 2.0));
            }
        }
        let energy = values.iter().map(|axis| itl_core::dsp::dot(axis, axis)).sum::<f32>() + 1e-9;
        Self { values, len: blocks * BLOCK, count, energy }
    }

    /// The largest correlation of one of these axes with one of `later`'s, at any lag from `least_lag` on.
    fn correlation(&self, later: &Self, least_lag: usize) -> f32 {
        let earlier = [&self.values[0][..self.len], &self.values[1][..self.len]];
        let mut largest = 0.0f32;
        for axis in &later.values[..self.count] {
            for first_lag in (0..LAGS).step_by(BLOCK) {
                let sums = sliding_sum(earlier, &axis[first_lag..]);
                let sums = sums.iter().flat_map(|row| &row[least_lag.saturating_sub(first_lag)..]);
                largest = sums.fold(largest, |largest, sum| largest.max(sum.abs()));
            }
        }
        largest * self.count as f32 / (self.energy * later.energy).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::{Block, set_point};
    use itl_core::Constellation;
    use itl_sim::{Gaussian, Source, trial_rng};

    fn drawn(name: &str, trial: u64) -> Vec<Complex32> {
        let mut rng = trial_rng(trial, 0);
        let mut symbols = name.parse::<Constellation>().unwrap().draw(MOST_JUDGED + 8, &mut rng).unwrap();
        Gaussian::new(1e-3).unwrap().add_to(&mut symbols, &mut rng);
        symbols
    }

    fn kept(slicer: &Slicer, output: impl Fn(usize) -> Complex32) -> Detector {
        let (mut detector, mut block) = (Detector::new(slicer, 0), Block::default());
        for start in (0..MOST_JUDGED).step_by(BLOCK) {
            (0..BLOCK).for_each(|lane| set_point(&mut block, lane, output(start + lane)));
            detector.keep(start as i64, &block, &block);
        }
        detector
    }

    #[test]
    fn only_white_data_on_the_right_constellation_passes() {
        let passes = |name: &str, output: &dyn Fn(usize) -> Complex32| {
            let slicer = Slicer::new(&name.parse().unwrap(), true);
            looks_like_data(&slicer, &kept(&slicer, output), 0, false)
        };
        for name in ["bpsk", "psk8", "qam16", "qam128", "apsk32", "qam4096"] {
            let symbols = drawn(name, 1);
            assert!(passes(name, &|at| symbols[at]), "{name}");
        }
        let (qpsk, pam, psk) = (drawn("qpsk", 1), drawn("pam4", 1), drawn("psk8", 1));
        assert!(!passes("qam16", &|at| qpsk[at] * Complex32::cis(0.46)));
        assert!(!passes("qam16", &|at| (qpsk[at] * 2.0 + qpsk[at + 1]) / 5f32.sqrt()));
        assert!(!passes("bpsk", &|at| pam[at]) && !passes("bpsk", &|_| 0.7.into()));
        assert!(!passes("qpsk", &|at| psk[at]));
    }

    #[test]
    fn a_stream_is_known_again_at_another_delay_and_rotation() {
        let (slicer, one, other) = (Slicer::new(&"qam16".parse().unwrap(), true), drawn("qam16", 1), drawn("qam16", 2));
        let [first, late, other] = [
            kept(&slicer, |at| one[at]),
            kept(&slicer, |at| one[at + 5] * Complex32::I),
            kept(&slicer, |at| other[at]),
        ];
        assert!(are_one_stream(&slicer, [&first, &late], 0) && !are_one_stream(&slicer, [&first, &other], 0));
        assert!(are_aligned(&slicer, [&first, &first], 0) && !are_aligned(&slicer, [&first, &late], 0));
    }
}
