//! The weight of each error in a window: a Gaussian kernel, whose width comes from the errors around it.
//!
//! Errors are whitened first. A click then stands out from a rumble or a voice, and cutting it out does not spread
//! those over the spectrum.

use super::config::Sizes;
use crate::canceller::arrays::narrow;
use crate::canceller::arrays::{at_most, dot, map, map_pairs, sum, sum_of_magnitudes, update};
use itl_core::dsp::simd::{self, MOST_LANES, Select, Simd, SimdBase, Vector};
use itl_core::{Complex, Real, vectorized};
use std::f64::consts::{FRAC_PI_2, TAU};

/// The order of the whitening filter, which uses up as many errors at the start of the window.
const ORDER: usize = 2;
/// The fewest errors that the whitener is fitted to. Shorter windows share theirs.
const WHITENER_MEMORY: f64 = 128.0;
/// The share of white noise in that fit, which keeps the whitener's zeros off the unit circle.
const WHITE_NOISE: f64 = 1e-4;
/// The errors that share one kernel width.
const SEGMENT: usize = 64;
/// The standard deviation of a Gaussian over the geometric mean of its magnitude.
const DEVIATION_PER_GEOMETRIC_MEAN: f64 = 1.887;
/// Added to each magnitude, in units of their mean. Near zero the logarithm is so steep that it would amplify rounding.
const LEAST_MAGNITUDE: f64 = 2e-3;
/// The width of the kernel, in deviations.
const KERNEL_WIDTH: f64 = 3.5;
/// Further out an error gets no weight at all, or products with that would be subnormal.
const LEAST_EXPONENT: f64 = -16.0;
/// A segment is weighted down from this many times the window's power on.
const LOUD_SEGMENT: f64 = 1.5;
/// The share of the window that the taper covers.
const TAPER: f64 = 0.15;

#[derive(Clone, Debug)]
pub struct Weighting<T> {
    whitener: [T; ORDER],
    /// The kernel at each error.
    pub kernel: Vec<T>,
    /// The kernel times a taper, which fades out the oldest errors.
    pub tapered: Vec<T>,
    /// The same, with each loud segment weighted down by its power.
    pub cautious: Vec<T>,
    /// The inverse of the whitener's response at each bin.
    pub colour: Vec<Complex<T>>,
    /// The power of the errors, without their outliers.
    pub power: f64,
    taper: Vec<T>,
    unit_delay: Vec<Complex<T>>,
    /// The errors that are being weighted, and zeros up to a whole vector.
    errors: Vec<T>,
    /// The deviation of the errors in each segment.
    deviations: Vec<f64>,
}

impl<T: Real> Weighting<T> {
    pub fn new(sizes: Sizes) -> Self {
        let window = sizes.window();
        let padded = vec![T::ZERO; window.next_multiple_of(MOST_LANES)];
        let fade = |at: usize| ((at as f64 + 0.5) / (TAPER * window as f64)).min(1.0);
        let unit_delay: Vec<_> =
            (0..sizes.bins()).map(|bin| narrow(Complex::cis(-TAU * bin as f64 / sizes.frame as f64))).collect();
        Self {
            whitener: [T::ZERO; ORDER],
            kernel: padded.clone(),
            tapered: vec![T::ZERO; window],
            cautious: vec![T::ZERO; window],
            colour: unit_delay.clone(),
            power: 0.0,
            taper: (0..window).map(|at| T::of((FRAC_PI_2 * fade(at)).sin().powi(2))).collect(),
            unit_delay,
            errors: padded,
            deviations: vec![0.0; window.div_ceil(SEGMENT)],
        }
    }

    /// Derives everything from a window of `errors`, in which zero means unobserved. Returns whether any was observed.
    #[inline(always)]
    pub fn fit(&mut self, errors: &[T], correlations: &mut [f64; ORDER]) -> bool {
        let window = errors.len();
        self.errors[..window].copy_from_slice(errors);
        if self.fit_kernel().is_none() {
            return false;
        }
        update(&mut self.errors, &self.kernel, |error, kernel| error * kernel);
        self.fit_whitener(window, correlations);
        whiten(self.whitener, &mut self.errors[..window], errors);
        let Some(deviation) = self.fit_kernel() else { return false };

        map_pairs(&mut self.tapered, &self.kernel, &self.taper, |kernel, taper| kernel * taper);
        let segments = self.cautious.chunks_mut(SEGMENT).zip(self.tapered.chunks(SEGMENT));
        for ((cautious, tapered), local) in segments.zip(&self.deviations) {
            let weight = T::of((LOUD_SEGMENT * (deviation / local).powi(2)).min(1.0));
            map(cautious, tapered, |tapered| tapered * weight);
        }
        true
    }

    /// Whitens a window of errors.
    #[inline(never)]
    pub fn whiten(&self, whitened: &mut [T], errors: &[T]) {
        vectorized!(_ => whiten(self.whitener, whitened, errors));
    }

