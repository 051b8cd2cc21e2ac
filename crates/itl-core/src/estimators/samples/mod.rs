mod points;
mod values;

pub(crate) use points::Points;

use crate::estimators::slices;
use crate::{Error, Real, Result, Sample, check, vectorized};
use std::{borrow::Cow, ops::Range};
use values::Values;

/// The input of an estimator: scalars, complex samples or points, with optional weights. It borrows its data.
///
/// Estimators convert slices, vectors and arrays themselves, so this type is needed only for weights, or for a
/// dimension known at run time. A complex sample is a point with two coordinates.
///
/// ```
/// use itl_core::{Samples, Width, information_potential};
///
/// let width = Width::parzen(0.5)?;
/// let repeated = information_potential(&vec![[0.0, 1.0], [0.0, 1.0], [0.5, 2.0]], width)?;
/// let weighted = Samples::points(&[0.0, 1.0, 0.5, 2.0], 2)?.weighted(&[2.0, 1.0])?;
/// assert!((information_potential(weighted, width)? - repeated).abs() < 1e-12);
/// # Ok::<(), itl_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    values: Values<'a>,
    dimension: usize,
    weights: Option<Values<'a>>,
    /// Weights are read in units of the largest, so that their sums and products stay in range.
    weight_unit: f64,
}

impl<'a> Samples<'a> {
    /// One sample for each of `values`.
    pub fn new<T: Sample>(values: &'a [T]) -> Self {
        Self::rows(values, 1)
    }

    /// Points of `dimension` values each, one after the other.
    ///
    /// # Errors
    /// If `dimension` is zero, or does not divide the number of values.
    pub fn points<T: Sample>(values: &'a [T], dimension: usize) -> Result<Self> {
        check::within("dimension", dimension, 1..=MOST_DIMENSIONS)?;
        check::length("values", values.len(), values.len().next_multiple_of(dimension))?;
        Ok(Self::rows(values, dimension))
    }

    /// The same samples with one weight each. Only the ratios of the weights matter to an estimate.
    ///
    /// # Errors
    /// If the number of weights is wrong, or one is negative, NaN or infinite.
    pub fn weighted<T: Real>(self, weights: &'a [T]) -> Result<Self> {
        check::length("weights", weights.len(), self.len())?;
        let mut weight_unit = 0.0;
        for block in Samples::new(weights).finite("a weight")?.chunks(BLOCK) {
            let [least, greatest] = slices::range(&block.coordinates());
            check::non_negative("a weight", least)?;
            weight_unit = greatest.max(weight_unit);
        }
        Ok(Self { weights: Some(Values::of(weights)), weight_unit, ..self })
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.dimension).unwrap_or(0)
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of real coordinates of each sample.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub(crate) fn rows<T: Sample>(values: &'a [T], length: usize) -> Self {
        let dimension = if T::IS_COMPLEX { 2 * length } else { length };
        Self { values: Values::of(values), dimension, weights: None, weight_unit: 1.0 }
    }

    /// The samples, if there are any, all are finite, and some have weight.
    pub(crate) fn checked(self, name: &'static str) -> Result<Self> {
        check::enough(name, self.len(), 1)?;
        check::that("the largest weight", self.weight_unit, self.weight_unit > 0.0, "above 0")?;
        self.finite(name)
    }

    pub(crate) fn finite(self, name: &'static str) -> Result<Self> {
        if self.values.all_finite() {
            return Ok(self);
        }
        let at = self.coordinates().iter().take_while(|value| value.is_finite()).count();
        let channel = (self.dimension > 1).then_some(at % self.dimension);
        Err(Error::NonFinite { name, sample: at / self.dimension, channel })
    }

    /// That these samples have `dimension` coordinates.
    pub(crate) fn check_dimension(&self, name: &'static str, dimension: usize) -> Result<()> {
        if self.dimension == dimension {
            return Ok(());
        }
        Err(Error::parameter(name, self.dimension, format!("{dimension}, as for the other samples")))
    }

    /// Checks two sets whose samples come in pairs, and gives both the weights that either has.
    pub(crate) fn paired(x: Self, y: Self) -> Result<(Self, Self)> {
        let (x, y) = (x.checked("x")?, y.checked("y")?);
        check::length("y", y.len(), x.len())?;
        if x.is_weighted() && y.is_weighted() && x.weights() != y.weights() {
            return Err(Error::unsolvable("x and y have different weights, but a pair has only one"));
        }
        Ok(if x.is_weighted() { (x, y.with_weights_of(x)) } else { (x.with_weights_of(y), y) })
    }

