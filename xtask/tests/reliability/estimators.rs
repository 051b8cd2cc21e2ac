//! The estimators, and the fit of a stable law.

use crate::signals::{extreme, joined, samples, stretches};
use crate::{is_finite_or_refused, seeded};
use itl_core::{Bandwidth, PermutationConfig, Result, Samples, Width, estimate};
use itl_sim::{Form, Stable};
use proptest::prelude::*;

pub fn estimates(x: Samples, y: Samples, width: Width) -> Vec<(&'static str, Result<Vec<f64>>)> {
    use itl_core::*;
    let one = |outcome: Result<f64>| outcome.map(|value| vec![value]);
    let both = |outcome: Result<Divergence>| outcome.map(|found| vec![found.cauchy_schwarz, found.euclidean]);
    let shuffles = PermutationConfig { permutations: 2, seed: 1 };
    let mut all = vec![
        ("potential", one(information_potential(x, width))),
        ("cross potential", one(cross_information_potential(x, y, width))),
        ("quadratic entropy", one(quadratic_entropy(x, width))),
        ("Shannon entropy", one(shannon_entropy(x, width))),
        ("Renyi entropy", one(renyi_entropy(x, 0.5, width))),
        ("forces", information_forces(x, width)),
        ("density", density(x, y, width)),
        ("log density", log_density(x, y, width)),
        ("divergence", both(divergence(x, y, width))),
        ("mutual information", both(mutual_information(x, y, width, width))),
        ("permutation test", one(permutation_test(x, y, width, width, shuffles).map(|test| test.p_value))),
    ];
    for kernel in [Ok(width.into()), Kernel::laplacian(width.as_pairwise())].into_iter().flatten() {
        all.extend([
            ("correntropy", one(correntropy(x, y, kernel))),
            ("coefficient", one(correntropy_coefficient(x, y, kernel))),
            ("metric", one(correntropy_induced_metric(x, y, kernel))),
            ("function", correntropy_function(x, 1, kernel)),
            ("parametric", one(parametric_centred_correntropy(x, y, -2.0, 0.5, kernel))),
            ("independence", one(quick_independence_measure(x, y, kernel))),
        ]);
    }
    all
}

pub fn estimates_with_no_width(x: Samples, y: Samples) -> Vec<(&'static str, Result<Vec<f64>>)> {
    let config = PermutationConfig { permutations: 9, seed: 1 };
    let value = |outcome: Result<estimate::Information>| outcome.map(|found| vec![found.value]);
    let entropy = |order| estimate::entropy(x, order).map(|found| vec![found.value, found.quadratic]);
    let divergences =
        |found: estimate::Divergences| vec![found.kullback_leibler, found.cauchy_schwarz, found.euclidean];
    let entries = |matrix: Vec<Vec<estimate::Dependence>>| {
        Vec::from_iter(
            matrix.concat().iter().flat_map(|entry| entry.p_value.into_iter().chain([entry.information.value])),
        )
    };
    vec![
        ("Shannon's entropy", entropy(1.0)),
        ("entropy of order 0", entropy(0.0)),
        ("entropy of order 16", entropy(16.0)),
        ("divergences", estimate::divergence(x, y).map(divergences)),
        ("information", value(estimate::mutual_information(x, y))),
        ("information given y", value(estimate::conditional_mutual_information(x, y, y))),
        ("transfer entropy", estimate::transfer_entropy_matrix(&[x, y], None, 2, config, &|_| {}).map(entries)),
        ("test of dependence", estimate::dependence_test(x, y, config).map(|p_value| vec![p_value])),
        ("test of two samples", estimate::two_sample_test(x, y, config).map(|p_value| vec![p_value])),
    ]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_samples_give_finite_estimates(stretches in stretches(400), dimension in 1..5_usize, given in extreme()) {
        let [x, y] = joined(&stretches, dimension);
        let (single, weights) = (samples::<f32>(&x), Vec::from_iter(y[..y.len() / dimension].iter().map(|y| y.abs())));
        let (x, y) = (Samples::points(&x, dimension)?, Samples::points(&y, dimension)?);
        for x in [Ok(x), Samples::points(&single, dimension), x.weighted(&weights)].into_iter().flatten() {
            let rules = [Bandwidth::Robust, Bandwidth::Silverman, Bandwidth::CrossValidation].map(|rule| rule.select(x));
            for width in rules.into_iter().chain([Width::parzen(given)]).flatten() {
                for (name, outcome) in estimates(x, y, width) {
                    prop_assert!(is_finite_or_refused(&outcome), "{name} at {width:?}");
                }
            }
        }
    }

    #[test]
    fn any_samples_give_finite_estimates_with_no_width(stretches in stretches(200), dimension in 1..4_usize) {
        let [x, y] = joined(&stretches, dimension);
        for (name, outcome) in estimates_with_no_width(Samples::points(&x, dimension)?, Samples::points(&y, dimension)?) {
            prop_assert!(is_finite_or_refused(&outcome), "{name}: {outcome:?}");
        }
    }

    #[test]
    fn any_samples_give_a_finite_stable_law(stretches in stretches(200), point in extreme()) {
        if let Ok(fit) = Stable::fit(&joined(&stretches, 1)[0], Form::S0) {
            let law = fit.law;
            let numbers = vec![law.alpha(), law.beta(), law.scale(), law.location(), fit.log_likelihood, fit.distance];
            for outcome in [Ok(numbers), law.density(&[point, 0.5]), law.cdf(&[point, 0.5]), law.quantiles(&[0.3])] {
                prop_assert!(is_finite_or_refused(&outcome), "{law:?}: {outcome:?}");
            }
        }
    }
}
