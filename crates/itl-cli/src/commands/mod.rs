//! One module a command, and what they share. The algorithms and their defaults are the libraries'.

mod dependence;
mod divergence;
mod entropy;
mod input;
pub mod job;
mod parzen;
mod pictures;
mod settings;
mod simulate;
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
    /// Write test signals for the other commands, with the truth beside them
    #[command(subcommand)]
    Simulate(simulate::Kind),
}

impl Command {
    pub fn run(self, job: &mut Job) -> Result<Summary> {
        match self {
            Self::Entropy(args) => entropy::run(&args, job),
            Self::Divergence(args) => divergence::run(&args, job),
            Self::Dependence(args) => dependence::run(&args, job),
            Self::Simulate(kind) => simulate::run(&kind, job),
        }
    }
}
