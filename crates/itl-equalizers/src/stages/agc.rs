//! Automatic gain control (AGC) and impulse blanking, ahead of the taps.
//!
//! The gain stays constant while the level stays near 1, since any jitter in it would be noise in the output. It
//! changes only between windows, and only by factors that scale exactly with the input.

use super::WINDOW;
use super::recent::Recent;
use crate::block::BLOCK;
use itl_core::dsp::Packed;
use itl_core::dsp::simd::{Select, Simd, SimdBase, Vector};
use itl_core::{Complex64, Real, Sample, compiled_once, vectorized};
use std::hint::select_unpredictable;

/// How many windows in a row must be off for the level to have jumped. Anything shorter is a burst of noise.
const JUMP_WINDOWS: usize = 4;
/// The windows that a jump makes stale: those that were off, and the one in which it began.
pub const STALE_WINDOWS: usize = JUMP_WINDOWS + 1;
/// The ratio of powers from which a window is off: 4 dB, five deviations of a window of real Gaussian samples.
const JUMP: f64 = 2.5;
/// The gain follows a drifting level only as far as keeps it within this factor of 1.
pub const SLACK: f64 = 2.0;
/// The windows over which the level and the share of impulses are averaged.
const LEVEL_MEMORY: f64 = 16.0;
const IMPULSE_MEMORY: f64 = 64.0;
/// A new gain within this factor of the one before the last jump is that one again: four deviations of its measurement.
const RETURN: f64 = 1.15;

/// What a window showed, from the least eventful to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Level {
    /// Zeros or missing samples.
    Silent,
    /// The expected level.
    Steady,
    /// Another level, for too short a time to believe it.
    Doubtful,
    /// The same, with a gain for it on trial.
    Tried,
    /// A new level, to which the gain has changed.
    Jumped,
    /// The first level.
    First,
}

impl Level {
    /// Whether the taps may learn from the samples that follow.
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Silent | Self::Doubtful | Self::Tried)
    }
}

/// All that the AGC knows but the samples themselves.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Gain {
    /// The gain for the settled level. Zero until there has been a signal.
    pub settled: f64,
    /// The gain in use, which differs while a doubtful level is being tried.
    pub applied: f64,
    /// The gain before the last jump, to which the end of a long burst returns exactly.
    pub former: f64,
    /// Whether the gain was measured, rather than presumed.
    pub is_measured: bool,
    /// The mean power after the gain, without impulses.
    pub level: f64,
    /// The share of samples that no signal could have caused.
    pub impulse_rate: f64,
    /// Windows in a row that were too loud (positive) or too quiet (negative).
    pub windows_off: i8,
}

