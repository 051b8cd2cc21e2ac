//! Slow drift, held at a low rate so that a high-passed copy of the recording is never made.
//!
//! Every channel gets the same linear filter, which leaves an instantaneous mixing as it is. So a model of the
//! high-passed recording is one of the recording itself.

use crate::{
    algebra::{eigen, inverse_root, quantile},
    signals::Recording,
    stretches::Stretches,
    tiles::{Row, TILE, spread_positions},
};
use itl_core::{parallel, vectorized};
use nalgebra::DMatrix;
use std::{f64::consts::PI, ops::Range};

/// The usual corner for ICA of EEG, in Hz.
const CORNER: f64 = 1.0;
/// The rate in Hz that is assumed where there is none, or one under `LEAST_RATE`, which is no biosignal's.
/// It serves EEG at 125 to 250 Hz; at 200, drift costs 128 Hz recordings up to 0.4 bit.
const ASSUMED_RATE: f64 = 160.0;
const LEAST_RATE: f64 = 50.0;
/// The block means in a period of the corner. Lines between them miss a drift of half that frequency by 1%.
const POINTS: f64 = 12.0;
/// In fewer periods of the corner than this, drift cannot be told from a slow source.
const LEAST_PERIODS: f64 = 16.0;
/// Drift is strong if it holds this share of some channel's variance. Filtered EEG has under 0.04, and raw EEG over 0.4.
const STRONG_SHARE: f64 = 0.2;
/// A block that varies this many times as much as nine in ten do holds a glitch, which the filter would smear.
const GLITCH_VARIANCE: f64 = 1e4;
/// The blocks that tell the usual variance within one.
const USUAL_BLOCKS: usize = 256;
/// The samples that tell whether the slowest direction holds anything else.
const PROBES: usize = 2048;

/// What to do about slow drift, where the recording names no high-pass of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Drifts {
    Keep,
    RemoveIfStrong,
    /// Remove it, if the recording is long enough to tell.
    Remove,
}

pub struct Drift {
    /// In cycles a sample.
    pub corner: f64,
    block: usize,
    /// For each row, the drift in the middle of each block.
    points: Vec<Vec<f64>>,
}

/// The first two moments of each block of each row.
struct Blocks {
    means: Vec<Vec<f64>>,
    variances: Vec<Vec<f32>>,
}

impl Drift {
    /// The drift of the `kept` samples, in the rows that `places` gives the channels, if it is to be removed.
    pub fn find(
        recording: &dyn Recording,
        kept: &Stretches,
        order: &[usize],
        places: &[usize],
        drifts: Drifts,
    ) -> Option<Self> {
        let rate = recording.rate().filter(|&rate| rate >= LEAST_RATE).unwrap_or(ASSUMED_RATE);
        let corner = recording.high_pass().unwrap_or(CORNER / rate);
        let is_asked = recording.high_pass().is_some();
        let may_remove =
            drifts != Drifts::Keep && recording.parts() == 1 && corner * kept.samples() as f64 >= LEAST_PERIODS;
        if corner == 0.0 || !(is_asked || may_remove) {
            return None;
        }
        let block = (((POINTS * corner).recip()) as usize).clamp(1, recording.shape().1.max(1));
        let (mut points, fast) = block_means(recording, kept, places, block)?;
        let totals = Vec::from_iter(points.iter().zip(fast).map(|(points, fast)| variance(points) + fast));
        let holds_much = |points: &[Vec<f64>]| {
            points.iter().zip(&totals).any(|(points, total)| variance(points) > STRONG_SHARE * total)
        };
        let is_asked = is_asked || drifts == Drifts::Remove;
        // The drift is a part of the block means, so it is weak if they are.
        if !is_asked && !holds_much(&points) {
            return None;
        }
        points.iter_mut().for_each(|points| low_pass(points, corner * block as f64));
        let is_strong = holds_much(&points);
        let drift = Self { corner, block, points };
        let is_wanted = is_asked || is_strong && !drift.is_a_source(recording, kept, order);
        (is_wanted && drift.points.iter().flatten().all(|value| value.is_finite())).then_some(drift)
    }

    /// The block whose middle comes last before `position`, and how far on that lies, in blocks.
    fn locate(&self, position: usize) -> (usize, f64) {
        let place = (position as f64 - (self.block - 1) as f64 / 2.0) / self.block as f64;
        let index = (place as usize).min(self.points[0].len() - 2);
        (index, place - index as f64)
    }

