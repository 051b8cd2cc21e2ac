//! Fading of each tap, as a sum of rays that arrive from all sides.

use super::fir::Fir;
use crate::TrialRng;
use crate::samples::checked_power;
use itl_core::{Complex64, Result, Sample, check};
use rand::RngExt;
use std::f64::consts::{PI, TAU};

/// Enough that the sum is close to Gaussian.
const RAYS: usize = 32;

#[derive(Clone, Debug)]
pub struct Fading {
    steady: f64,
    taps: Vec<Rays>,
}

#[derive(Clone, Debug)]
struct Rays {
    first: [Complex64; RAYS],
    now: [Complex64; RAYS],
    turns: [Complex64; RAYS],
}

impl Fading {
    pub fn new(taps: usize, doppler: f64, rice_factor: f64, rng: &mut TrialRng) -> Result<Self> {
        check::within("the number of fading taps", taps, 1..=4096)?;
        check::within("doppler", doppler, 0.0..=0.5)?;
        let scattered = 1.0 / (1.0 + checked_power("rice_factor", rice_factor)?);
        let amplitude = (scattered / RAYS as f64).sqrt();
        let rays = |_| {
            let first = [(); RAYS].map(|()| Complex64::from_polar(amplitude, rng.random_range(0.0..TAU)));
            // One ray to a sector: each run then has nearly the right spectrum, and no two taps share a frequency.
            let turns = std::array::from_fn(|sector| {
                let bearing = PI * (sector as f64 + rng.random::<f64>()) / RAYS as f64;
                Complex64::cis(TAU * doppler * bearing.cos())
            });
            Rays { first, now: first, turns }
        };
        Ok(Self { steady: (1.0 - scattered).sqrt(), taps: (0..taps).map(rays).collect() })
    }

    pub fn reset(&mut self) {
        self.taps.iter_mut().for_each(|rays| rays.now = rays.first);
    }

    pub fn run<T: Sample>(&mut self, taps: &[T], line: &mut Fir<T>, samples: &mut [T]) {
        for sample in samples {
            line.push(*sample);
            *sample = T::ZERO;
            for (age, (tap, rays)) in taps.iter().zip(&mut self.taps).enumerate() {
                let gain = rays.now.iter().sum::<Complex64>() + self.steady;
                rays.now.iter_mut().zip(&rays.turns).for_each(|(ray, turn)| *ray *= turn);
                *sample += gain.convert::<T>() * *tap * line.past(age);
            }
        }
    }
}
