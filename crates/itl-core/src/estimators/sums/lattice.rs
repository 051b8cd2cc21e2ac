//! A regular lattice in one to three dimensions, of which only the occupied tiles exist.

pub use super::row::{Row, SIDE};
use super::window::{Taps, Window};
use crate::dsp::simd::{Simd, SimdBase, SimdFloat, Vector, constant, load, store};
use crate::estimators::slices::sum;
use crate::{parallel, vectorized};
use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

/// The most dimensions that a lattice has.
pub const MOST_AXES: usize = 3;

/// How many rows of nodes are worth a thread's while.
const ROWS_A_JOB: usize = 1 << 13;

/// The place of a tile, counted in tiles. Axes that the lattice lacks are zero.
pub type Key = [i64; MOST_AXES];

#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Vec<(Key, Vec<Row>)>", into = "Vec<(Key, Vec<Row>)>")
)]
pub struct Lattice {
    pub tiles: BTreeMap<Key, Vec<Row>>,
}

impl From<Vec<(Key, Vec<Row>)>> for Lattice {
    fn from(tiles: Vec<(Key, Vec<Row>)>) -> Self {
        Self { tiles: tiles.into_iter().collect() }
    }
}

impl From<Lattice> for Vec<(Key, Vec<Row>)> {
    fn from(lattice: Lattice) -> Self {
        lattice.tiles.into_iter().collect()
    }
}

/// The number of rows in a tile.
pub fn rows_in_tile(dimension: usize) -> usize {
    SIDE.pow(dimension as u32 - 1)
}

impl Lattice {
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &f64> {
        self.tiles.values().flatten().flat_map(|row| &row.0)
    }

    pub fn add_tile(&mut self, key: Key, tile: Vec<Row>) {
        match self.tiles.entry(key) {
            Entry::Vacant(place) => drop(place.insert(tile)),
            Entry::Occupied(mut place) => {
                for (sums, row) in place.get_mut().iter_mut().zip(&tile) {
                    sums.0.iter_mut().zip(&row.0).for_each(|(sum, node)| *sum += node);
                }
            }
        }
    }

    /// The sum over all nodes of the product of two lattices.
    pub fn dot(&self, other: &Self) -> f64 {
        let of_tile = |(key, tile): (&Key, &Vec<Row>)| {
            let rows = tile.iter().zip(other.tiles.get(key)?);
            let add = |sums: [f64; SIDE], (a, b): (&Row, &Row)| std::array::from_fn(|at| sums[at] + a.0[at] * b.0[at]);
            Some(rows.fold([0.0; SIDE], add).iter().sum::<f64>())
        };
        sum(&self.tiles.iter().filter_map(of_tile).collect::<Vec<_>>())
    }

    /// The lattice convolved with the kernel, or with its derivative along `slope_axis`, on the `wanted` tiles or on all.
    pub fn convolved(
        &self,
        window: &Window,
        dimension: usize,
        slope_axis: Option<usize>,
        wanted: Option<&BTreeSet<Key>>,
    ) -> Self {
        let keys_after = |source: &Self, axis: usize| {
            let mut keys: Vec<Key> = source.tiles.keys().flat_map(|&key| neighbours(key, axis)).collect();
            keys.sort();
            keys.dedup();
            keys.retain(|&key| wanted.is_none_or(|wanted| leads_to(wanted, key, axis + 1..dimension)));
            keys
        };
        let pass = |source: &Self, keys: &[Key], axis: usize| {
            let taps = if slope_axis == Some(axis) { &window.slope } else { &window.kernel };
            Pass { taps, radius: window.radius, dimension, axis }.run(source, keys)
        };
        // The later passes stay within a layer across the first axis, so only that layer's steps are held in memory.
        let first_keys = keys_after(self, 0);
        let layers = first_keys.chunk_by(|a, b| dimension < MOST_AXES || a[0] == b[0]);
        let finished = parallel::map(layers, |keys| {
            (1..dimension).fold(pass(self, keys, 0), |layer, axis| pass(&layer, &keys_after(&layer, axis), axis))
        });
        Self { tiles: finished.into_iter().flat_map(|layer| layer.tiles).collect() }
    }
}

fn neighbours(key: Key, axis: usize) -> [Key; 3] {
    [-1, 0, 1].map(|step| std::array::from_fn(|other| key[other] + if other == axis { step } else { 0 }))
}

