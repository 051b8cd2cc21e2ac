//! Echo cancellation.

use super::case::GOAL;
use super::{Bench, Case, peers};
use crate::statistics::{decibels, mean};
use anyhow::Result;
use itl_combination::{EchoCanceller, Real, RobustFilter};
use itl_sim::{Channel, Gaussian, Source, mean_power, paths, speech_like, trial_rng};
use std::time::Instant;

/// Ten seconds at 16 kHz.
const SAMPLES: usize = 160_000;
/// The most that one frame may cost, over the mean.
const WORST_FRAME: f64 = 3.0;

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.feature("EchoCanceller");
    for rate in [16_000, 48_000] {
        bench.case(format!("EchoCanceller, {} kHz", rate / 1000), |case| measure_call(case, rate))?;
        bench.case(format!("EchoCanceller, {} kHz, its worst frame of 10 ms", rate / 1000), |case| {
            measure_frame(case, rate)
        })?;
    }
    bench.feature("RobustFilter");
    for taps in [17, 256, 1000, 1024, 2048, 4096, 16_384] {
        bench.case(format!("RobustFilter, {taps} taps, f32"), |case| measure::<f32>(case, taps, 160, 1.0))?;
    }
    bench.case("RobustFilter, 2048 taps, f32, by sample", |case| measure::<f32>(case, 2048, 1, 1.0))?;
    bench.case("RobustFilter, 2048 taps, f64", |case| measure::<f64>(case, 2048, 160, 1.0))?;
    for (name, level) in [("silence", 0.0), ("subnormal numbers", 1e-39)] {
        let name = format!("RobustFilter, 2048 taps, f32, {name} in the second half");
        bench.case(name, |case| measure::<f32>(case, 2048, 160, level))?;
    }
    Ok(())
}

/// A loudspeaker and its microphone, whose second half is at `late_level` times the level of their first.
fn call<T: Real>(samples: usize, taps: usize, late_level: f64) -> Result<[Vec<T>; 2]> {
    let mut rng = trial_rng(1, 0);
    let loudspeaker: Vec<f64> = speech_like(samples, &mut rng)?;
    let mut microphone = Channel::fir(&paths::echo(taps, &mut rng)?)?.apply(&loudspeaker);
    Gaussian::new(1.0)?.add_at_snr(&mut microphone, 40.0, &mut rng)?;
    let level = |at: usize| if at < samples / 2 { 0.03 } else { 0.03 * late_level };
    Ok([loudspeaker, microphone]
        .map(|signal| signal.into_iter().enumerate().map(|(at, sample)| T::of(sample * level(at))).collect()))
}

/// Runs ten seconds in frames of 10 ms, and hands each frame's index and work to `each`. Returns the output.
fn run_call(
    rate: usize,
    [far, near]: &[Vec<f32>; 2],
    mut each: impl FnMut(usize, &mut dyn FnMut() -> Result<()>) -> Result<()>,
) -> Result<Vec<f32>> {
    let (mut canceller, mut output, frame) = (EchoCanceller::new(rate as f64)?, vec![0.0; near.len()], rate / 100);
    for (index, ((far, near), output)) in
        far.chunks(frame).zip(near.chunks(frame)).zip(output.chunks_mut(frame)).enumerate()
    {
        each(index, &mut || Ok(canceller.process(far, near, output)?))?;
    }
    Ok(output)
}

fn measure_call(case: &mut Case, rate: usize) -> Result<()> {
    let signals = call(10 * rate, rate / 16, 1.0)?;
    let output = case.time(|| run_call(rate, &signals, |_, work| work()))?;
    let erle = |output: &Vec<f32>| Ok(decibels(mean_power(&signals[1])? / mean_power(output)?));
    case.items(10 * rate);
    case.accuracy("ERLE from the start, dB", erle(&output)?);
    case.against(peers::aec3(rate, &signals[0], &signals[1]), GOAL, erle)
}

/// Each frame counts at its best of several runs, which leaves out what the system did meanwhile.
fn measure_frame(case: &mut Case, rate: usize) -> Result<()> {
    let (signals, mut best) = (call(10 * rate, rate / 16, 1.0)?, [f64::MAX; 1000]);
    for _ in 0..5 {
        run_call(rate, &signals, |index, work| {
            let start = Instant::now();
            work().map(|()| best[index] = best[index].min(start.elapsed().as_secs_f64()))
        })?;
    }
    case.took(best.into_iter().fold(0.0, f64::max));
    case.against_time("the mean frame", mean(best), 1.0 / WORST_FRAME);
    Ok(())
}

/// Times a call in pieces of `block` samples.
fn measure<T: Real>(case: &mut Case, taps: usize, block: usize, late_level: f64) -> Result<()> {
    let [loudspeaker, microphone] = call::<T>(SAMPLES, taps, late_level)?;
    let mut residual = vec![T::ZERO; SAMPLES];
    case.time(|| {
        let mut filter = RobustFilter::new(taps)?;
        let blocks = loudspeaker.chunks(block).zip(microphone.chunks(block)).zip(residual.chunks_mut(block));
        for ((loudspeaker, microphone), residual) in blocks {
            match residual {
                [only] => *only = filter.step(loudspeaker[0], microphone[0]),
                _ => filter.process(loudspeaker, microphone, residual)?,
            }
        }
        Ok(())
    })?;
    case.items(SAMPLES);
    let reduction = |residual: &Vec<T>| Ok(decibels(mean_power(&microphone)? / mean_power(residual)?));
    case.accuracy("reduction from the start, dB", reduction(&residual)?);
    case.against(peers::speexdsp(taps, &loudspeaker, &microphone)?, GOAL, reduction)
}
