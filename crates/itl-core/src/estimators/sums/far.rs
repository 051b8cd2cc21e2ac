//! Logarithms of sums that are too small for the lattice, or for an `f64`.
//!
//! Two trees are walked together, nearest nodes first, and a pair of nodes is dropped once it cannot add to what its
//! targets already have. Between two compact nodes whose centres are `a` apart, with targets `u` and sources `v` counted
//! from their own centre, the kernel is `g(a) · exp(-a·u) · exp(a·v) · g(u - v)`. The last factor is never small, and the
//! one before is a weight, so the ordinary fast sum gives every digit.

use super::{
    Gaussian, KernelSum,
    direct::Quantity,
    field::Field,
    tree::{LEAF, Node, Tree, bounds_of, squared_gap},
};
use crate::Samples;
use crate::estimators::samples::{BLOCK, Points};
use crate::estimators::slices::{ln_sum_exp, range};

/// A term that lies this far below a sum, as a logarithm, adds nothing to it: `exp(-36)` is the rounding of an `f64`.
const NEGLIGIBLE: f64 = 36.0;
/// The greatest sum of the diagonals of two compact nodes, in deviations.
const COMPACT: f64 = 5.0;
/// One source in this many bounds the sums from below.
const PILOT_STRIDE: usize = 64;

/// The logarithm of the mean kernel of `sources` at each of `targets`.
pub fn ln_field(sources: Samples, targets: Samples, kernel: Gaussian) -> Vec<f64> {
    let ln_total = sources.total_weight().ln();
    let few_targets = sources.len() >= PILOT_STRIDE * targets.len().max(LEAF);
    let outskirts = few_targets.then(|| outskirts(sources, ln_total, targets, kernel));
    let sums = ln_sums(outskirts.as_ref().map_or(sources, Points::samples), targets, kernel);
    sums.iter().map(|sum| sum - ln_total).collect()
}

fn ln_sums(sources: Samples, targets: Samples, kernel: Gaussian) -> Vec<f64> {
    let (walk, mut sums) = (Walk::run(sources, targets, kernel, None), vec![0.0; targets.len()]);
    walk.targets.tree.origins.iter().zip(&walk.sums).for_each(|(&origin, &sum)| sums[origin] = sum);
    sums
}

/// The sources less most of those that add nothing at any target, which a tree would spend nearly all its time on.
///
/// A pilot's sum bounds each target's from below, and so gives its reach. Balls around a few sources, out to the reach of
/// the nearest target, then hold the crowd that is dropped.
fn outskirts(sources: Samples, ln_total: f64, targets: Samples, kernel: Gaussian) -> Points {
    /// Each source is tested against all of them, and a few cover the modes of a crowd.
    const BALLS: usize = 16;
    /// Far more than the relative rounding error of a distance.
    const SLACK: f64 = 1e-9;
    let (dimension, target_coordinates) = (sources.dimension(), targets.coordinates());
    let pilot = sources.select(&Vec::from_iter((0..sources.len()).step_by(PILOT_STRIDE)));
    let reach = |least: &f64| (2.0 * (ln_total - least + NEGLIGIBLE)).sqrt() * (1.0 + SLACK);
    let reaches: Vec<f64> = ln_sums(pilot.samples(), targets, kernel).iter().map(reach).collect();
    let inverse = kernel.deviation.recip();
    let square =
        |first: &[f64], second: &[f64]| first.iter().zip(second).map(|(a, b)| ((a - b) * inverse).powi(2)).sum::<f64>();
    let ball = |centre| {
        let clearances = target_coordinates
            .chunks(dimension)
            .zip(&reaches)
            .map(|(target, reach)| (square(target, centre).min(f64::MAX).sqrt() * (1.0 - SLACK) - reach).max(0.0));
        (centre, clearances.fold(f64::MAX, f64::min).powi(2))
    };
    let centres = pilot.coordinates.chunks(dimension).step_by(pilot.len().div_ceil(BALLS));
    let mut balls: Vec<(&[f64], f64)> = centres.map(ball).collect();
    balls.sort_by(|first, second| second.1.total_cmp(&first.1));

    let mut kept = Vec::new();
    for (index, block) in sources.chunks(BLOCK).enumerate() {
        let coordinates = block.coordinates();
        let is_outside = |point: &[f64]| balls.iter().all(|(centre, radius)| square(point, centre) >= *radius);
        let places = coordinates.chunks_exact(dimension).zip(index * BLOCK..);
        kept.extend(places.filter(|(point, _)| is_outside(point)).map(|(_, place)| place));
    }
    sources.select(&kept)
}

