use crate::Source;
use itl_core::{Complex64, Error, Result, Sample};
use rand::distr::Distribution;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use std::f64::consts::FRAC_1_SQRT_2;

/// One of the 18 densities with which Bach and Jordan (2002) test source separation, with mean 0 and variance 1.
///
/// The parts of a complex sample are independent draws, each at half the power.
///
/// | Letters | Density |
/// |---|---|
/// | a, d | Student's t with 3 and 5 degrees of freedom |
/// | b, c, e | Laplace, uniform, exponential |
/// | f | Two Laplace components |
/// | g to i, j to l | Two Gaussian components: symmetric, and not |
/// | m to o, p to r | Four Gaussian components: symmetric, and not |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Density(Shape);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Student(u8),
    Laplace,
    Uniform,
    Exponential,
    TwoLaplace,
    /// The weight, mean and deviation of each component.
    Gaussians(&'static [[f64; 3]]),
}

impl Density {
    /// The Laplace density, b: the usual stand-in for speech.
    pub const LAPLACE: Self = Self(Shape::Laplace);
    /// The uniform density, c.
    pub const UNIFORM: Self = Self(Shape::Uniform);

    /// The densities a to r, in order.
    pub const BACH_JORDAN: [Self; 18] = [
        Self(Shape::Student(3)),
        Self::LAPLACE,
        Self::UNIFORM,
        Self(Shape::Student(5)),
        Self(Shape::Exponential),
        Self(Shape::TwoLaplace),
        Self(Shape::Gaussians(&[[1.0, -0.5, 0.15], [1.0, 0.5, 0.15]])),
        Self(Shape::Gaussians(&[[1.0, -0.5, 0.4], [1.0, 0.5, 0.4]])),
        Self(Shape::Gaussians(&[[1.0, -0.5, 0.5], [1.0, 0.5, 0.5]])),
        Self(Shape::Gaussians(&[[1.0, -0.5, 0.15], [3.0, 0.5, 0.15]])),
        Self(Shape::Gaussians(&[[1.0, -0.7, 0.4], [2.0, 0.5, 0.4]])),
        Self(Shape::Gaussians(&[[1.0, -0.7, 0.5], [2.0, 0.5, 0.5]])),
        Self(Shape::Gaussians(&[[1.0, -1.0, 0.16], [2.0, -0.33, 0.16], [2.0, 0.33, 0.16], [1.0, 1.0, 0.16]])),
        Self(Shape::Gaussians(&[[1.0, -1.0, 0.2], [2.0, -0.2, 0.3], [2.0, 0.2, 0.3], [1.0, 1.0, 0.2]])),
        Self(Shape::Gaussians(&[[1.0, -0.7, 0.2], [2.0, -0.2, 0.3], [2.0, 0.2, 0.3], [1.0, 0.7, 0.2]])),
        Self(Shape::Gaussians(&[[1.0, -1.0, 0.2], [1.0, 0.3, 0.2], [2.0, -0.3, 0.2], [1.0, 1.1, 0.2]])),
        Self(Shape::Gaussians(&[[1.0, -1.0, 0.2], [3.0, -0.2, 0.3], [2.0, 0.3, 0.2], [0.5, 1.0, 0.2]])),
        Self(Shape::Gaussians(&[[1.0, -0.8, 0.22], [2.0, -0.2, 0.3], [2.0, 0.2, 0.3], [1.0, 0.5, 0.2]])),
    ];

    /// The density with this letter, from `'a'` to `'r'`.
    pub fn bach_jordan(letter: char) -> Result<Self> {
        let found = ('a'..).zip(Self::BACH_JORDAN).find(|(name, _)| *name == letter);
        found.map(|(_, density)| density).ok_or_else(|| Error::parameter("the density", letter, "from 'a' to 'r'"))
    }

    /// One of the 18, each as likely as another.
    pub fn random(rng: &mut (impl Rng + ?Sized)) -> Self {
        Self::BACH_JORDAN[rng.random_range(0..Self::BACH_JORDAN.len())]
    }

    fn real(&self, rng: &mut (impl Rng + ?Sized)) -> f64 {
        match self.0 {
            Shape::Student(freedom) => {
                let freedom = f64::from(freedom);
                let student = rand_distr::StudentT::new(freedom).expect("the degrees of freedom are positive");
                rng.sample(student) * (1.0 - 2.0 / freedom).sqrt()
            }
            Shape::Laplace => sign(rng) * rng.sample::<f64, _>(Exp1) * FRAC_1_SQRT_2,
            Shape::Uniform => (rng.random::<f64>() - 0.5) * 12f64.sqrt(),
            Shape::Exponential => rng.sample::<f64, _>(Exp1) - 1.0,
            Shape::TwoLaplace => (sign(rng) + 0.5 * Self::LAPLACE.real(rng)) / 1.25f64.sqrt(),
            Shape::Gaussians(components) => standard_mixture(components, rng),
        }
    }
}

fn sign(rng: &mut (impl Rng + ?Sized)) -> f64 {
    if rng.random() { 1.0 } else { -1.0 }
}

fn standard_mixture(components: &[[f64; 3]], rng: &mut (impl Rng + ?Sized)) -> f64 {
    let (mut total, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for [weight, mean, deviation] in components {
        total += weight;
        sum += weight * mean;
        squares += weight * (mean * mean + deviation * deviation);
    }
    let mut rest = rng.random::<f64>() * total;
    let passed = components[..components.len() - 1].iter().filter(|[weight, ..]| {
        rest -= weight;
        rest >= 0.0
    });
    let [_, mean, deviation] = components[passed.count()];
    let draw = mean + deviation * rng.sample::<f64, _>(StandardNormal);
    (draw * total - sum) / (squares * total - sum * sum).sqrt()
}

impl<T: Sample> Distribution<T> for Density {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        let re = self.real(rng);
        if T::IS_COMPLEX { (Complex64::new(re, self.real(rng)) * FRAC_1_SQRT_2).convert() } else { re.convert() }
    }
}

impl Source for Density {
    #[inline]
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
        self.sample(rng)
    }

    fn power<T: Sample>(&self) -> f64 {
        1.0
    }
}
