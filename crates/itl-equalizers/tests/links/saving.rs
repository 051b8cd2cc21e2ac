//! Saving and resuming.

use crate::rig::{Link, Stream, composed, default};
use crate::streaming::eventful;
use itl_equalizers::criteria::Lms;
use itl_equalizers::{BlindConfig, BlindEqualizer, Complex32, Constellation, Equalizer, EqualizerConfig};
use serde::{Serialize, de::DeserializeOwned};

fn resumes_exactly<E: Stream<Complex32> + Serialize + DeserializeOwned>(mut equalizer: E, received: &[Complex32]) {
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
}

/// The link of which the two saved files have seen 300 samples.
fn small_link() -> Link<f32> {
    Link::through(&Constellation::pam(2).unwrap(), &[1.0.into(), 0.3.into()], 1, 1500)
}

#[test]
fn the_first_format_still_opens() {
    let link = small_link();
    let rest = Link { sent: link.sent[300..].to_vec(), received: link.received[300..].to_vec(), ..link };
    let mut first: BlindEqualizer<f32> = serde_json::from_str(include_str!("blind_equalizer_1.json")).unwrap();
    let mut second: Equalizer<f32, Lms> = serde_json::from_str(include_str!("equalizer_1.json")).unwrap();
    rest.assert_opens(&mut first, 0.1);
    rest.assert_opens(&mut second, 0.1);
}
