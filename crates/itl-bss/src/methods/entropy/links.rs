//! Which pairs of outputs depend on each other. One matrix product tests them all, where turning each would take long.
//!
//! An output `y` is wrapped onto a circle, at the angle `2 atan(y / RADIUS)`. Its features are the cosines and sines of
//! the first multiples of that angle, which are bounded whatever its tails. For two independent outputs, the number of
//! samples times the sum of the squared canonical correlations of their features is chi-squared.

use crate::{
    algebra::pairs,
    progress::Monitor,
    tiles::{Row, Tile, Tiles, Working, add_self_outer, mirrored},
    whitening::mean_and_covariance,
};
use itl_core::vectorized;
use nalgebra::{DMatrix, SMatrix};

/// In kernel widths.
const RADIUS: f64 = 3.5;
const FEATURES: usize = 4;
/// By how many of its deviations the statistic must exceed its mean.
const SIGNIFICANCE: f64 = 3.0;
/// Outliers and shared bursts link every pair. Only the strongest links are kept, so many for each output.
const MOST_LINKS: usize = 2;
/// Two groups of so many outputs are tested at a time, which bounds the memory.
const GROUP: usize = 32;

type Block = SMatrix<f64, FEATURES, FEATURES>;

/// The pairs of `outputs` that depend on each other, the strongest first.
pub fn linked_pairs<W: Working>(outputs: &Tiles<W>, monitor: &mut Monitor) -> Vec<(usize, usize)> {
    let size = outputs.rows();
    let (groups, mut statistics) = (size.div_ceil(GROUP).max(2), DMatrix::zeros(size, size));
    for (one, other) in pairs(groups) {
        let members = Vec::from_iter((0..size).filter(|output| [one, other].contains(&(output % groups))));
        let covariance = feature_covariance(outputs, &members);
        let block = |row, column| covariance.fixed_view::<FEATURES, FEATURES>(FEATURES * row, FEATURES * column);
        let whiteners = Vec::from_iter((0..members.len()).map(|member| whitener(block(member, member).into())));
        for (first, second) in pairs(members.len()) {
            let correlations = whiteners[first] * block(first, second) * whiteners[second].transpose();
            statistics[(members[first], members[second])] = outputs.samples() as f64 * correlations.norm_squared();
        }
        if groups > 2 {
            monitor.poll();
            if monitor.halt().is_some() {
                return Vec::new();
            }
        }
    }
    let freedom = (FEATURES * FEATURES) as f64;
    let least = freedom + SIGNIFICANCE * (2.0 * freedom).sqrt();
    let mut linked = Vec::from_iter(pairs(size).filter(|&pair| statistics[pair] > least));
    linked.sort_by(|&one, &other| statistics[other].total_cmp(&statistics[one]));
    linked.truncate(MOST_LINKS * size);
    linked
}

/// The matrix that whitens features of this covariance. The loading drops those that a discrete source leaves constant.
fn whitener(covariance: Block) -> Block {
    const LOADING: f64 = 1e-4;
    let factor = (covariance + Block::identity() * LOADING).cholesky();
    factor.and_then(|factor| factor.l().solve_lower_triangular(&Block::identity())).unwrap_or_else(Block::zeros)
}

fn feature_covariance<W: Working>(outputs: &Tiles<W>, members: &[usize]) -> DMatrix<f64> {
    let rows = FEATURES * members.len();
    let (mut features, mut sums) = (Tile::zeros(rows + 1, 0), DMatrix::zeros(rows + 1, rows + 1));
    for tile in &outputs.0 {
        features.len = tile.len;
        features.rows[rows].fill(W::ONE);
        for (features, &member) in features.rows.as_chunks_mut().0.iter_mut().zip(members) {
            write_features(&tile.rows[member], features);
        }
        features.rows.iter_mut().for_each(|row| row[tile.len..].fill(W::ZERO));
        add_self_outer(&features, &mut sums);
    }
    mean_and_covariance(&mirrored(sums), outputs.samples()).1
}

fn write_features<W: Working>(output: &Row<W>, features: &mut [Row<W>; FEATURES]) {
    let gain = W::of(RADIUS.recip());
    vectorized!(_ => for (at, &value) in output.iter().enumerate() {
        let tangent = value * gain;
        let share = W::of(2.0) / (W::ONE + tangent * tangent);
        let (cosine, sine) = (share - W::ONE, share * tangent);
        let mut multiple = (cosine, sine);
        for [cosines, sines] in features.as_chunks_mut().0 {
            (cosines[at], sines[at]) = multiple;
            multiple = (multiple.0 * cosine - multiple.1 * sine, multiple.1 * cosine + multiple.0 * sine);
        }
    });
}
