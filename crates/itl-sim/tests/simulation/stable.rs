use crate::{DRAWS, assert_characteristic, assert_near};
use itl_sim::*;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

/// `tan(πα/2)`, in a form that keeps its digits near alpha 1.
fn tangent(alpha: f64) -> f64 {
    1.0 / (FRAC_PI_2 * (1.0 - alpha)).tan()
}

fn characteristic(alpha: f64, beta: f64, form: Form, scale: f64, at: f64) -> Complex64 {
    let scaled = scale * at;
    let turn = match (form, alpha == 1.0) {
        (Form::S0, true) => -FRAC_2_PI * scaled.ln(),
        (Form::S1, true) => -FRAC_2_PI * at.ln(),
        (Form::S0, false) => -tangent(alpha) * ((1.0 - alpha) * scaled.ln()).exp_m1(),
        (Form::S1, false) => tangent(alpha),
    };
    (Complex64::new(-1.0, beta * turn) * scaled.powf(alpha)).exp()
}

#[test]
fn every_law_has_its_characteristic_function() -> Result<()> {
    let (scale, location, rng) = (1.7, -0.4, &mut trial_rng(1, 0));
    for alpha in [0.1, 0.3, 0.8, 0.95, 1.0 - 1e-9, 1.0, 1.0 + 1e-9, 1.05, 1.5, 1.99, 2.0] {
        for beta in [-1.0, 0.0, 0.5, 1.0] {
            for form in [Form::S0, Form::S1] {
                let mut law = Stable::new(alpha, beta, form)?.with_scale(scale)?.with_location(location)?;
                let draws: Vec<f64> = law.draw(DRAWS, rng)?;
                for at in [0.1, 0.4, 1.0] {
                    let expected = characteristic(alpha, beta, form, scale, at) * Complex64::cis(location * at);
                    assert_characteristic(&draws, at.into(), expected, (alpha, beta, form));
                }
            }
        }
    }
    Ok(())
}

/// The formula of Chambers, Mallows and Stuck, in form S1, on the standard library's functions.
fn plain_draw(alpha: f64, beta: f64, rng: &mut TrialRng) -> f64 {
    let mut uniform = || ((rng.next_u64() >> 12) as f64 + 0.5) / 2f64.powi(52);
    let (angle, wait) = (PI * (uniform() - 0.5), -uniform().ln());
    if alpha == 1.0 {
        let arm = FRAC_PI_2 + beta * angle;
        return FRAC_2_PI * (arm * angle.tan() - beta * (FRAC_PI_2 * wait * angle.cos() / arm).ln());
    }
    let tilt = (beta * tangent(alpha)).atan();
    (alpha * angle + tilt).sin() / (tilt.cos() * angle.cos()).powf(1.0 / alpha)
        * ((angle - alpha * angle - tilt).cos() / wait).powf(1.0 / alpha - 1.0)
}

#[test]
fn vector_draws_equal_the_plain_formula() -> Result<()> {
    for alpha in [0.1, 0.5, 0.97, 1.0, 1.02, 1.3, 2.0] {
        for (beta, form) in [(0.0, Form::S1), (-1.0, Form::S1), (0.6, Form::S1), (0.6, Form::S0), (1.0, Form::S0)] {
            let offset = if form == Form::S0 && alpha != 1.0 { beta * tangent(alpha) } else { 0.0 };
            let rng = &mut trial_rng(2, 0);
            for draw in Stable::new(alpha, beta, form)?.draw::<f64>(1003, &mut rng.clone())? {
                assert_near(draw, plain_draw(alpha, beta, rng) - offset, 1e-10 * (1.0 + draw.abs()));
            }
        }
    }
    Ok(())
}

#[test]
fn form_s0_is_continuous_through_alpha_1_draw_by_draw() -> Result<()> {
    let draws = |alpha| Stable::new(alpha, 0.5, Form::S0)?.draw::<f64>(1000, &mut trial_rng(3, 0));
    for gap in [1e-3, -1e-3, 1e-9, -1e-12, f64::EPSILON] {
        for (near, at_one) in draws(1.0 + gap)?.into_iter().zip(draws(1.0)?) {
            assert_near(near, at_one, (20.0 * f64::abs(gap) + 1e-12) * (1.0 + at_one.abs()));
        }
    }
    Ok(())
}

#[test]
fn alpha_2_has_twice_the_squared_scale_as_its_variance() -> Result<()> {
    let mut law = Stable::symmetric(2.0, 3.0)?;
    assert_eq!(law.power::<f64>(), 18.0);
    assert_near(mean_power(&law.draw::<f64>(DRAWS, &mut trial_rng(4, 0))?)?, 18.0, 0.3);
    Ok(())
}

#[test]
fn the_far_tail_is_cauchys() -> Result<()> {
    let draws: Vec<f64> = Stable::symmetric(1.0, 1.0)?.draw(2_000_000, &mut trial_rng(5, 0))?;
    let expected = draws.len() as f64 * FRAC_2_PI * 1e-3f64.atan();
    assert_near(draws.iter().filter(|draw| draw.abs() > 1e3).count() as f64, expected, 4.0 * expected.sqrt());
    Ok(())
}

#[test]
fn dispersion_is_the_scale_to_the_power_alpha() -> Result<()> {
    let law = Stable::symmetric(0.5, 1.0)?.with_dispersion(0.1)?;
    assert_near(law.scale(), 0.01, 1e-15);
    assert_near(law.dispersion(), 0.1, 1e-15);
    Ok(())
}

#[test]
fn isotropic_noise_is_the_same_in_every_direction_and_independent_parts_are_not() -> Result<()> {
    let rng = &mut trial_rng(6, 0);
    for alpha in [0.3, 1.0, 1.0 + 1e-9, 1.4, 1.9, 2.0 - 1e-12, 2.0] {
        let mut law = IsotropicStable::new(alpha, 0.8)?;
        let (complex, real) = (law.draw::<Complex32>(DRAWS, rng)?, law.draw::<f64>(DRAWS, rng)?);
        let apart = Stable::symmetric(alpha, 0.8)?.draw::<Complex64>(DRAWS, rng)?;
        let expected = |at: f64| characteristic(alpha, 0.0, Form::S1, 0.8, at.abs());
        for (size, angle) in [(0.3, 0.1), (1.0, 0.8), (1.5, 2.0)] {
            let at = Complex64::from_polar(size, angle);
            assert_characteristic(&complex, at, expected(size), alpha);
            assert_characteristic(&real, size.into(), expected(size), alpha);
            assert_characteristic(&apart, at, expected(at.re) * expected(at.im), alpha);
        }
    }
    assert_near(IsotropicStable::from_gaussian_power::<Complex32>(2.0, 0.3)?.power::<Complex32>(), 0.3, 1e-15);
    Ok(())
}

#[test]
fn a_generalized_snr_sets_the_dispersion() -> Result<()> {
    let (rng, mut real, mut complex) = (&mut trial_rng(7, 0), vec![2.0; DRAWS], vec![Complex64::I * 2.0; DRAWS]);
    assert_near(Stable::symmetric(1.2, 55.0)?.add_at_generalized_snr(&mut real, 10.0, rng)?, 0.4, 1e-12);
    assert_characteristic(&real, Complex64::ONE, Complex64::new(-0.4, 2.0).exp(), "real");
    IsotropicStable::new(1.2, 55.0)?.add_at_generalized_snr(&mut complex, 10.0, rng)?;
    assert_characteristic(&complex, Complex64::I, Complex64::new(-0.4, 2.0).exp(), "complex");
    Ok(())
}
