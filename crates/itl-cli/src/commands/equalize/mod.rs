//! `itl equalize`.

mod methods;
mod training;

use super::input::{Input, InputArgs};
use super::pictures::scatter;
use super::stream::{Meter, Stream, blocks};
use super::{Job, Summary};
use anyhow::Result;
use itl_cli::formats::{Column, Info};
use itl_cli::plot::{Chart, Panel};
use itl_cli::require;
use itl_core::{Complex32, Complex64, Constellation, Modulation, Sample};
use methods::Settings;
use std::path::PathBuf;

/// The last symbols, which are plotted and whose error is reported.
const TAIL: usize = 2000;

#[derive(clap::Args)]
#[command(after_help = "Example:
  itl simulate link -o link.cf32 --constellation qam16 --impulses 0.002
  itl equalize link.cf32 -o symbols.cf32 --constellation qam16 --plot link.png")]
pub struct Args {
    /// The received samples: one complex or real column, or two that are I and Q
    received: PathBuf,
    /// The file for the soft symbols, at unit constellation power
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// A file of the first symbols sent; their delay is found
    #[arg(long, value_name = "SENT")]
    train: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    args.settings.check(args.train.is_some())?;
    let input = args.input.open(&args.received, job)?;
    let is_complex = input.is_one_complex_signal(true)?;
    let is_pam = args.settings.constellation.modulation() == Modulation::Pam;
    require!(is_complex || is_pam, "{input} is real, so its constellation must be bpsk or pam");
    match (is_complex, input.is_single(args.input.precision)) {
        (false, false) => equalize::<f64>(args, input, job),
        (false, true) => equalize::<f32>(args, input, job),
        (true, false) => equalize::<Complex64>(args, input, job),
        (true, true) => equalize::<Complex32>(args, input, job),
    }
}

fn equalize<T: Sample>(args: &Args, input: Input, job: &mut Job) -> Result<Summary> {
    let Settings { constellation, sps, .. } = &args.settings;
    let mut equalizer = args.settings.build::<T>()?;
    if let Some(path) = &args.train {
        equalizer.train(&training::read(path, args.input.read, constellation, job)?)?;
    }
    let (total, rate) = (input.info().frames / sps, input.info().rate.map(|rate| rate / *sps as f64));
    anyhow::ensure!(total > 0, "{input} is shorter than one symbol");
    let info = Info { columns: vec![Column::named("symbol")], frames: total, rate, ..input.output_info::<T>() };
    let mut writer = job.create(&args.output, info)?;

    let (mut received, mut symbols, mut tail) = (Stream::<T>::new(input), Vec::new(), Vec::<T>::new());
    let mut learning = job.is_plotting().then(|| Meter::new(total));
    for range in blocks("equalizing", received.len()) {
        let still_to_come = total - range.end / sps;
        let block = received.read(range)?;
        symbols.clear();
        job.timed(|| equalizer.process(block, &mut symbols))?;
        writer.write(&symbols)?;
        tail.extend(&symbols[symbols.len().saturating_sub(TAIL.saturating_sub(still_to_come))..]);
        if let Some(learning) = &mut learning {
            learning.add(&errors(&symbols, constellation));
        }
    }
    job.close(writer)?;

    if let Some(learning) = learning {
        let end = received.len();
        let before = scatter("Received", received.read(end.saturating_sub(TAIL)..end)?);
        let curve = Panel::new("symbol", "error (dB)").title("Learning curve: distance to the nearest point");
        let curve = curve.with(learning.curve("", learning.powers(), None));
        job.plot(|| Ok(Chart::grid(2, [before, scatter("Equalized", &tail), curve])))?;
    }
    if !equalizer.is_locked() {
        job.warn("there is no lock at the end: check --constellation and --sps, or try --train, --widely-linear or more --taps");
    }
    let mut tail_error = Meter::new(tail.len());
    tail_error.add(&errors(&tail, constellation));
    let mut summary = Summary::default()
        .key("locked", equalizer.is_locked())
        .line("locked", if equalizer.is_locked() { "yes" } else { "no" })
        .key("symbols", total)
        .line("symbols", total)
        .number(
            "evm",
            "EVM",
            tail_error.power().sqrt(),
            &format!("(to the nearest point, over the last {})", tail.len()),
        )
        .number("carrier_offset", "carrier offset", equalizer.carrier_offset(), "cycles a symbol");
    match equalizer.training_delay() {
        Some(delay) => summary = summary.key("delay", delay).line("delay", format_args!("{delay} symbols")),
        None if args.train.is_some() => job.warn("the training symbols were not found in the signal"),
        None => {}
    }
    Ok(summary)
}

fn errors<T: Sample>(symbols: &[T], constellation: &Constellation) -> Vec<T> {
    symbols.iter().map(|&symbol| symbol - constellation.nearest(symbol)).collect()
}
