//! Offsets, several references, and recordings that must tell their own settings.

use crate::calls::device;
use crate::{Scene, cancel, difference, gap, interleaved, scaled, speech, sum, white};
use itl_combination::{CancelConfig, CancelMethod, Result, RobustConfig, RobustFilter};
use itl_sim::{Autoregressive, Gaussian, Source, trial_rng};

fn shifted(signal: &[f64], offset: f64) -> Vec<f64> {
    signal.iter().map(|sample| sample + offset).collect()
}

fn centred(signal: &[f64]) -> Vec<f64> {
    shifted(signal, -signal.iter().sum::<f64>() / signal.len() as f64)
}

#[test]
fn offsets_cost_under_a_decibel() -> Result<()> {
    let scene = Scene::<f64>::new(white(12_000)?, 0, 32)?;
    let reduction = |far: f64, near: f64| {
        let residual =
            cancel(&mut RobustFilter::new(32)?, &shifted(&scene.reference, far), &shifted(&scene.primary(), near))?;
        gap(&scene.echo[6000..], &centred(&difference(&residual, &scene.near)[6000..]))
    };
    let plain = reduction(0.0, 0.0)?;
    for (far, near) in [(0.0, 30.0), (1000.0, 1000.0), (-30.0, 0.0), (0.5, -0.3)] {
        assert!(reduction(far, near)? > plain - 1.0, "{far}, {near}: {} dB against {plain}", reduction(far, near)?);
    }
    Ok(())
}

#[test]
fn references_in_any_units_each_get_their_own_path() -> Result<()> {
    let [left, right] = [1, 2].map(|seed| speech(40_000, seed));
    let (left, right) = (Scene::new(left?, 3000, 100)?, Scene::new(right?, 3010, 80)?);
    let references = interleaved(&[&left.reference, &scaled(&right.reference, 1000.0)]);
    let mut filter = RobustFilter::for_signals(RobustConfig { taps: 256, ..Default::default() }, 2, None)?;
    let residual = cancel(&mut filter, &references, &sum(&left.primary(), &right.echo))?;
    assert!(gap(&left.echo[30_000..], &difference(&residual, &left.near)[30_000..])? > 35.0 && filter.echo_found());
    let second = scaled(&filter.taps()[256 + 3010 - filter.delay()..][..80], 1000.0);
    assert!(gap(&right.path[3010..], &difference(&second, &right.path[3010..]))? > 25.0);
    Ok(())
}

#[test]
fn alike_references_are_told_apart_and_their_own_paths_are_reported() -> Result<()> {
    let (first, second) = (speech(20_000, 1)?, speech(20_000, 2)?);
    let (left, right) = (sum(&first, &scaled(&second, 0.9)), sum(&first, &second));
    let (left, right) = (Scene::new(left, 0, 40)?, Scene::new(right, 10, 30)?);
    let config = CancelConfig { rate: Some(8000.0), taps: Some(40), max_delay: Some(0), ..Default::default() };
    let references = interleaved(&[&left.reference, &right.reference]);
    let (_, report) = itl_combination::cancel(&references, 2, &sum(&left.primary(), &right.echo), &config)?;
    let paths = [left.path, right.path].concat();
    assert!(gap(&paths, &difference(&report.taps, &paths))? > 20.0);
    Ok(())
}

#[test]
fn a_path_that_starts_inside_the_taps_and_ends_outside_is_moved() -> Result<()> {
    for (delay, length) in [(200, 128), (250, 128), (40, 240)] {
        let reference = speech(60_000, 3)?;
        let plain = Scene::new(reference.clone(), 0, length)?.reduction(&mut RobustFilter::new(256)?)?;
        let late = Scene::new(reference, delay, length)?.reduction(&mut RobustFilter::new(256)?)?;
        assert!(late > plain - 2.0, "{delay}: {late} dB against {plain}");
    }
    Ok(())
}

#[test]
fn a_path_that_fits_its_taps_is_not_moved() -> Result<()> {
    for noise in [0.0, 1.0, 30.0] {
        let mut scene = Scene::<f32>::new(white(20_000)?, 3, 1)?;
        scene.near = scaled(&scene.near, noise);
        let mut filter = RobustFilter::new(32)?;
        scene.reduction(&mut filter)?;
        assert_eq!(filter.delay(), 0, "noise {noise}");
    }
    Ok(())
}

#[test]
fn initial_taps_cancel_from_the_start_and_a_reset_returns_to_them() -> Result<()> {
    let (scene, mut filter) = (Scene::<f32>::new(white(2000)?, 0, 512)?, RobustFilter::new(512)?);
    filter.set_taps(&scene.path)?;
    assert!(gap(&scene.echo, &cancel(&mut filter, &scene.reference, &scene.primary())?)? > 30.0);
    filter.reset();
    assert!(filter.taps() == scene.path && filter.set_taps(&[0.0; 3]).is_err());
    Ok(())
}

