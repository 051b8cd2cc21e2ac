//! A candidate's first taps, and the moves that keep it centred and apart from the other streams.

use super::{Attempt, cost, phases::COARSE};
use crate::block::BLOCK;
use crate::engines::Alignment;
use crate::engines::newton::factors::Factors;
use crate::engines::newton::layout::Weights;
use crate::engines::newton::shifts::{deflate, imbalance, shift};
use crate::engines::newton::stream::{Stream, largest_mean};
use crate::engines::newton::task::{Phase, Start, Task, Work};
use crate::stages::carrier;
use crate::stages::detector::{Detector, Rule, opening};
use crate::stages::negentropy::contrast;
use itl_core::dsp::dot;

/// The ratio of energies below which taps are spare: on few symbols, as a rule, and while another delay is sought.
/// With more, chance moves the taps of a channel that has no tails.
const SPARE: [f32; 3] = [0.2, 0.4, 0.8];
/// The white noise that impulses add to the input, over the share of blanked samples. It is not known, so attempts
/// take these in turn.
const IMPULSE_NOISE: [f64; 3] = [2.0, 4.5, 0.5];
/// The log-likelihood ratio against Gaussian outputs from which a channel is pursued even without a clear line.
const PROMISING: f32 = 30.0;
/// The attempts after which open taps count as in use, so that their delay is kept.
const SETTLED_ATTEMPTS: u32 = 5;
/// The symbols for each unknown below which the taps' tails are mostly noise.
const ROUGH_SYMBOLS: usize = 12;

