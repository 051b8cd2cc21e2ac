//! What the outputs say: how open the eye is, how the carrier has moved, and which way each output should go.

mod evidence;
pub mod opening;

pub use evidence::{Evidence, Rule, Verdict};

use super::pll::Pll;
use super::slicer::{Errors, Slicer, kernel};
use super::training::Known;
use crate::block::{BLOCK, Block, Points, Reals, parts, splat};
use itl_core::dsp::simd::{Simd, SimdBase, load};

/// The symbols over which the opening and the error variance are averaged.
const MEMORY: f32 = 192.0;
/// The same for the ripple, and the height that is then four deviations above chance.
const RIPPLE_MEMORY: f32 = 2048.0;
const CLEAR_RIPPLE: f32 = 0.035;
/// The tilt that counts as a jump of the phase, unless noise explains it.
const JUMP: f32 = 0.12;
/// The variance of the opening's kernel, over the squared half distance between points. A closed eye then gives 0.5.
const OPENING_KERNEL: f32 = 0.16;
/// The variance of the decision errors' kernel, over the noise's. Its mean on Gaussian noise is then 0.7.
pub const ERROR_KERNEL: f32 = 2.5;
/// The mean power below which a block is idle, and the idle blocks in a row that end lock.
const IDLE: (f32, u8) = (0.02, 8);
/// The blocks of outputs that are kept, for the carrier search and the check of lock.
pub const KEPT: usize = 32;
/// The blocks that show the latest opening.
const LATEST: usize = 10;
/// The bounds on the PLL's gain. Phase errors are weighted by a kernel whose mean is 0.7.
pub const SLOWEST_PLL: f32 = 0.1;
const FASTEST_PLL: f32 = 1.2;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Detector {
    pub pll: Pll,
    /// The eye's opening on each axis.
    pub openings: [f32; 2],
    /// The variance of one axis's error, with impulses clipped.
    pub variance: f32,
    /// The height of the grid's ripple, over many more symbols. It is measured only while the eye is narrow.
    pub ripple: f32,
    /// The outputs' mean angle to their nearest points over the last few blocks, in radians.
    tilt: f32,
    /// Whether that has been so large since this was cleared that the PLL may have settled on another symmetry.
    pub has_jumped: bool,
    /// Blocks in a row that held next to no signal.
    idle_blocks: u8,
    /// A ring of the last outputs, before and after the carrier's rotation.
    kept: [[Block; 2]; KEPT],
    /// For each, the sum of the kernels that make the opening, and the sum of their weights.
    eyes: [[f32; 2]; KEPT],
    /// How many of those belong to the present signal.
    pub fresh_blocks: usize,
}

impl Detector {
    /// A detector that has seen nothing before `symbol`.
    pub fn new(slicer: &Slicer, symbol: i64) -> Self {
        let (pll, variance) = (Pll::new(0.0, 0.0, symbol), slicer.closed_variance());
        Self {
            pll,
            openings: [0.5; 2],
            variance,
            ripple: 0.0,
            tilt: 0.0,
            has_jumped: false,
            idle_blocks: 0,
            kept: Default::default(),
            eyes: Default::default(),
            fresh_blocks: 0,
        }
    }

    /// The eye's opening, averaged over the axes.
    pub fn opening(&self) -> f32 {
        (self.openings[0] + self.openings[1]) / 2.0
    }

    /// The opening before the symbol `now`, which the average lags behind while the eye opens.
    pub fn latest_opening(&self, now: i64) -> f32 {
        let eyes = (1..=LATEST).map(|age| self.eyes[(slot(now) + KEPT - age) % KEPT]);
        let [hits, weight] = eyes.fold([0.0; 2], |sums, eye| [sums[0] + eye[0], sums[1] + eye[1]]);
        self.opening().max(hits / (weight + 1.0))
    }

    /// The opening of the worse axis.
    pub fn narrowest_opening(&self) -> f32 {
        self.openings[0].min(self.openings[1])
    }

    pub fn is_open(&self) -> bool {
        self.opening() >= opening::OPEN
    }

    /// Makes lock wait for new outputs.
    pub fn distrust(&mut self) {
        self.openings = self.openings.map(|opening| opening.min(opening::UNPROVEN));
    }

    /// Expects errors as large as the symbols, as at the start of training.
    pub fn expect_large_errors(&mut self) {
        self.variance = 0.5;
    }

    /// The variance of the noise. Decision errors fold over as the eye closes, and show too little of it.
    pub fn noise_variance(&self, slicer: &Slicer) -> f32 {
        let closure = (self.variance / slicer.closed_variance()).min(1.0);
        self.variance * (1.0 + closure * closure)
    }

