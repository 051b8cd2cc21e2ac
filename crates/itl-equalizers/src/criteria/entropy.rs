//! Trained criteria on the distribution of the last errors `e = d - y`.

use super::forces::{Cache, PairForces, peak};
use itl_core::filter::{Criterion, Mcc};
use itl_core::{Result, Sample, check};
use std::f64::consts::SQRT_2;

/// The maximum correntropy criterion over a window: it climbs `mean G_σ(e_i)`.
///
/// Choose the bandwidth σ near the distance between symbols. It is [`Mcc`] with a smoother update.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct WindowedMcc<T: Sample> {
    kernel: Mcc,
    forces: Cache<T>,
}

impl<T: Sample> WindowedMcc<T> {
    /// The criterion over the last `window` errors, at most 4096.
    pub fn new(window: usize, bandwidth: f64) -> Result<Self> {
        Ok(Self { kernel: Mcc::new(bandwidth)?, forces: Cache::new(window)? })
    }

    #[inline]
    fn add_scores(&mut self, weight: f64, outputs: &[T], targets: &[T], scores: &mut [T]) {
        self.forces.slide(|age| {
            let error = targets[age] - outputs[age];
            error.scale(self.kernel.kernel(error))
        });
        let bandwidth = self.kernel.bandwidth();
        self.forces.add_to(scores, weight * peak(bandwidth) / (scores.len() as f64 * bandwidth * bandwidth));
    }
}

impl<T: Sample> Criterion<T> for WindowedMcc<T> {
    type Target = T;

    fn window(&self) -> usize {
        self.forces.window()
    }

    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        scores.fill(T::ZERO);
        self.add_scores(1.0, outputs, targets, scores);
    }

    fn interrupt(&mut self) {
        self.forces.clear();
    }
}

/// Minimum error entropy: it climbs the errors' information potential `mean G_r(e_i - e_j)`, where `r = σ sqrt(2)`
/// (Kim & Kwon 2009, equations 4 and 5).
///
/// It suits skewed and many-peaked noise, and cannot see a constant offset in the errors. Choose the Parzen bandwidth σ
/// near half the distance between symbols, and a window of about 20.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Mee<T: Sample> {
    forces: PairForces<T>,
}

impl<T: Sample> Mee<T> {
    /// The criterion over the last `window` errors, from 2 to 4096.
    pub fn new(window: usize, bandwidth: f64) -> Result<Self> {
        check::that("window", window, window >= 2, "at least 2, to hold a pair")?;
        Ok(Self { forces: PairForces::new(window, SQRT_2 * check::bandwidth(bandwidth)?)? })
    }

    #[inline]
    fn write_scores(&mut self, weight: f64, outputs: &[T], targets: &[T], scores: &mut [T]) {
        self.forces.slide(|age| targets[age] - outputs[age]);
        scores.fill(T::ZERO);
        self.forces.add_to(scores, weight);
    }
}

impl<T: Sample> Criterion<T> for Mee<T> {
    type Target = T;

    fn window(&self) -> usize {
        self.forces.window()
    }

    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        self.write_scores(1.0, outputs, targets, scores);
    }

    fn interrupt(&mut self) {
        self.forces.clear();
    }
}

/// Minimum error entropy with a fiducial point: [`Mee`] held at zero error by a share λ of [`WindowedMcc`], both with
/// the kernel `G_r` (Kim & Kwon 2009, equation 9).
///
/// The paper's equation 11 subtracts the gradient, and diverges; here it is added.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self", bound = ""))]
pub struct Meef<T: Sample> {
    entropy: Mee<T>,
    correntropy: WindowedMcc<T>,
    share: f64,
}

#[cfg(feature = "serde")]
itl_core::checked_serde!([T: Sample] Meef<T>);

impl<T: Sample> Meef<T> {
    /// The criterion with `correntropy_share` λ from 0 to 1, and otherwise as [`Mee::new`].
    pub fn new(window: usize, bandwidth: f64, correntropy_share: f64) -> Result<Self> {
        let (entropy, correntropy) = (Mee::new(window, bandwidth)?, WindowedMcc::new(window, SQRT_2 * bandwidth)?);
        let criterion = Self { entropy, correntropy, share: correntropy_share };
        criterion.check().map(|()| criterion)
    }

    fn check(&self) -> Result<()> {
        check::within("correntropy_share", self.share, 0.0..=1.0)?;
        check::length("the window", self.correntropy.window(), self.entropy.window())
    }
}

impl<T: Sample> Criterion<T> for Meef<T> {
    type Target = T;

    fn window(&self) -> usize {
        self.entropy.window()
    }

    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        self.entropy.write_scores(1.0 - self.share, outputs, targets, scores);
        self.correntropy.add_scores(self.share, outputs, targets, scores);
    }

    fn interrupt(&mut self) {
        self.entropy.interrupt();
        self.correntropy.interrupt();
    }
}
