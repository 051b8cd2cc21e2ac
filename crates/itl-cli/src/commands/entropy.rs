use super::input::InputArgs;
use super::parzen::{WidthArgs, marginal};
use super::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::plot::Panel;
use itl_core::{Real, Samples, quadratic_entropy, renyi_entropy};
use std::path::PathBuf;

/// As many as the palette has colours.
const MAX_CURVES: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate noise -o noise.csv\n  itl entropy noise.csv --plot density.png")]
pub struct Args {
    /// The sample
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
    if args.input.asks_for_single() { estimate::<f32>(args, job) } else { estimate::<f64>(args, job) }
}

fn estimate<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    let mut input = args.input.open(&args.data, job)?;
    let (values, dimension) = (input.load::<R>()?, input.dimension());
    let samples = Samples::points(&values, dimension)?;
    let (width, quadratic, entropy) = job.awaited("estimating", || -> Result<_> {
        let width = args.width.select(samples, &input)?;
        let of_order = (args.order != 2.0).then(|| renyi_entropy(samples, args.order, width)).transpose()?;
        let quadratic = quadratic_entropy(samples, width)?;
        Ok((width, quadratic, of_order.unwrap_or(quadratic)))
    })?;

    let potential = (-quadratic).exp();
    ensure!(
        potential.is_finite(),
        "the information potential is e^{:.0}, too large to print; scale {input} up",
        -quadratic
    );

    job.plot(|| {
        let labels = input.coordinate_labels().into_iter().take(MAX_CURVES).enumerate();
        let curves = labels.map(|(coordinate, label)| marginal(&label, &values, coordinate, dimension, width));
        Ok(Panel::new("value", "density").title(input.to_string()).with_all(curves.collect::<Result<Vec<_>>>()?).into())
    })?;
    Ok(Summary::default()
        .number("entropy", "entropy", entropy, &format!("nats (Renyi, order {})", args.order))
        .number("information_potential", "information potential", potential, "")
        .number("bandwidth", "bandwidth", width.as_parzen(), "(Parzen width)")
        .line("samples", format_args!("{} of dimension {dimension}", samples.len()))
        .key("samples", samples.len())
        .key("order", args.order)
        .key("columns", input.labels()))
}
