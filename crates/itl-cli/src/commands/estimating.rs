//! What the estimating commands share: their options and messages, and the picture of a Parzen density.

use super::job::Job;
use super::summary::Summary;
use anyhow::Result;
use itl_cli::{Progress, plot::Series};
use itl_core::{Bandwidth, Error, PermutationConfig, Real, Samples, Width, density};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// Points along a plotted density.
const POINTS: usize = 400;
/// The share of the samples, at each end, that a plot leaves out so that heavy tails do not hide the rest.
const TAIL: f64 = 0.01;

#[derive(clap::Args)]
pub struct WidthArgs {
    /// Give the value for a Parzen density of this width, or rule: robust, silverman, scott or cross-validation
    /// [default: estimate the true value]
    #[arg(long, value_name = "WIDTH|RULE", value_parser = parse, allow_negative_numbers = true)]
    pub bandwidth: Option<Choice>,
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// Surrogates behind each p-value, which is at least 1 / (N + 1); 0 skips the test
    #[arg(long, value_name = "N", default_value_t = PermutationConfig::default().permutations)]
    permutations: usize,
    /// The seed of the surrogates
    #[arg(long, value_name = "N", default_value_t = PermutationConfig::default().seed)]
    seed: u64,
}

impl TestArgs {
    pub fn config(&self) -> PermutationConfig {
        PermutationConfig { permutations: self.permutations, seed: self.seed }
    }
}

#[derive(Clone, Copy)]
pub enum Choice {
    Given(Width),
    Rule(Bandwidth),
}

fn parse(text: &str) -> Result<Choice, String> {
    match text.parse() {
        Ok(width) => Width::parzen(width).map(Choice::Given).map_err(|error| error.to_string()),
        Err(_) => text.parse().map(Choice::Rule).map_err(|error| format!("{error}, or a number")),
    }
}

impl Choice {
    /// The width for `samples`, which an error calls `name`.
    pub fn select(self, samples: Samples, name: impl std::fmt::Display) -> Result<Width> {
        match self {
            Self::Given(width) => Ok(width),
            // Not a context: the data are at fault, even where the library blames the width that they led to.
            Self::Rule(rule) => rule
                .select(samples)
                .map_err(|cause| anyhow::anyhow!("cannot choose a width for {name}: {cause}; pass --bandwidth WIDTH")),
        }
    }
}

/// A message of the library, which knows columns by their numbers among those chosen, with their `names` in place.
pub fn with_names(message: impl std::fmt::Display, names: &[String]) -> String {
    let message = message.to_string();
    let named = message.split_once("column ").and_then(|(before, rest)| {
        let (number, after) = rest.split_once(' ')?;
        let name = names.get(number.parse::<usize>().ok()?)?;
        Some(format!("{before}{}{name} {after}", if name.starts_with("column ") { "" } else { "column " }))
    });
    named.unwrap_or(message)
}

/// An estimator's refusal of `input`, whose coordinates have these `names`.
pub fn refusal(error: Error, input: impl std::fmt::Display, names: &[String]) -> anyhow::Error {
    let hint = "--bandwidth WIDTH gives the value for a smoothed density";
    match error {
        Error::Parameter { .. } => error.into(),
        _ => anyhow::anyhow!("cannot use {input}: {} ({hint})", with_names(error, names)),
    }
}

/// Adds the width that was `used`. With none, scripts still get the `default` rule's, at which a scalar is plotted.
pub fn with_width(
    summary: Summary,
    used: Option<Width>,
    dimension: usize,
    default: impl FnOnce() -> Option<Width>,
) -> Summary {
    let note = if used.is_some() { "(Parzen width)" } else { "(Parzen width, for plots only)" };
    match used.or_else(default).map(Width::as_parzen) {
        Some(width) if used.is_some() || dimension == 1 => summary.number("bandwidth", "bandwidth", width, note),
        width => summary.key("bandwidth", width),
    }
}

/// Takes a kernel sum over `rows` samples, with a bar for its time.
///
/// The sums report no progress, so a long one is first timed on a few rows: `sum` is given the share of them to use. Its
/// time is linear in that up to three dimensions, and quadratic above.
pub fn paced<Outcome>(job: &mut Job, rows: usize, dimension: usize, sum: impl Fn(f64) -> Outcome) -> Outcome {
    /// By dimension, the rows of a trial that takes some hundredths of a second.
    const TRIAL_ROWS: [f64; 4] = [1e6, 1e5, 3e4, 4e3];
    /// The trial is left out if it would take more than this share of the rows.
    const MOST_TRIED: f64 = 0.1;
    let share = TRIAL_ROWS[dimension.min(4) - 1] / rows as f64;
    if share > MOST_TRIED || !Progress::is_shown() {
        return job.awaited("estimating", || sum(1.0));
    }
    let trial = Instant::now();
    sum(share);
    let expected = trial.elapsed().as_secs_f64() / if dimension > 3 { share * share } else { share };
    job.tracked("estimating", |progress| {
        let (start, (running, ended)) = (Instant::now(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                    progress((start.elapsed().as_secs_f64() / expected).min(0.95));
                }
            });
            let _running = running;
            sum(1.0)
        })
    })
}

/// The first `share` of interleaved `values`.
pub fn leading<R: Real>(values: &[R], dimension: usize, share: f64) -> itl_core::Result<Samples<'_>> {
    let rows = ((values.len() / dimension) as f64 * share).ceil() as usize;
    Samples::points(&values[..rows * dimension], dimension)
}

/// The density of one coordinate of interleaved `values`, at this `width` or else at its own default.
pub fn marginal<R: Real>(
    label: &str,
    values: &[R],
    coordinate: usize,
    dimension: usize,
    width: Option<Width>,
) -> Result<Series> {
    let mut samples: Vec<f64> = values.iter().skip(coordinate).step_by(dimension).map(|value| value.as_f64()).collect();
    // A constant has no width of its own, and shows as a bump at any.
    let width = width.map_or_else(|| Bandwidth::Robust.select(&samples).or(Width::parzen(1.0)), Ok)?;
    let tail = (samples.len() as f64 * TAIL) as usize;
    let [low, high] =
        [tail, samples.len() - 1 - tail].map(|rank| *samples.select_nth_unstable_by(rank, f64::total_cmp).1);
    let (low, high) = (low - 3.0 * width.as_parzen(), high + 3.0 * width.as_parzen());
    let shares = (0..=POINTS).map(|point| point as f64 / POINTS as f64);
    let places: Vec<f64> = shares.map(|share| low * (1.0 - share) + high * share).collect();
    let heights = density(&samples, &places, width)?;
    Ok(Series::line(label, places.into_iter().zip(heights)))
}
