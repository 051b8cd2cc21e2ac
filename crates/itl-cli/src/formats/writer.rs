//! Writing any format, a block at a time.

use super::batched::Batched;
use super::scalar::Kind;
use super::{Column, Format, Info, edf, is_pipe, npy, raw, sigmf, text, wav};
use crate::system::NULL_DEVICE;
use crate::{Draft, Outputs, require};
use anyhow::{Context, Result, ensure};
use itl_core::{Real, Sample};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Samples encoded at a time, so that they stay in cache.
const CHUNK_SAMPLES: usize = 1 << 13;

/// A recording being written.
pub struct Writer {
    path: PathBuf,
    info: Info,
    file: Batched,
    /// Whether the header is to be written again, once the length is known.
    is_header_due: bool,
    encoding: Encoding,
    /// Samples so far, over all channels.
    written: usize,
    bytes: Vec<u8>,
}

enum Encoding {
    Raw,
    Npy,
    /// With the draft of the metadata.
    Sigmf(Draft),
    /// With the largest magnitude so far.
    Wav(f32),
    Text(text::Table),
    Edf(edf::Spool),
}

impl Writer {
    /// Begins the draft of a file in the format of its extension. It must get exactly what `info` describes.
    pub fn create(path: &Path, info: Info, outputs: &Outputs) -> Result<Self> {
        Self::create_as(Format::of(path)?, path, info, outputs)
    }

    /// [`create`](Self::create), for a file or pipe whose name need not tell its `format`.
    pub fn create_as(format: Format, path: &Path, mut info: Info, outputs: &Outputs) -> Result<Self> {
        let [meta_path, data_path] = sigmf::pair(path);
        let is_pair = format == Format::Sigmf;
        require!(!is_pair || !is_pipe(path), "SigMF is two files, and no pipe; pass --output-format cf32");
        let mut file = outputs.create(if is_pair { &data_path } else { path })?;
        let metadata = is_pair.then(|| outputs.create(&meta_path)).transpose()?;
        let is_header_due = info.is_open_ended && file.can_rewind();
        let encoding = Self::begin(format, &mut file, metadata, &mut info);
        let encoding = encoding.with_context(|| format!("cannot write {}", path.display()))?;
        let file = Batched::new(file);
        Ok(Self { path: path.to_owned(), info, file, is_header_due, encoding, written: 0, bytes: Vec::new() })
    }

    /// A writer whose samples go nowhere.
    pub fn discard() -> Result<Self> {
        let info = Info { columns: vec![Column::default()], is_open_ended: true, ..Info::default() };
        Self::create_as(Format::Raw("rf64_le"), Path::new(NULL_DEVICE), info, &Outputs::default())
    }

    /// Writes the header, and changes `info` to the type that the format stores.
    fn begin(format: Format, file: &mut Draft, metadata: Option<Draft>, info: &mut Info) -> Result<Encoding> {
        Ok(match format {
            Format::Flac => return Err(crate::Misuse("FLAC is only read; write .wav instead".into()).into()),
            Format::Sigmf => Encoding::Sigmf(metadata.context("it has no metadata")?),
            Format::Text(delimiter) => Encoding::Text(text::Table::begin(file, delimiter, info)?),
            Format::Edf | Format::Bdf => {
                info.is_single = false;
                Encoding::Edf(edf::Spool::new(info, if format == Format::Edf { 2 } else { 3 })?)
            }
            Format::Npy => {
                require!(
                    !info.is_open_ended || file.can_rewind(),
                    "an NPY file begins with its length, which is not known yet; pipe raw samples, such as cf32"
                );
                file.write_all(&npy::header(info))?;
                Encoding::Npy
            }
            Format::Wav => {
                info.is_single = true;
                file.write_all(&wav::header(info, true)?)?;
                Encoding::Wav(0.0)
            }
            Format::Raw(data_type) => {
                let layout = raw::layout(data_type, 1)?;
                require!(layout.scalar.kind == Kind::Float, "integers could clip; write .cf32 instead");
                require!(layout.is_complex || !info.is_complex, "the samples are complex; write .cf32 instead");
                let is_one = !layout.is_complex || info.channels() == 1 || is_pipe(&file.path);
                require!(is_one, "raw IQ holds one channel; write .npy instead");
                (info.is_complex, info.is_single) = (layout.is_complex, layout.scalar.fits_single());
                Encoding::Raw
            }
        })
    }

