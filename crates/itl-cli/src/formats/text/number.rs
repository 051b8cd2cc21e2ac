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

impl Decimal {
    /// The number in `cell`, which may have thousands marks or a typographic minus, or be complex like `(1+2j)`.
    #[inline]
    pub(super) fn parse(self, cell: &str) -> Option<Complex64> {
        let plain = match self {
            Self::Point => cell.parse().ok(),
            Self::Comma => parse_with_comma(cell),
        };
        plain.map(|real: f64| real.into()).or_else(|| self.parse_unusual(cell))
    }

    #[cold]
    fn parse_unusual(self, cell: &str) -> Option<Complex64> {
        let may_be_number = |letter: char| !letter.is_alphabetic() || matches!(letter, 'e' | 'E' | 'i' | 'j');
        if !cell.contains(|letter: char| letter.is_ascii_digit()) || !cell.chars().all(may_be_number) {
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
        let groups: Vec<&str> = whole.split([thousands, '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
        let is_grouped = groups.len() == 1 || are_thousands(&groups);
        let value: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
        (is_grouped && !fraction.is_empty()).then_some(value.into())
    }
}

/// The usual case with a decimal comma, without allocating.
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
