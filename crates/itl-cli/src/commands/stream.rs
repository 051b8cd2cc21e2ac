//! The signals of an input, read a block at a time so that memory does not grow with their length.

use super::input::{Input, ranges};
use super::loading::to_samples;
pub use super::meter::Meter;
use anyhow::Result;
use itl_cli::Progress;
use itl_core::Sample;
use std::ops::{Range, RangeInclusive};

/// Frames in a block of a stream: enough to make a system call cheap. The most must fit in a pipe's 64 kB, or a program
/// that feeds two pipes waits at one while we wait at the other.
const BLOCKS: RangeInclusive<usize> = 1 << 9..=1 << 12;
/// Within those limits a block lasts about this long, which is the delay of a live pipe.
const BLOCK_SECONDS: f64 = 0.06;
/// Samples that are made or written at a time, few enough to stay in cache.
const MADE_BLOCK: usize = 1 << 14;

/// Frames of interleaved samples, cut into the same blocks whether they come from a file or a pipe.
pub struct Stream<T: Sample> {
    pub input: Input,
    position: usize,
    label: &'static str,
    progress: Option<Progress>,
    values: Vec<T::Real>,
    samples: Vec<T>,
}

impl<T: Sample> Stream<T> {
    pub fn new(input: Input) -> Self {
        Self { input, position: 0, label: "reading", progress: None, values: Vec::new(), samples: Vec::new() }
    }

    /// Names the work that the progress bar shows.
    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// Samples in a frame.
    pub fn channels(&self) -> usize {
        self.input.dimension() / self.input.parts::<T>()
    }

    /// The frames given so far.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The next `frames`, or as many as there are, which stay to be given.
    pub fn opening(&mut self, frames: usize) -> Result<&[T]> {
        let input = &mut self.input;
        input.reader.read(self.position..self.position.saturating_add(frames), &input.columns, &mut self.values)?;
        to_samples(&self.values, input.parts::<T>(), &mut self.samples);
        Ok(&self.samples)
    }

    /// The next block, or nothing at the end.
    pub fn next_block(&mut self) -> Result<Option<&[T]>> {
        let lasting = |rate: f64| ((rate * BLOCK_SECONDS) as usize).clamp(*BLOCKS.start(), *BLOCKS.end());
        let count = self.advance(self.input.info().rate.map_or(*BLOCKS.end(), lasting).next_power_of_two())?;
        match self.input.reader.share_before(self.position - count) {
            _ if count == 0 => self.progress = None,
            Some(share) => self.progress.get_or_insert_with(|| Progress::of_shares(self.label)).set_share(share),
            None => self.progress.get_or_insert_with(|| Progress::count("samples")).add(count as u64),
        }
        Ok((count > 0).then_some(&self.samples))
    }

    /// Just the next `frames`, with zeros past the end.
    pub fn take(&mut self, frames: usize) -> Result<&[T]> {
        self.advance(frames)?;
        self.samples.resize(frames * self.channels(), T::ZERO);
        Ok(&self.samples)
    }

    /// Moves on by up to `frames`, and returns by how many.
    fn advance(&mut self, frames: usize) -> Result<usize> {
        let count = self.opening(frames)?.len() / self.channels();
        self.position += count;
        self.input.reader.release(self.position);
        Ok(count)
    }
}

/// Waits for the next `frames` of all `streams` in turn, as one program may feed them and fill a pipe that is not read.
pub fn look_ahead<T: Sample>(streams: &mut [&mut Stream<T>], frames: usize) -> Result<()> {
    for start in (0..frames).step_by(*BLOCKS.start()) {
        let mut has_more = false;
        for Stream { input, position, values, .. } in streams.iter_mut().map(|stream| &mut **stream) {
            input.reader.read(
                *position + start..*position + frames.min(start + BLOCKS.start()),
                &input.columns,
                values,
            )?;
            has_more |= !values.is_empty();
        }
        if !has_more {
            break;
        }
    }
    Ok(())
}

/// The blocks that make up `total` samples, under a progress bar.
pub fn blocks(label: &str, total: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    ranges(label, total, MADE_BLOCK)
}

/// The last samples of a stream.
pub struct Tail<T> {
    length: usize,
    held: Vec<T>,
}

impl<T: Copy> Tail<T> {
    pub fn new(length: usize) -> Self {
        Self { length, held: Vec::new() }
    }

    pub fn add(&mut self, samples: &[T]) {
        if self.held.len() > 2 * self.length {
            self.held.drain(..self.held.len() - self.length);
        }
        self.held.extend_from_slice(&samples[samples.len().saturating_sub(self.length)..]);
    }

    pub fn samples(&self) -> &[T] {
        &self.held[self.held.len().saturating_sub(self.length)..]
    }
}
