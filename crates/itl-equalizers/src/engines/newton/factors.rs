//! The channels that share the input's power spectrum, for symbols so near to Gaussian that no blind cost has a slope.
//!
//! The spectrum of a channel with `L + 1` taps tells its `L` zeros, but not on which side of the unit circle each lies.
//! That leaves `2^L` channels. The inverse of the right one shows the constellation's grid, and the others do not.

use super::history::History;
use super::layout::{Layout, Weights};
use crate::block::{BLOCK, sliding_sum};
use itl_core::dsp::prediction_error_filter;
use itl_core::{Complex32, Complex64, Sample};
use std::f64::consts::TAU;

/// The bounds on the zeros. A weak last tap does not show in the autocorrelation, and each zero doubles the work.
const FEWEST_ZEROS: usize = 4;
const MOST_ZEROS: usize = 6;
/// The squared deviations from which the correlation at a lag shows a tap. Chance gives as much once in a thousand.
const CLEAR: f64 = 7.0;
/// The noise power that a channel is inverted for, over the signal's.
const NOISE: f64 = 0.003;
/// The lags of the autocorrelation, one more than the order of the predictor that is fitted to it.
const LAGS: usize = 2 * BLOCK;
/// The frequencies at which a channel is inverted.
const BINS: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Factors {
    /// Those inside the unit circle, and zero beyond their number.
    zeros: [Complex32; MOST_ZEROS],
    count: u8,
}

impl Factors {
    /// Estimates from the `symbols` symbols of the first input before `end`, by Durbin's method. `noise` is the white
    /// noise that comes with the blanks, over their share.
    pub fn estimate(layout: &Layout, history: &History, (end, symbols): (i64, usize), noise: f64) -> Self {
        let plane = |plane: usize| history.planes.plane(plane, end - symbols as i64);
        let ([re, im], count) = ([plane(0), plane(layout.phases())], symbols - LAGS);
        let mut correlation = [Complex64::ZERO; LAGS];
        for first in (0..LAGS).step_by(BLOCK) {
            let [with_re, with_im] = [re, im].map(|later| sliding_sum([&re[..count], &im[..count]], &later[first..]));
            for (lag, sum) in correlation[first..first + BLOCK].iter_mut().enumerate() {
                *sum = Complex32::new(with_re[0][lag] + with_im[1][lag], with_im[0][lag] - with_re[1][lag]).convert();
            }
        }
        // Blanks, and the impulses that passed beside them, add white noise that would hide the spectrum's dips.
        let blanks: f32 = plane(2 * layout.phases())[..count].iter().sum();
        correlation[0] *= 1.0 - (noise * f64::from(blanks) / count as f64).min(0.1);

        let is_clear = |lag: &usize| correlation[*lag].norm_sqr() * count as f64 > CLEAR * correlation[0].norm_sqr();
        let order = (FEWEST_ZEROS..=MOST_ZEROS).rev().find(is_clear).unwrap_or(FEWEST_ZEROS);
        // The predictor is the channel's inverse, and so the predictor of its own taps is the channel.
        let inverse = predictor(&correlation, LAGS - 1);
        let of_taps = std::array::from_fn(|lag| inverse[lag..].iter().zip(&inverse).map(|(a, b)| a * b.conj()).sum());
        let zeros = roots(&predictor(&of_taps, order)[..=order]);
        Self {
            zeros: zeros.map(|zero| if zero.norm() < 1.0 { zero.convert() } else { Complex32::ZERO }),
            count: order as u8,
        }
    }

    /// The number of channels.
    pub fn len(&self) -> u8 {
        1 << usize::from(self.count).min(MOST_ZEROS)
    }

    /// Writes the inverse of the channel that has those zeros outside the circle whose bits are set in `choice`.
    pub fn inverse(&self, choice: u8, layout: &Layout, taps: &mut Weights) {
        let turns: [Complex64; BINS] = std::array::from_fn(|bin| Complex64::cis(-TAU * bin as f64 / BINS as f64));
        let response = turns.map(|delay| {
            let factor = |(bit, zero): (usize, &Complex32)| match zero.convert::<Complex64>() {
                zero if choice >> bit & 1 == 0 => 1.0 - zero * delay,
                // The same factor with its two taps reversed, and its delay taken out.
                zero => 1.0 - (zero * delay).conj(),
            };
            self.zeros.iter().enumerate().map(factor).product::<Complex64>()
        });
        let power = response.iter().map(Complex64::norm_sqr).sum::<f64>() / BINS as f64;
        let inverse = response.map(|value| value.conj() * power.sqrt() / (value.norm_sqr() + NOISE * power));
        taps.iter_mut().for_each(|axis| axis.fill(0.0));
        for tap in 0..layout.shape.taps.min(BINS) {
            let lead = (layout.shape.taps.min(BINS) / 2 + BINS - tap) % BINS;
            let sum: Complex64 = inverse.iter().enumerate().map(|(bin, value)| value * turns[bin * lead % BINS]).sum();
            let value = Some((sum / BINS as f64).convert::<Complex32>()).filter(|value| value.norm() < 100.0);
            layout.set_complex_tap(taps, layout.forward_tap(0, tap), (value.unwrap_or_default(), Complex32::ZERO));
        }
    }
}

/// The prediction-error filter of this `order` for `correlation`.
fn predictor(correlation: &[Complex64; LAGS], order: usize) -> [Complex64; LAGS] {
    let mut filter = [Complex64::ZERO; LAGS];
    prediction_error_filter(correlation[0].re, |lag| correlation[lag], &mut filter[..=order]);
    filter
}

/// The zeros of the filter `taps`, whose first is 1, by the iteration of Durand and Kerner.
fn roots(taps: &[Complex64]) -> [Complex64; MOST_ZEROS] {
    let count = taps.len() - 1;
    let mut roots: [Complex64; MOST_ZEROS] =
        std::array::from_fn(|index| Complex64::new(0.4, 0.9).powu(index as u32 + 1) * f64::from(index < count));
    for index in (0..count).cycle().take(40 * count) {
        let value = taps.iter().fold(Complex64::ZERO, |sum, tap| sum * roots[index] + tap);
        let others: Complex64 =
            (0..count).filter(|&other| other != index).map(|other| roots[index] - roots[other]).product();
        roots[index] -= value / others;
    }
    roots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_predictor_and_its_zeros_are_those_of_the_process() {
        // A first-order process with the pole p has the correlation p^lag.
        let pole = Complex64::new(0.3, -0.6);
        let filter = predictor(&std::array::from_fn(|lag| pole.powu(lag as u32)), 3);
        assert!((filter[1] + pole).norm() < 1e-12 && filter[2].norm() + filter[3].norm() < 1e-12);
        let found = roots(&[Complex64::ONE, -(pole + 0.5), pole * 0.5]);
        assert!([pole, 0.5.into()].iter().all(|zero| found.iter().any(|root| (root - zero).norm() < 1e-9)));
    }
}
