//! Columns that count time or rows, which are not signals, and the sample rate that they give.

use super::{Info, Role};

/// Fewer steps than this may well be even by chance.
const MIN_UNNAMED_STEPS: usize = 7;
/// The greatest usual step in the numbers of rows that were filtered.
const MAX_ROW_STEP: f64 = 8.0;
/// Steps within this share of the usual one are alike. Rounding to half a step stays within it, and a lost sample does not.
const STEP_TOLERANCE: f64 = 0.55;
/// The least share of alike steps in an even clock, which leaves room for the starts of trials.
const EVEN_SHARE: f64 = 0.8;
/// Seconds from 1970 to September 2001. Unix times in finer units are larger still.
const EARLIEST_UNIX_TIME: f64 = 1e9;
/// The rows whose steps are measured.
const MEASURED_ROWS: usize = 1 << 15;
const CLOCK_WORDS: &str =
    "date datetime timestamp time zeit index times t seconds second sec s ms elapsed idx n sample samples frame row id";
/// Each unit's spellings, and how many make a second.
const UNITS: [(&str, f64); 6] = [
    ("s sec secs second seconds", 1.0),
    ("ms msec millis milliseconds", 1e3),
    ("us µs μs usec micros microseconds", 1e6),
    ("ns nsec nanoseconds", 1e9),
    ("min mins minutes", 1.0 / 60.0),
    ("h hr hours", 1.0 / 3600.0),
];

/// Whether a table without names, which begins with `values` in rows of `width`, can have a clock: a column that is in
/// order, or a first one with whole steps.
pub fn may_count(values: &[f64], width: usize, parts: usize) -> bool {
    let ticks = |place: usize| values.iter().skip(place).step_by(width).copied().filter(|tick| tick.is_finite());
    let has_whole_step =
        ticks(0).zip(ticks(0).skip(1)).any(|(earlier, later)| later > earlier && (later - earlier).fract() == 0.0);
    has_whole_step || (0..width).step_by(parts).any(|place| is_ordered(&ticks(place)))
}

fn is_ordered(ticks: &(impl Iterator<Item = f64> + Clone)) -> bool {
    ticks.clone().is_sorted() || ticks.clone().is_sorted_by(|earlier, later| earlier >= later)
}

/// Marks the clocks among the columns of a table, which begins with `values`.
pub fn mark_clocks(info: &mut Info, values: &[f64]) {
    let (width, parts) = (info.channels(), info.parts());
    let has_names = info.columns.iter().any(|column| column.name.is_some());
    for (index, column) in info.columns.iter_mut().enumerate() {
        let name = column.name.as_deref().unwrap_or_default();
        let cells = values.chunks_exact(parts).skip(index).step_by(width);
        let ticks = cells.clone().map(|cell| cell[0]).filter(|tick| tick.is_finite());
        let is_ordered = is_ordered(&ticks);
        let may_count = width > 1 && column.role == Role::Signal && (is_ordered || index == 0 || is_clock_name(name));
        if !may_count || (parts > 1 && cells.flat_map(|cell| &cell[1..]).any(|&imaginary| imaginary != 0.0)) {
            continue;
        }
        let ticks: Vec<f64> = ticks.take(MEASURED_ROWS).collect();
        let mut steps: Vec<f64> = ticks.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step != 0.0).collect();
        let count = steps.len();
        let usual = if count > 0 { *steps.select_nth_unstable_by(count / 2, f64::total_cmp).1 } else { f64::NAN };
        let alike = steps.iter().filter(|&step| (step / usual - 1.0).abs() < STEP_TOLERANCE).count();
        // Rounded times repeat or skip a digit, but keep to a line. Sorted measurements do neither.
        let is_even = alike as f64 / (ticks.len().max(2) - 1) as f64 >= EVEN_SHARE
            || (is_ordered && keeps_to_line(&ticks, usual));
        let is_counter = index == 0 && (1.0..=MAX_ROW_STEP).contains(&usual) && usual.fract() == 0.0;
        let is_clock = match words(name).first().map_or("", String::as_str) {
            "date" | "datetime" | "timestamp" => true,
            "time" | "zeit" | "index" if index == 0 && is_clock_name(name) => true,
            _ if index == 0 && has_names && ["", "Unnamed: 0"].contains(&name) => true,
            // A named clock may start again with each trial, and a recorder's counter wraps.
            _ if is_clock_name(name) => (is_ordered && count > 0) || is_even,
            _ if count < MIN_UNNAMED_STEPS => false,
            // Filtered rows skip numbers, and Unix time is stamped whenever the samples happen to arrive.
            _ if is_ordered => {
                is_even || (is_counter && count + 1 == ticks.len()) || (!has_names && ticks[0] > EARLIEST_UNIX_TIME)
            }
            _ => is_even && is_counter && (!has_names || name.eq_ignore_ascii_case("counter")),
        };
        // `s` alone is as often a sample's number.
        let unit = per_second(name).filter(|_| is_even && is_clock_name(name) && !name.eq_ignore_ascii_case("s"));
        info.rate = info.rate.or_else(|| rate(&ticks, usual, unit?));
        column.role = if is_clock { Role::Clock } else { Role::Signal };
    }
}

