//! The taps of an equalizer, as users see them.

/// The filter from received samples `x` and decided symbols `d` to the next output:
///
/// ```text
/// y = Σ forward[k] x[n-k] + Σ conjugate[k] conj(x[n-k])
///   + Σ feedback[k] d[m-1-k] + Σ conjugate_feedback[k] conj(d[m-1-k]) + offset
/// ```
///
/// Here `n` is the last sample of symbol `m`. The gain control and the carrier's present rotation are folded in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Taps<T> {
    /// The taps on the received samples, newest sample first.
    pub forward: Vec<T>,
    /// The taps on their conjugates. Empty unless the equalizer is widely linear.
    pub conjugate: Vec<T>,
    /// The taps on past decisions, newest first.
    pub feedback: Vec<T>,
    /// The taps on their conjugates. Only a widely linear [`BlindEqualizer`](crate::BlindEqualizer) has them.
    pub conjugate_feedback: Vec<T>,
    /// The constant that removes a DC offset.
    pub offset: T,
}
