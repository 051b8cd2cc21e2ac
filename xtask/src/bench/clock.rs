//! The rule by which every side is timed. The Rust peers compile this same file.

use std::{hint::black_box, time::Instant};

/// The least seconds that `run` took, and its last result.
///
/// It runs for `budget` seconds and three times, except that no run starts after ten budgets.
pub fn best_of<T, E>(budget: f64, mut run: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let (mut best, mut total, mut runs) = (f64::INFINITY, 0.0, 0);
    loop {
        let start = Instant::now();
        let result = black_box(black_box(&mut run)()?);
        let seconds = start.elapsed().as_secs_f64();
        (best, total, runs) = (best.min(seconds), total + seconds, runs + 1);
        if total >= if runs < 3 { 10.0 * budget } else { budget } {
            return Ok((best, result));
        }
    }
}
