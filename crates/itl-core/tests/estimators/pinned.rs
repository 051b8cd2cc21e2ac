//! Values from an independent NumPy implementation.

use itl_core::*;
use serde_json::Value;

fn case(name: &str) -> (Value, Value) {
    let cases: Value = serde_json::from_str(include_str!("pinned.json")).unwrap();
    (cases[name]["input"].clone(), cases[name]["expected"].clone())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn list(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(number).collect()
}

#[track_caller]
fn assert_pinned(found: Result<f64>, expected: &Value) {
    let found = found.unwrap();
    assert!((found - number(expected)).abs() < 1e-12, "{found} against {expected}");
}

#[test]
fn entropies() {
    for (input, expected) in ["entropy_sigma_0.5", "entropy_sigma_1.0"].map(case) {
        let (x, width) = (list(&input["x"]), Width::parzen(number(&input["sigma"])).unwrap());
        assert_pinned(information_potential(&x, width), &expected["information_potential"]);
        assert_pinned(quadratic_entropy(&x, width), &expected["renyi_quadratic"]);
        assert_pinned(shannon_entropy(&x, width), &expected["shannon"]);
        for (index, order) in list(&input["alphas"]).into_iter().enumerate() {
            assert_pinned(renyi_entropy(&x, order, width), &expected["renyi_alpha"][index]);
        }
    }
}

#[test]
fn correntropies() {
    for (input, expected) in ["correntropy_sigma_0.5", "correntropy_sigma_1.0"].map(case) {
        let (x, y, width) = (list(&input["x"]), list(&input["y"]), Width::pairwise(number(&input["sigma"])).unwrap());
        let (slope, offset) = (number(&input["a"]), number(&input["b"]));
        assert_pinned(cross_information_potential(&x, &y, width), &expected["cip"]);
        assert_pinned(correntropy(&x, &y, width), &expected["correntropy"]);
        assert_pinned(parametric_correntropy(&x, &y, slope, offset, width), &expected["parametric"]);
        assert_pinned(centred_correntropy(&x, &y, width), &expected["centred"]);
        assert_pinned(parametric_centred_correntropy(&x, &y, slope, offset, width), &expected["parametric_centred"]);
        assert_pinned(parametric_centred_correntropy(&x, &y, -1.0, 0.0, width), &expected["centred_a_minus_1"]);
        assert_pinned(quick_independence_measure(&x, &y, width), &expected["gamma"]);
        assert_pinned(independence_measure(&x, &y, width), &expected["Gamma_grid"]);
    }
}

#[test]
fn cross_potential_of_unequal_lengths() {
    let (input, expected) = case("cip_unequal_lengths");
    let width = Width::pairwise(number(&input["sigma"])).unwrap();
    assert_pinned(cross_information_potential(&list(&input["x"]), &list(&input["y"]), width), &expected["cip"]);
}

#[test]
fn silvermans_rule() {
    let (input, expected) = case("silverman");
    for (index, row) in input["sd_T_d"].as_array().unwrap().iter().map(list).enumerate() {
        let (deviation, count, dimension) = (row[0], row[1], row[2] as usize);
        let size = deviation * ((count - 1.0) / count).sqrt();
        let values: Vec<f64> = (0..count as usize * dimension).map(|at| [size, -size][at / dimension % 2]).collect();
        let width = Bandwidth::Silverman.select(Samples::points(&values, dimension).unwrap());
        assert_pinned(width.map(Width::as_parzen), &expected["sigma"][index]);
    }
}
