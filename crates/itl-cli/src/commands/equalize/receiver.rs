//! The default method: the library's whole receiver.

use super::bits::BitFiles;
use super::report::{Outcome, Report};
use super::settings::{Link, Settings};
use crate::commands::stream::Stream;
use crate::commands::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::formats::Info;
use itl_cli::rounded;
use itl_core::Sample;
use itl_equalizers::{Interval, Receiver, Reception};
use serde_json::json;
use std::path::Path;

/// The samples that are received between two writes.
const PIECE: usize = 1 << 14;
/// The stretches that the text lists. The JSON has all.
const LISTED: usize = 10;

pub fn run<T: Sample>(
    settings: &Settings,
    link: Link,
    (output, is_single): (&Path, bool),
    job: &mut Job,
) -> Result<Summary> {
    let mut receiver = Receiver::<T>::new(link.constellation.clone(), link.config)?;
    if let Some(symbols) = &link.training {
        receiver.train(symbols)?;
    }
    let (streams, is_real, has_rate) = (receiver.streams(), receiver.is_real(), link.input.info().rate.is_some());
    let mut writer = job.create(output, Info { is_complex: !is_real, is_single, ..link.info("symbol", streams, 1) })?;
    let mut bit_files = BitFiles::create(settings, &link, streams, job)?;
    let (mut report, mut reception) = (Report::new(&link, streams, job), Reception::default());
    let mut write = |reception: &mut Reception, report: &mut Report, job: &mut Job| -> Result<()> {
        if is_real {
            writer.write(&Vec::from_iter(reception.symbols.iter().map(|symbol| symbol.re)))?;
        } else {
            writer.write(&reception.symbols)?;
        }
        bit_files.iter_mut().try_for_each(|files| files.write(reception, job))?;
        report.add_symbols(&reception.symbols, &reception.intervals);
        reception.clear();
        Ok(())
    };

    let mut received = Stream::<T>::new(link.input).labelled("equalizing");
    while let Some(block) = received.next_block()? {
        report.add_samples(block);
        for piece in block.chunks(PIECE * link.config.inputs) {
            job.timed(|| receiver.process(piece, &mut reception))?;
            write(&mut reception, &mut report, job)?;
        }
    }
    job.timed(|| receiver.flush(&mut reception))?;
    write(&mut reception, &mut report, job)?;
    ensure!(report.symbols > 0, "{} is shorter than one symbol", received.input);
    job.close(writer)?;
    bit_files.map_or(Ok(()), |files| files.close(job))?;

    let Reception { carrier_offset, training_delay, .. } = reception;
    let summary = report.finish(
        &Outcome { is_locked: !report.intervals.is_empty(), carrier_offset, training_delay },
        is_real,
        job,
    )?;
    let slips = Vec::from_iter(report.intervals.windows(2).filter(|pair| pair[1].follows_slip));
    if let Some([first, _]) = slips.first() {
        let more = if slips.len() > 1 { format!(", and {} more times", slips.len() - 1) } else { String::new() };
        job.warn(format!("the lock broke at symbol {}{more}: what follows may have slipped, or be turned", first.end));
    }
    Ok(with_intervals(summary, &report.intervals, has_rate))
}

fn with_intervals(mut summary: Summary, intervals: &[Interval], has_rate: bool) -> Summary {
    let units = if has_rate { ["Bd", "Hz"] } else { ["symbols a sample", "cycles a sample"] };
    for &Interval { start, end, snr_db, baud, carrier, .. } in intervals.iter().take(LISTED) {
        let (baud, carrier) = (rounded(baud), rounded(carrier));
        summary = summary.line(
            "stretch",
            format_args!("{start} to {end}: {snr_db:.1} dB, {baud} {}, carrier {carrier} {}", units[0], units[1]),
        );
    }
    if intervals.len() > LISTED {
        summary = summary.line("", format_args!("and {} more", intervals.len() - LISTED));
    }
    let object = |it: &Interval| {
        json!({
            "start": it.start, "end": it.end, "start_sample": it.start_sample, "end_sample": it.end_sample,
            "snr_db": it.snr_db, "baud": it.baud, "carrier": it.carrier, "follows_slip": it.follows_slip,
        })
    };
    summary.key("intervals", Vec::from_iter(intervals.iter().map(object)))
}
