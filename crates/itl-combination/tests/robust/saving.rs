//! Saving and resuming.

use crate::{Scene, cancel, seeded, white};
use itl_combination::{Real, Result, RobustFilter};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

/// A filter of 4 taps that has learnt the path `[0.5, -0.25]`, as the first release saved it.
const FIRST_FORMAT: &str = include_str!("saved.json");

pub fn resumed<T: Real>(filter: &RobustFilter<T>) -> RobustFilter<T> {
    serde_json::from_str(&serde_json::to_string(filter).unwrap()).unwrap()
}

#[test]
fn resuming_anywhere_changes_no_output() -> Result<()> {
    let scene = Scene::<f32>::new(white(20_000)?, 2500, 200)?;
    let primary = scene.primary();
    let expected = cancel(&mut RobustFilter::new(256)?, &scene.reference, &primary)?;
    let (mut filter, mut residual) = (resumed(&RobustFilter::new(256)?), Vec::new());
    for piece in [0, 101, 2048, 4999, 6200, 8300, 12_001, 20_000].windows(2).map(|ends| ends[0]..ends[1]) {
        residual.extend(cancel(&mut filter, &scene.reference[piece.clone()], &primary[piece])?);
        filter = resumed(&filter);
    }
    assert!(residual == expected && filter.delay() > 0);
    Ok(())
}

#[test]
fn the_first_format_opens_and_no_other_does() {
    let filter: RobustFilter<f32> = serde_json::from_str(FIRST_FORMAT).unwrap();
    assert!(filter.taps().iter().zip([0.5, -0.25, 0.0, 0.0]).all(|(tap, truth)| (tap - truth).abs() < 1e-3));
    let later = FIRST_FORMAT.replace("\"format\":1", "\"format\":2");
    assert!(serde_json::from_str::<RobustFilter<f32>>(&later).unwrap_err().to_string().contains("format version"));
}

/// The pointer of every value in `value`, with the first element standing for a whole array.
fn places(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| places(field, format!("{pointer}/{name}"), found))
        }
        Value::Array(items) => items.iter().take(1).for_each(|item| places(item, format!("{pointer}/0"), found)),
        _ => {}
    }
    found.push(pointer);
}

fn replacements() -> impl Strategy<Value = Value> {
    let all = json!([0, 1, 255, 2047, u32::MAX, u64::MAX, -1, 1e-320, 1e38, 1e308, -1e308, true, null, [], [1.0]]);
    select(all.as_array().unwrap().clone())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_corrupted_file_is_refused_or_harmless(place: Index, replacement in replacements()) {
        let (mut saved, mut pointers): (Value, _) = (serde_json::from_str(FIRST_FORMAT)?, Vec::new());
        places(&saved, String::new(), &mut pointers);
        *saved.pointer_mut(place.get::<String>(&pointers)).unwrap() = replacement;
        if let Ok(mut filter) = serde_json::from_value::<RobustFilter<f32>>(saved) {
            let signal: Vec<f32> = white(200)?;
            let residual = cancel(&mut filter, &signal, &signal)?;
            prop_assert!(residual.iter().chain(&filter.taps()).all(|value| value.is_finite()));
        }
    }
}
