#![doc = include_str!("../README.md")]

mod accumulator;
mod bandwidth;
mod constellation;
mod correntropy;
mod density;
mod divergence;
mod entropy;
mod error;
pub mod filter;
mod independence;
mod kernel;
mod sample;
mod samples;
mod slices;
mod spread;
mod sums;
mod width;

// Shared by the itl crates, and no part of the documented interface.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod simd;

pub use accumulator::Accumulator;
pub use bandwidth::Bandwidth;
pub use constellation::{Constellation, Modulation};
pub use correntropy::{
    centred_correntropy, correntropy, correntropy_coefficient, correntropy_function, correntropy_induced_metric,
    parametric_centred_correntropy, parametric_correntropy,
};
pub use density::{density, log_density};
pub use divergence::{Divergence, cross_information_potential, divergence};
pub use entropy::{information_forces, information_potential, quadratic_entropy, renyi_entropy, shannon_entropy};
pub use error::{Error, Result};
pub use independence::{
    PermutationConfig, PermutationTest, independence_measure, mutual_information, permutation_test,
    quick_independence_measure,
};
pub use kernel::Kernel;
pub use num_complex::{Complex, Complex32, Complex64};
pub use sample::{Real, Sample};
pub use samples::Samples;
pub use width::Width;