    /// The sum of the products of two whitened windows from `start` on, without their outliers.
    #[inline(never)]
    pub fn product(&self, left: &[T], right: &[T], start: usize, spare: &mut [T]) -> f64 {
        let spare = &mut spare[start..left.len()];
        vectorized!(_ => {
            map_pairs(spare, &left[start..], &self.kernel[start..], |error, kernel| error * kernel * kernel);
        });
        at_most(dot(spare, &right[start..]), f64::MAX)
    }

    /// Sets the kernel and the local deviations, and returns the deviation of the whole window.
    #[inline(never)]
    fn fit_kernel(&mut self) -> Option<f64> {
        vectorized!(simd => self.fit_kernel_with(simd))
    }

    #[inline(always)]
    fn fit_kernel_with<S: Simd>(&mut self, simd: S) -> Option<f64> {
        let lanes = <Vector<T, S>>::LEN;
        let [zero, one]: [Vector<T, S>; 2] = [simd::constant(simd, 0.0), simd::constant(simd, 1.0)];
        // The geometric mean resists outliers almost as the median does, and needs no sorting.
        let (mut all_logarithms, mut all_counts) = (0.0, 0.0);
        // Logarithms are taken of ratios, so that their rounding does not depend on the scale.
        let unit = T::of(self.errors.len() as f64 / sum_of_magnitudes(&self.errors));
        for (errors, deviation) in self.errors.chunks(SEGMENT).zip(&mut self.deviations) {
            let (mut logarithms, mut counts) = (zero, zero);
            for errors in errors.chunks_exact(lanes) {
                let magnitude = simd::load::<S, Vector<T, S>>(simd, errors, 0).abs() * unit;
                let is_observed = magnitude.simd_gt(zero);
                logarithms += is_observed.select(simd::ln(magnitude + T::of(LEAST_MAGNITUDE)), zero);
                counts += is_observed.select(one, zero);
            }
            let (logarithms, counts) = (logarithms.reduce_sum().as_f64(), counts.reduce_sum().as_f64());
            *deviation = logarithms / counts;
            (all_logarithms, all_counts) = (all_logarithms + logarithms, all_counts + counts);
        }
        let deviation_of = |logarithm: f64| DEVIATION_PER_GEOMETRIC_MEAN * logarithm.exp() / unit.as_f64();
        let overall = Some(deviation_of(all_logarithms / all_counts)).filter(|deviation| deviation.is_normal())?;

        let segments = self.errors.chunks(SEGMENT).zip(self.kernel.chunks_mut(SEGMENT));
        for ((errors, kernel), deviation) in segments.zip(&mut self.deviations) {
            *deviation = deviation_of(*deviation).max(overall);
            let per_width = T::of(1.0 / (KERNEL_WIDTH * *deviation));
            for (errors, kernel) in errors.chunks_exact(lanes).zip(kernel.chunks_exact_mut(lanes)) {
                let ratio = simd::load::<S, Vector<T, S>>(simd, errors, 0) * per_width;
                let exponent = ratio * ratio * T::of(-0.5);
                let counts = exponent.simd_gt(T::of(LEAST_EXPONENT)) & ratio.abs().simd_gt(zero);
                simd::store(counts.select(simd::exp(exponent), zero), kernel, 0);
            }
        }
        Some(overall)
    }

    /// Linear prediction of second order.
    #[inline(always)]
    fn fit_whitener(&mut self, window: usize, correlations: &mut [f64; ORDER]) {
        let errors = &self.errors[..window];
        let energy = dot(errors, errors);
        self.power = energy / sum(&self.kernel);
        let rate = (window as f64 / WHITENER_MEMORY).min(1.0);
        for (lag, correlation) in (1..).zip(&mut *correlations) {
            let new = dot(&errors[lag..], errors) / ((1.0 + WHITE_NOISE) * energy);
            *correlation = if new.is_finite() { (1.0 - rate) * *correlation + rate * new } else { 0.0 };
        }
        let [first, second] = *correlations;
        let reflection = (first * first - second) / (1.0 - first * first);
        let whitener = if reflection.abs() < 1.0 { [-first * (1.0 + reflection), reflection] } else { [0.0; ORDER] };
        self.whitener = whitener.map(T::of);
        let [first, second] = self.whitener;
        map(&mut self.colour, &self.unit_delay, |delay| {
            let response = (delay * second + first) * delay + T::ONE;
            response.conj() * response.norm_sqr().recip()
        });
    }
}

#[inline(always)]
fn whiten<T: Real>([first, second]: [T; ORDER], whitened: &mut [T], errors: &[T]) {
    whitened[..ORDER].fill(T::ZERO);
    let delayed = errors[2..].iter().zip(&errors[1..]).zip(errors);
    for (whitened, ((&error, &last), &before)) in whitened[ORDER..].iter_mut().zip(delayed) {
        *whitened = if error == T::ZERO { error } else { error + first * last + second * before };
    }
}
