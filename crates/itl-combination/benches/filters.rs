//! Time per sample of the default filter, the single filters and a combination.
#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use itl_combination::{Combination, Complex32, Complex64, Real, RobustFilter, Sample, single};
use itl_sim::{Channel, Gaussian, Source, paths, trial_rng};
use std::any::type_name;

const SAMPLES: usize = 1 << 14;

fn signals<T: Sample>(taps: usize) -> [Vec<T>; 3] {
    let mut rng = trial_rng(1, 0);
    let input = Gaussian::default().draw(SAMPLES, &mut rng).unwrap();
    let mut desired = Channel::fir(&paths::echo(taps, &mut rng).unwrap()).unwrap().apply(&input);
    Gaussian::new(1e-3).unwrap().add_to(&mut desired, &mut rng);
    [input, desired, vec![T::ZERO; SAMPLES]]
}

fn textbook<T: Sample>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(type_name::<T>());
    group.throughput(Throughput::Elements(SAMPLES as u64));
    for taps in [5, 64, 512] {
        let ([input, desired, mut outputs], step_size) = (signals::<T>(taps), 0.1 / taps as f64);
        let filters = [
            ("NLMS", single::nlms(taps, 0.5)),
            ("MCC", single::mcc(taps, step_size, 1.0)),
            ("affine projection", single::affine_projection(taps, 0.5, 4)),
            ("RLS", single::rls(taps, 0.999)),
        ];
        for (name, filter) in filters.into_iter().filter(|(name, _)| *name != "RLS" || taps <= 64) {
            let mut filter = filter.unwrap();
            group.bench_function(BenchmarkId::new(name, taps), |timer| {
                timer.iter(|| filter.process(&input, &desired, &mut outputs).unwrap())
            });
        }
        let mut combination =
            Combination::cs_mcc(taps, &[1.0, 0.3, 0.1, 0.03].map(|factor| factor * step_size), 1.0).unwrap();
        group.bench_function(BenchmarkId::new("four members", taps), |timer| {
            timer.iter(|| combination.process(&input, &desired, &mut outputs).unwrap())
        });
    }
}

fn default_filter<T: Real>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("default, {}", type_name::<T>()));
    group.throughput(Throughput::Elements(SAMPLES as u64));
    for taps in [16, 256, 4096] {
        let ([input, desired, mut residual], mut filter) = (signals::<T>(taps), RobustFilter::new(taps).unwrap());
        group.bench_function(BenchmarkId::from_parameter(taps), |timer| {
            timer.iter(|| filter.process(&input, &desired, &mut residual).unwrap())
        });
    }
}

criterion_group!(
    benches,
    default_filter<f32>,
    default_filter<f64>,
    textbook<f32>,
    textbook<f64>,
    textbook<Complex32>,
    textbook<Complex64>
);
criterion_main!(benches);
