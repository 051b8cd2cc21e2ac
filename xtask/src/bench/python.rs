//! Calls from Python, beside the peers there and the same calls in Rust. The settings are those of `package.py`.

use super::peers::{Potential, from_python, gsl_stable};
use super::scenes::{Echo, Link, Mixture, Pairs, normal};
use super::{
    Bench,
    case::{BUDGET, GOAL},
    clock::best_of,
};
use crate::statistics::{decibels, median};
use anyhow::Result;
use itl_bss::{Ica, Method, Signals};
use itl_combination::single;
use itl_core::{Complex32, Width, estimate, information_potential};
use itl_sim::{Channel, Gaussian, Source, mixing, paths, trial_rng};

const TAPS: usize = 64;
const STEP: f64 = 0.5;
const BANDWIDTH: f64 = 0.1;
const BLOCK: usize = 160;

/// A large call may take 1.1 times as long as in Rust, and a small one 2 µs longer.
const RUST: &str = "the same call in Rust";
const SHARE_OF_RUST: f64 = 1.0 / 1.1;
const OVERHEAD: f64 = 2e-6;

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.feature("From Python");
    bench.case("Potential from Python, 1000000 samples", |case| {
        let points = normal(1_000_000, 0)?;
        let found = case.time_by(from_python("itl", "potential", &points, 1))?;
        let exact =
            case.against_own(RUST, SHARE_OF_RUST, || Ok(information_potential(&points, Width::parzen(BANDWIDTH)?)?))?;
        let error = |found: &f64| Ok((found / exact - 1.0).abs());
        case.accuracy("relative error", error(&found[0])?);
        case.against(Potential { points: &points, dimensions: 1, bandwidth: BANDWIDTH }.kdepy(1024), GOAL, error)
    })?;
    bench.case("Shannon's mutual information from Python, 100000 pairs", |case| {
        let pairs = Pairs::draw(100_000)?;
        let found = case.time_by(from_python("itl", "information", &mixing::interleave(&pairs.0)?, 2))?;
        case.against_own(RUST, SHARE_OF_RUST, || Ok(estimate::mutual_information(&pairs.0[0], &pairs.0[1])?))?;
        pairs.compare(case, found[0])
    })?;
    for (name, job) in [("FastICA", "fastica"), ("Default separation", "entropy")] {
        bench.case(format!("{name} from Python, {} × {}", Mixture::CHANNELS, Mixture::SAMPLES), |case| {
            let mixture = Mixture::draw()?;
            let found = case.time_by(from_python("itl", job, &mixture.frames, Mixture::CHANNELS))?;
            if job == "fastica" {
                let ica = Ica { method: Method::FastIca(Default::default()), ..Default::default() };
                let signals = || Signals::from_interleaved(&mixture.frames, Mixture::CHANNELS);
                case.against_own(RUST, SHARE_OF_RUST, || Ok(ica.fit(&signals()?)?))?;
            }
            mixture.compare(case, &found)
        })?;
    }
    radio(bench)?;
    bench.case("EchoCanceller from Python, 16 kHz, in frames of 10 ms", |case| {
        let echo = Echo::draw()?;
        let table = Vec::from_iter(
            echo.loudspeaker.iter().zip(&echo.microphone).flat_map(|(&far, &near)| [far, near].map(f64::from)),
        );
        let output = case.time_by(from_python("itl", "echo", &table, 2))?;
        echo.compare(case, output.into_iter().map(|sample| sample as f32).collect())
    })?;
    bench.case("Stable draws from Python, alpha 1.5", |case| {
        let typical = |draws: &Vec<f64>| Ok(median(draws.iter().map(|draw| draw.abs())));
        let draws = case.time_by(from_python("itl", "stable", &[1.5], 1))?;
        case.items(draws.len());
        case.accuracy("median magnitude", typical(&draws)?);
        case.against(gsl_stable(1.5, 0.0, draws.len()), GOAL, typical)
    })?;
    nlms(bench)
}

fn radio(bench: &mut Bench) -> Result<()> {
    let table =
        |link: &Link| Vec::from_iter(link.received.iter().flat_map(|sample| [sample.re, sample.im].map(f64::from)));
    let symbols = |parts: Vec<f64>| {
        Vec::from_iter(parts.as_chunks().0.iter().map(|&[re, im]| Complex32::new(re as f32, im as f32)))
    };
    bench.case("CMA from Python, 32 taps", |case| {
        let link = Link::synchronized(200_000)?;
        let found = case.time_by(from_python("itl", "cma", &table(&link), 2))?;
        link.compare_cma(case, 32, &symbols(found))
    })?;
    bench.case("Receiver from Python, QPSK at 2 samples a symbol, symbols", |case| {
        let link = Link::on_air(200_000)?;
        let found = case.time_by(from_python("itl", "receiver", &table(&link), 2))?;
        link.compare_receiver(case, &symbols(found))
    })
}

fn nlms(bench: &mut Bench) -> Result<()> {
    for (job, block, blocks) in [("nlms", 1000 * BLOCK, 1), ("nlms-blocks", BLOCK, 1000)] {
        bench.case(format!("NLMS from Python, {TAPS} taps, in blocks of {block}"), |case| {
            let (input, path) = (normal(block * blocks, 0)?, paths::echo::<f64>(TAPS, &mut trial_rng(1, 1))?);
            let mut desired = Channel::fir(&path)?.apply(&input);
            Gaussian::default().add_at_snr(&mut desired, 40.0, &mut trial_rng(1, 2))?;
            let table = mixing::interleave(&[input.clone(), desired.clone()])?;
            let error = |taps: &Vec<f64>| Ok(decibels(taps.iter().zip(&path).map(|(a, b)| (a - b).powi(2)).sum()));
            let found = case.time_by(from_python("itl", job, &table, 2))?;
            case.items(input.len());
            case.accuracy("misalignment, dB", error(&found)?);
            let in_rust = || {
                let (mut filter, mut outputs) = (single::nlms(TAPS, STEP)?, vec![0.0; block]);
                let mut pairs = input.chunks(block).zip(desired.chunks(block));
                anyhow::Ok(pairs.try_for_each(|(input, desired)| filter.process(input, desired, &mut outputs))?)
            };
            if blocks > 1 {
                case.within(best_of(BUDGET, in_rust)?.0 + blocks as f64 * OVERHEAD);
            } else {
                case.against_own(RUST, SHARE_OF_RUST, in_rust)?;
            }
            case.against(from_python("padasip", "padasip-nlms", &table, 2), GOAL, error)
        })?;
    }
    Ok(())
}
