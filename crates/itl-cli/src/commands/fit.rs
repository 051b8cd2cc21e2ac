//! `itl fit`: the stable law of measured noise.

use super::input::InputArgs;
use super::job::Job;
use super::settings::name_of;
use super::summary::Summary;
use anyhow::{Context, Result};
use itl_cli::plot::{Chart, Panel, Series};
use itl_cli::{require, rounded};
use itl_sim::{Form, Stable, StableFit};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate noise -o noise.wav --alpha 1.4\n  itl fit noise.wav --plot tails.png")]
pub struct Args {
    /// The noise: one real or complex signal
    noise: PathBuf,
    /// The form of the location: s0 is continuous in alpha, and s1 is that of GSL and SciPy
    #[arg(long, value_name = "s0|s1", default_value = "s0", hide_possible_values = true)]
    form: StableForm,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum StableForm {
    S0,
    S1,
}

impl From<StableForm> for Form {
    fn from(form: StableForm) -> Self {
        match form {
            StableForm::S0 => Self::S0,
            StableForm::S1 => Self::S1,
        }
    }
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    require!(!args.input.asks_for_single(), "fit computes in f64, so --precision f32 does not apply");
    let mut input = args.input.open(&args.noise, job)?;
    require!(
        input.signals() == 1,
        "{input} has {} signals, and fit takes one; choose it with --columns",
        input.signals()
    );
    let samples = input.load::<f64>()?;
    let fit = job.timed(|| Stable::fit(&samples, args.form.into())).with_context(|| format!("cannot fit {input}"))?;

    if !fit.converged {
        job.warn("the search did not end at a maximum of the likelihood, so the parameters are not to be trusted");
    }
    if !fit.is_resolved() {
        let step = rounded(fit.rounding_step);
        job.warn(format!(
            "the noise is smaller than its rounding step of {step}, which biases the fit; record it louder"
        ));
    } else if !fit.is_close() {
        let gap = 100.0 * fit.distance;
        job.warn(format!(
            "no stable law describes this noise well: the best is off by {gap:.0}% of the samples; see --plot"
        ));
    }
    job.plot(|| tails(&fit))?;
    let (law, form, silent) = (fit.law, name_of(args.form), samples.len() - fit.samples);
    let pooled = if input.is_complex() { ", I and Q together" } else { "" };
    let left_out = if silent > 0 { format!(", without {silent} of digital silence") } else { String::new() };
    Ok(Summary::default()
        .number("alpha", "alpha", law.alpha(), "(tail index; 2 is Gaussian)")
        .number("beta", "beta", law.beta(), "(skewness)")
        .number("scale", "scale", law.scale(), "")
        .number("location", "location", law.location(), &format!("(form {form})"))
        .number("distance", "distance", fit.distance, "(largest gap between the distribution functions)")
        .line("samples", format_args!("{}{pooled}{left_out}", fit.samples))
        .key("samples", fit.samples)
        .key("form", form)
        .key("log_likelihood", fit.log_likelihood)
        .key("converged", fit.converged))
}

/// Each tail of the samples and of the law, against the distance from the median.
fn tails(fit: &StableFit) -> Result<Chart> {
    let values = Vec::from_iter(fit.empirical.iter().map(|&(value, _)| value));
    let (median, rarest) = (fit.law.quantiles(&[0.5])?[0], 0.2 / fit.samples as f64);
    let panel = |title: &str, side: f64, chances: Vec<f64>| {
        let (mut measured, mut fitted) = (Vec::new(), Vec::new());
        for (&(value, below), chance) in fit.empirical.iter().zip(chances) {
            let (distance, share) = (side * (value - median), if side < 0.0 { below } else { 1.0 - below });
            if distance > 0.1 * fit.law.scale() {
                measured.push((distance, share));
                fitted.extend((chance >= rarest).then_some((distance, chance)));
            }
        }
        let label = format!("stable law, alpha {:.2}, beta {:.2}", fit.law.alpha(), fit.law.beta());
        let panel = Panel::new("distance from the median", "share of samples beyond").title(title).log_x().log_y();
        panel.with(Series::scatter("noise", measured)).with(Series::line(label, fitted))
    };
    let lower = panel("Lower tail", -1.0, fit.law.cdf(&values)?);
    Ok(Chart::grid(2, [lower, panel("Upper tail", 1.0, fit.law.survival(&values)?)]))
}
