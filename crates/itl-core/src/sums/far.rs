//! Logarithms of sums that are too small for the lattice, or for an `f64`.

use super::{Gaussian, ln_sum_exp};
use crate::Samples;

/// The logarithm of the mean kernel of `sources` at each of `targets`.
pub fn ln_field(sources: Samples, targets: Samples, kernel: Gaussian) -> Vec<f64> {
    let (points, weights, total) = (sources.coordinates(), sources.weights(), sources.total_weight());
    let at = |target: &[f64]| {
        let square =
            |point: &[f64]| point.iter().zip(target).map(|(a, b)| ((a - b) / kernel.deviation).powi(2)).sum::<f64>();
        ln_sum_exp(
            points
                .chunks(target.len())
                .zip(weights.iter())
                .map(|(point, weight)| (weight / total).ln() - square(point) / 2.0),
        )
    };
    targets.coordinates().chunks(targets.dimension()).map(at).collect()
}

/// The logarithm of the mean kernel between two sets.
pub fn ln_mean(x: Samples, y: Samples, kernel: Gaussian) -> f64 {
    let (field, weights) = (ln_field(x, y, kernel), y.weights());
    ln_sum_exp(field.iter().zip(weights.iter()).map(|(field, weight)| field + weight.ln())) - y.total_weight().ln()
}
