use super::gaussian::{chance, gaussian, quiet_and_struck};
use crate::Source;
use crate::samples::saturate;
use itl_core::{Result, Sample, check};
use rand::Rng;
use rand::distr::{Bernoulli, Distribution};

/// The settings of [`Bursty`] noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BurstyConfig {
    /// The power of the noise that is always there. Default 0.
    pub background_power: f64,
    /// The power that a burst adds. Default 1.
    pub impulse_power: f64,
    /// The mean length of a burst, in samples. Default 10.
    pub mean_burst: f64,
    /// The mean length of the gap between bursts, in samples. Default 990.
    pub mean_gap: f64,
}

impl Default for BurstyConfig {
    fn default() -> Self {
        Self { background_power: 0.0, impulse_power: 1.0, mean_burst: 10.0, mean_gap: 990.0 }
    }
}

/// Gaussian noise whose power follows a two-state Markov chain, so that impulses come in bursts.
///
/// Bursts and gaps have geometric lengths, and the stream is stationary from its first sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Bursty {
    starts_in_burst: Bernoulli,
    /// Whether the next sample is in a burst: after one in a gap, and after one in a burst.
    bursts_next: [Bernoulli; 2],
    deviations: [f64; 2],
    power: f64,
    in_burst: Option<bool>,
}

impl Bursty {
    /// Noise with these settings.
    pub fn new(config: BurstyConfig) -> Result<Self> {
        let burst = check::within("mean_burst", config.mean_burst, 1.0..=1e12)?;
        let gap = check::within("mean_gap", config.mean_gap, 1.0..=1e12)?;
        let share = burst / (burst + gap);
        Ok(Self {
            starts_in_burst: chance("the share of bursts", share)?,
            bursts_next: [chance("1 / mean_gap", 1.0 / gap)?, chance("1 - 1 / mean_burst", 1.0 - 1.0 / burst)?],
            deviations: quiet_and_struck(config.background_power, config.impulse_power)?,
            power: config.background_power + share * config.impulse_power,
            in_burst: None,
        })
    }
}

impl Source for Bursty {
    #[inline]
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
        let bursts = self.in_burst.map_or(self.starts_in_burst, |was| self.bursts_next[usize::from(was)]);
        let in_burst = *self.in_burst.insert(bursts.sample(rng));
        saturate(gaussian::<T>(rng) * self.deviations[usize::from(in_burst)])
    }

    fn power<T: Sample>(&self) -> f64 {
        self.power
    }
}
