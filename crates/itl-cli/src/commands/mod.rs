//! One module a command, and what they share. The algorithms and their defaults are the libraries'.

mod cancel;
mod columns;
mod dependence;
mod divergence;
mod entropy;
mod equalize;
mod estimating;
mod fit;
mod input;
pub mod job;
mod loading;
mod meter;
mod naming;
mod pictures;
mod separate;
mod settings;
mod simulate;
mod stream;
mod summary;

use anyhow::Result;
use job::Job;
use summary::Summary;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Estimate the entropy of a sample; several columns are one joint sample
    Entropy(entropy::Args),
    /// Measure how far apart the distributions of two samples are
    Divergence(divergence::Args),
    /// Test each pair of columns for dependence of any form
    Dependence(dependence::Args),
    /// Fit a stable law to measured noise
    Fit(fit::Args),
    /// Separate mixed channels into their independent sources, or remove some of those
    Separate(separate::Args),
    /// Recover the symbols of a radio or wire link from its distorted samples
    Equalize(equalize::Args),
    /// Remove the echo, or noise, of a reference signal from a primary one
    Cancel(cancel::Args),
    /// Write test signals for the other commands, with the truth beside them
    #[command(subcommand, after_help = "Example:\n  itl simulate link -o link.cf32 --samples 10000 --seed 7")]
    Simulate(simulate::Kind),
}

impl Command {
    pub fn run(self, job: &mut Job) -> Result<Summary> {
        // `separate` keeps within a bound on its memory, and would gain little.
        if !matches!(self, Self::Separate(_)) {
            itl_cli::reuse_freed_memory();
        }
        match self {
            Self::Entropy(args) => entropy::run(&args, job),
            Self::Divergence(args) => divergence::run(&args, job),
            Self::Dependence(args) => dependence::run(&args, job),
            Self::Fit(args) => fit::run(&args, job),
            Self::Separate(args) => separate::run(&args, job),
            Self::Equalize(args) => equalize::run(&args, job),
            Self::Cancel(args) => cancel::run(&args, job),
            Self::Simulate(kind) => simulate::run(&kind, job),
        }
    }
}
