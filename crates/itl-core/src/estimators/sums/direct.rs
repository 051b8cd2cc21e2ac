//! The direct vector sum, over the leaves of a tree.

use super::{
    Profile,
    column::{Column, columns},
    gaussian_sum::{self, TARGETS},
    tree::{LEAF, Tree, bounds_of},
};
use crate::dsp::simd::{Select, Simd, SimdBase, SimdFloat, Vector, constant, exp, load, store};
use crate::estimators::slices::sum;
use crate::{Real, parallel, vectorized};

/// How many leaves meet a target at a time: few enough to stay in the first cache for the next target.
const BATCH: usize = 8;
/// Packing a source anew costs about as much as meeting this many targets.
const FEWEST_TO_REPACK: usize = 16;
/// How many pairs are worth a thread's while.
const PAIRS_A_JOB: usize = 1 << 19;

#[derive(Clone, Debug)]
enum Columns {
    Single(Vec<Column<f32>>),
    Double(Vec<Column<f64>>),
}

/// What is summed at each target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The kernel: one value.
    Field,
    /// The gradient of a Gaussian kernel in the target, in units of its deviation: one value for each axis.
    Slopes,
}

impl Quantity {
    pub fn components(self, dimension: usize) -> usize {
        if self == Self::Field { 1 } else { dimension }
    }
}

/// The points of a tree, laid out for summing a kernel over those within `reach`.
#[derive(Clone, Debug)]
pub struct Leaves {
    pub tree: Tree,
    columns: Columns,
    profile: Profile,
    reach: f64,
}

impl Leaves {
    pub fn new(tree: Tree, profile: Profile, reach: f64, in_single: bool) -> Self {
        let columns = if in_single { Columns::Single(columns(&tree)) } else { Columns::Double(columns(&tree)) };
        Self { tree, columns, profile, reach }
    }

    /// Adds the weighted sum of `quantity` over all points to `sums`, for `targets` that lie close together.
    pub fn add_at(&self, targets: &[f64], quantity: Quantity, sums: &mut [f64]) {
        let near = self.tree.leaves_near(&bounds_of(targets, self.tree.points.dimension), self.reach);
        self.add_leaves(&near, targets, quantity, sums);
    }

    /// The sum of the kernel times both weights, over all pairs with a point of `other`.
    pub fn sum_with(&self, other: &Self) -> f64 {
        other.sum_over_leaves(self, |_, targets, sums| self.add_at(targets, Quantity::Field, sums))
    }

    /// As [`Self::sum_with`] itself, in half the time.
    pub fn sum_within(&self) -> f64 {
        self.sum_over_leaves(self, |leaf, targets, sums| {
            let near = self.tree.leaves_near(&bounds_of(targets, self.tree.points.dimension), self.reach);
            self.add_leaves(&near[..near.partition_point(|&other| other < leaf)], targets, Quantity::Field, sums);
            sums.iter_mut().for_each(|sum| *sum *= 2.0);
            self.add_leaves(&[leaf], targets, Quantity::Field, sums);
        })
    }

    /// How many targets are worth a thread's while.
    pub fn targets_a_job(&self) -> usize {
        let met = if self.reach.is_finite() { self.tree.points.len().min(16 * LEAF) } else { self.tree.points.len() };
        (PAIRS_A_JOB / met.max(1)).max(1).next_multiple_of(LEAF)
    }

    /// The weighted sum of what `field` of `sources` gives for the points of each leaf.
    fn sum_over_leaves(&self, sources: &Self, field: impl Fn(usize, &[f64], &mut [f64]) + Sync) -> f64 {
        let (tree, leaves_a_job) = (&self.tree, sources.targets_a_job() / LEAF);
        let of_leaf = |leaf: usize| {
            let range = leaf * LEAF..tree.points.len().min((leaf + 1) * LEAF);
            let mut sums = [0.0; LEAF];
            field(leaf, tree.coordinates(range.clone()), &mut sums[..range.len()]);
            sums.iter().zip(&tree.points.weights[range]).map(|(sum, weight)| sum * weight).sum::<f64>()
        };
        let job = |first: usize| (first..tree.leaves().min(first + leaves_a_job)).map(of_leaf).sum::<f64>();
        sum(&parallel::map((0..tree.leaves()).step_by(leaves_a_job), job))
    }

    fn add_leaves(&self, leaves: &[usize], targets: &[f64], quantity: Quantity, sums: &mut [f64]) {
        match &self.columns {
            Columns::Single(columns) => self.add_columns(columns, leaves, targets, quantity, sums),
            Columns::Double(columns) => self.add_columns(columns, leaves, targets, quantity, sums),
        }
    }

