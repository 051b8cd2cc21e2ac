//! The exponential and the logarithm, right to a few units in the last place.

use super::{Lanes, Select, Simd, constant};
use crate::Real;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

// Interpolants at Chebyshev nodes, lowest power first: (exp(r) - 1 - r) / r² for |r| <= ln(2) / 2,
// and (2 atanh(s) / s - 2) / s² in powers of s² for |s| <= 3 - 2 sqrt(2).
const EXP_SINGLE: &[f64] =
    &[0.5, 0.16666576666119928, 0.04166655421298414, 0.008363232883682618, 0.0013926250831498607];
const EXP_DOUBLE: &[f64] = &[
    0.5000000000000001,
    0.16666666666666669,
    0.041666666666623824,
    0.008333333333330039,
    0.0013888888917367081,
    0.00019841269863171557,
    2.4801521057868204e-05,
    2.755726827690569e-06,
    2.762020159103155e-07,
    2.5100472505697087e-08,
];
// The same for (2^r - 1) / r with |r| <= 1/2, which leave 2^r within 2e-7 and 4e-14.
const EXP2_SINGLE: &[f64] =
    &[LN_2, 0.2402234903802036, 0.05550381013796457, 0.009666368515385448, 0.0013381302537320797];
const EXP2_DOUBLE: &[f64] = &[
    LN_2,
    0.2402265069581299,
    0.055504108664760424,
    0.009618129159402558,
    0.0013333558179043112,
    0.00015403455852453838,
    1.525268684626772e-05,
    1.3255224878668817e-06,
    1.0203121063391729e-07,
];
const LN_SINGLE: &[f64] = &[0.6666668504478588, 0.39988778433651234, 0.29580046168319196];
const LN_DOUBLE: &[f64] = &[
    0.666666666666667,
    0.3999999999989945,
    0.28571428626001427,
    0.22222211130560726,
    0.18182889433757543,
    0.1533171134667219,
    0.14616576421653546,
];

/// The layout of a floating-point type, and what follows from it.
struct Precision {
    fraction_bits: u32,
    bias: f64,
    /// ln(2) in two parts, of which the first times any exponent is exact.
    ln_2: (f64, f64),
    exp: &'static [f64],
    ln: &'static [f64],
}

impl Precision {
    #[inline(always)]
    const fn of<T: Real>() -> Self {
        if T::IS_SINGLE {
            let ln_2 = (0.693_359_375, LN_2 - 0.693_359_375);
            Self { fraction_bits: 23, bias: 127.0, ln_2, exp: EXP_SINGLE, ln: LN_SINGLE }
        } else {
            let ln_2 = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
            Self { fraction_bits: 52, bias: 1023.0, ln_2, exp: EXP_DOUBLE, ln: LN_DOUBLE }
        }
    }

    /// The power of two at which the last bit of the fraction counts one.
    #[inline(always)]
    fn integer_anchor(&self) -> f64 {
        (1u64 << self.fraction_bits) as f64
    }

    /// Adding this rounds to an integer, and leaves that integer's biased exponent in the lowest bits.
    #[inline(always)]
    fn rounding_anchor(&self) -> f64 {
        1.5 * self.integer_anchor() + self.bias
    }
}

/// The polynomial with these coefficients, lowest power first, at `x`.
#[inline(always)]
pub fn polynomial<S: Simd, V: Lanes<S>>(x: V, coefficients: &[f64]) -> V {
    let last = coefficients.len() - 1;
    let mut sum: V = constant(x.token(), coefficients[last]);
    for power in (0..last).rev() {
        sum = sum.mul_add(x, constant::<S, V>(x.token(), coefficients[power]));
    }
    sum
}

