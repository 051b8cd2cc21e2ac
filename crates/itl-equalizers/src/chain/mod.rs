//! The one chain of stages that every equalizer is.
//!
//! ```text
//! inputs ─> notch ─> AGC, blanker ─> taps ─> × ─┬─> streams
//!                 └> training search   ↑     ↑  └─> slicer ─> eye ─> lock
//!                                    engine  PLL <────┘
//! ```
//!
//! Samples flow at once. All else changes between two windows of symbols, so no output depends on how calls are cut.

mod review;
mod taps;

use crate::block::BLOCK;
use crate::engines::{Alignment, Context, Engine, Shape, Status};
use crate::stages::WINDOW;
use crate::stages::agc::{Level, STALE_WINDOWS};
use crate::stages::front_end::{Conditioned, FrontEnd};
use crate::stages::lines::LineFinder;
use crate::stages::notch::SEARCHED_WINDOWS;
use crate::stages::slicer::Slicer;
use crate::stages::training::{HOLD, PROBE, Training};
use crate::taps::Taps;
use itl_core::{Complex64, Constellation, Error, Real, Result, Sample, check};

#[derive(Clone, Debug)]
pub struct Chain<T: Sample, E: Engine> {
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    pub constellation: Constellation,
    /// The frames taken so far.
    pub position: u64,
    pub front_end: FrontEnd<T>,
    pub context: Context,
    pub engine: E,
    /// For each stream, the taps to start from, on the samples as they are received.
    pub given_taps: Vec<Option<Taps<Complex64>>>,
    /// Whether a strong tone is taken out.
    pub has_notch: bool,
    /// The root of the constellation's power.
    scale: f64,
    conditioned: Conditioned<E::Value>,
    outputs: Vec<E::Value>,
}

impl<T: Sample, E: Engine> Chain<T, E> {
    /// `line_samples` is the most that the engine gives to the context's finder.
    pub fn new(constellation: Constellation, slicer: Slicer, shape: Shape, engine: E, line_samples: usize) -> Self {
        let Shape { inputs, streams, samples_per_symbol, .. } = shape;
        // The training is found only after it has passed, so the front end must still have it.
        let windows = (PROBE + HOLD + shape.span()).div_ceil(WINDOW) + STALE_WINDOWS + 1;
        let (has_notch, tracks_carrier) = (slicer.is_centred(), slicer.is_complex);
        let finder = LineFinder::new(line_samples.max(SEARCHED_WINDOWS * WINDOW * samples_per_symbol));
        let (training, level, statuses) = (None, Level::Silent, vec![Status::default(); streams]);
        Self {
            scale: constellation.power().sqrt(),
            constellation,
            position: 0,
            front_end: FrontEnd::new(inputs, samples_per_symbol, windows),
            context: Context {
                shape,
                slicer,
                finder,
                training,
                streams: statuses,
                level,
                is_frozen: false,
                tracks_carrier,
            },
            engine,
            given_taps: vec![None; streams],
            has_notch,
            conditioned: Conditioned::new(inputs, samples_per_symbol),
            outputs: vec![E::Value::ZERO; WINDOW * streams],
        }
    }

    /// The next symbol.
    #[inline(always)]
    pub fn now(&self) -> i64 {
        self.context.shape.locate(self.position as i64).0
    }

    pub fn process(&mut self, mut frames: &[T], symbols: &mut Vec<T>) -> Result<()> {
        let Shape { inputs, streams, samples_per_symbol, .. } = self.context.shape;
        let (mut left, window) = (frames.len() / inputs, WINDOW * samples_per_symbol);
        check::length("the received frames", frames.len(), left * inputs)?;
        if let [sample] = *frames {
            return self.step(sample).map(|symbol| symbols.extend(symbol));
        }
        symbols.reserve(((self.position % samples_per_symbol as u64) as usize + left) / samples_per_symbol * streams);
        while left > 0 {
            let len = left.min(window - (self.position % window as u64) as usize);
            self.take(&frames[..len * inputs], len, |outputs, factor| {
                symbols.extend(outputs.iter().map(|output| output.convert::<T>().scale(factor)));
            })?;
            (frames, left) = (&frames[len * inputs..], left - len);
        }
        Ok(())
    }

    /// Takes one sample of the only input.
    #[inline]
    pub fn step(&mut self, sample: T) -> Result<Option<T>> {
        let (symbol, phase) = self.context.shape.locate(self.position as i64);
        if let Some(value) = self.front_end.pass(sample)
            && let Some(output) = self.engine.run_alone(&self.context, (symbol, phase), value)
        {
            self.front_end.inputs[0].agc.recent.record(&[sample], false);
            self.position += 1;
            if output.is_some() && symbol as usize % BLOCK == BLOCK - 1 {
                self.end_block(symbol + 1)?;
            }
            return Ok(output.map(|output| output.convert::<T>().scale(Real::of(self.scale))));
        }
        let mut symbol = None;
        self.take_one(sample, &mut symbol).map(|()| symbol)
    }

