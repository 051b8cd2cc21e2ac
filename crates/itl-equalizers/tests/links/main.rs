//! Whole links through both equalizers.

mod bad_input;
mod blind;
mod composed;
mod rig;
#[cfg(feature = "serde")]
mod saving;
mod scoring;
mod streaming;
