//! A Monte Carlo p-value for the largest of several statistics, each in units of its own spread.

use crate::{estimators::progress::Progress, parallel};

/// How many surrogates are drawn between looks at the result. They give a deviation to about a tenth.
const BATCH: usize = 128;
/// With this many surrogates beyond the data, the p-value is known to a sixth (Besag and Clifford 1991).
const ENOUGH_BEYOND: usize = 32;

/// The share of `most` surrogates and the `observed` statistics themselves that are as extreme as those. `surrogate`
/// gives the statistics of the one with that number. Drawing stops once the answer is clear.
pub fn p_value(
    observed: &[f64],
    most: usize,
    surrogate: &(dyn Fn(usize) -> Vec<f64> + Sync),
    progress: Progress,
) -> f64 {
    let (mut drawn, mut p_value) = (Vec::new(), 1.0);
    while drawn.len() < most {
        let batch = drawn.len()..most.min(drawn.len() + BATCH.max(drawn.len() / 4));
        drawn.extend(parallel::map(batch.clone(), surrogate));
        progress.part(batch.len() as f64 / most as f64).finish();

        // With the data among them, all are treated alike, and the test is exact.
        let scales = moments(drawn.iter().map(Vec::as_slice).chain([observed]));
        let bar = largest_score(observed, &scales) - 1e-9;
        let beyond = drawn.iter().filter(|statistics| largest_score(statistics, &scales) >= bar).count();
        p_value = (beyond + 1) as f64 / (drawn.len() + 1) as f64;
        if beyond >= ENOUGH_BEYOND {
            break;
        }
        // By Cantelli's inequality, not one of the other surrogates is expected to come this far, whatever their law.
        let score = largest_score(observed, &moments(drawn.iter().map(Vec::as_slice)));
        if beyond == 0 && score > ((most * observed.len()) as f64).sqrt() {
            p_value = ((most + 1) as f64).recip();
            break;
        }
    }
    progress.part(1.0 - drawn.len() as f64 / most.max(1) as f64).finish();
    p_value
}

/// The mean and deviation of each statistic.
fn moments<'a>(rows: impl Iterator<Item = &'a [f64]> + Clone) -> Vec<(f64, f64)> {
    let (count, statistics) = (rows.clone().count() as f64, rows.clone().next().map_or(0, <[f64]>::len));
    let of = |statistic: usize| {
        let mean = rows.clone().map(|row| row[statistic]).sum::<f64>() / count;
        (mean, (rows.clone().map(|row| (row[statistic] - mean).powi(2)).sum::<f64>() / count).sqrt())
    };
    (0..statistics).map(of).collect()
}

/// Statistics that vary by rounding alone say nothing.
fn largest_score(statistics: &[f64], scales: &[(f64, f64)]) -> f64 {
    let varying = statistics.iter().zip(scales).filter(|(_, (mean, deviation))| *deviation > 1e-9 * mean + 1e-24);
    varying.map(|(value, (mean, deviation))| (value - mean) / deviation).fold(f64::MIN, f64::max)
}
