//! `itl simulate link`.

use super::{Common, Simulation, Summary, blocks};
use crate::commands::pictures::scatter;
use anyhow::Result;
use itl_cli::require;
use itl_core::{Complex64, Constellation, Keying, Sample};
use itl_sim::paths::{self, RaysConfig};
use itl_sim::{BernoulliGaussian, Channel, Modulator, ModulatorConfig, Source, upsample};

/// The power of an impulse, where the signal's is 1.
const IMPULSE_POWER: f64 = 100.0;
/// The samples that are made at a time, at most.
const MOST_HELD: f64 = 2e6;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate link -o link.cf32 --constellation qam16 --impulses 0.002")]
pub struct Args {
    #[command(flatten)]
    pub(super) common: Common,
    /// bpsk, qpsk, oqpsk, pi4-dqpsk, or pam, psk, qam or apsk with the order
    #[arg(long, value_name = "NAME", default_value = "qpsk", value_parser = Keying::parse)]
    constellation: (Constellation, Keying),
    /// Samples per symbol [default: 1, or 4 on the air]
    #[arg(long, value_name = "N")]
    sps: Option<f64>,
    /// The channel's taps [default: none on the air, 0.26,0.93,0.26 at one sample per symbol, else random rays]
    #[arg(long, value_name = "TAPS", value_delimiter = ',', allow_hyphen_values = true)]
    channel: Vec<f64>,
    /// The SNR of one sample, without the impulses
    #[arg(long, value_name = "DB", default_value_t = 25.0, allow_negative_numbers = true)]
    snr: f64,
    /// The share of samples that an impulse strikes, 20 dB above the signal
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    impulses: f64,
    /// The carrier's offset, in cycles per sample
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    carrier_offset: Option<f64>,
    #[command(flatten)]
    air: Air,
}

/// Any of these puts the link on the air, as do OQPSK, π/4-DQPSK, and an --sps that is fractional or above 16.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "On the air: a root raised cosine on the transmitter's own clock")]
struct Air {
    /// The nominal symbol rate, in place of --sps
    #[arg(long, value_name = "HZ", conflicts_with = "sps")]
    baud: Option<f64>,
    /// The carrier of a real passband
    #[arg(long, value_name = "HZ")]
    carrier: Option<f64>,
    /// The symbol clock's offset from the nominal baud
    #[arg(long, value_name = "PPM", allow_negative_numbers = true)]
    clock_error: Option<f64>,
    /// The Doppler rate of the carrier, in cycles a symbol squared
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    doppler: Option<f64>,
    /// Sends bursts of this many symbols, each after a gap
    #[arg(long, value_name = "SYMBOLS", value_parser = clap::value_parser!(u32).range(1..))]
    burst: Option<u32>,
    /// The silence before each burst, which is zeros in OUT.sent [default: as long as a burst]
    #[arg(long, value_name = "SYMBOLS", requires = "burst")]
    gap: Option<u32>,
    /// The root raised cosine's roll-off [default: 0.35]
    #[arg(long, value_name = "SHARE")]
    roll_off: Option<f64>,
}

