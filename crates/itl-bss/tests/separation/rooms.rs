//! Talkers in simulated rooms.

use crate::mixtures::*;
use itl_bss::{Algorithm, Convolutive, Doubt, Method, Separation, Separator, Signals, Status, has_delays};
use itl_sim::{Density, Gaussian, RngExt, Source, TrialRng, mixing, speech_like, trial_rng};
use std::ops::ControlFlow;

const RATE: f64 = 8000.0;

/// What each microphone hears of each talker: a direct path, and twenty echoes within 50 ms.
struct Room(Vec<Channels>);

impl Room {
    fn new(talkers: usize, microphones: usize, seconds: usize, seed: u64) -> Self {
        let rng = &mut trial_rng(seed, 0);
        let heard = |voice: &[f64], rng: &mut TrialRng| {
            let mut heard = vec![0.0; voice.len()];
            for echo in 0..=20 {
                let (delay, gain) = if echo == 0 {
                    (rng.random_range(0..8), 1.0)
                } else {
                    (rng.random_range(8..400), rng.random_range(-0.15..0.15))
                };
                heard[delay..].iter_mut().zip(voice).for_each(|(sum, value)| *sum += gain * value);
            }
            heard
        };
        let talker = |_| {
            let voice = speech_like(seconds * RATE as usize, rng).unwrap();
            (0..microphones).map(|_| heard(&voice, rng)).collect()
        };
        Self((0..talkers).map(talker).collect())
    }

    /// The microphones, with noise 40 dB below a talker.
    fn microphones(&self) -> Channels {
        let sum = |microphone: usize| {
            let mut sum = Vec::from_iter(
                (0..self.0[0][0].len()).map(|at| self.0.iter().map(|talker| talker[microphone][at]).sum()),
            );
            Gaussian::new(1e-4).unwrap().add_to(&mut sum, &mut trial_rng(99, microphone as u64));
            sum
        };
        (0..self.0[0].len()).map(sum).collect()
    }

    /// The least, over the talkers, of the best ratio in dB with which some output is the talker at `microphone`.
    fn worst_ratio(&self, outputs: Signals<f64>, microphone: usize) -> f64 {
        let outputs = outputs.into_channels();
        let best = |talker: &Channels| {
            outputs.iter().map(|output| ratio(&talker[microphone], output)).fold(f64::MIN, f64::max)
        };
        self.0.iter().map(best).fold(f64::MAX, f64::min)
    }
}

/// The power of `truth` over that of the error, in dB. No gain or delay is forgiven.
fn ratio(truth: &[f64], found: &[f64]) -> f64 {
    let (power, error) =
        truth.iter().zip(found).fold((0.0, 0.0), |sums, (a, b)| (sums.0 + a * a, sums.1 + (a - b) * (a - b)));
    10.0 * f64::log10(power / error)
}

fn audio(channels: &Channels) -> Signals<'_, f64> {
    signals(channels).with_rate(RATE).unwrap()
}

#[test]
fn a_room_is_recognized_and_each_talker_comes_out_as_the_first_microphone_hears_it() {
    for (talkers, microphones, least) in [(2, 2, 15.0), (3, 3, 8.0), (2, 4, 15.0), (3, 8, 8.0)] {
        let room = Room::new(talkers, microphones, 8, 1);
        let channels = room.microphones();
        let model = Separator::default().fit(&audio(&channels)).unwrap();
        assert!(matches!(model, Separation::Convolutive(_)) && model.components() == talkers);
        assert!(model.variance_shares().iter().rev().is_sorted());
        assert_eq!(model.doubts(&audio(&channels)).unwrap(), []);
        let found = room.worst_ratio(model.transform(&audio(&channels)).unwrap(), 0);
        assert!(found > least, "{talkers} talkers at {microphones} microphones: {found} dB");
    }
}

