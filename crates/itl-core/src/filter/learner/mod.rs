//! The adaptive side of a filter: taps, criterion and update rule.

#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "serde")]
pub use saved::{LearnerFormat1, LearnerModel, LearnerWorking};

use super::criterion::is_in_range;
use super::lookahead::{self, Apart, Lookahead};
use super::projection::Projection;
use super::recursive::{Correction, Recursive};
use super::regressor::{Row, Run};
use super::{Criterion, Supervisor, Target, Update};
use crate::dsp::simd::{Simd, is_fallback};
use crate::dsp::{Packed, Planes, View};
use crate::{Real, Result, Sample, check, compiled_once, vectorized};

/// Taps that adapt to the regressors they are shown. Several can share one input.
#[derive(Clone, Debug)]
pub struct Learner<T: Sample, C: Criterion<T>> {
    pub(super) criterion: C,
    pub(super) step_size: f64,
    pub(super) update: Update,
    initial_taps: Vec<T>,
    /// The taps, less `pending` times the conjugate of the newest regressor.
    taps: Planes<T>,
    pub(super) pending: Apart<T>,
    /// Under a normalized or projection update, above zero while the taps leave more than they explain.
    misfit: T::Real,
    /// The window, newest first, of which `filled` are valid.
    outputs: Vec<T>,
    targets: Vec<C::Target>,
    scores: Vec<T>,
    filled: usize,
    projection: Option<Projection<T>>,
    recursive: Option<Recursive<T>>,
}

impl<T: Sample, C: Criterion<T>> Learner<T, C> {
    pub(super) fn new(taps: usize, step_size: f64, update: Update, criterion: C) -> Result<Self> {
        check_step_size(step_size)?;
        update.check(taps, criterion.window())?;
        let depth = update.depth(criterion.window());
        let projection = matches!(update, Update::Projection { .. }).then(|| Projection::new(depth));
        Ok(Self {
            criterion,
            step_size,
            update,
            initial_taps: vec![T::ZERO; taps],
            taps: Planes::zeros(taps),
            pending: Apart::new(T::ZERO),
            misfit: Real::of(0.0),
            outputs: vec![T::ZERO; depth],
            targets: vec![Default::default(); depth],
            scores: vec![T::ZERO; depth],
            filled: 0,
            projection,
            recursive: matches!(update, Update::Recursive { .. }).then(|| Recursive::new(taps)),
        })
    }

    /// How many regressors one update needs.
    pub fn depth(&self) -> usize {
        self.outputs.len()
    }

    /// Returns to the initial taps.
    pub fn reset(&mut self) {
        self.taps.clear();
        self.taps.assign(self.initial_taps.iter().copied());
        (self.pending, self.misfit) = (Apart::new(T::ZERO), Real::of(0.0));
        self.scores.fill(T::ZERO);
        self.recursive.iter_mut().for_each(Recursive::reset);
        self.interrupt();
    }

    /// The taps, given the regressor last shown.
    pub fn taps<'a>(&'a self, newest: Row<'a, T>) -> impl ExactSizeIterator<Item = T> + 'a {
        self.taps.iter().enumerate().map(move |(at, tap)| tap + self.pending.get() * newest.samples.get(at).conj())
    }

