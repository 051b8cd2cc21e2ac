//! Equalizers.

use super::Bench;
use super::peers::{Filtering, Rule, opticommpy};
use super::receiver::{CALL, slowest_call};
use crate::evaluate::equalizers::streams::{self, Optical};
use crate::statistics::{decibels, mean};
use anyhow::Result;
use itl_core::filter::{Criterion, FilterConfig, Layout};
use itl_equalizers::criteria::{Cma, Lms, Mee, Meef};
use itl_equalizers::{BlindConfig, BlindEqualizer, Equalize, Equalizer, EqualizerConfig, Filter, Update, score};
use itl_sim::{
    BernoulliGaussian, Channel, Complex32, Constellation, Gaussian, Sample, Source, paths, trial_rng, upsample,
};
use std::f64::consts::{SQRT_2, TAU};

const SYMBOLS: usize = 200_000;
const STEP_SIZE: f64 = 1e-3;
const MEASURE: &str = "final error, dB";

pub fn run(bench: &mut Bench) -> Result<()> {
    let link = Link::new(Constellation::qam(4)?, &paths::CH1.map(|tap| Complex32::from(tap as f32)), 1, 0.0)?;
    for taps in [11, 32, 64] {
        for rule in [Rule::Cma, Rule::Lms] {
            classic(bench, &link, rule, taps)?;
        }
    }
    bench.feature("RLS equalizer");
    recursive(bench, &link)?;
    default(bench)?;
    long_filters(bench)?;
    slowest_calls(bench)?;
    bench.feature("Blind equalizer, two polarizations");
    polarizations(bench)?;
    entropy(bench)
}

struct Link<T> {
    constellation: Constellation,
    sent: Vec<T>,
    received: Vec<T>,
}

impl<T: Sample> Link<T> {
    /// A link at 30 dB, with impulses of power 10 on the share `impulses` of its samples.
    fn new(constellation: Constellation, channel: &[T], samples_per_symbol: usize, impulses: f64) -> Result<Self> {
        let mut rng = trial_rng(1, 0);
        let sent = constellation.draw(SYMBOLS, &mut rng)?;
        let mut received = Channel::fir(channel)?.apply(&upsample(&sent, samples_per_symbol)?);
        BernoulliGaussian::new(1e-3, impulses, 10.0)?.add_to(&mut received, &mut rng);
        Ok(Self { constellation, sent, received })
    }

    /// The symbols as a filter of `taps` taps should give them.
    fn desired(&self, taps: usize) -> Vec<T> {
        [&vec![T::ZERO; taps / 2 + 1], &self.sent[..SYMBOLS - taps / 2 - 1]].concat()
    }

    fn error(&self, outputs: &[T]) -> Result<f64> {
        let start = outputs.len() - 2000;
        Ok(decibels(score(&self.constellation, &self.sent[start - 300..outputs.len()], &outputs[start..])?.evm.powi(2)))
    }
}

/// Filters `input` from a centre spike, in one block or `by_sample`.
fn filtered<T: Sample, C: Criterion<T>>(
    config: FilterConfig,
    criterion: C,
    (input, targets): (&[T], &[C::Target]),
    by_sample: bool,
) -> Result<Vec<T>> {
    let (mut filter, mut outputs) = (Filter::with_config(config, criterion)?, vec![T::ZERO; input.len()]);
    let taps = config.layout.taps;
    filter.set_taps(&Vec::from_iter((0..taps).map(|tap| if tap == taps / 2 { T::ONE } else { T::ZERO })))?;
    if by_sample {
        for ((output, &input), &target) in outputs.iter_mut().zip(input).zip(targets) {
            *output = filter.step(input, target)?;
        }
    } else {
        filter.process(input, targets, &mut outputs)?;
    }
    Ok(outputs)
}

/// Equalizes `input`, in one block or `by_sample`.
fn equalized(mut equalizer: impl Equalize<Complex32>, input: &[Complex32], by_sample: bool) -> Result<Vec<Complex32>> {
    let mut outputs = Vec::with_capacity(input.len());
    if by_sample {
        for &sample in input {
            outputs.extend(equalizer.step(sample)?);
        }
    } else {
        equalizer.process(input, &mut outputs)?;
    }
    Ok(outputs)
}

fn gradient(taps: usize, step_size: f64) -> FilterConfig {
    FilterConfig { layout: Layout::fir(taps), step_size, update: Update::Gradient }
}

