//! The batch methods. Each takes white signals and finds their unmixing matrix.

pub mod entropy;
pub mod fastica;
pub mod jade;
mod lbfgs;
pub mod picard;
mod scores;
