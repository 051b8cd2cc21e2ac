//! The default engine: Newton steps on blocks, for any numbers of inputs and streams.
//!
//! Each stream's live taps track its channel by decisions. A [`Search`] finds taps for the streams that have none.

mod attempt;
mod factors;
mod history;
mod inversion;
mod layout;
#[cfg(feature = "serde")]
pub mod saved;
mod search;
mod shifts;
mod stream;
mod task;
mod tracker;
mod whitener;

use super::{Context, Engine, Past, ScaledTaps, Shape};
use crate::block::{BLOCK, Block, point};
use crate::stages::detector::{Detector, opening};
use crate::stages::front_end::Conditioned;
use crate::stages::negentropy::contrast;
use crate::stages::slicer::Slicer;
use crate::stages::{WINDOW, carrier};
use crate::taps::Taps;
use history::History;
use itl_core::{Complex32, Complex64, Result, vectorized};
use layout::{Layout, Weights};
use search::Search;
use stream::{Schedule, Stream};
use tracker::Tools;

/// The symbols of a new signal for which lock waits while each attempt is better than the last, and the same
/// with a narrow eye.
const PATIENCE: [i64; 2] = [2048, 6144];
/// The symbols of one look for a signal that comes at the level of the noise.
const LOOK: usize = 512;

#[derive(Clone, Debug)]
pub struct Newton {
    layout: Layout,
    history: History,
    streams: Vec<Stream>,
    search: Search,
    scratch: Weights,
}

impl Newton {
    pub fn new(shape: Shape, slicer: &Slicer) -> Self {
        // The blind costs' own noise must average out to less than the distance between points.
        let is_demanding = slicer.margin < 0.2 && slicer.has_rings()
            || slicer.modulus > 1.5 && !slicer.is_real
            || shape.inputs * shape.taps > 64;
        let layout = Layout::new(shape, slicer.is_complex, if is_demanding { 16384 } else { 4096 });
        let mut streams = vec![Stream::new(&layout, slicer); shape.streams];
        (0..).zip(&mut streams).for_each(|(input, stream)| stream.tracker.set_spike(&layout, input, shape.taps / 2));
        let (history, search) = (History::new(&layout), Search::new(&layout, slicer));
        Self { history, streams, search, scratch: layout.zero_weights(), layout }
    }

    /// The most samples that a search for the carrier gives to the finder.
    pub fn line_samples(&self) -> usize {
        search::judged_symbols(&self.layout) / carrier::GROUP
    }

    /// Spreads the search so that calls of `symbols` symbols take an even time.
    pub fn set_call_length(&mut self, symbols: usize) {
        self.search.set_call_length(symbols);
    }

    /// Writes the last `windows` windows, and what there is of the one under way, into the history.
    fn rewrite(&mut self, now: i64, past: &mut Past<Complex32>, windows: usize) {
        for age in 0..=windows {
            let start = now - now % WINDOW as i64 - (age * WINDOW) as i64;
            write(
                &mut self.history,
                &self.layout,
                start * self.layout.shape.samples_per_symbol as i64,
                past.window(age),
            );
        }
    }
}

#[inline(never)]
fn write(history: &mut History, layout: &Layout, position: i64, samples: &mut Conditioned<Complex32>) {
    match samples.len {
        0..BLOCK => history.write(layout, position, samples),
        _ => vectorized!(_ => history.write(layout, position, samples)),
    }
}

impl Engine for Newton {
    type Value = Complex32;

    fn run(
        &mut self,
        context: &Context,
        position: u64,
        samples: &mut Conditioned<Complex32>,
        outputs: &mut [Complex32],
    ) -> Result<()> {
        let Self { layout, history, streams, scratch, .. } = self;
        write(history, layout, position as i64, samples);
        let (count, mut tools) = (streams.len(), Tools { layout, slicer: &context.slicer, history, scratch });
        let (mut symbol, mut outputs) = (layout.shape.locate(position as i64).0, outputs);
        while !outputs.is_empty() {
            let (first, written) = (symbol as usize % BLOCK, outputs.len());
            let lanes = BLOCK.min(first + if count == 1 { written } else { written / count });
            let frames;
            (frames, outputs) = outputs.split_at_mut((lanes - first) * count);
            for (index, stream) in streams.iter_mut().enumerate() {
                let block = stream.run(&mut tools, (context, index), symbol - first as i64, lanes);
                match count {
                    1 => frames.iter_mut().zip(first..BLOCK).for_each(|(output, lane)| *output = point(&block, lane)),
                    _ => (first..lanes).for_each(|lane| frames[(lane - first) * count + index] = point(&block, lane)),
                }
            }
            symbol += (lanes - first) as i64;
        }
        Ok(())
    }

