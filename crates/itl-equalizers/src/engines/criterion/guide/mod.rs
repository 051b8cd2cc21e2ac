//! What stands behind the filter: it turns the outputs, shows them to the detector, and plans the next ones.

mod outputs;

pub use outputs::BlockRule;

use super::supervisor::{BLOCKS, Plan, Targets};
use crate::block::{BLOCK, Block, point, row_of, turned};
use crate::engines::{Alignment, Context};
use crate::stages::WINDOW;
use crate::stages::agc::Level;
use crate::stages::detector::{Detector, Evidence, KEPT, SLOWEST_PLL, opening};
use crate::stages::negentropy::contrast;
use crate::stages::slicer::Slicer;
use crate::stages::training::Known;
use itl_core::dsp::simd::Simd;
use itl_core::{Complex32, Complex64, Error, Result, vectorized};
use std::ops::Range;

/// The power of the outputs, over the constellation's, that only runaway taps give.
const RUNAWAY: f32 = 1e4;
/// How many times 512 outputs must be Gaussian for the taps to be adrift. Any QAM through any short channel shows
/// within that, even before it is equalized.
const ADRIFT_LOOKS: u8 = 16;
/// The deviations within which those outputs count as Gaussian.
const ADRIFT_DEVIATIONS: f32 = 3.0;
/// The error power, over the noise's variance on one axis, beyond which an output is not learnt from. Complex Gaussian
/// noise gets there once in 150 symbols.
const GATE: f32 = 10.0;
/// The PLL's gain below which one correction a window is enough. Four blocks' gain is then at most 1.
const CALM_PLL: f32 = 2.5 * SLOWEST_PLL;
/// The chain fills in the sample.
pub const DIVERGED: Error = Error::Diverged { sample: 0 };

/// The outputs that a window learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Learning {
    None,
    Known,
    All,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guide {
    pub detector: Detector,
    /// What the feedback taps take in next.
    pub fed_back: Complex32,
    /// The tap near which the channel's main path lies.
    pub main_tap: usize,
    plan: Plan,
    /// The symbols that the plan holds for: a window, or one block while the PLL has to be quick.
    planned: Range<i64>,
    learning: Learning,
    /// The window's outputs, at unit constellation power and before their rotation.
    outputs: [Block; BLOCKS],
    /// A ring of windows, with a bit for each output whose main taps meet a blanked sample.
    damaged: Vec<u64>,
    /// The looks at outputs without lock, and the sum of their contrasts.
    looks: u8,
    contrasts: f32,
}

impl Guide {
    /// A guide to a filter that spans `span` symbols.
    pub fn new(slicer: &Slicer, span: usize, main_tap: usize) -> Self {
        Self::starting(slicer, vec![0; (span / WINDOW + 3).next_power_of_two()], main_tap)
    }

    fn starting(slicer: &Slicer, damaged: Vec<u64>, main_tap: usize) -> Self {
        Self {
            detector: Detector::new(slicer, 0),
            fed_back: Complex32::ZERO,
            main_tap,
            plan: Plan { rotations: [[[1.0; BLOCK], [0.0; BLOCK]]; BLOCKS], ..Plan::default() },
            planned: 0..WINDOW as i64,
            learning: Learning::None,
            outputs: Default::default(),
            damaged,
            looks: 0,
            contrasts: 0.0,
        }
    }

    pub fn reset(&mut self, slicer: &Slicer) {
        self.forget_blanks();
        *self = Self::starting(slicer, std::mem::take(&mut self.damaged), self.main_tap);
    }

    pub fn forget_blanks(&mut self) {
        self.damaged.fill(0);
    }

    /// Marks the outputs whose main taps meet the sample at `position`.
    pub fn mark_blank(&mut self, position: u64, per_symbol: u64) {
        let centre = (position + self.main_tap as u64) / per_symbol;
        for output in (position / per_symbol).max(centre.saturating_sub(1))..=centre + 1 {
            *self.damaged(output as i64) |= 1 << (output as usize % WINDOW);
        }
    }

