#![doc = include_str!("../README.md")]

mod constellation;
mod error;
pub mod filter;
mod sample;

// Shared by the itl crates, and no part of the documented interface.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod simd;

pub use constellation::{Constellation, Modulation};
pub use error::{Error, Result};
pub use num_complex::{Complex, Complex32, Complex64};
pub use sample::{Real, Sample};
