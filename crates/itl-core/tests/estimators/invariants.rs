//! What must hold for any data.

use crate::{data::*, plain};
use itl_core::*;
use proptest::prelude::*;

/// The laws whose values can be moved and scaled without losing digits.
const TAME: &[Law] = &[Law::Normal, Law::Uniform, Law::Cauchy, Law::Rounded, Law::Silent, Law::Smooth];

fn widths() -> impl Strategy<Value = Width> {
    (-2.5..1.0f64).prop_map(|ln_width| Width::parzen(ln_width.exp()).unwrap())
}

fn entropies(cloud: &Cloud, width: Width) -> [f64; 3] {
    [quadratic_entropy(cloud, width), shannon_entropy(cloud, width), renyi_entropy(cloud, 3.0, width)]
        .map(Result::unwrap)
}

#[track_caller]
fn assert_entropies(cloud: &Cloud, width: Width, expected: [f64; 3]) {
    entropies(cloud, width).into_iter().zip(expected).for_each(|(found, expected)| assert_near(found, expected, 1e-10));
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn order_translation_and_reflection_change_nothing(recipe in recipes(TAME), width in widths(), shift in -50.0..50.0) {
        let cloud = recipe.cloud(0);
        let reversed = Cloud { values: cloud.points().rev().flatten().copied().collect(), ..cloud.clone() };
        for changed in [reversed, cloud.map(|value| value + shift), cloud.map(|value| -value)] {
            assert_entropies(&changed, width, entropies(&cloud, width));
        }
    }

    #[test]
    fn scaling_adds_its_logarithm(recipe in recipes(TAME), width in widths(), scale in prop::sample::select(&[1e-100, 1e-6, 5000.0, 1e100])) {
        let cloud = recipe.cloud(0);
        let expected = entropies(&cloud, width).map(|entropy| entropy + cloud.dimension as f64 * f64::ln(scale));
        assert_entropies(&cloud.map(|value| value * scale), Width::parzen(width.as_parzen() * scale)?, expected);
    }

    #[test]
    fn the_potential_is_positive_and_at_most_the_peak(recipe in recipes(&LAWS), width in widths()) {
        let (cloud, peak) = (recipe.cloud(0), plain::peak(width.as_pairwise(), recipe.dimension));
        let potential = information_potential(&cloud, width)?;
        prop_assert!(0.0 < potential && potential <= peak * (1.0 + 1e-14));
        assert_relative(information_potential(&cloud.map(|_| cloud.values[0]), width)?, peak, 1e-12);
    }

    #[test]
    fn whole_weights_equal_repeated_samples(recipe in recipes(&LAWS), width in widths()) {
        let cloud = recipe.cloud(0).weighted();
        let counts = cloud.points().zip(cloud.weights.clone().unwrap());
        let values = counts.flat_map(|(point, count)| point.repeat(count as usize)).collect();
        let repeated = Cloud { values, weights: None, ..cloud };
        assert_entropies(&cloud, width, entropies(&repeated, width));
        for rule in [Bandwidth::Robust, Bandwidth::Silverman, Bandwidth::Scott] {
            match (rule.select(&cloud), rule.select(&repeated)) {
                (Ok(found), Ok(expected)) => assert_relative(found.as_parzen(), expected.as_parzen(), 1e-9),
                (found, expected) => prop_assert_eq!(found.is_ok(), expected.is_ok()),
            }
        }
    }

    #[test]
    fn divergences_are_symmetric_and_zero_only_for_equal_samples(recipe in recipes(&LAWS), width in widths()) {
        let (x, y) = (recipe.cloud(0), Recipe { count: recipe.count / 2, ..recipe }.cloud(1).map(|value| value / 2.0));
        let (there, back, none) = (divergence(&x, &y, width)?, divergence(&y, &x, width)?, divergence(&x, &x, width)?);
        prop_assert!(there.cauchy_schwarz > 0.0 && there.euclidean > 0.0);
        assert_near(there.cauchy_schwarz, back.cauchy_schwarz, 1e-9 * (1.0 + back.cauchy_schwarz));
        assert_relative(there.euclidean, back.euclidean, 1e-9);
        prop_assert!((0.0..1e-12).contains(&none.cauchy_schwarz));
        prop_assert!((0.0..1e-12 * information_potential(&x, width)?).contains(&none.euclidean));
    }

    #[test]
    fn mutual_information_is_zero_on_a_product_grid(law in prop::sample::select(TAME), rows in 2..50usize, columns in 2..50usize, width in widths()) {
        let (first, second) = (draw(law, rows, 1), draw(law, columns, 2));
        let (x, y): (Vec<f64>, Vec<f64>) = first.iter().flat_map(|&x| second.iter().map(move |&y| (x, y))).unzip();
        let other_width = Width::parzen(0.4)?;
        let (none, some) = (mutual_information(&x, &y, width, other_width)?, mutual_information(&x, &x, width, other_width)?);
        prop_assert!((0.0..4e-12).contains(&none.cauchy_schwarz) && (0.0..1e-11).contains(&none.euclidean));
        prop_assert!(some.cauchy_schwarz >= 0.0 && some.euclidean >= 0.0);
    }

    #[test]
    fn renyi_entropy_does_not_increase_with_its_order(recipe in recipes(&LAWS), width in widths()) {
        let cloud = recipe.cloud(0);
        let entropies = [0.0, 0.5, 0.9999, 1.0, 1.0002, 2.0, 50.0, 1e6].map(|order| renyi_entropy(&cloud, order, width).unwrap());
        prop_assert!(entropies.is_sorted_by(|lower, higher| *higher <= lower + 1e-10), "{entropies:?}");
    }

    #[test]
    fn the_coefficient_lies_within_one(recipe in recipes(TAME), width in widths(), mixing in -1.0..1.0) {
        let (x, mut y) = (recipe.cloud(0), recipe.cloud(1));
        y.values.iter_mut().zip(&x.values).for_each(|(y, x)| *y = 0.1 * *y + mixing * x);
        let variance = |cloud: &Cloud| centred_correntropy(cloud, cloud, width).unwrap();
        let expected = centred_correntropy(&x, &y, width)? / (variance(&x) * variance(&y)).sqrt();
        prop_assert!(expected.abs() <= 1.0);
        assert_near(correntropy_coefficient(&x, &y, width)?, expected, 1e-9);
        assert_near(correntropy_coefficient(&x, &x, width)?, 1.0, 1e-9);
    }

    #[test]
    fn the_induced_metric_obeys_the_triangle_inequality(recipe in recipes(&LAWS), scale in 0.1..100.0, shape in 0.5..=2.0) {
        let ([x, y, z], kernel) = ([0, 1, 2].map(|variant| recipe.cloud(variant)), Kernel::generalized_gaussian(scale, shape)?);
        let metric = |first: &Cloud, second: &Cloud| correntropy_induced_metric(first, second, kernel).unwrap();
        prop_assert!(metric(&x, &z) <= metric(&x, &y) + metric(&y, &z));
        prop_assert_eq!((metric(&x, &x), metric(&x, &y)), (0.0, metric(&y, &x)));
        let peak = correntropy(&x, &x, kernel)?;
        assert_near(metric(&x, &y).powi(2), peak - correntropy(&x, &y, kernel)?, 1e-13 * peak);
    }

    #[test]
    fn forces_sum_to_zero_and_match_finite_differences(recipe in recipes(TAME), width in widths()) {
        let cloud = recipe.cloud(0).weighted();
        let forces = information_forces(&cloud, width)?;
        let scale = information_potential(&cloud, width)? / width.as_pairwise();
        for axis in 0..cloud.dimension {
            assert_near(forces[axis..].iter().step_by(cloud.dimension).sum(), 0.0, 1e-11 * scale);
        }
        let (direction, step) = (draw(Law::Normal, forces.len(), 7), 1e-4 * width.as_pairwise());
        let moved = |step: f64| {
            let values = cloud.values.iter().zip(&direction).map(|(value, direction)| value + step * direction).collect();
            information_potential(&Cloud { values, ..cloud.clone() }, width).unwrap()
        };
        let slope = forces.iter().zip(&direction).map(|(force, direction)| force * direction).sum();
        assert_near(slope, (moved(step) - moved(-step)) / (2.0 * step), 1e-7 * scale);
    }

    #[test]
    fn merged_pieces_equal_the_whole(recipe in recipes(&LAWS), width in widths(), cut in 0.0..1.0) {
        // Long enough for an accumulator to fill its lattice.
        let count = if recipe.dimension > 3 { recipe.count } else { 24 * recipe.count };
        let cloud = Recipe { count, ..recipe }.cloud(0).weighted();
        let (weights, cut) = (cloud.weights.clone().unwrap(), (cut * count as f64) as usize);
        let feed = |accumulator: &mut Accumulator, range: std::ops::Range<usize>| {
            let values = &cloud.values[range.start * cloud.dimension..range.end * cloud.dimension];
            accumulator.process(Samples::points(values, cloud.dimension)?.weighted(&weights[range])?)
        };
        let mut first = Accumulator::new(cloud.dimension, width)?;
        let mut second = first.clone();
        feed(&mut first, 0..cut)?;
        feed(&mut second, cut..count)?;
        first.merge(&second)?;
        assert_relative(first.information_potential()?, information_potential(&cloud, width)?, 1e-12);
        prop_assert_eq!(first.total_weight(), weights.iter().sum::<f64>());
    }

    #[test]
    fn bandwidth_rules_scale_with_the_data(recipe in recipes(TAME), scale in prop::sample::select(&[-1e-6, 5000.0, 1e140])) {
        let cloud = Recipe { count: recipe.count.clamp(10, 300), ..recipe }.cloud(0);
        for rule in [Bandwidth::Robust, Bandwidth::Silverman, Bandwidth::Scott, Bandwidth::CrossValidation] {
            let scaled = rule.select(&cloud.map(|value| (value + 3.0) * scale))?.as_parzen();
            assert_relative(scaled, rule.select(&cloud)?.as_parzen() * f64::abs(scale), 1e-9);
        }
    }
}

#[test]
fn cutting_a_stream_changes_nothing_and_gaps_are_skipped() {
    let (clean, width) = (draw(Law::Cauchy, 40_000, 1), Width::parzen(0.1).unwrap());
    let mut gapped = clean.clone();
    gapped.splice(20_000..20_000, [f64::NAN, f64::INFINITY]);
    let mut accumulator = Accumulator::new(1, width).unwrap();
    accumulator.process(&clean).unwrap();
    let whole = accumulator.quadratic_entropy();
    for length in [1, 7, 4096] {
        accumulator.reset();
        accumulator.process(&clean[..0]).unwrap();
        gapped.chunks(length).for_each(|block| accumulator.process(block).unwrap());
        assert_eq!(accumulator.quadratic_entropy(), whole);
    }
}
