//! The fast path of a gradient update on one sample.
//!
//! A short filter is slow because each output waits for the last update. So the taps are kept one update behind, and
//! `y[n] = w[n-1]·x[n] + g[n-1] conj(x[n-1])·x[n]`. That is exact, and neither product waits for the gain `g[n-1]`.

use super::criterion::is_in_range;
use super::{Criterion, Target, regressor::Row};
use crate::dsp::simd::{Simd, SimdBase, Vector, is_fallback};
use crate::dsp::{Packed, View, ViewMut};
use crate::{Real, Sample, compiled_once, vectorized};

/// What is kept of the misfit at each sample.
const MISFIT_MEMORY: f64 = 1.0 - 1.0 / 256.0;

/// A sample whose parts lie apart in memory. Side by side, they would be stored singly and loaded as one, which stalls.
#[derive(Clone, Copy, Debug)]
pub(super) struct Apart<T: Sample>([T::Real; 3]);

impl<T: Sample> Apart<T> {
    #[inline(always)]
    pub fn new(sample: T) -> Self {
        Self([sample.re(), T::Real::ZERO, sample.im()])
    }

    #[inline(always)]
    pub fn get(self) -> T {
        T::from_parts(self.0[0], self.0[2])
    }
}

/// A learner's state, borrowed in a form that stays in registers for a whole run.
pub(super) struct Lookahead<'a, T: Sample, C> {
    pub taps: ViewMut<'a, T>,
    pub criterion: &'a mut C,
    /// The gain of the update that the taps still lack.
    pub pending: T,
    pub step_size: T::Real,
    /// What is added to the regressor's energy, if the step is divided by that.
    pub regularization: Option<T::Real>,
    pub misfit: &'a mut T::Real,
}

/// Adds a sample to `misfit`, the running power of the scores less that of the outputs.
#[inline(always)]
pub(super) fn follow_misfit<T: Sample>(misfit: &mut T::Real, score: T, output: T) {
    // The smallest normal number keeps a long silence from decaying into subnormal ones.
    *misfit = *misfit * T::Real::of(MISFIT_MEMORY)
        + (score.norm_sqr() - output.norm_sqr() - <T::Real as num_traits::Float>::min_positive_value());
}

impl<T: Sample, C: Criterion<T>> Lookahead<'_, T, C> {
    /// Sets the next gain. `None` says that the filter has diverged.
    #[inline(always)]
    pub fn learn(&mut self, output: T, energy: T::Real, target: Option<C::Target>) -> Option<()> {
        is_in_range(output).then_some(())?;
        self.pending = T::ZERO;
        if let Some(target) = target.and_then(Target::usable) {
            let mut score = [T::ZERO];
            self.criterion.scores(&[output], &[target], &mut score);
            is_in_range(score[0]).then_some(())?;
            if self.regularization.is_some() {
                follow_misfit(self.misfit, score[0], output);
            }
            match self.regularization.map(|floor| score[0].scale(self.step_size / (energy + floor))) {
                None => self.pending = score[0].scale(self.step_size),
                Some(gain) if gain.has_finite_parts() => self.pending = gain,
                // Dividing by the energy of silence gives no number, and there is then nothing to learn. The hint keeps
                // this a branch, which is off the path from one gain to the next, where a select is on it.
                Some(_) => std::hint::black_box(()),
            }
        }
        Some(())
    }
}

/// The outputs of `COUNT` filters for `row`, and its energy, from one pass that also brings their taps up to date.
#[inline(always)]
pub(super) fn outputs<T: Sample, S: Simd, C, const COUNT: usize>(
    simd: S,
    filters: &mut [Lookahead<T, C>; COUNT],
    row: Row<T>,
) -> ([T; COUNT], T::Real) {
    let mut pending = [T::ZERO; COUNT];
    if const { is_fallback::<S>() } {
        let mut energy = T::Real::ZERO;
        for which in 0..COUNT {
            (pending[which], energy) = filters[which].fallback_output(&row);
        }
        return (pending, energy);
    }
    for which in 0..COUNT {
        pending[which] = filters[which].pending;
    }
    let end = Packed::<T, S>::last_start(row.len) + Packed::<T, S>::LEN;
    let taps = filters.each_mut().map(
        #[inline(always)]
        |filter| filter.taps.part(0, end),
    );
    pass(simd, taps, pending, row)
}

impl<T: Sample, C> Lookahead<'_, T, C> {
    /// [`outputs`] for this filter alone, as a call, so that the fallback is not compiled again for each criterion.
    #[inline(always)]
    fn fallback_output(&mut self, row: &Row<T>) -> (T, T::Real) {
        fn run<T: Sample>(taps: &mut ViewMut<T>, pending: T, row: &Row<T>) -> (T, T::Real) {
            let ([output], energy) = vectorized!(in row.instructions(), simd => pass_of_one(simd, taps, pending, *row));
            (output, energy)
        }
        let run = compiled_once!(run, <T: Sample> fn(&mut ViewMut<T>, T, &Row<T>) -> (T, T::Real));
        run(&mut self.taps, self.pending, row)
    }
}

