//! The receiver's settings, and what follows from them.

use super::stages::downconverter::Band;
use super::stages::grid::Grid;
use super::stages::line::LineConfig;
use super::stages::{carrier, cell::CELL, clock, preamble, spans};
use crate::mimo::BlindConfig;
use itl_core::{Constellation, Keying, Result, check};

/// The fewest samples a symbol from which a clock can be recovered. With fewer, the pulse's excess band is aliased.
const FEWEST_SAMPLES: f64 = 1.2;
/// The most samples a symbol. The decimator's filter is this long, over 16.
const MOST_SAMPLES: f64 = 1e6;
/// Above this many samples a symbol the input is decimated, to a little more than [`DECIMATED`].
const DECIMATE_ABOVE: f64 = 48.0;
const DECIMATED: f64 = 16.0;
/// The most samples a symbol that the equalizer takes as they come. More would need more taps than they are worth.
const MOST_RAW: f64 = 8.0;

/// The settings of a [`Receiver`](super::Receiver). Only the first three are usually given.
///
/// The rate, the baud and the carrier share any one unit. With no rate at hand, give the samples a symbol as the rate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct ReceiverConfig {
    /// The samples a second. The default is 1.
    pub sample_rate: f64,
    /// The nominal symbols a second, which may be 2.5% off. The default is 1. It either equals the sample rate, for
    /// symbols that are already on their clock, or is at most five sixths of it.
    pub baud: f64,
    /// The nominal carrier, which may be 0.4 of the baud off. The default is 0. Real samples are a passband if it is
    /// above 0, and otherwise a baseband, whose constellation must be real.
    pub carrier: f64,
    /// How the points are put on the air.
    pub keying: Keying,
    /// The matched filter's excess bandwidth, from 0.05 to 1. The default of 0.5 serves from 0.2 to 1.
    pub roll_off: f64,
    /// The antennas or polarizations, up to 16, whose samples are interleaved. They share one clock and one carrier.
    pub inputs: usize,
    /// The streams to take from them. By default there is one for each input.
    pub streams: Option<usize>,
    /// The equalizer's forward taps, as in [`BlindConfig`]. It has one for each sample of a baseband with up to 8 whole
    /// samples a symbol, and otherwise two to a symbol.
    pub taps: Option<usize>,
    /// Whether the equalizer also undoes an imbalance between I and Q.
    pub widely_linear: bool,
    /// The equalizer's taps on past decisions.
    pub feedback_taps: usize,
    /// The most symbols in which clock and carrier are sought: a power of two from 256 to the default of 4096. The delay
    /// is about 1.5 times this, plus 1700 symbols. Each halving raises the least SNR that serves by about 1.5 dB.
    pub window: usize,
}

impl Default for ReceiverConfig {
    fn default() -> Self {
        Self {
            sample_rate: 1.0,
            baud: 1.0,
            carrier: 0.0,
            keying: Keying::Plain,
            roll_off: 0.5,
            inputs: 1,
            streams: None,
            taps: None,
            widely_linear: false,
            feedback_taps: 0,
            window: 4096,
        }
    }
}

/// The checked settings.
#[derive(Clone, Debug)]
pub struct Design {
    pub constellation: Constellation,
    pub config: ReceiverConfig,
    pub is_complex: bool,
    pub streams: usize,
    pub samples_per_symbol: f64,
    /// Whether the input is such as the equalizer takes by itself.
    pub may_be_synchronized: bool,
    pub decimation: usize,
    /// The downconverter's grid, unless each sample is a symbol.
    pub grid: Option<Grid>,
    pub clock: LineConfig,
    pub carrier: LineConfig,
    pub equalizer: BlindConfig,
}

