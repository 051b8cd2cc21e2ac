mod layouts;
mod names;
mod recipe;

pub use recipe::Modulation;

use crate::{Complex64, Error, Real, Result, Sample, check};
use layouts::gray;
use rand::{Rng, RngExt};
use recipe::{Recipe, least_distance};
use std::f64::consts::TAU;

/// The symbols of a link with their bit labels and probabilities, at unit mean power unless rescaled.
///
/// BPSK is 2-PAM, and QPSK is 4-QAM. Names parse: `bpsk`, `qpsk`, `pam4`, `8-PSK`, `qam32`, `apsk16` and the like.
///
/// ```
/// use itl_core::{Complex64, Constellation};
///
/// let qam = Constellation::qam(16)?;
/// assert!((qam.modulus() - 1.32).abs() < 1e-12);
/// let sent = qam.points()[0b0110];
/// assert_eq!(qam.label(sent + Complex64::new(0.1, -0.1)), 0b0110);
///
/// let shaped = "qam64".parse::<Constellation>()?.shaped(5.0)?;
/// assert!((shaped.entropy() - 5.0).abs() < 1e-9);
/// # Ok::<(), itl_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Recipe", try_from = "Recipe")
)]
pub struct Constellation {
    recipe: Recipe,
    points: Vec<Complex64>,
    probabilities: Vec<f64>,
    distance: f64,
    symmetry: usize,
}

impl Constellation {
    /// Pulse-amplitude modulation with `order` levels: a power of two from 2 to 64.
    pub fn pam(order: usize) -> Result<Self> {
        Recipe::named(Modulation::Pam, order).try_into()
    }

    /// Phase-shift keying with `order` points: a power of two from 2 to 64.
    pub fn psk(order: usize) -> Result<Self> {
        let modulation = match order {
            2 => Modulation::Pam,
            4 => Modulation::Qam,
            _ => Modulation::Psk,
        };
        Recipe::named(modulation, order).try_into()
    }

    /// Quadrature-amplitude modulation: a square with Gray labels for a power of four up to 4096, and a cross for 32,
    /// 128, 512 or 2048 points.
    pub fn qam(order: usize) -> Result<Self> {
        let is_cross = matches!(order, 32 | 128 | 512 | 2048);
        Recipe::named(if is_cross { Modulation::Cross } else { Modulation::Qam }, order).try_into()
    }

    /// DVB-S2's 16-APSK (ring ratio 2.85) or 32-APSK (2.84 and 5.27), with its labels.
    pub fn apsk(order: usize) -> Result<Self> {
        Recipe::named(Modulation::Apsk, order).try_into()
    }

    /// Any 2 to 4096 `points`, brought to unit power. Each has its index as its label.
    ///
    /// # Errors
    /// A point that is repeated or not finite.
    pub fn from_points<T: Sample>(points: &[T]) -> Result<Self> {
        let points: Vec<Complex64> = points.iter().map(|point| point.convert()).collect();
        let order = points.len();
        Recipe { points, ..Recipe::named(Modulation::Custom, order) }.try_into()
    }

    /// The same constellation at another mean power. 4-PAM at power 5 is {-3, -1, 1, 3}.
    pub fn with_power(self, power: f64) -> Result<Self> {
        Recipe { power, ..self.recipe }.try_into()
    }

    /// The same layout with these `probabilities` of its [`points`](Self::points), which need not sum to 1. The points
    /// are rescaled, so that the mean power stays.
    pub fn with_probabilities(self, probabilities: &[f64]) -> Result<Self> {
        check::length("the probabilities", probabilities.len(), self.order())?;
        Recipe { weights: probabilities.to_vec(), ..self.recipe }.try_into()
    }

