//! The way from format 1, which version 0.2 wrote, to the model. Only the fields that it needs are read.

use super::model::{FilterModel, InputModel, Model, Stages, StreamModel, TrainingModel};
use crate::block::BLOCK;
use crate::engines::Alignment;
use crate::engines::newton::saved::TapsModel;
use crate::equalizer::EqualizerConfig;
use crate::mimo::{BlindConfig, MimoEqualizer};
use crate::soundness::check_parts;
use crate::stages::WINDOW;
use crate::stages::pll::Pll;
use crate::taps::Taps;
use itl_core::{Complex32, Complex64, Constellation, Result, Sample};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct BlindFormat1<T: Sample> {
    constellation: Constellation,
    config: BlindConfig,
    position: u64,
    front_end: FrontEnd<T>,
    receiver: Receiver,
    /// For the real parts and then the imaginary ones: a plane for each sample of a symbol, and one of decisions.
    past: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
struct Receiver {
    tracker: Tracker,
    training: Option<TrainingModel>,
    is_frozen: bool,
    lock: String,
    is_proven: bool,
    has_slipped: bool,
}

#[derive(Deserialize)]
struct Tracker {
    taps: [Vec<f32>; 2],
    detector: Detector,
    memory: f32,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "Filter: Deserialize<'de>"))]
pub struct EqualizerFormat1<T: Sample, Filter> {
    constellation: Constellation,
    config: EqualizerConfig,
    filter: Filter,
    state: State<T>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct State<T: Sample> {
    position: u64,
    front_end: FrontEnd<T>,
    guide: Guide,
    training: Option<TrainingModel>,
    /// In the filter's order.
    given_taps: Option<Vec<T>>,
    main_tap: usize,
    is_frozen: bool,
}

#[derive(Deserialize)]
struct Guide {
    detector: Detector,
    lock: String,
    fed_back: Complex32,
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct FrontEnd<T: Sample> {
    /// A ring, whose oldest sample is at `next`.
    recent: Vec<T>,
    next: usize,
    gain: f64,
    former_gain: f64,
    is_measured: bool,
    level: f64,
    impulse_rate: f64,
}

#[derive(Deserialize)]
struct Detector {
    carrier: Carrier,
    openings: [f32; 2],
    variance: f32,
}

#[derive(Deserialize)]
struct Carrier {
    phase: f32,
    frequency: f32,
}

impl<T: Sample> FrontEnd<T> {
    fn migrate(self) -> Vec<InputModel<T>> {
        let Self { mut recent, next, gain, former_gain, is_measured, level, impulse_rate } = self;
        let oldest = next.min(recent.len());
        recent.rotate_left(oldest);
        vec![InputModel { recent, gain, former_gain, is_measured, level, impulse_rate, tone: None }]
    }
}

impl Detector {
    /// The stream whose carrier was last moved `elapsed` symbols ago.
    fn migrate(self, elapsed: u64, lock: &str, alignment: Alignment) -> StreamModel {
        let Self { carrier: Carrier { phase, frequency }, openings, variance } = self;
        let (phase, is_locked) = (Pll::new(phase, frequency, 0).phase_at(elapsed as i64), lock == "Locked");
        StreamModel { phase, frequency, openings, variance, is_locked, alignment, slips: 0, given_taps: None }
    }
}

fn alignment(training: &Option<TrainingModel>, has_slipped: bool, is_proven: bool) -> Alignment {
    match training {
        Some(TrainingModel { delay: Some(_), .. }) if !has_slipped => Alignment::Trained,
        _ if is_proven => Alignment::Held,
        _ => Alignment::Free,
    }
}

impl<T: Sample> BlindFormat1<T> {
    pub fn migrate(self) -> Result<Model<T, BlindConfig, Vec<TapsModel>>> {
        let Self { constellation, config, position, front_end, receiver, past } = self;
        let Receiver { tracker, training, is_frozen, lock, is_proven, has_slipped } = receiver;
        let (fresh, per_symbol) =
            (MimoEqualizer::<T>::new(constellation.clone(), 1, 1, config)?, config.samples_per_symbol);
        let elapsed = position / per_symbol as u64 % BLOCK as u64;
        let stream = tracker.detector.migrate(elapsed, &lock, alignment(&training, has_slipped, is_proven));
        let taps = fresh.chain.engine.taps_of(tracker.taps, Pll::new(stream.phase, stream.frequency, 0))?;
        // The planes end with the symbol under way, if one is.
        let skipped = usize::from(!position.is_multiple_of(per_symbol as u64));
        let part = |plane: usize, age: usize| past.get(plane)?.iter().rev().nth(skipped + age).copied();
        let im = |age: usize| part(2 * per_symbol + 1, age).filter(|_| T::IS_COMPLEX).unwrap_or(0.0);
        let decisions =
            (0..config.feedback_taps).map(|age| Complex32::new(part(per_symbol, age).unwrap_or(0.0), im(age)));
        let engine = vec![TapsModel { taps, memory: tracker.memory, decisions: decisions.collect() }];
        let stages = Stages { position, inputs: front_end.migrate(), streams: vec![stream], training, is_frozen };
        Ok(Model { constellation, config, stages, engine })
    }
}

impl<T: Sample, Filter> EqualizerFormat1<T, Filter> {
    pub fn migrate(self) -> Result<Model<T, EqualizerConfig, FilterModel<Filter>>> {
        let Self { constellation, config, filter, state } = self;
        let State { position, front_end, guide, training, given_taps, main_tap, is_frozen } = state;
        check_parts(&[("position", config.samples_per_symbol > 0)])?;
        let elapsed = position / config.samples_per_symbol as u64 % WINDOW as u64;
        let mut stream =
            guide.detector.migrate(elapsed, &guide.lock, alignment(&training, false, guide.lock == "Locked"));
        stream.given_taps = given_taps.map(|taps| {
            let mut taps = taps.into_iter().map(T::convert::<Complex64>);
            let counts = [config.taps, if config.widely_linear { config.taps } else { 0 }, config.feedback_taps];
            let [forward, conjugate, feedback] = counts.map(|count| taps.by_ref().take(count).collect());
            Taps {
                forward,
                conjugate,
                feedback,
                conjugate_feedback: Vec::new(),
                offset: taps.next().unwrap_or_default() / constellation.power().sqrt(),
            }
        });
        let stages = Stages { position, inputs: front_end.migrate(), streams: vec![stream], training, is_frozen };
        Ok(Model {
            constellation,
            config,
            stages,
            engine: FilterModel { filter, block_taps: None, main_tap, fed_back: guide.fed_back },
        })
    }
}
