//! Gain control and impulse blanking, ahead of the taps.
//!
//! The gain stays constant while the level stays near 1, since any jitter in it would be noise in the output. It
//! changes only between windows, and only by factors that scale exactly with the input.

use crate::block::BLOCK;
use itl_core::{Complex64, Real, Sample, vectorized};

/// The symbols over which the level is measured.
pub const WINDOW: usize = 64;
/// How many windows in a row must be off for the level to have jumped. Anything shorter is a burst.
const PATIENCE: usize = 4;
/// The windows that a jump makes stale: those that were off, and the one in which it began.
pub const STALE_WINDOWS: usize = PATIENCE + 1;
/// The ratio of powers from which a window is off.
const JUMP: f64 = 2.5;
/// The gain follows a drifting level only as far as keeps it within this factor of 1.
const SLACK: f64 = 2.0;

/// What the last window showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The expected level.
    Steady,
    /// Another level, for too short a time to believe it.
    Doubtful,
    /// Zeros or missing samples.
    Silent,
    /// A new level. The gain has changed, and [`STALE_WINDOWS`] are worth reading again.
    Jumped,
    /// The first level, of which the same holds.
    First,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct FrontEnd<T: Sample> {
    /// A ring of whole windows of raw samples, with zero for a missing one.
    recent: Vec<T>,
    next: usize,
    /// The samples in a window.
    window: usize,
    /// Zero until there has been a signal.
    gain: f64,
    /// The gain before the last jump, to which the end of a long burst returns exactly.
    former_gain: f64,
    /// Whether the gain was measured, rather than presumed.
    is_measured: bool,
    /// The mean power after the gain, without impulses.
    level: f64,
    /// The share of samples that no signal could have caused.
    impulse_rate: f64,
    /// The power after the gain above which a sample is blanked.
    limit: f64,
    /// Windows in a row that were too loud (positive) or too quiet (negative).
    windows_off: i8,
}

impl<T: Sample> FrontEnd<T> {
    /// The ratio to the level that a Gaussian signal exceeds once in ten million samples.
    const BEYOND_SIGNAL: f64 = if T::IS_COMPLEX { 16.0 } else { 28.0 };

    /// A front end that remembers `windows` windows.
    pub fn new(samples_per_symbol: usize, windows: usize) -> Self {
        let window = WINDOW * samples_per_symbol;
        Self::starting(vec![T::ZERO; window * windows], window)
    }

    fn starting(recent: Vec<T>, window: usize) -> Self {
        let (gain, former_gain, limit) = (0.0, 0.0, -1.0);
        Self {
            recent,
            next: 0,
            window,
            gain,
            former_gain,
            is_measured: false,
            level: 1.0,
            impulse_rate: 0.0,
            limit,
            windows_off: 0,
        }
    }

    pub fn reset(&mut self) {
        self.recent.fill(T::ZERO);
        *self = Self::starting(std::mem::take(&mut self.recent), self.window);
    }

    pub fn gain(&self) -> f64 {
        self.gain
    }

    pub fn is_measured(&self) -> bool {
        self.is_measured
    }

    /// Lets samples pass at `gain` until the first window has been measured.
    pub fn presume(&mut self, gain: f64) {
        (self.gain, self.limit) = (gain, Self::BEYOND_SIGNAL * SLACK);
    }

    /// `sample` after the gain, or `None` for an impulse or a missing sample.
    #[inline(always)]
    pub fn condition<Output: Sample>(&self, sample: T) -> Option<Output> {
        let scaled = sample.scale(Real::of(self.gain));
        let power = scaled.norm_sqr();
        // Far below the signal lie the subnormal numbers, which are slow.
        (power <= Real::of(self.limit)).then_some(if power > Real::of(1e-16) { scaled.convert() } else { Output::ZERO })
    }

    /// Conditions `samples` into `conditioned`, times `scale` and with zeros for blanks. Returns whether all passed.
    #[inline]
    pub fn condition_all<Output: Sample>(&self, samples: &[T], scale: f64, conditioned: &mut [Output]) -> bool {
        let (scale, mut blanks) = (Real::of(scale), 0u32);
        vectorized!(_ => for (slot, &sample) in conditioned.iter_mut().zip(samples) {
            let passed = self.condition::<Output>(sample);
            *slot = passed.unwrap_or_default().scale(scale);
            blanks += u32::from(passed.is_none());
        });
        blanks == 0
    }

    /// The samples that are remembered.
    pub fn capacity(&self) -> usize {
        self.recent.len()
    }

    /// The last `count` samples, oldest first, as the present gain conditions them.
    pub fn again<Output: Sample>(&self, count: usize) -> impl Iterator<Item = Option<Output>> {
        self.last(count).map(|sample| self.condition(sample).filter(|_| sample != T::ZERO))
    }

    fn last(&self, count: usize) -> impl DoubleEndedIterator<Item = T> {
        let (newer, older) = self.recent.split_at(self.next);
        let older = &older[older.len() - count.saturating_sub(newer.len())..];
        older.iter().chain(&newer[newer.len().saturating_sub(count)..]).copied()
    }

