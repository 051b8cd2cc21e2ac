//! Directions that hold only the rounding of a file, as the sum of average-referenced EEG does once it is an EDF.

use super::Whitening;
use crate::{
    algebra::{Field, eigen, scale_columns},
    signals::Source,
    tiles::spread_positions,
};
use itl_core::Result;
use nalgebra::{DMatrix, DVector};

/// A direction is rounding if that explains this share of its variance.
const ROUNDING_SHARE: f64 = 0.8;
/// A channel whose deviation spans fewer steps than this is a discrete signal, not a rounded one.
const LEAST_STEPS: f64 = 4.0;
/// The differences of neighbouring samples that show a channel's step.
const DIFFERENCES: usize = 1024;
/// Those that bound it.
const FEW_DIFFERENCES: usize = 24;
/// The channels' sum is taken for a reference if every other direction has this many times its variance. Real EEG
/// rounded to 0.1 µV has over 200; by chance a mixing of `LEAST_REFERENCED` channels has it less than once in 10 000.
const REFERENCE_GAP: f64 = 30.0;
const LEAST_REFERENCED: usize = 5;

impl<F: Field> Whitening<F> {
    /// Drops the directions that rounding explains, from a map of real signals whose channels have these `deviations`.
    pub(super) fn drop_rounding(&mut self, source: &dyn Source, deviations: &[f64]) -> Result<()> {
        let forward = self.forward.map(F::real);
        let sum =
            self.vanishing_sum()?.map_or_else(|| DMatrix::zeros(self.rank, self.rank), |sum| &sum * sum.transpose());
        let noise = |forward: DMatrix<f64>, step: &dyn Fn(usize) -> f64| {
            let own = scale_columns(forward, |channel| step(channel) / 12_f64.sqrt());
            // Channels that lay on the grid before a reference was taken from them all have one and the same error.
            let shared = own.column_sum();
            &own * own.transpose() + &shared * shared.transpose() + &sum
        };
        let (gains, largest) = (&self.moments.units.gains, |channel: usize| deviations[channel] / LEAST_STEPS);
        // A bound on the steps clears most recordings, and spares the search for their grids.
        let bound = |channel| largest(channel).min(step_bound(source, channel) * gains[channel]);
        if noise(forward.abs(), &bound).trace() < ROUNDING_SHARE {
            return Ok(());
        }
        let found = |channel| Some(step(source, channel) * gains[channel]).filter(|&step| step < largest(channel));
        let noise = noise(forward, &|channel| found(channel).unwrap_or(0.0));
        if noise.trace() < ROUNDING_SHARE {
            return Ok(());
        }
        let (shares, axes) = eigen(noise)?;
        let dropped = shares.iter().filter(|&&share| share > ROUNDING_SHARE).count();
        if (1..self.rank).contains(&dropped) {
            self.rank -= dropped;
            self.keep(&axes.columns(dropped, self.rank).map(F::from_real));
        }
        Ok(())
    }

    /// The white direction of the channels' sum, if that all but vanishes. This shows even after a filter hid the grid.
    fn vanishing_sum(&self) -> Result<Option<DVector<f64>>> {
        if !self.forward.is_square() || self.rank < LEAST_REFERENCED {
            return Ok(None);
        }
        let loadings: DMatrix<f64> = self.loadings().map(F::real);
        let (sum, next) = (loadings.row_sum_tr(), eigen(loadings.tr_mul(&loadings))?.0[self.rank - 2]);
        Ok(sum.try_normalize(0.0).filter(|_| REFERENCE_GAP * sum.norm_squared() < next * self.rank as f64))
    }
}

/// The sizes of at most `count` differences of a channel's neighbouring samples, and the largest value among them.
fn differences(source: &dyn Source, channel: usize, count: usize) -> (Vec<f64>, f64) {
    let mut peak = 0.0;
    let difference = |at| {
        let value = source.recorded_value(channel, at);
        peak = value.abs().max(peak);
        (source.recorded_value(channel, at + 1) - value).abs()
    };
    (spread_positions(source.shape().1 - 1, count).map(difference).collect(), peak)
}

/// What the spacing of a channel's grid cannot exceed: the least of a few differences that is more than rounding.
fn step_bound(source: &dyn Source, channel: usize) -> f64 {
    let (differences, peak) = differences(source, channel, FEW_DIFFERENCES);
    differences.into_iter().filter(|&size| size > 4.0 * f64::from(f32::EPSILON) * peak).fold(f64::INFINITY, f64::min)
}

/// The spacing of the grid that a channel's values lie on, or zero.
fn step(source: &dyn Source, channel: usize) -> f64 {
    let (mut differences, peak) = differences(source, channel, DIFFERENCES);
    differences.sort_unstable_by_key(|size| size.to_bits());
    // The values may have passed through single precision.
    let found = [source.precision(), f32::EPSILON.into()].into_iter().find_map(|precision: f64| {
        let gaps = || differences.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 4.0 * precision * peak);
        let least = gaps().reduce(f64::min)?;
        let multiples: Vec<f64> = gaps().map(|gap| gap / least).filter(|&multiple| multiple < 4.5).collect();
        // Twelve gaps fit a grid by chance once in 100 000.
        let fits = multiples.len() >= 12 && multiples.iter().all(|multiple| (multiple - multiple.round()).abs() < 0.2);
        fits.then_some(least)
    });
    found.unwrap_or(0.0)
}
