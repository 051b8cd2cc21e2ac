//! A correntropy filter in the frequency domain, with a step for each bin.
//!
//! The step is a Kalman gain: the error that the bin's own uncertainty would cause, over all the error in that bin.

use super::arrays::{TINY, at_least, bounded, map, map_pairs, smooth, sum, update};
use super::config::Sizes;
use super::transform::{Transform, narrow, power, widen, zeros};
use itl_core::{Complex, Real};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Member<T: Real> {
    pub taps: Vec<T>,
    /// The expected squared error of the response, at each bin.
    pub uncertainty: Vec<f64>,
    /// The running power of the error, at each bin.
    pub noise: Vec<f64>,
}

/// One frame of the reference, and the window of the primary signal that ends with it.
#[derive(Clone, Debug)]
pub struct Frame<T> {
    pub sizes: Sizes,
    pub spectrum: Vec<Complex<T>>,
    /// The smoothed power of `spectrum`.
    pub power: Vec<f64>,
    /// Oldest first.
    pub primary: Vec<T>,
}

/// What [`Member::learn`] leaves behind, at each bin.
#[derive(Clone, Debug)]
pub struct Lesson<T> {
    /// The weighted error.
    pub error: Vec<Complex<T>>,
    /// One over its expected power.
    pub precision: Vec<f64>,
    /// The share of the uncertainty that is left.
    pub kept: Vec<f64>,
    /// The share of the frame that the weighted window fills.
    pub coverage: f64,
}

impl<T: Real> Lesson<T> {
    pub fn new(bins: usize) -> Self {
        Self { error: zeros(bins), precision: vec![0.0; bins], kept: vec![0.0; bins], coverage: 0.0 }
    }

    /// Transforms a window of `whitened` errors under `weights`, and gives them back their `colour`.
    #[inline(always)]
    pub fn gather(&mut self, whitened: &[T], weights: &[T], colour: &[Complex<T>], transform: &mut Transform<T>) {
        let samples = transform.samples();
        self.coverage = sum(weights) / samples.len() as f64;
        let (before, window) = samples.split_at_mut(samples.len() - whitened.len());
        before.fill(T::ZERO);
        map_pairs(window, whitened, weights, |error, weight| error * weight);
        transform.forward(&mut self.error);
        update(&mut self.error, colour, |error, colour| error * colour);
    }
}

/// How boldly a member steps.
#[derive(Clone, Copy)]
pub struct Pace {
    pub step_size: f64,
    /// The factor on the noise.
    pub caution: f64,
    /// The factor on the error that the uncertainty would cause.
    pub excitation: f64,
    pub decay: f64,
}

impl<T: Real> Member<T> {
    pub fn new(sizes: Sizes) -> Self {
        Self { taps: vec![T::ZERO; sizes.taps], uncertainty: vec![TINY; sizes.bins()], noise: vec![TINY; sizes.bins()] }
    }

    pub fn forget(&mut self) {
        self.taps.fill(T::ZERO);
        self.noise.fill(TINY);
    }

    /// Leaves the change of the response in the spectrum of `transform`, for the caller to constrain to the taps.
    #[inline(always)]
    pub fn learn(&mut self, frame: &Frame<T>, pace: Pace, lesson: &mut Lesson<T>, transform: &mut Transform<T>) {
        let Lesson { error, precision, kept, coverage } = lesson;
        map(kept, error, power);
        smooth::<f64, 3>(precision, kept);
        let memory = 0.5;
        update(&mut self.noise, precision, |noise, power| bounded(memory * noise + (1.0 - memory) * power));

        let Sizes { hop, frame: length, .. } = frame.sizes;
        let window = frame.sizes.window() as f64;
        let caution = pace.caution * length as f64 / window;
        // Windows overlap, so only one hop of each brings news.
        let news = pace.decay * *coverage * hop as f64 / window;
        let saturation = 3.0;
        map_pairs(kept, &self.uncertainty, &frame.power, |uncertainty, power| uncertainty * power);
        map_pairs(precision, kept, &self.noise, |misfit, noise| 1.0 / (pace.excitation * misfit + caution * noise));
        update(kept, precision, |misfit, precision| {
            let step = misfit * precision;
            at_least(1.0 - news * step / (1.0 + saturation * step), 0.25)
        });

        let gains = self.uncertainty.iter().zip(&*precision);
        let signals = frame.spectrum.iter().zip(&*error);
        let step_size = pace.step_size / length as f64;
        for ((change, (&reference, &error)), (uncertainty, precision)) in
            transform.spectrum().iter_mut().zip(signals).zip(gains)
        {
            *change = narrow(widen(reference).conj() * (step_size * uncertainty * precision) * widen(error));
        }
        update(&mut self.uncertainty, kept, |uncertainty, kept| bounded(uncertainty * kept));
    }
}

impl<T: Real> Frame<T> {
    pub fn new(sizes: Sizes) -> Self {
        let bins = sizes.bins();
        Self { sizes, spectrum: zeros(bins), power: vec![0.0; bins], primary: vec![T::ZERO; sizes.window()] }
    }

    /// The errors of `response` over the window. A primary sample of zero is no observation, and has no error.
    #[inline(always)]
    pub fn errors(&self, errors: &mut [T], response: &[Complex<T>], transform: &mut Transform<T>) {
        let normalization = transform.normalization();
        map_pairs(transform.spectrum(), response, &self.spectrum, |response, reference| response * reference);
        map_pairs(errors, &self.primary, &transform.inverse()[self.sizes.taps..], |primary, estimate| {
            if primary == T::ZERO { primary } else { primary - estimate * normalization }
        });
    }
}
