//! Lock: Page's cumulative sum over the spans' evidence, which gives the stretches that held a signal.

use std::ops::Range;

/// The evidence that makes a lock, in nats. Noise gets there once in `exp` of this many tries.
const LOCK: f32 = 24.0;
/// The evidence that a span of noise gets from having its gain, its noise and its phase fitted, in nats.
const OVERFIT: f32 = 2.0;
/// The evidence against a lock that ends it, in nats.
const LOSS: f32 = 6.0;
/// What counts against a span in which nothing was tracked, in nats a symbol. A gap of 48 symbols ends a lock.
const UNTRACKED: f32 = 0.125;
/// How many symbols are checked for being of the right constellation. An old stretch is checked on a quarter of its symbols.
pub const CHECKED: i64 = 1024;
/// The fewest symbols between two bursts. A slip leaves fewer: a few cells of 16 around it.
pub const SHORTEST_GAP: u64 = 150;

/// A stretch of symbols that was received without a slip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interval {
    /// Its first symbol, counted from the start of the output.
    pub start: u64,
    /// The symbol after its last.
    pub end: u64,
    /// The input sample at its first symbol.
    pub start_sample: u64,
    /// The input sample at the symbol after its last.
    pub end_sample: u64,
    /// The power of the symbols over that of their noise, in dB: `Es / N0` unless they are real.
    pub snr_db: f64,
    /// The mean baud, in the unit of the sample rate.
    pub baud: f64,
    /// The mean carrier, in the unit of the sample rate.
    pub carrier: f64,
    /// Whether it starts so soon after the last stretch that they are one signal, which may have slipped or turned
    /// between them. A new burst has a longer gap before it.
    pub follows_slip: bool,
}

/// What was measured on some symbols.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Measured {
    pub symbols: Range<i64>,
    pub samples: Range<f64>,
    /// The noise's power over the signal's.
    pub noise: f64,
    pub baud: f64,
    pub carrier: f64,
    pub follows_slip: bool,
}

impl Measured {
    fn len(&self) -> i64 {
        self.symbols.end - self.symbols.start
    }

    /// Takes in `later`, and whatever lies between.
    fn extend(&mut self, later: &Self) {
        let share = later.len() as f64 / (self.len() + later.len()).max(1) as f64;
        self.noise += share * (later.noise - self.noise);
        self.baud += share * (later.baud - self.baud);
        self.carrier += share * (later.carrier - self.carrier);
        (self.symbols.end, self.samples.end) = (later.symbols.end, later.samples.end);
    }

    fn interval(&self) -> Interval {
        Interval {
            start: self.symbols.start as u64,
            end: self.symbols.end as u64,
            start_sample: self.samples.start.round() as u64,
            end_sample: self.samples.end.round() as u64,
            snr_db: -10.0 * self.noise.max(1e-12).log10(),
            baud: self.baud,
            carrier: self.carrier,
            follows_slip: self.follows_slip,
        }
    }
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Lock {
    #[default]
    Searching,
    /// Evidence is building up.
    Acquiring { stretch: Measured, evidence: f32 },
    /// `doubt` is the evidence against the symbols after the stretch, and `checked` where it last passed the check.
    Locked { stretch: Measured, doubt: f32, checked: i64 },
}

impl Lock {
    /// The stretch that is locked now, as far as it has come.
    pub fn current(&self) -> Option<Interval> {
        if let Self::Locked { stretch, .. } = self { Some(stretch.interval()) } else { None }
    }

    /// Ends any stretch.
    pub fn close(&mut self, intervals: &mut Vec<Interval>) {
        intervals.extend(std::mem::take(self).current());
    }

    /// Takes a span with its log-likelihood ratio against noise, or none if nothing was tracked in it.
    /// `is_right` tells whether the latest symbols are of the constellation, and a lock takes `fewest` symbols.
    pub fn add(
        &mut self,
        span: &Measured,
        evidence: Option<f32>,
        (is_right, fewest): (impl Fn() -> bool, i64),
        intervals: &mut Vec<Interval>,
    ) {
        let gain = evidence.map_or(-UNTRACKED * span.len() as f32, |evidence| evidence - OVERFIT);
        if matches!(self, Self::Searching) {
            *self = Self::Acquiring {
                stretch: Measured { symbols: span.symbols.start..span.symbols.start, ..span.clone() },
                evidence: 0.0,
            };
        }
        match self {
            Self::Searching => {}
            Self::Acquiring { stretch, evidence } => {
                stretch.extend(span);
                *evidence = (*evidence + gain).min(2.0 * LOCK);
                let is_due = *evidence > LOCK && gain > 0.0 && stretch.len() >= fewest;
                if is_due && is_right() {
                    *self = Self::Locked { stretch: stretch.clone(), doubt: 0.0, checked: span.symbols.end };
                } else if *evidence <= 0.0 || is_due && stretch.len() >= CHECKED {
                    *self = Self::Searching;
                }
            }
            Self::Locked { stretch, doubt, checked } => {
                *doubt = (*doubt - gain).max(0.0);
                // The first checks had few symbols to go by, so a young stretch is checked at each span.
                let (is_young, unchecked) = (stretch.len() < CHECKED + fewest, span.symbols.end - *checked);
                if *doubt > LOSS {
                    self.close(intervals);
                } else if *doubt > 0.0 {
                } else if !is_young && unchecked < 4 * CHECKED {
                    stretch.extend(span);
                } else if is_right() {
                    stretch.extend(span);
                    *checked = span.symbols.end;
                } else if is_young {
                    *self = Self::Acquiring { stretch: stretch.clone(), evidence: LOCK };
                } else if unchecked > 5 * CHECKED {
                    self.close(intervals);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stretches of spans of 256 symbols with this evidence.
    fn stretches(evidence: &[Option<f32>], is_right: bool) -> Vec<Range<u64>> {
        let (mut lock, mut intervals) = (Lock::Searching, Vec::new());
        for (start, &evidence) in (0..).step_by(256).zip(evidence) {
            let span = Measured { symbols: start..start + 256, ..Default::default() };
            lock.add(&span, evidence, (|| is_right, 32), &mut intervals);
        }
        lock.close(&mut intervals);
        intervals.iter().map(|interval| interval.start..interval.end).collect()
    }

    #[test]
    fn weak_evidence_adds_up_and_a_gap_ends_the_stretch() {
        let (weak, noise) = (Some(9.0), Some(0.5));
        let evidence = [noise, weak, weak, weak, weak, noise, weak, None, Some(500.0), noise];
        assert_eq!(stretches(&evidence, true), [256..1792, 2048..2304]);
        assert_eq!(stretches(&evidence, false), []);
    }
}
