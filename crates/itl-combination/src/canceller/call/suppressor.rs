//! The residual echo suppressor: predicts what the subtractor leaves in each band, and turns that into a gain.
//!
//! The residual's power is a weighted sum of predictors, whose weights climb the likelihood of the error. The gain is the
//! square of a decision-directed Wiener gain (Ephraim & Malah 1984), harsh while the far end talks alone and gentle otherwise.

use super::bands::SPEECH_BANDS;

pub const PREDICTORS: usize = 5;
/// The least power that is divided by.
pub const FLOOR: f64 = 1e-60;

// Memories are the share that is kept from one hop of 8 ms to the next. The values were fitted together on recorded
// calls, for ERLE in single talk and for STOI and AECMOS in double talk.
const ECHO_MEMORY: f64 = 0.35;
const TAIL_MEMORY: f64 = 0.955;
const DIRECT_MEMORY: f64 = 0.5;
const PEAK_MEMORY: f64 = 0.999;
/// The first weight of each predictor. Those of the loudspeaker are relative to the error over its power.
const ECHO_WEIGHT: f64 = 0.25;
const TAIL_WEIGHT: f64 = 0.0011;
const OVERLOAD_WEIGHT: f64 = 0.01;
const DIRECT_WEIGHT: f64 = 0.002;
const VARIANCE_WEIGHT: f64 = 0.3;
/// The least weight, over the first.
const LEAST_WEIGHT: f64 = 3e-5;
/// The step of the weights' logarithms, the most by which the error counts as too loud, and what a near talker takes
/// off a step upwards.
const STEP: f64 = 0.12;
const LARGEST_MISS: f64 = 3.0;
const NEAR_CAUTION: f64 = 0.8;
/// A near talker cannot make the error too quiet, so a step down from far too high is this many times larger again.
const RETREAT: f64 = 3.0;
/// The mean noise over its floor.
const NOISE_BIAS: f64 = 2.0;

/// The regression of the error's envelope on the loudspeaker's: its memories, the share of the direct sound in the
/// latter, and the correlation at which it is half believed.
const MEAN_MEMORY: f64 = 0.75;
const MOMENT_MEMORY: f64 = 0.998;
const ENVELOPE_DIRECT: f64 = 0.01;
const ENVELOPE_CORRELATION: f64 = 0.52;
/// A device that gates its microphone needs less. It shows in an estimate that is this many times the microphone's power,
/// at least this share as often as the error is that many times below it. The count of the latter starts from so many bands.
const GATED_CORRELATION: f64 = 0.3;
const GROSS: f64 = 3.0;
const GATED_ODDS: f64 = 0.4;
const PRIOR_BANDS: f64 = 5.0;
/// An estimate below this share of the peak counts in neither.
const QUIETEST: f64 = 1e-5;

/// The near-end detector: power above these multiples of the residual and the noise floor is the near talker's.
const RESIDUAL_MARGIN: f64 = 7.0;
const NOISE_MARGIN: f64 = 5.0;
const ERROR_MEMORY: f64 = 0.85;
/// The most that the error may count over that of two hops before, which a click does not reach.
const STEEPEST_ONSET: f64 = 100.0;
/// The mean logarithm of that surplus at which a near talker is as likely as not.
const NEAR_SURPLUS: f64 = 0.12;
const NEAR_MEMORY: f64 = 0.99;

/// The gain: the share of the last output in the wanted power, and the over-subtraction without and with a near talker.
const DECISION_MEMORY: f64 = 0.87;
const GAIN_MARGIN: f64 = 12.0;
const FAR_SUBTRACTION: f64 = 1000.0;
const NEAR_SUBTRACTION: f64 = 0.3;

