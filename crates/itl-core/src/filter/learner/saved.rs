//! The adaptive side of a filter as it is saved.

use super::{Learner, check_taps};
use crate::filter::regressor::{InputModel, Row};
use crate::filter::{config::Update, criterion::Criterion, lookahead::Apart, recursive::Recursive};
use crate::{Real, Result, Sample, check};
use serde::{Deserialize, Serialize};

/// A filter's settings, and what it has learnt.
#[derive(Serialize, Deserialize)]
pub struct LearnerModel<T, C, Target> {
    criterion: C,
    step_size: f64,
    update: Update,
    initial_taps: Vec<T>,
    taps: Vec<T>,
    /// The outputs and targets that the next update looks back on, newest first.
    window: Vec<(T, Target)>,
    /// Under a recursive update, the columns of a square root of the inverse correlation matrix.
    root: Vec<Vec<T>>,
    /// The running power of the scores less that of the outputs.
    #[serde(default)]
    misfit: f64,
}

/// The taps as the fast path keeps them, one update behind.
#[derive(Serialize, Deserialize)]
pub struct LearnerWorking<T> {
    taps: Vec<T>,
    pending: T,
}

/// What [`LearnerModel`] needs of format 1.
#[derive(Deserialize)]
pub struct LearnerFormat1<T, C, Target> {
    criterion: C,
    step_size: f64,
    update: Update,
    initial_taps: Vec<T>,
    taps: Vec<T>,
    pending: T,
    outputs: Vec<T>,
    targets: Vec<Target>,
    filled: usize,
    recursive: Option<RecursiveFormat1<T>>,
}

#[derive(Deserialize)]
struct RecursiveFormat1<T> {
    /// Columns, each padded to a multiple of 16.
    root: Vec<T>,
}

impl<T: Sample, C, Target> LearnerFormat1<T, C, Target> {
    /// The model, given the `input` that was saved beside it.
    pub fn migrate(self, input: &InputModel<T>) -> LearnerModel<T, C, Target> {
        let Self { criterion, step_size, update, initial_taps, mut taps, pending, .. } = self;
        taps.iter_mut().zip(&input.recent).for_each(|(tap, sample)| *tap += pending * sample.conj());
        let padded = self.recursive.map_or_else(Vec::new, |recursive| recursive.root);
        let columns = padded.chunks_exact(taps.len().max(1).next_multiple_of(16));
        let root = columns.map(|column| column[..taps.len()].to_vec()).collect();
        let window = self.outputs.into_iter().zip(self.targets).take(self.filled).collect();
        LearnerModel { criterion, step_size, update, initial_taps, taps, window, root, misfit: 0.0 }
    }
}

impl<T: Sample, C: Criterion<T>> LearnerModel<T, C, C::Target> {
    /// How many regressors one update needs.
    pub fn depth(&self) -> usize {
        self.update.depth(self.criterion.window())
    }
}

impl<T: Sample, C: Criterion<T>> Learner<T, C> {
    /// The first tier, given the regressor last shown.
    pub fn model(&self, newest: Row<T>) -> LearnerModel<T, &C, C::Target> {
        LearnerModel {
            criterion: &self.criterion,
            step_size: self.step_size,
            update: self.update,
            initial_taps: self.initial_taps.clone(),
            taps: self.taps(newest).collect(),
            window: self.outputs.iter().copied().zip(self.targets.iter().copied()).take(self.filled).collect(),
            root: self.recursive.as_ref().map_or_else(Vec::new, Recursive::columns),
            misfit: self.misfit.as_f64(),
        }
    }

    /// The second tier.
    pub fn working(&self) -> LearnerWorking<T> {
        LearnerWorking { taps: self.taps.iter().collect(), pending: self.pending.get() }
    }

    /// Goes on from `model`, given the regressor last shown.
    pub fn from_model(model: LearnerModel<T, C, C::Target>, newest: Row<T>) -> Result<Self> {
        let mut learner = Self::new(newest.len, model.step_size, model.update, model.criterion)?;
        check::length("the initial taps", model.initial_taps.len(), newest.len)?;
        check_taps(model.initial_taps.iter().copied(), T::has_finite_parts)?;
        (learner.initial_taps, learner.misfit) =
            (model.initial_taps, check::finite("the misfit", Real::of(model.misfit))?);
        learner.resume(LearnerWorking { taps: model.taps, pending: T::ZERO })?;

        learner.filled = check::within("the length of the window", model.window.len(), 0..=learner.depth())?;
        for (age, (output, target)) in model.window.into_iter().enumerate() {
            (learner.outputs[age], learner.targets[age]) = (output, target);
        }
        learner.projection.iter_mut().for_each(|projection| projection.refill(newest, learner.filled));
        learner.recursive.iter_mut().try_for_each(|recursive| recursive.set_columns(&model.root))?;
        Ok(learner)
    }

    /// Takes the second tier.
    pub fn resume(&mut self, LearnerWorking { taps, pending }: LearnerWorking<T>) -> Result<()> {
        check::length("taps", taps.len(), self.taps.len())?;
        check_taps(taps.iter().copied().chain([pending]), T::has_finite_parts)?;
        check::that("the pending gain", pending, self.looks_ahead() || pending == T::ZERO, "0 under this rule")?;
        self.taps.assign(taps);
        self.pending = Apart::new(pending);
        Ok(())
    }
}
