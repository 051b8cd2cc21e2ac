//! How often 16-QAM fails in Gaussian noise, and in impulsive noise of the same power.

use itl_sim::{Complex32, Constellation, Gaussian, MiddletonClassA, Result, Source, trial_rng};

fn symbol_error_rate(mut noise: impl Source, snr_db: f64) -> Result<f64> {
    let mut rng = trial_rng(42, 0);
    let qam = Constellation::qam(16)?;
    let sent: Vec<Complex32> = qam.draw(1_000_000, &mut rng)?;
    let mut received = sent.clone();
    noise.add_at_snr(&mut received, snr_db, &mut rng)?;
    let wrong = sent.iter().zip(&received).filter(|(sent, received)| qam.nearest(**received) != **sent).count();
    Ok(wrong as f64 / sent.len() as f64)
}

fn main() -> Result<()> {
    println!("SNR, dB   Gaussian   Middleton class A");
    for snr_db in [10.0, 15.0, 20.0, 25.0] {
        let gaussian = symbol_error_rate(Gaussian::default(), snr_db)?;
        let impulsive = symbol_error_rate(MiddletonClassA::new(0.01, 0.1, 1.0)?, snr_db)?;
        println!("{snr_db:7}   {gaussian:8.6}   {impulsive:8.6}");
    }
    Ok(())
}
