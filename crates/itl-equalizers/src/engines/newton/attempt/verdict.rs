//! Whether a candidate takes the place of the live taps.

use super::Attempt;
use crate::engines::Alignment;
use crate::engines::newton::stream::Stream;
use crate::engines::newton::task::{LONG_CLOSED, Phase, Start, Work};
use crate::stages::detector::opening;
use crate::stages::lock::{Lock, are_aligned, are_one_stream, is_white, looks_like_data};
use crate::stages::negentropy::contrast;

/// How much wider a candidate's eye must be than the live one: if it keeps the delay and the rotation, and if not.
const MARGINS: [f32; 2] = [0.01, 0.05];
/// The negentropy, in nats for each unknown and symbol, that fitting alone can add. It adds 1 on average.
const OVERFIT: f32 = 2.5;
/// The symbols for each unknown from which that is so little that any gain at the same delay is taken.
const AMPLE_SYMBOLS: f32 = 32.0;

/// Attempts start a third of the link's age apart, so that each has new symbols, but at most this many symbols.
const LONGEST_PERIOD: i64 = 1024;
/// The most symbols between two attempts on a link that stays closed, and on what seems to be noise alone.
const RESTS: [i64; 2] = [4096, 24576];

impl Attempt<'_> {
    /// The ripple that fitting alone can raise.
    pub(super) fn chance_ripple(&self) -> f32 {
        (0.6 * self.layout.unknowns() as f32 / self.task.symbols() as f32).sqrt()
    }

    /// Whether the candidate is better than the live taps, by more than fitting these very symbols explains.
    pub(super) fn is_better(&mut self) -> bool {
        let (slicer, status) = (&self.context.slicer, self.context.streams[self.task.stream]);
        let (live, candidate) = (&self.streams[self.task.stream].tracker.detector, &self.candidate.detector);
        let is_taken = |(index, other): (usize, &Stream)| {
            let is_in_use = other.tracker.detector.is_open() && !self.context.streams[index].lock.is_false();
            index != self.task.stream
                && is_in_use
                && are_one_stream(slicer, [candidate, &other.tracker.detector], self.now)
        };
        if self.streams.iter().enumerate().any(is_taken) {
            return false;
        }
        *self.previous = Some(self.task.stream);
        let is_aligned = are_aligned(slicer, [live, candidate], self.now);
        // Taps that were right stay so through a stretch of data that is not random.
        let is_proven = || status.alignment != Alignment::Free && are_one_stream(slicer, [live, candidate], self.now);
        let (opening, standing) = (
            candidate.opening(),
            if status.lock.is_false() && !is_proven() { 0.0 } else { live.latest_opening(self.now) },
        );
        let (unknowns, symbols) = (self.layout.unknowns() as f32, self.task.symbols() as f32);
        // Fitted errors are too small by the share `unknowns / symbols`, and the next ones too large by as much.
        // A search among several minima fits half as much again.
        let honest = opening - 1.5 * opening * (1.0 - opening * opening) * unknowns / symbols;
        if honest > opening::ACQUIRED || standing >= opening::OPEN {
            let is_data = looks_like_data(slicer, candidate, self.now, false);
            *self.previous = self.previous.filter(|_| is_data);
            return is_data && honest > standing + MARGINS[usize::from(!is_aligned && !self.is_exploring())];
        }
        if live.has_ripple() || candidate.ripple > self.chance_ripple() {
            let least = if is_aligned { live.ripple + 0.01 } else { 1.5 * live.ripple + 0.02 };
            return candidate.ripple > least.max(self.chance_ripple()) && is_white(slicer, candidate, self.now);
        }
        let [live, fitted] = [true, false].map(|is_live| {
            let blocks = self.filter_last(is_live);
            contrast(self.outputs[..blocks].iter(), self.layout.is_complex).max(0.0).powi(2) / 2.0
        });
        let chance = OVERFIT * unknowns / symbols;
        let is_clear =
            fitted > live + chance || is_aligned && symbols >= AMPLE_SYMBOLS * unknowns && fitted > live.max(chance);
        is_clear && is_white(&self.context.slicer, &self.candidate.detector, self.now)
    }

    pub(super) fn adopt(&mut self) {
        let (stream, status) = (&mut self.streams[self.task.stream], &mut self.context.streams[self.task.stream]);
        let is_aligned =
            are_aligned(&self.context.slicer, [&stream.tracker.detector, &self.candidate.detector], self.now);
        stream.tracker.copy_from(self.candidate);
        stream.whitener.copy_from(&self.estimator.whitener);

        if let Start::Training(_) = self.task.start {
            let is_new = status.alignment != Alignment::Trained;
            (status.alignment, stream.schedule.training_tap) = (Alignment::Trained, None);
            if !is_new && is_aligned {
                return;
            }
            status.origin = self.task.origin;
        } else if !is_aligned && status.alignment != Alignment::Free {
            (status.alignment, status.slips) = (Alignment::Held, status.slips.saturating_add(1));
        }
        stream.tracker.detector.distrust();
        status.lock = Lock::Searching;
    }

    pub(super) fn end(&mut self, has_improved: bool) -> Option<(Work, Phase)> {
        let schedule = &mut self.streams[self.task.stream].schedule;
        if !matches!(self.task.start, Start::Training(_)) {
            // A link that will not lock must not take all the time there is.
            let (age, took) = (self.now - schedule.origin, self.now - self.task.began);
            let is_noise = schedule.onset.has_seen_only_noise() && self.task.start != Start::Factors;
            let rest = if age > LONG_CLOSED { if is_noise { RESTS[1] } else { (4 * took).min(RESTS[0]) } } else { 0 };
            schedule.next_attempt = (self.now + rest).max(self.task.began + (age / 3).min(LONGEST_PERIOD));
            (schedule.attempts, schedule.has_improved) =
                (schedule.attempts.saturating_add(1) % (1 << 30), has_improved);
        }
        None
    }
}
