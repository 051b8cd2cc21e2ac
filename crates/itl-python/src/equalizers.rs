//! `itl-equalizers`: the receiver and the equalizers.

use crate::arrays::{Any, Scalar, Table, for_dtype, object, streams, vector};
use crate::combination::take_update;
use crate::criteria::{Blind, Points, Recipe, Trained};
use crate::errors::Outcome;
use crate::interrupt::{in_pieces, interruptible};
use crate::object::{Binding, Call};
use crate::settings::Settings;
use itl_core::filter::Criterion;
use itl_equalizers::{BlindEqualizer, Complex32, Complex64, Constellation, Demapper, Equalize, Equalizer};
use itl_equalizers::{EqualizerConfig, Interval, MethodConfig, MimoEqualizer, Receiver, ReceiverConfig, Reception};
use itl_equalizers::{Sample, as_points};
use pyo3::prelude::*;

fn take_constellation(settings: &mut Settings) -> Outcome<Constellation> {
    Ok(settings.take::<Points>("constellation")?.plain()?)
}

/// The points of a constellation, in the order of their labels.
#[pyfunction]
pub fn points<'py>(py: Python<'py>, settings: &str) -> Outcome<Any<'py>> {
    let (constellation, _) = Settings::parse(settings)?.take::<Points>("constellation")?.keyed()?;
    Ok(vector(py, constellation.points().to_vec()))
}

/// The delay, the rotation, the rates of symbol and bit errors, and the EVM.
#[pyfunction]
pub fn score(sent: &Any, equalized: &Any, settings: &str) -> Outcome<(i64, f64, f64, f64, f64)> {
    let (py, constellation) = (sent.py(), take_constellation(&mut Settings::parse(settings)?)?);
    let (sent, equalized) = (Table::<Complex64>::new("sent", sent)?, Table::new("equalized", equalized)?);
    let (sent, equalized) = (sent.of_width(1)?, equalized.of_width(1)?);
    let score = py.detach(|| itl_equalizers::score(&constellation, sent, equalized))?;
    Ok((score.delay, score.rotation, score.symbol_error_rate(), score.bit_error_rate(), score.evm))
}

/// The symbols by a named method, and whether it ended locked.
#[pyfunction]
pub fn equalize<'py>(
    samples: &Any<'py>,
    dtype: &str,
    settings: &str,
    training: &Any<'py>,
) -> Outcome<(Any<'py>, bool)> {
    let mut settings = Settings::parse(settings)?;
    let (constellation, config) = (take_constellation(&mut settings)?, settings.config::<MethodConfig>()?);
    for_dtype!(dtype, T => {
        let mut equalizer = config.build::<T>(&constellation)?;
        if !training.is_none() {
            let points = training_points(training, &constellation, 1)?;
            equalizer.train(&Vec::from_iter(points.iter().map(|point| constellation.nearest(point.convert::<T>()))))?;
        }
        let (py, table) = (samples.py(), Table::<T>::new("samples", samples)?);
        let (samples, mut symbols) = (table.of_width(1)?, Vec::with_capacity(table.rows()));
        interruptible(py, samples.len(), |progress| {
            in_pieces(samples.len(), progress, |frames| equalizer.process(&samples[frames], &mut symbols))
        })?;
        Ok((vector(py, symbols), equalizer.is_locked()))
    })
}

/// The `training` of so many `streams`, at any scale, as points of the constellation.
fn training_points(training: &Any, constellation: &Constellation, streams: usize) -> Outcome<Vec<Complex32>> {
    Ok(as_points(constellation, Table::<Complex64>::new("train", training)?.of_width(streams)?)?)
}

fn process<'py, T: Scalar>(equalizer: &mut (dyn Equalize<T> + Send), samples: &Any<'py>) -> Outcome<Any<'py>> {
    let (py, table) = (samples.py(), Table::<T>::new("samples", samples)?);
    let (samples, mut symbols) = (table.of_width(1)?, Vec::with_capacity(table.rows()));
    py.detach(|| equalizer.process(samples, &mut symbols))?;
    Ok(vector(py, symbols))
}

fn answer<'py, T: Scalar>(equalizer: &mut (dyn Equalize<T> + Send), call: Call<'_, 'py>) -> Outcome<Any<'py>> {
    let py = call.py;
    match call.name {
        "process" => process(equalizer, call.first),
        "train" => call.done(equalizer.train(call.first("symbols")?.of_width(1)?)?),
        "taps" => Ok(vector(py, equalizer.taps().forward)),
        "is_locked" => object(py, equalizer.is_locked()),
        "snr_db" => object(py, equalizer.snr_db()),
        "carrier_offset" => object(py, equalizer.carrier_offset()),
        "training_delay" => object(py, equalizer.training_delay()),
        "freeze" => call.done(equalizer.freeze()),
        "unfreeze" => call.done(equalizer.unfreeze()),
        "reset" => call.done(equalizer.reset()),
        _ => call.unknown(),
    }
}

