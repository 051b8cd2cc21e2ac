//! WAV and RF64 audio. We write 32-bit floats, which nothing clips.
//!
//! The header is read from start to end, without the seeking that a pipe cannot do.

use super::Info;
use super::binary::{Binary, Layout, Length};
use super::bytes::Bytes;
use super::scalar::{Kind, Scalar, are_padded};
use crate::require;
use anyhow::{Context, Result, bail, ensure};

/// Programs that write to a pipe cannot go back to the size, and leave 0 or a value this near to 2 or 4 GiB.
const PLACEHOLDER_MARGIN: u64 = 1 << 17;
/// The most bytes of a pipe that are searched for the samples.
const MAX_HEADER_BYTES: u64 = 1 << 26;
const MAX_RIFF_BYTES: u64 = 0xFFFF_0000;
/// A chunk of tags, with the comment by which we know our own complex files.
const COMPLEX_CHUNK: &[u8] = b"LIST\x16\0\0\0INFOICMT\x0A\0\0\0I/Q pairs\0";
const NOT_WAV: &str = "it is not a WAV file, or is truncated";

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const EXTENSIBLE: u64 = 0xFFFE;

/// The little-endian number in `count` bytes from `start`.
fn field(bytes: &[u8], start: usize, count: usize) -> Result<u64> {
    let digits = bytes.get(start..start + count).context(NOT_WAV)?;
    Ok(digits.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

pub fn open(source: Bytes) -> Result<(Binary, Info)> {
    let start = source.get(0, 12)?;
    ensure!(!start.starts_with(b"RIFX"), "it is a big-endian WAV file; convert it to the usual kind");
    ensure!(
        [b"RIFF", b"RF64", b"BW64"].iter().any(|name| start.starts_with(*name)) && start.ends_with(b"WAVE"),
        NOT_WAV
    );
    let (mut offset, mut format, mut long_size, mut is_paired) = (12, Vec::new(), None, false);
    let size = loop {
        ensure!(source.length().is_some() || offset < MAX_HEADER_BYTES, NOT_WAV);
        let head = source.get(offset, 8)?;
        let size = field(&head, 4, 4)?;
        match &head[..4] {
            b"data" => break long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size),
            b"fmt " => format = source.get(offset + 8, size.min(40) as usize)?,
            b"ds64" => long_size = Some(field(&source.get(offset + 8, 16)?, 8, 8)?),
            b"LIST" => is_paired |= source.get(offset, COMPLEX_CHUNK.len())? == COMPLEX_CHUNK,
            name => ensure!(name.iter().all(|&byte| byte >= b' '), NOT_WAV),
        }
        offset += 8 + size.next_multiple_of(2);
    };
    let (offset, channels, mut notes) = (offset + 8, field(&format, 2, 2)?, Vec::new());
    ensure!(channels > 0, "it has no channels");
    let scalar = scalar(&format, &source, offset, &mut notes)?;
    let length = length(&source, offset, size, scalar.bytes as u64 * channels, &mut notes)?;
    let rate = Some(field(&format, 4, 4)? as f64);
    let layout = Layout { scalar, is_complex: false, channels, offset, length, is_planar: false, rate };
    let (binary, mut info) = Binary::open(source, layout)?;
    info.columns.chunks_exact_mut(2).for_each(|pair| pair[0].is_real_part = is_paired);
    Ok((binary, Info { notes, ..info }))
}

/// The type of the samples at `offset`, by the chunk `format`.
fn scalar(format: &[u8], source: &Bytes, offset: u64, notes: &mut Vec<String>) -> Result<Scalar> {
    let is_extensible = field(format, 0, 2)? == EXTENSIBLE;
    let (channels, frame_bytes, bits) = (field(format, 2, 2)?, field(format, 12, 2)?, field(format, 14, 2)?);
    // An extensible header repeats the plain format code at the start of its GUID.
    let kind = match field(format, if is_extensible { 24 } else { 0 }, 2)? {
        PCM if bits <= 8 => Kind::Unsigned,
        PCM => Kind::Signed,
        FLOAT => Kind::Float,
        A_LAW => Kind::ALaw,
        MU_LAW => Kind::MuLaw,
        code => bail!("its audio is compressed (format {code:#x}); convert it to PCM or float"),
    };
    if (kind, bits, frame_bytes) == (Kind::Signed, 24, 4 * channels) {
        // The standard puts the bits at the top. arecord, which is what writes this header, does not.
        let is_padded = !is_extensible && are_padded(&source.get(offset, 1 << 16)?);
        return Scalar::new(if is_padded { Kind::Padded } else { kind }, 4);
    }
    let bytes = bits.div_ceil(8);
    let conflict = format!("its header gives {frame_bytes} bytes to {channels} samples of {bits} bits");
    ensure!(frame_bytes <= bytes * channels, "{conflict}, so their place is unknown");
    if frame_bytes < bytes * channels {
        notes.push(format!("{conflict}; the bits are believed"));
    }
    Scalar::new(kind, bytes as usize)
}

/// How far the samples reach, which begin at `offset` and are said to take `size` bytes.
fn length(source: &Bytes, offset: u64, size: u64, frame_bytes: u64, notes: &mut Vec<String>) -> Result<Length> {
    let is_placeholder = size == 0 || [1 << 31, 1 << 32].iter().any(|&limit| size.abs_diff(limit) < PLACEHOLDER_MARGIN);
    let Some(present) = source.length().map(|length| length.saturating_sub(offset)) else {
        return Ok(if is_placeholder { Length::Unknown } else { Length::Checked(size / frame_bytes, is_end) });
    };
    // The size has 32 bits, and some recorders let it wrap.
    for true_size in (0..).map(|wraps: u64| size.saturating_add(wraps << 32)).take_while(|&size| size <= present) {
        if is_end(source, offset + true_size)? {
            return Ok(Length::Frames(true_size / frame_bytes));
        }
    }
    if size > present && !is_placeholder {
        return Ok(Length::Frames(size / frame_bytes));
    }
    if !is_placeholder && size / frame_bytes < present / frame_bytes {
        let (stated, held) = (size / frame_bytes, present / frame_bytes);
        notes.push(format!("its header counts only {stated} samples of the {held} that it holds; all are read"));
    }
    Ok(Length::Unknown)
}

/// Whether the bytes at `offset` are no samples: they are none, padding, a tag or another chunk.
fn is_end(source: &Bytes, offset: u64) -> Result<bool> {
    let next = source.get(offset, 9)?;
    let room = source.length().map_or(MAX_HEADER_BYTES, |length| length - offset);
    let is_trailer = |bytes: &[u8]| {
        let is_name = bytes.iter().take(4).all(|&byte| byte.is_ascii_alphanumeric() || b" _".contains(&byte));
        let is_tag = [&b"LIST"[..], b"ID3", b"TAG", b"APET"].iter().any(|name| bytes.starts_with(name));
        bytes.is_empty() || is_tag || (is_name && field(bytes, 4, 4).is_ok_and(|size| size <= room))
    };
    Ok(is_trailer(&next) || (!offset.is_multiple_of(2) && is_trailer(&next[1..])))
}

/// The header of a file in which a complex signal takes two channels. Only RF64 has another length.
pub fn header(info: &Info, may_be_long: bool) -> Result<Vec<u8>> {
    let rate = info.rate.unwrap_or_default().round();
    require!(rate >= 1.0, "a WAV file needs a sample rate of at least 1 Hz: pass --rate, or write another format");
    require!(rate <= u32::MAX.into(), "a WAV file cannot hold a rate of {rate} Hz; write SigMF instead");
    let channels = (info.channels() * info.parts()) as u64;
    require!(4 * channels <= u16::MAX.into(), "a WAV file cannot hold {channels} channels; write .npy instead");
    let (frames, size) = (info.frames as u64, info.frames as u64 * 4 * channels);
    let is_stated = !info.is_open_ended && size <= MAX_RIFF_BYTES;
    let is_long = may_be_long && !info.is_open_ended && !is_stated;
    let stated = |number: u64| (if is_stated { number as u32 } else { u32::MAX }).to_le_bytes();

    let [rate, byte_rate] = [rate, rate * 4.0 * channels as f64].map(|number| (number as u32).to_le_bytes());
    let halves = |numbers: &[u64]| Vec::from_iter(numbers.iter().flat_map(|&number| (number as u16).to_le_bytes()));
    let format = [&halves(&[FLOAT, channels])[..], &rate, &byte_rate, &halves(&[4 * channels, 32, 0])].concat();
    let tags = if info.is_complex { COMPLEX_CHUNK } else { &[] };
    let chunks =
        [b"fmt \x12\0\0\0", &format[..], b"fact\x04\0\0\0", &stated(frames), tags, b"data", &stated(size)].concat();
    let riff_size = 4 + chunks.len() as u64 + size;
    Ok(if is_long {
        let sizes = [riff_size + 36, size, frames].map(u64::to_le_bytes).concat();
        [b"RF64\xFF\xFF\xFF\xFFWAVEds64\x1C\0\0\0", &sizes[..], &[0; 4], &chunks].concat()
    } else {
        [b"RIFF", &stated(riff_size)[..], b"WAVE", &chunks].concat()
    })
}
