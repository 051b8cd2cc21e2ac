//! Coarse carrier, matched filter and resampler, in one overlap-save transform.
//!
//! The bins around the signal are weighted with the pulse's spectrum, moved to zero, and transformed back at four
//! samples a symbol. The same spectra tell where the signal is.

use super::cell::{energy, phasor, sum_pairs, vertex};
use super::grid::{AHEAD, Grid, UNITS};
use super::history::History;
use super::tone;
use itl_core::dsp::Fft;
use itl_core::{Complex32, vectorized};
use std::f64::consts::PI;

/// The output's samples in a symbol of the grid.
pub const OVERSAMPLING: usize = 4;
/// The weights of the blocks around the one whose carrier is sought: about 1000 symbols in all.
const NEIGHBOURS: [f32; 2 * AHEAD + 1] = [1.0, 2.0, 3.0, 2.0, 1.0];
/// How far the carrier is sought from the nominal one, and from where a signal was last seen, in bauds.
const REACH: f64 = 0.4;
/// Half the width of the parabola that is matched to the spectrum, in bauds. It holds a roll-off of 0.5, and ends
/// before a neighbouring channel begins.
const HALF_WIDTH: f64 = 0.75;
/// By how much the middle of a signal exceeds both sides of it, in power, for the search to follow it, and for
/// its centre to be more than chance.
const CONTRAST: (f32, f32) = (2.0, 1.2);

/// What a [`Downconverter`] works with, and need not save.
#[derive(Clone, Debug)]
pub struct Transforms {
    forward: Fft<f32>,
    inverse: Fft<f32>,
    /// The matched filter from its lowest bin to its highest.
    filter: Vec<f32>,
    parabola: Vec<f32>,
    band: Vec<f32>,
    block: Vec<Complex32>,
}

impl Transforms {
    pub fn new(grid: Grid, roll_off: f64) -> Self {
        let (input, symbols) = (UNITS * grid.samples, UNITS * grid.symbols);
        let reach = (((1.0 + roll_off) / 2.0 * symbols as f64) as i64).min(input as i64 / 2 - 1);
        let gain = |bin: i64| {
            let frequency = (bin as f64 / symbols as f64).abs();
            let root = (PI / 2.0 * ((frequency - 0.5) / roll_off + 0.5).clamp(0.0, 1.0)).cos();
            // The cubic B-spline that interpolates the output droops as the fourth power of a sinc.
            let angle = (PI * frequency / OVERSAMPLING as f64).max(1e-9);
            (root * (angle / angle.sin()).powi(4) / input as f64) as f32
        };
        let half = HALF_WIDTH * grid.symbols as f64;
        Self {
            forward: Fft::new(input),
            inverse: Fft::new(OVERSAMPLING * symbols),
            filter: (-reach..=reach).map(gain).collect(),
            parabola: (-(half as i64)..=half as i64).map(|bin| (1.0 - (bin as f64 / half).powi(2)) as f32).collect(),
            band: Vec::with_capacity(8 * grid.symbols),
            block: vec![Complex32::ZERO; OVERSAMPLING * symbols],
        }
    }
}

/// What lies at zero in the input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Band {
    /// Real samples with no carrier.
    RealBaseband,
    /// Real samples, whose negative frequencies are an image.
    RealPassband,
    /// Complex samples, whose spectrum wraps around.
    Complex,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Downconverter {
    grid: Grid,
    band: Band,
    /// The nominal carrier, and where a signal was last seen, in bauds of the grid.
    nominal: f64,
    pub anchor: f64,
    /// The block in which that was, and whether the last had a tone.
    anchored: Option<u64>,
    had_tone: bool,
    /// For each input, the samples of the next block and the latest spectra, newest last.
    pending: Vec<Vec<Complex32>>,
    spectra: Vec<[Vec<Complex32>; AHEAD + 1]>,
    /// The latest power spectra in bins that are [`UNITS`] wide, newest last.
    densities: [Vec<f32>; NEIGHBOURS.len()],
    blocks: u64,
    /// The oscillator's phase where the next block's output begins, in turns.
    phase: f64,
    /// The output of each input.
    pub filtered: Vec<History<Complex32>>,
    /// For each block, the frequency that was moved to zero, less the nominal carrier.
    pub shifts: History<f32>,
    /// For each block, whether its spectrum shows a signal.
    pub signals: History<bool>,
}