/// Whether `name` begins with a word for time or count, and is not one of a numbered set such as `s_2`.
pub fn is_clock_name(name: &str) -> bool {
    let words = words(name);
    let is_listed = words.first().is_some_and(|word| CLOCK_WORDS.split(' ').any(|known| known == word));
    is_listed && !words.iter().any(|word| word.parse::<u32>().is_ok())
}

/// How many of the unit of time in `name` make a second.
pub fn per_second(name: &str) -> Option<f64> {
    let unit = |word: &String| UNITS.into_iter().find(|(spellings, _)| spellings.split(' ').any(|known| known == word));
    words(name).iter().rev().find_map(unit).map(|(_, count)| count)
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The roundest rate that fits the longest run of `ticks` without a gap about as well as any.
fn rate(ticks: &[f64], usual_step: f64, per_second: f64) -> Option<f64> {
    /// A rate fits if the ticks stray from it by at most this many times as much as from the best line.
    const SLACK: f64 = 1.35;
    let runs = |most: f64| ticks.chunk_by(move |from, to| (0.0..most).contains(&((to - from) / usual_step)));
    let longest = |most: f64| runs(most).max_by_key(|run| run.len());
    // A double step is rounding if it keeps to the line, and else a lost sample.
    let run = longest(2.05).filter(|run| keeps_to_line(run, usual_step)).or(longest(1.5))?;
    let (step, noise) = (slope(run), 4.0 * f64::EPSILON * run[0].abs().max(run[run.len() - 1].abs()));
    let fits = |&rate: &f64| spread(run, (per_second / rate).copysign(step)) <= SLACK * spread(run, step) + noise;
    let rounded = (0..17).filter_map(|digits| format!("{:.digits$e}", per_second / step.abs()).parse().ok());
    rounded.filter(|rate: &f64| rate.is_normal()).find(fits)
}

/// Whether `ticks` stray from a line by little more than one step, which rounding explains.
fn keeps_to_line(ticks: &[f64], usual_step: f64) -> bool {
    spread(ticks, slope(ticks)) < 1.2 * usual_step.abs()
}

/// The step of the least-squares line.
fn slope(ticks: &[f64]) -> f64 {
    let count = ticks.len() as f64;
    let moments = ticks.iter().enumerate().map(|(row, tick)| (row as f64 - (count - 1.0) / 2.0) * (tick - ticks[0]));
    12.0 * moments.sum::<f64>() / (count * (count * count - 1.0))
}

/// The height of the band of slope `step` that holds all `ticks`.
fn spread(ticks: &[f64], step: f64) -> f64 {
    let misses = ticks.iter().enumerate().map(|(row, tick)| tick - ticks[0] - row as f64 * step);
    misses.clone().fold(0.0, f64::max) - misses.fold(0.0, f64::min)
}
