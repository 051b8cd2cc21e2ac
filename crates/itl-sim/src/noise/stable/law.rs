//! A stable law's parameters, and its draws.

use super::form::{Form, tangent};
use super::transform::{BLOCK, Transform};
use crate::Source;
use crate::samples::saturate;
use crate::source::add_at_level;
use itl_core::{Complex64, Result, Sample, check};
use rand::Rng;
use rand::distr::Distribution;
use std::f64::consts::FRAC_2_PI;

/// Alpha-stable noise, whose tails fall as `|x|^-alpha`. Alpha 1 is Cauchy's law if symmetric, and alpha 2 is Gaussian
/// with variance `2 scale²`.
///
/// The parts of a complex sample are independent draws, so impulses lie along the axes. For the complex baseband of a
/// radio channel use [`IsotropicStable`](crate::IsotropicStable).
///
/// ```
/// use itl_sim::{Form, Source, Stable, trial_rng};
///
/// let mut noise = Stable::new(0.5, 1.0, Form::S1)?.with_scale(0.1)?;
/// let draws: Vec<f64> = noise.draw(1000, &mut trial_rng(1, 0))?;
/// assert!(draws.iter().all(|&draw| draw > 0.0));
/// # Ok::<(), itl_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stable {
    alpha: f64,
    beta: f64,
    form: Form,
    scale: f64,
    location: f64,
    /// What the location moves by, for each unit of `scale ln(scale)`: only S1 at alpha 1 is no scale family.
    drift: f64,
    transform: Transform,
}

impl Stable {
    /// The law with tail index `alpha` in (0, 2] and skewness `beta` in [-1, 1], at scale 1 and location 0.
    pub fn new(alpha: f64, beta: f64, form: Form) -> Result<Self> {
        check::that("alpha", alpha, alpha > 0.0 && alpha <= 2.0, "above 0 and at most 2")?;
        check::within("beta", beta, -1.0..=1.0)?;
        let drift = if form == Form::S1 && alpha == 1.0 { FRAC_2_PI * beta } else { 0.0 };
        Ok(Self { alpha, beta, form, scale: 1.0, location: 0.0, drift, transform: Transform::new(alpha, beta, form) })
    }

    /// The symmetric law with characteristic function `exp(-|scale t|^alpha)`.
    pub fn symmetric(alpha: f64, scale: f64) -> Result<Self> {
        Self::new(alpha, 0.0, Form::S1)?.with_scale(scale)
    }

    /// The same law at this scale, which has the units of the samples.
    pub fn with_scale(self, scale: f64) -> Result<Self> {
        Ok(Self { scale: check::within("scale", scale, 1e-300..=1e300)?, ..self })
    }

    /// The same law at this dispersion, which is `scale^alpha`: the γ of `exp(-γ |t|^alpha)`.
    pub fn with_dispersion(self, dispersion: f64) -> Result<Self> {
        let scale = check::positive("dispersion", dispersion)?.powf(1.0 / self.alpha);
        let allowed = "such that the scale, dispersion^(1/alpha), is from 1e-300 to 1e300";
        self.with_scale(scale).map_err(|_| itl_core::Error::parameter("dispersion", dispersion, allowed))
    }

    /// The same law at this location.
    pub fn with_location(self, location: f64) -> Result<Self> {
        Ok(Self { location: check::within("location", location, -1e300..=1e300)?, ..self })
    }

    /// The same law, with its location restated in `form`.
    pub fn in_form(self, form: Form) -> Result<Self> {
        if form == self.form {
            return Ok(self);
        }
        let at_zero = Self::new(self.alpha, self.beta, form)?.with_scale(self.scale)?;
        at_zero.with_location(self.centre() - at_zero.centre())
    }

    /// The tail index.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The skewness.
    pub fn beta(&self) -> f64 {
        self.beta
    }

    /// The location, in the law's [`form`](Self::form).
    pub fn location(&self) -> f64 {
        self.location
    }

    /// The form that the location is stated in.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The scale.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The dispersion, `scale^alpha`.
    pub fn dispersion(&self) -> f64 {
        self.scale.powf(self.alpha)
    }

    /// Adds noise whose dispersion is `snr_db` below the mean power of `signal`. Returns that dispersion.
    ///
    /// Unlike an SNR, this ratio depends on the signal's units unless alpha is 2, so state it at unit signal power.
    ///
    /// # Errors
    /// A signal that is empty, silent or not finite.
    pub fn add_at_generalized_snr<T: Sample>(
        &self,
        signal: &mut [T],
        snr_db: f64,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<f64> {
        add_at_level(|dispersion| self.with_dispersion(dispersion), signal, snr_db, rng)
    }

    /// The location in form S0.
    pub(super) fn centre(&self) -> f64 {
        let is_skewed_away = self.form == Form::S1 && self.alpha != 1.0;
        self.shift() + if is_skewed_away { self.scale * self.beta * tangent(self.alpha) } else { 0.0 }
    }

    #[inline]
    fn shift(&self) -> f64 {
        if self.drift == 0.0 { self.location } else { self.location + self.drift * self.scale * self.scale.ln() }
    }
}

impl<T: Sample> Distribution<T> for Stable {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        let mut part = || self.transform.one(rng.next_u64(), rng.next_u64()) * self.scale + self.shift();
        saturate(Complex64::new(part(), if T::IS_COMPLEX { part() } else { 0.0 }))
    }
}

impl Source for Stable {
    #[inline]
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
        self.sample(rng)
    }

    fn power<T: Sample>(&self) -> f64 {
        let part = if self.alpha == 2.0 { 2.0 * self.scale.powi(2) + self.location.powi(2) } else { f64::INFINITY };
        if T::IS_COMPLEX { 2.0 * part } else { part }
    }

    fn fill<T: Sample>(&mut self, samples: &mut [T], rng: &mut (impl Rng + ?Sized)) {
        let (parts, shift) = (1 + usize::from(T::IS_COMPLEX), self.shift());
        let (mut words, mut draws) = ([[[0; 8]; 2]; BLOCK], [0.0; BLOCK]);
        for block in samples.chunks_mut(BLOCK / parts) {
            let words = &mut words[..block.len() * parts];
            rng.fill_bytes(words.as_flattened_mut().as_flattened_mut());
            self.transform.many(words, &mut draws);
            for (sample, draw) in block.iter_mut().zip(draws.chunks_exact(parts)) {
                *sample = saturate(Complex64::new(draw[0] * self.scale + shift, draw[parts - 1] * self.scale + shift));
            }
        }
    }
}