pub fn run(args: &Args, simulation: &mut Simulation) -> Result<Summary> {
    let ((constellation, keying), sps) = (&args.constellation, args.sps.unwrap_or(1.0));
    let is_real = constellation.check_fits::<f64>().is_ok() && args.carrier_offset.is_none();
    if args.air != Air::default() || *keying != Keying::Plain || sps.fract() != 0.0 || !(1.0..=16.0).contains(&sps) {
        let is_real = args.air.carrier.is_some() || is_real && args.air.doppler.is_none();
        if is_real { broadcast::<f64>(args, simulation)? } else { broadcast::<Complex64>(args, simulation)? }
    } else if is_real {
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
    let taps: Vec<T> = match (&args.channel[..], args.sps.map_or(1, |sps| sps as usize)) {
        ([], 1) => paths::with_random_phase(&paths::CH1, &mut rng),
        ([], samples_per_symbol) => paths::rays(RaysConfig { samples_per_symbol, ..RaysConfig::default() }, &mut rng)?,
        (given, _) => given.iter().map(|tap| tap.convert()).collect(),
    };
    Ok(Channel::fir(&taps)?)
}

/// A synchronized link.
fn transmit<T: Sample<Real = f64>>(args: &Args, mut channel: Channel<T>, simulation: &mut Simulation) -> Result<()> {
    let (sps, mut rng) = (args.sps.map_or(1, |sps| sps as usize), simulation.rng(1));
    let (power, symbols) = (energy(&channel) / sps as f64, simulation.samples.div_ceil(sps));
    write(args, (sps as f64, symbols, power), simulation, |range| {
        let sent: Vec<T> = args.constellation.0.draw(range.len(), &mut rng)?;
        let received = channel.apply(&upsample(&sent, sps)?);
        Ok((sent, received))
    })
}

/// A link on the air.
fn broadcast<T: Sample<Real = f64>>(args: &Args, simulation: &mut Simulation) -> Result<()> {
    let (air, (constellation, keying), usual) = (&args.air, &args.constellation, ModulatorConfig::default());
    require!(simulation.rate.is_some() || air.baud.or(air.carrier).is_none(), "--baud and --carrier need --rate");
    let rate = simulation.rate.unwrap_or(1.0);
    let samples_per_symbol = air.baud.map(|baud| rate / baud).or(args.sps).unwrap_or(usual.samples_per_symbol);
    let config = ModulatorConfig {
        samples_per_symbol,
        roll_off: air.roll_off.unwrap_or(usual.roll_off),
        keying: *keying,
        clock_error: air.clock_error.unwrap_or(0.0) * 1e-6,
        carrier: (air.carrier.unwrap_or(0.0) / rate + args.carrier_offset.unwrap_or(0.0)) * samples_per_symbol,
        ramp: air.doppler.unwrap_or(0.0),
        ..usual
    };
    let mut modulator = Modulator::new(config)?;
    let fits = (0.5..=(samples_per_symbol - 1.0) / 2.0).contains(&config.carrier);
    require!(fits || air.carrier.is_none(), "--carrier must be half the baud or more from both 0 and half the rate");
    let taps =
        if args.channel.is_empty() { vec![T::ONE] } else { args.channel.iter().map(|tap| tap.convert()).collect() };
    let (mut channel, mut rng) = (Channel::fir(&taps)?, simulation.rng(1));

    let symbols = (simulation.samples as f64 / samples_per_symbol * (1.0 + config.clock_error)).ceil() as usize;
    let (burst, gap) = air.burst.map_or((1, 0), |burst| (burst as usize, air.gap.unwrap_or(burst) as usize));
    let power = energy(&channel) / samples_per_symbol;
    let mut send = |range: std::ops::Range<usize>| -> Result<(Vec<Complex64>, Vec<T>)> {
        let (mut sent, mut samples) = (constellation.draw(range.len(), &mut rng)?, Vec::new());
        range
            .clone()
            .zip(&mut sent)
            .filter(|(at, _)| at % (gap + burst) < gap)
            .for_each(|(_, symbol)| *symbol = Complex64::ZERO);
        modulator.process(&sent, &mut samples);
        if range.end == symbols {
            modulator.flush(&mut samples);
        }
        range.zip(&mut sent).for_each(|(at, symbol)| *symbol *= keying.turn(at as u64));
        Ok((sent, channel.apply(&samples)))
    };
    let link = (samples_per_symbol, symbols, power);
    if T::IS_COMPLEX || air.carrier.is_some() {
        return write(args, link, simulation, send);
    }
    write(args, link, simulation, |range| {
        send(range).map(|(sent, received)| (sent.iter().map(|symbol| symbol.re).collect(), received))
    })
}

fn energy<T: Sample<Real = f64>>(channel: &Channel<T>) -> f64 {
    channel.taps().iter().map(|tap| tap.norm_sqr()).sum()
}

/// Adds noise to what `send` makes of each range of the `symbols`, which has this `power`, and writes both files.
fn write<Sent: Sample, T: Sample<Real = f64>>(
    args: &Args,
    (sps, symbols, power): (f64, usize, f64),
    simulation: &mut Simulation,
    mut send: impl FnMut(std::ops::Range<usize>) -> Result<(Vec<Sent>, Vec<T>)>,
) -> Result<()> {
    let mut noise = BernoulliGaussian::new(power / 10_f64.powf(args.snr / 10.0), args.impulses, power * IMPULSE_POWER)?;
    let (mut remaining, mut rng) = (simulation.samples, simulation.rng(2));
    let mut received_file = simulation.create::<T>("output", &["received".into()], remaining)?;
    simulation.rate = simulation.rate.map(|rate| rate / sps);
    let mut sent_file = simulation.create::<Sent>("sent", &["sent".into()], symbols)?;
    // Memory stays bounded however many samples a symbol has.
    let step = (MOST_HELD / sps) as usize + 1;
    for range in blocks("simulating", symbols)
        .flat_map(|block| block.clone().step_by(step).map(move |at| at..block.end.min(at + step)))
    {
        let (sent, mut received) = simulation.job.timed(|| -> Result<_> {
            let (sent, mut received) = send(range)?;
            noise.add_to(&mut received, &mut rng);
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
