//! Block LMS, for any criterion: the taps are held for 16 symbols, and then take the sum
//! of those symbols' updates.
//!
//! No output then waits for the last one's decision and score, so 16 are computed at once. With a small step the taps
//! converge as fast and as far as they do sample by sample.

mod transposed;

use crate::block::{BLOCK, Block, Points, SlidingSum, dot, parts, point, set_point, splat};
use crate::stages::WINDOW;
use itl_core::dsp::simd::{Simd, SimdBase, SimdFloat};
use itl_core::{Complex32, Sample, compiled_once, vectorized};

/// The most taps. With more, the wait for each update no longer counts.
pub const MOST_TAPS: usize = 256;

/// The real parts and the imaginary ones of a branch's taps or samples, with room for vectors that reach beyond them.
type Line = [[f32; MOST_TAPS + WINDOW + BLOCK]; 2];

/// An FIR filter at unit power and in single precision. A `place` is that of a symbol within its window.
#[derive(Clone, Debug)]
pub struct BlockFilter {
    /// The polyphase branches, from that of a symbol's last sample to that of its first.
    branches: Vec<Branch>,
    /// Whether the branches' sums hold all that has arrived for the block under way.
    has_sums: bool,
}

#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Branch {
    /// For calls of one sample: what the samples so far add to the block's outputs, last output
    /// first. It is split as [`SlidingSum`] splits it, so that both forms agree to the bit: by even and odd places, and
    /// then by the samples' real and imaginary parts.
    sums: [[Block; 2]; 2],
    /// A block of zeros, and then `len` taps, oldest first.
    taps: Line,
    /// The last `len - 1` samples of earlier windows, and then the window's own.
    samples: Line,
    len: usize,
}

impl BlockFilter {
    /// `taps` zeros, which are at least as many as `samples_per_symbol`.
    pub fn new(taps: usize, samples_per_symbol: usize) -> Self {
        let branch = |first: usize| {
            let len = (taps - first).div_ceil(samples_per_symbol);
            Branch { sums: Default::default(), taps: [[0.0; _]; 2], samples: [[0.0; _]; 2], len }
        };
        Self { branches: (0..samples_per_symbol).map(branch).collect(), has_sums: false }
    }

    /// Forgets the samples.
    pub fn reset(&mut self) {
        self.branches.iter_mut().for_each(|branch| branch.samples = [[0.0; _]; 2]);
        self.has_sums = false;
    }

    /// The taps, newest sample first.
    pub fn taps<T: Sample>(&self) -> Vec<T> {
        let count = self.branches.len();
        let tap = |index: usize| {
            let Branch { taps, len, .. } = &self.branches[index % count];
            point(taps, BLOCK + len - 1 - index / count).convert()
        };
        (0..self.branches.iter().map(|branch| branch.len).sum()).map(tap).collect()
    }

    pub fn set_taps<T: Sample>(&mut self, taps: &[T]) {
        let count = self.branches.len();
        for (index, tap) in taps.iter().enumerate() {
            let Branch { taps, len, .. } = &mut self.branches[index % count];
            set_point(taps, BLOCK + *len - 1 - index / count, tap.convert());
        }
        self.has_sums = false;
    }

    /// Takes `samples`. The first is the sample `phase` of the symbol at `place`.
    #[inline]
    pub fn write<T: Sample>(&mut self, (place, phase): (usize, usize), samples: &[T]) {
        fn write<T: Sample>(filter: &mut BlockFilter, (place, phase): (usize, usize), samples: &[T]) {
            let count = filter.branches.len();
            for skipped in 0..count.min(samples.len()) {
                let wraps = usize::from(phase + skipped >= count);
                let branch = &mut filter.branches[(1 + wraps) * count - 1 - phase - skipped];
                let ([re, im], start) = (&mut branch.samples, branch.len - 1 + place + wraps);
                let slots = re[start..].iter_mut().zip(&mut im[start..]);
                let set = |((re, im), sample): ((&mut f32, &mut f32), &T)| {
                    Complex32 { re: *re, im: *im } = sample.convert();
                };
                match count {
                    1 => vectorized!(_ => slots.zip(samples).for_each(set)),
                    _ => slots.zip(samples[skipped..].iter().step_by(count)).for_each(set),
                }
            }
            filter.has_sums = false;
        }
        let write = compiled_once!(write, <T: Sample> fn(&mut BlockFilter, (usize, usize), &[T]));
        write(self, (place, phase), samples);
    }

