//! Signals cut into tiles that stay in cache, so that a pass does all its work on one tile before the next.

mod kernels;

pub use kernels::{Weights, add_outer, add_self_outer, mirrored};

use itl_core::{Real, parallel, vectorized};
use nalgebra::DMatrix;
use std::{
    borrow::Cow,
    ops::{Deref, DerefMut, Range},
};

/// The samples in a tile: a multiple of every kernel's block, and no power of two, whose rows would share cache sets.
pub const TILE: usize = 576;

/// The type that a pass computes in. Its methods are not generic, so they are built with this crate's profile.
pub trait Working: Real {
    /// Writes `weights` times `input` to `output`.
    fn multiply(weights: &Weights<Self>, input: &Tile<Self>, output: &mut Tile<Self>);
    /// The lowest bits of the fraction.
    fn low_bits(self) -> u16;
}

macro_rules! working {
    ($real:ty) => {
        impl Working for $real {
            #[inline(never)]
            fn multiply(weights: &Weights<Self>, input: &Tile<Self>, output: &mut Tile<Self>) {
                kernels::multiply(weights, input, output);
            }
            #[inline(always)]
            fn low_bits(self) -> u16 {
                self.to_bits() as u16
            }
        }
    };
}

working!(f32);
working!(f64);

/// One signal's part of a tile.
#[derive(Clone)]
#[repr(align(64))]
pub struct Row<W>([W; TILE]);

impl<W: Real> Row<W> {
    pub fn zeros() -> Self {
        Self([W::ZERO; TILE])
    }
}

impl<W> Deref for Row<W> {
    type Target = [W; TILE];

    #[inline(always)]
    fn deref(&self) -> &[W; TILE] {
        &self.0
    }
}

impl<W> DerefMut for Row<W> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [W; TILE] {
        &mut self.0
    }
}

/// `len` samples of every signal. Zeros follow them to the end of the vector, so sums need no special last step.
#[derive(Clone)]
pub struct Tile<W> {
    pub rows: Vec<Row<W>>,
    pub len: usize,
}

impl<W: Working> Tile<W> {
    pub fn zeros(rows: usize, len: usize) -> Self {
        Self { rows: vec![Row::zeros(); rows], len }
    }

    /// Multiplies each sample by its own factor.
    pub fn scale_samples(&mut self, factors: &Row<W>) {
        vectorized!(_ => for row in &mut self.rows {
            for (value, &factor) in row.iter_mut().zip(factors.iter()) {
                *value *= factor;
            }
        });
    }

    pub fn square(&mut self) {
        vectorized!(_ => for row in &mut self.rows {
            for value in row.iter_mut() {
                *value = *value * *value;
            }
        });
    }
}

/// Whole signals. Every tile but the last is full.
#[derive(Clone)]
pub struct Tiles<W>(pub Vec<Tile<W>>);

impl<W: Working> Tiles<W> {
    pub fn rows(&self) -> usize {
        self.0[0].rows.len()
    }

    pub fn samples(&self) -> usize {
        (self.0.len() - 1) * TILE + self.0[self.0.len() - 1].len
    }

    pub fn at(&self, row: usize, position: usize) -> W {
        self.0[position / TILE].rows[row][position % TILE]
    }

    /// The values of one signal.
    pub fn row(&self, row: usize) -> impl Iterator<Item = W> {
        self.0.iter().flat_map(move |tile| tile.rows[row][..tile.len].iter().copied())
    }

    /// The results of `job` on runs of tiles, in order.
    pub fn map<Output: Send>(&self, job: impl Fn(&[Tile<W>]) -> Output + Sync + Send) -> Vec<Output> {
        parallel::map(pieces(self.0.len(), self.rows()), |piece| job(&self.0[piece]))
    }

    /// The mean over the samples of what `job` sums over a run of tiles.
    pub fn mean(&self, job: impl Fn(&[Tile<W>]) -> DMatrix<f64> + Sync + Send) -> DMatrix<f64> {
        total(self.map(job)) / self.samples() as f64
    }

    /// The mean product of every two signals.
    pub fn second_moments(&self) -> DMatrix<f64> {
        mirrored(self.mean(|tiles| {
            let mut sums = DMatrix::zeros(self.rows(), self.rows());
            tiles.iter().for_each(|tile| add_self_outer(tile, &mut sums));
            sums
        }))
    }

    pub fn covariance(&self) -> DMatrix<f64> {
        let mean = self.mean(|tiles| {
            let (mut ones, mut sums) = (Tile::zeros(1, TILE), DMatrix::zeros(self.rows(), 1));
            ones.rows[0].fill(W::ONE);
            tiles.iter().for_each(|tile| add_outer(tile, &ones, &mut sums, 0));
            sums
        });
        self.second_moments() - &mean * mean.transpose()
    }

    /// Replaces the signals by the square `matrix` times them.
    pub fn transform(&mut self, matrix: &DMatrix<f64>) {
        let (weights, rows) = (Weights::new(matrix), self.rows());
        parallel::map(pieces_of(&mut self.0, rows), |(_, tiles)| {
            let mut spare = Tile::zeros(rows, 0);
            for tile in tiles {
                W::multiply(&weights, tile, &mut spare);
                std::mem::swap(tile, &mut spare);
                tile.rows.iter_mut().for_each(|row| row[tile.len..].fill(W::ZERO));
            }
        });
    }

