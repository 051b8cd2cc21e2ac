//! NLMS, RLS, sign-error LMS and MCC, each on a grid of settings.

use super::paths::Run;
use crate::statistics::mean;
use anyhow::Result;
use itl_combination::{Cost, Filter, FilterConfig, Layout, Update, single};

fn filters(taps: usize) -> itl_combination::Result<Vec<Filter<f64, Cost>>> {
    let len = taps as f64;
    let least_squares = |step_size, update| {
        Filter::with_config(FilterConfig { layout: Layout::fir(taps), step_size, update }, Cost::Squared)
    };
    let mut filters = Vec::new();
    for step_size in (0..=8).map(|halvings| 0.5f64.powi(halvings)) {
        for regularization in [0.001, 0.1, 1.0] {
            filters.push(least_squares(step_size, Update::Normalized { regularization: Some(regularization * len) }));
        }
    }
    for memory in (0..=6).map(|doublings| len * 2f64.powi(doublings)) {
        let update = Update::Recursive { forgetting: 1.0 - 1.0 / memory, regularization: Some(0.1) };
        filters.push(least_squares(1.0, update));
    }
    for step_size in (1..=8).map(|halvings| 0.5f64.powi(halvings) / len) {
        filters.push(single::sign_error(taps, step_size));
        for sharpness in [0.03, 0.125, 0.5, 2.0, 8.0, 32.0f64] {
            filters.push(single::mcc(taps, 4.0 * step_size, (0.5 / sharpness).sqrt()));
        }
    }
    filters.into_iter().collect()
}

/// The mean misalignment of each setting on `run`, which is infinite where it diverges.
pub fn scores(run: &Run) -> Result<Vec<f64>> {
    let mut estimate = vec![0.0; run.taps()];
    let score = |mut filter: Filter<f64, Cost>| {
        let curve = run.curve(|reference, primary| {
            filter.process(reference, primary, &mut estimate)?;
            Ok(filter.taps())
        });
        curve.map_or(f64::INFINITY, mean)
    };
    Ok(filters(run.taps())?.into_iter().map(score).collect())
}
