use std::fmt;

/// An error in the call itself, as against one in the data or the system.
#[derive(Debug)]
pub struct Misuse(pub String);

impl fmt::Display for Misuse {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// Returns a [`Misuse`] with this formatted message, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        anyhow::ensure!($condition, $crate::Misuse(format!($($message)+)))
    };
}
