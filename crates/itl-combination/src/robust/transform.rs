//! Fourier transforms of real signals, as complex ones of half the length.
//!
//! realfft does the same, but its last pass is not compiled for the processor's vector instructions, and then takes as
//! long as the complex transform.

use super::arrays::map;
use itl_core::{Complex, Real, vectorized};
use rustfft::{Fft, FftNum, FftPlanner};
use std::{any::Any, f64::consts::PI, sync::Arc};

/// Transforms its first argument into its second, and overwrites the first and the third. Unlike `Fft`, this type does
/// not spread the bound `FftNum` to its users.
type Plan<T> = Arc<dyn Fn(&mut [Complex<T>], &mut [Complex<T>], &mut [Complex<T>]) + Send + Sync>;

/// The forward and the inverse plan, and the scratch space that they need.
fn plans<T: FftNum>(len: usize) -> (Box<dyn Any>, usize) {
    let mut planner = FftPlanner::<T>::new();
    let ffts = [planner.plan_fft_forward(len), planner.plan_fft_inverse(len)];
    let scratch = ffts[0].get_outofplace_scratch_len().max(ffts[1].get_outofplace_scratch_len());
    let plan = |fft: Arc<dyn Fft<T>>| -> Plan<T> {
        Arc::new(move |input, output, scratch| fft.process_outofplace_with_scratch(input, output, scratch))
    };
    (Box::new(ffts.map(plan)), scratch)
}

/// A transform of one even length, with a buffer on each side.
#[derive(Clone)]
pub struct Transform<T> {
    plans: [Plan<T>; 2],
    /// `-j exp(-j ω)` at each bin.
    twiddles: Vec<Complex<T>>,
    samples: Vec<T>,
    spectrum: Vec<Complex<T>>,
    /// The even samples as real parts and the odd ones as imaginary parts, and the spectrum of that.
    pairs: [Vec<Complex<T>>; 2],
    scratch: Vec<Complex<T>>,
}

impl<T: Real> Transform<T> {
    pub fn new(len: usize) -> Self {
        let half = len / 2;
        let (plans, scratch) = if T::IS_SINGLE { plans::<f32>(half) } else { plans::<f64>(half) };
        Self {
            plans: *plans.downcast().expect("a real sample is f32 or f64"),
            twiddles: (0..=half).map(|bin| narrow(Complex::cis(-PI * (0.5 + bin as f64 / half as f64)))).collect(),
            samples: vec![T::ZERO; len],
            spectrum: zeros(half + 1),
            pairs: [zeros(half), zeros(half + 1)],
            scratch: zeros(scratch),
        }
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

    #[inline(never)]
    pub fn forward(&mut self, spectrum: &mut [Complex<T>]) {
        let Self { plans: [plan, _], twiddles, samples, pairs: [pairs, tangled], scratch, .. } = self;
        let half = pairs.len();
        vectorized!(_ => {
            map(pairs, samples.as_chunks().0, |[even, odd]| Complex::new(even, odd));
            plan(pairs, &mut tangled[..half], scratch);
            tangled[half] = tangled[0];
            butterflies(spectrum, tangled, twiddles, |sum, difference, twiddle| (sum + twiddle * difference) * T::of(0.5));
        });
    }

    /// The spectrum of `samples` followed by zeros.
    pub fn forward_padded(&mut self, samples: &[T], spectrum: &mut [Complex<T>]) {
        self.samples[..samples.len()].copy_from_slice(samples);
        self.samples[samples.len()..].fill(T::ZERO);
        self.forward(spectrum);
    }

    /// The samples, times their number.
    #[inline(never)]
    pub fn inverse(&mut self) -> &mut [T] {
        let Self { plans: [_, plan], twiddles, samples, spectrum, pairs: [pairs, tangled], scratch } = self;
        let half = pairs.len();
        (spectrum[0].im, spectrum[half].im) = (T::ZERO, T::ZERO);
        vectorized!(_ => {
            butterflies(&mut tangled[..half], spectrum, twiddles, |sum, difference, twiddle| {
                sum + twiddle.conj() * difference
            });
            plan(&mut tangled[..half], pairs, scratch);
            map(samples.as_chunks_mut().0, pairs, |pair| [pair.re, pair.im]);
        });
        samples
    }

    /// What undoes the gain of [`inverse`](Self::inverse).
    #[inline(always)]
    pub fn normalization(&self) -> T {
        T::of(1.0 / self.samples.len() as f64)
    }
}

/// Sets each of `targets` from the sum and the difference of its bin and the conjugate of the mirrored bin.
#[inline(always)]
fn butterflies<T: Real>(
    targets: &mut [Complex<T>],
    bins: &[Complex<T>],
    twiddles: &[Complex<T>],
    join: impl Fn(Complex<T>, Complex<T>, Complex<T>) -> Complex<T>,
) {
    let len = targets.len();
    let (own, mirrored, twiddles) = (&bins[..len], &bins[bins.len() - len..], &twiddles[..len]);
    for at in 0..len {
        let mirror = mirrored[len - 1 - at].conj();
        targets[at] = join(own[at] + mirror, own[at] - mirror, twiddles[at]);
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
