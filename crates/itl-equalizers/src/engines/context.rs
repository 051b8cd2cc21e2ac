//! What passes between the chain and its engine.

use crate::stages::agc::Level;
use crate::stages::detector::Detector;
use crate::stages::front_end::Conditioned;
use crate::stages::lines::LineFinder;
use crate::stages::lock::Lock;
use crate::stages::slicer::Slicer;
use crate::stages::training::Training;
use crate::taps::Taps;
use itl_core::{Complex64, Result, Sample};

pub const MOST_SAMPLES_PER_SYMBOL: usize = 64;

/// The numbers of an equalizer's inputs, outputs and taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub inputs: usize,
    pub streams: usize,
    pub samples_per_symbol: usize,
    /// The forward taps on each input.
    pub taps: usize,
    pub widely_linear: bool,
    pub feedback_taps: usize,
}

impl Shape {
    /// The tap at which training puts the channel's main path. Feedback cancels what comes after that path, so the
    /// forward taps then serve better on what comes before.
    pub fn main_tap(&self) -> usize {
        self.taps.saturating_sub(self.samples_per_symbol) * if self.feedback_taps > 0 { 4 } else { 3 } / 6
    }

    /// The symbol that the frame at `position` belongs to, and its place within that.
    #[inline(always)]
    pub fn locate(&self, position: i64) -> (i64, usize) {
        // A call for one sample would spend a good part of its time on divisions.
        match self.samples_per_symbol as i64 {
            1 => (position, 0),
            2 => (position >> 1, position as usize & 1),
            per_symbol => (position.div_euclid(per_symbol), position.rem_euclid(per_symbol) as usize),
        }
    }

    /// The symbols that the forward taps span.
    pub fn span(&self) -> usize {
        self.taps.div_ceil(self.samples_per_symbol)
    }
}

/// What has fixed the delay and the rotation of a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Alignment {
    /// Nothing, so a search may choose them.
    #[default]
    Free,
    /// A lock or given taps, so only a clearly better eye changes them.
    Held,
    /// The training has been found, and the taps are being fitted to it.
    Fitting,
    /// The training.
    Trained,
}

/// The state of one stream.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Status {
    pub lock: Lock,
    pub alignment: Alignment,
    /// How often the delay or the rotation may have changed since they were first fixed.
    pub slips: u64,
    /// The symbol from which on the past belongs to the present signal.
    pub origin: i64,
}

/// The stages and states that both the chain and its engine use.
#[derive(Clone, Debug)]
pub struct Context {
    pub shape: Shape,
    pub slicer: Slicer,
    pub finder: LineFinder,
    pub training: Option<Training>,
    pub streams: Vec<Status>,
    /// What the last window showed.
    pub level: Level,
    pub is_frozen: bool,
    pub tracks_carrier: bool,
}

/// The windows that the front end remembers.
pub struct Past<'a, Value> {
    /// The age of the oldest.
    pub windows: usize,
    pub buffer: &'a mut Conditioned<Value>,
    pub recall: &'a dyn Fn(usize, &mut Conditioned<Value>),
}

impl<Value> Past<'_, Value> {
    /// The last whole window at `age` 1, and at 0 what there is of the next.
    pub fn window(&mut self, age: usize) -> &mut Conditioned<Value> {
        (self.recall)(age, self.buffer);
        self.buffer
    }
}

/// Taps, and for each input the gain that its forward ones are to be divided by.
pub type ScaledTaps<'a> = (&'a Taps<Complex64>, &'a dyn Fn(usize) -> f64);

/// Taps with the rule that adapts them, and a [`Detector`] for each stream. `now` is always the next symbol.
pub trait Engine {
    /// The type of inputs and outputs, which are at unit power.
    type Value: Sample;

    /// Filters `samples`, which start at `position` and do not cross the end of a window, and adapts to them.
    fn run(
        &mut self,
        context: &Context,
        position: u64,
        samples: &mut Conditioned<Self::Value>,
        outputs: &mut [Self::Value],
    ) -> Result<()>;

    /// [`Self::run`] for one sample of the only input, at a `place` as [`Shape::locate`] gives it, if there is a short way.
    /// Returns then the output that it completes, if any.
    fn run_alone(&mut self, context: &Context, place: (i64, usize), sample: Self::Value)
    -> Option<Option<Self::Value>>;

    /// Learns from a block whose last sample was run alone.
    fn end_block(&mut self, _context: &Context, _now: i64) -> Result<()> {
        Ok(())
    }

    /// Takes the last `windows` windows again, whose gain has changed.
    fn reread(&mut self, context: &Context, now: i64, past: Past<Self::Value>, windows: usize) -> Result<()>;

    /// The tap at which training should put the channel's main path.
    fn main_tap(&self, context: &Context) -> usize {
        context.shape.main_tap()
    }

    /// Starts afresh on the training, whose symbols peak at `tap`.
    fn fit(&mut self, context: &mut Context, now: i64, past: Past<Self::Value>, tap: usize) -> Result<()>;

    /// Does what is due between two windows, once the chain has judged the level and the lock.
    fn review(&mut self, context: &mut Context, now: i64);

    /// Whether better taps for `stream` are likely to come soon, so that lock, which fixes the delay, should wait.
    fn is_improving(&self, _stream: usize, _now: i64) -> bool {
        false
    }

    /// Whether the taps have adapted to nothing but noise, and should start again.
    fn is_adrift(&mut self, _context: &Context, _now: i64) -> bool {
        false
    }

    fn detector(&self, stream: usize) -> &Detector;

    fn detector_mut(&mut self, stream: usize) -> &mut Detector;

    /// The filter from the conditioned inputs to the next output of `stream`.
    fn taps(&self, stream: usize, now: i64) -> Taps<Complex64>;

    /// Goes on from `taps`, or without any from a spike.
    fn set_taps(&mut self, stream: usize, now: i64, taps: Option<ScaledTaps>) -> Result<()>;

    /// Forgets the stream.
    fn reset(&mut self, context: &Context);
}
