//! The command `itl` in a new process, on files in the temporary folder and on one thread.
//!
//! A whole run is the process's start, reading, computing, writing and exit. A peer's time is always that of its
//! computing alone, in memory and warm.

use super::case::{BUDGET, Case, GOAL};
use super::peers::Potential;
use super::scenes::{Echo, Link, Mixture, Pairs, normal};
use super::{Bench, clock::best_of, files};
use anyhow::{Context, Result, ensure};
use itl_cli::formats::read;
use itl_core::{Sample, Width, information_potential};
use itl_sim::mixing;
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

/// The name of every output, which is deleted before each run.
const OUTPUT: &str = "out.npy";

pub fn run(bench: &mut Bench) -> Result<()> {
    const WHOLE: &str = "whole run against the peer's computing";
    bench.feature("The command, in a new process");
    bench.case("Potential of 100000 samples, first call in a new process against the peer's best", |case| {
        let (points, bandwidth) = (normal(100_000, 0)?, 0.1);
        let arguments = format!("entropy in.npy --bandwidth {bandwidth}");
        let summary = Folder::with("in.npy", 1, &points)?.time_part(case, &arguments, Part::Computing)?;
        let exact = information_potential(&points, Width::parzen(bandwidth)?)?;
        let error = |found: &f64| Ok((found / exact - 1.0).abs());
        case.accuracy("relative error", error(&serde_json::from_value(summary["information_potential"].clone())?)?);
        case.against(Potential { points: &points, dimensions: 1, bandwidth }.kdepy(1024), GOAL, error)
    })?;
    bench.case(format!("dependence, 100000 pairs with their p-value, {WHOLE}"), |case| {
        let pairs = Pairs::draw(100_000)?;
        let summary = Folder::with("in.npy", 2, &mixing::interleave(&pairs.0)?)?.time(case, "dependence in.npy")?;
        pairs.compare(case, summary["mutual_information"][0][1].as_f64().context("there is no information")?)
    })?;
    for method in ["fastica", "entropy"] {
        bench.case(
            format!("separate --method {method}, {} × {}, {WHOLE}", Mixture::CHANNELS, Mixture::SAMPLES),
            |case| {
                let mixture = Mixture::draw()?;
                let folder = Folder::with("in.npy", Mixture::CHANNELS, &mixture.frames)?;
                let summary = folder.time(case, &format!("separate in.npy -o {OUTPUT} --method {method}"))?;
                mixture.compare(case, &serde_json::from_value::<Vec<Vec<f64>>>(summary["unmixing"].clone())?.concat())
            },
        )?;
    }
    let equalize = format!("equalize in.cf32 -o {OUTPUT} --constellation qpsk");
    for taps in [11, 32] {
        bench.case(format!("equalize --method cma, {taps} taps, 16 MB, {WHOLE}"), |case| {
            let link = Link::synchronized(2_000_000)?;
            let folder = Folder::with("in.cf32", 1, &link.received)?;
            folder.time(case, &format!("{equalize} --method cma --taps {taps} --step {}", Link::STEP))?;
            link.compare_cma(case, taps, &folder.output()?)
        })?;
    }
    bench.case(format!("equalize, QPSK at 2 samples a symbol, symbols, {WHOLE}"), |case| {
        let link = Link::on_air(300_000)?;
        let folder = Folder::with("in.cf32", 1, &link.received)?;
        folder.time(case, &format!("{equalize} --sps 2"))?;
        link.compare_receiver(case, &folder.output()?)
    })?;
    bench.case(format!("cancel --suppress, 16 kHz, {WHOLE}"), |case| {
        let echo = Echo::draw()?;
        let folder = Folder::with("far.f32", 1, &echo.loudspeaker)?;
        files::write(&folder.0.path().join("near.f32"), 1, &echo.microphone)?;
        folder.time(case, &format!("cancel far.f32 near.f32 -o {OUTPUT} --suppress --rate {}", Echo::RATE))?;
        echo.compare(case, folder.output()?)
    })
}

struct Folder(tempfile::TempDir);

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    /// The command's own `seconds`.
    Computing,
}

impl Folder {
    /// A folder with one file, of these interleaved `samples`.
    fn with<T: Sample>(name: &str, channels: usize, samples: &[T]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        files::write(&folder.path().join(name), channels, samples).map(|()| Self(folder))
    }

    /// Times whole runs with these `arguments` as our side, and returns the JSON of one.
    fn time(&self, case: &mut Case, arguments: &str) -> Result<Value> {
        self.time_part(case, arguments, Part::Whole)
    }

    fn time_part(&self, case: &mut Case, arguments: &str, part: Part) -> Result<Value> {
        static PROGRAM: LazyLock<Result<PathBuf>> = LazyLock::new(program);
        let mut command = Command::new(PROGRAM.as_ref().map_err(|cause| anyhow::anyhow!("{cause:#}"))?);
        command.args(arguments.split(' ')).args(["--json", "--threads", "1"]).current_dir(&self.0);
        case.time_program(|instructions| {
            let mut least = f64::MAX;
            let (_, summary) = best_of(BUDGET, || {
                std::fs::remove_file(self.0.path().join(OUTPUT)).ok();
                let start = Instant::now();
                let printed = printed(command.envs(instructions.iter().copied()))?;
                let whole = start.elapsed().as_secs_f64();
                let summary: Value = serde_json::from_str(&printed)?;
                let computing = summary["seconds"].as_f64().context("the command gave no time")?;
                least = least.min(if part == Part::Whole { whole } else { computing });
                anyhow::Ok(summary)
            })?;
            Ok((least, summary))
        })
    }

    fn output<T: Sample>(&self) -> Result<Vec<T>> {
        read(self.0.path().join(OUTPUT))?.channel(0)
    }
}

/// The program that `ITL_COMMAND` names, or else a release build of this checkout.
fn program() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("ITL_COMMAND") {
        return Ok(std::path::absolute(path)?);
    }
    // With this package among those chosen, the libraries keep their features and are not built again.
    let build = "build --release --package xtask --package itl-cli --bin itl --message-format json --manifest-path";
    let messages = printed(Command::new(env!("CARGO")).args(build.split(' ')).arg(env!("CARGO_MANIFEST_PATH")))?;
    let executable = |line: &str| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().find_map(executable).context("cargo built no program")
}

fn printed(command: &mut Command) -> Result<String> {
    let outcome = command.output().with_context(|| format!("{command:?} did not start"))?;
    ensure!(outcome.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&outcome.stderr));
    Ok(String::from_utf8(outcome.stdout)?)
}
