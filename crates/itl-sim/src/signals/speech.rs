use crate::samples::{standardize, zeros};
use crate::{Density, Source};
use itl_core::{Real, Result, check};
use rand::{Rng, RngExt};
use std::f64::consts::{PI, TAU};

/// A signal with the syllables, pauses and heavy tails of speech at about 8 kHz, with mean 0 and power 1.
///
/// Each syllable lasts 800 to 2400 samples. It is Laplace noise through a resonance at 0.04 to 0.15 cycles per sample,
/// under a squared-sine envelope of random height. One in four is a pause. The excess kurtosis is about 8.
pub fn speech_like<T: Real>(count: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
    check::enough("a speech-like signal", count, 2)?;
    let mut signal = zeros(count)?;
    let mut done = 0;
    while done < count {
        let syllable = syllable(rng)?;
        signal[done..].iter_mut().zip(&syllable).for_each(|(sample, value)| *sample = T::of(*value));
        done += syllable.len();
    }
    standardize(&mut signal)?;
    Ok(signal)
}

fn syllable(rng: &mut (impl Rng + ?Sized)) -> Result<Vec<f64>> {
    const POLE_RADIUS: f64 = 0.9;
    const FLOOR: f64 = 0.02;

    let length = rng.random_range(800..=2400);
    let feedback = 2.0 * POLE_RADIUS * (TAU * rng.random_range(0.04..0.15)).cos();
    let height = if rng.random_bool(0.25) { 0.0 } else { rng.random_range(0.3..1.0) };
    let mut excitation = Density::LAPLACE;
    let mut samples: Vec<f64> = excitation.draw(length, rng)?;
    let (mut last, mut before) = (0.0, 0.0);
    for sample in &mut samples {
        *sample += feedback * last - POLE_RADIUS * POLE_RADIUS * before;
        (last, before) = (*sample, last);
    }
    standardize(&mut samples)?;
    for (time, sample) in samples.iter_mut().enumerate() {
        *sample *= FLOOR + height * (PI * time as f64 / length as f64).sin().powi(2);
    }
    Ok(samples)
}
