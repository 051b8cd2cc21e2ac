//! The weights that carry a point to the nodes of the lattice, and the taps that carry nodes to each other.
//!
//! Along one axis, `kernel(x - y) ≈ Σ window(x - a) · taps(a - b) · window(y - b)` over nodes `a` and `b`. The window is
//! Kaiser's, which for its length lets the least alias through; the taps make up the rest of the Gaussian's spectrum.

use super::row::{Row, SIDE};
use std::{
    array,
    f64::consts::{PI, TAU},
    sync::LazyLock,
};

/// The number of moments of a box on the line.
pub const MOMENTS: usize = 8;
pub const FINE_TAPS: usize = 14;
pub const COARSE_TAPS: usize = 8;
/// The taps are fitted at this many frequencies, four times as many as they are.
const FREQUENCIES: usize = 64;

/// Errs by at most 3e-13 of the kernel's height on each axis.
static FINE: LazyLock<Window> = LazyLock::new(|| Window::design(FINE_TAPS, 0.38, 4.5, 16));
/// Errs by at most 1e-7.
static COARSE: LazyLock<Window> = LazyLock::new(|| Window::design(COARSE_TAPS, 0.46, 4.8, 12));

/// The number of terms in the polynomial of a window with this many taps.
pub const fn terms(taps: usize) -> usize {
    if taps == FINE_TAPS { 10 } else { 7 }
}

/// For the tile below, the same tile and the tile above, what each of its nodes gives to the nodes of a tile.
pub type Taps = [[Row; SIDE]; 3];

#[derive(Debug)]
pub struct Window {
    /// How many nodes a point reaches along each axis.
    pub taps: usize,
    /// The distance between nodes, in deviations of the kernel.
    pub spacing: f64,
    /// How many nodes apart two nodes still meet.
    pub radius: usize,
    /// The window as a polynomial in a point's offset from its node, lowest power first.
    pub polynomial: Vec<Row>,
    /// The same for the two boxes into which the line cuts a node's interval, in a point's offset from the box's centre.
    pub box_polynomials: [[Row; MOMENTS]; 2],
    /// The taps for the kernel.
    pub kernel: Taps,
    /// The taps for its derivative.
    pub slope: Taps,
}

impl Window {
    /// The cheapest window within `tolerance`. On a line the finest costs no more.
    pub fn choose(tolerance: f64, dimension: usize) -> &'static Self {
        if dimension > 1 && tolerance >= 5e-7 { &COARSE } else { &FINE }
    }

    /// The window's spectrum falls to its side lobes at `cutoff` radians a node.
    fn design(taps: usize, spacing: f64, cutoff: f64, radius: usize) -> Self {
        // A new process waits for this, so nothing is computed twice.
        let half = taps as f64 / 2.0;
        let [height] = bessel_i0([cutoff * half]);
        let window = |offset: f64| -> [f64; SIDE] {
            let distance = |tap: usize| tap.min(taps - 1) as f64 + 0.5 - half - offset;
            let values: [f64; SIDE] =
                bessel_i0(array::from_fn(|tap| cutoff * (half * half - distance(tap).powi(2)).sqrt()));
            array::from_fn(|tap| if tap < taps { values[tap] / height } else { 0.0 })
        };

        // The frequencies are the odd ones of these angles, so each of their multiples is one too.
        const ANGLES: usize = 4 * FREQUENCIES;
        let angle = |index: usize| TAU * index as f64 / ANGLES as f64;
        let cosines: [f64; ANGLES] = array::from_fn(|index| angle(index).cos());
        let frequencies: [f64; FREQUENCIES] = array::from_fn(|step| angle(2 * step + 1));
        let power = frequencies.map(|frequency| {
            let root = half * (cutoff * cutoff - frequency * frequency).sqrt();
            (2.0 * half * root.sinh() / root / height).powi(2)
        });
        let harmonic = |lag: usize, phase: usize| {
            Vec::from_iter(
                (0..FREQUENCIES).map(|step| 2.0 * power[step] * cosines[(lag * (2 * step + 1) + phase) % ANGLES]),
            )
        };
        let gaussian = frequencies.map(|frequency| TAU.sqrt() / spacing * (-(frequency / spacing).powi(2) / 2.0).exp());
        let derivative = frequencies.iter().zip(gaussian).map(|(frequency, gaussian)| -frequency / spacing * gaussian);
        let even = fit((0..=radius).map(|lag| harmonic(lag, 0)).collect(), vec![gaussian.into()]).remove(0);
        let odd =
            fit((1..=radius).map(|lag| harmonic(lag, ANGLES * 3 / 4)).collect(), vec![derivative.collect()]).remove(0);
        let at = |values: &[f64], lag: usize| values.get(lag).copied().unwrap_or(0.0);
        let in_box = |centre: f64| {
            let rows = interpolate(MOMENTS, &|offset| window(centre + offset / 2.0));
            array::from_fn(|power| rows[power])
        };
        Self {
            taps,
            spacing,
            radius,
            polynomial: interpolate(terms(taps), &window),
            box_polynomials: [in_box(-0.25), in_box(0.25)],
            kernel: toeplitz(|lag| if lag == 0 { 2.0 * even[0] } else { at(&even, lag.unsigned_abs()) }),
            slope: toeplitz(|lag| if lag == 0 { 0.0 } else { lag.signum() as f64 * at(&odd, lag.unsigned_abs() - 1) }),
        }
    }
}

