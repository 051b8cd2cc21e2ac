//! The two matrix products of a pass. On a tile in cache they need none of a general library's packing.

use super::{TILE, Tile};
use itl_core::dsp::simd::{Simd, SimdBase, SimdFloat, Vector, constant, is_fallback, load, store};
use itl_core::{Real, vectorized};
use nalgebra::DMatrix;

/// The rows of a block of sums that is held in registers.
const TALL: usize = 4;

/// Whether there are 32 vector registers, as with AVX-512 and NEON, and so room for four columns of sums.
#[inline(always)]
fn has_spare_registers<S: Simd>(_: S) -> bool {
    Vector::<f32, S>::LEN != 8 && !is_fallback::<S>()
}

/// A matrix in the order in which [`multiply`] reads it.
pub struct Weights<W> {
    blocks: Vec<[W; TALL]>,
    columns: usize,
}

impl<W: Real> Weights<W> {
    pub fn new(matrix: &DMatrix<f64>) -> Self {
        let entry = |row, column| matrix.get((row, column)).map_or(W::ZERO, |&value| W::of(value));
        let blocks = (0..matrix.nrows())
            .step_by(TALL)
            .flat_map(|top| (0..matrix.ncols()).map(move |column| std::array::from_fn(|row| entry(top + row, column))));
        Self { blocks: blocks.collect(), columns: matrix.ncols() }
    }
}

pub fn multiply<W: Real>(weights: &Weights<W>, input: &Tile<W>, output: &mut Tile<W>) {
    output.len = input.len;
    vectorized!(simd => if has_spare_registers(simd) {
        multiply_blocks::<_, _, 4>(simd, weights, input, output)
    } else {
        // With three columns the compiler keeps one sum in memory, which halves the speed.
        multiply_blocks::<_, _, 2>(simd, weights, input, output)
    });
}

#[inline(always)]
fn multiply_blocks<S: Simd, W: Real, const WIDE: usize>(
    simd: S,
    weights: &Weights<W>,
    input: &Tile<W>,
    output: &mut Tile<W>,
) {
    let (lanes, zero) = (Vector::<W, S>::LEN, constant::<S, Vector<W, S>>(simd, 0.0));
    for strip in 0..input.len.min(TILE).div_ceil(WIDE * lanes) {
        let at = (strip * WIDE * lanes).min(TILE - WIDE * lanes);
        for (outputs, block) in output.rows.chunks_mut(TALL).zip(weights.blocks.chunks_exact(weights.columns)) {
            let mut sums = [[zero; WIDE]; TALL];
            for (row, factors) in input.rows.iter().zip(block) {
                let mut values = [zero; WIDE];
                for (column, value) in values.iter_mut().enumerate() {
                    *value = load(simd, &row[..], at + column * lanes);
                }
                for (sums, &factor) in sums.iter_mut().zip(factors) {
                    let factor = Vector::<W, S>::splat(simd, factor);
                    for (sum, value) in sums.iter_mut().zip(values) {
                        *sum = value.mul_add(factor, *sum);
                    }
                }
            }
            for (index, sums) in sums.into_iter().enumerate() {
                if let Some(row) = outputs.get_mut(index) {
                    for (column, sum) in sums.into_iter().enumerate() {
                        store(sum, &mut row[..], at + column * lanes);
                    }
                }
            }
        }
    }
}

/// Adds the product of row i of `left` and row j of `right` to `sums[(i, first_column + j)]`.
pub fn add_outer<W: Real>(left: &Tile<W>, right: &Tile<W>, sums: &mut DMatrix<f64>, first_column: usize) {
    let height = sums.nrows();
    outer(left, right, false, &mut sums.as_mut_slice()[first_column * height..]);
}

/// Adds the products of the rows of `tile` to the lower triangle of `sums`, for [`mirrored`] to complete.
pub fn add_self_outer<W: Real>(tile: &Tile<W>, sums: &mut DMatrix<f64>) {
    outer(tile, tile, true, sums.as_mut_slice());
}

