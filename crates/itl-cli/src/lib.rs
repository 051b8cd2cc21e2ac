//! File formats and plots, shared by the `itl` command and the project's automation.

pub mod formats;
mod misuse;
mod outputs;
pub mod plot;
mod readable;

pub use misuse::Misuse;
pub use outputs::{Draft, Outputs};
pub use readable::{progress_bar, rounded};
