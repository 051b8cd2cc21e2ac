//! The criteria against an independent NumPy implementation, and against the slopes of their literal costs.

mod gradients;
mod reference;
#[cfg(feature = "serde")]
mod saving;
