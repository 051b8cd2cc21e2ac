//! Whether a fit's answer is determined: any rotation of two Gaussian sources fits as well as any other.

use crate::{
    algebra::unit_rows,
    parzen::Density,
    tiles::{Tiles, Working},
};
use nalgebra::DMatrix;

/// The kernel width of the test, for outputs of unit variance.
const BANDWIDTH: f64 = 0.2;

/// Whether two or more outputs, of `parts` real rows each, are no further from Gaussian than fitted noise would be.
pub fn has_two_gaussians<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>, parts: usize) -> bool {
    let unmixing = unit_rows(unmixing.clone()) * ((parts as f64).sqrt() / BANDWIDTH);
    let among = |part: &Tiles<W>| {
        // On noise the statistic has a few degrees of freedom of its own, and gains more from each that was fitted.
        let fitted = data.rows() as f64 * part.samples() as f64 / data.samples() as f64;
        let limit = (20.0 + 3.0 * fitted) / (2.0 * part.samples() as f64);
        let densities = Density::of_outputs(part, &unmixing);
        densities
            .chunks(parts)
            .filter(|rows| rows.iter().all(|row| row.variance() > 0.3 / BANDWIDTH.powi(2) && row.negentropy() < limit))
            .count()
            >= 2
    };
    // A few samples clear most recordings.
    let few = 2048;
    (data.samples() <= 2 * few || among(&data.thinned(few))) && among(data)
}
