//! The direct sum of a Gaussian kernel, for four targets at a time.
//!
//! Each vector of sources is loaded once for all four, and no distance leaves its register before it is a term.

use super::{column::Column, tree::LEAF};
use crate::Real;
use crate::dsp::simd::{Decay, Simd, SimdBase, SimdFloat, Vector, constant, load};
use std::f64::consts::LOG2_E;

pub const TARGETS: usize = 4;
/// With the targets, this makes the eight independent sums that two pipes of four cycles need.
const VECTORS: usize = 2;

/// Each whole group of `targets`, axis by axis.
pub fn grouped<T: Real>(targets: &[f64], dimension: usize) -> Vec<[T; TARGETS]> {
    let mut groups = Vec::with_capacity(targets.len() / TARGETS);
    for group in targets.chunks_exact(TARGETS * dimension) {
        groups.extend((0..dimension).map(|axis| std::array::from_fn(|target| T::of(group[target * dimension + axis]))));
    }
    groups
}

/// Adds `Σ weight · exp(-(distance / scale)²)` over the `leaves` to the `sums` of one `group`.
#[inline(always)]
pub fn add<S: Simd, T: Real>(
    simd: S,
    columns: &[Column<T>],
    leaves: &[usize],
    scale: f64,
    group: &[[T; TARGETS]],
    sums: &mut [f64],
) {
    let (dimension, lanes) = (group.len(), Vector::<T, S>::LEN);
    let (zero, decay) = (constant::<S, Vector<T, S>>(simd, 0.0), Decay::new(simd, LOG2_E / (scale * scale)));
    let mut totals = [zero; TARGETS];
    for &leaf in leaves {
        let (axes, weights) = columns[leaf * (dimension + 1)..][..=dimension].split_at(dimension);
        for first in 0..LEAF / (VECTORS * lanes) {
            let first = first * VECTORS * lanes;
            let mut squares = [[zero; TARGETS]; VECTORS];
            for (column, targets) in axes.iter().zip(group) {
                for (vector, squares) in squares.iter_mut().enumerate() {
                    let sources: Vector<T, S> = load(simd, &column.0, first + vector * lanes);
                    for (square, &target) in squares.iter_mut().zip(targets) {
                        let difference = sources - target;
                        *square = difference.mul_add(difference, *square);
                    }
                }
            }
            for (vector, squares) in squares.iter().enumerate() {
                let weights = load(simd, &weights[0].0, first + vector * lanes);
                for (total, &square) in totals.iter_mut().zip(squares) {
                    *total = decay.add(*total, square, weights);
                }
            }
        }
    }
    for (sum, total) in sums.iter_mut().zip(totals) {
        *sum += total.reduce_sum().as_f64();
    }
}
