//! How far outputs are from Gaussian. Noise is Gaussian and intersymbol interference nearly so, and a signal is not.
//! This shows progress while the eye is still closed.

use super::slicer::kernel;
use crate::block::{BLOCK, Block, Points, parts, splat};
use itl_core::dsp::simd::{Simd, SimdBase};
use itl_core::vectorized;

/// The power from which an output counts no more, so that an impulse cannot set the scale.
const MOST_POWER: f32 = 10.0;
/// The looks that the mean contrast needs, and the most that it averages.
const LOOKS: (f32, f32) = (4.0, 32.0);
/// In deviations: what chance may add to each look, and the sum of the rest that is an onset.
const RISE: (f32, f32) = (1.0, 5.0);

/// How much steadier the modulus of `outputs` is than a Gaussian's, in deviations for one output.
///
/// For Gaussian outputs its variance is one over their number. Half of its square estimates the negentropy in nats.
pub fn contrast<'a>(outputs: impl ExactSizeIterator<Item = &'a Block> + Clone, is_complex: bool) -> f32 {
    // The kernel's mean under a Gaussian, and its deviation once the power is given.
    let (width, gaussian, deviation) = if is_complex { (0.5, 0.5, 0.1443) } else { (1.0, 0.5f32.sqrt(), 0.122) };
    let count = (outputs.len() * BLOCK) as f32;
    let power = vectorized!(simd => sum(simd, outputs.clone(), None)) / count;
    if power < 1e-6 {
        return 0.0;
    }
    (gaussian - vectorized!(simd => sum(simd, outputs, Some(width * power))) / count) / deviation
}

/// Page's test for a rise of the contrast, as when a signal comes at the level of the noise before it.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Onset {
    /// The mean of the looks so far, and how many it holds.
    mean: f32,
    looks: f32,
    /// The sum of the latest rises, less what chance explains.
    rise: f32,
}

impl Onset {
    /// Takes a look at the `contrast` of `count` new outputs. Chance gives `true` about once in 100 000 looks.
    pub fn has_come(&mut self, contrast: f32, count: usize) -> bool {
        // A burst of noise lowers the contrast, and its end is no signal.
        let least = if self.looks >= LOOKS.0 { self.mean - 2.0 } else { -4.0 };
        let deviations = (contrast * (count as f32).sqrt()).max(least);
        let rise = deviations - self.mean - RISE.0;
        self.rise = if self.looks >= LOOKS.0 { (self.rise + rise).clamp(0.0, 100.0) } else { 0.0 };
        self.looks = (self.looks + 1.0).clamp(1.0, LOOKS.1);
        self.mean = (self.mean + (deviations - self.mean) / self.looks).clamp(-1e3, 1e3);
        self.rise > RISE.1
    }

    /// Whether the looks so far were at Gaussian samples, to within three deviations.
    pub fn has_seen_only_noise(&self) -> bool {
        self.mean.abs() < 0.5 && self.looks >= LOOKS.1 / 2.0
    }
}

/// The sum of the outputs' powers, or of a kernel of them with this `variance`.
#[inline(always)]
fn sum<'a, S: Simd>(simd: S, outputs: impl Iterator<Item = &'a Block>, variance: Option<f32>) -> f32 {
    let mut sum = splat(simd, 0.0);
    for block in outputs {
        for at in parts::<S>() {
            let powers = Points::load(simd, block, at).norm_sqr().min(MOST_POWER);
            sum += match variance {
                Some(variance) => kernel::<S>(powers, variance),
                None => powers,
            };
        }
    }
    sum.reduce_sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::set_point;
    use itl_sim::{Complex32, Gaussian, Source, trial_rng};

    #[test]
    fn noise_has_none_and_a_constant_modulus_most() {
        let noise: Vec<Complex32> = Gaussian::new(0.5).unwrap().draw(1024 * BLOCK, &mut trial_rng(1, 0)).unwrap();
        let of = |output: fn(Complex32) -> Complex32, is_complex: bool| {
            let mut blocks = vec![Block::default(); 1024];
            noise
                .iter()
                .enumerate()
                .for_each(|(at, &noise)| set_point(&mut blocks[at / BLOCK], at % BLOCK, output(noise)));
            contrast(blocks.iter(), is_complex)
        };
        assert!(of(|noise| noise, true).abs() < 0.025 && of(|noise| noise.re.into(), false).abs() < 0.025);
        assert!((of(|noise| noise / noise.norm(), true) - 0.916).abs() < 0.01);
    }
}
