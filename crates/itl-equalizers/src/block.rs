//! Vector arithmetic on blocks of consecutive symbols. Every lane is computed alike, so a value does not depend on
//! how much of its block has arrived.

use itl_core::Complex32;
use itl_core::dsp::simd::{MOST_LANES, Simd, SimdBase, SimdFloat, Vector, load};
use itl_core::dsp::{Packed, View};

/// The symbols in a block.
pub const BLOCK: usize = MOST_LANES;

/// A value for each symbol of a block.
pub type Row = [f32; BLOCK];

/// A complex value for each symbol of a block: the real parts, then the imaginary ones.
pub type Block = [Row; 2];

pub type Reals<S> = Vector<f32, S>;

/// The complex value in `lane`.
#[inline(always)]
pub fn point<const LEN: usize>(block: &[[f32; LEN]; 2], lane: usize) -> Complex32 {
    Complex32::new(block[0][lane], block[1][lane])
}

/// Writes the complex value in `lane`.
#[inline(always)]
pub fn set_point<const LEN: usize>(block: &mut [[f32; LEN]; 2], lane: usize, value: Complex32) {
    (block[0][lane], block[1][lane]) = (value.re, value.im);
}

/// The lowest of `bits`, as ones and zeros.
#[inline(always)]
pub fn row_of(bits: u64) -> Row {
    let mut row = Row::default();
    for (lane, value) in row.iter_mut().enumerate() {
        *value = if bits as u32 & 1 << lane == 0 { 0.0 } else { 1.0 };
    }
    row
}

/// The first lane of each vector in a block.
#[inline(always)]
pub fn parts<S: Simd>() -> impl Iterator<Item = usize> {
    (0..BLOCK / Reals::<S>::LEN).map(|part| part * Reals::<S>::LEN)
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Reals<S> {
    SimdBase::splat(simd, value)
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub fn count_from<S: Simd>(simd: S, first: usize) -> Reals<S> {
    const COUNT: Row = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    load(simd, &COUNT, first)
}

/// A vector of complex numbers.
pub type Points<S> = Packed<Complex32, S>;

/// `block` turned by `rotations`, or turned `BACK` by them.
#[inline(always)]
pub fn turned<S: Simd, const BACK: bool>(simd: S, block: &Block, rotations: &Block) -> Block {
    let mut result = Block::default();
    for at in parts::<S>() {
        let rotations = Points::load(simd, rotations, at);
        Points::load(simd, block, at).times(if BACK { rotations.conj() } else { rotations }).store(&mut result, at);
    }
    result
}

/// `base` to the power `exponent`, which is at least 1.
#[inline(always)]
pub fn power_of<S: Simd>(base: Points<S>, exponent: usize) -> Points<S> {
    let mut product = base;
    for bit in (0..exponent.ilog2()).rev() {
        product = product.times(product);
        if exponent >> bit & 1 == 1 {
            product = product.times(base);
        }
    }
    product
}

/// Two sliding sums over the same data: `sum[axis][lane] += Σ weights[axis][k] · data[k · stride + lane]`.
///
/// Filtering, gradients, correlations and matrix products are all this one loop.
pub struct SlidingSum<S: Simd> {
    simd: S,
    /// Even and odd terms go to separate sums, so that neither waits for the other.
    sums: [[[Reals<S>; 4]; 2]; 2],
}

impl<S: Simd> SlidingSum<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, sums: [[[splat(simd, 0.0); 4]; 2]; 2] }
    }

    /// The sums of one run of weights.
    #[inline(always)]
    pub fn of(simd: S, weights: [&[f32]; 2], data: &[f32], stride: usize) -> Block {
        let mut sum = Self::new(simd);
        sum.add(weights, data, stride);
        sum.total()
    }

    #[inline(always)]
    pub fn add(&mut self, [first, second]: [&[f32]; 2], mut data: &[f32], stride: usize) {
        let ((first, first_rest), (second, second_rest)) = (first.as_chunks::<2>(), second.as_chunks::<2>());
        for (first, second) in first.iter().zip(second) {
            let both = &data[..stride + BLOCK];
            self.add_term(0, [first[0], second[0]], both);
            self.add_term(1, [first[1], second[1]], &both[stride..]);
            data = data.get(2 * stride..).unwrap_or_default();
        }
        if let ([first], [second]) = (first_rest, second_rest) {
            self.add_term(0, [*first, *second], data);
        }
    }

    #[inline(always)]
    fn add_term(&mut self, parity: usize, weights: [f32; 2], data: &[f32]) {
        let data = &data[..BLOCK];
        for (part, at) in parts::<S>().enumerate() {
            let values: Reals<S> = load(self.simd, data, at);
            for (sums, weight) in self.sums[parity].iter_mut().zip(weights) {
                sums[part] = values.mul_add(weight, sums[part]);
            }
        }
    }

    #[inline(always)]
    pub fn total(self) -> Block {
        let mut block = Block::default();
        let [even, odd] = self.sums;
        for (part, at) in parts::<S>().enumerate() {
            Points::<S> { re: even[0][part] + odd[0][part], im: even[1][part] + odd[1][part] }.store(&mut block, at);
        }
        block
    }
}

/// [`SlidingSum::of`] with a stride of 1, for callers that are not vector code themselves.
#[inline(never)]
pub fn sliding_sum(weights: [&[f32]; 2], data: &[f32]) -> Block {
    itl_core::vectorized!(simd => SlidingSum::of(simd, weights, data, 1))
}

/// The inner product of two slices of whole blocks.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, first: &[f32], second: &[f32]) -> f32 {
    View::real(first).dot(simd, View::real(second), first.len().min(second.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_core::vectorized;
    use std::f32::consts::TAU;

    #[test]
    fn sliding_sums_match_the_plain_loop() {
        let data: Vec<f32> = (0..400).map(|index| (index as f32).sin()).collect();
        for (count, stride) in [(0, 1), (1, 1), (8, 1), (31, 1), (7, 48)] {
            let weights = [&data[100..100 + count], &data[200..200 + count]];
            let found = vectorized!(simd => SlidingSum::of(simd, weights, &data, stride));
            for (row, weights) in found.iter().zip(weights) {
                for (lane, found) in row.iter().enumerate() {
                    let plain: f32 = (0..count).map(|term| weights[term] * data[term * stride + lane]).sum();
                    assert!((found - plain).abs() < 1e-5);
                }
            }
        }
    }

    #[test]
    fn the_circle_and_its_angles_match_the_standard_library() {
        for step in -700..700 {
            let turns = step as f32 / 347.0;
            let (re, im, angle) = vectorized!(simd => {
                let points = Points::on_circle(splat(simd, turns));
                (points.re[0], points.im[0], Points::angle(points, simd)[0])
            });
            assert!((Complex32::new(re, im) - Complex32::cis(TAU * turns)).norm() < 2e-6);
            assert!(((angle - turns) - (angle - turns).round()).abs() < 2e-4);
        }
    }
}
