//! `itl simulate noise`.

use super::{Common, Simulation, Summary, blocks};
use crate::commands::fit::StableForm;
use crate::commands::settings::{name_of, refuse_unused};
use anyhow::Result;
use itl_cli::require;
use itl_core::{Complex64, Sample};
use itl_sim::{
    BernoulliGaussian, Bursty, BurstyConfig, Form, Gaussian, IsotropicStable, MiddletonClassA, Source, Stable,
};

/// How much stronger than the background an impulse is, in power.
const IMPULSE_RATIO: f64 = 100.0;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate noise -o noise.npy --alpha 1.2 --beta 0.5 --form s1")]
pub struct Args {
    #[command(flatten)]
    pub(super) common: Common,
    /// The law of the noise
    #[arg(long, default_value = "stable")]
    law: Law,
    /// A stable law's tail index, above 0 and at most 2 [default: 1.5]
    #[arg(long, value_name = "A", allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// A stable law's skewness, from -1 to 1 [default: 0]
    #[arg(long, value_name = "B", allow_negative_numbers = true)]
    beta: Option<f64>,
    /// The form of --location: s0 is continuous in alpha, and s1 is that of GSL and SciPy [default: s0]
    #[arg(long, value_name = "s0|s1", hide_possible_values = true)]
    form: Option<StableForm>,
    /// A stable law's scale, or the deviation of another law's Gaussian background
    #[arg(long, value_name = "C", default_value_t = 1.0, allow_negative_numbers = true)]
    scale: f64,
    /// A stable law's location [default: 0]
    #[arg(long, value_name = "D", allow_negative_numbers = true, conflicts_with = "complex")]
    location: Option<f64>,
    /// The share of samples that an impulse strikes, 20 dB above the background [default: 0.01]
    #[arg(long, value_name = "P")]
    impulses: Option<f64>,
    /// Complex noise that is the same in every direction
    #[arg(long)]
    complex: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Law {
    Stable,
    Gaussian,
    BernoulliGaussian,
    Middleton,
    Bursty,
}

pub fn run(args: &Args, simulation: &mut Simulation) -> Result<Summary> {
    let (is_stable, law) = (args.law == Law::Stable, name_of(args.law));
    let options = [
        ("--alpha", args.alpha.is_some(), is_stable),
        ("--beta", args.beta.is_some(), is_stable),
        ("--location", args.location.is_some(), is_stable),
        ("--form", args.form.is_some(), is_stable),
        ("--impulses", args.impulses.is_some(), !is_stable && args.law != Law::Gaussian),
    ];
    refuse_unused(&format!("--law {law}"), &options)?;
    require!(args.scale > 0.0, "--scale is {}, but must be positive", args.scale);
    if args.complex { draw::<Complex64>(args, simulation) } else { draw::<f64>(args, simulation) }?;
    Ok(simulation.summary())
}

fn draw<T: Sample<Real = f64>>(args: &Args, simulation: &mut Simulation) -> Result<()> {
    let (alpha, beta) = (args.alpha.unwrap_or(1.5), args.beta.unwrap_or(0.0));
    let form = args.form.map_or(Form::S0, Form::from);
    let (power, share) = (args.scale.powi(2), args.impulses.unwrap_or(0.01));
    let impulse_power = IMPULSE_RATIO * power;
    match args.law {
        Law::Stable if T::IS_COMPLEX => {
            require!(beta == 0.0, "complex noise is the same in every direction, so --beta must be 0");
            stream::<T>(IsotropicStable::new(alpha, args.scale)?, simulation)
        }
        Law::Stable => {
            let law = Stable::new(alpha, beta, form)?.with_scale(args.scale)?;
            stream::<T>(law.with_location(args.location.unwrap_or(0.0))?, simulation)
        }
        Law::Gaussian => stream::<T>(Gaussian::new(power)?, simulation),
        Law::BernoulliGaussian => stream::<T>(BernoulliGaussian::new(power, share, impulse_power)?, simulation),
        Law::Middleton => {
            let added = share * impulse_power;
            stream::<T>(MiddletonClassA::new(share, power / added, power + added)?, simulation)
        }
        Law::Bursty => {
            let config = BurstyConfig { background_power: power, impulse_power, ..BurstyConfig::default() };
            let mean_gap = config.mean_burst * (1.0 - share) / share;
            stream::<T>(Bursty::new(BurstyConfig { mean_gap, ..config })?, simulation)
        }
    }
}

fn stream<T: Sample<Real = f64>>(mut source: impl Source, simulation: &mut Simulation) -> Result<()> {
    let mut writer = simulation.create::<T>("output", &["noise".into()], simulation.samples)?;
    let mut rng = simulation.rng(0);
    for range in blocks("simulating", simulation.samples) {
        let block: Vec<T> = simulation.job.timed(|| source.draw(range.len(), &mut rng))?;
        writer.write(&block)?;
        if simulation.job.is_plotting() {
            simulation.plot_traces([("noise", &*Vec::from_iter(block.iter().map(|sample| sample.re())))])?;
        }
    }
    simulation.job.close(writer)
}
