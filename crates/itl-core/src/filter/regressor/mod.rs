//! The input side of a filter: from samples to the vectors that the taps multiply.

#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "serde")]
pub use saved::{InputModel, InputWorking};

use super::criterion::{is_audible, is_in_range, largest};
use super::{Layout, Update};
use crate::dsp::simd::{Chosen, Simd, chosen_for};
use crate::dsp::{DelayLine, View};
use crate::{Real, Result, Sample, check, compiled_once, vectorized};

/// The most samples that a delay line may keep.
const MOST_KEPT: usize = 1 << 24;
/// Outputs between two readings of the input's level, at the least.
const READING_INTERVAL: usize = 256;
/// Outputs over which the memory of a loud input fades by a factor of e.
const LEVEL_MEMORY: f64 = 131_072.0;

/// A sample is an onset if its power is above the ceiling, which is then set this many times as high as that power.
const HEADROOM: f64 = 9.0;
/// The ceiling fades with the level, down to this many times the power of the loud input.
const CREST: f64 = 100.0;
/// The outputs that set the first ceiling.
const FIRST_OUTPUTS: u64 = 32;

/// The recent regressors of one input stream.
///
/// An FIR filter's regressors are overlapping windows of the delay line. With other kinds of taps, each is written out
/// as a frame of its own. Either way each lies a fixed spacing after the next newer one.
#[derive(Clone, Debug)]
pub struct Regressor<T: Sample> {
    layout: Layout,
    line: DelayLine<T>,
    /// Outputs so far.
    position: u64,
    /// Outputs to come whose regressor holds a missing sample.
    spoilt: usize,
    /// The regressor's energy when the input is loud.
    level: f64,
    /// The power of a sample that would be far louder than all before.
    ceiling: f64,
    last_reading: f64,
    until_reading: usize,
    /// The largest power of a sample that can be pushed, which is negative while none can.
    pushable: T::Real,
}

/// The `count`, `is_whole` and `onset` of a [`Run`].
type Taken = (usize, bool, Option<f64>);

/// Regressors that were just loaded.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a, T: Sample> {
    newest: Row<'a, T>,
    /// How many.
    pub count: usize,
    /// Whether they hold no missing sample.
    pub is_whole: bool,
    /// If the first brings an onset, the amplitude of the input before it over that of the onset.
    pub onset: Option<f64>,
}

impl<'a, T: Sample> Run<'a, T> {
    /// The regressor at `index`, counted from the oldest.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'a, T> {
        Row { samples: self.newest.before(self.count - 1 - index), ..self.newest }
    }
}

/// One regressor, and the way to those before it.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a, T: Sample> {
    pub(super) samples: View<'a, T>,
    pub(super) len: usize,
    pub(super) spacing: usize,
    /// The regularization that suits the input's level.
    pub(super) regularization: f64,
}

impl<'a, T: Sample> Row<'a, T> {
    #[inline(always)]
    pub(super) fn before(&self, age: usize) -> View<'a, T> {
        self.samples.skip(age * self.spacing)
    }

    /// The instructions that suit regressors of this length.
    #[inline(always)]
    pub(super) fn instructions(&self) -> Chosen {
        chosen_for::<T::Real>(self.len)
    }

    #[inline(always)]
    pub(super) fn energy<S: Simd>(&self, simd: S) -> T::Real {
        self.samples.dot_conj(simd, self.samples, self.len).re()
    }
}

impl<T: Sample> Regressor<T> {
    /// A silent stream, of which the last `depth` regressors are kept.
    pub fn new(layout: Layout, depth: usize) -> Result<Self> {
        let line = DelayLine::new(Self::kept(&layout, depth)?);
        Ok(Self::on(layout, line))
    }

    fn on(layout: Layout, line: DelayLine<T>) -> Self {
        let pushable = Real::of(-1.0);
        Self {
            layout,
            line,
            position: 0,
            spoilt: 0,
            level: 0.0,
            ceiling: 0.0,
            last_reading: 0.0,
            until_reading: 0,
            pushable,
        }
    }

