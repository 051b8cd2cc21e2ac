//! The loss that the default descends. With `C` the covariance of the outputs `y = W z`, it is
//!
//! ```text
//! (1 - g) (sum_i H(y_i) / (1 - smoothing) + ridge |W|² / 2)  +  g sum_i log(C_ii) / 2  -  log |det W|
//! ```
//!
//! The second term is the entropy that Gaussian outputs would have. It too is least for independent sources.

use super::anchors::Anchors;
use crate::{
    algebra::{log_determinant, scale_rows},
    methods::{
        lbfgs::{Curvature, Objective, Slope},
        scores::statistics,
    },
    parzen::Density,
    tiles::{Tiles, Working},
};
use nalgebra::DMatrix;

/// How many iterations share one measurement of the curvature, which costs as much as the gradient.
const CURVATURE_LIFE: usize = 8;

/// The least geometric mean of the diagonal of a block, which at one would be singular.
const LEAST_MARGIN: f64 = 1.1;

/// The weights in the loss.
#[derive(Clone, Copy)]
pub struct Balance {
    /// For a Gaussian source, the kernel's share of the smoothed variance.
    pub smoothing: f64,
    /// Keeps the kernels of discrete and sparse sources from narrowing without end.
    pub ridge: f64,
    /// `g`. A learnt density has flat tails, in which one source's bursts could hide in another at no cost.
    pub gaussian_share: f64,
}

pub struct MutualInformation<'a, W> {
    data: &'a Tiles<W>,
    covariance: DMatrix<f64>,
    balance: Balance,
    anchors: Option<&'a Anchors>,
    densities: Vec<Density>,
    /// The mean square of output j, weighted by the squared scores of output i, over the squared length of row j.
    spreads: DMatrix<f64>,
    slopes_taken: usize,
}

impl<'a, W: Working> MutualInformation<'a, W> {
    pub fn new(data: &'a Tiles<W>, balance: Balance, anchors: Option<&'a Anchors>) -> Self {
        let covariance = data.covariance();
        Self {
            data,
            covariance,
            balance,
            anchors,
            densities: Vec::new(),
            spreads: DMatrix::zeros(0, 0),
            slopes_taken: 0,
        }
    }
}

impl<W: Working> Objective for MutualInformation<'_, W> {
    fn loss(&mut self, unmixing: &DMatrix<f64>) -> f64 {
        let Balance { smoothing, ridge, gaussian_share } = self.balance;
        self.densities = Density::of_outputs(self.data, unmixing);
        let entropy: f64 = self.densities.iter().map(Density::entropy).sum();
        let learnt = entropy / (1.0 - smoothing) + ridge * unmixing.norm_squared() / 2.0;
        let variances = (unmixing * &self.covariance).component_mul(unmixing).column_sum();
        let gaussian = variances.map(f64::ln).sum() / 2.0;
        let pull = self.anchors.map_or(0.0, |anchors| anchors.loss(unmixing));
        (1.0 - gaussian_share) * learnt + gaussian_share * gaussian - log_determinant(unmixing) + pull
    }

    fn slope(&mut self, unmixing: &DMatrix<f64>) -> Slope {
        let (Balance { smoothing, ridge, gaussian_share }, size) = (self.balance, unmixing.nrows());
        let scores: Vec<_> = self.densities.iter().map(Density::scores).collect();
        let with_squares = self.slopes_taken.is_multiple_of(CURVATURE_LIFE);
        self.slopes_taken += 1;
        let score = |output: usize, row: &mut _, len| [scores[output].apply(row, len), 0.0];
        let found = statistics(self.data, unmixing, with_squares, &score);
        let (gram, covariance) = (unmixing * unmixing.transpose(), unmixing * &self.covariance * unmixing.transpose());
        if with_squares {
            self.spreads = found.squares.map_with_location(|row, column, squares| {
                let weighted = squares / found.means[(row, 0)].max(f64::MIN_POSITIVE);
                // Under heavy tails a few samples decide that mean, and the next step changes their scores. Without
                // the floor of independent outputs, Cauchy sources take twice the iterations.
                weighted.max(covariance[(column, column)]) / gram[(column, column)]
            });
        }

        // At the best kernel width, the mean slope of the scores is the smoothing.
        let raw = self.spreads.map_with_location(|row, column, spread| {
            let learnt = (smoothing / (1.0 - smoothing) * spread + ridge) * gram[(column, column)];
            (1.0 - gaussian_share) * learnt + gaussian_share * covariance[(column, column)] / covariance[(row, row)]
        });
        let blocks = raw.map_with_location(|row, column, own| {
            if row == column {
                return 2.0 * (1.0 - gaussian_share) * (smoothing + ridge * gram[(row, row)]);
            }
            own * f64::max(1.0, LEAST_MARGIN / (own * raw[(column, row)]).sqrt())
        });
        let learnt = found.cross * unmixing.transpose() / (1.0 - smoothing) + gram * ridge;
        let gaussian = scale_rows(covariance.clone(), |row| covariance[(row, row)].recip());
        let mut gradient = learnt * (1.0 - gaussian_share) + gaussian * gaussian_share - DMatrix::identity(size, size);
        if let Some(anchors) = self.anchors {
            gradient += anchors.gradient(unmixing);
        }
        Slope { gradient, curvature: Curvature::Blocks(blocks), new_loss: None }
    }

    fn residual(&self, gradient: &DMatrix<f64>, direction: &DMatrix<f64>) -> f64 {
        self.data.samples() as f64 * gradient.dot(direction) / gradient.len() as f64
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
        let balance = Balance { smoothing: 0.1, ridge: 0.01, gaussian_share: 0.3 };
        let anchors = Anchors { rows: (&direction - direction.transpose()).exp(), weight: 0.5 };
        assert_gradient_matches(
            &mut MutualInformation::new(&white_tiles(), balance, Some(&anchors)),
            &unmixing,
            &direction,
        );
    }
}
