//! The map of Chambers, Mallows and Stuck from two uniform numbers to a stable one.

use super::Form;
use std::f64::consts::{FRAC_PI_2, PI};

/// The most draws of one call to [`Transform::many`].
pub const BLOCK: usize = 128;

/// The two random words behind a draw, in little-endian bytes.
pub type Words = [[u8; 8]; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    alpha: f64,
    gap: f64,
    skew: f64,
    centred: bool,
}

impl Transform {
    pub fn new(alpha: f64, beta: f64, form: Form) -> Self {
        let gap = if alpha == 1.0 { 1e-30 } else { 1.0 - alpha };
        let skew = beta / (FRAC_PI_2 * gap).tan();
        Self { alpha, gap, skew, centred: beta != 0.0 && (form == Form::S0 || alpha == 1.0) }
    }

    pub fn one(&self, first: u64, second: u64) -> f64 {
        let uniform = |word: u64| ((word >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
        let (angle, wait) = (PI * (uniform(first) - 0.5), -uniform(second).ln());
        let (alpha, gap, skew) = (self.alpha, self.gap, self.skew);
        let base = ((gap * angle).cos() + skew * (gap * angle).sin()).max(1e-300) / (wait * angle.cos());
        let exponent = (gap / alpha * base.ln()).min(700.0);
        if self.centred {
            let bend = 2.0 * ((1.0 + alpha) * angle / 2.0).sin() * (gap * angle / 2.0).sin();
            exponent.exp() * ((alpha * angle).sin() + skew * bend) / angle.cos() + skew * exponent.exp_m1()
        } else {
            exponent.exp() * ((alpha * angle).sin() + skew * (alpha * angle).cos()) / angle.cos()
        }
    }

    pub fn many(&self, words: &[Words], draws: &mut [f64; BLOCK]) {
        for (draw, [first, second]) in draws.iter_mut().zip(words) {
            *draw = self.one(u64::from_le_bytes(*first), u64::from_le_bytes(*second));
        }
    }
}
