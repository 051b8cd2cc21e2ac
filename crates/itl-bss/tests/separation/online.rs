//! The streaming rules.

use crate::mixtures::*;
use itl_bss::{
    AdaptiveWhitening, DMatrix, DecayingWhitening, DualGradient, DualScore, Error, NaturalGradient, OnlineIca, Rule,
    StochasticGradient, amari_index, whiten,
};
use itl_sim::{Density, trial_rng};

/// The matrix that makes white frames of Laplace sources, and those frames.
fn white_frames(channels: usize, samples: usize) -> (DMatrix<f64>, Vec<f64>) {
    white_frames_of(Density::LAPLACE, channels, samples)
}

fn white_frames_of(density: Density, channels: usize, samples: usize) -> (DMatrix<f64>, Vec<f64>) {
    let rng = &mut trial_rng(1, 0);
    let (matrix, mixtures) = mixed(&draw(density, channels, samples, rng), rng);
    let whitening = whiten(&signals(&mixtures)).unwrap();
    (whitening.unmixing() * matrix, whitening.transform(&signals(&mixtures)).unwrap().to_interleaved())
}

fn outputs(stream: &mut OnlineIca<impl Rule>, frames: &[f64]) -> Vec<f64> {
    let mut outputs = vec![f64::NAN; frames.len()];
    stream.process(frames, &mut outputs).unwrap();
    outputs
}

fn assert_separates_after_silence(rule: impl Rule + Copy + std::fmt::Debug) {
    for channels in [2, 5] {
        let (matrix, frames) = white_frames(channels, 80_000);
        let mut stream = OnlineIca::new(channels, rule).unwrap();
        outputs(&mut stream, &vec![0.0; 100_000 * channels]);
        let fresh = outputs(&mut OnlineIca::new(channels, rule).unwrap(), &frames);
        assert!(outputs(&mut stream, &frames) == fresh, "{rule:?}: the silence left a trace");
        let error = amari_index(&stream.matrix(), &matrix).unwrap();
        assert!(error < 0.06, "{rule:?} on {channels} channels: {error}");
    }
}

#[test]
fn each_rule_separates_even_after_long_silence() {
    assert_separates_after_silence(NaturalGradient { step_size: 5e-4 });
    assert_separates_after_silence(StochasticGradient { step_size: 1e-3 });
    // Silence changes no bit, so the step only has to suit the 80 000 frames. The dual rule needs about 1700 / step on
    // these five channels: a step of 0.02 is still on its way, at an error of 0.065, and ends under 0.01 as this does.
    assert_separates_after_silence(DualGradient { step_size: 3e-2, ..Default::default() });
}

#[test]
fn the_scale_decides_which_sources_the_printed_rules_separate() {
    for nonlinearity in [DualScore::PrintedKurtosis, DualScore::PrintedNegentropy] {
        for (density, scale, step_size) in [(Density::LAPLACE, 0.1, 0.1), (Density::UNIFORM, 1.0, 1e-4)] {
            let (matrix, frames) = white_frames_of(density, 2, 200_000);
            let rule = DualGradient { nonlinearity, step_size, ..Default::default() };
            let mut stream = OnlineIca::new(2, rule).unwrap();
            outputs(&mut stream, &Vec::from_iter(frames.iter().map(|value| scale * value)));
            let error = amari_index(&stream.matrix(), &matrix).unwrap();
            assert!(error < 0.06, "{nonlinearity:?} at scale {scale}: {error}");
        }
    }
}

#[test]
fn a_decaying_step_whitens_more_closely_and_does_not_decay_in_silence() {
    let frames: Vec<f64> = white_frames(2, 100_000).1.iter().map(|value| value * 0.5).collect();
    let error = |matrix: DMatrix<f64>| (&matrix * matrix.transpose() * 0.25 - DMatrix::identity(2, 2)).norm();
    let mut constant = OnlineIca::new(2, AdaptiveWhitening { step_size: 3e-3 }).unwrap();
    let mut decaying = OnlineIca::new(2, DecayingWhitening { step_size: 3e-3, halving_time: 300.0 }).unwrap();
    outputs(&mut decaying, &vec![0.0; 1_000_000]);
    outputs(&mut decaying, &frames);
    outputs(&mut constant, &frames);
    assert!(error(decaying.matrix()) < 0.02 && error(constant.matrix()) > 0.05);
}

#[test]
fn whitening_follows_a_faint_input() {
    let frames: Vec<f64> = white_frames(3, 60_000).1.iter().map(|value| value * 1e-6).collect();
    let mut stream = OnlineIca::new(3, AdaptiveWhitening { step_size: 5e-4 }).unwrap();
    outputs(&mut stream, &frames);
    assert!((stream.matrix() * stream.matrix().transpose() * 1e-12).is_identity(0.2));
}

#[test]
fn cuts_and_missing_frames_change_nothing_and_nothing_is_allocated() {
    let frames = white_frames(3, 5000).1;
    let mut stream = OnlineIca::new(3, DualGradient::default()).unwrap();
    let expected = outputs(&mut stream, &frames);
    stream.reset();
    let (mut found, mut missing) = (vec![0.0; frames.len()], [1.0; 3]);
    let allocations = allocation_counter::measure(|| {
        for cut in [0, 0, 1, 8, 4104, 5000].windows(2) {
            stream.process(&frames[3 * cut[0]..3 * cut[1]], &mut found[3 * cut[0]..3 * cut[1]]).unwrap();
            stream.step(&[1.0, f64::NAN, 2.0], &mut missing).unwrap();
        }
    });
    assert!(found == expected && missing == [0.0; 3] && allocations.count_total == 0);
}

#[test]
fn a_frozen_matrix_stays() {
    let (frames, mut stream) =
        (white_frames(2, 100).1, OnlineIca::new(2, NaturalGradient { step_size: 0.01 }).unwrap());
    stream.freeze();
    assert_eq!(outputs(&mut stream, &frames), frames);
    stream.unfreeze();
    assert_ne!(outputs(&mut stream, &frames), frames);
}

#[test]
fn a_step_far_too_large_is_an_error_with_its_sample() {
    let (frames, mut stream) =
        (white_frames(2, 1000).1, OnlineIca::new(2, NaturalGradient { step_size: 50.0 }).unwrap());
    assert!(matches!(stream.process(&frames, &mut vec![0.0; 2000]), Err(Error::Diverged { sample: 0..10 })));
    assert!(stream.matrix().iter().all(|value| value.is_finite()));
    assert!(OnlineIca::new(2, NaturalGradient { step_size: f64::NAN }).is_err());
    assert!(OnlineIca::new(usize::MAX, DualGradient::default()).is_err());
    assert!(stream.process(&frames[..3], &mut [0.0; 3]).is_err());
}

/// The file holds a default stream after the first half of the frames, and its matrix after the second.
#[cfg(feature = "serde")]
#[test]
fn a_stream_saved_in_format_1_goes_on_as_it_did() {
    let frames = white_frames(3, 20_000).1;
    let (mut stream, expected): (OnlineIca<DualGradient>, Vec<f64>) =
        serde_json::from_str(include_str!("stream-midway-format-1.json")).unwrap();
    outputs(&mut stream, &frames[30_000..]);
    assert!((stream.matrix() - DMatrix::from_vec(3, 3, expected)).amax() < 1e-9);
}
