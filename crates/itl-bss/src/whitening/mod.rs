//! Finding the rank of a recording, and mapping it to uncorrelated signals of unit variance.

mod moments;
mod rounding;
mod symmetric;

pub use moments::{Moments, mean_and_covariance, out_of_range};
pub use symmetric::{symmetric_whitening, whiten};

use crate::{
    algebra::{Field, eigen, field_as_real, hermitian_covariance, inverse, scale_columns, scale_rows},
    signals::{RECORDING, Source},
    tiles::{Row, TILE, Tile, Tiles, Weights, Working, pieces_of},
};
use itl_core::{Error, Result, check, parallel, vectorized};
use nalgebra::DMatrix;

/// More channels than this are refused: each iteration decomposes a square matrix of that size.
const MOST_CHANNELS: usize = 1024;

/// A direction with less than this share of the strongest one's variance is rounding error.
const LEAST_VARIANCE: f64 = 1e-12;

/// A file's rounding is looked for if some direction has less than this share of a channel's variance.
const WEAK_VARIANCE: f64 = 0.01;

/// Channels are taken to be in other units if they are this much weaker than all stronger ones. A prefix is 1000.
const UNIT_GAP: f64 = 200.0;

/// Whitening that magnifies no direction of the channels by more than this keeps five digits in single precision.
const MILD_GAIN: f64 = 50.0;

/// That a recording has more samples than channels, and not too many of those.
pub fn check_shape(channels: usize, samples: usize) -> Result<()> {
    check::enough(RECORDING, samples, channels.saturating_add(1))?;
    check::within("the number of channels", channels, 1..=MOST_CHANNELS).map(drop)
}

/// A map from channels, in the units of `moments`, to white signals, and its way back.
pub struct Whitening<F> {
    pub moments: Moments,
    pub forward: DMatrix<F>,
    pub backward: DMatrix<F>,
    pub rank: usize,
}

impl<F: Field> Whitening<F> {
    /// Whitens every direction that the recording fills. `limit` is that of [`Moments::measure`].
    pub fn new(source: &dyn Source, limit: Option<f64>) -> Result<Self> {
        let (channels, samples) = (source.shape().0 / F::PARTS, source.shape().1);
        check_shape(channels, samples)?;
        let moments = Moments::measure(source, F::PARTS, limit)?;
        let covariance = hermitian_covariance::<F>(&moments.covariance);

        // The rank is that of the correlations, which the channels' units do not change.
        let (deviations, rounding): (Vec<f64>, Vec<f64>) = (0..channels)
            .map(|channel| {
                let deviation = covariance[(channel, channel)].real().max(0.0).sqrt();
                let offset: f64 =
                    (0..F::PARTS).map(|part| moments.recorded_mean(channel * F::PARTS + part).abs()).sum();
                let rounding = 2.0 * source.precision() * (1.0 + offset * moments.units.gains[channel] / deviation);
                if rounding < 1.0 { (deviation, rounding) } else { (0.0, 0.0) }
            })
            .unzip();
        let standardize = |channel: usize| if deviations[channel] > 0.0 { deviations[channel].recip() } else { 0.0 };
        let (values, vectors) = eigen(scale_columns(scale_rows(covariance, standardize), standardize))?;
        let noise = scale_rows(vectors.clone(), |channel| rounding[channel]);
        let filled = |&axis: &usize| values[axis] > (LEAST_VARIANCE * values[0]).max(noise.column(axis).norm_squared());
        let kept: Vec<usize> = (0..channels).filter(filled).collect();
        if kept.is_empty() {
            return Err(Error::NoSpread { name: RECORDING });
        }

        let axes = vectors.select_columns(&kept);
        let mut forward = scale_rows(axes.adjoint(), |axis| values[kept[axis]].sqrt().recip());
        let mut backward = scale_columns(axes.clone(), |axis| values[kept[axis]].sqrt());
        if kept.len() == channels {
            // The symmetric root does not depend on the arbitrary signs and order of the axes.
            (forward, backward) = (&axes * forward, backward * axes.adjoint());
        }
        let (forward, backward) = (scale_columns(forward, standardize), scale_rows(backward, |row| deviations[row]));
        let mut whitening = Self { moments, forward, backward, rank: kept.len() };
        if F::PARTS == 1 && values[kept[kept.len() - 1]] < WEAK_VARIANCE {
            whitening.drop_rounding(source, &deviations)?;
        }
        Ok(whitening)
    }

    /// The number of white signals.
    pub fn size(&self) -> usize {
        self.forward.nrows()
    }

    /// Keeps the white signals along these orthonormal `axes`.
    fn keep(&mut self, axes: &DMatrix<F>) {
        self.forward = axes.adjoint() * &self.forward;
        self.backward = &self.backward * axes;
    }

    /// Follows the map by the square `matrix`.
    pub fn append(&mut self, matrix: &DMatrix<F>) -> Result<()> {
        self.forward = matrix * &self.forward;
        self.backward = &self.backward * inverse(matrix)?;
        Ok(())
    }

    /// Measures the moments anew, on other samples or under another limit. The map stays the same in the recording's own units.
    pub fn remeasure(&mut self, source: &dyn Source, limit: Option<f64>) -> Result<()> {
        let moments = Moments::measure(source, F::PARTS, limit)?;
        let ratio = |channel: usize| self.moments.units.gains[channel] / moments.units.gains[channel];
        self.forward = scale_columns(self.forward.clone(), ratio);
        self.backward = scale_rows(self.backward.clone(), |channel| ratio(channel).recip());
        self.moments = moments;
        Ok(())
    }

