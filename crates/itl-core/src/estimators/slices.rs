//! Arithmetic on slices of numbers, vectorized and safe from overflow.

use crate::dsp::simd::{Simd, SimdBase, Vector, constant, exp, load_padded};
use crate::{Error, Result, vectorized};

/// `value · exp(ln_factor)`, unless that overflows.
pub fn rescaled(value: f64, ln_factor: f64) -> Result<f64> {
    Ok(rescaled_all([value], ln_factor)?[0])
}

/// Each of `values` times `exp(ln_factor)`, unless one overflows.
pub fn rescaled_all<Values: AsMut<[f64]>>(mut values: Values, ln_factor: f64) -> Result<Values> {
    // In two steps, since the factor alone may overflow where the product does not.
    let root = (ln_factor / 2.0).exp().min(f64::MAX);
    if multiply(values.as_mut(), root) {
        return Ok(values);
    }
    Err(Error::unsolvable("the result is too large for an f64: the width is too small for this many dimensions"))
}

/// Multiplies `values` by `root` twice, and tells whether all stay finite.
fn multiply(values: &mut [f64], root: f64) -> bool {
    vectorized!(_ => {
        let mut overflows = 0u64;
        for value in values {
            *value = *value * root * root;
            overflows |= u64::from(!value.is_finite());
        }
        overflows == 0
    })
}

/// The sum of `values`, with a rounding error that hardly grows with their number.
pub fn sum(values: &[f64]) -> f64 {
    const LANES: usize = 16;
    if values.len() > 64 * LANES {
        let (first, second) = values.split_at(values.len() / 2);
        return sum(first) + sum(second);
    }
    let (rows, rest) = values.as_chunks::<LANES>();
    let add = |sums: [f64; LANES], row: &[f64; LANES]| std::array::from_fn(|lane| sums[lane] + row[lane]);
    vectorized!(_ => rows.iter().fold([0.0; LANES], add).iter().chain(rest).sum())
}

/// The least and the greatest of `values`.
pub fn range(values: &[f64]) -> [f64; 2] {
    // The integers that order as the floats do, since the compiler vectorizes their extremes.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let widen = |[least, greatest]: [i64; 2], value: &f64| {
        let rank = flip(value.to_bits() as i64);
        [least.min(rank), greatest.max(rank)]
    };
    vectorized!(_ => values.iter().fold([i64::MAX, i64::MIN], widen)).map(|rank| f64::from_bits(flip(rank) as u64))
}

/// `ln(Σ exp(term))`, without overflow or underflow. It is `f64::MIN` where it would be less.
pub fn ln_sum_exp(terms: &[f64]) -> f64 {
    let largest = range(terms)[1].max(f64::MIN);
    (largest + vectorized!(simd => sum_exp(simd, terms, largest)).ln()).max(f64::MIN)
}

#[inline(always)]
fn sum_exp<S: Simd>(simd: S, terms: &[f64], shift: f64) -> f64 {
    let mut sum: Vector<f64, S> = constant(simd, 0.0);
    for terms in terms.chunks(Vector::<f64, S>::LEN) {
        sum += exp(load_padded::<S, Vector<f64, S>>(simd, terms, f64::NEG_INFINITY) - shift);
    }
    sum.reduce_sum()
}

/// An integer that orders as the value does, and is the same for both zeros.
pub fn ordered_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

/// Sorts in ascending order. One copy of the sort serves every caller.
pub fn sort(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
}
