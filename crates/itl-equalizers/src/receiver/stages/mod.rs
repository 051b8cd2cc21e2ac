//! The stages of the [`Receiver`](super::Receiver), in the order of the signal after their common parts.

pub mod bursts;
pub mod cell;
pub mod frequency;
pub mod grid;
pub mod history;
pub mod line;

pub mod decimator;

pub mod tone;

pub mod downconverter;

pub mod clock;

pub mod carrier;

pub mod equalizer;

pub mod spans;

pub mod fit;

pub mod refiner;

pub mod preamble;

pub mod selector;

pub mod stretches;
