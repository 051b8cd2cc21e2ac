//! The header, whose fields are text of fixed widths.

use crate::formats::bytes::Bytes;
use anyhow::{Context, Result, bail, ensure};

/// The bytes of the file's own fields, and of those of each signal.
const BLOCK: usize = 256;
/// Label, transducer, unit, physical minimum and maximum, digital minimum and maximum, filters, samples, reserved.
const SIGNAL_FIELDS: [usize; 10] = [16, 80, 8, 8, 8, 8, 8, 80, 8, 32];
const NUMBER_WIDTH: usize = 8;
const MAX_SIGNALS: usize = 9999;

#[derive(Clone, Debug)]
pub struct Header {
    /// Bytes in a sample: 2 in EDF, 3 in BDF.
    pub width: usize,
    /// The patient, the recording, and its date and time, as they stand in the file.
    pub identity: Vec<u8>,
    /// `C` or `D` in EDF+ and BDF+, for records that follow each other or have gaps.
    pub continuity: Option<char>,
    /// None if the recorder never came to count them.
    pub records: Option<u64>,
    /// Seconds in a record.
    pub duration: f64,
    pub signals: Vec<Signal>,
}

#[derive(Clone, Debug, Default)]
pub struct Signal {
    pub label: String,
    pub transducer: String,
    pub unit: String,
    pub filters: String,
    /// What the ends of the digital range stand for.
    pub physical: [f64; 2],
    pub digital: [f64; 2],
    /// Samples in a record.
    pub samples: usize,
}

impl Signal {
    pub fn is_annotations(&self) -> bool {
        matches!(self.label.as_str(), "EDF Annotations" | "BDF Annotations")
    }

    /// The physical units in a digital step.
    pub fn gain(&self) -> f64 {
        (self.physical[1] - self.physical[0]) / (self.digital[1] - self.digital[0])
    }

    /// Turns stored integers into physical values.
    pub fn to_physical(&self, values: &mut [f64]) {
        let (gain, digital, physical) = (self.gain(), self.digital[0], self.physical[0]);
        values.iter_mut().for_each(|value| *value = (*value - digital) * gain + physical);
    }

    fn parse(fields: [&[u8]; 10]) -> Result<Self> {
        let [label, transducer, unit, low, high, digital_low, digital_high, filters, samples, _] = fields;
        let mut signal = Self { label: text(label), ..Self::default() };
        let samples = number(samples, "count of samples")?;
        ensure!(samples >= 0.0 && samples.fract() == 0.0 && samples < 1e8, "its count of samples is {samples}");
        signal.samples = samples as usize;
        if !signal.is_annotations() {
            signal.physical = [number(low, "physical minimum")?, number(high, "physical maximum")?];
            signal.digital = [number(digital_low, "digital minimum")?, number(digital_high, "digital maximum")?];
            ensure!(signal.digital[0] != signal.digital[1], "its digital minimum and maximum are equal");
            ensure!(signal.gain().abs() < 1e200, "its ranges give no usable scale");
        }
        Ok(Self { transducer: text(transducer), unit: text(unit), filters: text(filters), ..signal })
    }
}

impl Header {
    pub fn read(source: &Bytes) -> Result<Self> {
        let own = source.get(0, BLOCK)?;
        let width = match own.first() {
            _ if own.starts_with(b"\xFFBIOSEMI") => 3,
            Some(b'0') if text(&own[..own.len().min(8)]) == "0" => 2,
            _ => bail!("it is not an EDF or BDF file"),
        };
        ensure!(own.len() == BLOCK, "its header is truncated");
        let count = number(&own[252..], "count of signals")?;
        ensure!(count >= 1.0 && count.fract() == 0.0, "its count of signals is {count}");
        let (count, stated) = (count as usize, number(&own[184..192], "header's length")?);
        ensure!(
            count <= MAX_SIGNALS && stated == (BLOCK * (count + 1)) as f64,
            "its header's length is {stated} bytes, which does not fit {count} signals"
        );
        let table = source.get(BLOCK as u64, BLOCK * count)?;
        ensure!(table.len() == BLOCK * count, "its header is truncated");
        let signal = |index: usize| {
            let mut start = 0;
            let fields = SIGNAL_FIELDS.map(|width| {
                start += width * count;
                &table[start - width * (count - index)..][..width]
            });
            Signal::parse(fields).with_context(|| format!("signal {index} ({:?})", text(fields[0])))
        };
        let (records, duration) =
            (number(&own[236..244], "count of records")?, number(&own[244..252], "record's duration")?);
        ensure!(records >= -1.0 && records.fract() == 0.0, "its count of records is {records}");
        let is_plus = own[193..196] == *b"DF+";
        Ok(Self {
            width,
            identity: own[8..184].to_vec(),
            continuity: is_plus.then_some(if own[196] == b'D' { 'D' } else { 'C' }),
            records: (records > 0.0).then_some(records as u64),
            duration,
            signals: (0..count).map(signal).collect::<Result<_>>()?,
        })
    }

    /// What stands for a patient, a recording and a date that are unknown.
    pub fn no_identity() -> Vec<u8> {
        format!("{:80}{:80}01.01.8500.00.00", "X X X X", "Startdate X X X X").into_bytes()
    }

