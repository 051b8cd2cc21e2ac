//! One hop through the stages: delay finder, subtractor, suppressor and comfort noise.

use super::bands::{Bands, SPEECH_BINS};
use super::noise::NoiseFloor;
use super::opening::OpeningHold;
use super::subtractor::{Estimate, History, Subtractor, TAPS};
use super::suppressor::{FLOOR, Levels, Suppressor};
use crate::canceller::delay::{DelayFinder, FIRST_BIN};
use crate::canceller::offset::Offset;
use itl_core::dsp::DelayLine;
use itl_core::dsp::stft::{Stft, fast_length, sine};
use itl_core::{Complex32, Result, check, vectorized};

/// The longest window, in seconds.
const WINDOW: f64 = 0.016;
/// The hops of 8 ms that are searched for the echo.
pub const LAGS: usize = 64;
/// The hops of the loudspeakers' signals that the taps can reach.
pub const KEPT_HOPS: usize = LAGS + TAPS / 2 + 4;
/// The bins in which it is sought, up to 6.2 kHz, and the share of the evidence that is kept in a hop.
const FINDER_BINS: usize = 96;
const FINDER_MEMORY: f32 = 0.985;
/// A new lag must have this many times the coherence of the present one.
const HYSTERESIS: f32 = 1.5;
/// The lowest bands, which hold hum and so tell nothing of who talks.
const HUM_BANDS: usize = 2;
/// A gain below this is zero, and comfort noise is cut to this power, so that both fit an `f32` with their products.
const LEAST_GAIN: f64 = 1e-6;
const MOST_COMFORT: f64 = 1e36;
/// The most power that a band may have over the microphone's.
const MOST_GAIN: f64 = 1.3;
/// The power of the comfort noise, over the noise floor.
const COMFORT: f64 = 0.2;
/// The share of the powers behind the ERLE that is kept in a hop: about 2 s.
const ERLE_MEMORY: f64 = 0.996;

/// All that changes with the stream.
#[derive(Clone, Debug)]
pub struct State {
    pub hops: u64,
    /// The samples since the last hop.
    pub position: usize,
    /// The microphone's signal, and then each loudspeaker's.
    pub signals: Vec<(DelayLine<f32>, Offset)>,
    pub history: History,
    /// The loudspeakers' power in each band, for each of the last hops, newest first.
    pub far_levels: Vec<f64>,
    pub finder: DelayFinder,
    /// The echo's delay in hops and in samples.
    pub delay: Option<(usize, usize)>,
    pub subtractor: Subtractor,
    pub suppressor: Suppressor,
    pub floors: Vec<NoiseFloor>,
    pub opening: OpeningHold,
    /// The running powers of the microphone and the output.
    pub powers: [f64; 2],
    pub seed: u32,
    /// What is to be added to the microphone's signal, of which a hop is complete.
    pub overlap: Vec<f32>,
}

#[derive(Clone, Debug)]
pub struct Engine {
    pub state: State,
    pub hop: usize,
    stft: Stft<f32>,
    bands: Bands,
    levels: Vec<Levels>,
    gains: Vec<f64>,
    /// The gain of each band, and the power of its comfort noise.
    shaping: Vec<[f32; 2]>,
    spectrum: Vec<Complex32>,
    phases: [Complex32; 64],
}

