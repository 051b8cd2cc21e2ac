//! Each cost is written out literally here, so these tests are also the plain twins of the cached sums.

use itl_core::filter::Criterion;
use itl_core::{Complex32, Complex64, Constellation, Result, Sample};
use itl_equalizers::criteria::*;
use itl_sim::{Gaussian, Source, trial_rng};
use std::f64::consts::{SQRT_2, TAU};

const WINDOW: usize = 19;
const BANDWIDTH: f64 = 0.8;
const PAIRWISE: f64 = SQRT_2 * BANDWIDTH;

type Window<'a> = &'a [Complex64];

fn kernel(difference: Complex64, bandwidth: f64) -> f64 {
    (-0.5 * difference.norm_sqr() / bandwidth.powi(2)).exp() / (bandwidth * TAU.sqrt())
}

fn cross(left: Window, right: Window, bandwidth: f64) -> f64 {
    let kernels = left.iter().flat_map(|a| right.iter().map(move |b| kernel(a - b, bandwidth)));
    kernels.sum::<f64>() / (left.len() * right.len()) as f64
}

fn errors(outputs: Window, sent: Window) -> Vec<Complex64> {
    sent.iter().zip(outputs).map(|(sent, output)| sent - output).collect()
}

fn meef(errors: Window, share: f64) -> f64 {
    share * cross(errors, &[Complex64::ZERO], PAIRWISE) + (1.0 - share) * cross(errors, errors, PAIRWISE)
}

fn at_lag(values: Window, lag: usize) -> f64 {
    values.windows(lag + 1).map(|pair| kernel(pair[0] - pair[lag], BANDWIDTH)).sum::<f64>()
        / (values.len() - lag) as f64
}

/// Slides `criterion` along noise, with a gap in the middle, and compares its scores with the slopes of `merit`.
fn climbs<T: Sample, C: Criterion<T>>(
    mut criterion: C,
    target: fn(T) -> C::Target,
    merit: impl Fn(Window, Window) -> f64,
) {
    let (window, mut rng) = (criterion.window(), trial_rng(1, 0));
    let [outputs, sent] = [(); 2].map(|()| Gaussian::new(1.0).unwrap().draw::<T>(60 + window, &mut rng).unwrap());
    let widen = |samples: &[T]| samples.iter().map(|sample| sample.convert()).collect::<Vec<Complex64>>();
    let (targets, mut scores) = (sent.iter().map(|&symbol| target(symbol)).collect::<Vec<_>>(), vec![T::ZERO; window]);
    for newest in (0..60).rev().filter(|newest| !(10..13).contains(newest)) {
        if newest == 9 {
            criterion.interrupt();
        }
        let span = newest..newest + window;
        criterion.scores(&outputs[span.clone()], &targets[span.clone()], &mut scores);
        for (age, score) in widen(&scores).into_iter().enumerate().filter(|_| newest % 3 == 0) {
            let slope = |direction: Complex64| {
                let [above, below] = [1e-5, -1e-5].map(|shift| {
                    let mut moved = widen(&outputs[span.clone()]);
                    moved[age] += shift * direction;
                    merit(&moved, &widen(&sent[span.clone()]))
                });
                (above - below) / 2e-5
            };
            let slope = Complex64::new(slope(Complex64::ONE), if T::IS_COMPLEX { slope(Complex64::I) } else { 0.0 });
            let tolerance = if size_of::<T::Real>() == 4 { 1e-6 } else { 1e-9 };
            assert!(
                (score - slope).norm() < tolerance * (1.0 + slope.norm()),
                "{}: {score} {slope}",
                std::any::type_name::<C>()
            );
        }
    }
}

fn every_score_is_a_slope<T: Sample>(symbols: &Constellation) -> Result<()> {
    let (trained, blind) = (std::convert::identity::<T>, drop::<T>);
    let (points, modulus) = (symbols.points(), symbols.modulus());
    let excess = |y: Window| y.iter().map(|output| (output.norm_sqr() - modulus).into()).collect::<Vec<Complex64>>();

    climbs(Lms, trained, |y, d| -(d[0] - y[0]).norm_sqr() / 2.0);
    climbs(Mcc::new(BANDWIDTH)?, trained, |y, d| kernel(d[0] - y[0], BANDWIDTH) * BANDWIDTH.powi(3) * TAU.sqrt());
    climbs(WindowedMcc::new(WINDOW, PAIRWISE)?, trained, |y, d| meef(&errors(y, d), 1.0));
    climbs(Mee::new(WINDOW, BANDWIDTH)?, trained, |y, d| meef(&errors(y, d), 0.0));
    climbs(Meef::new(WINDOW, BANDWIDTH, 0.3)?, trained, |y, d| meef(&errors(y, d), 0.3));
    climbs(Cme::new(Meef::new(WINDOW, BANDWIDTH, 0.7)?, modulus)?, blind, |y, _| meef(&excess(y), 0.7));
    climbs(PdfMatching::new(symbols, WINDOW, BANDWIDTH)?, blind, |y, _| {
        2.0 * cross(y, points, PAIRWISE) - cross(y, y, PAIRWISE)
    });

    climbs(Cma::new(symbols), blind, |y, _| -excess(y)[0].norm_sqr() / 4.0);
    let axis_modulus = 1.64 / if T::IS_COMPLEX { 2.0 } else { 1.0 };
    let on_axis = |value: f64| -(value * value - axis_modulus).powi(2) / 4.0;
    climbs(MultiModulus::new(symbols), blind, |y, _| on_axis(y[0].re) + on_axis(y[0].im));
    climbs(RadiusDirected::new(symbols), blind, |y, _| {
        let distance = |point: &&Complex64| (point.norm() - y[0].norm()).abs();
        let ring = points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
        -(y[0].norm_sqr() - ring.norm_sqr()).powi(2) / 4.0
    });

    for (window, lags) in [(WINDOW, 11), (15, 15), (14, 14)] {
        let config = CorrentropyConfig { window, lags, bandwidth: BANDWIDTH, switched: false };
        let mismatch = |y: Window, wanted: &dyn Fn(usize) -> f64| {
            -(1..=lags).map(|lag| (wanted(lag) - at_lag(y, lag)).powi(2) / 2.0).sum::<f64>()
        };
        let independent = cross(points, points, BANDWIDTH);
        climbs(Correntropy::new(symbols, Trained, config)?, trained, |y, d| mismatch(y, &|lag| at_lag(d, lag)));
        climbs(Correntropy::new(symbols, Blind, config)?, blind, |y, _| mismatch(y, &|_| independent));
    }
    Ok(())
}

#[test]
fn real_scores_match_finite_differences() -> Result<()> {
    every_score_is_a_slope::<f64>(&Constellation::pam(4)?)
}

#[test]
fn complex_scores_match_finite_differences() -> Result<()> {
    every_score_is_a_slope::<Complex64>(&Constellation::qam(16)?)?;
    every_score_is_a_slope::<Complex32>(&Constellation::qam(16)?)
}
