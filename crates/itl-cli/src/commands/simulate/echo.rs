//! `itl simulate echo`.

use super::{Common, Simulation, Summary, gain_to_peak};
use anyhow::Result;
use itl_cli::require;
use itl_sim::{BernoulliGaussian, Channel, Source, mean_power, paths, speech_like};

/// The echo path's gain.
const COUPLING: f64 = 0.5;
/// The power of an impulse, where the echo's is 1.
const IMPULSE_POWER: f64 = 10.0;
const MAX_TAPS: i64 = 16_384;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate echo -o microphone.wav --delay 300 --double-talk")]
pub struct Args {
    #[command(flatten)]
    pub(super) common: Common,
    /// The length of the echo path
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = clap::value_parser!(u16).range(1..=MAX_TAPS))]
    taps: u16,
    /// Samples before the echo begins
    #[arg(long, value_name = "N", default_value_t = 0)]
    delay: usize,
    /// Echo to background noise
    #[arg(long, value_name = "DB", default_value_t = 30.0, allow_negative_numbers = true)]
    snr: f64,
    /// The share of samples that an impulse strikes, 10 dB above the echo
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    impulses: f64,
    /// Add a near talker, as loud as the echo, in the middle third
    #[arg(long)]
    double_talk: bool,
}

pub fn run(args: &Args, simulation: &mut Simulation) -> Result<Summary> {
    let (samples, mut rng) = (simulation.samples, simulation.rng(0));
    simulation.check_fits_in_memory(3)?;
    require!(args.delay < samples, "--delay must be less than --samples");
    let (path, mut signals) = simulation.job.tracked("simulating", |report| -> Result<_> {
        let path: Vec<f64> = paths::echo::<f64>(args.taps.into(), &mut rng)?.iter().map(|tap| tap * COUPLING).collect();
        let reference: Vec<f64> = speech_like(samples, &mut rng)?;
        // The talker, the echo and the rest take about a third of the time each.
        report(1.0 / 3.0);
        let echo = [vec![0.0; args.delay], Channel::fir(&path)?.apply(&reference[..samples - args.delay])].concat();
        report(2.0 / 3.0);

        let power = mean_power(&echo)?;
        let mut noise =
            BernoulliGaussian::new(power / 10_f64.powf(args.snr / 10.0), args.impulses, power * IMPULSE_POWER)?;
        let mut near: Vec<f64> = noise.draw(samples, &mut rng)?;
        if args.double_talk {
            let talk = speech_like::<f64>(samples / 3, &mut rng)?;
            near[samples / 3..].iter_mut().zip(talk).for_each(|(near, talk)| *near += talk * power.sqrt());
        }
        let microphone = echo.iter().zip(&near).map(|(echo, near)| echo + near).collect();
        Ok((
            path,
            [("output", "microphone", microphone), ("reference", "reference", reference), ("near", "near", near)],
        ))
    })?;

    let gain = gain_to_peak(signals.iter().flat_map(|(_, _, signal)| signal));
    for (part, name, signal) in &mut signals {
        signal.iter_mut().for_each(|sample| *sample *= gain);
        simulation.save(part, &[(*name).to_owned()], signal)?;
    }
    simulation.save("path", &["tap".into()], &[vec![0.0; args.delay], path].concat())?;
    simulation.plot_traces(signals.iter().map(|(_, name, signal)| (*name, signal.as_slice())))?;
    Ok(simulation.summary())
}