impl Attempt<'_> {
    pub(super) fn seed(&mut self) -> (Work, Phase) {
        let (layout, Task { stream, start, .. }) = (self.layout, self.task);
        self.task.position = if let Start::Training(_) = start { self.known_end() } else { self.now };
        *self.previous = None;
        match start {
            Start::Live => self.candidate.copy_from(&self.streams[stream].tracker),
            Start::Previous => self.candidate.detector.openings = [0.5; 2],
            Start::Spike | Start::Training(_) => self.seed_spike(),
            Start::Factors => {
                self.seed_spike();
                let symbols = ((self.now - self.task.origin) as usize).min(layout.memory);
                self.spent += cost::AUTOCORRELATION * symbols + cost::FACTOR;
                let noise = IMPULSE_NOISE[self.streams[stream].schedule.attempts as usize % IMPULSE_NOISE.len()];
                let factors = Factors::estimate(layout, self.history, (self.now, symbols), noise);
                return (Work::None, Phase::Factor(factors, 0, (0, 0.0)));
            }
        }
        if let Start::Training(_) = start {
            self.candidate.detector.expect_large_errors();
            return (Work::None, Phase::Train(0));
        }
        for axis in &mut self.candidate.taps {
            axis[..layout.size]
                .chunks_exact_mut(layout.half)
                .for_each(|part| part[layout.constant_tap() + 1..].fill(0.0));
        }
        self.deflate();
        self.candidate.limit_mean(layout, &self.estimator.whitener, largest_mean(&self.context.slicer, Rule::Modulus));
        (if self.least_shift() > 1 { self.round_trip(Rule::Decisions, COARSE) } else { Work::None }, Phase::Tie)
    }

    /// Tries one channel by the clarity of the carrier's line that its inverse leaves, or else goes on with the best.
    pub(super) fn try_factor(&mut self, factors: Factors, choice: u8, best: (u8, f32)) -> Option<(Work, Phase)> {
        let is_done = choice >= factors.len();
        factors.inverse(if is_done { best.0 } else { choice }, self.layout, &mut self.candidate.taps);
        self.spent += cost::FACTOR;
        let (line, blocks) = (self.find_carrier() as f32, (self.task.symbols() / BLOCK).min(self.outputs.len()));
        // Both terms are log-likelihood ratios against Gaussian outputs.
        let clarity =
            line + contrast(self.outputs[..blocks].iter(), true).max(0.0).powi(2) * (blocks * BLOCK / 2) as f32;
        if is_done {
            return if line > carrier::CLEAR as f32 + 2.0 || clarity > PROMISING {
                Some((Work::None, Phase::Decisions))
            } else {
                self.end(false)
            };
        }
        Some((Work::None, Phase::Factor(factors, choice + 1, if clarity > best.1 { (choice, clarity) } else { best })))
    }

    /// Starts from the spike on the input that shows most of the training, or has most left after the other streams.
    fn seed_spike(&mut self) {
        let (shape, attempts) = (self.layout.shape, self.streams[self.task.stream].schedule.attempts as usize);
        let tap = match self.task.start {
            Start::Training(tap) => tap,
            _ => shape.taps / 2 + attempts / 2 % shape.samples_per_symbol,
        };
        let mut merit = |input: usize| {
            self.candidate.set_spike(self.layout, input, tap);
            self.candidate.detector = Detector::new(&self.context.slicer, self.task.position);
            match self.task.start {
                Start::Training(_) => self.find_carrier(),
                // The last factor lets inputs that are alike take turns.
                _ => f64::from(self.deflate()) * if input == attempts / 2 % shape.inputs { 1.2 } else { 1.0 },
            }
        };
        let merits = (0..shape.inputs).map(|input| (merit(input), input));
        let (_, best) = merits.fold((-1.0, 0), |best, next| if next.0 > best.0 { next } else { best });
        if best + 1 < shape.inputs {
            merit(best);
        }
    }

    /// Takes the other streams out of the candidate, and brings it to unit power. Returns its power before.
    pub(super) fn deflate(&mut self) -> f32 {
        let (layout, taps) = (self.layout, &mut self.candidate.taps);
        if layout.shape.inputs == 1 {
            return 1.0;
        }
        let power_of = |taps: &Weights, sums: &mut Weights| {
            self.estimator.correlations_with(layout, taps, sums);
            dot(&taps[0][..layout.size], &sums[0]) + dot(&taps[1][..layout.size], &sums[1])
        };
        let others =
            self.streams.iter().zip(&self.context.streams).enumerate().filter(|(index, _)| *index != self.task.stream);
        for (_, (other, _)) in
            others.filter(|(_, (other, status))| other.tracker.detector.is_open() && !status.lock.is_false())
        {
            let power = power_of(&other.tracker.taps, self.scratch) / if layout.is_complex { 2.0 } else { 1.0 };
            power_of(taps, self.scratch);
            deflate(layout, taps, self.scratch, &other.tracker.taps, power.max(0.1));
            if layout.is_tied {
                // Tied steps could never take back a difference between the axes.
                layout.tie(taps);
            }
            self.spent += cost::DEFLATION * layout.size * layout.reach;
        }
        let power = power_of(taps, self.scratch);
        let scale = power.max(1e-3).sqrt().recip();
        taps.iter_mut().flatten().for_each(|tap| *tap = if (*tap * scale).abs() < 1e4 { *tap * scale } else { 0.0 });
        power
    }

    /// Whether the live taps are so new, and their eye so narrow, that another delay is worth trying.
    pub(super) fn is_exploring(&self) -> bool {
        let is_free = self.context.streams[self.task.stream].alignment == Alignment::Free;
        let Stream { tracker, schedule, .. } = &self.streams[self.task.stream];
        is_free && schedule.has_improved && tracker.detector.latest_opening(self.now) < opening::NARROW
    }

    /// The least shift of the taps that is worth a change of the delay.
    pub(super) fn least_shift(&self) -> usize {
        let Stream { tracker, schedule, .. } = &self.streams[self.task.stream];
        // First taps that already give good symbols keep their delay, as taps that have long been in use do.
        let is_good = schedule.attempts == 0 && tracker.detector.latest_opening(self.now) > opening::LOCK;
        let is_in_use = schedule.attempts >= SETTLED_ATTEMPTS && tracker.detector.is_open();
        match (self.task.start, self.context.streams[self.task.stream].alignment) {
            (Start::Live, alignment) if alignment == Alignment::Trained || is_good => usize::MAX,
            (Start::Live, alignment) if alignment == Alignment::Held || is_in_use => 2 + self.layout.reach / 8,
            _ => 1,
        }
    }

    /// Slides the taps until both of their tails fit.
    pub(super) fn centre(&mut self) {
        let is_rough = self.task.symbols() < ROUGH_SYMBOLS * self.layout.unknowns();
        let spare = SPARE[if is_rough { 0 } else { 1 + usize::from(self.is_exploring()) }];
        let symbols = imbalance(self.layout, &self.candidate.taps, spare);
        if symbols.unsigned_abs() >= self.least_shift() {
            shift(self.layout, &mut self.candidate.taps, symbols);
            self.candidate.detector.pll.advance(symbols as i64);
        }
    }
}