/// `exp(x)`. It is exactly zero where the result would be near the subnormal range, and for NaN; it stays finite
/// for large `x`.
#[inline(always)]
pub fn exp<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (simd, precision) = (x.token(), Precision::of::<V::Element>());
    let lowest: V = constant(simd, (2.0 - precision.bias) * LN_2);
    let highest: V = constant(simd, precision.bias * LN_2);
    let in_range = x.simd_ge(lowest);
    let x = x.max(lowest).min(highest);

    let anchor: V = constant(simd, precision.rounding_anchor());
    let anchored = x.mul_add(constant::<S, V>(simd, LOG2_E), anchor);
    let exponent = anchored - anchor;
    let rest = exponent.mul_add(constant::<S, V>(simd, -precision.ln_2.0), x);
    let rest = exponent.mul_add(constant::<S, V>(simd, -precision.ln_2.1), rest);

    let one: V = constant(simd, 1.0);
    let fraction = polynomial(rest, precision.exp).mul_add(rest, one).mul_add(rest, one);
    let power = V::from_bits(anchored.to_bits() << precision.fraction_bits);
    in_range.select(fraction * power, constant(simd, 0.0))
}

/// `weight · 2^(-rate x)` for `x >= 0`, in two thirds of the operations of [`exp`], and right to 2e-7 in `f32` and 4e-14
/// in `f64`. It is exactly zero below the normal range.
#[derive(Clone, Copy)]
pub struct Decay<V> {
    slope: V,
    /// The `x` at which the biased exponent reaches zero.
    farthest: V,
}

impl<V> Decay<V> {
    /// The decay that halves `rate` times in a unit of `x`.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, rate: f64) -> Self
    where
        V: Lanes<S>,
    {
        Self { slope: constant(simd, -rate), farthest: constant(simd, Precision::of::<V::Element>().bias / rate) }
    }

    /// `sum` plus the decayed `weight`.
    #[inline(always)]
    pub fn add<S: Simd>(self, sum: V, x: V, weight: V) -> V
    where
        V: Lanes<S>,
    {
        let (simd, precision) = (x.token(), Precision::of::<V::Element>());
        let (x, anchor): (V, V) = (x.min(self.farthest), constant(simd, precision.rounding_anchor()));
        let anchored = x.mul_add(self.slope, anchor);
        let rest = x.mul_add(self.slope, anchor - anchored);
        let series = polynomial(rest, if V::Element::IS_SINGLE { EXP2_SINGLE } else { EXP2_DOUBLE });
        let power = V::from_bits(anchored.to_bits() << precision.fraction_bits);
        series.mul_add(rest, constant::<S, V>(simd, 1.0)).mul_add(power * weight, sum)
    }
}

/// `2^x` for one `x` between -120 and 120, for a loop in which each sample waits for it.
///
/// Unlike the library's, it is inlined, so the caller's vector registers need not be saved.
#[inline(always)]
pub fn scalar_exp2<T: Real>(x: T) -> T {
    /// The terms of [`exp`]'s polynomial at `rest ln(2)` of this degree and the next, over `rest^degree`.
    #[inline(always)]
    fn pair<T: Real>(rest: T, degree: usize) -> T {
        let terms = Precision::of::<T>().exp;
        let first = T::of(terms[degree - 2] * LN_2.powi(degree as i32));
        terms.get(degree - 1).map_or(first, |term| first + T::of(term * LN_2.powi(degree as i32 + 1)) * rest)
    }
    let precision = Precision::of::<T>();
    let anchor = T::of(precision.rounding_anchor());
    let anchored = x + anchor;
    // The nudge is below rounding, and keeps the powers of a tiny rest from being subnormal.
    let rest = (x - T::of(if T::IS_SINGLE { 4e-9 } else { 1e-20 })) - (anchored - anchor);

    // Estrin's scheme, whose terms do not wait for each other.
    let square = rest * rest;
    let (fourth, lowest) = (square * square, T::ONE + T::of(LN_2) * rest + square * pair(rest, 2));
    if T::IS_SINGLE {
        let power = f32::from_bits((anchored.as_f64() as f32).to_bits() << precision.fraction_bits);
        (lowest + fourth * (pair(rest, 4) + square * pair(rest, 6))) * T::of(power.into())
    } else {
        let power = f64::from_bits(anchored.as_f64().to_bits() << precision.fraction_bits);
        let middle = fourth * (pair(rest, 4) + square * pair(rest, 6));
        (lowest + middle + fourth * fourth * (pair(rest, 8) + square * pair(rest, 10))) * T::of(power)
    }
}

