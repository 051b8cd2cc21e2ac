//! Brings out a foetus's heartbeat from electrodes on its mother's skin.
//!
//! `cargo run --release --example foetal_ecg -- foetal_ecg.dat [foetus.txt]`
//!
//! The input is text: the time in seconds, then one column for each electrode. De Lathauwer's recording in KU Leuven's
//! DaISy database has that form.

use itl_bss::{Ica, Signals};
use std::{error::Error, fs, process::ExitCode};

/// Beats a minute. An adult at rest is slower.
const FOETAL_RATES: std::ops::Range<f64> = 110.0..190.0;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("give the path of the recording, and optionally one for the foetal signal")?;
    let text = fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
    let values = text.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let width = text.lines().next().map_or(0, |line| line.split_whitespace().count());
    let columns = Signals::from_interleaved(&values, width)?.into_channels();
    let recording = Signals::from_channels(&columns[1..])?;

    let model = Ica::default().fit(&recording)?;
    let sources = model.transform(&recording)?.into_channels();
    let interval = columns[0][1] - columns[0][0];
    let pulses: Vec<_> = sources.iter().map(|source| pulse(source, interval)).collect();
    println!("{} after {} iterations\nsource  beats a minute  regularity", model.status(), model.iterations());
    for (index, (rate, regularity)) in pulses.iter().enumerate() {
        println!("{index:>6}  {rate:>14.1}  {regularity:>10.2}");
    }

    let candidates = (0..sources.len()).filter(|&source| FOETAL_RATES.contains(&pulses[source].0));
    let foetus = candidates.max_by(|&one, &other| pulses[one].1.total_cmp(&pulses[other].1));
    let foetus = foetus.ok_or("no source beats at a foetal rate")?;
    println!("The foetus is source {foetus}, at {:.0} beats a minute.", pulses[foetus].0);
    if let Some(path) = arguments.next() {
        fs::write(path, sources[foetus].iter().map(|value| format!("{value}\n")).collect::<String>())?;
    }
    Ok(())
}

/// The rate from 60 to 200 a minute at which a source's power best repeats, and its correlation at that period.
fn pulse(source: &[f64], interval: f64) -> (f64, f64) {
    let power: Vec<f64> = source.iter().map(|value| value * value - 1.0).collect();
    let product = |lag: usize| power.iter().zip(&power[lag..]).map(|(early, late)| early * late).sum::<f64>();
    let rate = |lag: usize| 60.0 / (lag as f64 * interval);
    let lags = (1..power.len()).filter(|&lag| (60.0..=200.0).contains(&rate(lag)));
    let best = lags.map(|lag| (rate(lag), product(lag) / product(0))).max_by(|one, other| one.1.total_cmp(&other.1));
    best.unwrap_or_default()
}
