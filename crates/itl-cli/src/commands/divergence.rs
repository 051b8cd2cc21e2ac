use super::input::InputArgs;
use super::parzen::{WidthArgs, marginal};
use super::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::plot::{Chart, Panel};
use itl_core::{Real, Samples, Width, divergence};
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
    input: InputArgs,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    if args.input.asks_for_single() { compare::<f32>(args, job) } else { compare::<f64>(args, job) }
}

fn compare<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    let (mut first, mut second) = (args.input.open(&args.first, job)?, args.input.open(&args.second, job)?);
    first.common_rate(&second)?;
    let dimension = first.dimension();
    ensure!(
        dimension == second.dimension(),
        "{first} has {dimension} values a sample, but {second} has {}; choose with --columns",
        second.dimension()
    );
    second.follow_order(&first.names());
    let values = [first.load::<R>()?, second.load()?];
    let samples = [Samples::points(&values[0], dimension)?, Samples::points(&values[1], dimension)?];
    let (width, apart) = job.awaited("estimating", || -> Result<_> {
        let [one, other] = [args.width.select(samples[0], &first)?, args.width.select(samples[1], &second)?];
        let width = Width::parzen(one.as_parzen().midpoint(other.as_parzen()))?;
        Ok((width, divergence(samples[0], samples[1], width)?))
    })?;

    job.plot(|| {
        let mut panels = Vec::new();
        for (coordinate, label) in first.coordinate_labels().into_iter().take(MAX_PANELS).enumerate() {
            let curve = |name: String, values| marginal(&name, values, coordinate, dimension, width);
            let curves = [curve(first.to_string(), &values[0])?, curve(second.to_string(), &values[1])?];
            panels.push(Panel::new(label, "density").with_all(curves));
        }
        Ok(Chart::grid(2, panels))
    })?;
    Ok(Summary::default()
        .number("cauchy_schwarz", "Cauchy-Schwarz", apart.cauchy_schwarz, "nats")
        .number("euclidean", "Euclidean", apart.euclidean, "")
        .number("bandwidth", "bandwidth", width.as_parzen(), "(Parzen width)")
        .line("samples", format_args!("{} and {}, of dimension {dimension}", samples[0].len(), samples[1].len())))
}
