//! A diagonal Kalman filter in the frequency domain (Enzner & Vary 2006), on errors under correntropy weights.
//!
//! In each bin, with the variances `P` of the responses, the references `X` and the weighted error `E`:
//!
//! ```text
//! ΔW = P conj(X) E / (Σ P |X|² + noise)      P ← P (1 - news P |X|² / (Σ P |X|² + noise))
//! ```

use super::config::Sizes;
use super::frame::{Frame, Scratch};
use crate::canceller::arrays::*;
use itl_core::dsp::RealFft;
use itl_core::{Complex, Real, vectorized};

/// What is kept of the power of the error from one hop to the next.
const NOISE_MEMORY: f64 = 0.7;
/// The factor on what each step takes off the variance, and the least share that it leaves.
const VARIANCE_UPDATE: f64 = 1.5;
const LEAST_KEPT: f64 = 0.25;
/// The most that the taps' magnitudes may add up to, over the largest number.
const LARGEST_TAPS: f64 = 1e-6;

/// The estimate of the path from one reference.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Path<T: Real> {
    pub taps: Vec<T>,
    /// The spectrum of the taps, and its expected squared error.
    pub response: Vec<Complex<T>>,
    pub variance: Vec<f64>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Kalman<T: Real> {
    pub paths: Vec<Path<T>>,
    /// The running power of the error, at each bin.
    pub noise: Vec<f64>,
    /// The share of the last error's expected power that the variances accounted for, as a mean over the bins.
    pub uncertainty: f64,
    /// The errors over the window, and the same whitened.
    pub errors: Vec<T>,
    pub whitened: Vec<T>,
}

/// How a filter steps.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub step_size: f64,
    pub noise_overestimation: f64,
    /// Whether bins that hold only leakage stand still. Their steps speed up an onset, but add noise under a tone.
    pub ignores_leakage: bool,
}

/// The spectrum of what the `frames` give through their `paths`.
#[inline(always)]
pub fn estimate<T: Real>(spectrum: &mut [Complex<T>], paths: &[Path<T>], frames: &[Frame<T>]) {
    map_pairs(spectrum, &paths[0].response, &frames[0].spectrum, |response, reference| response * reference);
    for (path, frame) in paths.iter().zip(frames).skip(1) {
        for ((sum, &response), &reference) in spectrum.iter_mut().zip(&path.response).zip(&frame.spectrum) {
            *sum += response * reference;
        }
    }
}

impl<T: Real> Kalman<T> {
    pub fn new(sizes: Sizes) -> Self {
        let (noise, errors) = (vec![TINY; sizes.bins()], vec![T::ZERO; sizes.window()]);
        let path = Path { taps: vec![T::ZERO; sizes.taps], response: zeros(sizes.bins()), variance: noise.clone() };
        Self { paths: vec![path; sizes.references], noise, uncertainty: 1.0, whitened: errors.clone(), errors }
    }

    pub fn clear(&mut self) {
        for path in &mut self.paths {
            path.taps.fill(T::ZERO);
            path.response.fill(Complex::default());
            path.variance.fill(TINY);
        }
        self.noise.fill(TINY);
        self.uncertainty = 1.0;
    }

    /// Brings the responses up to date with the taps, and returns whether those are far from overflow.
    pub fn transform(&mut self, fft: &mut RealFft<T>) -> bool {
        self.paths.iter_mut().for_each(|path| fft.forward_padded(&path.taps, &mut path.response));
        self.paths.iter().all(|path| sum_of_magnitudes(&path.taps) < LARGEST_TAPS * T::max_value().as_f64())
    }

    /// Sets the errors over the window.
    #[inline(never)]
    pub fn find_errors(&mut self, Scratch { sizes, frames, primary, fft, .. }: &mut Scratch<T>) {
        vectorized!(_ => {
            estimate(fft.spectrum(), &self.paths, frames);
            let normalization = fft.normalization();
            map_pairs(&mut self.errors, primary, &fft.inverse()[sizes.taps..], |primary, estimate| {
                if primary == T::ZERO { primary } else { primary - estimate * normalization }
            });
        });
    }

    /// Sets the spectrum of the whitened errors under `weights`, with their `colour` given back, and its precision.
    #[inline(never)]
    pub fn innovate(&mut self, work: &mut Scratch<T>, weights: &[T], colour: &[Complex<T>], tuning: Tuning) {
        let Scratch { sizes, advance, frames, fft, error, precision, kept, coverage, .. } = work;
        *coverage = sum(weights) / sizes.frame as f64;
        // An update that stands for two counts each error twice, as overlapping windows would have.
        let hops = (*advance / sizes.hop) as f64;
        vectorized!(_ => {
            let (before, window) = fft.samples().split_at_mut(sizes.taps);
            before.fill(T::ZERO);
            map_pairs(window, &self.whitened, weights, |error, weight| error * weight);
            fft.forward(error);
            update(error, colour, |error, colour| error * colour);
            map(kept, error, power);
            smooth::<f64, 3>(precision, kept);
            let factor = tuning.noise_overestimation * sizes.frame as f64 / sizes.window() as f64 / hops;
            for (noise, expected) in self.noise.iter_mut().zip(&mut *precision) {
                *noise = bounded(at_most(NOISE_MEMORY * *noise + (1.0 - NOISE_MEMORY) * *expected, STALE * *expected));
                *expected = factor * *noise;
            }
            for (path, frame) in self.paths.iter().zip(frames) {
                for ((expected, variance), power) in precision.iter_mut().zip(&path.variance).zip(&frame.power) {
                    *expected += variance * power;
                }
            }
            precision.iter_mut().for_each(|expected| *expected = expected.recip());
            self.uncertainty = share(1.0 - factor * dot(&self.noise, precision) / precision.len() as f64) / hops;
        });
    }

    /// Leaves the step of one `reference`'s response in the transform's spectrum, for the caller to cut to the taps.
    #[inline(never)]
    pub fn step(&mut self, reference: usize, work: &mut Scratch<T>, tuning: Tuning) {
        let Scratch { sizes, frames, fft, error, precision, kept, coverage, spare_bins: [_, gains], .. } = work;
        let (frame, variances) = (&frames[reference], &mut self.paths[reference].variance);
        // Windows overlap, so only a hop of each brings news. Where the taps fill less than half the frame, much of a
        // narrow step falls outside them.
        let news = VARIANCE_UPDATE * *coverage * sizes.hop as f64 / sizes.window() as f64;
        let news = news * (2.0 * sizes.taps as f64 / sizes.frame as f64).min(1.0);
        vectorized!(_ => {
            map_pairs(gains, variances, precision, |variance, precision| variance * precision);
            for (((kept, gain), power), purity) in kept.iter_mut().zip(&*gains).zip(&frame.power).zip(&frame.purity) {
                *kept = at_least(1.0 - news * gain * power * purity, LEAST_KEPT);
            }
            update(variances, kept, |variance, kept| bounded(variance * kept));
            if tuning.ignores_leakage {
                update(gains, &frame.purity, |gain, purity| gain * purity);
            }
            let (step_size, signals) = (tuning.step_size / sizes.frame as f64, frame.spectrum.iter().zip(&*error));
            for ((change, (&reference, &error)), gain) in fft.spectrum().iter_mut().zip(signals).zip(&*gains) {
                *change = narrow(widen(reference).conj() * (step_size * gain) * widen(error));
            }
        });
    }
}
