//! File formats and plots, shared by the `itl` command and the project's automation.

pub mod formats;
mod memory;
mod misuse;
mod outputs;
pub mod plot;
mod progress;
mod readable;
mod system;

pub use memory::{reserve, reuse_freed_memory};
pub use misuse::Misuse;
pub use outputs::{Draft, Outputs};
pub use progress::{Progress, tell};
pub use readable::{printable, rounded};
