//! Convolution of a stream.

use super::finite_or_zero;
use itl_core::filter::parts::{DelayLine, Planes};
use itl_core::{Sample, vectorized};

/// Replaces `samples` with their convolution with `taps`, which `line` is long enough for.
pub fn convolve<T: Sample>(taps: &Planes<T>, line: &mut DelayLine<T>, samples: &mut [T]) {
    vectorized!(simd => for block in samples.chunks_mut(line.room()) {
        line.extend(block, finite_or_zero);
        let (weights, past) = (taps.view(), line.view());
        for (age, sample) in block.iter_mut().rev().enumerate() {
            *sample = weights.dot(simd, past.skip(age), taps.len());
        }
    });
}
