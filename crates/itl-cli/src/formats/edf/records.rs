//! The records of an open file.

use super::header::Header;
use crate::formats::bytes::Bytes;
use crate::formats::scalar::{Kind, Scalar};
use anyhow::{Result, ensure};
use std::fmt;
use std::ops::Range;

/// Short records are read this many bytes at a time.
const BATCH_BYTES: usize = 1 << 16;

/// An open EDF or BDF file.
pub struct Records {
    pub(super) header: Header,
    pub(super) count: usize,
    source: Bytes,
    offsets: Vec<usize>,
}

/// The records last read.
#[derive(Default)]
pub struct Batch {
    records: Range<usize>,
    bytes: Vec<u8>,
}

impl Records {
    /// Reads the header, and checks it against the length of the file.
    pub(super) fn open(source: Bytes, notes: &mut Vec<String>) -> Result<Self> {
        let header = Header::read(&source)?;
        let offsets = header.offsets();
        let record_bytes = offsets[header.signals.len()] as u64;
        ensure!(record_bytes > 0, "it holds no samples");
        let held = source.length().unwrap_or_default().saturating_sub(header.length()) / record_bytes;
        let promised = header.records.unwrap_or(held);
        ensure!(promised <= held, "it is truncated: its header promises {promised} records, but it holds {held}");
        ensure!(held > 0, "it holds no samples, or is truncated");
        if promised < held {
            notes.push(format!("its header counts only {promised} records of the {held} that it holds; all are read"));
        }
        Ok(Self { header, count: held.try_into()?, source, offsets })
    }

    /// The bytes of one signal in one record.
    pub(super) fn bytes<'a>(&self, record: usize, signal: usize, batch: &'a mut Batch) -> Result<&'a [u8]> {
        let record_bytes = self.offsets[self.header.signals.len()];
        if !batch.records.contains(&record) {
            batch.records = record..self.count.min(record + BATCH_BYTES.div_ceil(record_bytes));
            let offset = self.header.length() + record as u64 * record_bytes as u64;
            self.source.read(offset, batch.records.len() * record_bytes, &mut batch.bytes)?;
        }
        let start = (record - batch.records.start) * record_bytes;
        Ok(&batch.bytes[start..][self.offsets[signal]..self.offsets[signal + 1]])
    }

    /// Replaces `values` with the integers that are stored for `samples` of one signal in one record.
    pub(super) fn read(
        &self,
        (record, signal): (usize, usize),
        samples: Range<usize>,
        batch: &mut Batch,
        values: &mut Vec<f64>,
    ) -> Result<()> {
        let width = self.header.width;
        let bytes = &self.bytes(record, signal, batch)?[samples.start * width..samples.end * width];
        values.clear();
        Scalar { is_full_scale: false, ..Scalar::new(Kind::Signed, width)? }.decode_little_endian(bytes, values);
        Ok(())
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.header.fmt(to)
    }
}
