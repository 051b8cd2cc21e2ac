use super::{samples::BLOCK, slices::sort};
use crate::estimators::spread::{robust_deviation, standard_deviation};
use crate::estimators::sums::{Gaussian, KernelSum};
use crate::{Error, Result, Samples, Width};
use rustc_hash::FxHashMap;
use std::{f64::consts::SQRT_2, str::FromStr};

/// A rule that chooses a [`Width`] from the data.
///
/// Below, `n` is the number of samples and `d` their dimension. Weights that are all whole numbers count as repeated
/// samples; any others give `n = (Σw)² / Σw²`. One width serves all coordinates, from the root mean square of their
/// spreads, so standardize coordinates whose units differ.
///
/// ```
/// use itl_core::Bandwidth;
///
/// let mut samples: Vec<f64> = (0..2000).map(|index| f64::from(index).sin()).collect();
/// let clean = Bandwidth::Robust.select(&samples)?.as_parzen();
/// samples.push(1e6);
/// assert!((Bandwidth::Robust.select(&samples)?.as_parzen() / clean - 1.0).abs() < 0.01);
/// # Ok::<(), itl_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bandwidth {
    /// Silverman's rule on a spread that outliers cannot move: the smaller of the scaled median absolute deviation and
    /// the deviation of the samples within five of those. Samples at the median, such as digital silence, do not count
    /// towards the former. On rounded data it is at least their step, so that the density has no spike at each value.
    #[default]
    Robust,
    /// A Parzen width of `deviation · (4 / ((2d + 1) n))^(1 / (d + 4))`.
    Silverman,
    /// A Parzen width of `deviation · n^(-1 / (d + 4))`.
    Scott,
    /// The widest local minimum of the least-squares cross-validation score, which suits densities with several modes.
    /// It costs up to a hundred information potentials. Where ties leave the score without a minimum, it is `Robust`.
    CrossValidation,
}

impl Bandwidth {
    /// The width for these samples.
    ///
    /// # Errors
    /// If the samples are empty, not finite, or all equal.
    pub fn select<'a>(self, samples: impl Into<Samples<'a>>) -> Result<Width> {
        self.width(samples.into().checked("the input")?)
    }

    fn width(self, samples: Samples) -> Result<Width> {
        let (count, dimension) = (effective_count(samples), samples.dimension() as f64);
        let robust = matches!(self, Self::Robust | Self::CrossValidation);
        let spread = spread(samples, count, if robust { robust_deviation } else { standard_deviation });
        if spread == 0.0 {
            return Err(Error::NoSpread { name: "the input" });
        }
        let constant = if self == Self::Scott { 1.0 } else { 4.0 / (2.0 * dimension + 1.0) };
        let least = if self == Self::Robust { rounding_step(samples) } else { 0.0 };
        let width = Width::parzen(least.max(spread * (constant / count).powf(1.0 / (dimension + 4.0))))?;
        if self == Self::CrossValidation { cross_validated(samples, count, width) } else { Ok(width) }
    }
}

impl FromStr for Bandwidth {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "robust" => Ok(Self::Robust),
            "silverman" => Ok(Self::Silverman),
            "scott" => Ok(Self::Scott),
            "cross-validation" => Ok(Self::CrossValidation),
            _ => Err(Error::parameter("the rule", name, "robust, silverman, scott or cross-validation")),
        }
    }
}

/// Whether the weights stand for repeated samples. Every large float is a whole number, without being a count.
fn has_counts(samples: Samples) -> bool {
    samples.is_weighted() && samples.given_weights().iter().all(|weight| weight.fract() == 0.0 && *weight < 1e15)
}