    /// Appends interleaved samples. A pipe gets them at once, unless it is EDF or BDF.
    pub fn write<T: Sample>(&mut self, samples: &[T]) -> Result<()> {
        self.written += samples.len();
        let is_announced = self.info.is_open_ended || self.written <= self.info.frames * self.info.channels();
        ensure!(is_announced, "more samples came than were announced");
        let written = samples.chunks(CHUNK_SAMPLES).try_for_each(|chunk| self.write_chunk(chunk));
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn write_chunk<T: Sample>(&mut self, samples: &[T]) -> Result<()> {
        let bytes = match &mut self.encoding {
            Encoding::Edf(spool) => return spool.write(encode(samples, &self.info, &mut self.bytes)),
            Encoding::Text(table) => {
                let parts = self.info.parts();
                table.encode(samples.iter().flat_map(|sample| [sample.re(), sample.im()].into_iter().take(parts)))
            }
            encoding => {
                let bytes = encode(samples, &self.info, &mut self.bytes);
                let is_narrowed = self.info.is_single && !T::Real::IS_SINGLE;
                let peak = if is_narrowed || matches!(encoding, Encoding::Wav(_)) { peak(bytes) } else { 0.0 };
                ensure!(
                    peak.is_finite() || !is_narrowed,
                    "a value is too large for 32-bit floats; write .npy or .csv instead"
                );
                if let Encoding::Wav(greatest) = encoding {
                    *greatest = greatest.max(peak);
                }
                bytes
            }
        };
        Ok(self.file.write_all(bytes)?)
    }

    /// Completes the draft, and returns any warnings, such as that players will clip it.
    pub fn finish(self) -> Result<Vec<String>> {
        let path = self.path.display().to_string();
        let notes = self.complete().with_context(|| format!("cannot write {path}"))?;
        Ok(notes.into_iter().map(|note| format!("{path} {note}")).collect())
    }

    fn complete(mut self) -> Result<Vec<String>> {
        let Self { info, mut file, written, is_header_due, .. } = self;
        let frames = written / info.channels();
        let is_whole = written == info.channels() * if info.is_open_ended { frames } else { info.frames };
        ensure!(is_whole, "fewer samples came than were announced");
        let info = Info { frames, is_open_ended: false, ..info };
        let mut notes = match &mut self.encoding {
            Encoding::Edf(spool) => spool.finish(&info, &mut file)?,
            _ => Vec::new(),
        };
        let mut file = file.finish()?;
        match self.encoding {
            Encoding::Sigmf(metadata) => metadata.fill(sigmf::metadata(&info).as_bytes())?,
            Encoding::Npy if is_header_due => file.rewrite_start(&npy::header(&info))?,
            Encoding::Wav(peak) => {
                if is_header_due {
                    file.rewrite_start(&wav::header(&info, false)?)?;
                }
                let note = format!("peaks at {peak:.3}: it holds the true values, but players clip above 1");
                notes.extend((peak > 1.0).then_some(note));
            }
            _ => {}
        }
        Ok(notes)
    }
}

/// The largest magnitude among the little-endian `f32` in `bytes`. NaN does not count.
fn peak(bytes: &[u8]) -> f32 {
    /// Maxima that do not wait for each other, and so are vectorized.
    const LANES: usize = 16;
    let larger = |peak: f32, value: f32| if value > peak { value } else { peak };
    let magnitude = |value: &[u8; 4]| f32::from_le_bytes(*value).abs();
    let ((groups, rest), mut peaks) = (bytes.as_chunks().0.as_chunks::<LANES>(), [0.0; LANES]);
    for group in groups {
        peaks.iter_mut().zip(group).for_each(|(peak, value)| *peak = larger(*peak, magnitude(value)));
    }
    peaks.into_iter().chain(rest.iter().map(magnitude)).fold(0.0, larger)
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
