//! Takes one steady tone out of a signal's band. Raised to the constellation's symmetry it would pass for the carrier.
//!
//! Each block's spectrum gets its own least-squares fit, which costs the signal about one symbol in 150. The equalizer's
//! notch cannot serve here: it has no delay and sees the whole sampled band, so it follows only a tone with a quarter of
//! all power, and only after 256 symbols.

use super::cell::{phasor, vertex};
use itl_core::Complex32;

/// A tone's bin has this many times the band's usual power in each block. It is then a twentieth of the signal or more.
const STRONG: f32 = 2.5;
/// The same at the carrier, where data that favour one symbol make a line too, and the bins that this holds for.
const STRONG_AT_CARRIER: (f32, usize) = (16.0, 1);
/// No other bin has this many times the power around it, over all blocks. Periodic data have several lines, which must stay.
const LONE: f32 = 2.2;
/// The bins on each side of a tone that its skirts fill.
const SKIRT: usize = 2;
/// The bins on each side over which a tone is fitted. They hold 95% of it.
const FITTED: i64 = 4;

/// Where in a band there is a lone and steady line above a continuous spectrum, if anywhere.
///
/// `band` is the mean power over some blocks, and `least` the least that a bin has had in one of them. The signal fills
/// the middle half. A tone that `goes_on` from the last block is known to be one.
pub fn find(band: &[f32], goes_on: bool, least: impl Fn(usize) -> f32) -> Option<usize> {
    let (len, peak) = (band.len(), (0..band.len()).max_by(|&a, &b| band[a].total_cmp(&band[b]))?);
    // No bin can be far above the usual power unless it is above the mean, which settles most blocks.
    if least(peak) * len as f32 <= STRONG * (band.iter().sum::<f32>() - band[peak]) {
        return None;
    }
    let others = |from: usize, to: usize| (from..to).filter(move |at| at.abs_diff(peak) > SKIRT).map(|at| band[at]);
    let mean = |from: usize, to: usize| others(from, to).sum::<f32>() / others(from, to).count().max(1) as f32;
    let usual = mean(len / 4, len - len / 4);
    let around = |at: usize| usual.max(band[at.saturating_sub(SKIRT)].min(band[(at + SKIRT).min(len - 1)]));
    let strong = if peak.abs_diff(len / 2) <= STRONG_AT_CARRIER.1 && !goes_on {
        STRONG_AT_CARRIER.0 * usual
    } else {
        STRONG * around(peak)
    };
    if least(peak) <= strong {
        return None;
    }
    // A tone in noise may be a signal's own unmodulated start.
    let has_signal = usual > 1.5 * mean(0, len / 8).min(mean(len - len / 8, len));
    let skirt = |at: usize| band[peak] / (8 * at.abs_diff(peak).pow(2)) as f32;
    let is_lone = (0..len).all(|at| at.abs_diff(peak) <= SKIRT || band[at] < LONE * around(at) + skirt(at));
    (has_signal && is_lone).then_some(peak)
}

/// Subtracts the strongest tone among the bins `near` from the bins `band` of `spectrum`, whose bins wrap around.
pub fn subtract(spectrum: &mut [Complex32], near: std::ops::Range<i64>, band: std::ops::Range<i64>) {
    let len = spectrum.len() as i64;
    let at = |bin: i64| bin.rem_euclid(len) as usize;
    let Some(peak) = near.max_by(|&a, &b| spectrum[at(a)].l1_norm().total_cmp(&spectrum[at(b)].l1_norm())) else {
        return;
    };
    let size = spectrum[at(peak)].l1_norm().max(1e-30);
    // A tone `offset` bins above the peak has this spectrum, but for a factor.
    let kernel = |bin: i64, offset: f64| (Complex32::ONE - phasor(((peak - bin) as f64 + offset) / len as f64)).inv();
    let kernel = |bin: i64, offset: f64| {
        if offset.abs() < 1e-3 { f32::from(u8::from(bin == peak)).into() } else { kernel(bin, offset) }
    };
    let fit = |offset: f64| {
        let terms = (peak - FITTED..=peak + FITTED).map(|bin| (spectrum[at(bin)] / size, kernel(bin, offset)));
        let (sum, energy) = terms.fold((Complex32::ZERO, 0.0), |(sum, energy), (bin, own)| {
            (sum + bin * own.conj(), energy + own.norm_sqr())
        });
        (sum.norm_sqr() / energy, sum * (size / energy))
    };
    // Jacobsen's estimate, and one step of Newton's method.
    let [below, own, above] = [-1, 0, 1].map(|step| spectrum[at(peak + step)] / size);
    let rough = ((below - above) / (own * 2.0 - below - above)).re;
    let rough = if rough.abs() < 0.7 { f64::from(rough) } else { 0.0 };
    let offset = rough + 0.1 * f64::from(vertex([-0.1, 0.0, 0.1].map(|step| fit(rough + step).0)));
    let amplitude = fit(offset).1;
    band.take(len as usize).for_each(|bin| spectrum[at(bin)] -= amplitude * kernel(bin, offset));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_line_is_found_and_the_lines_of_periodic_data_are_not() {
        let mut band = Vec::from_iter((0..64).map(|at| if (16..48).contains(&at) { 1.0 } else { 0.1 }));
        band[22] = 20.0;
        assert_eq!(find(&band, false, |at| band[at]), Some(22));
        band[40] = 6.0;
        assert_eq!(find(&band, false, |at| band[at]), None);
    }

    #[test]
    fn a_tone_is_subtracted_wherever_it_lies_between_the_bins() {
        for bin in [10.0, 10.2, 10.5, -0.3] {
            let mut spectrum = Vec::from_iter((0..256).map(|at| phasor(0.1 + bin * f64::from(at) / 256.0)));
            itl_core::dsp::Fft::new(256).forward(&mut spectrum);
            subtract(&mut spectrum, -4..16, -128..128);
            assert!(super::super::cell::energy(&spectrum) < 1e-3 * 256.0 * 256.0, "{bin}");
        }
    }
}
