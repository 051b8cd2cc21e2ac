//! What the stages do between two windows.

use super::Chain;
use crate::engines::{Alignment, Context, Engine, Past, Status};
use crate::stages::agc::Level;
use crate::stages::detector::{KEPT, Rule, opening};
use crate::stages::front_end::Conditioned;
use crate::stages::lock::{Lock, are_one_stream, looks_like_data};
use crate::stages::notch::SEARCHED_WINDOWS;
use crate::stages::{WINDOW, carrier};
use itl_core::{Result, Sample};

/// The symbols between two searches for a carrier or a tone while the eye stays closed.
const CARRIER_PERIOD: i64 = 512;
const TONE_PERIOD: i64 = 2048;
/// The symbols for which a line may open the eye, as a preamble does, before it counts as interference.
const LONGEST_PREAMBLE: i64 = 4096;

impl<T: Sample, E: Engine> Chain<T, E> {
    /// Takes stock at the end of a window, stage by stage.
    #[inline(never)]
    pub(super) fn review(&mut self, now: i64) -> Result<()> {
        let stale = self.review_level(now)?;
        self.review_training(now)?;
        for stream in 0..self.context.shape.streams {
            self.review_carrier(stream, now, stale > 0);
            self.review_lock(stream, now);
        }
        if self.engine.is_adrift(&self.context, now) {
            self.restart_taps();
        }
        self.engine.review(&mut self.context, now);
        Ok(())
    }

    /// Returns how many windows were read again.
    fn review_level(&mut self, now: i64) -> Result<usize> {
        let (streams, searched) = (&self.context.streams, (SEARCHED_WINDOWS * WINDOW) as i64);
        let age = now - streams[0].origin;
        let is_closed = |(stream, status): (usize, &Status)| match status.lock {
            Lock::False(_) => age > LONGEST_PREAMBLE,
            _ => self.engine.detector(stream).narrowest_opening() < opening::UNPROVEN,
        };
        let is_due = age == searched || age == 3 * searched || age > searched && age % TONE_PERIOD == 0;
        let seeks_tones = self.has_notch
            && (is_due || self.context.level == Level::Jumped)
            && streams.iter().enumerate().all(is_closed);
        let may_try = !streams.iter().any(|status| status.lock.is_locked());
        let (level, stale) = self.front_end.review(may_try, seeks_tones, &mut self.context.finder);

        self.context.level = level;
        for (stream, status) in self.context.streams.iter_mut().enumerate() {
            match level {
                Level::Silent => status.origin = now,
                Level::First | Level::Jumped => status.origin = now - ((stale - 1) * WINDOW) as i64,
                _ => continue,
            }
            if level == Level::Jumped {
                self.engine.detector_mut(stream).distrust();
            }
        }
        if level == Level::First && self.given_taps.iter().any(Option::is_some) {
            // They were loaded for a gain that was only presumed.
            self.restart_taps();
        }
        if stale > 0 {
            self.with_past(|engine, context, past| engine.reread(context, now, past, stale))?;
        }
        Ok(stale)
    }

    fn review_training(&mut self, now: i64) -> Result<()> {
        self.listen(1);
        let main_tap = self.engine.main_tap(&self.context);
        let Context { training: Some(training), level, is_frozen, .. } = &mut self.context else { return Ok(()) };
        let may_fit = !*is_frozen && !matches!(level, Level::Silent | Level::Doubtful);
        let former = training.delay();
        let Some(tap) = may_fit.then(|| training.settle(now, main_tap)).flatten() else { return Ok(()) };
        let is_moved = training.delay() != former;
        for status in
            self.context.streams.iter_mut().filter(|status| is_moved || status.alignment != Alignment::Trained)
        {
            status.alignment = Alignment::Fitting;
        }
        self.with_past(|engine, context, past| engine.fit(context, now, past, tap))
    }

    /// Shows the window of this `age` to the search for the training, if one is under way.
    pub fn listen(&mut self, age: usize) {
        let end = (self.now() / WINDOW as i64 + 1 - age as i64) * WINDOW as i64;
        if let Some(training) = self.context.training.as_mut().filter(|training| !training.is_found()) {
            (0..)
                .zip(&self.front_end.inputs)
                .for_each(|(index, input)| training.listen(index, input.agc.recent.past(age)));
            training.correlate(end);
        }
    }

    /// Looks for a carrier that the PLL has missed: early in a new signal, and then from time to time.
    fn review_carrier(&mut self, stream: usize, now: i64, is_new: bool) {
        let (context, detector) = (&mut self.context, self.engine.detector_mut(stream));
        let is_due = is_new || [KEPT / 4, KEPT / 2].contains(&detector.fresh_blocks) || now % CARRIER_PERIOD == 0;
        let is_guided = context.training.as_ref().is_some_and(|training| training.covers(now));
        let is_wanted = context.tracks_carrier
            && !is_guided
            && (is_new || detector.rule(&context.slicer, false) != Rule::Ripple)
            && detector.narrowest_opening() < opening::KEEP_LOCK;
        if is_due && is_wanted && context.level != Level::Silent && detector.fresh_blocks > 0 {
            carrier::retune((&context.slicer, &mut context.finder), detector, now, detector.fresh_blocks);
        }
        let is_suspect = match context.streams[stream].lock {
            Lock::Searching => now % CARRIER_PERIOD == 0 && detector.is_open(),
            Lock::Verifying(due) => now >= due,
            Lock::Locked(due) | Lock::False(due) => now >= due && detector.opening() < opening::WIDE,
        };
        let may_turn = context.tracks_carrier && !is_guided && context.slicer.is_irregular();
        if is_suspect && may_turn && carrier::straighten(&context.slicer, detector, now) {
            detector.distrust();
        }
    }

    fn review_lock(&mut self, stream: usize, now: i64) {
        let (Context { slicer, streams, .. }, detector) = (&self.context, self.engine.detector(stream));
        let old = streams[stream];
        // Of two outputs on one stream, the one that locked first keeps it.
        let is_a_copy = |other: usize| {
            let has_priority = streams[other].lock.is_locked() && (other < stream || !old.lock.is_locked());
            has_priority && are_one_stream(slicer, [detector, self.engine.detector(other)], now)
        };
        let is_data =
            || looks_like_data(slicer, detector, now, old.lock.is_locked()) && !(0..streams.len()).any(is_a_copy);
        let must_wait =
            old.alignment == Alignment::Free && self.engine.is_improving(stream, now) && !self.context.is_frozen;
        let lock = if must_wait { Lock::Searching } else { old.lock.next(detector, now, is_data) };

        let status = &mut self.context.streams[stream];
        status.lock = lock;
        match (old.lock.is_locked(), lock.is_locked()) {
            (true, false) => {
                (status.slips, status.origin) = (old.slips.saturating_add(1), old.origin.max(now - WINDOW as i64))
            }
            (false, true) => {
                status.alignment = if old.alignment == Alignment::Free { Alignment::Held } else { old.alignment };
                self.engine.detector_mut(stream).has_jumped = false;
            }
            _ => {}
        }
    }

    /// Lets `act` work on the engine with the windows that the front end remembers.
    pub fn with_past<R>(&mut self, act: impl FnOnce(&mut E, &mut Context, Past<E::Value>) -> R) -> R {
        let recall = |age: usize, buffer: &mut Conditioned<E::Value>| self.front_end.recall(age, buffer);
        let windows = self.front_end.inputs[0].agc.recent.windows() - 1;
        act(&mut self.engine, &mut self.context, Past { windows, buffer: &mut self.conditioned, recall: &recall })
    }
}
