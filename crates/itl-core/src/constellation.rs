use crate::{Complex64, Real, Result, Sample, check};
use rand::{Rng, RngExt};
use std::f64::consts::TAU;

/// How the points of a [`Constellation`] are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Modulation {
    /// Evenly spaced real levels.
    Pam,
    /// Evenly spaced points on a circle, of which one is real and positive.
    Psk,
    /// A square grid.
    Qam,
}

/// The symbols of a link, with Gray labels, at unit mean power unless rescaled.
///
/// BPSK is 2-PAM, and QPSK is 4-QAM.
///
/// ```
/// use itl_core::{Complex64, Constellation};
///
/// let qam = Constellation::qam(16)?;
/// assert!((qam.modulus() - 1.32).abs() < 1e-12);
/// let sent = qam.points()[0b0110];
/// assert_eq!(qam.label(sent + Complex64::new(0.1, -0.1)), 0b0110);
/// # Ok::<(), itl_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Recipe", try_from = "Recipe")
)]
pub struct Constellation {
    modulation: Modulation,
    power: f64,
    /// Places along one axis, or around the circle.
    places: usize,
    half_distance: f64,
    points: Vec<Complex64>,
}

impl Constellation {
    /// Pulse-amplitude modulation with `order` levels: a power of two from 2 to 64.
    pub fn pam(order: usize) -> Result<Self> {
        Self::new(Modulation::Pam, order, 1.0)
    }

    /// Phase-shift keying with `order` points: a power of two from 2 to 64.
    pub fn psk(order: usize) -> Result<Self> {
        let modulation = match order {
            2 => Modulation::Pam,
            4 => Modulation::Qam,
            _ => Modulation::Psk,
        };
        Self::new(modulation, order, 1.0)
    }

    /// Square quadrature-amplitude modulation with `order` points: a power of four from 4 to 4096.
    pub fn qam(order: usize) -> Result<Self> {
        Self::new(Modulation::Qam, order, 1.0)
    }

    /// The same constellation at another mean power. 4-PAM at power 5 is {-3, -1, 1, 3}.
    pub fn with_power(self, power: f64) -> Result<Self> {
        Self::new(self.modulation, self.order(), power)
    }

    fn new(modulation: Modulation, order: usize, power: f64) -> Result<Self> {
        check::within("the constellation's power", power, 1e-12..=1e12)?;
        let (axes, allowed) = match modulation {
            Modulation::Qam => (2, "a power of four from 4 to 4096"),
            _ => (1, "a power of two from 2 to 64"),
        };
        let places = if axes == 2 { order.isqrt() } else { order };
        let is_valid = places.pow(axes) == order && places.is_power_of_two() && (2..=64).contains(&places);
        check::that("the constellation's order", order, is_valid, allowed)?;

        let count = places as f64;
        let half_distance = match modulation {
            Modulation::Psk => power.sqrt() * (TAU / 2.0 / count).sin(),
            _ => (3.0 * power / (f64::from(axes) * (count * count - 1.0))).sqrt(),
        };
        let level = |place: usize| (2.0 * place as f64 + 1.0 - count) * half_distance;
        let mut points = vec![Complex64::ZERO; order];
        for index in 0..order {
            let (row, place) = (index / places, index % places);
            points[gray(row) * places + gray(place)] = match modulation {
                Modulation::Pam => level(place).into(),
                Modulation::Psk => Complex64::from_polar(power.sqrt(), TAU * place as f64 / count),
                Modulation::Qam => Complex64::new(level(row), level(place)),
            };
        }
        Ok(Self { modulation, power, places, half_distance, points })
    }

    /// The layout of the points.
    pub fn modulation(&self) -> Modulation {
        self.modulation
    }

    /// The points, each at the index of its Gray label.
    pub fn points(&self) -> &[Complex64] {
        &self.points
    }

    /// The number of points.
    pub fn order(&self) -> usize {
        self.points.len()
    }

    /// The bits that one symbol carries.
    pub fn bits(&self) -> u32 {
        self.order().ilog2()
    }

    /// The mean of `|s|²`.
    pub fn power(&self) -> f64 {
        self.power
    }

    /// Godard's constant `E|s|⁴ / E|s|²`, which the constant-modulus algorithm aims for.
    pub fn modulus(&self) -> f64 {
        self.points.iter().map(|point| point.norm_sqr().powi(2)).sum::<f64>() / (self.power * self.order() as f64)
    }

