//! File formats and plots, shared by the `itl` command and the project's automation.

pub mod plot;
mod progress;

pub use progress::progress_bar;