/// The logarithm of the mean kernel between two sets.
pub fn ln_mean(x: Samples, y: Samples, kernel: Gaussian) -> f64 {
    // Sets that lie apart meet at their edges alone, and one near pair shows how deep those are.
    let (ln_totals, dimension) = (x.total_weight().ln() + y.total_weight().ln(), x.dimension());
    let (x_bounds, y_bounds) = (bounds_of(&x.coordinates(), dimension), bounds_of(&y.coordinates(), dimension));
    let (y_point, y_weight, _) = nearest(y, &x_bounds, kernel);
    let (_, x_weight, exponent) = nearest(x, &y_point, kernel);
    let known = x_weight.ln() + y_weight.ln() + exponent;
    let edge = |samples: Samples, bounds: &[[f64; 2]]| {
        let exponents = exponents_to(samples, bounds, kernel);
        samples.select(
            &(0..samples.len()).filter(|&at| exponents[at] + ln_totals >= known - NEGLIGIBLE).collect::<Vec<_>>(),
        )
    };
    let walk = Walk::run(edge(x, &y_bounds).samples(), edge(y, &x_bounds).samples(), kernel, Some(known.max(f64::MIN)));
    let terms = walk.sums.iter().zip(&walk.targets.ln_point_weights).map(|(sum, ln_weight)| sum + ln_weight);
    // Where the logarithm is so large that the margin is lost in its rounding, the walk finds nothing to add.
    ln_sum_exp(&terms.collect::<Vec<_>>()).max(known) - ln_totals
}

/// Of the samples with weight, the one nearest to a box: its own box, its weight, and the logarithm of the kernel.
fn nearest(samples: Samples, bounds: &[[f64; 2]], kernel: Gaussian) -> (Vec<[f64; 2]>, f64, f64) {
    let (weights, exponents) = (samples.weights(), exponents_to(samples, bounds, kernel));
    let with_weight = (0..samples.len()).filter(|&at| weights[at] > 0.0);
    let at = with_weight.max_by(|&a, &b| exponents[a].total_cmp(&exponents[b])).unwrap_or(0);
    (bounds_of(&samples.select(&[at]).coordinates, bounds.len()), weights[at], exponents[at])
}

/// The logarithm of the kernel between each sample and the nearest point of a box.
fn exponents_to(samples: Samples, bounds: &[[f64; 2]], kernel: Gaussian) -> Vec<f64> {
    let exponent = |point: &[f64]| -squared_gap(point.iter().map(|&value| [value; 2]), bounds, kernel.deviation) / 2.0;
    samples.coordinates().chunks_exact(samples.dimension()).map(exponent).collect()
}

/// A tree that knows the logarithm of the weight of each node and point.
struct WeightedTree {
    tree: Tree,
    ln_weights: Vec<f64>,
    ln_point_weights: Vec<f64>,
}