/// Whether passes along `axes` carry the tile at `key` to a wanted one.
fn leads_to(wanted: &BTreeSet<Key>, key: Key, mut axes: std::ops::Range<usize>) -> bool {
    match axes.next() {
        Some(axis) => neighbours(key, axis).into_iter().any(|key| leads_to(wanted, key, axes.clone())),
        None => wanted.contains(&key),
    }
}

/// A convolution along one axis, as products of square matrices with the taps.
struct Pass<'a> {
    taps: &'a Taps,
    radius: usize,
    dimension: usize,
    axis: usize,
}

impl Pass<'_> {
    /// The tiles at `keys`.
    fn run(&self, source: &Lattice, keys: &[Key]) -> Lattice {
        let tile = |&key: &Key| {
            let sources = neighbours(key, self.axis).map(|key| source.tiles.get(&key).map(Vec::as_slice));
            (key, vectorized!(simd => self.tile(simd, sources)))
        };
        let jobs = keys.chunks(ROWS_A_JOB / rows_in_tile(self.dimension));
        let tiles = parallel::map(jobs, |keys| keys.iter().map(tile).collect::<Vec<_>>());
        Lattice { tiles: tiles.into_iter().flatten().collect() }
    }

    #[inline(always)]
    fn tile<S: Simd>(&self, simd: S, sources: [Option<&[Row]>; 3]) -> Vec<Row> {
        let mut tile = vec![Row::default(); rows_in_tile(self.dimension)];
        if self.dimension == 1 {
            self.block::<S, 1, true>(simd, sources, &mut tile, Slab { start: 0, stride: 1 }, 0);
            return tile;
        }
        let across_slabs = self.axis + 2 < self.dimension;
        for slab in 0..tile.len() / SIDE {
            let slab =
                if across_slabs { Slab { start: slab, stride: SIDE } } else { Slab { start: slab * SIDE, stride: 1 } };
            for first in (0..SIDE).step_by(4) {
                if self.axis + 1 == self.dimension {
                    self.block::<S, 4, true>(simd, sources, &mut tile, slab, first);
                } else {
                    self.block::<S, 4, false>(simd, sources, &mut tile, slab, first);
                }
            }
        }
        tile
    }

    /// `ROWS` rows of a slab from `first` on, convolved along the rows or across them.
    #[inline(always)]
    fn block<S: Simd, const ROWS: usize, const ALONG: bool>(
        &self,
        simd: S,
        sources: [Option<&[Row]>; 3],
        tile: &mut [Row],
        slab: Slab,
        first: usize,
    ) {
        let lanes = Vector::<f64, S>::LEN;
        for column in (0..SIDE).step_by(2 * lanes) {
            let mut sums: [[Vector<f64, S>; 2]; ROWS] = [[constant(simd, 0.0); 2]; ROWS];
            let (low, high) = if ALONG { (column, column + 2 * lanes) } else { (first, first + ROWS) };
            // The nodes of each source that lie within the radius of these.
            let reached = [
                (SIDE + low - self.radius).min(SIDE)..SIDE,
                0..SIDE,
                0..(high + self.radius).saturating_sub(SIDE).min(SIDE),
            ];
            for ((source, taps), reached) in sources.iter().zip(self.taps).zip(reached) {
                let Some(source) = source else { continue };
                let own_rows = if ALONG { &source[slab.start + first..][..ROWS] } else { &taps[..ROWS] };
                for from in reached {
                    let row = if ALONG { &taps[from] } else { &source[slab.start + from * slab.stride] };
                    let vectors: [Vector<f64, S>; 2] = [load(simd, &row.0, column), load(simd, &row.0, column + lanes)];
                    for (offset, sums) in sums.iter_mut().enumerate() {
                        let scalar = if ALONG { own_rows[offset].0[from] } else { taps[from].0[first + offset] };
                        sums[0] = vectors[0].mul_add(scalar, sums[0]);
                        sums[1] = vectors[1].mul_add(scalar, sums[1]);
                    }
                }
            }
            for (offset, sums) in sums.iter().enumerate() {
                let row = &mut tile[slab.start + (first + offset) * slab.stride];
                store(sums[0], &mut row.0, column);
                store(sums[1], &mut row.0, column + lanes);
            }
        }
    }
}

/// Sixteen rows of a tile, which make a square matrix.
#[derive(Clone, Copy)]
struct Slab {
    start: usize,
    stride: usize,
}
