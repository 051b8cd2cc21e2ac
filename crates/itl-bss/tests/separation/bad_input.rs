//! Any input gets a finite result or an error.

use crate::mixtures::*;
use itl_bss::{
    AdaptiveWhitening, CorrentropyRotation, DualGradient, Ica, Model, NaturalGradient, OnlineIca, Real, Result, Rule,
    Sample, Signals, StochasticGradient, signal_to_interference, whiten,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const AWKWARD: [f64; 12] =
    [0.0, 1.0, -1.0, 5e-324, 1e-310, 1e-160, 1e-40, 1e20, 1e160, -1e300, f64::MAX, f64::INFINITY];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Frames of ordinary or few-valued samples at any scale, a few of them awkward.
fn frames() -> impl Strategy<Value = (Vec<f64>, usize)> {
    let awkward = || prop::sample::select([&AWKWARD[..], &[f64::NAN]].concat());
    (1..5usize, 0..150usize, prop_oneof![3 => Just(1.0), 1 => awkward()], prop::sample::select(vec![0.6, 2.0, 1e9]))
        .prop_flat_map(move |(channels, samples, scale, levels)| {
            let value = (-1.0..1.0f64).prop_map(move |value| (value * levels).round() / levels * scale);
            let values = prop::collection::vec(value, channels * samples);
            (values, prop::collection::vec((any::<prop::sample::Index>(), awkward()), 0..3), Just(channels))
        })
        .prop_map(|(mut values, changes, channels)| {
            let length = values.len();
            changes.into_iter().filter(|_| length > 0).for_each(|(index, value)| values[index.index(length)] = value);
            (values, channels)
        })
}

/// Uses a model in every way, if there is one.
pub fn assert_sound<T: Sample>(model: Result<Model<T>>, recording: &Signals<T>) {
    let Ok(model) = model else { return };
    assert!(model.unmixing().iter().chain(model.mixing()).chain(model.mean()).all(|value| value.has_finite_parts()));
    for result in [model.transform(recording), model.remove(recording, &[0]), model.inverse_transform(recording)] {
        let Ok(result) = result else { continue };
        assert!(result.to_interleaved().iter().all(|value| value.has_finite_parts()));
        assert!(signal_to_interference(recording, &result).ok().is_none_or(f64::is_finite));
    }
    assert!(model.dependence(recording).ok().is_none_or(|found| (0.0..=1.0).contains(&found.correlation)));
}

fn assert_fits_are_sound<T: Real>(frames: &[T], channels: usize, components: Option<usize>) {
    let recording = Signals::from_interleaved(frames, channels).unwrap();
    for method in METHODS {
        assert_sound(
            Ica { method, components, max_iterations: Some(100), tolerance: None }.fit(&recording),
            &recording,
        );
    }
    assert_sound(whiten(&recording), &recording);
    assert_sound(CorrentropyRotation::default().fit(&recording), &recording);
}

fn assert_stream_is_sound(rule: impl Rule, frames: &[f64], channels: usize) {
    let (mut stream, mut outputs) = (OnlineIca::new(channels, rule).unwrap(), vec![0.0; channels]);
    for frame in frames.chunks(channels) {
        let _ = stream.step(frame, &mut outputs);
        assert!(outputs.iter().chain(&stream.matrix()).all(|value| value.is_finite()));
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn fits((frames, channels) in frames(), components in prop::option::weighted(0.2, 0..4usize)) {
        assert_fits_are_sound(&frames, channels, components);
        assert_fits_are_sound(&frames.iter().map(|&value| value as f32).collect::<Vec<_>>(), channels, components);
        let pairs: Vec<_> = frames.iter().zip(frames.iter().rev()).map(|(&re, &im)| itl_bss::Complex64::new(re, im)).collect();
        let recording = Signals::from_interleaved(&pairs, channels).unwrap();
        assert_sound(ica(itl_bss::Method::Jade).fit(&recording), &recording);
    }

    #[test]
    fn streams((frames, channels) in frames(), step_size in prop::sample::select(vec![1e-3, 1.0, 1e300])) {
        assert_stream_is_sound(AdaptiveWhitening { step_size }, &frames, channels);
        assert_stream_is_sound(NaturalGradient { step_size }, &frames, channels);
        assert_stream_is_sound(StochasticGradient { step_size }, &frames, channels);
        assert_stream_is_sound(DualGradient { step_size, ..Default::default() }, &frames, channels);
    }
}

#[test]
fn wrong_shapes_and_settings_are_named() {
    let message = |ica: Ica, frames: &[f64], channels| {
        Signals::from_interleaved(frames, channels).and_then(|signals| ica.fit(&signals)).unwrap_err().to_string()
    };
    let (frames, default) = (signals(&three_channels()).to_interleaved(), Ica::default());
    assert!(message(default, &frames, 0).contains("channels is 0"));
    assert!(message(default, &frames, 7).contains("a multiple of the 7 channels"));
    assert!(message(default, &frames, 2000).contains("has 3 samples, but needs at least 2001"));
    assert!(message(default, &[], usize::MAX).contains("has 0 samples"));
    assert!(message(default, &vec![0.0; 1025 * 1026], 1025).contains("from 1 to 1024"));
    assert!(message(Ica { tolerance: Some(f64::NAN), ..default }, &frames, 3).contains("tolerance is NaN"));
    assert!(message(Ica { max_iterations: Some(0), ..default }, &frames, 3).contains("max_iterations is 0"));
    assert!(Signals::from_channels(&[vec![1.0], vec![]]).is_err());
}
