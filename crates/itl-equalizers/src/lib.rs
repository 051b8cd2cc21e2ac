#![doc = include_str!("../README.md")]

mod alphabet;
mod blind;
mod block;
mod carrier;
pub mod criteria;
mod detector;
mod equalizer;
mod front_end;
mod lock;
#[cfg(feature = "serde")]
mod saved;
mod score;
mod taps;
mod training;

pub use blind::{BlindConfig, BlindEqualizer};
pub use equalizer::{Equalizer, EqualizerConfig};
pub use itl_core::filter::{Criterion, Filter, FilterConfig, Layout, Update};
pub use itl_core::{Complex, Complex32, Complex64, Constellation, Error, Modulation, Real, Result, Sample};
pub use score::{Score, residual_isi, score, score_axes};
pub use taps::Taps;

const MOST_SAMPLES_PER_SYMBOL: usize = 64;

/// The tap at which training puts the channel's main path. Feedback cancels what comes after that path, so the forward
/// taps then serve better on what comes before.
fn main_tap(taps: usize, samples_per_symbol: usize, feedback_taps: usize) -> usize {
    taps.saturating_sub(samples_per_symbol) * if feedback_taps > 0 { 4 } else { 3 } / 6
}

/// Cuts `samples`, which start at `position` in their stream, wherever the stream reaches a multiple of `size`.
fn aligned_chunks<T>(samples: &[T], position: u64, size: usize) -> impl Iterator<Item = &[T]> {
    let (first, rest) =
        samples.split_at(samples.len().min((position.next_multiple_of(size as u64) - position) as usize));
    first.chunks(size).chain(rest.chunks(size))
}
