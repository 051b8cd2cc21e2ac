use itl_core::{Complex, Real};
use realfft::{ComplexToReal, FftNum, RealFftPlanner, RealToComplex};
use std::{any::Any, fmt, sync::Arc};

type Plans<T> = (Arc<dyn RealToComplex<T>>, Arc<dyn ComplexToReal<T>>);

/// A real Fourier transform of one even length, with a buffer on each side.
#[derive(Clone)]
pub struct Transform<T> {
    plans: Plans<T>,
    samples: Vec<T>,
    spectrum: Vec<Complex<T>>,
    scratch: Vec<Complex<T>>,
}

fn plan<T: FftNum>(len: usize) -> Box<dyn Any> {
    let mut planner = RealFftPlanner::<T>::new();
    Box::new((planner.plan_fft_forward(len), planner.plan_fft_inverse(len)))
}

impl<T: Real> Transform<T> {
    pub fn new(len: usize) -> Self {
        // Going through `Any` keeps the bound `FftNum` out of our signatures.
        let plans = if T::IS_SINGLE { plan::<f32>(len) } else { plan::<f64>(len) };
        let plans: Plans<T> = *plans.downcast().expect("a real sample is f32 or f64");
        let scratch = zeros(plans.0.get_scratch_len().max(plans.1.get_scratch_len()));
        Self { plans, samples: vec![T::ZERO; len], spectrum: zeros(len / 2 + 1), scratch }
    }

    /// The input of [`forward`](Self::forward), which must be written in full each time.
    #[inline(always)]
    pub fn samples(&mut self) -> &mut [T] {
        &mut self.samples
    }

    /// The input of [`inverse`](Self::inverse), which must be written in full each time.
    #[inline(always)]
    pub fn spectrum(&mut self) -> &mut [Complex<T>] {
        &mut self.spectrum
    }

    pub fn forward(&mut self, spectrum: &mut [Complex<T>]) {
        self.plans.0.process_with_scratch(&mut self.samples, spectrum, &mut self.scratch).expect("the lengths match");
    }

    /// The spectrum of `samples` followed by zeros.
    pub fn forward_padded(&mut self, samples: &[T], spectrum: &mut [Complex<T>]) {
        self.samples[..samples.len()].copy_from_slice(samples);
        self.samples[samples.len()..].fill(T::ZERO);
        self.forward(spectrum);
    }

    /// The samples, times their number.
    pub fn inverse(&mut self) -> &mut [T] {
        self.spectrum[0].im = T::ZERO;
        self.spectrum[self.samples.len() / 2].im = T::ZERO;
        let Self { plans, samples, spectrum, scratch } = self;
        plans.1.process_with_scratch(spectrum, samples, scratch).expect("the lengths match");
        samples
    }

    /// What undoes the gain of [`inverse`](Self::inverse).
    #[inline(always)]
    pub fn normalization(&self) -> T {
        T::of(1.0 / self.samples.len() as f64)
    }
}

impl<T> fmt::Debug for Transform<T> {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "Transform({})", self.samples.len())
    }
}

/// An empty spectrum.
pub fn zeros<T: Real>(bins: usize) -> Vec<Complex<T>> {
    vec![Complex::new(T::ZERO, T::ZERO); bins]
}

/// A bin in `f64`, where products of powers cannot overflow at any scale that `f32` holds.
#[inline(always)]
pub fn widen<T: Real>(bin: Complex<T>) -> Complex<f64> {
    Complex::new(bin.re.as_f64(), bin.im.as_f64())
}

#[inline(always)]
pub fn narrow<T: Real>(bin: Complex<f64>) -> Complex<T> {
    Complex::new(T::of(bin.re), T::of(bin.im))
}

#[inline(always)]
pub fn power<T: Real>(bin: Complex<T>) -> f64 {
    widen(bin).norm_sqr()
}
