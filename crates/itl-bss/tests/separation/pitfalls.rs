//! What users of other tools run into.

use crate::mixtures::*;
use itl_bss::{DMatrix, Error, Ica, Method, Status};
use itl_sim::{Autoregressive, Density, Gaussian, mixing, speech_like, trial_rng};

#[test]
fn the_rank_is_found_and_unmixing_then_mixing_returns_the_input() {
    let with = |extra: Vec<f64>| [three_channels(), vec![extra]].concat();
    let rng = &mut trial_rng(1, 0);
    let mut referenced = mixed(&draw(Density::LAPLACE, 10, 2000, rng), rng).1;
    for sample in 0..2000 {
        let mean = referenced.iter().map(|channel| channel[sample]).sum::<f64>() / 10.0;
        referenced.iter_mut().for_each(|channel| channel[sample] -= mean);
    }
    let rounded: Vec<Vec<f32>> =
        referenced.iter().map(|one| one.iter().map(|&value| value as f32 + 500.0).collect()).collect();
    for (channels, rank) in [(with(three_channels().remove(1)), 3), (with(vec![0.83; 2000]), 3), (referenced, 9)] {
        for method in METHODS {
            let (model, recording) = (fit(method, &channels), signals(&channels));
            assert_eq!((model.rank(), model.components()), (rank, rank), "{method:?}");
            assert!(gap(&model.inverse_transform(&model.transform(&recording).unwrap()).unwrap(), &recording) < 1e-9);
        }
    }
    assert!(METHODS.iter().all(|&method| fit(method, &rounded).rank() == 9));
}

#[test]
fn constant_channels_are_an_error_whatever_the_constant() {
    for constant in [0.0, 1.0, 0.83] {
        let refusal = Ica::default().fit(&signals(&vec![vec![constant; 3]; 2])).unwrap_err();
        assert!(matches!(refusal, Error::NoSpread { .. }), "{refusal}");
    }
}

#[test]
fn a_sample_that_is_not_finite_is_named() {
    let model = fit(Method::Jade, &three_channels());
    for bad in [f64::NAN, f64::INFINITY] {
        let mut channels = three_channels();
        channels[2][1234] = bad;
        let refusals = METHODS.map(|method| ica(method).fit(&signals(&channels)).unwrap_err());
        for refusal in refusals.into_iter().chain([model.transform(&signals(&channels)).unwrap_err()]) {
            assert!(refusal.to_string().ends_with("at sample 1234 of channel 2"), "{refusal}");
        }
    }
}

#[test]
fn units_and_offsets_do_not_change_the_sources() {
    let sources = |method, gains: [f64; 3], offset: f64| {
        let mut channels = three_channels();
        channels
            .iter_mut()
            .zip(gains)
            .for_each(|(one, gain)| one.iter_mut().for_each(|value| *value = (*value + offset) * gain));
        fit(method, &channels).transform(&signals(&channels)).unwrap()
    };
    for method in METHODS {
        let plain = sources(method, [1.0; 3], 0.0);
        for (gain, offset) in [(1e-6, 0.0), (5000.0, 0.0), (1e-300, 0.0), (1e300, 0.0), (1.0, 1e8)] {
            assert!(gap(&sources(method, [gain; 3], offset), &plain) < 1e-4, "{method:?} at {gain:e}");
        }
        // The order and signs follow the channels' sizes, but the sources do not.
        let uneven = sources(method, [1e-13, 1.0, 1e9], 0.0);
        assert!(itl_bss::matched_correlation(&plain, &uneven).unwrap() > 1.0 - 1e-8, "{method:?}");
    }
}

#[test]
fn rounded_data_separate() {
    let mut channels = three_channels();
    channels.iter_mut().flatten().for_each(|value| *value = (*value * 30.0).round());
    assert!(error(&fit(Method::Entropy, &channels), &three_by_three()) < 3.0);
}

#[test]
fn gaussian_sources_are_no_success() {
    for (trial, (count, samples)) in (0..).zip([(2, 300), (3, 2000), (8, 5000), (3, 50_000)]) {
        let rng = &mut trial_rng(6, trial);
        let channels = mixed(&draw(Gaussian::default(), count, samples, rng), rng).1;
        for method in METHODS {
            assert!(!fit(method, &channels).converged(), "{method:?} on {count} channels");
        }
    }
}

