use super::Criterion;
use crate::dsp::simd::scalar_exp2;
use crate::{Real, Result, Sample, check};
use std::f64::consts::LOG2_E;

/// Below this power of two the kernel counts for nothing, and its products would be subnormal and slow.
const LEAST_EXPONENT: f64 = -86.0;

/// The squared error, whose score is the error `e = d - y`.
///
/// The [`Update`](super::Update) rule makes it LMS, NLMS, affine projection or RLS. It is the best cost in Gaussian
/// noise, and one impulse throws it far off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Lms;

impl<T: Sample> Criterion<T> for Lms {
    type Target = T;

    #[inline(always)]
    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        scores[0] = targets[0] - outputs[0];
    }
}

/// The maximum correntropy criterion, whose score is `e exp(-|e|² / 2σ²)`.
///
/// Errors well below the bandwidth σ count as in [`Lms`], and errors above 4σ hardly at all. Choose σ above the
/// errors that the filter has at its start, and below the impulses. It costs one exponential a sample.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "f64", try_from = "f64"))]
pub struct Mcc {
    bandwidth: f64,
    /// The factor on `|e|²` in the exponent of 2.
    decay: f64,
    weight: f64,
}

impl Mcc {
    /// The criterion with a Gaussian kernel of deviation `bandwidth`, from 1e-15 to 1e15.
    pub fn new(bandwidth: f64) -> Result<Self> {
        check::bandwidth(bandwidth)?;
        Ok(Self { bandwidth, decay: -0.5 * LOG2_E / (bandwidth * bandwidth), weight: 1.0 })
    }

    /// The kernel's deviation.
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// The kernel at `error`, from 0 to 1.
    #[inline(always)]
    pub fn kernel<T: Sample>(&self, error: T) -> T::Real {
        let exponent = error.norm_sqr() * T::Real::of(self.decay);
        if exponent > T::Real::of(LEAST_EXPONENT) { scalar_exp2(exponent) } else { T::Real::ZERO }
    }
}

impl<T: Sample> Criterion<T> for Mcc {
    type Target = T;

    #[inline(always)]
    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        let error = targets[0] - outputs[0];
        let weight = self.kernel(error);
        self.weight = weight.as_f64();
        scores[0] = error.scale(weight);
    }

    fn weight(&self) -> T::Real {
        Real::of(self.weight)
    }
}

impl TryFrom<f64> for Mcc {
    type Error = crate::Error;

    fn try_from(bandwidth: f64) -> Result<Self> {
        Self::new(bandwidth)
    }
}

impl From<Mcc> for f64 {
    fn from(criterion: Mcc) -> f64 {
        criterion.bandwidth
    }
}
