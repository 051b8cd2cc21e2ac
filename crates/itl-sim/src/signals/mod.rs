//! Test signals.

mod autoregressive;
mod density;
mod lfm;
mod pulse;
mod speech;

pub use autoregressive::Autoregressive;
pub use density::Density;
pub use lfm::lfm;
pub use pulse::Pulse;
pub use speech::speech_like;
