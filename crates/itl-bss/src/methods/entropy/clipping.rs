//! Drawing far samples towards the centre, along their own direction, so that none can outweigh the bulk.

use crate::{
    algebra::inverse_root_and_values,
    tiles::{Row, Tile, Tiles, Working, add_self_outer, mirrored, pieces, total},
    whitening::mean_and_covariance,
};
use itl_core::{Result, parallel, vectorized};
use nalgebra::DMatrix;

const MOST_ROUNDS: usize = 10;
/// The rounds end when the logarithm of every principal variance is within this of zero.
const SETTLED: f64 = 0.05;
/// Moments that are this near to white need no correction.
const WHITE: f64 = 1e-3;
/// Gaussian samples in two dimensions are clipped once in 180 at this margin, and in more hardly ever.
const MARGIN: f64 = 1.5;
/// The limit is at least this share of the mean radius, in which none counts as more than `FAR` deviations.
const MEAN_SHARE: f64 = 0.1;
const FAR: f64 = 100.0;
/// The samples that tell the usual radius.
const RADIUS_SAMPLES: usize = 1 << 14;

/// Signals whose far samples are clipped.
pub struct Clipped<W> {
    pub data: Tiles<W>,
    /// One row: the factor, at most one, by which each sample stands scaled.
    factors: Tiles<W>,
}

impl<W: Working> Clipped<W> {
    /// Centres and transforms `data` until it is white once clipped. Also returns the matrix that this took.
    pub fn whiten(mut data: Tiles<W>) -> Result<(Self, DMatrix<f64>)> {
        let mut applied = DMatrix::identity(data.rows(), data.rows());
        let mut rounds = 0;
        loop {
            let factors = clipping_factors(&data);
            let (mean, covariance) = mean_and_covariance(&clipped_sums(&data, &factors), data.samples());
            let departure = (&covariance - DMatrix::identity(data.rows(), data.rows())).norm() + mean.norm();
            if departure < WHITE {
                return Ok((Self::by(data, factors), applied));
            }
            let (variances, root) = inverse_root_and_values(covariance)?;
            let settled = variances.iter().all(|variance| variance.ln().abs() < SETTLED);
            for tile in &mut data.0 {
                for (row, &mean) in tile.rows.iter_mut().zip(&mean) {
                    row[..tile.len].iter_mut().for_each(|value| *value -= W::of(mean));
                }
            }
            data.transform(&root);
            applied = root * applied;
            rounds += 1;
            if settled || rounds == MOST_ROUNDS {
                return Ok((Self::by(data, factors), applied));
            }
        }
    }

    /// Clips `data`, which is about white already.
    pub fn new(data: Tiles<W>) -> Self {
        let factors = clipping_factors(&data);
        Self::by(data, factors)
    }

    fn by(mut data: Tiles<W>, factors: Tiles<W>) -> Self {
        data.0.iter_mut().zip(&factors.0).for_each(|(tile, factors)| tile.scale_samples(&factors.rows[0]));
        Self { data, factors }
    }

    /// Clips `gain` times as far out.
    pub fn relax(&mut self, gain: f64) {
        for (tile, factors) in self.data.0.iter_mut().zip(&mut self.factors.0) {
            let mut changes = Row::zeros();
            for (change, factor) in changes.iter_mut().zip(&mut factors.rows[0][..tile.len]) {
                let relaxed = (*factor * W::of(gain)).min(W::ONE);
                (*change, *factor) = (relaxed / *factor, relaxed);
            }
            tile.scale_samples(&changes);
        }
    }

    pub fn remove(&mut self, positions: &[usize]) {
        self.data.remove(positions);
        self.factors.remove(positions);
    }
}

/// The factors that clip at `MARGIN` times the radius that holds nine samples in ten.
fn clipping_factors<W: Working>(data: &Tiles<W>) -> Tiles<W> {
    let pieces = data.map(|tiles| tiles.iter().map(radii).collect::<Vec<_>>());
    let mut factors = Tiles(pieces.into_iter().flatten().collect());
    let some = factors.thinned(RADIUS_SAMPLES);
    // Where nine in ten lie at the centre, the mean still tells the size of the rest.
    let floor = MEAN_SHARE * some.row(0).map(|radius| radius.as_f64().min(FAR)).sum::<f64>() / some.samples() as f64;
    let limit = W::of(floor.max(MARGIN * some.size_quantile(0, 0.9)));
    for tile in &mut factors.0 {
        tile.rows[0][..tile.len].iter_mut().for_each(|radius| *radius = limit / radius.max(limit));
    }
    factors
}

fn radii<W: Working>(tile: &Tile<W>) -> Tile<W> {
    let mut radii = Row::<W>::zeros();
    vectorized!(_ => {
        for row in &tile.rows {
            for (sum, &value) in radii.iter_mut().zip(row.iter()) {
                *sum += value * value;
            }
        }
        for radius in radii.iter_mut() {
            *radius = radius.sqrt();
        }
    });
    Tile { rows: vec![radii], len: tile.len }
}

/// The sums of products of the clipped rows, over a last row of the factors.
fn clipped_sums<W: Working>(data: &Tiles<W>, factors: &Tiles<W>) -> DMatrix<f64> {
    let rows = data.rows();
    mirrored(total(parallel::map(pieces(data.0.len(), rows), |piece| {
        let (mut clipped, mut sums) = (Tile::zeros(rows + 1, 0), DMatrix::zeros(rows + 1, rows + 1));
        for (tile, factors) in data.0[piece.clone()].iter().zip(&factors.0[piece]) {
            clipped.rows[..rows].clone_from_slice(&tile.rows);
            clipped.rows[rows].fill(W::ONE);
            clipped.len = tile.len;
            clipped.scale_samples(&factors.rows[0]);
            add_self_outer(&clipped, &mut sums);
        }
        sums
    })))
}
