//! Several learners on one input.

use super::learner::Learner;
use super::lookahead::{self, Apart, Lookahead};
use super::{Criterion, regressor::Run};
use crate::dsp::simd::Simd;
use crate::{Sample, vectorized};

/// Regressors and their targets, to be shown to several learners.
pub struct Batch<'a, T: Sample, C: Criterion<T>> {
    /// The regressors.
    pub run: Run<'a, T>,
    /// One for each regressor.
    pub targets: &'a [C::Target],
    /// Whether to learn from them.
    pub may_adapt: bool,
    /// The room for the outputs of one regressor, which is at least one for each learner.
    pub row_length: usize,
}

impl<T: Sample, C: Criterion<T>> Batch<'_, T, C> {
    /// Runs `learners`, and hands `take` the index of each regressor with its row of outputs. `rows` is space for all
    /// rows. An error is the first index at which a learner had diverged.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        learners: &mut [Learner<T, C>],
        rows: &mut [T],
        mut take: impl FnMut(usize, &[T]),
    ) -> Result<(), usize> {
        let (total, first, mut done, mut taken, mut diverged) = (learners.len(), self.run.row(0), 0, 0, None);
        if let Some(onset) = self.run.onset.filter(|_| self.may_adapt) {
            learners.iter_mut().for_each(|learner| learner.meet_onset(onset));
        }
        while done < total {
            // The last group hands over rows as it goes, so that it and the taker fill each other's waits.
            let (count, outcome) = if let [a, b, c, d, ..] = &mut learners[done..]
                && let [Some(w), Some(x), Some(y), Some(z)] =
                    [a.lookahead(first), b.lookahead(first), c.lookahead(first), d.lookahead(first)]
            {
                let pending =
                    self.run_group(simd, [w, x, y, z], (rows, done), (done + 4 == total).then_some(&mut take));
                (4, pending.map(|pending| [a.pending, b.pending, c.pending, d.pending] = pending))
            } else if let [a, b, ..] = &mut learners[done..]
                && let [Some(w), Some(x)] = [a.lookahead(first), b.lookahead(first)]
            {
                let pending = self.run_group(simd, [w, x], (rows, done), (done + 2 == total).then_some(&mut take));
                (2, pending.map(|pending| [a.pending, b.pending] = pending))
            } else {
                (1, self.run_one(&mut learners[done], &mut rows[done..]))
            };
            (done, taken) = (done + count, if count > 1 { self.run.count - 1 } else { 0 });
            if let Err(index) = outcome {
                diverged = Some(index.min(diverged.unwrap_or(index)));
            }
        }
        diverged.map_or(Ok(()), Err)?;
        for index in taken..self.run.count {
            take(index, &rows[index * self.row_length..][..self.row_length]);
        }
        Ok(())
    }

    /// Runs learners that have the fast path on shared passes over the regressors, and returns their pending gains.
    /// Their outputs go from `column` on, and all rows but the last go to `take`.
    #[inline(always)]
    fn run_group<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        mut states: [Lookahead<T, C>; COUNT],
        (rows, column): (&mut [T], usize),
        mut take: Option<&mut impl FnMut(usize, &[T])>,
    ) -> Result<[Apart<T>; COUNT], usize> {
        for (index, &target) in self.targets[..self.run.count].iter().enumerate() {
            let (found, energy) = lookahead::outputs(simd, &mut states, self.run.row(index));
            let slots = &mut rows[index * self.row_length + column..][..COUNT];
            for which in 0..COUNT {
                slots[which] = found[which];
                states[which].learn(found[which], energy, self.may_adapt.then_some(target)).ok_or(index)?;
            }
            if let (Some(take), Some(before)) = (&mut take, index.checked_sub(1)) {
                take(before, &rows[before * self.row_length..][..self.row_length]);
            }
        }
        Ok(std::array::from_fn(|which| Apart::new(states[which].pending)))
    }

    #[inline(never)]
    fn run_one(&self, learner: &mut Learner<T, C>, rows: &mut [T]) -> Result<(), usize> {
        let mut slots = rows.iter_mut().step_by(self.row_length).zip(self.targets);
        let mut supervisor = |output| {
            let (slot, target) = slots.next()?;
            *slot = output;
            Some(*target)
        };
        vectorized!(simd => learner.run(simd, self.run, self.may_adapt, &mut supervisor))
    }
}