    /// The distance between neighbouring points.
    pub fn distance(&self) -> f64 {
        2.0 * self.half_distance
    }

    /// How many turns map the constellation onto itself. No blind receiver can tell them apart.
    pub fn symmetry(&self) -> usize {
        match self.modulation {
            Modulation::Pam => 2,
            Modulation::Psk => self.order(),
            Modulation::Qam => 4,
        }
    }

    /// Refuses a real sample type unless every point is real.
    pub fn check_fits<T: Sample>(&self) -> Result<()> {
        let fits = T::IS_COMPLEX || self.modulation == Modulation::Pam;
        check::that("the modulation", self.modulation, fits, "PAM when the samples are real").map(drop)
    }

    /// The Gray label of the point nearest to `sample`.
    #[inline]
    pub fn label<T: Sample>(&self, sample: T) -> usize {
        let (re, im) = (sample.re().as_f64(), sample.im().as_f64());
        let count = self.places as f64;
        let along = |value: f64| gray(((value / self.distance() + count / 2.0) as usize).min(self.places - 1));
        match self.modulation {
            Modulation::Pam => along(re),
            Modulation::Psk => gray((im.atan2(re) / TAU * count + count + 0.5) as usize % self.places),
            Modulation::Qam => along(re) * self.places + along(im),
        }
    }

    /// The point nearest to `sample`.
    #[inline]
    pub fn nearest<T: Sample>(&self, sample: T) -> T {
        self.points[self.label(sample)].convert()
    }

    /// `count` independent, equally likely symbols.
    ///
    /// # Errors
    /// A real `T` for a constellation that is not PAM.
    pub fn draw<T: Sample>(&self, count: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
        self.check_fits::<T>()?;
        let last = self.order() - 1;
        Ok((0..count).map(|_| self.points[rng.random::<u32>() as usize & last].convert()).collect())
    }
}

fn gray(place: usize) -> usize {
    place ^ (place >> 1)
}

/// A constellation as it is saved, so that loading goes through the constructor.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Recipe {
    modulation: Modulation,
    order: usize,
    power: f64,
}

#[cfg(feature = "serde")]
impl From<Constellation> for Recipe {
    fn from(constellation: Constellation) -> Self {
        Self { modulation: constellation.modulation, order: constellation.order(), power: constellation.power }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Recipe> for Constellation {
    type Error = crate::Error;

    fn try_from(recipe: Recipe) -> Result<Self> {
        Self::new(recipe.modulation, recipe.order, recipe.power)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assorted() -> impl Iterator<Item = Constellation> {
        let kinds = [
            Constellation::pam(2),
            Constellation::pam(8),
            Constellation::psk(4),
            Constellation::psk(8),
            Constellation::qam(64),
        ];
        kinds.into_iter().map(Result::unwrap)
    }

    #[test]
    fn power_is_one_and_neighbours_differ_in_one_bit() {
        for constellation in assorted() {
            let points = constellation.points();
            assert!((points.iter().map(Complex64::norm_sqr).sum::<f64>() / points.len() as f64 - 1.0).abs() < 1e-12);
            for (label, point) in points.iter().enumerate() {
                let neighbours = (0..points.len())
                    .filter(|&other| ((points[other] - point).norm() - constellation.distance()).abs() < 1e-9);
                assert_eq!(neighbours.map(|other| (other ^ label).count_ones()).max(), Some(1));
            }
        }
    }

    #[test]
    fn the_nearest_point_is_the_one_that_a_search_finds() {
        for constellation in assorted() {
            for step in 1..500 {
                let sample = Complex64::from_polar(f64::from(step) / 250.0, f64::from(step));
                let found =
                    constellation.points().iter().min_by(|a, b| (*a - sample).norm().total_cmp(&(*b - sample).norm()));
                assert_eq!(Some(&constellation.nearest(sample)), found);
            }
        }
    }

    #[test]
    fn an_impossible_order_names_the_possible_ones() {
        let message = Constellation::qam(32).unwrap_err().to_string();
        assert_eq!(message, "the constellation's order is 32, but must be a power of four from 4 to 4096");
        assert!(Constellation::pam(0).is_err() && Constellation::psk(3).is_err());
    }
}
