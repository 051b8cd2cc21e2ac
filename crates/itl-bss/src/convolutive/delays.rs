//! Whether a mixing has delays.
//!
//! Under an instantaneous mixing all channels hear a source in phase or in antiphase, so their cross-spectra are real,
//! whatever the sources and their number. A delay or an echo makes them complex.

use super::{
    MOST_MICROPHONES,
    excerpt::Excerpt,
    grid::{BINS, Cell, Grid, Reals},
    kernels::{Cholesky, TINY, correlations},
    spectra::analyze,
};
use crate::{
    Signals,
    algebra::{pairs, quantile},
    signals::Recording,
};
use itl_core::{Result, Sample, dsp::stft::fast_length, parallel};
use std::ops::RangeInclusive;

/// The rates of audio, in Hz.
const AUDIO_RATES: RangeInclusive<f64> = 7900.0..=192_000.0;
/// The seconds of sound that are looked at.
const SECONDS: f64 = 8.0;
/// The least and the most seconds in a frame. Evidence grows with the number of frames, so between these the sound is
/// `FRAME_LENGTHS` frames long.
const FRAME: (f64, f64) = (0.016, 0.064);
const FRAME_LENGTHS: f64 = 48.0;
/// Voices are well above the noise up to this frequency, in Hz.
const HIGHEST: f64 = 4000.0;
/// A sample further out than this, in deviations, is scaled down in all channels, so that no glitch sets the whitening.
const LARGEST: f32 = 10.0;
/// Fewer frames than this show nothing.
const LEAST_FRAMES: usize = 8;
/// A bin with under this share of the strongest one's power may hold only what leaks from a tone.
const LEAST_POWER: f32 = 1e-7;
/// The frames and the bins between two cells that the windows do not join, and that one talker may still fill.
const APART: (usize, usize) = (2, 3);
/// Talkers take turns in a bin only if its median power is under this share of its mean. Steady tones also agree from
/// cell to cell.
const MOST_TYPICAL: f32 = 0.6;
/// What the median bin must show for the mixing to have delays. In `steady`, instantaneous mixtures of voices have under 1,
/// and rooms over 5.
const ENOUGH: Evidence = Evidence { steady: 3.0, local: 1.0 };

/// What the imaginary cross-products of one bin show.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// The power of their sum, over that which chance would give it.
    steady: f32,
    /// How much they agree with those of a near cell, in standard errors. Two talkers at mirrored places cancel in the
    /// sum, but each is the louder one for a while.
    local: f32,
}

/// Whether `recording` is audio that only [`Convolutive`](crate::Convolutive) can separate: real, of 2 to 8 channels at
/// a [rate](Signals::with_rate) from 8 to 192 kHz, with delays or echoes between them.
pub fn has_delays<T: Sample>(recording: &Signals<T>) -> bool {
    is_audio_with_delays(recording)
}

pub fn is_audio_with_delays(recording: &dyn Recording) -> bool {
    let has_microphones = recording.parts() == 1 && (2..=MOST_MICROPHONES).contains(&recording.shape().0);
    let rate = recording.rate().filter(|rate| has_microphones && AUDIO_RATES.contains(rate));
    // What is wrong with a recording is for the fit to say.
    rate.is_some_and(|rate| {
        evidence(recording, rate).is_ok_and(|found| found.steady > ENOUGH.steady || found.local > ENOUGH.local)
    })
}

fn evidence(recording: &dyn Recording, rate: f64) -> Result<Evidence> {
    let mut excerpt = Excerpt::new(recording, rate, SECONDS)?;
    let seconds = excerpt.signals.first().map_or(0, Vec::len) as f64 / rate;
    let frame_len = fast_length(((seconds / FRAME_LENGTHS).clamp(FRAME.0, FRAME.1) * rate) as usize);
    if excerpt.live.len() < 2 || excerpt.signals[0].len() < LEAST_FRAMES * frame_len / 2 {
        return Ok(Evidence::default());
    }
    for at in 0..excerpt.signals[0].len() {
        let gain = LARGEST / excerpt.signals.iter().map(|signal| signal[at].abs()).fold(LARGEST, f32::max);
        excerpt.signals.iter_mut().for_each(|signal| signal[at] *= gain);
    }
    let mut bands = analyze(&excerpt.signals, frame_len, frame_len / 2, |cell| *cell)?;
    bands.truncate((HIGHEST / rate * frame_len as f64) as usize / BINS);
    let bins = parallel::map(bands, examine).into_flattened();
    let least = LEAST_POWER * bins.iter().map(|bin| bin.0).fold(0.0, f32::max);
    let median = |part: fn(&Evidence) -> f32| {
        let value = |(power, evidence): &(f32, Evidence)| if *power > least { part(evidence).into() } else { 0.0 };
        quantile(&mut Vec::from_iter(bins.iter().map(value)), 0.5) as f32
    };
    Ok(Evidence { steady: median(|bin| bin.steady), local: median(|bin| bin.local) })
}

/// The median power and the evidence of each bin of a band.
fn examine(mut spectra: Grid<Cell>) -> [(f32, Evidence); BINS] {
    let (size, frames) = (spectra.height(), spectra.width());
    // A real whitening keeps an instantaneous mixing so, and brings out the small differences of close microphones.
    let mut covariance = correlations(&spectra.rows(), None, &[&vec![Reals::ONE; frames]]).remove(0);
    let powers = covariance[0][0].0[0];
    covariance.items_mut().iter_mut().for_each(|cell| cell.0[1] = [0.0; BINS]);
    Cholesky::new(covariance, 1e-5).divide(&mut spectra);

    // Every frame counts alike, so that no loud one decides.
    let power = |frame: usize, bin| (0..size).map(|row| spectra[row][frame].bin(bin).norm_sqr()).sum::<f32>();
    let weights =
        Grid::from_fn(1, frames, |_, frame| Reals(std::array::from_fn(|bin| (power(frame, bin) + TINY).recip())));
    let (mut steady, mut steady_chance, mut local, mut local_chance) =
        ([0.0; BINS], [TINY; BINS], [0.0; BINS], [TINY; BINS]);
    for (first, second) in pairs(size) {
        let product = |frame: usize, bin| {
            (spectra[first][frame].bin(bin) * spectra[second][frame].bin(bin).conj()).im * weights[0][frame].0[bin]
        };
        let products: Vec<[f32; BINS]> =
            (0..frames).map(|frame| std::array::from_fn(|bin| product(frame, bin))).collect();
        for bin in 0..BINS {
            let near = if bin + APART.1 < BINS { bin + APART.1 } else { bin - APART.1 };
            steady[bin] += products.iter().map(|frame| frame[bin]).sum::<f32>().powi(2);
            steady_chance[bin] += products.iter().map(|frame| frame[bin].powi(2)).sum::<f32>();
            for agreement in products.iter().zip(&products[APART.0..]).map(|(now, later)| now[bin] * later[near]) {
                (local[bin], local_chance[bin]) = (local[bin] + agreement, local_chance[bin] + agreement * agreement);
            }
        }
    }
    std::array::from_fn(|bin| {
        // The whitening left each channel a power of one in all.
        let typical = quantile(&mut Vec::from_iter((0..frames).map(|frame| power(frame, bin).into())), 0.5) as f32;
        let typical = typical * frames as f32 / size as f32;
        let local = if typical < MOST_TYPICAL { local[bin] / local_chance[bin].sqrt() } else { 0.0 };
        (powers[bin] * typical, Evidence { steady: steady[bin] / steady_chance[bin], local })
    })
}
