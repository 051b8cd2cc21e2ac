//! The default filter: correntropy filters of three speeds, with nothing to tune.
//!
//! Every sample passes through `convolver`, `nlms` and `limiter`. After every hop, `ensemble` adapts the main and the
//! shadow `kalman` filter on a window of errors that `weighting` has made robust; `mixer` judges which of them is right,
//! `drift` slides both along with the clocks, and `placement` moves them to where the echo is.

mod config;
mod convolver;
mod detector;
mod drift;
mod engine;
mod ensemble;
mod filter;
mod frame;
mod kalman;
mod limiter;
mod main_filter;
mod mixer;
mod nlms;
mod placement;
#[cfg(feature = "serde")]
mod saved;
mod shadow;
mod state;
mod weighting;

pub use config::{FEWEST_TAPS, MOST_REFERENCES, MOST_TAPS, RobustConfig};
pub use filter::RobustFilter;
