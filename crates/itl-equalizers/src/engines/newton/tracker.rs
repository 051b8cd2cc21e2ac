//! One stream's taps with their detector, and the three moves that run them: filtering a block, scoring it, and
//! stepping after a stride.

use super::history::{History, Planes, Rails};
use super::layout::{Layout, STRIDE, Weights, flushed};
use super::whitener::Whitener;
use crate::block::{BLOCK, Block, Points, Row, SlidingSum, dot, parts, point, set_point, turned};
use crate::stages::baseline::Baseline;
use crate::stages::detector::{Detector, ERROR_KERNEL, Evidence, Rule};
use crate::stages::slicer::{Slicer, kernel};
use crate::stages::training::Known;
use itl_core::dsp::simd::{Simd, SimdBase, store};
use itl_core::{Complex32, vectorized};

/// The share of a stride's gain error that is taken up at once. Fading changes the gain much faster than the shape.
const GAIN_LOOP: f32 = 0.05;

/// The gain of the loop within a block over the PLL's. The two-polarization link is best near this.
const REFINEMENT: f32 = 2.4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tracker {
    pub taps: Weights,
    pub detector: Detector,
    /// The symbols over which the taps average: the inverse of the step size.
    pub memory: f32,
    pub baseline: Baseline,
    /// What the feedback taps take in.
    pub decisions: Planes,
    /// The scores of the current stride, with the carrier put back on.
    scores: [[f32; STRIDE]; 2],
    gain_error: f32,
    /// Since the last Newton step: the gradient, the scores' energy, and the strides.
    gradient: Weights,
    asked: f32,
    strides: usize,
    /// The last Newton step.
    step: Weights,
}

/// What a tracker works with.
pub struct Tools<'a> {
    pub layout: &'a Layout,
    pub slicer: &'a Slicer,
    pub history: &'a History,
    pub scratch: &'a mut Weights,
}

/// A block of outputs before and after their rotations.
pub struct Outputs {
    pub symbol: i64,
    pub unturned: Block,
    pub turned: Block,
    rotations: Block,
    /// The baseline after them.
    baseline: Baseline,
    /// Their phase error, if it is known better than their mean shows it.
    phase_error: Option<f32>,
}

impl Tracker {
    /// A tracker whose taps are all zero.
    pub fn new(layout: &Layout, slicer: &Slicer) -> Self {
        Self {
            taps: layout.zero_weights(),
            detector: Detector::new(slicer, 0),
            memory: 1e3,
            baseline: Baseline::default(),
            decisions: Planes::new(layout, if layout.shape.feedback_taps > 0 { 2 } else { 0 }),
            scores: [[0.0; STRIDE]; 2],
            gain_error: 0.0,
            gradient: layout.zero_weights(),
            asked: 0.0,
            strides: 0,
            step: layout.zero_weights(),
        }
    }

    /// Starts again from taps that pass the sample at `tap` of `input` alone.
    pub fn set_spike(&mut self, layout: &Layout, input: usize, tap: usize) {
        self.taps.iter_mut().chain(&mut self.step).for_each(|axis| axis.fill(0.0));
        let at = layout.forward_tap(input, tap.min(layout.shape.taps - 1));
        layout.set_complex_tap(&mut self.taps, at, (Complex32::ONE, Complex32::ZERO));
        self.baseline = Baseline::default();
        (self.memory, self.scores, self.gain_error) = (1e3, [[0.0; STRIDE]; 2], 0.0);
        self.forget_gradient();
    }

    /// Drops the strides since the last step, whose gradient was that of other taps.
    pub fn forget_gradient(&mut self) {
        self.strides = 0;
    }

