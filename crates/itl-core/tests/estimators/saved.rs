//! Saved accumulators.

use crate::data::*;
use itl_core::*;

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
