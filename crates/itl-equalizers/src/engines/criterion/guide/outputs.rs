//! The window's outputs: how the block filter makes them, and how they are turned on their way out.

use super::{DIVERGED, Guide};
use crate::block::{BLOCK, Block, Points, parts, point, set_point};
use crate::engines::Context;
use crate::engines::criterion::block_filter::BlockFilter;
use crate::engines::criterion::supervisor::{BLOCKS, BlockTargets};
use crate::stages::WINDOW;
use itl_core::dsp::simd::Simd;
use itl_core::{Complex32, Result, Sample, compiled_once, vectorized};
use std::ops::Range;

/// How a [`BlockFilter`] learns.
pub struct BlockRule<'a> {
    pub is_blind: bool,
    /// The scores of a block of outputs, times the step.
    pub scores: &'a mut dyn FnMut(&Block, &BlockTargets) -> Block,
    /// As [`BlockFilter::adapt`] takes it. Under NLMS it is over the regressor's energy.
    pub largest_gain: f32,
    /// What NLMS adds to the regressor's energy, by which it then divides each score.
    pub regularization: Option<f32>,
}

impl Guide {
    /// Keeps the outputs of `filter` for `symbols`, which lie within the plan, and lets it learn from each block that
    /// ends. With no symbols, it learns from the block that ends there.
    pub fn run_blocks(
        &mut self,
        context: &Context,
        filter: &mut BlockFilter,
        symbols: Range<i64>,
        rule: BlockRule,
    ) -> Result<()> {
        let (damaged, end) = (*self.damaged(symbols.end - 1), (symbols.end - 1) as usize % WINDOW + 1);
        let (first, mut are_finite) = (end - (symbols.end - symbols.start) as usize, true);
        vectorized!(simd => for index in first.min(end - 1) / BLOCK..end.div_ceil(BLOCK) {
            let (place, kept) = (index * BLOCK, &mut self.outputs[index % BLOCKS]);
            let lanes = first.saturating_sub(place)..(end - place).min(BLOCK);
            if !lanes.is_empty() {
                let outputs = filter.outputs(simd, place);
                match lanes.len() {
                    BLOCK => *kept = outputs,
                    _ => copy_lanes(&outputs, kept, lanes.clone()),
                }
            }
            if lanes.end == BLOCK && self.plan.learnt != 0 && !context.is_frozen {
                let targets = self.plan.block_targets(simd, (&context.slicer, rule.is_blind), (index, kept), damaged);
                let (mut scores, mut largest_gain) = ((rule.scores)(kept, &targets), rule.largest_gain);
                if let Some(regularization) = rule.regularization {
                    largest_gain *= filter.normalize(simd, place, regularization, &mut scores);
                }
                are_finite &= filter.adapt(simd, place, &scores, largest_gain);
            }
        });
        if end == WINDOW {
            filter.end_window();
        }
        if are_finite { Ok(()) } else { Err(DIVERGED) }
    }

    /// Keeps the `output` at `place`, and returns it turned.
    #[inline(always)]
    pub fn keep_one<T: Sample>(&mut self, place: usize, output: Complex32) -> T {
        set_point(&mut self.outputs[place / BLOCK % BLOCKS], place % BLOCK, output);
        self.symbol(place / BLOCK, place % BLOCK)
    }

    #[inline(always)]
    fn symbol<T: Sample>(&self, block: usize, lane: usize) -> T {
        let [output, rotation] =
            [&self.outputs, &self.plan.rotations].map(|blocks| point(&blocks[block % BLOCKS], lane));
        (output * rotation).convert()
    }

    /// Writes the kept outputs from `place` on, turned.
    #[inline]
    pub fn write<T: Sample>(&self, place: usize, symbols: &mut [T]) {
        fn write<T: Sample>(guide: &Guide, place: usize, symbols: &mut [T]) {
            if place.is_multiple_of(BLOCK) && symbols.len().is_multiple_of(BLOCK) {
                vectorized!(simd => for (index, symbols) in (place / BLOCK..).zip(symbols.as_chunks_mut::<BLOCK>().0) {
                    let block = turned_unfused(simd, &guide.outputs[index % BLOCKS], &guide.plan.rotations[index % BLOCKS]);
                    for (lane, symbol) in symbols.iter_mut().enumerate() {
                        *symbol = point(&block, lane).convert();
                    }
                });
            } else {
                (place..).zip(symbols).for_each(|(at, symbol)| *symbol = guide.symbol(at / BLOCK, at % BLOCK));
            }
        }
        compiled_once!(write, <T: Sample> fn(&Guide, usize, &mut [T]))(self, place, symbols);
    }
}

#[inline(never)]
fn copy_lanes(from: &Block, to: &mut Block, lanes: Range<usize>) {
    lanes.for_each(|lane| set_point(to, lane, point(from, lane)));
}

/// [`turned`](crate::block::turned), with the rounding of a product of two [`Complex32`].
#[inline(always)]
fn turned_unfused<S: Simd>(simd: S, block: &Block, rotations: &Block) -> Block {
    let mut result = Block::default();
    for at in parts::<S>() {
        let (Points::<S> { re, im }, turn) = (Points::load(simd, block, at), Points::load(simd, rotations, at));
        Points::<S> { re: re * turn.re - im * turn.im, im: re * turn.im + im * turn.re }.store(&mut result, at);
    }
    result
}
