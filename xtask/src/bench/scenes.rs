//! Inputs, scores and peers for the jobs that are timed both through the command and from Python.

use super::case::{Case, GOAL};
use super::peers::{self, Call, Filtering, Rule, Unmixing};
use crate::statistics::decibels;
use anyhow::Result;
use itl_bss::{DMatrix, amari_index};
use itl_sim::{Channel, Complex32, Complex64, Constellation, Density, Gaussian, Modulator, ModulatorConfig, Source};
use itl_sim::{Sample, mean_power, mixing, paths, speech_like, trial_rng};

pub fn normal(count: usize, trial: u64) -> Result<Vec<f64>> {
    Ok(Gaussian::default().draw(count, &mut trial_rng(1, trial))?)
}

/// Normal pairs of correlation 0.6.
pub struct Pairs(pub [Vec<f64>; 2]);

impl Pairs {
    pub fn draw(count: usize) -> Result<Self> {
        let x = normal(count, 0)?;
        let y = Vec::from_iter(x.iter().zip(normal(count, 1)?).map(|(x, noise)| 0.6 * x + 0.8 * noise));
        Ok(Self([x, y]))
    }

    /// Scores our mutual `information`, and runs the peer.
    pub fn compare(&self, case: &mut Case, information: f64) -> Result<()> {
        let error = |found: &f64| Ok((found + 0.8_f64.ln()).abs());
        case.accuracy("error, nats", error(&information)?);
        case.against(peers::scikit_learn_information(&self.0[0], &self.0[1]), GOAL, error)
    }
}

/// Sources of random laws, mixed by a matrix of condition 3.
pub struct Mixture {
    channels: Vec<Vec<f64>>,
    matrix: DMatrix<f64>,
    /// The channels, interleaved.
    pub frames: Vec<f64>,
}

impl Mixture {
    pub const CHANNELS: usize = 32;
    pub const SAMPLES: usize = 100_000;

    pub fn draw() -> Result<Self> {
        let mut rng = trial_rng(1, 0);
        let sources = (0..Self::CHANNELS).map(|_| Density::random(&mut rng).draw(Self::SAMPLES, &mut rng));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let matrix = mixing::with_condition(Self::CHANNELS, 3.0, &mut rng)?;
        let channels = mixing::mix(&matrix, &sources)?;
        Ok(Self { frames: mixing::interleave(&channels)?, channels, matrix })
    }

    /// Scores our `unmixing`, which is row after row, and runs the peer.
    pub fn compare(&self, case: &mut Case, unmixing: &[f64]) -> Result<()> {
        let error = |found: &DMatrix<f64>| Ok(amari_index(found, &self.matrix)?);
        case.accuracy("Amari index", error(&DMatrix::from_row_slice(Self::CHANNELS, Self::CHANNELS, unmixing))?);
        case.against(Unmixing(&self.channels).scikit_learn(), GOAL, error)
    }
}

/// QPSK at unit power.
pub struct Link {
    sent: Vec<Complex32>,
    pub received: Vec<Complex32>,
}

impl Link {
    /// The step of CMA.
    pub const STEP: f64 = 1e-3;

    /// Through multipath at 30 dB, at one sample a symbol.
    pub fn synchronized(symbols: usize) -> Result<Self> {
        let mut channel = Channel::fir(&paths::CH1.map(|tap| Complex32::from(tap as f32)))?;
        Self::draw(symbols, 30.0, |sent| channel.apply(sent))
    }

    /// At two samples a symbol and an Es/N0 of 15 dB, with its clock and its carrier a little off.
    pub fn on_air(symbols: usize) -> Result<Self> {
        let config =
            ModulatorConfig { samples_per_symbol: 2.0, clock_error: 1e-4, carrier: 2e-3, ..Default::default() };
        let modulator = Modulator::new(config)?;
        Self::draw(symbols, 12.0, |sent| {
            modulator.apply(&Vec::from_iter(sent.iter().map(|symbol| symbol.convert::<Complex64>() * 2_f64.sqrt())))
        })
    }

    fn draw(symbols: usize, snr_db: f64, send: impl FnOnce(&[Complex32]) -> Vec<Complex32>) -> Result<Self> {
        let mut rng = trial_rng(1, 0);
        let sent = Constellation::qam(4)?.draw(symbols, &mut rng)?;
        let mut received = send(&sent);
        Gaussian::default().add_at_snr(&mut received, snr_db, &mut rng)?;
        Ok(Self { sent, received })
    }

    /// Scores our `symbols`, and runs the two fastest peers' CMA.
    pub fn compare_cma(&self, case: &mut Case, taps: usize, symbols: &[Complex32]) -> Result<()> {
        let job =
            Filtering { rule: Rule::Cma, taps, step_size: Self::STEP, input: &self.received, desired: &self.sent };
        self.compare(case, symbols, [job.yagi(), job.comnum_dsp()])
    }

    /// Scores our `symbols`, and runs the fastest peer's receiver.
    pub fn compare_receiver(&self, case: &mut Case, symbols: &[Complex32]) -> Result<()> {
        self.compare(case, symbols, [peers::liquid_symtrack(&self.received)])
    }

    fn compare<'a>(
        &self,
        case: &mut Case,
        symbols: &[Complex32],
        peers: impl IntoIterator<Item = Call<'a, Vec<Complex32>>>,
    ) -> Result<()> {
        /// The symbols that are scored, which end this long before the signal does.
        const SCORED: usize = 2000;
        let scored = self.sent.len() - 2 * SCORED..self.sent.len() - SCORED;
        let error = |symbols: &[Complex32]| {
            let gain = mean_power(&symbols[scored.clone()])?.sqrt() as f32;
            let last = Vec::from_iter(symbols[scored.clone()].iter().map(|symbol| symbol / gain));
            let score = itl_equalizers::score(&Constellation::qam(4)?, &self.sent[scored.clone()], &last)?;
            anyhow::Ok(decibels(score.evm.powi(2)))
        };
        case.items(self.sent.len());
        case.accuracy("final error, dB", error(symbols)?);
        peers.into_iter().try_for_each(|peer| case.against(peer, GOAL, |symbols| error(symbols)))
    }
}

/// Half a minute of a loudspeaker, and of its echo 40 dB above the microphone's noise.
pub struct Echo {
    pub loudspeaker: Vec<f32>,
    pub microphone: Vec<f32>,
}

impl Echo {
    pub const RATE: usize = 16_000;

    pub fn draw() -> Result<Self> {
        /// Low enough for the peer's 16 bits.
        const LEVEL: f32 = 0.03;
        let mut rng = trial_rng(1, 0);
        let loudspeaker =
            Vec::from_iter(speech_like::<f32>(30 * Self::RATE, &mut rng)?.iter().map(|sample| LEVEL * sample));
        let mut microphone = Channel::fir(&paths::echo(1000, &mut rng)?)?.apply(&loudspeaker);
        Gaussian::default().add_at_snr(&mut microphone, 40.0, &mut rng)?;
        Ok(Self { loudspeaker, microphone })
    }

    /// Scores our `output`, and runs the peer.
    pub fn compare(&self, case: &mut Case, output: Vec<f32>) -> Result<()> {
        let erle = |output: &Vec<f32>| Ok(decibels(mean_power(&self.microphone)? / mean_power(output)?));
        case.items(self.microphone.len());
        case.accuracy("ERLE from the start, dB", erle(&output)?);
        case.against(peers::aec3(Self::RATE, &self.loudspeaker, &self.microphone), GOAL, erle)
    }
}
