//! Convolution with no latency, at the price of one transform a hop.
//!
//! When a hop starts, all but its own samples are known, and one circular convolution with the last frame gives their
//! part of every output. It also wraps the frame's oldest samples round into the places of those to come. Each output
//! is put right with a short direct sum over the differences between the samples that came and the wrapped ones.

use super::config::Sizes;
use super::ensemble::Ensemble;
use super::frame::Scratch;
use crate::canceller::arrays::map;
use itl_core::dsp::simd::{self, MOST_LANES, Simd, SimdBase, SimdFloat, Vector};
use itl_core::{Real, vectorized};

#[derive(Clone, Debug)]
pub struct Convolver<T> {
    /// For each reference: a vector of zeros and the taps that reach no further back than a hop; and the differences.
    heads: Vec<[Vec<T>; 2]>,
    /// The outputs of the hop, as far as they are known.
    pub outputs: Vec<T>,
}

impl<T: Real> Convolver<T> {
    pub fn new(sizes: Sizes) -> Self {
        let padded = vec![T::ZERO; sizes.hop + 2 * MOST_LANES];
        Self { heads: vec![[padded.clone(), padded.clone()]; sizes.references], outputs: padded }
    }

    /// Starts the hop after the loaded frames.
    #[inline(never)]
    pub fn start(&mut self, ensemble: &Ensemble<T>, Scratch { sizes, frames, fft, .. }: &mut Scratch<T>) {
        let weight = T::of(ensemble.mixer.weight);
        vectorized!(_ => {
            fft.spectrum().fill(Default::default());
            for (reference, ([head, differences], frame)) in self.heads.iter_mut().zip(frames).enumerate() {
                let responses = ensemble.main.paths[reference].response.iter().zip(&ensemble.shadow.paths[reference].response);
                for ((sum, (&main, &shadow)), &bin) in fft.spectrum().iter_mut().zip(responses).zip(&frame.spectrum) {
                    *sum += (main + (shadow - main) * weight) * bin;
                }
                ensemble.mix(reference, &mut head[MOST_LANES..][..sizes.hop.min(sizes.taps)]);
                map(&mut differences[..sizes.hop], &frame.samples, |sample| -sample);
            }
            let normalization = fft.normalization();
            map(&mut self.outputs[..sizes.hop], fft.inverse(), |sample| sample * normalization);
        });
    }

    /// Takes the `samples` of one `reference`, newest first, that follow the first `position` of the hop.
    #[inline(always)]
    pub fn extend(&mut self, reference: usize, position: usize, samples: &[T], mean: T) {
        let differences = &mut self.heads[reference][1][position..][..samples.len()];
        differences.iter_mut().zip(samples.iter().rev()).for_each(|(difference, &sample)| *difference += sample - mean);
    }

    /// Completes the outputs at `places`. The order of each sum does not depend on the blocks.
    #[inline(always)]
    pub fn complete<S: Simd>(&mut self, simd: S, places: std::ops::Range<usize>) {
        let lanes = <Vector<T, S>>::LEN;
        let mut place = places.start;
        while place < places.end {
            let start = place / lanes * lanes;
            let end = places.end.min(start + lanes);
            let mut sum: Vector<T, S> = simd::load(simd, &self.outputs, start);
            for at in place..end {
                for [head, differences] in &self.heads {
                    sum = simd::load::<S, Vector<T, S>>(simd, head, MOST_LANES + start - at)
                        .mul_add(differences[at], sum);
                }
            }
            simd::store(sum, &mut self.outputs, start);
            if end == start + lanes {
                self.spread(simd, start);
            }
            place = end;
        }
    }

    /// Adds the vector of differences at `start` to the later outputs of the hop, whose sums do not wait for each other.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, start: usize) {
        let (lanes, hop) = (<Vector<T, S>>::LEN, self.outputs.len() - 2 * MOST_LANES);
        for [head, differences] in &self.heads {
            let mut factors = [Vector::<T, S>::splat(simd, T::ZERO); MOST_LANES];
            for (factor, &difference) in factors.iter_mut().zip(&differences[start..][..lanes]) {
                *factor = SimdBase::splat(simd, difference);
            }
            let taps = head[MOST_LANES..].windows(2 * lanes).step_by(lanes);
            for (outputs, taps) in self.outputs[start + lanes..hop].chunks_exact_mut(lanes).zip(taps) {
                let mut sum: Vector<T, S> = simd::load(simd, outputs, 0);
                for (lane, &factor) in factors[..lanes].iter().enumerate() {
                    sum = simd::load::<S, Vector<T, S>>(simd, taps, lanes - lane).mul_add(factor, sum);
                }
                simd::store(sum, outputs, 0);
            }
        }
    }
}
