//! An [`EchoCanceller`] as it is saved.

use super::canceller::{EchoCanceller, MAGNITUDES};
use super::engine::{KEPT_HOPS, LAGS, State};
use super::noise::NoiseFloor;
use super::opening::OpeningHold;
use super::subtractor::History;
use super::suppressor::{Band, PREDICTORS, Suppressor};
use crate::canceller::delay::DelayFinder;
use crate::canceller::offset::Offset;
use crate::canceller::shape::check_shape;
use itl_core::dsp::Planes;
use itl_core::saved::{NoFormat1, Saved};
use itl_core::{Complex32, Result, Sample, check};
use serde::{Deserialize, Serialize};

/// A hop is half of `EchoCanceller::latency`. Powers are those of an unscaled transform of two hops under a sine window.
#[derive(Serialize, Deserialize)]
pub struct Model {
    /// The sample rate in Hz.
    rate: f64,
    /// The whole hops so far, and the samples since the last.
    hops: u64,
    position: usize,
    microphone: SignalModel,
    loudspeakers: Vec<SignalModel>,
    /// What is to be added to the microphone's signal over two hops, oldest first.
    overlap: Vec<f32>,
    /// The background noise's power in each band.
    noise_floors: Vec<f64>,
    /// The hops that were muted before any echo was found.
    held_hops: u32,
    /// The running powers behind the ERLE.
    microphone_power: f64,
    output_power: f64,
    /// What is known of the echo, once one has been found.
    echo: Option<EchoModel>,
}

#[derive(Serialize, Deserialize)]
struct SignalModel {
    /// Newest first.
    recent: Vec<f32>,
    offset: f64,
}

#[derive(Serialize, Deserialize)]
struct EchoModel {
    /// The delay of the strongest arrival in samples, and that of the direct tap in hops.
    delay: usize,
    lag: usize,
    /// A row of bins for each tap, one loudspeaker's after another's. Taps lie half a hop apart, from three before the
    /// direct one or from no delay.
    taps: Vec<Vec<Complex32>>,
    variances: Vec<Vec<f32>>,
    /// The running power of the subtractor's error in each bin.
    error_powers: Vec<f32>,
    /// The microphone's power over the loudspeakers' when the echo was found.
    coupling: f64,
    /// The highest recent power of the echo.
    peak: f64,
    /// The running counts of the bands in which the estimate was far too loud, and in which it was right.
    too_loud: f64,
    right: f64,
    /// The probability of a near talker.
    near_probability: f64,
    bands: Vec<BandModel>,
}

#[derive(Serialize, Deserialize)]
struct BandModel {
    /// The residual echo's predictors and their weights: the echo estimate, the reverberant tail, the overload of the
    /// loudspeaker, its direct sound, and the estimate's variance.
    predictors: [f64; PREDICTORS],
    weights: [f64; PREDICTORS],
    /// Running sums: the variances of the error's envelope and of the loudspeaker's, and their covariance.
    envelope_moments: [f64; 3],
    /// The running power of the error, and the last power of the output.
    error_power: f64,
    output_power: f64,
}

/// What the model leaves out, or holds only the gist of.
#[derive(Serialize, Deserialize)]
pub struct Working {
    offsets: Vec<Offset>,
    history: History,
    far_levels: Vec<f64>,
    finder: DelayFinder,
    correlations: Vec<(Complex32, f32)>,
    suppressor: Suppressor,
    floors: Vec<NoiseFloor>,
    opening: OpeningHold,
    seed: u32,
}

impl Working {
    fn of(state: &State) -> Self {
        Self {
            offsets: state.signals.iter().map(|(_, offset)| *offset).collect(),
            history: state.history.clone(),
            far_levels: state.far_levels.clone(),
            finder: state.finder.clone(),
            correlations: state.subtractor.correlations.clone(),
            suppressor: state.suppressor.clone(),
            floors: state.floors.clone(),
            opening: state.opening,
            seed: state.seed,
        }
    }
}

impl EchoModel {
    fn of(State { delay, subtractor, suppressor, .. }: &State) -> Option<Self> {
        let band = |band: &Band| BandModel {
            predictors: band.predictors,
            weights: band.weights,
            envelope_moments: band.moments,
            error_power: band.smoothed,
            output_power: band.output,
        };
        delay.map(|(lag, delay)| Self {
            delay,
            lag,
            taps: rows(&subtractor.taps, subtractor.noise.len()),
            variances: rows(&subtractor.variances, subtractor.noise.len()),
            error_powers: subtractor.noise.clone(),
            coupling: suppressor.coupling,
            peak: suppressor.peak,
            too_loud: suppressor.outcomes[0],
            right: suppressor.outcomes[1],
            near_probability: suppressor.near,
            bands: suppressor.bands.iter().map(band).collect(),
        })
    }

