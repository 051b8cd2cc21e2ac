//! An array of samples somewhere in a file: what WAV, NPY, SigMF and raw files come to once their headers are read.

use super::scalar::Scalar;
use super::{Column, Info};
use anyhow::{Result, ensure};
use itl_core::Real;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

/// What a header says of the array. Nothing is allocated on its word alone.
pub struct Layout {
    pub scalar: Scalar,
    pub is_complex: bool,
    pub channels: u64,
    /// Bytes before the array.
    pub offset: u64,
    pub length: Length,
    /// Whether each channel lies whole before the next, rather than frame after frame.
    pub is_planar: bool,
    pub rate: Option<f64>,
}

pub enum Length {
    Frames(u64),
    /// Up to this many bytes before the end of the file, which must fall between frames.
    AllBut(u64),
    /// As many whole frames as there are.
    Unknown,
}

pub struct Binary {
    file: File,
    layout: Layout,
    frames: usize,
    bytes: Vec<u8>,
}

impl Binary {
    /// Checks `layout` against the size of `file`.
    pub fn open(file: File, layout: Layout) -> Result<(Self, Info)> {
        let columns = Column::unnamed(layout.channels)?;
        let (is_complex, is_single) = (layout.is_complex, layout.scalar.fits_single());
        let rate = layout.rate.filter(|&rate| rate > 0.0);
        let mut info = Info { columns, is_complex, is_single, rate, ..Info::default() };

        let frame_bytes = (layout.scalar.bytes * info.parts() * info.channels()) as u64;
        let present = file.metadata()?.len().saturating_sub(layout.offset);
        let frames = match layout.length {
            Length::Frames(promised) => {
                let held = present / frame_bytes;
                ensure!(
                    promised <= held,
                    "it is truncated: its header promises {promised} samples, but it holds {held}"
                );
                promised
            }
            Length::AllBut(trailing) => {
                let bytes = present.saturating_sub(trailing);
                ensure!(
                    bytes.is_multiple_of(frame_bytes),
                    "it is truncated, or of another type: its {bytes} bytes do not divide into samples of {frame_bytes}"
                );
                bytes / frame_bytes
            }
            Length::Unknown => present / frame_bytes,
        };
        info.frames = frames.try_into()?;
        Ok((Self { file, layout, frames: info.frames, bytes: Vec::new() }, info))
    }

    /// Appends `frames` of every channel to `values`, frame after frame.
    pub fn read<R: Real>(&mut self, frames: Range<usize>, values: &mut Vec<R>) -> Result<()> {
        let (channels, parts) = (self.layout.channels as usize, 1 + usize::from(self.layout.is_complex));
        if !self.layout.is_planar {
            return self.read_run(frames.start * channels * parts, frames.len() * channels * parts, values);
        }
        let mut planes = Vec::new();
        for channel in 0..channels {
            self.read_run((channel * self.frames + frames.start) * parts, frames.len() * parts, &mut planes)?;
        }
        interleave(&planes, channels, parts, values);
        Ok(())
    }

    fn read_run<R: Real>(&mut self, first: usize, count: usize, values: &mut Vec<R>) -> Result<()> {
        let scalar = self.layout.scalar;
        self.bytes.resize(count * scalar.bytes, 0);
        self.file.seek(SeekFrom::Start(self.layout.offset + (first * scalar.bytes) as u64))?;
        self.file.read_exact(&mut self.bytes)?;
        scalar.decode(&mut self.bytes, values);
        Ok(())
    }
}

/// Appends `planes`, which are `channels` equal runs of samples of `parts` values, to `values` frame by frame.
pub fn interleave<R: Real>(planes: &[R], channels: usize, parts: usize, values: &mut Vec<R>) {
    let plane = planes.len() / channels;
    for start in (0..plane).step_by(parts) {
        values.extend((0..channels).flat_map(|channel| &planes[channel * plane + start..][..parts]));
    }
}