    /// The rule by which live outputs steer the carrier.
    pub fn rule(&self, slicer: &Slicer, is_known: bool) -> Rule {
        if !is_known && self.opening() < opening::ACQUIRED && self.has_ripple() {
            Rule::Ripple
        } else if is_known || self.is_open() || !slicer.has_axes() {
            Rule::Decisions
        } else {
            Rule::Axes
        }
    }

    pub fn has_ripple(&self) -> bool {
        self.ripple > CLEAR_RIPPLE
    }

    /// The last `blocks` blocks of outputs before the symbol `now`, oldest first, each before and after its rotation.
    pub fn last(&self, now: i64, blocks: usize) -> impl ExactSizeIterator<Item = &[Block; 2]> + Clone {
        (0..blocks).map(move |index| self.kept(now, blocks - index))
    }

    /// One of those: the newest at `age` 1.
    pub fn kept(&self, now: i64, age: usize) -> &[Block; 2] {
        &self.kept[(slot(now) + KEPT - age) % KEPT]
    }

    /// Keeps the block of outputs that starts at `symbol`.
    #[inline(always)]
    pub fn keep(&mut self, symbol: i64, unturned: &Block, outputs: &Block) {
        self.kept[slot(symbol)] = [*unturned, *outputs];
        self.fresh_blocks = (self.fresh_blocks + 1).min(KEPT);
    }

    /// Updates the eye's opening from a block, and scores the block by `rule`.
    #[inline(always)]
    pub fn observe<S: Simd>(&mut self, simd: S, slicer: &Slicer, evidence: Evidence, rule: Rule) -> Verdict {
        self.keep(evidence.symbol, evidence.unturned, evidence.outputs);
        let is_blind = matches!(rule, Rule::Modulus | Rule::Axes);
        let (noise, margin_squared) = (self.noise_variance(slicer), slicer.margin * slicer.margin);
        let axes = if slicer.is_complex { 2.0 } else { 1.0 };
        // An output counts half where blanks have doubled its error. The blind costs have an error of their own.
        let tolerance = axes * if is_blind { noise.max(0.03) } else { noise + margin_squared / 100.0 };

        let mut verdict = Verdict::default();
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        let (mut weight, mut power, mut spread, mut ripple, mut tilt) = (zero, zero, zero, zero, zero);
        let measures_ripple = (self.opening() < opening::UNPROVEN || rule == Rule::Ripple) && slicer.has_ripple();
        let (mut openings, mut drift) = (Points::<S> { re: zero, im: zero }, Points::<S> { re: zero, im: zero });
        for at in parts::<S>() {
            let outputs = Points::load(simd, evidence.outputs, at);
            let mut trust = splat(simd, tolerance) / (load::<S, Reals<S>>(simd, evidence.damage, at) + tolerance);
            let (Errors { mut hard, mut soft }, mut is_known) = (slicer.errors(simd, outputs, noise), zero);
            tilt += soft.times(outputs.conj()).im.max(-0.5).min(0.5) * trust;
            if let Some(Known { symbols, mask }) = evidence.known {
                is_known = load(simd, mask, at);
                let error = Points::load(simd, symbols, at).minus(outputs).scale(is_known);
                (hard, soft) = (hard.scale(one - is_known).plus(error), soft.scale(one - is_known).plus(error));
            }
            if rule == Rule::Known {
                trust *= is_known;
            }
            let squares = Points::<S> { re: hard.re * hard.re, im: hard.im * hard.im };
            let total = squares.re + squares.im;
            let mut scores = match is_blind {
                true => slicer.blind_scores(outputs, rule == Rule::Axes).scale(trust),
                false => soft.scale(trust * kernel::<S>(total, ERROR_KERNEL * noise)),
            };
            if measures_ripple {
                let (height, slope) = slicer.ripple(outputs);
                ripple += height * trust;
                scores = if rule == Rule::Ripple { slope.scale(trust) } else { scores };
            }
            scores.store(&mut verdict.scores, at);

            let narrow = OPENING_KERNEL * margin_squared;
            let hits = Points { re: kernel::<S>(squares.re, narrow), im: kernel::<S>(squares.im, narrow) };
            openings = openings.plus(hits.scale(trust));
            drift = drift.plus(scores.times(outputs.conj()));
            spread += trust * (total * (1.0 / axes)).min(4.0 * self.variance);
            power += trust * outputs.norm_sqr().min(one);
            weight += trust;
        }

        if power.reduce_sum() < IDLE.0 * BLOCK as f32 {
            (self.idle_blocks, self.eyes[slot(evidence.symbol)]) = (self.idle_blocks.saturating_add(1), [0.0; 2]);
            if self.idle_blocks >= IDLE.1 {
                self.distrust();
            }
            return Verdict::default();
        }
        self.idle_blocks = 0;
        let weight = weight.reduce_sum();
        let second = if slicer.is_complex { openings.im } else { openings.re };
        let hits = [openings.re.reduce_sum(), second.reduce_sum()];
        self.eyes[slot(evidence.symbol)] = [if slicer.is_real { hits[0] } else { hits[0].midpoint(hits[1]) }, weight];
        for (opening, hits) in self.openings.iter_mut().zip(hits) {
            *opening += (hits - weight * *opening) / MEMORY;
        }
        if slicer.is_real {
            // Less gain opens the axis that carries no data, and makes nothing better.
            self.openings[1] = self.openings[1].min(self.openings[0]);
        }
        self.tilt += (tilt.reduce_sum() / BLOCK as f32 + 1e-9 - self.tilt) / 4.0;
        // The tilt's variance is that of the noise over 112, so the second bound is six deviations.
        self.has_jumped |= self.tilt * self.tilt > (JUMP * JUMP).max(self.variance / 3.0);
        if measures_ripple {
            self.ripple += (ripple.reduce_sum() - weight * self.ripple) / RIPPLE_MEMORY;
        } else if slicer.has_ripple() {
            self.ripple = 3.0 * CLEAR_RIPPLE;
        }
        let variance = self.variance + (spread.reduce_sum() - weight * self.variance) / MEMORY;
        self.variance = variance.clamp(1e-4 * margin_squared, 1.0);
        verdict.gain_error = drift.re.reduce_sum() / BLOCK as f32;
        verdict.phase_error = drift.im.reduce_sum() / BLOCK as f32;
        verdict
    }

