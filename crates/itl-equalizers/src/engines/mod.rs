//! The two ways in which taps adapt: by the gradient of a chosen criterion, and by Newton steps.

mod context;
pub mod criterion;
pub mod newton;

pub use context::{Alignment, Context, Engine, MOST_SAMPLES_PER_SYMBOL, Past, ScaledTaps, Shape, Status};
