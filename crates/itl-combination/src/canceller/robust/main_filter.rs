//! The main filter's update. It grows ever more certain, as least squares would, until the shadow filter proves it wrong.

use super::drift::Drift;
use super::frame::Scratch;
use super::kalman::{Kalman, Path, Tuning};
use super::mixer::Verdict;
use super::weighting::Weighting;
use crate::canceller::arrays::{at_least, at_most, bounded, map_pairs, power, smooth, update};
use itl_core::{Real, vectorized};

/// The factors on the Kalman step, which cutting it to the taps shortens, and on the noise.
const MAIN_STEP: f64 = 1.25;
const MAIN_OVERESTIMATION: f64 = 1.3;
/// The share of the way that the variance and the prior each go towards their targets in a hop.
const REOPENING_RATE: f64 = 0.35;
const PRIOR_RATE: f64 = 0.7;
/// The share of the gap between the filters that a verdict may always add to the variance, however small that is.
const LEAST_REOPENING: f64 = 1e-7;
/// Up to this length the variance is levelled.
const FEW_TAPS: usize = 64;

/// Adapts `main` on the window, and carries out the mixer's `verdicts`.
///
/// Each of `priors`, if they are to be revised, is one over the power that a response is expected to have before any data, at each bin.
#[inline(never)]
pub fn adapt<T: Real>(
    (main, mut priors): (&mut Kalman<T>, Option<&mut [Vec<f64>]>),
    shadow: &Kalman<T>,
    work: &mut Scratch<T>,
    weighting: &Weighting<T>,
    drift: &mut Option<Drift>,
    verdicts: &[Verdict],
) {
    let tuning = Tuning { step_size: MAIN_STEP, noise_overestimation: MAIN_OVERESTIMATION, ignores_leakage: true };
    for (path, shadow) in main.paths.iter_mut().zip(&shadow.paths) {
        for verdict in verdicts.iter().filter(|verdict| verdict.doubt > 0.0) {
            reopen(path, shadow, &mut work.spare_bins, verdict);
        }
        if path.taps.len() <= FEW_TAPS {
            level_variance(path);
        }
    }
    main.innovate(work, &weighting.cautious, &weighting.colour, tuning);
    let doubt = verdicts.iter().map(|verdict| verdict.doubt).sum::<f64>() / verdicts.len().max(1) as f64;
    let correction = drift.as_mut().map_or(0.0, |drift| drift.learn(&main.paths, work, doubt));
    for (reference, shadow) in shadow.paths.iter().enumerate() {
        main.step(reference, work, tuning);
        let (path, normalization) = (&mut main.paths[reference], work.fft.normalization());
        vectorized!(_ => {
            if let Some(priors) = &mut priors {
                shrink(path, work, &mut priors[reference]);
            }
            for verdict in verdicts.iter().filter(|verdict| verdict.transfer > 0.0) {
                let (pull, bins) = (T::of(verdict.transfer) * normalization, || verdict.bins.clone());
                let responses = shadow.response[bins()].iter().zip(&path.response[bins()]);
                for (change, (&shadow, &main)) in work.fft.spectrum()[bins()].iter_mut().zip(responses) {
                    *change += (shadow - main) * pull;
                }
                work.kept[bins()].iter_mut().for_each(|kept| *kept *= 1.0 - verdict.transfer);
            }
            if let Some(drift) = drift {
                drift.slide(work.sizes, work.fft.spectrum(), &path.response, correction);
            }
            update(&mut path.taps, work.fft.inverse(), |tap, change| tap + change);
        });
    }
    drift.iter_mut().for_each(|drift| drift.age(work));
}

/// Raises the variance in a band towards the part of the gap between the filters that is this one's error.
fn reopen<T: Real>(path: &mut Path<T>, shadow: &Path<T>, [spare, gaps]: &mut [Vec<f64>; 2], verdict: &Verdict) {
    let bins = || verdict.bins.clone();
    let (spare, gaps) = (&mut spare[bins()], &mut gaps[bins()]);
    map_pairs(spare, &shadow.response[bins()], &path.response[bins()], |shadow, main| power(shadow - main));
    smooth::<f64, 5>(gaps, spare);
    update(&mut path.variance[bins()], gaps, |variance, gap| {
        let raised = variance + REOPENING_RATE * at_least(verdict.doubt * gap - variance, 0.0);
        at_most(raised, verdict.growth * variance + (verdict.transfer + LEAST_REOPENING) * gap)
    });
}

/// Cutting a step to a few taps spreads it over all bins. So no bin may stay far less certain than the surest, or its
/// large steps would keep spoiling that one, as they would around a tone.
fn level_variance<T: Real>(path: &mut Path<T>) {
    let most = path.variance.iter().copied().fold(f64::MAX, at_most) * (2 * path.taps.len()).pow(2) as f64;
    path.variance.iter_mut().for_each(|variance| *variance = at_most(*variance, most));
}

/// Empirical Bayes: moves the prior towards the power of the response nearby, and adds to the step what that takes off
/// the response. That is much where the response is mostly fitted noise.
#[inline(always)]
fn shrink<T: Real>(path: &mut Path<T>, work: &mut Scratch<T>, prior: &mut [f64]) {
    let [shrinkages, expected] = &mut work.spare_bins;
    map_pairs(shrinkages, &path.response, &path.variance, |response, variance| power(response) + variance);
    smooth::<f64, 17>(expected, shrinkages);
    let beliefs = prior.iter_mut().zip(&mut path.variance);
    for ((prior, variance), (expected, shrinkage)) in beliefs.zip(expected.iter().zip(&mut *shrinkages)) {
        let old = at_most(*prior, 1.0 / *variance);
        let change = PRIOR_RATE * (1.0 / expected - old);
        let factor = 1.0 / (1.0 + change * *variance);
        // A wider prior must not enlarge the response, or each would feed the other where there is no data.
        (*prior, *variance, *shrinkage) = (bounded(old + change), *variance * factor, at_most(factor, 1.0));
    }
    let normalization = work.fft.normalization();
    for ((change, &response), shrinkage) in work.fft.spectrum().iter_mut().zip(&path.response).zip(&*shrinkages) {
        *change += response * (T::of(shrinkage - 1.0) * normalization);
    }
}
