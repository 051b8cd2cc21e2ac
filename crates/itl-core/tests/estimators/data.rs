//! Seeded test data, and comparisons.

use itl_core::Samples;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    Normal,
    Uniform,
    Cauchy,
    /// Normal, rounded to halves.
    Rounded,
    /// Normal, with two thirds of the samples zero.
    Silent,
    /// Normal around 1e9.
    Offset,
    /// Normal around 0 or 1e15.
    Clusters,
    /// Normal, with a tenth of the values at the far ends of `f64`.
    Sentinels,
    /// A slow sine.
    Smooth,
}

pub const LAWS: [Law; 9] = {
    use Law::*;
    [Normal, Uniform, Cauchy, Rounded, Silent, Offset, Clusters, Sentinels, Smooth]
};

pub fn draw(law: Law, count: usize, seed: u64) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let value = |index: usize| {
        let (normal, uniform): (f64, f64) = (rng.sample(StandardNormal), rng.random());
        match law {
            Law::Normal => normal,
            Law::Uniform => uniform,
            Law::Cauchy => (uniform * std::f64::consts::PI).tan(),
            Law::Rounded => (2.0 * normal).round() / 2.0,
            Law::Silent => [normal, 0.0, 0.0][index / 60 % 3],
            Law::Offset => 1e9 + normal,
            Law::Clusters => normal + 1e15 * uniform.round(),
            Law::Sentinels if uniform < 0.1 => [1e300, f64::MAX, f64::MIN][(uniform * 30.0) as usize],
            Law::Sentinels => normal,
            Law::Smooth => (index as f64 / 500.0 + seed as f64).sin(),
        }
    };
    (0..count).map(value).collect()
}

/// Points with weights.
#[derive(Clone, Debug)]
pub struct Cloud {
    pub dimension: usize,
    pub values: Vec<f64>,
    pub weights: Option<Vec<f64>>,
}

impl Cloud {
    pub fn new(law: Law, count: usize, dimension: usize, seed: u64) -> Self {
        Self { dimension, values: draw(law, count * dimension, seed), weights: None }
    }

    /// With whole weights from 0 to 3, of which the first is not zero.
    pub fn weighted(self) -> Self {
        let mut weights: Vec<f64> =
            draw(Law::Uniform, self.len(), 99).iter().map(|value| (4.0 * value).floor()).collect();
        weights[0] = 3.0;
        Self { weights: Some(weights), ..self }
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { values: self.values.iter().copied().map(change).collect(), ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.dimension
    }

    pub fn points(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.dimension)
    }

    /// Each point's share of the weight.
    pub fn shares(&self) -> Vec<f64> {
        let weights = self.weights.clone().unwrap_or_else(|| vec![1.0; self.len()]);
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    }
}

impl<'a> From<&'a Cloud> for Samples<'a> {
    fn from(cloud: &'a Cloud) -> Self {
        let samples = Samples::points(&cloud.values, cloud.dimension).unwrap();
        cloud.weights.as_ref().map_or(samples, |weights| samples.weighted(weights).unwrap())
    }
}

/// How to make a cloud. Unlike the cloud, it prints briefly when a property fails.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub law: Law,
    pub count: usize,
    pub dimension: usize,
    pub seed: u64,
}

impl Recipe {
    pub fn cloud(self, variant: u64) -> Cloud {
        Cloud::new(self.law, self.count, self.dimension, self.seed + variant)
    }
}

/// Clouds on both sides of the size at which the lattice takes over.
pub fn recipes(laws: &'static [Law]) -> impl Strategy<Value = Recipe> {
    (prop::sample::select(laws), prop_oneof![3..70usize, 70..2500usize], 1..=4usize, 0..1000u64)
        .prop_map(|(law, count, dimension, seed)| Recipe { law, count, dimension, seed })
}

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let error = (found - expected).abs();
    assert!(error <= tolerance, "{found:e} is {error:e} from {expected:e}, more than {tolerance:e}");
}

#[track_caller]
pub fn assert_relative(found: f64, expected: f64, tolerance: f64) {
    assert_near(found, expected, tolerance * expected.abs());
}
