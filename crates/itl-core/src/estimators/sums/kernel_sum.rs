//! Means of a Gaussian kernel over pairs of samples.

use super::{
    Gaussian,
    cells::Cells,
    check_pairs,
    direct::Leaves,
    gridded::GriddedSamples,
    lattice::{Key, Lattice, MOST_AXES},
    transfer::{Transfer, reached},
    tree::Tree,
};
use crate::estimators::slices::sum;
use crate::{Result, Samples};
use std::collections::BTreeSet;

/// Samples made ready for Gaussian sums.
pub struct KernelSum {
    pub(super) kernel: Gaussian,
    pub(super) total: f64,
    pub(super) lattice: Lattice,
    pub(super) loose: Leaves,
}

impl KernelSum {
    pub fn new(samples: Samples, kernel: Gaussian) -> Self {
        Self::of_gridded(GriddedSamples::new(samples, kernel), samples.total_weight(), kernel)
    }

    /// The same sum, arranged for a field rather than for a mean.
    pub fn for_field(samples: Samples, kernel: Gaussian) -> Self {
        let mut gridded = GriddedSamples::new(samples, kernel);
        gridded.absorb_outskirts(kernel);
        Self::of_gridded(gridded, samples.total_weight(), kernel)
    }

    /// The sum over gridded samples whose weights add up to `total`.
    pub fn of_gridded(GriddedSamples { lattice, loose, .. }: GriddedSamples, total: f64, kernel: Gaussian) -> Self {
        // In many dimensions a tree would set few pairs aside.
        let (tree, reach) = match loose.dimension {
            ..=MOST_AXES => (Tree::new(loose.samples()), kernel.reach()),
            _ => (Tree::unsorted(loose.samples()), f64::INFINITY),
        };
        Self { kernel, total, lattice, loose: Leaves::new(tree, kernel.profile(), reach, kernel.in_single) }
    }

    pub fn kernel(&self) -> Gaussian {
        self.kernel
    }

    /// The sum of the weights.
    pub fn total(&self) -> f64 {
        self.total
    }

    pub fn dimension(&self) -> usize {
        self.loose.tree.points.dimension
    }

    /// The logarithm of the height at which the kernel integrates to one.
    pub fn ln_peak(&self) -> f64 {
        self.kernel.ln_peak(self.dimension())
    }

    /// The least mean that still has all but three of the digits that the tolerance promises.
    pub fn least_resolved(&self) -> f64 {
        if self.dimension() > MOST_AXES {
            // A direct sum keeps its digits until its terms underflow.
            return if self.kernel.in_single { 1e-25 } else { 1e-280 };
        }
        let heaviest =
            self.lattice.nodes().chain(&self.loose.tree.points.weights).fold(0.0, |most, node| node.max(most));
        1e-3 * heaviest / self.total
    }

    /// The mean of the kernel over all pairs of these samples.
    pub fn mean_within(&self) -> Result<f64> {
        self.check_direct_work(self.loose.tree.points.len() / 2)?;
        let (to_lattice, to_loose) = self.lattice_sums(self, true);
        let sum = to_lattice + 2.0 * to_loose + self.loose.sum_within();
        Ok((sum / self.total / self.total).clamp(f64::MIN_POSITIVE, 1.0))
    }

    /// The mean of the kernel over all pairs with a sample of `other`.
    pub fn mean_with(&self, other: &Self) -> Result<f64> {
        self.check_direct_work(other.loose.tree.points.len())?;
        let (to_lattice, to_loose) = self.lattice_sums(other, true);
        let sum = to_lattice + to_loose + other.lattice_sums(self, false).1 + self.loose.sum_with(&other.loose);
        Ok((sum / self.total / other.total).clamp(0.0, 1.0))
    }

    pub(super) fn check_direct_work(&self, targets: usize) -> Result<()> {
        let pairs = self.loose.tree.points.len() as f64 * targets as f64;
        if self.dimension() > MOST_AXES { check_pairs(pairs, self.dimension()) } else { Ok(()) }
    }

    /// The sums from this lattice to the lattice of `other`, if asked for, and to its loose points.
    fn lattice_sums(&self, other: &Self, with_lattice: bool) -> (f64, f64) {
        let points = &other.loose.tree.points;
        if self.lattice.is_empty() || !with_lattice && points.len() == 0 {
            return (0.0, 0.0);
        }
        let (cells, dimension) = (other.loose_cells(), self.dimension());
        let window = self.kernel.window(dimension);
        let field =
            self.lattice.convolved(window, dimension, None, Some(&other.tiles_reached(cells.as_ref(), with_lattice)));
        let mut values = vec![0.0; points.len()];
        if let Some(cells) = cells {
            let mut transfer = Transfer::new(window, dimension);
            cells
                .iter()
                .for_each(|(cell, places)| transfer.gather(cell, places, std::slice::from_ref(&field), &mut values));
        }
        values.iter_mut().zip(&points.weights).for_each(|(value, weight)| *value *= weight);
        (if with_lattice { field.dot(&other.lattice) } else { 0.0 }, sum(&values))
    }

    pub(super) fn loose_cells(&self) -> Option<Cells> {
        let (points, dimension) = (&self.loose.tree.points, self.dimension());
        (points.len() > 0).then(|| Cells::new(&points.coordinates, dimension, self.kernel.step(dimension)))
    }

    /// The tiles that the windows of the loose points reach, and perhaps those of the lattice.
    pub(super) fn tiles_reached(&self, loose: Option<&Cells>, with_lattice: bool) -> BTreeSet<Key> {
        let (window, dimension) = (self.kernel.window(self.dimension()), self.dimension());
        let cells = loose.into_iter().flat_map(Cells::iter);
        let of_loose = cells.flat_map(|(cell, places)| reached(window, dimension, cell, places));
        of_loose.map(|(_, key)| key).chain(self.lattice.tiles.keys().copied().filter(|_| with_lattice)).collect()
    }
}
