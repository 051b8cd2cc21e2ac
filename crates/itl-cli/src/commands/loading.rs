//! The samples of an input, read whole into memory.

use super::input::{Input, ranges};
use anyhow::{Result, bail, ensure};
use itl_cli::formats::Role;
use itl_core::{Real, Sample};
use std::collections::HashMap;
use std::ops::Range;

/// Values loaded at a time.
const BLOCK_VALUES: usize = 1 << 14;
/// The fewest frames loaded at a time.
const BLOCK_FRAMES: usize = 256;

impl Input {
    /// All the chosen columns, interleaved, for a command that cannot pass over a missing sample.
    pub fn load<R: Real>(&mut self) -> Result<Vec<R>> {
        let mut values: Vec<R> = Vec::new();
        self.reader.make_room(&mut values, self.info().frames.saturating_mul(self.dimension()))?;
        for range in self.blocks() {
            self.reader.append(range, &self.columns, &mut values)?;
        }
        if let Some(place) = values.iter().position(|value| !value.is_finite()) {
            let (sample, info) = (place / self.dimension(), self.info());
            let column = self.columns[place % self.dimension() / info.parts()];
            match &info.columns[column].non_finite_cell {
                Some(cell) => bail!("cannot use {self}: {cell}"),
                None => bail!("cannot use {self}: sample {sample} of {} is NaN or infinite", info.title(column)),
            }
        }
        Ok(values)
    }

    /// [`load`](Self::load), in which a column of words gives the codes 0, 1, 2 and so on, by first appearance.
    pub fn load_with_labels<R: Real>(&mut self) -> Result<Vec<R>> {
        self.reader.allows_words = true;
        let mut values = self.load::<f64>()?;
        for (place, &column) in self.columns.iter().enumerate() {
            if self.info().columns[column].role == Role::Words {
                let mut codes = HashMap::new();
                for value in values[place * self.info().parts()..].iter_mut().step_by(self.dimension()) {
                    let next = codes.len() as f64;
                    *value = *codes.entry(value.to_bits()).or_insert(next);
                }
            }
        }
        Ok(values.into_iter().map(R::of).collect())
    }

    /// Each chosen signal by itself, with NaN for a missing sample.
    pub fn load_channels<T: Sample>(&mut self) -> Result<Vec<Vec<T>>> {
        self.reader.allows_empty_cells = true;
        let (frames, parts, mut block) = (self.info().frames, self.parts::<T>(), Vec::new());
        let mut channels = vec![Vec::new(); self.dimension() / parts];
        self.reader.check_fits(frames.saturating_mul(self.dimension()))?;
        channels.iter_mut().try_for_each(|channel| self.reader.make_room(channel, frames))?;
        for range in self.blocks() {
            self.reader.read(range, &self.columns, &mut block)?;
            for (channel, place) in channels.iter_mut().zip((0..).step_by(parts)) {
                let sample = |frame: &[T::Real]| match parts {
                    1 => T::from_real(frame[place]),
                    _ => T::from_parts(frame[place], frame[place + 1]),
                };
                channel.extend(block.chunks_exact(self.dimension()).map(sample));
            }
        }
        Ok(channels)
    }

    /// Any one column, at the rate of the chosen ones, with NaN for a missing sample.
    pub fn load_column<T: Sample>(&mut self, column: usize) -> Result<Vec<T>> {
        ensure!(T::IS_COMPLEX || !self.info().is_complex, "{self} is complex, where real samples are needed");
        self.reader.allows_empty_cells = true;
        let (mut values, mut samples) = (Vec::new(), Vec::new());
        self.reader.read(0..self.info().frames, &[column], &mut values)?;
        to_samples(&values, self.info().parts(), &mut samples);
        Ok(samples)
    }

    /// The whole recording in blocks, under a progress bar.
    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        ranges("reading", self.info().frames, BLOCK_VALUES.div_ceil(self.dimension()).max(BLOCK_FRAMES))
    }
}

/// Replaces `samples` with `values`, of which one or two `parts` make a sample.
pub fn to_samples<T: Sample>(values: &[T::Real], parts: usize, samples: &mut Vec<T>) {
    samples.clear();
    if parts == 2 {
        samples.extend(values.as_chunks().0.iter().map(|&[re, im]| T::from_parts(re, im)));
    } else {
        samples.extend(values.iter().map(|&re| T::from_real(re)));
    }
}