    /// The outputs of the block that starts at `place`. Those whose samples have not been written mean nothing.
    #[inline(always)]
    pub fn outputs<S: Simd>(&self, simd: S, place: usize) -> Block {
        let mut outputs = Block::default();
        for Branch { taps, len, samples, .. } in &self.branches {
            let taps = [&taps[0][BLOCK..][..*len], &taps[1][BLOCK..][..*len]];
            let of_re = SlidingSum::of(simd, taps, &samples[0][place..], 1);
            let of_im = SlidingSum::of(simd, taps, &samples[1][place..], 1);
            for at in parts::<S>() {
                let (of_re, of_im) = (Points::load(simd, &of_re, at), Points::load(simd, &of_im, at));
                let output = Points { re: of_re.re - of_im.im, im: of_re.im + of_im.re };
                Points::load(simd, &outputs, at).plus(output).store(&mut outputs, at);
            }
        }
        outputs
    }

    /// Divides the `scores` of the block that starts at `place` by their regressors' energy plus `regularization`.
    /// Returns the least of those sums.
    #[inline(always)]
    pub fn normalize<S: Simd>(&self, simd: S, place: usize, regularization: f32, scores: &mut Block) -> f32 {
        let mut least = splat(simd, f32::MAX);
        for at in parts::<S>() {
            // The floor keeps silence from giving no number.
            let mut energy = Points::<S> { re: splat(simd, regularization.max(1e-12)), im: splat(simd, 0.0) };
            for Branch { samples, len, .. } in &self.branches {
                for first in place + at..place + at + len {
                    let Points::<S> { re, im } = Points::load(simd, samples, first);
                    energy = Points::<S> { re: re.mul_add(re, energy.re), im: im.mul_add(im, energy.im) };
                }
            }
            let energy = energy.re + energy.im;
            Points::load(simd, scores, at).scale(splat(simd, 1.0) / energy).store(scores, at);
            least = least.min(energy);
        }
        least.reduce_min()
    }

    /// `w += Σ scores · conj(x)` over the block that starts at `place`. Returns whether the taps are still numbers.
    ///
    /// The energy of that change over that of the scores is the regressor's energy on a white input, and 16 times as
    /// much on a tone. The change is scaled down to keep that ratio below `largest_gain`, so that it cannot overshoot.
    #[inline(always)]
    pub fn adapt<S: Simd>(&mut self, simd: S, place: usize, scores: &Block, largest_gain: f32) -> bool {
        let energy = self.add_gradient(simd, place, scores);
        let allowed = largest_gain * dot(simd, scores.as_flattened(), scores.as_flattened());
        if energy > allowed {
            self.take_back(place, scores, 1.0 - allowed / energy);
        }
        energy.is_finite()
    }

    #[cold]
    fn take_back(&mut self, place: usize, scores: &Block, share: f32) {
        let scores = scores.map(|row| row.map(|score| -share * score));
        vectorized!(simd => self.add_gradient(simd, place, &scores));
    }

    /// Returns the energy of the change.
    #[inline(always)]
    fn add_gradient<S: Simd>(&mut self, simd: S, place: usize, [re, im]: &Block) -> f32 {
        let mut energy = splat(simd, 0.0);
        for Branch { taps, samples, len, .. } in &mut self.branches {
            for first in (0..len.div_ceil(BLOCK)).map(|index| index * BLOCK) {
                let of_re = SlidingSum::of(simd, [re, im], &samples[0][place + first..][..2 * BLOCK], 1);
                let of_im = SlidingSum::of(simd, [re, im], &samples[1][place + first..][..2 * BLOCK], 1);
                for at in parts::<S>() {
                    let (of_re, of_im) = (Points::load(simd, &of_re, at), Points::load(simd, &of_im, at));
                    let change = Points::<S> { re: of_re.re + of_im.im, im: of_re.im - of_im.re };
                    let (change, at) = (change.first(simd, len.saturating_sub(first + at)), BLOCK + first + at);
                    Points::load(simd, taps, at).plus(change).store(taps, at);
                    energy = change.add_norm_sqr(energy);
                }
            }
        }
        energy.reduce_sum()
    }

