//! The instant member: a normalized correntropy filter that adapts on every sample.
//!
//! It removes the echo of the first words, while the other members wait for a few hops of data. It also costs the most
//! and can follow a near talker, so it runs only for a while after a start or a change, is heard only while it does far
//! better than the others, and never teaches them.

use super::arrays::{TINY, at_least, at_most, bounded, share};
use itl_core::Real;
use itl_core::filter::parts::{Planes, View, is_in_range};
use itl_core::simd::Simd;

const STEP_SIZE: f64 = 0.8;
/// The kernel's squared width, over the power of the error.
const KERNEL_POWER: f64 = 16.0;
/// The rate of the running powers.
const RATE: f64 = 1.0 / 64.0;
/// In the long run, it runs for one sample in this many at most.
const DUTY: usize = 8;
/// The sprints that can be saved up.
const RESERVE: usize = 4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Sprinter<T: Real> {
    pub taps: Planes<T>,
    /// The samples left of this sprint.
    remaining: usize,
    /// The samples run, less those that rest has paid for.
    debt: usize,
    powers: Powers,
    /// Its mixing weight.
    pub weight: f64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Powers {
    /// The energy of the reference samples under the taps.
    regressor: f64,
    primary: f64,
    error: f64,
    /// The power of the error without its outliers.
    typical_error: f64,
    /// The power of the other members' error.
    rival_error: f64,
}

impl<T: Real> Sprinter<T> {
    pub fn new(taps: usize) -> Self {
        Self { taps: Planes::zeros(taps), remaining: 0, debt: 0, powers: Powers::default(), weight: 0.0 }
    }

    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.remaining > 0
    }

    /// Starts a sprint from `taps`, or prolongs the present one.
    pub fn launch(&mut self, taps: &[T]) {
        let length = (4 * taps.len()).clamp(256, 16_384);
        if self.debt > RESERVE * length {
            return;
        }
        if !self.is_running() {
            self.taps.assign(taps.iter().copied());
            self.powers = Powers::default();
        }
        self.remaining = length;
    }

    /// Ends a hop of `samples`, after which the taps lie over `reference`.
    #[inline(always)]
    pub fn review<S: Simd>(&mut self, simd: S, samples: usize, reference: View<T>) {
        self.debt = self.debt.saturating_sub(samples / DUTY);
        if self.is_running() {
            self.debt = self.debt.saturating_add(samples);
            // A fresh sum, since rounding errors pile up in a running one.
            self.powers.regressor = bounded(reference.dot(simd, reference, self.taps.len()).as_f64());
        }
    }

    pub fn stop(&mut self) {
        self.taps.clear();
        (self.remaining, self.weight) = (0, 0.0);
    }

    /// Adapts on one sample, and returns its estimate mixed with `rival`, the other members' one.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, reference: View<T>, primary: T, rival: T) -> T {
        let (len, powers) = (self.taps.len(), &mut self.powers);
        let square = |sample: T| sample.as_f64() * sample.as_f64();
        let newest = square(reference.get(0));
        powers.regressor = bounded(at_least(powers.regressor - square(reference.get(len)), 0.0) + newest);

        let estimate = self.taps.view().dot(simd, reference, len);
        let error = primary - estimate;
        let follow = |power: &mut f64, sample: f64| *power = bounded(*power + RATE * (sample - *power));
        follow(&mut powers.primary, square(primary));
        follow(&mut powers.error, square(error));
        follow(&mut powers.rival_error, square(primary - rival));
        let width = KERNEL_POWER * if powers.typical_error > TINY { powers.typical_error } else { powers.error };
        follow(&mut powers.typical_error, at_most(square(error), width));

        let mut mixed = rival;
        if !is_in_range(estimate) || powers.error > 4.0 * powers.primary {
            // The taps were fitted to noise.
            self.taps.clear();
            (powers.error, self.weight) = (powers.primary, 0.0);
        } else {
            let kernel = (-0.5 * square(error) / width).exp();
            let gain = T::of(STEP_SIZE * kernel * error.as_f64() / powers.regressor);
            if primary != T::ZERO && (gain * reference.get(0)).is_finite() && powers.regressor > TINY {
                self.taps.view_mut().mix(simd, None, gain, reference, len);
            }
            // Nothing until it is 3 dB ahead, and all from 6 dB on.
            self.weight = share(2.0 - 4.0 * powers.error / powers.rival_error);
            mixed += T::of(self.weight) * (estimate - rival);
        }
        self.remaining -= 1;
        if !self.is_running() {
            self.stop();
        }
        mixed
    }
}