impl WeightedTree {
    fn new(tree: Tree) -> Self {
        fn weigh(tree: &Tree, node: Node, ln_weights: &mut [f64]) -> f64 {
            let weight: f64 = match node.children() {
                Some(children) => children.into_iter().map(|child| weigh(tree, child, ln_weights)).sum(),
                None => tree.points.weights[tree.range(node)].iter().sum(),
            };
            ln_weights[node.index] = weight.ln();
            weight
        }
        let mut ln_weights = vec![0.0; 2 * tree.leaves() + 1];
        weigh(&tree, tree.root(), &mut ln_weights);
        let ln_point_weights = tree.points.weights.iter().map(|weight| weight.ln()).collect();
        Self { tree, ln_weights, ln_point_weights }
    }

    fn diagonal(&self, node: Node) -> f64 {
        self.tree.bounds(node).iter().map(|[low, high]| (high - low).powi(2)).sum::<f64>().sqrt()
    }

    /// The centre of a node, and its points as counted from there in deviations.
    fn centred(&self, node: Node, deviation: f64) -> (Vec<f64>, Points) {
        let centre: Vec<f64> = self.tree.bounds(node).iter().map(|[low, high]| low.midpoint(*high)).collect();
        let range = self.tree.range(node);
        let offsets = self.tree.coordinates(range.clone()).iter().zip(centre.iter().cycle());
        let coordinates = offsets.map(|(value, centre)| (value - centre) / deviation).collect();
        let points = Points { dimension: centre.len(), coordinates, weights: self.tree.points.weights[range].to_vec() };
        (centre, points)
    }
}

struct Walk {
    sources: WeightedTree,
    targets: WeightedTree,
    kernel: Gaussian,
    /// The logarithm of the sum so far at each target.
    sums: Vec<f64>,
    /// For each node of targets, at most the least of its `sums`.
    least: Vec<f64>,
    /// If only the weighted total over the targets is wanted, the logarithm of the largest term of it so far.
    largest: Option<f64>,
}

impl Walk {
    fn run(sources: Samples, targets: Samples, kernel: Gaussian, largest: Option<f64>) -> Self {
        let sources = WeightedTree::new(if targets.len() < 16 { Tree::unsorted(sources) } else { Tree::new(sources) });
        let targets = WeightedTree::new(Tree::new(targets));
        let (sums, least) = (vec![f64::MIN; targets.tree.points.len()], vec![f64::MIN; targets.ln_weights.len()]);
        let mut walk = Self { sources, targets, kernel, sums, least, largest };
        walk.meet(walk.targets.tree.root(), walk.sources.tree.root());
        walk
    }

    /// At least the logarithm of what a node of sources gives anywhere in a box.
    fn bound(&self, bounds: &[[f64; 2]], source: Node) -> f64 {
        let gap = squared_gap(bounds.iter().copied(), self.sources.tree.bounds(source), self.kernel.deviation);
        self.sources.ln_weights[source.index] - gap / 2.0
    }

    /// The logarithm up to which a term is of no use to targets that have at least the sum `least`, and this weight.
    fn floor(&self, least: f64, ln_weight: f64) -> f64 {
        self.largest.map_or(least, |largest| least.max(largest - ln_weight)) - NEGLIGIBLE
    }

    fn meet(&mut self, target: Node, source: Node) {
        let bound = |target: Node, source: Node| self.bound(self.targets.tree.bounds(target), source);
        if bound(target, source) <= self.floor(self.least[target.index], self.targets.ln_weights[target.index]) {
            return;
        }
        let (target_size, source_size) = (self.targets.diagonal(target), self.sources.diagonal(source));
        let compact = target_size + source_size <= COMPACT * self.kernel.deviation;
        match (target.children().filter(|_| !compact), source.children()) {
            (Some(_), Some(halves)) if source_size > target_size => {
                best_first(halves, |half| bound(target, half)).into_iter().for_each(|half| self.meet(target, half));
            }
            (Some(halves), _) => {
                best_first(halves, |half| bound(half, source)).into_iter().for_each(|half| self.meet(half, source));
                self.least[target.index] = self.least[halves[0].index].min(self.least[halves[1].index]);
            }
            (None, _) => {
                let range = self.targets.tree.range(target);
                if compact && range.len() >= LEAF {
                    self.meet_compact(target, source);
                } else {
                    range.clone().for_each(|at| self.meet_point(at, source));
                }
                self.least[target.index] = self.sums[range].iter().copied().fold(f64::MAX, f64::min);
            }
        }
    }

