//! Stable noise, and channels.

use super::{Bench, Case, peers};
use anyhow::Result;
use itl_sim::{Channel, Complex32, Complex64, Form, Gaussian, Sample, Source, Stable, paths, trial_rng};
use std::f64::consts::FRAC_PI_2;

const DRAWS: usize = 200_000;
const SAMPLES: usize = 50_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    for (way, in_blocks) in [("in blocks", true), ("one by one", false)] {
        for (alpha, beta) in [(1.5, 0.0), (1.5, 0.5), (0.7, 1.0)] {
            let name = format!("Stable draws {way}, alpha {alpha}, beta {beta}");
            bench.case(name, |case| stable(case, alpha, beta, in_blocks))?;
        }
        for taps in [3, 17, 1000] {
            bench
                .case(format!("Channel {way}, {taps} taps, real f32"), |case| channel::<f32>(case, taps, in_blocks))?;
            let name = format!("Channel {way}, {taps} taps, complex f32");
            bench.case(name, |case| channel::<Complex32>(case, taps, in_blocks))?;
        }
    }
    Ok(())
}

fn stable(case: &mut Case, alpha: f64, beta: f64, in_blocks: bool) -> Result<()> {
    let mut draws = vec![0.0; DRAWS];
    case.time(|| {
        let (mut law, mut rng) = (Stable::new(alpha, beta, Form::S1)?, trial_rng(1, 0));
        if in_blocks {
            law.fill(&mut draws, &mut rng)
        } else {
            draws.fill_with(|| law.step(&mut rng))
        }
        Ok(())
    })?;
    case.items(DRAWS);
    case.accuracy("error of the law", law_error(&draws, alpha, beta));
    let target = if in_blocks { 3.0 } else { 1.0 };
    case.against(peers::gsl_stable(alpha, beta, DRAWS), target, |draws| Ok(law_error(draws, alpha, beta)))
}

/// The largest gap between the draws' characteristic function and the law's. Chance alone gives about 0.003.
fn law_error(draws: &[f64], alpha: f64, beta: f64) -> f64 {
    let gap = |at: f64| {
        let found = draws.iter().map(|draw| Complex64::cis(at * draw)).sum::<Complex64>() / draws.len() as f64;
        (found - (Complex64::new(-1.0, beta * (FRAC_PI_2 * alpha).tan()) * at.powf(alpha)).exp()).norm()
    };
    [0.3, 1.0, 2.0].map(gap).into_iter().max_by(f64::total_cmp).unwrap_or(f64::NAN)
}

fn channel<T: Sample>(case: &mut Case, taps: usize, in_blocks: bool) -> Result<()> {
    let mut rng = trial_rng(1, 0);
    let (taps, input) = (paths::echo::<T>(taps, &mut rng)?, Gaussian::default().draw::<T>(SAMPLES, &mut rng)?);
    let mut output = vec![T::ZERO; SAMPLES];
    case.time(|| {
        let mut channel = Channel::fir(&taps)?;
        if in_blocks {
            channel.process(&input, &mut output)?;
        } else {
            output.iter_mut().zip(&input).for_each(|(output, input)| *output = channel.step(*input));
        }
        Ok(())
    })?;
    let widen = |samples: &[T]| Vec::from_iter(samples.iter().map(|sample| sample.convert::<Complex64>()));
    let exact = Channel::fir(&widen(&taps))?.apply(&widen(&input));
    let error = |output: &[T]| {
        widen(output).iter().zip(&exact).map(|(found, exact)| (found - exact).norm()).fold(0.0, f64::max)
    };
    case.items(SAMPLES);
    case.accuracy("largest error", error(&output));
    case.against(peers::liquid_fir(&taps, &input), 1.0, |output| Ok(error(output)))
}
