//! Saving and resuming.

use crate::rig::{Link, Stream, composed, default, qam};
use crate::streaming::eventful;
use itl_equalizers::criteria::Lms;
use itl_equalizers::{BlindConfig, BlindEqualizer, Complex32, Constellation, Equalizer, EqualizerConfig, Sample};
use itl_sim::{RngExt, trial_rng};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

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

/// Walks down from `value` at random, and changes what it ends on.
fn damage(value: &mut Value, rng: &mut impl RngExt) {
    let odd = [
        json!(0),
        json!(1),
        json!(-1),
        json!(77),
        json!(1e5),
        json!(3e38),
        json!(1e-40),
        json!(u64::MAX),
        json!(i64::MIN),
        json!(1u64 << 40),
        json!(null),
    ];
    let (pick, stops) = (rng.random_range(0..1 << 20), rng.random_bool(0.2));
    match value {
        Value::Object(fields) => {
            let count = fields.len();
            fields.values_mut().skip(pick % count.max(1)).take(1).for_each(|field| damage(field, rng));
        }
        Value::Array(items) if stops || items.is_empty() => items.truncate(pick % (items.len() + 1)),
        Value::Array(items) => {
            let count = items.len();
            damage(&mut items[pick % count], rng);
        }
        Value::Bool(flag) => *flag = !*flag,
        _ => *value = odd[pick % odd.len()].clone(),
    }
}

fn survives_damage<E: Stream<Complex32> + Serialize + DeserializeOwned>(mut equalizer: E, received: &[Complex32]) {
    let (mut rng, mut loaded) = (trial_rng(4, 0), 0);
    for samples in received[..202].chunks(101) {
        equalizer.run(samples);
        let saved = serde_json::to_value(&equalizer).unwrap();
        for _ in 0..1500 {
            let mut damaged = saved.clone();
            damage(&mut damaged, &mut rng);
            if let Ok(mut equalizer) = serde_json::from_value::<E>(damaged) {
                let mut symbols = Vec::new();
                let _ = equalizer.process(&received[202..], &mut symbols);
                assert!(symbols.iter().chain(&equalizer.taps().feedback).all(|symbol| symbol.has_finite_parts()));
                loaded += 1;
            }
        }
    }
    assert!((300..2700).contains(&loaded), "{loaded} loaded");
}

#[test]
fn a_damaged_state_is_refused_or_harmless() {
    let link = Link::new(&qam(4), 800);
    survives_damage(
        default(&link, BlindConfig { taps: Some(5), feedback_taps: 1, ..Default::default() }, 64),
        &link.received,
    );
    survives_damage(
        composed(&link, Lms, EqualizerConfig { taps: 5, feedback_taps: 1, ..Default::default() }, 64),
        &link.received,
    );
}
