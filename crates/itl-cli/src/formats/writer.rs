//! Writing any format, a block at a time.

use super::scalar::Kind;
use super::{Format, Info, npy, raw, sigmf, text, wav};
use crate::{Outputs, require};
use anyhow::{Context, Result, ensure};
use itl_core::{Real, Sample};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use waveadapter::WavWriter;

/// Samples encoded at a time, so that they stay in cache.
const CHUNK_SAMPLES: usize = 1 << 15;

/// A recording being written.
pub struct Writer {
    path: PathBuf,
    info: Info,
    sink: Sink,
    /// Samples still to come, over all channels.
    remaining: usize,
    /// The largest magnitude in a WAV file.
    peak: f64,
    bytes: Vec<u8>,
}

enum Sink {
    Floats(File),
    Wav(Box<WavWriter<File>>),
    Text(Box<text::Table>),
}

impl Writer {
    /// Begins the draft of a file that will hold exactly what `info` describes.
    pub fn create(path: &Path, info: Info, outputs: &Outputs) -> Result<Self> {
        let format = Format::of(path)?;
        let [meta_path, data_path] = sigmf::pair(path);
        let file = outputs.create(if format == Format::Sigmf { &data_path } else { path })?.file;
        if format == Format::Sigmf {
            outputs.create(&meta_path)?.fill(sigmf::metadata(&info).as_bytes())?;
        }
        Self::begin(format, file, path, info).with_context(|| format!("cannot write {}", path.display()))
    }

    fn begin(format: Format, file: File, path: &Path, mut info: Info) -> Result<Self> {
        let sink = match format {
            Format::Text(delimiter) => Sink::Text(Box::new(text::Table::begin(file, delimiter, &info)?)),
            Format::Sigmf => Sink::Floats(file),
            Format::Npy => npy::begin(&file, &info).map(|()| Sink::Floats(file))?,
            Format::Wav => {
                info.is_single = true;
                Sink::Wav(Box::new(wav::begin(file, &info)?))
            }
            Format::Raw(data_type) => {
                let layout = raw::layout(data_type, 1)?;
                require!(layout.scalar.kind == Kind::Float, "integers could clip; write .cf32 instead");
                require!(layout.is_complex || !info.is_complex, "the samples are complex; write .cf32 instead");
                require!(!layout.is_complex || info.channels() == 1, "raw IQ holds one channel; write .npy instead");
                (info.is_complex, info.is_single) = (layout.is_complex, layout.scalar.fits_single());
                Sink::Floats(file)
            }
        };
        let remaining = info.frames * info.channels();
        Ok(Self { path: path.to_owned(), info, sink, remaining, peak: 0.0, bytes: Vec::new() })
    }

    /// Appends interleaved samples.
    pub fn write<T: Sample>(&mut self, samples: &[T]) -> Result<()> {
        self.remaining = self.remaining.checked_sub(samples.len()).context("more samples came than were announced")?;
        let written = samples.chunks(CHUNK_SAMPLES).try_for_each(|chunk| self.write_chunk(chunk));
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn write_chunk<T: Sample>(&mut self, samples: &[T]) -> Result<()> {
        let peak = || {
            let larger_parts = samples.iter().map(|sample| sample.re().as_f64().abs().max(sample.im().as_f64().abs()));
            larger_parts.fold(0.0, |peak, part| if part > peak { part } else { peak })
        };
        let fits = T::Real::IS_SINGLE || !self.info.is_single || peak() <= f32::MAX.into();
        ensure!(fits, "a value is too large for 32-bit floats; write .npy or .csv instead");
        match &mut self.sink {
            Sink::Text(table) => {
                let parts = self.info.parts();
                table.write(samples.iter().flat_map(|sample| [sample.re(), sample.im()].into_iter().take(parts)))
            }
            Sink::Floats(file) => Ok(file.write_all(encode(samples, &self.info, &mut self.bytes))?),
            Sink::Wav(file) => {
                self.peak = self.peak.max(peak());
                Ok(file.write_raw_interleaved(encode(samples, &self.info, &mut self.bytes))?)
            }
        }
    }

    /// Completes the draft, and returns a warning if it is audio that players will clip.
    pub fn finish(self) -> Result<Option<String>> {
        ensure!(self.remaining == 0, "fewer samples came than were announced");
        let (path, peak) = (self.path.display(), self.peak);
        let finished = match self.sink {
            Sink::Floats(_) => Ok(()),
            Sink::Wav(file) => file.finalize().map(drop).map_err(Into::into),
            Sink::Text(table) => table.finish(),
        };
        finished.with_context(|| format!("cannot write {path}"))?;
        Ok((peak > 1.0)
            .then(|| format!("{path} peaks at {peak:.3}: it holds the true values, but players clip above 1")))
    }
}

/// `samples` as the little-endian floats that `info` asks for.
fn encode<'a, T: Sample>(samples: &[T], info: &Info, bytes: &'a mut Vec<u8>) -> &'a [u8] {
    fn each<T: Sample, const BYTES: usize>(
        samples: &[T],
        parts: usize,
        bytes: &mut Vec<u8>,
        encode: impl Fn(f64) -> [u8; BYTES],
    ) {
        bytes.resize(samples.len() * parts * BYTES, 0);
        let values = bytes.as_chunks_mut().0;
        if parts == 1 {
            values.iter_mut().zip(samples).for_each(|(value, sample)| *value = encode(sample.re().as_f64()));
        } else {
            for (pair, sample) in values.as_chunks_mut().0.iter_mut().zip(samples) {
                *pair = [encode(sample.re().as_f64()), encode(sample.im().as_f64())];
            }
        }
    }
    if info.is_single {
        each(samples, info.parts(), bytes, |value| (value as f32).to_le_bytes());
    } else {
        each(samples, info.parts(), bytes, f64::to_le_bytes);
    }
    bytes
}
