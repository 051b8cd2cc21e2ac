//! The removal of one interfering tone. Its modulus is constant, so a blind cost would rather keep it than the signal.
//!
//! The tone is followed and subtracted. That notch is a thousandth as wide as one that the taps could make. Unlike the
//! receiver's canceller it needs no delay, and no knowledge of the signal's band.

use super::agc::{Agc, STALE_WINDOWS};
use super::lines::LineFinder;
use itl_core::{Complex32, Complex64, Sample};
use std::f64::consts::TAU;

/// The windows that are searched for a tone.
pub const SEARCHED_WINDOWS: usize = 4;
/// The least share of the power that a tone has. Data puts as much into a bin once in 1e7, at a spectral peak of 6 dB.
const LEAST_SHARE: f64 = 0.25;
/// The most windows over which a tone is averaged. The signal then disturbs the estimate by -39 dB.
const LONGEST_MEMORY: f64 = 256.0;
/// The amplitude, over the signal's, below which a tone is left to the taps.
const FAINTEST: f64 = 0.15;
/// The square of [`Tone::residual`] over [`Tone::spread`] that chance reaches once in 1e6 windows.
const CHANCE_RESIDUAL: f64 = 2.5;

/// A tone in the received samples.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tone {
    /// Its next sample. A real signal has the real part.
    pub value: Complex64,
    /// In cycles per sample.
    pub frequency: f64,
    /// The windows over which it is averaged.
    pub memory: f64,
    /// What was lately left of it, over its value.
    pub residual: Complex64,
    /// The variance of what is left in one window, which the signal causes.
    pub spread: f64,
}

impl Tone {
    /// Looks for a tone in what `agc` remembers, and takes it out of the windows that a jump makes stale.
    pub fn find<T: Sample>(agc: &mut Agc<T>, finder: &mut LineFinder) -> Option<Self> {
        let window = agc.recent.past(1).len();
        let count = SEARCHED_WINDOWS * window;
        for (age, samples) in (1..).zip(finder.samples[..count].rchunks_exact_mut(window)) {
            conditioned(agc, age, samples);
        }
        let energy = f64::from(finder.samples[..count].iter().map(Complex32::norm_sqr).sum::<f32>());
        let (line, sides) = (finder.strongest(count, 0.5), if T::IS_COMPLEX { 1.0 } else { 2.0 });
        // DC has a tap of its own, and a real tone must be apart from its mirror image.
        let clearance = line.frequency.abs().min(if T::IS_COMPLEX { 0.5 } else { 0.5 - line.frequency.abs() });
        let is_strong = sides * line.sum.norm_sqr() > LEAST_SHARE * count as f64 * energy;
        if !is_strong || clearance * (count as f64) < sides / 2.0 {
            return None;
        }
        let back = Complex64::cis(TAU * line.frequency * (1.0 - (STALE_WINDOWS * window) as f64));
        let value = line.sum * back * (sides / count as f64) / agc.gain().applied;
        let mut tone = Self {
            value,
            frequency: line.frequency,
            memory: SEARCHED_WINDOWS as f64,
            residual: 0.0.into(),
            spread: 0.03,
        };
        tone.is_sound().then(|| {
            (1..=STALE_WINDOWS).rev().for_each(|age| tone.subtract(agc.recent.past_mut(age)));
            tone
        })
    }

    /// Takes the tone out of the next `samples`. A gap of zeros stays one.
    pub fn subtract<T: Sample>(&mut self, samples: &mut [T]) {
        let turn = Complex64::cis(TAU * self.frequency);
        for sample in samples {
            let rest = *sample - self.value.convert();
            *sample = if *sample == T::ZERO || !rest.has_finite_parts() { T::ZERO } else { rest };
            self.value *= turn;
        }
    }

    /// The tone's sample `age` samples before the next.
    pub fn before(&self, age: i64) -> Complex64 {
        self.value * Complex64::cis(-TAU * self.frequency * age as f64)
    }

    /// The tone after what was left of it in the last window of `agc`, or `None` once it has ended.
    pub fn follow<T: Sample>(mut self, agc: &Agc<T>, finder: &mut LineFinder) -> Option<Self> {
        let window = agc.recent.past(1).len();
        conditioned(agc, 1, &mut finder.samples[..window]);
        let (last, sides) = (self.before(1) * agc.gain().applied, if T::IS_COMPLEX { 1.0 } else { 2.0 });
        let error = finder.at(window, self.frequency).sum * (sides / window as f64) / last;
        self.residual += (error - self.residual) / 4.0;
        self.spread += ((error - self.residual).norm_sqr() + 1e-12 - self.spread) / 16.0;
        if self.residual.norm_sqr() > CHANCE_RESIDUAL * self.spread {
            self.memory = (self.memory / 2.0).max(SEARCHED_WINDOWS as f64);
        }
        // These gains fit a straight line to the phase of `memory` windows, by least squares.
        self.memory = (self.memory + 1.0).min(LONGEST_MEMORY);
        let (phase_gain, slope_gain) = (4.0 * self.memory - 2.0, 6.0);
        let error = error / (self.memory * (self.memory + 1.0));
        self.value *= error * phase_gain + 1.0;
        self.frequency += slope_gain * error.im / (TAU * window as f64);
        // A tone that has ended is left whole, with its sign reversed.
        (self.residual.re > -0.6 && last.norm() > FAINTEST && self.is_sound()).then_some(self)
    }

    pub fn is_sound(&self) -> bool {
        self.value.l1_norm() < f64::MAX / 2.0
            && self.frequency.abs() <= 1.0
            && (1.0..=LONGEST_MEMORY).contains(&self.memory)
            && self.residual.l1_norm() + self.spread.abs() < 1e12
    }
}

/// Writes the window of this `age` after the gain, with zeros for blanks.
fn conditioned<T: Sample>(agc: &Agc<T>, age: usize, samples: &mut [Complex32]) {
    if agc.condition(agc.recent.past(age), samples) {
        samples.iter_mut().filter(|sample| sample.re.is_nan()).for_each(|sample| *sample = Complex32::ZERO);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stages::WINDOW;
    use itl_sim::{Gaussian, Source, trial_rng};

    #[test]
    fn a_tone_is_found_followed_and_dropped_and_noise_has_none() {
        let noise: Vec<Complex64> = Gaussian::new(1.0).unwrap().draw(200 * WINDOW, &mut trial_rng(1, 0)).unwrap();
        let (mut agc, mut finder, mut tone) = (Agc::new(1, 8), LineFinder::new(256), None::<Tone>);
        for (index, noise) in noise.chunks(WINDOW).enumerate() {
            let size = f64::from((20..150).contains(&index));
            let heard = |(at, noise)| noise + Complex64::from_polar(size, 0.9 * (index * WINDOW + at) as f64);
            let mut samples: Vec<Complex64> = noise.iter().enumerate().map(heard).collect();
            tone.iter_mut().for_each(|tone| tone.subtract(&mut samples));
            agc.recent.record(&samples, true);
            agc.review(false);
            tone = match tone {
                Some(tone) => tone.follow(&agc, &mut finder),
                None => Tone::find(&mut agc, &mut finder),
            };
            match index {
                100..150 => assert!((samples[0] - noise[0]).norm() < 0.1),
                5..20 | 160.. => assert!(tone.is_none()),
                _ => {}
            }
        }
    }
}
