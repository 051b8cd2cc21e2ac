//! The rate at which the path slides, when the two signals have different clocks.
//!
//! A bin that was last learnt `age` samples ago lags by `age` times the error of the rate. Regressing the main filter's
//! error on that lag is the second stage of a two-stage Kalman filter, whose first stage is the filter itself.

use super::config::Sizes;
use super::frame::Scratch;
use super::kalman::{Path, estimate};
use crate::canceller::arrays::{at_least, at_most, dot, sum, update};
use crate::canceller::arrays::{narrow, widen};
use itl_core::{Complex, Real, vectorized};
use std::f64::consts::TAU;

/// The variance of the rate before any data: a deviation of 300 ppm.
const PRIOR_VARIANCE: f64 = 9e-8;
/// The range of rates that are followed, and the standard errors that a rate needs.
const SLOWEST: f64 = 1e-6;
const FASTEST: f64 = 2e-3;
const NEEDED_TO_START: f64 = 5.0;
const NEEDED_TO_GO_ON: f64 = 2.0;
/// What each sample adds to the variance of the rate: always, and while the main filter is wrong.
const WANDER: f64 = 2e-19;
const WANDER_IN_DOUBT: f64 = 2e-13;
/// A path lies at an end of the taps if so many there hold this share of its energy.
const EDGE_TAPS: usize = 3;
const EDGE_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Drift {
    /// The samples by which the path gets later, per sample. It is exactly zero until a drift is certain.
    pub rate: f64,
    /// The estimate of the rate, less `rate`.
    pending: f64,
    pub variance: f64,
    ages: Vec<f64>,
}

impl Drift {
    pub fn new(sizes: Sizes) -> Self {
        Self { rate: 0.0, pending: 0.0, variance: PRIOR_VARIANCE, ages: vec![0.0; sizes.bins()] }
    }

    pub fn reset(&mut self) {
        (self.rate, self.pending, self.variance) = (0.0, 0.0, PRIOR_VARIANCE);
        self.ages.fill(0.0);
    }

    /// Learns from the main filter's error, and returns the correction that it made to the rate.
    ///
    /// `doubt` is the evidence that the main filter is wrong, from 0 to 1.
    #[inline(never)]
    pub fn learn<T: Real>(&mut self, paths: &[Path<T>], work: &mut Scratch<T>, doubt: f64) -> f64 {
        let Scratch {
            sizes, advance, frames, fft, error, precision, coverage, spare_bins: [scores, informations], ..
        } = work;
        let bins = self.ages.len();
        vectorized!(_ => {
            let estimates = &mut fft.spectrum()[..bins];
            estimate(estimates, paths, frames);
            let (errors, precisions, ages) = (&error[..bins], &precision[..bins], &self.ages[..bins]);
            let (scores, informations) = (&mut scores[..bins], &mut informations[..bins]);
            for bin in 0..bins {
                let (estimate, lag) = (widen(estimates[bin]), f64::from(bin as i32) * ages[bin]);
                scores[bin] = lag * (estimate * widen(errors[bin]).conj()).im * precisions[bin];
                informations[bin] = lag * lag * (estimate.norm_sqr() * precisions[bin]);
            }
        });
        let (per_bin, news) = (TAU / sizes.frame as f64, 2.0 * sizes.hop as f64 / sizes.window() as f64);
        let score = news * per_bin * sum(scores);
        let information = news * per_bin * per_bin * *coverage * sum(informations);
        if !(score + information).is_finite() {
            return 0.0;
        }

        let wander = (WANDER + WANDER_IN_DOUBT * doubt * doubt) * *advance as f64;
        self.variance = 1.0 / (1.0 / (self.variance + wander).min(PRIOR_VARIANCE) + information);
        self.pending += self.variance * (score - information * self.pending);
        let estimate = (self.rate + self.pending).clamp(-FASTEST, FASTEST);
        let standard_errors = if self.rate == 0.0 { NEEDED_TO_START } else { NEEDED_TO_GO_ON };
        let is_certain = estimate.abs() > SLOWEST.max(standard_errors * self.variance.sqrt());
        let estimate =
            if is_certain && paths.iter().any(|path| would_spill(&path.taps, estimate)) { 0.0 } else { estimate };
        let rate = if is_certain { estimate } else { 0.0 };
        let correction = rate - self.rate;
        (self.rate, self.pending) = (rate, estimate - rate);
        correction
    }

    /// Ages each bin by a hop, and makes it younger by what the main filter has just learnt there.
    pub fn age<T: Real>(&mut self, work: &Scratch<T>) {
        vectorized!(_ => update(&mut self.ages, &work.kept, |age, kept| age * kept + work.advance as f64));
    }

    /// Adds to `change` what slides `response` on by a hop, and makes up for a `correction` of the rate.
    #[inline(always)]
    pub fn slide<T: Real>(&self, sizes: Sizes, change: &mut [Complex<T>], response: &[Complex<T>], correction: f64) {
        if self.rate == 0.0 && correction == 0.0 {
            return;
        }
        let (per_bin, normalization) = (TAU / sizes.frame as f64, 1.0 / sizes.frame as f64);
        let slide = self.rate * sizes.hop as f64;
        for (bin, ((change, &response), age)) in change.iter_mut().zip(response).zip(&self.ages).enumerate() {
            let angle = at_most(at_least(per_bin * f64::from(bin as i32) * (slide + correction * age), -2.0), 2.0);
            // A rational form of exp(-j angle) - 1, whose turn keeps the magnitude exactly.
            let tangent = 0.5 * angle * (1.0 + angle * angle * (1.0 / 12.0 + angle * angle * (1.0 / 120.0)));
            let turn = Complex::new(tangent, 1.0) * (-2.0 * normalization * tangent / (1.0 + tangent * tangent));
            *change += response * narrow::<T>(turn);
        }
    }
}

/// Whether sliding at `rate` would push the path off the `taps`. The estimate of a path at an end can err only inwards,
/// which looks like a drift outwards, and following that would only make the error larger.
fn would_spill<T: Real>(taps: &[T], rate: f64) -> bool {
    let edge = if rate < 0.0 { &taps[..EDGE_TAPS] } else { &taps[taps.len() - EDGE_TAPS..] };
    dot(edge, edge) > EDGE_SHARE * dot(taps, taps)
}
