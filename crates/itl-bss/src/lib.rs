#![doc = include_str!("../README.md")]

mod algebra;
mod dependence;
mod fit;
mod gaussianity;
mod ica;
mod methods;
mod metrics;
mod model;
mod parzen;
mod progress;
#[cfg(feature = "serde")]
mod saved_rows;
mod signals;
mod tiles;
mod whitening;

pub use dependence::Dependence;
pub use fit::whiten;
pub use ica::{Contrast, FastIcaConfig, Ica, Method, PicardConfig};
pub use itl_core::{Complex, Complex32, Complex64, Error, Real, Result, Sample};
pub use metrics::{amari_index, matched_correlation, signal_to_interference};
pub use model::Model;
pub use nalgebra::DMatrix;
pub use progress::{Progress, Status};
pub use signals::Signals;
