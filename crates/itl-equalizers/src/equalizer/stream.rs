//! The way of samples through an [`Equalizer`].

use super::Equalizer;
use super::guide::Learning;
use super::lesson::Lesson;
use crate::block::{BLOCK, Block, set_point};
use crate::front_end::{Level, WINDOW};
use crate::training::PROBE;
use itl_core::filter::Criterion;
use itl_core::{Complex32, Error, Real, Result, Sample};

/// The power of the outputs, over the constellation's, that only runaway taps give.
const RUNAWAY: f32 = 1e4;

impl<T: Sample, C: Criterion<T, Target: 'static>> Equalizer<T, C> {
    /// Takes up to `MOST` samples that do not cross the end of a window, and hands their symbols to `emit`.
    pub(super) fn take<const MOST: usize>(&mut self, samples: &[T], emit: impl FnOnce(&[T])) -> Result<()> {
        let (position, state) = (self.state.position, &mut self.state);
        if let Some(training) = &mut state.training {
            training.listen(samples, position);
        }
        let (mut inputs, mut outputs) = ([T::ZERO; MOST], [T::ZERO; MOST]);
        let inputs = &mut inputs[..samples.len()];
        let scale = self.constellation.power().sqrt();
        if !state.front_end.condition_all(samples, scale, inputs) {
            for (position, &sample) in (position as i64..).zip(samples) {
                if self.state.front_end.condition::<T>(sample).is_none() {
                    self.mark_blank(position);
                }
            }
        }
        let outputs = &mut outputs[..self.filter.outputs_for(samples.len())];

        let mut outcome = self.run(inputs, self.symbols(), outputs);
        self.state.position += samples.len() as u64;
        if outcome.is_ok() {
            emit(outputs);
            outcome = self.state.front_end.record(samples).map_or(Ok(()), |level| self.review(level));
        }
        outcome.map_err(|_| {
            let sample = self.state.position - 1;
            self.reset();
            Error::Diverged { sample }
        })
    }

    fn mark_blank(&mut self, position: i64) {
        let per_symbol = self.config.samples_per_symbol as i64;
        let centre = (position + self.state.main_tap as i64).div_euclid(per_symbol);
        for output in position.div_euclid(per_symbol).max(centre - 1)..=centre + 1 {
            *self.state.guide.damaged(output) |= 1 << (output as usize % WINDOW);
        }
    }

    /// Filters conditioned `inputs` into `outputs`, of which the first is `symbol`.
    #[inline]
    fn run(&mut self, inputs: &[T], symbol: i64, outputs: &mut [T]) -> Result<()> {
        let (guide, scale) = (&mut self.state.guide, self.constellation.power().sqrt() as f32);
        let mut lesson = Lesson {
            damaged: *guide.damaged(symbol),
            plan: &guide.plan,
            alphabet: &self.alphabet,
            outputs: outputs.iter_mut(),
            place: symbol as usize % WINDOW,
            skips: self.filter.criterion().window() == 1,
            scale: (scale, scale.recip()),
            fed_back: (self.config.feedback_taps > 0).then_some(guide.fed_back),
        };
        self.filter.process_with(inputs, &mut lesson)?;
        guide.fed_back = lesson.fed_back.unwrap_or_default();
        guide.turn(symbol, outputs, scale.recip());
        Ok(())
    }

    fn end_window(&mut self, now: i64) -> Result<()> {
        let power = self.state.guide.end_window(&self.alphabet, now, self.config.track_carrier);
        if power < RUNAWAY { Ok(()) } else { Err(Error::Diverged { sample: self.state.position }) }
    }

    /// Plans the window that starts at `symbol`.
    pub(super) fn plan(&mut self, symbol: i64, learning: Learning) {
        self.state.guide.make_plan(&self.alphabet, symbol, self.state.training.as_ref(), learning);
    }

    /// Takes stock at the end of a window.
    fn review(&mut self, level: Level) -> Result<()> {
        let now = self.symbols();
        self.end_window(now)?;
        let is_steady = !matches!(level, Level::Silent | Level::Doubtful);
        if level == Level::Jumped {
            self.state.guide.detector.distrust();
        }
        if level == Level::First {
            // The delay line holds samples at a gain that was only presumed, or none.
            self.restart_taps(T::ONE)?;
            self.replay(now - WINDOW as i64, Learning::None)?;
        }
        if is_steady
            && !self.state.is_frozen
            && let Some(training) = &mut self.state.training
            && let Some(tap) = training.settle(now as u64, self.state.main_tap)
        {
            self.learn_training(tap)?;
        }
        let is_training = self.state.training.as_ref().is_some_and(|training| training.symbol(now).is_some());
        self.state.guide.review(&self.alphabet, now, self.config.track_carrier && !is_training);
        self.plan(now, if is_steady { Learning::All } else { Learning::None });
        Ok(())
    }

    /// Starts afresh on the training that has just been found, whose symbols peak at `tap`.
    fn learn_training(&mut self, tap: usize) -> Result<()> {
        let (now, per_symbol) = (self.symbols(), self.config.samples_per_symbol);
        let Some((training, delay)) = self.state.training.as_ref().zip(self.training_delay()) else { return Ok(()) };
        let wanted = (now - delay).max(0) as usize + self.config.taps.div_ceil(per_symbol);
        let symbols = wanted.next_multiple_of(WINDOW).min(self.state.front_end.capacity() / per_symbol);

        let guide = &mut self.state.guide;
        guide.reset(&self.alphabet);
        guide.detector.expect_large_errors();
        if self.config.track_carrier {
            // The samples on the main path stand in for outputs. Only the frequency matters, as the taps set the phase.
            let mut outputs = [Block::default(); PROBE / BLOCK];
            let on_path =
                self.state.front_end.again::<Complex32>(symbols * per_symbol).skip(per_symbol - 1 - tap % per_symbol);
            let first = now - symbols as i64 + (tap / per_symbol) as i64;
            let skipped = (delay - first).max(0);
            for (at, sample) in on_path.step_by(per_symbol).skip(skipped as usize).take(PROBE).enumerate() {
                set_point(&mut outputs[at / BLOCK], at % BLOCK, sample.unwrap_or_default());
            }
            guide.detector.carrier.search(&self.alphabet, &outputs, Some((training, first + skipped)));
        }
        self.restart_taps(T::ZERO)?;
        // A gradient rule needs more symbols than most training has, so it sees them several times.
        (0..4).try_for_each(|_| self.replay(now - symbols as i64, Learning::Known))?;
        self.state.guide.detector.distrust();
        Ok(())
    }

    /// Runs the samples from the symbol `first` on again.
    fn replay(&mut self, first: i64, learning: Learning) -> Result<()> {
        let (now, per_symbol) = (self.symbols(), self.config.samples_per_symbol as i64);
        let scale = Real::of(self.constellation.power().sqrt());
        self.state.guide.rewind((now - first) as usize);
        for start in (first * per_symbol..now * per_symbol).step_by(WINDOW) {
            if start % (WINDOW as i64 * per_symbol) == 0 {
                self.plan(start / per_symbol, learning);
            }
            let (mut samples, mut outputs) = ([None; WINDOW], [T::ZERO; WINDOW]);
            let again = self.state.front_end.again::<T>((now * per_symbol - start) as usize);
            samples.iter_mut().zip(again).for_each(|(slot, sample)| *slot = sample);
            (start..).zip(samples).filter(|(_, sample)| sample.is_none()).for_each(|(at, _)| self.mark_blank(at));
            let inputs = samples.map(|sample| sample.unwrap_or_default().scale(scale));
            let outputs = &mut outputs[..self.filter.outputs_for(WINDOW)];
            self.run(&inputs, start.div_euclid(per_symbol), outputs)?;
            let end = start + WINDOW as i64;
            if end % (WINDOW as i64 * per_symbol) == 0 {
                self.end_window(end / per_symbol)?;
            }
        }
        Ok(())
    }
}
