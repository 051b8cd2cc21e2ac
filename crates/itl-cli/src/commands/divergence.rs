//! `itl divergence`: how far apart the laws of two samples are.

use super::estimating::{Choice, TestArgs, WidthArgs, leading, marginal, paced, refusal, with_names, with_width};
use super::input::{Input, InputArgs};
use super::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::plot::{Chart, Panel};
use itl_cli::require;
use itl_core::{Bandwidth, PermutationConfig, Real, Samples, Width, divergence, estimate};
use std::path::PathBuf;

const MAX_PANELS: usize = 6;

#[derive(clap::Args)]
#[command(after_help = "Example:
  itl simulate noise -o heavy.csv --alpha 1.2
  itl simulate noise -o light.csv --law gaussian
  itl divergence heavy.csv light.csv")]
pub struct Args {
    /// One sample
    first: PathBuf,
    /// The other, with as many columns and any number of rows
    second: PathBuf,
    #[command(flatten)]
    width: WidthArgs,
    #[command(flatten)]
    test: TestArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    if args.input.asks_for_single() { compare::<f32>(args, job) } else { compare::<f64>(args, job) }
}

fn compare<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    require!(
        args.width.bandwidth.is_none() || args.test.config() == PermutationConfig::default(),
        "there is no test with --bandwidth, so --permutations and --seed have no use"
    );
    let (mut first, mut second) = (args.input.open(&args.first, job)?, args.input.open(&args.second, job)?);
    first.common_rate(&second)?;
    let dimension = first.dimension();
    ensure!(
        dimension == second.dimension(),
        "{first} is of dimension {dimension}, but {second} of {}; choose with --columns",
        second.dimension()
    );
    second.follow_order(&first.names());
    let values = [first.load::<R>()?, second.load()?];
    let samples = [Samples::points(&values[0], dimension)?, Samples::points(&values[1], dimension)?];
    let mean_width = |choice: Choice| -> Result<Width> {
        let [one, other] = [choice.select(samples[0], &first)?, choice.select(samples[1], &second)?];
        Ok(Width::parzen(one.as_parzen().midpoint(other.as_parzen()))?)
    };
    let width = job.timed(|| args.width.bandwidth.map(mean_width).transpose())?;
    let summary = match width {
        Some(width) => {
            let apart = paced(job, samples[0].len().max(samples[1].len()), dimension, |share| {
                divergence(leading(&values[0], dimension, share)?, leading(&values[1], dimension, share)?, width)
            })?;
            quadratic(Summary::default(), apart.cauchy_schwarz, apart.euclidean)
        }
        None => of_true_densities(samples, args.test.config(), [&first, &second], job)?,
    };

    job.plot(|| {
        let mut panels = Vec::new();
        for (coordinate, label) in first.coordinate_labels().into_iter().take(MAX_PANELS).enumerate() {
            let curve = |name: String, values| marginal(&name, values, coordinate, dimension, width);
            let curves = [curve(first.to_string(), &values[0])?, curve(second.to_string(), &values[1])?];
            panels.push(Panel::new(label, "density").with_all(curves));
        }
        Ok(Chart::grid(2, panels))
    })?;
    Ok(with_width(summary, width, dimension, || mean_width(Choice::Rule(Bandwidth::Robust)).ok())
        .line("samples", format_args!("{} and {}, of dimension {dimension}", samples[0].len(), samples[1].len())))
}

fn of_true_densities(
    [x, y]: [Samples; 2],
    config: PermutationConfig,
    [first, second]: [&Input; 2],
    job: &mut Job,
) -> Result<Summary> {
    /// The share of the time that the test takes, in a few dimensions. It is less in many.
    const TEST: f64 = 0.15;
    let (names, both) = (first.coordinate_labels(), format!("{first} (x) and {second} (y)"));
    let found = job.tracked("estimating", |progress| {
        let p_value = (config.permutations > 0).then(|| estimate::two_sample_test(x, y, config)).transpose()?;
        Ok((estimate::divergence_with_progress(x, y, &|share| progress(TEST + (1.0 - TEST) * share))?, p_value))
    });
    let (apart, p_value) = found.map_err(|error| refusal(error, &both, &names))?;
    if let Some(caveat) = apart.caveat {
        job.warn(with_names(caveat, &names));
    }
    let summary = Summary::default().number("kullback_leibler", "Kullback-Leibler", apart.kullback_leibler, "nats");
    let summary = quadratic(summary, apart.cauchy_schwarz, apart.euclidean);
    Ok(match p_value {
        Some(p_value) => summary.number("p_value", "p-value", p_value, "(of one law for both)"),
        None => summary.key("p_value", p_value),
    })
}

fn quadratic(summary: Summary, cauchy_schwarz: f64, euclidean: f64) -> Summary {
    summary.number("cauchy_schwarz", "Cauchy-Schwarz", cauchy_schwarz, "nats").number(
        "euclidean",
        "Euclidean",
        euclidean,
        "",
    )
}
