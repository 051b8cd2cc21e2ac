//! Small seeded parts of `cargo xtask evaluate`, and kinds of data that it leaves out.

use crate::mixtures::*;
use itl_bss::{Complex64, Contrast, Ica, Method};
use itl_sim::{Constellation, Density, Gaussian, RngExt, Source, Stable, TrialRng, mixing, trial_rng};

fn drawn(count: usize, samples: usize, rng: &mut TrialRng) -> Channels {
    (0..count).map(|_| Density::random(rng).draw(samples, rng).unwrap()).collect()
}

fn mean_error(
    method: Method,
    trials: u32,
    sources: impl Fn(&mut TrialRng) -> Channels,
    harm: impl Fn(&mut Channels, &mut TrialRng),
) -> f64 {
    let trial = |trial| {
        let rng = &mut trial_rng(11, u64::from(trial));
        let (matrix, mut channels) = mixed(&sources(rng), rng);
        harm(&mut channels, rng);
        error(&fit(method, &channels), &matrix)
    };
    (0..trials).map(trial).sum::<f64>() / f64::from(trials)
}

#[test]
fn the_default_is_twice_as_accurate_as_fast_ica() {
    for (count, samples, trials, limit) in [(2, 1000, 300, 2.25), (4, 1000, 100, 2.4), (16, 4000, 5, 1.1)] {
        let [ours, theirs] = [Method::Entropy, fast_ica(Contrast::LogCosh, false)]
            .map(|method| mean_error(method, trials, |rng| drawn(count, samples, rng), |_, _| {}));
        assert!(ours < limit && 2.0 * ours < theirs, "{count} sources: {ours} against {theirs}");
    }
}

#[test]
fn outliers_of_any_size_hardly_move_the_default() {
    for (share, size) in [(0.001, 1e12), (0.01, 3.0), (0.05, 10.0), (0.1, 10.0), (0.02, 1e30)] {
        let harm = |channels: &mut Channels, rng: &mut TrialRng| drop(mixing::add_outliers(channels, share, size, rng));
        let found = mean_error(Method::Entropy, 20, |rng| drawn(4, 2000, rng), harm);
        assert!(found < 2.4, "{share} of size {size}: {found}");
    }
}

#[test]
fn nor_do_spikes_in_one_channel_or_long_silence() {
    let spikes =
        |channels: &mut Channels, rng: &mut TrialRng| drop(mixing::add_outliers(&mut channels[..1], 0.01, 10.0, rng));
    let silence =
        |channels: &mut Channels, _: &mut TrialRng| channels.iter_mut().for_each(|one| one.resize(20_000, 0.0));
    assert!(mean_error(Method::Entropy, 20, |rng| drawn(4, 2000, rng), spikes) < 2.4);
    assert!(mean_error(Method::Entropy, 20, |rng| drawn(4, 2000, rng), silence) < 2.4);
}

#[test]
fn heavy_tails_and_rare_bursts_are_sources_not_outliers() {
    let cauchy = |rng: &mut TrialRng| draw(Stable::symmetric(1.0, 1.0).unwrap(), 4, 2000, rng);
    assert!(mean_error(Method::Entropy, 10, cauchy, |_, _| {}) < 0.2);
    for floor in [0.0, 1e-3] {
        let sparse = |rng: &mut TrialRng| {
            let mut sources = draw(Gaussian::default(), 4, 2000, rng);
            sources.iter_mut().flatten().for_each(|value| *value *= if rng.random_bool(0.03) { 1.0 } else { floor });
            sources
        };
        assert!(mean_error(Method::Entropy, 5, sparse, |_, _| {}) < 0.2, "floor {floor}");
    }
}

/// Their mixtures are as heavy-tailed as they are, and so can pass for sources that each lie under a sensor.
#[test]
fn many_cauchy_sources_separate_as_well_as_few() {
    let cauchy = |rng: &mut TrialRng| draw(Stable::symmetric(1.0, 1.0).unwrap(), 12, 4000, rng);
    let found = mean_error(Method::Entropy, 4, cauchy, |_, _| {});
    assert!(found < 0.1, "{found}");
}

