//! `itl simulate mixture`.

use super::{Common, Simulation, Summary, gain_to_peak};
use anyhow::Result;
use itl_sim::{Density, Source, TrialRng, lfm, mixing, speech_like};

/// The size of an outlier, in deviations of its channel.
const OUTLIER_SIZE: f64 = 10.0;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  itl simulate mixture -o mixed.wav --sources 4 --outliers 0.01")]
pub struct Args {
    #[command(flatten)]
    pub(super) common: Common,
    /// How many sources, and channels: a voice, a chirp, uniform noise, then voices and noises by turns
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(2..=256))]
    sources: u16,
    /// The share of instants at which an outlier strikes every channel
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    outliers: f64,
}

pub fn run(args: &Args, simulation: &mut Simulation) -> Result<Summary> {
    let (count, samples, mut rng) = (usize::from(args.sources), simulation.samples, simulation.rng(0));
    simulation.check_fits_in_memory(count)?;
    let (mut sources, mut matrix, mut mixtures) = simulation.job.tracked("simulating", |report| -> Result<_> {
        // The mixing counts as one more source.
        let indices = (0..count).inspect(|&index| report(index as f64 / (count + 1) as f64));
        let sources = indices.map(|index| source(index, samples, &mut rng)).collect::<Result<Vec<_>, _>>()?;
        let matrix = mixing::random::<f64>(count, &mut rng)?;
        let mut mixtures = mixing::mix(&matrix, &sources)?;
        mixing::add_outliers(&mut mixtures, args.outliers, OUTLIER_SIZE, &mut rng)?;
        Ok((sources, matrix, mixtures))
    })?;

    let [source_gain, mixture_gain] = [&mut sources, &mut mixtures].map(|signals| {
        let gain = gain_to_peak(signals.iter().flatten());
        signals.iter_mut().flatten().for_each(|sample| *sample *= gain);
        gain
    });
    matrix *= mixture_gain / source_gain;
    let [mixture_names, source_names] =
        ["mixture", "source"].map(|name| Vec::from_iter((0..count).map(|index| format!("{name}_{index}"))));
    simulation.save("output", &mixture_names, &mixing::interleave(&mixtures)?)?;
    simulation.save("sources", &source_names, &mixing::interleave(&sources)?)?;
    simulation.save("mixing", &source_names, matrix.transpose().as_slice())?;
    simulation.plot_traces(mixture_names.iter().map(String::as_str).zip(mixtures.iter().map(Vec::as_slice)))?;
    Ok(simulation.summary())
}

fn source(index: usize, samples: usize, rng: &mut TrialRng) -> itl_core::Result<Vec<f64>> {
    match index {
        1 => lfm(samples, 0.005, 0.05, 0.0),
        2 => { Density::UNIFORM }.draw(samples, rng),
        _ if index.is_multiple_of(3) => speech_like(samples, rng),
        _ => Density::random(rng).draw(samples, rng),
    }
}
