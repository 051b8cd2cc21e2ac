//! Time per sample of the sources and the channel.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use itl_sim::*;
use std::{any::type_name, hint::black_box};

const SAMPLES: usize = 4096;

/// Times a stream by blocks and by single samples.
fn both_ways<T: Sample, State>(
    criterion: &mut Criterion,
    name: &str,
    mut state: State,
    block: impl Fn(&mut State, &mut [T]),
    step: impl Fn(&mut State, usize) -> T,
) {
    let mut group = criterion.benchmark_group(format!("{name}, {}", type_name::<T>().replace("num_complex::", "")));
    let mut samples = vec![T::ZERO; SAMPLES];
    group.throughput(Throughput::Elements(SAMPLES as u64));
    group.bench_function("block", |bencher| bencher.iter(|| block(&mut state, black_box(&mut samples))));
    group.bench_function("step", |bencher| {
        bencher.iter(|| black_box(&mut samples).iter_mut().enumerate().for_each(|(at, to)| *to = step(&mut state, at)))
    });
}

fn source<T: Sample>(criterion: &mut Criterion, name: &str, source: impl Source) {
    let state = (source, trial_rng(1, 0));
    both_ways::<T, _>(
        criterion,
        name,
        state,
        |(source, rng), to| source.fill(to, rng),
        |(source, rng), _| source.step(rng),
    );
}

fn channel<T: Sample>(criterion: &mut Criterion, name: &str, channel: Channel<T>, power: f64) -> Result<()> {
    let input = Gaussian::new(power)?.draw(SAMPLES, &mut trial_rng(1, 0))?;
    let block = |channel: &mut Channel<T>, to: &mut [T]| channel.process(&input, to).expect("the lengths agree");
    both_ways(criterion, name, channel, block, |channel, at| channel.step(input[at]));
    Ok(())
}

fn convolutions<T: Sample>(criterion: &mut Criterion) -> Result<()> {
    [3, 17, 1000].into_iter().try_for_each(|taps| {
        channel::<T>(criterion, &format!("{taps} taps"), Channel::fir(&paths::echo(taps, &mut trial_rng(1, 1))?)?, 1.0)
    })
}

fn everything(criterion: &mut Criterion) -> Result<()> {
    source::<f64>(criterion, "stable, symmetric", Stable::symmetric(1.5, 1.0)?);
    source::<f32>(criterion, "stable, skewed", Stable::new(1.5, 0.5, Form::S1)?);
    source::<f64>(criterion, "stable, S0 near alpha 1", Stable::new(1.001, 0.5, Form::S0)?);
    source::<Complex32>(criterion, "isotropic stable", IsotropicStable::new(1.4, 1.0)?);
    source::<f64>(criterion, "Gaussian", Gaussian::new(1.0)?);
    source::<Complex32>(criterion, "Bernoulli-Gaussian", BernoulliGaussian::new(1e-3, 0.02, 10.0)?);
    source::<f64>(criterion, "mixture", GaussianMixture::new(&[(0.95, 0.01), (0.05, 100.0)])?);
    source::<Complex64>(criterion, "Middleton class A", MiddletonClassA::new(0.1, 0.01, 1.0)?);
    source::<f32>(criterion, "bursty", Bursty::new(BurstyConfig::default())?);
    source::<f64>(criterion, "autoregressive", Autoregressive::new(&[0.9])?);
    source::<f64>(criterion, "density q", Density::bach_jordan('q')?);

    convolutions::<f32>(criterion)?;
    convolutions::<f64>(criterion)?;
    convolutions::<Complex32>(criterion)?;
    convolutions::<Complex64>(criterion)?;

    let rng = &mut trial_rng(1, 2);
    let link = Channel::<Complex32>::fir(&paths::multipath(&paths::FIVE_TAP_PROFILE, rng)?)?;
    channel(criterion, "fading", link.clone().with_fading(1e-3, 0.0, rng)?, 1.0)?;
    channel(criterion, "carrier offset", link.clone().with_carrier_offset(1e-3)?, 1.0)?;
    channel(criterion, "phase noise", link.with_phase_noise(0.01, rng)?, 1.0)?;
    channel::<f32>(criterion, "17 taps, subnormal input", Channel::fir(&paths::echo(17, rng)?)?, 1e-80)
}

fn run(criterion: &mut Criterion) {
    everything(criterion).expect("the settings are in range");
}

criterion_group!(benches, run);
criterion_main!(benches);
