//! Time per sample of the estimators, over size, dimension, tails and precision.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use itl_core::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Cauchy, StandardNormal};

fn draw(heavy_tails: bool, count: usize, seed: u64) -> Vec<f64> {
    let (mut rng, cauchy) = (ChaCha8Rng::seed_from_u64(seed), Cauchy::new(0.0, 1.0).unwrap());
    (0..count).map(|_| if heavy_tails { rng.sample(cauchy) } else { rng.sample(StandardNormal) }).collect()
}

fn potential(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("potential");
    for (dimension, count) in [(1, 1000), (1, 1_000_000), (2, 100_000), (3, 10_000), (8, 2000)] {
        group.throughput(Throughput::Elements(count as u64));
        for (law, heavy_tails) in [("Gaussian", false), ("Cauchy", true)] {
            let doubles = draw(heavy_tails, count * dimension, 1);
            let singles: Vec<f32> = doubles.iter().map(|&value| value as f32).collect();
            let inputs = [("f64", Samples::points(&doubles, dimension)), ("f32", Samples::points(&singles, dimension))];
            for (precision, samples) in inputs.map(|(precision, samples)| (precision, samples.unwrap())) {
                let width = Bandwidth::Robust.select(samples).unwrap();
                let id = BenchmarkId::new(format!("{dimension}-D {law} {precision}"), count);
                group.bench_function(id, |bencher| bencher.iter(|| information_potential(samples, width).unwrap()));
            }
        }
    }
}

fn other_estimators(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("estimators");
    for count in [1000, 1_000_000] {
        let (x, y) = (draw(false, count, 1), draw(false, count, 2));
        let width = Bandwidth::Robust.select(&x).unwrap();
        let estimators: [(&str, &dyn Fn() -> Result<f64>); 9] = [
            ("robust width", &|| Ok(Bandwidth::Robust.select(&x)?.as_parzen())),
            ("forces", &|| Ok(information_forces(&x, width)?[0])),
            ("density", &|| Ok(density(&x, &x, width)?[0])),
            ("Shannon entropy", &|| shannon_entropy(&x, width)),
            ("divergence", &|| Ok(divergence(&x, &y, width)?.euclidean)),
            ("mutual information", &|| Ok(mutual_information(&x, &y, width, width)?.euclidean)),
            ("correntropy", &|| correntropy(&x, &y, width)),
            ("quick independence measure", &|| quick_independence_measure(&x, &y, width)),
            ("accumulator", &|| {
                let mut accumulator = Accumulator::new(1, width)?;
                accumulator.process(&x)?;
                accumulator.quadratic_entropy()
            }),
        ];
        group.throughput(Throughput::Elements(count as u64));
        for (name, estimate) in estimators {
            group.bench_function(BenchmarkId::new(name, count), |bencher| bencher.iter(|| estimate().unwrap()));
        }
    }
}

criterion_group!(benches, potential, other_estimators);
criterion_main!(benches);