impl Design {
    pub fn new(constellation: Constellation, config: ReceiverConfig, is_complex: bool) -> Result<Self> {
        let ReceiverConfig {
            sample_rate,
            baud,
            carrier,
            keying,
            inputs,
            taps,
            widely_linear,
            feedback_taps,
            window,
            ..
        } = config;
        let ratio = check::positive("the sample rate", sample_rate)? / check::positive("the baud", baud)?;
        // A baud that was made from the rate gives its samples a symbol back only to within rounding.
        let samples_per_symbol = if (ratio / ratio.round() - 1.0).abs() < 1e-12 { ratio.round() } else { ratio };
        let is_clocked = samples_per_symbol != 1.0;
        let fits = !is_clocked || (FEWEST_SAMPLES..=MOST_SAMPLES).contains(&samples_per_symbol);
        check::that("samples_per_symbol, the sample rate over the baud,", ratio, fits, "1, or from 1.2 to 1000000")?;
        if is_complex {
            check::within("the carrier", carrier, -sample_rate / 2.0..=sample_rate / 2.0)?;
        } else if carrier == 0.0 {
            let is_real = constellation.check_fits::<f32>().is_ok();
            check::that("the carrier", carrier, is_real, "above 0 for real samples, unless the constellation is real")?;
        } else {
            let (lowest, highest) = (baud / 2.0, (sample_rate - baud) / 2.0);
            let allowed =
                format!("from {lowest} to {highest}: a real signal's band lies between 0 and half the sample rate");
            let name = "samples_per_symbol, the sample rate over the baud,";
            check::that(name, ratio, samples_per_symbol >= 2.0, "at least 2 for a real signal on a carrier")?;
            check::that("the carrier", carrier, (lowest..=highest).contains(&carrier), &allowed)?;
        }
        keying.check_fits(&constellation)?;
        check::within("roll_off", config.roll_off, 0.05..=1.0)?;
        check::within("inputs", inputs, 1..=16)?;
        let is_window = window.is_power_of_two() && (256..=4096).contains(&window);
        check::that("window", window, is_window, "a power of two from 256 to 4096")?;
        let is_plain = inputs == 1 && taps.is_none() && !widely_linear && feedback_taps == 0;
        let allowed = "another for several inputs or the equalizer's settings, since OQPSK is not equalized";
        check::that("the keying", keying, keying != Keying::Offset || is_plain, allowed)?;
        check::that("samples_per_symbol", ratio, keying != Keying::Offset || is_clocked, "above 1 for OQPSK")?;

        let decimation =
            if samples_per_symbol > DECIMATE_ABOVE { (samples_per_symbol / DECIMATED) as usize } else { 1 };
        let is_whole = samples_per_symbol.fract() == 0.0 && samples_per_symbol <= MOST_RAW;
        let may_be_synchronized = is_whole && carrier == 0.0 && keying == Keying::Plain;
        let equalized = if may_be_synchronized || !is_clocked { samples_per_symbol as usize } else { 2 };
        Ok(Self {
            config,
            may_be_synchronized,
            is_complex,
            streams: config.streams.unwrap_or(inputs),
            samples_per_symbol,
            decimation,
            grid: is_clocked.then(|| Grid::new(samples_per_symbol / decimation as f64)),
            clock: clock::line_config(window, keying == Keying::Offset),
            carrier: carrier::line_config(&constellation, keying, window, is_clocked),
            equalizer: BlindConfig { samples_per_symbol: equalized, taps, widely_linear, feedback_taps },
            constellation,
        })
    }

    /// Whether there is no carrier, and the symbols are real.
    pub fn is_real(&self) -> bool {
        !self.is_complex && self.config.carrier == 0.0
    }

    pub fn band(&self) -> Band {
        match (self.is_real(), self.is_complex || self.decimation > 1) {
            (true, _) => Band::RealBaseband,
            (false, true) => Band::Complex,
            (false, false) => Band::RealPassband,
        }
    }

    /// The nominal carrier, in cycles a sample.
    pub fn cycles(&self) -> f64 {
        self.config.carrier / self.config.sample_rate
    }

    /// The input samples in a symbol of the grid.
    pub fn grid_samples(&self) -> f64 {
        self.grid.map_or(1.0, |grid| grid.samples_per_symbol() * self.decimation as f64)
    }

    /// Whether more is asked of the equalizer than the direct symbols could show the need for.
    pub fn always_equalizes(&self) -> bool {
        let ReceiverConfig { inputs, taps, widely_linear, feedback_taps, .. } = self.config;
        inputs > 1 || taps.is_some() || widely_linear || feedback_taps > 0
    }

    /// The cycles a symbol that the keying adds to the carrier.
    pub fn keying_turn(&self) -> f64 {
        self.config.keying.turn(1).arg() / std::f64::consts::TAU
    }

    /// The symbols by which the equalizer's middle tap lags its input.
    pub fn usual_lag(&self) -> usize {
        self.equalizer.forward_taps(self.config.inputs) / 2 / self.equalizer.samples_per_symbol
    }

    /// The most symbols by which its output may.
    pub fn most_lag(&self) -> usize {
        2 * self.usual_lag() + 4
    }

    /// The symbols in a call of 1024 samples, for which the work is kept even.
    pub fn symbols_in_a_call(&self) -> usize {
        (1024.0 / self.samples_per_symbol / self.config.inputs as f64).ceil() as usize
    }

    /// The symbols that a span waits for.
    pub fn span_view(&self) -> usize {
        spans::VIEW.max(spans::LONGEST + self.most_lag().max(preamble::PROBE))
    }

    /// The most nominal symbols by which the output lags the repaired input.
    pub fn delay(&self) -> usize {
        let clock = self.grid.map_or(0, |grid| grid.delay() + (self.clock.delay() + 3) * clock::PER_CELL);
        let carrier = if self.is_real() { 0 } else { (self.carrier.delay() + 1) * CELL };
        // The baud may be low, and the grid too.
        (clock + carrier + self.span_view() + 2 * CELL) * 21 / 20
    }
}
