//! Picard: the likelihood of sources whose log-density is `-log cosh`, or its sub-Gaussian counterpart.

use super::{
    fastica,
    lbfgs::{Curvature, Objective, Slope, minimize},
    scores::{Statistics, contrast_score, statistics},
};
use crate::{
    Contrast, PicardConfig, Status,
    algebra::{log_determinant, nearest_unitary, scale_rows},
    progress::{Goal, Monitor},
    tiles::{Tiles, Working},
};
use itl_core::Result;
use nalgebra::{DMatrix, DVector};

/// The least eigenvalue that the preconditioner may have.
const LEAST_CURVATURE: f64 = 0.01;
/// A source on the border between the two kinds would change sides for ever.
const MOST_SIGN_CHANGES: usize = 20;

pub fn separate<W: Working>(
    data: &Tiles<W>,
    start: Option<DMatrix<f64>>,
    config: PicardConfig,
    tolerance: f64,
    monitor: &mut Monitor,
) -> Result<(DMatrix<f64>, Status)> {
    let start = match start {
        Some(start) if config.orthogonal => nearest_unitary(&start)?,
        Some(start) => start,
        None => fastica::warm_start(data, monitor),
    };
    Ok(minimize(&mut Likelihood::new(data, config), start, Goal::within(tolerance), monitor))
}

struct Likelihood<'a, W> {
    data: &'a Tiles<W>,
    config: PicardConfig,
    /// One for a super-Gaussian source, minus one for a sub-Gaussian one.
    signs: DVector<f64>,
    sign_changes: Vec<usize>,
    /// One pass gives the loss and its derivatives, since the first step tried is nearly always taken.
    last: Option<Statistics>,
}

impl<'a, W: Working> Likelihood<'a, W> {
    fn new(data: &'a Tiles<W>, config: PicardConfig) -> Self {
        Self { data, config, signs: DVector::repeat(data.rows(), 1.0), sign_changes: vec![0; data.rows()], last: None }
    }

    /// The weight of the Gaussian term, without which `+log cosh` would be no density. Rotations do not change it.
    fn gaussian_weight(&self) -> f64 {
        f64::from(self.config.extended && !self.config.orthogonal)
    }

    fn loss_from(&self, found: &Statistics, unmixing: &DMatrix<f64>) -> f64 {
        let volume = if self.config.orthogonal { 0.0 } else { log_determinant(unmixing) };
        self.signs.dot(&found.means.column(1)) + self.gaussian_weight() * unmixing.norm_squared() / 2.0 - volume
    }
}

impl<W: Working> Objective for Likelihood<'_, W> {
    fn loss(&mut self, unmixing: &DMatrix<f64>) -> f64 {
        let score = |_, row: &mut _, len| contrast_score(Contrast::LogCosh, row, len);
        let found = statistics(self.data, unmixing, !self.config.orthogonal, &score);
        let loss = self.loss_from(&found, unmixing);
        self.last = Some(found);
        loss
    }

    fn slope(&mut self, unmixing: &DMatrix<f64>) -> Slope {
        let found = self.last.take().expect("the loss comes first");
        let (size, slopes) = (unmixing.nrows(), found.means.column(0));
        let (moments, covariance) = (&found.cross * unmixing.transpose(), unmixing * unmixing.transpose());

        let mut has_changed = false;
        for (row, (sign, changes)) in self.signs.iter_mut().zip(&mut self.sign_changes).enumerate() {
            let is_wrong = *sign * (slopes[row] * covariance[(row, row)] - moments[(row, row)]) < 0.0;
            if self.config.extended && is_wrong && *changes < MOST_SIGN_CHANGES {
                (*sign, *changes, has_changed) = (-*sign, *changes + 1, true);
            }
        }
        let new_loss = has_changed.then(|| self.loss_from(&found, unmixing));
        let moments = scale_rows(moments, |row| self.signs[row]);

        if self.config.orthogonal {
            let stability = |row: usize| self.signs[row] * slopes[row] - moments[(row, row)];
            let plane = |row, column| f64::max((stability(row) + stability(column)) / 2.0, LEAST_CURVATURE);
            let curvature = Curvature::Planes(DMatrix::from_fn(size, size, plane));
            return Slope { gradient: (&moments - moments.transpose()) / 2.0, curvature, new_loss };
        }
        let raw = found.squares.map_with_location(|row, column, squares| {
            let variance = covariance[(column, column)];
            self.signs[row] * (variance - squares) + self.gaussian_weight() * variance
        });
        let blocks = raw.map_with_location(|row, column, own| {
            let other = raw[(column, row)];
            let least_eigenvalue = (own + other - (own - other).hypot(2.0)) / 2.0;
            if row == column { own + 1.0 } else { own + (LEAST_CURVATURE - least_eigenvalue).max(0.0) }
        });
        let gradient = moments + covariance * self.gaussian_weight() - DMatrix::identity(size, size);
        Slope { gradient, curvature: Curvature::Blocks(blocks), new_loss }
    }

    fn residual(&self, gradient: &DMatrix<f64>, _: &DMatrix<f64>) -> f64 {
        gradient.amax()
    }

    fn rounding(&self) -> f64 {
        2.0 * W::epsilon().as_f64() * self.signs.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{methods::lbfgs::assert_gradient_matches, whitening::tests::white_tiles};

    #[test]
    fn gradients_match_finite_differences() {
        let direction = DMatrix::from_fn(3, 3, |row, column| ((row + 5 * column * column) as f64).cos());
        let skew = &direction - direction.transpose();
        for (orthogonal, extended) in [(true, true), (true, false), (false, true), (false, false)] {
            let data = white_tiles();
            let mut likelihood = Likelihood::new(&data, PicardConfig { orthogonal, extended });
            assert_gradient_matches(&mut likelihood, &skew.exp(), if orthogonal { &skew } else { &direction });
        }
    }
}
