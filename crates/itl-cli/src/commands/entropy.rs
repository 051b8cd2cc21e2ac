//! `itl entropy`: the entropy of one joint sample.

use super::estimating::{Choice, WidthArgs, leading, marginal, paced, refusal, with_names, with_width};
use super::input::{Input, InputArgs};
use super::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::plot::{Chart, Panel, Series};
use itl_core::{Bandwidth, Real, Samples, Width, estimate, quadratic_entropy, renyi_entropy};
use std::path::PathBuf;

/// As many as the palette has colours.
const MAX_CURVES: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate noise -o noise.csv\n  itl entropy noise.csv --plot density.png")]
pub struct Args {
    /// The samples, one a row
    data: PathBuf,
    #[command(flatten)]
    width: WidthArgs,
    /// The order of Renyi's entropy; 1 gives Shannon's
    #[arg(long, value_name = "A", default_value_t = 2.0, allow_negative_numbers = true)]
    order: f64,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    if args.input.asks_for_single() { measure::<f32>(args, job) } else { measure::<f64>(args, job) }
}

fn measure<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    let mut input = args.input.open(&args.data, job)?;
    let (values, dimension) = (input.load::<R>()?, input.dimension());
    let samples = Samples::points(&values, dimension)?;
    let (entropy, quadratic, width) = match args.width.bandwidth {
        Some(choice) => of_parzen_density(&values, args.order, choice, &input, job)?,
        None => of_true_density(samples, args.order, &input, job)?,
    };

    job.plot(|| {
        let labels = input.coordinate_labels().into_iter().take(MAX_CURVES).enumerate();
        let curves = labels.map(|(coordinate, label)| marginal(&label, &values, coordinate, dimension, width));
        let curves = curves.collect::<Result<Vec<_>>>()?;
        if width.is_some() || dimension == 1 {
            return Ok(Panel::new("value", "density").title(input.to_string()).with_all(curves).into());
        }
        // The columns need not share a unit.
        let panel = |mut curve: Series| Panel::new(std::mem::take(&mut curve.label), "density").with(curve);
        Ok(Chart::grid(2, curves.into_iter().map(panel)))
    })?;
    let summary = Summary::default()
        .number("entropy", "entropy", entropy, &format!("nats (Renyi, order {})", args.order))
        .number("information_potential", "information potential", (-quadratic).exp().min(f64::MAX), "");
    Ok(with_width(summary, width, dimension, || Bandwidth::Robust.select(samples).ok())
        .line("samples", format_args!("{} of dimension {dimension}", samples.len()))
        .key("samples", samples.len())
        .key("order", args.order)
        .key("columns", input.labels()))
}

/// The entropy of the order asked for, the quadratic one, and the width that they are for.
type Entropies = (f64, f64, Option<Width>);

fn of_true_density(samples: Samples, order: f64, input: &Input, job: &mut Job) -> Result<Entropies> {
    let names = input.coordinate_labels();
    let found = job.tracked("estimating", |progress| estimate::entropy_with_progress(samples, order, progress));
    let found = found.map_err(|error| refusal(error, input, &names))?;
    if let Some(caveat) = found.caveat {
        job.warn(format!("{input}: {}", with_names(caveat, &names)));
    }
    Ok((found.value, found.quadratic, None))
}

fn of_parzen_density<R: Real>(
    values: &[R],
    order: f64,
    choice: Choice,
    input: &Input,
    job: &mut Job,
) -> Result<Entropies> {
    let dimension = input.dimension();
    let (entropy, quadratic, width) = paced(job, values.len() / dimension, dimension, |share| -> Result<_> {
        let samples = leading(values, dimension, share)?;
        let width = choice.select(samples, input)?;
        let of_order = (order != 2.0).then(|| renyi_entropy(samples, order, width)).transpose()?;
        let quadratic = quadratic_entropy(samples, width)?;
        Ok((of_order.unwrap_or(quadratic), quadratic, width))
    })?;
    ensure!(
        (-quadratic).exp().is_finite(),
        "the information potential is e^{:.0}, too large to print; scale {input} up",
        -quadratic
    );
    Ok((entropy, quadratic, Some(width)))
}
