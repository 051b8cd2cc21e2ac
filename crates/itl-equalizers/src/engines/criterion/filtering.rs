//! The two ways through a window: by the [`BlockFilter`] where that is as good, and else sample by sample.

use super::CriterionEngine;
use super::block_filter::{BlockFilter, MOST_TAPS};
use super::guide::{BlockRule, DIVERGED};
use super::supervisor::{BlockTargets, Plan, Targets};
use crate::block::{BLOCK, Block, point, set_point};
use crate::engines::{Context, Past};
use crate::stages::WINDOW;
use crate::stages::front_end::Conditioned;
use itl_core::filter::{Criterion, FilterConfig, Target, Update};
use itl_core::{Complex32, Real, Result, Sample};
use std::ops::Range;

/// The most that one block may move its outputs, over their scores. A trained score is the whole error. A blind one is
/// up to seven times the output, which must not grow by being reversed.
const LARGEST_MOVE: [f64; 2] = [1.0, 0.25];
/// Blocks are used if they reach that bound only on an input whose spectrum peaks this many times above its mean.
const HEADROOM: f64 = 3.0;

impl<T: Sample, C: Criterion<T>> CriterionEngine<T, C> {
    /// The step on a regressor at unit power, and what NLMS adds to that one's energy.
    fn unit_step(&self) -> (f64, Option<f64>) {
        let (FilterConfig { layout, step_size, update }, power) = (self.filter.config(), self.scale * self.scale);
        let Update::Normalized { regularization } = update else { return (step_size * power, None) };
        (step_size, Some(regularization.map_or(Update::regularization_for(layout.taps as f64), |given| given / power)))
    }

    /// As [`BlockRule`] takes it. Blind scores are cubic.
    fn largest_gain(&self) -> f64 {
        let slope = if C::Target::IS_BLIND { self.scale * self.scale } else { 1.0 };
        LARGEST_MOVE[usize::from(C::Target::IS_BLIND)] / (self.unit_step().0 * slope)
    }

    fn suits_blocks(&self) -> bool {
        let FilterConfig { layout, update, .. } = self.filter.config();
        let white_gain = match update {
            Update::Gradient => layout.taps as f64,
            Update::Normalized { .. } => 1.0,
            _ => return false,
        };
        HEADROOM * white_gain <= self.largest_gain()
            && self.filter.criterion().window() == 1
            && layout.total() == layout.taps
            && layout.taps <= MOST_TAPS
    }

