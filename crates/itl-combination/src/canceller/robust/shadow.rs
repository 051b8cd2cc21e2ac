//! The shadow filter's update. It stays as uncertain as its error suggests, so it follows any change, and any near talker
//! too. Its steps are proportionate (Duttweiler 2000): larger for the taps where the path is strong.

use super::config::Sizes;
use super::drift::Drift;
use super::frame::Scratch;
use super::kalman::{Kalman, Tuning};
use super::weighting::Weighting;
use crate::canceller::arrays::{STALE, at_least, at_most, bounded, map, smooth, sum, update};
use itl_core::{Real, vectorized};

/// The factors on the Kalman step, which cutting it to the taps shortens, and on the noise.
const SHADOW_STEP: f64 = 1.15;
const SHADOW_OVERESTIMATION: f64 = 2.0;
/// The variance that it returns to, over the misalignment, and the share of the way there that it goes in a hop.
const SHADOW_VARIANCE: f64 = 8.0;
const RELAXATION: f64 = 0.35;
/// The share of the step that is dealt out by the size of the taps.
const PROPORTION: f64 = 0.4;
/// What the running misalignment forgets in as many samples as there are taps, and at most in a hop.
const MISALIGNMENT_RATE: f64 = 0.4;
const FASTEST_RATE: f64 = 0.2;
/// The share of that rate at which a pause becomes the usual level.
const PAUSE_RATE: f64 = 0.25;
/// A misalignment below this share of the path's energy counts in full, however quiet the reference is.
const PLAUSIBLE: f64 = 0.05;
/// The running misalignment is cut to this many times the present one.
const LARGEST_LAG: f64 = 1e3;

/// The squared error of one response if all of the error were echo, as a running mean.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Misalignment {
    pub value: f64,
    /// The usual power of the reference.
    pub reference: f64,
}

impl Misalignment {
    /// Takes in the powers of the `reference` and the `error` at hop number `hops`, beside the energy of the `path`.
    pub fn observe(&mut self, sizes: Sizes, hops: u32, [reference, error, path]: [f64; 3]) {
        let value = bounded(error / reference);
        let least_rate = (MISALIGNMENT_RATE * sizes.hop as f64 / sizes.taps as f64).min(FASTEST_RATE);
        // In a pause the error is noise, and says nothing of the path.
        let relevance = at_most(at_least(reference / self.reference, PLAUSIBLE * path / value), 1.0);
        let rate =
            if self.reference == 0.0 { 1.0 } else { least_rate.max(1.0 / f64::from(hops)) * relevance * relevance };
        let fading = 1.0 - PAUSE_RATE * least_rate * (1.0 - relevance);
        self.reference = bounded(at_most(fading * (1.0 - rate) * self.reference + rate * reference, STALE * reference));
        self.value = bounded(at_most((1.0 - rate) * self.value + rate * value, LARGEST_LAG * value));
    }
}

/// Adapts `shadow` on the window.
#[inline(never)]
pub fn adapt<T: Real>(
    (shadow, misalignments): (&mut Kalman<T>, &[Misalignment]),
    main: &Kalman<T>,
    work: &mut Scratch<T>,
    weighting: &Weighting<T>,
    drift: &Option<Drift>,
) {
    let Scratch { sizes, spare_samples: [magnitudes, gains], .. } = work;
    let (magnitudes, gains) = (&mut magnitudes[..sizes.taps], &mut gains[..sizes.taps]);
    let tuning = Tuning { step_size: SHADOW_STEP, noise_overestimation: SHADOW_OVERESTIMATION, ignores_leakage: false };
    vectorized!(_ => {
        gains.fill(T::of(1.0 - PROPORTION));
        for ((path, main), misalignment) in shadow.paths.iter_mut().zip(&main.paths).zip(misalignments) {
            let target = SHADOW_VARIANCE * misalignment.value;
            path.variance.iter_mut().for_each(|variance| *variance += RELAXATION * (target - *variance));
            // The references share their gains, since their paths mostly start together.
            let sizes_of_taps = &mut work.fft.samples()[..sizes.taps];
            map(sizes_of_taps, &main.taps, T::abs);
            smooth::<T, 17>(magnitudes, sizes_of_taps);
            let (share, mean) = (T::of(PROPORTION / sizes.references as f64), T::of(sum(magnitudes) / sizes.taps as f64));
            let (base, slope) = if mean.is_normal() { (T::ZERO, share / mean) } else { (share, T::ZERO) };
            update(gains, magnitudes, |gain, magnitude| gain + base + slope * magnitude);
        }
    });
    shadow.innovate(work, &weighting.tapered, &weighting.colour, tuning);
    for reference in 0..work.sizes.references {
        shadow.step(reference, work, tuning);
        let path = &mut shadow.paths[reference];
        vectorized!(_ => {
            for ((tap, &change), &gain) in path.taps.iter_mut().zip(&*work.fft.inverse()).zip(&work.spare_samples[1]) {
                *tap += gain * change;
            }
        });
        if let Some(drift) = drift.as_ref().filter(|drift| drift.rate != 0.0) {
            work.fft.spectrum().fill(Default::default());
            drift.slide(work.sizes, work.fft.spectrum(), &path.response, 0.0);
            update(&mut path.taps, work.fft.inverse(), |tap, change| tap + change);
        }
    }
}