    /// Takes over the state of `other` without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.taps.clone_from(&other.taps);
        self.step.clone_from(&other.step);
        self.decisions.copy_from(&other.decisions);
        self.detector.clone_from(&other.detector);
        self.baseline = other.baseline;
        (self.memory, self.scores, self.gain_error) = (other.memory, other.scores, other.gain_error);
        self.forget_gradient();
    }

    pub fn rails<'a>(&'a self, tools: &Tools<'a>) -> Rails<'a> {
        Rails { layout: tools.layout, history: tools.history, decisions: &self.decisions }
    }

    /// The outputs of the block that starts at `symbol`. The first `fed_lanes` get feedback, and are fed back.
    #[inline(never)]
    pub fn filter(
        &mut self,
        tools: &Tools,
        symbol: i64,
        known: Option<&Known>,
        (fed_lanes, is_backward): (usize, bool),
    ) -> Outputs {
        vectorized!(simd => {
            let mut unturned = self.rails(tools).filter(simd, &self.taps, symbol);
            let rotations = self.detector.pll.rotations(simd, symbol);
            if tools.layout.shape.feedback_taps > 0 {
                self.feed_back(tools, symbol, known, (&mut unturned, &rotations), fed_lanes);
            }
            let mut baseline = self.baseline;
            if baseline.is_running() {
                baseline = baseline.restore(tools.slicer, &mut unturned, &rotations, is_backward);
            }
            let turned = turned::<_, false>(simd, &unturned, &rotations);
            Outputs { symbol, unturned, turned, rotations, baseline, phase_error: None }
        })
    }

    /// The turned output of [`Self::filter`] at `symbol`, where nothing is fed back.
    #[inline(always)]
    pub fn filter_one(&self, tools: &Tools, symbol: i64) -> Complex32 {
        let lane = symbol as usize % BLOCK;
        vectorized!(simd => {
            let rotation = self.detector.pll.rotation_in_block(simd, symbol - lane as i64, lane);
            let output = Points::splat(simd, self.rails(tools).filter_one(simd, &self.taps, symbol)).times(rotation);
            Complex32::new(output.re[0], output.im[0])
        })
    }

    #[inline(never)]
    fn feed_back(
        &mut self,
        tools: &Tools,
        symbol: i64,
        known: Option<&Known>,
        (outputs, rotations): (&mut Block, &Block),
        lanes: usize,
    ) {
        for (lane, symbol) in (0..lanes).zip(symbol..) {
            let output = point(outputs, lane) + self.rails(tools).fed_back(&self.taps, symbol);
            set_point(outputs, lane, output);
            let decision = match known.filter(|known| known.mask[lane] > 0.0) {
                Some(known) => point(&known.symbols, lane),
                None => tools.slicer.decide(output * point(rotations, lane)),
            };
            self.set_decision(symbol, decision * point(rotations, lane).conj());
        }
    }

    #[inline(always)]
    pub fn set_decision(&mut self, symbol: i64, decision: Complex32) {
        self.decisions.plane_mut(0, symbol)[0] = decision.re;
        self.decisions.plane_mut(1, symbol)[0] = decision.im;
    }

    /// Scores a whole block, and corrects the carrier. The next block lies `step` symbols on.
    #[inline(never)]
    pub fn score(
        &mut self,
        tools: &mut Tools,
        outputs: &Outputs,
        known: Option<&Known>,
        rule: Rule,
        (step, is_locked): (f32, bool),
    ) {
        let symbol = outputs.symbol;
        self.baseline = outputs.baseline;
        vectorized!(simd => {
            let rails = Rails { layout: tools.layout, history: tools.history, decisions: &self.decisions };
            let damage = &rails.damage(simd, &self.taps, symbol, &mut tools.scratch[0]);
            let evidence = Evidence { symbol, unturned: &outputs.unturned, outputs: &outputs.turned, damage, known };
            let verdict = self.detector.observe(simd, tools.slicer, evidence, rule);
            if tools.layout.is_complex {
                let phase_error = outputs.phase_error.unwrap_or(verdict.phase_error);
                self.detector.steer(phase_error, symbol + BLOCK as i64 / 2, step, is_locked);
            }
            let at = symbol as usize % STRIDE;
            self.gain_error += verdict.gain_error;
            let unturned = turned::<_, true>(simd, &verdict.scores, &outputs.rotations);
            for (scores, row) in self.scores.iter_mut().zip(unturned) {
                scores[at..at + BLOCK].copy_from_slice(&row);
            }
        });
    }

    /// Passes over a stride that is not learnt from.
    pub fn hold(&mut self) {
        self.gain_error = 0.0;
        self.baseline.adapt(0.0, 1.0);
    }

    /// Learns from the scores of the stride that starts at `symbol`. If the taps step, this returns the cosine between
    /// that step and the last, which is positive while they lag behind their target.
    #[inline(never)]
    pub fn adapt(&mut self, tools: &mut Tools, whitener: &Whitener, symbol: i64, largest_mean: f32) -> f32 {
        let layout = tools.layout;
        let rails = Rails { layout, history: tools.history, decisions: &self.decisions };
        let [agreement, length, energy, slowness, input_slowness] = vectorized!(simd => {
            let latest = if self.strides == 0 { &mut self.gradient } else { &mut *tools.scratch };
            rails.gradient(simd, &self.scores, symbol, latest);
            let sum = Complex32::new(latest[0][layout.constant_tap()], latest[1][layout.constant_tap()]);
            let asked = dot(simd, self.scores.as_flattened(), self.scores.as_flattened());
            self.asked = asked + if self.strides == 0 { 0.0 } else { self.asked };
            for (total, latest) in self.gradient.iter_mut().zip(&*tools.scratch).filter(|_| self.strides > 0) {
                total.iter_mut().zip(latest).for_each(|(total, latest)| *total += latest);
            }
            self.strides += 1;

            let (mut agreement, mut length, mut size) = (0.0, 0.0, 0.0);
            if self.strides >= layout.strides_per_step() {
                agreement = product(simd, &self.gradient, &self.step);
                whitener.apply(simd, layout, &mut self.gradient, &mut self.step);
                length = product(simd, &self.gradient, &self.step);
                // The second bound keeps a step from overshooting when the channel has changed under the whitener.
                (size, self.strides) = (1.0 / self.memory.max(length / (self.asked + 1e-20)), 0);
            }
            let gain = 1.0 + GAIN_LOOP * std::mem::take(&mut self.gain_error).clamp(-1.0, 1.0);
            for (taps, step) in self.taps.iter_mut().zip(&self.step) {
                taps.iter_mut().zip(step).for_each(|(tap, step)| *tap = flushed(*tap * gain + size * step));
            }
            let slowness = sum.norm_sqr() / (asked + 1e-20);
            [agreement, length, product(simd, &self.taps, &self.taps), slowness, rails.slowness(simd, symbol)]
        });
        if energy < 1e10 && length.abs() < 1e10 {
            self.limit_mean(layout, whitener, largest_mean);
            // Feedback taps predict slow noise themselves.
            let has_decisions = largest_mean > 0.0 && self.detector.is_open() && layout.shape.feedback_taps == 0;
            self.baseline.adapt(if has_decisions { slowness } else { 0.0 }, input_slowness);
            if self.baseline.is_running() {
                // The loop takes out DC too, and would let the constant tap wander.
                self.taps.iter_mut().for_each(|axis| axis[layout.constant_tap()] *= 0.8);
            }
            return (agreement / (length.abs() + 1e-20)).clamp(-0.5, 0.5);
        }
        self.set_spike(layout, 0, layout.shape.taps / 2);
        0.0
    }

    /// Moves the constant tap so that neither axis has a mean beyond `largest`.
    pub fn limit_mean(&mut self, layout: &Layout, whitener: &Whitener, largest: f32) {
        for axis in 0..if largest.is_finite() { 2 } else { 0 } {
            let mean = itl_core::dsp::dot(&whitener.means, &self.taps[axis]);
            self.taps[axis][layout.constant_tap()] -= mean - mean.clamp(-largest, largest);
        }
    }

    /// Turns each of `outputs` further by the phase errors of those before it. Returns those turns, in radians.
    ///
    /// The PLL moves once a block. Under phase noise, this first-order loop within the block halves the error.
    #[inline(never)]
    pub fn refine(&self, slicer: &Slicer, outputs: &mut Outputs) -> Row {
        let (noise, mut errors) = (self.detector.noise_variance(slicer), [0.0; 2 * BLOCK]);
        let gain = self.detector.pll.gain / BLOCK as f32 * REFINEMENT;
        // The weight of the error of the output `BLOCK - index` before. The errors' kernel has a mean of 0.7.
        let (mut weights, kept) = ([gain; BLOCK], 1.0 - 0.7 * gain);
        (1..BLOCK).rev().for_each(|index| weights[index - 1] = weights[index] * kept);
        let angles = vectorized!(simd => {
            phase_errors(simd, slicer, &outputs.turned, noise, &mut errors[BLOCK..]);
            let angles = SlidingSum::of(simd, [&weights, &weights], &errors, 1)[0];
            outputs.turned = turned::<_, false>(simd, &outputs.turned, &[[1.0; BLOCK], angles]);
            angles
        });
        // The PLL goes on from where this loop ends.
        outputs.phase_error = Some((kept * angles[BLOCK - 1] + gain * errors[2 * BLOCK - 1]) / self.detector.pll.gain);
        angles
    }

    /// Whether a saved tracker has the shape of `fresh`, and holds nothing that could overflow.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self) -> bool {
        self.taps.iter().chain(&self.step).chain(&self.gradient).all(|axis| axis.len() == fresh.taps[0].len())
            && self.taps.iter().all(|axis| crate::soundness::are_moderate(axis))
            && self.detector.is_sound()
            && self.baseline.is_sound()
            && self.decisions.is_sound(&fresh.decisions)
            && self.strides < 1 << 16
            && (1.0..=1e6).contains(&self.memory)
    }
}

#[inline(always)]
fn product<S: Simd>(simd: S, first: &Weights, second: &Weights) -> f32 {
    dot(simd, &first[0], &second[0]) + dot(simd, &first[1], &second[1])
}

#[inline(always)]
fn phase_errors<S: Simd>(simd: S, slicer: &Slicer, outputs: &Block, noise: f32, errors: &mut [f32]) {
    for at in parts::<S>() {
        let outputs = Points::load(simd, outputs, at);
        let soft = slicer.errors(simd, outputs, noise).soft;
        let error = soft.times(outputs.conj()).im * kernel::<S>(soft.norm_sqr(), ERROR_KERNEL * noise);
        store(error.max(-1.0).min(1.0), errors, at);
    }
}
