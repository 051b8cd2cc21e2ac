//! NumPy's `.npy` arrays.

use super::Info;
use super::binary::{Layout, Length};
use super::scalar::{Kind, Scalar};
use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::Read;

/// Far more than a plain array's header needs.
const MAX_HEADER_BYTES: usize = 4096;

pub fn layout(file: &File, transpose: bool) -> Result<Layout> {
    let mut start = Vec::new();
    file.take(MAX_HEADER_BYTES as u64).read_to_end(&mut start)?;
    check_header(&start)?;
    let mut rest = start.as_slice();
    let header = NpyHeader::from_reader(&mut rest).context("it is not an NPY file, or is truncated")?;

    let unsupported = || format!("it holds {}, and not numbers", header.dtype().descr());
    let DType::Plain(stored) = header.dtype() else { bail!(unsupported()) };
    let is_complex = stored.type_char() == TypeChar::Complex;
    let kind = match stored.type_char() {
        TypeChar::Float | TypeChar::Complex => Kind::Float,
        TypeChar::Int => Kind::Signed,
        TypeChar::Uint | TypeChar::Bool => Kind::Unsigned,
        _ => bail!(unsupported()),
    };
    let scalar = Scalar::new(kind, stored.size_field() as usize / (1 + usize::from(is_complex)))?;

    let is_planar = header.order() == Order::Fortran;
    let long_axes: Vec<u64> = header.shape().iter().copied().filter(|&length| length != 1).collect();
    let (frames, channels, is_planar) = match long_axes[..] {
        [] => (1, 1, false),
        [frames] => (frames, 1, false),
        [channels, frames] if transpose => (frames, channels, !is_planar),
        [frames, channels] => (frames, channels, is_planar),
        _ => bail!("its shape is {:?}, but must be (samples) or (samples, channels)", header.shape()),
    };
    Ok(Layout {
        scalar: Scalar { is_big_endian: stored.endianness() == Endianness::Big, is_full_scale: false, ..scalar },
        is_complex,
        channels,
        offset: (start.len() - rest.len()) as u64,
        length: Length::Frames(frames),
        is_planar,
        rate: None,
    })
}

/// npyz allocates whatever length a header states, multiplies its numbers unchecked, and takes exponential time over
/// nested brackets.
fn check_header(start: &[u8]) -> Result<()> {
    let (length, rest) = match *start {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, low, high, ref rest @ ..] => {
            (u16::from_le_bytes([low, high]).into(), rest)
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d, ref rest @ ..] => {
            (u32::from_le_bytes([a, b, c, d]), rest)
        }
        _ => bail!("it is not an NPY file"),
    };
    let text = String::from_utf8_lossy(rest.get(..length as usize).context("its header is truncated, or too long")?);
    ensure!(text.matches(['(', '[', '{']).count() <= 2, "it holds records; save a plain array of numbers");
    let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
    let bytes: f64 = numbers.map(|number| number.max(1.0)).product();
    ensure!(bytes < 1e18, "its header promises {bytes:.0e} bytes, which it does not hold");
    Ok(())
}

/// Writes the header of an array, which has one axis if there is one channel.
pub fn begin(file: &File, info: &Info) -> Result<()> {
    let bytes = info.parts() * if info.is_single { 4 } else { 8 };
    let stored = format!("<{}{bytes}", if info.is_complex { 'c' } else { 'f' }).parse()?;
    let shape = [info.frames as u64, info.channels() as u64];
    let options = WriteOptions::new_header_only().dtype(DType::Plain(stored)).shape(&shape[..info.channels().min(2)]);
    options.writer(file).write_header_only()?;
    Ok(())
}
