//! The estimators as their definitions read, pair by pair.

use crate::data::Cloud;
use std::f64::consts::TAU;

pub fn distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

pub fn peak(deviation: f64, dimension: usize) -> f64 {
    (deviation * TAU.sqrt()).powi(-(dimension as i32))
}

/// A compensated sum, so that the reference errs far less than what it judges.
pub fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let add = |(sum, lost): (f64, f64), term: f64| (sum + (term + lost), (term + lost) - (sum + (term + lost) - sum));
    terms.fold((0.0, 0.0), add).0
}

pub fn mean(cloud: &Cloud, values: impl IntoIterator<Item = f64>) -> f64 {
    sum(values.into_iter().zip(cloud.shares()).filter(|pair| pair.1 > 0.0).map(|(value, share)| value * share))
}

/// The mean over `sources` of `term(source, target)`, at each target.
pub fn field(sources: &Cloud, targets: &Cloud, term: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
    let shares = sources.shares();
    let at = |target| sum(sources.points().zip(&shares).map(|(source, share)| share * term(source, target)));
    targets.points().map(at).collect()
}

pub fn gaussian(deviation: f64, dimension: usize) -> impl Fn(&[f64], &[f64]) -> f64 {
    let peak = peak(deviation, dimension);
    move |first, second| peak * (-(distance(first, second) / deviation).powi(2) / 2.0).exp()
}

pub fn density(sources: &Cloud, targets: &Cloud, deviation: f64) -> Vec<f64> {
    field(sources, targets, gaussian(deviation, sources.dimension))
}

pub fn cross_potential(x: &Cloud, y: &Cloud, pairwise: f64) -> f64 {
    mean(y, density(x, y, pairwise))
}

/// The force on the point at `index`.
pub fn force(cloud: &Cloud, index: usize, axis: usize, pairwise: f64) -> f64 {
    let kernel = gaussian(pairwise, cloud.dimension);
    let target = Cloud { values: cloud.points().nth(index).unwrap().to_vec(), weights: None, ..*cloud };
    let pull = |source: &[f64], target: &[f64]| kernel(source, target) * (source[axis] - target[axis]).clamp(-1e9, 1e9);
    2.0 * cloud.shares()[index] * field(cloud, &target, pull)[0] / pairwise.powi(2)
}

pub fn ln_sum_exp(terms: Vec<f64>) -> f64 {
    let largest = terms.iter().copied().fold(f64::MIN, f64::max);
    largest + sum(terms.iter().map(|term| (term - largest).exp())).ln()
}

pub fn log_density(sources: &Cloud, targets: &Cloud, deviation: f64) -> Vec<f64> {
    let ln_shares: Vec<f64> = sources.shares().iter().map(|share| share.ln()).collect();
    let at = |target| {
        let terms = sources.points().zip(&ln_shares);
        ln_sum_exp(terms.map(|(source, share)| share - (distance(source, target) / deviation).powi(2) / 2.0).collect())
    };
    targets.points().map(|target| at(target) + peak(deviation, sources.dimension).ln()).collect()
}
