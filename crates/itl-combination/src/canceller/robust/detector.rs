//! Whether there is an echo at all: the regression of the primary signal on the main filter's estimate, in hops that the
//! filter has not yet learnt from.

use super::config::Sizes;
use super::mixer::Regression;
use crate::canceller::arrays::share;

/// What is kept of the evidence in a hop, and in a batch.
const HOP_MEMORY: f64 = 0.999;
const BATCH_MEMORY: f64 = 0.99;
/// The samples at 16 kHz that count as one observation. A short filter can predict one voice from another for about as long.
const BATCH: f64 = 256.0;
/// An echo is found at so many standard errors, where the primary signal holds this share of the estimate. Unrelated
/// voices reached 2.8.
const NEEDED_FOR_ECHO: f64 = 4.0;
const FOUND_SHARE: f64 = 0.5;
/// The estimate is believed in full once the primary signal holds this share of it, less so many standard errors.
const BELIEVED_SHARE: f64 = 0.3;
const NEEDED_FOR_BELIEF: f64 = 2.5;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EchoDetector {
    by_hop: Regression,
    by_batch: Regression,
    /// The sums of the terms in the present batch, and its hops.
    batch: [f64; 2],
    hops: u32,
}

impl EchoDetector {
    /// Takes in a hop's terms, which are shares of the energies of the primary signal and the estimate together. Returns
    /// whether they complete the proof of an echo.
    pub fn observe(&mut self, sizes: Sizes, [cross, estimate]: [f64; 2]) -> bool {
        if !(cross + estimate).is_finite() {
            return false;
        }
        self.by_hop.add(HOP_MEMORY, Regression { cross, difference: estimate, variance: cross * cross });
        (self.batch, self.hops) = ([self.batch[0] + cross, self.batch[1] + estimate], self.hops.saturating_add(1));
        let hops = f64::from(self.hops);
        if hops * (sizes.hop as f64) < BATCH * sizes.stretch {
            return false;
        }
        let [cross, difference] = self.batch.map(|sum| sum / hops);
        (self.batch, self.hops) = Default::default();
        // Chance leaves much of the signal, so a batch that leaves little counts for more.
        let left = share(1.0 - 2.0 * cross);
        self.by_batch.add(BATCH_MEMORY, Regression { cross, difference, variance: left * cross * cross });
        self.by_batch.significance() > NEEDED_FOR_ECHO && self.by_batch.share(0.0) > FOUND_SHARE
    }

    /// From 0 to 1: how surely the primary signal has held the estimate, in the long run.
    pub fn evidence(&self) -> f64 {
        share(self.by_hop.share(NEEDED_FOR_BELIEF) / BELIEVED_SHARE)
    }
}