    /// The damaged outputs of the window that `symbol` lies in.
    #[inline(always)]
    fn damaged(&mut self, symbol: i64) -> &mut u64 {
        let last = self.damaged.len() - 1;
        &mut self.damaged[(symbol as usize / WINDOW) & last]
    }

    #[inline(always)]
    pub fn plan_end(&self) -> i64 {
        self.planned.end
    }

    /// How far the carrier has turned in `age` symbols. Decisions are fed back with the carrier that they had.
    pub fn turn_since(&self, age: usize) -> Complex64 {
        Complex64::cis(std::f64::consts::TAU * f64::from(self.detector.pll.frequency) * age as f64)
    }

    /// Learns nothing from the outputs of the block under way before `symbol`, which other taps gave.
    pub fn skip_before(&mut self, symbol: i64) {
        let (place, lane) = (symbol as usize % WINDOW, symbol as usize % BLOCK);
        *self.damaged(symbol) |= ((1 << lane) - 1) << (place - lane);
    }

    /// The supervisor of the outputs from `symbol` on.
    #[inline(always)]
    pub fn supervisor<'a>(&'a mut self, context: &'a Context, symbol: i64, scale: f32, skips: bool) -> Targets<'a> {
        Targets {
            damaged: *self.damaged(symbol),
            plan: &self.plan,
            slicer: &context.slicer,
            outputs: &mut self.outputs,
            place: symbol as usize % WINDOW,
            skips,
            scales: [scale, scale.recip()],
            fed_back: (context.shape.feedback_taps > 0).then_some(self.fed_back),
        }
    }

    /// Learns from the outputs of the plan that has just ended, and makes the next if the window goes on.
    pub fn end_plan(&mut self, context: &Context) -> Result<()> {
        let Range { start, end } = self.planned;
        vectorized!(simd => {
            let (phase_error, middle) = self.observe(simd, &context.slicer);
            if context.tracks_carrier {
                self.detector.steer(phase_error, middle, (end - start) as f32, context.streams[0].lock.is_locked());
            }
        });
        if end % WINDOW as i64 == 0 {
            *self.damaged(start) = 0;
        } else {
            self.make_plan(context, end..end + BLOCK as i64);
        }
        let last = &self.outputs[(end - 1) as usize / BLOCK % BLOCKS];
        let is_tame = [0, BLOCK / 2, BLOCK - 1].iter().any(|&lane| point(last, lane).norm_sqr() < RUNAWAY);
        if is_tame { Ok(()) } else { Err(DIVERGED) }
    }

    /// Shows the planned outputs to the detector. Returns their mean phase error, and the symbol that it holds for.
    #[inline(always)]
    fn observe<S: Simd>(&mut self, simd: S, slicer: &Slicer) -> (f32, i64) {
        let (Range { start, end }, mut phase_error) = (self.planned.clone(), 0.0);
        // A wide eye tells as much from half of a window.
        let first = if self.detector.narrowest_opening() > opening::NARROW {
            start.max(end - WINDOW as i64 / 2)
        } else {
            start
        };
        let damaged = *self.damaged(start);
        for symbol in (start..end).step_by(BLOCK) {
            let index = symbol as usize / BLOCK % BLOCKS;
            let (unturned, rotations) = (&self.outputs[index], &self.plan.rotations[index]);
            let outputs = &turned::<_, false>(simd, unturned, rotations);
            if symbol < first {
                self.detector.keep(symbol, unturned, outputs);
                continue;
            }
            let known = (self.plan.known != 0).then(
                #[inline(always)]
                || Known {
                    symbols: turned::<_, false>(simd, &self.plan.targets[index], rotations),
                    mask: row_of(self.plan.known >> (index * BLOCK)),
                },
            );
            let (damage, rule) = (&row_of(damaged >> (index * BLOCK)), self.detector.rule(slicer, known.is_some()));
            let evidence = Evidence { symbol, unturned, outputs, damage, known: known.as_ref() };
            phase_error += self.detector.observe(simd, slicer, evidence, rule).phase_error;
        }
        (phase_error * BLOCK as f32 / (end - first) as f32, first.midpoint(end))
    }

