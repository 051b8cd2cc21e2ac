//! `cargo xtask bench`: our speed beside the peers'. Each area's file lists its cases.

mod case;
mod clock;
mod page;
pub mod peers;
mod summary;
mod tables;

mod command;
mod echo;
mod equalizers;
mod estimators;
mod files;
mod filters;
mod python;
mod receiver;
mod scenes;
mod separation;
mod simulation;

use anyhow::{Context, Result, ensure};
use case::{Case, Row};
use clap::ValueEnum;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// No round starts after this time.
const LONGEST_CASE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(
    after_help = "Peers are installed in target/peers, or in the folder that ITL_PEERS names. ITL_PYTHON is the path of \
                        a Python that already has xtask/peers/python/requirements.txt."
)]
pub struct Args {
    /// What to time [default: all]
    #[arg(value_name = "AREA")]
    areas: Vec<Area>,
    /// Run only the cases whose names contain this text; given twice, both texts
    #[arg(long, value_name = "TEXT")]
    case: Vec<String>,
    /// Run only the peers whose names contain this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    peer: String,
    /// How often the sides take turns, so that a busy moment falls on neither alone
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: usize,
    /// List the cases, and run none
    #[arg(long)]
    list: bool,
    /// Install and build every peer, and run none
    #[arg(long, conflicts_with = "list")]
    install: bool,
    /// A folder of real recordings; without it the cases that need them are left out
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Where the pages and the chart go; `docs` renews the manual's
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    out: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Area {
    Estimators,
    Separation,
    Equalizers,
    Receiver,
    Filters,
    Echo,
    Simulation,
    Files,
    Command,
    Python,
}

impl std::fmt::Display for Area {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(to, "{self:?}")
    }
}

/// The cases of one area, and the rows that they have given so far.
pub struct Bench<'a> {
    args: &'a Args,
    area: Area,
    /// The line of the summary that the next cases belong to.
    feature: String,
    rows: Vec<Row>,
    /// What could not be run, and why.
    left_out: Vec<String>,
}

impl Bench<'_> {
    /// Names the line of the summary for the cases that follow, in a user's words.
    pub fn feature(&mut self, name: impl Into<String>) {
        self.feature = name.into();
    }

    /// Runs `measure` unless the command line leaves this case out, so build the input inside it.
    pub fn case(&mut self, name: impl Into<String>, measure: impl Fn(&mut Case) -> Result<()>) -> Result<()> {
        let name = name.into();
        if !self.args.case.iter().all(|text| contains(&name, text)) {
            return Ok(());
        }
        if self.args.list {
            println!("{:?}: {name}", self.area);
            return Ok(());
        }
        let round = || {
            let mut case = Case::new(&self.feature, &name, &self.args.peer);
            measure(&mut case).map(|()| case).with_context(|| format!("in the case \"{name}\""))
        };
        let (start, mut case) = (Instant::now(), round()?);
        for _ in (1..self.args.rounds).take_while(|_| start.elapsed() < LONGEST_CASE) {
            case.keep_best(&round()?);
        }
        let (rows, left_out) = case.finish()?;
        if self.rows.is_empty() {
            print!("{}", tables::heading(&self.area.to_string()));
        }
        for row in rows {
            print!("{}", tables::line(&row));
            self.rows.push(row);
        }
        self.left_out.extend(left_out);
        Ok(())
    }

    /// The path of a file in the folder of recordings. Without that folder, the report says what was left out.
    pub fn recording(&mut self, name: &str) -> Option<PathBuf> {
        if self.args.data.is_none() {
            self.left_out.push(format!("the cases on {name}: they need --data"));
        }
        self.args.data.as_ref().map(|folder| folder.join(name))
    }
}

fn contains(name: &str, text: &str) -> bool {
    name.to_lowercase().contains(&text.to_lowercase())
}

pub fn run(args: Args) -> Result<()> {
    if args.install {
        return peers::install_all();
    }
    // Otherwise each parallel call would use every core, or pay for a hop to another thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut benches = Vec::new();
    for &area in Area::value_variants().iter().filter(|area| args.areas.is_empty() || args.areas.contains(area)) {
        let mut bench = Bench { args: &args, area, feature: area.to_string(), rows: Vec::new(), left_out: Vec::new() };
        match area {
            Area::Estimators => estimators::run(&mut bench),
            Area::Separation => separation::run(&mut bench),
            Area::Equalizers => equalizers::run(&mut bench),
            Area::Receiver => receiver::run(&mut bench),
            Area::Filters => filters::run(&mut bench),
            Area::Echo => echo::run(&mut bench),
            Area::Simulation => simulation::run(&mut bench),
            Area::Files => files::run(&mut bench),
            Area::Command => command::run(&mut bench),
            Area::Python => python::run(&mut bench),
        }?;
        benches.push(bench);
    }
    if args.list {
        return Ok(());
    }
    report(&benches, &args.out)
}

/// Writes the pages, and fails if a target was missed.
fn report(benches: &[Bench], folder: &Path) -> Result<()> {
    let rows = Vec::from_iter(benches.iter().flat_map(|bench| &bench.rows));
    ensure!(!rows.is_empty(), "no case matches; --list shows them");
    let mut text = tables::facts(&rows, &benches.iter().flat_map(|bench| &bench.left_out).collect());
    print!("{text}");
    for bench in benches.iter().filter(|bench| !bench.rows.is_empty()) {
        text += &tables::heading(&bench.area.to_string());
        text.extend(bench.rows.iter().map(tables::line));
    }
    page::write(&rows, &text, folder)?;
    let misses = rows.iter().filter(|row| row.misses_target()).count();
    ensure!(misses == 0, "{misses} of the targets were missed");
    Ok(())
}
