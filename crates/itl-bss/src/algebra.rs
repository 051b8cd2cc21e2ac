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
    let (values, vectors) = eigen(matrix)?;
    if values.min() <= 1e-14 * values.max() {
        return Err(degenerate());
    }
    Ok(&vectors * scale_rows(vectors.adjoint(), |row| values[row].sqrt().recip()))
}

/// The unitary matrix nearest to the square `matrix`.
pub fn nearest_unitary<F: Field>(matrix: &DMatrix<F>) -> Result<DMatrix<F>> {
    Ok(inverse_root(matrix * matrix.adjoint())? * matrix)
}

pub fn inverse<F: Field>(matrix: &DMatrix<F>) -> Result<DMatrix<F>> {
    matrix.clone().lu().try_inverse().ok_or_else(degenerate)
}

/// The logarithm of the determinant's magnitude, which itself would overflow.
pub fn log_determinant(matrix: &DMatrix<f64>) -> f64 {
    matrix.clone().lu().u().diagonal().iter().map(|pivot| pivot.abs().ln()).sum()
}

pub fn scale_rows<F: Field>(mut matrix: DMatrix<F>, factor: impl Fn(usize) -> f64) -> DMatrix<F> {
    matrix.row_iter_mut().enumerate().for_each(|(index, mut row)| row.scale_mut(factor(index)));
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
