//! Finds impulses in a signal, and replaces them with what their neighbours predict.
//!
//! Block by block:
//! 1. Mark the samples that stand far above the local level.
//! 2. Fit a linear predictor `a`. With `b` the autocorrelation of `a`, scaled to `b[0] = 1`, the two-sided residual
//!    `d = b * x` is what each sample differs by from its best estimate from both sides.
//! 3. Give the marked samples the values that make `d` zero there, which is least-squares interpolation.
//! 4. Mark the peaks of what is left of `d`, and interpolate again.

mod kernels;
mod marks;
mod predictor;

use crate::{Complex32, Result, Sample, check};
use kernels::Planes;
use predictor::Predictor;
use std::f32::consts::PI;

/// The blocks over which the rate of impulses is measured.
const RATE_MEMORY: f32 = 16.0;
/// How often the residual is searched. Each round finds the impulses that a larger one had hidden.
const ROUNDS: usize = 4;
/// A larger sample counts as missing, so that sums of squares fit an `f32`.
const LARGEST: f32 = 1e15;

/// How far a repair relies on the signal staying as it is.
#[derive(Clone, Copy, Debug)]
struct Tuning {
    /// The weight that the earlier blocks keep in the autocorrelation.
    forgetting: f32,
    /// White noise that is added to the spectrum, as a share of the power. It bounds the residual's gain in a stop band.
    white_floor: f64,
    /// What the threshold adds to `ln(1 / rate of impulses)`, in nats, since an impulse is seldom as small as the signal.
    size_penalty: f32,
    /// While there are no impulses, the residual is searched in one block of this many.
    searched_every: u32,
}

const CHANGING: Tuning = Tuning { forgetting: 0.5, white_floor: 1e-4, size_penalty: 1.5, searched_every: 1 };
/// Chosen on a satellite's recording with impulses on 3% of its samples, where it gains 3 frames of 114.
const STEADY: Tuning = Tuning { forgetting: 0.9, white_floor: 3e-3, size_penalty: 0.7, searched_every: 8 };
/// The blocks after an impulse in all of which the residual is searched.
const ALERT: u32 = 64;

/// The settings of an [`ImpulseRepair`]. The defaults suit radio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RepairConfig {
    /// The predictor's order, from 1 to 32.
    pub order: usize,
    /// The samples over which a level is measured: a multiple of 64, up to 4096. What fills much more than a tenth
    /// of a cell, or goes on in the next, counts as signal.
    pub cell: usize,
    /// The cells that share one predictor, from 1 to 64.
    pub cells: usize,
    /// The amplitude below which nothing is an impulse. For speech, this spares pitch pulses and plosives.
    pub floor: f64,
    /// The samples after each impulse that are replaced with it, for clicks that ring. At most 64.
    pub tail: usize,
}

impl Default for RepairConfig {
    fn default() -> Self {
        Self { order: 16, cell: 64, cells: 8, floor: 0.0, tail: 0 }
    }
}

/// What an [`ImpulseRepair`] carries from one block to the next.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RepairState {
    /// A repaired cell, the block, and a cell that looks ahead. A missing sample is held as [`LARGEST`].
    input: Planes,
    filled: usize,
    autocorrelation: Vec<Complex32>,
    /// The share of samples that were certainly impulses, and the blocks that it is the mean of.
    rate: f32,
    blocks: f32,
    /// The blocks since the last one with an impulse.
    quiet: u32,
}

/// One block of output.
#[derive(Clone, Copy, Debug)]
pub struct Repaired<'a> {
    /// The real parts.
    pub re: &'a [f32],
    /// The imaginary parts, which are zero for a real signal.
    pub im: &'a [f32],
    /// Whether each sample was replaced, or nothing if none was.
    pub replaced: &'a [bool],
}

/// Repairs impulses and missing samples in a stream, in single precision. Other samples pass unchanged.
#[derive(Clone, Debug)]
pub struct ImpulseRepair {
    config: RepairConfig,
    is_complex: bool,
    tuning: Tuning,
    state: RepairState,
    predictor: Predictor,
    taper: Vec<f32>,
    /// The samples being repaired, with [`kernels::MARGIN`] zeros on both sides.
    signal: Planes,
    residual: Planes,
    powers: Vec<f32>,
    levels: Vec<f32>,
    is_marked: Vec<bool>,
    marks: Vec<usize>,
}

impl ImpulseRepair {
    /// A repair for real or for complex samples.
    pub fn new(config: RepairConfig, is_complex: bool) -> Result<Self> {
        let RepairConfig { order, cell, cells, floor, tail } = config;
        check::within("order", order, 1..=kernels::MARGIN)?;
        check::that("cell", cell, cell % 64 == 0 && (64..=4096).contains(&cell), "a multiple of 64, up to 4096")?;
        check::within("cells", cells, 1..=64)?;
        check::non_negative("floor", floor)?;
        check::within("tail", tail, 0..=64)?;
        let len = (cells + 2) * cell;
        let planes = |len: usize| [vec![0.0; len], vec![0.0; len]];
        let autocorrelation = vec![Complex32::ZERO; order + 1];
        Ok(Self {
            config,
            is_complex,
            tuning: CHANGING,
            state: RepairState {
                input: planes(len),
                filled: cell,
                autocorrelation,
                rate: 0.0,
                blocks: 0.0,
                quiet: ALERT,
            },
            predictor: Predictor::new(order, len),
            taper: (0..len).map(|at| (PI * (at as f32 + 0.5) / len as f32).sin()).collect(),
            signal: planes(len + 2 * kernels::MARGIN),
            residual: planes(len + kernels::MARGIN),
            powers: vec![0.0; len],
            levels: vec![0.0; cells + 2],
            is_marked: vec![false; len],
            marks: Vec::with_capacity(len),
        })
    }

