use crate::Source;
use crate::noise::gaussian;
use crate::samples::{checked_power, saturate};
use itl_core::{Complex64, Result, Sample, check};
use rand::Rng;

/// The Gaussian process `x[n] = Σ a[k] x[n-1-k] + e[n]`, at unit power unless rescaled.
///
/// It is stationary from its first sample: no start-up needs to be thrown away.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoregressive {
    /// For each number of past samples up to the order: their best weights, and the deviation that they leave.
    predictors: Vec<(Vec<f64>, f64)>,
    /// Newest first, at unit power.
    past: Vec<Complex64>,
    known: usize,
    deviation: f64,
}

impl Autoregressive {
    /// The process with these coefficients `a`, at most 256. With one, it is the correlation of neighbouring samples.
    ///
    /// # Errors
    /// A pole on or outside the unit circle.
    pub fn new(coefficients: &[f64]) -> Result<Self> {
        let order = check::within("the number of coefficients", coefficients.len(), 0..=256)?;
        // Levinson's recursion, run backwards, gives the shorter predictors and tests stability on the way.
        let mut predictors = vec![(coefficients.to_vec(), 1.0)];
        while let Some((&reflection, rest)) = predictors[0].0.split_last() {
            let allowed = "those of a stable process, with every pole inside the unit circle";
            check::that("coefficients", coefficients, reflection.abs() < 1.0, allowed)?;
            let left = 1.0 - reflection * reflection;
            let shorter = rest.iter().zip(rest.iter().rev()).map(|(own, mirror)| (own + reflection * mirror) / left);
            predictors.insert(0, (shorter.collect(), 1.0));
        }
        for known in 1..=order {
            let reflection = predictors[known].0[known - 1];
            predictors[known].1 = predictors[known - 1].1 * (1.0 - reflection * reflection).sqrt();
        }
        Ok(Self { predictors, past: vec![Complex64::ZERO; order], known: 0, deviation: 1.0 })
    }

    /// The same process at this power.
    pub fn with_power(self, power: f64) -> Result<Self> {
        Ok(Self { deviation: checked_power("power", power)?.sqrt(), ..self })
    }
}

impl Source for Autoregressive {
    #[inline]
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
        let (weights, innovation) = &self.predictors[self.known];
        let fresh = gaussian::<T>(rng) * innovation;
        let sample = weights.iter().zip(&self.past).fold(fresh, |sum, (weight, past)| sum + past * weight);
        self.past.iter_mut().fold(sample, |newer, past| std::mem::replace(past, newer));
        self.known = self.past.len().min(self.known + 1);
        saturate(sample * self.deviation)
    }

    fn power<T: Sample>(&self) -> f64 {
        self.deviation * self.deviation
    }
}
