//! Small dense matrices, real or complex, in double precision.

use crate::signals::{part_of, parts};
use itl_core::{Complex64, Error, Result, Sample};
use nalgebra::{ComplexField, DMatrix, DVector};

/// `f64` or its complex numbers.
pub trait Field: ComplexField<RealField = f64> + Copy {
    /// How many real rows make one signal.
    const PARTS: usize;

    /// The nearest number to `value`. `f64` drops the imaginary part.
    fn nearest(value: Complex64) -> Self;
    fn to_complex(self) -> Complex64;
}

impl Field for f64 {
    const PARTS: usize = 1;

    fn nearest(value: Complex64) -> Self {
        value.re
    }
    fn to_complex(self) -> Complex64 {
        self.into()
    }
}

impl Field for Complex64 {
    const PARTS: usize = 2;

    fn nearest(value: Complex64) -> Self {
        value
    }
    fn to_complex(self) -> Complex64 {
        self
    }
}

/// The real matrix that does to real and imaginary rows what `matrix` does to signals.
pub fn as_real<T: Sample>(matrix: &DMatrix<T>) -> DMatrix<f64> {
    let parts = parts::<T>();
    DMatrix::from_fn(matrix.nrows() * parts, matrix.ncols() * parts, |row, column| {
        let (to, from) = (row % parts, column % parts);
        part_of(matrix[(row / parts, column / parts)], to ^ from) * if to < from { -1.0 } else { 1.0 }
    })
}

/// [`as_real`] for a matrix of either field.
pub fn field_as_real<F: Field>(matrix: &DMatrix<F>) -> DMatrix<f64> {
    if F::PARTS == 1 { matrix.map(F::real) } else { as_real(&matrix.map(F::to_complex)) }
}

/// The Hermitian covariance of signals whose real rows have this covariance.
pub fn hermitian_covariance<F: Field>(real: &DMatrix<f64>) -> DMatrix<F> {
    let size = real.nrows() / F::PARTS;
    DMatrix::from_fn(size, size, |row, column| {
        let entry = |first, second| real[(F::PARTS * row + first, F::PARTS * column + second)];
        F::nearest(match F::PARTS {
            1 => entry(0, 0).into(),
            _ => Complex64::new(entry(0, 0) + entry(1, 1), entry(1, 0) - entry(0, 1)),
        })
    })
}

/// The eigenvalues of a Hermitian matrix, largest first, and its eigenvectors as columns.
pub fn eigen<F: Field>(matrix: DMatrix<F>) -> Result<(DVector<f64>, DMatrix<F>)> {
    let size = matrix.nrows();
    let found = Some(matrix)
        .filter(|matrix| matrix.iter().all(F::is_finite))
        .and_then(|matrix| matrix.try_symmetric_eigen(f64::EPSILON, 100 * size))
        .filter(|found| found.eigenvalues.iter().all(|value| value.is_finite()))
        .ok_or_else(degenerate)?;
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&first, &second| found.eigenvalues[second].total_cmp(&found.eigenvalues[first]));
    Ok((found.eigenvalues.select_rows(&order), found.eigenvectors.select_columns(&order)))
}

/// The Hermitian matrix whose square is the inverse of `matrix`.
pub fn inverse_root<F: Field>(matrix: DMatrix<F>) -> Result<DMatrix<F>> {
    Ok(inverse_root_and_values(matrix)?.1)
}

/// The eigenvalues of `matrix`, and its [`inverse_root`].
pub fn inverse_root_and_values<F: Field>(matrix: DMatrix<F>) -> Result<(DVector<f64>, DMatrix<F>)> {
    let (values, vectors) = eigen(matrix)?;
    if values.min() <= 1e-14 * values.max() {
        return Err(degenerate());
    }
    let root = &vectors * scale_rows(vectors.adjoint(), |row| values[row].sqrt().recip());
    Ok((values, root))
}

/// The unitary matrix nearest to the square `matrix`.
pub fn nearest_unitary<F: Field>(matrix: &DMatrix<F>) -> Result<DMatrix<F>> {
    /// From this size on, a dozen real products take less time than the eigenvectors.
    const LARGE: usize = 8;
    if F::PARTS == 1 && matrix.nrows() >= LARGE {
        return Ok(nearest_orthogonal(matrix.map(F::real))?.map(F::from_real));
    }
    Ok(inverse_root(matrix * matrix.adjoint())? * matrix)
}

