//! Stable noise.

use super::{Bench, peers};
use anyhow::Result;
use itl_sim::{Complex64, Form, Source, Stable, trial_rng};
use std::f64::consts::FRAC_PI_2;

const DRAWS: usize = 200_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    for (alpha, beta) in [(1.5, 0.0), (1.5, 0.5), (0.7, 1.0)] {
        for (call, target) in [("in blocks", 3.0), ("one by one", 1.0)] {
            bench.case(format!("Stable draws {call}, alpha {alpha}, beta {beta}"), |case| {
                let (mut law, mut rng) = (Stable::new(alpha, beta, Form::S1)?, trial_rng(1, 0));
                let mut draws = vec![0.0; DRAWS];
                case.time(|| {
                    match call {
                        "in blocks" => law.fill(&mut draws, &mut rng),
                        _ => draws.fill_with(|| law.step(&mut rng)),
                    }
                    Ok(())
                })?;
                case.items(DRAWS);
                case.accuracy("error of the characteristic function", law_error(&draws, alpha, beta));
                case.against(peers::gsl_stable(alpha, beta, DRAWS), target, |draws| Ok(law_error(draws, alpha, beta)))
            })?;
        }
    }
    Ok(())
}

/// The largest gap between the draws' characteristic function and the law's. Chance alone gives about 0.003.
fn law_error(draws: &[f64], alpha: f64, beta: f64) -> f64 {
    let gap = |at: f64| {
        let found = draws.iter().map(|draw| Complex64::cis(at * draw)).sum::<Complex64>() / draws.len() as f64;
        (found - (Complex64::new(-1.0, beta * (FRAC_PI_2 * alpha).tan()) * at.powf(alpha)).exp()).norm()
    };
    [0.3, 1.0, 2.0].map(gap).into_iter().max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
