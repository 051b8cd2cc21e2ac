//! The divergence limiter: the last stage, a gain on the estimate that keeps the residual from being louder than the
//! primary signal, and that follows a loudspeaker's compressor between hops.
//!
//! Over a few milliseconds even a perfect estimate can seem to add sound, when it happens to oppose a near talker. So an
//! estimate that has been right for a while is held back only when it is grossly wrong.

use crate::canceller::arrays::{STALE, TINY, at_least, at_most, share};

/// Samples in a row that must be exactly zero for the primary signal to count as muted.
const MUTE: u8 = 8;
/// Time constants, in samples at 16 kHz: of the brief and the lasting moments, the fit, the experience and the depth.
const BRIEF: f64 = 64.0;
const LASTING: f64 = 256.0;
const FIT: f64 = 1024.0;
const WARM_UP: f64 = 32_768.0;
const DEPTH_MEMORY: f64 = 100_000.0;
/// The fit from which an estimate is trusted.
const TRUSTED_FIT: f64 = 0.8;
/// Trust ends when the residual has this many times the primary signal's power, plus what experience has earned.
const LEAST_TOLERANCE: f64 = 1.1;
const EARNED_TOLERANCE: f64 = 1.4;
/// The same over a few milliseconds, with no experience.
const BRIEF_TOLERANCE: f64 = 1.3;
/// An estimate without trust or evidence is admitted from this coherence on, and in full from twice that.
const LEAST_COHERENCE: f64 = 0.2;
/// It is admitted up to this many times the share that would leave the least.
const OVERSHOOT: f64 = 1.1;
/// A louder near end hides that share, so with evidence this times its power over the estimate's is admitted too.
const BENEFIT: f64 = 0.5;
/// A path that has been cancelled by this factor is linear: its gain needs no following, and it needs no NLMS filter.
const LINEAR_DEPTH: f64 = 1000.0;
pub const DEEPEST: f64 = 1e6;
/// A moment this small is only what keeps it from being subnormal.
const SILENCE: f64 = 1e3 * TINY * LASTING;
/// The estimate is right while the residual has less than this share of its power.
const RIGHT: f64 = 0.02;
/// The residual is background noise up to this many times its floor, which grows by e in so many samples at 16 kHz.
const OVER_FLOOR: f64 = 2.0;
const FLOOR_RISE: f64 = 32_768.0;
/// A change of gain is followed in full once it explains this share of the residual, and not at all once the near end
/// has this share of the estimate's power. It may raise the estimate by this share.
const GAIN_COHERENCE: f64 = 0.33;
const GAIN_NEAR_END: f64 = 0.5;
const GAIN_RISE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Limiter {
    brief: Moments,
    lasting: Moments,
    /// How much of the estimate the primary signal has held, in the long run: 1 if it is right, 0 if it is unrelated.
    fit: f64,
    /// From 0 to 1, as the samples add up on which the estimate was right.
    pub experience: f64,
    /// The recent best of the estimate's power over the residual's.
    pub depth: f64,
    /// The recent least of the residual's power.
    floor: f64,
    /// From 0 to 1: the long-run evidence that there is an echo, however weak.
    evidence: f64,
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

impl Limiter {
    /// The gain on `estimate` before it is taken from `primary`. `pace` is 16 kHz over the sample rate, at most 1.
    #[inline(always)]
    pub fn admit(&mut self, primary: f64, estimate: f64, is_zero: bool, pace: f64) -> f64 {
        self.zeros = if is_zero { self.zeros.saturating_add(1) } else { 0 };
        if self.zeros >= MUTE {
            return 0.0;
        }
        self.peak = at_least(primary * primary + estimate * estimate, self.peak);
        let Self { brief, lasting, fit, experience, depth, evidence, .. } = self;
        brief.add(primary, estimate, pace * (1.0 / BRIEF));
        lasting.add(primary, estimate, pace * (1.0 / LASTING));
        let is_loud = lasting.residual() > (LEAST_TOLERANCE + EARNED_TOLERANCE * *experience) * lasting.primary;
        if is_loud || (1.0 - *experience) * brief.residual() > BRIEF_TOLERANCE * brief.primary {
            *fit = 0.0;
        }
        if *fit > TRUSTED_FIT && *depth >= LINEAR_DEPTH {
            return 1.0;
        }
        let (best, lasting_best) = (brief.cross / brief.estimate, lasting.cross / lasting.estimate);
        if *fit > TRUSTED_FIT {
            let (excess, near) = (best - 1.0, lasting.primary / lasting.estimate - lasting_best * lasting_best);
            let coherence = excess * excess * brief.estimate / brief.residual();
            let belief = share(coherence * (1.0 / GAIN_COHERENCE)) * share(1.0 - near * (1.0 / GAIN_NEAR_END));
            return 1.0
                + share(1.0 - *depth * (1.0 / LINEAR_DEPTH)) * belief * at_most(at_least(excess, -1.0), GAIN_RISE);
        }
        // Following a chance likeness would distort the near sound, so there must be a reason to believe in an echo.
        let coherence = lasting.cross / lasting.primary * lasting_best.abs();
        let belief = share(coherence * (1.0 / LEAST_COHERENCE) - 1.0);
        let near = brief.primary / brief.estimate - best * best;
        at_least(belief, *evidence) * share(OVERSHOOT * best + BENEFIT * *evidence * near)
    }

    /// Updates the trust, after `samples` more at 16 kHz. The fit moves only while the estimate is a real part of the signal.
    pub fn review(&mut self, samples: f64, evidence: f64) {
        self.evidence = evidence;
        let (peak, Moments { primary, cross, estimate }) = (std::mem::take(&mut self.peak), self.lasting);
        if peak > 0.0 && primary + estimate > STALE * peak {
            (self.brief, self.lasting) = Default::default();
            return;
        }
        let residual = self.lasting.residual();
        self.floor = at_most(at_least(self.floor * (1.0 + samples / FLOOR_RISE), residual / STALE), residual);
        self.fit = share(self.fit + (samples / FIT).min(1.0) * (cross - self.fit * estimate) / (residual + estimate));
        if (cross / estimate - 1.0).abs() < 1.0 - TRUSTED_FIT && estimate > SILENCE {
            self.experience = share(self.experience + samples / WARM_UP);
            self.depth =
                at_most(at_least(estimate / residual.abs(), self.depth * (1.0 - samples / DEPTH_MEMORY)), DEEPEST);
        }
    }

    /// Whether the estimate is right just now, or leaves only the background noise.
    pub fn is_at_rest(&self) -> bool {
        self.has_converged() && self.lasting.residual() < (RIGHT * self.lasting.estimate).max(OVER_FLOOR * self.floor)
    }

    /// Whether the Kalman filters have done what they can.
    pub fn has_converged(&self) -> bool {
        self.fit > TRUSTED_FIT && (self.depth >= LINEAR_DEPTH || self.experience >= 1.0)
    }
}