/// The powers of one band in one hop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Levels {
    pub microphone: f64,
    pub error: f64,
    /// The subtractor's estimate, and its variance.
    pub echo: f64,
    pub variance: f64,
    /// The loudspeakers at the echo's delay, and the most of that within a hop of it.
    pub delayed: f64,
    pub nearby: f64,
    pub noise: f64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Band {
    /// The echo estimate, the reverberant tail, the overload of the loudspeaker, its direct sound, and the variance.
    pub predictors: [f64; PREDICTORS],
    pub weights: [f64; PREDICTORS],
    /// The means of the error's envelope and the loudspeaker's; their variances and their covariance.
    means: [f64; 2],
    pub moments: [f64; 3],
    /// The error of the last two hops, and its running mean.
    pub errors: [f64; 2],
    pub smoothed: f64,
    residual: f64,
    pub output: f64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Suppressor {
    pub bands: Vec<Band>,
    /// The error's power over the loudspeakers' when the echo was found.
    pub coupling: f64,
    /// The highest recent power of the echo.
    pub peak: f64,
    /// The running counts of the bands in which the estimate was far too loud, and in which it was right.
    pub outcomes: [f64; 2],
    /// The probability of a near talker.
    pub near: f64,
}

impl Suppressor {
    pub fn new(bands: usize) -> Self {
        Self { bands: vec![Band::default(); bands], coupling: 0.0, peak: 0.0, outcomes: [0.0; 2], near: 0.0 }
    }

    /// Starts afresh, on an echo that has just been found at these `levels`.
    pub fn restart(&mut self, levels: &[Levels]) {
        let total = |power: fn(&Levels) -> f64| levels.iter().map(power).sum::<f64>() + FLOOR;
        self.coupling = total(|band| band.error) / total(|band| band.nearby);
        let band = Band { weights: self.first_weights(), ..Band::default() };
        self.bands.fill(band);
        (self.peak, self.outcomes, self.near) = Default::default();
    }

    fn first_weights(&self) -> [f64; PREDICTORS] {
        [ECHO_WEIGHT, TAIL_WEIGHT * self.coupling, OVERLOAD_WEIGHT, DIRECT_WEIGHT * self.coupling, VARIANCE_WEIGHT]
    }

    /// The probability that the device gates its microphone. A near talker adds sound, and so cannot feign that.
    fn gating(&mut self, levels: &[Levels]) -> f64 {
        self.outcomes = self.outcomes.map(|count| MOMENT_MEMORY * count + FLOOR);
        for band in levels.iter().filter(|band| band.echo > GROSS * band.noise + QUIETEST * self.peak) {
            self.outcomes[0] += f64::from(band.echo > GROSS * band.microphone);
            self.outcomes[1] += f64::from(band.microphone > GROSS * band.error);
        }
        probability((self.outcomes[0] / (self.outcomes[1] + PRIOR_BANDS) / GATED_ODDS).powi(4))
    }

    /// Writes the gain of each band.
    pub fn update(&mut self, levels: &[Levels], gains: &mut [f64]) {
        let speech = levels.len().min(SPEECH_BANDS);
        let loudness = levels[..speech].iter().map(|band| band.echo.min(LARGEST_MISS * band.microphone)).sum::<f64>()
            / speech as f64;
        self.peak = (PEAK_MEMORY * self.peak).max(loudness).max(FLOOR);
        // A loudspeaker's distortion grows with the cube of its signal, and spreads over all bands.
        let overload = loudness * (loudness / self.peak).powi(2);
        self.bands.iter_mut().zip(levels).for_each(|(band, levels)| band.observe(levels, overload));

        // If the error's envelope follows the loudspeaker's it is echo, whatever its phase.
        let correlation = self.bands[..speech].iter().map(Band::correlation).sum::<f64>() / speech as f64;
        let gating = self.gating(&levels[1..speech]);
        let needed = ENVELOPE_CORRELATION + gating * (GATED_CORRELATION - ENVELOPE_CORRELATION);
        let belief = probability((correlation.max(0.0) / needed).powi(12));
        let mut surplus = 1.0;
        for (index, (band, levels)) in self.bands.iter_mut().zip(levels).enumerate() {
            let envelope = belief * band.moments[0] / (band.moments[1] + FLOOR) * band.drive();
            band.residual = band.parts().iter().sum::<f64>() + envelope + FLOOR;
            if (1..speech).contains(&index) {
                surplus *=
                    (band.smoothed / (RESIDUAL_MARGIN * band.residual + NOISE_MARGIN * levels.noise)).clamp(1.0, 1e9);
            }
        }
        let odds = (surplus.ln() / (speech - 1) as f64 / NEAR_SURPLUS).powi(4);
        self.near = (NEAR_MEMORY * self.near).max(probability(odds)).max(FLOOR);

        let subtraction = FAR_SUBTRACTION * (NEAR_SUBTRACTION / FAR_SUBTRACTION).powf(self.near);
        let least_weights = self.first_weights().map(|weight| LEAST_WEIGHT * weight);
        for ((band, levels), gain) in self.bands.iter_mut().zip(levels).zip(gains) {
            band.learn(levels, self.near, least_weights);
            let excess = (levels.error - GAIN_MARGIN * band.residual).max(0.0);
            let wanted = DECISION_MEMORY * band.output + (1.0 - DECISION_MEMORY) * excess;
            let wiener = wanted / (wanted + subtraction * band.residual);
            // Its square takes more of the echo between a near talker's harmonics, and little more of those.
            *gain = wiener * wiener;
            band.output = *gain * levels.error + FLOOR;
        }
    }
}

impl Band {
    fn observe(&mut self, levels: &Levels, overload: f64) {
        let [echo, tail, distortion, direct, _] = self.predictors;
        self.predictors = [
            (ECHO_MEMORY * echo).max(levels.echo),
            TAIL_MEMORY * tail + (1.0 - TAIL_MEMORY) * levels.delayed,
            (ECHO_MEMORY * distortion).max(overload),
            (DIRECT_MEMORY * direct).max(levels.nearby),
            levels.variance,
        ]
        .map(|power| power + FLOOR);

        let sustained = levels.error.min(STEEPEST_ONSET * self.errors[1]);
        self.errors = [levels.error, self.errors[0]];
        self.smoothed = ERROR_MEMORY * self.smoothed + (1.0 - ERROR_MEMORY) * sustained + FLOOR;

        let envelopes = [sustained + FLOOR, self.drive()].map(f64::sqrt);
        let [error, drive] = std::array::from_fn(|at| {
            self.means[at] = MEAN_MEMORY * self.means[at] + (1.0 - MEAN_MEMORY) * envelopes[at];
            envelopes[at] - self.means[at]
        });
        for (moment, new) in self.moments.iter_mut().zip([error * error, drive * drive, error * drive]) {
            *moment = MOMENT_MEMORY * *moment + new + FLOOR;
        }
    }

    /// The loudspeaker's power as the microphone would hear it, but for a factor.
    fn drive(&self) -> f64 {
        self.predictors[1] + ENVELOPE_DIRECT * self.predictors[3]
    }

    fn correlation(&self) -> f64 {
        self.moments[2] / (self.moments[0] * self.moments[1]).sqrt()
    }

    fn parts(&self) -> [f64; PREDICTORS] {
        std::array::from_fn(|at| self.weights[at] * self.predictors[at])
    }

    /// A clipped step up the likelihood of an error whose power is exponentially distributed.
    fn learn(&mut self, levels: &Levels, near: f64, least_weights: [f64; PREDICTORS]) {
        let expected = self.residual + NOISE_BIAS * levels.noise;
        let miss = (levels.error / expected).min(LARGEST_MISS) - 1.0;
        let step =
            STEP * miss / expected * if miss > 0.0 { 1.0 - NEAR_CAUTION * near } else { 1.0 + RETREAT * miss.powi(8) };
        let parts = self.parts();
        for ((weight, least), part) in self.weights.iter_mut().zip(least_weights).zip(parts) {
            *weight = (*weight * (1.0 + step * part)).max(least);
        }
    }
}

fn probability(odds: f64) -> f64 {
    1.0 - 1.0 / (1.0 + odds)
}
