//! WAV and RF64 audio. We write 32-bit floats, which nothing clips.

use super::Info;
use super::binary::{Layout, Length};
use super::scalar::{Kind, Scalar};
use crate::require;
use anyhow::{Context, Result, bail};
use std::fs::File;
use waveadapter::{SampleFormat, WavSpec, WavWriter};

/// What programs that write to a pipe leave in place of the size, as they cannot go back to it.
const UNKNOWN_SIZES: [u64; 3] = [0xFFFF_FFFF, 0x7FFF_FFFF, 0x8000_0000];
/// SoX's placeholder, which it rounds down to whole frames.
const UNKNOWN_SOX_SIZE: u64 = 0x7FFF_F000;
const MAX_RIFF_BYTES: usize = 0xFFFF_0000;

const PCM: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;

pub fn layout(file: &File) -> Result<Layout> {
    let header = waveadapter::header::read_wav_header(file).context("it is not a WAV file, or is truncated")?;
    let format = &header.fmt;
    // An extensible header repeats the plain format code at the start of its GUID.
    let kind = match format.sub_format().map_or(format.format_code, |guid| u16::from_le_bytes([guid[0], guid[1]])) {
        PCM if format.bits_per_sample <= 8 => Kind::Unsigned,
        PCM => Kind::Signed,
        FLOAT => Kind::Float,
        A_LAW => Kind::ALaw,
        MU_LAW => Kind::MuLaw,
        code => bail!("its audio is compressed (format {code:#x}); convert it to PCM or float"),
    };
    let scalar = Scalar::new(kind, header.frame_bytes() / header.channels())?;
    let (size, frame_bytes) = (header.data_length, (scalar.bytes * header.channels()) as u64);
    let is_placeholder = UNKNOWN_SIZES.contains(&size) || size / frame_bytes == UNKNOWN_SOX_SIZE / frame_bytes;
    let is_unknown = (is_placeholder || size == 0) && header.chunks_after.is_empty();
    Ok(Layout {
        scalar,
        is_complex: false,
        channels: header.channels() as u64,
        offset: header.data_offset,
        length: if is_unknown { Length::Unknown } else { Length::Frames(size / frame_bytes) },
        is_planar: false,
        rate: Some(header.sample_rate() as f64),
    })
}

/// Starts a file in which a complex signal takes two channels.
pub fn begin(file: File, info: &Info) -> Result<WavWriter<File>> {
    let rate = info.rate.unwrap_or_default().round();
    require!(rate >= 1.0, "a WAV file needs a sample rate of at least 1 Hz: pass --rate, or write another format");
    let channels = info.channels() * info.parts();
    let spec = WavSpec::new(channels, rate as usize, SampleFormat::F32);
    let is_large = info.frames * channels * size_of::<f32>() > MAX_RIFF_BYTES;
    Ok(if is_large { WavWriter::new_rf64(file, spec) } else { WavWriter::new(file, spec) }?)
}
