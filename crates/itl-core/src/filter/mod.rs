//! The adaptive filter that every criterion runs on.
//!
//! A [`Filter`] computes `y[n] = Σ w[k] x[n-k]`. Its [`Criterion`] turns recent outputs into scores `g`, and its
//! [`Update`] rule turns scores into a change of the taps, at the simplest `w += μ Σ g[i] conj(x_i)`.
//!
//! ```
//! use itl_core::filter::{Filter, Mcc};
//!
//! let mut filter = Filter::new(2, 0.1, Mcc::new(1.0)?)?;
//! let mut previous = 0.0;
//! for n in 0..2000 {
//!     let input = f64::from(n * n).sin();
//!     let impulse = if n % 50 == 0 { 100.0 } else { 0.0 };
//!     filter.step(input, 0.8 * input - 0.3 * previous + impulse)?;
//!     previous = input;
//! }
//! assert!((filter.taps()[1] + 0.3).abs() < 1e-9);
//! # Ok::<(), itl_core::Error>(())
//! ```

mod config;
mod costs;
mod criterion;
mod learner;
mod lookahead;
mod projection;
mod recursive;
mod regressor;
#[cfg(feature = "serde")]
mod saved;
mod stream;
mod together;

pub use config::{FilterConfig, Layout, MOST_TAPS, Update};
pub use costs::{Lms, Mcc};
pub use criterion::{Criterion, Supervisor, Target};
pub use stream::Filter;

/// What a filter is made of, for the other itl crates.
#[doc(hidden)]
pub mod parts {
    pub use super::criterion::is_in_range;
    pub use super::learner::Learner;
    pub use super::regressor::{Regressor, Row, Run};
    pub use super::together::Batch;
    #[cfg(feature = "serde")]
    pub use super::{
        learner::{LearnerFormat1, LearnerModel, LearnerWorking},
        regressor::{InputModel, InputWorking},
    };
}
