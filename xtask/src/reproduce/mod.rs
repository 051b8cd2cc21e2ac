//! `cargo xtask reproduce`: every figure, table and claim of the five papers.

mod files;
mod page;
mod papers;
mod report;

use crate::trials::Trials;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use papers::Paper;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// The papers to reproduce [default: all]
    #[arg(value_name = "PAPER")]
    papers: Vec<Paper>,
    /// The folder for the page, the figures and results.json
    #[arg(long, value_name = "DIR", default_value = "target/reproduce")]
    out: PathBuf,
    #[command(flatten)]
    trials: Trials,
}

pub fn run(args: Args) -> Result<()> {
    std::fs::create_dir_all(&args.out).with_context(|| format!("cannot create the folder {}", args.out.display()))?;
    args.trials.start_threads()?;

    let (mut reports, mut surprises) = (Vec::new(), Vec::new());
    for &paper in Paper::value_variants().iter().filter(|paper| args.papers.is_empty() || args.papers.contains(paper)) {
        let start = Instant::now();
        let report = paper.reproduce(&args.trials, None).with_context(|| paper.id())?;
        println!("{}, {:.1} s", report.authors, start.elapsed().as_secs_f64());
        for claim in &report.claims {
            println!("  {:<5}{:<19}{}", claim.id, claim.verdict.words(), claim.statement);
            if !claim.is_as_documented() {
                surprises.push(format!("{} {} (documented: {})", paper.id(), claim.id, claim.documented.words()));
            }
        }
        reports.push((paper.id(), report));
    }
    let page = files::write(&args.out, args.trials.seed, &reports)?;
    println!("\nOpen {}", page.display());
    ensure!(surprises.is_empty(), "verdicts differ from the documented ones: {}", surprises.join(", "));
    Ok(())
}
