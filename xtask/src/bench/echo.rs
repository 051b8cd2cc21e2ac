//! Echo cancellation.

use super::{Bench, Case, peers};
use crate::statistics::decibels;
use anyhow::Result;
use itl_combination::{Real, RobustFilter};
use itl_sim::{Channel, Gaussian, Source, mean_power, paths, speech_like, trial_rng};

/// Ten seconds at 16 kHz.
const SAMPLES: usize = 160_000;
/// At most twice speexdsp's time.
const TARGET: f64 = 0.5;

pub fn run(bench: &mut Bench) -> Result<()> {
    for taps in [17, 256, 1000, 1024, 2048, 4096, 16_384] {
        let target = (1024..=4096).contains(&taps).then_some(TARGET);
        bench.case(format!("Echo canceller, {taps} taps, f32"), |case| measure::<f32>(case, taps, 160, 1.0, target))?;
    }
    let target = Some(TARGET);
    bench.case("Echo canceller, 2048 taps, f32, by sample", |case| measure::<f32>(case, 2048, 1, 1.0, target))?;
    bench.case("Echo canceller, 2048 taps, f64", |case| measure::<f64>(case, 2048, 160, 1.0, None))?;
    for (name, level) in [("silence", 0.0), ("subnormal numbers", 1e-39)] {
        let name = format!("Echo canceller, 2048 taps, f32, {name} in the second half");
        bench.case(name, |case| measure::<f32>(case, 2048, 160, level, target))?;
    }
    Ok(())
}

/// Times a call in pieces of `block` samples, whose second half is at `late_level` times the level of its first.
fn measure<T: Real>(case: &mut Case, taps: usize, block: usize, late_level: f64, target: Option<f64>) -> Result<()> {
    let mut rng = trial_rng(1, 0);
    let loudspeaker: Vec<f64> = speech_like(SAMPLES, &mut rng)?;
    let mut microphone = Channel::fir(&paths::echo(taps, &mut rng)?)?.apply(&loudspeaker);
    Gaussian::new(1.0)?.add_at_snr(&mut microphone, 40.0, &mut rng)?;
    let level = |at: usize| if at < SAMPLES / 2 { 0.03 } else { 0.03 * late_level };
    let [loudspeaker, microphone]: [Vec<T>; 2] = [loudspeaker, microphone]
        .map(|signal| signal.into_iter().enumerate().map(|(at, sample)| T::of(sample * level(at))).collect());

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
    case.against(peers::speexdsp(taps, &loudspeaker, &microphone)?, target, reduction)
}
