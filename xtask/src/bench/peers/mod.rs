//! Running the programs of `xtask/peers`, whose README gives the protocol.

mod information;
mod install;
mod jobs;
mod package;
mod receivers;
mod webrtc;

pub use information::{ennemi_conditional, scikit_learn_information, scipy_entropy};
pub use install::install_all;
pub use jobs::{Filtering, Potential, Rule, Unmixing, gsl_stable, levy_stable, liquid_fir, opticommpy, speexdsp};
pub use package::from_python;
pub use receivers::{gr_satellites, liquid_symtrack};
pub use webrtc::aec3;

use anyhow::{Context, Result, ensure};
use install::{Program, execute};
use itl_core::{Real, Sample};
use std::fs;

/// A job for a peer, whose result is a `T`.
pub struct Call<'a, T> {
    pub(super) name: String,
    package: &'static str,
    program: Program,
    arguments: Vec<String>,
    /// The contents of the files `input` and `desired`, made only if the peer is run.
    inputs: Box<dyn Fn() -> [Vec<u8>; 2] + 'a>,
    decode: fn(&[f64]) -> T,
}

/// What came of a [`Call`].
pub(super) struct Run<T> {
    pub seconds: f64,
    /// The package's name and version.
    pub package: String,
    pub output: T,
}

impl<T> Call<'_, T> {
    /// Runs the peer once, for its result alone.
    pub fn output(&self) -> Result<T> {
        Ok(self.run(0.0).with_context(|| format!("{} could not be run", self.name))?.output)
    }

    pub(super) fn run(&self, budget: f64) -> Result<Run<T>> {
        self.run_with(budget, &[])
    }

    /// Runs the program with these `variables` in its environment.
    pub(super) fn run_with(&self, budget: f64, variables: &[(&str, &str)]) -> Result<Run<T>> {
        let mut command = self.program.command()?;
        let folder = tempfile::tempdir()?;
        for (name, bytes) in ["input", "desired"].into_iter().zip((self.inputs)()) {
            fs::write(folder.path().join(name), bytes)?;
        }
        command.envs(variables.iter().copied());
        command.arg(budget.to_string()).args(&self.arguments).current_dir(folder.path());
        command.envs(["OMP", "OPENBLAS", "MKL", "NUMBA"].map(|library| (format!("{library}_NUM_THREADS"), "1")));
        let printed = execute(&mut command)?;
        let (seconds, version) =
            printed.lines().last().and_then(|line| line.split_once(' ')).context("it printed no time")?;
        let bytes = fs::read(folder.path().join("output"))?;
        let values: Vec<f64> = bytes.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect();
        ensure!(!values.is_empty(), "it gave no output");
        Ok(Run {
            seconds: seconds.parse()?,
            package: format!("{} {version}", self.package),
            output: (self.decode)(&values),
        })
    }
}

fn encode<'a, T: Sample>(samples: impl IntoIterator<Item = &'a T>) -> Vec<u8> {
    let parts = |sample: &T| [sample.re(), sample.im()].into_iter().take(1 + usize::from(T::IS_COMPLEX));
    samples.into_iter().flat_map(parts).flat_map(|part| part.as_f64().to_ne_bytes()).collect()
}

fn decode<T: Sample>(values: &[f64]) -> Vec<T> {
    let sample = |parts: &[f64]| T::from_parts(Real::of(parts[0]), Real::of(parts[parts.len() - 1]));
    values.chunks(1 + usize::from(T::IS_COMPLEX)).map(sample).collect()
}
