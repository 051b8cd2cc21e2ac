//! The engine that adapts a [`Filter`] to a criterion.

mod block_filter;
mod filtering;
mod guide;
mod supervisor;

pub use guide::{Guide, Learning};

use super::{Alignment, Context, Engine, Past, ScaledTaps};
use crate::block::{BLOCK, Block, set_point};
use crate::stages::detector::Detector;
use crate::stages::front_end::Conditioned;
use crate::stages::lock::Lock;
use crate::stages::slicer::Slicer;
use crate::stages::training::PROBE;
use crate::stages::{WINDOW, carrier};
use crate::taps::Taps;
use block_filter::BlockFilter;
use itl_core::filter::{Criterion, Filter, Layout};
use itl_core::{Complex64, Result, Sample, check};
use std::f64::consts::TAU;

/// How often the training is run. A gradient rule needs more symbols than most training has.
const TRAINING_PASSES: usize = 4;

#[derive(Clone, Debug)]
pub struct CriterionEngine<T: Sample, C: Criterion<T>> {
    pub filter: Filter<T, C>,
    /// If there is one, it has the taps and the input, and `filter` only the settings and the criterion.
    pub blocks: Option<BlockFilter>,
    pub guide: Guide,
    /// The root of the constellation's power, at which `filter` and its criterion work.
    scale: f64,
    /// The tap of the spike that the filter starts from.
    spike: usize,
    /// Space for taps on their way into the filter.
    new_taps: Vec<T>,
}

impl<T: Sample, C: Criterion<T>> CriterionEngine<T, C> {
    pub fn new(filter: Filter<T, C>, slicer: &Slicer, scale: f64, spike: usize) -> Result<Self> {
        let layout = filter.config().layout;
        let guide = Guide::new(slicer, layout.taps.div_ceil(layout.stride), spike);
        let mut engine = Self { filter, blocks: None, guide, scale, spike, new_taps: vec![T::ZERO; layout.total()] };
        engine.choose_filter().map(|_| engine)
    }

    /// Makes both filters forget their input.
    fn reset_filters(&mut self, is_frozen: bool) {
        self.blocks.iter_mut().for_each(BlockFilter::reset);
        self.filter.reset();
        if is_frozen {
            self.filter.freeze();
        }
    }

    /// Goes on from the new taps at the symbol `now`.
    fn load_taps(&mut self, now: i64) -> Result<()> {
        self.filter.set_taps(&self.new_taps)?;
        if let Some(blocks) = &mut self.blocks {
            blocks.set_taps(&self.new_taps);
            self.guide.skip_before(now);
        }
        Ok(())
    }

    fn layout(&self) -> Layout {
        self.filter.config().layout
    }

    /// Runs the last `windows` windows again.
    fn replay(
        &mut self,
        context: &Context,
        now: i64,
        past: &mut Past<T>,
        windows: usize,
        learning: Learning,
    ) -> Result<()> {
        self.guide.forget_blanks();
        for age in (1..=windows.min(now as usize / WINDOW)).rev() {
            let start = now - (age * WINDOW) as i64;
            self.guide.begin_window(context, start, learning);
            let position = start as u64 * context.shape.samples_per_symbol as u64;
            self.run(context, position, past.window(age), &mut [T::ZERO; WINDOW])?;
        }
        Ok(())
    }

    /// Finds the carrier's frequency from the training, with the samples at `tap` in place of outputs.
    fn find_carrier(&mut self, context: &mut Context, now: i64, past: &mut Past<T>, windows: usize, tap: usize) {
        let Context { training: Some(training), slicer, finder, shape, .. } = context else { return };
        let (per_symbol, windows) = (shape.samples_per_symbol, windows.min(PROBE / WINDOW + 1));
        let mut outputs = [Block::default(); (PROBE + WINDOW) / BLOCK];
        for age in 1..=windows {
            let on_path = past.window(age).input(0)[per_symbol - 1 - tap % per_symbol..].iter().step_by(per_symbol);
            for (at, sample) in
                ((windows - age) * WINDOW..).zip(on_path).filter(|(_, sample)| sample.has_finite_parts())
            {
                set_point(&mut outputs[at / BLOCK], at % BLOCK, sample.convert());
            }
        }
        let known = |symbol: i64| training.block(0, symbol).unwrap_or_default();
        let outputs = (&outputs[..windows * WINDOW / BLOCK], now + (tap / per_symbol) as i64);
        self.guide.detector.pll =
            carrier::search((slicer, finder), &self.guide.detector.pll, outputs, Some(&known)).pll;
    }
}

impl<T: Sample, C: Criterion<T>> Engine for CriterionEngine<T, C> {
    type Value = T;

    fn run(&mut self, context: &Context, position: u64, samples: &mut Conditioned<T>, outputs: &mut [T]) -> Result<()> {
        self.filter_window(context, position, samples, outputs)
    }

