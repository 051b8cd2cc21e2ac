//! The two tiers of what all equalizers share. `docs/equalizers.md` lists the model's fields for users.

use crate::chain::Chain;
use crate::engines::{Alignment, Engine, Shape, Status};
use crate::soundness::{check_parts, is_a_position};
use crate::stages::WINDOW;
use crate::stages::agc::{Gain, Level};
use crate::stages::front_end::Input;
use crate::stages::lock::Lock;
use crate::stages::notch::Tone;
use crate::stages::pll::Pll;
use crate::stages::training::{Progress, Search};
use crate::taps::Taps;
use itl_core::{Complex32, Complex64, Constellation, Result, Sample};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(bound(
    serialize = "Config: Serialize, Taps: Serialize",
    deserialize = "Config: Deserialize<'de>, Taps: Deserialize<'de>"
))]
pub struct Model<T: Sample, Config, Taps> {
    pub constellation: Constellation,
    pub config: Config,
    pub stages: Stages<T>,
    pub engine: Taps,
}

/// The engine of an [`Equalizer`](crate::Equalizer).
#[derive(Serialize, Deserialize)]
pub struct FilterModel<Filter> {
    pub filter: Filter,
    /// The taps, newest sample first, if they adapt in blocks. Those of `filter` are then stale.
    pub block_taps: Option<Vec<Complex32>>,
    /// The tap near which the channel's main path lies.
    pub main_tap: usize,
    /// What the feedback taps take in next, at unit power.
    pub fed_back: Complex32,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Stages<T: Sample> {
    /// The frames taken so far.
    pub position: u64,
    pub inputs: Vec<InputModel<T>>,
    pub streams: Vec<StreamModel>,
    pub training: Option<TrainingModel>,
    pub is_frozen: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct InputModel<T: Sample> {
    /// The last samples after the notch, oldest first.
    pub recent: Vec<T>,
    /// The AGC's gain, the one before its last jump, and whether it was measured or only presumed.
    pub gain: f64,
    pub former_gain: f64,
    pub is_measured: bool,
    /// The mean power after the gain, and the share of samples that are impulses.
    pub level: f64,
    pub impulse_rate: f64,
    pub tone: Option<Tone>,
}

#[derive(Serialize, Deserialize)]
pub struct StreamModel {
    /// The rotation of the next output in turns, and its change from one to the next.
    pub phase: f32,
    pub frequency: f32,
    /// The eye's opening on each axis, and the variance of one axis's error at unit power.
    pub openings: [f32; 2],
    pub variance: f32,
    pub is_locked: bool,
    pub alignment: Alignment,
    pub slips: u64,
    /// The taps that a reset returns to.
    pub given_taps: Option<Taps<Complex64>>,
}

#[derive(Serialize, Deserialize)]
pub struct TrainingModel {
    /// At unit power, one of each stream in turn.
    pub symbols: Vec<Complex32>,
    /// The symbol from which on they are looked for, and the output that estimates the first once they are found.
    pub start: i64,
    pub delay: Option<i64>,
}

impl<T: Sample, Config, Taps> Model<T, Config, Taps> {
    pub fn of<E: Engine>(chain: &Chain<T, E>, config: Config, engine: Taps) -> Self {
        let input = |Input { agc, tone }: &Input<T>| {
            let Gain { settled: gain, former: former_gain, is_measured, level, impulse_rate, .. } = agc.gain();
            let recent = (0..agc.recent.windows()).rev().flat_map(|age| agc.recent.past(age)).copied().collect();
            InputModel { recent, gain, former_gain, is_measured, level, impulse_rate, tone: *tone }
        };
        let stream = |(stream, &Status { lock, alignment, slips, .. }): (usize, &Status)| {
            let (detector, given_taps) = (chain.engine.detector(stream), chain.given_taps[stream].clone());
            let (phase, frequency) = (detector.pll.phase_at(chain.now()), detector.pll.frequency);
            let (openings, variance, is_locked) = (detector.openings, detector.variance, lock.is_locked());
            StreamModel { phase, frequency, openings, variance, is_locked, alignment, slips, given_taps }
        };
        let training = chain.context.training.as_ref();
        let stages = Stages {
            position: chain.position,
            inputs: chain.front_end.inputs.iter().map(input).collect(),
            streams: chain.context.streams.iter().enumerate().map(stream).collect(),
            training: training.map(|it| TrainingModel {
                symbols: it.symbols(),
                start: it.search.start,
                delay: it.delay(),
            }),
            is_frozen: chain.context.is_frozen,
        };
        Self { constellation: chain.constellation.clone(), config, stages, engine }
    }
}

impl<T: Sample> Stages<T> {
    /// Puts these into a new `chain`.
    pub fn restore<E: Engine>(self, chain: &mut Chain<T, E>) -> Result<()> {
        let Shape { inputs, streams, samples_per_symbol, taps, widely_linear, feedback_taps } = chain.context.shape;
        check_parts(&[
            ("position", self.position.try_into().is_ok_and(is_a_position)),
            ("number of inputs or streams", (self.inputs.len(), self.streams.len()) == (inputs, streams)),
        ])?;
        (chain.position, chain.context.is_frozen) = (self.position, self.is_frozen);
        let (now, window) = (chain.now(), WINDOW * samples_per_symbol);
        let (start, begun) = (now - now % WINDOW as i64, (self.position % window as u64) as usize);
        let mut known_windows = usize::MAX;
        for (saved, Input { agc, tone }) in self.inputs.into_iter().zip(&mut chain.front_end.inputs) {
            let InputModel { recent, gain, former_gain: former, is_measured, level, impulse_rate, .. } = saved;
            let gain = Gain { settled: gain, applied: gain, former, is_measured, level, impulse_rate, windows_off: 0 };
            check_parts(&[(
                "front end",
                gain.is_sound() && recent.len() >= begun && saved.tone.is_none_or(|tone| tone.is_sound()),
            )])?;
            let (whole, partial) = recent.split_at(recent.len() - begun);
            whole
                .rchunks_exact(window)
                .take(agc.recent.windows() - 1)
                .rev()
                .chain([partial])
                .for_each(|samples| agc.recent.record(samples, true));
            agc.set_gain(gain);
            *tone = saved.tone;
            known_windows = known_windows.min(whole.len() / window).min(agc.recent.windows() - 1);
            chain.context.level = chain.context.level.max(if is_measured { Level::Steady } else { Level::Silent });
        }

        let origin = (start - (known_windows * WINDOW) as i64).max(0);
        for (stream, saved) in self.streams.into_iter().enumerate() {
            let detector = chain.engine.detector_mut(stream);
            (detector.pll, detector.openings, detector.variance) =
                (Pll::new(saved.phase, saved.frequency, now), saved.openings, saved.variance);
            check_parts(&[("carrier or eye", detector.is_sound())])?;
            saved.given_taps.iter().try_for_each(|given| given.check(inputs * taps, widely_linear, feedback_taps))?;
            let lock = if saved.is_locked { Lock::Locked(now) } else { Lock::Searching };
            chain.context.streams[stream] = Status { lock, alignment: saved.alignment, slips: saved.slips, origin };
            chain.given_taps[stream] = saved.given_taps;
        }

        let Some(TrainingModel { symbols, start: first, delay }) = self.training else { return Ok(()) };
        check_parts(&[("training", is_a_position(first) && delay.is_none_or(is_a_position))])?;
        let training = chain.set_training(&symbols, 1.0, first)?;
        training.search.progress = delay.map_or(Progress::Listening, |delay| Progress::Found { delay });
        (1..=known_windows).rev().filter(|_| delay.is_none()).for_each(|age| chain.listen(age));
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ChainWorking {
    gains: Vec<Gain>,
    streams: Vec<Status>,
    level: Level,
    training: Option<Search>,
    has_notch: bool,
}

impl ChainWorking {
    pub fn of<T: Sample, E: Engine>(chain: &Chain<T, E>) -> Self {
        Self {
            gains: chain.front_end.inputs.iter().map(|input| input.agc.gain()).collect(),
            streams: chain.context.streams.clone(),
            level: chain.context.level,
            training: chain.context.training.as_ref().map(|training| training.search.clone()),
            has_notch: chain.has_notch,
        }
    }

    pub fn resume<T: Sample, E: Engine>(self, chain: &mut Chain<T, E>) -> Result<()> {
        let (now, context) = (chain.now(), &mut chain.context);
        let is_sound =
            |status: &Status| (-1024..=now).contains(&status.origin) && status.origin % (WINDOW as i64 / 2) == 0;
        check_parts(&[
            ("front end", self.gains.len() == context.shape.inputs && self.gains.iter().all(Gain::is_sound)),
            ("lock", self.streams.len() == context.shape.streams && self.streams.iter().all(is_sound)),
        ])?;
        if let Some((training, search)) = context.training.as_mut().zip(self.training) {
            check_parts(&[("training", training.could_lead_to(&search))])?;
            training.search = search;
        }
        chain.front_end.inputs.iter_mut().zip(self.gains).for_each(|(input, gain)| input.agc.set_gain(gain));
        (context.streams, context.level, chain.has_notch) = (self.streams, self.level, self.has_notch);
        Ok(())
    }
}