    /// Plans from `symbol` on, which starts a window unless the stream was loaded within one.
    pub fn begin_window(&mut self, context: &Context, symbol: i64, learning: Learning) {
        let is_calm = context.streams[0].lock.is_locked() && self.detector.pll.gain < CALM_PLL;
        let is_whole = symbol % WINDOW as i64 == 0 && (is_calm || !context.tracks_carrier);
        let start = symbol - symbol % BLOCK as i64;
        self.learning = learning;
        self.make_plan(context, start..start + if is_whole { WINDOW } else { BLOCK } as i64);
    }

    fn make_plan(&mut self, context: &Context, symbols: Range<i64>) {
        let (plan, pll) = (&mut self.plan, &self.detector.pll);
        let training = context.training.as_ref().filter(|_| context.streams[0].alignment == Alignment::Trained);
        plan.known = 0;
        vectorized!(simd => for symbol in symbols.clone().step_by(BLOCK) {
            let index = symbol as usize / BLOCK % BLOCKS;
            plan.rotations[index] = pll.rotations(simd, symbol);
            let known = training.and_then(|training| training.block(0, symbol)).unwrap_or_default();
            plan.targets[index] = turned::<_, true>(simd, &known.symbols, &plan.rotations[index]);
            let lanes = known.mask.iter().enumerate();
            let bits = lanes.fold(0, |bits, (lane, &mask)| bits | u32::from(mask > 0.0) << lane);
            plan.known |= u64::from(bits) << (index * BLOCK);
        });
        plan.learnt = match self.learning {
            Learning::None => 0,
            Learning::Known => plan.known,
            Learning::All => u64::MAX,
        };
        (plan.gate, plan.is_open) = (GATE * self.detector.noise_variance(&context.slicer), self.detector.is_open());
        self.planned = symbols;
    }

    /// Whether the outputs have long been Gaussian, or were so until the level jumped. On noise a criterion moves
    /// the taps at random, and from there it may never find a signal.
    pub fn is_adrift(&mut self, context: &Context, now: i64) -> bool {
        let symbols = KEPT * BLOCK;
        if context.streams[0].lock.is_locked() || context.is_frozen {
            (self.looks, self.contrasts) = (0, 0.0);
        } else if now % symbols as i64 == 0 && context.level == Level::Steady && self.detector.fresh_blocks == KEPT {
            let outputs = self.detector.last(now, KEPT).map(|[unturned, _]| unturned);
            (self.looks, self.contrasts) =
                (self.looks + 1, self.contrasts + contrast(outputs, context.slicer.is_complex));
        }
        let is_new = matches!(context.level, Level::Tried | Level::Jumped) && self.looks >= ADRIFT_LOOKS / 4;
        if self.looks < ADRIFT_LOOKS && !is_new {
            return false;
        }
        let (looks, contrasts) = (std::mem::take(&mut self.looks), std::mem::take(&mut self.contrasts));
        context.streams[0].alignment != Alignment::Trained
            && contrasts * (symbols as f32 / f32::from(looks)).sqrt() < ADRIFT_DEVIATIONS
    }

    /// Whether a saved guide has the shape of `fresh`, stands at the symbol `now`, and holds nothing that overflows.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self, now: i64) -> bool {
        use crate::soundness::are_moderate;
        let is_planned = |size: usize| self.planned == (now - now % size as i64..now - now % size as i64 + size as i64);
        (self.damaged.len(), self.main_tap) == (fresh.damaged.len(), fresh.main_tap)
            && (is_planned(BLOCK) || is_planned(WINDOW))
            && self.detector.is_sound()
            && [&self.plan.rotations, &self.plan.targets]
                .iter()
                .all(|blocks| are_moderate(blocks.as_flattened().as_flattened()))
            && self.outputs.as_flattened().as_flattened().iter().all(|part| part.is_finite())
            && are_moderate(&[self.fed_back.re, self.fed_back.im, self.contrasts])
            && self.looks < ADRIFT_LOOKS
    }
}
