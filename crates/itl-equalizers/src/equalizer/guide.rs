//! What stands behind the filter: it turns the outputs, decides them, and tells the filter what to learn.

use crate::alphabet::Alphabet;
use crate::block::{BLOCK, Block, Points, parts, point, set_point};
use crate::detector::{Detector, Evidence, OPEN, Rule};
use crate::front_end::WINDOW;
use crate::lock::{Lock, looks_like_data};
use crate::training::{PROBE, Training};
use itl_core::filter::{Supervisor, Target};
use itl_core::simd::Simd;
use itl_core::{Complex32, Real, Sample, vectorized};
use std::any::Any;

const BLOCKS: usize = WINDOW / BLOCK;
/// The blocks of outputs that are kept, for the carrier search and the check of lock.
const KEPT: usize = PROBE / BLOCK;

/// The state of the current window of symbols, and what earlier ones have shown.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guide {
    pub detector: Detector,
    pub lock: Lock,
    /// A ring of the filter's outputs, at unit constellation power and before their rotation.
    outputs: Vec<Block>,
    /// The rotation of each symbol of the window.
    rotations: [Block; BLOCKS],
    /// A ring that is 1 for each output whose main taps meet a blanked sample.
    damage: Vec<f32>,
    /// What the feedback taps take in next.
    fed_back: Complex32,
}

impl Guide {
    /// A guide to a filter that spans `span` symbols.
    pub fn new(alphabet: &Alphabet, span: usize) -> Self {
        Self {
            detector: Detector::new(alphabet),
            lock: Lock::Searching,
            outputs: vec![Block::default(); KEPT],
            rotations: [[[1.0; BLOCK], [0.0; BLOCK]]; BLOCKS],
            damage: vec![0.0; (span + 2 * WINDOW).next_power_of_two()],
            fed_back: Complex32::ZERO,
        }
    }

    pub fn reset(&mut self, alphabet: &Alphabet) {
        (self.detector, self.lock, self.fed_back) = (Detector::new(alphabet), Lock::Searching, Complex32::ZERO);
        self.outputs.fill(Block::default());
        self.rewind(0);
    }

    /// Goes back by `symbols`, which are whole windows.
    pub fn rewind(&mut self, symbols: usize) {
        self.damage.fill(0.0);
        self.detector.carrier.advance(-(symbols as f32));
        self.replan();
    }

    /// Marks as damaged the outputs around `centre`, but none before `earliest`.
    pub fn mark_damage(&mut self, earliest: i64, centre: i64) {
        let last = self.damage.len() - 1;
        (earliest.max(centre - 1)..=centre + 1).for_each(|output| self.damage[output as usize & last] = 1.0);
    }

    /// The rotation of the output `symbol` of the current window.
    #[inline(always)]
    pub fn rotation(&self, symbol: i64) -> Complex32 {
        point(&self.rotations[symbol as usize % WINDOW / BLOCK], symbol as usize % BLOCK)
    }

    /// Keeps `outputs`, which start at `symbol` and stay within its window, and turns them.
    #[inline(always)]
    pub fn turn<T: Sample>(&mut self, symbol: i64, outputs: &mut [T], to_unit: f32) {
        let (mut at, mut rest) = (symbol as usize % (KEPT * BLOCK), outputs);
        while !rest.is_empty() {
            let (run, later) = rest.split_at_mut(rest.len().min(BLOCK - at % BLOCK));
            let (kept, rotations) = (&mut self.outputs[at / BLOCK], &self.rotations[at / BLOCK % BLOCKS]);
            for (output, lane) in run.iter_mut().zip(at % BLOCK..BLOCK) {
                set_point(kept, lane, output.convert::<Complex32>() * to_unit);
                *output *= point(rotations, lane).convert();
            }
            (at, rest) = (at + run.len(), later);
        }
    }

    /// Learns from the window that ends at the symbol `now`, and plans the next. Returns the mean power of its outputs.
    pub fn end_window(&mut self, alphabet: &Alphabet, now: i64, training: Option<&Training>, steers: bool) -> f32 {
        vectorized!(simd => self.end_window_with(simd, alphabet, now, training, steers))
    }

    #[inline(always)]
    fn end_window_with<S: Simd>(
        &mut self,
        simd: S,
        alphabet: &Alphabet,
        now: i64,
        training: Option<&Training>,
        steers: bool,
    ) -> f32 {
        let (mut phase_error, mut power, last) = (0.0, 0.0, self.damage.len() - 1);
        for (index, symbol) in (now - WINDOW as i64..now).step_by(BLOCK).enumerate() {
            let mut outputs = self.outputs[symbol as usize / BLOCK % KEPT];
            for at in parts::<S>() {
                let rotations = Points::load(simd, &self.rotations[index], at);
                Points::load(simd, &outputs, at).times(rotations).store(&mut outputs, at);
            }
            power += point(&outputs, 0).norm_sqr().min(point(&outputs, BLOCK / 2).norm_sqr());
            let damage = std::mem::take(&mut self.damage.as_chunks_mut().0[(symbol as usize & last) / BLOCK]);
            let known = training.and_then(|training| training.block(symbol));
            let rule = if known.is_some() || self.detector.opening() >= OPEN { Rule::Decisions } else { Rule::Axes };
            let evidence = Evidence { outputs: &outputs, damage: &damage, known: known.as_ref() };
            phase_error += self.detector.observe(simd, alphabet, evidence, rule).phase_error;
        }
        if steers && alphabet.is_complex {
            self.detector.steer(phase_error / BLOCKS as f32, WINDOW as f32);
            self.detector.carrier.advance(WINDOW as f32);
            self.plan_rotations(simd);
        }
        power / BLOCKS as f32
    }

