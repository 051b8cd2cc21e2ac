//! Cases from an independent NumPy implementation, and slopes by finite differences.

use itl_combination::*;
use serde_json::Value;

fn numbers(value: &Value) -> Vec<f64> {
    value.as_f64().map_or_else(|| serde_json::from_value(value.clone()).unwrap(), |number| vec![number])
}

fn reference() -> Value {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?} is not {expected:?}");
}

fn combination(name: &str, settings: &Value) -> Result<Combination<f64>> {
    let members: Vec<_> = numbers(&settings["eta"]).into_iter().zip(numbers(&settings["sigma"])).collect();
    match name {
        "sigmoid_pair" | "sigmoid_pair_clamped" => {
            Combination::sigmoid_pair(5, [members[0], members[1]], 4.5, numbers(&settings["xi_max"])[0])
        }
        "cs_mcc" => Combination::cs_mcc(5, &numbers(&settings["eta"]), 8.0),
        "cw_mcc" => Combination::cw_mcc(5, 0.4, &numbers(&settings["sigma"])),
        "mc_mcc" => Combination::mc_mcc(5, &members),
        "imc_mcc" => Combination::imc_mcc(5, &members),
        _ => {
            let members = members.iter().map(|&(step_size, bandwidth)| single::mcc(5, step_size, bandwidth));
            let config = CombinationConfig { largest_share: numbers(&settings["a_max"])[0], ..Default::default() };
            Combination::new(members.collect::<Result<_>>()?, config)
        }
    }
}

#[test]
fn all_nine_reference_cases_match() -> Result<()> {
    let reference = reference();
    let (input, desired, cases) =
        (numbers(&reference["input"]), numbers(&reference["desired"]), reference["cases"].as_array().unwrap());
    assert_eq!(cases.len(), 9);
    for case in cases {
        let (name, expected, mut outputs) = (case["name"].as_str().unwrap(), &case["expected"], [0.0; 80]);
        let taps = if expected["members"].is_null() {
            let mut filter = if name == "mcc" {
                single::mcc(5, 0.1, 2.0)
            } else {
                single::mixture_mcc(5, 0.2, &[(0.5, 1.0), (0.5, 8.0)])
            }?;
            filter.process(&input, &desired, &mut outputs)?;
            filter.taps()
        } else {
            let mut combination = combination(name, &case["params"])?;
            combination.process(&input, &desired, &mut outputs)?;
            assert_close(&combination.mixing_weights(), &numbers(&expected["a"]));
            combination
                .member_taps()
                .enumerate()
                .for_each(|(index, taps)| assert_close(&taps, &numbers(&expected["members"][index])));
            combination.taps()
        };
        assert_close(&taps, &numbers(&expected["w"]));
        assert_close(&outputs[72..], &numbers(&expected["y_last8"]));
    }
    Ok(())
}

#[test]
fn the_excess_error_matches() -> Result<()> {
    for case in reference()["theory"].as_array().unwrap() {
        let noise: Vec<_> =
            numbers(&case["noise_weights"]).into_iter().zip(numbers(&case["noise_variances"])).collect();
        let excess = theory::excess_error(numbers(&case["eta"])[0], numbers(&case["sigma"])[0], 5.0, &noise)?;
        assert_close(&[excess], &numbers(&case["emse"]));
    }
    assert!(theory::excess_error(10.0, 1.0, 5.0, &[(1.0, 1.0)]).unwrap_err().to_string().contains("no steady state"));
    Ok(())
}

#[test]
fn the_mean_of_the_taps_converges_just_inside_the_mean_step_bound_and_not_outside() -> Result<()> {
    // A constant regressor has a covariance whose one eigenvalue above zero is its energy, and leaves no variance.
    let bound = theory::mean_step_bound(3.0 * 0.5 * 0.5)?;
    for (share, converges) in [(0.99, true), (1.01, false)] {
        let mut outputs = [0.0_f64; 1000];
        single::lms(3, share * bound)?.process(&[0.5; 1000], &[1.0; 1000], &mut outputs)?;
        assert_eq!((outputs[999] - 1.0).abs() < 1e-6, converges, "{share}: {}", outputs[999]);
    }
    assert!(theory::safe_step_bound(3, 0.25)? < bound);
    assert!([0.0, -1.0, f64::NAN].into_iter().all(|eigenvalue| theory::mean_step_bound(eigenvalue).is_err()));
    Ok(())
}

#[test]
fn each_score_is_the_slope_of_its_cost() -> Result<()> {
    let climbs = |mut cost: Cost, merit: &dyn Fn(f64) -> f64| {
        for error in [Complex64::new(0.3, -0.2), Complex64::new(-1.1, 0.9), Complex64::new(0.0, 2.5)] {
            let slope =
                |along: Complex64| (merit((error - 1e-6 * along).norm()) - merit((error + 1e-6 * along).norm())) / 2e-6;
            let mut score = [Complex64::ZERO];
            cost.scores(&[Complex64::ZERO], &[error], &mut score);
            assert!((score[0] - Complex64::new(slope(Complex64::ONE), slope(Complex64::I))).norm() < 1e-8, "{cost:?}");
        }
    };
    climbs(Cost::Absolute, &|size| -size);
    for shape in [1.0, 2.0, 3.0, 4.0] {
        climbs(Cost::Generalized(GeneralizedMcc::new(2.0, shape)?), &|size| {
            4.0 * (-(size / 2.0).powf(shape) / shape).exp()
        });
    }
    let mixture = MixtureMcc::new(&[(0.3, 1.0), (0.7, 2.0)])?;
    climbs(Cost::Mixture(mixture), &|size| 0.3 * (-size * size / 2.0).exp() + 0.7 * (-size * size / 8.0).exp());
    Ok(())
}

#[test]
fn the_mixer_climbs_the_correntropy_of_the_combined_error() -> Result<()> {
    let (taps, target) =
        ([(0.2, 0.1), (0.9, -0.5), (-0.4, 0.3)].map(|(re, im)| Complex64::new(re, im)), Complex64::new(0.7, 0.2));
    let members =
        taps.map(|tap| single::lms(1, 0.1).and_then(|mut filter| filter.set_taps(&[tap]).map(|()| filter)).unwrap());
    let mut combination = Combination::new(members.into(), CombinationConfig { step_size: 1.0, ..Default::default() })?;
    combination.step(Complex64::ONE, target)?;

    let merit = |member: usize, logit: f64| {
        let mixed = (taps.iter().sum::<Complex64>() + logit.exp_m1() * taps[member]) / (2.0 + logit.exp());
        (-(target - mixed).norm_sqr() / 2.0).exp()
    };
    let weights = [0, 1, 2].map(|member| ((merit(member, 1e-5) - merit(member, -1e-5)) / 2e-5).exp());
    assert_close(&combination.mixing_weights(), &weights.map(|weight| weight / weights.iter().sum::<f64>()));
    Ok(())
}
