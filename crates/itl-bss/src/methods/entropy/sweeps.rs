//! A search over the whole turn of pairs of outputs, which frees sources that FastICA's one contrast cannot see.

use super::links::linked_pairs;
use crate::{
    algebra::{pairs, rotate_rows},
    parzen::{Density, Histogram, Scratch},
    progress::Monitor,
    tiles::{Row, Tiles, Working},
};
use itl_core::vectorized;
use nalgebra::DMatrix;
use std::f64::consts::FRAC_PI_2;

const SAMPLES: usize = 2000;
const MOST_SWEEPS: usize = 4;
/// What a turn must gain to be more than chance, in nats over all samples.
const LEAST_GAIN: f64 = 3.0;
/// A sweep ends after so many pairs in a row that no turn improves. The strongest links come first.
const PATIENCE: usize = 8;
/// Up to this many outputs have few ways out of a local minimum, and few pairs. They get a thorough search: twice the
/// angles, any gain, and also the pairs that may be mixtures of many, which show no link.
const FEW: usize = 8;
/// So do up to this many, if FastICA has left them all looking like mixtures.
const MOST_MIXTURES: usize = 20;
/// An output may be such a mixture if its negentropy is under this, in nats. A Laplace source has 0.04.
const MIXTURE_NEGENTROPY: f64 = 0.02;

/// Turns pairs of rows of `unmixing` wherever that lowers the entropy. Returns whether a turn gained more than chance.
pub fn rotate_pairs<W: Working>(data: &Tiles<W>, unmixing: &mut DMatrix<f64>, monitor: &mut Monitor) -> bool {
    let (mut outputs, size) = (data.thinned(SAMPLES).into_owned(), unmixing.nrows());
    outputs.transform(unmixing);
    let (mut scratch, mut has_gained) = (Scratch::new(), false);
    let is_thorough =
        size <= FEW || size <= MOST_MIXTURES && (0..size).all(|row| is_mixture(&outputs, row, &mut scratch));
    let (angles, least_gain, patience) = if is_thorough { (8, 0.0, usize::MAX) } else { (4, LEAST_GAIN, PATIENCE) };
    // For each output, the sweep after the one in which it last moved. Pairs that have not moved need no second look.
    let mut unsettled_until = vec![0; size];
    for sweep in 0..MOST_SWEEPS {
        let mut failures = 0;
        for pair @ (first, second) in suspects(&outputs, is_thorough, &mut scratch, monitor) {
            if failures == patience || unsettled_until[first].max(unsettled_until[second]) < sweep {
                continue;
            }
            let (gain, (sine, cosine)) = best_turn(&outputs, pair, angles, &mut scratch);
            failures = if gain > least_gain { 0 } else { failures + 1 };
            if failures > 0 {
                continue;
            }
            rotate_rows(unmixing, pair, cosine, sine);
            for tile in &mut outputs.0 {
                let turned = [(cosine, sine), (-sine, cosine)].map(|shares| blend(&tile.rows, pair, shares));
                [tile.rows[first], tile.rows[second]] = turned;
            }
            (unsettled_until[first], unsettled_until[second]) = (sweep + 1, sweep + 1);
            has_gained |= gain > LEAST_GAIN;
        }
        if !unsettled_until.contains(&(sweep + 1)) {
            break;
        }
    }
    has_gained
}

/// The pairs that are worth a turn.
fn suspects<W: Working>(
    outputs: &Tiles<W>,
    is_thorough: bool,
    scratch: &mut Scratch<W>,
    monitor: &mut Monitor,
) -> Vec<(usize, usize)> {
    let size = outputs.rows();
    let mut suspects = if size == 2 { vec![(0, 1)] } else { linked_pairs(outputs, monitor) };
    if is_thorough && size > 2 {
        let mixtures = Vec::from_iter((0..size).map(|row| is_mixture(outputs, row, scratch)));
        let is_suspect = |pair: &(usize, usize)| mixtures[pair.0] && mixtures[pair.1] || suspects.contains(pair);
        suspects = pairs(size).filter(is_suspect).collect();
    }
    suspects
}

fn is_mixture<W: Working>(outputs: &Tiles<W>, row: usize, scratch: &mut Scratch<W>) -> bool {
    density(outputs, (row, row), (1.0, 0.0), scratch).negentropy() < MIXTURE_NEGENTROPY
}

/// The greatest gain in nats among so many `angles` in a quarter turn, after which the same two outputs come back, and
/// the sine and the cosine of its angle.
fn best_turn<W: Working>(
    outputs: &Tiles<W>,
    pair: (usize, usize),
    angles: u8,
    scratch: &mut Scratch<W>,
) -> (f64, (f64, f64)) {
    let mut entropy_at = |(sine, cosine): (f64, f64)| -> f64 {
        let shares = [(cosine, sine), (-sine, cosine)];
        shares.into_iter().map(|shares| density(outputs, pair, shares, scratch).entropy()).sum()
    };
    let unturned = entropy_at((0.0, 1.0));
    let turns = (1..angles).map(|step| (FRAC_PI_2 * f64::from(step) / f64::from(angles)).sin_cos());
    let gains = turns.map(|turn| ((unturned - entropy_at(turn)) * outputs.samples() as f64, turn));
    gains.fold((0.0, (0.0, 1.0)), |best, next| if next.0 > best.0 { next } else { best })
}

fn density<W: Working>(
    outputs: &Tiles<W>,
    pair: (usize, usize),
    shares: (f64, f64),
    scratch: &mut Scratch<W>,
) -> Density {
    let mut histogram = Histogram::new();
    outputs.0.iter().for_each(|tile| histogram.add(&blend(&tile.rows, pair, shares), tile.len, scratch));
    Density::new([&histogram].into_iter(), outputs.samples())
}

fn blend<W: Working>(rows: &[Row<W>], (first, second): (usize, usize), shares: (f64, f64)) -> Row<W> {
    let (mut blend, shares) = (rows[first].clone(), (W::of(shares.0), W::of(shares.1)));
    vectorized!(_ => for (value, &other) in blend.iter_mut().zip(rows[second].iter()) {
        *value = shares.0 * *value + shares.1 * other;
    });
    blend
}
