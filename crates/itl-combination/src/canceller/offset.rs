//! The offset of a signal, such as the 2048 of raw counts from a 12-bit converter.

use super::arrays::{sum, sum_pairs};
use itl_core::{Real, vectorized};

/// The blocks over which the mean is taken.
const MEMORY: f64 = 1024.0;
/// A signal that changes its size by this factor, or its mean by so many deviations, is in another regime.
const REGIME: f64 = 30.0;
/// The blocks' worth of evidence that a mean keeps when the signal grows louder.
const KEPT_BLOCKS: f64 = 32.0;
/// The standard errors of a mean that is no chance, if each block counts as one sample.
const SIGNIFICANT: f64 = 2.0;
/// The deviations by which the mean must leave the level for that to follow.
const DEAD_ZONE: f64 = 2.0;
/// The factor by which one block may understate the deviation.
const UNDERSTATEMENT: f64 = 8.0;
/// A level of this many deviations is none.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Offset {
    /// What is taken from each sample as it comes. It moves rarely, and is exactly zero for a signal with no offset.
    pub level: f64,
    /// The running mean of what is left.
    pub mean: f64,
    /// The running mean of its distance from that.
    deviation: f64,
    /// The mean deviation of a block about its own mean: the running mean of that, and the last.
    spreads: [f64; 2],
    blocks: f64,
}

impl Offset {
    /// An offset of which only the `level` is known.
    #[cfg(feature = "serde")]
    pub fn at(level: f64) -> Self {
        Self { level, ..Self::default() }
    }

    /// The offset after all whole blocks of a `signal`, with all of its mean in the level if it has one.
    pub fn of<T: Real>(signal: &[T], block: usize) -> Self {
        let mut offset = Self::default();
        signal.chunks_exact(block).for_each(|block| _ = offset.observe(block, 0.0));
        let whole = offset.level + offset.mean;
        offset.level = if whole.abs() > DEAD_ZONE * offset.deviation { T::of(whole).as_f64() } else { 0.0 };
        Self { mean: whole - offset.level, ..offset }
    }

    /// Whether there is an offset, beyond what the mean of a signal with none would be by chance.
    pub fn is_present(&self) -> bool {
        self.level != 0.0 || self.is_significant(self.mean)
    }

    /// Whether the last block began a new regime.
    pub fn is_new(&self) -> bool {
        self.blocks <= 1.0
    }

    fn is_significant(&self, mean: f64) -> bool {
        mean.abs() * self.blocks.sqrt() > SIGNIFICANT * self.scale()
    }

    /// The deviation, which a few blocks of a slow signal understate.
    fn scale(&self) -> f64 {
        self.deviation * (1.0 + UNDERSTATEMENT / self.blocks)
    }

    /// Takes in the newest `block` of samples, which have had `taken` taken off. Returns any move of the level.
    #[inline(never)]
    pub fn observe<T: Real>(&mut self, block: &[T], taken: f64) -> Option<T> {
        let mean = sum(block) / block.len() as f64;
        let spread =
            vectorized!(_ => sum_pairs(block, block, |sample, _| (sample - T::of(mean)).abs())) / block.len() as f64;
        let (mean, [usual, last]) = (mean + (taken - self.level), self.spreads);
        let gap = (mean - self.mean).abs();
        if self.blocks < 1.0 || REGIME * spread.max(last) < usual || gap > REGIME * spread.max(self.deviation) {
            (self.mean, self.deviation, self.spreads, self.blocks) = (mean, spread, [spread; 2], 1.0);
        } else if spread > REGIME * self.deviation {
            // A block this loud tells nothing of the mean, and alone it is an outlier.
            if last > REGIME * self.deviation {
                (self.deviation, self.spreads[0], self.blocks) = (spread, spread, self.blocks.min(KEPT_BLOCKS));
            }
            self.spreads[1] = spread;
        } else {
            self.blocks = MEMORY.min(self.blocks + 1.0);
            self.mean += (mean - self.mean) / self.blocks;
            self.deviation += (spread + gap - self.deviation) / self.blocks;
            self.spreads = [usual + (spread - usual) / self.blocks, spread];
        }
        let whole = self.level + self.mean;
        let is_outgrown = self.level.abs() < NEGLIGIBLE * self.deviation;
        let has_gone =
            self.level != 0.0 && (is_outgrown || self.is_significant(self.mean) && whole.abs() < 0.5 * self.mean.abs());
        (has_gone || self.mean.abs() > DEAD_ZONE * self.scale()).then(|| {
            let level = T::of(if has_gone && whole.abs() <= DEAD_ZONE * self.deviation { 0.0 } else { whole });
            let change = level - T::of(self.level);
            (self.level, self.mean) = (level.as_f64(), whole - level.as_f64());
            change
        })
    }
}
