//! Numbers as they are spelled in tables.

use itl_core::Complex64;
use std::borrow::Cow;

/// The mark between the units and the tenths.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Up to 15 digits and such a power are both exact, so their quotient is correctly rounded.
const POWERS_OF_TEN: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
/// What may stand between groups of three digits, apart from the point or comma that is not the decimal mark.
const GROUP_MARKS: [char; 4] = ['\'', '\u{2019}', '\u{a0}', '\u{202f}'];

impl Decimal {
    /// The number in `cell`, which may have thousands marks or a typographic minus, or be complex like `(1+2j)`.
    pub(super) fn parse(self, cell: &str) -> Option<Complex64> {
        let plain = fast_float2::parse::<f64, _>(self.with_points(cell)).ok().filter(|_| !cell.ends_with(','));
        plain.map(Complex64::from).or_else(|| self.parse_unusual(cell))
    }

    /// `text` with its decimal marks as points, and its other points as what is no part of a number.
    fn with_points(self, text: &str) -> Cow<'_, [u8]> {
        let swap = |byte: u8| if matches!(byte, b',' | b'.') { byte ^ b',' ^ b'.' } else { byte };
        if self == Self::Point { text.as_bytes().into() } else { text.bytes().map(swap).collect() }
    }

    #[cold]
    fn parse_unusual(self, cell: &str) -> Option<Complex64> {
        let may_be_number = |letter| {
            matches!(
                letter,
                '0'..='9' | '.' | ',' | '+' | '-' | '\u{2212}' | 'e' | 'E' | 'i' | 'j' | 'm' | '(' | ')' | ' '
            ) || GROUP_MARKS.contains(&letter)
        };
        if !cell.chars().all(may_be_number) || !cell.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let cell = cell.replace('\u{2212}', "-").replace("im", "i");
        if cell.ends_with(['i', 'j', ')']) {
            // NumPy writes `1+-2j`, and Julia `1 + 2im`.
            let inner = cell.trim_start_matches('(').trim_end_matches(')').replace("+-", "-").replace(' ', "");
            return inner.parse().ok().filter(|_| inner.ends_with(['i', 'j']));
        }
        let (mark, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, "0"));
        let groups: Vec<&str> = whole.split(|letter| letter == thousands || GROUP_MARKS.contains(&letter)).collect();
        if fraction.is_empty() || (groups.len() > 1 && !are_thousands(&groups)) {
            return None;
        }
        format!("{}.{fraction}", groups.concat()).parse::<f64>().ok().map(Complex64::from)
    }
}

/// The fast path: appends the rows that are just `width` numbers and their delimiters, as programs write them.
/// Returns where the first other row begins, and the line ends before it.
pub fn read_plain(text: &str, delimiter: u8, decimal: Decimal, width: usize, values: &mut Vec<f64>) -> (usize, usize) {
    let (bytes, mut end, mut lines, mut length) = (decimal.with_points(text), 0, 0, 0);
    let mut row = |mut rest: &[u8], values: &mut Vec<f64>| {
        for column in 1..=width {
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            let any = || fast_float2::parse_partial(rest).ok().filter(|(value, _): &(f64, _)| value.is_finite());
            let number = if length < POWERS_OF_TEN.len() { parse_short(rest).or_else(any) } else { any() }?;
            values.push(number.0);
            length = number.1;
            rest = rest[length..].strip_prefix(&[delimiter]).or((column == width).then_some(&rest[length..]))?;
        }
        matches!(rest, [b'\r' | b'\n', ..]).then_some(rest.len())
    };
    loop {
        while let [first @ (b'\r' | b'\n'), after @ ..] = &bytes[end..] {
            (end, lines) = (end + 1, lines + usize::from(*first == b'\n' || !after.starts_with(b"\n")));
        }
        let whole = values.len();
        let Some(left) = row(&bytes[end..], values) else {
            values.truncate(whole);
            return (end, lines);
        };
        end = bytes.len() - left;
    }
}

/// The value and length of a short plain decimal at the start of `text`, in half the time of the general parser.
#[inline]
fn parse_short(text: &[u8]) -> Option<(f64, usize)> {
    let (sign, mut whole) = (usize::from(*text.first()? == b'-'), 0_i64);
    let mut digits = |mut at: usize| {
        while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
            (whole, at) = (whole.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
        }
        at
    };
    let point = digits(sign);
    let end = if *text.get(point)? == b'.' { digits(point + 1) } else { point };
    let is_short = point > sign && end <= POWERS_OF_TEN.len() && !text.get(end)?.eq_ignore_ascii_case(&b'e');
    // The sign is as good as random, so it must not be a branch.
    is_short.then(|| ((whole as f64 / POWERS_OF_TEN[end.saturating_sub(point + 1)]).copysign(0.5 - sign as f64), end))
}

fn are_thousands(groups: &[&str]) -> bool {
    let first = groups[0].trim_start_matches(['-', '+']);
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && is_integer(group))
}

/// Whether `cell` is only digits, with or without a sign.
pub fn is_integer(cell: &str) -> bool {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