    fn restore(self, State { delay, subtractor, suppressor, .. }: &mut State) -> Result<()> {
        *delay = Some((check::within("the delay in hops", self.lag, 0..=LAGS - 1)?, self.delay));
        check::length("the error's powers", self.error_powers.len(), subtractor.noise.len())?;
        set_rows(&mut subtractor.taps, self.taps, self.error_powers.len())?;
        set_rows(&mut subtractor.variances, self.variances, self.error_powers.len())?;
        subtractor.noise = self.error_powers;

        check::length("the bands", self.bands.len(), suppressor.bands.len())?;
        for (band, saved) in suppressor.bands.iter_mut().zip(self.bands) {
            (band.predictors, band.weights, band.moments) = (saved.predictors, saved.weights, saved.envelope_moments);
            (band.smoothed, band.errors, band.output) = (saved.error_power, [saved.error_power; 2], saved.output_power);
        }
        (suppressor.coupling, suppressor.peak) = (self.coupling, self.peak);
        (suppressor.outcomes, suppressor.near) = ([self.too_loud, self.right], self.near_probability);
        Ok(())
    }
}

fn rows<T: Sample>(values: &Planes<T>, width: usize) -> Vec<Vec<T>> {
    Vec::from_iter(values.iter()).chunks(width).map(Vec::from).collect()
}

fn set_rows<T: Sample>(values: &mut Planes<T>, rows: Vec<Vec<T>>, width: usize) -> Result<()> {
    check::length("the rows of taps", rows.len(), values.len() / width)?;
    rows.iter().try_for_each(|row| check::length("a row of bins", row.len(), width))?;
    values.assign(rows.into_iter().flatten());
    Ok(())
}

fn check_sample(sample: f64) -> Result<()> {
    check::within("a saved sample", sample.abs(), 0.0..=2.0 * MAGNITUDES.end()).map(drop)
}

impl Saved for EchoCanceller {
    const LAYOUT: u64 = 1;
    type Model = Model;
    type Working = Working;
    type Format1 = NoFormat1;

    fn model(&self) -> impl Serialize {
        let state = &self.engine.state;
        let signal = |at: usize| {
            let (line, offset) = &state.signals[at];
            SignalModel { recent: line.clone().into(), offset: offset.level }
        };
        Model {
            rate: self.rate,
            hops: state.hops,
            position: state.position,
            microphone: signal(0),
            loudspeakers: (1..state.signals.len()).map(signal).collect(),
            overlap: state.overlap.clone(),
            noise_floors: state.floors.iter().map(NoiseFloor::floor).collect(),
            held_hops: state.opening.held,
            microphone_power: state.powers[0],
            output_power: state.powers[1],
            echo: EchoModel::of(state),
        }
    }

    fn working(&self) -> impl Serialize {
        Working::of(&self.engine.state)
    }

    fn from_model(model: Model) -> Result<Self> {
        let mut canceller = Self::with_loudspeakers(model.rate, model.loudspeakers.len())?;
        let (hop, state) = (canceller.engine.hop, &mut canceller.engine.state);
        state.position = check::within("the position", model.position, 0..=hop - 1)?;
        let signals = [model.microphone].into_iter().chain(model.loudspeakers);
        for ((line, offset), mut saved) in state.signals.iter_mut().zip(signals) {
            saved.recent.iter().map(|&sample| sample.into()).chain([saved.offset]).try_for_each(check_sample)?;
            saved.recent.resize(line.kept(), 0.0);
            (*line, *offset) = (saved.recent.into(), Offset::at(saved.offset));
        }
        check::length("the overlap", model.overlap.len(), state.overlap.len())?;
        check::all_finite("the overlap", &model.overlap)?;
        check::length("the noise floors", model.noise_floors.len(), state.floors.len())?;
        state.floors = model.noise_floors.into_iter().map(NoiseFloor::at).collect();
        (state.hops, state.overlap, state.opening.held) = (model.hops, model.overlap, model.held_hops);
        state.powers = [model.microphone_power, model.output_power];
        model.echo.map_or(Ok(()), |echo| echo.restore(state))?;
        // The oldest frame ends half a hop early and spans two, and up to one more has come since.
        (0..KEPT_HOPS - 3).rev().for_each(|age| canceller.engine.take_loudspeakers(model.position + age * hop));
        Ok(canceller)
    }

    fn resume(mut self, working: Working) -> Result<Self> {
        let state = &mut self.engine.state;
        check_shape("the saved state", &working, &Working::of(state))?;
        let shape = working.history.shape();
        check::that("the history's shape", shape, shape == state.history.shape(), "as the rate makes it")?;
        for ((_, offset), saved) in state.signals.iter_mut().zip(working.offsets) {
            *offset = check_sample(saved.level).map(|()| saved)?;
        }
        (state.history, state.far_levels, state.finder) = (working.history, working.far_levels, working.finder);
        (state.subtractor.correlations, state.suppressor) = (working.correlations, working.suppressor);
        (state.floors, state.opening, state.seed) = (working.floors, working.opening, working.seed);
        Ok(self)
    }

    fn migrate(old: NoFormat1) -> Result<Model> {
        match old {}
    }
}

itl_core::two_tier_serde!([] EchoCanceller);
