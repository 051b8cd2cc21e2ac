//! What every method reports.

use super::picture::Picture;
use super::settings::Link;
use crate::commands::stream::{Meter, Tail};
use crate::commands::{Job, Summary};
use anyhow::Result;
use itl_core::{Complex32, Constellation, Keying, Sample};
use itl_equalizers::Interval;

/// The symbols that are plotted, and whose error is reported.
const SHOWN: usize = 2000;
/// The symbols that are kept, among which those of a stretch are still found when its end is known.
const KEPT: usize = 1 << 15;

/// How a run ended.
pub struct Outcome {
    pub is_locked: bool,
    pub carrier_offset: f64,
    pub training_delay: Option<i64>,
}

pub struct Report {
    constellation: Constellation,
    keying: Keying,
    streams: usize,
    is_trained: bool,
    picture: Option<Picture>,
    /// The symbols of each stream so far, and the latest of the first stream.
    pub symbols: usize,
    recent: Tail<Complex32>,
    /// The index of the first symbol shown, and those symbols.
    shown: Option<(usize, Vec<Complex32>)>,
    pub intervals: Vec<Interval>,
}

impl Report {
    pub fn new(link: &Link, streams: usize, job: &Job) -> Self {
        Self {
            constellation: link.constellation.clone(),
            keying: link.config.keying,
            streams,
            is_trained: link.training.is_some(),
            picture: job
                .is_plotting()
                .then(|| Picture::new(link.config, link.input.info().rate.is_some(), link.input.is_complex())),
            symbols: 0,
            recent: Tail::new(KEPT),
            shown: None,
            intervals: Vec::new(),
        }
    }

    pub fn add_samples<T: Sample>(&mut self, samples: &[T]) {
        self.picture.iter_mut().for_each(|picture| picture.add(samples));
    }

    /// Takes symbols, and the stretches that ended among or before them.
    pub fn add_symbols<T: Sample>(&mut self, symbols: &[T], intervals: &[Interval]) {
        let first: Vec<Complex32> = match self.streams {
            1 => symbols.iter().map(|symbol| symbol.convert()).collect(),
            streams => symbols.iter().step_by(streams).map(|symbol| symbol.convert()).collect(),
        };
        if let Some(errors) = self.picture.is_some().then(|| self.errors(self.symbols, &first)) {
            self.picture.iter_mut().for_each(|picture| picture.errors.add(&errors));
        }
        self.recent.add(&first);
        self.symbols += first.len();
        self.intervals.extend(intervals);
        let latest = intervals.last().map(|last| self.last_of(last.start as usize, last.end as usize));
        self.shown = latest.filter(|(_, symbols)| !symbols.is_empty()).or(self.shown.take());
    }

    fn last_of(&self, start: usize, end: usize) -> (usize, Vec<Complex32>) {
        let oldest = self.symbols - self.recent.samples().len();
        let start = start.max(end.saturating_sub(SHOWN)).max(oldest);
        (start, self.recent.samples()[start - oldest..end.max(start) - oldest].to_vec())
    }

    fn errors(&self, first: usize, symbols: &[Complex32]) -> Vec<Complex32> {
        let upright = (first as u64..)
            .zip(symbols)
            .map(|(at, symbol)| symbol * self.keying.turn(at).conj().convert::<Complex32>());
        upright.map(|symbol| symbol - self.constellation.nearest(symbol)).collect()
    }

    /// Plots, warns, and begins the summary.
    pub fn finish(&mut self, outcome: &Outcome, is_real: bool, job: &mut Job) -> Result<Summary> {
        let (first, shown) = self.shown.take().unwrap_or_else(|| self.last_of(0, self.symbols));
        if let Some(picture) = &self.picture {
            let real = Vec::from_iter(shown.iter().map(|symbol| symbol.re));
            job.plot(|| {
                Ok(if is_real { picture.chart(&real, &self.intervals) } else { picture.chart(&shown, &self.intervals) })
            })?;
        }
        if !outcome.is_locked {
            job.warn("there is no lock: check --constellation, --sps or --baud, and --carrier, or try --train, --widely-linear or more --taps");
        }
        let mut error = Meter::default();
        error.add(&self.errors(first, &shown));
        let which = if self.intervals.is_empty() { "" } else { " locked" };
        let summary = Summary::default()
            .key("locked", outcome.is_locked)
            .line("locked", if outcome.is_locked { "yes" } else { "no" })
            .key("symbols", self.symbols)
            .line("symbols", self.symbols)
            .number(
                "evm",
                "EVM",
                error.power().sqrt(),
                &format!("(to the nearest point, over the last {}{which})", shown.len()),
            )
            .number("carrier_offset", "carrier offset", outcome.carrier_offset, "cycles a symbol");
        if self.is_trained && outcome.training_delay.is_none() {
            job.warn("the training symbols were not found in the signal");
        }
        Ok(outcome
            .training_delay
            .into_iter()
            .fold(summary, |summary, delay| summary.key("delay", delay).line("delay", format_args!("{delay} symbols"))))
    }
}
