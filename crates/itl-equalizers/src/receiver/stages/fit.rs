//! The gain and the noise of synchronized symbols, and the evidence that they are a signal at all.
//!
//! The error to the nearest point understates the noise once decisions fail, but still grows with it. So the same
//! measurement is made beforehand on symbols with known noise, and read backwards.

use super::cell::{correlation, energy, sum_pairs};
use super::spans::LONGEST;
use crate::block::{BLOCK, Block, set_point};
use crate::stages::census::fits_constellation;
use crate::stages::slicer::Slicer;
use itl_core::{Complex32, Sample, vectorized};
use std::f32::consts::TAU;

/// An error with this many times their mean power is an impulse. Gaussian noise gives one in 20 000 complex symbols.
const IMPULSE: f32 = 10.0;
/// The noise's deviations on an axis that are calibrated, over half the distance between points.
const DEVIATIONS: [f32; 9] = [0.25, 0.4, 0.5, 0.63, 0.8, 1.0, 1.3, 1.8, 3.0];
const CALIBRATION_SYMBOLS: usize = 2048;
/// In noise, the variance of the logarithm of the error times the symbols: for real points, and for complex ones.
const CHANCE: (f32, f32) = (2.8, 1.1);
/// Beyond this deviation, over half the distance between points, the errors' shape tells nothing. Only PSK is then
/// known at all, by its carrier's line.
const SHAPELESS: f32 = 0.62;
/// Up to this deviation, errors of one size may be an echo. A larger constellation makes 0.45 or more.
const MOST_INTERFERENCE: f32 = 0.35;
/// The most that a Gaussian's mean size is of its root mean square, after wrong decisions have folded it. It is 0.80 before.
const GAUSSIAN_EVENNESS: f32 = 0.83;
/// The most that symbols correlate with their past beyond chance, and the lags that are tried. Twice a symbol plus another has 0.4.
const BUILT: f32 = 0.13;
const BUILT_LAGS: usize = 24;
/// The most of the signal's power that its mean may hold. Unscrambled HDLC flags have 0.56, and a tone has all.
const LARGEST_MEAN: f32 = 0.8;

/// How a constellation fits some symbols.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// The powers of the signal and of the noise, impulses left out.
    pub signal: f32,
    pub noise: f32,
    /// The symbols over their decisions, which is more than the signal's amplitude where decisions fail.
    pub gain: f32,
    /// About the log-likelihood ratio of the constellation against noise, in nats.
    pub evidence: f32,
    /// How many symbols are impulses.
    pub impulses: f32,
}

/// A measurement on known noise.
#[derive(Clone, Copy, Debug)]
struct Calibration {
    error: f32,
    /// The true power of the noise over the signal's, and of the signal over what was measured.
    noise: f32,
    signal: f32,
}

#[derive(Clone, Debug)]
pub struct Fitter {
    pub slicer: Slicer,
    axes: f32,
    /// By ascending error.
    table: Vec<Calibration>,
    /// The error of noise alone, or of a closed eye if that is less.
    closed: f32,
}

impl Fitter {
    pub fn new(slicer: Slicer) -> Self {
        let axes = if slicer.is_complex { 2.0 } else { 1.0 };
        let mut fitter = Self { slicer, axes, table: Vec::new(), closed: 0.0 };
        let (points, probabilities) =
            (fitter.slicer.constellation.points(), fitter.slicer.constellation.probabilities());
        // A Kronecker sequence has far less sampling error than random draws.
        let uniform = |at: usize, step: f64| ((at as f64 + 0.5) * step).fract();
        let cumulative =
            Vec::from_iter(probabilities.iter().scan(0.0, |sum, chance| Some(std::mem::replace(sum, *sum + chance))));
        let draw = |at: usize| {
            let point: Complex32 =
                points[cumulative.partition_point(|&sum| sum <= uniform(at, 0.549_700_477_9)) - 1].convert();
            let radius = (-2.0 * uniform(at, 0.819_172_513_4).ln()).sqrt() as f32;
            let noise = Complex32::from_polar(radius, TAU * uniform(at, 0.671_043_606_7) as f32);
            (point, Complex32::new(noise.re, noise.im * (axes - 1.0)))
        };
        let drawn = Vec::from_iter((0..CALIBRATION_SYMBOLS).map(draw));
        let (mut symbols, mut decisions) = (Vec::new(), vec![Complex32::ZERO; CALIBRATION_SYMBOLS]);
        let mut measure = |fitter: &Self, size: f32, deviation: f32| {
            symbols.clear();
            symbols.extend(drawn.iter().map(|(point, noise)| point * size + noise * deviation));
            fitter.measure(&symbols, None, &mut decisions)
        };
        fitter.closed = measure(&fitter, 0.0, 1.0).1;
        if fitter.has_rings() {
            fitter.closed = fitter.closed.min(axes * fitter.slicer.margin.powi(2) / 3.0);
        }
        for deviation in DEVIATIONS.map(|deviation| deviation * fitter.slicer.margin) {
            let (signal, error, _) = measure(&fitter, 1.0, deviation);
            if fitter.table.last().is_none_or(|last| error > 1.005 * last.error) {
                fitter.table.push(Calibration { error, noise: axes * deviation * deviation, signal: signal.recip() });
            }
        }
        fitter
    }