/// The Newton-Schulz iteration `X <- a X (3 - a² XᵀX) / 2`, which takes every singular value to one. The gain `a` is
/// the best for values from a guessed least one up to one (Chen and Chow 2014); smaller ones only take longer.
fn nearest_orthogonal(mut matrix: DMatrix<f64>) -> Result<DMatrix<f64>> {
    /// A singular value grows by half in a step, so this reaches those of about 1e-7, as [`inverse_root`] does.
    const MOST_STEPS: usize = 42;
    /// A step squares the error, so one more from here ends at rounding.
    const NEAR: f64 = 1e-7;
    /// The guess is this share of the shortest row, or at least the second figure.
    const LEAST_SHARE: f64 = 0.7;
    const LEAST_GUESS: f64 = 0.01;
    let mut gram = &matrix * matrix.transpose();
    let bound = gram.column_iter().map(|column| column.lp_norm(1)).fold(0.0, f64::max);
    (matrix, gram) = (matrix / bound.sqrt(), gram / bound);
    let mut least = (gram.diagonal().min().sqrt() * LEAST_SHARE).max(LEAST_GUESS);
    for _ in 0..MOST_STEPS {
        let is_last = gram.diagonal().iter().all(|square| (square - 1.0).abs() < NEAR / gram.nrows() as f64);
        let gain = if is_last { 1.0 } else { (3.0 / (1.0 + least + least * least)).sqrt() };
        gram *= -gain.powi(3) / 2.0;
        gram.set_diagonal(&gram.diagonal().add_scalar(1.5 * gain));
        matrix = gram * matrix;
        if is_last {
            return Ok(matrix);
        }
        least *= gain * (3.0 - (gain * least).powi(2)) / 2.0;
        gram = &matrix * matrix.transpose();
    }
    Err(degenerate())
}

pub fn inverse<F: Field>(matrix: &DMatrix<F>) -> Result<DMatrix<F>> {
    matrix.clone().lu().try_inverse().ok_or_else(degenerate)
}

/// The logarithm of the determinant's magnitude, which itself would overflow.
pub fn log_determinant(matrix: &DMatrix<f64>) -> f64 {
    matrix.clone().lu().u().diagonal().iter().map(|pivot| pivot.abs().ln()).sum()
}

pub fn scale_rows<F: Field>(mut matrix: DMatrix<F>, factor: impl Fn(usize) -> f64) -> DMatrix<F> {
    let factors = Vec::from_iter((0..matrix.nrows()).map(factor));
    for column in matrix.as_mut_slice().chunks_exact_mut(factors.len().max(1)) {
        column.iter_mut().zip(&factors).for_each(|(value, &factor)| *value = value.scale(factor));
    }
    matrix
}

pub fn scale_columns<F: Field>(mut matrix: DMatrix<F>, factor: impl Fn(usize) -> f64) -> DMatrix<F> {
    matrix.column_iter_mut().enumerate().for_each(|(index, mut column)| column.scale_mut(factor(index)));
    matrix
}

/// `matrix` with every row at length one.
pub fn unit_rows<F: Field>(matrix: DMatrix<F>) -> DMatrix<F> {
    // Dividing by the largest entry first keeps the squares in range.
    let peaks: Vec<f64> = matrix.row_iter().map(|row| row.camax()).collect();
    let matrix = scale_rows(matrix, |row| peaks[row].recip());
    let lengths: Vec<f64> = matrix.row_iter().map(|row| row.norm()).collect();
    scale_rows(matrix, |row| lengths[row].recip())
}

/// Replaces two rows by their rotation: `cosine * first + sine * second`, and the row orthogonal to that.
pub fn rotate_rows<F: Field>(matrix: &mut DMatrix<F>, (first, second): (usize, usize), cosine: f64, sine: F) {
    for mut column in matrix.column_iter_mut() {
        (column[first], column[second]) = rotated(column[first], column[second], cosine, sine);
    }
}

#[inline(always)]
pub fn rotated<F: Field>(first: F, second: F, cosine: f64, sine: F) -> (F, F) {
    (first.scale(cosine) + sine * second, second.scale(cosine) - sine.conjugate() * first)
}

/// Every two indices below `count`, the lower first.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

/// The value that `share` of the others lie below. Reorders `values`.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    *values.select_nth_unstable_by((share * (values.len() - 1) as f64) as usize, f64::total_cmp).1
}

fn degenerate() -> Error {
    Error::unsolvable("the fit met a singular matrix; ask for fewer components, or give a start with independent rows")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_iteration_finds_the_nearest_orthogonal_matrix_and_refuses_a_singular_one() {
        let matrix = DMatrix::from_fn(13, 13, |row, column| ((row * row * 7 + column * (column + row)) as f64).sin());
        for spread in [1.0_f64, 1.8] {
            let matrix = scale_rows(matrix.clone(), |row| spread.powi(row as i32));
            let plain = inverse_root(&matrix * matrix.transpose()).unwrap() * &matrix;
            assert!((nearest_orthogonal(matrix).unwrap() - plain).amax() < 1e-6);
        }
        assert!(nearest_orthogonal(matrix.select_rows(&[0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11])).is_err());
        assert!(nearest_orthogonal(DMatrix::zeros(8, 8)).is_err());
    }
}
