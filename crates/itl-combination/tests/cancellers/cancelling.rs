//! What the filter finds and removes.

use crate::{Scene, cancel, difference, gap, scaled, speech, sum, white};
use itl_combination::{Real, Result, RobustConfig, RobustFilter};
use itl_sim::{Autoregressive, Channel, Gaussian, Source, Stable, trial_rng};
use std::f64::consts::TAU;

fn identifies<T: Real>(taps: usize) -> Result<()> {
    let mut scene = Scene::<T>::new(white((30 * taps).max(2000))?, 0, taps)?;
    Stable::symmetric(1.2, 0.005)?.add_to(&mut scene.near, &mut trial_rng(7, 2));
    let mut filter = RobustFilter::new(taps)?;
    scene.reduction(&mut filter)?;
    let misalignment = scene.misalignment(&filter)?;
    assert!(misalignment < -40.0, "{taps} taps: {misalignment} dB");
    assert_eq!((filter.delay(), filter.drift()), (0, 0.0));
    Ok(())
}

#[test]
fn paths_of_any_length_are_found_under_impulses() -> Result<()> {
    [4, 5, 17, 100, 1000, 16_384].into_iter().try_for_each(identifies::<f32>)?;
    [4, 33, 3000].into_iter().try_for_each(identifies::<f64>)
}

#[test]
fn without_noise_the_path_is_found_to_rounding() -> Result<()> {
    let mut scene = Scene::<f64>::new(white(20_000)?, 0, 32)?;
    scene.near.fill(0.0);
    assert!(scene.reduction(&mut RobustFilter::new(32)?)? > 200.0);
    Ok(())
}

#[test]
fn a_near_talker_comes_through_and_does_no_harm() -> Result<()> {
    let mut scene = Scene::new(speech(120_000, 1)?, 0, 512)?;
    scene.near[80_000..].iter_mut().zip(speech(40_000, 2)?).for_each(|(near, voice)| *near += voice);
    let reduction = scene.reduction(&mut RobustFilter::new(512)?)?;
    assert!(reduction > 45.0, "{reduction} dB");
    Ok(())
}

#[test]
fn a_rumble_louder_than_the_echo_hardly_matters() -> Result<()> {
    let mut scene = Scene::new(speech(100_000, 1)?, 0, 512)?;
    Autoregressive::new(&[0.999])?.with_power(2.0)?.add_to(&mut scene.near, &mut trial_rng(7, 2));
    let reduction = scene.reduction(&mut RobustFilter::new(512)?)?;
    assert!(reduction > 22.0, "{reduction} dB");
    Ok(())
}

#[test]
fn mains_hum_is_taken_out_of_a_slow_signal() -> Result<()> {
    let hum = (0..20_000).map(|at| (TAU * 0.1 * f64::from(at)).sin()).collect();
    let mut scene = Scene::new(hum, 0, 4)?;
    Autoregressive::new(&[0.95])?.with_power(0.1)?.add_to(&mut scene.near, &mut trial_rng(7, 2));
    for taps in [4, 16, 64] {
        let mut filter = RobustFilter::new(taps)?;
        let reduction = scene.reduction(&mut filter)?;
        assert!(reduction > 35.0 && filter.delay() == 0, "{reduction} dB from {filter:?}");
    }
    Ok(())
}

#[test]
fn a_turn_of_the_volume_is_followed() -> Result<()> {
    for gain in [0.05, 0.5, 20.0] {
        let (mut scene, mut filter) = (Scene::new(speech(40_000, 1)?, 0, 512)?, RobustFilter::new(512)?);
        scene.reduction(&mut filter)?;
        scene.reference = scaled(&scene.reference, gain);
        let reduction = scene.reduction(&mut filter)?;
        assert!(reduction > 40.0, "gain {gain}: {reduction} dB");
    }
    Ok(())
}