#[test]
fn one_matrix_leaves_a_room_dependent_and_so_does_another_rooms_model() {
    let (channels, elsewhere) = (Room::new(3, 3, 6, 2).microphones(), Room::new(3, 3, 6, 3).microphones());
    assert!(fit(Method::Entropy, &channels).dependence(&signals(&channels)).unwrap().remains());
    let model = Separator::default().fit(&audio(&elsewhere)).unwrap();
    assert!(matches!(model.doubts(&audio(&channels)).unwrap()[..], [Doubt::Dependent { .. }]));
}

#[test]
fn no_instantaneous_mixture_is_taken_for_a_room() {
    for seed in 0..24 {
        let (rng, count) = (&mut trial_rng(seed, 0), 2 + seed as usize % 4);
        let source = |index: usize| match (seed + index as u64) % 4 {
            0 => speech_like(12_000, rng).unwrap(),
            1 => Density::random(rng).draw(12_000, rng).unwrap(),
            2 => (0..12_000).map(|at| (at % (37 + 27 * index)) as f64).collect(),
            _ => (0..12_000).map(|at| (0.1 * (index + 1) as f64 * f64::from(at)).sin()).collect(),
        };
        let sources: Channels = (0..count).map(source).collect();
        let mut channels = mixed(&sources, rng).1;
        mixing::add_outliers(&mut channels, 0.01 * (seed % 3) as f64, 10.0, rng).unwrap();
        assert!(!has_delays(&audio(&channels)), "seed {seed}");
    }
    let mut room = Room::new(2, 2, 2, 1).microphones();
    room[0][999] = 1e30;
    assert!(has_delays(&audio(&room)));
    assert_eq!(
        Algorithm::for_recording(&signals(&room).with_rate(250.0).unwrap()),
        Algorithm::Instantaneous(Method::Entropy)
    );
}

#[test]
fn clicks_offsets_gains_and_a_dead_microphone_hardly_matter() {
    let (room, rng) = (Room::new(2, 2, 8, 4), &mut trial_rng(4, 1));
    let mut channels = room.microphones();
    for channel in &mut channels {
        for _ in 0..16 {
            let start = rng.random_range(0..channel.len() - 16);
            (0..16).for_each(|at| channel[start + at] += rng.random_range(-60.0..60.0) * (at as f64 / -4.0).exp());
        }
    }
    channels[1].iter_mut().for_each(|value| *value = 1e-20 * (*value + 2048.0));
    channels.insert(0, vec![0.25; channels[0].len()]);
    let model = Convolutive::default().fit(&audio(&channels)).unwrap();
    assert_eq!(model.microphones(), [1, 2]);
    let found = room.worst_ratio(model.transform(&audio(&channels)).unwrap(), 0);
    assert!(found > 9.0, "{found} dB");
}

#[test]
fn a_model_separates_later_sound_and_takes_a_talker_out_of_every_microphone() {
    let room = Room::new(2, 2, 40, 5);
    let channels = room.microphones();
    let recording = audio(&channels);
    let model = Convolutive::default().fit(&recording.stretch(0..160_000).unwrap()).unwrap();
    let found = room.worst_ratio(model.transform(&recording).unwrap(), 0);
    assert!(found > 13.0, "{found} dB");
    for microphone in 0..2 {
        let rests =
            [0, 1].map(|talker| model.remove(&recording, &[talker]).unwrap().into_channels().remove(microphone));
        let found = room.worst_ratio(signals(&rests), microphone);
        assert!(found > 13.0, "{found} dB at microphone {microphone}");
    }
    let model = Separation::Convolutive(model);
    let (whole, piece) =
        (model.transform(&recording).unwrap(), model.apply(&recording, None, 100_000..100_900).unwrap());
    assert!(gap(&whole.stretch(100_000..100_900).unwrap(), &piece) < 1e-4);
}

