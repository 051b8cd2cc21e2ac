use crate::rig::qam;
use itl_equalizers::{Complex64, Constellation, residual_isi, score, score_axes};
use itl_sim::trial_rng;
use std::f64::consts::FRAC_PI_2;

fn drawn(constellation: &Constellation, trial: u64) -> Vec<Complex64> {
    constellation.draw(2000, &mut trial_rng(3, trial)).unwrap()
}

#[test]
fn delay_and_rotation_are_resolved_and_errors_counted() {
    for constellation in [qam(16), Constellation::psk(8).unwrap()] {
        let (sent, points) = (drawn(&constellation, 0), constellation.points());
        let mut heard = sent.clone();
        heard[500] = points[constellation.label(sent[500]) ^ 0b011];
        let evm = (heard[500] - sent[500]).norm() / 2000f64.sqrt();
        let late: Vec<_> = [Complex64::ZERO; 17].iter().chain(&heard).map(|symbol| symbol * Complex64::I).collect();

        let found = score(&constellation, &sent, &late).unwrap();
        assert_eq!((found.delay, found.symbols, found.symbol_errors, found.bit_errors), (17, 2000, 1, 2));
        let bits = 2000 * if constellation.order() == 16 { 4 } else { 3 };
        assert_eq!((found.bits, found.bit_error_rate(), found.symbol_error_rate()), (bits, 2.0 / bits as f64, 5e-4));
        assert!((found.rotation - FRAC_PI_2).abs() < 1e-12 && (found.evm - evm).abs() < 1e-12);
        assert_eq!(score(&constellation, &sent, &heard[300..]).unwrap().delay, -300);
    }
}

#[test]
fn unrelated_or_bad_symbols_are_an_error() {
    let sent = drawn(&qam(16), 0);
    let message = |heard: &[Complex64]| score(&qam(16), &sent, heard).unwrap_err().to_string();
    assert!(message(&drawn(&qam(16), 1)).contains("no lock"));
    assert!(message(&[Complex64::ZERO; 100]).contains("no lock") && message(&[1e300.into(); 100]).contains("no lock"));
    assert!(message(&[]).contains("at least 64") && message(&[f64::NAN.into(); 100]).contains("NaN"));
}

#[test]
fn each_axis_gets_its_own_place_sign_and_delay() {
    let sent = drawn(&qam(16), 0);
    let heard: Vec<_> = sent.windows(3).map(|three| Complex64::new(three[0].im, -three[2].re)).collect();
    let axes = score_axes(&qam(16), &sent, &heard).unwrap();
    assert_eq!(axes.map(|axis| (axis.delay, axis.symbol_errors)), [(-2, 0), (0, 0)]);
}

#[test]
fn residual_isi_is_that_of_the_combined_response() {
    // [1, 0.5] through [1, -0.5] is [1, 0, -0.25].
    assert!((residual_isi(&[1.0, 0.5], &[1.0, -0.5], 1).unwrap() - 0.0625).abs() < 1e-15);
    assert!((residual_isi(&[9.0, 1e300, 9.0, 1e299], &[1e300], 2).unwrap() - 0.01).abs() < 1e-15);
    assert!(residual_isi::<f64>(&[], &[1.0], 1).is_err() && residual_isi(&[1.0], &[0.0], 1).is_err());
}
