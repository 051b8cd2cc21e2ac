//! The loss `sum_i H(y_i) / (1 - smoothing) - log |det W| + RIDGE |W|² / 2`.

use crate::{
    algebra::log_determinant,
    methods::{
        lbfgs::{Curvature, Objective, Slope},
        scores::statistics,
    },
    parzen::Density,
    tiles::{Tiles, Working},
};
use nalgebra::DMatrix;

/// Keeps the kernels of discrete sources from narrowing without end.
const RIDGE: f64 = 1e-4;
/// How many iterations share one measurement of the curvature, which costs as much as the gradient.
const CURVATURE_LIFE: usize = 4;

pub struct MutualInformation<'a, W> {
    data: &'a Tiles<W>,
    /// For a Gaussian source, the kernel's share of the smoothed variance.
    smoothing: f64,
    densities: Vec<Density>,
    /// The mean square of output j, weighted by the squared scores of output i, over the squared length of row j.
    spreads: DMatrix<f64>,
    slopes_taken: usize,
}

impl<'a, W: Working> MutualInformation<'a, W> {
    pub fn new(data: &'a Tiles<W>, smoothing: f64) -> Self {
        Self { data, smoothing, densities: Vec::new(), spreads: DMatrix::zeros(0, 0), slopes_taken: 0 }
    }
}

impl<W: Working> Objective for MutualInformation<'_, W> {
    fn loss(&mut self, unmixing: &DMatrix<f64>) -> f64 {
        self.densities = Density::of_outputs(self.data, unmixing);
        let entropy: f64 = self.densities.iter().map(Density::entropy).sum();
        entropy / (1.0 - self.smoothing) - log_determinant(unmixing) + RIDGE * unmixing.norm_squared() / 2.0
    }

    fn slope(&mut self, unmixing: &DMatrix<f64>) -> Slope {
        let (size, smoothing) = (unmixing.nrows(), self.smoothing);
        let scores: Vec<_> = self.densities.iter().map(Density::scores).collect();
        let with_squares = self.slopes_taken.is_multiple_of(CURVATURE_LIFE);
        self.slopes_taken += 1;
        let found =
            statistics(self.data, unmixing, with_squares, &|output, row, len| [scores[output].apply(row, len), 0.0]);
        let gram = unmixing * unmixing.transpose();
        if with_squares {
            let relative =
                |row, column, squares| squares / f64::max(found.means[(row, 0)], 1e-300) / gram[(column, column)];
            self.spreads = found.squares.map_with_location(relative);
        }

        // At the best kernel width, the mean slope of the scores is the smoothing.
        let raw = |row, column| {
            (smoothing / (1.0 - smoothing) * self.spreads[(row, column)] + RIDGE) * gram[(column, column)]
        };
        let blocks = DMatrix::from_fn(size, size, |row, column| {
            if row == column {
                return 2.0 * (smoothing + RIDGE * gram[(row, row)]);
            }
            raw(row, column) * f64::max(1.0, 1.05 / (raw(row, column) * raw(column, row)).sqrt())
        });
        let gradient =
            found.cross * unmixing.transpose() / (1.0 - smoothing) - DMatrix::identity(size, size) + gram * RIDGE;
        Slope { gradient, curvature: Curvature::Blocks(blocks), new_loss: None }
    }

    fn residual(&self, gradient: &DMatrix<f64>, direction: &DMatrix<f64>) -> f64 {
        self.data.samples() as f64 * gradient.dot(direction) / gradient.nrows() as f64
    }

    fn rounding(&self) -> f64 {
        W::epsilon().as_f64() * self.data.rows() as f64
    }

    /// No row takes on more than half its own length of another.
    fn first_step(&self, unmixing: &DMatrix<f64>, direction: &DMatrix<f64>) -> f64 {
        let lengths: Vec<f64> = unmixing.row_iter().map(|row| row.norm()).collect();
        let largest = direction.map_with_location(|row, column, share| share * lengths[column] / lengths[row]).amax();
        f64::min(1.0, 0.5 / largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{methods::lbfgs::assert_gradient_matches, whitening::tests::white_tiles};

    #[test]
    fn the_gradient_matches_finite_differences() {
        let direction = DMatrix::from_fn(3, 3, |row, column| ((row + 5 * column * column) as f64).cos());
        let unmixing = DMatrix::identity(3, 3) * 3.0 + direction.transpose();
        assert_gradient_matches(&mut MutualInformation::new(&white_tiles(), 0.1), &unmixing, &direction);
    }
}
