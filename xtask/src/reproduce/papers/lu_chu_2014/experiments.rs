//! The paper's one experiment, repeated, and those that its other statements call for.

use super::super::cheng_tang::mixing_matrix;
use super::rules::{CONTENDERS, Contender};
use crate::statistics::{mean, median};
use crate::trials::Trials;
use anyhow::Result;
use itl_bss::{
    AdaptiveWhitening, DMatrix, Error, NaturalGradient, OnlineIca, Rule, Signals, StochasticGradient,
    matched_correlation, whiten,
};
use itl_sim::{Density, Source, TrialRng, mixing, speech_like, standardize};

pub const TRIALS: usize = 30;
const SAMPLES: usize = 40_000;
/// Ten passes over the synthetic voices. Recordings get as many steps, in whole passes.
const STEPS: usize = 10 * SAMPLES;
pub const WHITENING_STEPS: [f64; 4] = [1e-6, 1e-5, 1e-4, 1e-3];

type Channels = Vec<Vec<f64>>;

#[derive(Clone, Copy, PartialEq)]
enum Material {
    Speech,
    SpeechWithImpulses,
    Uniform,
}

/// The matrix after some passes over `frames`, unless the rule diverges.
fn adapt(rule: impl Rule, frames: &[f64], passes: usize) -> Result<Option<DMatrix<f64>>> {
    let (mut stream, mut outputs) = (OnlineIca::new(2, rule)?, vec![0.0; frames.len()]);
    match (0..passes).try_for_each(|_| stream.process(frames, &mut outputs)) {
        Err(Error::Diverged { .. }) => Ok(None),
        outcome => Ok(outcome.map(|()| Some(stream.matrix()))?),
    }
}

fn correlation(sources: &[Vec<f64>], outputs: &[Vec<f64>]) -> Result<f64> {
    Ok(matched_correlation(&Signals::from_channels(sources)?, &Signals::from_channels(outputs)?)?)
}

fn voices(recorded: Option<&[Vec<f64>; 2]>, rng: &mut TrialRng) -> Result<Channels> {
    let mut voices = match recorded {
        Some(voices) => voices.to_vec(),
        None => vec![speech_like(SAMPLES, rng)?, speech_like(SAMPLES, rng)?],
    };
    voices.iter_mut().try_for_each(|voice| standardize(voice))?;
    Ok(voices)
}

/// Two sources, their mixtures, and what each contender makes of them.
pub struct Run {
    pub sources: Channels,
    pub mixtures: Channels,
    /// From the mixtures to the outputs, unless the contender diverged.
    unmixings: Vec<Option<DMatrix<f64>>>,
}

impl Run {
    fn new(material: Material, recorded: Option<&[Vec<f64>; 2]>, rng: &mut TrialRng) -> Result<Self> {
        let sources = match material {
            Material::Uniform => (0..2).map(|_| { Density::UNIFORM }.draw(SAMPLES, rng)).collect::<Result<_, _>>()?,
            _ => voices(recorded, rng)?,
        };
        let mixtures = mixing::mix(&mixing::random(2, rng)?, &sources)?;
        let mut received = mixtures.clone();
        if material == Material::SpeechWithImpulses {
            mixing::add_outliers(&mut received, 0.001, 10.0, rng)?;
        }
        let received = Signals::from_channels(&received)?;
        let whitening = whiten(&received)?;
        anyhow::ensure!(whitening.rank() == 2, "the two voices are the same");
        let (white, passes) = (whitening.transform(&received)?.to_interleaved(), STEPS.div_ceil(received.samples()));
        let unmixing = |contender: &Contender| {
            let step_size = if material == Material::Uniform { contender.uniform_step } else { contender.speech_step };
            Ok(adapt(contender.rule(step_size), &white, passes)?.map(|rotation| rotation * whitening.unmixing()))
        };
        Ok(Self { sources, mixtures, unmixings: CONTENDERS.iter().map(unmixing).collect::<Result<_>>()? })
    }

    /// What a contender makes of the mixtures without any impulses, unless it diverged.
    pub fn outputs(&self, contender: usize) -> Result<Option<Channels>> {
        Ok(self.unmixings[contender].as_ref().map(|unmixing| mixing::mix(unmixing, &self.mixtures)).transpose()?)
    }

