//! The paper's five experiments, and one on sources of like kurtosis.

use crate::statistics::mean;
use crate::trials::Trials;
use anyhow::Result;
use itl_bss::{
    Contrast, CorrentropyRotation, DMatrix, FastIcaConfig, Ica, Method, Model, Signals, signal_to_interference, whiten,
};
use itl_sim::{Density, Gaussian, RngExt, Source, TrialRng, lfm, mixing};
use std::f64::consts::{FRAC_PI_2, TAU};

const TRIALS: usize = 300;
const SAMPLES: usize = 1000;
pub const LENGTHS: [usize; 5] = [100, 200, 500, SAMPLES, 2000];
/// The place of the paper's usual length among them.
pub const USUAL: usize = 3;
/// The second is Silverman's.
pub const WIDTHS: [f64; 7] = [0.1, 0.266, 0.5, 1.0, 1.5, 2.0, 3.0];
/// The place among them of the width 1, which the other experiments use.
const USUAL_WIDTH: usize = 3;
/// The first and last frequency of the chirp, in cycles a sample.
const CHIRP: [f64; 2] = [0.105, 0.105 + 0.082];
/// Signal-to-noise ratios in dB.
pub const NOISES: [Option<f64>; 3] = [None, Some(30.0), Some(20.0)];

/// The paper's matrix is lost. This one turns 20 dB at the input into the 5 dB that it reports at the output.
pub fn mixing_matrix() -> DMatrix<f64> {
    DMatrix::from_row_slice(2, 2, &[1.0, 0.85, 0.85, 1.0])
}

#[derive(Clone, Copy)]
enum Kind {
    Laplace,
    Uniform,
    Chirp,
}

impl Kind {
    fn draw(self, samples: usize, rng: &mut TrialRng) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Laplace => { Density::LAPLACE }.draw(samples, rng),
            Self::Uniform => { Density::UNIFORM }.draw(samples, rng),
            Self::Chirp => lfm(samples, CHIRP[0], CHIRP[1], rng.random_range(0.0..TAU)),
        }?)
    }
}

const OPPOSITE: [Kind; 2] = [Kind::Laplace, Kind::Uniform];

/// Two sources, and what the sensors get.
pub struct Scene {
    pub sources: [Vec<f64>; 2],
    pub mixtures: Vec<Vec<f64>>,
    /// Random, since whitening alone undoes a symmetric matrix, and a start at zero would be the answer.
    start_angle: f64,
}

impl Scene {
    fn new(kinds: [Kind; 2], samples: usize, noise: Option<f64>, rng: &mut TrialRng) -> Result<Self> {
        let sources = [kinds[0].draw(samples, rng)?, kinds[1].draw(samples, rng)?];
        let (mut mixtures, start_angle) = (mixing::mix(&mixing_matrix(), &sources)?, rng.random_range(0.0..FRAC_PI_2));
        if let Some(ratio) = noise {
            for mixture in &mut mixtures {
                Gaussian::new(1.0)?.add_at_snr(mixture, ratio, rng)?;
            }
        }
        Ok(Self { sources, mixtures, start_angle })
    }

    fn recording(&self) -> Result<Signals<'_, f64>> {
        Ok(Signals::from_channels(&self.mixtures)?)
    }

    fn by_correntropy(&self, bandwidth: f64) -> Result<Model<f64>> {
        let usual = CorrentropyRotation::default();
        // A wide kernel flattens the cost, and the usual step would stop short of its minimum.
        let step_size = usual.step_size * bandwidth.max(1.0).powi(3);
        let rotation = CorrentropyRotation { bandwidth, step_size, start_angle: self.start_angle, ..usual };
        Ok(rotation.fit(&self.recording()?)?)
    }

    /// FastICA from a random rotation of the white signals. A half turn covers both orders of deflation.
    fn by_fast_ica(&self, config: FastIcaConfig) -> Result<Model<f64>> {
        let (sine, cosine) = (2.0 * self.start_angle).sin_cos();
        let start =
            DMatrix::from_row_slice(2, 2, &[cosine, sine, -sine, cosine]) * whiten(&self.recording()?)?.unmixing();
        Ok(Ica { method: Method::FastIca(config), ..Default::default() }.fit_from(&self.recording()?, &start)?)
    }

    fn ratio(&self, model: Model<f64>) -> Result<f64> {
        Ok(signal_to_interference(&Signals::from_channels(&self.sources)?, &model.transform(&self.recording()?)?)?)
    }

    fn compare(&self) -> Result<Ratios> {
        Ok(Ratios {
            correntropy: self.ratio(self.by_correntropy(WIDTHS[USUAL_WIDTH])?)?,
            fpica: self.ratio(self.by_fast_ica(FastIcaConfig { contrast: Contrast::Cube, deflation: true })?)?,
            tanh: self.ratio(self.by_fast_ica(FastIcaConfig::default())?)?,
        })
    }
}

