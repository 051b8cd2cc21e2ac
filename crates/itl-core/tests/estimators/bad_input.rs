//! Bad input gets a finite result or a clear error.

use crate::data::cases;
use itl_core::*;
use proptest::prelude::*;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, message: &str) {
    let found = result.unwrap_err().to_string();
    assert!(found.contains(message), "{found}");
}

#[test]
fn errors_name_their_cause() {
    let (width, pair, empty) = (Width::parzen(1.0).unwrap(), [1.0, 2.0], [0.0; 0]);
    let weighted = |weights: &'static [f64]| Samples::new(&pair).weighted(weights);
    assert_refused(quadratic_entropy(&empty, width), "has 0 samples, but needs at least 1");
    assert_refused(Bandwidth::Robust.select(&empty), "has 0 samples");
    assert_refused(Accumulator::new(1, width).unwrap().quadratic_entropy(), "has 0 samples");
    assert_refused(shannon_entropy(&[1.0, f64::NAN], width), "NaN or infinite at sample 1");
    assert_refused(shannon_entropy(&[[1.0, 2.0], [3.0, f32::INFINITY]], width), "at sample 1 of channel 1");
    for deviation in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(Width::parzen(deviation), "the Parzen width is");
        assert_refused(Width::pairwise(deviation), "the pairwise width is");
        assert_refused(Kernel::laplacian(deviation), "the kernel's scale is");
        assert_refused(width.with_tolerance(deviation), "tolerance is");
    }
    assert_refused(weighted(&[1.0, -0.5]), "a weight is -0.5, but must be finite and at least 0");
    assert_refused(weighted(&[1.0]), "weights has length 1, but must have length 2");
    assert_refused(quadratic_entropy(weighted(&[0.0, 0.0]).unwrap(), width), "the largest weight is 0.0");
    assert_refused(
        correntropy(weighted(&[1.0, 2.0]).unwrap(), weighted(&[2.0, 1.0]).unwrap(), width),
        "different weights",
    );
    assert_refused(correntropy(&pair, &[1.0], width), "y has length 1");
    assert_refused(divergence(&pair, &[pair], width), "the dimension of y is 2, but must be 1");
    assert_refused(Samples::points(&pair, 0), "dimension is 0");
    assert_refused(Samples::points(&pair, 3), "values has length 2");
    assert_refused(renyi_entropy(&pair, -1.0, width), "order is -1.0");
    assert_refused(parametric_correntropy(&pair, &pair, 0.0, 0.0, width), "slope is 0.0");
    assert_refused(correntropy_coefficient(&pair, &[0.83, 0.83], width), "y has no spread");
    assert_refused(correntropy_function(&pair, usize::MAX, width), "has 2 samples");
    assert_refused(information_potential(&[[0.0; 3]], Width::parzen(1e-150).unwrap()), "too large for an f64");
    let mut accumulator = Accumulator::new(1, width).unwrap();
    assert_refused(accumulator.merge(&Accumulator::new(1, Width::parzen(2.0).unwrap()).unwrap()), "width");
}

#[test]
fn a_direct_sum_that_would_take_hours_is_refused() {
    assert_refused(quadratic_entropy(&vec![[0f32; 4]; 1_500_000], Width::parzen(1.0).unwrap()), "the limit is 1.0e12");
}

fn extremes() -> impl Strategy<Value = f64> {
    let special = [0.0, -0.0, 5e-324, 1e-300, 1e-150, 1e-20, 1.0, 1e17, 1e150, 1e300, f64::MAX, f64::MIN];
    prop_oneof![-3.0..3.0, prop::sample::select(special.to_vec())]
}

/// The results of every estimator.
fn all_results(x: Samples, y: Samples, width: Width, kernel: Kernel) -> Vec<Result<Vec<f64>>> {
    let both = |divergence: Divergence| vec![divergence.cauchy_schwarz, divergence.euclidean];
    let streamed = Accumulator::new(x.dimension(), width).and_then(|mut accumulator| {
        accumulator.process(x)?;
        accumulator.information_potential()
    });
    let scalars = [
        streamed,
        information_potential(x, width),
        quadratic_entropy(x, width),
        shannon_entropy(x, width),
        renyi_entropy(x, 0.0, width),
        renyi_entropy(x, 1e6, width),
        cross_information_potential(x, y, width),
        quick_independence_measure(x, y, kernel),
        correntropy_coefficient(x, y, kernel),
        correntropy_induced_metric(x, y, kernel),
        Bandwidth::Silverman.select(x).map(Width::as_parzen),
        Bandwidth::CrossValidation.select(y).map(Width::as_parzen),
    ];
    let config = PermutationConfig { permutations: 2, seed: 0 };
    let lists = [
        information_forces(x, width),
        density(x, y, width),
        log_density(x, y, width),
        correntropy_function(x, 2, kernel),
        divergence(x, y, width).map(both),
        mutual_information(x, y, width, Width::parzen(1.0).unwrap()).map(both),
        permutation_test(y, y, width, width, config).map(|dependence| vec![dependence.p_value]),
    ];
    scalars.into_iter().map(|result| result.map(|value| vec![value])).chain(lists).collect()
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn any_input_gives_finite_results_or_errors(
        pattern in prop::collection::vec((extremes(), extremes(), extremes()), 1..12),
        count in prop_oneof![20 => 0..8usize, 8 => 60..300usize, 1 => Just(1500)],
        dimension in 1..=4usize,
        deviation in prop::sample::select(&[1e-150, 1e-14, 0.3, 1e14, 1e150]),
        shape in prop::sample::select(&[0.1, 1.0, 2.0, 100.0]),
        poison in prop::option::weighted(0.1, prop::sample::select(&[f64::NAN, f64::INFINITY])),
        (weighted, single) in any::<(bool, bool)>(),
    ) {
        let (mut x, y): (Vec<f64>, Vec<f64>) = pattern.iter().map(|row| (row.0, row.1)).cycle().take(count * dimension).unzip();
        let weights: Vec<f64> = pattern.iter().map(|row| row.2.abs()).cycle().take(count).collect();
        x.last_mut().into_iter().zip(poison).for_each(|(last, poison)| *last = poison);
        let singles = [&x, &y].map(|values| values.iter().map(|&value| (value as f32).clamp(f32::MIN, f32::MAX)).collect::<Vec<_>>());
        let (x, y) = match single {
            true => (Samples::points(&singles[0], dimension)?, Samples::points(&singles[1], dimension)?),
            false => (Samples::points(&x, dimension)?, Samples::points(&y, dimension)?),
        };
        let x = if weighted { x.weighted(&weights)? } else { x };
        let results = all_results(x, y, Width::parzen(deviation)?, Kernel::generalized_gaussian(deviation, shape)?);
        for (index, values) in results.iter().enumerate() {
            prop_assert!(values.iter().flatten().all(|value| value.is_finite()), "estimator {index}: {values:?}");
        }
    }
}
