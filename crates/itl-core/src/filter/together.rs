//! Several learners on one input.

use super::learner::Learner;
use super::lookahead;
use super::{Criterion, regressor::Run};
use crate::simd::Simd;
use crate::{Sample, vectorized};

/// Shows `run` to each of `learners`, which learn from `targets` if they `may_adapt`. The outputs for each regressor go
/// to the start of one of the equal rows of `outputs`. An error is the first index at which one had diverged.
#[inline(always)]
pub fn run_together<T: Sample, S: Simd, C: Criterion<T>>(
    simd: S,
    mut learners: &mut [Learner<T, C>],
    (run, targets, may_adapt): (Run<T>, &[C::Target], bool),
    (mut outputs, row_length): (&mut [T], usize),
) -> Result<(), usize> {
    let (lesson, mut diverged) = (Lesson { run, targets, may_adapt: may_adapt && run.is_whole, row_length }, None);
    while !learners.is_empty() {
        let (count, outcome) = if let Some(outcome) = lesson.teach_group::<S, 4>(simd, learners, outputs) {
            (4, outcome)
        } else if let Some(outcome) = lesson.teach_group::<S, 2>(simd, learners, outputs) {
            (2, outcome)
        } else {
            (1, lesson.teach_one(&mut learners[0], outputs))
        };
        diverged = diverged.into_iter().chain(outcome.err()).min();
        (learners, outputs) = (&mut learners[count..], &mut outputs[count..]);
    }
    diverged.map_or(Ok(()), Err)
}

struct Lesson<'a, T: Sample, C: Criterion<T>> {
    run: Run<'a, T>,
    targets: &'a [C::Target],
    may_adapt: bool,
    row_length: usize,
}

impl<T: Sample, C: Criterion<T>> Lesson<'_, T, C> {
    /// Runs the first `COUNT` learners, if there are as many and all have the fast path. They share each pass over a
    /// regressor, and each works while the others wait for their scores.
    #[inline(always)]
    fn teach_group<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        learners: &mut [Learner<T, C>],
        outputs: &mut [T],
    ) -> Option<Result<(), usize>> {
        let learners = learners.first_chunk_mut::<COUNT>()?;
        let first = self.run.row(0);
        learners.iter_mut().all(|learner| learner.lookahead(first).is_some()).then_some(())?;
        let mut states = learners.each_mut().map(
            #[inline(always)]
            |learner| learner.lookahead(first).expect("each was seen to have one"),
        );
        for (index, &target) in self.targets[..self.run.count].iter().enumerate() {
            let (found, energy) = lookahead::outputs(simd, &mut states, self.run.row(index));
            outputs[index * self.row_length..][..COUNT].copy_from_slice(&found);
            for which in 0..COUNT {
                if states[which].learn(found[which], energy, self.may_adapt.then_some(target)).is_none() {
                    return Some(Err(index));
                }
            }
        }
        let pending = states.map(|state| state.pending);
        learners.iter_mut().zip(pending).for_each(|(learner, pending)| learner.pending = pending);
        Some(Ok(()))
    }

    #[inline(never)]
    fn teach_one(&self, learner: &mut Learner<T, C>, outputs: &mut [T]) -> Result<(), usize> {
        let mut slots = outputs.iter_mut().step_by(self.row_length).zip(self.targets);
        let mut supervisor = |output| {
            let (slot, target) = slots.next()?;
            *slot = output;
            Some(*target)
        };
        vectorized!(simd => learner.run(simd, self.run, self.may_adapt, &mut supervisor))
    }
}
