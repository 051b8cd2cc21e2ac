use super::learner::{Learner, check_step_size};
use super::regressor::Regressor;
use super::{Criterion, FilterConfig, Layout, Supervisor, Update};
use crate::dsp::simd::Simd;
use crate::{Error, Result, Sample, check, vectorized};

/// A streaming adaptive filter on samples `T` that descends the criterion `C`.
///
/// Taps start at zero, and are listed newest sample first, unconjugated. Cutting a stream anywhere changes no output,
/// and streaming does not allocate.
///
/// A sample that is NaN, infinite or beyond ±1e15 (±1e150 in `f64`) counts as missing. A missing input is taken as
/// zero, and nothing is learnt until it has left the taps. Nothing is learnt from a missing target.
///
/// # Errors
/// Streaming ends with [`Error::Diverged`] when the outputs leave that range, and the filter is then as after
/// [`reset`](Self::reset).
#[derive(Clone, Debug)]
pub struct Filter<T: Sample, C: Criterion<T>> {
    pub(super) regressor: Regressor<T>,
    pub(super) learner: Learner<T, C>,
    /// Input that is short of a whole stride.
    pub(super) waiting: Vec<T>,
    pub(super) is_frozen: bool,
}

impl<T: Sample, C: Criterion<T>> Filter<T, C> {
    /// An FIR filter with the plain gradient update.
    pub fn new(taps: usize, step_size: f64, criterion: C) -> Result<Self> {
        Self::with_config(FilterConfig { layout: Layout::fir(taps), step_size, update: Update::Gradient }, criterion)
    }

    /// A filter with any layout and update.
    pub fn with_config(config: FilterConfig, criterion: C) -> Result<Self> {
        config.layout.check::<T>()?;
        let learner = Learner::new(config.layout.total(), config.step_size, config.update, criterion)?;
        let regressor = Regressor::new(config.layout, learner.depth())?;
        let waiting = Vec::with_capacity(config.layout.stride);
        Ok(Self { regressor, learner, waiting, is_frozen: false })
    }

    /// The output for one input sample. The filter then learns from `target`.
    ///
    /// # Errors
    /// The stride must be 1.
    #[inline]
    pub fn step(&mut self, input: T, target: C::Target) -> Result<T> {
        if !self.regressor.is_ready_for(input) {
            return self.step_with_care(input, target);
        }
        let target = (!self.is_frozen).then_some(target);
        let output = vectorized!(in self.regressor.instructions(), simd => match self.learner.looks_ahead() {
            true => self.learner.step_ahead(simd, self.regressor.push(input), target),
            false => self.step_in_turn(input, target),
        });
        output.ok_or_else(|| self.diverged(0))
    }

    #[inline(never)]
    fn step_in_turn(&mut self, input: T, target: Option<C::Target>) -> Option<T> {
        self.learner.step_in_turn(self.regressor.push(input), target)
    }

    #[inline(never)]
    fn step_with_care(&mut self, input: T, target: C::Target) -> Result<T> {
        check::length("the input for one output", 1, self.regressor.layout().stride)?;
        let mut output = [T::ZERO];
        self.process(&[input], &[target], &mut output).map(|()| output[0])
    }

    /// Filters a block, with one of `targets` for each of `outputs`. This is the fast path.
    ///
    /// # Errors
    /// Both must have the length [`outputs_for`](Self::outputs_for)`(input.len())`.
    pub fn process(&mut self, input: &[T], targets: &[C::Target], outputs: &mut [T]) -> Result<()> {
        check::length("targets", targets.len(), self.outputs_for(input.len()))?;
        check::length("outputs", outputs.len(), targets.len())?;
        let mut slots = outputs.iter_mut().zip(targets);
        self.process_with(input, &mut move |output| {
            let (slot, target) = slots.next()?;
            *slot = output;
            Some(*target)
        })
    }

