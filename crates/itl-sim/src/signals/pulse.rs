use crate::Channel;
use crate::samples::{upsample, with_energy};
use itl_core::{Complex64, Result, Sample, check};
use std::f64::consts::{FRAC_PI_4, PI};

/// The pulse that carries a symbol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pulse {
    roll_off: f64,
    is_root: bool,
}

impl Pulse {
    /// The raised cosine with this excess bandwidth, from 0 to 1. It is zero at every other symbol's instant.
    pub fn raised_cosine(roll_off: f64) -> Result<Self> {
        Ok(Self { roll_off: check::within("roll_off", roll_off, 0.0..=1.0)?, is_root: false })
    }

    /// The root raised cosine, which becomes the raised cosine after its matched filter.
    pub fn root_raised_cosine(roll_off: f64) -> Result<Self> {
        Ok(Self { is_root: true, ..Self::raised_cosine(roll_off)? })
    }

    /// The pulse at `time` symbols from its centre.
    pub(crate) fn at(&self, time: f64) -> f64 {
        // As sums of sincs, neither pulse has the 0 / 0 points of its usual formula.
        let (roll_off, excess) = (self.roll_off, self.roll_off * time);
        if self.is_root {
            let edge = |side: f64| sinc(excess + side / 4.0) * (PI * time + side * FRAC_PI_4).cos();
            (1.0 - roll_off) * sinc(time - excess) + roll_off * (edge(1.0) + edge(-1.0))
        } else {
            sinc(time) * FRAC_PI_4 * (sinc(excess + 0.5) + sinc(excess - 0.5))
        }
    }

    /// The `2 delay samples_per_symbol + 1` taps within `delay` symbols of the centre, at unit energy.
    pub fn taps<T: Sample>(&self, samples_per_symbol: usize, delay: usize) -> Result<Vec<T>> {
        let rate = check::within("samples_per_symbol", samples_per_symbol, 1..=1024)? as f64;
        let centre = check::within("delay", delay, 1..=256)? * samples_per_symbol;
        let tap = |index: usize| Complex64::from(self.at((index as f64 - centre as f64) / rate));
        with_energy(&(0..=2 * centre).map(tap).collect::<Vec<_>>(), 1.0)
    }

    /// The waveform of `symbols` through [`taps`](Self::taps), with `samples_per_symbol` samples for each.
    ///
    /// Symbol `k` peaks at sample `(k + delay) samples_per_symbol`. A symbol keeps its energy, so a matched filter
    /// returns it at its own size, and noise of power `N0` a sample gives `Es / N0`.
    pub fn shape<T: Sample>(&self, symbols: &[T], samples_per_symbol: usize, delay: usize) -> Result<Vec<T>> {
        Ok(Channel::fir(&self.taps(samples_per_symbol, delay)?)?.apply(&upsample(symbols, samples_per_symbol)?))
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}
