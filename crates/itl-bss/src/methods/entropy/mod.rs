//! The default method: the least mutual information, as Parzen estimates of the sources' entropies measure it.
//!
//! The kernel width is fixed at one, so the length of a row of the matrix is its source's inverse bandwidth, and is
//! optimized with everything else.

mod objective;
mod outliers;
mod sweeps;

pub use outliers::whiten_robustly;

use super::{fastica, lbfgs::minimize};
use crate::{
    Status,
    progress::{Goal, Monitor},
    tiles::{Tiles, Working},
};
use itl_core::Result;
use nalgebra::DMatrix;
use objective::MutualInformation;
use outliers::Clipping;

/// The kernel width at the start, for sources of unit variance.
const FIRST_BANDWIDTH: f64 = 0.35;
/// The smoothing of the first descent, whose wide kernels leave few local minima.
const FIRST_SMOOTHING: f64 = 0.2;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Separates `data`, which [`whiten_robustly`] left clipped.
pub fn separate<W: Working>(
    data: &mut Tiles<W>,
    clipping: &Clipping<W>,
    start: Option<DMatrix<f64>>,
    tolerance: f64,
    monitor: &mut Monitor,
) -> Result<(DMatrix<f64>, Status)> {
    let mut unmixing = start.unwrap_or_else(|| fastica::warm_start(data, monitor)) / FIRST_BANDWIDTH;
    if monitor.halt().is_none() {
        sweeps::rotate_pairs(data, &mut unmixing);
    }
    let rough = Goal { tolerance: knob("TOL1", 0.01), most_iterations: knob("IT1", 100.0) as usize };
    let (unmixing, _) = minimize(&mut MutualInformation::new(data, FIRST_SMOOTHING), unmixing, rough, monitor);

    // More samples support narrower kernels.
    let smoothing = (0.06 * (1000.0 / data.samples() as f64).sqrt()).clamp(0.02, FIRST_SMOOTHING);
    clipping.undo(data);
    outliers::reject(data, &unmixing)?;
    Ok(minimize(&mut MutualInformation::new(data, smoothing), unmixing, Goal::within(tolerance), monitor))
}
