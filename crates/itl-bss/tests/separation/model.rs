//! What every fitted model promises, and the ways to steer a fit.

use crate::mixtures::*;
use itl_bss::{DMatrix, Ica, Method, Signals, Status, matched_correlation};
use itl_sim::{Density, Gaussian, Source, mixing, trial_rng};
use std::ops::ControlFlow;

#[test]
fn sources_are_standard_in_a_fixed_order_and_sign() {
    let mut channels = three_channels();
    channels[1].iter_mut().for_each(|value| *value += 40.0);
    channels[2][5] = 3000.0;
    for method in METHODS {
        let model = fit(method, &channels);
        for source in model.transform(&signals(&channels)).unwrap().to_rows().row_iter() {
            assert!(source.mean().abs() < 1e-9 && (source.variance() - 1.0).abs() < 1e-9, "{method:?}");
        }
        assert!(model.mixing().column_iter().map(|column| -column.norm()).is_sorted());
        assert!(model.mixing().column_iter().all(|column| column.max() == column.amax()));
        assert!((model.unmixing() * model.mixing()).is_identity(1e-9));
    }
}

#[test]
fn removing_a_source_leaves_the_others_in_the_recordings_units() {
    let channels = three_channels();
    let (model, recording) = (fit(Method::Entropy, &channels), signals(&channels));
    let mut sources = model.transform(&recording).unwrap().into_channels();
    sources[1].fill(0.0);
    let expected = model.inverse_transform(&signals(&sources)).unwrap();
    assert!(gap(&model.remove(&recording, &[1, 1]).unwrap(), &expected) < 1e-12);
    assert!(gap(&model.remove(&recording, &[]).unwrap(), &recording) < 1e-12);
    assert!(model.remove(&recording, &[3]).unwrap_err().to_string().contains("from 0 to 2"));
    assert!(model.transform(&signals(&channels[..2])).unwrap_err().to_string().contains("channels is 2"));
}

#[test]
fn every_layout_gives_the_same_model() {
    let channels: Channels = three_channels().into_iter().map(|channel| channel[..1003].to_vec()).collect();
    let (frames, rows) = (signals(&channels).to_interleaved(), signals(&channels).to_rows());
    let columns = rows.transpose();
    for layout in [Signals::from_interleaved(&frames, 3), Signals::from_rows(&rows), Signals::from_columns(&columns)] {
        let layout = layout.unwrap();
        assert_eq!(Ica::default().fit(&layout).unwrap(), fit(Method::Entropy, &channels));
        assert_eq!(layout.into_channels(), channels);
    }
}

#[test]
fn fewer_components_are_found_among_the_strongest() {
    let rng = &mut trial_rng(2, 0);
    let sources = draw(Density::LAPLACE, 3, 3000, rng);
    let matrix = mixing::random::<f64>(8, rng).unwrap().columns(0, 3).into_owned();
    let mut channels = mixing::mix(&matrix, &sources).unwrap();
    channels.iter_mut().for_each(|channel| Gaussian::new(1e-4).unwrap().add_to(channel, rng));
    let three =
        |method, channels: &Channels| Ica { components: Some(3), ..ica(method) }.fit(&signals(channels)).unwrap();
    for model in METHODS.map(|method| three(method, &channels)) {
        assert!((model.components(), model.rank()) == (3, 8) && error(&model, &matrix) < 5.0);
    }
    mixing::add_outliers(&mut channels, 0.02, 30.0, rng).unwrap();
    assert!(error(&three(Method::Entropy, &channels), &matrix) < 5.0);
    let refusal = Ica { components: Some(9), ..Default::default() }.fit(&signals(&channels)).unwrap_err();
    assert!(refusal.to_string().contains("from 1 to 8, the rank"));
}

#[test]
fn a_warm_start_saves_iterations() {
    let channels = three_channels();
    for method in METHODS {
        let cold = fit(method, &channels);
        let warm = ica(method).fit_from(&signals(&channels), cold.unmixing()).unwrap();
        assert!(warm.converged() && warm.iterations() <= cold.iterations(), "{method:?}");
        let [cold, warm] = [cold, warm].map(|model| model.transform(&signals(&channels)).unwrap());
        assert!(matched_correlation(&cold, &warm).unwrap() > 0.999, "{method:?}");
        for start in [DMatrix::zeros(3, 3), DMatrix::repeat(3, 3, 1.0), DMatrix::identity(3, 4)] {
            assert!(ica(method).fit_from(&signals(&channels), &start).is_err());
        }
    }
}

#[test]
fn an_observer_sees_each_iteration_and_can_stop_the_fit() {
    for method in METHODS {
        let mut seen = Vec::new();
        let model = ica(method).fit_observed(&signals(&three_channels()), None, |progress| {
            seen.push(progress.iteration);
            if progress.iteration == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let model = model.unwrap();
        assert_eq!((seen, model.status(), model.iterations()), (vec![1, 2], Status::Stopped, 2), "{method:?}");
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let rng = &mut trial_rng(4, 0);
    let channels = mixed(&draw(Density::LAPLACE, 6, 60_000, rng), rng).1;
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| METHODS.map(|method| fit(method, &channels)))
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn a_fit_takes_at_most_twice_the_memory_of_its_input() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (count, samples) in [(4, 10_000), (2, 200_000), (16, 50_000)] {
        let rng = &mut trial_rng(4, 0);
        let sources: Vec<Vec<f32>> = (0..count).map(|_| { Density::LAPLACE }.draw(samples, rng).unwrap()).collect();
        let channels = mixed(&sources, rng).1;
        for method in &METHODS[..5] {
            let peak = pool.install(|| allocation_counter::measure(|| drop(fit(*method, &channels))).bytes_max);
            let share = peak as f64 / (4 * count * samples) as f64;
            assert!(share <= 2.0, "{method:?} on {count} channels: {share}");
        }
    }
}
