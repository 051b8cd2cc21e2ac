//! Saving and resuming.

use crate::{Scene, cancel, white};
use itl_combination::{Real, Result, RobustFilter};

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
