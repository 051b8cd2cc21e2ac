//! Nearest neighbours, and counts within a distance, on a k-d tree.
//!
//! The eight points of a leaf walk the tree together, one in each lane of a vector. They meet much the same leaves, so
//! the walk's branches are shared, and each keeps its nearest distances in a sorting network that has none.

use super::columns::{Columns, interleaved};
use crate::{
    Samples,
    dsp::simd::{Select, Simd, SimdBase, SimdFloat, SimdMask},
    estimators::{
        progress::Progress,
        sums::tree::{Node, Tree},
    },
    parallel, vectorized,
};
use fearless_simd::f64x8;
use std::ops::Range;

const LANES: usize = 8;
const LEAVES_A_JOB: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    SquaredEuclidean,
    /// The largest difference in any coordinate.
    Maximum,
}

/// Points, ready to be searched or to be queries. All values for them are in the order of [`origins`](Self::origins).
pub struct Index {
    tree: Tree,
    dimension: usize,
    /// For each leaf, each coordinate of its points. Infinity fills the last leaf.
    leaves: Vec<[f64; LANES]>,
}

/// About how long a search takes, in sorts of one column.
pub fn cost(dimension: usize) -> f64 {
    2.5 * 1.65f64.powi(dimension.min(14) as i32)
}

impl Index {
    pub fn new(columns: &[impl AsRef<[f64]>]) -> Self {
        let dimension = columns.len();
        let tree = Tree::with_leaves(Samples::rows(&interleaved(columns), dimension), LANES);
        let mut leaves = vec![[f64::INFINITY; LANES]; tree.leaves() * dimension];
        for (points, leaf) in tree.points.coordinates.chunks(LANES * dimension).zip(leaves.chunks_mut(dimension)) {
            for (lane, point) in points.chunks(dimension).enumerate() {
                leaf.iter_mut().zip(point).for_each(|(lanes, value)| lanes[lane] = *value);
            }
        }
        Self { tree, dimension, leaves }
    }

    /// One value for each point, put in the order of the rows.
    pub fn by_row(&self, values: Vec<f64>) -> Vec<f64> {
        let mut by_row = vec![0.0; values.len()];
        self.origins().iter().zip(values).for_each(|(&row, value)| by_row[row] = value);
        by_row
    }

    /// The row that each point came from.
    pub fn origins(&self) -> &[usize] {
        &self.tree.origins
    }

    pub fn columns(&self) -> Columns {
        self.tree.points.samples().each_column().collect()
    }

    /// The distance from each of `queries` to its `rank`th nearest point, counted from 1.
    pub fn distances_from(&self, queries: &Self, rank: usize, metric: Metric, progress: Progress) -> Vec<f64> {
        self.distances(queries, rank, 0, metric, progress)
    }

    /// The distance from each point to its `rank`th nearest, among those whose rows are more than `window` from its own.
    pub fn distances_within(&self, rank: usize, window: usize, metric: Metric, progress: Progress) -> Vec<f64> {
        // With no window, each point finds itself first.
        self.distances(self, rank + usize::from(window == 0), window, metric, progress)
    }

    fn distances(&self, queries: &Self, rank: usize, window: usize, metric: Metric, progress: Progress) -> Vec<f64> {
        let of_leaf = |rows: &[usize]| std::array::from_fn(|lane| rows.get(lane).map_or(0.0, |&row| row as f64));
        let rows: Vec<_> = self.origins().chunks(LANES).take_while(|_| window > 0).map(of_leaf).collect();
        let window = (window > 0).then_some((&rows[..], window as f64));
        queries.by_leaves(progress, &|leaves| {
            vectorized!(simd => match metric {
                Metric::SquaredEuclidean => self.search::<_, true>(simd, queries, leaves, rank, window),
                Metric::Maximum => self.search::<_, false>(simd, queries, leaves, rank, window),
            })
        })
    }

    /// How many points, itself included, differ from each point by less than its radius in every coordinate.
    pub fn counts(&self, radii: &[f64], progress: Progress) -> Vec<f64> {
        self.by_leaves(progress, &|leaves| vectorized!(simd => self.count(simd, leaves, radii)))
    }

    fn by_leaves(&self, progress: Progress, job: &(dyn Fn(Range<usize>) -> Vec<f64> + Sync)) -> Vec<f64> {
        let leaves = self.tree.leaves();
        let parts = parallel::map((0..leaves).step_by(LEAVES_A_JOB), |first| {
            let range = first..leaves.min(first + LEAVES_A_JOB);
            let part = job(range.clone());
            progress.part(range.len() as f64 / leaves as f64).finish();
            part
        });
        let mut values = parts.concat();
        values.truncate(self.origins().len());
        values
    }

    #[inline(always)]
    fn leaf(&self, leaf: usize) -> &[[f64; LANES]] {
        &self.leaves[leaf * self.dimension..][..self.dimension]
    }

    /// The children of a node that is worth dividing. A leaf costs less than a branch, and the more dimensions, the less
    /// a small box rules out.
    #[inline(always)]
    fn divided(&self, node: Node) -> Option<[Node; 2]> {
        node.children().filter(|_| node.leaves > if self.dimension < 4 { 8 } else { 24 })
    }

