//! Whether a fit's answer is determined: any rotation of two Gaussian sources fits as well as any other.

use crate::{
    algebra::unit_rows,
    parzen::Density,
    tiles::{Tiles, Working},
};
use nalgebra::DMatrix;

/// The kernel width of the test, for outputs of unit variance.
const BANDWIDTH: f64 = 0.2;
const FEW_SAMPLES: usize = 2048;

/// The outputs, of `parts` real rows each, that are no further from Gaussian than fitted noise would be. One alone is
/// determined by the others, and is not listed.
pub fn gaussian_outputs<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>, parts: usize) -> Vec<usize> {
    let unmixing = unit_rows(unmixing.clone()) * ((parts as f64).sqrt() / BANDWIDTH);
    let among = |part: &Tiles<W>| {
        // On noise the statistic has a few degrees of freedom of its own, and gains more from each that was fitted.
        let fitted = data.rows() as f64 * part.samples() as f64 / data.samples() as f64;
        let limit = (20.0 + 3.0 * fitted) / (2.0 * part.samples() as f64);
        // A spike narrower than the kernel would pass for the kernel's own Gaussian.
        let is_gaussian = |row: &Density| row.variance() > 0.3 / BANDWIDTH.powi(2) && row.negentropy() < limit;
        let densities = Density::of_outputs(part, &unmixing);
        let outputs =
            (0..densities.len() / parts).filter(|output| densities[output * parts..][..parts].iter().all(is_gaussian));
        Some(outputs.collect::<Vec<_>>()).filter(|outputs| outputs.len() >= 2)
    };
    // A few samples clear most recordings.
    let is_clear = data.samples() > 2 * FEW_SAMPLES && among(&data.thinned(FEW_SAMPLES)).is_none();
    if is_clear { Vec::new() } else { among(data).unwrap_or_default() }
}