#[test]
fn after_a_change_the_weight_passes_from_the_main_filter_and_back() -> Result<()> {
    let mut scene = Scene::<f32>::new(white(20_000)?, 0, 256)?;
    let mut filter = RobustFilter::new(256)?;
    scene.reduction(&mut filter)?;
    scene.path.reverse();
    scene.echo = Channel::fir(&scene.path)?.apply(&scene.reference);
    let mut least_main: f64 = 1.0;
    for (&reference, primary) in scene.reference.iter().zip(scene.primary()) {
        filter.step(reference, primary);
        let weights = filter.mixing_weights();
        assert!(weights.iter().all(|&weight| weight >= 0.0) && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        least_main = least_main.min(weights[2]);
    }
    assert!(least_main < 0.1 && filter.mixing_weights()[2] > 0.9);
    assert!(scene.misalignment(&filter)? < -45.0);
    Ok(())
}

#[test]
fn an_echo_later_than_the_filter_is_long_is_found_and_cancelled() -> Result<()> {
    for (taps, delay) in [(16, 40), (128, 100), (256, 5000), (1024, 16_000)] {
        let (scene, mut filter) = (Scene::new(speech(80_000, 3)?, delay, taps * 3 / 4)?, RobustFilter::new(taps)?);
        let reduction = scene.reduction(&mut filter)?;
        assert!(reduction > 35.0, "{taps} taps, delay {delay}: {reduction} dB, from {}", filter.delay());
        assert!((delay.saturating_sub(64)..=delay).contains(&filter.delay()), "{delay}: {}", filter.delay());
    }
    Ok(())
}

#[test]
fn a_jump_of_the_delay_is_followed_both_ways() -> Result<()> {
    let mut filter = RobustFilter::new(256)?;
    for delay in [3000, 700, 9000, 0] {
        let reduction = Scene::new(speech(80_000, 3)?, delay, 192)?.reduction(&mut filter)?;
        assert!(reduction > 35.0, "delay {delay}: {reduction} dB, from {}", filter.delay());
    }
    Ok(())
}

#[test]
fn a_drift_is_measured_and_followed_out_of_the_taps() -> Result<()> {
    // Tones can be sampled by any clock exactly.
    let phases: Vec<f64> = white(60)?;
    let sound = |time: f64| phases.iter().map(|seed| (2.0 * (7.0 * seed).fract() * time + 100.0 * seed).sin()).sum();
    for drift in [3e-4, -2e-4] {
        let reference: Vec<f64> = (0..150_000).map(|at| sound(f64::from(at))).collect();
        let mut scene = Scene::new(reference, 0, 4)?;
        scene.echo = (0..150_000).map(|at| sound(f64::from(at) * (1.0 - drift) - 60.0)).collect();
        let mut filter = RobustFilter::new(128)?;
        let fixed = &mut RobustFilter::with_config(RobustConfig { track_drift: false, ..filter.config() })?;
        let (with, without) = (scene.reduction(&mut filter)?, scene.reduction(fixed)?);
        assert!(with > 30.0 && with > without + 5.0, "{with} dB against {without} dB");
        assert!((filter.drift() / drift - 1.0).abs() < 0.05, "{}", filter.drift());
    }
    Ok(())
}

#[test]
fn a_far_end_that_is_almost_silent_adds_no_sound() -> Result<()> {
    let reference = [scaled(&white(40_000)?, 1e-4), speech(60_000, 1)?].concat();
    let mut scene = Scene::new(reference, 0, 1024)?;
    scene.near.iter_mut().zip(speech(30_000, 2)?).for_each(|(near, voice)| *near += voice);
    let primary = scene.primary();
    let residual = cancel(&mut RobustFilter::new(1024)?, &scene.reference, &primary)?;
    for (residual, primary) in residual.windows(1600).zip(primary.windows(1600)).step_by(100) {
        assert!(gap(residual, primary)? < 1.0);
    }
    assert!(gap(&primary[..30_000], &difference(&residual, &primary)[..30_000])? > 30.0);
    assert!(gap(&primary[80_000..], &residual[80_000..])? > 30.0);
    Ok(())
}

#[test]
fn silence_or_unrelated_noise_before_the_signal_needs_no_reset() -> Result<()> {
    let scene = Scene::<f32>::new(white(6000)?, 0, 64)?;
    let (silence, noise) = (vec![0.0; 30_000], speech(30_000, 4)?);
    for (reference, primary) in
        [(&silence, &silence), (&silence, &noise), (&noise, &silence), (&speech(30_000, 5)?, &noise)]
    {
        let mut filter = RobustFilter::new(64)?;
        cancel(&mut filter, reference, primary)?;
        let reduction = scene.reduction(&mut filter)?;
        assert!(reduction > 45.0, "{reduction} dB");
    }
    Ok(())
}

#[test]
fn what_was_learnt_from_a_quiet_start_is_kept_when_it_predicts_the_loud_sound() -> Result<()> {
    let scene = Scene::<f32>::new([scaled(&white(4000)?, 0.1), white(7000)?.split_off(4000)].concat(), 0, 1024)?;
    let residual = cancel(&mut RobustFilter::new(1024)?, &scene.reference, &scene.echo)?;
    let reduction = gap(&scene.echo[4000..], &residual[4000..])?;
    assert!(reduction > 12.0, "{reduction} dB");
    Ok(())
}

#[test]
fn a_short_filter_finds_no_echo_of_one_voice_in_another() -> Result<()> {
    // Pitches that glide through each other, so that for a while each voice predicts the other.
    let voice = |pitch: f64, glide: f64| -> Vec<f32> {
        let phase = |at: f64| pitch * at + 0.2 * pitch / glide * (glide * at).sin();
        let sample = |at: f64| (1..8).map(f64::from).map(|harmonic| (harmonic * phase(at)).sin() / harmonic).sum();
        (0..40_000).map(|at| f32::of(sample(f64::from(at)))).collect()
    };
    let (far, near) = (voice(0.05, 2.2e-3), voice(0.06, 3.4e-3));
    for (taps, echo) in [(16, 0.0), (64, 0.0), (64, 0.5)] {
        let mut filter = RobustFilter::with_config(RobustConfig { taps, max_delay: 0, ..Default::default() })?;
        cancel(&mut filter, &far, &sum(&near, &scaled(&far, echo)))?;
        assert_eq!(filter.echo_found(), echo > 0.0, "{taps} taps");
    }
    Ok(())
}

#[test]
fn a_muted_microphone_stays_silent_and_the_path_is_kept() -> Result<()> {
    let (scene, mut filter) = (Scene::<f32>::new(white(20_001)?, 0, 128)?, RobustFilter::new(128)?);
    scene.reduction(&mut filter)?;
    let residual = cancel(&mut filter, &scene.reference, &[0.0; 20_001])?;
    assert!(residual[8..].iter().all(|&sample| sample == 0.0));
    assert!(scene.misalignment(&filter)? < -50.0);
    Ok(())
}

#[test]
fn a_path_at_either_end_of_the_taps_is_not_taken_for_a_drift() -> Result<()> {
    const TAPS: usize = 256;
    for delay in [0, TAPS - 1] {
        let reference = Autoregressive::new(&[0.98])?.draw::<f64>(300_000, &mut trial_rng(7, 0))?;
        let path = [vec![0.0; delay], vec![1.0]].concat();
        let (echo, near) =
            (Channel::fir(&path)?.apply(&reference), Gaussian::new(1.0)?.draw(300_000, &mut trial_rng(7, 2))?);
        let mut filter = RobustFilter::with_config(RobustConfig { taps: TAPS, max_delay: 0, ..Default::default() })?;
        let reduction = Scene { path, reference, echo, near }.reduction(&mut filter)?;
        assert!(reduction > 18.0 && filter.drift() == 0.0, "{reduction} dB from {filter:?}");
    }
    Ok(())
}
