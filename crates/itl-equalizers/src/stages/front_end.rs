//! The stages ahead of the taps, for each input: the notch, then the AGC with its blanker.

use super::WINDOW;
use super::agc::{Agc, Level};
use super::lines::LineFinder;
use super::notch::Tone;
use itl_core::Sample;

/// Up to a window of each input after its gain, with NaN for a blanked sample.
#[derive(Clone, Debug)]
pub struct Conditioned<Value> {
    values: Vec<Value>,
    window: usize,
    /// The samples of each input.
    pub len: usize,
    pub has_blanks: bool,
}

impl<Value: Sample> Conditioned<Value> {
    pub fn new(inputs: usize, samples_per_symbol: usize) -> Self {
        let window = WINDOW * samples_per_symbol;
        Self { values: vec![Value::ZERO; inputs * window], window, len: 0, has_blanks: false }
    }

    #[inline(always)]
    pub fn input(&mut self, input: usize) -> &mut [Value] {
        &mut self.values[input * self.window..][..self.len]
    }
}

#[derive(Clone, Debug)]
pub struct Input<T: Sample> {
    pub agc: Agc<T>,
    pub tone: Option<Tone>,
}

#[derive(Clone, Debug)]
pub struct FrontEnd<T: Sample> {
    pub inputs: Vec<Input<T>>,
    /// Space for one input on its way from the frames to the AGC.
    raw: Vec<T>,
}

impl<T: Sample> FrontEnd<T> {
    /// A front end that remembers `windows` windows.
    pub fn new(inputs: usize, samples_per_symbol: usize, windows: usize) -> Self {
        let input = Input { agc: Agc::new(samples_per_symbol, windows), tone: None };
        Self { inputs: vec![input; inputs], raw: vec![T::ZERO; WINDOW * samples_per_symbol] }
    }

    pub fn reset(&mut self) {
        for input in &mut self.inputs {
            input.agc.reset();
            input.tone = None;
        }
    }

    /// Takes `len` frames, which must not cross the end of a window.
    #[inline(always)]
    pub fn take<Value: Sample>(&mut self, frames: &[T], len: usize, conditioned: &mut Conditioned<Value>) {
        let count = self.inputs.len();
        (conditioned.len, conditioned.has_blanks) = (len, false);
        for (index, Input { agc, tone }) in self.inputs.iter_mut().enumerate() {
            let mut samples = frames;
            if count > 1 || tone.is_some() {
                let raw = &mut self.raw[..len];
                raw.iter_mut().zip(frames.chunks_exact(count)).for_each(|(sample, frame)| *sample = frame[index]);
                tone.iter_mut().for_each(|tone| tone.subtract(raw));
                samples = raw;
            }
            conditioned.has_blanks |= agc.condition(samples, conditioned.input(index));
            agc.recent.record(samples, conditioned.has_blanks);
        }
    }

    /// `sample` of the only input after its gain, unless it needs the notch or the blanker. It is not yet recorded.
    #[inline(always)]
    pub fn pass<Value: Sample>(&self, sample: T) -> Option<Value> {
        let Input { agc, tone: None } = &self.inputs[0] else { return None };
        agc.pass(sample)
    }

    /// The window of this `age`, as [`Recent::past`](super::recent::Recent::past) counts it, under the present gains. Zeros count as missing.
    pub fn recall<Value: Sample>(&self, age: usize, conditioned: &mut Conditioned<Value>) {
        (conditioned.len, conditioned.has_blanks) = (self.inputs[0].agc.recent.past(age).len(), true);
        for (index, Input { agc, .. }) in self.inputs.iter().enumerate() {
            agc.condition(agc.recent.past(age), conditioned.input(index));
            let missing =
                conditioned.input(index).iter_mut().zip(agc.recent.past(age)).filter(|(_, raw)| **raw == T::ZERO);
            missing.for_each(|(value, _)| *value = f64::NAN.convert());
        }
    }

    /// Judges the window that has just ended as [`Agc::review`] does, and reports the most eventful input.
    /// With `seeks_tones`, an input that has no notch may get one.
    pub fn review(&mut self, may_try: bool, seeks_tones: bool, finder: &mut LineFinder) -> (Level, usize) {
        let mut report = (Level::Silent, 0);
        for Input { agc, tone } in &mut self.inputs {
            let (mut level, mut stale) = agc.review(may_try);
            if let Some(followed) = *tone {
                *tone = if level == Level::Silent { Some(followed) } else { followed.follow(agc, finder) };
            } else if seeks_tones && matches!(level, Level::Steady | Level::Jumped) {
                *tone = Tone::find(agc, finder);
                (level, stale) = if tone.is_some() { agc.jump() } else { (level, stale) };
            }
            report = (report.0.max(level), report.1.max(stale));
        }
        report
    }
}