impl<T: Scalar> Binding for BlindEqualizer<T> {
    fn build(mut settings: Settings) -> Outcome<Self> {
        Ok(Self::new(take_constellation(&mut settings)?, settings.config()?)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        answer(self, call)
    }
}

fn with_criterion<T: Scalar, C: Criterion<T>>(
    mut settings: Settings,
    make: fn(&Recipe) -> itl_core::Result<C>,
) -> Outcome<Equalizer<T, C>> {
    let (constellation, criterion) = (take_constellation(&mut settings)?, make(&settings.take("criterion")?)?);
    let (update, config) = (take_update(&mut settings)?, settings.config::<EqualizerConfig>()?);
    Ok(Equalizer::new(constellation, criterion, EqualizerConfig { update: update.unwrap_or(config.update), ..config })?)
}

impl<T: Scalar> Binding for Equalizer<T, Blind<T>> {
    fn build(settings: Settings) -> Outcome<Self> {
        with_criterion(settings, Recipe::blind)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        answer(self, call)
    }
}

impl<T: Scalar> Binding for Equalizer<T, Trained<T>> {
    fn build(settings: Settings) -> Outcome<Self> {
        with_criterion(settings, Recipe::trained)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        answer(self, call)
    }
}

impl<T: Scalar> Binding for MimoEqualizer<T> {
    fn build(mut settings: Settings) -> Outcome<Self> {
        let (inputs, streams) = (settings.take("inputs")?, settings.take("streams")?);
        Ok(Self::new(take_constellation(&mut settings)?, inputs, streams, settings.config()?)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        match call.name {
            "process" => {
                let table = call.first::<T>("samples")?;
                let (frames, mut symbols) = (table.of_width(self.inputs())?, Vec::new());
                call.py.detach(|| self.process(frames, &mut symbols))?;
                Ok(streams(call.py, symbols, self.streams()))
            }
            "train" => call.done(self.train(call.first("symbols")?.of_width(self.streams())?)?),
            "is_locked" => object(call.py, self.is_locked()),
            "freeze" => call.done(self.freeze()),
            "unfreeze" => call.done(self.unfreeze()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}

fn receiver_config(mut settings: Settings) -> Outcome<(Constellation, ReceiverConfig)> {
    let (constellation, keying) = settings.take::<Points>("constellation")?.keyed()?;
    Ok((constellation, ReceiverConfig { keying, ..settings.config()? }))
}

type Stretch = (u64, u64, u64, u64, f64, f64, f64, bool);

/// The symbols and the stretches.
fn received<'py, T: Scalar>(py: Python<'py>, receiver: &Receiver<T>, reception: Reception) -> (Any<'py>, Vec<Stretch>) {
    let stretch = |it: &Interval| {
        (it.start, it.end, it.start_sample, it.end_sample, it.snr_db, it.baud, it.carrier, it.follows_slip)
    };
    let stretches = reception.intervals.iter().map(stretch).collect();
    if receiver.is_real() {
        let reals = reception.symbols.iter().map(|symbol| symbol.re).collect();
        return (streams(py, reals, receiver.streams()), stretches);
    }
    (streams(py, reception.symbols, receiver.streams()), stretches)
}

impl<T: Scalar> Binding for Receiver<T> {
    fn build(settings: Settings) -> Outcome<Self> {
        let (constellation, config) = receiver_config(settings)?;
        Ok(Self::new(constellation, config)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        let (py, mut reception) = (call.py, Reception::default());
        match call.name {
            "process" => {
                let table = call.first::<T>("samples")?;
                let samples = table.of_width(call.second.extract()?)?;
                py.detach(|| self.process(samples, &mut reception))?;
            }
            "flush" => py.detach(|| self.flush(&mut reception))?,
            "train" => return call.done(self.train(call.first("symbols")?.of_width(self.streams())?)?),
            "delay" => return object(py, self.delay()),
            "is_locked" => return object(py, self.stretch().is_some()),
            "reset" => return call.done(self.reset()),
            _ => return call.unknown(),
        }
        object(py, received(py, self, reception))
    }
}

type Demodulated<'py> = ((Any<'py>, Vec<Stretch>), Option<i64>, Option<(Any<'py>, Any<'py>)>);

/// A whole capture's symbols and stretches, the training's delay, and if `demap` its bits and log-likelihood ratios.
#[pyfunction]
pub fn demodulate<'py>(
    samples: &Any<'py>,
    dtype: &str,
    settings: &str,
    training: &Any<'py>,
    demap: bool,
) -> Outcome<Demodulated<'py>> {
    let (py, (constellation, config)) = (samples.py(), receiver_config(Settings::parse(settings)?)?);
    for_dtype!(dtype, T => {
        let (table, mut reception) = (Table::<T>::new("samples", samples)?, Reception::default());
        let config = ReceiverConfig { inputs: table.columns(), ..config };
        let (mut receiver, samples) = (Receiver::<T>::new(constellation.clone(), config)?, table.values());
        if !training.is_none() {
            receiver.train(&training_points(training, &constellation, receiver.streams())?)?;
        }
        interruptible(py, samples.len(), |progress| {
            let piece = |frames: std::ops::Range<usize>| &samples[frames.start * config.inputs..frames.end * config.inputs];
            in_pieces(samples.len() / config.inputs, progress, |frames| receiver.process(piece(frames), &mut reception))?;
            receiver.flush(&mut reception)
        })?;
        let demapper = demap.then(|| Demapper::new(constellation, config.keying, receiver.streams())).transpose()?;
        let bits = demapper.map(|demapper| demapped(py, demapper, &reception)).transpose()?;
        let delay = reception.training_delay;
        Ok((received(py, &receiver, reception), delay, bits))
    })
}

fn demapped<'py>(py: Python<'py>, mut demapper: Demapper, reception: &Reception) -> Outcome<(Any<'py>, Any<'py>)> {
    let (Reception { symbols, noise, .. }, mut bits, mut llrs) = (reception, Vec::new(), Vec::new());
    py.detach(|| demapper.clone().bits(symbols, noise, &mut bits).and(demapper.llrs(symbols, noise, &mut llrs)))?;
    Ok((vector(py, bits), vector(py, llrs)))
}
