use super::config::{MOST_REFERENCES, RobustConfig};
use super::engine::Engine;
use itl_core::{Real, Result, check, compiled_once};
use std::fmt;

/// An adaptive filter that needs only its length: for echo and noise cancellation, and for system identification.
///
/// It estimates the part of a *primary* signal (the microphone) that is a filtered *reference* (the loudspeaker), and
/// returns the rest, sample for sample and with no latency. Impulses, coloured noise and a near talker in the primary
/// signal do it little harm, and neither the scale nor the offset of a signal matters. It finds a bulk delay, and
/// follows a path that slides because two clocks differ.
///
/// It is a convex combination of three correntropy filters, after Lu, Peng & Chen (2021), with every width and step
/// taken from the data. A main and a shadow Kalman filter adapt in the frequency domain; a time-domain NLMS
/// filter adapts on every sample, but only after a start or a change of the path. The cost per sample grows with the
/// logarithm of the length up to 2048 taps, and falls mostly on one sample in about `taps / 4`.
///
/// Cutting a stream anywhere changes no output, and streaming does not allocate. A sample that is NaN, infinite or
/// beyond ±1e15 (±1e150 in `f64`) counts as missing: a missing reference is taken as its offset, and a missing primary sample
/// gives a residual of zero and teaches nothing.
///
/// ```
/// use itl_combination::RobustFilter;
///
/// let reference: Vec<f32> = (0..8000).map(|n| f64::from(n * n).sin() as f32).collect();
/// let echo = |n: usize| if n < 3 { 0.0 } else { 0.5 * reference[n - 3] };
/// let click = |n: usize| if n % 500 == 0 { 100.0 } else { 0.0 };
/// let primary: Vec<f32> = (0..8000).map(|n| echo(n) + click(n)).collect();
///
/// let mut filter = RobustFilter::new(32)?;
/// let mut residual = vec![0.0; 8000];
/// filter.process(&reference, &primary, &mut residual)?;
/// assert!((filter.taps()[3] - 0.5).abs() < 1e-3);
/// # Ok::<(), itl_combination::Error>(())
/// ```
#[derive(Clone)]
pub struct RobustFilter<T: Real> {
    pub(super) engine: Engine<T>,
}

impl<T: Real> RobustFilter<T> {
    /// A filter for a path of `taps` samples, from 4 to 16384, with the other settings at their defaults.
    pub fn new(taps: usize) -> Result<Self> {
        Self::with_config(RobustConfig { taps, ..Default::default() })
    }

    /// A filter with any settings, for one reference at an unknown sample rate.
    pub fn with_config(config: RobustConfig) -> Result<Self> {
        Self::for_signals(config, 1, None)
    }

    /// A filter for 1 to 64 `references`, such as the loudspeakers of a stereo pair, whose samples are interleaved.
    ///
    /// Above 16 kHz, give the sample `rate` in Hz so that its time constants follow, and take the lengths from
    /// [`RobustConfig::for_rate`].
    pub fn for_signals(config: RobustConfig, references: usize, rate: Option<f64>) -> Result<Self> {
        let new = compiled_once!(Engine::new, <T: Real> fn(RobustConfig, usize, Option<f64>) -> Result<Engine<T>>);
        Ok(Self { engine: new(config, references, rate)? })
    }

    pub(crate) fn prime(&mut self, references: &[T], primary: &[T]) {
        self.engine.prime(references, primary);
    }

    #[cfg(feature = "serde")]
    pub(super) fn rederive(&mut self) {
        compiled_once!(Engine::derive_from_state, <T: Real> fn(&mut Engine<T>))(&mut self.engine);
    }

    /// The residual for one sample of each signal: `primary` less the estimate of what `reference` put into it.
    /// A filter of several references gets this sample on the first, and zeros on the others.
    #[inline]
    pub fn step(&mut self, reference: T, primary: T) -> T {
        let step = compiled_once!(Engine::step, <T: Real> fn(&mut Engine<T>, &[T], T) -> T);
        match self.references() {
            1 => step(&mut self.engine, &[reference], primary),
            count => {
                let mut frame = [T::ZERO; MOST_REFERENCES];
                frame[0] = reference;
                step(&mut self.engine, &frame[..count], primary)
            }
        }
    }

