//! Whether a fit's answer is determined: any rotation of two Gaussian sources fits as well as any other.

use crate::{
    algebra::unit_rows,
    parzen::Density,
    tiles::{Tiles, Working},
};
use nalgebra::DMatrix;

/// The kernel width of the test, for outputs of unit variance.
const BANDWIDTH: f64 = 0.2;
/// On noise, twice the negentropy of all samples is about chi-squared, with a few degrees of freedom of its own and
/// more for each source that was fitted. These two figures bound it.
const CHANCE: f64 = 20.0;
const CHANCE_A_SOURCE: f64 = 3.0;
/// An output with under this share of its variance in its density is a spike narrower than the kernel, which would pass
/// for the kernel's own Gaussian.
const LEAST_VARIANCE: f64 = 0.3;
/// So many samples clear most recordings.
const FEW_SAMPLES: usize = 2048;

/// The outputs, of `parts` real rows each, that are no further from Gaussian than fitted noise would be. One alone is
/// determined by the others, and is not listed.
pub fn gaussian_outputs<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>, parts: usize) -> Vec<usize> {
    let unmixing = unit_rows(unmixing.clone()) * ((parts as f64).sqrt() / BANDWIDTH);
    let among = |part: &Tiles<W>| {
        let fitted = data.rows() as f64 * part.samples() as f64 / data.samples() as f64;
        let limit = (CHANCE + CHANCE_A_SOURCE * fitted) / (2.0 * part.samples() as f64);
        let is_gaussian =
            |row: &Density| row.variance() > LEAST_VARIANCE / BANDWIDTH.powi(2) && row.negentropy() < limit;
        let densities = Density::of_outputs(part, &unmixing);
        let outputs =
            (0..densities.len() / parts).filter(|output| densities[output * parts..][..parts].iter().all(is_gaussian));
        Some(outputs.collect::<Vec<_>>()).filter(|outputs| outputs.len() >= 2)
    };
    let is_clear = data.samples() > 2 * FEW_SAMPLES && among(&data.thinned(FEW_SAMPLES)).is_none();
    if is_clear { Vec::new() } else { among(data).unwrap_or_default() }
}
