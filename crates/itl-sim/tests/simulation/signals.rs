use crate::{DRAWS, assert_characteristic, assert_near, correlation, energy, mean};
use itl_sim::*;
use std::f64::consts::{PI, TAU};

/// The characteristic function of the mixture of Gaussians with these weights, means and deviations, standardized.
fn mixture(weights: &[f64], means: &[f64], deviations: &[f64], at: f64) -> Complex64 {
    let average = |of: &dyn Fn(f64, f64) -> Complex64| {
        let terms = weights.iter().zip(means).zip(deviations.iter().cycle());
        terms.map(|((weight, mean), deviation)| of(*mean, *deviation) * weight).sum::<Complex64>()
            / weights.iter().sum::<f64>()
    };
    let centre = average(&|mean, _| mean.into()).re;
    let at = at / average(&|mean, deviation| deviation.hypot(mean - centre).powi(2).into()).re.sqrt();
    average(&|mean, deviation| Complex64::new(-0.5 * (deviation * at).powi(2), (mean - centre) * at).exp())
}

fn characteristic(letter: char, at: f64) -> Complex64 {
    let (root, ends) = (at * 3f64.sqrt(), [0.2, 0.3, 0.3, 0.2]);
    match letter {
        'a' => ((1.0 + at) * (-at).exp()).into(),
        'b' => (1.0 / (1.0 + at * at / 2.0)).into(),
        'c' => (root.sin() / root).into(),
        'd' => ((1.0 + root + at * at) * (-root).exp()).into(),
        'e' => Complex64::cis(-at) / Complex64::new(1.0, -at),
        'f' => ((at / 1.25f64.sqrt()).cos() / (1.0 + at * at / 10.0)).into(),
        'g' => mixture(&[1.0, 1.0], &[-0.5, 0.5], &[0.15], at),
        'h' => mixture(&[1.0, 1.0], &[-0.5, 0.5], &[0.4], at),
        'i' => mixture(&[1.0, 1.0], &[-0.5, 0.5], &[0.5], at),
        'j' => mixture(&[1.0, 3.0], &[-0.5, 0.5], &[0.15], at),
        'k' => mixture(&[1.0, 2.0], &[-0.7, 0.5], &[0.4], at),
        'l' => mixture(&[1.0, 2.0], &[-0.7, 0.5], &[0.5], at),
        'm' => mixture(&[1.0, 2.0, 2.0, 1.0], &[-1.0, -0.33, 0.33, 1.0], &[0.16], at),
        'n' => mixture(&[1.0, 2.0, 2.0, 1.0], &[-1.0, -0.2, 0.2, 1.0], &ends, at),
        'o' => mixture(&[1.0, 2.0, 2.0, 1.0], &[-0.7, -0.2, 0.2, 0.7], &ends, at),
        'p' => mixture(&[1.0, 1.0, 2.0, 1.0], &[-1.0, 0.3, -0.3, 1.1], &[0.2], at),
        'q' => mixture(&[1.0, 3.0, 2.0, 0.5], &[-1.0, -0.2, 0.3, 1.0], &[0.2, 0.3, 0.2, 0.2], at),
        _ => mixture(&[1.0, 2.0, 2.0, 1.0], &[-0.8, -0.2, 0.2, 0.5], &[0.22, 0.3, 0.3, 0.2], at),
    }
}

#[test]
fn each_density_has_its_characteristic_function() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    for letter in 'a'..='r' {
        let draws: Vec<f64> = Density::bach_jordan(letter)?.draw(DRAWS, rng)?;
        for at in [0.5, 1.0, 2.0, 3.5, 6.0] {
            assert_characteristic(&draws, at.into(), characteristic(letter, at), letter);
        }
    }
    let complex: Vec<Complex64> = Density::bach_jordan('e')?.draw(DRAWS, rng)?;
    assert_characteristic(&complex, Complex64::cis(PI / 4.0), characteristic('e', 0.5).powi(2), "complex");
    Ok(())
}

#[test]
fn an_autoregressive_process_obeys_yule_walker_from_its_first_sample() -> Result<()> {
    let (coefficients, rng) = ([1.2, -0.7, 0.2], &mut trial_rng(2, 0));
    let process = Autoregressive::new(&coefficients)?.with_power(4.0)?;
    let signal: Vec<Complex64> = process.clone().draw(4 * DRAWS, rng)?;
    assert_near(correlation(&signal, 0), 4.0, 0.06);
    for lag in 1..6usize {
        let terms =
            coefficients.iter().zip(1..).map(|(weight, age)| correlation(&signal, lag.abs_diff(age)).re * weight);
        assert_near(correlation(&signal, lag).re, terms.sum::<f64>(), 0.02);
    }
    let starts = (0..10_000).map(|_| process.clone().draw::<f64>(5, rng)).collect::<Result<Vec<_>>>()?;
    for at in 0..5 {
        assert_near(mean(starts.iter().map(|start| start[at].powi(2).into())), 4.0, 0.25);
    }
    Ok(())
}

#[test]
fn a_chirp_sweeps_from_one_frequency_to_the_other() -> Result<()> {
    let (complex, real) = (lfm::<Complex64>(1000, 0.1, -0.3, 1.0)?, lfm::<f64>(1000, 0.1, -0.3, 1.0)?);
    assert_near(complex[0], Complex64::cis(1.0), 1e-15);
    for (at, frequency) in [(0, 0.1), (500, -0.1), (998, -0.3)] {
        assert_near((complex[at + 1] / complex[at]).arg() / TAU, frequency, 1e-3);
        assert_near(real[at], complex[at].re * 2f64.sqrt(), 1e-15);
    }
    Ok(())
}

#[test]
fn speech_is_standardized_coloured_and_heavy_tailed() -> Result<()> {
    let speech: Vec<f64> = speech_like(4 * DRAWS, &mut trial_rng(3, 0))?;
    let moment = |order: i32| mean(speech.iter().map(|sample| sample.powi(order).into()));
    assert_near(moment(1), 0.0, 1e-12);
    assert_near(moment(2), 1.0, 1e-12);
    assert_near(moment(4) - 3.0, 8.0, 1.5);
    assert_near(correlation(&speech, 1), 0.8, 0.05);
    Ok(())
}

#[test]
fn pulses_match_their_usual_formulas_and_leave_no_interference() -> Result<()> {
    for roll_off in [0.0, 0.25, 0.35, 0.5, 1.0] {
        let full: Vec<f64> = Pulse::raised_cosine(roll_off)?.taps(8, 40)?;
        let root: Vec<f64> = Pulse::root_raised_cosine(roll_off)?.taps(8, 40)?;
        assert_near(energy(&root), 1.0, 1e-12);
        for step in 1..64 {
            // Just beside the tap, since some taps fall where the usual formulas are 0 / 0.
            let time = step as f64 / 8.0 + 1e-8;
            let (angle, excess) = (PI * time, roll_off * time);
            let usual = angle.sin() / angle * (PI * excess).cos() / (1.0 - 4.0 * excess * excess);
            assert_near(full[320 + step] / full[320], usual, 1e-6);
            let usual = ((angle - PI * excess).sin() + 4.0 * excess * (angle + PI * excess).cos())
                / (angle * (1.0 - 16.0 * excess * excess));
            assert_near(root[320 - step] / root[320], usual / (1.0 - roll_off + 4.0 * roll_off / PI), 1e-6);
        }
        assert_near(correlation(&root, 8) / correlation(&root, 0), 0.0, if roll_off == 0.0 { 0.01 } else { 1e-5 });
    }
    Ok(())
}
