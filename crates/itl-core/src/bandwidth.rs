use crate::{
    Error, Result, Samples, Width,
    sums::{Gaussian, Mass},
};
use std::f64::consts::SQRT_2;

/// The median absolute deviation of a standard normal variable.
const NORMAL_MEDIAN_DEVIATION: f64 = 0.674_489_750_196_081_7;
/// Samples farther from the median than this many robust deviations are outliers.
const OUTLIER_DISTANCE: f64 = 5.0;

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
    /// towards the former.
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
        let spread = spread(samples, count, matches!(self, Self::Robust | Self::CrossValidation));
        if spread == 0.0 {
            return Err(Error::NoSpread { name: "the input" });
        }
        let constant = if self == Self::Scott { 1.0 } else { 4.0 / (2.0 * dimension + 1.0) };
        let width = Width::parzen(spread * (constant / count).powf(1.0 / (dimension + 4.0)))?;
        if self == Self::CrossValidation { cross_validated(samples, count, width) } else { Ok(width) }
    }
}

fn effective_count(samples: Samples) -> f64 {
    if !samples.is_weighted() {
        return samples.len() as f64;
    }
    let given = samples.given_weights();
    // Every large float is a whole number, without being a count.
    if given.iter().all(|weight| weight.fract() == 0.0 && *weight < 1e15) {
        return given.iter().sum();
    }
    samples.total_weight().powi(2) / samples.weights().iter().map(|weight| weight * weight).sum::<f64>()
}

/// The root mean square of the spreads of the coordinates.
fn spread(samples: Samples, count: f64, robust: bool) -> f64 {
    let (coordinates, dimension) = (samples.coordinates(), samples.dimension());
    let weights = samples.is_weighted().then(|| samples.weights());
    let of_axis = |axis: usize| {
        // Halved, so that no difference overflows.
        let values = coordinates[axis..].iter().step_by(dimension).map(|value| value / 2.0);
        2.0 * match &weights {
            None => column_spread(values.collect(), robust),
            Some(weights) => {
                column_spread(values.zip(weights.iter().copied()).filter(|entry| entry.1 > 0.0).collect(), robust)
            }
        }
    };
    let unbiased = count / (count - 1.0).max(1.0);
    (0..dimension).map(of_axis).fold(0.0, f64::hypot) * (unbiased / dimension as f64).sqrt()
}

/// A value, alone or with a weight.
trait Entry: Copy {
    fn value(self) -> f64;
    fn weight(self) -> f64;
    /// The median of `key` over `entries`, which it reorders.
    fn median(entries: &mut [Self], key: impl Fn(f64) -> f64) -> f64;
}

impl Entry for f64 {
    fn value(self) -> f64 {
        self
    }

    fn weight(self) -> f64 {
        1.0
    }

    fn median(entries: &mut [Self], key: impl Fn(f64) -> f64) -> f64 {
        let count = entries.len();
        let (below, upper, _) = entries.select_nth_unstable_by(count / 2, |a, b| key(*a).total_cmp(&key(*b)));
        let lower = below.iter().map(|&value| key(value)).reduce(f64::max).filter(|_| count.is_multiple_of(2));
        key(*upper).midpoint(lower.unwrap_or(key(*upper)))
    }
}

impl Entry for (f64, f64) {
    fn value(self) -> f64 {
        self.0
    }

    fn weight(self) -> f64 {
        self.1
    }

    fn median(entries: &mut [Self], key: impl Fn(f64) -> f64) -> f64 {
        entries.sort_unstable_by(|a, b| key(a.0).total_cmp(&key(b.0)));
        // The slack keeps rounding from deciding whether an even split is one.
        let half = entries.iter().map(|entry| entry.1).sum::<f64>() * (0.5 - 1e-11);
        let halfway = |left: f64, entry: &Self| if left > entry.1 { Ok(left - entry.1) } else { Err(key(entry.0)) };
        let (lower, upper) = (entries.iter().try_fold(half, halfway), entries.iter().try_rfold(half, halfway));
        lower.err().zip(upper.err()).map_or(0.0, |(lower, upper)| lower.midpoint(upper))
    }
}

fn column_spread<E: Entry>(mut entries: Vec<E>, robust: bool) -> f64 {
    if !robust {
        return deviation(&entries, entries[0].value(), f64::INFINITY);
    }
    let median = E::median(&mut entries, |value| value);
    let mut differing = 0;
    for index in 0..entries.len() {
        entries.swap(differing, index);
        differing += usize::from(entries[differing].value() != median);
    }
    if differing == 0 {
        return 0.0;
    }
    let typical = E::median(&mut entries[..differing], |value| (value - median).abs()) / NORMAL_MEDIAN_DEVIATION;
    typical.min(deviation(&entries, median, OUTLIER_DISTANCE * typical))
}

/// The standard deviation of the entries within `radius` of `centre`. It is exactly zero if all equal `centre`.
fn deviation<E: Entry>(entries: &[E], centre: f64, radius: f64) -> f64 {
    let offsets = entries.iter().map(|entry| (entry.value() - centre, entry.weight()));
    let inliers = offsets.filter(|(offset, _)| offset.abs() <= radius);
    let unit = inliers.clone().fold(f64::MIN_POSITIVE, |largest, (offset, _)| largest.max(offset.abs()));
    let scaled = inliers.map(|(offset, weight)| (offset / unit, weight));
    let (sum, total) =
        scaled.clone().fold((0.0, 0.0), |sums, (offset, weight)| (sums.0 + weight * offset, sums.1 + weight));
    let mean = sum / total;
    unit * (scaled.map(|(offset, weight)| weight * (offset - mean).powi(2)).sum::<f64>() / total).sqrt()
}

/// Narrows the width by factors of √2 until the score rises, and then finds the minimum between the last three.
fn cross_validated(samples: Samples, count: f64, reference: Width) -> Result<Width> {
    const WIDEST: f64 = -5.0;
    const NARROWEST: f64 = 40.0;
    let parzen = |steps: f64| reference.as_parzen() / SQRT_2.powf(steps);
    let mean_kernel = |steps: f64| {
        let kernel = Gaussian { deviation: parzen(steps), ..reference.parzen_kernel(&[]) };
        Mass::new(samples, kernel).mean_within()
    };
    // The integral of the squared density less twice its mean at samples left out, as a signed logarithm of sorts:
    // lower is better, and no dimension overflows it.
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
