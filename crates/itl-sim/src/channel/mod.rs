//! The streaming channel and its stages.

mod fading;
mod fir;
mod front_end;
mod polarization;

pub use polarization::DualPolarization;

use crate::{TrialRng, samples::finite_or_zero};
use fading::Fading;
use fir::Fir;
use front_end::FrontEnd;
use itl_core::dsp::DelayLine;
use itl_core::{Complex, Real, Result, Sample, check};
use rand::{Rng, SeedableRng};

pub(crate) const MOST_TAPS: usize = 1 << 20;

/// What happens to a signal on its way: multipath or echo, then the faults of a receiver.
///
/// The stages run in this order, whatever the order of the calls that add them: the taps, `y[n] = Σ h[k] x[n-k]`;
/// carrier offset and phase noise; I/Q imbalance. Add noise afterwards, with [`Source::add_to`](crate::Source::add_to).
///
/// A channel is a stream that starts from silence. It does not allocate, and cutting its input anywhere changes no
/// output. A non-finite input counts as zero, and so does an output that overflows.
///
/// ```
/// use itl_sim::{Channel, Complex32, paths, trial_rng};
///
/// let mut rng = trial_rng(1, 0);
/// let taps = paths::multipath(&paths::FIVE_TAP_PROFILE, &mut rng)?;
/// let mut channel = Channel::fir(&taps)?.with_carrier_offset(1e-3)?.with_phase_noise(0.01, &mut rng)?;
/// let received = channel.apply(&[Complex32::ONE; 100]);
/// assert!((received[99].norm() - taps.iter().sum::<Complex32>().norm()).abs() < 1e-5);
/// # Ok::<(), itl_sim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Channel<T: Sample> {
    /// Earliest first.
    paths: Vec<Path<T>>,
    current: usize,
    time: u64,
    line: DelayLine<T>,
    fading: Option<Fading>,
    front_end: Option<FrontEnd>,
}

/// A set of taps, and the sample from which it is in force.
#[derive(Clone, Debug)]
struct Path<T: Sample> {
    start: u64,
    taps: Vec<T>,
    fir: Fir<T>,
}

impl<T: Sample> Path<T> {
    fn new(start: u64, taps: &[T]) -> Result<Self> {
        check::within("the number of taps", taps.len(), 1..=MOST_TAPS)?;
        check::all_finite("taps", taps)?;
        Ok(Self { start, taps: taps.to_vec(), fir: Fir::new(taps) })
    }
}

impl<T: Sample> Channel<T> {
    /// The channel with this impulse response, newest sample first, of at most 2²⁰ taps.
    pub fn fir(taps: &[T]) -> Result<Self> {
        let paths = vec![Path::new(0, taps)?];
        let line = DelayLine::new(paths[0].fir.reach());
        Ok(Self { paths, current: 0, time: 0, line, fading: None, front_end: None })
    }

    /// Switches abruptly to other `taps`, of any length, from sample `at` on. The input's past carries over.
    ///
    /// Changes are added in the order of time. Like every `with_` method, this starts the stream afresh.
    pub fn with_change(mut self, at: u64, taps: &[T]) -> Result<Self> {
        let last = self.paths[self.paths.len() - 1].start;
        check::that("the sample of a change", at, at > last, &format!("after {last}"))?;
        let path = Path::new(at, taps)?;
        if path.fir.reach() > self.line.kept() {
            self.line = DelayLine::new(path.fir.reach());
        }
        self.paths.push(path);
        self.restarted()
    }

    /// The taps now in force, before any fading.
    pub fn taps(&self) -> &[T] {
        &self.paths[self.current].taps
    }

    /// The output for one more sample.
    #[inline(always)]
    pub fn step(&mut self, input: T) -> T {
        let path = &mut self.paths[self.current];
        let mut output = [match &mut self.fading {
            None => path.fir.step(&mut self.line, input),
            Some(fading) => fading.step(&path.taps, &mut self.line, input),
        }];
        self.finish(&mut output);
        output[0]
    }