impl Default for Gain {
    fn default() -> Self {
        Self {
            settled: 0.0,
            applied: 0.0,
            former: 0.0,
            is_measured: false,
            level: 1.0,
            impulse_rate: 0.0,
            windows_off: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Agc<T: Sample> {
    pub recent: Recent<T>,
    gain: Gain,
    /// The power after the gain above which a sample is blanked.
    limit: f64,
}

impl<T: Sample> Agc<T> {
    /// The ratio to the level that a Gaussian signal exceeds once in ten million samples.
    const BEYOND_SIGNAL: f64 = if T::IS_COMPLEX { 16.0 } else { 28.0 };

    /// An AGC that remembers `windows` windows.
    pub fn new(samples_per_symbol: usize, windows: usize) -> Self {
        Self { recent: Recent::new(WINDOW * samples_per_symbol, windows), gain: Gain::default(), limit: -1.0 }
    }

    pub fn reset(&mut self) {
        self.recent.clear();
        self.set_gain(Gain::default());
    }

    pub fn gain(&self) -> Gain {
        self.gain
    }

    pub fn set_gain(&mut self, gain: Gain) {
        // Blanking a true sample costs errors too, so the limit comes down only as impulses prove common.
        let share =
            if gain.impulse_rate == 0.0 { 1.0 } else { ((1.5 - gain.impulse_rate.ln()) / 16.0).clamp(0.35, 1.0) };
        let level = if gain.is_measured { gain.level } else { SLACK };
        (self.gain, self.limit) = (gain, if gain.applied > 0.0 { share * Self::BEYOND_SIGNAL * level } else { -1.0 });
    }

    /// Lets samples pass at `gain` until the first window has been measured.
    pub fn presume(&mut self, gain: f64) {
        if !self.gain.is_measured {
            self.set_gain(Gain { settled: gain, applied: gain, ..self.gain });
        }
    }

    /// `sample` times the gain, unless it is an impulse or missing.
    #[inline(always)]
    pub fn pass<Output: Sample>(&self, sample: T) -> Option<Output> {
        let (output, passes) = blanked(sample, [self.gain.applied, self.limit].map(Real::of));
        passes.then_some(output)
    }

    /// Writes each of `samples` as [`Self::pass`] gives it, or else NaN. Returns whether any is NaN.
    #[inline(always)]
    pub fn condition<Output: Sample>(&self, samples: &[T], conditioned: &mut [Output]) -> bool {
        #[inline(always)]
        fn condition<T: Sample, Output: Sample>(samples: &[T], bounds: [T::Real; 2], slots: &mut [Output]) -> bool {
            let mut blanks = 0u32;
            for (slot, &sample) in slots.iter_mut().zip(samples) {
                let (output, passes) = blanked(sample, bounds);
                (*slot, blanks) = (output, blanks + u32::from(!passes));
            }
            blanks > 0
        }
        let bounds = [self.gain.applied, self.limit].map(Real::of);
        match (conditioned, samples) {
            (slots @ [_], [_]) => condition(samples, bounds, slots),
            (slots, _) => vectorized!(_ => condition(samples, bounds, slots)),
        }
    }

    /// Judges the window that has just ended. Returns too how many windows the gain in use has made stale.
    ///
    /// With `may_try`, a doubtful level gets its gain at once, so that a burst of symbols loses few of them.
    pub fn review(&mut self, may_try: bool) -> (Level, usize) {
        compiled_once!(Agc::judge, <T: Sample> fn(&mut Agc<T>, bool) -> (Level, usize))(self, may_try)
    }

    fn judge(&mut self, may_try: bool) -> (Level, usize) {
        let [present, passed, beyond, energy] = vectorized!(simd => self.tally(simd));
        let (mut gain, power) = (self.gain, energy / passed);
        let tried = if gain.applied == gain.settled { 0 } else { STALE_WINDOWS };
        if present < WINDOW as f64 / 3.0 {
            self.set_gain(Gain { applied: gain.settled, ..gain });
            return (Level::Silent, tried);
        }
        if !gain.is_measured || passed < present / 3.0 || power > JUMP * gain.level {
            gain.windows_off = gain.windows_off.max(0) + 1;
        } else if power < gain.level / JUMP {
            gain.windows_off = gain.windows_off.min(0) - 1;
        } else {
            let rate = gain.impulse_rate + (beyond / present - gain.impulse_rate) / IMPULSE_MEMORY;
            let drifted = gain.level + (power - gain.level) / LEVEL_MEMORY;
            let level = drifted.clamp(1.0 / SLACK, SLACK);
            let settled = (gain.settled * (level / drifted).sqrt()).min(f64::MAX);
            let impulse_rate = if rate < 1e-9 { 0.0 } else { rate };
            self.set_gain(Gain { settled, applied: settled, level, impulse_rate, windows_off: 0, ..gain });
            return (Level::Steady, tried);
        }
        let off = usize::from(gain.windows_off.unsigned_abs());
        if !gain.is_measured || off >= JUMP_WINDOWS {
            return self.jump();
        }
        // The level changed within the first of the windows that are off.
        let trial = may_try.then(|| self.measure(off * self.recent.window() - self.recent.window() / 2)).flatten();
        self.set_gain(Gain { applied: trial.unwrap_or(gain.applied), ..gain });
        if trial.is_some() { (Level::Tried, off + 1) } else { (Level::Doubtful, 0) }
    }

    /// Over the last window at the settled gain: the samples that are present, those of them that passed, those
    /// beyond any signal, and the power of those that passed.
    #[inline(always)]
    fn tally<S: Simd>(&self, simd: S) -> [f64; 4] {
        let [gain, limit, most] =
            [self.gain.settled, self.limit, Self::BEYOND_SIGNAL * self.gain.level].map(T::Real::of);
        let (zero, one) =
            (Vector::<T::Real, S>::splat(simd, T::Real::ZERO), Vector::<T::Real, S>::splat(simd, T::Real::ONE));
        let [mut present, mut passed, mut beyond, mut energy] = [zero; 4];
        for samples in self.recent.past(1).as_chunks::<BLOCK>().0 {
            let mut block = [[T::Real::ZERO; BLOCK]; 2];
            for (lane, sample) in samples.iter().enumerate() {
                (block[0][lane], block[1][lane]) = (sample.re(), sample.im());
            }
            for at in Packed::<T, S>::starts(BLOCK) {
                let samples = Packed::<T, S>::load(simd, &block, at);
                let power = samples.scale(one * gain).add_norm_sqr(zero);
                let is_present = (samples.re.abs() + samples.im.abs()).simd_gt(zero).select(one, zero);
                present += is_present;
                passed += power.simd_le(limit).select(is_present, zero);
                beyond += power.simd_gt(most).select(one, zero);
                energy += power.simd_le(limit).select(power, zero);
            }
        }
        [present.reduce_sum(), passed.reduce_sum(), beyond.reduce_sum(), energy.reduce_sum()].map(Real::as_f64)
    }

    /// Measures the level afresh, whatever the old gain was. Returns what [`Self::review`] does.
    #[cold]
    pub fn jump(&mut self) -> (Level, usize) {
        let old = Gain { windows_off: 0, ..self.gain };
        let Some(gain) = self.measure(self.recent.window() * if old.is_measured { JUMP_WINDOWS - 1 } else { 1 }) else {
            self.set_gain(old);
            return (Level::Silent, 0);
        };
        let is_a_return = (1.0 / RETURN..RETURN).contains(&(old.former / gain));
        let settled = if is_a_return { old.former } else { gain };
        let former = if old.is_measured { old.settled } else { 0.0 };
        self.set_gain(Gain { settled, applied: settled, former, is_measured: true, ..old });
        if old.is_measured { (Level::Jumped, STALE_WINDOWS) } else { (Level::First, 2) }
    }

    /// The gain that brings the last `samples` samples to the level that the taps are made for, if any can.
    fn measure(&self, samples: usize) -> Option<f64> {
        let newest_first = (1..JUMP_WINDOWS).flat_map(|age| self.recent.past(age).iter().rev()).take(samples);
        let present = newest_first.filter(|&&sample| sample != T::ZERO).map(|sample| sample.convert::<Complex64>());
        let (mut sizes, mut count) = ([0.0; WINDOW], 0);
        for (size, sample) in sizes.iter_mut().zip(present.clone()) {
            (*size, count) = (sample.re.abs().max(sample.im.abs()), count + 1);
        }
        // The upper quartile ignores impulses, and squares are safe once it is divided out.
        let typical = *sizes[..count.max(1)].select_nth_unstable_by(count * 3 / 4, f64::total_cmp).1;
        let powers = present.map(|sample| sample.unscale(typical).norm_sqr()).filter(|&power| power <= 9.0);
        let (energy, kept) = powers.fold((0.0, 0.0), |(energy, kept), power| (energy + power, kept + 1.0));
        let gain = f64::sqrt(self.gain.level * kept / energy) / typical;
        (T::Real::of(16.0 * gain).has_finite_parts() && T::Real::of(gain) != T::Real::ZERO).then_some(gain)
    }
}

/// `sample` times `gain`, or NaN if its power after the gain is not within `limit`; and whether it is.
#[inline(always)]
fn blanked<T: Sample, Output: Sample>(sample: T, [gain, limit]: [T::Real; 2]) -> (Output, bool) {
    let scaled = sample.scale(gain);
    let power = scaled.norm_sqr();
    // Far below the signal lie the subnormal numbers, which are slow.
    let (passes, is_audible) = (power <= limit, power > Real::of(1e-16));
    let part = |part: T::Real, blank: f64| {
        let audible = select_unpredictable(is_audible, part, T::Real::ZERO);
        select_unpredictable(passes, Output::Real::of(audible.as_f64()), Real::of(blank))
    };
    (Output::from_parts(part(scaled.re(), f64::NAN), part(scaled.im(), 0.0)), passes)
}

#[cfg(feature = "serde")]
impl Gain {
    pub fn is_sound(&self) -> bool {
        [self.settled, self.applied, self.former].iter().all(|gain| (0.0..=f64::MAX).contains(gain))
            && (1.0 / SLACK..=SLACK).contains(&self.level)
            && (0.0..=1.0).contains(&self.impulse_rate)
            && usize::from(self.windows_off.unsigned_abs()) < JUMP_WINDOWS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn feed(agc: &mut Agc<f32>, amplitudes: &[f32], may_try: bool) -> Vec<Level> {
        let window = |&amplitude: &f32| {
            agc.recent.record(&[amplitude; WINDOW], true);
            agc.review(may_try).0
        };
        amplitudes.iter().map(window).collect()
    }

    #[test]
    fn a_short_burst_leaves_the_gain_and_a_long_one_changes_it() {
        use Level::*;
        let mut agc = Agc::new(1, STALE_WINDOWS + 1);
        assert_eq!(feed(&mut agc, &[0.0, 4.0, 4.0, 64.0, 4.0], false), [Silent, First, Steady, Doubtful, Steady]);
        assert_eq!(agc.gain().applied, 0.25);
        assert_eq!(feed(&mut agc, &[64.0; 4], false), [Doubtful, Doubtful, Doubtful, Jumped]);
        assert_eq!(agc.gain().applied, 1.0 / 64.0);
    }

    #[test]
    fn a_trial_gain_passes_a_burst_at_once_and_is_taken_back() {
        let mut agc = Agc::new(1, STALE_WINDOWS + 1);
        feed(&mut agc, &[4.0, 64.0], true);
        let mut conditioned = [0.0f32; 3];
        assert!(agc.condition(&[64.0, 6400.0, f32::NAN], &mut conditioned));
        assert!(conditioned[0] == 1.0 && conditioned[1].is_nan() && conditioned[2].is_nan());
        agc.recent.record(&[4.0; WINDOW], true);
        assert_eq!((agc.review(true), agc.gain().applied), ((Level::Steady, STALE_WINDOWS), 0.25));
    }
}
