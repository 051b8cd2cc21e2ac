//! Where each tap lies among the weights.
//!
//! Everything is real here. The inputs are split into rails, one for each sample of a symbol and each of its parts, and
//! each axis of a stream has its own taps on all rails. Several inputs are only more rails, and a widely linear filter
//! is the general case: an ordinary complex one is the same with its taps tied in pairs.

use crate::block::BLOCK;
use crate::engines::Shape;
use itl_core::Complex32;
use std::ops::Range;

/// The symbols over which a gradient is summed at once.
pub const STRIDE: usize = 2 * BLOCK;
/// The unknowns for each stride between two Newton steps. A step then comes at least six times in the shortest memory.
const UNKNOWNS_PER_STRIDE: usize = 64;

/// A value for each tap of each axis of a stream.
pub type Weights = [Vec<f32>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The plane of the history that has this index.
    Samples(usize),
    /// The real or the imaginary part of 1, whose tap removes a DC offset.
    Constant(usize),
    /// That part of the decided symbols, with the carrier put back on.
    Decisions(usize),
}

/// One real sequence at the symbol rate, with its taps.
#[derive(Clone, Debug)]
pub struct Rail {
    pub source: Source,
    /// Where its taps lie among the weights, oldest first.
    pub taps: Range<usize>,
    /// How many symbols back the oldest tap looks.
    pub oldest: usize,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub is_complex: bool,
    /// Whether the taps are tied in pairs, as those of an ordinary complex filter are.
    pub is_tied: bool,
    /// Those of the real parts, then those of the imaginary parts in the same order.
    pub rails: Vec<Rail>,
    /// The taps on the real parts.
    pub half: usize,
    /// The taps of one axis, and those padded to whole blocks.
    pub size: usize,
    pub width: usize,
    /// The most symbols that a tap looks back.
    pub reach: usize,
    /// The symbols that are kept to be run again.
    pub memory: usize,
}

impl Layout {
    pub fn new(shape: Shape, is_complex: bool, memory: usize) -> Self {
        let Shape { inputs, samples_per_symbol: per_symbol, taps, feedback_taps, .. } = shape;
        let (mut rails, mut size) = (Vec::new(), 0);
        for part in 0..1 + usize::from(is_complex) {
            let count = |phase: usize| taps.saturating_sub(phase % per_symbol).div_ceil(per_symbol);
            let samples = (0..inputs * per_symbol)
                .map(|phase| (Source::Samples(part * inputs * per_symbol + phase), count(phase)));
            let decisions = Some((Source::Decisions(part), feedback_taps)).filter(|_| feedback_taps > 0);
            for (source, count) in samples.chain([(Source::Constant(part), 1)]).chain(decisions) {
                let oldest = (count + usize::from(matches!(source, Source::Decisions(_)))).saturating_sub(1);
                rails.push(Rail { source, taps: size..size + count, oldest });
                size += count;
            }
        }
        Self {
            shape,
            is_complex,
            is_tied: is_complex && !shape.widely_linear,
            half: size >> usize::from(is_complex),
            size,
            // A column of a matrix whose rows are a large power of two long would fall into a few sets of the cache.
            width: size.next_multiple_of(BLOCK) | if size > 7 * BLOCK { BLOCK } else { 0 },
            reach: rails.iter().map(|rail| rail.oldest).max().unwrap_or(0),
            memory,
            rails,
        }
    }

    /// The numbers that one axis must learn.
    pub fn unknowns(&self) -> usize {
        if self.is_tied { self.half } else { self.size }
    }

    /// The strides between two Newton steps. A step costs the square of the taps, so long filters take fewer and larger
    /// ones, and a symbol's cost stays in proportion to the taps.
    pub fn strides_per_step(&self) -> usize {
        (self.unknowns() / UNKNOWNS_PER_STRIDE).max(1)
    }

    /// The rails of one part that carry samples: one for each input and each sample of a symbol, the newest first.
    pub fn phases(&self) -> usize {
        self.shape.inputs * self.shape.samples_per_symbol
    }

    /// Where the real part's forward tap `tap` on `input`, counted from the newest sample, lies among the weights.
    pub fn forward_tap(&self, input: usize, tap: usize) -> usize {
        let per_symbol = self.shape.samples_per_symbol;
        self.rails[input * per_symbol + tap % per_symbol].taps.end - 1 - tap / per_symbol
    }

    /// Where the real part's constant tap lies among the weights. The feedback taps follow it.
    pub fn constant_tap(&self) -> usize {
        self.shape.inputs * self.shape.taps
    }

    pub fn sample_rails(&self) -> impl Iterator<Item = &Rail> {
        self.rails.iter().filter(|rail| matches!(rail.source, Source::Samples(_)))
    }

    pub fn zero_weights(&self) -> Weights {
        [vec![0.0; self.width + BLOCK], vec![0.0; self.width + BLOCK]]
    }

    /// The complex taps on an input and on its conjugate, where `at` is the place of its real part's weight.
    pub fn complex_tap(&self, weights: &Weights, at: usize) -> (Complex32, Complex32) {
        let weight = |at: usize| Complex32::new(weights[0][at], weights[1][at]);
        if !self.is_complex {
            return (weight(at), Complex32::ZERO);
        }
        let turned = weight(at + self.half) * Complex32::I;
        ((weight(at) - turned) / 2.0, (weight(at) + turned) / 2.0)
    }

    /// The inverse of [`Self::complex_tap`].
    pub fn set_complex_tap(&self, weights: &mut Weights, at: usize, (direct, mirrored): (Complex32, Complex32)) {
        weights[0][at] = (direct + mirrored).re;
        if self.is_complex {
            weights[1][at] = (direct + mirrored).im;
            (weights[0][at + self.half], weights[1][at + self.half]) = ((mirrored - direct).im, (direct - mirrored).re);
        }
    }

    /// Makes `weights` those of the nearest ordinary complex filter.
    #[inline(always)]
    pub fn tie(&self, weights: &mut Weights) {
        let [(re_to_re, im_to_re), (re_to_im, im_to_im)] = weights.each_mut().map(|axis| axis.split_at_mut(self.half));
        for (first, second) in re_to_re.iter_mut().zip(im_to_im) {
            *first = (*first + *second) / 2.0;
            *second = *first;
        }
        for (first, second) in re_to_im.iter_mut().zip(im_to_re) {
            *first = (*first - *second) / 2.0;
            *second = -*first;
        }
    }

    /// The work of filtering a stride and adapting to it, in multiply-adds of a block. The last term stands for the
    /// slicer and for all that is not vectorized.
    pub fn stride_work(&self) -> usize {
        let gradient = self.rails.iter().map(|rail| rail.taps.len().div_ceil(BLOCK) * 2 * STRIDE).sum::<usize>();
        4 * self.size + gradient + 2 * self.size * self.unknowns().div_ceil(BLOCK) / self.strides_per_step() + 1200
    }
}

/// `value` without the bits below 1e-13, so that what decays reaches zero before it turns subnormal and slow.
#[inline(always)]
pub fn flushed(value: f32) -> f32 {
    (value + 1e-6) - 1e-6
}
