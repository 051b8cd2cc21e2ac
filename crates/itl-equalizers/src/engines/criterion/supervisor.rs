//! The targets that the filter learns from: known symbols, or else decisions.

use crate::block::{BLOCK, Block, Points, Reals, Row, parts, point, row_of, set_point, splat};
use crate::stages::WINDOW;
use crate::stages::slicer::Slicer;
use itl_core::dsp::simd::{Select, Simd, SimdBase, load, store};
use itl_core::filter::{Supervisor, Target};
use itl_core::{Complex32, Sample};

/// The blocks in a window.
pub const BLOCKS: usize = WINDOW / BLOCK;
/// The output power, over the constellation's, beyond which a blind criterion learns nothing. Constellations peak
/// below three times their power, and a blind cost's cube of much more throws the taps off.
const LOUDEST_BLIND: f32 = 8.0;

/// All that is known of a window's outputs before they exist, so that little is left to do between two of them.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plan {
    pub rotations: [Block; BLOCKS],
    /// The known symbols, turned back to where the filter puts them.
    pub targets: [Block; BLOCKS],
    /// A bit for each output whose symbol is known.
    pub known: u64,
    /// A bit for each output to learn from.
    pub learnt: u64,
    /// The error power, over the constellation's, beyond which an output was hit by an impulse.
    pub gate: f32,
    /// Whether decisions are good enough to be fed back.
    pub is_open: bool,
}

/// What a block of outputs should have been.
#[derive(Default)]
pub struct BlockTargets {
    /// At unit power and before the rotation. A blind criterion gets none.
    pub symbols: Block,
    /// 1 for each output to learn from, else 0.
    pub mask: Row,
}

impl Plan {
    /// The targets of the `outputs` of the block `index`. `damaged` has a bit for each output of the window.
    #[inline(always)]
    pub fn block_targets<S: Simd>(
        &self,
        simd: S,
        (slicer, is_blind): (&Slicer, bool),
        (index, outputs): (usize, &Block),
        damaged: u64,
    ) -> BlockTargets {
        let (mut targets, known) = (BlockTargets::default(), self.known >> (index * BLOCK));
        let (is_known, is_learnt) = (row_of(known), row_of((self.learnt & !damaged) >> (index * BLOCK)));
        for at in parts::<S>() {
            let outputs = Points::load(simd, outputs, at);
            let is_near = if is_blind {
                outputs.norm_sqr().simd_le(LOUDEST_BLIND)
            } else {
                let mut symbols = Points::load(simd, &self.targets[index], at);
                if known as u16 != u16::MAX {
                    let rotations = Points::load(simd, &self.rotations[index], at);
                    let decisions = slicer.decisions(simd, outputs.times(rotations)).times(rotations.conj());
                    symbols = symbols.plus(decisions.scale(-load::<S, Reals<S>>(simd, &is_known, at) + 1.0));
                }
                symbols.store(&mut targets.symbols, at);
                symbols.minus(outputs).norm_sqr().simd_le(self.gate)
            };
            store(is_near.select(load::<S, Reals<S>>(simd, &is_learnt, at), splat(simd, 0.0)), &mut targets.mask, at);
        }
        targets
    }
}

/// Answers a run of the filter's outputs within one plan, one by one, and writes them down.
pub struct Targets<'a> {
    pub plan: &'a Plan,
    pub slicer: &'a Slicer,
    /// The window's outputs, at unit power.
    pub outputs: &'a mut [Block; BLOCKS],
    /// The place of the next output in the window.
    pub place: usize,
    /// A bit for each output of the window that a blanked sample has damaged.
    pub damaged: u64,
    /// Whether the criterion can pass over one output. One with a window would have to fill it again.
    pub skips: bool,
    /// The root of the constellation's power, and its inverse.
    pub scales: [f32; 2],
    /// What the feedback taps take in next, at unit power, if there are any.
    pub fed_back: Option<Complex32>,
}

impl Targets<'_> {
    /// The symbol that `output`, at unit power, should have been.
    #[inline(always)]
    fn symbol<T: Sample>(&mut self, output: Complex32, place: usize) -> Complex32 {
        let is_known = self.plan.known >> place & 1 == 1;
        let symbol = if is_known {
            point(&self.plan.targets[place / BLOCK], place % BLOCK)
        } else if T::IS_COMPLEX {
            let rotation = point(&self.plan.rotations[place / BLOCK], place % BLOCK);
            self.slicer.decide(output * rotation) * rotation.conj()
        } else {
            self.slicer.decide(output)
        };
        if let Some(fed_back) = &mut self.fed_back {
            *fed_back = if is_known || self.plan.is_open { symbol } else { Complex32::ZERO };
        }
        symbol
    }
}

impl<T: Sample, Wanted: Target> Supervisor<T, Wanted> for Targets<'_> {
    #[inline(always)]
    fn target(&mut self, output: T) -> Option<Wanted> {
        let (place, unit) = (self.place % WINDOW, output.convert::<Complex32>() * self.scales[1]);
        set_point(&mut self.outputs[place / BLOCK], place % BLOCK, unit);
        self.place += 1;
        let is_blind = Wanted::IS_BLIND;
        let symbol = if is_blind && self.fed_back.is_none() { Complex32::ZERO } else { self.symbol::<T>(unit, place) };
        let is_far =
            if is_blind { unit.norm_sqr() > LOUDEST_BLIND } else { (symbol - unit).norm_sqr() > self.plan.gate };
        let mut target: T = (symbol * self.scales[0]).convert();
        if is_far || (self.damaged | !self.plan.learnt) >> place & 1 == 1 {
            // Keeps this a branch, which the next update need not wait for.
            std::hint::black_box(());
            if self.skips || self.plan.learnt >> place & 1 == 0 {
                return None;
            }
            target = output;
        }
        Some(Wanted::from_symbol(target))
    }

    #[inline(always)]
    fn feedback(&self) -> T {
        (self.fed_back.unwrap_or_default() * self.scales[0]).convert()
    }
}
