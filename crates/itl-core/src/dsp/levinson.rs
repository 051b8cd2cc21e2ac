//! The Levinson-Durbin recursion.

use crate::Complex64;

/// Fills `filter` with the prediction-error filter for the `autocorrelation` at each lag, with `power` at lag 0.
///
/// It stops at the last order that is stable, and leaves the rest zero.
pub fn prediction_error_filter(power: f64, autocorrelation: impl Fn(usize) -> Complex64, filter: &mut [Complex64]) {
    let mut error = power;
    filter.fill(Complex64::ZERO);
    filter[0] = Complex64::ONE;
    for order in 1..filter.len() {
        let reflection = -(0..order).map(|tap| filter[tap] * autocorrelation(order - tap)).sum::<Complex64>() / error;
        // Silence gives NaN.
        if !(0.0..1.0).contains(&reflection.norm_sqr()) {
            break;
        }
        for tap in 0..=order / 2 {
            let (early, late) = (filter[tap], filter[order - tap]);
            (filter[tap], filter[order - tap]) = (early + reflection * late.conj(), late + reflection * early.conj());
        }
        error *= 1.0 - reflection.norm_sqr();
    }
}