/// `ln(x)` for finite `x` from the least normal number up. Zero and subnormals give a finite value just below that range.
#[inline(always)]
pub fn ln<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (simd, precision) = (x.token(), Precision::of::<V::Element>());
    let one: V = constant(simd, 1.0);
    let anchor: V = constant(simd, precision.integer_anchor());

    // x = 2^exponent * fraction, with the fraction between sqrt(1/2) and sqrt(2).
    let carried = x.to_bits() + (one.to_bits() - constant::<S, V>(simd, FRAC_1_SQRT_2).to_bits());
    let biased = carried >> precision.fraction_bits;
    let exponent = V::from_bits(biased | anchor.to_bits()) - (anchor + constant::<S, V>(simd, precision.bias));
    let fraction = V::from_bits(x.to_bits() - (biased << precision.fraction_bits) + one.to_bits());

    let ratio = (fraction - one) / (fraction + one);
    let square = ratio * ratio;
    let series = polynomial(square, precision.ln).mul_add(square, constant::<S, V>(simd, 2.0));
    exponent.mul_add(constant::<S, V>(simd, LN_2), series * ratio)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::simd::{SimdBase, Vector};

    fn splat<S: Simd, T: Real>(simd: S, x: T) -> Vector<T, S> {
        SimdBase::splat(simd, x)
    }

    fn exp_of<T: Real>(x: T) -> T {
        crate::vectorized!(simd => exp(splat(simd, x))[0])
    }

    fn matches_the_standard_library<T: Real>(reach: f64) {
        for step in -5000..=5000 {
            let x = T::of(reach * (f64::from(step) / 5000.0).powi(3));
            let (found, expected) = (exp_of(x), x.exp());
            assert!((found - expected).abs() <= T::of(2.0) * T::epsilon() * expected, "exp({x})");
            let near = x.max(T::of(-80.0)).min(T::of(80.0));
            assert!((scalar_exp2(near) - near.exp2()).abs() <= T::of(2.0) * T::epsilon() * near.exp2(), "2^{x}");
            let back: T = crate::vectorized!(simd => ln(splat(simd, found))[0]);
            assert!((back - found.ln()).abs() <= T::of(3.0) * T::epsilon() * back.abs(), "ln({found})");
        }
    }

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        matches_the_standard_library::<f32>(86.0);
        matches_the_standard_library::<f64>(707.0);
    }

    fn decayed<T: Real>(x: T) -> f64 {
        crate::vectorized!(simd => {
            Decay::new(simd, 0.25).add(splat(simd, T::ZERO), splat(simd, x), splat(simd, T::of(3.0)))[0].as_f64()
        })
    }

    #[test]
    fn a_decay_has_its_stated_error_and_ends_at_zero() {
        for x in (0..4000).map(|step| f64::from(step) / 8.0) {
            let expected = 3.0 * (-0.25 * x).exp2();
            assert!((decayed(x) / expected - 1.0).abs() < 4e-14, "{x}");
            assert!((decayed(x as f32) / expected - 1.0).abs() < 3.5e-7, "{x}");
        }
        assert_eq!([decayed(0.0), decayed(1e9), decayed(f64::INFINITY), decayed(1e9f32)], [3.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn exp_is_zero_below_its_range_and_finite_above() {
        assert_eq!([-800.0, f64::NEG_INFINITY, f64::NAN, 0.0].map(exp_of), [0.0, 0.0, 0.0, 1.0]);
        assert!(exp_of(f32::INFINITY).is_finite() && exp_of(1e9f64).is_finite());
    }
}
