//! The last stage, which keeps the residual from being louder than the primary signal.
//!
//! Over a few milliseconds even a perfect estimate can seem to add sound, when it happens to oppose a near talker. So an
//! estimate that has been right for a while is held back only when it is grossly wrong.

use super::arrays::{TINY, share};

/// Samples in a row that must be exactly zero for the primary signal to count as muted.
const MUTE: u8 = 8;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guard {
    brief: Moments,
    lasting: Moments,
    /// How much of the estimate the primary signal has held, in the long run: 1 if it is right, 0 if it is unrelated.
    fit: f64,
    zeros: u8,
}

/// Running means of the products of the primary signal and its estimate.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Moments {
    primary: f64,
    cross: f64,
    estimate: f64,
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, primary: f64, estimate: f64, rate: f64) {
        // The tiny term keeps a long silence from decaying into subnormal numbers.
        self.primary = (1.0 - rate) * self.primary + (rate * primary * primary + TINY);
        self.cross = (1.0 - rate) * self.cross + (rate * primary * estimate + TINY);
        self.estimate = (1.0 - rate) * self.estimate + (rate * estimate * estimate + TINY);
    }

    #[inline(always)]
    fn residual(&self) -> f64 {
        self.primary - 2.0 * self.cross + self.estimate
    }
}

impl Guard {
    /// The share of `estimate` that may be taken from `primary`.
    #[inline(always)]
    pub fn admit(&mut self, primary: f64, estimate: f64) -> f64 {
        self.zeros = if primary == 0.0 { self.zeros.saturating_add(1) } else { 0 };
        if self.zeros >= MUTE {
            return 0.0;
        }
        self.brief.add(primary, estimate, 1.0 / 64.0);
        self.lasting.add(primary, estimate, 1.0 / 256.0);
        if self.lasting.residual() > 4.0 * self.lasting.primary {
            self.fit = 0.0;
        }
        if self.fit > 0.6 { 1.0 } else { share(1.5 * self.brief.cross / self.brief.estimate) }
    }

    /// Updates the long-run fit, after `samples` more. It moves only while the estimate is a real part of the signal.
    pub fn review(&mut self, samples: usize) {
        let Moments { cross, estimate, .. } = self.lasting;
        let rate = (samples as f64 / 1024.0).min(1.0);
        self.fit = share(self.fit + rate * (cross - self.fit * estimate) / (self.lasting.residual() + estimate));
    }

    /// Whether the residual has lately been far below the primary signal.
    pub fn cancels_well(&self) -> bool {
        self.lasting.residual() < 0.03 * self.lasting.primary
    }
}