    /// Takes note of `samples`, which must not cross the end of a window. If they reach it, tells what it showed.
    #[inline(always)]
    pub fn record(&mut self, samples: &[T]) -> Option<Level> {
        for (kept, &sample) in self.recent[self.next..].iter_mut().zip(samples) {
            *kept = if sample.has_finite_parts() { sample } else { T::ZERO };
        }
        self.next += samples.len();
        if samples.is_empty() || !self.next.is_multiple_of(self.window) {
            return None;
        }
        let tally = vectorized!(_ => self.tally());
        self.next %= self.recent.len();
        Some(self.judge(tally))
    }

    /// Over the last window: the samples that are present, those of them that passed, those beyond any signal, and
    /// the power of those that passed.
    #[inline(always)]
    fn tally(&self) -> [f64; 4] {
        let [gain, limit, most] = [self.gain, self.limit, Self::BEYOND_SIGNAL * self.level].map(T::Real::of);
        let mut sums = [[T::Real::ZERO; BLOCK]; 4];
        for samples in self.recent[self.next - self.window..self.next].as_chunks::<BLOCK>().0 {
            for (lane, sample) in samples.iter().enumerate() {
                let power = sample.scale(gain).norm_sqr();
                let is_present = (sample.re() != T::Real::ZERO) | (sample.im() != T::Real::ZERO);
                let count = |holds: bool| if holds { T::Real::ONE } else { T::Real::ZERO };
                sums[0][lane] += count(is_present);
                sums[1][lane] += count(is_present & (power <= limit));
                sums[2][lane] += count(power > most);
                sums[3][lane] += if power <= limit { power } else { T::Real::ZERO };
            }
        }
        sums.map(|sums| sums.into_iter().sum::<T::Real>().as_f64())
    }

    fn judge(&mut self, [present, passed, beyond, energy]: [f64; 4]) -> Level {
        if present < WINDOW as f64 / 3.0 {
            return Level::Silent;
        }
        let power = energy / passed;
        if !self.is_measured || passed < present / 3.0 || power > JUMP * self.level {
            self.windows_off = self.windows_off.max(0) + 1;
        } else if power < self.level / JUMP {
            self.windows_off = self.windows_off.min(0) - 1;
        } else {
            self.windows_off = 0;
            self.impulse_rate += (beyond / present - self.impulse_rate) / 64.0;
            let level = self.level + (power - self.level) / 16.0;
            self.level = level.clamp(1.0 / SLACK, SLACK);
            self.gain = (self.gain * (self.level / level).sqrt()).min(f64::MAX);
            self.set_limit();
            return Level::Steady;
        }
        if self.is_measured && usize::from(self.windows_off.unsigned_abs()) < PATIENCE {
            return Level::Doubtful;
        }
        self.windows_off = 0;
        self.jump()
    }

    /// Blanking a true sample costs errors too, so the limit comes down only as impulses prove common.
    fn set_limit(&mut self) {
        if self.impulse_rate < 1e-9 {
            self.impulse_rate = 0.0;
        }
        let share = if self.impulse_rate == 0.0 { 1.0 } else { (1.5 - self.impulse_rate.ln()) / 16.0 };
        self.limit = share.clamp(0.35, 1.0) * Self::BEYOND_SIGNAL * self.level;
    }

    /// Measures the level afresh, whatever the old gain was.
    #[cold]
    fn jump(&mut self) -> Level {
        let samples = self.window * if self.is_measured { PATIENCE - 1 } else { 1 };
        let present = || self.last(samples).filter(|&sample| sample != T::ZERO);
        let (mut sizes, mut count) = ([0.0; WINDOW], 0);
        for (size, sample) in sizes.iter_mut().zip(present().rev()) {
            (*size, count) = (sample.re().as_f64().abs().max(sample.im().as_f64().abs()), count + 1);
        }
        // The upper quartile ignores impulses, and squares are safe once it is divided out.
        let typical = *sizes[..count].select_nth_unstable_by(count * 3 / 4, f64::total_cmp).1;
        let powers = present().map(|sample| sample.convert::<Complex64>().unscale(typical).norm_sqr());
        let (energy, kept) =
            powers.filter(|&power| power <= 9.0).fold((0.0, 0.0), |(energy, kept), power| (energy + power, kept + 1.0));
        // The taps are made for the level as it was, so the new gain restores it.
        let gain = f64::sqrt(self.level * kept / energy) / typical;
        if !T::Real::of(16.0 * gain).has_finite_parts() || T::Real::of(gain) == T::Real::ZERO {
            return Level::Silent;
        }
        let is_a_return = (0.87..1.15).contains(&(self.former_gain / gain));
        let gain = if is_a_return { self.former_gain } else { gain };
        self.former_gain = if self.is_measured { self.gain } else { 0.0 };
        self.gain = gain;
        self.set_limit();
        if std::mem::replace(&mut self.is_measured, true) { Level::Jumped } else { Level::First }
    }

    /// Whether a saved front end has the shape of `fresh`, and stands `position` samples into the stream.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self, position: u64) -> bool {
        (self.recent.len(), self.window) == (fresh.recent.len(), fresh.window)
            && self.next as u64 == position % self.recent.len() as u64
            && self.recent.iter().all(|sample| sample.has_finite_parts())
            && [self.gain, self.former_gain].iter().all(|gain| (0.0..=f64::MAX).contains(gain))
            && (1.0 / SLACK..=SLACK).contains(&self.level)
            && (0.0..=1.0).contains(&self.impulse_rate)
            && self.limit <= Self::BEYOND_SIGNAL * SLACK
            && usize::from(self.windows_off.unsigned_abs()) < PATIENCE
    }
}
