//! The Rust end of the protocol in `../README.md`.

use std::{fmt::Debug, str::FromStr};

#[path = "../../../src/bench/clock.rs"]
mod clock;

/// The command-line argument at `place`, counted from 0 after the time budget.
pub fn argument<T: FromStr<Err: Debug>>(place: usize) -> T {
    parsed(place + 2)
}

fn parsed<T: FromStr<Err: Debug>>(place: usize) -> T {
    std::env::args().nth(place).expect("an argument is missing").parse().expect("an argument is malformed")
}

/// The numbers in the file `name`.
pub fn read(name: &str) -> Vec<f64> {
    let bytes = std::fs::read(name).expect("an input is missing");
    bytes.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect()
}

/// Writes the output.
pub fn write(values: impl IntoIterator<Item = f64>) {
    let bytes: Vec<u8> = values.into_iter().flat_map(f64::to_ne_bytes).collect();
    std::fs::write("output", bytes).expect("the output cannot be written");
}

/// Prints the best time of `run` with the peer's `version`, and returns the last result.
pub fn timed<T, E: Debug>(version: &str, run: impl FnMut() -> Result<T, E>) -> T {
    let (seconds, result) = clock::best_of(parsed(1), run).expect("the peer failed");
    println!("{seconds} {version}");
    result
}