    #[inline(always)]
    fn plan_rotations<S: Simd>(&mut self, simd: S) {
        let mut carrier = self.detector.carrier;
        for rotations in &mut self.rotations {
            *rotations = carrier.rotations(simd);
            carrier.advance(BLOCK as f32);
        }
    }

    /// Updates the lock at the symbol `now`. While the eye is closed, looks for the carrier if it `may_search`.
    pub fn review(&mut self, alphabet: &Alphabet, now: i64, may_search: bool) {
        let oldest = now as usize / BLOCK % KEPT;
        if may_search && oldest == 0 && self.detector.narrowest_opening() < OPEN {
            self.detector.carrier.search(alphabet, &self.outputs, None);
            self.replan();
        }
        self.lock = self.lock.next(&self.detector, now, || {
            let outputs: [Block; KEPT] = std::array::from_fn(|index| self.outputs[(oldest + index) % KEPT]);
            looks_like_data(alphabet, &outputs, self.detector.carrier)
        });
    }

    fn replan(&mut self) {
        vectorized!(simd => self.plan_rotations(simd));
    }

    /// Whether a saved guide has the shape of `fresh`, and holds nothing that could overflow.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self) -> bool {
        use crate::saved::are_moderate;
        (self.outputs.len(), self.damage.len()) == (KEPT, fresh.damage.len())
            && self.detector.is_sound()
            && are_moderate(self.rotations.as_flattened().as_flattened())
            && are_moderate(&[self.fed_back.re, self.fed_back.im])
            && self.damage.iter().all(|damage| (0.0..=1.0).contains(damage))
    }
}

/// How a [`Lesson`] treats its outputs.
#[derive(Clone, Copy)]
pub struct Manner {
    pub learns: bool,
    /// Whether to learn from decisions where no symbol is known.
    pub decides: bool,
    /// Whether the criterion can pass over one output. One with a window would have to fill it again.
    pub skips: bool,
    pub has_feedback: bool,
    /// The root of the constellation's power.
    pub scale: f32,
}

/// Answers a run of the filter's outputs within one window.
pub struct Lesson<'a, T> {
    guide: &'a mut Guide,
    alphabet: &'a Alphabet,
    manner: Manner,
    to_unit: f32,
    outputs: std::slice::IterMut<'a, T>,
    symbol: i64,
    known: &'a [Complex32],
    next_known: usize,
    /// The error power beyond which an output was hit by an impulse.
    gate: f32,
    is_open: bool,
}

impl<'a, T: Sample> Lesson<'a, T> {
    /// A lesson that writes the outputs from `symbol` on to `outputs`.
    #[inline(always)]
    pub fn new(
        (guide, alphabet, training): (&'a mut Guide, &'a Alphabet, Option<&'a Training>),
        manner: Manner,
        symbol: i64,
        outputs: &'a mut [T],
    ) -> Self {
        let (known, next_known) = training.map_or((&[][..], 0), |training| training.symbols_at(symbol));
        let (gate, is_open) = (10.0 * guide.detector.noise_variance(alphabet), guide.detector.opening() >= OPEN);
        let (to_unit, outputs) = (manner.scale.recip(), outputs.iter_mut());
        Self { guide, alphabet, manner, to_unit, outputs, symbol, known, next_known, gate, is_open }
    }
}

/// Whether a criterion with this kind of target is blind.
pub fn is_blind<T: Sample, Wanted: 'static>() -> bool {
    !(&T::ZERO as &dyn Any).is::<Wanted>()
}

impl<T: Sample, Wanted: Target + 'static> Supervisor<T, Wanted> for Lesson<'_, T> {
    #[inline(always)]
    fn target(&mut self, output: T) -> Option<Wanted> {
        *self.outputs.next()? = output;
        let (symbol, known, manner) = (self.symbol, self.known.get(self.next_known), self.manner);
        (self.symbol, self.next_known) = (symbol + 1, self.next_known.wrapping_add(1));
        let unit = output.convert::<Complex32>() * self.to_unit;
        let mut target = Complex32::ZERO;
        if !is_blind::<T, Wanted>() || manner.has_feedback {
            let rotation = self.guide.rotation(symbol);
            target = rotation.conj() * known.copied().unwrap_or_else(|| self.alphabet.decide(unit * rotation));
            if manner.has_feedback {
                self.guide.fed_back = if known.is_some() || self.is_open { target } else { Complex32::ZERO };
            }
        }
        let is_damaged = self.guide.damage[symbol as usize & (self.guide.damage.len() - 1)] > 0.0;
        if is_blind::<T, Wanted>() {
            // Constellations peak below three times their power, and the cube of much more would throw the taps off.
            let is_hit = manner.skips && (is_damaged || unit.norm_sqr() > 8.0);
            return (manner.learns && !is_hit).then(Wanted::default);
        }
        let is_hit = is_damaged || (target - unit).norm_sqr() > self.gate;
        if !manner.learns || known.is_none() && !manner.decides || is_hit && manner.skips {
            return None;
        }
        let target: T = if manner.skips || !is_hit { (target * manner.scale).convert() } else { output };
        (&target as &dyn Any).downcast_ref().copied()
    }

    #[inline(always)]
    fn feedback(&self) -> T {
        self.guide.fed_back.convert::<T>().scale(Real::of(self.manner.scale.into()))
    }
}
