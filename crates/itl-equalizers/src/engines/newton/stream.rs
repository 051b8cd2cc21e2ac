//! One live stream: its outputs, and the tracking of its channel.

use super::layout::{Layout, STRIDE, Weights};
use super::tracker::{Tools, Tracker};
use super::whitener::Whitener;
use crate::block::{BLOCK, Block};
use crate::engines::{Alignment, Context, ScaledTaps, Status};
use crate::stages::detector::Rule;
use crate::stages::negentropy::Onset;
use crate::stages::pll;
use crate::stages::slicer::Slicer;
use crate::taps::Taps;
use itl_core::{Complex64, Result, Sample, check};

/// The bounds on the taps' memory, in symbols for each unknown: with lock, without it, and at rest. At rest the taps'
/// jitter adds 0.05 dB to the noise.
const SHORTEST_MEMORY: [f32; 2] = [4.0, 16.0];
const LONGEST_MEMORY: f32 = 48.0;

/// When a stream next needs the search.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Schedule {
    /// The start of the signal that the rest is for.
    pub origin: i64,
    pub attempts: u32,
    pub next_attempt: i64,
    pub next_refresh: i64,
    /// Whether the last attempt gave better taps.
    pub has_improved: bool,
    /// Whether a signal has come while the eye stayed closed.
    pub onset: Onset,
    /// The tap at which training peaks, while the taps are still to be fitted to it.
    pub training_tap: Option<usize>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stream {
    pub tracker: Tracker,
    pub whitener: Whitener,
    pub schedule: Schedule,
    /// The turn of the next output beyond the PLL's, in radians.
    pub refinement: f32,
}

/// The mean that outputs may have under `rule` before their eye is trusted. To a blind cost a constant looks like a
/// perfect signal, and to decisions a grid that is off by one point looks nearly as good.
pub fn largest_mean(slicer: &Slicer, rule: Rule) -> f32 {
    match rule {
        Rule::Modulus | Rule::Axes if slicer.is_centred() => 0.0,
        Rule::Decisions | Rule::Ripple if slicer.is_centred() => (slicer.margin / 2.0).min(0.15),
        _ => f32::INFINITY,
    }
}

impl Stream {
    pub fn new(layout: &Layout, slicer: &Slicer) -> Self {
        let (tracker, whitener) = (Tracker::new(layout, slicer), Whitener::new(layout));
        Self { tracker, whitener, schedule: Schedule::default(), refinement: 0.0 }
    }

    #[inline(always)]
    fn refines(&self, status: &Status) -> bool {
        status.lock.is_locked() && self.tracker.detector.pll.gain > pll::FAST
    }

    /// Whether an output does not depend on those before it in its block, and so can be filtered alone.
    #[inline(always)]
    pub fn has_lone_outputs(&self, layout: &Layout, status: &Status) -> bool {
        layout.shape.feedback_taps == 0 && !self.tracker.baseline.is_running() && !self.refines(status)
    }

    /// The outputs of the block that starts at `symbol`, of which `lanes` have arrived. A whole block is learnt from.
    ///
    /// The taps move only on known symbols or with an open eye, so noise leaves them as they are.
    #[inline]
    pub fn run(&mut self, tools: &mut Tools, (context, index): (&Context, usize), symbol: i64, lanes: usize) -> Block {
        let status = &context.streams[index];
        let (refines, tracker) = (self.refines(status), &mut self.tracker);
        let training = context.training.as_ref().filter(|_| status.alignment == Alignment::Trained);
        let (known, is_locked) = (training.and_then(|training| training.block(index, symbol)), status.lock.is_locked());
        let mut outputs = tracker.filter(tools, symbol, known.as_ref(), (lanes, false));

        if refines {
            self.refinement = tracker.refine(tools.slicer, &mut outputs).get(lanes).copied().unwrap_or(0.0);
        }
        let symbols = outputs.turned;
        if lanes < BLOCK {
            return symbols;
        }
        let rule = tracker.detector.rule(tools.slicer, known.is_some());
        let may_learn =
            known.is_some() || (tracker.detector.is_open() || rule == Rule::Ripple) && context.level.is_settled();
        tracker.score(tools, &outputs, known.as_ref(), rule, (BLOCK as f32, is_locked));
        if !(symbol as usize + BLOCK).is_multiple_of(STRIDE) {
            return symbols;
        }
        if may_learn && !context.is_frozen {
            let is_trusted = is_locked || known.is_some();
            let largest_mean = if is_trusted { f32::INFINITY } else { largest_mean(tools.slicer, rule) };
            let agreement = tracker.adapt(tools, &self.whitener, symbol - BLOCK as i64, largest_mean);
            // Steps that agree mean that the taps lag, and steps that cancel mean that they jitter.
            let unknowns = (tools.layout.unknowns() + 8) as f32;
            let shortest = SHORTEST_MEMORY[usize::from(!is_trusted)];
            tracker.memory =
                (tracker.memory * (1.0 - 0.3 * agreement)).clamp(shortest * unknowns, LONGEST_MEMORY * unknowns);
        } else {
            tracker.hold();
        }
        symbols
    }

