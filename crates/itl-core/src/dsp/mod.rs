//! Signal processing that several itl crates share.

mod delay_line;
mod fft;
mod impulses;
mod levinson;
mod once;
mod planes;
mod resampler;
pub mod simd;
pub mod stft;
mod vector;

pub use delay_line::DelayLine;
pub use fft::{Fft, RealFft};
pub use impulses::{ImpulseRepair, RepairConfig, RepairState, Repaired, repair_impulses};
pub use levinson::prediction_error_filter;
pub use planes::{Planes, View, ViewMut, dot};
pub use resampler::resample;
pub use vector::Packed;