    /// Filters a block, and lets `supervisor` derive each target from its output, as a decision device does.
    pub fn process_with(&mut self, mut input: &[T], supervisor: &mut impl Supervisor<T, C::Target>) -> Result<()> {
        let stride = self.regressor.layout().stride;
        if !self.waiting.is_empty() {
            let completion;
            (completion, input) = input.split_at(input.len().min(stride - self.waiting.len()));
            self.waiting.extend_from_slice(completion);
            if self.waiting.len() < stride {
                return Ok(());
            }
            let mut whole = std::mem::take(&mut self.waiting);
            let outcome = self.process_strides(&whole, supervisor);
            whole.clear();
            self.waiting = whole;
            outcome?;
        }
        let (whole, rest) = input.split_at(input.len() - input.len() % stride);
        self.process_strides(whole, supervisor)?;
        self.waiting.extend_from_slice(rest);
        Ok(())
    }

    #[inline(never)]
    fn process_strides(&mut self, input: &[T], supervisor: &mut impl Supervisor<T, C::Target>) -> Result<()> {
        vectorized!(in self.regressor.instructions(), simd => self.run(simd, input, supervisor))
            .map_err(|age| self.diverged(age))
    }

    /// An error is the age of the regressor at which the filter had diverged.
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        mut input: &[T],
        supervisor: &mut impl Supervisor<T, C::Target>,
    ) -> Result<(), usize> {
        let stride = self.regressor.layout().stride;
        let mut outputs = input.len() / stride;
        while outputs > 0 {
            let run = self.regressor.load(input, outputs, supervisor.feedback());
            if let Some(onset) = run.onset.filter(|_| !self.is_frozen) {
                self.learner.meet_onset(onset);
            }
            self.learner.run(simd, run, !self.is_frozen, supervisor).map_err(|index| run.count - 1 - index)?;
            (input, outputs) = (&input[run.count * stride..], outputs - run.count);
        }
        Ok(())
    }

    #[cold]
    fn diverged(&mut self, age: usize) -> Error {
        let sample = self.regressor.sample_index(age);
        self.reset();
        Error::Diverged { sample }
    }

    /// How many outputs the next `samples` of input give.
    pub fn outputs_for(&self, samples: usize) -> usize {
        samples.saturating_add(self.waiting.len()) / self.regressor.layout().stride
    }

    /// The present taps, in the order of the [`Layout`].
    pub fn taps(&self) -> Vec<T> {
        self.learner.taps(self.regressor.newest()).collect()
    }

    /// Goes on from these taps, to which [`reset`](Self::reset) then returns. The input already seen is kept.
    pub fn set_taps(&mut self, taps: &[T]) -> Result<()> {
        self.learner.set_taps(taps)
    }

    /// The settings.
    pub fn config(&self) -> FilterConfig {
        FilterConfig {
            layout: *self.regressor.layout(),
            step_size: self.learner.step_size,
            update: self.learner.update,
        }
    }

    /// Changes the step for the updates to come.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        self.learner.step_size = check_step_size(step_size)?;
        Ok(())
    }

    /// The criterion.
    pub fn criterion(&self) -> &C {
        &self.learner.criterion
    }

    /// The criterion, to change its settings. Its window must stay as it is.
    pub fn criterion_mut(&mut self) -> &mut C {
        &mut self.learner.criterion
    }

    /// Stops adaptation; filtering goes on.
    pub fn freeze(&mut self) {
        self.is_frozen = true;
    }

    /// Lets adaptation go on.
    pub fn unfreeze(&mut self) {
        self.is_frozen = false;
    }

    /// Forgets the stream, returns to the initial taps, and adapts again.
    pub fn reset(&mut self) {
        self.regressor.reset();
        self.learner.reset();
        self.waiting.clear();
        self.is_frozen = false;
    }

    /// The adaptive side alone, for a combination to run on its own input.
    #[doc(hidden)]
    pub fn into_learner(mut self) -> Learner<T, C> {
        vectorized!(simd => self.learner.settled_taps(simd, self.regressor.newest()));
        self.learner.interrupt();
        self.learner
    }
}

impl<T: Sample, C: Criterion<T, Target = ()>> Filter<T, C> {
    /// [`process`](Self::process) for a criterion that needs no targets.
    pub fn process_blind(&mut self, input: &[T], outputs: &mut [T]) -> Result<()> {
        // A vector of `()` takes no memory.
        self.process(input, &vec![(); self.outputs_for(input.len())], outputs)
    }
}
