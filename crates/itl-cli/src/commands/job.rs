//! What every command does around its own work: warnings, timing, the plot, and putting its files in place.

use super::summary::Summary;
use anyhow::{Context, Result};
use itl_cli::formats::{Info, Writer};
use itl_cli::plot::Chart;
use itl_cli::{Draft, Outputs, progress_bar, require};
use itl_core::Sample;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(next_help_heading = "General")]
pub struct JobArgs {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Draw the result to a .png or .svg file
    #[arg(long, global = true, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The most threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub struct Job {
    pub outputs: Outputs,
    is_json: bool,
    /// The plot's file, and whether it is a PNG.
    plot: Option<(Draft, bool)>,
    warnings: Vec<String>,
    computing: Duration,
}

impl Job {
    pub fn start(args: JobArgs) -> Result<Self> {
        if let Some(threads) = args.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
        }
        let outputs = Outputs::default();
        outputs.discard_on_interrupt()?;
        let mut plot = None;
        if let Some(path) = args.plot {
            let ends_in = |extension| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
            require!(ends_in("png") || ends_in("svg"), "the plot {} must end in .png or .svg", path.display());
            plot = Some((outputs.create(&path)?, ends_in("png")));
        }
        Ok(Self { outputs, is_json: args.json, plot, warnings: Vec::new(), computing: Duration::ZERO })
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            eprintln!("warning: {warning}");
            self.warnings.push(warning);
        }
    }

    /// Does `work`, and counts its time as computation.
    pub fn timed<Outcome>(&mut self, work: impl FnOnce() -> Outcome) -> Outcome {
        let start = Instant::now();
        let outcome = work();
        self.computing += start.elapsed();
        outcome
    }

    /// [`timed`](Self::timed), with a spinner for work that cannot tell its progress.
    pub fn awaited<Outcome>(&mut self, label: &str, work: impl FnOnce() -> Outcome) -> Outcome {
        let _spinner = progress_bar(label, None);
        self.timed(work)
    }

    pub fn is_plotting(&self) -> bool {
        self.plot.is_some()
    }

    /// Makes and draws the chart, if one was asked for.
    pub fn plot(&mut self, chart: impl FnOnce() -> Result<Chart>) -> Result<()> {
        let Some((draft, is_png)) = self.plot.take() else { return Ok(()) };
        let chart = chart()?;
        draft.fill(&if is_png { chart.to_png()? } else { chart.to_svg().into_bytes() })
    }

    pub fn create(&self, path: &Path, info: Info) -> Result<Writer> {
        Writer::create(path, info, &self.outputs)
    }

    pub fn close(&mut self, writer: Writer) -> Result<()> {
        writer.finish()?.into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// Writes a whole file of interleaved `samples`.
    pub fn save<T: Sample>(&mut self, path: &Path, info: Info, samples: &[T]) -> Result<()> {
        let mut writer = self.create(path, info)?;
        writer.write(samples)?;
        self.close(writer)
    }

    pub fn finish(self, summary: Summary) -> Result<()> {
        self.outputs.commit()?;
        let summary = summary.key("seconds", self.computing.as_secs_f64()).key("warnings", self.warnings);
        let text = if self.is_json { summary.to_json() } else { summary.to_text() };
        match writeln!(std::io::stdout(), "{text}") {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            printed => printed.context("cannot print the result"),
        }
    }
}