    /// Hands the taps to the filter that suits the settings. Returns whether that is another than before.
    pub(super) fn choose_filter(&mut self) -> Result<bool> {
        match (self.suits_blocks(), &self.blocks) {
            (false, Some(blocks)) => self.filter.set_taps(&blocks.taps()).map(|()| self.blocks = None)?,
            (true, None) => {
                let layout = self.layout();
                self.blocks.insert(BlockFilter::new(layout.taps, layout.stride)).set_taps(&self.filter.taps());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn set_step_size(&mut self, context: &Context, now: i64, past: Past<T>, step_size: f64) -> Result<()> {
        self.filter.set_step_size(step_size)?;
        if self.choose_filter()? { self.refill(context, now, past) } else { Ok(()) }
    }

    /// Gives the filter in use the samples that its taps span.
    pub fn refill(&mut self, context: &Context, now: i64, mut past: Past<T>) -> Result<()> {
        self.reset_filters(context.is_frozen);
        self.guide.skip_before(now);
        for age in (0..=context.shape.span().div_ceil(WINDOW).min(now as usize / WINDOW)).rev() {
            let samples = past.window(age).input(0);
            samples.iter_mut().filter(|sample| !sample.has_finite_parts()).for_each(|sample| *sample = T::ZERO);
            if let Some(blocks) = &mut self.blocks {
                blocks.write((0, 0), samples);
                if age > 0 {
                    blocks.end_window();
                }
            } else {
                samples.iter_mut().for_each(|sample| *sample = sample.scale(Real::of(self.scale)));
                let (plan, outputs) = (&Plan::default(), &mut Default::default());
                let supervisor = self.guide.supervisor(context, 0, self.scale as f32, true);
                self.filter.process_with(samples, &mut Targets { plan, outputs, ..supervisor })?;
            }
        }
        Ok(())
    }

    /// Filters `samples`, which start at `position`, as [`Engine::run`](crate::engines::Engine::run) does.
    pub(super) fn filter_window(
        &mut self,
        context: &Context,
        position: u64,
        samples: &mut Conditioned<T>,
        outputs: &mut [T],
    ) -> Result<()> {
        let per_symbol = context.shape.samples_per_symbol as u64;
        if samples.has_blanks {
            for (position, sample) in
                (position..).zip(samples.input(0)).filter(|(_, sample)| !sample.has_finite_parts())
            {
                *sample = T::ZERO;
                self.guide.mark_blank(position, per_symbol);
            }
        }
        let ((first, phase), samples) = (context.shape.locate(position as i64), samples.input(0));
        if let Some(blocks) = &mut self.blocks {
            blocks.write((first as usize % WINDOW, phase), samples);
            let (mut symbol, end) = (first, first + outputs.len() as i64);
            while symbol < end {
                let start = std::mem::replace(&mut symbol, end.min(self.guide.plan_end()));
                self.run_blocks(context, start..symbol)?;
            }
        } else {
            samples.iter_mut().for_each(|sample| *sample = sample.scale(Real::of(self.scale)));
            self.run_in_turn(context, position, samples)?;
        }
        self.guide.write(first as usize % WINDOW, outputs);
        // The block filter checks its own taps.
        if self.blocks.is_some() || outputs.iter().all(|output| output.has_finite_parts()) {
            Ok(())
        } else {
            Err(DIVERGED)
        }
    }

    fn run_in_turn(&mut self, context: &Context, mut position: u64, mut samples: &[T]) -> Result<()> {
        let (per_symbol, skips) = (context.shape.samples_per_symbol as u64, self.filter.criterion().window() == 1);
        while !samples.is_empty() {
            let (symbol, room) =
                (context.shape.locate(position as i64).0, self.guide.plan_end() as u64 * per_symbol - position);
            let (inputs, rest) = samples.split_at(samples.len().min(room as usize));
            let mut supervisor = self.guide.supervisor(context, symbol, self.scale as f32, skips);
            self.filter.process_with(inputs, &mut supervisor)?;
            self.guide.fed_back = supervisor.fed_back.unwrap_or_default();
            if inputs.len() as u64 == room {
                self.guide.end_plan(context)?;
            }
            (samples, position) = (rest, position + inputs.len() as u64);
        }
        Ok(())
    }

    /// [`Guide::run_blocks`](super::Guide::run_blocks) with the criterion, and then the end of the plan if it is due.
    pub(super) fn run_blocks(&mut self, context: &Context, symbols: Range<i64>) -> Result<()> {
        let (largest_gain, end) = (self.largest_gain() as f32, symbols.end);
        let (step_size, regularization) = self.unit_step();
        let ([scale, step_size], regularization) =
            ([self.scale, step_size / self.scale].map(T::Real::of), regularization.map(|floor| floor as f32));
        let (Some(blocks), criterion) = (&mut self.blocks, self.filter.criterion_mut()) else { return Ok(()) };
        let scores = &mut |outputs: &Block, targets: &BlockTargets| {
            let mut scores = Block::default();
            for lane in 0..BLOCK {
                let [output, symbol] =
                    [outputs, &targets.symbols].map(|block| point(block, lane).convert::<T>().scale(scale));
                let mut score = [T::ZERO];
                if targets.mask[lane] > 0.0 {
                    criterion.scores(&[output], &[C::Target::from_symbol(symbol)], &mut score);
                }
                set_point(&mut scores, lane, score[0].scale(step_size).convert::<Complex32>());
            }
            scores
        };
        let rule = BlockRule { is_blind: C::Target::IS_BLIND, scores, largest_gain, regularization };
        self.guide.run_blocks(context, blocks, symbols, rule)?;
        if end == self.guide.plan_end() { self.guide.end_plan(context) } else { Ok(()) }
    }
}
