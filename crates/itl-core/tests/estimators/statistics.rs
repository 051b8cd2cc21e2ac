//! Estimates against closed forms, and the level and power of the permutation test.

use crate::{data::*, plain};
use itl_core::*;
use std::f64::consts::{E, PI, TAU};

#[test]
fn entropies_of_a_gaussian() {
    for dimension in 1..=3 {
        let (cloud, width) = (Cloud::new(Law::Normal, 100_000, dimension, 1), Width::parzen(0.3).unwrap());
        let (half, variance) = (dimension as f64 / 2.0, 1.09);
        assert_near(quadratic_entropy(&cloud, width).unwrap(), half * (4.0 * PI * variance).ln(), 0.01);
        assert_near(shannon_entropy(&cloud, width).unwrap(), half * ((TAU * variance).ln() + 1.0 / variance), 0.01);
        let order_three = half * ((TAU * variance).ln() + (1.0 + 2.0 / variance).ln() / 2.0);
        assert_near(renyi_entropy(&cloud, 3.0, width).unwrap(), order_three, 0.01);
    }
}

#[test]
fn a_narrow_gaussian_has_negative_entropy() {
    let samples: Vec<f64> = draw(Law::Normal, 50_000, 2).iter().map(|value| 0.01 * value).collect();
    let width = Bandwidth::default().select(&samples).unwrap();
    assert_near(shannon_entropy(&samples, width).unwrap(), (TAU * E * 1e-4).ln() / 2.0, 0.01);
    assert_near(quadratic_entropy(&samples, width).unwrap(), (4.0 * PI * 1e-4).ln() / 2.0, 0.02);
}

#[test]
fn divergence_and_correntropy_of_gaussians() {
    let (x, y) =
        (Cloud::new(Law::Normal, 200_000, 1, 1), Cloud::new(Law::Normal, 200_000, 1, 2).map(|value| value + 1.0));
    let (width, variance) = (Width::pairwise(0.5).unwrap(), 2.25f64);
    let (found, within) = (divergence(&x, &y, width).unwrap(), plain::peak(variance.sqrt(), 1));
    let between = within * (-0.5 / variance).exp();
    assert_relative(found.cauchy_schwarz, 1.0 / variance, 0.02);
    assert_relative(found.euclidean, 2.0 * (within - between), 0.02);
    assert_relative(correntropy(&x, &y, width).unwrap(), between, 0.01);
    assert_near(centred_correntropy(&x, &y, width).unwrap(), 0.0, 0.002);
}

#[test]
fn mutual_information_and_coefficient_of_correlated_gaussians() {
    let (x, noise) = (draw(Law::Normal, 200_000, 1), draw(Law::Normal, 200_000, 2));
    let y: Vec<f64> = x.iter().zip(noise).map(|(x, noise)| 0.8 * x + 0.6 * noise).collect();
    // The integral of the product of two Gaussians, whose covariances add to this diagonal and `covariance`.
    let overlap = |covariance: f64| 1.0 / (TAU * (2.25f64.powi(2) - covariance.powi(2)).sqrt());
    let (joint, between, product, width) = (overlap(1.6), overlap(0.8), overlap(0.0), Width::pairwise(0.5).unwrap());
    let found = mutual_information(&x, &y, width, width).unwrap();
    assert_relative(found.cauchy_schwarz, (joint * product / between.powi(2)).ln(), 0.02);
    assert_relative(found.euclidean, joint + product - 2.0 * between, 0.02);
    assert_near(correntropy_coefficient(&x, &y, Width::pairwise(100.0).unwrap()).unwrap(), 0.8, 0.005);
}

#[test]
fn kernels_integrate_to_one() {
    let line: Vec<f64> = (-2000..2000).map(|step| (f64::from(step) + 0.5) / 100.0).collect();
    let axis = || line.iter().step_by(10);
    let plane: Vec<[f64; 2]> = axis().flat_map(|&x| axis().map(move |&y| [x, y])).collect();
    for shape in [1.0, 1.5, 2.0, 6.0] {
        let kernel = Kernel::generalized_gaussian(1.2, shape).unwrap();
        assert_near(40.0 * correntropy(&line, &vec![0.0; line.len()], kernel).unwrap(), 1.0, 1e-4);
        assert_near(1600.0 * correntropy(&plane, &vec![[0.0; 2]; plane.len()], kernel).unwrap(), 1.0, 1e-4);
    }
}

fn p_value(x: &[f64], y: &[f64], permutations: usize, seed: u64) -> f64 {
    let [x_width, y_width] = [x, y].map(|samples| Bandwidth::Robust.select(samples).unwrap());
    permutation_test(x, y, x_width, y_width, PermutationConfig { permutations, seed }).unwrap().p_value
}

#[test]
fn the_permutation_test_holds_its_level() {
    for law in [Law::Normal, Law::Cauchy, Law::Rounded] {
        let rejects =
            |trial: &u64| p_value(&draw(law, 60, 2 * trial), &draw(law, 60, 2 * trial + 1), 39, *trial) <= 0.05;
        let rejections = (0..1000).filter(rejects).count();
        println!("{law:?}: {rejections} of 1000");
        // Three standard deviations around 50.
        assert!((30..=70).contains(&rejections));
    }
}

#[test]
fn the_permutation_test_detects_a_parabola_and_a_circle() {
    let x = draw(Law::Normal, 300, 1);
    assert_eq!(p_value(&x, &x.iter().map(|x| x * x).collect::<Vec<_>>(), 199, 0), 0.005);
    let (sines, cosines): (Vec<f64>, Vec<f64>) =
        draw(Law::Uniform, 300, 2).iter().map(|turn| (TAU * turn).sin_cos()).unzip();
    assert_eq!(p_value(&sines, &cosines, 199, 0), 0.005);
}

#[test]
fn a_constant_is_independent_of_anything() {
    let width = Width::parzen(0.3).unwrap();
    let found = permutation_test(&draw(Law::Normal, 400, 1), &[0.83; 400], width, width, Default::default());
    assert_eq!(found.unwrap().p_value, 1.0);
}
