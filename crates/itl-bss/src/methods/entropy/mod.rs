//! The default method: the least mutual information, as Parzen estimates of the sources' entropies measure it.
//!
//! The kernel width is fixed at one, so the length of a row of the matrix is its source's inverse bandwidth, and is
//! optimized with everything else.

mod anchors;
mod clipping;
mod links;
mod objective;
mod outliers;
mod sweeps;
mod widths;

use super::{fastica, lbfgs::minimize};
use crate::{
    Status,
    algebra::{inverse, unit_rows},
    progress::{Goal, Monitor},
    tiles::{Tiles, Working},
};
use anchors::Anchors;
use clipping::Clipped;
use itl_core::Result;
use nalgebra::DMatrix;
use objective::{Balance, MutualInformation};
use outliers::{Outliers, surplus_silence};
use widths::with_best_widths;

/// The kernel width at the start, for sources of unit variance.
const FIRST_BANDWIDTH: f64 = 0.35;
/// The early descents have wide kernels, which leave few local minima.
const EARLY: Balance = Balance { smoothing: 0.2, ridge: 3e-3, gaussian_share: 0.4 };
/// The last descent, at `USUAL_SAMPLES`. More samples support narrower kernels, by their root.
const LAST: Balance = Balance { smoothing: 0.06, ridge: 1e-4, gaussian_share: 0.3 };
const USUAL_SAMPLES: f64 = 1000.0;
const LEAST_SMOOTHING: f64 = 0.02;
/// The last descent from the anchors. The usual balance loses up to 0.1 bit on held-out EEG.
const ANCHORED: Balance = Balance { smoothing: 0.08, ridge: 1e-4, gaussian_share: 0.15 };
/// At a tolerance of 0.5, different starts reach different minima of the last descent.
const ROUGH: Goal = Goal { tolerance: 0.1, most_iterations: 50, part: 0.25 };
/// The last smoothing where sources are not independent. Narrow kernels would fit the baseline and neglect the bursts.
const CAUTIOUS_SMOOTHING: f64 = 0.3;
/// More outliers than this share may have misled the search, which then starts over without them.
const MISLEADING_SHARE: f64 = 0.02;
const MOST_RESTARTS: usize = 3;
/// How much further out the last descent clips than the search. Any further, a few samples of Cauchy sources make the
/// loss so rough that it takes twice the iterations, for no gain; at 4 their error is half as large again.
const RELAXATION: f64 = 16.0;
/// The most times that the search turns pairs and then descends.
const MOST_SEARCHES: usize = 3;
/// Among more sources than this, a start from FastICA in which no pair turns needs no rough descent.
const FEW_SOURCES: usize = 4;

/// The result of [`separate`].
pub struct Separation<W> {
    /// The samples that were kept, whitened anew by `whitening`.
    pub data: Tiles<W>,
    pub whitening: DMatrix<f64>,
    /// The matrix that separates `data`.
    pub unmixing: DMatrix<f64>,
    pub status: Status,
}

/// The matrix that whitens the bulk of `data`, whatever its outliers.
pub fn robust_whitening<W: Working>(mut data: Tiles<W>) -> Result<DMatrix<f64>> {
    data.remove(&surplus_silence(&data));
    Ok(Clipped::whiten(data)?.1)
}

pub fn separate<W: Working>(
    mut data: Tiles<W>,
    start: Option<DMatrix<f64>>,
    patterns: &DMatrix<f64>,
    tolerance: f64,
    monitor: &mut Monitor,
) -> Result<Separation<W>> {
    data.remove(&surplus_silence(&data));
    let mut whitening = DMatrix::identity(data.rows(), data.rows());
    let (mut restarts, mut is_contaminated) = (0, false);
    let (mut clipped, unmixing, outliers, anchors) = loop {
        let (mut clipped, correction) = Clipped::whiten(data)?;
        whitening = correction * whitening;
        let (unmixing, anchors) = match &start {
            Some(start) => (search(&clipped.data, unit_rows(start * inverse(&whitening)?), false, monitor), None),
            None => search_from_scratch(&clipped.data, patterns * inverse(&whitening)?, monitor),
        };
        clipped.relax(RELAXATION);
        let outliers = Outliers::find(&clipped.data, &unmixing)?;
        clipped.remove(&outliers.positions);
        is_contaminated |= outliers.dominate;
        if outliers.broad_share < MISLEADING_SHARE || restarts == MOST_RESTARTS || monitor.halt().is_some() {
            break (clipped, unmixing, outliers, anchors);
        }
        clipped.relax(f64::INFINITY);
        (data, restarts) = (clipped.data, restarts + 1);
    };

    if is_contaminated {
        clipped = Clipped::new(clipped.data);
    }

    let balance = match (&anchors, outliers.has_shared_bursts) {
        (Some(_), _) => ANCHORED,
        (None, true) => Balance { smoothing: CAUTIOUS_SMOOTHING, ..LAST },
        (None, false) => {
            let supported = LAST.smoothing * (USUAL_SAMPLES / clipped.data.samples() as f64).sqrt();
            Balance { smoothing: supported.clamp(LEAST_SMOOTHING, EARLY.smoothing), ..LAST }
        }
    };
    let unmixing = with_best_widths(&clipped.data, unmixing, balance);
    let mut objective = MutualInformation::new(&clipped.data, balance, anchors.as_ref());
    let (unmixing, status) = minimize(&mut objective, unmixing, Goal::within(tolerance), monitor);
    Ok(Separation { data: clipped.data, whitening, unmixing, status })
}

/// The neighbourhood of the best minimum, from FastICA's answer or else from the anchors.
fn search_from_scratch<W: Working>(
    data: &Tiles<W>,
    patterns: DMatrix<f64>,
    monitor: &mut Monitor,
) -> (DMatrix<f64>, Option<Anchors>) {
    let start = fastica::warm_start(data, monitor);
    let found = Anchors::if_near(data, patterns, &start);
    match found {
        Some(anchors) => {
            (descend_roughly(data, &anchors.rows / FIRST_BANDWIDTH, Some(&anchors), monitor), Some(anchors))
        }
        None => (search(data, start, true, monitor), None),
    }
}

/// From rows of unit length to the neighbourhood of the best minimum, by turns of pairs and rough descents.
fn search<W: Working>(data: &Tiles<W>, start: DMatrix<f64>, is_warm: bool, monitor: &mut Monitor) -> DMatrix<f64> {
    let (mut unmixing, mut is_near) = (start / FIRST_BANDWIDTH, is_warm && data.rows() > FEW_SOURCES);
    for _ in 0..MOST_SEARCHES {
        let mut turned = unit_rows(unmixing.clone()) / FIRST_BANDWIDTH;
        let has_gained = monitor.halt().is_none() && sweeps::rotate_pairs(data, &mut turned, monitor);
        if is_near && !has_gained {
            break;
        }
        (unmixing, is_near) = (descend_roughly(data, turned, None, monitor), true);
    }
    unmixing
}

fn descend_roughly<W: Working>(
    data: &Tiles<W>,
    unmixing: DMatrix<f64>,
    anchors: Option<&Anchors>,
    monitor: &mut Monitor,
) -> DMatrix<f64> {
    minimize(&mut MutualInformation::new(data, EARLY, anchors), unmixing, ROUGH, monitor).0
}