/// The coarsest step that a coordinate was rounded to: the median gap between its repeated values, if it has three or
/// more, and they hold most of its samples. Otherwise zero.
fn rounding_step(samples: Samples) -> f64 {
    /// A step above the width leaves some tens of values within a deviation. Far more show at once that there is none.
    const MOST_VALUES: usize = 512;
    let has_counts = has_counts(samples);
    let of_axis = |axis: usize| {
        let mut counts = FxHashMap::<u64, f64>::default();
        for (index, block) in samples.chunks(BLOCK).enumerate() {
            let (coordinates, weights) = (block.coordinates(), block.given_weights());
            let values = coordinates[axis..].iter().step_by(samples.dimension());
            for (value, &weight) in values.zip(weights.iter()).filter(|(_, weight)| **weight > 0.0) {
                *counts.entry((value + 0.0).to_bits().reverse_bits()).or_default() +=
                    if has_counts { weight } else { 1.0 };
            }
            if counts.len() > MOST_VALUES + index * BLOCK / 64 {
                return None;
            }
        }
        let repeated = || counts.iter().filter(|(_, count)| **count > 1.0);
        let mut values: Vec<f64> = repeated().map(|(bits, _)| f64::from_bits(bits.reverse_bits())).collect();
        let is_most = 2.0 * repeated().map(|(_, count)| count).sum::<f64>() > counts.values().sum();
        sort(&mut values);
        let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        sort(&mut gaps);
        (is_most && gaps.len() > 1).then(|| gaps[(gaps.len() - 1) / 2])
    };
    (0..samples.dimension()).filter_map(of_axis).fold(0.0, f64::max)
}

fn effective_count(samples: Samples) -> f64 {
    if !samples.is_weighted() {
        return samples.len() as f64;
    }
    if has_counts(samples) {
        return samples.given_weights().iter().sum();
    }
    samples.total_weight().powi(2) / samples.weights().iter().map(|weight| weight * weight).sum::<f64>()
}

/// The root mean square of the spreads of the coordinates.
fn spread(samples: Samples, count: f64, of_column: fn(Samples) -> f64) -> f64 {
    let (dimension, unbiased) = (samples.dimension(), count / (count - 1.0).max(1.0));
    if dimension == 1 {
        return of_column(samples) * unbiased.sqrt();
    }
    let of_axis = |column: Vec<f64>| of_column(Samples::new(&column).with_weights_of(samples));
    samples.each_column().map(of_axis).fold(0.0, f64::hypot) * (unbiased / dimension as f64).sqrt()
}

/// Narrows the width by factors of √2 until the score rises, and then finds the minimum between the last three.
fn cross_validated(samples: Samples, count: f64, reference: Width) -> Result<Width> {
    // In steps of √2 below the reference: from about six times its width, to a millionth of it.
    const WIDEST: f64 = -5.0;
    const NARROWEST: f64 = 40.0;
    let parzen = |steps: f64| reference.as_parzen() / SQRT_2.powf(steps);
    let mean_kernel = |steps: f64| {
        let kernel = Gaussian { deviation: parzen(steps), ..reference.parzen_kernel(&[]) };
        KernelSum::new(samples, kernel).mean_within()
    };
    // The integral of the squared density less twice its mean at samples left out. Where that is negative, the score is
    // minus the logarithm of its size, which no dimension overflows. Lower is better.
    let score = |steps: f64, pairwise_mean: f64, parzen_mean: f64| {
        let dimension = samples.dimension() as f64;
        let left_out = (count * parzen_mean - 1.0) / (count - 1.0);
        let gain = 2.0 * left_out - pairwise_mean / SQRT_2.powf(dimension);
        if gain > 0.0 { -gain.ln() - steps * dimension * SQRT_2.ln() } else { f64::INFINITY }
    };

    let (mut steps, mut wider_mean, mut best) = (WIDEST, mean_kernel(WIDEST - 1.0)?, f64::INFINITY);
    loop {
        let mean = mean_kernel(steps)?;
        let next = score(steps, wider_mean, mean);
        if next > best {
            break;
        } else if steps >= NARROWEST {
            return Ok(reference);
        }
        (steps, wider_mean, best) = (steps + 1.0, mean, next);
    }
    let (mut centre, mut stride) = (steps - 1.0, 0.5);
    while stride > 0.01 {
        for steps in [centre - stride, centre + stride] {
            let next = score(steps, mean_kernel(steps - 1.0)?, mean_kernel(steps)?);
            if next < best {
                (centre, best) = (steps, next);
                break;
            }
        }
        stride /= 2.0;
    }
    Width::parzen(parzen(centre))
}
