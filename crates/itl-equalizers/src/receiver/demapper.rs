//! From soft symbols to bits.

use super::reception::Noise;
use crate::block::{BLOCK, Block, Points, Reals, Row, parts, set_point, splat};
use itl_core::dsp::simd::{Select, Simd, SimdBase, exp, ln, load, store};
use itl_core::{Complex32, Constellation, Keying, Result, Sample, check, vectorized};

/// The power at which an impulse's density begins to fall off, over the constellation's or the noise's.
const IMPULSE_POWER: (f32, f32) = (4.0, 10.0);
/// The error, in nats, beyond which the Gaussian term is lost in the impulses', and would soon be subnormal.
const FARTHEST: f32 = 60.0;
/// The powers of symbols and noise count within this factor of the constellation's, so that no product overflows.
const RANGE: f32 = 1e12;
/// The QPSK labels of the steps of 45°, 135°, -135° and -45°.
const STEPS: [usize; 4] = [0b00, 0b01, 0b11, 0b10];

/// Turns a [`Receiver`](super::Receiver)'s symbols into hard bits, or into log-likelihood ratios.
///
/// Each symbol gives the bits of its point's label, the most significant first. A ratio is `ln(P(0) / P(1))`, and a hard
/// bit is its sign. The noise is Gaussian, or with a small chance an impulse with a heavy tail, so a symbol that lies far
/// from every point gets a ratio near zero where Gaussian noise alone would give a large one.
///
/// π/4-DQPSK is decoded from each symbol and the one before, so give a demapper every symbol of one stream in turn.
#[derive(Clone, Debug)]
pub struct Demapper {
    constellation: Constellation,
    keying: Keying,
    points: Vec<Complex32>,
    priors: Vec<f32>,
    /// The chance of each point, given each symbol of the latest block.
    chances: Vec<Row>,
    /// The ratios of that block, from each symbol's last bit to its first.
    ratios: Vec<Row>,
    /// For π/4-DQPSK: for each stream, the chance of each quadrant given its last symbol, and the symbols taken.
    quadrants: Vec<[f32; 4]>,
    taken: u64,
}

impl Demapper {
    /// A demapper for `streams` interleaved streams.
    ///
    /// # Errors
    /// A keying that does not fit the constellation, or an order that is no power of two.
    pub fn new(constellation: Constellation, keying: Keying, streams: usize) -> Result<Self> {
        keying.check_fits(&constellation)?;
        let order = constellation.order();
        check::that("the constellation's order", order, order.is_power_of_two(), "a power of two to give bits")?;
        Ok(Self {
            keying,
            points: constellation.points().iter().map(|point| point.convert()).collect(),
            priors: constellation.probabilities().iter().map(|&chance| chance as f32).collect(),
            chances: vec![Row::default(); order],
            ratios: vec![Row::default(); constellation.bits() as usize],
            quadrants: vec![[0.25; 4]; check::within("streams", streams, 1..=16)?],
            taken: 0,
            constellation,
        })
    }

    /// Appends the log-likelihood ratio of each bit of `symbols`, which have this `noise`.
    ///
    /// # Errors
    /// Slices of different lengths, a symbol that is not finite, or noise that is out of range.
    pub fn llrs(&mut self, symbols: &[Complex32], noise: &[Noise], llrs: &mut Vec<f32>) -> Result<()> {
        self.demap(symbols, noise, |llr| llrs.push(llr))
    }

    /// Appends each bit of `symbols`, as 0 or 1. The errors are those of [`llrs`](Self::llrs).
    pub fn bits(&mut self, symbols: &[Complex32], noise: &[Noise], bits: &mut Vec<u8>) -> Result<()> {
        self.demap(symbols, noise, |llr| bits.push(u8::from(llr < 0.0)))
    }

    fn demap(&mut self, symbols: &[Complex32], noise: &[Noise], mut emit: impl FnMut(f32)) -> Result<()> {
        check::length("noise", noise.len(), symbols.len())?;
        check::all_finite("symbols", symbols)?;
        let is_valid =
            |noise: &&Noise| (0.0..=f32::MAX).contains(&noise.density) && (0.0..=1.0).contains(&noise.impulses);
        let invalid = noise.iter().find(|noise| !is_valid(noise));
        let allowed = "a finite density from 0 up, and a chance of impulses from 0 to 1";
        invalid.map_or(Ok(()), |noise| check::that("the noise", noise, false, allowed).map(drop))?;
        for (symbols, noise) in symbols.chunks(BLOCK).zip(noise.chunks(BLOCK)) {
            self.demap_block(symbols, noise);
            (0..symbols.len()).for_each(|lane| self.ratios.iter().rev().for_each(|ratios| emit(ratios[lane])));
        }
        Ok(())
    }