/// Output signal-to-interference ratios in dB.
#[derive(Clone, Copy)]
pub struct Ratios {
    pub correntropy: f64,
    /// FastICA by deflation on the kurtosis.
    pub fpica: f64,
    /// FastICA in parallel on log cosh.
    pub tanh: f64,
}

impl Ratios {
    pub fn lead(&self) -> f64 {
        self.correntropy - self.fpica
    }

    fn mean(trials: &[Self]) -> Self {
        let of = |pick: fn(&Self) -> f64| mean(trials.iter().map(pick));
        Self { correntropy: of(|one| one.correntropy), fpica: of(|one| one.fpica), tanh: of(|one| one.tanh) }
    }
}

/// Everything that the figures and claims rest on.
pub struct Findings {
    /// For each trial, the cost of the unmixed sources at every degree from -45 to 44.
    pub costs: Vec<Vec<f64>>,
    /// One run, its outputs and their ratio.
    pub example: (Scene, Vec<Vec<f64>>, f64),
    /// The ratios of all noise-free runs at the usual length and width.
    pub single_runs: Vec<f64>,
    /// Mean ratios by noise, of the first two, and by width.
    pub by_width: Vec<Vec<f64>>,
    /// Mean ratios by noise and by length.
    pub with_uniform: Vec<Vec<Ratios>>,
    pub with_chirp: Vec<Vec<Ratios>>,
    /// At an SNR of 30 dB and the usual length. The lead there is so small that it takes more trials to see.
    pub close_call: Ratios,
    /// For two Laplace and for two uniform sources: the mean ratios, and that of the library's default.
    pub alike: Vec<(Ratios, f64)>,
}

impl Findings {
    pub fn gather(trials: &Trials) -> Result<Self> {
        let costs = trials.run("cost against angle", 100, |rng| {
            let [first, second] = Scene::new(OPPOSITE, SAMPLES, None, rng)?.sources;
            let cost =
                |degrees: i32| CorrentropyRotation::default().cost([&first, &second], f64::from(degrees).to_radians());
            Ok((-45..45).map(cost).collect::<Result<_, _>>()?)
        })?;
        let mut examples = trials.run("one run", 1, |rng| {
            let scene = Scene::new(OPPOSITE, SAMPLES, None, rng)?;
            let model = scene.by_correntropy(WIDTHS[USUAL_WIDTH])?;
            let (outputs, ratio) = (model.transform(&scene.recording()?)?.into_channels(), scene.ratio(model)?);
            Ok((scene, outputs, ratio))
        })?;
        let widths = |&noise: &Option<f64>| {
            trials.sweep("kernel width", &WIDTHS, TRIALS, |&width, rng| {
                let scene = Scene::new(OPPOSITE, SAMPLES, noise, rng)?;
                scene.ratio(scene.by_correntropy(width)?)
            })
        };
        let by_width = NOISES[..2].iter().map(widths).collect::<Result<Vec<_>>>()?;
        let alike = trials.sweep("like kurtosis", &[Kind::Laplace, Kind::Uniform], TRIALS, |&kind, rng| {
            let scene = Scene::new([kind; 2], SAMPLES, None, rng)?;
            Ok((scene.compare()?, scene.ratio(Ica::default().fit(&scene.recording()?)?)?))
        })?;
        let summary = |trials: Vec<(Ratios, f64)>| {
            let (ratios, defaults): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
            (Ratios::mean(&ratios), mean(defaults))
        };
        let close_call =
            trials.run("noise", 5 * TRIALS, |rng| Scene::new(OPPOSITE, SAMPLES, NOISES[1], rng)?.compare())?;
        Ok(Self {
            costs,
            close_call: Ratios::mean(&close_call),
            example: examples.remove(0),
            single_runs: by_width[0][USUAL_WIDTH].clone(),
            by_width: by_width.into_iter().map(|widths| widths.into_iter().map(mean).collect()).collect(),
            with_uniform: by_length(trials, OPPOSITE, 4 * TRIALS)?,
            with_chirp: by_length(trials, [Kind::Laplace, Kind::Chirp], TRIALS)?,
            alike: alike.into_iter().map(summary).collect(),
        })
    }
}

/// Without noise the ratios scatter most, so those get `clean_count` trials.
fn by_length(trials: &Trials, kinds: [Kind; 2], clean_count: usize) -> Result<Vec<Vec<Ratios>>> {
    let at_noise = |&noise: &Option<f64>| {
        let trial = |&samples: &usize, rng: &mut TrialRng| Scene::new(kinds, samples, noise, rng)?.compare();
        let count = if noise.is_none() { clean_count } else { TRIALS };
        Ok(trials.sweep("data length", &LENGTHS, count, trial)?.iter().map(|trials| Ratios::mean(trials)).collect())
    };
    NOISES.iter().map(at_noise).collect()
}