impl Downconverter {
    /// `carrier` is in cycles a sample, and the last `keep` symbols stay at hand.
    pub fn new(grid: Grid, band: Band, carrier: f64, inputs: usize, keep: usize) -> Self {
        let (len, nominal) = (UNITS * grid.samples, carrier * grid.samples_per_symbol());
        let pending = || {
            let mut samples = Vec::with_capacity(len);
            samples.resize(grid.samples / 2, Complex32::ZERO);
            samples
        };
        Self {
            grid,
            band,
            nominal,
            anchor: nominal,
            anchored: None,
            had_tone: false,
            pending: (0..inputs).map(|_| pending()).collect(),
            spectra: vec![std::array::from_fn(|_| vec![Complex32::ZERO; len]); inputs],
            densities: std::array::from_fn(|_| vec![0.0; grid.samples]),
            blocks: 0,
            phase: 0.0,
            filtered: (0..inputs).map(|_| History::new(OVERSAMPLING * keep)).collect(),
            shifts: History::new(keep / grid.hop() + 4),
            signals: History::new(keep / grid.hop() + 4),
        }
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The symbols of the grid that have been given.
    pub fn symbols(&self) -> i64 {
        self.filtered[0].end() / OVERSAMPLING as i64
    }

    /// Takes the same number of samples from each input.
    pub fn process(&mut self, transforms: &mut Transforms, inputs: &[Vec<Complex32>]) {
        let (len, mut taken) = (UNITS * self.grid.samples, 0);
        while taken < inputs[0].len() {
            let count = (len - self.pending[0].len()).min(inputs[0].len() - taken);
            self.pending.iter_mut().zip(inputs).for_each(|(pending, input)| pending.extend(&input[taken..][..count]));
            taken += count;
            if self.pending[0].len() == len {
                self.analyse(transforms);
                if self.blocks > AHEAD as u64 {
                    let (centre, has_signal) = self.find_centre(transforms);
                    let centre = if self.band == Band::RealBaseband { 0.0 } else { centre };
                    self.signals.push(has_signal);
                    if self.band != Band::RealBaseband {
                        self.remove_tone(transforms, centre);
                    }
                    self.synthesize(transforms, centre);
                }
            }
        }
    }

    fn analyse(&mut self, transforms: &mut Transforms) {
        self.densities.rotate_left(1);
        let [.., density] = &mut self.densities;
        density.fill(0.0);
        for (pending, spectra) in self.pending.iter_mut().zip(&mut self.spectra) {
            spectra.rotate_left(1);
            let (spectrum, len) = (&mut spectra[AHEAD], pending.len());
            spectrum.copy_from_slice(pending);
            pending.drain(..len - self.grid.samples);
            transforms.forward.forward(spectrum);
            if self.band == Band::RealPassband {
                spectrum[len / 2..].fill(Complex32::ZERO);
            }
            let scale = 1.0 / len as f32;
            vectorized!(_ => for (power, bins) in density.iter_mut().zip(spectrum.as_chunks::<UNITS>().0) {
                *power += energy(&bins.map(|bin| bin * scale));
            });
        }
        self.blocks += 1;
    }

    /// The middle of the signal's band in bauds, and whether there is a signal.
    fn find_centre(&mut self, Transforms { parabola, band, .. }: &mut Transforms) -> (f64, bool) {
        let per_baud = self.grid.symbols;
        // A signal that has gone far has left the nominal carrier behind.
        let home = self.nominal.clamp(self.anchor - 2.0 * REACH, self.anchor + 2.0 * REACH);
        let bin = |frequency: f64| (frequency * per_baud as f64 - 0.5).round() as i64;
        let (lowest, highest) = (bin(home.min(self.anchor) - REACH), bin(home.max(self.anchor) + REACH));
        let first = lowest - per_baud as i64;
        band.clear();
        band.resize((highest - first) as usize + per_baud + 1, 0.0);
        self.densities.iter().zip(NEIGHBOURS).for_each(|(density, weight)| add_bins(band, density, first, weight));
        let knee = band.iter().sum::<f32>() / (2 * band.len()) as f32;
        if knee <= f32::MIN_POSITIVE {
            return (self.anchor, false);
        }
        // Flattening the top leaves the band's edges to decide, which multipath and tones do not move.
        band.iter_mut().for_each(|power| *power /= *power + knee);
        let score = |at: usize| vectorized!(_ => sum_pairs(&band[at - parabola.len() / 2..], parabola, |a, b| a * b));
        let scores = (per_baud..band.len() - per_baud).map(|at| (score(at), at));
        let best = scores.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(per_baud, |(_, at)| at);
        let place = (first + best as i64) as f64 + f64::from(vertex([best - 1, best, best + 1].map(score)));
        let centre = (place + 0.5 - 0.5 / UNITS as f64) / per_baud as f64;

        let quarter = per_baud / 4;
        let power = |from: usize| band[from..from + quarter].iter().map(|flat| flat / (1.0 - flat)).sum::<f32>();
        let (below, above) = (power(best - per_baud), power(best + per_baud - quarter));
        let contrast = (power(best - quarter) + power(best)) / 2.0 / below.max(above);
        if contrast > CONTRAST.0 {
            (self.anchor, self.anchored) = (centre, Some(self.blocks));
            return (centre, true);
        }
        // A burst of noise hides the signal from every block that it is a neighbour of.
        let is_hidden = self.anchored.is_some_and(|block| self.blocks - block <= NEIGHBOURS.len() as u64 + 1);
        (if contrast > CONTRAST.1 && !is_hidden { centre } else { self.anchor }, false)
    }

    fn remove_tone(&mut self, Transforms { band, .. }: &mut Transforms, centre: f64) {
        let (per_baud, bins) = (self.grid.symbols as i64, self.grid.samples as i64);
        let reach = per_baud.min(bins / 2);
        let first = (centre * per_baud as f64).floor() as i64 - reach;
        // A tone must last from this block on, or until it.
        let found = [&self.densities[AHEAD..], &self.densities[..=AHEAD]].into_iter().find_map(|blocks| {
            band.clear();
            band.resize(2 * reach as usize, 0.0);
            blocks.iter().for_each(|density| add_bins(band, density, first, 1.0 / blocks.len() as f32));
            tone::find(band, self.had_tone, |at| {
                blocks
                    .iter()
                    .map(|density| density[(first + at as i64).rem_euclid(bins) as usize])
                    .fold(f32::MAX, f32::min)
            })
        });
        self.had_tone = found.is_some();
        let Some(at) = found else { return };
        let bin = |coarse: i64| (first + coarse) * UNITS as i64;
        for [spectrum, ..] in &mut self.spectra {
            tone::subtract(spectrum, bin(at as i64) - 2..bin(at as i64 + 1) + 2, bin(0)..bin(2 * reach));
        }
    }

    fn synthesize(&mut self, Transforms { inverse, filter, block, .. }: &mut Transforms, centre: f64) {
        let (symbols, reach) = ((UNITS * self.grid.symbols) as f64, filter.len() / 2);
        let shift = (centre * symbols).round();
        let turn = phasor(shift / (2 * UNITS) as f64 - self.phase);
        self.phase = (self.phase + shift * (UNITS - 1) as f64 / UNITS as f64).fract();
        self.shifts.push((shift / symbols - self.nominal) as f32);
        for ([spectrum, ..], filtered) in self.spectra.iter().zip(&mut self.filtered) {
            let (len, top) = (block.len(), block.len() - reach);
            block[reach..top].fill(Complex32::ZERO);
            weigh(spectrum, shift as i64, &filter[reach..], turn, &mut block[..=reach]);
            weigh(spectrum, shift as i64 - reach as i64, &filter[..reach], turn, &mut block[top..]);
            inverse.inverse(block);
            let transient = len / (2 * UNITS);
            filtered.extend(block[transient..len - transient].iter().copied());
        }
    }
}

/// Adds to `band` the bins of `density` from `first` on, which wrap around, times `weight`.
fn add_bins(mut band: &mut [f32], density: &[f32], first: i64, weight: f32) {
    let mut bins = &density[first.rem_euclid(density.len() as i64) as usize..];
    while !band.is_empty() {
        let (part, rest) = band.split_at_mut(band.len().min(bins.len()));
        part.iter_mut().zip(bins).for_each(|(sum, power)| *sum += weight * power);
        (band, bins) = (rest, density);
    }
}

/// Sets `output` to the bins of `spectrum` from `first` on, which wrap around, times `gains` and `turn`.
fn weigh(spectrum: &[Complex32], first: i64, gains: &[f32], turn: Complex32, output: &mut [Complex32]) {
    let first = first.rem_euclid(spectrum.len() as i64) as usize;
    let count = output.len().min(spectrum.len() - first);
    let (before, after) = output.split_at_mut(count);
    before.copy_from_slice(&spectrum[first..][..count]);
    after.copy_from_slice(&spectrum[..after.len()]);
    vectorized!(_ => for (bin, &gain) in output.iter_mut().zip(gains) {
        *bin *= turn * gain;
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_core::{Complex64, Constellation};
    use itl_sim::{Modulator, ModulatorConfig, trial_rng};

    #[test]
    fn a_passband_is_found_off_its_nominal_carrier() {
        let sent: Vec<Complex64> = Constellation::qam(4).unwrap().draw(3000, &mut trial_rng(1, 0)).unwrap();
        let link = ModulatorConfig { samples_per_symbol: 5.0, carrier: 1.55, ..Default::default() };
        let samples = Modulator::new(link).unwrap().apply::<f32>(&sent).into_iter().map(Complex32::from).collect();
        let grid = Grid::new(5.0);
        let mut downconverter = Downconverter::new(grid, Band::RealPassband, 0.25, 1, 3000);
        downconverter.process(&mut Transforms::new(grid, 0.5), &[samples]);
        assert!((0..10).all(|block| (downconverter.shifts[block] - 0.3).abs() < 0.015 && downconverter.signals[block]));
    }
}
