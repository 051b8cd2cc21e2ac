//! Cancels an echo that arrives late, while clicks and a near talker reach the microphone too.

use itl_combination::{Result, RobustFilter};
use itl_sim::{BernoulliGaussian, Channel, Source, mean_power, paths, speech_like, trial_rng};

fn main() -> Result<()> {
    // Ten seconds at 16 kHz. The room rings for 512 samples, and the echo is 3000 samples late.
    let mut rng = trial_rng(1, 0);
    let loudspeaker: Vec<f32> = speech_like(160_000, &mut rng)?;
    let path = [vec![0.0; 3000], paths::echo(512, &mut rng)?].concat();
    let echo = Channel::fir(&path)?.apply(&loudspeaker);
    let mut near = [vec![0.0; 120_000], speech_like(40_000, &mut rng)?].concat();
    BernoulliGaussian::new(1e-4, 0.001, 100.0)?.add_to(&mut near, &mut rng);
    let microphone: Vec<f32> = echo.iter().zip(&near).map(|(echo, near)| echo + near).collect();

    // The length is the only setting. Blocks may have any size.
    let mut canceller = RobustFilter::new(1024)?;
    let mut residual = vec![0.0; microphone.len()];
    canceller.process(&loudspeaker, &microphone, &mut residual)?;

    let left: Vec<f32> = residual.iter().zip(&near).map(|(residual, near)| residual - near).collect();
    let reduction = 10.0 * (mean_power(&echo[120_000..])? / mean_power(&left[120_000..])?).log10();
    println!("bulk delay: {} samples", canceller.delay());
    println!("echo reduction while both talk: {reduction:.1} dB");
    Ok(())
}
