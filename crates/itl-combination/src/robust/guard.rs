//! The last stage, which keeps the residual from being louder than the primary signal.
//!
//! Over a few milliseconds even a perfect estimate can seem to add sound, when it happens to oppose a near talker. So an
//! estimate that has been right for a while is held back only when it is grossly wrong.

use super::arrays::{STALE, TINY, at_least, share};

/// Samples in a row that must be exactly zero for the primary signal to count as muted.
const MUTE: u8 = 8;
/// The fit from which an estimate is trusted.
const TRUSTED_FIT: f64 = 0.8;
/// An estimate is trusted up to this many times the power at which it has proved right.
const TRUSTED_POWER: f64 = 16.0;
/// Trust ends when the residual has this many times the primary signal's power, plus what experience has earned.
const LEAST_TOLERANCE: f64 = 1.1;
const EARNED_TOLERANCE: f64 = 1.4;
/// The same over a few milliseconds, for an estimate with no experience.
const BRIEF_TOLERANCE: f64 = 1.3;
/// The samples on which the estimate must be right for full experience.
const APPRENTICESHIP: f64 = 32_768.0;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guard {
    brief: Moments,
    lasting: Moments,
    /// How much of the estimate the primary signal has held, in the long run: 1 if it is right, 0 if it is unrelated.
    fit: f64,
    /// The highest power at which the estimate has proved right.
    proven: f64,
    /// From 0 to 1, as the samples add up on which the estimate was right.
    experience: f64,
    /// The largest power of a sample and its estimate since the last review.
    peak: f64,
    zeros: u8,
}

/// Running means of the products of the primary signal and its estimate.
#[derive(Clone, Copy, Debug, Default)]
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
        self.peak = at_least(primary * primary + estimate * estimate, self.peak);
        let Self { brief, lasting, fit, proven, experience, .. } = self;
        brief.add(primary, estimate, 1.0 / 64.0);
        lasting.add(primary, estimate, 1.0 / 256.0);
        let is_loud = lasting.residual() > (LEAST_TOLERANCE + EARNED_TOLERANCE * *experience) * lasting.primary;
        let is_loud_for_a_novice = (1.0 - *experience) * brief.residual() > BRIEF_TOLERANCE * brief.primary;
        if is_loud || is_loud_for_a_novice {
            *fit = 0.0;
        }
        if *fit > TRUSTED_FIT && brief.estimate < TRUSTED_POWER * *proven {
            return 1.0;
        }
        // Following a chance likeness would distort the near sound, so there must be a reason to believe in an echo.
        let coherence = lasting.cross / lasting.primary * (lasting.cross.abs() / lasting.estimate);
        let belief = share(at_least(5.0 * (coherence - 0.2), 3.0 * (*fit - 0.25)));
        belief * share(1.5 * brief.cross / brief.estimate)
    }

    /// Updates the long-run fit, after `samples` more. It moves only while the estimate is a real part of the signal.
    ///
    /// Returns whether the estimate is far louder than any that has proved right, as at the first words of a call.
    pub fn review(&mut self, samples: usize) -> bool {
        let peak = std::mem::take(&mut self.peak);
        if peak > 0.0 && self.lasting.primary + self.lasting.estimate > STALE * peak {
            (self.brief, self.lasting) = Default::default();
            return false;
        }
        let Moments { cross, estimate, .. } = self.lasting;
        let rate = (samples as f64 / 1024.0).min(1.0);
        self.fit = share(self.fit + rate * (cross - self.fit * estimate) / (self.lasting.residual() + estimate));
        let is_untried = self.fit > 0.5 && estimate > 4.0 * self.proven;
        if (cross / estimate - 1.0).abs() < 0.2 {
            self.proven = self.proven.max(estimate);
            self.experience = share(self.experience + samples as f64 / APPRENTICESHIP);
        }
        is_untried
    }

    /// Whether the residual has lately been far below the primary signal.
    pub fn cancels_well(&self) -> bool {
        self.lasting.residual() < 0.03 * self.lasting.primary
    }
}
