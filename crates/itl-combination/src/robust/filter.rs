use super::config::{RobustConfig, Sizes};
use super::convolver::Convolver;
use super::delay::{self, BLOCK, DelayFinder, DelayScratch};
use super::ensemble::{Ensemble, Workspace};
use super::guard::Guard;
use super::sprinter::Sprinter;
use itl_core::filter::parts::{DelayLine, is_in_range};
use itl_core::saved::Format;
use itl_core::simd::Simd;
use itl_core::{Real, Result, check, vectorized};

/// The most samples that a delay line takes at once.
const LONGEST_RUN: usize = 512;

/// An adaptive filter that needs only its length: for echo and noise cancellation, and for system identification.
///
/// It estimates the part of a *primary* signal (the microphone) that is a filtered *reference* (the loudspeaker), and
/// returns the rest, sample for sample and with no latency. Impulses, coloured noise and a near talker in the primary
/// signal do it little harm, and the scale of either signal does not matter. It finds a bulk delay, and follows a path
/// that slides because two clocks differ.
///
/// It is a convex combination of three correntropy filters, after Lu, Peng & Chen (2021), with every width and step
/// taken from the data. A slow and a fast member adapt in the frequency domain, with a step for each bin; an instant
/// one adapts on every sample, but only after a start or a change of the path. The cost per sample grows with the
/// logarithm of the length up to 2048 taps, and falls mostly on one sample in about `taps / 4`.
///
/// Cutting a stream anywhere changes no output, and streaming does not allocate. A sample that is NaN, infinite or
/// beyond ±1e15 (±1e150 in `f64`) counts as missing: a missing reference is taken as zero, and a missing primary sample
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
#[derive(Clone, Debug)]
pub struct RobustFilter<T: Real> {
    pub(super) state: State<T>,
    sizes: Sizes,
    convolver: Convolver<T>,
    workspace: Workspace<T>,
    delay_scratch: Option<DelayScratch>,
}

/// All that must be saved.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(super) struct State<T: Real> {
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    format: Format<1>,
    pub config: RobustConfig,
    pub reference: DelayLine<T>,
    pub primary: DelayLine<T>,
    /// The samples since the last whole [`BLOCK`].
    pub position: usize,
    pub delay: usize,
    is_frozen: bool,
    pub ensemble: Ensemble<T>,
    pub sprinter: Sprinter<T>,
    guard: Guard,
    pub delay_finder: Option<DelayFinder>,
}

impl<T: Real> State<T> {
    pub fn new(config: RobustConfig) -> Result<Self> {
        config.check()?;
        let sizes = Sizes::new(config.taps);
        let delay_finder = (config.max_delay > 0).then(|| DelayFinder::new(config));
        let (mut reference, mut primary) = (config.max_delay + sizes.frame + sizes.hop, sizes.window());
        if delay_finder.is_some() {
            (reference, primary) = (reference.max(delay::reach(config) + BLOCK), primary.max(BLOCK + 1));
        }
        Ok(Self {
            format: Format,
            config,
            reference: DelayLine::new(reference),
            primary: DelayLine::new(primary),
            position: 0,
            delay: 0,
            is_frozen: false,
            ensemble: Ensemble::new(config, sizes),
            sprinter: Sprinter::new(config.taps),
            guard: Guard::default(),
            delay_finder,
        })
    }
}

impl<T: Real> RobustFilter<T> {
    /// A filter for a path of `taps` samples, from 4 to 16384, with the other settings at their defaults.
    pub fn new(taps: usize) -> Result<Self> {
        Self::with_config(RobustConfig { taps, ..Default::default() })
    }

    /// A filter with any settings.
    pub fn with_config(config: RobustConfig) -> Result<Self> {
        State::new(config).map(Self::resume)
    }

    pub(super) fn resume(state: State<T>) -> Self {
        let sizes = Sizes::new(state.config.taps);
        let delay_scratch = state.delay_finder.as_ref().map(|_| DelayScratch::new(state.config));
        let (convolver, workspace) = (Convolver::new(sizes), Workspace::new(sizes));
        let mut filter = Self { state, sizes, convolver, workspace, delay_scratch };
        filter.derive_from_state();
        filter
    }

    fn derive_from_state(&mut self) {
        let Self { state, sizes, convolver, workspace, delay_scratch } = self;
        let reference = state.reference.view().re;
        let (this_hop, before) = reference[state.delay..].split_at(state.position % sizes.hop);
        workspace.load(before);
        state.ensemble.transform_taps(workspace);
        state.ensemble.start_hop(workspace, before, convolver);
        convolver.extend(0, this_hop);
        if let Some(scratch) = delay_scratch {
            scratch.recall(&reference[state.position..]);
        }
    }

    /// The residual for one sample of each signal: `primary` less the estimate of what `reference` put into it.
    #[inline]
    pub fn step(&mut self, reference: T, primary: T) -> T {
        let mut residual = [T::ZERO];
        vectorized!(simd => self.run(simd, &[reference], &[primary], &mut residual));
        self.end_run(1);
        residual[0]
    }

    /// [`step`](Self::step) for a block of any length. This is the fast path.
    ///
    /// # Errors
    /// All three must have the same length.
    pub fn process(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        check::length("primary", primary.len(), reference.len())?;
        check::length("residual", residual.len(), reference.len())?;
        let mut start = 0;
        while start < reference.len() {
            let room = (self.sizes.hop - self.state.position % self.sizes.hop).min(LONGEST_RUN);
            let run = start..reference.len().min(start + room);
            vectorized!(simd => self.run(simd, &reference[run.clone()], &primary[run.clone()], &mut residual[run.clone()]));
            self.end_run(run.len());
            start = run.end;
        }
        Ok(())
    }

