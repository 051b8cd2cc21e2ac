use super::{Common, Simulation, Summary, blocks};
use crate::commands::pictures::scatter;
use crate::commands::settings::parse_constellation;
use anyhow::Result;
use itl_core::{Complex64, Constellation, Modulation, Sample};
use itl_sim::paths::{self, RaysConfig};
use itl_sim::{BernoulliGaussian, Channel, Source, upsample};

/// The power of an impulse, where the signal's is 1.
const IMPULSE_POWER: f64 = 100.0;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate link -o link.cf32 --constellation qam16 --impulses 0.002")]
pub struct Args {
    #[command(flatten)]
    pub(super) common: Common,
    /// bpsk, qpsk, or pam, psk or qam with the order
    #[arg(long, value_name = "NAME", default_value = "qpsk", value_parser = parse_constellation)]
    constellation: Constellation,
    /// Samples per symbol
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=16))]
    sps: u8,
    /// The channel's taps [default: 0.26,0.93,0.26 at one sample per symbol, else random rays]
    #[arg(long, value_name = "TAPS", value_delimiter = ',', allow_hyphen_values = true)]
    channel: Vec<f64>,
    /// Signal to background noise
    #[arg(long, value_name = "DB", default_value_t = 25.0, allow_negative_numbers = true)]
    snr: f64,
    /// The share of samples that an impulse strikes, 20 dB above the signal
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    impulses: f64,
    /// The carrier's offset, in cycles per sample
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    carrier_offset: Option<f64>,
}

pub fn run(args: &Args, simulation: &mut Simulation) -> Result<Summary> {
    if args.constellation.modulation() == Modulation::Pam && args.carrier_offset.is_none() {
        transmit::<f64>(args, channel(args, simulation)?, simulation)?;
    } else {
        let channel =
            channel::<Complex64>(args, simulation)?.with_carrier_offset(args.carrier_offset.unwrap_or(0.0))?;
        transmit(args, channel, simulation)?;
    }
    Ok(simulation.summary())
}

fn channel<T: Sample>(args: &Args, simulation: &Simulation) -> Result<Channel<T>> {
    let mut rng = simulation.rng(0);
    let taps: Vec<T> = match (&args.channel[..], args.sps.into()) {
        ([], 1) => paths::with_random_phase(&paths::CH1, &mut rng),
        ([], samples_per_symbol) => paths::rays(RaysConfig { samples_per_symbol, ..RaysConfig::default() }, &mut rng)?,
        (given, _) => given.iter().map(|tap| tap.convert()).collect(),
    };
    Ok(Channel::fir(&taps)?)
}

fn transmit<T: Sample<Real = f64>>(args: &Args, mut channel: Channel<T>, simulation: &mut Simulation) -> Result<()> {
    let (sps, mut remaining) = (usize::from(args.sps), simulation.samples);
    let power = channel.taps().iter().map(|tap| tap.norm_sqr()).sum::<f64>() / sps as f64;
    let mut noise = BernoulliGaussian::new(power / 10_f64.powf(args.snr / 10.0), args.impulses, power * IMPULSE_POWER)?;
    let (mut symbol_rng, mut noise_rng) = (simulation.rng(1), simulation.rng(2));

    let symbols = remaining.div_ceil(sps);
    let mut received_file = simulation.create::<T>("output", &["received".into()], remaining)?;
    simulation.rate = simulation.rate.map(|rate| rate / sps as f64);
    let mut sent_file = simulation.create::<T>("sent", &["sent".into()], symbols)?;
    for range in blocks("simulating", symbols) {
        let (sent, mut received) = simulation.job.timed(|| -> Result<_> {
            let sent: Vec<T> = args.constellation.draw(range.len(), &mut symbol_rng)?;
            let mut received = channel.apply(&upsample(&sent, sps)?);
            noise.add_to(&mut received, &mut noise_rng);
            Ok((sent, received))
        })?;
        received.truncate(remaining);
        remaining -= received.len();
        sent_file.write(&sent)?;
        received_file.write(&received)?;
        simulation.job.plot(|| Ok(scatter("Received", &received).into()))?;
    }
    [received_file, sent_file].into_iter().try_for_each(|file| simulation.job.close(file))
}