    #[inline(always)]
    fn search<S: Simd, const SQUARES: bool>(
        &self,
        simd: S,
        queries: &Self,
        leaves: Range<usize>,
        rank: usize,
        window: Option<(&[[f64; LANES]], f64)>,
    ) -> Vec<f64> {
        let (zero, infinity) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::INFINITY));
        let (mut found, mut pending, mut nearest) = (Vec::new(), Vec::new(), vec![zero; rank]);
        for leaf in leaves {
            let query = queries.leaf(leaf);
            // A lane that holds no query starts at zero, and so asks for no node.
            nearest.fill(f64x8::load_array(simd, query[0]).simd_lt(infinity).select(infinity, zero));
            pending.push((self.tree.root(), zero));
            while let Some((node, gap)) = pending.pop() {
                if !gap.simd_lt(nearest[rank - 1]).any_true() {
                    continue;
                }
                if let Some([lower, upper]) = self.divided(node) {
                    let lower = (lower, gap_to::<S, SQUARES>(simd, query, self.tree.bounds(lower)));
                    let upper = (upper, gap_to::<S, SQUARES>(simd, query, self.tree.bounds(upper)));
                    let is_lower_nearer = lower.1.simd_lt(upper.1).to_bitmask().count_ones()
                        >= upper.1.simd_lt(lower.1).to_bitmask().count_ones();
                    let (near, far) = if is_lower_nearer { (lower, upper) } else { (upper, lower) };
                    pending.push(far);
                    pending.push(near);
                    continue;
                }
                for other in node.first_leaf..node.first_leaf + node.leaves {
                    let mut distances = distances_to::<S, SQUARES>(simd, query, self.leaf(other));
                    if let Some((rows, window)) = window {
                        for (distance, row) in distances.iter_mut().zip(rows[other]) {
                            let apart = (f64x8::load_array(simd, rows[leaf]) - row).abs();
                            *distance = apart.simd_le(window).select(infinity, *distance);
                        }
                    }
                    insert(&mut nearest, distances);
                }
            }
            found.extend_from_slice(nearest[rank - 1].as_slice());
        }
        found
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, leaves: Range<usize>, radii: &[f64]) -> Vec<f64> {
        let zero = f64x8::splat(simd, 0.0);
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        for leaf in leaves {
            let (query, mut count) = (self.leaf(leaf), zero);
            pending.push((
                self.tree.root(),
                crate::dsp::simd::load_padded::<S, f64x8<S>>(simd, &radii[leaf * LANES..], 0.0),
            ));
            while let Some((node, radius)) = pending.pop() {
                let (mut gap, mut reach) = (zero, zero);
                for (lanes, &[least, greatest]) in query.iter().zip(self.tree.bounds(node)) {
                    let lanes = f64x8::load_array(simd, *lanes);
                    let (above, below) = (lanes - greatest, f64x8::splat(simd, least) - lanes);
                    (gap, reach) = (gap.max(above.max(below)), reach.max(-above.min(below)));
                }
                // A lane that holds the whole box counts it at once, and is done with it.
                let holds = reach.simd_lt(radius);
                count = holds.select(count + self.tree.range(node).len() as f64, count);
                let radius = holds.select(zero, radius);
                if !gap.simd_lt(radius).any_true() {
                    continue;
                }
                if let Some([lower, upper]) = self.divided(node) {
                    pending.push((lower, radius));
                    pending.push((upper, radius));
                    continue;
                }
                for other in node.first_leaf..node.first_leaf + node.leaves {
                    for distance in distances_to::<S, false>(simd, query, self.leaf(other)) {
                        count = distance.simd_lt(radius).select(count + 1.0, count);
                    }
                }
            }
            found.extend_from_slice(count.as_slice());
        }
        found
    }
}

/// A distance with one more coordinate's `difference`.
#[inline(always)]
fn extended<S: Simd, const SQUARES: bool>(distance: f64x8<S>, difference: f64x8<S>) -> f64x8<S> {
    if SQUARES { difference.mul_add(difference, distance) } else { distance.max(difference.abs()) }
}

/// The distance from each query to a box.
#[inline(always)]
fn gap_to<S: Simd, const SQUARES: bool>(simd: S, query: &[[f64; LANES]], bounds: &[[f64; 2]]) -> f64x8<S> {
    let mut gap = f64x8::splat(simd, 0.0);
    for (lanes, &[least, greatest]) in query.iter().zip(bounds) {
        let lanes = f64x8::load_array(simd, *lanes);
        gap = extended::<S, SQUARES>(gap, lanes - lanes.max(least).min(greatest));
    }
    gap
}

/// For each point of a leaf, its distance from each query.
#[inline(always)]
fn distances_to<S: Simd, const SQUARES: bool>(
    simd: S,
    query: &[[f64; LANES]],
    leaf: &[[f64; LANES]],
) -> [f64x8<S>; LANES] {
    let mut distances = [f64x8::splat(simd, 0.0); LANES];
    for (lanes, points) in query.iter().zip(leaf) {
        let lanes = f64x8::load_array(simd, *lanes);
        for point in 0..LANES {
            distances[point] = extended::<S, SQUARES>(distances[point], lanes - points[point]);
        }
    }
    distances
}

/// Keeps the least of `nearest` and `distances` in `nearest`, in ascending order in each lane.
#[inline(always)]
fn insert<S: Simd>(nearest: &mut [f64x8<S>], mut distances: [f64x8<S>; LANES]) {
    let [a, b, c, d, e, f, g, h] = distances;
    if !a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h))).simd_lt(nearest[nearest.len() - 1]).any_true() {
        return;
    }
    for slot in nearest {
        let mut kept = *slot;
        for distance in &mut distances {
            (kept, *distance) = (kept.min(*distance), kept.max(*distance));
        }
        *slot = kept;
    }
}
