//! Stable noise, its density and its fit, and channels.

use super::{Bench, Case, peers};
use anyhow::Result;
use itl_sim::{Channel, Complex32, Complex64, Form, Gaussian, Sample, Source, Stable, paths, trial_rng};
use std::f64::consts::FRAC_PI_2;

const DRAWS: usize = 200_000;
const SAMPLES: usize = 50_000;
const POINTS: usize = 100_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    for (way, in_blocks) in [("in blocks", true), ("one by one", false)] {
        bench.feature("Stable noise");
        for (alpha, beta) in [(1.5, 0.0), (1.5, 0.5), (0.7, 1.0)] {
            let name = format!("Stable draws {way}, alpha {alpha}, beta {beta}");
            bench.case(name, |case| stable(case, alpha, beta, in_blocks))?;
        }
        bench.feature(format!("FIR channel, {way}"));
        for taps in [3, 17, 1000] {
            bench
                .case(format!("Channel {way}, {taps} taps, real f32"), |case| channel::<f32>(case, taps, in_blocks))?;
            let name = format!("Channel {way}, {taps} taps, complex f32");
            bench.case(name, |case| channel::<Complex32>(case, taps, in_blocks))?;
        }
    }
    bench.feature("Stable density and fit");
    for (alpha, beta) in [(0.5, 0.0), (1.0, 0.5), (1.5, 0.5), (1.95, 0.0)] {
        for count in [1000, POINTS] {
            let name = format!("Stable density, {count} points, alpha {alpha}, beta {beta}");
            bench.case(name, |case| density(case, alpha, beta, count))?;
        }
    }
    bench.case("Stable fit, 1000 samples", |case| fit(case, 1000, 2.0))?;
    bench.case("Stable fit, 100000 samples", |case| fit(case, POINTS, 30.0))
}

fn density(case: &mut Case, alpha: f64, beta: f64, count: usize) -> Result<()> {
    let mut law = Stable::new(alpha, beta, Form::S0)?;
    let points: Vec<f64> = law.draw(count, &mut trial_rng(1, 0))?;
    let found = case.time(|| Ok(law.density(&points)?))?;
    // A lone point is integrated, with no interpolation. The tests hold that to values in high precision.
    let error = |found: &Vec<f64>| {
        let gap =
            |worst: f64, index: usize| Ok(worst.max((found[index] / law.density(&[points[index]])?[0] - 1.0).abs()));
        (0..count).step_by(count / 1000).try_fold(0.0, gap)
    };
    case.items(count);
    case.accuracy("largest relative error", error(&found)?);
    case.within(1e-6 * count as f64);
    case.against(peers::levy_stable(&points, Some([alpha, beta])), 2.0, error)
}

fn fit(case: &mut Case, count: usize, target: f64) -> Result<()> {
    let mut law = Stable::new(1.5, 0.5, Form::S0)?;
    let samples: Vec<f64> = law.draw(count, &mut trial_rng(1, 0))?;
    let found = case.time(|| Ok(Stable::fit(&samples, Form::S0)?))?;
    case.accuracy("error of alpha", (found.law.alpha() - law.alpha()).abs());
    case.against(peers::levy_stable(&samples, None), target, |alpha| Ok((alpha[0] - law.alpha()).abs()))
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
    let target = if in_blocks { 3.0 } else { 2.0 };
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
    case.against(peers::liquid_fir(&taps, &input), 2.0, |output| Ok(error(output)))
}
