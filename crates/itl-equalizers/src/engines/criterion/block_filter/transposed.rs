//! The filter in its transposed form, for calls of one sample. Each sample is added to all of its block's outputs at
//! once, which takes four vector products however many taps there are.

use super::{BlockFilter, Branch};
use crate::block::{BLOCK, Block, Points, parts, set_point};
use itl_core::dsp::simd::{Simd, SimdFloat};
use itl_core::{Complex32, vectorized};

impl BlockFilter {
    /// Takes the sample `phase` of the symbol at `place`, and returns that symbol's output if it was its last.
    #[inline(always)]
    pub fn push(&mut self, (place, phase): (usize, usize), sample: Complex32) -> Option<Complex32> {
        let (index, lane) = (self.branches.len() - 1 - phase, place % BLOCK);
        if !self.has_sums {
            self.make_sums(place, index);
        }
        let branch = &mut self.branches[index];
        vectorized!(simd => branch.push(simd, place, sample));
        if index > 0 {
            return None;
        }
        self.has_sums = lane < BLOCK - 1;
        let (first, rest) = self.branches.split_first()?;
        Some(rest.iter().fold(first.output(lane), |output, branch| output + branch.output(lane)))
    }

    /// Sums all that came before the sample of the branch `next` at `place`.
    #[inline(never)]
    fn make_sums(&mut self, place: usize, next: usize) {
        for (index, branch) in self.branches.iter_mut().enumerate() {
            vectorized!(simd => branch.make_sums(simd, place - place % BLOCK, place + usize::from(index > next)));
        }
        self.has_sums = true;
    }
}

impl Branch {
    /// Sums the samples before the place `end` for the block at `start`.
    #[inline(always)]
    fn make_sums<S: Simd>(&mut self, simd: S, start: usize, end: usize) {
        let [re, im] = self.samples.each_ref().map(|part| &part[start..self.len - 1 + end]);
        for at in parts::<S>() {
            let mut sums = [[Points::splat(simd, Complex32::ZERO); 2]; 2];
            for (offset, (&re, &im)) in (1 + at..).zip(re.iter().zip(im)) {
                sums = [sums[1], add_products(Points::load(simd, &self.taps, offset), Complex32::new(re, im), sums[0])];
            }
            store_sums(sums[0], &mut self.sums[end % 2], at);
            store_sums(sums[1], &mut self.sums[1 - end % 2], at);
        }
    }

    /// What the sums hold for the output in `lane`.
    #[inline(always)]
    fn output(&self, lane: usize) -> Complex32 {
        let ([even, odd], at) = (&self.sums, BLOCK - 1 - lane);
        let sum = |part: usize, axis: usize| even[part][axis][at] + odd[part][axis][at];
        Complex32::new(sum(0, 0) - sum(1, 1), sum(0, 1) + sum(1, 0))
    }

    /// Takes the sample at `place`.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, place: usize, sample: Complex32) {
        set_point(&mut self.samples, self.len - 1 + place, sample);
        let (offset, sums) = (self.len + place % BLOCK, &mut self.sums[place % 2]);
        for at in parts::<S>() {
            let old = [Points::load(simd, &sums[0], at), Points::load(simd, &sums[1], at)];
            store_sums(add_products(Points::load(simd, &self.taps, offset + at), sample, old), sums, at);
        }
    }
}

/// Adds `taps` times the real part of `sample` to the first of `sums`, and times its imaginary part to the second.
#[inline(always)]
fn add_products<S: Simd>(taps: Points<S>, sample: Complex32, [of_re, of_im]: [Points<S>; 2]) -> [Points<S>; 2] {
    [
        Points { re: taps.re.mul_add(sample.re, of_re.re), im: taps.im.mul_add(sample.re, of_re.im) },
        Points { re: taps.re.mul_add(sample.im, of_im.re), im: taps.im.mul_add(sample.im, of_im.im) },
    ]
}

#[inline(always)]
fn store_sums<S: Simd>([of_re, of_im]: [Points<S>; 2], blocks: &mut [Block; 2], at: usize) {
    of_re.store(&mut blocks[0], at);
    of_im.store(&mut blocks[1], at);
}
