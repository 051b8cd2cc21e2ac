//! Gauss-Jordan inversion in place, a few pivots at a time. A positive definite matrix needs no exchange of rows.

use super::layout::flushed;
use crate::block::Reals;
use itl_core::dsp::simd::{Simd, SimdBase, SimdFloat, load, store};
use itl_core::vectorized;

/// The pivots of one pass over the matrix. With one, the pass would wait for memory.
pub const PIVOTS: usize = 4;

/// Eliminates the columns from `first` on, up to [`PIVOTS`] of them, in `matrix`, whose rows are `width` long: whole
/// blocks that end in zeros. After the last column it is inverted. `scratch` holds that many rows.
pub fn eliminate(matrix: &mut [f32], width: usize, first: usize, scratch: &mut [f32]) {
    let (own, pivots) = (first * width..matrix.len().min((first + PIVOTS) * width), &mut scratch[..PIVOTS * width]);
    pivots[..own.len()].copy_from_slice(&matrix[own.clone()]);
    pivots[own.len()..].fill(0.0);
    vectorized!(simd => {
        for index in 0..own.len() / width {
            let (before, rest) = pivots.split_at_mut(index * width);
            let (pivot, after) = rest.split_at_mut(width);
            let scale = std::mem::replace(&mut pivot[first + index], 1.0).recip();
            pivot.iter_mut().for_each(|value| *value = flushed(*value * scale));
            for row in before.chunks_exact_mut(width).chain(after.chunks_exact_mut(width)) {
                subtract::<_, 1>(simd, row, first + index, pivot);
            }
        }
        for row in matrix.chunks_exact_mut(width) {
            subtract::<_, PIVOTS>(simd, row, first, pivots);
        }
    });
    matrix[own.clone()].copy_from_slice(&pivots[..own.len()]);
    if own.end == matrix.len() {
        matrix.iter_mut().for_each(|value| *value = flushed(*value));
    }
}

/// Takes the `COUNT` values of `row` from `first` on out of it, and subtracts that much of each row of `pivots`.
#[inline(always)]
fn subtract<S: Simd, const COUNT: usize>(simd: S, row: &mut [f32], first: usize, pivots: &[f32]) {
    let (width, mut factors) = (row.len(), [0.0; COUNT]);
    for (factor, value) in factors.iter_mut().zip(&mut row[first..first + COUNT]) {
        *factor = -flushed(std::mem::take(value));
    }
    let pivots: [&[f32]; COUNT] = std::array::from_fn(|index| &pivots[index * width..][..width]);
    for at in (0..width / Reals::<S>::LEN).map(|index| index * Reals::<S>::LEN) {
        let mut values: Reals<S> = load(simd, row, at);
        for (pivot, factor) in pivots.iter().zip(factors) {
            values = load::<S, Reals<S>>(simd, pivot, at).mul_add(factor, values);
        }
        store(values, row, at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_times_its_inverse_is_the_identity() {
        for (size, width) in [(1, 16), (6, 16), (16, 16), (39, 48)] {
            let entry = |row: usize, column: usize| 0.9f32.powi(row.abs_diff(column) as i32) * f32::from(column < size);
            let mut inverse = Vec::from_iter((0..size * width).map(|at| entry(at / width, at % width)));
            (0..size).step_by(PIVOTS).for_each(|first| eliminate(&mut inverse, width, first, &mut [1.0; 200]));
            for (row, column) in (0..size * size).map(|at| (at / size, at % size)) {
                let product: f32 = (0..size).map(|at| entry(row, at) * inverse[at * width + column]).sum();
                assert!((product - f32::from(row == column)).abs() < 1e-4, "{size}: {row}, {column}");
            }
        }
    }
}
