//! Sums of a kernel over pairs of samples, in linear time where that is possible.
//!
//! A [`Mass`] splits its samples in two. Where they are crowded, it spreads them onto a sparse lattice, on which the sum
//! is a convolution. The rest stay loose in a tree, and meet their neighbours directly. Every kernel here has a height of
//! one; the estimators put its true height back with [`rescaled`].

mod cells;
mod direct;
pub mod far;
mod field;
mod lattice;
mod line;
mod mass;
pub mod paired;
mod pile;
mod profile;
mod transfer;
mod tree;
mod window;

pub use mass::Mass;
pub use pile::Pile;
pub use profile::{Profile, exp_ratio, mean_of_profile};

use crate::{Error, Result, Samples, vectorized};
use std::f64::consts::{SQRT_2, TAU};
use window::Window;

/// The most pairs that are summed one by one: some ten minutes' work.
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

    /// The distance beyond which a pair is negligible.
    fn reach(self) -> f64 {
        self.deviation * (2.0 * (1e3 / self.tolerance).ln()).sqrt()
    }
}

/// `value · exp(ln_factor)`, unless that overflows.
pub fn rescaled(value: f64, ln_factor: f64) -> Result<f64> {
    Ok(rescaled_all([value], ln_factor)?[0])
}

/// Each of `values` times `exp(ln_factor)`, unless one overflows.
pub fn rescaled_all<Values: AsMut<[f64]>>(mut values: Values, ln_factor: f64) -> Result<Values> {
    // In two steps, since the factor alone may overflow where the product does not.
    let root = (ln_factor / 2.0).exp().min(f64::MAX);
    if multiply(values.as_mut(), root) {
        return Ok(values);
    }
    Err(Error::unsolvable("the result is too large for an f64: the width is too small for this many dimensions"))
}

/// Multiplies `values` by `root` twice, and tells whether all stay finite.
fn multiply(values: &mut [f64], root: f64) -> bool {
    vectorized!(_ => {
        let mut overflows = 0u64;
        for value in values {
            *value = *value * root * root;
            overflows |= u64::from(!value.is_finite());
        }
        overflows == 0
    })
}

/// The sum of `values`, with a rounding error that hardly grows with their number.
pub fn sum(values: &[f64]) -> f64 {
    const LANES: usize = 16;
    if values.len() > 64 * LANES {
        let (first, second) = values.split_at(values.len() / 2);
        return sum(first) + sum(second);
    }
    let (rows, rest) = values.as_chunks::<LANES>();
    let add = |sums: [f64; LANES], row: &[f64; LANES]| std::array::from_fn(|lane| sums[lane] + row[lane]);
    vectorized!(_ => rows.iter().fold([0.0; LANES], add).iter().chain(rest).sum())
}

/// The least and the greatest of `values`.
pub fn range(values: &[f64]) -> [f64; 2] {
    // The integers that order as the floats do, since the compiler vectorizes their extremes.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let widen = |[least, greatest]: [i64; 2], value: &f64| {
        let rank = flip(value.to_bits() as i64);
        [least.min(rank), greatest.max(rank)]
    };
    vectorized!(_ => values.iter().fold([i64::MAX, i64::MIN], widen)).map(|rank| f64::from_bits(flip(rank) as u64))
}

/// `ln(Σ exp(term))`, without overflow or underflow.
pub fn ln_sum_exp(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = terms.clone().fold(f64::MIN, f64::max);
    (largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()).max(f64::MIN)
}

/// A few values of one coordinate, taken from all over the samples and sorted.
pub fn pilot(samples: Samples, axis: usize) -> Vec<f64> {
    let mut values = scattered(samples, axis, (samples.len() / 256).clamp(7, 63) | 1);
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// `count` values of one coordinate, taken from all over the samples.
pub fn scattered(samples: Samples, axis: usize, count: usize) -> Vec<f64> {
    // Steps of the golden ratio fall in with no period of the signal.
    let places = (0..count).map(|step| ((step as f64 * 0.618_033_988_749_895).fract() * samples.len() as f64) as usize);
    let chosen = samples.select(&places.collect::<Vec<_>>()).coordinates;
    chosen.into_iter().skip(axis).step_by(samples.dimension()).collect()
}

/// Whether the samples that one table on a line left `outside` repay another.
fn is_worth_another_table(outside: usize, all: usize) -> bool {
    outside > 256 && outside < all - all / 8
}

/// That a sum over every pair of two sets would end in reasonable time.
pub fn check_pairs(first: usize, second: usize) -> Result<()> {
    if first as f64 * second as f64 <= MOST_PAIRS {
        return Ok(());
    }
    Err(Error::unsolvable(format!(
        "this sum visits {first} by {second} pairs one by one, and the limit is {MOST_PAIRS:e}: use fewer samples"
    )))
}
