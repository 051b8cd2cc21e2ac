//! What every command does around its own work: warnings, timing, the plot, and putting its files in place.

use super::naming::Formats;
use super::summary::Summary;
use anyhow::{Context, Result};
use itl_cli::formats::{Access, Format, Info, Pipes, ReadOptions, Reader, Writer};
use itl_cli::plot::Chart;
use itl_cli::{Draft, Outputs, Progress, require, tell};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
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
    #[command(flatten)]
    formats: Formats,
}

pub struct Job {
    pub outputs: Outputs,
    formats: Formats,
    pub pipes: Pipes,
    is_json: bool,
    /// The plot's file, and whether it is a PNG.
    plot: Option<(Draft, bool)>,
    warnings: Vec<String>,
    /// Each input, and the note that reading it may bring.
    late_notes: Vec<(PathBuf, Arc<OnceLock<String>>)>,
    computing: Duration,
}

impl Job {
    pub fn start(args: JobArgs) -> Result<Self> {
        if let Some(threads) = args.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
            if threads == 1 { pool.use_current_thread() } else { pool }.build_global()?;
        }
        let mut outputs = Outputs::default();
        outputs.may_use_threads = args.threads != Some(1);
        outputs.discard_on_interrupt()?;
        let mut plot = None;
        if let Some(path) = args.plot {
            let ends_in = |extension| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
            require!(ends_in("png") || ends_in("svg"), "the plot {} must end in .png or .svg", path.display());
            plot = Some((outputs.create(&path)?, ends_in("png")));
        }
        let (formats, pipes) = (args.formats, Pipes::default());
        Ok(Self {
            outputs,
            formats,
            pipes,
            is_json: args.json,
            plot,
            warnings: Vec::new(),
            late_notes: Vec::new(),
            computing: Duration::ZERO,
        })
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            tell(&format!("warning: {warning}"));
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
        let _spinner = Progress::count(label);
        self.timed(work)
    }

    /// [`timed`](Self::timed), with a bar to which `work` reports the share that is done, from 0 to 1.
    pub fn tracked<Outcome>(&mut self, label: &str, work: impl FnOnce(&(dyn Fn(f64) + Sync)) -> Outcome) -> Outcome {
        let progress = Progress::of_shares(label);
        self.timed(|| work(&|share| progress.set_share(share)))
    }

    pub fn is_plotting(&self) -> bool {
        self.plot.is_some()
    }

    /// Makes and draws the chart, if one was asked for.
    pub fn plot(&mut self, chart: impl FnOnce() -> Result<Chart>) -> Result<()> {
        let _spinner = self.is_plotting().then(|| Progress::count("drawing"));
        if self.is_plotting() { self.draw(chart()) } else { Ok(()) }
    }

    fn draw(&mut self, chart: Result<Chart>) -> Result<()> {
        let (chart, Some((draft, is_png))) = (chart?, self.plot.take()) else { return Ok(()) };
        draft.fill(&if is_png { chart.to_png()? } else { chart.to_svg().into_bytes() })
    }

    /// Opens an input, which no output may then replace.
    pub fn open(&mut self, path: &Path, options: ReadOptions, access: Access) -> Result<Reader> {
        let reader = Reader::open_as(self.formats.of_input(path)?, path, options, access, &mut self.pipes)?;
        reader.paths.iter().try_for_each(|path| self.outputs.protect(path))?;
        reader.info.notes.iter().for_each(|note| self.warn(format!("{}: {note}", path.display())));
        self.late_notes.push((path.to_owned(), reader.info.late_note.clone()));
        Ok(reader)
    }

    /// The format in which `path` will be written.
    pub fn format_of(&self, path: &Path) -> Result<Format> {
        self.formats.of_output(path, false)
    }

    pub fn create(&self, path: &Path, info: Info) -> Result<Writer> {
        Writer::create_as(self.formats.of_output(path, info.is_complex)?, path, info, &self.outputs)
    }

    pub fn close(&mut self, writer: Writer) -> Result<()> {
        writer.finish()?.into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    pub fn finish(mut self, summary: Summary) -> Result<()> {
        self.formats.check_used()?;
        for (path, note) in std::mem::take(&mut self.late_notes) {
            note.get().into_iter().for_each(|note| self.warn(format!("{}: {note}", path.display())));
        }
        let is_taken = self.outputs.use_standard_output();
        self.outputs.commit()?;
        let summary = summary.key("seconds", self.computing.as_secs_f64()).key("warnings", self.warnings);
        let text = if self.is_json { summary.to_json() } else { summary.to_text() };
        if is_taken {
            text.lines().for_each(tell);
            return Ok(());
        }
        writeln!(std::io::stdout(), "{text}").context("cannot print the result")
    }
}