    /// The way back to the recording's own units, up to a common factor that keeps its squares in range.
    pub fn loadings(&self) -> DMatrix<F> {
        let gains = &self.moments.units.gains;
        let live = |channel: &usize| self.backward.row(*channel).camax() > 0.0;
        let least = (0..gains.len()).filter(live).fold(f64::MAX, |least, channel| gains[channel].min(least));
        scale_rows(self.backward.clone(), |channel| (least / gains[channel]).min(1.0))
    }

    /// The loadings with each group of channels that shares a unit at the same mean power, if there are several.
    pub fn balanced_loadings(&self) -> Option<DMatrix<F>> {
        let loadings = self.loadings();
        let sizes: Vec<f64> = loadings.row_iter().map(|row| row.camax()).collect();
        let mut live: Vec<usize> = (0..sizes.len()).filter(|&channel| sizes[channel] > 0.0).collect();
        live.sort_by(|&one, &other| sizes[other].total_cmp(&sizes[one]));
        let groups: Vec<_> = live.chunk_by(|&larger, &smaller| sizes[larger] < UNIT_GAP * sizes[smaller]).collect();
        let mut gains = vec![0.0; sizes.len()];
        for &group in &groups {
            let length = loadings.select_rows(group).unscale(sizes[group[0]]).norm() * sizes[group[0]];
            group.iter().for_each(|&channel| gains[channel] = (group.len() as f64).sqrt() / length);
        }
        (groups.len() > 1).then(|| scale_rows(loadings, |channel| gains[channel]))
    }

    /// Keeps the `count` principal components of `loadings`.
    pub fn keep_strongest(&mut self, count: usize, loadings: &DMatrix<F>) -> Result<()> {
        self.keep(&eigen(loadings.adjoint() * loadings)?.1.columns(0, count).into_owned());
        Ok(())
    }

    /// The white signals. If whitening magnifies rounding errors, they are computed in double precision, and only then
    /// rounded to `W`.
    pub fn apply<W: Working>(&self, source: &dyn Source, limit: Option<f64>) -> Tiles<W> {
        let (rows, samples) = source.shape();
        let forward = field_as_real(&self.forward);
        let shift = -&forward * &self.moments.mean;
        let mut affine = forward.insert_column(rows, 0.0);
        affine.set_column(rows, &shift);
        let is_mild = affine.row_iter().all(|row| row.norm() < MILD_GAIN);
        let (exact_weights, weights) = (Weights::new(&affine), is_mild.then(|| Weights::new(&affine)));
        // Threads that grow the heap side by side hold each other up, so the memory is reserved first.
        let mut tiles: Vec<Tile<W>> =
            (0..samples.div_ceil(TILE)).map(|_| Tile { rows: Vec::with_capacity(affine.nrows()), len: 0 }).collect();
        parallel::map(pieces_of(&mut tiles, rows), |(piece, tiles)| {
            let (mut input, mut rounded) = (Tile::zeros(rows + 1, 0), Tile::zeros(0, 0));
            let mut white = Tile::zeros(if is_mild { 0 } else { affine.nrows() }, 0);
            for (index, tile) in piece.zip(tiles) {
                self.moments.units.read(source, index, limit, &mut input);
                if let Some(weights) = &weights {
                    round(&input, &mut rounded);
                    tile.rows.resize(affine.nrows(), Row::zeros());
                    W::multiply(weights, &rounded, tile);
                } else {
                    f64::multiply(&exact_weights, &input, &mut white);
                    round(&white, tile);
                }
            }
        });
        Tiles(tiles)
    }
}

impl Whitening<f64> {
    /// Changes the moments so that the outputs have this `covariance`.
    pub fn assume_covariance(&mut self, covariance: &DMatrix<f64>) {
        let change = covariance - &self.forward * &self.moments.covariance * self.forward.transpose();
        self.moments.covariance += &self.backward * change * self.backward.transpose();
    }
}

fn round<W: Working>(exact: &Tile<f64>, rounded: &mut Tile<W>) {
    rounded.len = exact.len;
    rounded.rows.resize(exact.rows.len(), Row::zeros());
    vectorized!(_ => for (to, from) in rounded.rows.iter_mut().zip(&exact.rows) {
        for (to, &from) in to[..exact.len].iter_mut().zip(from.iter()) {
            *to = W::of(from);
        }
        to[exact.len..].fill(W::ZERO);
    });
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::{Signals, view::View};

    /// Three white signals that leave a partial tile.
    pub fn white_tiles() -> Tiles<f64> {
        let frames: Vec<f64> = (0..3 * 701).map(|at| f64::from(at * at).sin().powi(1 + 2 * (at % 3))).collect();
        let signals = Signals::from_interleaved(&frames, 3).unwrap();
        let view = View::new(&signals);
        Whitening::<f64>::new(&view, None).unwrap().apply(&view, None)
    }

    #[test]
    fn the_tiles_are_white() {
        assert!((white_tiles().second_moments() - DMatrix::identity(3, 3)).amax() < 1e-13);
    }
}
