use itl_core::{Result, check};

const FEWEST_TAPS: usize = 4;
const MOST_TAPS: usize = 16_384;
const LONGEST_DELAY: usize = 1 << 20;

/// The settings of a [`RobustFilter`](super::RobustFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RobustConfig {
    /// The length of the path without its bulk delay, from 4 to 16384 samples.
    pub taps: usize,
    /// The longest bulk delay to look for, up to 1048576 samples. With 0 the taps always start at the newest sample.
    pub max_delay: usize,
    /// Whether to follow a path that slides because the two signals have different clocks.
    pub track_drift: bool,
}

impl Default for RobustConfig {
    /// At 16 kHz, 128 ms of echo that arrives up to a second late.
    fn default() -> Self {
        Self { taps: 2048, max_delay: 16_384, track_drift: true }
    }
}

impl RobustConfig {
    pub(super) fn check(&self) -> Result<()> {
        check::within("taps", self.taps, FEWEST_TAPS..=MOST_TAPS)?;
        check::within("max_delay", self.max_delay, 0..=LONGEST_DELAY).map(drop)
    }
}

/// The lengths that follow from the number of taps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub taps: usize,
    /// The samples between updates, a power of two.
    pub hop: usize,
    /// The reference samples that one update transforms.
    pub frame: usize,
}

impl Sizes {
    pub fn new(taps: usize) -> Self {
        // About a quarter of the taps. A longer hop would delay tracking, and slow the convolver's direct sum.
        let hop = (taps / 6 + 1).next_power_of_two().clamp(8, if taps < 12_288 { 1024 } else { 2048 });
        let least = taps + (taps / 2).max(2 * hop);
        // A power of two times 4 to 8 transforms quickly.
        Self { taps, hop, frame: least.next_multiple_of(least.next_power_of_two() / 8) }
    }

    /// The latest errors that one update learns from.
    pub fn window(self) -> usize {
        self.frame - self.taps
    }

    pub fn bins(self) -> usize {
        self.frame / 2 + 1
    }
}
