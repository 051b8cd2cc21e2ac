//! The taps as users get and give them, with the front end folded in.

use super::Chain;
use crate::engines::{Alignment, Engine, Shape};
use crate::taps::Taps;
use itl_core::{Complex64, Result, Sample, check};

impl<T: Sample, E: Engine> Chain<T, E> {
    /// The symbols by which the strongest forward tap of `stream` delays its input.
    pub fn delay(&self, stream: usize) -> usize {
        let Shape { taps, samples_per_symbol, .. } = self.context.shape;
        self.engine.taps(stream, self.now()).strongest() % taps / samples_per_symbol
    }

    /// The factor from the samples of `input` to outputs at the constellation's power.
    fn gain(&self, input: usize) -> f64 {
        self.front_end.inputs[input].agc.gain().applied * self.scale
    }

    pub fn taps(&self, stream: usize) -> Taps<T> {
        let (mut taps, Shape { taps: count, samples_per_symbol, .. }) =
            (self.engine.taps(stream, self.now()), self.context.shape);
        taps.offset *= self.scale;
        // The frames that are still to come before the next output, less one.
        let ahead = samples_per_symbol - 1 - (self.position % samples_per_symbol as u64) as usize;
        for (is_conjugate, part) in [(false, &mut taps.forward), (true, &mut taps.conjugate)] {
            for (index, tap) in part.iter_mut().enumerate() {
                *tap *= self.gain(index / count);
                if let Some(tone) = self.front_end.inputs[index / count].tone {
                    let value =
                        tone.before((index % count) as i64 - ahead as i64).convert::<T>().convert::<Complex64>();
                    taps.offset -= *tap * if is_conjugate { value.conj() } else { value };
                }
            }
        }
        taps.convert()
    }

    pub fn set_taps(&mut self, stream: usize, taps: &Taps<T>) -> Result<()> {
        let Shape { inputs, taps: count, widely_linear, feedback_taps, .. } = self.context.shape;
        let taps = taps.convert::<Complex64>();
        taps.check(inputs * count, widely_linear, feedback_taps)?;
        let largest = check::that("the largest tap", taps.largest(), taps.largest().is_normal(), "above 0")?;
        // Taps that give the constellation's power tell roughly what power they expect.
        let presumed = (largest / self.scale).min(f64::MAX);
        self.front_end
            .inputs
            .iter_mut()
            .filter(|input| input.agc.gain().applied == 0.0)
            .for_each(|input| input.agc.presume(presumed));
        let offset = taps.offset / self.scale;
        let former = self.given_taps[stream].replace(Taps { offset, ..taps });
        self.load_taps(stream).inspect_err(|_| self.given_taps[stream] = former)?;
        self.engine.detector_mut(stream).distrust();
        self.context.streams[stream].alignment = Alignment::Held;
        Ok(())
    }

    fn load_taps(&mut self, stream: usize) -> Result<()> {
        let (now, scale, inputs) = (self.now(), self.scale, &self.front_end.inputs);
        let gain = |input: usize| inputs[input].agc.gain().applied * scale;
        self.engine.set_taps(stream, now, self.given_taps[stream].as_ref().map(|taps| (taps, &gain as _)))
    }

    /// Returns to the given taps, or else to a spike.
    pub(super) fn restart_taps(&mut self) {
        for stream in 0..self.context.shape.streams {
            // Taps that the engine refuses at this gain leave it with those that it last took.
            let _ = self.load_taps(stream);
        }
    }
}