    /// [`step`](Self::step) for a block of any length. This is the fast path.
    ///
    /// # Errors
    /// All three must hold the same number of frames.
    pub fn process(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        check::length("reference", reference.len(), primary.len() * self.references())?;
        check::length("residual", residual.len(), primary.len())?;
        let process = compiled_once!(Engine::process, <T: Real> fn(&mut Engine<T>, &[T], &[T], &mut [T]));
        process(&mut self.engine, reference, primary, residual);
        Ok(())
    }

    /// The estimate of the path, newest sample first: tap `k` acts on the reference of [`delay`](Self::delay)` + k`
    /// samples ago. With several references, each one's taps follow the last one's. They mix the main and the shadow
    /// filter; the NLMS filter fits the moment, not the path.
    pub fn taps(&self) -> Vec<T> {
        let mut taps = vec![T::ZERO; self.config().taps * self.references()];
        taps.chunks_mut(self.config().taps).enumerate().for_each(|(at, taps)| self.engine.state.ensemble.mix(at, taps));
        taps
    }

    /// Starts a new stream from these `taps`, laid out as in [`taps`](Self::taps), with no bulk delay. A
    /// [`reset`](Self::reset) returns to them.
    pub fn set_taps(&mut self, taps: &[T]) -> Result<()> {
        check::length("taps", taps.len(), self.config().taps * self.references())?;
        check::all_finite("taps", taps)?;
        self.engine.initial_taps = taps.to_vec();
        self.reset();
        Ok(())
    }

    /// Whether it has found a bulk delay, or has predicted the primary signal better than chance, since it was made or reset.
    pub fn echo_found(&self) -> bool {
        self.engine.state.ensemble.echo_found
    }

    /// The number of references.
    pub fn references(&self) -> usize {
        self.engine.sizes.references
    }

    /// Starts at a bulk `delay` that another filter with these settings has found.
    pub(crate) fn start_at(&mut self, delay: usize) {
        if delay > 0 {
            self.engine.restart_at(delay);
        }
    }

    /// The bulk delay in samples, by which the references are held back before they meet the taps.
    ///
    /// It stays 0 while the path fits in the taps. Otherwise it is set a little short of the first arrival.
    pub fn delay(&self) -> usize {
        self.engine.state.delay
    }

    /// The samples by which the path gets later with each sample: `1e-4` for clocks that differ by 100 ppm. It is
    /// exactly zero until a drift is certain.
    pub fn drift(&self) -> f64 {
        self.engine.state.ensemble.drift.as_ref().map_or(0.0, |drift| drift.rate)
    }

    /// The present shares of the NLMS, the shadow and the main filter in the estimate. They add up to 1.
    pub fn mixing_weights(&self) -> [f64; 3] {
        let (nlms, shadow) = (self.engine.state.nlms.weight, self.engine.state.ensemble.mixer.weight);
        [nlms, (1.0 - nlms) * shadow, (1.0 - nlms) * (1.0 - shadow)]
    }

    /// The settings.
    pub fn config(&self) -> RobustConfig {
        self.engine.config
    }

    /// Stops adaptation. The residual is then exactly the primary signal less the reference through
    /// [`delay`](Self::delay) and [`taps`](Self::taps), even where that is louder than the primary signal.
    pub fn freeze(&mut self) {
        self.engine.state.is_frozen = true;
        self.engine.state.nlms.switch(false);
    }

    /// Lets adaptation go on.
    pub fn unfreeze(&mut self) {
        self.engine.state.is_frozen = false;
    }

    /// Forgets the stream, returns to the initial taps, and adapts again.
    pub fn reset(&mut self) {
        compiled_once!(Engine::reset, <T: Real> fn(&mut Engine<T>))(&mut self.engine);
    }
}

impl<T: Real> fmt::Debug for RobustFilter<T> {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let mut summary = to.debug_struct("RobustFilter");
        summary.field("config", &self.config()).field("delay", &self.delay()).field("drift", &self.drift());
        summary.field("mixing_weights", &self.mixing_weights()).finish_non_exhaustive()
    }
}