    /// The same layout with the Maxwell-Boltzmann probabilities, `exp(-ν |s|²)`, whose entropy is `bits`.
    ///
    /// # Errors
    /// More bits than equal probabilities give, or no more than the innermost points give alone.
    pub fn shaped(self, bits: f64) -> Result<Self> {
        let powers: Vec<f64> = self.points.iter().map(Complex64::norm_sqr).collect();
        let peak = powers.iter().copied().fold(0.0, f64::max);
        let weights = |slope: f64| Vec::from_iter(powers.iter().map(|power| (-slope * power / peak).exp()));
        // The steepest slope leaves the outermost point a probability that `with_probabilities` takes.
        let mut slopes = [0.0, 200.0];
        let [most, least] = slopes.map(|slope| entropy(&weights(slope)));
        let is_possible = bits > least + 1e-9 && bits < most + 1e-9;
        check::that("the entropy", bits, is_possible, &format!("above {least:.2} bits and at most {most:.2}"))?;
        for _ in 0..60 {
            let middle = slopes[0].midpoint(slopes[1]);
            slopes[usize::from(entropy(&weights(middle)) < bits)] = middle;
        }
        self.with_probabilities(&weights(slopes[0]))
    }

    /// The same points under other labels: the one now at index `k` gets `labels[k]`.
    ///
    /// # Errors
    /// Labels that are not each number below the order, once.
    pub fn with_labels(self, labels: &[usize]) -> Result<Self> {
        check::length("the labels", labels.len(), self.order())?;
        let mut indices = vec![None; labels.len()];
        for (index, &label) in labels.iter().enumerate() {
            check::within("a label", label, 0..=labels.len() - 1)?;
            check::that("a label", label, indices[label].replace(index).is_none(), "used only once")?;
        }
        let indices = || indices.iter().flatten();
        let points = indices().map(|&index| self.points[index]).collect();
        let weights = indices().filter_map(|&index| self.recipe.weights.get(index).copied()).collect();
        Recipe { modulation: Modulation::Custom, points, weights, ..self.recipe }.try_into()
    }

    /// The layout of the points.
    pub fn modulation(&self) -> Modulation {
        self.recipe.modulation
    }

    /// The points, each at the index of its label.
    pub fn points(&self) -> &[Complex64] {
        &self.points
    }

    /// The probability of each of the [`points`](Self::points).
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// Whether some points are more likely than others.
    pub fn is_shaped(&self) -> bool {
        self.recipe.weights.windows(2).any(|pair| pair[0] != pair[1])
    }

    /// Whether all points lie on the real axis.
    pub fn is_real(&self) -> bool {
        self.points.iter().all(|point| point.im == 0.0)
    }

    /// The number of points.
    pub fn order(&self) -> usize {
        self.points.len()
    }

    /// The bits of a label.
    pub fn bits(&self) -> u32 {
        self.order().next_power_of_two().ilog2()
    }

    /// The bits that one symbol carries.
    pub fn entropy(&self) -> f64 {
        entropy(&self.probabilities)
    }

    /// The mean of `|s|²`.
    pub fn power(&self) -> f64 {
        self.recipe.power
    }

    /// The mean of `function` over the symbols.
    pub fn mean_of<T: Sample<Real = f64>>(&self, function: impl Fn(Complex64) -> T) -> T {
        self.points.iter().zip(&self.probabilities).map(|(&point, &chance)| function(point).scale(chance)).sum()
    }

    /// The mean of `s` to the power `order`.
    pub fn moment(&self, order: u32) -> Complex64 {
        self.mean_of(|point| point.powu(order))
    }

    /// Godard's constant `E|s|⁴ / E|s|²`, which the constant-modulus algorithm aims for.
    pub fn modulus(&self) -> f64 {
        self.mean_of(|point| point.norm_sqr().powi(2)) / self.power()
    }

    /// The least distance between two points.
    pub fn distance(&self) -> f64 {
        self.distance
    }

    /// How many turns, up to 64, map the points onto themselves. No blind receiver can tell them apart.
    pub fn symmetry(&self) -> usize {
        self.symmetry
    }

    /// Refuses a real sample type unless every point is real.
    pub fn check_fits<T: Sample>(&self) -> Result<()> {
        let fits = T::IS_COMPLEX || self.is_real();
        check::that("the modulation", self.modulation(), fits, "PAM when the samples are real").map(drop)
    }

