//! Measures and a test of the dependence between paired samples. Weights belong to pairs, and may be given with either
//! input.

use super::progress::Progress;
use crate::estimators::correntropy::Pairs;
use crate::estimators::slices::sum;
use crate::estimators::sums::{Gaussian, KernelSum, MOST_AXES, check_pairs};
use crate::{Divergence, Error, Kernel, Result, Samples, Width, check, parallel};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use std::{borrow::Cow, f64::consts::PI};

/// The correntropy independence measure Γ of Rao et al. (2011): the largest magnitude of the
/// [`parametric_centred_correntropy`](crate::parametric_centred_correntropy), over 38 slopes evenly spaced in angle and
/// offsets from -2 to 2 in steps of 0.5. That grid suits inputs of zero mean and unit variance.
///
/// # Errors
/// As for [`correntropy`](crate::correntropy()).
pub fn independence_measure<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    kernel: impl Into<Kernel>,
) -> Result<f64> {
    let slopes = (1..40).filter(|&angle| angle != 20).map(|angle| (f64::from(angle) * PI / 40.0).tan());
    let lines = slopes.flat_map(|slope| (-4..=4).map(move |halves| (slope, f64::from(halves) / 2.0)));
    Pairs::new(x.into(), y.into(), kernel.into())?.largest_centred(lines).map(f64::abs)
}

/// The measure γ of Rao et al. (2011): the [`independence_measure`] over the slopes 1 and -1 alone, without offset. It
/// costs two centred correntropies instead of 342, but zero does not prove independence.
///
/// # Errors
/// As for [`correntropy`](crate::correntropy()).
pub fn quick_independence_measure<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    kernel: impl Into<Kernel>,
) -> Result<f64> {
    Pairs::new(x.into(), y.into(), kernel.into())?.largest_centred([(1.0, 0.0), (-1.0, 0.0)]).map(f64::abs)
}

/// Quadratic mutual information: the divergences between the joint Parzen density of `x` and `y` and the product of
/// their own. Each variable has its own width, and their dimensions may differ.
///
/// Time is linear while the two have at most three dimensions together, and quadratic above.
///
/// # Errors
/// If an input is empty or not finite, or the two differ in length or weights.
pub fn mutual_information<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    x_width: Width,
    y_width: Width,
) -> Result<Divergence> {
    let joint = Joint::new(x.into(), y.into(), x_width, y_width)?;
    joint.divergence(joint.means(0..joint.len())?)
}

/// The settings of a [`permutation_test`], and of the tests in [`estimate`](crate::estimate).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PermutationConfig {
    /// How many shuffles to compare with, from 1 to a million. The least p-value is `1 / (permutations + 1)`.
    pub permutations: usize,
    /// The seed of the shuffles. One seed gives one result on any number of threads.
    pub seed: u64,
}

impl Default for PermutationConfig {
    fn default() -> Self {
        Self { permutations: 999, seed: 0 }
    }
}

impl PermutationConfig {
    /// That there are at least `least` permutations, and not too many.
    pub(crate) fn check(self, least: usize) -> Result<()> {
        check::within("permutations", self.permutations, least..=1_000_000).map(drop)
    }

    /// The stream of random numbers for the surrogate with this `number`.
    pub(crate) fn stream(self, number: usize) -> u64 {
        self.seed.rotate_left(32) ^ number as u64
    }
}

/// The outcome of a [`permutation_test`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PermutationTest {
    /// The [`mutual_information`] of the pairs as given.
    pub mutual_information: Divergence,
    /// The chance that independent variables would show as much. A small value means dependence.
    pub p_value: f64,
}

/// Tests whether `x` and `y` are independent, by comparing their Euclidean [`mutual_information`] with that of shuffled
/// pairs. It detects dependence of any form.
///
/// The pairs must be independent draws. Neighbours in a time series are not, and make the p-value too small: use
/// [`dependence_test`](crate::estimate::dependence_test) for those.
///
/// ```
/// use itl_core::{Bandwidth, permutation_test};
///
/// let x: Vec<f64> = (0..200).map(|index| f64::from(index).sin()).collect();
/// let y: Vec<f64> = x.iter().map(|x| x * x).collect();
/// let (x_width, y_width) = (Bandwidth::Robust.select(&x)?, Bandwidth::Robust.select(&y)?);
/// assert!(permutation_test(&x, &y, x_width, y_width, Default::default())?.p_value < 0.01);
/// # Ok::<(), itl_core::Error>(())
/// ```
///
/// # Errors
/// As for [`mutual_information`], or if the samples have weights, or the number of permutations is out of range.
pub fn permutation_test<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    x_width: Width,
    y_width: Width,
    config: PermutationConfig,
) -> Result<PermutationTest> {
    permutation_test_with_progress(x.into(), y.into(), [x_width, y_width], config, &|_| {})
}

/// [`permutation_test`], which calls `progress` with the share of its work that is done.
pub fn permutation_test_with_progress(
    x: Samples,
    y: Samples,
    [x_width, y_width]: [Width; 2],
    config: PermutationConfig,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<PermutationTest> {
    config.check(1)?;
    Progress::track(progress, |progress| Joint::new(x, y, x_width, y_width)?.test(config, progress))
}

/// Two variables on the scale of one kernel, with all that does not depend on how their samples are paired.
struct Joint<'a> {
    x: Samples<'a>,
    kernel: Gaussian,
    marginals: [Marginal<'a>; 2],
    /// The share of each pair in the total weight.
    shares: Vec<f64>,
    ln_peak: f64,
}

struct Marginal<'a> {
    dimension: usize,
    coordinates: Cow<'a, [f64]>,
    /// The mean of the kernel between each sample and all others.
    field: Vec<f64>,
}

