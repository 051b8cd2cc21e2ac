//! Rough costs of an attempt's steps, in the unit of `Layout::stride_work`. They only spread the work over calls, and
//! the benchmark of the slowest call shows one that is too low.

/// For each symbol.
pub const AUTOCORRELATION: usize = 8;
/// For each sample that it transforms.
pub const CARRIER_SEARCH: usize = 40;
/// For each tap, at each delay of the other stream.
pub const DEFLATION: usize = 20;
/// Finding a channel's zeros, or inverting one channel.
pub const FACTOR: usize = 20_000;
/// Trying the turns of an irregular constellation.
pub const STRAIGHTENING: usize = 30_000;