    fn kept(layout: &Layout, depth: usize) -> Result<usize> {
        layout.check::<T>()?;
        let kept = layout.total() + (depth - 1) * spacing(layout);
        check::within("the number of samples in a window of regressors", kept, 1..=MOST_KEPT)
    }

    /// Returns to silence.
    pub fn reset(&mut self) {
        self.line.clear();
        (self.position, self.spoilt, self.level, self.last_reading, self.until_reading) = (0, 0, 0.0, 0.0, 0);
        (self.ceiling, self.pushable) = (0.0, Real::of(-1.0));
    }

    /// What the regressors hold.
    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The index in the stream of the input sample that completed the regressor `age` before the newest.
    pub fn sample_index(&self, age: usize) -> u64 {
        self.position.wrapping_sub(age as u64).wrapping_mul(self.layout.stride as u64).wrapping_sub(1)
    }

    /// The instructions that suit regressors of this length.
    #[inline(always)]
    pub fn instructions(&self) -> Chosen {
        chosen_for::<T::Real>(self.layout.total())
    }

    /// The newest regressor.
    #[inline(always)]
    pub fn newest(&self) -> Row<'_, T> {
        let (len, spacing) = (self.layout.total(), spacing(&self.layout));
        Row { samples: self.line.view(), len, spacing, regularization: Update::regularization_for(self.level) }
    }

    /// Takes in the first of `input`, which holds `outputs` strides and at least one.
    ///
    /// A block is loaded ahead of its use, because a vector load stalls on a sample that was only just stored.
    #[inline(always)]
    pub fn load(&mut self, input: &[T], outputs: usize, feedback: T) -> Run<'_, T> {
        let take = compiled_once!(Regressor::take, <T: Sample> fn(&mut Regressor<T>, &[T], usize, T) -> Taken);
        let (count, is_whole, onset) = take(self, input, outputs, feedback);
        Run { newest: self.newest(), count, is_whole, onset }
    }

    fn take(&mut self, input: &[T], outputs: usize, feedback: T) -> Taken {
        vectorized!(in self.instructions(), simd => self.take_with(simd, input, outputs, feedback))
    }

    #[inline(always)]
    fn take_with<S: Simd>(&mut self, simd: S, input: &[T], outputs: usize, feedback: T) -> Taken {
        if self.until_reading == 0 {
            self.read_level(simd);
        }
        let stride = self.layout.stride;
        let mut count = outputs.min(self.until_reading);
        if self.layout.feedback_taps > 0 {
            count = 1;
        } else if count > 1 && count * spacing(&self.layout) > self.line.room() {
            count = self.line.room() / spacing(&self.layout);
        }
        let mut onset = None;
        if self.position < FIRST_OUTPUTS
            || !input[..count * stride].iter().fold(true, |all, &sample| all & self.is_ordinary(sample))
        {
            (count, onset) = self.stop_at_exception(input);
        }
        let is_whole = self.spoilt == 0;
        if !is_whole {
            count = count.min(self.spoilt);
            self.spoilt -= count;
        }

        let input = &input[..count * stride];
        if self.layout.total() == self.layout.taps {
            self.line.extend(input, cleaned);
        } else {
            self.write_frames(input, feedback);
        }
        self.until_reading -= count;
        self.position = self.position.wrapping_add(count as u64);
        let is_plain =
            self.spoilt == 0 && self.position >= FIRST_OUTPUTS && self.layout == Layout::fir(self.layout.taps);
        self.pushable = Real::of(if is_plain { self.ceiling.min(largest::<T::Real>().as_f64().powi(2)) } else { -1.0 });
        (count, is_whole, onset)
    }

    /// Whether `sample` can be [`push`](Self::push)ed, needing none of the care of [`load`](Self::load).
    #[inline(always)]
    pub(super) fn is_ready_for(&self, sample: T) -> bool {
        self.until_reading > 0 && sample.norm_sqr() <= self.pushable
    }

    /// Whether `sample` is neither missing nor an onset.
    #[inline(always)]
    fn is_ordinary(&self, sample: T) -> bool {
        is_in_range(sample) & (sample.norm_sqr() <= T::Real::of(self.ceiling))
    }

    /// Takes in one sample for which it is ready.
    #[inline(always)]
    pub(super) fn push(&mut self, sample: T) -> Row<'_, T> {
        self.line.advance(1).set(0, if is_audible(sample) { sample } else { T::ZERO });
        self.until_reading -= 1;
        self.position = self.position.wrapping_add(1);
        Row { len: self.layout.taps, spacing: 1, ..self.newest() }
    }

    /// How many outputs to load, so that a missing sample or an onset comes in a run of its own, and that onset.
    #[cold]
    fn stop_at_exception(&mut self, input: &[T]) -> (usize, Option<f64>) {
        let (stride, is_first) = (self.layout.stride, self.position < FIRST_OUTPUTS);
        let clean = input.iter().take_while(|&&sample| !is_first && self.is_ordinary(sample)).count() / stride;
        if clean > 0 {
            return (clean, None);
        }
        if !input[..stride].iter().all(|&sample| is_in_range(sample)) {
            self.spoilt = self.layout.taps.div_ceil(stride);
        }
        let old = self.ceiling;
        self.ceiling =
            input[..stride].iter().map(|&sample| HEADROOM * cleaned(sample).norm_sqr().as_f64()).fold(old, f64::max);
        (1, (!is_first && self.ceiling > HEADROOM * old).then(|| (old / self.ceiling).sqrt()))
    }

    #[inline(always)]
    fn read_level<S: Simd>(&mut self, simd: S) {
        self.until_reading = self.layout.taps.div_ceil(self.layout.stride).max(READING_INTERVAL);
        let reading = self.newest().energy(simd).as_f64();
        let kept = 1.0 - self.until_reading as f64 / LEVEL_MEMORY;
        // No sample is in two readings, so one outlier cannot raise the level.
        self.level = (kept * self.level).max(reading.min(self.last_reading));
        self.ceiling = (kept * self.ceiling).max(self.ceiling.min(self.usual_ceiling()));
        self.last_reading = reading;
    }

    fn usual_ceiling(&self) -> f64 {
        CREST * self.level / self.layout.taps as f64
    }

    #[inline(never)]
    fn write_frames(&mut self, input: &[T], feedback: T) {
        let Layout { taps, stride, .. } = self.layout;
        let (total, forward) = (self.layout.total(), self.layout.forward());
        let mut line = self.line.advance(input.len() / stride * total);
        for (age, samples) in input.chunks_exact(stride).rev().enumerate().rev() {
            let mut frame = line.part(age * total, 2 * total);
            // One shift serves all kinds of taps: what spills from one kind into the next is then overwritten.
            frame.copy_within(total, forward - stride, stride);
            for (at, sample) in samples.iter().rev().map(|&sample| cleaned(sample)).enumerate() {
                frame.set(at, sample);
                if self.layout.widely_linear {
                    frame.set(taps + at, sample.conj());
                }
            }
            if self.layout.feedback_taps > 0 {
                frame.copy_within(total + forward, self.layout.feedback_taps - 1, forward + 1);
                frame.set(forward, cleaned(feedback));
            }
            if self.layout.offset {
                frame.set(total - 1, T::ONE);
            }
        }
    }
}

#[inline(always)]
fn spacing(layout: &Layout) -> usize {
    if layout.total() == layout.taps { layout.stride } else { layout.total() }
}

/// Zero for a missing sample, and for one so small that its products would be subnormal and slow.
#[inline(always)]
fn cleaned<T: Sample>(sample: T) -> T {
    if is_audible(sample) & is_in_range(sample) { sample } else { T::ZERO }
}
