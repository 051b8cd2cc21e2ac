//! What a span tells of the lock, the carrier and the training's place.

use super::{Output, Upstream};
use crate::receiver::reception::Reception;
use crate::receiver::stages::selector::{Candidate, Path};
use crate::receiver::stages::stretches::{CHECKED, Lock, Measured, SHORTEST_GAP};
use std::ops::Range;

/// The fewest symbols that are locked. A blind equalizer needs [`CHECKED`], since it can fit any constellation for a while.
const FEWEST: i64 = 32;

impl Output {
    /// Takes the `chosen` symbols of `span`, among which those of `slip` may hold one.
    pub(super) fn judge(
        &mut self,
        upstream: &Upstream,
        span: &Range<i64>,
        (chosen, slip): (&Candidate, Option<Range<i64>>),
        reception: &mut Reception,
    ) {
        let Upstream { design, fitter, engine, branch, synchronizer, .. } = *upstream;
        let carriers = self.statuses(span).map(|(_, status)| status.carrier.frequency);
        let tracked = carriers.clone().sum::<f64>() / carriers.count() as f64;
        let (found, origin) = (self.preamble.as_ref().and_then(|preamble| preamble.first), self.origin);
        let (frequency, training_delay, is_raw) = match self.selector.path {
            Path::Direct => (tracked, found, false),
            Path::Equalized { lag, .. } => {
                let is_certain = self.statuses(span).all(|(_, status)| status.carrier.is_certain);
                let frequency = match (branch.is_raw(), is_certain) {
                    (true, _) => engine.carrier_offset(),
                    (false, true) => tracked,
                    (false, false) => branch.frequency + engine.carrier_offset(),
                };
                (frequency, branch.training_delay(engine).map(|delay| delay - lag), branch.is_raw())
            }
        };
        let offset = frequency - design.keying_turn();
        if origin.frame == 0 {
            self.training_delay = training_delay.or(found).or(self.training_delay);
        }

        let (before, after) =
            slip.as_ref().map_or((span.clone(), 0..0), |slip| (span.start..slip.start, slip.end..span.end));
        for (part, is_after_slip) in [(before, false), (after, slip.is_some())] {
            if is_after_slip {
                self.last_end = self.lock.current().map(|stretch| stretch.end).or(self.last_end);
                self.lock.close(&mut reception.intervals);
            }
            if part.is_empty() {
                continue;
            }
            let [start, end] = [part.start, part.end]
                .map(|symbol| synchronizer.time(symbol) * design.grid_samples() + origin.frame as f64);
            let (len, rate) = ((part.end - part.start) as f64, design.config.sample_rate);
            let baud = if is_raw { design.config.baud } else { len / (end - start) * rate };
            let measured = Measured {
                symbols: origin.symbol + part.start..origin.symbol + part.end,
                samples: start..end,
                noise: chosen.noise.into(),
                baud,
                carrier: design.config.carrier + offset * baud,
                follows_slip: self
                    .last_end
                    .is_some_and(|end| ((origin.symbol + part.start) as u64) < end + SHORTEST_GAP),
            };
            let evidence = chosen.evidence.map(|evidence| evidence * len as f32 / chosen.symbols().len() as f32);
            let steady = self.steady_since.max(span.end - CHECKED).min(part.start);
            let is_right = || fitter.is_right(self.given.slice(steady, (part.end - steady) as usize));
            let is_blind = self.selector.path != Path::Direct && self.training_delay.is_none();
            let fewest = if is_blind { CHECKED } else { FEWEST };
            let count = reception.intervals.len();
            self.lock.add(&measured, evidence, (is_right, fewest), &mut reception.intervals);
            self.last_end = reception.intervals.get(count).map(|ended| ended.end).or(self.last_end);
        }
        let is_locked = matches!(self.lock, Lock::Locked { .. });
        if is_locked {
            self.carrier_offset = offset;
        }
        self.selector.review(chosen, is_locked);
    }
}
