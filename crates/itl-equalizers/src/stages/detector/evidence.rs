//! What the detector is shown, and what it answers.

use crate::block::{Block, Row};
use crate::stages::training::Known;

/// The cost that scores descend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Rule {
    /// Correntropy of the modulus error, which ignores the carrier.
    Modulus,
    /// Correntropy of each axis's modulus error.
    Axes,
    /// The ripple that a grid leaves in the density of outputs whose eye is nearly closed.
    Ripple,
    /// Correntropy of the error to the known symbol, or else to a soft decision.
    Decisions,
    /// Correntropy of the error to the known symbols alone.
    Known,
}

/// A block of outputs, with what else is known of them.
pub struct Evidence<'a> {
    /// The first of them, in the stream.
    pub symbol: i64,
    /// Before the carrier's rotation, and after it.
    pub unturned: &'a Block,
    pub outputs: &'a Block,
    /// The error power that blanked samples have put into each.
    pub damage: &'a Row,
    pub known: Option<&'a Known>,
}

/// What a block of outputs asks for.
#[derive(Default)]
pub struct Verdict {
    /// The change that each output should make.
    pub scores: Block,
    /// The mean change along the outputs, as a share of their size.
    pub gain_error: f32,
    /// The mean change across the outputs, in radians.
    pub phase_error: f32,
}