impl Engine {
    pub fn new(rate: f64, loudspeakers: usize) -> Result<Self> {
        check::within("the sample rate", rate, 8000.0..=48_000.0)?;
        check::within("the number of loudspeakers", loudspeakers, 1..=2)?;
        let hop = fast_length((WINDOW * rate) as usize) / 2;
        let (bands, width) = (Bands::new(hop + 1), hop.min(SPEECH_BINS).next_multiple_of(16));
        let state = State {
            hops: 0,
            position: 0,
            signals: (0..=loudspeakers)
                .map(|at| (DelayLine::new(hop * if at == 0 { 3 } else { KEPT_HOPS }), Offset::default()))
                .collect(),
            history: History::new(2 * LAGS + TAPS, loudspeakers, width),
            far_levels: vec![0.0; (LAGS + 1) * bands.len()],
            finder: DelayFinder::new(LAGS, loudspeakers, FINDER_BINS.min((hop - FIRST_BIN) / 16 * 16)),
            delay: None,
            subtractor: Subtractor::new(loudspeakers, width),
            suppressor: Suppressor::new(bands.len()),
            floors: vec![NoiseFloor::default(); bands.len()],
            opening: OpeningHold::default(),
            powers: [0.0; 2],
            seed: 0,
            overlap: vec![0.0; 2 * hop],
        };
        Ok(Self {
            state,
            hop,
            stft: Stft::new(sine(2 * hop), hop)?,
            levels: vec![Levels::default(); bands.len()],
            gains: vec![0.0; bands.len()],
            shaping: vec![[0.0; 2]; bands.len()],
            spectrum: vec![Complex32::ZERO; hop + 1],
            phases: std::array::from_fn(|at| Complex32::cis(at as f32 * std::f32::consts::TAU / 64.0)),
            bands,
        })
    }

    pub fn reset(&mut self) {
        let state = &mut self.state;
        for (line, offset) in &mut state.signals {
            line.clear();
            *offset = Offset::default();
        }
        state.history.clear();
        state.finder.reset();
        state.far_levels.fill(0.0);
        state.floors.fill(NoiseFloor::default());
        state.overlap.fill(0.0);
        (state.hops, state.position, state.delay, state.opening, state.powers, state.seed) = Default::default();
    }

    /// Works on the hop that has just ended.
    #[inline(never)]
    pub fn end_hop(&mut self) {
        self.state.hops = self.state.hops.saturating_add(1);
        for (line, offset) in &mut self.state.signals {
            offset.observe(&line.view().re[..self.hop], 0.0);
        }
        self.take_loudspeakers(0);
        self.analyze(0, 0);
        let is_muted = self.state.signals[0].0.view().re[..self.hop].iter().all(|&sample| sample == 0.0);
        let has_moved = !is_muted && self.find_delay();
        let estimate = match self.state.delay {
            Some((lag, _)) if !is_muted => self.state.subtractor.update(&self.state.history, lag, &self.spectrum),
            _ => Estimate::NONE,
        };
        self.measure(&estimate);
        if has_moved {
            self.state.suppressor.restart(&self.levels);
        }
        if self.state.delay.is_some() {
            self.state.suppressor.update(&self.levels, &mut self.gains);
        } else {
            let far = self.state.far_levels[HUM_BANDS..self.bands.len()].iter().sum();
            let [heard, floor] = self.levels[HUM_BANDS..]
                .iter()
                .fold([0.0; 2], |sums, band| [sums[0] + band.error, sums[1] + band.noise]);
            let is_held = self.state.opening.update([far, heard, floor]);
            self.gains.fill(if is_held { 0.0 } else { 1.0 });
        }
        self.synthesize(&estimate);
    }

    /// The spectrum of the frame of `signal` that ended `age` samples ago.
    #[inline(never)]
    fn analyze(&mut self, signal: usize, age: usize) {
        let (line, offset) = &self.state.signals[signal];
        let (frame, level) = (&line.view().re[age..][..2 * self.hop], offset.level as f32);
        vectorized!(_ => self.stft.analyze(frame.iter().rev().map(|sample| sample - level), &mut self.spectrum));
    }