    /// Sets the ratios of up to a block of symbols.
    fn demap_block(&mut self, symbols: &[Complex32], noise: &[Noise]) {
        let (mut block, mut noises, streams) = (Block::default(), Block::default(), self.quadrants.len() as u64);
        let largest = (RANGE * self.constellation.power() as f32).sqrt();
        for (lane, (symbol, noise)) in symbols.iter().zip(noise).enumerate() {
            let symbol = Complex32::new(symbol.re.clamp(-largest, largest), symbol.im.clamp(-largest, largest));
            let turn = || self.keying.turn((self.taken + lane as u64) / streams).conj().convert::<Complex32>();
            set_point(&mut block, lane, if self.keying == Keying::Plain { symbol } else { symbol * turn() });
            (noises[0][lane], noises[1][lane]) = (noise.density, noise.impulses);
        }
        vectorized!(simd => self.weigh(simd, &block, &noises));
        if self.keying == Keying::Pi4Differential {
            (0..symbols.len()).for_each(|lane| self.take_steps(lane, ((self.taken + lane as u64) % streams) as usize));
        }
        self.taken += symbols.len() as u64;
        vectorized!(simd => self.sum_bits(simd));
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, symbols: &Block, [densities, impulses]: &Block) {
        let (power, one) = (self.constellation.power() as f32, splat(simd, 1.0));
        for at in parts::<S>() {
            let (symbols, impulses) = (Points::load(simd, symbols, at), load::<S, Reals<S>>(simd, impulses, at));
            let density = load::<S, Reals<S>>(simd, densities, at).max(power / RANGE).min(power * RANGE);
            let per_spread = one / (density * IMPULSE_POWER.1).max(IMPULSE_POWER.0 * power);
            let (odds, per_density) = (impulses * density * per_spread, one / density);
            for ((chances, &point), &prior) in self.chances.iter_mut().zip(&self.points).zip(&self.priors) {
                let error = symbols.minus(Points::splat(simd, point)).norm_sqr();
                let (nats, tail) = (error * per_density, error * per_spread + 1.0);
                let gaussian = nats.simd_lt(FARTHEST).select(exp(-nats.min(FARTHEST)), splat(simd, 0.0));
                store(((one - impulses) * gaussian + odds / (tail * tail)) * prior, chances, at);
            }
        }
    }

    /// Sums the chances by their labels' last bit, and then merges each two that differ only in that, bit after bit.
    #[inline(always)]
    fn sum_bits<S: Simd>(&mut self, simd: S) {
        for (bit, ratios) in self.ratios.iter_mut().enumerate() {
            for at in parts::<S>() {
                let (mut zeros, mut ones) = (splat(simd, f32::MIN_POSITIVE), splat(simd, f32::MIN_POSITIVE));
                for pair in 0..self.chances.len() >> (bit + 1) {
                    let zero: Reals<S> = load(simd, &self.chances[2 * pair], at);
                    let one: Reals<S> = load(simd, &self.chances[2 * pair + 1], at);
                    store(zero + one, &mut self.chances[pair], at);
                    (zeros, ones) = (zeros + zero, ones + one);
                }
                store(ln(zeros) - ln(ones), ratios, at);
            }
        }
    }

    /// Replaces the chance of each point in `lane` with that of each step from the last symbol of `stream`.
    fn take_steps(&mut self, lane: usize, stream: usize) {
        let chances = self.chances.iter().map(|chances| chances[lane]);
        let (mut now, total) = ([0.0; 4], chances.clone().sum::<f32>().max(f32::MIN_POSITIVE));
        for (point, chance) in self.points.iter().zip(chances) {
            now[2 * usize::from(point.im < 0.0) + usize::from((point.re < 0.0) != (point.im < 0.0))] = chance / total;
        }
        let last = std::mem::replace(&mut self.quadrants[stream], now);
        for (step, label) in STEPS.into_iter().enumerate() {
            self.chances[label][lane] = (0..4).map(|quadrant| last[quadrant] * now[(quadrant + step) % 4]).sum();
        }
    }
}
