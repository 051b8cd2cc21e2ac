//! One set of taps with its carrier, and the two moves that adapt them: scoring a block, and stepping after a stride.

use super::history::{History, Layout, STRIDE, Weights};
use super::whitener::Whitener;
use super::{Design, flushed};
use crate::block::{BLOCK, Block, Points, dot, parts, point, set_point};
use crate::detector::{Detector, Evidence, Rule};
use crate::training::Known;
use itl_core::Complex32;
use itl_core::simd::Simd;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tracker {
    pub taps: Weights,
    pub detector: Detector,
    pub whitener: Whitener,
    /// The symbols over which the taps average: the inverse of the step size.
    pub memory: f32,
    /// The scores of the current stride, with the carrier put back on.
    scores: [[f32; STRIDE]; 2],
    gain_error: f32,
    /// The last Newton step.
    step: Weights,
}

/// A block of outputs, and the rotations that went into them.
pub struct Outputs {
    pub symbols: Block,
    rotations: Block,
}

impl Tracker {
    pub fn new(design: &Design) -> Self {
        let (taps, detector) = (design.layout.zero_weights(), Detector::new(&design.alphabet));
        let mut tracker = Self {
            step: taps.clone(),
            taps,
            detector,
            whitener: Whitener::new(&design.layout),
            memory: 1e3,
            scores: [[0.0; STRIDE]; 2],
            gain_error: 0.0,
        };
        tracker.restart(design, design.layout.forward_taps / 2);
        tracker
    }

    /// Starts again from taps that pass the sample at `tap` alone.
    pub fn restart(&mut self, design: &Design, tap: usize) {
        self.taps.iter_mut().chain(&mut self.step).for_each(|axis| axis.fill(0.0));
        let (layout, at) = (&design.layout, design.layout.forward_tap(tap.min(design.layout.forward_taps - 1)));
        self.taps[0][at] = 1.0;
        if layout.is_complex {
            self.taps[1][layout.half + at] = 1.0;
        }
        (self.detector, self.memory) = (Detector::new(&design.alphabet), 1e3);
        (self.scores, self.gain_error) = ([[0.0; STRIDE]; 2], 0.0);
    }

