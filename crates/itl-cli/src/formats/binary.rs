//! An array of samples somewhere in a file: what WAV, NPY, SigMF and raw files come to once their headers are read.

use super::bytes::Bytes;
use super::scalar::{Kind, Scalar, are_padded};
use super::{Column, Info};
use anyhow::{Result, ensure};
use itl_core::Real;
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

#[derive(Clone, Copy)]
pub enum Length {
    Frames(u64),
    /// This many frames of a pipe, unless what follows them fails the test.
    Checked(u64, fn(&Bytes, u64) -> Result<bool>),
    /// Up to this many bytes before the end of the file, which must fall between frames.
    AllBut(u64),
    /// As many whole frames as there are.
    Unknown,
}

pub struct Binary {
    source: Bytes,
    layout: Layout,
    frame_bytes: u64,
    frames: Option<usize>,
    bytes: Vec<u8>,
}

impl Binary {
    /// Checks `layout` against the length of `source`, if that is known.
    pub fn open(source: Bytes, layout: Layout) -> Result<(Self, Info)> {
        let columns = Column::unnamed(layout.channels)?;
        let (is_complex, is_single) = (layout.is_complex, layout.scalar.fits_single());
        let rate = layout.rate.filter(|&rate| rate > 0.0);
        let info = Info { columns, is_complex, is_single, rate, ..Info::default() };

        let frame_bytes = (layout.scalar.bytes * info.parts() * info.channels()) as u64;
        let mut binary = Self { source, layout, frame_bytes, frames: None, bytes: Vec::new() };
        binary.frames = match (binary.source.length(), binary.layout.length) {
            (Some(length), _) => Some(binary.frames_in(length)?),
            (None, Length::Frames(promised) | Length::Checked(promised, _)) => Some(promised.try_into()?),
            (None, _) => None,
        };
        let (frames, is_open_ended) = (binary.frames.unwrap_or(0), binary.frames.is_none());
        Ok((binary, Info { frames, is_open_ended, ..info }))
    }

    /// The frames in a file of `length` bytes.
    fn frames_in(&self, length: u64) -> Result<usize> {
        let (present, frame_bytes) = (length.saturating_sub(self.layout.offset), self.frame_bytes);
        let frames = match self.layout.length {
            Length::Frames(promised) | Length::Checked(promised, _) => {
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
        Ok(frames.try_into()?)
    }

    /// Appends `frames` of every channel to `values`, frame after frame. A pipe may end before them.
    pub fn read<R: Real>(&mut self, frames: Range<usize>, values: &mut Vec<R>) -> Result<()> {
        let (channels, parts) = (self.layout.channels as usize, 1 + usize::from(self.layout.is_complex));
        if let (true, Some(total)) = (self.layout.is_planar, self.frames) {
            let mut planes = Vec::new();
            for channel in 0..channels {
                self.read_run((channel * total + frames.start) * parts, frames.len() * parts, &mut planes)?;
            }
            interleave(&planes, channels, parts, values);
            return Ok(());
        }
        self.read_run(frames.start * channels * parts, frames.len() * channels * parts, values)?;
        if let Length::Checked(promised, is_end) = self.layout.length
            && frames.end as u64 == promised
        {
            ensure!(
                is_end(&self.source, self.layout.offset + promised * self.frame_bytes)?,
                "it goes on past the {promised} samples that its header promises; pipe raw samples, or give a file"
            );
        }
        Ok(())
    }

    fn read_run<R: Real>(&mut self, first: usize, count: usize, values: &mut Vec<R>) -> Result<()> {
        let scalar = self.layout.scalar;
        let offset = self.layout.offset + (first * scalar.bytes) as u64;
        self.source.read(offset, count * scalar.bytes, &mut self.bytes)?;
        if self.bytes.len() < count * scalar.bytes {
            self.frames_in(offset + self.bytes.len() as u64)?;
            self.bytes.truncate(self.bytes.len() - self.bytes.len() % self.frame_bytes as usize);
        }
        ensure!(
            scalar.kind != Kind::Padded || are_padded(&self.bytes),
            "its 24 bits began in the low three bytes of four, and go on in the high three; convert it to 32 bits"
        );
        scalar.decode(&mut self.bytes, values);
        Ok(())
    }

    /// Lets a pipe forget the frames before `frame`.
    pub fn release(&self, frame: usize) {
        if !self.layout.is_planar {
            self.source.release(self.layout.offset + frame as u64 * self.frame_bytes);
        }
    }
}

/// Appends `planes`, which are `channels` equal runs of samples of `parts` values, to `values` frame by frame.
pub fn interleave<R: Real>(planes: &[R], channels: usize, parts: usize, values: &mut Vec<R>) {
    let (plane, start) = (planes.len() / channels, values.len());
    values.resize(start + planes.len(), R::ZERO);
    for (channel, part) in (0..channels).flat_map(|channel| (0..parts).map(move |part| (channel, part))) {
        let places = values[start..].chunks_exact_mut(channels * parts);
        for (frame, sample) in places.zip(planes[channel * plane..].chunks_exact(parts)) {
            frame[channel * parts + part] = sample[part];
        }
    }
}
