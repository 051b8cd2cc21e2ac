//! The names that constellations are parsed from.

use crate::{Constellation, Error, Result};

impl std::str::FromStr for Constellation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_lowercase();
        let family = lower.trim_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
        let order = lower.replace(family, "");
        match (family, order.trim_matches('-').parse()) {
            ("bpsk", _) if order.is_empty() => Self::psk(2),
            ("qpsk", _) if order.is_empty() => Self::psk(4),
            ("pam", Ok(order)) => Self::pam(order),
            ("psk", Ok(order)) => Self::psk(order),
            ("qam", Ok(order)) => Self::qam(order),
            ("apsk", Ok(order)) => Self::apsk(order),
            _ => {
                let allowed = "bpsk, qpsk, or pam, psk, qam or apsk with the order, as in qam16";
                Err(Error::parameter("the constellation", name, allowed))
            }
        }
    }
}