/// CMA or LMS: as the bare filter that the peers are, and with gain control, blanking, carrier tracking and lock.
fn classic(bench: &mut Bench, link: &Link<Complex32>, rule: Rule, taps: usize) -> Result<()> {
    let (input, desired, cma) = (&link.received, link.desired(taps), Cma::new(&link.constellation));
    let config = EqualizerConfig { taps, step_size: Some(STEP_SIZE), ..Default::default() };
    let name = format!("{rule:?}").to_uppercase();
    for (is_bare, by_sample) in [(true, false), (true, true), (false, false), (false, true)] {
        let kind = [if is_bare { "Filter" } else { "Equalizer" }, if by_sample { ", by sample" } else { "" }].concat();
        bench.feature(format!("CMA and LMS as {kind}"));
        bench.case(format!("Complex {name} as {kind}, {taps} taps"), |case| {
            let (bare, points) = (gradient(taps, STEP_SIZE), || link.constellation.clone());
            let outputs = case.time(|| match (rule, is_bare) {
                (Rule::Cma, true) => filtered(bare, cma, (input, &[(); SYMBOLS]), by_sample),
                (_, true) => filtered(bare, Lms, (input, &desired), by_sample),
                (Rule::Cma, false) => equalized(Equalizer::new(points(), cma, config)?, input, by_sample),
                (_, false) => {
                    let mut equalizer = Equalizer::new(points(), Lms, config)?;
                    equalizer.train(&link.sent)?;
                    equalized(equalizer, input, by_sample)
                }
            })?;
            case.items(SYMBOLS);
            case.accuracy(MEASURE, link.error(&outputs)?);
            let job = Filtering { rule, taps, step_size: STEP_SIZE, input, desired: &desired };
            case.against(job.yagi(), 2.0, |outputs| link.error(outputs))?;
            case.against(job.comnum_dsp(), 2.0, |outputs| link.error(outputs))
        })?;
    }
    Ok(())
}

fn recursive(bench: &mut Bench, link: &Link<Complex32>) -> Result<()> {
    const COUNT: usize = 5000;
    for taps in [11, 32] {
        bench.case(format!("Complex RLS, {taps} taps"), |case| {
            let (input, desired, forgetting) = (&link.received[..COUNT], &link.desired(taps)[..COUNT], 0.99);
            let update = Update::Recursive { forgetting, regularization: None };
            let outputs =
                case.time(|| filtered(FilterConfig { update, ..gradient(taps, 1.0) }, Lms, (input, desired), false))?;
            case.items(COUNT);
            case.accuracy(MEASURE, link.error(&outputs)?);
            let job = Filtering { rule: Rule::Rls, taps, step_size: forgetting, input, desired };
            case.against(job.liquid_dsp(), 5.0, |outputs| link.error(outputs))
        })?;
    }
    Ok(())
}

fn default(bench: &mut Bench) -> Result<()> {
    let (qam, mut rng) = (Constellation::qam(16)?, trial_rng(1, 1));
    let channel = paths::with_random_phase::<Complex32>(&paths::CH1, &mut rng);
    let plain = Link::new(qam.clone(), &channel, 1, 0.0)?;
    let spaced = Link::new(qam.clone(), &paths::rays(Default::default(), &mut rng)?, 2, 0.02)?;
    let (noise, zeros) = (Gaussian::new(1.0)?.draw(SYMBOLS, &mut rng)?, vec![Complex32::ZERO; SYMBOLS]);
    for (name, input, link, samples_per_symbol, by_sample) in [
        ("16-QAM", &plain.received[..], Some(&plain), 1, false),
        ("16-QAM, by sample", &plain.received, Some(&plain), 1, true),
        ("the first 10000 symbols", &plain.received[..10_000], Some(&plain), 1, false),
        ("impulses, 2 samples a symbol", &spaced.received, Some(&spaced), 2, false),
        ("noise alone", &noise, None, 1, false),
        ("silence", &zeros, None, 1, false),
    ] {
        bench.case(format!("Default equalizer, 31 taps, {name}"), |case| {
            let config = BlindConfig { samples_per_symbol, ..Default::default() };
            let outputs = case.time(|| equalized(BlindEqualizer::new(qam.clone(), config)?, input, by_sample))?;
            case.items(outputs.len());
            if let Some(link) = link {
                case.accuracy(MEASURE, link.error(&outputs)?);
            }
            case.within(outputs.len() as f64 / 1e7);
            Ok(())
        })?;
    }
    Ok(())
}

/// A tap of a long filter should cost no more than one of the default's, acquisition included.
fn long_filters(bench: &mut Bench) -> Result<()> {
    let (qam, mut rng) = (Constellation::qam(16)?, trial_rng(1, 4));
    let link = Link::new(qam.clone(), &paths::with_random_phase::<Complex32>(&paths::CH1, &mut rng), 1, 0.0)?;
    let run = |taps: usize| {
        let config = BlindConfig { taps: Some(taps), ..Default::default() };
        equalized(BlindEqualizer::new(qam.clone(), config)?, &link.received, false)
    };
    for times in [4, 8] {
        let taps = 32 * times - 1;
        bench.case(format!("Default equalizer, {taps} taps, 16-QAM"), |case| {
            let outputs = case.time(|| run(taps))?;
            case.items(SYMBOLS);
            case.accuracy(MEASURE, link.error(&outputs)?);
            let name = format!("31 taps, {times} times");
            case.against_own(&name, 1.0, || (0..times).try_for_each(|_| run(31).map(drop)))
        })?;
    }
    Ok(())
}

