use super::call::EchoCanceller;
use super::robust::RobustFilter;
use crate::convex::Combination;
use itl_core::filter::{Criterion, Filter};
use itl_core::{Real, Result, Sample};

/// What takes the echo of a reference out of a primary signal: [`RobustFilter`], [`EchoCanceller`], any trained
/// [`Filter`], or a [`Combination`].
///
/// ```
/// use itl_combination::{Canceller, RobustFilter, single};
///
/// let reference: Vec<f64> = (0..2000).map(|n| f64::from(n * n).sin()).collect();
/// let cancellers: [Box<dyn Canceller<f64>>; 2] = [Box::new(RobustFilter::new(4)?), Box::new(single::nlms(4, 0.5)?)];
/// for mut canceller in cancellers {
///     let mut residual = vec![0.0; 2000];
///     canceller.cancel(&reference, &reference, &mut residual)?;
///     assert!(residual[1999].abs() < 1e-6);
/// }
/// # Ok::<(), itl_combination::Error>(())
/// ```
pub trait Canceller<T: Sample> {
    /// Writes what is left of a block of `primary`. Several references are interleaved.
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()>;

    /// The estimate of the path after the [`delay`](Self::delay), newest sample first. [`EchoCanceller`] has none.
    fn taps(&self) -> Vec<T>;

    /// The bulk delay in samples.
    fn delay(&self) -> usize {
        0
    }

    /// The samples by which the residual lags the primary signal.
    fn latency(&self) -> usize {
        0
    }

    /// Whether it has found an echo, if it can tell.
    fn echo_found(&self) -> Option<bool> {
        None
    }
}

pub type AnyCanceller<T> = Box<dyn Canceller<T> + Send + Sync>;

impl<T: Real> Canceller<T> for RobustFilter<T> {
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        self.process(reference, primary, residual)
    }

    fn taps(&self) -> Vec<T> {
        self.taps()
    }

    fn delay(&self) -> usize {
        self.delay()
    }

    fn echo_found(&self) -> Option<bool> {
        Some(self.echo_found())
    }
}

impl<T: Real> Canceller<T> for EchoCanceller {
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        self.process(reference, primary, residual)
    }

    fn taps(&self) -> Vec<T> {
        Vec::new()
    }

    fn delay(&self) -> usize {
        self.delay()
    }

    fn latency(&self) -> usize {
        self.latency()
    }

    fn echo_found(&self) -> Option<bool> {
        Some(self.echo_found())
    }
}

impl<T: Sample, C: Criterion<T, Target = T>> Canceller<T> for Filter<T, C> {
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        self.process(reference, primary, residual).map(|()| subtract(primary, residual))
    }

    fn taps(&self) -> Vec<T> {
        self.taps()
    }
}

impl<T: Sample, C: Criterion<T, Target = T>> Canceller<T> for Combination<T, C> {
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        self.process(reference, primary, residual).map(|()| subtract(primary, residual))
    }

    fn taps(&self) -> Vec<T> {
        self.taps()
    }
}

/// Turns `estimates` into residuals. That of a missing sample is zero.
fn subtract<T: Sample>(primary: &[T], estimates: &mut [T]) {
    for (estimate, &sample) in estimates.iter_mut().zip(primary) {
        *estimate = if sample.has_finite_parts() { sample - *estimate } else { T::ZERO };
    }
}
