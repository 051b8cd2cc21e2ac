//! What all crates promise: for any input the outcome is a finite result or an error, never a panic or a hang.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these tests into a fuzzer.

mod catalogue;
mod estimators;
mod instructions;
mod jobs;
mod released;
mod saved;
mod separators;
mod signals;
mod streams;
mod threads;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_time: 5000, ..Config::default() }
}

fn is_finite_or_refused(outcome: &itl_core::Result<Vec<f64>>) -> bool {
    outcome.iter().flatten().all(|value| value.is_finite())
}