#[test]
fn sources_that_fast_ica_cannot_see_are_found() {
    for (index, density) in Density::BACH_JORDAN.into_iter().enumerate() {
        let found = mean_error(Method::Entropy, 4, |rng| draw(density, 8, 2000, rng), |_, _| {});
        assert!(found < 6.0, "density {index}: {found}");
    }
}

#[test]
fn a_weak_heartbeat_comes_out_from_under_one_that_fills_three_directions() {
    let rng = &mut trial_rng(3, 0);
    let beat = |period: usize, shape: fn(f64) -> f64| -> Vec<f64> {
        let phase = |at: usize| ((at % period) as f64 - 20.0) / 3.0;
        (0..2500).map(|at| shape(phase(at)) * (-phase(at).powi(2) / 2.0).exp()).collect()
    };
    let mut sources =
        vec![beat(112, |x| 1.0 - x * x), beat(183, |_| 9.0), beat(183, |x| 6.0 * x), beat(183, |x| 3.0 - 6.0 * x * x)];
    sources.push(vec![0.0; 2500]);
    sources.iter_mut().for_each(|source| Gaussian::new(0.002).unwrap().add_to(source, rng));
    let channels = mixed(&sources, rng).1;
    let outputs = fit(Method::Entropy, &channels).transform(&signals(&channels)).unwrap();
    assert!(itl_bss::matched_correlation(&signals(&sources[..1]), &outputs).unwrap() > 0.99);
}

#[test]
fn every_method_separates_short_and_long_recordings_in_either_precision() {
    for (samples, limit) in [(2000, 7.0), (30_001, 2.0)] {
        let rng = &mut trial_rng(5, 0);
        let (matrix, channels) = mixed(&draw(Density::LAPLACE, 5, samples, rng), rng);
        let singles: Vec<Vec<f32>> =
            channels.iter().map(|one| one.iter().map(|&value| value as f32).collect()).collect();
        for method in METHODS {
            let (double, single) = (fit(method, &channels), fit(method, &singles));
            assert!(double.converged() && error(&double, &matrix) < limit, "{method:?}: {}", error(&double, &matrix));
            assert!((single.unmixing().map(f64::from) - double.unmixing()).amax() < 1e-3, "{method:?}");
        }
    }
}

#[test]
fn a_tolerance_beyond_single_precision_is_reached_at_the_same_optimum() {
    let channels = three_channels();
    for (method, closeness) in METHODS.into_iter().zip([0.02, 0.02, 0.05, 1e-5, 1e-5, 1e-4]) {
        let exact = Ica { tolerance: Some(1e-12), ..ica(method) }.fit(&signals(&channels)).unwrap();
        assert!(exact.converged(), "{method:?}: {}", exact.status());
        assert!((exact.mixing() - fit(method, &channels).mixing()).amax() < closeness, "{method:?}");
    }
}

#[test]
fn jade_separates_complex_sources_circular_or_not() {
    let rng = &mut trial_rng(9, 0);
    let alphabets = [Constellation::qam(4), Constellation::qam(16), Constellation::pam(2), Constellation::pam(4)];
    let sources: Vec<Vec<Complex64>> = alphabets.map(|alphabet| alphabet.unwrap().draw(4000, rng).unwrap()).into();
    let (matrix, mut channels) = mixed(&sources, rng);
    let model = fit(Method::Jade, &channels);
    assert!(model.converged() && error(&model, &matrix) < 2.0, "{}", error(&model, &matrix));
    assert!(!model.dependence(&signals(&channels)).unwrap().remains());

    channels.push(channels[0].iter().map(|value| value * Complex64::new(0.3, 0.4)).collect());
    let (model, recording) = (fit(Method::Jade, &channels), signals(&channels));
    let back = model.inverse_transform(&model.transform(&recording).unwrap()).unwrap();
    assert!(model.rank() == 4 && (back.to_rows() - recording.to_rows()).camax() < 1e-10);
    assert!(Ica::default().fit(&recording).unwrap_err().to_string().contains("JADE"));
}
