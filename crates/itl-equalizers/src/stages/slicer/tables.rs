//! Look-up tables for a constellation that has no formula for its nearest point. All are at unit power.

use crate::block::{Block, Row, set_point};
use itl_core::{Complex32, Complex64, Constellation, Sample};

/// The bins of the tables over an output's radius.
const RADII: usize = 128;

/// For each cell of a grid over the plane, the two points that are most likely there.
#[derive(Debug)]
pub struct Regions {
    cells: Vec<[u16; 2]>,
    side: usize,
    /// The grid reaches this far from the origin.
    reach: f32,
    per_cell: f32,
    /// Each point, with the logarithm of its probability.
    pub points: Vec<(Complex32, f32)>,
}

impl Regions {
    pub fn new(constellation: &Constellation) -> Self {
        let pairs = constellation.points().iter().zip(constellation.probabilities());
        let points: Vec<(Complex32, f32)> =
            pairs.map(|(point, chance)| (point.convert(), chance.ln() as f32)).collect();
        let distance = constellation.distance() as f32;
        let reach = points.iter().map(|(point, _)| point.re.abs().max(point.im.abs())).fold(0.0, f32::max) + distance;
        // A cell a sixth as wide as the least distance seldom meets a third point's region.
        let side = ((12.0 * reach / distance) as usize).clamp(32, 256);
        let per_cell = side as f32 / (2.0 * reach);
        let nearest_two = |cell: usize| {
            let [re, im] = [cell / side, cell % side].map(|place| (place as f32 + 0.5) / per_cell - reach);
            let mut best = [(f32::INFINITY, 0); 2];
            for (label, (point, _)) in (0..).zip(&points) {
                let next = ((point - Complex32::new(re, im)).norm_sqr(), label);
                if next.0 < best[1].0 {
                    best = if next.0 < best[0].0 { [next, best[0]] } else { [best[0], next] };
                }
            }
            best.map(|(_, label)| label)
        };
        Self { cells: (0..side * side).map(nearest_two).collect(), side, reach, per_cell, points }
    }

    /// The labels of the two points nearest to `output`, in either order.
    #[inline(always)]
    fn pair(&self, output: Complex32) -> [usize; 2] {
        let place = |part: f32| (((part + self.reach) * self.per_cell) as u32 as usize).min(self.side - 1);
        let [first, second] = self.cells[place(output.re) * self.side + place(output.im)];
        [first.into(), second.into()]
    }

    #[inline(always)]
    pub fn label(&self, output: Complex32) -> usize {
        let [first, second] = self.pair(output);
        let distance = |label: usize| (self.points[label].0 - output).norm_sqr();
        if distance(second) < distance(first) { second } else { first }
    }

    /// The point nearest to each output, and its label.
    #[inline(never)]
    pub fn nearest(&self, re: &[f32], im: &[f32]) -> (Block, Row) {
        let (mut points, mut labels) = (Block::default(), Row::default());
        for (lane, ((&re, &im), slot)) in re.iter().zip(im).zip(&mut labels).enumerate() {
            let label = self.label(Complex32::new(re, im));
            set_point(&mut points, lane, self.points[label].0);
            *slot = label as f32;
        }
        (points, labels)
    }

    /// The two points nearest to each output, and the logarithm of the first's probability over the second's.
    #[inline(never)]
    pub fn pairs(&self, re: &[f32], im: &[f32]) -> ([Block; 2], Row) {
        let (mut points, mut priors) = ([Block::default(); 2], Row::default());
        for (lane, ((&re, &im), prior)) in re.iter().zip(im).zip(&mut priors).enumerate() {
            let [first, second] = self.pair(Complex32::new(re, im));
            let (first, second) = (self.points[first], self.points[second]);
            set_point(&mut points[0], lane, first.0);
            set_point(&mut points[1], lane, second.0);
            *prior = first.1 - second.1;
        }
        (points, priors)
    }
}

/// The radius of an output tells which points it may be, and so what its angle says about the carrier.
#[derive(Debug)]
pub struct Harmonic {
    /// The multiple of an output's angle that shows the carrier: the constellation's symmetry, unless that is faint.
    pub multiple: usize,
    /// For each radius, the conjugate of the mean of `exp(j · multiple · angle)`.
    weights: Vec<Complex32>,
    per_bin: f32,
}

impl Harmonic {
    pub fn new(constellation: &Constellation) -> Self {
        // The noise power of an eye that has just opened: a deviation of a quarter of the distance on each axis.
        let noise = constellation.distance().powi(2) / 8.0;
        let peak = constellation.points().iter().map(|point| point.norm()).fold(0.0, f64::max);
        let per_bin = (RADII - 1) as f64 / (peak + constellation.distance());
        let polar: Vec<(f64, f64)> = constellation.points().iter().map(|point| point.to_polar()).collect();
        let weight = |multiple: usize, bin: usize| {
            let (radius, multiple) = ((bin as f64 + 0.5) / per_bin, multiple as f64);
            let (mut sum, mut total) = (Complex64::ZERO, 1e-6 / polar.len() as f64);
            for (&(size, angle), chance) in polar.iter().zip(constellation.probabilities()) {
                let exponent = (radius - size).powi(2) / noise;
                if exponent < 12.0 {
                    let likelihood = chance * (-exponent).exp();
                    let coherence = (-multiple * multiple * noise / (4.0 * radius * size)).exp();
                    sum += Complex64::from_polar(likelihood * coherence, -multiple * angle);
                    total += likelihood;
                }
            }
            (sum / total).convert::<Complex32>()
        };
        let symmetry = constellation.symmetry();
        let table = |multiple: usize| {
            let weights = (0..RADII).map(|bin| weight(multiple, bin)).collect();
            let table = Self { multiple, weights, per_bin: per_bin as f32 };
            (constellation.mean_of(|point| f64::from(table.weight(point.norm() as f32).norm_sqr())), table)
        };
        // A higher multiple narrows the range of offsets, so it must show the carrier much more clearly.
        let tables = (symmetry..=symmetry.max(16)).step_by(symmetry).map(table);
        let clearest = tables.reduce(|best, next| if next.0 > 6.0 * best.0 { next } else { best });
        clearest.expect("the symmetry itself is always tried").1
    }

    #[inline(always)]
    fn weight(&self, radius: f32) -> Complex32 {
        self.weights[((radius * self.per_bin) as u32 as usize).min(RADII - 1)]
    }

    #[inline(never)]
    pub fn weights(&self, radii: &[f32]) -> Block {
        let mut weights = Block::default();
        radii.iter().enumerate().for_each(|(lane, &radius)| set_point(&mut weights, lane, self.weight(radius)));
        weights
    }
}
