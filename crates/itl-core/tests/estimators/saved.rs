//! Saved accumulators.

use crate::data::*;
use itl_core::*;
use proptest::prelude::*;
use serde_json::Value;

/// Format 1, with a lattice, loose points and pending samples.
const SAVED: &str = include_str!("accumulator.json");

fn saved_samples() -> Vec<f64> {
    (0..16_390).map(|index| if index == 7 { 1e6 } else { f64::from(index).sin() }).collect()
}

#[test]
fn the_first_format_opens_and_merges() {
    let (samples, width) = (saved_samples(), Width::parzen(0.25).unwrap());
    let mut fresh = Accumulator::new(1, width).unwrap();
    fresh.process(&samples).unwrap();
    fresh.merge(&serde_json::from_str(SAVED).unwrap()).unwrap();
    assert_relative(fresh.information_potential().unwrap(), information_potential(&samples, width).unwrap(), 1e-12);
}

#[test]
fn saving_changes_nothing() {
    for dimension in 1..=3 {
        let mut accumulator = Accumulator::new(dimension, Width::pairwise(2.0).unwrap()).unwrap();
        accumulator.process(&Cloud::new(Law::Sentinels, 17_000, dimension, 1)).unwrap();
        let loaded: Accumulator = serde_json::from_str(&serde_json::to_string(&accumulator).unwrap()).unwrap();
        assert_eq!(loaded.quadratic_entropy(), accumulator.quadratic_entropy());
    }
}

/// The JSON pointers to all parts of `value`, with only the first two of each list.
fn parts(value: &Value, pointer: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (name.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().take(2).enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    children
        .iter()
        .flat_map(|(name, child)| parts(child, format!("{pointer}/{name}")))
        .chain([pointer.clone()])
        .collect()
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn a_corrupted_file_is_refused_or_harmless(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&[
            "0", "1", "2", "3", "-1", "1e-320", "1e129", "-1e129", "1e300", "9223372036854775807", "18446744073709551615", "[]", "null",
        ])), 1..3),
    ) {
        let mut file: Value = serde_json::from_str(SAVED)?;
        for (part, replacement) in changes {
            let pointer = part.get(&parts(&file, String::new())).clone();
            *file.pointer_mut(&pointer).unwrap() = serde_json::from_str(replacement)?;
        }
        if let Ok(mut loaded) = serde_json::from_value::<Accumulator>(file) {
            loaded.merge(&loaded.clone())?;
            let _ = loaded.process(&[0.5; 100]);
            prop_assert!(loaded.quadratic_entropy().into_iter().all(f64::is_finite));
        }
    }
}
