//! Means of a kernel over the differences `x[i] - y[i]`, with the weights of `x`.

use super::{Profile, exp_ratio};
use crate::dsp::simd::{Select, Simd, SimdBase, Vector, constant, exp, load_padded};
use crate::estimators::samples::BLOCK;
use crate::estimators::slices::sum;
use crate::{Samples, parallel, vectorized};

/// Below this exponent `1 - exp(-x)` would lose more than a digit, and is summed as a series.
const SERIES_BELOW: f64 = 0.05;

/// The mean of the kernel.
pub fn mean(x: Samples, y: Samples, profile: Profile) -> f64 {
    mean_of::<false>(x, y, profile)
}

/// The mean of one less the kernel, which keeps its digits when the differences are small.
pub fn mean_shortfall(x: Samples, y: Samples, profile: Profile) -> f64 {
    mean_of::<true>(x, y, profile)
}

fn mean_of<const SHORTFALL: bool>(x: Samples, y: Samples, profile: Profile) -> f64 {
    const PIECE: usize = 128 * BLOCK;
    let of_block = |(x, y): (Samples, Samples)| {
        let (first, second) = (x.coordinates(), y.coordinates());
        let weights = x.weights();
        let mut squares: Vec<f64> = first.iter().zip(second.iter()).map(|(a, b)| (a - b) * (a - b)).collect();
        if x.dimension() > 1 {
            squares = squares.chunks_exact(x.dimension()).map(|parts| parts.iter().sum()).collect();
        }
        vectorized!(simd => block_sum::<_, SHORTFALL>(simd, &squares, &weights, profile))
    };
    let of_piece = |(x, y): (Samples, Samples)| x.chunks(BLOCK).zip(y.chunks(BLOCK)).map(of_block).sum::<f64>();
    sum(&parallel::map(x.chunks(PIECE).zip(y.chunks(PIECE)), of_piece)) / x.total_weight()
}

#[inline(always)]
fn block_sum<S: Simd, const SHORTFALL: bool>(simd: S, squares: &[f64], weights: &[f64], profile: Profile) -> f64 {
    let lanes = Vector::<f64, S>::LEN;
    let mut sum: Vector<f64, S> = constant(simd, 0.0);
    for at in (0..squares.len()).step_by(lanes) {
        let exponent = profile.exponent(load_padded::<S, Vector<f64, S>>(simd, &squares[at..], 0.0));
        let mut term = exp(exponent);
        if SHORTFALL {
            term = exponent.simd_gt(-SERIES_BELOW).select(-exponent * exp_ratio(exponent), -term + 1.0);
        }
        sum += term * load_padded::<S, Vector<f64, S>>(simd, &weights[at..], 0.0);
    }
    sum.reduce_sum()
}
