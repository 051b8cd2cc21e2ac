//! How well equalized symbols match those that were sent, whatever their delay and rotation.

use itl_core::dsp::dot;
use itl_core::{Complex64, Constellation, Error, Modulation, Real, Result, Sample, check};
use std::f64::consts::TAU;

/// The delay is looked for this many symbols either way.
const FURTHEST: i64 = 4096;
/// The symbols that each delay is tried on.
const PROBE: usize = 1024;
/// The squared correlation, over its variance, that unrelated symbols reach at one delay in 1e9: complex, and real.
const BEYOND_CHANCE: [f64; 2] = [20.0, 36.0];

/// The errors of a stream of equalized symbols.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// Equalized symbol `k` estimates sent symbol `k - delay`.
    pub delay: i64,
    /// The angle in radians by which the equalized symbols are turned: a multiple of the constellation's symmetry.
    pub rotation: f64,
    /// The symbols compared.
    pub symbols: usize,
    /// How many of them were decided wrongly.
    pub symbol_errors: usize,
    /// The bits compared.
    pub bits: usize,
    /// How many of them were wrong, under the constellation's labels.
    pub bit_errors: usize,
    /// The error vector magnitude: the root of the error's power over the constellation's.
    pub evm: f64,
}

impl Score {
    /// The share of symbols that were decided wrongly.
    pub fn symbol_error_rate(&self) -> f64 {
        self.symbol_errors as f64 / self.symbols as f64
    }

    /// The share of bits that were wrong.
    pub fn bit_error_rate(&self) -> f64 {
        self.bit_errors as f64 / self.bits as f64
    }
}

/// Scores `equalized` against `sent`, at the delay and rotation that fit best.
///
/// The two should start within 4096 symbols of each other. To leave out an equalizer's start, cut both alike.
///
/// # Errors
/// Fewer than 64 symbols; a symbol that is not finite; or no delay at which the two are related, as without lock.
///
/// ```
/// use itl_equalizers::{Complex32, Constellation, score};
///
/// let qam = Constellation::qam(16)?;
/// let sent: Vec<Complex32> = qam.draw(1000, &mut itl_sim::trial_rng(1, 0))?;
/// let turned: Vec<Complex32> = sent.iter().map(|symbol| symbol * Complex32::I).collect();
/// let found = score(&qam, &sent[17..], &turned)?;
/// assert_eq!((found.delay, found.symbol_errors), (17, 0));
/// # Ok::<(), itl_equalizers::Error>(())
/// ```
pub fn score<T: Sample>(constellation: &Constellation, sent: &[T], equalized: &[T]) -> Result<Score> {
    constellation.check_fits::<T>()?;
    for (name, symbols) in [("sent", sent), ("equalized", equalized)] {
        check::enough(name, symbols.len(), 64)?;
        check::all_finite(name, symbols)?;
    }
    let (delay, angle) = align(constellation, sent, equalized)
        .ok_or_else(|| Error::unsolvable("there is no lock: the symbols match those sent at no delay"))?;
    let sector = TAU / constellation.symmetry() as f64;
    let rotation = ((angle / sector).round() * sector).rem_euclid(TAU);
    let (turn_back, scale) = (Complex64::cis(-rotation), constellation.power().sqrt());

    let mut score = Score { delay, rotation, symbols: 0, symbol_errors: 0, bits: 0, bit_errors: 0, evm: 0.0 };
    for (sent, output) in sent[(-delay).max(0) as usize..].iter().zip(&equalized[delay.max(0) as usize..]) {
        let output = output.convert::<Complex64>() * turn_back;
        let wrong_bits = (constellation.label(*sent) ^ constellation.label(output)).count_ones() as usize;
        score.symbols += 1;
        score.symbol_errors += usize::from(wrong_bits > 0);
        score.bit_errors += wrong_bits;
        score.evm += (output - sent.convert::<Complex64>()).unscale(scale).norm_sqr().min(1e290);
    }
    score.bits = score.symbols * constellation.bits() as usize;
    score.evm = (score.evm / score.symbols as f64).sqrt();
    Ok(score)
}

