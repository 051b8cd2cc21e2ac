//! Opens a 16-QAM link that has multipath, a carrier offset, impulses and an unknown gain.

use itl_equalizers::{BlindEqualizer, Complex32, Constellation, Result, score};
use itl_sim::{BernoulliGaussian, Channel, Source, paths, trial_rng};

fn main() -> Result<()> {
    let (qam, mut rng) = (Constellation::qam(16)?, trial_rng(42, 0));
    let sent: Vec<Complex32> = qam.draw(20_000, &mut rng)?;
    let taps = paths::with_random_phase(&paths::CH1, &mut rng);
    let mut received = Channel::fir(&taps)?.with_carrier_offset(1e-3)?.apply(&sent);
    BernoulliGaussian::new(1e-3, 0.002, 100.0)?.add_to(&mut received, &mut rng);
    received.iter_mut().for_each(|sample| *sample *= 0.003);

    let mut equalizer = BlindEqualizer::new(qam.clone(), Default::default())?;
    let mut symbols = Vec::new();
    equalizer.process(&received, &mut symbols)?;

    let errors = score(&qam, &sent[2000..], &symbols[2000..])?;
    println!("locked: {}", equalizer.is_locked());
    println!("carrier offset: {:.4} cycles a symbol", equalizer.carrier_offset());
    println!("symbol error rate: {:.4}", errors.symbol_error_rate());
    Ok(())
}
