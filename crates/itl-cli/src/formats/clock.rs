//! Columns that count time or rows, which are not signals, and the sample rate that they give.

use super::{Info, Role};

/// Fewer values than this may well rise evenly by chance.
const MIN_UNNAMED_ROWS: usize = 8;

const CLOCK_WORDS: [&str; 21] = [
    "date",
    "datetime",
    "time",
    "times",
    "timestamp",
    "t",
    "seconds",
    "second",
    "sec",
    "s",
    "ms",
    "elapsed",
    "index",
    "idx",
    "n",
    "sample",
    "samples",
    "frame",
    "row",
    "id",
    "zeit",
];

/// Marks the clocks among the columns of a real table, which begins with `values`.
pub fn mark_clocks(info: &mut Info, values: &[f64]) {
    let width = info.channels();
    if info.is_complex || width < 2 {
        return;
    }
    for (index, column) in info.columns.iter_mut().enumerate() {
        let name = column.name.as_deref().unwrap_or_default();
        let ticks = values.iter().skip(index).step_by(width).copied().filter(|tick| tick.is_finite());
        let is_ordered = ticks.clone().is_sorted() || ticks.clone().is_sorted_by(|earlier, later| earlier >= later);
        if !is_ordered && !is_clock_name(name) {
            continue;
        }
        let ticks: Vec<f64> = ticks.collect();
        let (step, moves) = (usual_step(&ticks), is_ordered && ticks.first() != ticks.last());
        // A named clock may start again with each trial, and dates may come in any order.
        let is_clock = match words(name).first().map(String::as_str) {
            Some("date" | "datetime" | "timestamp") => true,
            _ if is_clock_name(name) => moves || step.is_some(),
            _ => moves && step.is_some() && ticks.len() >= MIN_UNNAMED_ROWS,
        };
        if is_clock {
            column.role = Role::Clock;
            info.rate = info.rate.or(step.and_then(|step| rate(name, step)));
        }
    }
}

pub fn is_clock_name(name: &str) -> bool {
    words(name).first().is_some_and(|word| CLOCK_WORDS.contains(&word.as_str()))
}

fn words(name: &str) -> Vec<String> {
    name.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The mean step, gaps apart, if most steps are alike. Those of sorted measurements are not.
fn usual_step(ticks: &[f64]) -> Option<f64> {
    let mut steps: Vec<f64> = ticks.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let count = steps.len();
    let median = *(count > 0).then(|| steps.select_nth_unstable_by(count / 2, f64::total_cmp).1)?;
    steps.retain(|step| (step - median).abs() < 0.55 * median.abs());
    (steps.len() * 5 >= count * 4).then(|| steps.iter().sum::<f64>().abs() / steps.len() as f64)
}

/// Samples a second, if the clock's unit is named or can only be seconds.
fn rate(name: &str, step: f64) -> Option<f64> {
    let per_second = words(name).iter().find_map(|word| match word.as_str() {
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millis" | "milliseconds" => Some(1e3),
        "us" | "µs" | "μs" | "micros" | "microseconds" => Some(1e6),
        "ns" | "nanoseconds" => Some(1e9),
        _ => None,
    });
    let rate = per_second.or((step < 1.0).then_some(1.0))? / step;
    // Printed times are rounded, and rates mostly whole.
    Some(if (rate / rate.round() - 1.0).abs() < 1e-4 { rate.round() } else { rate }).filter(|rate| rate.is_normal())
}