    /// At most `count` samples, from all over the signals.
    pub fn thinned(&self, count: usize) -> Cow<'_, Self> {
        if self.samples() <= count {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.select(&spread_positions(self.samples(), count).collect::<Vec<_>>()))
    }

    /// A copy of the samples at these ascending positions, of which there is at least one.
    pub fn select(&self, positions: &[usize]) -> Self {
        Self(parallel::map(positions.chunks(TILE), |positions| {
            let (mut thin, mut filled) = (Tile::zeros(self.rows(), positions.len()), 0);
            for run in positions.chunk_by(|one, next| one / TILE == next / TILE) {
                let start = run[0] / TILE * TILE;
                for (to, from) in thin.rows.iter_mut().zip(&self.0[start / TILE].rows) {
                    to[filled..].iter_mut().zip(run).for_each(|(to, position)| *to = from[position - start]);
                }
                filled += run.len();
            }
            thin
        }))
    }

    /// The size that `share` of the values of one signal stay within, to a thousandth of itself.
    pub fn size_quantile(&self, row: usize, share: f64) -> f64 {
        /// Those of the exponent of an `f32`, and ten of its fraction.
        const BITS: Range<u32> = 13..31;
        let above = self.samples() - 1 - (share * (self.samples() - 1) as f64) as usize;
        let bits = BITS.rev().fold(0_u32, |bits, bit| {
            let (limit, mut count) = (W::of(f32::from_bits(bits | 1 << bit).into()), 0_u32);
            vectorized!(_ => for tile in &self.0 {
                for value in tile.rows[row].iter() {
                    count += u32::from(value.abs() >= limit);
                }
            });
            if count as usize > above { bits | 1 << bit } else { bits }
        });
        f32::from_bits(bits).into()
    }

    /// Takes out the samples at these ascending positions, which must leave some.
    pub fn remove(&mut self, positions: &[usize]) {
        let Some(&first) = positions.first() else { return };
        let (ends, left) = (positions[1..].iter().copied().chain([self.samples()]), self.samples() - positions.len());
        let mut to = first;
        for (mut from, end) in positions.iter().map(|position| position + 1).zip(ends) {
            while from < end {
                let count = (end - from).min(TILE - from % TILE).min(TILE - to % TILE);
                let (span, at) = (from % TILE..from % TILE + count, to % TILE);
                match self.0.get_disjoint_mut([from / TILE, to / TILE]) {
                    Ok([source, target]) => (target.rows.iter_mut().zip(&source.rows))
                        .for_each(|(target, source)| target[at..at + count].copy_from_slice(&source[span.clone()])),
                    Err(_) => self.0[to / TILE].rows.iter_mut().for_each(|row| row.copy_within(span.clone(), at)),
                }
                (from, to) = (from + count, to + count);
            }
        }
        self.0.truncate(left.div_ceil(TILE));
        let last = &mut self.0[(left - 1) / TILE];
        last.len = (left - 1) % TILE + 1;
        last.rows.iter_mut().for_each(|row| row[last.len..].fill(W::ZERO));
    }
}

/// Cuts `tiles` tiles of `rows` rows into jobs. The cut ignores the thread count, and so then do the sums.
pub fn pieces(tiles: usize, rows: usize) -> impl Iterator<Item = Range<usize>> {
    // A job must outweigh waking a thread, and the square matrix that it hands back.
    let least_samples = ((1 << 16) / rows).max(32 * rows);
    let affordable = 1 << (tiles * TILE / least_samples).max(1).ilog2();
    let count = affordable.min((tiles / 128).max(32)).min(tiles);
    (0..count).map(move |piece| (piece * tiles).div_ceil(count)..((piece + 1) * tiles).div_ceil(count))
}

/// The [`pieces`] of `tiles`, or of anything that has an item for each tile, each with its part.
pub fn pieces_of<Item>(mut tiles: &mut [Item], rows: usize) -> impl Iterator<Item = (Range<usize>, &mut [Item])> {
    pieces(tiles.len(), rows).map_while(move |piece| tiles.split_off_mut(..piece.len()).map(|run| (piece, run)))
}

/// The sum of the jobs' results, in their order.
pub fn total(parts: Vec<DMatrix<f64>>) -> DMatrix<f64> {
    parts.into_iter().reduce(|sum, part| sum + part).expect("there is at least one job")
}

/// At most `count` ascending positions below `samples`, unevenly spaced so that they lock onto no periodic signal.
pub fn spread_positions(samples: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(samples);
    let stride = samples as f64 / count as f64;
    (0..count).map(move |index| {
        let golden_fraction = u64::from((index as u32).wrapping_mul(0x9E37_79B9));
        let position = (index as f64 * stride) as usize + ((golden_fraction * stride as u64) >> 32) as usize;
        position.min(samples - 1)
    })
}

#[cfg(test)]
mod tests {
    use crate::{algebra::quantile, whitening::tests::white_tiles};

    #[test]
    fn a_quantile_of_the_sizes_matches_a_selection() {
        let tiles = white_tiles();
        for (row, share) in [(0, 0.9), (1, 0.5), (2, 1.0)] {
            let plain = quantile(&mut Vec::from_iter(tiles.row(row).map(f64::abs)), share);
            assert!((tiles.size_quantile(row, share) / plain - 1.0).abs() < 1e-3);
        }
    }
}
