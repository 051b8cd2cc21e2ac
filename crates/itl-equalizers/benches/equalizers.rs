//! The time that a symbol takes, by equalizer, sample type and length.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use itl_equalizers::criteria::{Cma, Lms};
use itl_equalizers::{
    BlindConfig, BlindEqualizer, Complex32, Complex64, Constellation, Equalizer, EqualizerConfig, Sample,
};
use itl_sim::{Channel, Gaussian, Source, paths, trial_rng};

const SYMBOLS: usize = 20_000;

/// Times a stream that has settled, as each run goes on from the last.
fn streams<T: Sample>(criterion: &mut Criterion, name: &str) {
    let constellation = if T::IS_COMPLEX { Constellation::qam(16) } else { Constellation::pam(4) }.unwrap();
    let mut rng = trial_rng(1, 0);
    let sent: Vec<T> = constellation.draw(SYMBOLS, &mut rng).unwrap();
    let mut received = Channel::fir(&paths::with_random_phase(&paths::CH1, &mut rng)).unwrap().apply(&sent);
    Gaussian::new(1e-3).unwrap().add_to(&mut received, &mut rng);

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(SYMBOLS as u64));
    let mut symbols = Vec::with_capacity(SYMBOLS);
    for taps in [11, 31, 64] {
        let mut time = |name: &str, run: &mut dyn FnMut(&mut Vec<T>)| {
            group.bench_function(format!("{name}/{taps}"), |bencher| {
                bencher.iter(|| {
                    symbols.clear();
                    run(&mut symbols);
                });
            });
        };
        let config = BlindConfig { taps: Some(taps), ..Default::default() };
        let mut default = BlindEqualizer::new(constellation.clone(), config).unwrap();
        time("default", &mut |symbols| default.process(&received, symbols).unwrap());
        time("default by steps", &mut |symbols| {
            symbols.extend(received.iter().filter_map(|&sample| default.step(sample)))
        });

        let config = EqualizerConfig { taps, ..Default::default() };
        let mut cma = Equalizer::new(constellation.clone(), Cma::new(&constellation), config).unwrap();
        time("CMA", &mut |symbols| cma.process(&received, symbols).unwrap());
        let mut lms = Equalizer::new(constellation.clone(), Lms, config).unwrap();
        lms.train(&sent[..1000]).unwrap();
        time("LMS on decisions", &mut |symbols| lms.process(&received, symbols).unwrap());
    }
}

fn all(criterion: &mut Criterion) {
    streams::<f32>(criterion, "f32");
    streams::<f64>(criterion, "f64");
    streams::<Complex32>(criterion, "Complex32");
    streams::<Complex64>(criterion, "Complex64");
}

criterion_group!(benches, all);
criterion_main!(benches);
