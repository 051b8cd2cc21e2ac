//! Fading of each tap, as a sum of rays that arrive from all sides.

use crate::TrialRng;
use crate::samples::{checked_power, finite_or_zero};
use itl_core::dsp::simd::Simd;
use itl_core::dsp::{DelayLine, Packed, Planes};
use itl_core::{Complex64, Result, Sample, check, vectorized};
use rand::RngExt;
use std::f64::consts::{PI, TAU};

/// Enough that the sum is close to Gaussian.
const RAYS: usize = 32;
/// The rays of so many taps take 8 MB.
const MOST_TAPS: usize = 4096;

#[derive(Clone, Debug)]
pub struct Fading {
    doppler: f64,
    /// The share of the power that fades.
    scattered: f64,
    rng: TrialRng,
    taps: Vec<Rays>,
}

/// The rays of one tap.
#[derive(Clone, Debug)]
struct Rays {
    first: Vec<Complex64>,
    now: Planes<Complex64>,
    /// What each is multiplied by in one sample.
    turns: Planes<Complex64>,
}

impl Fading {
    /// Fading for no taps yet.
    pub fn new(doppler: f64, rice_factor: f64, rng: TrialRng) -> Result<Self> {
        check::within("doppler", doppler, 0.0..=0.5)?;
        let scattered = 1.0 / (1.0 + checked_power("rice_factor", rice_factor)?);
        Ok(Self { doppler, scattered, rng, taps: Vec::new() })
    }

    /// Draws rays until there are some for each of `taps`.
    pub fn cover(&mut self, taps: usize) -> Result<()> {
        let amplitude = (self.scattered / RAYS as f64).sqrt();
        for _ in self.taps.len()..check::within("the number of fading taps", taps, 1..=MOST_TAPS)? {
            let ray = |sector: usize| {
                // One ray to a sector: each run then has nearly the right spectrum, and no two taps share a frequency.
                let bearing = PI * (sector as f64 + self.rng.random::<f64>()) / RAYS as f64;
                let first = Complex64::from_polar(amplitude, self.rng.random_range(0.0..TAU));
                (first, Complex64::cis(TAU * self.doppler * bearing.cos()))
            };
            let (first, turns): (Vec<_>, Vec<_>) = (0..RAYS).map(ray).unzip();
            self.taps.push(Rays { now: first.clone().into(), first, turns: turns.into() });
        }
        Ok(())
    }

    pub fn reset(&mut self) {
        self.taps.iter_mut().for_each(|rays| rays.now.assign(rays.first.iter().copied()));
    }

    /// The output of the fading `taps` for one more sample.
    pub fn step<T: Sample>(&mut self, taps: &[T], line: &mut DelayLine<T>, sample: T) -> T {
        line.extend(&[sample], finite_or_zero);
        let (steady, past, mut output) = ((1.0 - self.scattered).sqrt(), line.view(), T::ZERO);
        vectorized!(simd => for (age, (tap, rays)) in taps.iter().zip(&mut self.taps).enumerate() {
            output += (rays.step(simd) + steady).convert::<T>() * *tap * past.get(age);
        });
        output
    }
}

impl Rays {
    /// The sum of the rays, which then move on by one sample.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S) -> Complex64 {
        let (mut now, turns, zero) = (self.now.view_mut(), self.turns.view(), Packed::splat(simd, Complex64::ZERO));
        let mut sum = zero;
        for at in Packed::<Complex64, S>::starts(RAYS) {
            let rays = now.view().load(simd, at);
            sum = sum.plus(rays);
            now.store(at, zero.add_product::<false>(rays, turns.load(simd, at)));
        }
        sum.sum()
    }
}