#[inline(always)]
fn pass_of_one<T: Sample, S: Simd>(simd: S, taps: &mut ViewMut<T>, pending: T, row: Row<T>) -> ([T; 1], T::Real) {
    pass(simd, [taps.part(0, Packed::<T, S>::last_start(row.len) + Packed::<T, S>::LEN)], [pending], row)
}

#[inline(always)]
fn pass<T: Sample, S: Simd, const COUNT: usize>(
    simd: S,
    mut taps: [ViewMut<T>; COUNT],
    pending: [T; COUNT],
    row: Row<T>,
) -> ([T; COUNT], T::Real) {
    let lanes = Packed::<T, S>::LEN;
    let last = Packed::<T, S>::last_start(row.len);
    let (newest, previous) = (row.samples.take(last + lanes), row.before(1).take(last + lanes));
    let zero = Packed::<T, S>::splat(simd, T::ZERO);
    let nothing = Sums { outputs: [zero; COUNT], overlap: zero, energy: zero.re };
    let mut gains = [zero; COUNT];
    for which in 0..COUNT {
        gains[which] = Packed::splat(simd, pending[which]);
    }

    // The last vector is apart, because its lanes beyond the taps must count as zero.
    let [new, old] = pair(simd, newest, previous, last, row.spacing == 1);
    let mut sums =
        nothing.add(simd, &mut taps, last, gains, [new.first(simd, row.len - last), old.first(simd, row.len - last)]);

    let mut done = 0;
    if !T::IS_COMPLEX && COUNT == 1 && row.spacing == 1 && last >= 4 * lanes {
        // One real sum would wait for its own last addition, so two take turns.
        let mut other = nothing;
        let inputs = newest.re.chunks_exact(2 * lanes).zip(previous.re.chunks_exact(2 * lanes));
        for (re, (newest, previous)) in taps[0].re[..last].chunks_exact_mut(2 * lanes).zip(inputs) {
            let (newest, previous) = (View::<T> { re: newest, im: &[] }, View { re: previous, im: &[] });
            let taps = &mut [ViewMut { re, im: &mut [] }];
            sums = sums.add(simd, taps, 0, gains, pair(simd, newest, previous, 0, true));
            other = other.add(simd, taps, lanes, gains, pair(simd, newest, previous, lanes, true));
        }
        sums = Sums {
            outputs: [sums.outputs[0].plus(other.outputs[0]); COUNT],
            overlap: sums.overlap.plus(other.overlap),
            energy: sums.energy + other.energy,
        };
        done = last / (2 * lanes) * 2;
    }
    if row.spacing == 1 {
        for at in (done..last / lanes).map(|index| index * lanes) {
            sums = sums.add(simd, &mut taps, at, gains, pair(simd, newest, previous, at, true));
        }
    } else {
        for at in Packed::<T, S>::starts(last) {
            sums = sums.add(simd, &mut taps, at, gains, pair(simd, newest, previous, at, false));
        }
    }

    let (mut outputs, overlap) = (pending, sums.overlap.sum());
    for (output, sum) in outputs.iter_mut().zip(sums.outputs) {
        *output = sum.sum() + *output * overlap;
    }
    (outputs, sums.energy.reduce_sum())
}

/// The vectors at `at` of the newest regressor and of the one before.
///
/// Where one `slides` into the other, that saves a load that crosses cache lines, and that would stall on a sample
/// which was only just stored.
#[inline(always)]
fn pair<T: Sample, S: Simd>(simd: S, newest: View<T>, previous: View<T>, at: usize, slides: bool) -> [Packed<T, S>; 2] {
    let old = previous.load(simd, at);
    [if slides { old.after(newest.get(at)) } else { newest.load(simd, at) }, old]
}

#[derive(Clone, Copy)]
struct Sums<T: Sample, S: Simd, const COUNT: usize> {
    outputs: [Packed<T, S>; COUNT],
    overlap: Packed<T, S>,
    energy: Vector<T::Real, S>,
}

impl<T: Sample, S: Simd, const COUNT: usize> Sums<T, S, COUNT> {
    /// Adds the products of the taps from `at` on, and then updates those taps.
    #[inline(always)]
    fn add(
        mut self,
        simd: S,
        taps: &mut [ViewMut<T>],
        at: usize,
        gains: [Packed<T, S>; COUNT],
        [new, old]: [Packed<T, S>; 2],
    ) -> Self {
        for which in 0..COUNT {
            let tap = taps[which].view().load(simd, at);
            taps[which].store(at, tap.add_product::<true>(gains[which], old));
            self.outputs[which] = self.outputs[which].add_product::<false>(tap, new);
        }
        Self { overlap: self.overlap.add_product::<true>(new, old), energy: new.add_norm_sqr(self.energy), ..self }
    }
}
