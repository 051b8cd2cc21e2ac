//! Random mixtures of known sources, after Bach and Jordan (2002).

use super::fast_ica;
use crate::evaluate::table::{Table, Target};
use crate::statistics::{mean, rounded};
use crate::trials::Trials;
use anyhow::Result;
use itl_bss::{Ica, Signals, amari_index};
use itl_sim::{Density, Gaussian, Source, Stable, TrialRng, mixing, speech_like};

#[derive(Clone, Copy, PartialEq)]
enum Sources {
    /// Each source has one of Bach and Jordan's 18 densities, drawn at random.
    Drawn,
    /// All sources share one of those densities, and the trials take each in turn.
    Alike,
    LaplaceAndUniform,
    Laplace,
    Stable(f64),
    SpeechLike,
}

#[derive(Clone, Copy, PartialEq)]
enum Harm {
    None,
    /// Gaussian noise at this ratio in dB.
    Noise(f64),
    /// In this share of the samples, noise of ten deviations on every channel.
    Outliers(f64),
}

struct Setting {
    sources: Sources,
    harm: Harm,
    channels: usize,
    samples: usize,
    trials: usize,
    /// The most that 100 times the mean Amari index may be.
    limit: f64,
}

const fn setting(sources: Sources, harm: Harm, channels: usize, samples: usize, trials: usize, limit: f64) -> Setting {
    Setting { sources, harm, channels, samples, trials, limit }
}

const SETTINGS: [Setting; 17] = [
    setting(Sources::Alike, Harm::None, 2, 1000, 1800, 2.7),
    setting(Sources::Drawn, Harm::None, 2, 250, 1000, 5.5),
    setting(Sources::Drawn, Harm::None, 2, 1000, 1000, 2.25),
    setting(Sources::Drawn, Harm::None, 4, 1000, 300, 2.4),
    setting(Sources::Drawn, Harm::None, 8, 2000, 100, 1.6),
    setting(Sources::Drawn, Harm::None, 16, 4000, 40, 1.1),
    setting(Sources::Drawn, Harm::None, 32, 10_000, 8, 0.7),
    setting(Sources::Drawn, Harm::None, 64, 20_000, 4, 0.55),
    setting(Sources::Drawn, Harm::Noise(20.0), 4, 2000, 100, 1.8),
    setting(Sources::LaplaceAndUniform, Harm::None, 2, 1000, 600, 1.8),
    setting(Sources::Laplace, Harm::None, 4, 2000, 100, 2.0),
    setting(Sources::Stable(1.5), Harm::None, 4, 2000, 100, 0.92),
    setting(Sources::Stable(1.0), Harm::None, 4, 2000, 100, 0.17),
    setting(Sources::SpeechLike, Harm::None, 4, 16_000, 20, 0.26),
    setting(Sources::Drawn, Harm::Outliers(0.01), 2, 1000, 600, 3.3),
    setting(Sources::Drawn, Harm::Outliers(0.01), 8, 4000, 40, 1.3),
    setting(Sources::Drawn, Harm::Outliers(0.05), 4, 2000, 100, 2.4),
];

pub fn tables(trials: &Trials) -> Result<Vec<Table>> {
    let mut errors = Table::new("Separation: mean Amari index × 100 of the default, with FastICA's in brackets");
    let mut log_gains = Vec::new();
    for setting in &SETTINGS {
        let densities = &Density::BACH_JORDAN[..if setting.sources == Sources::Alike { 18 } else { 1 }];
        let count = setting.trials / densities.len();
        let scores =
            trials.sweep(&setting.name(), densities, count, |&shared, rng| setting.trial(shared, rng))?.concat();
        let [ours, theirs] = [0, 1].map(|method| 100.0 * mean(scores.iter().map(|scores| scores[method])));
        errors.row(format!("{} ({})", setting.name(), rounded(theirs)), ours, Target::AtMost(setting.limit));
        if matches!((setting.sources, setting.harm), (Sources::Alike | Sources::Drawn, Harm::None)) {
            log_gains.push((theirs / ours).ln());
        }
    }
    let mut gain = Table::new("Separation: FastICA's error over the default's");
    gain.row("geometric mean of the clean Bach-Jordan rows", mean(log_gains).exp(), Target::AtLeast(2.2));
    Ok(vec![errors, gain])
}

impl Setting {
    fn name(&self) -> String {
        let sources = match self.sources {
            Sources::Drawn => "Bach-Jordan".into(),
            Sources::Alike => "Bach-Jordan, alike".into(),
            Sources::LaplaceAndUniform => "Laplace and uniform".into(),
            Sources::Laplace => "Laplace".into(),
            Sources::Stable(alpha) => format!("{alpha}-stable"),
            Sources::SpeechLike => "speech-like".into(),
        };
        let harm = match self.harm {
            Harm::None => String::new(),
            Harm::Noise(ratio) => format!(", SNR {ratio} dB"),
            Harm::Outliers(share) => format!(", {}% outliers", 100.0 * share),
        };
        format!("{sources}{harm}, {} × {}, {} trials", self.channels, self.samples, self.trials)
    }

    /// The Amari indices of the default and of FastICA on one mixture.
    fn trial(&self, mut shared: Density, rng: &mut TrialRng) -> Result<[f64; 2]> {
        let source = |index: usize| match self.sources {
            Sources::Drawn => Density::random(rng).draw(self.samples, rng),
            Sources::Alike => shared.draw(self.samples, rng),
            Sources::LaplaceAndUniform => [Density::LAPLACE, Density::UNIFORM][index].draw(self.samples, rng),
            Sources::Laplace => { Density::LAPLACE }.draw(self.samples, rng),
            Sources::Stable(alpha) => Stable::symmetric(alpha, 1.0)?.draw(self.samples, rng),
            Sources::SpeechLike => speech_like(self.samples, rng),
        };
        let sources = (0..self.channels).map(source).collect::<Result<Vec<Vec<f64>>, _>>()?;
        let matrix = mixing::random(self.channels, rng)?;
        let mut channels = mixing::mix(&matrix, &sources)?;
        match self.harm {
            Harm::None => {}
            Harm::Noise(ratio) => {
                for channel in &mut channels {
                    Gaussian::new(1.0)?.add_at_snr(channel, ratio, rng)?;
                }
            }
            Harm::Outliers(share) => drop(mixing::add_outliers(&mut channels, share, 10.0, rng)?),
        }
        let recording = Signals::from_channels(&channels)?;
        let score = |ica: Ica| amari_index(ica.fit(&recording)?.unmixing(), &matrix);
        Ok([score(Ica::default())?, score(fast_ica())?])
    }
}
