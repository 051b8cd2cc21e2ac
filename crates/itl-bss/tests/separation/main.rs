//! The crate's tests, in one program.

mod accuracy;
mod bad_input;
mod mixtures;
mod model;
mod online;
mod pitfalls;
mod reference;
#[cfg(feature = "serde")]
mod saved;