    fn correlations(&self) -> Result<Vec<Option<f64>>> {
        let score =
            |contender| self.outputs(contender)?.map(|outputs| correlation(&self.sources, &outputs)).transpose();
        (0..CONTENDERS.len()).map(score).collect()
    }
}

/// How one contender fared on one material.
#[derive(Clone, Copy)]
pub struct Tally {
    /// The mean over the runs that did not diverge, if any.
    pub correlation: Option<f64>,
    /// The runs that reached a correlation of 0.99.
    pub separated: usize,
    pub diverged: usize,
}

impl Tally {
    fn of(runs: impl Iterator<Item = Option<f64>>) -> Self {
        let finished: Vec<f64> = runs.flatten().collect();
        Self {
            correlation: (!finished.is_empty()).then(|| mean(finished.iter().copied())),
            separated: finished.iter().filter(|&&correlation| correlation >= 0.99).count(),
            diverged: TRIALS - finished.len(),
        }
    }

    /// The mean correlation, or zero if every run diverged.
    pub fn level(&self) -> f64 {
        self.correlation.unwrap_or(0.0)
    }
}

/// Everything that the figures and claims rest on.
pub struct Findings {
    pub example: Run,
    /// For each contender.
    pub speech: Vec<Tally>,
    pub impulses: Vec<Tally>,
    pub uniform: Vec<Tally>,
    /// After one pass over mixtures that are much alike, and not whitened.
    pub stochastic_gradient: Tally,
    pub natural_gradient: Tally,
    /// For each whitening step, the median distance of the outputs' covariance from the identity.
    pub whitening_errors: [f64; 4],
}

impl Findings {
    pub fn gather(trials: &Trials, recorded: Option<&[Vec<f64>; 2]>) -> Result<Self> {
        let tallies = |material| -> Result<Vec<Tally>> {
            let runs = trials.run("dual gradient", TRIALS, |rng| Run::new(material, recorded, rng)?.correlations())?;
            Ok((0..CONTENDERS.len()).map(|contender| Tally::of(runs.iter().map(|run| run[contender]))).collect())
        };
        let gradients = trials.run("plain gradients", TRIALS, |rng| plain_gradients(&voices(recorded, rng)?))?;
        let errors = trials.run("whitening", TRIALS, |rng| whitening_errors(&voices(recorded, rng)?, rng))?;
        Ok(Self {
            example: trials.run("one run", 1, |rng| Run::new(Material::Speech, recorded, rng))?.remove(0),
            speech: tallies(Material::Speech)?,
            impulses: tallies(Material::SpeechWithImpulses)?,
            uniform: tallies(Material::Uniform)?,
            stochastic_gradient: Tally::of(gradients.iter().map(|run| run[0])),
            natural_gradient: Tally::of(gradients.iter().map(|run| run[1])),
            whitening_errors: std::array::from_fn(|step| median(errors.iter().map(|run| run[step]))),
        })
    }
}

fn plain_gradients(voices: &[Vec<f64>]) -> Result<[Option<f64>; 2]> {
    let mixtures = mixing::mix(&mixing_matrix(), voices)?;
    let (frames, step_size) = (mixing::interleave(&mixtures)?, 1e-4);
    let score = |found: Option<DMatrix<f64>>| {
        found.map(|found| correlation(voices, &mixing::mix(&found, &mixtures)?)).transpose()
    };
    Ok([
        score(adapt(StochasticGradient { step_size }, &frames, 1)?)?,
        score(adapt(NaturalGradient { step_size }, &frames, 1)?)?,
    ])
}

fn whitening_errors(voices: &[Vec<f64>], rng: &mut TrialRng) -> Result<Vec<f64>> {
    let mixtures = Signals::from_channels(&mixing::mix(&mixing::random(2, rng)?, voices)?)?.to_rows();
    let covariance = &mixtures * mixtures.transpose() / mixtures.ncols() as f64;
    let error = |&step_size: &f64| {
        // The least step needs longer to forget its start.
        let steps = STEPS.max((2.0 / step_size) as usize);
        let found = adapt(AdaptiveWhitening { step_size }, mixtures.as_slice(), steps.div_ceil(mixtures.ncols()))?;
        Ok(found.map_or(f64::MAX, |found| (&found * &covariance * found.transpose() - DMatrix::identity(2, 2)).norm()))
    };
    WHITENING_STEPS.iter().map(error).collect()
}