    /// Filters samples that lie within one hop.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, reference: &[T], primary: &[T], residual: &mut [T]) {
        let Self { state, convolver, .. } = self;
        let (position, count) = (state.position & (self.sizes.hop - 1), reference.len());
        state.reference.extend(reference, cleaned);
        state.primary.extend(primary, cleaned);
        let delayed = state.reference.view().skip(state.delay);
        convolver.extend(position, &delayed.re[..count]);
        for (at, estimate) in residual.iter_mut().enumerate() {
            *estimate = convolver.output(simd, position + at);
        }
        for (at, (residual, &raw)) in residual.iter_mut().zip(primary).enumerate() {
            let primary = cleaned(raw);
            let mut estimate = if is_in_range(*residual) { *residual } else { T::ZERO };
            let is_present = is_in_range(raw);
            if !state.is_frozen {
                if state.sprinter.is_running() {
                    estimate = state.sprinter.step(simd, delayed.skip(count - 1 - at), primary, estimate);
                }
                if is_present {
                    estimate *= T::of(state.guard.admit(primary.as_f64(), estimate.as_f64()));
                }
            }
            *residual = if is_present { raw - estimate } else { T::ZERO };
        }
    }

    #[inline]
    fn end_run(&mut self, samples: usize) {
        self.state.position = (self.state.position + samples) % BLOCK;
        if self.state.position & (self.sizes.hop - 1) == 0 {
            self.end_hop();
        }
    }

    #[inline(never)]
    fn end_hop(&mut self) {
        if self.state.position == 0 {
            self.find_delay();
        }
        let Self { state, sizes, convolver, workspace, .. } = self;
        let reference = state.reference.view().skip(state.delay);
        vectorized!(simd => {
            workspace.load(reference.re);
            if !state.is_frozen {
                if state.ensemble.learn(simd, workspace, reference.re, state.primary.view().re) {
                    state.sprinter.launch(&state.ensemble.fast.taps);
                }
                state.sprinter.review(simd, sizes.hop, reference);
                state.guard.review(sizes.hop);
            }
            state.ensemble.start_hop(workspace, reference.re, convolver);
        });
    }

    #[inline(never)]
    fn find_delay(&mut self) {
        let Self { state, workspace, delay_scratch: Some(scratch), .. } = self else { return };
        let Some(finder) = &mut state.delay_finder else { return };
        let found = vectorized!(_ => {
            finder.observe(scratch, state.reference.view().re, state.primary.view().re);
            if state.is_frozen {
                return None;
            }
            finder.search(scratch, state.config, state.delay, &state.ensemble.slow.taps, state.guard.cancels_well())
        });
        let Some(found) = found else { return };
        let growth = found.delay as isize - state.delay as isize;
        if found.is_discovery {
            state.ensemble.restart();
            state.sprinter.stop();
        } else {
            state.ensemble.shift(growth);
            super::arrays::shift(&mut state.sprinter.taps.view_mut().re[..state.config.taps], growth);
        }
        state.delay = found.delay;
        state.ensemble.transform_taps(workspace);
    }

    /// The estimate of the path, newest sample first: tap `k` acts on the reference of [`delay`](Self::delay)` + k`
    /// samples ago. It mixes the fast and the slow member; the instant one fits the moment, not the path.
    pub fn taps(&self) -> Vec<T> {
        let mut taps = vec![T::ZERO; self.sizes.taps];
        self.state.ensemble.mix(&mut taps);
        taps
    }

    /// The bulk delay in samples, by which the reference is held back before it meets the taps.
    ///
    /// It stays 0 while the path fits in the taps and starts within their first 300 or so. Otherwise it is set up to 48
    /// samples short of the first arrival.
    pub fn delay(&self) -> usize {
        self.state.delay
    }

    /// The samples by which the path gets later with each sample: `1e-4` for clocks that differ by 100 ppm. It is
    /// exactly zero until a drift is certain.
    pub fn drift(&self) -> f64 {
        self.state.ensemble.drift.as_ref().map_or(0.0, |drift| drift.rate)
    }

    /// The present shares of the instant, the fast and the slow member in the estimate. They add up to 1.
    pub fn mixing_weights(&self) -> [f64; 3] {
        let (instant, fast) = (self.state.sprinter.weight, self.state.ensemble.mixer.weight);
        [instant, (1.0 - instant) * fast, (1.0 - instant) * (1.0 - fast)]
    }

    /// The settings.
    pub fn config(&self) -> RobustConfig {
        self.state.config
    }

    /// Stops adaptation. The residual is then exactly the primary signal less the reference through
    /// [`delay`](Self::delay) and [`taps`](Self::taps), even where that is louder than the primary signal.
    pub fn freeze(&mut self) {
        self.state.is_frozen = true;
        self.state.sprinter.stop();
    }

    /// Lets adaptation go on.
    pub fn unfreeze(&mut self) {
        self.state.is_frozen = false;
    }

    /// Forgets the stream and the path, and adapts again.
    pub fn reset(&mut self) {
        let state = &mut self.state;
        state.reference.clear();
        state.primary.clear();
        (state.position, state.delay, state.is_frozen, state.guard) = (0, 0, false, Guard::default());
        state.ensemble.restart();
        state.sprinter = Sprinter::new(state.config.taps);
        state.delay_finder.iter_mut().for_each(DelayFinder::reset);
        self.derive_from_state();
    }
}

/// `sample`, or zero if it is missing or so small that its square would be subnormal.
#[inline(always)]
fn cleaned<T: Real>(sample: T) -> T {
    let smallest = T::of(if T::IS_SINGLE { 1e-18 } else { 1e-150 });
    if is_in_range(sample) & (sample.abs() >= smallest) { sample } else { T::ZERO }
}
