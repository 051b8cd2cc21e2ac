//! Project automation: the papers' figures, and measurements of quality and speed.

mod bench;
mod evaluate;
mod picture;
mod reproduce;
mod resample;
mod statistics;
mod trials;

use clap::Parser;
use std::process::ExitCode;

/// Reproduces the papers, and measures quality and speed.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the papers' figures and tables, and judge their claims
    Reproduce(reproduce::Args),
    /// Measure the defaults' quality against their targets
    Evaluate(evaluate::Args),
    /// Time us beside the peers
    Bench(bench::Args),
    /// Draw the README's picture
    Picture(picture::Args),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Reproduce(args) => reproduce::run(args),
        Task::Evaluate(args) => evaluate::run(args),
        Task::Bench(args) => bench::run(args),
        Task::Picture(args) => picture::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