    #[inline(never)]
    fn end_block(&mut self, now: i64) -> Result<()> {
        let outcome = self.engine.end_block(&self.context, now);
        outcome.and_then(|()| self.review_if_due(now)).map_err(|_| self.diverged())
    }

    #[inline(always)]
    fn review_if_due(&mut self, now: i64) -> Result<()> {
        if now % WINDOW as i64 == 0 { self.review(now) } else { Ok(()) }
    }

    #[inline(never)]
    fn take_one(&mut self, sample: T, symbol: &mut Option<T>) -> Result<()> {
        self.take(&[sample], 1, |outputs, factor| {
            *symbol = outputs.first().map(|output| output.convert::<T>().scale(factor))
        })
    }

    /// Takes `len` frames that do not cross the end of a window. `emit` gets their outputs, and the factor on those.
    #[inline(always)]
    fn take(&mut self, frames: &[T], len: usize, emit: impl FnOnce(&[E::Value], T::Real)) -> Result<()> {
        let (position, first) = (self.position, self.now());
        self.position += len as u64;
        let now = self.now();
        self.front_end.take(frames, len, &mut self.conditioned);
        let factor = Real::of(self.scale);
        let outputs = &mut self.outputs[..(now - first) as usize * self.context.shape.streams];
        let mut outcome = self.engine.run(&self.context, position, &mut self.conditioned, outputs);
        if outcome.is_ok() {
            emit(outputs, factor);
            if now > first {
                outcome = self.review_if_due(now);
            }
        }
        outcome.map_err(|_| self.diverged())
    }

    #[cold]
    fn diverged(&mut self) -> Error {
        let sample = self.position - 1;
        self.reset();
        Error::Diverged { sample }
    }

    pub fn train(&mut self, symbols: &[T]) -> Result<()> {
        check::all_finite("the training sequence", symbols)?;
        self.set_training(symbols, self.scale.recip(), self.now())?;
        let fixed = self.context.streams.iter_mut().filter(|status| status.alignment != Alignment::Free);
        fixed.for_each(|status| status.alignment = Alignment::Held);
        Ok(())
    }

    /// Looks for `symbols`, which `to_unit` brings to unit power, from the symbol `start` on.
    pub fn set_training<Symbol: Sample>(
        &mut self,
        symbols: &[Symbol],
        to_unit: f64,
        start: i64,
    ) -> Result<&mut Training> {
        let Shape { inputs, streams, samples_per_symbol, .. } = self.context.shape;
        check::length("the training sequence", symbols.len(), symbols.len() / streams * streams)?;
        let stream = |stream: usize| match streams {
            1 => parts(symbols.iter(), to_unit),
            _ => parts(symbols.iter().skip(stream).step_by(streams), to_unit),
        };
        let training = Training::new((0..streams).map(stream).collect(), [inputs, samples_per_symbol], start)?;
        Ok(self.context.training.insert(training))
    }

    pub fn training_delay(&self, stream: usize) -> Option<i64> {
        let holds = matches!(self.context.streams[stream].alignment, Alignment::Fitting | Alignment::Trained);
        self.context.training.as_ref()?.delay().filter(|_| holds)
    }

    pub fn snr_db(&self, stream: usize) -> f64 {
        let (slicer, axes) = (&self.context.slicer, if T::IS_COMPLEX { 2.0 } else { 1.0 });
        -10.0 * f64::from(axes * self.engine.detector(stream).noise_variance(slicer)).log10()
    }

    pub fn carrier_offset(&self, stream: usize) -> f64 {
        -f64::from(self.engine.detector(stream).pll.frequency)
    }

    pub fn reset(&mut self) {
        let context = &mut self.context;
        (self.position, context.level, context.is_frozen) = (0, Level::Silent, false);
        self.front_end.reset();
        context.training.iter_mut().for_each(Training::reset);
        context.streams.fill(Status::default());
        self.engine.reset(context);
        for (status, taps) in context.streams.iter_mut().zip(&self.given_taps) {
            if let Some(taps) = taps {
                let presumed = (taps.largest() / self.scale).min(f64::MAX);
                self.front_end.inputs.iter_mut().for_each(|input| input.agc.presume(presumed));
                status.alignment = Alignment::Held;
            }
        }
        self.restart_taps();
    }
}

/// The real parts and the imaginary ones of `symbols` times `scale`.
fn parts<'a, T: Sample>(symbols: impl Iterator<Item = &'a T> + Clone, scale: f64) -> [Vec<f32>; 2] {
    let scaled = |part: T::Real| (part * T::Real::of(scale)).as_f64() as f32;
    [symbols.clone().map(|symbol| scaled(symbol.re())).collect(), symbols.map(|symbol| scaled(symbol.im())).collect()]
}
