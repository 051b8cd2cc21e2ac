//! The settings of an [`Equalizer`](super::Equalizer).

use itl_core::filter::{FilterConfig, Layout, Update};

/// The settings of an [`Equalizer`](super::Equalizer). Any of them goes with any other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EqualizerConfig {
    /// The forward taps, one for each sample. The default is 31.
    pub taps: usize,
    /// The received samples in each symbol, from 1 to 64 and at most `taps`. The default is 1.
    pub samples_per_symbol: usize,
    /// The step μ, for input that the gain control has brought to the constellation's power.
    ///
    /// The default suits LMS, MCC and the constant-modulus family under any update. The windowed criteria keep the
    /// constants of their papers, and need a step of their own.
    pub step_size: Option<f64>,
    /// How scores change the taps: by the plain gradient unless set. This is where NLMS and RLS are chosen.
    pub update: Update,
    /// Whether to filter the conjugate samples too, and remove DC. That undoes an imbalance or a skew between I and Q.
    pub widely_linear: bool,
    /// Whether to remove DC even without widely linear taps.
    pub remove_dc: bool,
    /// The taps on past decisions. They are fed once the eye is open, and during training.
    pub feedback_taps: usize,
    /// Whether to follow the carrier's phase and frequency, as is the default.
    pub track_carrier: bool,
}

impl Default for EqualizerConfig {
    fn default() -> Self {
        Self {
            taps: 31,
            samples_per_symbol: 1,
            step_size: None,
            update: Update::Gradient,
            widely_linear: false,
            remove_dc: false,
            feedback_taps: 0,
            track_carrier: true,
        }
    }
}

impl EqualizerConfig {
    pub(super) fn layout(&self) -> Layout {
        let (taps, widely_linear, offset) = (self.taps, self.widely_linear, self.widely_linear || self.remove_dc);
        Layout { taps, widely_linear, feedback_taps: self.feedback_taps, offset, stride: self.samples_per_symbol }
    }

    pub(super) fn filter(&self, is_blind: bool, power: f64) -> FilterConfig {
        // The share of an error that one update takes away. Blind scores are cubic, and much noisier.
        let share = if is_blind { 0.025 / power } else { 0.1 };
        let inputs = self.taps as f64 * if self.widely_linear { 2.0 } else { 1.0 } + self.feedback_taps as f64;
        let usual = match self.update {
            Update::Gradient => share / (inputs.max(8.0) * power),
            Update::Recursive { .. } => 10.0 * share,
            _ => share,
        };
        FilterConfig { layout: self.layout(), step_size: self.step_size.unwrap_or(usual), update: self.update }
    }

    /// The tap at which the channel's main path is expected.
    pub(super) fn main_tap(&self) -> usize {
        crate::main_tap(self.taps, self.samples_per_symbol, self.feedback_taps)
    }
}