    /// The same repair for a signal whose spectrum holds for many blocks, as a radio's does and speech's does not.
    pub fn for_steady_signal(self) -> Self {
        Self { tuning: STEADY, ..self }
    }

    /// The most samples by which the output lags the input.
    pub fn delay(&self) -> usize {
        (self.config.cells + 1) * self.config.cell
    }

    /// The samples that complete the next block.
    pub fn room(&self) -> usize {
        self.taper.len() - self.state.filled
    }

    /// Takes up to [`room`](Self::room) samples, and returns the block that they complete, if any. The blocks line up
    /// with the input from its first sample on. A sample that is not finite counts as missing.
    #[inline]
    pub fn push<T: Sample>(&mut self, samples: impl ExactSizeIterator<Item = T>) -> Option<Repaired<'_>> {
        let (start, count) = (self.state.filled, samples.len().min(self.room()));
        let [re, im] = &mut self.state.input;
        for ((re, im), sample) in re[start..].iter_mut().zip(&mut im[start..]).zip(samples) {
            let sample: Complex32 = sample.convert();
            let is_present = (sample.re.abs() < LARGEST) & (sample.im.abs() < LARGEST);
            (*re, *im) = if is_present { (sample.re, sample.im) } else { (LARGEST, 0.0) };
        }
        self.state.filled += count;
        (self.room() == 0).then(|| self.repair_block())
    }

    /// Forgets the stream.
    pub fn reset(&mut self) {
        self.state.input.iter_mut().for_each(|plane| plane.fill(0.0));
        self.state.autocorrelation.fill(Complex32::ZERO);
        (self.state.filled, self.state.rate, self.state.blocks, self.state.quiet) = (self.config.cell, 0.0, 0.0, ALERT);
    }

    /// All that must be saved to go on later.
    pub fn state(&self) -> &RepairState {
        &self.state
    }

    /// Goes on from the `state` of a repair with the same settings.
    pub fn resume(&mut self, state: RepairState) -> Result<()> {
        let len = self.taper.len();
        let fits = state.input.iter().all(|plane| plane.len() == len && plane.iter().all(|part| part.abs() <= LARGEST))
            && (self.config.cell..len).contains(&state.filled)
            && state.autocorrelation.len() == self.config.order + 1
            && (0.0..=RATE_MEMORY).contains(&state.blocks);
        check::that("the state of the impulse repair", "damaged", fits, "as it was saved")?;
        self.state = state;
        Ok(())
    }

    #[inline(never)]
    fn repair_block(&mut self) -> Repaired<'_> {
        let (cell, len) = (self.config.cell, self.taper.len());
        for (signal, input) in self.signal.iter_mut().zip(&self.state.input) {
            signal[kernels::MARGIN..][..len].copy_from_slice(input);
        }
        self.is_marked.fill(false);
        self.marks.clear();
        let (threshold, quiet) = (self.mark_outliers(), self.state.quiet);
        if !self.marks.is_empty() || quiet <= ALERT || quiet.is_multiple_of(self.tuning.searched_every) {
            self.repair_marks_and_peaks(threshold);
        }
        self.state.quiet = if self.marks.is_empty() { quiet.wrapping_add(1) } else { 0 };

        let end = len - cell;
        for (input, signal) in self.state.input.iter_mut().zip(&self.signal) {
            input.copy_within(end.., cell);
            input[..cell].copy_from_slice(&signal[kernels::MARGIN..][end - cell..end]);
        }
        self.state.filled = 2 * cell;
        let [re, im] = self.signal.each_ref().map(|plane| &plane[kernels::MARGIN..][cell..end]);
        Repaired { re, im, replaced: if self.marks.is_empty() { &[] } else { &self.is_marked[cell..end] } }
    }

    fn repair_marks_and_peaks(&mut self, threshold: f32) {
        let Tuning { forgetting, white_floor, .. } = self.tuning;
        if !self.marks.is_empty() {
            // The holes would otherwise be fitted as white noise.
            self.predictor.fit(&self.state.autocorrelation, white_floor);
            self.interpolate();
        }
        let sums = &mut self.state.autocorrelation;
        sums.iter_mut().for_each(|sum| *sum = if sum.l1_norm() > 1e-30 { *sum * forgetting } else { Complex32::ZERO });
        kernels::autocorrelate(self.is_complex, &self.signal, &self.taper, &mut self.residual, sums);
        self.predictor.fit(sums, white_floor);
        self.interpolate();
        for _ in 0..ROUNDS {
            if !self.mark_residual_peaks(threshold) {
                break;
            }
            self.interpolate();
        }
    }

    fn interpolate(&mut self) {
        self.predictor.interpolate(&mut self.signal, &self.marks);
    }
}

/// Repairs a whole signal in place, and returns how many samples it replaced.
pub fn repair_impulses<T: Sample>(samples: &mut [T], config: RepairConfig) -> Result<usize> {
    let mut repair = ImpulseRepair::new(config, T::IS_COMPLEX)?;
    let (mut read, mut written, mut count) = (0, 0, 0);
    while written < samples.len() {
        let next = read..read + repair.room();
        read = next.end;
        let Some(block) = repair.push(next.map(|at| samples.get(at).copied().unwrap_or(T::ZERO))) else { break };
        for (at, (sample, &is_replaced)) in samples[written..].iter_mut().zip(block.replaced).enumerate() {
            if is_replaced {
                *sample = Complex32::new(block.re[at], block.im[at]).convert();
                count += 1;
            }
        }
        written += block.re.len();
    }
    Ok(count)
}

#[cfg(test)]
mod tests;
