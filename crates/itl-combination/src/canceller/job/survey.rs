//! What the opening of a recording tells: whether its reference is late, and how long a filter suits it.

use super::reduction::Reduction;
use crate::canceller::arrays::zeros;
use crate::canceller::delay::{DelayFinder, FIRST_BIN};
use crate::canceller::robust::{FEWEST_TAPS, MOST_TAPS, RobustConfig, RobustFilter};
use itl_core::dsp::simd::MOST_LANES;
use itl_core::dsp::stft::{Stft, hann};
use itl_core::filter::parts::is_in_range;
use itl_core::{Real, Result};

/// The hops that the search for a late reference cuts an opening into, and the shortest and the longest of those.
const SEARCH_HOPS: usize = 32;
const HOPS: [usize; 2] = [32, 2048];
/// Signals at this rate in Hz or above are sound.
const AUDIO_RATE: f64 = 8000.0;
/// The gain in dB for which a long recording of sound gets more taps than usual.
const WORTH_LENGTHENING: f64 = 1.0;

pub fn is_sound(rate: Option<f64>) -> bool {
    rate.is_some_and(|rate| rate >= AUDIO_RATE)
}

/// The first frames of both signals.
#[derive(Clone, Copy)]
pub struct Opening<'a, T> {
    pub reference: &'a [T],
    pub references: usize,
    pub primary: &'a [T],
    pub rate: Option<f64>,
    /// Whether they are the whole recording.
    pub is_whole: bool,
    /// The bulk delay at which each filter starts.
    pub delay: usize,
}

impl<T: Real> Opening<'_, T> {
    /// The samples by which the echo comes *before* the reference, if it does so by up to `max_delay`. It is sought in
    /// the lowest `share` of the band.
    pub fn lateness(&self, max_delay: usize, share: f64) -> Result<Option<usize>> {
        let hop = (self.primary.len() / SEARCH_HOPS).next_power_of_two().clamp(HOPS[0], HOPS[1]);
        let reach = max_delay.min(self.primary.len() / 2).div_ceil(hop) + 1;
        let bins = (((hop - FIRST_BIN) as f64 * share.min(1.0)) as usize / MOST_LANES).max(1) * MOST_LANES;
        let mut finder = DelayFinder::new(2 * reach + 3, self.references, bins);
        let (mut stft, mut spectrum) = (Stft::new(hann(2 * hop), hop)?, zeros(hop + 1));
        let usable = |sample: &T| if is_in_range(*sample) { *sample } else { T::ZERO };
        // The primary signal is held back by `reach` hops, which puts no delay in the middle of the lags.
        let hops = (self.primary.len() / hop).saturating_sub(1);
        for index in 0..hops + reach {
            for channel in 0..self.references {
                let samples =
                    self.reference.iter().skip(index * hop * self.references + channel).step_by(self.references);
                stft.analyze(samples.map(usable), &mut spectrum);
                finder.push(channel, &spectrum);
            }
            let Some(heard) = index.checked_sub(reach) else { continue };
            stft.analyze(self.primary[heard * hop..].iter().map(usable), &mut spectrum);
            finder.update(&spectrum, 1.0);
        }
        let arrival = finder.peak().map(|peak| finder.arrival(peak, stft.fft()));
        Ok(arrival.and_then(|arrival| (reach * hop).checked_sub(arrival)).filter(|late| (1..=max_delay).contains(late)))
    }

    /// A filter that knows the signals' offsets.
    pub fn filter(&self, config: RobustConfig) -> Result<RobustFilter<T>> {
        let mut filter = RobustFilter::for_signals(config, self.references, self.rate)?;
        filter.prime(self.reference, self.primary);
        filter.start_at(self.delay);
        Ok(filter)
    }

    /// The opening of a longer sound, with the bulk delay that a filter of the `usual` length finds in it. A search takes
    /// seconds, which would count against each length that needs one.
    pub fn aligned(self, usual: RobustConfig) -> Result<Self> {
        Ok(if self.is_start_of_sound() { Self { delay: self.trial(usual, 0)?.1, ..self } } else { self })
    }

    fn is_start_of_sound(&self) -> bool {
        !self.is_whole && is_sound(self.rate)
    }

    /// The length that leaves the least, where the primary signal is held back by `lead` of the length.
    pub fn best_length(&self, usual: RobustConfig, lead: impl Fn(usize) -> usize) -> Result<usize> {
        let reduction = |taps| self.trial(RobustConfig { taps, ..usual }, lead(taps)).map(|(reduction, _)| reduction);
        if self.is_start_of_sound() {
            // A few seconds favour short filters, and too long a one costs sound little.
            let (mut taps, mut reached) = (usual.taps, reduction(usual.taps)?);
            while 2 * taps <= MOST_TAPS
                && let longer = reduction(2 * taps)?
                && longer > reached + WORTH_LENGTHENING
            {
                (taps, reached) = (2 * taps, longer);
            }
            return Ok(taps);
        }
        let longest = usual.taps.min(self.primary.len() / 4);
        let mut best = (f64::MIN, FEWEST_TAPS);
        // Longest first, since that is the safest if none does anything.
        for taps in (FEWEST_TAPS.ilog2()..=longest.max(FEWEST_TAPS).ilog2()).rev().map(|power| 1 << power) {
            let reached = reduction(taps)?;
            best = if reached > best.0 { (reached, taps) } else { best };
        }
        Ok(best.1)
    }

    /// The reduction in dB over a whole recording, or over the second half of the opening of a longer one. Each residual
    /// comes before the filter has learnt from it, so a longer filter has no unfair advantage. Then its bulk delay.
    fn trial(&self, config: RobustConfig, lead: usize) -> Result<(f64, usize)> {
        let reference = self.reference.get(lead * self.references..).unwrap_or_default();
        let frames = self.primary.len().min(reference.len() / self.references);
        let (primary, mut residual) = (&self.primary[..frames], vec![T::ZERO; frames]);
        let mut filter = self.filter(config)?;
        filter.process(&reference[..frames * self.references], primary, &mut residual)?;
        let (start, mut reduction) = (if self.is_whole { 0 } else { frames / 2 }, Reduction::default());
        reduction.add(&primary[start..], &residual[start..]);
        Ok((reduction.decibels(), filter.delay()))
    }
}
