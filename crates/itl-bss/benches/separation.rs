//! Whole fits, applying a model, and the streaming rules.

use criterion::{Criterion, Throughput};
use itl_bss::{DualGradient, Ica, Method, NaturalGradient, OnlineIca, Real, Result, Rule, Signals, whiten};
use itl_sim::{Density, Source, mixing, trial_rng};
use std::any::type_name;

fn frames<T: Real>(channels: usize, samples: usize) -> Result<Vec<T>> {
    let rng = &mut trial_rng(1, 0);
    let sources = (0..channels).map(|_| Density::random(rng).draw(samples, rng)).collect::<Result<Vec<Vec<T>>>>()?;
    mixing::interleave(&mixing::mix(&mixing::random(channels, rng)?, &sources)?)
}

fn fits<T: Real>(criterion: &mut Criterion) -> Result<()> {
    for (channels, samples) in [(2, 1000), (7, 20_000), (32, 100_000)] {
        let frames = frames::<T>(channels, samples)?;
        let recording = Signals::from_interleaved(&frames, channels)?;
        let mut group = criterion.benchmark_group(format!("{channels} x {samples}, {}", type_name::<T>()));
        group.sample_size(10).throughput(Throughput::Elements(samples as u64));
        for (name, method) in [
            ("entropy", Method::Entropy),
            ("FastICA", Method::FastIca(Default::default())),
            ("Picard", Method::Picard(Default::default())),
            ("JADE", Method::Jade),
        ] {
            group.bench_function(name, |bencher| bencher.iter(|| Ica { method, ..Default::default() }.fit(&recording)));
        }
        let model = whiten(&recording)?;
        group.bench_function("transform", |bencher| bencher.iter(|| model.transform(&recording)));
        group.bench_function("dependence", |bencher| bencher.iter(|| model.dependence(&recording)));
    }
    Ok(())
}

fn stream(criterion: &mut Criterion, name: &str, rule: impl Rule + Copy) -> Result<()> {
    let mut group = criterion.benchmark_group(name);
    for channels in [2, 7, 32] {
        let (frames, mut stream) = (frames::<f32>(channels, 1000)?, OnlineIca::new(channels, rule)?);
        let mut outputs = frames.clone();
        group.throughput(Throughput::Elements(1000));
        group.bench_function(channels.to_string(), |bencher| bencher.iter(|| stream.process(&frames, &mut outputs)));
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    fits::<f32>(&mut criterion)?;
    fits::<f64>(&mut criterion)?;
    stream(&mut criterion, "natural gradient", NaturalGradient { step_size: 1e-4 })?;
    stream(&mut criterion, "dual gradient", DualGradient::default())?;
    criterion.final_summary();
    Ok(())
}
