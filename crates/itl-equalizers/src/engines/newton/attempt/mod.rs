//! What a search does: the long work of a task, a little at a time.

mod cost;
mod phases;
mod seeds;
mod verdict;

use super::history::History;
use super::layout::{Layout, STRIDE, Weights};
use super::stream::{Stream, largest_mean};
use super::task::{Pass, Phase, Start, Task, Work};
use super::tracker::{Tools, Tracker};
use super::whitener::{Estimator, Freedom, LONGEST, Scope};
use crate::block::{BLOCK, Block};
use crate::engines::Context;
use crate::stages::detector::Rule;
use crate::stages::{WINDOW, carrier};

/// The most symbols for which the whitener of a short filter is kept.
const REFRESH: i64 = 8192;

/// A task under way, with all that it works on.
pub struct Attempt<'a> {
    pub context: &'a mut Context,
    pub layout: &'a Layout,
    pub history: &'a History,
    pub scratch: &'a mut Weights,
    pub streams: &'a mut [Stream],
    pub candidate: &'a mut Tracker,
    pub estimator: &'a mut Estimator,
    pub outputs: &'a mut [Block],
    pub previous: &'a mut Option<usize>,
    pub task: Task,
    pub now: i64,
    /// The work done since the last window.
    pub spent: usize,
}