    /// The taps, if they were settled after the last update.
    #[inline(always)]
    pub fn stored_taps(&self) -> View<'_, T> {
        self.taps.view()
    }

    /// The taps, to be changed in place, given the regressor last shown.
    #[inline(always)]
    pub fn settled_taps<S: Simd>(&mut self, simd: S, newest: Row<T>) -> &mut Planes<T> {
        self.taps.view_mut().add_conj(simd, self.pending.get(), newest.samples, newest.len);
        self.pending = Apart::new(T::ZERO);
        &mut self.taps
    }

    pub(super) fn set_taps(&mut self, taps: &[T]) -> Result<()> {
        check::length("taps", taps.len(), self.taps.len())?;
        check_taps(taps.iter().copied(), is_in_range)?;
        self.initial_taps.copy_from_slice(taps);
        self.reset();
        Ok(())
    }

    /// Prepares for an `onset`. Until the input has been loud the automatic regularization is too small, so taps that
    /// explain little were fitted to noise. They are scaled back, so that their output gets no louder than it was.
    #[cold]
    pub(super) fn meet_onset(&mut self, onset: f64) {
        let is_automatic = matches!(
            self.update,
            Update::Normalized { regularization: None } | Update::Projection { regularization: None, .. }
        );
        if is_automatic && !C::Target::IS_BLIND && self.misfit.as_f64() > 0.0 {
            let (kept, mut taps) = (Real::of(onset), self.taps.view_mut());
            for (at, &initial) in self.initial_taps.iter().enumerate() {
                taps.set(at, initial + (taps.view().get(at) - initial).scale(kept));
            }
            self.pending = Apart::new(self.pending.get().scale(kept));
            // A projection would fit the quiet regressors again.
            self.interrupt();
        }
    }

    /// Gives the output for each regressor of `run` to `supervisor`, and learns from its answers if it `may_adapt`.
    /// An error is the index at which the taps had diverged.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        run: Run<T>,
        may_adapt: bool,
        supervisor: &mut impl Supervisor<T, C::Target>,
    ) -> Result<(), usize> {
        let may_adapt = may_adapt && run.is_whole;
        match self.lookahead(run.row(0)) {
            // The two arms differ only in what the compiler knows, which lets the second drop the energy.
            Some(state) if const { is_fallback::<S>() } || state.regularization.is_some() => {
                self.pending = run_ahead(simd, state, run, may_adapt, supervisor)?
            }
            Some(state) => {
                self.pending = run_ahead(simd, Lookahead { regularization: None, ..state }, run, may_adapt, supervisor)?
            }
            None => self.run_in_turn(run, may_adapt, supervisor)?,
        }
        Ok(())
    }

    /// The output for one regressor on the fast path, from which it then learns if there is a `target`. `None` says that
    /// it has diverged.
    #[inline(always)]
    pub(super) fn step_ahead<S: Simd>(&mut self, simd: S, row: Row<T>, target: Option<C::Target>) -> Option<T> {
        let mut states = [self.lookahead(row)?];
        let ([output], energy) = lookahead::outputs(simd, &mut states, row);
        states[0].learn(output, energy, target)?;
        self.pending = Apart::new(states[0].pending);
        Some(output)
    }

    /// Whether this update has the fast path.
    #[inline(always)]
    pub(super) fn looks_ahead(&self) -> bool {
        self.criterion.window() == 1 && matches!(self.update, Update::Gradient | Update::Normalized { .. })
    }

    /// The state for the fast path, if this update has one.
    #[inline(always)]
    pub(super) fn lookahead(&mut self, row: Row<T>) -> Option<Lookahead<'_, T, C>> {
        let regularization = match self.update {
            _ if !self.looks_ahead() => return None,
            Update::Normalized { regularization } => Some(Real::of(regularization.unwrap_or(row.regularization))),
            _ => None,
        };
        let (taps, step_size) = (self.taps.view_mut(), Real::of(self.step_size));
        Some(Lookahead {
            taps,
            criterion: &mut self.criterion,
            pending: self.pending.get(),
            step_size,
            regularization,
            misfit: &mut self.misfit,
        })
    }

    // The updates that take this path do enough work on each sample to hide the wait for the last.
    #[inline(never)]
    fn run_in_turn(
        &mut self,
        run: Run<T>,
        may_adapt: bool,
        supervisor: &mut impl Supervisor<T, C::Target>,
    ) -> Result<(), usize> {
        for index in 0..run.count {
            let output =
                Some(output_of(&self.taps, run.row(index), 0)).filter(|&output| is_in_range(output)).ok_or(index)?;
            self.adapt(run.row(index), output, supervisor.target(output).filter(|_| may_adapt)).ok_or(index)?;
        }
        Ok(())
    }

    pub(super) fn step_in_turn(&mut self, row: Row<T>, target: Option<C::Target>) -> Option<T> {
        let output = Some(output_of(&self.taps, row, 0)).filter(|&output| is_in_range(output))?;
        self.adapt(row, output, target).map(|()| output)
    }

    pub(super) fn interrupt(&mut self) {
        self.filled = 0;
        self.criterion.interrupt();
    }

    /// One update, or `None` if it diverges.
    fn adapt(&mut self, row: Row<T>, output: T, target: Option<C::Target>) -> Option<()> {
        let Some(target) = target.and_then(Target::usable) else {
            self.interrupt();
            return Some(());
        };
        let depth = self.depth();
        self.outputs.copy_within(..depth - 1, 1);
        self.targets.copy_within(..depth - 1, 1);
        (self.outputs[0], self.targets[0]) = (output, target);
        self.filled = depth.min(self.filled + 1);

        let scores = &mut self.scores[..self.filled];
        if self.projection.is_some() {
            // A projection corrects what the present taps make of the older regressors.
            for (age, score) in scores.chunks_mut(1).enumerate() {
                let output = if age == 0 { output } else { output_of(&self.taps, row, age) };
                self.criterion.scores(&[output], &self.targets[age..=age], score);
            }
        } else if self.filled == depth {
            self.criterion.scores(&self.outputs, &self.targets, scores);
        } else {
            return Some(());
        }
        scores.iter().fold(true, |all, &score| all & is_in_range(score)).then_some(())?;

        let mut step_size = self.step_size;
        match (self.update, &mut self.projection, &mut self.recursive) {
            (Update::Recursive { forgetting, regularization }, _, Some(recursive)) => {
                let (gain, weight) = (scores[0].scale(Real::of(step_size)), self.criterion.weight().as_f64());
                recursive.update(self.taps.view_mut(), row, Correction { gain, weight, forgetting, regularization });
                return self.taps.iter().all(T::has_finite_parts).then_some(());
            }
            (Update::Projection { regularization, .. }, Some(projection), _) => {
                lookahead::follow_misfit(&mut self.misfit, scores[0], output);
                projection.solve(row, regularization.unwrap_or(row.regularization), scores);
            }
            (Update::Normalized { regularization }, ..) => {
                step_size /= energy_of(row).as_f64() + regularization.unwrap_or(row.regularization);
            }
            _ => {}
        }
        add_scaled_rows(&mut self.taps, row, Real::of(step_size), scores);
        Some(())
    }
}