    #[inline(always)]
    fn run_alone(&mut self, _: &Context, (symbol, phase): (i64, usize), sample: T) -> Option<Option<T>> {
        let place = symbol as usize % WINDOW;
        let output = self.blocks.as_mut()?.push((place, phase), sample.convert());
        Some(output.map(|output| self.guide.keep_one(place, output)))
    }

    fn end_block(&mut self, context: &Context, now: i64) -> Result<()> {
        self.run_blocks(context, now..now)
    }

    fn reread(&mut self, context: &Context, now: i64, mut past: Past<T>, windows: usize) -> Result<()> {
        self.guide.detector.fresh_blocks = 0;
        self.replay(context, now, &mut past, windows - 1, Learning::None)
    }

    fn main_tap(&self, _: &Context) -> usize {
        self.guide.main_tap
    }

    fn fit(&mut self, context: &mut Context, now: i64, mut past: Past<T>, tap: usize) -> Result<()> {
        let status = &mut context.streams[0];
        if status.alignment == Alignment::Trained && status.lock.is_locked() {
            // The first fit was good enough.
            return Ok(());
        }
        (status.alignment, status.lock) = (Alignment::Trained, Lock::Searching);
        let delay = context.training.as_ref().and_then(|training| training.delay()).unwrap_or(now);
        let windows = ((now - delay).max(0) as usize + context.shape.span()).div_ceil(WINDOW).min(past.windows);
        self.guide.detector = Detector::new(&context.slicer, now);
        self.guide.detector.expect_large_errors();
        if context.tracks_carrier {
            self.find_carrier(context, now, &mut past, windows, tap);
        }
        self.new_taps.fill(T::ZERO);
        self.load_taps(now)?;
        (0..TRAINING_PASSES).try_for_each(|_| self.replay(context, now, &mut past, windows, Learning::Known))?;
        self.guide.detector.distrust();
        Ok(())
    }

    fn review(&mut self, context: &mut Context, now: i64) {
        self.guide.begin_window(context, now, if context.level.is_settled() { Learning::All } else { Learning::Known });
    }

    fn is_adrift(&mut self, context: &Context, now: i64) -> bool {
        self.guide.is_adrift(context, now)
    }

    fn detector(&self, _: usize) -> &Detector {
        &self.guide.detector
    }

    fn detector_mut(&mut self, _: usize) -> &mut Detector {
        &mut self.guide.detector
    }

    fn taps(&self, _: usize, now: i64) -> Taps<Complex64> {
        let (layout, pll) = (self.layout(), &self.guide.detector.pll);
        let taps = self.blocks.as_ref().map_or_else(|| self.filter.taps(), BlockFilter::taps);
        let (mut taps, rotation) = (taps.into_iter().map(T::convert::<Complex64>), pll.rotation_at(now));
        let forward = |count| taps.by_ref().take(count).map(|tap| tap * rotation).collect();
        let [forward, conjugate] = [layout.taps, if layout.widely_linear { layout.taps } else { 0 }].map(forward);
        let ages = (1..=layout.feedback_taps).zip(taps.by_ref());
        let feedback = ages.map(|(age, tap)| tap * self.guide.turn_since(age)).collect();
        let offset = taps.next().unwrap_or_default() * rotation / self.scale;
        Taps { forward, conjugate, feedback, conjugate_feedback: Vec::new(), offset }
    }

    fn set_taps(&mut self, _: usize, now: i64, taps: Option<ScaledTaps>) -> Result<()> {
        let Some((taps, gain)) = taps else {
            self.new_taps.fill(T::ZERO);
            (self.new_taps[self.spike], self.guide.main_tap) = (T::ONE, self.spike);
            return self.load_taps(now);
        };
        check::length("the conjugate feedback taps", taps.conjugate_feedback.len(), 0)?;
        let has_offset = self.layout().offset || taps.offset == Complex64::ZERO;
        check::that("the offset", taps.offset, has_offset, "0 unless remove_dc is set")?;
        let back = Complex64::cis(-TAU * f64::from(self.guide.detector.pll.phase_at(now)));
        let forward = taps.forward.iter().chain(&taps.conjugate).map(|tap| (tap * back).unscale(gain(0)));
        let feedback = (1..).zip(&taps.feedback).map(|(age, tap)| tap * self.guide.turn_since(age).conj());
        let given = forward.chain(feedback).chain([taps.offset * back * self.scale]);
        self.new_taps.iter_mut().zip(given).for_each(|(tap, given)| *tap = given.convert());
        let is_moderate =
            self.blocks.is_none() || self.new_taps.iter().all(|tap| tap.convert::<Complex64>().norm() < 1e6);
        check::that("the largest tap", taps.largest(), is_moderate, "at most 1e6 times what suits the input's level")?;
        self.load_taps(now)?;
        self.guide.main_tap = taps.strongest();
        Ok(())
    }

    fn reset(&mut self, context: &Context) {
        self.reset_filters(false);
        self.guide.reset(&context.slicer);
    }
}