    /// Whether the points differ in amplitude. If not, the gain matters to no decision.
    pub fn has_rings(&self) -> bool {
        self.slicer.modulus > 1.001
    }

    /// `N0`, which is twice the variance on an axis, for noise of this power.
    pub fn density(&self, noise: f32) -> f32 {
        2.0 * noise / self.axes
    }

    /// The noise's deviation on an axis, over half the distance between points.
    pub fn deviation(&self, noise: f32) -> f32 {
        (noise / self.axes).sqrt() / self.slicer.margin
    }

    /// The signal's power by decisions, the power of their errors over that, and the impulses.
    fn measure(&self, symbols: &[Complex32], gain: Option<f32>, decisions: &mut [Complex32]) -> (f32, f32, f32) {
        let len = symbols.len() as f32;
        vectorized!(_ => {
            let limit = IMPULSE * energy(symbols) / len;
            let is_kept = |symbol: Complex32| f32::from(u8::from(symbol.norm_sqr() <= limit));
            let rounds = if self.has_rings() && gain.is_none() { 3 } else { 1 };
            let kept_power = || sum_pairs(symbols, symbols, |symbol, _| is_kept(symbol) * symbol.norm_sqr()) / len;
            let mut gain = gain.unwrap_or_else(|| kept_power().sqrt());
            for _ in 0..rounds {
                let scale = gain.max(1e-18).recip();
                decisions.iter_mut().zip(symbols).for_each(|(point, symbol)| *point = self.slicer.decide(symbol * scale));
                let along = sum_pairs(symbols, decisions, |symbol, point| is_kept(symbol) * (symbol * point.conj()).re);
                gain = (along / sum_pairs(symbols, decisions, |symbol, point| is_kept(symbol) * point.norm_sqr())).max(1e-18);
            }
            let scale = gain.recip();
            let error = |symbol: Complex32, point: Complex32| (symbol * scale - point).norm_sqr();
            let (mut mean, mut kept) = (sum_pairs(symbols, decisions, error) / len, len);
            for _ in 0..2 {
                let limit = IMPULSE * self.density(mean);
                kept = sum_pairs(symbols, decisions, |symbol, point| f32::from(u8::from(error(symbol, point) <= limit)));
                let small = |symbol, point| if error(symbol, point) <= limit { error(symbol, point) } else { 0.0 };
                mean = sum_pairs(symbols, decisions, small) / kept.max(1.0);
                if kept == len {
                    break;
                }
            }
            (gain * gain, mean, len - kept)
        })
    }

    /// The fit to up to [`LONGEST`] symbols whose phase is right, at any scale. It leaves their `decisions`.
    /// A `gain` that is nearly right saves work.
    pub fn fit(&self, symbols: &[Complex32], gain: Option<f32>, decisions: &mut [Complex32; LONGEST]) -> Fit {
        let (signal, error, impulses) = self.measure(symbols, gain, &mut decisions[..symbols.len()]);
        let (error, above) = (error.max(1e-9), self.table.partition_point(|known| known.error < error));
        let (noise, correction) = match (above.checked_sub(1).map(|below| self.table[below]), self.table.get(above)) {
            (Some(low), Some(high)) => {
                let share = (error - low.error) / (high.error - low.error);
                (low.noise + share * (high.noise - low.noise), low.signal + share * (high.signal - low.signal))
            }
            (Some(last), None) => (last.noise, last.signal),
            (None, _) => (error, 1.0),
        };
        // A small lead over noise counts by its square, as a deviation does. A large one is the likelihood itself.
        let (lead, chance) =
            ((self.closed / error).ln().max(0.0), if self.slicer.is_real { CHANCE.0 } else { CHANCE.1 });
        let evidence = (lead * lead / (2.0 * chance)).min(lead * self.axes / 2.0) * (symbols.len() as f32 - impulses);
        Fit { signal: signal * correction, noise: noise * signal * correction, gain: signal.sqrt(), evidence, impulses }
    }