    pub fn at(&self, row: usize, position: usize) -> f64 {
        let ((index, share), points) = (self.locate(position), &self.points[row]);
        points[index] + share * (points[index + 1] - points[index])
    }

    /// Takes the drift of `samples` off the rows, in which they begin at `at`.
    pub fn subtract(&self, samples: Range<usize>, rows: &mut [Row<f64>], at: usize) {
        let places: Vec<_> = samples.map(|position| self.locate(position)).collect();
        for (row, points) in rows.iter_mut().zip(&self.points) {
            for (value, &(index, share)) in row[at..].iter_mut().zip(&places) {
                *value -= points[index] + share * (points[index + 1] - points[index]);
            }
        }
    }

    /// Whether the direction with the most drift holds nothing else but white Gaussian noise. What is slow there is a
    /// source in its own right, and a fit that did not see it could not find it.
    fn is_a_source(&self, recording: &dyn Recording, kept: &Stretches, order: &[usize]) -> bool {
        let probes: Vec<_> = spread_positions(kept.samples() - 1, PROBES.max(8 * order.len())).collect();
        let sampled = |shift: usize, value: &dyn Fn(usize, usize) -> f64| {
            DMatrix::from_fn(order.len(), probes.len(), |row, probe| value(row, kept.position(probes[probe] + shift)))
        };
        let fast = |row: usize, position| recording.value(order[row], position) - self.at(row, position);
        let (mut now, mut next, mut slow) =
            (sampled(0, &fast), sampled(1, &fast), sampled(0, &|row, at| self.at(row, at)));
        for row in 0..order.len() {
            let (size, mean) = (now.row(row).amax().max(f64::MIN_POSITIVE), slow.row(row).mean());
            slow.row_mut(row).add_scalar_mut(-mean);
            [&mut now, &mut next, &mut slow].into_iter().for_each(|values| values.row_mut(row).unscale_mut(size));
        }
        let loading = DMatrix::identity(order.len(), order.len()) * (1e-12 * probes.len() as f64);
        let Ok(whitening) = inverse_root(&now * now.transpose() + loading) else { return false };
        let Ok((_, axes)) = eigen(&whitening * (&slow * slow.transpose()) * &whitening) else { return false };
        let direction = axes.column(0).transpose() * whitening;
        let (now, next) = (&direction * now, &direction * next);
        let power = now.norm_squared();
        let excess_kurtosis = now.map(|value| value.powi(4)).sum() * probes.len() as f64 / (power * power) - 3.0;
        // Four standard errors of the correlation; and as far as sums of rounding errors are from Gaussian.
        (now.dot(&next) / power).abs() < 4.0 / (probes.len() as f64).sqrt() && excess_kurtosis.abs() < 0.7
    }
}

fn variance(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64
}

/// For each row the mean of each block, with lines across gaps and glitches, and the mean variance within a block.
fn block_means(
    recording: &dyn Recording,
    kept: &Stretches,
    places: &[usize],
    block: usize,
) -> Option<(Vec<Vec<f64>>, Vec<f64>)> {
    let Blocks { mut means, variances } = Blocks::measure(recording, places, block);
    let mut is_good = vec![false; means[0].len()];
    kept.iter().for_each(|stretch| {
        (stretch.start.div_ceil(block)..stretch.end / block).for_each(|index| is_good[index] = true)
    });
    let whole: Vec<usize> = (0..is_good.len()).filter(|&index| is_good[index]).collect();
    if whole.len() < 2 {
        return None;
    }
    for variances in &variances {
        let mut some: Vec<f64> =
            spread_positions(whole.len(), USUAL_BLOCKS).map(|at| variances[whole[at]].into()).collect();
        let limit = Some((GLITCH_VARIANCE * quantile(&mut some, 0.9)) as f32)
            .filter(|limit| limit.is_normal())
            .unwrap_or(f32::INFINITY);
        is_good.iter_mut().zip(variances).for_each(|(is_good, &variance)| *is_good &= variance <= limit);
    }
    let good: Vec<usize> = whole.into_iter().filter(|&index| is_good[index]).collect();
    let (&first, &last) = (good.first()?, good.last()?);
    for means in &mut means {
        let (start, end) = (means[first], means[last]);
        means[..first].fill(start);
        means[last..].fill(end);
        for pair in good.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
            let (from, slope) = (means[pair[0]], (means[pair[1]] - means[pair[0]]) / (pair[1] - pair[0]) as f64);
            (pair[0]..pair[1]).for_each(|index| means[index] = from + slope * (index - pair[0]) as f64);
        }
    }
    let mean =
        |variances: &Vec<f32>| good.iter().map(|&index| f64::from(variances[index])).sum::<f64>() / good.len() as f64;
    Some((means, variances.iter().map(mean).collect()))
}

