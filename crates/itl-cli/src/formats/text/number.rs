//! Numbers as they are spelled in tables.

use itl_core::Complex64;

/// The mark between the units and the tenths.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// What may stand between groups of three digits, apart from the point or comma that is not the decimal mark.
const GROUP_MARKS: [char; 4] = ['\'', '\u{2019}', '\u{a0}', '\u{202f}'];
/// Up to this many digits, a number and a power of ten are both exact, so their quotient is correctly rounded.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

impl Decimal {
    /// The number in `cell`, which may have thousands marks or a typographic minus, or be complex like `(1+2j)`.
    pub(super) fn parse(self, cell: &str) -> Option<Complex64> {
        let plain = self.parse_short(cell).or_else(|| match self {
            Self::Point => cell.parse().ok(),
            Self::Comma => parse_with_comma(cell),
        });
        plain.map(|real: f64| real.into()).or_else(|| self.parse_unusual(cell))
    }

    /// The usual case, such as `-12.345`, in a third of the general parser's time.
    #[inline]
    pub(super) fn parse_short(self, cell: &str) -> Option<f64> {
        let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
        if digits.len() > EXACT_DIGITS || !digits.last()?.is_ascii_digit() {
            return None;
        }
        let (mark, mut whole, mut decimals) = (if self == Self::Point { b'.' } else { b',' }, 0_i64, 0);
        for (index, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => whole = whole * 10 + i64::from(byte - b'0'),
                _ if byte == mark && decimals == 0 => decimals = digits.len() - index - 1,
                _ => return None,
            }
        }
        let magnitude = whole as f64 / POWERS_OF_TEN[decimals];
        Some(if digits.len() < cell.len() { -magnitude } else { magnitude })
    }

    #[cold]
    fn parse_unusual(self, cell: &str) -> Option<Complex64> {
        let may_be_number = |letter| "0123456789.,+-\u{2212}eEij() ".contains(letter) || GROUP_MARKS.contains(&letter);
        if !cell.chars().all(may_be_number) || !cell.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let cell = cell.replace('\u{2212}', "-");
        if cell.ends_with(['i', 'j', ')']) {
            let inner = cell.trim_start_matches('(').trim_end_matches(')');
            // NumPy writes `1+-2j`.
            return inner.ends_with(['i', 'j']).then(|| inner.replace("+-", "-").parse().ok()).flatten();
        }
        let (mark, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, "0"));
        let groups: Vec<&str> = whole.split(|letter| letter == thousands || GROUP_MARKS.contains(&letter)).collect();
        let is_grouped = groups.len() == 1 || are_thousands(&groups);
        let value: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
        (is_grouped && !fraction.is_empty()).then_some(value.into())
    }
}

/// A number with a decimal comma, without allocating.
fn parse_with_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let copy = buffer.get_mut(..cell.len()).filter(|_| !cell.ends_with(','))?;
    for (to, from) in copy.iter_mut().zip(cell.bytes()) {
        *to = match from {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    str::from_utf8(copy).ok()?.parse().ok()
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
