//! Delimited text, as people and spreadsheets save it.
//!
//! The first rows settle the [`dialect`] and the [`heading`]. Then the [`body`] is held to them, a piece at a time.

mod body;
mod dialect;
mod heading;
mod number;
mod rows;
mod table;

pub use number::Decimal;
pub use table::Table;

use super::bytes::Bytes;
use super::decoded::Decode;
use super::info::MAX_COLUMNS;
use super::{Column, Info, ReadOptions};
use anyhow::{Result, bail, ensure};
use body::Body;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use dialect::{Dialect, START_BYTES, START_ROWS};
use encoding_rs::{Decoder, WINDOWS_1252};
use heading::Heading;
use rows::has_byte;

/// The most text that is held at once: one row, or a table whose rows are the channels.
const MAX_HELD_BYTES: usize = 1 << 30;
const MAX_TRANSPOSED_SAMPLES: u64 = 1 << 22;
/// The bytes from which the encoding is told.
const ENCODING_BYTES: usize = 1 << 13;
/// A quote that stays open for longer is a stray one, as in `5" disk`.
const MAX_QUOTED_BYTES: usize = 1 << 12;

pub struct Text {
    pieces: Pieces,
    body: Body,
    is_transposed: bool,
}

/// The text of a file or pipe, in UTF-8.
struct Pieces {
    source: Bytes,
    offset: u64,
    decoder: Decoder,
    /// What has come, and is not yet parsed.
    text: String,
    has_ended: bool,
}

pub fn open(source: Bytes, options: ReadOptions) -> Result<(Text, Info)> {
    let (mut detector, start) = (EncodingDetector::new(Iso2022JpDetection::Deny), source.get(0, ENCODING_BYTES)?);
    detector.feed(&start, false);
    // The detector knows prose, and takes the two bytes of a lone `µV` for one Chinese letter.
    let is_western = start.contains(&0xB5) && start.windows(2).all(|pair| pair[0].is_ascii() || pair[1].is_ascii());
    let decoder = if is_western { WINDOWS_1252 } else { detector.guess(None, Utf8Detection::Allow) }.new_decoder();
    let mut pieces = Pieces { source, offset: 0, decoder, text: String::new(), has_ended: false };
    let is_enough = |text: &str| {
        let rows = text.split(['\n', '\r']).filter(|row| !row.is_empty() && !row.starts_with(['#', '%']));
        rows.skip(if text.len() < START_BYTES { START_ROWS } else { 4 }).nth(1).is_some()
    };
    while !pieces.has_ended && !is_enough(&pieces.text) {
        pieces.pull()?;
    }
    let (dialect, start) = Dialect::detect(pieces.whole_rows(), options.decimal)?;
    let heading = Heading::find(&start, dialect, options.header)?;
    let is_one_row = heading.names.is_empty() && start.last().is_some_and(|row| row.offset == heading.body_offset);
    let is_transposed = options.transpose || is_one_row;
    Column::check_count(heading.width as u64, if is_transposed { MAX_TRANSPOSED_SAMPLES } else { MAX_COLUMNS })?;
    let name = |index: usize| heading.names.get(index).filter(|name| !name.is_empty());
    let columns = (0..heading.width).map(|index| name(index).map(Column::named).unwrap_or_default()).collect();
    let info = Info { columns, is_open_ended: true, notes: heading.notes, ..Info::default() };
    let start = pieces.text.len() - pieces.text[heading.body_offset..].trim_start_matches(['\r', '\n']).len();
    let above = String::from_iter(pieces.text.drain(..start));
    let body = Body::new(&above, dialect, heading.width);
    Ok((Text { pieces, body, is_transposed }, info))
}

impl Decode for Text {
    fn more(&mut self, info: &mut Info, values: &mut Vec<f64>) -> Result<bool> {
        let Self { pieces, body, is_transposed } = self;
        while !pieces.has_ended && (*is_transposed || pieces.whole_rows().is_empty()) {
            pieces.pull()?;
        }
        let end = pieces.whole_rows().len();
        body.parse(pieces.text.drain(..end).as_str(), info, values)?;
        match body.totals {
            _ if !pieces.has_ended => Ok(true),
            Some(line) => bail!("row {line} sums up the others, and is no sample; delete it"),
            None => is_transposed.then(|| body::transpose(info, values)).transpose().map(|_| false),
        }
    }

    fn share(&self) -> Option<f64> {
        self.pieces.source.length().map(|length| self.pieces.offset as f64 / length as f64)
    }
}

impl Pieces {
    fn pull(&mut self) -> Result<()> {
        let (held, mut bytes) = (self.text.len(), Vec::new());
        ensure!(held < MAX_HELD_BYTES, "its rows are too long: {held} bytes are needed at once; use a binary format");
        // Long rows come in doubling pieces, as all that is held is searched each time.
        let least = if held < START_BYTES { 1 } else { held };
        self.source.read_between(self.offset, least, least.max(START_BYTES), &mut bytes)?;
        (self.offset, self.has_ended) = (self.offset + bytes.len() as u64, bytes.is_empty());
        self.source.release(self.offset);
        self.text.try_reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(usize::MAX))?;
        let _ = self.decoder.decode_to_string(&bytes, &mut self.text, self.has_ended);
        ensure!(!has_byte(&self.text[held..], 0), "it is not text; for raw samples pass --format f32 or the like");
        Ok(())
    }

    /// The text up to its last line end, or if a quote is open there, up to the one before the quote.
    fn whole_rows(&self) -> &str {
        let lines = |text: &str| text.trim_end_matches('\r').rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let rows = if self.has_ended { return &self.text } else { &self.text[..lines(&self.text)] };
        let quote = has_byte(rows, b'"').then(|| rows.rfind('"')).flatten();
        let is_open = |&at: &usize| rows.len() - at < MAX_QUOTED_BYTES && rows.matches('"').count() % 2 == 1;
        quote.filter(is_open).map_or(rows, |at| &rows[..lines(&rows[..at])])
    }
}
