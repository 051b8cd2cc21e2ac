//! The map of Chambers, Mallows and Stuck from two uniform numbers to a stable one, in vector code.
//!
//! With an angle `V` uniform within ±π/2, an exponential `W`, `ε = 1 - α` and `τ = β tan(πα/2)`, a draw in form S1 is
//!
//! ```text
//! p (sin αV + τ cos αV) / cos V,    where p = ((cos εV + τ sin εV) / (W cos V))^(ε/α),
//! ```
//!
//! and a draw in form S0 is that less `τ`. Angles are counted in quarter turns, so that `cos V` is right to the last
//! bit where it nears zero, which is where the tails come from.

use super::form::{Form, tangent};
use super::sine::{Doubles, cos, sin};
use itl_core::dsp::simd::{self, Select, Simd, SimdBase, exp, ln};
use itl_core::vectorized;
use std::f64::consts::FRAC_PI_2;

/// The most draws of one call to [`Transform::many`].
pub const BLOCK: usize = 128;

/// The two random words behind a draw, in little-endian bytes.
pub type Words = [[u8; 8]; 2];

/// Above this `|τ|`, subtracting it from a draw in form S1 would cost digits.
const LARGEST_PLAIN_SKEW: f64 = 8.0;

/// The transform for one law at scale 1 and location 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    alpha: f64,
    /// `ε`.
    gap: f64,
    /// `ε / α`.
    exponent: f64,
    /// `τ`.
    skew: f64,
    /// The polar form of `1 + iτ`, which turns each sum of a sine and a cosine into one.
    stretch: f64,
    tilt: f64,
    /// What is taken off a draw in form S1.
    offset: f64,
}

impl Transform {
    pub fn new(alpha: f64, beta: f64, form: Form) -> Self {
        // At alpha 1 both forms are the limit of S0, which a gap far below rounding reaches exactly.
        let gap = if alpha == 1.0 { 1e-30 } else { 1.0 - alpha };
        let skew = beta * if alpha == 1.0 { (FRAC_PI_2 * gap).recip() } else { tangent(alpha) };
        // Rounding must not carry a one-sided law across zero.
        let tilt = if alpha < 1.0 && beta.abs() == 1.0 { alpha * beta } else { skew.atan() / FRAC_PI_2 };
        let offset = if form == Form::S0 || alpha == 1.0 { skew } else { 0.0 };
        Self { alpha, gap, exponent: (gap / alpha).min(f64::MAX), skew, stretch: skew.hypot(1.0), tilt, offset }
    }

    /// The draw for two random words. It equals that of [`many`](Self::many), bit for bit.
    pub fn one(&self, first: u64, second: u64) -> f64 {
        vectorized!(simd => self.single(simd, uniform(first), uniform(second)))
    }

    /// Writes one draw for each of `words`.
    pub fn many(&self, words: &[Words], draws: &mut [f64; BLOCK]) {
        vectorized!(simd => self.block(simd, words, draws));
    }

    #[inline(always)]
    fn single<S: Simd>(&self, simd: S, first: f64, second: f64) -> f64 {
        self.draws::<S>(SimdBase::splat(simd, first), SimdBase::splat(simd, second))[0]
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, words: &[Words], draws: &mut [f64; BLOCK]) {
        let mut seconds = [0.5; BLOCK];
        for ((first, second), words) in draws.iter_mut().zip(&mut seconds).zip(words) {
            (*first, *second) = (uniform(u64::from_le_bytes(words[0])), uniform(u64::from_le_bytes(words[1])));
        }
        for at in (0..words.len()).step_by(Doubles::<S>::LEN) {
            simd::store(self.draws::<S>(simd::load(simd, draws, at), simd::load(simd, &seconds, at)), draws, at);
        }
    }

    #[inline(always)]
    fn draws<S: Simd>(&self, first: Doubles<S>, second: Doubles<S>) -> Doubles<S> {
        let (angle, wait) = (first * 2.0 - 1.0, -ln(second));
        let cos_angle = cos::<S>(angle);
        if self.offset.abs() <= LARGEST_PLAIN_SKEW {
            let base = cos::<S>(angle * self.gap - self.tilt) * self.stretch;
            let power = exp(self.logarithm::<S>(base, wait * cos_angle));
            return sin::<S>(angle * self.alpha + self.tilt) * self.stretch / cos_angle * power - self.offset;
        }
        // Near alpha 1, `τ` is huge. Here it multiplies only differences, each found without subtracting.
        let drift = angle * self.gap;
        let logarithm = self.logarithm::<S>(cos::<S>(drift) + sin::<S>(drift) * self.skew, wait * cos_angle);
        let power = exp(logarithm);
        let power_less_one = power.simd_eq(1.0).select(logarithm, (power - 1.0) * logarithm / ln(power));
        let cos_difference = sin::<S>(angle - drift * 0.5) * sin::<S>(drift * 0.5) * 2.0;
        (sin::<S>(angle * self.alpha) + cos_difference * self.skew) / cos_angle * power + power_less_one * self.skew
    }

    /// `ln p`. At the end of a one-sided law's range, rounding can leave the numerator just below zero.
    #[inline(always)]
    fn logarithm<S: Simd>(&self, numerator: Doubles<S>, denominator: Doubles<S>) -> Doubles<S> {
        ln(numerator.max(1e-17) / denominator) * self.exponent
    }
}

/// One of 2⁵² evenly spaced numbers strictly between 0 and 1.
#[inline(always)]
fn uniform(word: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ends of the words' range have a chance of 2⁻⁵², so no test of random draws reaches them.
    #[test]
    fn the_extreme_words_give_no_nan_and_keep_a_one_sided_law_on_its_side() {
        let ends = [0, 1 << 12, u64::MAX / 2, u64::MAX / 2 + 1, u64::MAX];
        for alpha in [5e-324, 1e-9, 0.01, 0.3, 0.95, 1.0 - 1e-16, 1.0, 1.0 + 3e-16, 1.05, 1.7, 2.0] {
            for (beta, form) in [(-1.0, Form::S0), (1e-40, Form::S0), (1.0, Form::S0), (0.0, Form::S1), (1.0, Form::S1)]
            {
                for (first, second) in ends.into_iter().flat_map(|first| ends.map(|second| (first, second))) {
                    let draw = Transform::new(alpha, beta, form).one(first, second);
                    let is_one_sided = alpha < 1.0 && (beta, form) == (1.0, Form::S1);
                    assert!(
                        draw >= if is_one_sided { 0.0 } else { f64::NEG_INFINITY },
                        "{alpha} {beta} {form:?}: {draw}"
                    );
                }
            }
        }
    }
}