#[test]
fn a_short_record_gets_a_short_filter_and_a_late_reference_is_found() -> Result<()> {
    let motion = Autoregressive::new(&[0.9])?.draw::<f64>(4400, &mut trial_rng(7, 0))?;
    let mut scene = Scene::new(motion, 0, 6)?;
    scene.near = Gaussian::new(0.01)?.draw(4400, &mut trial_rng(7, 3))?;
    let config = CancelConfig { rate: Some(360.0), ..Default::default() };
    for late in [0, 800] {
        let (output, report) = itl_combination::cancel(&scene.reference, 1, &scene.primary()[late..], &config)?;
        let reduction = gap(&scene.echo[late..], &difference(&output, &scene.near[late..]))?;
        assert!(reduction > 15.0 && report.echo_found && report.taps.len() <= 32, "{reduction} dB from {report:?}");
        assert!((-(late as isize) - 16..=-(late as isize)).contains(&report.delay), "{report:?}");
    }
    let (output, report) = itl_combination::cancel(&scene.reference, 1, &scene.near, &config)?;
    assert!(!report.echo_found && gap(&scene.near, &difference(&output, &scene.near))? > 20.0);
    Ok(())
}

#[test]
fn offsets_and_single_samples_do_not_falsify_the_reduction() -> Result<()> {
    let scene = Scene::<f64>::new(white(8000)?, 0, 8)?;
    let config = CancelConfig { taps: Some(8), ..Default::default() };
    let reduction = |reference: &[f64], primary: &[f64]| {
        itl_combination::cancel(reference, 1, primary, &config).map(|(_, report)| report.reduction_db)
    };
    let (plain, mut spoilt) = (reduction(&scene.reference, &scene.primary())?, scene.primary());
    (spoilt[5000], spoilt[6000]) = (1e6, f64::NAN);
    assert!(plain > 20.0 && (reduction(&scene.reference, &spoilt)? - plain).abs() < 0.5);
    assert!((reduction(&shifted(&scene.reference, 1000.0), &shifted(&spoilt, 1000.0))? - plain).abs() < 3.0);
    Ok(())
}

#[test]
fn the_plain_gradient_stays_stable_when_the_reference_grows_loud_after_the_opening() -> Result<()> {
    for (method, quiet) in [(CancelMethod::Lms, 1e-4), (CancelMethod::Lms, 0.0), (CancelMethod::Mcc, 1e-4)] {
        let config = CancelConfig { method, taps: Some(32), ..Default::default() };
        let onset = config.opening() + 1000;
        let reference = [scaled(&white(onset)?, quiet), scaled(&white(4000)?, 30.0)].concat();
        let scene = Scene::<f64>::new(reference, 0, 32)?;
        let (output, _) = itl_combination::cancel(&scene.reference, 1, &scene.primary(), &config)?;
        assert!(gap(&output[onset..][..200], &scene.echo[onset..][..200])? < 1.0, "{method}, {quiet}");
        assert!(gap(&scene.echo[onset + 3000..], &output[onset + 3000..])? > 50.0, "{method}, {quiet}");
    }
    Ok(())
}

#[test]
fn a_call_whose_reference_is_late_is_cancelled() -> Result<()> {
    let far = speech(52_000, 1)?;
    let microphone = &device(&far, 100, 1)?[4000..];
    let call = CancelConfig { suppress: true, rate: Some(16_000.0), ..Default::default() };
    let (output, report) = itl_combination::cancel(&far, 1, microphone, &call)?;
    assert!(report.echo_found && report.delay.abs_diff(-3900) <= 2, "{report:?}");
    assert!(gap(&microphone[24_000..], &output[24_000..])? > 30.0);
    Ok(())
}

#[test]
fn the_suppressed_output_is_lined_up_and_settings_that_do_not_apply_are_refused() -> Result<()> {
    let (near, call) = (speech(5000, 2)?, CancelConfig { suppress: true, rate: Some(44_100.0), ..Default::default() });
    for length in [0, 100, 5000] {
        assert!(itl_combination::cancel(&[], 1, &near[..length], &call)?.0 == near[..length]);
    }
    for wrong in [CancelConfig { rate: None, ..call }, CancelConfig { taps: Some(64), ..call }] {
        assert!(itl_combination::cancel(&near, 1, &near, &wrong).is_err());
    }
    assert!("rmcc".parse() == Ok(CancelMethod::Rmcc) && "best".parse::<CancelMethod>().is_err());
    Ok(())
}