#[test]
fn what_cannot_be_separated_is_named() {
    let channels = Room::new(2, 2, 2, 6).microphones();
    let refusal = |talkers, recording: Signals<f64>| {
        Convolutive { talkers, ..Default::default() }.fit(&recording).unwrap_err().to_string()
    };
    assert!(refusal(None, signals(&channels)).contains("needs the sample rate"));
    assert!(refusal(Some(3), audio(&channels)).contains("no more talkers can be separated than there are microphones"));
    assert!(refusal(None, audio(&channels).stretch(0..4000).unwrap()).contains("too little sound"));
    let short = Separator::default().fit(&audio(&channels).stretch(0..6000).unwrap()).unwrap_err();
    assert!(short.to_string().contains("too little sound"), "{short}");
    assert!(refusal(None, audio(&channels[..1].to_vec())).contains("from 2 to 8"));
    assert!(refusal(None, audio(&vec![channels[0].clone(); 2])).contains("copies"));
    assert!(refusal(None, audio(&vec![vec![0.0; 20_000]; 2])).contains("no spread"));
    let (mut padded, mut broken) = (channels.clone(), channels.clone());
    padded.iter_mut().for_each(|channel| channel[3000..].fill(0.0));
    assert!(refusal(None, audio(&padded)).contains("too little sound"));
    broken[1][777] = f64::NAN;
    assert!(refusal(None, audio(&broken)).ends_with("at sample 777 of channel 1"));

    let model = Convolutive::default().fit(&audio(&broken).leaving_out_missing()).unwrap();
    assert!(
        model.transform(&signals(&channels).with_rate(16_000.0).unwrap()).unwrap_err().to_string().contains("8000")
    );
    assert!(model.remove(&audio(&channels), &[2]).unwrap_err().to_string().contains("from 0 to 1"));
    assert_eq!(model.transform(&audio(&channels).stretch(0..0).unwrap()).unwrap().samples(), 0);
}

#[test]
fn the_thread_count_changes_no_bit_and_an_observer_can_stop_the_fit() {
    let channels = Room::new(3, 3, 3, 7).microphones();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Convolutive::default().fit(&audio(&channels)).unwrap())
    };
    assert_eq!(on(1), on(3));
    let stop = |progress: itl_bss::Progress| {
        if progress.share > 0.2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let stopped = Convolutive::default().fit_observed(&audio(&channels), stop).unwrap();
    assert!(stopped.status() == Status::Stopped && stopped.iterations() < on(1).iterations() / 2);
}

#[test]
fn a_fit_to_ten_minutes_takes_no_more_memory_than_one_to_one() {
    let (channels, pool) =
        (Room::new(2, 2, 10, 8).microphones(), rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let [one, ten] = [6, 60].map(|times| {
        let long: Channels = channels.iter().map(|channel| channel.repeat(times)).collect();
        pool.install(|| {
            allocation_counter::measure(|| drop(Convolutive::default().fit(&audio(&long)).unwrap())).bytes_max
        })
    });
    assert!(ten < one + one / 10, "{ten} bytes against {one}");
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_model_comes_back_and_a_damaged_one_does_not() {
    use serde_json::{from_value, json};
    let model = Convolutive::default().fit(&audio(&Room::new(2, 2, 2, 9).microphones())).unwrap();
    assert_eq!(
        from_value::<Separation<f64>>(json!({ "convolutive": model })).unwrap(),
        Separation::Convolutive(model.clone())
    );
    let damages = [
        ("/microphones", json!([0, 2])),
        ("/unmixing/1/0", json!([1.0])),
        ("/mixing", json!([])),
        ("/rate", json!(0)),
        ("/levels/deviation/0", json!(0)),
        ("/unmixing/0", json!([])),
    ];
    for (place, value) in damages {
        let mut saved = json!(model);
        *saved.pointer_mut(place).unwrap() = value;
        assert!(from_value::<itl_bss::ConvolutiveModel>(saved).is_err(), "{place}");
    }
}
