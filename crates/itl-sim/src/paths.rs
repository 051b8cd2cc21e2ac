//! Impulse responses for a [`Channel`](crate::Channel), newest sample first.
//!
//! Random taps are Gaussian, and circular if the sample type is complex.

use crate::Pulse;
use crate::channel::MOST_TAPS;
use crate::noise::gaussian;
use crate::samples::{checked_power, with_energy};
use itl_core::{Complex64, Result, Sample, check};
use rand::{Rng, RngExt};
use std::f64::consts::TAU;

/// The mild channel of Kim & Kwon (2009) and Kim (2021).
pub const CH1: [f64; 3] = [0.26, 0.93, 0.26];
/// The moderate channel of Kim & Kwon (2009).
pub const CH2: [f64; 3] = [0.304, 0.903, 0.304];
/// The severe channel of Kim & Kwon (2009). Its spectrum has a null, so no linear equalizer opens it.
pub const CH3: [f64; 3] = [0.407, 0.815, 0.407];

/// A delay profile for [`multipath`]: five taps that are strongest in the middle.
pub const FIVE_TAP_PROFILE: [f64; 5] = [0.125, 0.5, 1.0, 0.5, 0.125];

/// Real `taps` as samples of type `T`, turned by one random angle if `T` is complex.
pub fn with_random_phase<T: Sample>(taps: &[f64], rng: &mut (impl Rng + ?Sized)) -> Vec<T> {
    let turn = if T::IS_COMPLEX { Complex64::cis(rng.random_range(0.0..TAU)) } else { Complex64::ONE };
    taps.iter().map(|tap| (turn * tap).convert()).collect()
}

/// Independent random taps whose powers follow `profile`, scaled to unit energy.
pub fn multipath<T: Sample>(profile: &[f64], rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
    check::within("the number of taps", profile.len(), 1..=MOST_TAPS)?;
    let tap = |&power: &f64| Ok(gaussian::<T>(rng) * checked_power("a power of the profile", power)?.sqrt());
    with_energy(&profile.iter().map(tap).collect::<Result<Vec<_>>>()?, 1.0)
}

/// A random echo path of unit energy, whose amplitude decays as `exp(-3 k / taps)`: by 26 dB over its length.
pub fn echo<T: Sample>(taps: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
    check::within("taps", taps, 1..=MOST_TAPS)?;
    let profile: Vec<f64> = (0..taps).map(|tap| (-6.0 * tap as f64 / taps as f64).exp()).collect();
    multipath(&profile, rng)
}

/// The settings of [`rays`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RaysConfig {
    /// How many rays arrive, all with the same mean power. Default 4.
    pub rays: usize,
    /// The longest delay of a ray, in symbols. Default 3.
    pub spread: usize,
    /// The symbols kept before the earliest possible ray, and after the latest. Default 4.
    pub margin: usize,
    /// The roll-off of the raised-cosine pulse. Default 0.35.
    pub roll_off: f64,
    /// Default 2.
    pub samples_per_symbol: usize,
}

impl Default for RaysConfig {
    fn default() -> Self {
        Self { rays: 4, spread: 3, margin: 4, roll_off: 0.35, samples_per_symbol: 2 }
    }
}

/// A fractionally spaced channel: raised-cosine pulses with random gains, at uniformly random delays.
///
/// Its energy is `samples_per_symbol`, so that [upsampled](crate::upsample) symbols come out at their own power.
pub fn rays<T: Sample>(config: RaysConfig, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
    let pulse = Pulse::raised_cosine(config.roll_off)?;
    let rate = check::within("samples_per_symbol", config.samples_per_symbol, 1..=64)?;
    let spread = check::within("spread", config.spread, 0..=256)?;
    let margin = check::within("margin", config.margin, 0..=256)?;
    let mut taps = vec![Complex64::ZERO; (spread + 2 * margin) * rate + 1];
    for _ in 0..check::within("rays", config.rays, 1..=256)? {
        let (gain, delay) = (gaussian::<T>(rng), margin as f64 + spread as f64 * rng.random::<f64>());
        for (index, tap) in taps.iter_mut().enumerate() {
            *tap += gain * pulse.at(index as f64 / rate as f64 - delay);
        }
    }
    with_energy(&taps, rate as f64)
}