    pub(crate) fn with_weights_of(self, other: Self) -> Self {
        Self { weights: other.weights, weight_unit: other.weight_unit, ..self }
    }

    pub(crate) fn largest_given_weight(&self) -> f64 {
        self.weight_unit
    }

    pub(crate) fn is_single(&self) -> bool {
        matches!(self.values, Values::Single(_) | Values::ComplexSingle(_))
    }

    pub(crate) fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let values = self.values.slice(range.start * self.dimension..range.end * self.dimension);
        Self { values, weights: self.weights.map(|weights| weights.slice(range)), ..*self }
    }

    pub(crate) fn chunks(self, length: usize) -> impl Iterator<Item = Self> {
        (0..self.len()).step_by(length).map(move |start| self.slice(start..self.len().min(start + length)))
    }

    /// A copy of the samples at these positions.
    pub(crate) fn select(&self, positions: &[usize]) -> Points {
        let (mut coordinates, dimension) = (Vec::with_capacity(positions.len() * self.dimension), self.dimension);
        for start in positions.iter().map(|at| at * dimension) {
            coordinates.extend((start..start + dimension).map(|at| self.values.get(at)));
        }
        let weight = |&at: &usize| self.weights.map_or(1.0, |weights| weights.get(at) / self.weight_unit);
        Points { dimension, coordinates, weights: positions.iter().map(weight).collect() }
    }

    /// `count` values of one coordinate, taken from all over the samples.
    pub(crate) fn scattered(&self, axis: usize, count: usize) -> Vec<f64> {
        // Steps of the golden ratio fall in with no period of the signal.
        let place =
            |step: u64| ((u128::from(step.wrapping_mul(0x9E37_79B9_7F4A_7C15)) * self.len() as u128) >> 64) as usize;
        (0..count as u64).map(|step| self.values.get(place(step) * self.dimension + axis)).collect()
    }

    /// A few [`Self::scattered`] values, sorted.
    pub(crate) fn pilot(&self, axis: usize) -> Vec<f64> {
        let mut values = self.scattered(axis, (self.len() / 256).clamp(7, 63) | 1);
        slices::sort(&mut values);
        values
    }

    /// All coordinates, point after point.
    pub(crate) fn coordinates(&self) -> Cow<'a, [f64]> {
        self.values.widened()
    }

    /// The values of each coordinate in turn.
    pub(crate) fn each_column(&self) -> impl Iterator<Item = Vec<f64>> + use<'a> {
        let (coordinates, dimension) = (self.coordinates(), self.dimension);
        (0..dimension).map(move |axis| coordinates[axis..].iter().step_by(dimension).copied().collect())
    }

    /// The weights as the caller gave them.
    pub(crate) fn given_weights(&self) -> Cow<'a, [f64]> {
        static ONES: [f64; BLOCK] = [1.0; BLOCK];
        let ones = || ONES.get(..self.len()).map_or_else(|| vec![1.0; self.len()].into(), Cow::from);
        self.weights.map_or_else(ones, Values::widened)
    }

    /// The weights in units of the largest.
    pub(crate) fn weights(&self) -> Cow<'a, [f64]> {
        let (given, unit) = (self.given_weights(), self.weight_unit);
        if unit == 1.0 { given } else { vectorized!(_ => given.iter().map(|weight| weight / unit).collect()) }
    }

    /// The sum of [`Self::weights`].
    pub(crate) fn total_weight(&self) -> f64 {
        if !self.is_weighted() {
            return self.len() as f64;
        }
        self.chunks(BLOCK).map(|block| slices::sum(&block.weights())).sum()
    }
}

/// How many samples are converted at a time, so that the copy stays in the first cache.
pub(crate) const BLOCK: usize = 1024;
pub(crate) const MOST_DIMENSIONS: usize = 1 << 20;

impl<'a, T: Sample> From<&'a [T]> for Samples<'a> {
    fn from(values: &'a [T]) -> Self {
        Self::new(values)
    }
}

impl<'a, T: Sample, const DIMENSION: usize> From<&'a [[T; DIMENSION]]> for Samples<'a> {
    fn from(points: &'a [[T; DIMENSION]]) -> Self {
        Self::rows(points.as_flattened(), DIMENSION)
    }
}

impl<'a, T> From<&'a Vec<T>> for Samples<'a>
where
    &'a [T]: Into<Self>,
{
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T, const LENGTH: usize> From<&'a [T; LENGTH]> for Samples<'a>
where
    &'a [T]: Into<Self>,
{
    fn from(values: &'a [T; LENGTH]) -> Self {
        values.as_slice().into()
    }
}