impl Attempt<'_> {
    /// Works until `credit` is spent. Returns the task unless it has ended.
    pub fn run(&mut self, credit: usize) -> Option<Task> {
        // The history has moved on while the task waited.
        let oldest = self.now - self.layout.memory as i64;
        self.task.origin =
            self.task.origin.max(if matches!(self.task.start, Start::Training(_)) { oldest } else { i64::MIN });
        self.task.position = self.task.position.max(oldest);
        // A verdict must come before the stream moves on again.
        while self.spent < credit
            || self.task.work == Work::None && matches!(self.task.phase, Phase::Judge | Phase::Adopt)
        {
            match self.task.work {
                Work::None => {
                    self.candidate.forget_gradient();
                    (self.task.work, self.task.phase) = self.enter(self.task.phase)?;
                }
                Work::Whiten(freedom) => match self.estimator.step(self.layout) {
                    Some(work) => self.spent += work,
                    None => self.share_whitener(freedom),
                },
                Work::Backward(pass, until) if self.task.position <= until.max(oldest) => {
                    self.task.work = Work::Forward(Pass { memory: 2.0 * pass.memory, ..pass });
                    self.candidate.detector.fresh_blocks = 0;
                }
                Work::Backward(pass, _) => {
                    self.task.position -= STRIDE as i64;
                    self.run_stride(pass, self.task.position, -1.0);
                }
                Work::Forward(pass) => {
                    let end = if pass.rule == Rule::Known { self.known_end() } else { self.now };
                    if self.task.position < end {
                        self.run_stride(pass, self.task.position, 1.0);
                        self.task.position += STRIDE as i64;
                    }
                    if self.task.position >= end {
                        self.task.work = Work::None;
                    }
                }
            }
        }
        Some(self.task)
    }

    /// The symbol up to which the training has arrived. Beyond it, known symbols alone could not hold the carrier.
    fn known_end(&self) -> i64 {
        let training = self.context.training.as_ref();
        let end = training.and_then(|training| Some(training.delay()? + training.len() as i64)).unwrap_or(self.now);
        ((end | (STRIDE as i64 - 1)) + 1).max(self.task.origin + WINDOW as i64).min(self.now)
    }

    fn run_stride(&mut self, pass: Pass, start: i64, direction: f32) {
        let Context { slicer, training, .. } = &*self.context;
        let training = training.as_ref().filter(|_| matches!(self.task.start, Start::Training(_)));
        let mut tools = Tools { layout: self.layout, slicer, history: self.history, scratch: self.scratch };
        let blocks = if direction > 0.0 { [start, start + BLOCK as i64] } else { [start + BLOCK as i64, start] };
        for symbol in blocks {
            let known = training.and_then(|training| training.block(self.task.stream, symbol));
            let outputs = self.candidate.filter(
                &tools,
                symbol,
                known.as_ref(),
                (if pass.has_feedback { BLOCK } else { 0 }, direction < 0.0),
            );
            self.candidate.score(&mut tools, &outputs, known.as_ref(), pass.rule, (direction * BLOCK as f32, false));
        }
        self.candidate.memory = pass.memory;
        self.candidate.adapt(&mut tools, &self.estimator.whitener, start, largest_mean(slicer, pass.rule));
        self.spent += self.layout.stride_work();
    }

    /// Starts on a whitener, unless the last will do.
    fn whiten(&mut self, freedom: Freedom) -> Work {
        let scope = Scope { end: self.task.position, symbols: self.task.symbols().min(LONGEST), freedom };
        let will_do = |last: Scope| {
            let is_recent = last.end - last.symbols as i64 >= self.task.origin && scope.end - last.end < REFRESH / 2;
            last.freedom == freedom && freedom != Freedom::All && 3 * last.symbols >= 2 * scope.symbols && is_recent
        };
        if self.estimator.done(self.layout).is_some_and(will_do) {
            return Work::None;
        }
        let tools =
            Tools { layout: self.layout, slicer: &self.context.slicer, history: self.history, scratch: self.scratch };
        self.spent += self.estimator.begin(self.candidate.rails(&tools), scope);
        Work::Whiten(freedom)
    }

    /// Gives a finished whitener to the live streams that it suits.
    fn share_whitener(&mut self, freedom: Freedom) {
        for (index, Stream { whitener, schedule, tracker, .. }) in self.streams.iter_mut().enumerate() {
            let uses_feedback = self.layout.shape.feedback_taps > 0 && tracker.detector.is_open();
            let is_own = index == self.task.stream && self.task.phase == Phase::Refreshed;
            if is_own || freedom == Freedom::Forward && !uses_feedback {
                whitener.copy_from(&self.estimator.whitener);
                // An estimate costs the cube of the taps, so a long filter's lasts longer by their square.
                let lifetime = (self.now - schedule.origin).clamp(4 * WINDOW as i64, REFRESH);
                schedule.next_refresh = self.now + lifetime * self.layout.strides_per_step().pow(2) as i64;
            }
        }
        self.task.work = Work::None;
    }

    /// Writes the outputs before the task's position, of the live taps or else of the candidate. Returns their blocks.
    fn filter_last(&mut self, is_live: bool) -> usize {
        let blocks = (self.task.symbols() / BLOCK).min(self.outputs.len());
        let tools =
            Tools { layout: self.layout, slicer: &self.context.slicer, history: self.history, scratch: self.scratch };
        let tracker = if is_live { &mut self.streams[self.task.stream].tracker } else { &mut *self.candidate };
        for (block, symbol) in
            self.outputs[..blocks].iter_mut().zip((self.task.position - (blocks * BLOCK) as i64..).step_by(BLOCK))
        {
            *block = tracker.filter(&tools, symbol, None, (0, false)).unturned;
        }
        self.spent += blocks * self.layout.stride_work() / 4;
        blocks
    }

    /// Returns the clarity of the carrier's line.
    fn find_carrier(&mut self) -> f64 {
        if !self.layout.is_complex && self.layout.shape.inputs == 1 {
            return 0.0;
        }
        let blocks = self.filter_last(false);
        let Context { slicer, finder, training, .. } = &mut *self.context;
        let training = training.as_ref().filter(|_| matches!(self.task.start, Start::Training(_)));
        let known =
            |symbol: i64| training.and_then(|training| training.block(self.task.stream, symbol)).unwrap_or_default();
        let (pll, outputs) = (&mut self.candidate.detector.pll, (&self.outputs[..blocks], self.task.position));
        let found = carrier::search((slicer, finder), pll, outputs, training.map(|_| &known as _));
        if self.layout.is_complex {
            *pll = found.pll;
        }
        self.spent += cost::CARRIER_SEARCH * finder.samples.len();
        found.clarity
    }
}
