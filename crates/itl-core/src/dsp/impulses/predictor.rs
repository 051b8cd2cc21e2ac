//! The linear predictor, and least-squares interpolation with it.

use super::kernels::{MARGIN, Planes};
use crate::dsp::levinson::prediction_error_filter;
use crate::{Complex32, Complex64, Sample};

#[derive(Clone, Debug)]
pub struct Predictor {
    /// The taps that give the two-sided residual, oldest sample first. The middle one is 1.
    two_sided: Vec<Complex32>,
    /// The rows of a banded Cholesky factor, each from its diagonal leftwards.
    factor: Vec<Complex32>,
    corrections: Vec<Complex32>,
}

impl Predictor {
    /// A predictor for up to `len` marks at a time.
    pub fn new(order: usize, len: usize) -> Self {
        let zeros = |len| vec![Complex32::ZERO; len];
        Self { two_sided: zeros(2 * order + 1), factor: zeros(len * (order + 1)), corrections: zeros(len) }
    }

    pub fn two_sided(&self) -> &[Complex32] {
        &self.two_sided
    }

    /// Fits the predictor, with the share `white_floor` of the power added as white noise.
    pub fn fit(&mut self, autocorrelation: &[Complex32], white_floor: f64) {
        let order = autocorrelation.len() - 1;
        let mut taps = [Complex64::ZERO; MARGIN + 1];
        let power = f64::from(autocorrelation[0].re) * (1.0 + white_floor);
        prediction_error_filter(power, |lag| autocorrelation[lag].convert(), &mut taps[..=order]);
        let energy: f64 = taps.iter().map(Complex64::norm_sqr).sum();
        for lag in 0..=order {
            let sum: Complex64 = (0..=order - lag).map(|tap| taps[tap].conj() * taps[tap + lag]).sum();
            let tap: Complex32 = (sum / energy).convert();
            (self.two_sided[order - lag], self.two_sided[order + lag]) = (tap, tap.conj());
        }
    }

    /// Gives the samples at `marks`, which ascend, the values at which their residual is zero.
    pub fn interpolate(&mut self, [re, im]: &mut Planes, marks: &[usize]) {
        let Self { two_sided, factor, corrections } = self;
        let order = two_sided.len() / 2;
        let at = |row: usize, column: usize| row * (order + 1) + row - column;
        // Two marks are coupled only within `order` samples.
        let first_coupled =
            |row: usize| row - marks[..row].iter().rev().take_while(|&&mark| marks[row] - mark <= order).count();
        for (row, &mark) in marks.iter().enumerate() {
            let first = first_coupled(row);
            let near = re[MARGIN + mark - order..].iter().zip(&im[MARGIN + mark - order..]);
            let mut residual: Complex32 =
                two_sided.iter().zip(near).map(|(tap, (&re, &im))| tap * Complex32::new(re, im)).sum();
            // The ridge keeps a long hole from amplifying rounding errors.
            let mut diagonal = 1.0 + 1e-5;
            for column in first..row {
                let known = (first..column).map(|inner| factor[at(row, inner)] * factor[at(column, inner)].conj());
                let coupling = two_sided[order - (mark - marks[column])] - known.sum::<Complex32>();
                let entry = coupling * factor[at(column, column)].re;
                factor[at(row, column)] = entry;
                diagonal -= entry.norm_sqr();
                residual -= entry * corrections[column];
            }
            let inverse = diagonal.max(1e-5).sqrt().recip();
            (factor[at(row, row)], corrections[row]) = (inverse.into(), residual * inverse);
        }
        for (row, &mark) in marks.iter().enumerate().rev() {
            let correction = corrections[row] * factor[at(row, row)].re;
            for column in first_coupled(row)..row {
                corrections[column] -= factor[at(row, column)].conj() * correction;
            }
            re[MARGIN + mark] -= correction.re;
            im[MARGIN + mark] -= correction.im;
        }
    }
}
