//! Agreement with a NumPy prototype of the papers, and with scikit-learn and python-picard.

use crate::mixtures::*;
use itl_bss::{
    AdaptiveWhitening, Contrast, CorrentropyRotation, DMatrix, DualGradient, DualScore, NaturalGradient, OnlineIca,
    Rule, Signals, StochasticGradient, amari_index, matched_correlation, signal_to_interference, whiten,
};
use serde_json::Value;

fn case(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("reference.json")).unwrap()[name].take()
}

fn list(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

fn rows(value: &Value) -> Channels {
    serde_json::from_value(value.clone()).unwrap()
}

fn matrix(value: &Value) -> DMatrix<f64> {
    signals(&rows(value)).to_rows()
}

#[track_caller]
fn assert_close(found: f64, expected: &Value) {
    assert!((found - expected.as_f64().unwrap()).abs() < 1e-9, "{found} against {expected}");
}

#[test]
fn whitening_is_the_symmetric_root() {
    let case = case("whiten");
    let model = whiten(&signals(&rows(&case["X"]))).unwrap();
    assert!((model.unmixing() - matrix(&case["K"])).amax() < 1e-9);
    (0..2).for_each(|channel| assert_close(model.mean()[channel], &case["mean"][channel]));
}

#[test]
fn metrics() {
    let (ratio, amari) = (case("sir"), case("amari"));
    let (sources, outputs) = (rows(&ratio["S"]), rows(&ratio["Y"]));
    assert_close(signal_to_interference(&signals(&sources), &signals(&outputs)).unwrap(), &ratio["sir_db"]);
    assert_close(matched_correlation(&signals(&sources), &signals(&outputs)).unwrap(), &ratio["matched_correlation"]);
    assert_close(amari_index(&matrix(&amari["W"]), &matrix(&amari["A"])).unwrap(), &amari["amari"]);
}

#[test]
fn the_rotations_cost_and_its_slope() {
    let case = case("rotation_cost");
    let white = rows(&case["Z"]);
    let cost = |angle| CorrentropyRotation::default().cost([&white[0], &white[1]], angle).unwrap();
    for (index, angle) in list(&case["thetas"]).into_iter().enumerate() {
        assert_close(cost(angle), &case["cost"][index]);
        let difference = |step: f64| (cost(angle + step) - cost(angle - step)) / (2.0 * step);
        assert_close((4.0 * difference(1e-3) - difference(2e-3)) / 3.0, &case["derivative"][index]);
    }
}

#[test]
fn the_rotations_descent() {
    let case = case("rotation_descent");
    let white = rows(&case["Z"]);
    let rotation = CorrentropyRotation { max_iterations: 10, ..Default::default() };
    let angles = rotation.angles([&white[0], &white[1]]).unwrap();
    assert_eq!(angles.len(), 11);
    angles[1..].iter().enumerate().for_each(|(index, &angle)| assert_close(angle, &case["thetas"][index]));
}

fn assert_adapts_alike(name: &str, input: &str, rule: impl Rule) {
    let case = case(name);
    let (frames, mut outputs) = (matrix(&case[input]), [0.0; 10]);
    let mut stream = OnlineIca::starting_from(&matrix(&case["B0"]), rule).unwrap();
    stream.step(&frames.as_slice()[..2], &mut outputs[..2]).unwrap();
    assert!((stream.matrix() - matrix(&case["after_first"])).amax() < 1e-9, "{name}");
    stream.process(&frames.as_slice()[2..], &mut outputs).unwrap();
    assert!((stream.matrix() - matrix(&case["after_last"])).amax() < 1e-9, "{name}");
}

#[test]
fn online_rules() {
    assert_adapts_alike("stochastic_gradient", "X", StochasticGradient { step_size: 0.05 });
    assert_adapts_alike("natural_gradient", "X", NaturalGradient { step_size: 0.05 });
    assert_adapts_alike("adaptive_whitening", "X", AdaptiveWhitening { step_size: 0.05 });
    for (name, nonlinearity) in [
        ("dual_eq11_printed", DualScore::PrintedKurtosis),
        ("dual_eq14_printed", DualScore::PrintedNegentropy),
        ("dual_kurtosis", DualScore::Kurtosis),
        ("dual_negentropy", DualScore::Negentropy),
        ("dual_logcosh", DualScore::LogCosh),
    ] {
        assert_adapts_alike(
            name,
            "Z",
            DualGradient { nonlinearity, step_size: 0.01, orthogonality: 0.2, averaging: 0.25 },
        );
    }
}

#[test]
fn from_the_same_start_we_find_the_peers_components() {
    let peers: Value = serde_json::from_str(include_str!("peers.json")).unwrap();
    for (case, name, method) in [
        (1, "logcosh", fast_ica(Contrast::LogCosh, false)),
        (1, "exp", fast_ica(Contrast::Exp, false)),
        (1, "cube", fast_ica(Contrast::Cube, false)),
        (1, "deflation-logcosh", fast_ica(Contrast::LogCosh, true)),
        (1, "deflation-exp", fast_ica(Contrast::Exp, true)),
        (1, "deflation-cube", fast_ica(Contrast::Cube, true)),
        (1, "picard-o-extended", picard(true, true)),
        (1, "picard-extended", picard(false, true)),
        (0, "picard-o", picard(true, false)),
        (0, "picard", picard(false, false)),
    ] {
        let case = &peers["cases"][case];
        let channels = matrix(&case["channels"]);
        let (recording, theirs) = (Signals::from_rows(&channels).unwrap(), matrix(&case["unmixing"][name]) * &channels);
        let ours = ica(method).fit_from(&recording, &matrix(&case["start"])).unwrap().transform(&recording).unwrap();
        assert!(matched_correlation(&Signals::from_rows(&theirs).unwrap(), &ours).unwrap() > 0.99999, "{name}");
    }
}
