//! Whole links, against the textbook error rates.

use crate::assert_near;
use itl_sim::*;

const SYMBOLS: usize = 300_000;

/// The Gaussian tail beyond `x`, by the midpoint rule on Craig's integral.
fn tail(x: f64) -> f64 {
    let term = |step: i32| (-0.5 * (x / ((f64::from(step) + 0.5) * std::f64::consts::PI / 400.0).sin()).powi(2)).exp();
    (0..200).map(term).sum::<f64>() / 400.0
}

#[track_caller]
fn assert_textbook_rates(qam: &Constellation, snr_db: f64, sent: &[Complex32], received: &[Complex32]) {
    let wrong = || sent.iter().zip(received).map(|(sent, received)| qam.label(*sent) ^ qam.label(*received));
    let margin = (3.0 * 10f64.powf(snr_db / 10.0) / (qam.order() - 1) as f64).sqrt();
    let (on_an_axis, of_a_bit) = match qam.order() {
        4 => (tail(margin), tail(margin)),
        _ => (1.5 * tail(margin), 0.75 * tail(margin) + 0.5 * tail(3.0 * margin) - 0.25 * tail(5.0 * margin)),
    };
    let symbol_errors = (1.0 - (1.0 - on_an_axis).powi(2)) * received.len() as f64;
    let bit_errors = of_a_bit * f64::from(qam.bits()) * received.len() as f64;
    assert_near(wrong().filter(|bits| *bits != 0).count() as f64, symbol_errors, 4.0 * symbol_errors.sqrt());
    assert_near(f64::from(wrong().map(usize::count_ones).sum::<u32>()), bit_errors, 4.0 * bit_errors.sqrt());
}

#[test]
fn qam_in_gaussian_noise() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    for (order, snr_db) in [(4, 0.0), (4, 6.0), (4, 10.0), (16, 6.0), (16, 12.0), (16, 17.0)] {
        let qam = Constellation::qam(order)?;
        let sent = qam.draw(SYMBOLS, rng)?;
        let mut received = Channel::fir(&[Complex32::ONE])?.apply(&sent);
        Gaussian::default().add_at_snr(&mut received, snr_db, rng)?;
        assert_textbook_rates(&qam, snr_db, &sent, &received);
    }
    Ok(())
}

#[test]
fn shaping_and_a_matched_filter_lose_nothing() -> Result<()> {
    let (rng, qam, pulse) = (&mut trial_rng(2, 0), Constellation::qam(16)?, Pulse::root_raised_cosine(0.25)?);
    let sent = qam.draw(SYMBOLS, rng)?;
    let mut waveform = pulse.shape(&sent, 4, 8)?;
    Gaussian::new(10f64.powf(-1.4))?.add_to(&mut waveform, rng);
    let matched = Channel::fir(&pulse.taps(4, 8)?)?.apply(&waveform);
    assert_textbook_rates(&qam, 14.0, &sent, &matched.into_iter().step_by(4).skip(16).collect::<Vec<_>>());
    Ok(())
}