    /// Takes over the state of `other` without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.taps.clone_from(&other.taps);
        self.step.clone_from(&other.step);
        self.whitener.copy_from(&other.whitener);
        (self.detector, self.memory) = (other.detector, other.memory);
        (self.scores, self.gain_error) = (other.scores, other.gain_error);
    }

    /// The outputs of the block that starts at `symbol`. The first `fed_lanes` get feedback, and are fed back.
    #[inline(always)]
    pub fn outputs<S: Simd>(
        &self,
        simd: S,
        (design, history): (&Design, &mut History),
        symbol: i64,
        known: Option<&Known>,
        fed_lanes: usize,
    ) -> Outputs {
        let mut symbols = history.filter(simd, &design.layout, &self.taps, symbol, false);
        let rotations = self.detector.carrier.rotations(simd);
        if design.layout.feedback_taps > 0 {
            for (lane, symbol) in (0..fed_lanes).zip(symbol..) {
                let output = point(&symbols, lane) + history.fed_back(&design.layout, &self.taps, symbol);
                set_point(&mut symbols, lane, output);
                let decision = match known.filter(|known| known.mask[lane] > 0.0) {
                    Some(known) => point(&known.symbols, lane),
                    None => design.alphabet.decide(output * point(&rotations, lane)),
                };
                history.write_decision(&design.layout, symbol, decision * point(&rotations, lane).conj());
            }
        }
        for at in parts::<S>() {
            Points::load(simd, &symbols, at).times(Points::load(simd, &rotations, at)).store(&mut symbols, at);
        }
        Outputs { symbols, rotations }
    }

    /// Scores the whole block that starts at `symbol`, and corrects the carrier. `direction` is that of time.
    #[inline(always)]
    pub fn score<S: Simd>(
        &mut self,
        simd: S,
        (design, history, scratch): (&Design, &History, &mut Weights),
        (symbol, direction): (i64, f32),
        (outputs, known): (&Outputs, Option<&Known>),
        rule: Rule,
    ) {
        let damage = history.damage(simd, &design.layout, &self.taps, symbol, &mut scratch[0]);
        let evidence = Evidence { outputs: &outputs.symbols, damage: &damage, known };
        let mut verdict = self.detector.observe(simd, &design.alphabet, evidence, rule);
        self.detector.steer(verdict.phase_error, direction * BLOCK as f32);
        self.gain_error += verdict.gain_error;
        for at in parts::<S>() {
            let rotations = Points::load(simd, &outputs.rotations, at);
            Points::load(simd, &verdict.scores, at).times(rotations.conj()).store(&mut verdict.scores, at);
        }
        for (scores, block) in self.scores.iter_mut().zip(verdict.scores) {
            scores[symbol.rem_euclid(STRIDE as i64) as usize..][..BLOCK].copy_from_slice(&block);
        }
    }

    /// Steps the taps by the scores of the stride that starts at `symbol`. Returns the cosine between this step and
    /// the last, which is positive while the taps lag behind their target.
    #[inline(always)]
    pub fn adapt<S: Simd>(
        &mut self,
        simd: S,
        (design, history, gradient): (&Design, &History, &mut Weights),
        symbol: i64,
        rule: Rule,
    ) -> f32 {
        let layout = &design.layout;
        history.gradient(simd, layout, &self.scores, symbol, gradient);
        let agreement = dot(simd, &gradient[0], &self.step[0]) + dot(simd, &gradient[1], &self.step[1]);
        self.whitener.apply(simd, layout, gradient, &mut self.step);
        let length = dot(simd, &gradient[0], &self.step[0]) + dot(simd, &gradient[1], &self.step[1]);

        // The second bound keeps a step from overshooting when the channel has changed under the whitener.
        let asked = dot(simd, self.scores.as_flattened(), self.scores.as_flattened());
        let size = 1.0 / self.memory.max(length / (asked + 1e-20));
        // Fading changes the gain much faster than the shape, so the gain has a loop of its own.
        let gain = 1.0 + 0.05 * std::mem::take(&mut self.gain_error).clamp(-1.0, 1.0);
        for (taps, step) in self.taps.iter_mut().zip(&self.step) {
            taps.iter_mut().zip(step).for_each(|(tap, step)| *tap = flushed(*tap * gain + size * step));
        }
        if matches!(rule, Rule::Modulus | Rule::Axes) {
            self.remove_mean(simd, layout);
        }
        let energy = dot(simd, &self.taps[0], &self.taps[0]) + dot(simd, &self.taps[1], &self.taps[1]);
        if energy < 1e10 && length.abs() < 1e10 {
            return (agreement / (length.abs() + 1e-20)).clamp(-0.5, 0.5);
        }
        self.restart(design, layout.forward_taps / 2);
        0.0
    }

    /// Sets the constant tap so that the output has no mean. To a blind cost, a constant looks like a perfect signal.
    #[inline(always)]
    pub fn remove_mean<S: Simd>(&mut self, simd: S, layout: &Layout) {
        let at = layout.constant_tap();
        for taps in &mut self.taps {
            taps[at] -= dot(simd, taps, &self.whitener.means);
        }
    }

    /// Clears the feedback taps.
    pub fn drop_feedback(&mut self, layout: &Layout) {
        for part in self.taps.iter_mut().flat_map(|axis| parts_of(axis, layout)) {
            part[layout.constant_tap() + 1..].fill(0.0);
        }
    }

    /// How many symbols the forward taps' weight lies behind their middle.
    pub fn lopsidedness(&self, layout: &Layout) -> f32 {
        let (mut total, mut moment) = (f32::MIN_POSITIVE, 0.0);
        for tap in 0..layout.forward_taps {
            let (direct, mirrored) = self.complex_tap(layout, layout.forward_tap(tap));
            let weight = (direct.norm_sqr() + mirrored.norm_sqr()).powf(1.0);
            total += weight;
            moment += weight * (tap as f32 - (layout.forward_taps - 1) as f32 / 2.0);
        }
        moment / total / layout.samples_per_symbol as f32
    }

    /// Moves the forward taps so that each symbol comes out `symbols` earlier.
    pub fn shift(&mut self, layout: &Layout, symbols: isize) {
        for rail in layout.rails.iter().filter(|rail| matches!(rail.source, super::history::Source::Sample(_))) {
            for axis in &mut self.taps {
                let (taps, count) = (&mut axis[rail.taps.clone()], symbols.unsigned_abs().min(rail.taps.len()));
                if symbols > 0 {
                    taps.rotate_right(count);
                    taps[..count].fill(0.0);
                } else {
                    taps[..count].fill(0.0);
                    taps.rotate_left(count);
                }
            }
        }
        self.detector.carrier.advance(symbols as f32);
    }

    /// The complex taps on an input and on its conjugate, where `at` is the place of its real part's weight.
    pub fn complex_tap(&self, layout: &Layout, at: usize) -> (Complex32, Complex32) {
        let weight = |at: usize| Complex32::new(self.taps[0][at], self.taps[1][at]);
        if !layout.is_complex {
            return (weight(at), Complex32::ZERO);
        }
        let turned = weight(at + layout.half) * Complex32::I;
        ((weight(at) - turned) / 2.0, (weight(at) + turned) / 2.0)
    }

    /// Whether a saved tracker fits `layout`, and holds nothing that could overflow.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, layout: &Layout) -> bool {
        use crate::saved::are_moderate;
        self.taps.iter().chain(&self.step).all(|axis| axis.len() == layout.width + BLOCK)
            && self.taps.iter().all(|axis| are_moderate(axis))
            && self.detector.is_sound()
            && self.whitener.is_sound(layout)
            && (1.0..=1e6).contains(&self.memory)
    }
}

/// The weights on the real parts, and those on the imaginary parts if there are any.
fn parts_of<'a>(axis: &'a mut [f32], layout: &Layout) -> impl Iterator<Item = &'a mut [f32]> + use<'a> {
    axis.chunks_exact_mut(layout.half).take(1 + usize::from(layout.is_complex))
}
