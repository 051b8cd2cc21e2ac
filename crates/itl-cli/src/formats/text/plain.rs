//! The fast path: rows that are nothing but numbers and delimiters, as programs write them.

use super::dialect::Dialect;
use crate::formats::MAX_VALUES;

/// Up to this many digits, a number and a power of ten are both exact, so their quotient is correctly rounded.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

struct Cursor<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
}

/// The values of the plain rows of `width` numbers from byte `start` on, and where the first other row begins.
pub fn read(text: &str, start: usize, dialect: Dialect, width: usize) -> (Vec<f64>, usize) {
    let (mut cursor, mut values, mut end) = (Cursor { text, at: start, dialect }, Vec::new(), start);
    // Decimal commas between commas need quotes.
    let can_be_plain = dialect.delimiter != dialect.decimal.mark();
    while can_be_plain && values.len() + width <= MAX_VALUES {
        let whole = values.len();
        if cursor.row(width, &mut values).is_none() {
            values.truncate(whole);
            break;
        }
        end = cursor.at;
    }
    (values, end)
}

impl Cursor<'_> {
    fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or_default()
    }

    /// Moves past the bytes that are `wanted`, and says how many there were.
    fn skip(&mut self, mut wanted: impl FnMut(u8) -> bool) -> usize {
        let start = self.at;
        while wanted(self.peek()) {
            self.at += 1;
        }
        self.at - start
    }

    fn row(&mut self, width: usize, values: &mut Vec<f64>) -> Option<()> {
        let is_line_end = |byte| byte == b'\n' || byte == b'\r';
        self.skip(is_line_end);
        for column in 1..=width {
            self.skip(|byte| byte == b' ');
            values.push(self.number()?);
            if self.peek() == self.dialect.delimiter {
                self.at += 1;
            } else if column < width {
                return None;
            }
        }
        is_line_end(self.peek()).then_some(())
    }

    #[inline]
    fn number(&mut self) -> Option<f64> {
        let (start, is_negative, mut whole) = (self.at, self.peek() == b'-', 0_i64);
        let mut take_digit = |byte: u8| {
            if byte.is_ascii_digit() {
                whole = whole.wrapping_mul(10).wrapping_add((byte - b'0').into());
            }
            byte.is_ascii_digit()
        };
        self.at += usize::from(is_negative);
        let units = self.skip(&mut take_digit);
        let has_mark = self.peek() == self.dialect.decimal.mark();
        self.at += usize::from(has_mark);
        let decimals = self.skip(take_digit);
        if units == 0 || (has_mark && decimals == 0) {
            return None;
        }
        if self.skip(|byte| matches!(byte, b'e' | b'E' | b'+' | b'-' | b'0'..=b'9')) > 0
            || units + decimals > EXACT_DIGITS
        {
            return self.dialect.decimal.parse_plain(&self.text[start..self.at]).filter(|value| value.is_finite());
        }
        // The sign is as good as random, so it must not be a branch.
        Some((whole as f64 / POWERS_OF_TEN[decimals]).copysign(0.5 - f64::from(is_negative)))
    }
}
