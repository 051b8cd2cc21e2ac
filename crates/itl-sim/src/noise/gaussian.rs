//! Gaussian noise, and the laws that draw a new power for each Gaussian sample.

use crate::Source;
use crate::samples::{checked_power, saturate};
use itl_core::{Complex64, Error, Result, Sample, check};
use rand::distr::{Bernoulli, Distribution, weighted::WeightedIndex};
use rand::{Rng, RngExt};
use rand_distr::{Poisson, StandardNormal};
use std::f64::consts::FRAC_1_SQRT_2;

/// A Gaussian draw of unit power: circular if `T` is complex, and with no imaginary part otherwise.
#[inline]
pub(crate) fn gaussian<T: Sample>(rng: &mut (impl Rng + ?Sized)) -> Complex64 {
    let re = rng.sample(StandardNormal);
    if T::IS_COMPLEX { Complex64::new(re, rng.sample(StandardNormal)) * FRAC_1_SQRT_2 } else { re.into() }
}

pub(super) fn chance(name: &'static str, probability: f64) -> Result<Bernoulli> {
    Bernoulli::new(probability).map_err(|_| Error::parameter(name, probability, "from 0.0 to 1.0"))
}

/// Makes a law with a field `power` and a method `deviation(rng)` a [`Distribution`] and a [`Source`].
macro_rules! conditionally_gaussian {
    ($($law:ty),*) => {$(
        impl<T: Sample> Distribution<T> for $law {
            #[inline]
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
                let deviation = self.deviation(rng);
                saturate(gaussian::<T>(rng) * deviation)
            }
        }

        impl Source for $law {
            #[inline]
            fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
                self.sample(rng)
            }

            fn power<T: Sample>(&self) -> f64 {
                self.power
            }
        }
    )*};
}

conditionally_gaussian!(Gaussian, BernoulliGaussian, GaussianMixture, MiddletonClassA);

/// White Gaussian noise. A complex sample is circular, with half the power in each part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    power: f64,
    deviation: f64,
}

impl Gaussian {
    /// Noise of this power, which is the variance.
    pub fn new(power: f64) -> Result<Self> {
        Ok(Self { power: checked_power("power", power)?, deviation: power.sqrt() })
    }

    #[inline]
    fn deviation(&self, _: &mut (impl Rng + ?Sized)) -> f64 {
        self.deviation
    }
}

impl Default for Gaussian {
    /// Noise of unit power.
    fn default() -> Self {
        Self { power: 1.0, deviation: 1.0 }
    }
}

/// Gaussian impulses that strike single samples at random, on top of a Gaussian background.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BernoulliGaussian {
    strikes: Bernoulli,
    /// Without an impulse, and with one.
    deviations: [f64; 2],
    power: f64,
}

impl BernoulliGaussian {
    /// Noise of `background_power`, which may be 0, plus with `probability` an impulse of `impulse_power`.
    pub fn new(background_power: f64, probability: f64, impulse_power: f64) -> Result<Self> {
        Ok(Self {
            strikes: chance("probability", probability)?,
            deviations: quiet_and_struck(background_power, impulse_power)?,
            power: background_power + probability * impulse_power,
        })
    }

    #[inline]
    fn deviation(&self, rng: &mut (impl Rng + ?Sized)) -> f64 {
        self.deviations[usize::from(self.strikes.sample(rng))]
    }
}

/// The deviations of the background alone, and with an impulse on top.
pub(super) fn quiet_and_struck(background_power: f64, impulse_power: f64) -> Result<[f64; 2]> {
    let quiet = checked_power("background_power", background_power)?;
    Ok([quiet, quiet + checked_power("impulse_power", impulse_power)?].map(f64::sqrt))
}

/// A mixture of Gaussian noises with zero mean.
#[derive(Clone, Debug, PartialEq)]
pub struct GaussianMixture {
    choice: WeightedIndex<f64>,
    deviations: Vec<f64>,
    power: f64,
}

impl GaussianMixture {
    /// The mixture of these `(weight, power)` components. The weights need not sum to 1.
    pub fn new(components: &[(f64, f64)]) -> Result<Self> {
        let (mut total, mut weighted) = (0.0, 0.0);
        for &(weight, power) in components {
            total += checked_power("a component's weight", weight)?;
            weighted += weight * checked_power("a component's power", power)?;
        }
        let choice = WeightedIndex::new(components.iter().map(|(weight, _)| weight))
            .map_err(|_| Error::parameter("the sum of the weights", total, "above 0"))?;
        let deviations = components.iter().map(|(_, power)| power.sqrt()).collect();
        Ok(Self { choice, deviations, power: weighted / total })
    }

    #[inline]
    fn deviation(&self, rng: &mut (impl Rng + ?Sized)) -> f64 {
        self.deviations[self.choice.sample(rng)]
    }
}

/// Middleton's class A noise: a Poisson number of Gaussian impulses overlap each sample of a Gaussian background.
///
/// With `m` impulses a sample has power `power (m / A + Γ) / (1 + Γ)`, where `A` is the mean of `m`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MiddletonClassA {
    impulses: Poisson<f64>,
    background_power: f64,
    impulse_power: f64,
    power: f64,
}

impl MiddletonClassA {
    /// Noise with the impulsive index `A` (smaller is more impulsive), the ratio `Γ` of Gaussian to impulsive power,
    /// and the total `power`.
    pub fn new(impulsive_index: f64, gaussian_ratio: f64, power: f64) -> Result<Self> {
        check::within("impulsive_index", impulsive_index, 1e-12..=1e12)?;
        let impulsive = checked_power("power", power)? / (1.0 + checked_power("gaussian_ratio", gaussian_ratio)?);
        Ok(Self {
            impulses: Poisson::new(impulsive_index).expect("the index is in range"),
            background_power: impulsive * gaussian_ratio,
            impulse_power: impulsive / impulsive_index,
            power,
        })
    }

    #[inline]
    fn deviation(&self, rng: &mut (impl Rng + ?Sized)) -> f64 {
        (self.background_power + self.impulses.sample(rng) * self.impulse_power).sqrt()
    }
}