/// The symmetric matrix with this lower triangle.
pub fn mirrored(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    matrix.fill_upper_triangle_with_lower_triangle();
    matrix
}

fn outer<W: Real>(left: &Tile<W>, right: &Tile<W>, lower_only: bool, sums: &mut [f64]) {
    vectorized!(simd => if has_spare_registers(simd) {
        outer_blocks::<_, _, 4>(simd, left, right, lower_only, sums)
    } else {
        outer_blocks::<_, _, 3>(simd, left, right, lower_only, sums)
    });
}

#[inline(always)]
fn outer_blocks<S: Simd, W: Real, const WIDE: usize>(
    simd: S,
    left: &Tile<W>,
    right: &Tile<W>,
    lower_only: bool,
    totals: &mut [f64],
) {
    let (lanes, zero) = (Vector::<W, S>::LEN, constant::<S, Vector<W, S>>(simd, 0.0));
    let (height, vectors) = (left.rows.len(), left.len.div_ceil(lanes).min(TILE / lanes));
    for top in (0..height).step_by(TALL) {
        let width = if lower_only { height.min(top + TALL) } else { right.rows.len() };
        // A block at the edge repeats the last row, and its extra sums are dropped.
        let lefts: [_; TALL] = std::array::from_fn(|row| &left.rows[(top + row).min(height - 1)]);
        for first in (0..width).step_by(WIDE) {
            let rights: [_; WIDE] = std::array::from_fn(|column| &right.rows[(first + column).min(width - 1)]);
            let mut sums = [[zero; WIDE]; TALL];
            for vector in 0..vectors {
                let mut values = [zero; WIDE];
                for (value, row) in values.iter_mut().zip(rights) {
                    *value = load(simd, &row[..], vector * lanes);
                }
                for (sums, row) in sums.iter_mut().zip(lefts) {
                    let factor: Vector<W, S> = load(simd, &row[..], vector * lanes);
                    for (sum, value) in sums.iter_mut().zip(values) {
                        *sum = value.mul_add(factor, *sum);
                    }
                }
            }
            let mut reduced = [[0.0; TALL]; WIDE];
            for (row, sums) in sums.into_iter().enumerate() {
                for (column, sum) in sums.into_iter().enumerate() {
                    reduced[column][row] = sum.reduce_sum().as_f64();
                }
            }
            for (column, reduced) in (first..width).zip(reduced) {
                for (total, sum) in totals[column * height..][top..height].iter_mut().zip(reduced) {
                    *total += sum;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tile_of(matrix: &DMatrix<f64>) -> Tile<f64> {
        let mut tile = Tile::zeros(matrix.nrows(), matrix.ncols());
        for (row, values) in tile.rows.iter_mut().zip(matrix.row_iter()) {
            row.iter_mut().zip(&values).for_each(|(to, from)| *to = *from);
        }
        tile
    }

    #[test]
    fn products_match_plain_ones_on_partial_blocks() {
        for (outputs, inputs, len) in [(1, 1, 1), (3, 7, 50), (9, 5, 575), (8, 8, TILE)] {
            let data = DMatrix::from_fn(inputs, len, |row, column| ((row * 31 + column * column) as f64).sin());
            let matrix = DMatrix::from_fn(outputs, inputs, |row, column| ((row * row + 3 * column) as f64).cos());
            let (input, mut output) = (tile_of(&data), Tile::zeros(outputs, 0));
            multiply(&Weights::new(&matrix), &input, &mut output);
            let (mut cross, mut own) = (DMatrix::zeros(outputs, inputs), DMatrix::zeros(inputs, inputs));
            add_outer(&output, &input, &mut cross, 0);
            add_self_outer(&input, &mut own);
            assert!((cross - &matrix * &data * data.transpose()).amax() < 1e-10);
            assert!((mirrored(own) - &data * data.transpose()).amax() < 1e-10);
        }
    }
}