    /// The outputs for a block of samples.
    ///
    /// # Errors
    /// Slices of different lengths.
    pub fn process(&mut self, input: &[T], output: &mut [T]) -> Result<()> {
        check::length("output", output.len(), input.len())?;
        output.copy_from_slice(input);
        self.run(output);
        Ok(())
    }

    /// The outputs for a block of samples, in a new vector of the same length.
    pub fn apply(&mut self, input: &[T]) -> Vec<T> {
        let mut output = input.to_vec();
        self.run(&mut output);
        output
    }

    /// Goes back to the start of the stream. The same fading and phase noise follow again.
    pub fn reset(&mut self) {
        (self.current, self.time) = (0, 0);
        self.line.clear();
        self.paths.iter_mut().for_each(|path| path.fir.reset());
        self.fading.iter_mut().for_each(Fading::reset);
        self.front_end.iter_mut().for_each(FrontEnd::reset);
    }

    fn restarted(mut self) -> Result<Self> {
        if let Some(fading) = &mut self.fading {
            self.paths.iter().try_for_each(|path| fading.cover(path.taps.len()))?;
        }
        self.reset();
        Ok(self)
    }

    fn run(&mut self, mut samples: &mut [T]) {
        while !samples.is_empty() {
            let (block, rest) =
                samples.split_at_mut((self.next_change() - self.time).min(samples.len() as u64) as usize);
            if self.fading.is_some() {
                block.iter_mut().for_each(|sample| *sample = self.step(*sample));
            } else {
                self.paths[self.current].fir.process(&mut self.line, block);
                self.finish(block);
            }
            samples = rest;
        }
    }

    /// Takes outputs of the taps through the later stages, and moves time past them.
    #[inline(always)]
    fn finish(&mut self, samples: &mut [T]) {
        if let Some(front_end) = &mut self.front_end {
            front_end.run(samples);
        }
        samples.iter_mut().for_each(|sample| *sample = finite_or_zero(*sample));
        self.time += samples.len() as u64;
        if self.time == self.next_change() {
            self.current += 1;
        }
    }

    #[inline]
    fn next_change(&self) -> u64 {
        self.paths.get(self.current + 1).map_or(u64::MAX, |next| next.start)
    }
}

impl<R: Real> Channel<Complex<R>>
where
    Complex<R>: Sample,
{
    /// Multiplies each tap by its own Rayleigh fading of unit mean power, with Clarke's Doppler spectrum.
    ///
    /// `doppler` is the largest shift, in cycles per sample. With a `rice_factor` above 0, each tap keeps a steady
    /// part with that many times the power of its fading part. At most 4096 taps can fade.
    pub fn with_fading(mut self, doppler: f64, rice_factor: f64, rng: &mut (impl Rng + ?Sized)) -> Result<Self> {
        self.fading = Some(Fading::new(doppler, rice_factor, TrialRng::from_rng(rng))?);
        self.restarted()
    }

    /// Turns sample `n` by `2π cycles_per_sample n`.
    pub fn with_carrier_offset(mut self, cycles_per_sample: f64) -> Result<Self> {
        self.front_end.get_or_insert_default().set_carrier_offset(cycles_per_sample)?;
        self.restarted()
    }

    /// Adds a random walk to the phase, with steps of `deviation` radians a sample. An oscillator whose linewidth is
    /// `w` times the sample rate has `deviation = sqrt(2π w)`.
    pub fn with_phase_noise(mut self, deviation: f64, rng: &mut (impl Rng + ?Sized)) -> Result<Self> {
        self.front_end.get_or_insert_default().set_phase_noise(deviation, TrialRng::from_rng(rng))?;
        self.restarted()
    }

    /// Makes I stronger than Q by `gain_db`, and brings their axes `phase` radians closer, each doing half:
    /// `y = g exp(i phase/2) Re(x) + i exp(-i phase/2) Im(x) / g`, with `g = 10^(gain_db/40)`.
    pub fn with_iq_imbalance(mut self, gain_db: f64, phase: f64) -> Result<Self> {
        self.front_end.get_or_insert_default().set_iq_imbalance(gain_db, phase)?;
        self.restarted()
    }
}
