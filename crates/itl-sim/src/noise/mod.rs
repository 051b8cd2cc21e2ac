//! Noise laws.

mod bursty;
mod gaussian;
mod isotropic;
mod stable;
mod stable_transform;

pub use bursty::{Bursty, BurstyConfig};
pub(crate) use gaussian::gaussian;
pub use gaussian::{BernoulliGaussian, Gaussian, GaussianMixture, MiddletonClassA};
pub use isotropic::IsotropicStable;
pub use stable::{Form, Stable};