    /// The bytes before the first record.
    pub fn length(&self) -> u64 {
        (BLOCK * (self.signals.len() + 1)) as u64
    }

    /// Where each signal begins in a record, in bytes, and last where the record ends.
    pub fn offsets(&self) -> Vec<usize> {
        let mut offsets = vec![0];
        self.signals.iter().for_each(|signal| offsets.push(offsets[offsets.len() - 1] + signal.samples * self.width));
        offsets
    }

    /// The least and greatest value that a sample can have.
    pub fn full_range(&self) -> [f64; 2] {
        let half = f64::from(1 << (8 * self.width - 1));
        [-half, half - 1.0]
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        ensure!(self.signals.len() <= MAX_SIGNALS, "it would have more than {MAX_SIGNALS} signals");
        let (mut bytes, name) =
            if self.width == 3 { (b"\xFFBIOSEMI".to_vec(), "BDF") } else { (b"0       ".to_vec(), "EDF") };
        bytes.extend(&self.identity);
        let plain = if self.width == 3 { "24BIT" } else { "" };
        let kind = self.continuity.map_or(plain.to_owned(), |continuity| format!("{name}+{continuity}"));
        put(&mut bytes, &self.length().to_string(), 8);
        put(&mut bytes, &kind, 44);
        put(&mut bytes, &spell(self.records.unwrap_or_default() as f64)?, 8);
        put(&mut bytes, &spell(self.duration)?, 8);
        put(&mut bytes, &self.signals.len().to_string(), 4);

        let mut rows = Vec::new();
        for signal in &self.signals {
            let (label, [low, high], [digital_low, digital_high]) = match signal.is_annotations() {
                true => (format!("{name} Annotations"), [-1.0, 1.0], self.full_range()),
                false => (signal.label.clone(), signal.physical, signal.digital),
            };
            let Signal { transducer, unit, filters, samples, .. } = signal.clone();
            let [a, b, c, d, samples] = [low, high, digital_low, digital_high, samples as f64].map(spell);
            rows.push([label, transducer, unit, a?, b?, c?, d?, filters, samples?, String::new()]);
        }
        for (field, width) in SIGNAL_FIELDS.into_iter().enumerate() {
            rows.iter().for_each(|row| put(&mut bytes, &row[field], width));
        }
        Ok(bytes)
    }
}

/// The text of a field. The standard allows only ASCII, and recorders write µ and ° in Latin-1 or UTF-8.
fn text(field: &[u8]) -> String {
    let text = str::from_utf8(field).map_or_else(|_| encoding_rs::mem::decode_latin1(field), Into::into);
    text.trim_matches([' ', '\0']).to_owned()
}

/// Appends a field of `width` bytes in Latin-1, which is how MNE reads it, or in UTF-8 if that lacks a letter.
fn put(bytes: &mut Vec<u8>, text: &str, width: usize) {
    let latin: Result<Vec<u8>, _> = text.replace('μ', "µ").chars().map(u8::try_from).collect();
    let whole_letters = || (0..=width).rev().find_map(|end| text.get(..end)).unwrap_or_default().into();
    let field = latin.unwrap_or_else(|_| whole_letters()).into_iter().map(|byte| byte.max(b' '));
    bytes.extend(field.chain(std::iter::repeat(b' ')).take(width));
}

fn number(field: &[u8], name: &str) -> Result<f64> {
    let text = text(field);
    let number = text.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
    number.with_context(|| format!("its {name} is {text:?}, which is not a number"))
}

/// `number` exactly, in the width of a field.
pub fn spell(number: f64) -> Result<String> {
    let plain = number.to_string();
    let bare = if number.abs() < 1.0 { plain.replacen("0.", ".", 1) } else { plain.clone() };
    let exponent = format!("{number:e}");
    let pointless = exponent.split_once('.').and_then(|(unit, rest)| {
        let (decimals, power) = rest.split_once('e')?;
        Some(format!("{unit}{decimals}e{}", power.parse::<i32>().ok()? - decimals.len() as i32))
    });
    let fitting = [plain, bare, exponent].into_iter().chain(pointless).find(|text| text.len() <= NUMBER_WIDTH);
    fitting.with_context(|| format!("{number} does not fit in the {NUMBER_WIDTH} characters of an EDF field"))
}

/// The narrowest range that fields can hold, and that has `low` and `high` in it.
pub fn enclosing([low, high]: [f64; 2]) -> Result<[f64; 2]> {
    let [low, high] = if low < high { [low, high] } else { [low, high + (1e-3 * high.abs()).max(1.0)] };
    let outwards = |number: f64, round: fn(f64) -> f64| {
        let leading = (high.abs().max(low.abs())).log10().floor() as i32;
        let at_power = |power: i32| format!("{}e{power}", round(number / 10_f64.powi(power))).parse::<f64>().ok();
        // Some readers take no exponent, so plain digits are preferred while they still resolve the range.
        let is_plain = |bound: &f64| bound.to_string().len() <= NUMBER_WIDTH || !(-3..7).contains(&leading);
        let mut bounds = (leading - 7..=leading).filter_map(at_power).filter(is_plain);
        bounds.find(|&bound| spell(bound).is_ok()).with_context(|| format!("{number} is beyond the range of EDF"))
    };
    Ok([outwards(low, f64::floor)?, outwards(high, f64::ceil)?])
}
