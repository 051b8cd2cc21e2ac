//! Finds the bulk delay, from a running cross-correlation of the two signals with their spectra flattened.

use super::arrays::{TINY, at_least, at_most, dot, map, map_pairs, sum_pairs};
use super::config::RobustConfig;
use super::transform::{Transform, power, zeros};
use itl_core::{Complex, Real};

/// The samples that are correlated at once, and the lags in one partition. Every hop divides it.
pub const BLOCK: usize = 2048;
const BINS: usize = BLOCK + 1;
/// What is kept of the correlation from one block to the next.
const MEMORY: f32 = 0.92;
const PRE_EMPHASIS: f64 = 0.9;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DelayFinder {
    /// The cross-spectrum of each partition of the lags, as real and imaginary parts.
    pub correlation: Vec<[f32; 2]>,
    /// The delay that the last search proposed.
    proposal: Option<usize>,
    /// The blocks since the last search.
    waited: u8,
}

#[derive(Clone, Debug)]
pub struct DelayScratch {
    transform: Transform<f32>,
    /// The spectra of the reference, newest block first.
    references: Vec<Vec<Complex<f32>>>,
    primary: Vec<Complex<f32>>,
    /// The energy of the echo at each lag.
    profile: Vec<f32>,
}

/// A new bulk delay.
pub struct Move {
    pub delay: usize,
    /// Whether the taps had missed most of the echo.
    pub is_discovery: bool,
}

fn partitions(config: RobustConfig) -> usize {
    (config.max_delay + config.taps.min(BLOCK)).div_ceil(BLOCK)
}

/// The reference samples that the search needs.
pub fn reach(config: RobustConfig) -> usize {
    (partitions(config) + 1) * BLOCK + 1
}

impl DelayScratch {
    pub fn new(config: RobustConfig) -> Self {
        let references = vec![zeros(BINS); partitions(config)];
        let profile = vec![0.0; references.len() * BLOCK];
        Self { transform: Transform::new(2 * BLOCK), references, primary: zeros(BINS), profile }
    }

    /// Takes in the `reference`, newest first, up to the end of a block.
    #[inline(always)]
    fn push<T: Real>(&mut self, reference: &[T]) {
        self.references.rotate_right(1);
        flatten(&reference[..=2 * BLOCK], &mut self.transform, &mut self.references[0]);
    }

    /// Takes in all the blocks that `reference` holds.
    pub fn recall<T: Real>(&mut self, reference: &[T]) {
        (0..self.references.len()).rev().for_each(|age| self.push(&reference[age * BLOCK..]));
    }
}

/// The spectrum of `signal`, newest first, without its outliers and with all but its weakest bins at one level.
#[inline(always)]
fn flatten<T: Real>(signal: &[T], transform: &mut Transform<f32>, spectrum: &mut [Complex<f32>]) {
    let len = signal.len() - 1;
    let emphasize = |sample: T, last: T| sample - T::of(PRE_EMPHASIS) * last;
    let mean = sum_pairs(&signal[..len], &signal[1..], |sample, last| emphasize(sample, last).abs()) / len as f64;
    let unit = if mean > 0.0 { T::of(1.0 / mean) } else { T::ZERO };
    let (before, samples) = transform.samples().split_at_mut(2 * BLOCK - len);
    before.fill(0.0);
    map_pairs(samples, signal, &signal[1..], |sample, last| {
        at_most(at_least((emphasize(sample, last) * unit).as_f64() as f32, -4.0), 4.0)
    });
    samples.reverse();
    let floor = (0.1 * dot(samples, samples)) as f32 + 1e-20;
    transform.forward(spectrum);
    spectrum.iter_mut().for_each(|bin| *bin *= (bin.norm_sqr() + floor).sqrt().recip());
}

impl DelayFinder {
    pub fn new(config: RobustConfig) -> Self {
        Self { correlation: vec![[0.0; 2]; partitions(config) * BINS], proposal: None, waited: 0 }
    }

    pub fn reset(&mut self) {
        self.correlation.fill([0.0; 2]);
        (self.proposal, self.waited) = (None, 0);
    }

