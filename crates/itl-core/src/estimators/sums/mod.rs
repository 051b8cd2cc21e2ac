//! Sums of a kernel over pairs of samples, in linear time where that is possible.
//!
//! A [`KernelSum`] splits its samples in two. Where they are crowded, it spreads them onto a sparse lattice, on which the sum
//! is a convolution. The rest stay loose in a tree, and meet their neighbours directly. Every kernel here has a height of
//! one; the estimators put its true height back with [`rescaled`](crate::estimators::slices::rescaled).

mod cells;
mod column;
mod cross_mean;
mod direct;
pub mod far;
mod field;
mod gaussian_sum;
mod gridded;
mod kernel_sum;
mod lattice;
mod line;
pub mod paired;
mod profile;
mod row;
mod transfer;
pub mod tree;
mod window;

pub use cross_mean::mean_of_profile;
pub use gridded::GriddedSamples;
pub use kernel_sum::KernelSum;
pub use lattice::MOST_AXES;
pub use profile::{Profile, exp_ratio};

use crate::{Error, Result};
use std::f64::consts::{SQRT_2, TAU};
use window::Window;

/// The most pairs that are summed one by one, in up to eight dimensions: some ten minutes' work.
const MOST_PAIRS: f64 = 1e12;

/// A Gaussian kernel, and how closely to sum it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    pub deviation: f64,
    pub tolerance: f64,
    /// Whether `f32` holds all coordinates exactly, and is precise enough for the terms.
    pub in_single: bool,
}

impl Gaussian {
    /// The logarithm of the height at which the kernel integrates to one.
    pub fn ln_peak(self, dimension: usize) -> f64 {
        -(dimension as f64) * (self.deviation * TAU.sqrt()).ln()
    }

    fn profile(self) -> Profile {
        Profile { scale: SQRT_2 * self.deviation, shape: 2.0 }
    }

    fn window(self, dimension: usize) -> &'static Window {
        Window::choose(self.tolerance, dimension)
    }

    /// The distance between the nodes of the lattice.
    fn step(self, dimension: usize) -> f64 {
        self.deviation * self.window(dimension).spacing
    }

    /// The distance at which the kernel has fallen to a thousandth of the tolerance.
    fn reach(self) -> f64 {
        self.deviation * (2.0 * (1e3 / self.tolerance).ln()).sqrt()
    }
}

/// Whether the samples that one table on a line left `outside` repay another: they are too many to sort into cells, and
/// that table took at least an eighth, so the recursion ends.
fn is_worth_another_table(outside: usize, all: usize) -> bool {
    ((all / 16).max(256)..all - all / 8).contains(&outside)
}

/// That a sum over this many pairs, one by one, would end in reasonable time.
pub fn check_pairs(pairs: f64, dimension: usize) -> Result<()> {
    let limit = MOST_PAIRS * (8.0 / dimension as f64).min(1.0);
    if pairs <= limit {
        return Ok(());
    }
    let cause =
        format!("this sum visits {pairs:.1e} pairs one by one, and the limit is {limit:.1e}: use fewer samples");
    Err(Error::unsolvable(cause))
}
