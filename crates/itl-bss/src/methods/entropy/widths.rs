//! The length of each row, and so each source's kernel width, before a descent.
//!
//! At the least loss, the kernel's variance times the Fisher information of the smoothed density equals the smoothing
//! plus the ridge's share. Both sides are nearly powers of the length, so secant steps on their logarithms get there in
//! two passes, where the descent would take half a dozen iterations.

use super::objective::Balance;
use crate::{
    algebra::scale_rows,
    parzen::Density,
    tiles::{TILE, Tiles, Working},
};
use nalgebra::DMatrix;

const SAMPLES: usize = 5 * TILE;
const ROUNDS: usize = 2;
/// The power of the length by which the information falls: 1 for a density with edges, and 2 for a smooth one.
const USUAL_POWER: f64 = 1.5;
const POWERS: (f64, f64) = (0.8, 2.5);
/// The most that a round changes the logarithm of a length.
const LONGEST_STEP: f64 = 1.0;

/// `unmixing`, with its rows at about the lengths that suit `balance`.
pub fn with_best_widths<W: Working>(data: &Tiles<W>, mut unmixing: DMatrix<f64>, balance: Balance) -> DMatrix<f64> {
    let excerpt = data.thinned(SAMPLES);
    // For each row, the last step and the excess that called for it.
    let mut last = vec![(0.0, 0.0); unmixing.nrows()];
    for _ in 0..ROUNDS {
        for (row, density) in Density::of_outputs(&excerpt, &unmixing).iter().enumerate() {
            let wanted =
                balance.smoothing + (1.0 - balance.smoothing) * balance.ridge * unmixing.row(row).norm_squared();
            let (excess, (step, last_excess)) = ((density.information() / wanted).ln(), last[row]);
            let power =
                if step == 0.0 { USUAL_POWER } else { ((last_excess - excess) / step).clamp(POWERS.0, POWERS.1) };
            let step = Some(excess / power).filter(|step| step.is_finite()).unwrap_or(0.0);
            last[row] = (step.clamp(-LONGEST_STEP, LONGEST_STEP), excess);
        }
        unmixing = scale_rows(unmixing, |row| last[row].0.exp());
    }
    unmixing
}
