//! The receiver.

use super::Bench;
use super::case::Case;
use super::peers::{gr_satellites, liquid_symtrack};
use crate::evaluate::receiver::links::Link;
use crate::statistics::{decibels, mean};
use anyhow::Result;
use itl_equalizers::{Complex32, Complex64, Receiver, ReceiverConfig, Reception, Sample, receive};
use itl_sim::trial_rng;
use std::time::Instant;

const SYMBOLS: usize = 200_000;
const MEASURE: &str = "final error, dB";
/// The samples in one call of a real-time user.
pub const CALL: usize = 1024;

pub fn run(bench: &mut Bench) -> Result<()> {
    let off = |link: Link| link.with(|link| (link.clock_error, link.carrier) = (1e-4, 2e-3));
    bench.feature("Receiver, from samples to symbols");
    for (baud, carrier) in [(9600.0, 12e3), (1200.0, 1500.0)] {
        let link = Link { passband: Some(carrier / baud), ..off(Link::new("bpsk", 48e3 / baud, 15.0)?) };
        let config = ReceiverConfig { sample_rate: 48e3, baud, carrier, ..Default::default() };
        bench.case(format!("Receiver, BPSK at {baud} baud in audio at 48 kHz, samples"), |case| {
            let samples: Vec<f32> = capture(&link, (60.0 * baud) as usize)?;
            let reception = case.time(|| Ok(receive(&samples, link.constellation.clone(), config)?))?;
            case.items(samples.len());
            case.accuracy(MEASURE, error(&link, &Vec::from_iter(reception.symbols.iter().map(|symbol| symbol.re))));
            case.against(gr_satellites(&samples, config), 4.0, |symbols| Ok(error(&link, symbols)))
        })?;
    }
    let link = off(Link::new("qpsk", 2.0, 15.0)?);
    bench.case("Receiver, QPSK at 2 samples a symbol, symbols", |case| {
        // liquid-dsp's gain control starts from unit power.
        let samples = Vec::from_iter(capture::<Complex32>(&link, SYMBOLS)?.iter().map(|sample| sample * 2_f32.sqrt()));
        let reception = case.time(|| Ok(receive(&samples, link.constellation.clone(), link.config())?))?;
        case.items(SYMBOLS);
        case.accuracy(MEASURE, error(&link, &reception.symbols));
        case.against(liquid_symtrack(&samples), 3.0, |symbols| Ok(error(&link, symbols)))
    })?;
    for samples_per_symbol in [1.0, 2.0, 8.0, 40.0] {
        for (kind, es_n0_db) in [("16-QAM", 20.0), ("noise", -60.0)] {
            let link = Link::new("qam16", samples_per_symbol, es_n0_db)?;
            bench.case(
                format!("Receiver, the slowest call of {CALL} samples: {kind} at {samples_per_symbol} a symbol"),
                |case| {
                    let (fresh, mut reception) =
                        (|| Receiver::new(link.constellation.clone(), link.config()), Reception::default());
                    slowest_call(case, fresh, &capture(&link, 30_000)?, |receiver, samples| {
                        reception.clear();
                        receiver.process(samples, &mut reception)
                    })
                },
            )?;
        }
    }
    Ok(())
}

fn capture<T: Sample>(link: &Link, symbols: usize) -> Result<Vec<T>> {
    let mut rng = trial_rng(1, 0);
    let sent: Vec<Complex64> = link.constellation.draw(symbols, &mut rng)?;
    Ok(link.transmit(&sent, &mut rng)?)
}

/// The power of the error to the nearest point over 2000 symbols near the end, at the gain that suits PSK best.
fn error<T: Sample>(link: &Link, symbols: &[T]) -> f64 {
    let last = symbols.iter().rev().skip(100).take(2000).map(|symbol| symbol.convert::<Complex64>());
    let along = last.clone().map(|symbol| (symbol * link.constellation.nearest(symbol).conj()).re).sum::<f64>();
    decibels(2000.0 * last.map(|symbol| symbol.norm_sqr()).sum::<f64>() / along.powi(2) - 1.0)
}

/// Holds the slowest `call` on [`CALL`] of `samples` to ten times the mean one, in a stream that starts `fresh`.
///
/// Each call counts with its least time in five runs, which leaves out the machine's own interruptions.
pub fn slowest_call<Stream>(
    case: &mut Case,
    fresh: impl Fn() -> itl_core::Result<Stream>,
    samples: &[Complex32],
    mut call: impl FnMut(&mut Stream, &[Complex32]) -> itl_core::Result<()>,
) -> Result<()> {
    let mut times = vec![f64::MAX; samples.len() / CALL];
    for _ in 0..5 {
        let mut stream = fresh()?;
        for (time, samples) in times.iter_mut().zip(samples.chunks(CALL)) {
            let start = Instant::now();
            call(&mut stream, samples)?;
            *time = time.min(start.elapsed().as_secs_f64());
        }
    }
    case.took(times.iter().copied().fold(0.0, f64::max));
    case.against_time("the mean call", mean(times), 0.1);
    Ok(())
}