    fn add_columns<T: Real>(
        &self,
        columns: &[Column<T>],
        leaves: &[usize],
        targets: &[f64],
        quantity: Quantity,
        sums: &mut [f64],
    ) {
        let (near, all);
        let dimension = self.tree.points.dimension;
        let (mut columns, mut leaves) = (columns, leaves);
        // For many targets it pays to drop the points of the leaves that none of them can reach.
        let count = targets.len() / dimension;
        if self.reach.is_finite() && count >= FEWEST_TO_REPACK && count * leaves.len() >= 2 * LEAF {
            near = self.within_reach(columns, leaves, &bounds_of(targets, dimension));
            all = (0..near.len() / (dimension + 1)).collect::<Vec<_>>();
            (columns, leaves) = (&near, &all);
        }
        let is_gaussian = quantity == Quantity::Field && self.profile.shape == 2.0;
        let groups = gaussian_sum::grouped(if is_gaussian { targets } else { &[] }, dimension);
        let (rest, (sums, rest_sums)) =
            (&targets[groups.len() * TARGETS..], sums.split_at_mut(groups.len() / dimension * TARGETS));
        for batch in leaves.chunks(BATCH) {
            vectorized!(simd => for (group, sums) in groups.chunks_exact(dimension).zip(sums.chunks_exact_mut(TARGETS)) {
                gaussian_sum::add(simd, columns, batch, self.profile.scale, group, sums);
            });
            if !rest.is_empty() {
                vectorized!(simd => self.add_batch(simd, columns, batch, rest, quantity, rest_sums));
            }
        }
    }

    /// The points of `leaves` that are within reach of a box, packed into leaves anew.
    fn within_reach<T: Real>(&self, columns: &[Column<T>], leaves: &[usize], bounds: &[[f64; 2]]) -> Vec<Column<T>> {
        let (stride, squared_reach) = (bounds.len() + 1, T::of(self.reach * self.reach));
        let (mut packed, mut count) = (Vec::new(), 0);
        vectorized!(_ => for leaf in leaves.iter().map(|leaf| &columns[leaf * stride..][..stride]) {
            let mut squares = [T::ZERO; LEAF];
            for (column, [low, high]) in leaf.iter().zip(bounds.iter().map(|bounds| bounds.map(T::of))) {
                for (square, &value) in squares.iter_mut().zip(&column.0) {
                    *square += (value - value.max(low).min(high)).powi(2);
                }
            }
            let mut kept = (0..LEAF).fold(0u32, |kept, at| kept | u32::from(squares[at] <= squared_reach) << at);
            packed.resize((count + kept.count_ones() as usize).div_ceil(LEAF) * stride, Column([T::ZERO; LEAF]));
            while kept != 0 {
                for (to, from) in packed[count / LEAF * stride..].iter_mut().zip(leaf) {
                    to.0[count % LEAF] = from.0[kept.trailing_zeros() as usize % LEAF];
                }
                (kept, count) = (kept & (kept - 1), count + 1);
            }
        });
        packed
    }

    #[inline(always)]
    fn add_batch<S: Simd, T: Real>(
        &self,
        simd: S,
        columns: &[Column<T>],
        batch: &[usize],
        targets: &[f64],
        quantity: Quantity,
        sums: &mut [f64],
    ) {
        let (dimension, lanes, profile) = (self.tree.points.dimension, Vector::<T, S>::LEN, self.profile);
        let zero: Vector<T, S> = constant(simd, 0.0);
        let mut terms = [Column([T::ZERO; LEAF]); BATCH];
        for (target, sums) in targets.chunks_exact(dimension).zip(sums.chunks_exact_mut(quantity.components(dimension)))
        {
            for (&leaf, terms) in batch.iter().zip(&mut terms) {
                squared_distances(simd, &columns[leaf * (dimension + 1)..][..dimension], target, terms);
            }
            let mut total = zero;
            for (&leaf, terms) in batch.iter().zip(&mut terms) {
                let weights = &columns[leaf * (dimension + 1) + dimension].0;
                for at in (0..LEAF).step_by(lanes) {
                    let kernel = exp(profile.exponent(load::<S, Vector<T, S>>(simd, &terms.0, at)));
                    let term = kernel * load::<S, Vector<T, S>>(simd, weights, at);
                    store(term, &mut terms.0, at);
                    total += term;
                }
            }
            if quantity == Quantity::Field {
                sums[0] += total.reduce_sum().as_f64();
                continue;
            }
            for (axis, (&coordinate, sum)) in target.iter().zip(sums).enumerate() {
                let mut total = zero;
                for (&leaf, terms) in batch.iter().zip(&terms) {
                    let (column, mut part) = (&columns[leaf * (dimension + 1) + axis].0, zero);
                    for at in (0..LEAF).step_by(lanes) {
                        let term: Vector<T, S> = load(simd, &terms.0, at);
                        let pull = load::<S, Vector<T, S>>(simd, column, at) - T::of(coordinate);
                        // A difference may overflow, and infinity times zero is NaN.
                        part = term.simd_gt(zero).select(pull, zero).mul_add(term, part);
                    }
                    total += part;
                }
                *sum += total.reduce_sum().as_f64() * (std::f64::consts::SQRT_2 / profile.scale);
            }
        }
    }
}

#[inline(always)]
fn squared_distances<S: Simd, T: Real>(simd: S, leaf: &[Column<T>], target: &[f64], squares: &mut Column<T>) {
    let lanes = Vector::<T, S>::LEN;
    let mut sums: [Vector<T, S>; LEAF / 2] = [constant(simd, 0.0); LEAF / 2];
    for (column, &coordinate) in leaf.iter().zip(target) {
        let coordinate: Vector<T, S> = constant(simd, coordinate);
        for (vector, sum) in sums[..LEAF / lanes].iter_mut().enumerate() {
            let difference = load::<S, Vector<T, S>>(simd, &column.0, vector * lanes) - coordinate;
            *sum = difference.mul_add(difference, *sum);
        }
    }
    for (vector, sum) in sums[..LEAF / lanes].iter().enumerate() {
        store(*sum, &mut squares.0, vector * lanes);
    }
}
