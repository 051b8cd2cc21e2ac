//! Keeping outliers from moving the fit: first by clipping every far sample, then by dropping those that fit no source.

use crate::{
    algebra::{eigen, inverse_root, quantile},
    tiles::{Row, TILE, Tile, Tiles, Weights, Working, add_self_outer, mirrored, pieces, total},
    whitening::mean_and_covariance,
};
use itl_core::{Result, parallel, vectorized};
use nalgebra::DMatrix;

/// The factor, at most one, by which each sample was drawn towards the centre.
pub struct Clipping<W>(Vec<Row<W>>);

impl<W: Working> Clipping<W> {
    /// Clips at one and a half times the radius that holds nine samples in ten.
    fn of(data: &Tiles<W>) -> Self {
        let mut rows: Vec<Row<W>> = data.map(|tiles| tiles.iter().map(radii).collect::<Vec<_>>()).concat();
        let mut all: Vec<f64> = rows.iter().flat_map(|row| row.map(W::as_f64)).take(data.samples()).collect();
        // Where nine in ten lie at the centre, the mean still tells the size of the rest.
        let floor = 0.1 * all.iter().map(|radius| radius.min(100.0)).sum::<f64>() / all.len() as f64;
        let limit = W::of(floor.max(1.5 * quantile(&mut all, 0.9)));
        for (row, tile) in rows.iter_mut().zip(&data.0) {
            row[..tile.len].iter_mut().for_each(|radius| *radius = limit / radius.max(limit));
        }
        Self(rows)
    }

    /// The sums of products of the clipped rows, over a last row of the factors.
    fn sums(&self, data: &Tiles<W>) -> DMatrix<f64> {
        let rows = data.rows();
        mirrored(total(parallel::map(pieces(data.0.len(), rows), |piece| {
            let (mut clipped, mut sums) = (Tile::zeros(rows + 1, 0), DMatrix::zeros(rows + 1, rows + 1));
            for (tile, factors) in data.0[piece.clone()].iter().zip(&self.0[piece]) {
                clipped.rows[..rows].clone_from_slice(&tile.rows);
                clipped.rows[rows].fill(W::ONE);
                clipped.len = tile.len;
                clipped.scale_samples(factors);
                add_self_outer(&clipped, &mut sums);
            }
            sums
        })))
    }

    pub fn undo(&self, data: &mut Tiles<W>) {
        for (tile, factors) in data.0.iter_mut().zip(&self.0) {
            let mut inverses = factors.clone();
            inverses[..tile.len].iter_mut().for_each(|factor| *factor = factor.recip());
            tile.scale_samples(&inverses);
        }
    }
}

fn radii<W: Working>(tile: &Tile<W>) -> Row<W> {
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
    radii
}

/// Centres and transforms `data` until it is white once clipped, and leaves it clipped. Returns the matrix applied.
pub fn whiten_robustly<W: Working>(data: &mut Tiles<W>) -> Result<(DMatrix<f64>, Clipping<W>)> {
    let mut applied = DMatrix::identity(data.rows(), data.rows());
    let mut rounds = 0;
    loop {
        let clipping = Clipping::of(data);
        let (mean, covariance) = mean_and_covariance(&clipping.sums(data), data.samples());
        let settled = eigen(covariance.clone())?.0.iter().all(|variance| variance.ln().abs() < 0.05);
        let root = inverse_root(covariance)?;
        for tile in &mut data.0 {
            for (row, &mean) in tile.rows.iter_mut().zip(&mean) {
                row[..tile.len].iter_mut().for_each(|value| *value -= W::of(mean));
            }
        }
        data.transform(&root);
        applied = root * applied;
        rounds += 1;
        if settled || rounds == 10 {
            data.0.iter_mut().zip(&clipping.0).for_each(|(tile, factors)| tile.scale_samples(factors));
            return Ok((applied, clipping));
        }
    }
}

/// Drops the samples that are extreme in several outputs. A heavy-tailed source is extreme in its own alone.
pub fn reject<W: Working>(data: &mut Tiles<W>, unmixing: &DMatrix<f64>) -> Result<()> {
    let (size, weights) = (data.rows(), Weights::new(unmixing));
    let mut excerpt = data.thinned(4096);
    excerpt.transform(unmixing);
    let bulk = |row| quantile(&mut excerpt.row(row).map(|value| value.as_f64().abs()).collect::<Vec<_>>(), 0.9);
    let limits: Vec<W> = (0..size).map(|row| W::of(2.0 * bulk(row).max(1.0))).collect();
    let counts = data.map(|tiles| {
        let (mut outputs, mut counts) = (Tile::zeros(size, 0), Vec::new());
        for tile in tiles {
            W::multiply(&weights, tile, &mut outputs);
            let mut extremes = [0u16; TILE];
            for (row, &limit) in outputs.rows.iter().zip(&limits) {
                extremes.iter_mut().zip(row.iter()).for_each(|(count, value)| *count += u16::from(value.abs() > limit));
            }
            counts.extend_from_slice(&extremes[..tile.len]);
        }
        counts
    });
    let suspects: Vec<usize> =
        counts.concat().iter().enumerate().filter(|(_, count)| **count >= 2).map(|(at, _)| at).collect();
    let count = suspects.len();
    if count > 2 * size {
        let bursts = DMatrix::from_fn(size, count, |row, at| {
            data.0[suspects[at] / TILE].rows[row][suspects[at] % TILE].as_f64()
        });
        let least = eigen(&bursts * bursts.transpose() / count as f64)?.0.min();
        if least < 4.0 * (1.0 - (size as f64 / count as f64).sqrt()).powi(2) {
            return Ok(());
        }
    }
    if 2 * count < data.samples() {
        data.remove(&suspects);
    }
    Ok(())
}
