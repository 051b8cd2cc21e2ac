//! Whether outputs with an open eye come from this constellation, and not from another.
//!
//! One with fewer points leaves some unused. One with more makes errors of a few sizes, where noise makes all sizes.

use super::slicer::Slicer;
use crate::block::{BLOCK, Block, Points, Reals, Row, count_from, parts, splat};
use itl_core::dsp::simd::{Select, Simd, SimdBase, SimdFloat, store};
use itl_core::vectorized;

/// The most points of a constellation.
const MOST_POINTS: usize = 4096;
/// The squared error, in half distances between points, within which an output counts as on its point.
const ON_POINT: f32 = 0.5;
/// Pairs of outputs on one point, over their expected number, are 1, or 2 if half of the points are unused. These are
/// the bounds for two points and for more. Two have no smaller constellation within them, and unscrambled data may
/// favour one by 7 to 1.
const MOST_PAIRS: [f32; 2] = [1.85, 1.45];
/// Errors of two sizes have a kurtosis of 1, and the noise of a narrow eye one of 2.3 or more.
const LEAST_KURTOSIS: f32 = 1.75;
/// The variances, in half distances squared, below which errors are too small for their kurtosis or their direction
/// to count.
const SLIGHT: [f32; 2] = [0.07, 0.1];
/// The most by which the errors' powers along a ring and across it may differ.
const MOST_IMBALANCE: f32 = 3.0;

/// Judges `count` outputs at unit power, of which `block` gives each block by its index.
pub fn fits_constellation(slicer: &Slicer, count: usize, block: &dyn Fn(usize) -> Block) -> bool {
    // The last count is of the outputs that are on no point.
    let mut counts = [0u16; MOST_POINTS + 1];
    let [mean, second, third, fourth, radial_mean, radial, tangential] =
        vectorized!(simd => sums(simd, slicer, (count, block), &mut counts)).map(|sum| sum / count as f32);

    let probabilities = slicer.constellation.probabilities();
    let order = probabilities.len() as f32;
    let (mut hits, mut pairs) = (0.0, 0.0);
    for (count, &probability) in counts.iter().map(|&count| f32::from(count)).zip(probabilities) {
        // The floor keeps one pair of rare points from deciding.
        (hits, pairs) = (hits + count, pairs + count * (count - 1.0) / (probability as f32).max(0.5 / order));
    }
    let most_pairs = if order == 2.0 { MOST_PAIRS[0] } else { MOST_PAIRS[1] + 3.0 * (2.0 * order).sqrt() / hits };
    let uses_all = pairs / (hits * (hits - 1.0)) < most_pairs;

    let variance = second - mean * mean;
    let kurtosis = (fourth - 4.0 * mean * third + 6.0 * mean * mean * second - 3.0 * mean.powi(4)) / variance.powi(2);
    let is_spread = variance < SLIGHT[0] || kurtosis > LEAST_KURTOSIS;
    // A finer circle, or one that spins, errs along the circle. Noise errs as much across it.
    let radial = radial - radial_mean * radial_mean;
    let is_round = tangential < SLIGHT[1].max(MOST_IMBALANCE * radial);
    // Rings of other sizes err across the circle. On a single ring that is fading.
    let has_rings = radial < SLIGHT[1].max(MOST_IMBALANCE * tangential) || slicer.is_real || !slicer.has_rings();
    uses_all && is_spread && is_round && has_rings
}

/// Counts the outputs on each point. Returns the sums of the first four powers of the outward error on the real axis,
/// of the radial error and its square, and of the square of the tangential one, all clipped at half a distance.
#[inline(always)]
fn sums<S: Simd>(
    simd: S,
    slicer: &Slicer,
    (count, block): (usize, &dyn Fn(usize) -> Block),
    counts: &mut [u16; MOST_POINTS + 1],
) -> [f32; 7] {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let mut sums = [zero; 7];
    for index in 0..count.div_ceil(BLOCK) {
        let (block, len, mut points) = (block(index), BLOCK.min(count - index * BLOCK), Row::default());
        for at in parts::<S>() {
            let outputs = Points::load(simd, &block, at);
            let decisions = slicer.decisions(simd, outputs);
            let scale = count_from(simd, at).simd_lt(len as f32).select(one * (1.0 / slicer.margin), zero);
            let error = outputs.minus(decisions).scale(scale);
            let is_on_point = error.norm_sqr().simd_lt(ON_POINT);
            store(is_on_point.select(slicer.indices(simd, decisions), one * MOST_POINTS as f32), &mut points, at);

            let polar = error.times(decisions.conj());
            let (radial, outward) = (clipped::<S>(polar.re), clipped::<S>(error.re * one.copysign(decisions.re)));
            let (square, tangential) = (outward * outward, clipped::<S>(polar.im));
            let terms =
                [outward, square, square * outward, square * square, radial, radial * radial, tangential * tangential];
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
        }
        for &point in &points[..len] {
            counts[((point + 0.5) as u32 as usize).min(MOST_POINTS)] += 1;
        }
    }
    let mut totals = [0.0; 7];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

#[inline(always)]
fn clipped<S: Simd>(values: Reals<S>) -> Reals<S> {
    values.max(-1.0).min(1.0)
}