/// The mean kernel within the joint density, and between that and the product of the marginals.
#[derive(Clone, Copy)]
struct Means {
    joint: f64,
    between: f64,
}

impl<'a> Joint<'a> {
    fn new(x: Samples<'a>, y: Samples<'a>, x_width: Width, y_width: Width) -> Result<Self> {
        let (x, y) = Samples::paired(x, y)?;
        let (x_kernel, y_kernel) = (x_width.pairwise_kernel(&[x, y]), y_width.pairwise_kernel(&[x, y]));
        // The variable with the wider kernel shrinks to fit the narrower one.
        let deviation = x_kernel.deviation.min(y_kernel.deviation);
        let kernel = Gaussian { deviation, tolerance: x_kernel.tolerance.min(y_kernel.tolerance), in_single: false };
        let marginal = |samples: Samples<'a>, own: Gaussian| {
            let (dimension, coordinates) = (samples.dimension(), shrunk(samples, deviation / own.deviation));
            let samples = Samples::rows(&coordinates, dimension).with_weights_of(samples);
            let field = KernelSum::for_field(samples, kernel).field_within()?.at(samples);
            Ok::<_, Error>(Marginal { dimension, coordinates, field })
        };
        let marginals = [marginal(x, x_kernel)?, marginal(y, y_kernel)?];
        let total = x.total_weight();
        let shares = x.weights().iter().map(|weight| weight / total).collect();
        let ln_peak = x_kernel.ln_peak(x.dimension()) + y_kernel.ln_peak(y.dimension());
        Ok(Self { x, kernel, marginals, shares, ln_peak })
    }

    fn len(&self) -> usize {
        self.shares.len()
    }

    /// The means when the samples of `x`, in order, are paired with these of `y`.
    fn means(&self, partners: impl Iterator<Item = usize> + Clone) -> Result<Means> {
        let [x, y] = &self.marginals;
        let dimension = x.dimension + y.dimension;
        let mut pairs = vec![0.0; self.len() * dimension];
        for axis in 0..x.dimension {
            let column = x.coordinates[axis..].iter().step_by(x.dimension);
            pairs[axis..].iter_mut().step_by(dimension).zip(column).for_each(|(slot, value)| *slot = *value);
        }
        for axis in 0..y.dimension {
            let column = partners.clone().map(|partner| y.coordinates[partner * y.dimension + axis]);
            pairs[x.dimension + axis..]
                .iter_mut()
                .step_by(dimension)
                .zip(column)
                .for_each(|(slot, value)| *slot = value);
        }
        let joint =
            KernelSum::new(Samples::rows(&pairs, dimension).with_weights_of(self.x), self.kernel).mean_within()?;
        let products = partners.zip(&x.field).map(|(partner, field)| field * y.field[partner]);
        Ok(Means { joint, between: self.mean(products) })
    }

    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        sum(&values.zip(&self.shares).map(|(value, share)| value * share).collect::<Vec<_>>())
    }

    fn divergence(&self, means: Means) -> Result<Divergence> {
        let product = self.marginals.iter().map(|marginal| self.mean(marginal.field.iter().copied())).product();
        Divergence::new([means.joint, product], means.between.ln(), self.ln_peak)
    }

    fn test(&self, config: PermutationConfig, progress: Progress) -> Result<PermutationTest> {
        if self.x.is_weighted() {
            return Err(Error::unsolvable(
                "a permutation test takes no weights: shuffling would part them from their pairs",
            ));
        }
        let dimension = self.marginals[0].dimension + self.marginals[1].dimension;
        if dimension > MOST_AXES {
            check_pairs((self.len() as f64).powi(2) / 2.0 * config.permutations as f64, dimension)?;
        }
        let observed = self.means(0..self.len())?;
        // The product of the marginals is the same for every pairing. Ties count against dependence, rounded or not.
        let statistic = |means: Means| means.joint - 2.0 * means.between;
        let bar = statistic(observed) - 4.0 * self.kernel.tolerance * observed.joint;
        let reaches_bar = parallel::map(0..config.permutations, |permutation| {
            let mut rng = ChaCha8Rng::seed_from_u64(config.seed);
            rng.set_stream(permutation as u64);
            let mut partners: Vec<usize> = (0..self.len()).collect();
            partners.shuffle(&mut rng);
            let means = self.means(partners.iter().copied())?;
            progress.part((config.permutations as f64).recip()).finish();
            Ok(usize::from(statistic(means) >= bar))
        });
        let as_large = reaches_bar.into_iter().sum::<Result<usize>>()?;
        let p_value = (as_large + 1) as f64 / (config.permutations + 1) as f64;
        Ok(PermutationTest { mutual_information: self.divergence(observed)?, p_value })
    }
}

/// The coordinates times a `factor` of at most one, after a shift that keeps a common offset from costing digits.
fn shrunk(samples: Samples<'_>, factor: f64) -> Cow<'_, [f64]> {
    let mut coordinates = samples.coordinates();
    for axis in (0..samples.dimension()).filter(|_| factor != 1.0) {
        let pilot = samples.pilot(axis);
        let centre = pilot[pilot.len() / 2];
        let column = coordinates.to_mut()[axis..].iter_mut().step_by(samples.dimension());
        column.for_each(|value| *value = (*value - centre).clamp(f64::MIN, f64::MAX) * factor);
    }
    coordinates
}