/// The gain that is pending after `run`, or the index at which the taps had diverged.
#[inline(always)]
fn run_ahead<T: Sample, S: Simd, C: Criterion<T>>(
    simd: S,
    state: Lookahead<T, C>,
    run: Run<T>,
    may_adapt: bool,
    supervisor: &mut impl Supervisor<T, C::Target>,
) -> Result<Apart<T>, usize> {
    let mut states = [state];
    for index in 0..run.count {
        let ([output], energy) = lookahead::outputs(simd, &mut states, run.row(index));
        is_in_range(output).then_some(()).ok_or(index)?;
        states[0].learn(output, energy, supervisor.target(output).filter(|_| may_adapt)).ok_or(index)?;
    }
    Ok(Apart::new(states[0].pending))
}

fn output_of<T: Sample>(taps: &Planes<T>, row: Row<T>, age: usize) -> T {
    compiled_once!(
        |taps, row, age| vectorized!(simd => taps.view().dot(simd, row.before(age), row.len)),
        <T: Sample> fn(&Planes<T>, &Row<T>, usize) -> T
    )(taps, &row, age)
}

fn energy_of<T: Sample>(row: Row<T>) -> T::Real {
    compiled_once!(|row| vectorized!(simd => row.energy(simd)), <T: Sample> fn(&Row<T>) -> T::Real)(&row)
}

/// `taps += step_size Σ scores[age] conj(x_age)`, unless dividing by the energy of silence has left no number.
fn add_scaled_rows<T: Sample>(taps: &mut Planes<T>, row: Row<T>, step_size: T::Real, scores: &[T]) {
    #[inline(always)]
    fn add<T: Sample, S: Simd>(simd: S, taps: &mut Planes<T>, row: Row<T>, step_size: T::Real, scores: &[T]) {
        let (zero, step_size) = (Packed::<T, S>::splat(simd, T::ZERO), Packed::splat(simd, T::from_real(step_size)));
        let mut taps = taps.view_mut();
        for at in Packed::<T, S>::starts(row.len) {
            let mut sums = [zero; 2];
            for (age, &score) in scores.iter().enumerate() {
                let samples = row.samples.load(simd, at + age * row.spacing);
                sums = [sums[1], sums[0].add_product::<true>(Packed::splat(simd, score), samples)];
            }
            let change = sums[0].plus(sums[1]).first(simd, row.len - at);
            taps.store(at, taps.view().load(simd, at).add_product::<false>(step_size, change));
        }
    }
    if scores.iter().fold(true, |all, score| all & score.scale(step_size).has_finite_parts()) {
        compiled_once!(
            |taps, row, step_size, scores| vectorized!(simd => add(simd, taps, *row, step_size, scores)),
            <T: Sample> fn(&mut Planes<T>, &Row<T>, T::Real, &[T])
        )(taps, &row, step_size, scores);
    }
}

pub(super) fn check_step_size(step_size: f64) -> Result<f64> {
    check::that("step_size", step_size, (1e-35..=1e35).contains(&step_size), "above 0, from 1e-35 to 1e35")
}

fn check_taps<T: Sample>(mut taps: impl Iterator<Item = T>, is_valid: impl Fn(T) -> bool) -> Result<()> {
    taps.position(|tap| !is_valid(tap))
        .map_or(Ok(()), |sample| Err(crate::Error::NonFinite { name: "taps", sample, channel: None }))
}
