//! The fast member. It stays as uncertain as its error suggests, and so follows any change, and any near talker too.

use super::arrays::{STALE, at_least, at_most, bounded, dot, map, smooth, sum, sum_pairs, update};
use super::config::Sizes;
use super::drift::Drift;
use super::member::{Member, Pace};
use super::workspace::Workspace;
use itl_core::{Complex, Real, vectorized};

const PACE: Pace =
    Pace { step_size: 1.15, caution: 2.0, excitation: 1.0, confidence: 1.5, saturation: 1.5, ignores_leakage: false };
/// The uncertainty that it returns to, over the misfit.
const UNCERTAINTY: f64 = 8.0;
/// The share of the way there that it goes in a hop.
const RELAXATION: f64 = 0.35;
/// The share of the step that is dealt out by the size of the taps.
const PROPORTION: f64 = 0.4;
/// What the running misfit forgets in as many samples as there are taps.
const MISFIT_RATE: f64 = 0.4;
/// A misfit below this share of the path's energy counts in full, however quiet the reference is.
const PLAUSIBLE_MISFIT: f64 = 0.05;

/// The squared error of the response if all of the error were echo, as a running mean.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Misfit {
    pub value: f64,
    /// The usual power of the reference.
    reference: f64,
    /// The sum of its powers since the last restart.
    pub heard: f64,
    /// The hops since the last restart.
    pub hops: u32,
}

impl Misfit {
    /// Takes in the powers of the `reference` and the `error`, beside the energy of the `path` as far as it is known.
    pub fn observe(&mut self, sizes: Sizes, reference: f64, error: f64, path: f64) {
        self.hops = self.hops.saturating_add(1);
        self.heard = bounded(self.heard + reference);
        let value = bounded(error / reference);
        let least_rate = (MISFIT_RATE * sizes.hop as f64 / sizes.taps as f64).min(0.2);
        // In a pause the error is noise, and says nothing of the path.
        let relevance = at_most(at_least(reference / self.reference, PLAUSIBLE_MISFIT * path / value), 1.0);
        let rate =
            if self.hops == 1 { 1.0 } else { least_rate.max(1.0 / f64::from(self.hops)) * relevance * relevance };
        // A pause that does not end is a new level.
        let fading = 1.0 - 0.25 * least_rate * (1.0 - relevance);
        self.reference = bounded(at_most(fading * (1.0 - rate) * self.reference + rate * reference, STALE * reference));
        self.value = bounded(at_most((1.0 - rate) * self.value + rate * value, 1e3 * value));
    }
}

/// Adapts `member` on the frame, `reference`.
#[inline(never)]
pub fn adapt<T: Real>(member: &mut Member<T>, work: &mut Workspace<T>, reference: &[T], slow_taps: &[T], misfit: f64) {
    let Workspace { frame, transform, fast, weighting, lesson, spare_samples: [magnitudes, gains], .. } = work;
    let (magnitudes, gains) = (&mut magnitudes[..slow_taps.len()], &mut gains[..slow_taps.len()]);
    vectorized!(_ => {
        let target = UNCERTAINTY * misfit;
        member.uncertainty.iter_mut().for_each(|uncertainty| *uncertainty += RELAXATION * (target - *uncertainty));
        map(magnitudes, slow_taps, T::abs);
        set_gains(gains, magnitudes);
        let pace = Pace { excitation: excitation(gains, reference), ..PACE };
        lesson.gather(&fast.whitened, &weighting.tapered, &weighting.colour, transform);
        member.learn(frame, pace, lesson, transform);
        update(gains, transform.inverse(), |gain, change| gain * change);
        update(&mut member.taps, gains, |tap, change| tap + change);
    });
}

/// Slides `member` on by one hop of `drift`.
#[inline(never)]
pub fn slide<T: Real>(member: &mut Member<T>, work: &mut Workspace<T>, drift: &Drift) {
    work.transform.spectrum().fill(Complex::default());
    drift.slide(work.frame.sizes, work.transform.spectrum(), &work.fast.response, 0.0);
    update(&mut member.taps, work.transform.inverse(), |tap, change| tap + change);
}

/// Sets each tap's factor on the step. Their mean is 1, and they are larger where the path is strong.
#[inline(always)]
fn set_gains<T: Real>(gains: &mut [T], magnitudes: &[T]) {
    let mean = sum(magnitudes) / magnitudes.len() as f64;
    if !T::of(mean).is_normal() {
        return gains.fill(T::ONE);
    }
    smooth::<T, 17>(gains, magnitudes);
    let (base, slope) = (T::of(1.0 - PROPORTION), T::of(PROPORTION / mean));
    gains.iter_mut().for_each(|gain| *gain = base + slope * *gain);
}

/// The factor by which `gains` raise the power of `reference`, as they do when a loud onset lies under strong taps.
#[inline(always)]
fn excitation<T: Real>(gains: &[T], reference: &[T]) -> f64 {
    let (window, mut weighted) = (reference.len() - gains.len(), 0.0);
    // Four of the window's regressors stand for all.
    for eighths in [1, 3, 5, 7] {
        weighted += sum_pairs(gains, &reference[window * eighths / 8..], |gain, sample| gain * sample * sample);
    }
    at_least(weighted / (4 * gains.len()) as f64 / (dot(reference, reference) / reference.len() as f64), 1.0)
}