#[test]
fn a_few_gaussian_sources_among_others_are_listed() {
    let rng = &mut trial_rng(6, 0);
    let sources = [draw(Density::UNIFORM, 3, 5000, rng), draw(Gaussian::new(100.0).unwrap(), 2, 5000, rng)].concat();
    let model = fit(Method::Entropy, &mixed(&sources, rng).1);
    assert!(model.converged() && model.gaussian_sources() == [0, 1]);
    assert!(fit(Method::Entropy, &mixed(&sources[..4], rng).1).gaussian_sources().is_empty());
}

#[test]
fn an_iteration_limit_is_no_success() {
    for method in METHODS {
        let model = Ica { max_iterations: Some(2), ..ica(method) }.fit(&signals(&three_channels())).unwrap();
        assert_eq!((model.status(), model.iterations()), (Status::IterationLimit, 2), "{method:?}");
    }
}

#[test]
fn delays_between_microphones_leave_dependence() {
    let rng = &mut trial_rng(8, 0);
    let voices = (0..2).map(|_| speech_like(40_000, rng).unwrap()).collect();
    let slow =
        [draw(Autoregressive::new(&[0.95]).unwrap(), 1, 20_000, rng), draw(Density::UNIFORM, 1, 20_000, rng)].concat();
    for sources in [voices, slow, draw(Density::LAPLACE, 2, 2000, rng)] {
        for delay in [0, 1, 7, 150] {
            let microphone = |near: usize| -> Vec<f64> {
                sources[near][delay..]
                    .iter()
                    .zip(&sources[1 - near])
                    .map(|(near, far): (&f64, _)| near + 0.6 * far)
                    .collect()
            };
            let channels = [microphone(0), microphone(1)];
            let found = fit(Method::Entropy, &channels).dependence(&signals(&channels)).unwrap();
            assert_eq!(found.remains(), delay > 0, "delay {delay} in {} samples: {found:?}", channels[0].len());
        }
    }
}

/// Two voices that lie close together in the mixing act almost as one source, and leave the outputs almost independent.
/// At 15° apart the link is found, but is under the limit from which on it is worth a warning.
#[test]
fn more_sources_than_channels_leave_dependence() {
    let dependence = |matrix: DMatrix<f64>, trial| {
        let rng = &mut trial_rng(8, trial);
        let voices: Channels = (0..3).map(|_| speech_like(80_000, rng).unwrap()).collect();
        let channels = mixing::mix(&matrix, &voices).unwrap();
        fit(Method::Entropy, &channels).dependence(&signals(&channels)).unwrap()
    };
    let close = dependence(three_by_three().remove_row(1), 0);
    assert!(close.correlation > 0.05, "{close:?}");
    let directions = [[0.0_f64, 45.0, 90.0], [10.0, 40.0, 75.0], [20.0, 80.0, 140.0], [-25.0, 5.0, 60.0]];
    for (trial, degrees) in (0..).zip(directions) {
        let gain = |channel: usize, voice: usize| (degrees[voice] - 90.0 * channel as f64).to_radians().cos();
        let found = dependence(DMatrix::from_fn(2, 3, gain), trial);
        assert!(found.remains(), "{degrees:?}: {found:?}");
    }
}

#[test]
fn the_start_does_not_change_the_answer_or_its_order() {
    let channels = three_channels();
    let expected = fit(Method::Entropy, &channels);
    for seed in 0..30 {
        let start = mixing::random(3, &mut trial_rng(seed, 0)).unwrap();
        let model = Ica::default().fit_from(&signals(&channels), &start).unwrap();
        let gap = (model.mixing() - expected.mixing()).amax();
        // A third of the standard error of an entry, at this length.
        assert!(gap < 0.01, "seed {seed}: {gap}");
    }
}

#[test]
fn a_sum_and_a_difference_are_not_taken_for_the_sources() {
    let matrix = DMatrix::from_row_slice(2, 2, &[1.0, 1.0, 1.0, -1.0]);
    let channels = mixing::mix(&matrix, &draw(Density::LAPLACE, 2, 100_000, &mut trial_rng(1, 0))).unwrap();
    assert!(METHODS.iter().all(|&method| error(&fit(method, &channels), &matrix) < 2.0));
}
