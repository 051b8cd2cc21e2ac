//! The background noise of a band, by minimum statistics (after Martin 2001).

/// The hops of one search for the minimum: 1.5 s. The last two searches count.
const SEARCH: u64 = 192;
/// The share of each hop in the smoothed power.
const RATE: f64 = 0.15;
/// The hops before the smoothed power is steady enough to count.
const SETTLING: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NoiseFloor {
    smoothed: f64,
    /// The least of that in this search, and in the last.
    minima: [f64; 2],
}

impl NoiseFloor {
    /// The floor, after the `power` of hop number `hops`, which counts from 1.
    #[inline(always)]
    pub fn update(&mut self, power: f64, hops: u64) -> f64 {
        self.smoothed += RATE.max(1.0 / hops as f64) * (power - self.smoothed);
        self.minima = match self.minima {
            _ if hops <= SETTLING => [self.smoothed; 2],
            [ended, _] if hops.is_multiple_of(SEARCH) => [self.smoothed, ended],
            [least, last] => [least.min(self.smoothed), last],
        };
        self.floor()
    }

    #[inline(always)]
    pub fn floor(&self) -> f64 {
        self.minima[0].min(self.minima[1])
    }

    /// One that has settled at `floor`.
    #[cfg(feature = "serde")]
    pub fn at(floor: f64) -> Self {
        Self { smoothed: floor, minima: [floor; 2] }
    }
}