/// How uneven calls are while the equalizer searches.
fn slowest_calls(bench: &mut Bench) -> Result<()> {
    const CALLS: usize = 128;
    let (qam, mut rng) = (Constellation::qam(16)?, trial_rng(1, 3));
    let link = Link::<Complex32>::new(qam.clone(), &paths::rays(Default::default(), &mut rng)?, 2, 0.02)?;
    let noise = Gaussian::new(1.0)?.draw(CALLS * CALL, &mut rng)?;
    let spaced = |samples_per_symbol| BlindConfig { samples_per_symbol, ..Default::default() };
    for (name, input, config) in [
        ("a link at 2 samples a symbol", &link.received[..noise.len()], spaced(2)),
        ("noise at 8 samples a symbol", &noise, spaced(8)),
        ("noise on 255 widely linear taps", &noise, BlindConfig { taps: Some(255), widely_linear: true, ..spaced(1) }),
    ] {
        bench.case(format!("Default equalizer, the slowest call of {CALL} samples: {name}"), |case| {
            let (fresh, mut symbols) = (|| BlindEqualizer::new(qam.clone(), config), Vec::with_capacity(CALL));
            slowest_call(case, fresh, input, |equalizer, samples| {
                symbols.clear();
                equalizer.process(samples, &mut symbols)
            })
        })?;
    }
    Ok(())
}

fn polarizations(bench: &mut Bench) -> Result<()> {
    bench.case("Default equalizer, two polarizations of 16-QAM, symbol pairs", |case| {
        let link = Optical::draw(false, &mut trial_rng(1, 2))?;
        let symbols = case.time(|| link.equalize())?;
        case.items(streams::SYMBOLS);
        case.accuracy("weaker stream, dB", link.weaker_snr(&symbols));
        case.against(opticommpy(&link.received), 5.0, |symbols| Ok(link.weaker_snr(symbols)))
    })
}

const ENTROPY_TAPS: usize = 11;
const WINDOW: usize = 20;

fn entropy(bench: &mut Bench) -> Result<()> {
    const COUNT: usize = 10_000;
    let link = Link::new(Constellation::pam(4)?.with_power(5.0)?, &paths::CH1, 1, 0.0)?;
    let (input, desired) = (&link.received[..COUNT], &link.desired(ENTROPY_TAPS)[..COUNT]);
    for (name, share) in [("MEE", 0.0), ("MEEF", 0.5)] {
        bench.case(format!("{name}, {ENTROPY_TAPS} taps, a window of {WINDOW}"), |case| {
            let config = gradient(ENTROPY_TAPS, 0.01);
            let outputs = case.time(|| match name {
                "MEE" => filtered(config, Mee::new(WINDOW, 1.0)?, (input, desired), false),
                _ => filtered(config, Meef::new(WINDOW, 1.0, share)?, (input, desired), false),
            })?;
            case.items(COUNT);
            let literal = case.against_own("the literal sums", 10.0, || Ok(literal_meef(input, desired, share)))?;
            case.accuracy(
                "mean gap to the literal outputs",
                mean(outputs.iter().zip(literal).map(|(a, b)| (a - b).abs())),
            );
            Ok(())
        })?;
    }
    Ok(())
}

/// MEEF at bandwidth 1 and step 0.01, summed over all pairs as Kim & Kwon write it. At a `share` of 0 it is MEE.
fn literal_meef(input: &[f64], desired: &[f64], share: f64) -> Vec<f64> {
    let force = |error: f64| error * (-error * error / 4.0).exp() / (SQRT_2 * TAU.sqrt());
    let (mut taps, mut row) = ([0.0; ENTROPY_TAPS], [0.0; ENTROPY_TAPS]);
    taps[ENTROPY_TAPS / 2] = 1.0;
    let (mut past, mut outputs) = (Vec::new(), Vec::new());
    for (&sample, desired) in input.iter().zip(desired) {
        row.rotate_right(1);
        row[0] = sample;
        let output: f64 = taps.iter().zip(row).map(|(tap, sample)| tap * sample).sum();
        outputs.push(output);
        past.push((desired - output, row));
        let Some(window) = past.last_chunk::<WINDOW>() else { continue };
        let step = 0.01 / (2.0 * WINDOW as f64);
        for (error, row) in window {
            let pull = if share > 0.0 { step * share * force(*error) } else { 0.0 };
            taps.iter_mut().zip(row).for_each(|(tap, sample)| *tap += pull * sample);
            for (other_error, other_row) in window {
                let pull = step * (1.0 - share) / WINDOW as f64 * force(error - other_error);
                (0..ENTROPY_TAPS).for_each(|tap| taps[tap] += pull * (row[tap] - other_row[tap]));
            }
        }
    }
    outputs
}
