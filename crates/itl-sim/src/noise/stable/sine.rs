//! The sine and the cosine in vector code. Angles are counted in quarter turns, so that reducing them is exact.

use itl_core::dsp::simd::{Simd, SimdBase, SimdFloat, Vector, polynomial};

pub type Doubles<S> = Vector<f64, S>;

/// The interpolant of `sin(πx/2) / x` at Chebyshev nodes, in powers of `x²` up to 1. It errs by 2.4e-16.
const SINE: [f64; 8] = [
    1.5707963267948963,
    -0.6459640975062232,
    0.07969262624568337,
    -0.004681754131447062,
    0.0001604411695631063,
    -3.5988107063136794e-6,
    5.688318064017795e-8,
    -6.449471237809134e-10,
];

/// The sine of up to two quarter turns either way.
#[inline(always)]
pub fn sin<S: Simd>(angle: Doubles<S>) -> Doubles<S> {
    near_sin::<S>(angle.abs().min(-angle.abs() + 2.0).copysign(angle))
}

/// The cosine of up to two quarter turns either way.
#[inline(always)]
pub fn cos<S: Simd>(angle: Doubles<S>) -> Doubles<S> {
    near_sin::<S>(-angle.abs() + 1.0)
}

/// The sine of up to one quarter turn either way.
#[inline(always)]
pub fn near_sin<S: Simd>(angle: Doubles<S>) -> Doubles<S> {
    polynomial(angle * angle, &SINE) * angle
}