    /// A larger constellation looks like a noisy PSK whose errors are more alike in size than a Gaussian's.
    fn has_errors_of_one_size(&self, symbols: impl Iterator<Item = Complex32>) -> bool {
        let (mut count, mut sizes, mut squares) = (0.0, 0.0, 0.0);
        for symbol in symbols {
            let error = symbol - self.slicer.decide(symbol);
            for part in &[error.re, error.im][..if self.slicer.is_real { 1 } else { 2 }] {
                let size = part.abs().min(2.5 * self.slicer.margin);
                (count, sizes, squares) = (count + 1.0, sizes + size, squares + size * size);
            }
        }
        sizes / f32::sqrt(count * squares) > GAUSSIAN_EVENNESS + 0.7 / f32::sqrt(count)
    }

    /// Whether `symbols`, at any scale, are of this constellation and not of another.
    pub fn is_right(&self, symbols: &[Complex32]) -> bool {
        let fit = self.fit(&symbols[symbols.len().saturating_sub(LONGEST)..], None, &mut [Complex32::ZERO; LONGEST]);
        let (slicer, len, noise) = (&self.slicer, symbols.len() as f32, fit.noise / fit.signal);
        let (scale, deviation) = (fit.signal.sqrt().recip(), self.deviation(noise));
        let scaled = || symbols.iter().map(|symbol| symbol * scale);
        let kept = scaled().filter(|symbol| symbol.norm_sqr() < IMPULSE * (1.0 + noise));
        let (sum, squares) = kept.fold((Complex32::ZERO, Complex32::ZERO), |(sum, squares), symbol| {
            (sum + symbol, squares + symbol * symbol)
        });
        let is_tone = (sum / len - slicer.centre).norm_sqr() > LARGEST_MEAN;
        if is_tone || !self.has_rings() && deviation > MOST_INTERFERENCE && self.has_errors_of_one_size(scaled()) {
            return false;
        }
        // Taps can build a large constellation from a small one, but its symbols then correlate with their past.
        let likeness =
            |lag: usize| correlation(symbols, &symbols[lag..]) * (scale * scale / len) - slicer.centre.norm_sqr();
        if self.has_rings()
            && (1..=BUILT_LAGS.min(symbols.len() / 4)).any(|lag| likeness(lag).norm() > BUILT + 3.0 / len.sqrt())
        {
            return false;
        }
        if deviation > SHAPELESS {
            let is_as_round = (squares / len - slicer.constellation.moment(2).convert::<Complex32>()).norm() < 0.6;
            return !self.has_rings() && (slicer.is_real || is_as_round);
        }
        // Data that are not scrambled may favour one sign.
        let is_binary = slicer.constellation.order() == 2 && slicer.is_centred();
        fits_constellation(slicer, symbols.len(), &|index| {
            let mut block = Block::default();
            for (lane, symbol) in symbols[index * BLOCK..].iter().take(BLOCK).enumerate() {
                set_point(&mut block, lane, symbol * if is_binary && lane % 2 == 1 { -scale } else { scale });
            }
            block
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_core::Constellation;
    use itl_sim::{Gaussian, Source, trial_rng};

    #[test]
    fn signal_and_noise_are_unbiased_where_decisions_fail() {
        for (name, noise) in [("bpsk", 1.0), ("qpsk", 0.5), ("psk8", 0.1), ("qam16", 0.04)] {
            let (constellation, mut rng) = (name.parse::<Constellation>().unwrap(), trial_rng(1, 0));
            let mut symbols: Vec<Complex32> = constellation.draw(200 * LONGEST, &mut rng).unwrap();
            Gaussian::new(noise).unwrap().add_to(&mut symbols, &mut rng);
            let fitter = Fitter::new(Slicer::new(&constellation, true));
            let fits = symbols.chunks(LONGEST).map(|span| fitter.fit(span, None, &mut [Complex32::ZERO; LONGEST]));
            let (signal, found) =
                fits.fold((0.0, 0.0), |sums, fit| (sums.0 + fit.signal / 200.0, sums.1 + fit.noise / 200.0));
            assert!(
                (signal - 1.0).abs() < 0.04 && (f64::from(found) / noise - 1.0).abs() < 0.08,
                "{name}: {signal} {found}"
            );
        }
    }
}