impl Blocks {
    fn measure(recording: &dyn Recording, places: &[usize], block: usize) -> Self {
        let (rows, count) = (recording.shape().0, recording.shape().1 / block);
        let mut all = Self { means: vec![vec![0.0; count]; rows], variances: vec![vec![0.0; count]; rows] };
        let batch = (16 * TILE / block).max(1);
        let mut parts: Vec<_> = (all.means.iter_mut().zip(&mut all.variances))
            .map(|(means, variances)| means.chunks_mut(batch).zip(variances.chunks_mut(batch)))
            .collect();
        let jobs =
            (0..count).step_by(batch).map(|first| (first, Vec::from_iter(parts.iter_mut().flat_map(Iterator::next))));
        parallel::map(jobs, |(first, mut parts)| {
            let (mut tile, mut sums) = (vec![Row::zeros(); rows], vec![[0.0; 3]; rows]);
            let samples = first * block..count.min(first + batch) * block;
            for start in samples.clone().step_by(TILE) {
                let end = samples.end.min(start + TILE);
                recording.read_into(start..end, places, &mut tile, 0);
                vectorized!(_ => for ((row, [origin, sum, squares]), (means, variances)) in tile.iter().zip(&mut sums).zip(&mut parts) {
                    let (mut index, mut filled, mut rest) = (start / block - first, start % block, &row[..end - start]);
                    while let Some(piece) = rest.split_off(..rest.len().min(block - filled)).filter(|piece| !piece.is_empty()) {
                        if filled == 0 {
                            (*origin, *sum, *squares) = (piece[0], 0.0, 0.0);
                        }
                        for value in piece {
                            (*sum, *squares) = (*sum + (value - *origin), *squares + (value - *origin).powi(2));
                        }
                        let mean = *sum / block as f64;
                        (means[index], variances[index]) = (*origin + mean, (*squares / block as f64 - mean * mean) as f32);
                        (index, filled) = (index + 1, 0);
                    }
                });
            }
        });
        all
    }
}

/// A Butterworth filter of order four, both ways. What it leaves out is the high-pass of the same corner, both ways.
fn low_pass(signal: &mut [f64], corner: f64) {
    // Each end is continued by its mirror image through the last point, so that a trend goes on.
    let (len, warped) = (signal.len(), (PI * corner).tan());
    let (margin, origin) = (((2.0 / corner) as usize).min(len - 1), signal[0]);
    let before = (1..=margin).rev().map(|at| 2.0 * signal[0] - signal[at]);
    let after = (1..=margin).map(|at| 2.0 * signal[len - 1] - signal[len - 1 - at]);
    let mut padded: Vec<f64> = before.chain(signal.iter().copied()).chain(after).map(|value| value - origin).collect();
    for _ in ["forwards", "backwards"] {
        for angle in [PI / 8.0, 3.0 * PI / 8.0] {
            let (damping, square) = (2.0 * angle.cos() * warped, warped * warped);
            let gain = (1.0 + damping + square).recip();
            let feedback = [2.0 * (square - 1.0) * gain, (1.0 - damping + square) * gain];
            let (mut inputs, mut outputs) = ([padded[0]; 2], [padded[0]; 2]);
            for value in &mut padded {
                let output = square * gain * (*value + 2.0 * inputs[0] + inputs[1])
                    - feedback[1] * outputs[1]
                    - feedback[0] * outputs[0];
                (inputs, outputs, *value) = ([*value, inputs[0]], [output, outputs[0]], output);
            }
        }
        padded.reverse();
    }
    signal.iter_mut().zip(&padded[margin..]).for_each(|(to, from)| *to = from + origin);
}