    /// Makes room for the next window.
    pub fn end_window(&mut self) {
        self.branches.iter_mut().for_each(|branch| {
            branch.samples.iter_mut().for_each(|part| part.copy_within(WINDOW..WINDOW + branch.len - 1, 0))
        });
    }
}

#[cfg(feature = "serde")]
impl BlockFilter {
    /// The samples of each branch.
    pub fn samples(&self) -> Vec<Vec<Complex32>> {
        self.branches
            .iter()
            .map(|branch| (0..branch.len - 1 + WINDOW).map(|at| point(&branch.samples, at)).collect())
            .collect()
    }

    /// Takes saved [`Self::samples`], and returns whether they were sound.
    pub fn resume(&mut self, samples: &[Vec<Complex32>]) -> bool {
        for (Branch { samples, len, .. }, saved) in self.branches.iter_mut().zip(samples) {
            (0..*len - 1 + WINDOW).zip(saved).for_each(|(at, &sample)| set_point(samples, at, sample));
        }
        self.branches.iter().map(|branch| branch.len - 1 + WINDOW).eq(samples.iter().map(Vec::len))
            && samples.iter().flatten().all(|sample| crate::soundness::are_moderate(&[sample.re, sample.im]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_sim::{Gaussian, Source, trial_rng};

    #[test]
    fn outputs_and_updates_match_the_plain_sums_and_both_forms_agree_to_the_bit() {
        let noise: Vec<Complex32> = Gaussian::new(1.0).unwrap().draw(1000, &mut trial_rng(1, 0)).unwrap();
        for (count, per_symbol) in [(1, 1), (11, 1), (16, 1), (83, 1), (37, 2), (7, 3)] {
            let (mut taps, mut whole) = (noise[900..900 + count].to_vec(), BlockFilter::new(count, per_symbol));
            whole.set_taps(&taps);
            let (mut single, mut scores) = (whole.clone(), Block::default());
            (0..BLOCK).for_each(|lane| set_point(&mut scores, lane, noise[800 + lane] * 0.01));
            for symbol in (0..3 * WINDOW).step_by(BLOCK) {
                let (place, samples) = (symbol % WINDOW, &noise[symbol * per_symbol..][..BLOCK * per_symbol]);
                let regressor = |lane: usize| noise[..(symbol + lane + 1) * per_symbol].iter().rev();
                whole.write((place, 0), samples);
                let outputs = vectorized!(simd => whole.outputs(simd, place));
                for (at, &sample) in samples.iter().enumerate() {
                    let lane = at / per_symbol;
                    single.has_sums &= at != 5;
                    let Some(output) = single.push((place + lane, at % per_symbol), sample) else { continue };
                    let plain: Complex32 = taps.iter().zip(regressor(lane)).map(|(tap, sample)| tap * sample).sum();
                    assert!(output == point(&outputs, lane) && (output - plain).norm() < 1e-4, "{count} taps");
                }
                for (lane, score) in (0..BLOCK).map(|lane| (lane, point(&scores, lane))) {
                    taps.iter_mut().zip(regressor(lane)).for_each(|(tap, sample)| *tap += score * sample.conj());
                }
                for filter in [&mut whole, &mut single] {
                    assert!(vectorized!(simd => filter.adapt(simd, place, &scores, 1e9)));
                    if place + BLOCK == WINDOW {
                        filter.end_window();
                    }
                }
            }
            let (mut ones, last) = ([[1.0; BLOCK]; 2], &noise[3 * WINDOW * per_symbol..][..BLOCK * per_symbol]);
            whole.write((0, 0), last);
            vectorized!(simd => whole.normalize(simd, 0, 0.5, &mut ones));
            let regressor = noise[..(3 * WINDOW + BLOCK) * per_symbol].iter().rev().take(count);
            assert!((ones[1][BLOCK - 1] * (0.5 + regressor.map(Complex32::norm_sqr).sum::<f32>()) - 1.0).abs() < 1e-5);
            assert!(whole.taps::<Complex32>().iter().zip(&taps).all(|(found, plain)| (found - plain).norm() < 1e-5));
        }
    }
}