    /// Takes in a block of both signals, newest first.
    #[inline(always)]
    pub fn observe<T: Real>(&mut self, scratch: &mut DelayScratch, reference: &[T], primary: &[T]) {
        scratch.push(reference);
        flatten(&primary[..=BLOCK], &mut scratch.transform, &mut scratch.primary);
        for (correlation, reference) in self.correlation.chunks_exact_mut(BINS).zip(&scratch.references) {
            for (([re, im], reference), primary) in correlation.iter_mut().zip(reference).zip(&scratch.primary) {
                // The tiny term keeps a long silence from decaying into subnormal numbers.
                let new = reference.conj() * primary;
                (*re, *im) = (MEMORY * *re + new.re + 1e-12, MEMORY * *im + new.im + 1e-12);
            }
        }
        self.waited = self.waited.saturating_add(1);
    }

    /// A better delay than `delay` for the `taps`, once two searches in a row agree on it.
    #[inline(always)]
    pub fn search<T: Real>(
        &mut self,
        scratch: &mut DelayScratch,
        config: RobustConfig,
        delay: usize,
        taps: &[T],
        cancels_well: bool,
    ) -> Option<Move> {
        let patience = if self.proposal.is_some() {
            1
        } else if cancels_well {
            8
        } else {
            2
        };
        if self.waited < patience {
            return None;
        }
        self.waited = 0;
        let found =
            self.measure_profile(scratch).and_then(|()| choose(&scratch.profile, config, delay, taps, cancels_well));
        let last = std::mem::replace(&mut self.proposal, found.as_ref().map(|found| found.delay));
        found
            .filter(|found| last.is_some_and(|last| last.abs_diff(found.delay) <= taps.len() / 4))
            .inspect(|_| self.proposal = None)
    }

    /// Sets the profile to zero wherever chance could explain it. Returns nothing if that is everywhere.
    #[inline(always)]
    fn measure_profile(&self, scratch: &mut DelayScratch) -> Option<()> {
        let DelayScratch { transform, profile, .. } = scratch;
        let mut peak = 0;
        for (correlation, profile) in self.correlation.chunks_exact(BINS).zip(profile.chunks_exact_mut(BLOCK)) {
            map(transform.spectrum(), correlation, |[re, im]| Complex::new(re, im));
            let lags = &transform.inverse()[..BLOCK];
            // The mean magnitude of a Gaussian is 0.8 of its deviation, and a few peaks hardly raise it.
            let deviation = 1.25 * sum_pairs(lags, lags, |lag, _| lag.abs()) / BLOCK as f64;
            let floor = ((6.0 * deviation).powi(2) as f32).max(1.0);
            map(profile, lags, |lag| if lag * lag > floor { lag * lag } else { 0.0 });
            peak = profile.iter().fold(peak, |peak: u32, energy| peak.max(energy.to_bits()));
        }
        let floor = 0.01 * f32::from_bits(peak);
        profile.iter_mut().for_each(|energy| *energy = if *energy > floor { *energy } else { 0.0 });
        (peak > 0).then_some(())
    }
}

/// Where the taps should start, if that is not `delay`.
fn choose<T: Real>(
    profile: &[f32],
    config: RobustConfig,
    delay: usize,
    taps: &[T],
    cancels_well: bool,
) -> Option<Move> {
    let len = taps.len();
    // Room before the first arrival, for its ringing and for drift.
    let margin = (len / 8).min(48);
    let arrivals = || {
        profile.iter().enumerate().filter(|(_, energy)| **energy > 0.0).map(|(lag, &energy)| (lag, f64::from(energy)))
    };
    // The flattening smears each arrival over a few lags.
    let reached = &profile[delay.saturating_sub(4).min(profile.len())..(delay + len + 4).min(profile.len())];
    let present: f64 = reached.iter().map(|&energy| f64::from(energy)).sum();

    let (mut ahead, mut held, mut best) = (arrivals().peekable(), 0.0, (0, 0.0));
    for (first, energy) in arrivals() {
        while let Some((_, energy)) = ahead.next_if(|&(lag, _)| lag < first + len - margin) {
            held += energy;
        }
        if held > 1.01 * best.1 {
            best = (first.saturating_sub(margin).min(config.max_delay), held);
        }
        held -= energy;
    }
    let (start, held) = best;
    let largest = |taps: &[T]| taps.iter().map(|&tap| power(Complex::new(tap, T::ZERO))).fold(TINY, f64::max);
    let misses_echo = held > 1.05 * present && !cancels_well;
    let is_at_edge = start + margin / 2 < delay && held >= 0.99 * present && start + 2 * margin > delay;
    let wastes_taps = start > delay + 256
        && start < delay + len
        && largest(&taps[..start - delay]) < 0.05_f64.powi(2) * largest(taps);
    (start != delay && (misses_echo || is_at_edge || wastes_taps))
        .then_some(Move { delay: start, is_discovery: held > 2.0 * present })
}
