//! The fast path of a gradient update on one sample.
//!
//! A short filter is slow because each output waits for the last update. So the taps are kept one update behind, and
//! `y[n] = w[n-1]·x[n] + g[n-1] conj(x[n-1])·x[n]`. That is exact, and neither product waits for the gain `g[n-1]`.

use super::criterion::is_in_range;
use super::planes::{Packed, ViewMut};
use super::{Criterion, Supervisor, Target, regressor::Row};
use crate::Sample;
use crate::simd::{Simd, SimdBase};

/// A learner's state, borrowed in a form that stays in registers for a whole run.
pub(super) struct Lookahead<'a, T: Sample, C> {
    pub taps: ViewMut<'a, T>,
    pub criterion: &'a mut C,
    /// The gain of the update that the taps still lack.
    pub pending: T,
    pub step_size: T::Real,
    pub regularization: T::Real,
}

impl<T: Sample, C: Criterion<T>> Lookahead<'_, T, C> {
    /// The output for `row`, or `None` if the filter has diverged.
    #[inline(always)]
    pub fn step<S: Simd, const NORMALIZED: bool>(
        &mut self,
        simd: S,
        row: Row<T>,
        may_adapt: bool,
        supervisor: &mut impl Supervisor<T, C::Target>,
    ) -> Option<T> {
        let (output, energy) = self.output_and_energy(simd, row);
        if !is_in_range(output) {
            return None;
        }
        self.pending = T::ZERO;
        if let Some(target) = supervisor.target(output).filter(|target| may_adapt && !target.is_missing()) {
            let mut score = [T::ZERO];
            self.criterion.scores(&[output], &[target], &mut score);
            if !is_in_range(score[0]) {
                return None;
            }
            let gain = score[0].scale(if NORMALIZED {
                self.step_size / (energy + self.regularization)
            } else {
                self.step_size
            });
            // Dividing by the energy of silence gives no number, and there is then nothing to learn.
            if !NORMALIZED || gain.has_finite_parts() {
                self.pending = gain;
            } else {
                // Keeps this a branch, which is off the path from one gain to the next, where a select is on it.
                std::hint::black_box(());
            }
        }
        Some(output)
    }

    /// One pass over the taps, which also brings them up to date.
    #[inline(always)]
    fn output_and_energy<S: Simd>(&mut self, simd: S, row: Row<T>) -> (T, T::Real) {
        let last = Packed::<T, S>::last_start(row.len);
        let end = last + Packed::<T, S>::LEN;
        let (mut taps, newest, previous) = (self.taps.part(0, end), row.samples.take(end), row.before(1).take(end));
        let (zero, gain) = (Packed::<T, S>::splat(simd, T::ZERO), Packed::splat(simd, self.pending));

        // The last vector is apart, because its lanes beyond the taps must count as zero.
        let (tap, new) = (taps.view().load(simd, last), newest.load(simd, last));
        let old = previous.load(simd, last).first(simd, row.len - last);
        taps.store(last, tap.add_product::<true>(gain, old));
        let mut sums = Sums { output: zero, overlap: zero, energy: zero.re };
        let mut spare = sums;
        sums = sums.add(tap, new.first(simd, row.len - last), old);

        if last > 0 {
            let (mut taps, newest, previous) = (taps.part(0, last), newest.take(last), previous.take(last));
            for at in Packed::<T, S>::starts(last) {
                let (tap, new, old) = (taps.view().load(simd, at), newest.load(simd, at), previous.load(simd, at));
                taps.store(at, tap.add_product::<true>(gain, old));
                sums = sums.add(tap, new, old);
                // Real sums take turns, so that none waits for its last addition. Complex ones are busy enough.
                if !T::IS_COMPLEX {
                    (sums, spare) = (spare, sums);
                }
            }
            if !T::IS_COMPLEX {
                sums = sums.merge(spare);
            }
        }
        (sums.output.sum() + self.pending * sums.overlap.sum(), sums.energy.reduce_sum())
    }
}

#[derive(Clone, Copy)]
struct Sums<T: Sample, S: Simd> {
    output: Packed<T, S>,
    overlap: Packed<T, S>,
    energy: crate::simd::Vector<T::Real, S>,
}

impl<T: Sample, S: Simd> Sums<T, S> {
    #[inline(always)]
    fn add(self, tap: Packed<T, S>, new: Packed<T, S>, old: Packed<T, S>) -> Self {
        Self {
            output: self.output.add_product::<false>(tap, new),
            overlap: self.overlap.add_product::<true>(new, old),
            energy: new.add_norm_sqr(self.energy),
        }
    }

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            output: self.output.plus(other.output),
            overlap: self.overlap.plus(other.overlap),
            energy: self.energy + other.energy,
        }
    }
}