    fn meet_point(&mut self, at: usize, source: Node) {
        let point = bounds_of(self.targets.tree.coordinates(at..at + 1), self.targets.tree.points.dimension);
        let (mut floor, mut terms) = (self.floor(self.sums[at], self.targets.ln_point_weights[at]), Vec::new());
        self.collect_terms(&point, source, &mut floor, &mut terms);
        if !terms.is_empty() {
            self.add(at, ln_sum_exp(&terms));
        }
    }

    /// Lists the logarithms of the terms at `point` from all leaves that rise above `floor`, which it raises on the way.
    fn collect_terms(&self, point: &[[f64; 2]], source: Node, floor: &mut f64, terms: &mut Vec<f64>) {
        if self.bound(point, source) <= *floor {
            return;
        }
        if let Some(halves) = source.children() {
            let halves = best_first(halves, |half| self.bound(point, half));
            return halves.into_iter().for_each(|half| self.collect_terms(point, half, floor, terms));
        }
        let (leaf, first, inverse) = (self.sources.tree.range(source), terms.len(), self.kernel.deviation.recip());
        terms.extend_from_slice(&self.sources.ln_point_weights[leaf.clone()]);
        for (axis, [target, _]) in point.iter().enumerate() {
            let sources = self.sources.tree.coordinates(leaf.clone()).chunks_exact(point.len());
            for (term, source) in terms[first..].iter_mut().zip(sources) {
                *term -= ((source[axis] - target) * inverse).powi(2) / 2.0;
            }
        }
        *floor = floor.max(range(&terms[first..])[1] - NEGLIGIBLE);
    }

    fn meet_compact(&mut self, target: Node, source: Node) {
        let deviation = self.kernel.deviation;
        let (target_centre, targets) = self.targets.centred(target, deviation);
        let (source_centre, mut sources) = self.sources.centred(source, deviation);
        let apart: Vec<f64> = target_centre.iter().zip(&source_centre).map(|(a, b)| (a - b) / deviation).collect();
        let along = |point: &[f64]| point.iter().zip(&apart).map(|(a, b)| a * b).sum::<f64>();

        let ln_weights = &self.sources.ln_point_weights[self.sources.tree.range(source)];
        let points = sources.coordinates.chunks_exact(apart.len());
        let exponents: Vec<f64> = points.zip(ln_weights).map(|(point, ln_weight)| ln_weight + along(point)).collect();
        let shift = range(&exponents)[1];
        sources.weights = exponents.iter().map(|exponent| (exponent - shift).exp()).collect();
        let kernel_sum =
            KernelSum::new(sources.samples(), Gaussian { deviation: 1.0, in_single: false, ..self.kernel });
        let common = shift + kernel_sum.total().ln() - along(&apart) / 2.0;
        let means = Field::new(&kernel_sum, Quantity::Field, None).at(targets.samples());
        let points = targets.coordinates.chunks_exact(apart.len());
        for ((at, point), mean) in self.targets.tree.range(target).zip(points).zip(means) {
            self.add(at, common - along(point) + mean.ln());
        }
    }

    fn add(&mut self, at: usize, term: f64) {
        let (lesser, greater) = (self.sums[at].min(term), self.sums[at].max(term));
        self.sums[at] = greater + (lesser - greater).exp().ln_1p();
        if let Some(largest) = &mut self.largest {
            *largest = largest.max(self.sums[at] + self.targets.ln_point_weights[at]);
        }
    }
}

fn best_first([first, second]: [Node; 2], merit: impl Fn(Node) -> f64) -> [Node; 2] {
    if merit(first) >= merit(second) { [first, second] } else { [second, first] }
}
