//! Saving and resuming.

use crate::rig::{CHANNEL, Link, Run, composed, default, qam};
use crate::streaming::eventful;
use itl_equalizers::criteria::{Cma, Lms};
use itl_equalizers::{
    BlindConfig, BlindEqualizer, Complex32, Constellation, Equalize, Equalizer, EqualizerConfig, MimoEqualizer, Sample,
};
use itl_sim::{Channel, Gaussian, Source, trial_rng};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

fn resumes_exactly<E: Equalize<Complex32> + Serialize + DeserializeOwned>(mut equalizer: E, received: &[Complex32]) {
    let whole = equalizer.run(received);
    equalizer.reset();
    let mut symbols = Vec::new();
    for samples in [&received[..0]].into_iter().chain(received[..1407].chunks(67)).chain(received[1407..].chunks(1111))
    {
        symbols.extend(equalizer.run(samples));
        equalizer = serde_json::from_str(&serde_json::to_string(&equalizer).unwrap()).unwrap();
    }
    assert!(symbols == whole);
}

#[test]
fn saving_and_resuming_changes_no_output() {
    let link = eventful();
    let full = BlindConfig { widely_linear: true, feedback_taps: 2, ..Default::default() };
    resumes_exactly(default(&link, Default::default(), 0), &link.received);
    resumes_exactly(default(&link, full, 300), &link.received);
    let full = EqualizerConfig { widely_linear: true, feedback_taps: 2, ..Default::default() };
    resumes_exactly(composed(&link, Lms, full, 300), &link.received);
    resumes_exactly(composed(&link, Lms, Default::default(), 300), &link.received);
}

/// The link of which the two saved files have seen 300 samples.
fn small_link() -> Link<f32> {
    Link::through(&Constellation::pam(2).unwrap(), &[1.0.into(), 0.3.into()], 1, 1500)
}

#[test]
fn the_first_format_still_opens() {
    let link = small_link();
    let rest = Link { sent: link.sent[300..].to_vec(), received: link.received[300..].to_vec(), ..link };
    let mut first: BlindEqualizer<f32> = serde_json::from_str(include_str!("format-1/early_blind.json")).unwrap();
    let mut second: Equalizer<f32, Lms> = serde_json::from_str(include_str!("format-1/early_lms.json")).unwrap();
    rest.assert_opens(&mut first, 0.1);
    rest.assert_opens(&mut second, 0.1);
}

/// Opens `saved`, which version 0.2 wrote after `cut` samples, and compares what follows with that version's errors.
fn goes_on_as_the_release<E: Equalize<Complex32> + Serialize + DeserializeOwned>(saved: &str, cut: usize) {
    let mut rng = trial_rng(11, 0);
    let sent: Vec<Complex32> = qam(16).draw(4000, &mut rng).unwrap();
    let channel = Channel::fir(&CHANNEL.map(Sample::convert::<Complex32>)).unwrap();
    let mut received = channel.with_carrier_offset(1e-3).unwrap().apply(&sent);
    Gaussian::new(1e-3).unwrap().add_to(&mut received, &mut rng);
    received.iter_mut().for_each(|sample| *sample *= 40.0);

    let Value::Object(saved) = serde_json::from_str(saved).unwrap() else { panic!("not an object") };
    let (release, migrated) = (&saved["release"], E::deserialize(&saved["state"]).unwrap());
    // A later version reads only the model of what this one writes.
    let mut later = serde_json::to_value(&migrated).unwrap();
    later["working"]["layout"] = 0.into();
    for mut equalizer in [migrated, E::deserialize(later).unwrap()] {
        let symbols = equalizer.run(&received[cut..]);
        let turn = Complex32::cis(-release["rotation"].as_f64().unwrap() as f32);
        let sent = &sent[release["first_symbol"].as_u64().unwrap() as usize..];
        let errors = Vec::from_iter(symbols.iter().zip(sent).map(|(symbol, sent)| (symbol * turn - sent).norm_sqr()));
        for (name, errors) in [("first_100_db", &errors[..100]), ("last_600_db", &errors[errors.len() - 600..])] {
            let error = 10.0 * f64::from(errors.iter().sum::<f32>() / errors.len() as f32).log10();
            assert!(error < release[name].as_f64().unwrap() + 1.0, "{name}: {error}");
        }
        assert_eq!(equalizer.training_delay(), release["training_delay"].as_i64());
    }
}

#[test]
fn the_first_format_and_a_bare_model_go_on_within_a_decibel() {
    goes_on_as_the_release::<BlindEqualizer<_>>(include_str!("format-1/blind.json"), 1203);
    goes_on_as_the_release::<BlindEqualizer<_>>(include_str!("format-1/trained.json"), 707);
    goes_on_as_the_release::<Equalizer<_, Lms>>(include_str!("format-1/lms.json"), 1203);
    goes_on_as_the_release::<Equalizer<_, Cma>>(include_str!("format-1/cma.json"), 3003);
}

#[test]
fn two_streams_resume_exactly() {
    let (_, received) = crate::streams::optical(&qam(16), 4000, 0);
    let mut equalizer = crate::streams::butterfly(&qam(16));
    let (mut whole, mut pieces) = (Vec::new(), Vec::new());
    equalizer.clone().process(&received, &mut whole).unwrap();
    for frames in received.chunks(2 * 711) {
        equalizer.process(frames, &mut pieces).unwrap();
        equalizer = serde_json::from_value::<MimoEqualizer<_>>(serde_json::to_value(&equalizer).unwrap()).unwrap();
    }
    assert!(pieces == whole);
    assert!(equalizer.is_locked());
}