fn toeplitz(tap: impl Fn(isize) -> f64) -> Taps {
    let lag = |tile: usize, from: usize, to: usize| (SIDE + to) as isize - (tile * SIDE + from) as isize;
    array::from_fn(|tile| array::from_fn(|from| Row(array::from_fn(|to| tap(lag(tile, from, to))))))
}

/// By its series, of which 50 terms reach rounding for arguments up to 32.
fn bessel_i0<const LEN: usize>(arguments: [f64; LEN]) -> [f64; LEN] {
    (1..=50).rev().fold([1.0; LEN], |sums, order| {
        let inverse = f64::from(2 * order).recip();
        array::from_fn(|at| 1.0 + sums[at] * (arguments[at] * inverse).powi(2))
    })
}

/// For each tap, the polynomial through `window` at Chebyshev's nodes for offsets from -1/2 to 1/2.
fn interpolate(terms: usize, window: &dyn Fn(f64) -> [f64; SIDE]) -> Vec<Row> {
    let nodes: Vec<f64> = (0..terms).map(|node| ((node as f64 + 0.5) * PI / terms as f64).cos() / 2.0).collect();
    let values: Vec<[f64; SIDE]> = nodes.iter().map(|&node| window(node)).collect();
    let powers = (0..terms).map(|power| nodes.iter().map(|node| node.powi(power as i32)).collect());
    let by_tap = fit(powers.collect(), (0..SIDE).map(|tap| values.iter().map(|row| row[tap]).collect()).collect());
    (0..terms).map(|power| Row(array::from_fn(|tap| by_tap[tap][power]))).collect()
}

/// For each of `targets`, the combination of the `basis` that meets it with the least squares.
///
/// By modified Gram-Schmidt, since the normal equations would square a condition number of 1e8.
fn fit(basis: Vec<Vec<f64>>, targets: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let (terms, count, mut columns) = (basis.len(), targets.len(), basis);
    columns.extend(targets);
    let mut triangle: Vec<Vec<f64>> = Vec::new();
    for _ in 0..terms {
        let pivot = columns.remove(0);
        let square = dot(&pivot, &pivot);
        let orthogonalize = |column: &mut Vec<f64>| {
            let share = dot(&pivot, column) / square;
            column.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= share * pivot);
            share
        };
        triangle.push(columns.iter_mut().map(orthogonalize).collect());
    }
    let solve = |target: usize| {
        let mut solution = Vec::with_capacity(terms);
        for row in triangle.iter().rev() {
            solution.insert(0, row[solution.len() + target] - dot(&solution, row));
        }
        solution
    };
    (0..count).map(solve).collect()
}

/// Not the vector one, whose rounding depends on the processor: a saved lattice must meet the same window everywhere.
fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
