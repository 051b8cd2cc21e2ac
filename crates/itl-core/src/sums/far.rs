//! Logarithms of sums that are too small for the lattice, or for an `f64`.
//!
//! Two trees are walked together, nearest nodes first, and a pair of nodes is dropped once it cannot add to what its
//! targets already have. Between two compact nodes whose centres are `a` apart, with targets `u` and sources `v` counted
//! from their own centre, the kernel is `g(a) · exp(-a·u) · exp(a·v) · g(u - v)`. The last factor is never small, and the
//! one before is a weight, so the ordinary fast sum gives every digit.

use super::{
    Gaussian, Mass, ln_sum_exp,
    tree::{LEAF, Node, Tree, bounds_of, squared_gap},
};
use crate::{Samples, samples::Points};

/// A term that lies this far below a sum, as a logarithm, adds nothing to it.
const NEGLIGIBLE: f64 = 36.0;
/// The greatest sum of the diagonals of two compact nodes, in deviations.
const COMPACT: f64 = 5.0;

/// The logarithm of the mean kernel of `sources` at each of `targets`.
pub fn ln_field(sources: Samples, targets: Samples, kernel: Gaussian) -> Vec<f64> {
    let (walk, ln_total) = (Walk::run(sources, targets, kernel, None), sources.total_weight().ln());
    let mut values = vec![0.0; targets.len()];
    walk.targets.tree.origins.iter().zip(&walk.sums).for_each(|(&origin, sum)| values[origin] = sum - ln_total);
    values
}

/// The logarithm of the mean kernel between two sets.
pub fn ln_mean(x: Samples, y: Samples, kernel: Gaussian) -> f64 {
    // Sets that lie apart meet at their edges alone, and one near pair shows how deep those are.
    let (ln_totals, dimension) = (x.total_weight().ln() + y.total_weight().ln(), x.dimension());
    let (x_bounds, y_bounds) = (bounds_of(&x.coordinates(), dimension), bounds_of(&y.coordinates(), dimension));
    let mut nearest = x_bounds.clone();
    let mut known = 0.0;
    for (turn, samples) in [y, x].into_iter().enumerate() {
        let weights = samples.weights();
        let exponents = exponents_to(samples, &nearest, kernel).into_iter().enumerate();
        let (at, exponent) =
            exponents.filter(|(at, _)| weights[*at] > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        nearest = bounds_of(&samples.select(&[at]).coordinates, dimension);
        known += weights[at].ln() + if turn == 1 { exponent } else { 0.0 };
    }
    let edge = |samples: Samples, bounds: &[[f64; 2]]| {
        let exponents = exponents_to(samples, bounds, kernel);
        samples.select(
            &(0..samples.len()).filter(|&at| exponents[at] + ln_totals >= known - NEGLIGIBLE).collect::<Vec<_>>(),
        )
    };
    let walk = Walk::run(edge(x, &y_bounds).samples(), edge(y, &x_bounds).samples(), kernel, Some(known.max(f64::MIN)));
    let terms = walk.sums.iter().zip(&walk.targets.tree.points.weights).map(|(sum, weight)| sum + weight.ln());
    // Where the logarithm is so large that the margin is lost in its rounding, the walk finds nothing to add.
    ln_sum_exp(terms).max(known) - ln_totals
}

/// The logarithm of the kernel between each sample and the nearest point of a box.
fn exponents_to(samples: Samples, bounds: &[[f64; 2]], kernel: Gaussian) -> Vec<f64> {
    let exponent = |point: &[f64]| -squared_gap(point.iter().map(|&value| [value; 2]), bounds, kernel.deviation) / 2.0;
    samples.coordinates().chunks_exact(samples.dimension()).map(exponent).collect()
}

/// A tree that knows the logarithm of the weight of each node.
struct WeighedTree {
    tree: Tree,
    ln_weights: Vec<f64>,
}

impl WeighedTree {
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
        Self { tree, ln_weights }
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
    sources: WeighedTree,
    targets: WeighedTree,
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
        let sources = WeighedTree::new(if targets.len() < 16 { Tree::unsorted(sources) } else { Tree::new(sources) });
        let targets = WeighedTree::new(Tree::new(targets));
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
                    for at in range.clone() {
                        let point =
                            bounds_of(self.targets.tree.coordinates(at..at + 1), self.targets.tree.points.dimension);
                        self.meet_point(at, &point, source);
                    }
                }
                self.least[target.index] = self.sums[range].iter().copied().fold(f64::MAX, f64::min);
            }
        }
    }

    fn meet_point(&mut self, at: usize, point: &[[f64; 2]], source: Node) {
        if self.bound(point, source) <= self.floor(self.sums[at], self.targets.tree.points.weights[at].ln()) {
            return;
        }
        if let Some(halves) = source.children() {
            return best_first(halves, |half| self.bound(point, half))
                .into_iter()
                .for_each(|half| self.meet_point(at, point, half));
        }
        let leaf = self.sources.tree.points.samples().slice(self.sources.tree.range(source));
        let (mut weights, exponents) = (leaf.weights().into_owned(), exponents_to(leaf, point, self.kernel));
        let shift = tilt(&mut weights, &exponents);
        self.add(at, shift + weights.iter().sum::<f64>().ln());
    }

    fn meet_compact(&mut self, target: Node, source: Node) {
        let deviation = self.kernel.deviation;
        let (target_centre, targets) = self.targets.centred(target, deviation);
        let (source_centre, mut sources) = self.sources.centred(source, deviation);
        let apart: Vec<f64> = target_centre.iter().zip(&source_centre).map(|(a, b)| (a - b) / deviation).collect();
        let along = |point: &[f64]| point.iter().zip(&apart).map(|(a, b)| a * b).sum::<f64>();

        let exponents: Vec<f64> = sources.coordinates.chunks_exact(apart.len()).map(along).collect();
        let shift = tilt(&mut sources.weights, &exponents);
        let mass = Mass::new(sources.samples(), Gaussian { deviation: 1.0, in_single: false, ..self.kernel });
        let common = shift + mass.total().ln() - along(&apart) / 2.0;
        let means = super::field::Field::new(&mass, super::direct::Quantity::Field, None).at(targets.samples());
        let points = targets.coordinates.chunks_exact(apart.len());
        for ((at, point), mean) in self.targets.tree.range(target).zip(points).zip(means) {
            self.add(at, common - along(point) + mean.ln());
        }
    }

    fn add(&mut self, at: usize, term: f64) {
        self.sums[at] = ln_sum_exp([self.sums[at], term.max(f64::MIN)].into_iter());
        if let Some(largest) = &mut self.largest {
            *largest = largest.max(self.sums[at] + self.targets.tree.points.weights[at].ln());
        }
    }
}

fn best_first([first, second]: [Node; 2], merit: impl Fn(Node) -> f64) -> [Node; 2] {
    if merit(first) >= merit(second) { [first, second] } else { [second, first] }
}

/// Multiplies `weights` by `exp(exponent - shift)`, and returns the shift that makes the largest of them one.
fn tilt(weights: &mut [f64], exponents: &[f64]) -> f64 {
    for (weight, exponent) in weights.iter_mut().zip(exponents) {
        *weight = exponent + if *weight == 1.0 { 0.0 } else { weight.ln() };
    }
    let shift = weights.iter().copied().fold(f64::MIN, f64::max);
    weights.iter_mut().for_each(|weight| *weight = (*weight - shift).exp());
    shift
}
