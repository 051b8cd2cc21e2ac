//! A test of two samples that holds its level on time series: MMD on pooled ranks, against the series' own slow noise.
//!
//! The difference between the two sets' mean features is their difference at frequency zero. If the laws are equal, it
//! is noise like that at the next few frequencies, which the first cosines along time give (Müller 2007). All these are
//! then nearly independent and normal, so any rotation of them is as likely as they are.

use super::{
    columns,
    linear::add_scaled,
    normal,
    rank_features::{
        FEATURE_COUNT, KERNELS, LEVEL_AND_SPREAD, View, is_monotone, mean_features, serial_correlation, series,
        shuffled, views,
    },
    ranks::{Ranked, Ranker},
    surrogates,
};
use crate::{PermutationConfig, Result, Samples, check, estimators::progress::Progress};
use std::f64::consts::{PI, SQRT_2};

/// The fewest and the most frequencies that measure the noise. More than 64 add no power.
const FREQUENCIES: (usize, usize) = (2, 64);
/// The frequencies used for each correlation time in a series. At the last, an AR(1) spectrum has fallen to 0.6.
const FREQUENCIES_A_TIME: f64 = 0.25;
/// The cosines along time are taken as constant within each of this many blocks.
const BLOCKS: usize = 4 * FREQUENCIES.1;

/// The p-value of the hypothesis that `x` and `y` come from one law. A small value means that they differ, in any way.
///
/// Each may be independent draws or a stationary time series, in its order, but the two must be independent of each
/// other. Time is that of sorting them. The least p-value is `1 / (permutations + 1)`.
///
/// # Errors
/// If either set is not finite, has weights or has fewer than three samples, their dimensions differ, or the number of
/// permutations is out of range.
pub fn two_sample_test<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    config: PermutationConfig,
) -> Result<f64> {
    test(x.into(), y.into(), config)
}

fn test(x: Samples, y: Samples, config: PermutationConfig) -> Result<f64> {
    config.check(1)?;
    let (first, second) = (columns::of("x", x)?, columns::of("y", y)?);
    y.check_dimension("the dimension of y", x.dimension())?;
    check::enough("x", x.len(), FREQUENCIES.0 + 1)?;
    check::enough("y", y.len(), FREQUENCIES.0 + 1)?;
    let mut ranker = Ranker::new(x.len() + y.len());
    let pooled = first.into_iter().zip(second).map(|(first, second)| ranker.rank(&[first, second].concat()));
    let pooled: Vec<Ranked> = pooled.filter(|column| column.levels() > 1).collect();
    let views: Vec<View> = views(&Vec::from_iter(&pooled));
    let sets = [0..x.len(), x.len()..x.len() + y.len()]
        .map(|rows| Set::new(views.iter().map(|view| view[rows.clone()].to_vec()).collect(), rows.len()));

    let frequencies = sets[0].frequencies().min(sets[1].frequencies());
    let [mut differences, second] = sets.map(|set| set.spectrum(frequencies));
    differences.iter_mut().zip(&second).for_each(|(first, second)| add_scaled(first, -1.0, second));
    let rotated = |number: usize| {
        let direction = &normal::sample(frequencies + 1, 1, config.stream(number))[0];
        let length = direction.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
        let mut mixed = vec![0.0; differences[0].len()];
        direction.iter().zip(&differences).for_each(|(weight, row)| add_scaled(&mut mixed, weight / length, row));
        mmd(&mixed)
    };
    Ok(surrogates::p_value(&mmd(&differences[0]), config.permutations, &rotated, Progress::SILENT))
}

/// The squared MMD of each view with each kernel, and for each kernel their sum, for a difference that all views share.
fn mmd(differences: &[f64]) -> Vec<f64> {
    let mut statistics = Vec::new();
    for weights in &*KERNELS {
        let of_view = |view: &[f64]| view.iter().zip(weights).map(|(x, weight)| x * x * weight).sum::<f64>();
        let each = differences.chunks(FEATURE_COUNT).map(of_view);
        statistics.extend(each.clone().chain([each.sum()]));
    }
    statistics
}

struct Set {
    views: Vec<View>,
    count: usize,
    /// In samples: the longest, of the level and the spread in any view.
    correlation_time: f64,
}

impl Set {
    fn new(mut views: Vec<View>, count: usize) -> Self {
        // No stationary series is sorted, so such an order is not that of time.
        if views.iter().any(|view| is_monotone(view)) {
            views = shuffled(&views, 0);
        }
        let times =
            views.iter().flat_map(|view| LEVEL_AND_SPREAD.map(|feature| correlation_time(series(view, feature))));
        Self { correlation_time: times.fold(0.0, f64::max).min(count as f64), views, count }
    }

    fn frequencies(&self) -> usize {
        let flat = (FREQUENCIES_A_TIME * self.count as f64 / self.correlation_time) as usize;
        flat.clamp(FREQUENCIES.0, FREQUENCIES.1).min(self.count - 1)
    }

    /// The mean features, and then their cosine transform along time, corrected for the fall of an AR(1) spectrum.
    fn spectrum(&self, frequencies: usize) -> Vec<Vec<f64>> {
        let features = |start: usize, end: usize| -> Vec<f64> {
            self.views.iter().flat_map(|view| mean_features(&view[start..end])).collect()
        };
        let (means, blocks, count) = (features(0, self.count), BLOCKS.min(self.count), self.count as f64);
        let mut spectrum = vec![vec![0.0; means.len()]; frequencies + 1];
        for block in 0..blocks {
            let [start, end] = [block, block + 1].map(|edge| edge * self.count / blocks);
            let mut deviations = features(start, end);
            add_scaled(&mut deviations, -1.0, &means);
            for (frequency, row) in spectrum.iter_mut().enumerate().skip(1) {
                let radians = PI * frequency as f64 / count;
                let cosine = SQRT_2 * (radians * (start + end) as f64 / 2.0).cos();
                let gain = (radians * self.correlation_time).hypot(1.0);
                add_scaled(row, cosine * gain * (end - start) as f64 / count, &deviations);
            }
        }
        spectrum[0] = means;
        spectrum
    }
}

/// The `τ` of an AR(1) spectrum `1 / (1 + ω²τ²)` that fits the series. Noise hides a slow part from neighbouring
/// samples, so the means of ever longer blocks are tried too.
fn correlation_time(mut series: Vec<f64>) -> f64 {
    /// In standard errors. Blocks of many lengths are tried, and one false alarm costs power.
    const SIGNIFICANT: f64 = 3.0;
    const FEWEST_BLOCKS: usize = 16;
    let (mut longest, mut block) = (0.0, 1.0);
    while block == 1.0 || series.len() >= FEWEST_BLOCKS {
        let (found, count) = (serial_correlation(&series), series.len() as f64);
        if block == 1.0 || found * count.sqrt() > SIGNIFICANT {
            // The sample correlation is too low by about this much (Kendall 1954).
            let correlation = (found + (1.0 + 3.0 * found) / count).clamp(0.0, 1.0);
            longest = f64::max(longest, block * correlation.sqrt() / (1.0 - correlation));
        }
        (series, block) = (series.chunks_exact(2).map(|pair| pair[0].midpoint(pair[1])).collect(), 2.0 * block);
    }
    longest
}
