//! The kernel width and the picture of a Parzen density, for the commands that estimate one.

use anyhow::Result;
use itl_cli::plot::Series;
use itl_core::{Bandwidth, Real, Samples, Width, density};

/// Points along a plotted density.
const POINTS: usize = 400;
/// The share of the samples, at each end, that a plot leaves out so that heavy tails do not hide the rest.
const TAIL: f64 = 0.01;

#[derive(clap::Args)]
pub struct WidthArgs {
    /// The Parzen kernel's width, or a rule for it: robust, silverman, scott or cross-validation
    #[arg(long, value_name = "WIDTH|RULE", default_value = "robust", value_parser = parse, allow_negative_numbers = true)]
    bandwidth: Choice,
}

#[derive(Clone, Copy)]
enum Choice {
    Given(Width),
    Rule(Bandwidth),
}

fn parse(text: &str) -> Result<Choice, String> {
    Ok(Choice::Rule(match text.to_lowercase().as_str() {
        "robust" => Bandwidth::Robust,
        "silverman" => Bandwidth::Silverman,
        "scott" => Bandwidth::Scott,
        "cross-validation" => Bandwidth::CrossValidation,
        number => {
            let width = number.parse().map_err(|_| "use a number, robust, silverman, scott or cross-validation")?;
            return Width::parzen(width).map(Choice::Given).map_err(|error| error.to_string());
        }
    }))
}

impl WidthArgs {
    /// The width for `samples`, which an error calls `name`.
    pub fn select(&self, samples: Samples, name: impl std::fmt::Display) -> Result<Width> {
        match self.bandwidth {
            Choice::Given(width) => Ok(width),
            // Not a context: the data are at fault, even where the library blames the width that they led to.
            Choice::Rule(rule) => rule
                .select(samples)
                .map_err(|cause| anyhow::anyhow!("cannot choose a width for {name}: {cause}; pass --bandwidth WIDTH")),
        }
    }
}

/// The density of one coordinate of interleaved `values`.
pub fn marginal<R: Real>(
    label: &str,
    values: &[R],
    coordinate: usize,
    dimension: usize,
    width: Width,
) -> Result<Series> {
    let mut samples: Vec<f64> = values.iter().skip(coordinate).step_by(dimension).map(|value| value.as_f64()).collect();
    let tail = (samples.len() as f64 * TAIL) as usize;
    let [low, high] =
        [tail, samples.len() - 1 - tail].map(|rank| *samples.select_nth_unstable_by(rank, f64::total_cmp).1);
    let (low, high) = (low - 3.0 * width.as_parzen(), high + 3.0 * width.as_parzen());
    let shares = (0..=POINTS).map(|point| point as f64 / POINTS as f64);
    let places: Vec<f64> = shares.map(|share| low * (1.0 - share) + high * share).collect();
    let heights = density(&samples, &places, width)?;
    Ok(Series::line(label, places.into_iter().zip(heights)))
}
