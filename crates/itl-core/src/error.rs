/// The result of every fallible call in the itl crates.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused, or why an algorithm stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting lies outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    Parameter {
        /// The setting.
        name: &'static str,
        /// The value received.
        value: String,
        /// The values allowed.
        allowed: String,
    },
    /// A slice has the wrong length.
    #[error("{name} has length {found}, but must have length {expected}")]
    Length {
        /// The slice.
        name: &'static str,
        /// Its length.
        found: usize,
        /// The length needed.
        expected: usize,
    },
    /// There is too little data.
    #[error("{name} has {found} samples, but needs at least {needed}")]
    TooFewSamples {
        /// The input.
        name: &'static str,
        /// How many samples it has.
        found: usize,
        /// How many it needs.
        needed: usize,
    },
    /// An input holds a NaN or an infinity.
    #[error("{name} is NaN or infinite at sample {sample}{}", in_channel(.channel))]
    NonFinite {
        /// The input.
        name: &'static str,
        /// The first such sample, counted from 0.
        sample: usize,
        /// Its channel or coordinate, where the input has several.
        channel: Option<usize>,
    },
    /// All samples are equal, so nothing can be derived from their scale.
    #[error("{name} has no spread: all its samples are equal")]
    NoSpread {
        /// The input.
        name: &'static str,
    },
    /// An adaptive rule ran away.
    #[error("adaptation diverged at sample {sample}; use a smaller step size")]
    Diverged {
        /// The sample, counted from 0 at the start of the stream.
        sample: u64,
    },
    /// The input is well formed, but has no answer.
    #[error("{cause}")]
    Unsolvable {
        /// Why not.
        cause: String,
    },
}

impl Error {
    /// A [`Error::Parameter`] that reads "`name` is `value`, but must be `allowed`".
    #[cold]
    pub fn parameter(name: &'static str, value: impl std::fmt::Debug, allowed: impl Into<String>) -> Self {
        // `Debug` writes 1e300 in five characters, where `Display` takes 301.
        Self::Parameter { name, value: format!("{value:?}"), allowed: allowed.into() }
    }

    /// An [`Error::Unsolvable`] with this cause.
    #[cold]
    pub fn unsolvable(cause: impl Into<String>) -> Self {
        Self::Unsolvable { cause: cause.into() }
    }
}

fn in_channel(channel: &Option<usize>) -> String {
    channel.map_or_else(String::new, |channel| format!(" of channel {channel}"))
}