    /// The factors that the carrier puts on the next output's taps: on the forward ones and the constant at `age` 0,
    /// and else on that feedback tap and on its conjugate's. Decisions are fed back with the carrier that they had.
    fn turns(&self, now: i64) -> impl Fn(usize) -> [Complex64; 2] + use<> {
        let pll = self.tracker.detector.pll;
        let turn = pll.rotation_at(now) * Complex64::new(1.0, f64::from(self.refinement));
        move |age| {
            let then = if age == 0 { Complex64::ONE } else { pll.rotation_at(now - age as i64) };
            [turn * then.conj(), turn * then]
        }
    }

    pub fn taps(&self, layout: &Layout, now: i64) -> Taps<Complex64> {
        let (weights, turns, shape) = (&self.tracker.taps, self.turns(now), layout.shape);
        let tap = |at: usize, age: usize| {
            let ((direct, mirrored), [turn, mirror]) = (layout.complex_tap(weights, at), turns(age));
            (direct.convert::<Complex64>() * turn, mirrored.convert::<Complex64>() * mirror)
        };
        let places = (0..layout.constant_tap()).map(|index| layout.forward_tap(index / shape.taps, index % shape.taps));
        let (forward, mut conjugate): (_, Vec<_>) = places.map(|at| tap(at, 0)).unzip();
        let (feedback, mut conjugate_feedback): (_, Vec<_>) =
            (1..=shape.feedback_taps).map(|age| tap(layout.half - age, age)).unzip();
        if !shape.widely_linear {
            (conjugate, conjugate_feedback) = Default::default();
        }
        let (direct, mirrored) = tap(layout.constant_tap(), 0);
        Taps { forward, conjugate, feedback, conjugate_feedback, offset: direct + mirrored }
    }

    /// The inverse of [`Self::taps`], where the forward taps are divided by the `gain` of their input.
    pub fn set_taps(
        &mut self,
        (layout, weights): (&Layout, &mut Weights),
        now: i64,
        (taps, gain): ScaledTaps,
    ) -> Result<()> {
        let (turns, count) = (self.turns(now), layout.shape.taps);
        weights.iter_mut().for_each(|axis| axis.fill(0.0));
        let mut set = |at: usize, age: usize, gain: f64, direct: Complex64, mirrored: Option<&Complex64>| {
            let ([turn, mirror], mirrored) = (turns(age), mirrored.copied().unwrap_or_default());
            layout.set_complex_tap(
                weights,
                at,
                ((direct.unscale(gain) / turn).convert(), (mirrored.unscale(gain) / mirror).convert()),
            );
        };
        for (index, &tap) in taps.forward.iter().enumerate() {
            set(
                layout.forward_tap(index / count, index % count),
                0,
                gain(index / count),
                tap,
                taps.conjugate.get(index),
            );
        }
        for (age, &tap) in (1..).zip(&taps.feedback) {
            set(layout.half - age, age, 1.0, tap, taps.conjugate_feedback.get(age - 1));
        }
        set(layout.constant_tap(), 0, 1.0, taps.offset, None);
        let is_moderate = weights.iter().flatten().all(|weight| weight.abs() < 1e6);
        check::that("the largest tap", taps.largest(), is_moderate, "at most 1e6 times what suits the input's level")?;
        self.tracker.taps.clone_from(weights);
        self.tracker.forget_gradient();
        Ok(())
    }
}
