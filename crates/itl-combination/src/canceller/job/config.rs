use itl_core::{Error, Result, check};
use std::{fmt, str::FromStr};

/// The opening that settings are chosen from lasts this long, and has between so many frames.
const OPENING_SECONDS: f64 = 4.0;
const SHORTEST_OPENING: usize = 1 << 14;
const LONGEST_OPENING: usize = 1 << 19;
/// Its frames at an unknown rate, and for a textbook filter.
const USUAL_OPENING: usize = 1 << 16;
const TEXTBOOK_OPENING: usize = 1 << 17;

/// The algorithm of a [`Cancellation`](crate::Cancellation). It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum CancelMethod {
    /// [`RobustFilter`](crate::RobustFilter), or with `suppress` [`EchoCanceller`](crate::EchoCanceller).
    #[default]
    Auto,
    /// Normalized LMS.
    Nlms,
    /// Maximum correntropy.
    Mcc,
    /// Recursive least squares.
    Rls,
    /// Least mean squares.
    Lms,
    /// Affine projection of order 4.
    Apa,
    /// Recursive maximum correntropy.
    Rmcc,
}

impl CancelMethod {
    /// Every method.
    pub const ALL: [Self; 7] = [Self::Auto, Self::Nlms, Self::Mcc, Self::Rls, Self::Lms, Self::Apa, Self::Rmcc];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["auto", "nlms", "mcc", "rls", "lms", "apa", "rmcc"][self as usize]
    }

    pub(super) fn is_recursive(self) -> bool {
        matches!(self, Self::Rls | Self::Rmcc)
    }
}

impl fmt::Display for CancelMethod {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(self.name())
    }
}

impl FromStr for CancelMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::parameter("method", name, format!("one of {}", Self::ALL.map(Self::name).join(", ")));
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(unknown)
    }
}

/// The settings of [`cancel`](crate::cancel). Each that is `None` is chosen from the signals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct CancelConfig {
    /// The algorithm.
    pub method: CancelMethod,
    /// Whether to suppress the echo that a linear filter leaves, as a call needs. It takes the `rate`.
    pub suppress: bool,
    /// The sample rate in Hz, if it is known.
    pub rate: Option<f64>,
    /// The length of the path; for `Auto`, without its bulk delay.
    pub taps: Option<usize>,
    /// The longest bulk delay that `Auto` looks for, either way, in samples.
    pub max_delay: Option<usize>,
    /// The step size of `Nlms`, `Apa`, `Lms` and `Mcc`.
    pub step: Option<f64>,
    /// The kernel width of `Mcc` and `Rmcc`, in the primary signal's units.
    pub bandwidth: Option<f64>,
    /// The forgetting factor of `Rls` and `Rmcc`.
    pub forgetting: Option<f64>,
}

impl CancelConfig {
    /// The name of a setting that is given, but that the method would ignore.
    pub fn unused(&self) -> Option<&'static str> {
        let (is_auto, is_recursive) = (self.method == CancelMethod::Auto, self.method.is_recursive());
        let settings = [
            ("suppress", self.suppress, is_auto),
            ("taps", self.taps.is_some(), !self.suppress),
            ("max_delay", self.max_delay.is_some(), is_auto && !self.suppress),
            ("step", self.step.is_some(), !is_auto && !is_recursive),
            ("bandwidth", self.bandwidth.is_some(), matches!(self.method, CancelMethod::Mcc | CancelMethod::Rmcc)),
            ("forgetting", self.forgetting.is_some(), is_recursive),
        ];
        settings.into_iter().find(|&(_, is_given, is_used)| is_given && !is_used).map(|(name, ..)| name)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.rate.map(|rate| check::positive("the sample rate", rate)).transpose()?;
        self.unused().map_or(Ok(()), |name| Err(Error::parameter(name, "given", "left out, as this method ignores it")))
    }

    /// The first frames, from which a [`Cancellation`](crate::Cancellation) takes its settings.
    pub fn opening(&self) -> usize {
        match self.rate {
            _ if self.method != CancelMethod::Auto => TEXTBOOK_OPENING,
            Some(rate) => ((OPENING_SECONDS * rate) as usize).clamp(SHORTEST_OPENING, LONGEST_OPENING),
            None => USUAL_OPENING,
        }
    }
}
