use super::stable::transform::{BLOCK, Transform};
use super::{Form, Stable, gaussian};
use crate::Source;
use crate::samples::saturate;
use crate::source::add_at_level;
use itl_core::{Complex64, Result, Sample};
use rand::Rng;
use rand::distr::Distribution;
use std::f64::consts::{FRAC_PI_4, SQRT_2};

/// Complex stable noise that looks the same in every direction, so that an impulse strikes both parts at once.
///
/// Its characteristic function is `exp(-|scale t|^alpha)`. Each part, and a real sample, follows
/// [`Stable::symmetric`]. A draw is `sqrt(B)` times Gaussian noise of variance `2 scale²` in each part, where
/// `E exp(-t B) = exp(-t^(alpha/2))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IsotropicStable {
    part: Stable,
    /// Draws `B`, at scale 1.
    mixer: Transform,
    /// The scale that `B` needs.
    mixer_scale: f64,
}

impl IsotropicStable {
    /// The law with tail index `alpha` in (0, 2] and this scale in each part.
    pub fn new(alpha: f64, scale: f64) -> Result<Self> {
        let part = Stable::symmetric(alpha, scale)?;
        let mixer = Transform::new((alpha / 2.0).max(f64::MIN_POSITIVE), 1.0, Form::S1);
        Ok(Self { part, mixer, mixer_scale: (FRAC_PI_4 * (2.0 - alpha)).sin().powf(2.0 / alpha) })
    }

    /// The law made from Gaussian noise of this power in samples of type `T`. It is that noise when alpha is 2.
    pub fn from_gaussian_power<T: Sample>(alpha: f64, power: f64) -> Result<Self> {
        let parts = if T::IS_COMPLEX { 2.0 } else { 1.0 };
        Self::new(alpha, (itl_core::check::positive("power", power)? / (2.0 * parts)).sqrt())
    }

    /// The same law at this dispersion, which is `scale^alpha`.
    pub fn with_dispersion(self, dispersion: f64) -> Result<Self> {
        Ok(Self { part: self.part.with_dispersion(dispersion)?, ..self })
    }

    /// Adds noise as [`Stable::add_at_generalized_snr`] does.
    pub fn add_at_generalized_snr<T: Sample>(
        &self,
        signal: &mut [T],
        snr_db: f64,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<f64> {
        add_at_level(|dispersion| self.with_dispersion(dispersion), signal, snr_db, rng)
    }

    #[inline]
    fn combine<T: Sample>(&self, mixer: f64, gaussian: Complex64) -> T {
        let variance = if self.part.alpha() == 2.0 { 1.0 } else { (mixer * self.mixer_scale).clamp(0.0, f64::MAX) };
        let deviation = if T::IS_COMPLEX { 2.0 } else { SQRT_2 };
        saturate(gaussian * (deviation * variance.sqrt()) * self.part.scale())
    }
}

impl<T: Sample> Distribution<T> for IsotropicStable {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        self.combine(self.mixer.one(rng.next_u64(), rng.next_u64()), gaussian::<T>(rng))
    }
}

impl Source for IsotropicStable {
    #[inline]
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T {
        self.sample(rng)
    }

    fn power<T: Sample>(&self) -> f64 {
        self.part.power::<T>()
    }

    fn fill<T: Sample>(&mut self, samples: &mut [T], rng: &mut (impl Rng + ?Sized)) {
        let (mut words, mut gaussians, mut mixers) = ([[[0; 8]; 2]; BLOCK], [Complex64::ZERO; BLOCK], [0.0; BLOCK]);
        for block in samples.chunks_mut(BLOCK) {
            for (words, draw) in words.iter_mut().zip(&mut gaussians).take(block.len()) {
                *words = [rng.next_u64(), rng.next_u64()].map(u64::to_le_bytes);
                *draw = gaussian::<T>(rng);
            }
            self.mixer.many(&words[..block.len()], &mut mixers);
            for ((sample, mixer), draw) in block.iter_mut().zip(&mixers).zip(&gaussians) {
                *sample = self.combine(*mixer, *draw);
            }
        }
    }
}