/// Scores each axis of square QAM as the PAM stream that it is: first the one sent as I, then the one sent as Q.
///
/// A blind widely linear equalizer cannot know how the axes belong together, so each may come out on either axis, with
/// either sign, and with a delay of its own.
///
/// # Errors
/// As [`score`], or a constellation that is not QAM.
pub fn score_axes<T: Sample>(constellation: &Constellation, sent: &[T], equalized: &[T]) -> Result<[Score; 2]> {
    let modulation = constellation.modulation();
    check::that("the modulation", modulation, modulation == Modulation::Qam, "QAM")?;
    constellation.check_fits::<T>()?;
    let pam = Constellation::pam(constellation.order().isqrt())?;
    let power = (constellation.distance() / pam.distance()).powi(2);
    let pam = pam.with_power(power)?;
    let axes = |symbols: &[T]| [T::re, T::im].map(|part| symbols.iter().copied().map(part).collect::<Vec<_>>());
    let (sent, equalized) = (axes(sent), axes(equalized));
    let paired =
        |first: usize| Ok([score(&pam, &sent[0], &equalized[first])?, score(&pam, &sent[1], &equalized[1 - first])?]);
    match (paired(0), paired(1)) {
        (Ok(straight), Ok(crossed)) if crossed[0].evm + crossed[1].evm < straight[0].evm + straight[1].evm => {
            Ok(crossed)
        }
        (straight, crossed) => straight.or(crossed),
    }
}

/// The delay at which the streams correlate best, with the angle of that correlation, unless chance explains it.
fn align<T: Sample>(constellation: &Constellation, sent: &[T], equalized: &[T]) -> Option<(i64, f64)> {
    // Clipping keeps one impulse from choosing the delay.
    let limit = 2.0 * constellation.power().sqrt();
    let clipped = |symbol: &T| [symbol.re(), symbol.im()].map(|part| part.as_f64().clamp(-limit, limit) / limit);
    // An equalizer is at its best at the end.
    let end = sent.len().min(equalized.len());
    let start = end.saturating_sub(PROBE + 2 * FURTHEST as usize);
    let [sent, equalized] = [sent, equalized].map(|symbols| {
        let near = &symbols[start..symbols.len().min(end + FURTHEST as usize)];
        let parts: [fn([f64; 2]) -> f64; 3] = [|[re, _]| re, |[_, im]| im, |[re, im]| re * re + im * im];
        parts.map(|part| Vec::from_iter(near.iter().map(clipped).map(part)))
    });

    let mut best = None;
    let mut most = BEYOND_CHANCE[usize::from(constellation.is_real())];
    // Of equal matches, as a repeating sequence gives, the nearest comes first and stays.
    for delay in (0..=FURTHEST).flat_map(|distance| [distance, -distance]) {
        let end = (equalized[0].len() as i64).min(sent[0].len() as i64 + delay);
        let start = (end - PROBE as i64).max(delay).max(0);
        if start >= end {
            continue;
        }
        let product = |own: usize, other: usize| {
            dot(&equalized[own][start as usize..end as usize], &sent[other][(start - delay) as usize..])
        };
        let sum = Complex64::new(product(0, 0) + product(1, 1), product(1, 0) - product(0, 1));
        let spread = product(2, 2) + 1e-300;
        if sum.norm_sqr() / spread > 1.1 * most {
            (best, most) = (Some((delay, sum.arg())), sum.norm_sqr() / spread);
        }
    }
    best
}

/// The intersymbol interference that `taps` leave of `channel`: the power of all other symbols in an output over that
/// of the strongest. Both are spaced by samples, and the channel's first tap meets the first sample of a symbol.
///
/// # Errors
/// Taps that are not finite, or that let nothing through.
pub fn residual_isi<T: Sample>(channel: &[T], taps: &[T], samples_per_symbol: usize) -> Result<f64> {
    check::within("samples_per_symbol", samples_per_symbol, 1..=crate::engines::MOST_SAMPLES_PER_SYMBOL)?;
    let [channel, taps] = [("channel", channel), ("taps", taps)].map(|(name, values)| {
        check::all_finite(name, values)?;
        let values = values.iter().map(|value| value.convert::<Complex64>());
        let largest =
            values.clone().fold(f64::MIN_POSITIVE, |most, value| most.max(value.re.abs()).max(value.im.abs()));
        Ok(values.map(|value| value.unscale(largest)).collect::<Vec<_>>())
    });
    let (channel, taps): (Vec<_>, Vec<_>) = (channel?, taps?);
    let response = |lag: usize| -> Complex64 {
        ((lag + 1).saturating_sub(channel.len())..taps.len().min(lag + 1))
            .map(|tap| taps[tap] * channel[lag - tap])
            .sum()
    };
    let lags = (samples_per_symbol - 1..channel.len() + taps.len()).step_by(samples_per_symbol);
    let mut powers: Vec<f64> = lags.map(|lag| response(lag).norm_sqr()).collect();
    powers.sort_by(f64::total_cmp);
    let main = powers.pop().filter(|&main| main > 0.0);
    Ok(powers.iter().sum::<f64>()
        / main.ok_or_else(|| Error::unsolvable("the channel and the taps let nothing through"))?)
}