    fn run_alone(&mut self, context: &Context, place: (i64, usize), sample: Complex32) -> Option<Option<Complex32>> {
        let Self { layout, history, streams, scratch, .. } = self;
        let stream = streams.first().filter(|stream| stream.has_lone_outputs(layout, &context.streams[0]))?;
        // The general way scores a block as it ends.
        (place.0 as usize % BLOCK < BLOCK - 1).then_some(())?;
        history.write_one(layout, place, sample);
        let tools = Tools { layout, slicer: &context.slicer, history, scratch };
        Some((place.1 == layout.shape.samples_per_symbol - 1).then(|| stream.tracker.filter_one(&tools, place.0)))
    }

    fn reread(&mut self, context: &Context, now: i64, mut past: Past<Complex32>, windows: usize) -> Result<()> {
        self.rewrite(now, &mut past, windows);
        let tools =
            Tools { layout: &self.layout, slicer: &context.slicer, history: &self.history, scratch: &mut self.scratch };
        for Stream { tracker, .. } in &mut self.streams {
            tracker.detector.fresh_blocks = 0;
            for symbol in (now - ((windows - 1) * WINDOW) as i64..now).step_by(BLOCK) {
                let outputs = tracker.filter(&tools, symbol, None, (BLOCK, false));
                tracker.detector.keep(symbol, &outputs.unturned, &outputs.turned);
            }
        }
        Ok(())
    }

    fn fit(&mut self, _: &mut Context, _: i64, _: Past<Complex32>, tap: usize) -> Result<()> {
        self.search.cancel();
        self.streams.iter_mut().for_each(|stream| stream.schedule.training_tap = Some(tap));
        Ok(())
    }

    fn review(&mut self, context: &mut Context, now: i64) {
        self.history.planes.make_room(now);
        for (input, (Stream { tracker, schedule, .. }, status)) in
            self.streams.iter_mut().zip(&mut context.streams).enumerate()
        {
            tracker.decisions.make_room(now);
            if now % LOOK as i64 == 0 && now - status.origin >= LOOK as i64 && !tracker.detector.is_open() {
                let samples: [Block; LOOK / BLOCK] = self.history.last(&self.layout, input, now);
                if schedule.onset.has_come(contrast(samples.iter(), self.layout.is_complex), LOOK) {
                    status.origin = now - LOOK as i64;
                }
            }
            if schedule.origin != status.origin {
                *schedule =
                    Schedule { origin: status.origin, training_tap: schedule.training_tap, ..Schedule::default() };
            }
        }
        self.search.work(context, (&self.layout, &self.history, &mut self.scratch), &mut self.streams, now);
    }

    fn is_improving(&self, stream: usize, now: i64) -> bool {
        let Stream { tracker, schedule, .. } = &self.streams[stream];
        let opening = tracker.detector.latest_opening(now);
        schedule.has_improved
            && opening < opening::WIDE
            && now - schedule.origin < PATIENCE[usize::from(opening < opening::NARROW)]
    }

    fn detector(&self, stream: usize) -> &Detector {
        &self.streams[stream].tracker.detector
    }

    fn detector_mut(&mut self, stream: usize) -> &mut Detector {
        &mut self.streams[stream].tracker.detector
    }

    fn taps(&self, stream: usize, now: i64) -> Taps<Complex64> {
        self.streams[stream].taps(&self.layout, now)
    }

    fn set_taps(&mut self, stream: usize, now: i64, taps: Option<ScaledTaps>) -> Result<()> {
        match taps {
            Some(taps) => self.streams[stream].set_taps((&self.layout, &mut self.scratch), now, taps)?,
            None => self.streams[stream].tracker.set_spike(&self.layout, stream, self.layout.shape.taps / 2),
        }
        self.search.cancel();
        Ok(())
    }

    fn reset(&mut self, context: &Context) {
        self.history.reset(&self.layout, 0);
        self.search.reset(&self.layout, 0);
        for (input, stream) in self.streams.iter_mut().enumerate() {
            stream.tracker.set_spike(&self.layout, input, self.layout.shape.taps / 2);
            stream.tracker.decisions.reset(&self.layout, 0);
            stream.whitener.reset();
            (stream.tracker.detector, stream.schedule, stream.refinement) =
                (Detector::new(&context.slicer, 0), Schedule::default(), 0.0);
        }
    }
}