    /// Corrects the carrier as [`Pll::steer`] does. Without lock, the clearer the eye, the faster the loop.
    #[inline(always)]
    pub fn steer(&mut self, phase_error: f32, middle: i64, step: f32, is_locked: bool) {
        let by_eye = (0.15 + 2.0 * (self.opening() - opening::OPEN).max(0.0)).min(0.7);
        // With a closed eye the gain only comes down.
        let most = if self.is_open() { FASTEST_PLL } else { by_eye.max(0.95 * self.pll.gain) };
        let gains = [if is_locked { SLOWEST_PLL } else { by_eye }, most];
        self.pll.steer(phase_error, middle, step, gains);
    }

    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        self.pll.is_sound()
            && self.openings.iter().all(|opening| (0.0..=1.01).contains(opening))
            && (1e-20..=1.0).contains(&self.variance)
            && self.ripple.abs().max(self.tilt.abs()) <= 1.01
            && self.fresh_blocks <= KEPT
            && self.kept.as_flattened().as_flattened().as_flattened().iter().all(|part| part.is_finite())
    }
}

#[inline(always)]
fn slot(symbol: i64) -> usize {
    symbol as usize / BLOCK % KEPT
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::set_point;
    use itl_core::{Complex32, Constellation, vectorized};
    use itl_sim::{Gaussian, Source, trial_rng};

    #[test]
    fn it_measures_the_noise_the_opening_and_a_turn() {
        let (qam, mut rng) = (Constellation::qam(16).unwrap(), trial_rng(1, 0));
        let slicer = Slicer::new(&qam, true);
        let (mut detector, mut turn) = (Detector::new(&slicer, 0), 0.0);
        for _ in 0..200 {
            let (mut symbols, mut block) = (qam.draw::<Complex32>(BLOCK, &mut rng).unwrap(), Block::default());
            Gaussian::new(0.01).unwrap().add_to(&mut symbols, &mut rng);
            (0..BLOCK).for_each(|lane| set_point(&mut block, lane, symbols[lane] * Complex32::cis(-0.02)));
            let evidence =
                Evidence { symbol: 0, unturned: &block, outputs: &block, damage: &[0.0; BLOCK], known: None };
            turn += vectorized!(simd => detector.observe(simd, &slicer, evidence, Rule::Decisions)).phase_error / 200.0;
        }
        let expected = (1.0 + 0.0052 / (0.16 * slicer.margin * slicer.margin)).sqrt().recip();
        assert!((detector.opening() - expected).abs() < 0.02 && (detector.variance / 0.0052 - 1.0).abs() < 0.15);
        assert!((0.008..0.02).contains(&turn), "{turn}");
    }
}
