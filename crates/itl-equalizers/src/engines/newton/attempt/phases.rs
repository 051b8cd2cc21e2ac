//! The order of a task's phases.

use super::{Attempt, cost};
use crate::engines::newton::layout::STRIDE;
use crate::engines::newton::task::{Pass, Phase, Start, Work};
use crate::engines::newton::whitener::Freedom;
use crate::stages::detector::{Rule, opening};
use crate::stages::{WINDOW, carrier};

/// The taps' memory as a share of a pass: short while a rule has far to go, and longer to average its noise away.
pub(super) const COARSE: f32 = 0.125;
const FINE: f32 = 0.25;

/// The known symbols that training runs through, in two to four round trips.
const TRAINING_SYMBOLS: usize = 1024;

/// The symbols for each unknown from which a ripple shows. Its passes' memory is a share of as many.
const RIPPLE_SYMBOLS: usize = 48;

/// The symbols for each unknown from which taps that leave no line of the carrier are bad ones.
const LINE_SYMBOLS: usize = 24;

impl Attempt<'_> {
    /// Does what `phase` starts with. Returns its work and the phase after it, unless the task has ended.
    pub(super) fn enter(&mut self, phase: Phase) -> Option<(Work, Phase)> {
        let (layout, slicer, detector) = (self.layout, &self.context.slicer, &self.candidate.detector);
        let (has_axes, is_real, has_feedback) = (slicer.has_axes(), slicer.is_real, layout.shape.feedback_taps > 0);
        let (blind, narrowest) = (if has_axes { Rule::Axes } else { Rule::Modulus }, detector.narrowest_opening());
        let shows_ripple = detector.has_ripple() && detector.ripple > self.chance_ripple();
        let is_narrow = slicer.has_ripple() && detector.opening() < opening::ACQUIRED;
        let is_long = self.task.symbols() >= RIPPLE_SYMBOLS * layout.unknowns();
        let needs_no_line =
            is_real || layout.shape.widely_linear || self.task.symbols() < LINE_SYMBOLS * layout.unknowns();
        let ties = layout.shape.widely_linear && self.least_shift() == 1;
        let is_too_old = self.task.position - (self.task.symbols() as i64) < self.now - layout.memory as i64;
        if (self.task.symbols() < WINDOW || is_too_old) && !matches!(phase, Phase::Judge | Phase::Adopt) {
            // The history has moved on while the task waited.
            self.task.position = self.now;
        }
        self.spent += layout.stride_work();
        Some(match phase {
            Phase::Whiten => (self.whiten(Freedom::Forward), Phase::Seed),
            Phase::Seed => self.seed(),
            Phase::Factor(factors, choice, best) => return self.try_factor(factors, choice, best),
            Phase::Tie if narrowest >= opening::ACQUIRED || shows_ripple => (Work::None, Phase::Decisions),
            Phase::Tie if ties => {
                layout.tie(&mut self.candidate.taps);
                (self.whiten(Freedom::Tied), Phase::Modulus)
            }
            // Two real signals in quadrature have a steadier modulus than one, so PAM needs its carrier first.
            Phase::Tie | Phase::Modulus if is_real => {
                self.find_carrier();
                (self.round_trip(Rule::Axes, COARSE), Phase::Axes)
            }
            Phase::Tie | Phase::Modulus => (self.round_trip(Rule::Modulus, COARSE), Phase::Axes),
            Phase::Axes => {
                self.centre();
                self.deflate();
                match has_axes && (self.find_carrier() > carrier::CLEAR || needs_no_line) {
                    true => (self.round_trip(Rule::Axes, FINE), Phase::Untie),
                    false => (self.round_trip(Rule::Modulus, FINE), Phase::Carrier),
                }
            }
            // Without a carrier the other rules would only spoil the taps for the next attempt.
            Phase::Carrier => match self.find_carrier() > carrier::CLEAR || needs_no_line || !has_axes {
                true if has_axes => (self.round_trip(Rule::Axes, FINE), Phase::Untie),
                true => (Work::None, Phase::Untie),
                false => (Work::None, Phase::Judge),
            },
            Phase::Untie => (if ties { self.whiten(Freedom::Forward) } else { Work::None }, Phase::Decisions),
            Phase::Decisions => {
                self.centre();
                (
                    self.round_trip(if is_narrow && is_long { Rule::Ripple } else { Rule::Decisions }, COARSE),
                    Phase::Polish,
                )
            }
            Phase::Polish => {
                let rule = match detector.opening() >= opening::OPEN - 0.02 {
                    _ if is_narrow && (shows_ripple || self.task.start == Start::Factors) => Rule::Ripple,
                    true => Rule::Decisions,
                    false => blind,
                };
                if slicer.is_irregular() && layout.is_complex && rule == Rule::Decisions {
                    carrier::straighten(slicer, &mut self.candidate.detector, self.task.position);
                    self.spent += cost::STRAIGHTENING;
                }
                self.centre();
                let may_split = layout.shape.widely_linear && has_axes && !self.task.is_split;
                (self.round_trip(rule, FINE), if may_split { Phase::Split(0) } else { Phase::Judge })
            }
            Phase::Split(0) if narrowest >= opening::OPEN => (Work::None, Phase::Judge),
            Phase::Split(trips) => {
                self.task.is_split = true;
                (self.round_trip(Rule::Axes, COARSE), if trips == 0 { Phase::Split(1) } else { Phase::Decisions })
            }
            Phase::Judge | Phase::Adopt if self.task.position < self.now => {
                let is_lost = phase == Phase::Judge && !detector.is_open() && !detector.has_ripple() && !is_real;
                let rule = if is_lost { Rule::Modulus } else { detector.rule(slicer, phase == Phase::Adopt) };
                (
                    Work::Forward(Pass { rule, memory: self.candidate.memory, has_feedback: phase == Phase::Adopt }),
                    phase,
                )
            }
            Phase::Judge if !self.is_better() => return self.end(false),
            Phase::Judge if has_feedback => (self.trip_with_feedback(Rule::Decisions), Phase::WhitenFeedback(None)),
            Phase::Train(done) => {
                // Half of the round trips go by the known symbols alone, and half by decisions too.
                let half = (TRAINING_SYMBOLS / self.task.symbols()).clamp(2, 4) as u8 + u8::from(has_feedback);
                let next = if done >= 2 * half - 1 { None } else { Some(done + 1) };
                let work = self.trip_with_feedback(if done < half { Rule::Known } else { Rule::Decisions });
                (
                    work,
                    if has_feedback && done % half == 0 {
                        Phase::WhitenFeedback(next)
                    } else {
                        next.map_or(Phase::Adopt, Phase::Train)
                    },
                )
            }
            Phase::WhitenFeedback(next) => (self.whiten(Freedom::All), next.map_or(Phase::Adopt, Phase::Train)),
            Phase::Judge | Phase::Adopt => {
                self.adopt();
                return self.end(true);
            }
            Phase::Refreshed if self.now < self.streams[self.task.stream].schedule.next_refresh => return None,
            Phase::Refreshed => {
                let live = &self.streams[self.task.stream].tracker;
                self.candidate.decisions.copy_from(&live.decisions);
                let freedom = if has_feedback && live.detector.is_open() { Freedom::All } else { Freedom::Forward };
                self.estimator.reset();
                (self.whiten(freedom), Phase::Refreshed)
            }
        })
    }

    /// A round trip whose taps average over `share` of its symbols on the way out, and twice that on the way back.
    pub(super) fn round_trip(&self, rule: Rule, share: f32) -> Work {
        let (symbols, shortest) = (self.task.symbols(), (3 * self.layout.unknowns() + STRIDE) as f32);
        let memory = (share * symbols as f32).max(shortest * 0.75);
        // The ripple's slope is only as steep as it is high, so it takes larger steps.
        let longest =
            if rule == Rule::Ripple { share * (RIPPLE_SYMBOLS * self.layout.unknowns()) as f32 } else { memory };
        let pass = Pass { rule, memory: memory.min(longest), has_feedback: false };
        Work::Backward(pass, self.task.position - symbols as i64)
    }

    fn trip_with_feedback(&self, rule: Rule) -> Work {
        match self.round_trip(rule, FINE) {
            Work::Backward(pass, until) => Work::Backward(Pass { has_feedback: true, ..pass }, until),
            work => work,
        }
    }
}
