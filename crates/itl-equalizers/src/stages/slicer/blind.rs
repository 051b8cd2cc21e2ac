//! The blind costs that stand in for decisions while those fail.

use super::{Shape, Slicer, kernel};
use crate::block::{Points, Reals};
use itl_core::Modulation;
use itl_core::dsp::simd::{Simd, SimdBase};
use std::f32::consts::TAU;

/// The deviation of the kernel on the modulus error, as a share of the modulus.
const MODULUS_KERNEL: f32 = 0.9;

impl Slicer {
    /// Whether the modulus of each axis is a blind cost, which then also turns the constellation upright.
    pub fn has_axes(&self) -> bool {
        self.is_real || matches!(self.shape, Shape::Grid)
    }

    /// Whether the points lie on a grid that is large enough to show as a ripple in the density of noisy outputs.
    #[inline(always)]
    pub fn has_ripple(&self) -> bool {
        matches!(self.constellation.modulation(), Modulation::Pam | Modulation::Qam | Modulation::Cross)
            && self.has_rings()
    }

    /// The height of that ripple at `outputs`, which is 1 on the grid, and the way to its crest.
    ///
    /// Unlike decisions, it has no bias from the grid's edge, however closed the eye is.
    #[inline(always)]
    pub fn ripple<S: Simd>(&self, outputs: Points<S>) -> (Reals<S>, Points<S>) {
        let (re, im) = (
            Points::<S>::on_circle(outputs.re * self.per_spacing),
            Points::<S>::on_circle(outputs.im * self.per_spacing),
        );
        let scale = 2.0 * self.margin / TAU;
        match self.is_real {
            true => (-re.re, Points { re: re.im * scale, im: outputs.im.max(-scale).min(scale) * -0.3 }),
            false => ((re.re + im.re) * -0.5, Points { re: re.im * scale, im: im.im * scale }),
        }
    }

    /// The slope of the correntropy of the modulus error, of the whole output or of each axis.
    #[inline(always)]
    pub fn blind_scores<S: Simd>(&self, outputs: Points<S>, by_axis: bool) -> Points<S> {
        if !by_axis {
            return outputs.scale(modulus_pull::<S>(outputs.norm_sqr(), self.modulus));
        }
        let re = outputs.re * modulus_pull::<S>(outputs.re * outputs.re, self.axis_modulus);
        let im_squared = outputs.im * outputs.im;
        let im_pull = match self.is_real {
            true => kernel::<S>(im_squared, 1.0) * -0.7,
            false => modulus_pull::<S>(im_squared, self.axis_modulus),
        };
        Points { re, im: outputs.im * im_pull }
    }
}

/// The factor that moves an output of this power towards `modulus`, unless it is so far off as to be an impulse.
#[inline(always)]
fn modulus_pull<S: Simd>(power: Reals<S>, modulus: f32) -> Reals<S> {
    let error = -(power * (1.0 / modulus) - 1.0);
    error * kernel::<S>(error * error, MODULUS_KERNEL * MODULUS_KERNEL)
}
