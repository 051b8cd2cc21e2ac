//! The faults of a receiver's oscillator and mixer.

use crate::TrialRng;
use crate::samples::power_ratio;
use itl_core::{Complex64, Result, Sample, check};
use rand::RngExt;
use rand_distr::StandardNormal;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

#[derive(Clone, Debug)]
pub struct FrontEnd {
    carrier: Complex64,
    /// What the offset multiplies the carrier by in one sample.
    turn: Complex64,
    walk: Option<Walk>,
    /// Where a unit of I, and of Q, ends up.
    axes: [Complex64; 2],
}

#[derive(Clone, Debug)]
struct Walk {
    deviation: f64,
    rng: TrialRng,
}

impl Default for FrontEnd {
    fn default() -> Self {
        Self { carrier: Complex64::ONE, turn: Complex64::ONE, walk: None, axes: [Complex64::ONE, Complex64::I] }
    }
}

impl FrontEnd {
    pub fn set_carrier_offset(&mut self, cycles_per_sample: f64) -> Result<()> {
        self.turn = Complex64::cis(TAU * check::within("the carrier offset", cycles_per_sample, -0.5..=0.5)?);
        Ok(())
    }

    pub fn set_phase_noise(&mut self, deviation: f64, rng: TrialRng) -> Result<()> {
        self.walk = Some(Walk { deviation: check::within("the phase noise's deviation", deviation, 0.0..=PI)?, rng });
        Ok(())
    }

    pub fn set_iq_imbalance(&mut self, gain_db: f64, phase: f64) -> Result<()> {
        let gain = power_ratio("gain_db", gain_db)?.powf(0.25);
        let half = check::within("the phase imbalance", phase, -FRAC_PI_2..=FRAC_PI_2)? / 2.0;
        self.axes = [Complex64::from_polar(gain, half), Complex64::I * Complex64::from_polar(1.0 / gain, -half)];
        Ok(())
    }

    pub fn reset(&mut self) {
        self.carrier = Complex64::ONE;
        self.walk.iter_mut().for_each(|walk| walk.rng.set_word_pos(0));
    }

    #[inline]
    pub fn run<T: Sample>(&mut self, samples: &mut [T]) {
        for sample in samples {
            let turned = sample.convert::<Complex64>() * self.carrier;
            *sample = (self.axes[0] * turned.re + self.axes[1] * turned.im).convert();
            let mut turn = self.turn;
            if let Some(Walk { deviation, rng }) = &mut self.walk {
                turn *= Complex64::cis(*deviation * rng.sample::<f64, _>(StandardNormal));
            }
            // The last factor keeps rounding from changing the carrier's size over a long stream.
            self.carrier = self.carrier * turn * (1.5 - 0.5 * self.carrier.norm_sqr());
        }
    }
}