    /// The label of the point nearest to `sample`.
    #[inline]
    pub fn label<T: Sample>(&self, sample: T) -> usize {
        let (re, im, order) = (sample.re().as_f64(), sample.im().as_f64(), self.order());
        let along =
            |value: f64, places: usize| gray(((value / self.distance + places as f64 / 2.0) as usize).min(places - 1));
        match self.modulation() {
            Modulation::Pam => along(re, order),
            Modulation::Psk => gray(((im.atan2(re) / TAU + 1.0) * order as f64 + 0.5) as usize % order),
            Modulation::Qam => {
                let places = 1 << (order.ilog2() / 2);
                along(re, places) * places + along(im, places)
            }
            _ => self.search(Complex64::new(re, im)),
        }
    }

    fn search(&self, sample: Complex64) -> usize {
        // The squared distance less the sample's own square, which could overflow.
        let distance = |point: &Complex64| point.norm_sqr() - 2.0 * (point.re * sample.re + point.im * sample.im);
        let distances = self.points.iter().map(distance).enumerate();
        distances.fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
    }

    /// The point nearest to `sample`.
    #[inline]
    pub fn nearest<T: Sample>(&self, sample: T) -> T {
        self.points[self.label(sample)].convert()
    }

    /// `count` independent symbols.
    ///
    /// # Errors
    /// A real `T` for a constellation that is not real.
    pub fn draw<T: Sample>(&self, count: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
        self.check_fits::<T>()?;
        let last = self.order() - 1;
        if self.order().is_power_of_two() && !self.is_shaped() {
            return Ok((0..count).map(|_| self.points[rng.random::<u32>() as usize & last].convert()).collect());
        }
        let mut bounds = self.probabilities[..last].to_vec();
        (1..last).for_each(|index| bounds[index] += bounds[index - 1]);
        let point = |share: f64| self.points[bounds.partition_point(|&bound| bound <= share)].convert();
        Ok((0..count).map(|_| point(rng.random())).collect())
    }

    /// Whether one part in `turns` of a circle maps each point onto another, but for the rounding of a printed table.
    fn repeats(&self, turns: usize) -> bool {
        let turn = Complex64::cis(TAU / turns as f64);
        self.points.iter().all(|point| (self.nearest(point * turn) - point * turn).norm() < self.distance / 50.0)
    }
}

/// The entropy in bits of probabilities at any scale.
fn entropy(weights: &[f64]) -> f64 {
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| -weight / sum * (weight / sum).log2()).sum()
}

impl TryFrom<Recipe> for Constellation {
    type Error = Error;

    fn try_from(recipe: Recipe) -> Result<Self> {
        check::within("the constellation's power", recipe.power, 1e-12..=1e12)?;
        let (points, probabilities) = (recipe.shape()?, recipe.probabilities()?);
        let distance = match recipe.modulation {
            Modulation::Pam | Modulation::Qam | Modulation::Cross => 2.0,
            _ => least_distance(&points)?,
        };
        let mut made = Self { recipe, points, probabilities, distance, symmetry: 1 };
        let scale = (made.power() / made.mean_of(|point| point.norm_sqr())).sqrt();
        made.points.iter_mut().for_each(|point| *point *= scale);
        made.distance *= scale;
        let peak = made.points.iter().map(Complex64::norm_sqr).fold(0.0, f64::max) / made.power();
        check::within("the constellation's peak power over its mean", peak, 0.0..=1e4)?;
        made.symmetry = match made.modulation() {
            Modulation::Pam => 2,
            Modulation::Psk => made.order(),
            Modulation::Custom => (2..=64).rev().find(|&turns| made.repeats(turns)).unwrap_or(1),
            _ => 4,
        };
        Ok(made)
    }
}

impl From<Constellation> for Recipe {
    fn from(constellation: Constellation) -> Self {
        constellation.recipe
    }
}
