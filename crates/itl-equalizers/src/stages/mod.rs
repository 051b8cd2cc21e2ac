//! The stages around an equalizer's taps. None knows how the taps adapt.

pub mod agc;
pub mod baseline;
pub mod carrier;
pub mod census;
pub mod detector;
pub mod front_end;
pub mod lines;
pub mod lock;
pub mod negentropy;
pub mod notch;
pub mod pll;
mod recent;
pub mod slicer;
pub mod training;

/// The symbols between two reviews of the level, the lock and the training.
pub const WINDOW: usize = 64;