    /// Takes in the loudspeakers' hop that ended `age` samples ago.
    pub fn take_loudspeakers(&mut self, age: usize) {
        let (loudspeakers, bands) = (self.state.signals.len() - 1, self.bands.len());
        for loudspeaker in 0..loudspeakers {
            self.analyze(1 + loudspeaker, age + self.hop / 2);
            self.state.history.push(loudspeaker, &self.spectrum);
        }
        self.state.far_levels.copy_within(..LAGS * bands, bands);
        self.state.far_levels[..bands].fill(0.0);
        for loudspeaker in 0..loudspeakers {
            self.analyze(1 + loudspeaker, age);
            let State { history, finder, far_levels, .. } = &mut self.state;
            history.push(loudspeaker, &self.spectrum);
            finder.push(loudspeaker, &self.spectrum);
            self.bands.gather(|bin| [self.spectrum[bin].norm_sqr()], |band, [power]| far_levels[band] += power);
        }
    }

    /// Returns whether the echo has a new delay.
    fn find_delay(&mut self) -> bool {
        let State { finder, delay, subtractor, .. } = &mut self.state;
        finder.update(&self.spectrum, FINDER_MEMORY);
        let Some(peak) = finder.peak() else { return false };
        let has_moved = delay
            .is_none_or(|(lag, _)| peak.abs_diff(lag) > 1 && finder.scores[peak] > HYSTERESIS * finder.scores[lag]);
        let lag = delay.filter(|_| !has_moved).map_or(peak, |(lag, _)| lag);
        if peak.abs_diff(lag) <= 1 {
            *delay = Some((lag, finder.arrival(peak, self.stft.fft())));
        }
        if has_moved {
            subtractor.reset();
        }
        has_moved
    }

    /// Sets the levels of the bands.
    fn measure(&mut self, estimate: &Estimate) {
        let State { far_levels, floors, hops, delay, .. } = &mut self.state;
        let (bands, lag) = (self.bands.len(), delay.map_or(0, |(lag, _)| lag));
        let powers = |bin: usize| {
            let ((echo, variance), heard) = (estimate.at(bin), self.spectrum[bin]);
            [heard.norm_sqr(), (heard - echo).norm_sqr(), echo.norm_sqr(), variance]
        };
        self.bands.gather(powers, |band, [microphone, error, echo, variance]| {
            let [before, delayed, after] =
                [lag.saturating_sub(1), lag, lag + 1].map(|lag| far_levels[lag * bands + band]);
            let (nearby, noise) = (delayed.max(before).max(after), floors[band].update(error, *hops));
            self.levels[band] = Levels { microphone, error, echo, variance, delayed, nearby, noise };
        });
    }

    /// Applies the gains, fills what they take with comfort noise, and overlap-adds the change to the microphone's signal.
    fn synthesize(&mut self, estimate: &Estimate) {
        let State { overlap, seed, powers, .. } = &mut self.state;
        for ((shaping, &gain), band) in self.shaping.iter_mut().zip(&self.gains).zip(&self.levels) {
            let gain = if gain * gain * band.error <= MOST_GAIN * band.microphone {
                gain
            } else {
                (MOST_GAIN * band.microphone / band.error).sqrt().min(1.0)
            };
            // Overlap-add halves the power of frames that are unrelated.
            let comfort = 2.0 * COMFORT * band.noise.min(band.microphone) * (1.0 - gain * gain);
            *shaping =
                [if gain > LEAST_GAIN { gain.min(1.0) as f32 } else { 0.0 }, comfort.clamp(0.0, MOST_COMFORT) as f32];
        }
        let (mut heard, mut left) = (0.0, 0.0);
        for (at, (bin, [gain, comfort])) in self.spectrum.iter_mut().zip(self.bands.spread(&self.shaping)).enumerate() {
            // A linear congruential generator, whose top six bits choose the phase.
            *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let output =
                (*bin - estimate.at(at).0) * gain + self.phases[(*seed >> 26) as usize] * comfort.max(0.0).sqrt();
            (heard, left) = (heard + bin.norm_sqr(), left + output.norm_sqr());
            *bin = output - *bin;
        }
        *powers =
            [ERLE_MEMORY * powers[0] + f64::from(heard) + FLOOR, ERLE_MEMORY * powers[1] + f64::from(left) + FLOOR];
        vectorized!(_ => self.stft.synthesize(&self.spectrum, overlap));
    }
}
