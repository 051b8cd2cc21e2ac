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

impl Decimal {
    /// The number in `cell`, which may have thousands marks or a typographic minus, or be complex like `(1+2j)`.
    pub(super) fn parse(self, cell: &str) -> Option<Complex64> {
        self.parse_plain(cell).map(Complex64::from).or_else(|| self.parse_unusual(cell))
    }

    /// The number in `cell`, if it has none of those.
    pub(super) fn parse_plain(self, cell: &str) -> Option<f64> {
        match self {
            Self::Point => cell.parse().ok(),
            Self::Comma => parse_with_comma(cell),
        }
    }

    pub(super) fn mark(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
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
