use crate::{DRAWS, assert_near, correlation, energy, mean};
use itl_sim::*;
use std::f64::consts::{PI, TAU};

fn plain_output<T: Sample>(taps: &[T], input: &[T], at: usize) -> Complex64 {
    taps.iter().zip(input[..=at].iter().rev()).map(|(tap, past)| (*tap * *past).convert::<Complex64>()).sum()
}

fn convolves<T: Sample>(limit: f64) -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    let input: Vec<T> = Gaussian::default().draw(1500, rng)?;
    for (before, after) in [(1, 3), (17, 2), (16, 700)] {
        let (before, after) = (paths::echo(before, rng)?, paths::echo(after, rng)?);
        let mut channel = Channel::fir(&before)?.with_change(777, &after)?;
        for (at, output) in channel.apply(&input).into_iter().enumerate() {
            let taps = if at < 777 { &before } else { &after };
            assert_near(output.convert::<Complex64>(), plain_output(taps, &input, at), limit);
        }
        assert_eq!(channel.taps(), after);
    }
    Ok(())
}

#[test]
fn the_output_is_the_plain_convolution_before_and_after_a_change() -> Result<()> {
    convolves::<f32>(1e-5)?;
    convolves::<f64>(1e-13)?;
    convolves::<Complex32>(1e-5)?;
    convolves::<Complex64>(1e-13)
}

fn ideal() -> Result<Channel<Complex64>> {
    Channel::fir(&[Complex64::ONE])
}

fn response_to_ones(mut channel: Channel<Complex64>, count: usize) -> Vec<Complex64> {
    channel.apply(&vec![Complex64::ONE; count])
}

#[test]
fn a_carrier_offset_turns_steadily_and_keeps_its_size() -> Result<()> {
    let output = response_to_ones(ideal()?.with_carrier_offset(-0.0123)?, 1_000_000);
    for at in [0, 1, 999_999] {
        assert_near(output[at], Complex64::cis(-TAU * 0.0123 * at as f64), 1e-9);
        assert_near(output[at].norm(), 1.0, 1e-15);
    }
    Ok(())
}

#[test]
fn phase_noise_is_a_random_walk() -> Result<()> {
    let output = response_to_ones(ideal()?.with_phase_noise(0.2, &mut trial_rng(2, 0))?, DRAWS);
    for lag in [1, 10, 50] {
        assert_near(correlation(&output, lag), (-0.02 * lag as f64).exp(), 0.001 * lag as f64);
    }
    Ok(())
}

#[test]
fn iq_imbalance_has_the_stated_gain_and_angle() -> Result<()> {
    let axes = ideal()?.with_iq_imbalance(2.0, 0.1)?.apply(&[Complex64::ONE, Complex64::I]);
    assert_near(axes[1] / axes[0], Complex64::from_polar(10f64.powf(-0.1), PI / 2.0 - 0.1), 1e-14);
    Ok(())
}

fn bessel_j0(x: f64) -> Complex64 {
    mean((0..100).map(|step| Complex64::cis(x * (TAU * f64::from(step) / 100.0).cos())))
}

#[test]
fn fading_is_rayleigh_with_clarkes_correlation() -> Result<()> {
    let gains = response_to_ones(ideal()?.with_fading(0.02, 0.0, &mut trial_rng(3, 0))?, 4 * DRAWS);
    for lag in [0, 5, 19, 30] {
        assert_near(correlation(&gains, lag), bessel_j0(TAU * 0.02 * lag as f64), 0.08);
    }
    for power in [0.01, 0.1, 1.0, 3.0] {
        let share = gains.iter().filter(|gain| gain.norm_sqr() < power).count() as f64 / gains.len() as f64;
        assert_near(share / -(-power).exp_m1(), 1.0, 0.06);
    }
    Ok(())
}

#[test]
fn a_rice_factor_keeps_a_steady_part() -> Result<()> {
    let gains = response_to_ones(ideal()?.with_fading(0.05, 3.0, &mut trial_rng(4, 0))?, DRAWS);
    assert_near(correlation(&gains, 0), 1.0, 0.02);
    assert_near(mean(gains.into_iter()), 0.75f64.sqrt(), 0.02);
    Ok(())
}

#[test]
fn taps_fade_independently_even_if_a_later_change_adds_them() -> Result<()> {
    let channel = ideal()?.with_fading(0.05, 0.0, &mut trial_rng(5, 0))?.with_change(1, &[Complex64::ONE; 3])?;
    assert_near(correlation(&response_to_ones(channel, DRAWS), 0), 3.0, 0.1);
    Ok(())
}

#[test]
fn random_paths_have_their_energy_and_profile() -> Result<()> {
    let rng = &mut trial_rng(6, 0);
    assert_near(energy(&paths::multipath::<Complex32>(&paths::FIVE_TAP_PROFILE, rng)?), 1.0, 1e-6);
    assert_eq!(paths::multipath::<f64>(&[0.0, 4.0], rng)?[0], 0.0);

    let echo: Vec<f64> = paths::echo(40_000, rng)?;
    assert_near(energy(&echo), 1.0, 1e-12);
    assert_near((energy(&echo[20_000..]) / energy(&echo[..20_000])).ln(), -3.0, 0.1);

    let rays: Vec<Complex64> = paths::rays(Default::default(), rng)?;
    assert_eq!(rays.len(), 23);
    assert_near(energy(&rays), 2.0, 1e-12);
    assert!(energy(&rays[6..17]) > 1.9);

    let turned: Vec<Complex64> = paths::with_random_phase(&paths::CH1, rng);
    assert_near(turned[0] / turned[1], 0.26 / 0.93, 1e-15);
    assert!(turned[1].im != 0.0 && paths::with_random_phase::<f64>(&paths::CH2, rng) == paths::CH2);
    Ok(())
}
