//! From the options to one of the library's equalizers.

use crate::commands::settings::{FORGETTING, name_of, parse_constellation, refuse_unused};
use itl_combination::Cost;
use itl_core::filter::{Criterion, Update};
use itl_core::{Constellation, Result, Sample};
use itl_equalizers::criteria::{Cma, Mcc, MultiModulus, RadiusDirected};
use itl_equalizers::{BlindConfig, BlindEqualizer, Equalizer, EqualizerConfig};

#[derive(clap::Args)]
pub struct Settings {
    /// bpsk, qpsk, or pam, psk or qam with the order, as in qam16
    #[arg(long, value_name = "NAME", value_parser = parse_constellation)]
    pub constellation: Constellation,
    /// The algorithm
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Samples per symbol
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub sps: usize,
    /// Forward taps, one for each sample [default: 31, or for auto 16 symbols if that is more]
    #[arg(long, value_name = "N")]
    taps: Option<usize>,
    /// The step size, for input at unit power [default: to suit the taps]
    #[arg(long, value_name = "MU", allow_negative_numbers = true)]
    step: Option<f64>,
    /// The kernel width of mcc, for symbols at unit power [default: 1]
    #[arg(long, value_name = "WIDTH", allow_negative_numbers = true)]
    bandwidth: Option<f64>,
    /// The forgetting factor of rls [default: 0.9995]
    #[arg(long, value_name = "FACTOR")]
    forgetting: Option<f64>,
    /// Also undo I/Q imbalance and DC
    #[arg(long)]
    widely_linear: bool,
    /// Taps on past decisions
    #[arg(long, value_name = "N", default_value_t = 0)]
    feedback: usize,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Method {
    /// Blind or trained, with nothing to tune; withstands impulses
    Auto,
    /// Constant modulus (blind)
    Cma,
    /// Multi-modulus (blind)
    Mma,
    /// Radius-directed (blind)
    Rde,
    /// Least mean squares, on the training and then on decisions
    Lms,
    /// Normalized LMS
    Nlms,
    /// Recursive least squares
    Rls,
    /// Maximum correntropy: LMS that withstands impulses
    Mcc,
}

impl Settings {
    /// Refuses options that the method would ignore.
    pub fn check(&self, is_trained: bool) -> anyhow::Result<()> {
        let method = self.method;
        let options = [
            ("--step", self.step.is_some(), method != Method::Auto),
            ("--bandwidth", self.bandwidth.is_some(), method == Method::Mcc),
            ("--forgetting", self.forgetting.is_some(), method == Method::Rls),
            ("--train", is_trained, !matches!(method, Method::Cma | Method::Mma | Method::Rde)),
        ];
        refuse_unused(&format!("--method {}", name_of(method)), &options)
    }

    pub fn build<T: Sample>(&self) -> Result<Box<dyn Equalize<T>>> {
        let Self { ref constellation, sps: samples_per_symbol, taps, widely_linear, feedback: feedback_taps, .. } =
            *self;
        let forgetting = self.forgetting.unwrap_or(FORGETTING);
        match self.method {
            Method::Auto => {
                let config = BlindConfig { samples_per_symbol, taps, widely_linear, feedback_taps };
                Ok(Box::new(BlindEqualizer::new(constellation.clone(), config)?))
            }
            Method::Cma => self.with(Modulus::Constant(Cma::new(constellation)), Update::Gradient),
            Method::Mma => self.with(Modulus::Multiple(MultiModulus::new(constellation)), Update::Gradient),
            Method::Rde => self.with(Modulus::Nearest(RadiusDirected::new(constellation)), Update::Gradient),
            Method::Lms => self.with(Cost::Squared, Update::Gradient),
            Method::Nlms => self.with(Cost::Squared, Update::NORMALIZED),
            Method::Rls => self.with(Cost::Squared, Update::Recursive { forgetting, regularization: None }),
            Method::Mcc => self.with(Cost::Mcc(Mcc::new(self.bandwidth.unwrap_or(1.0))?), Update::Gradient),
        }
    }

    fn with<T: Sample>(&self, criterion: impl Criterion<T> + 'static, update: Update) -> Result<Box<dyn Equalize<T>>> {
        let config = EqualizerConfig {
            taps: self.taps.unwrap_or(EqualizerConfig::default().taps),
            samples_per_symbol: self.sps,
            step_size: self.step,
            update,
            widely_linear: self.widely_linear,
            feedback_taps: self.feedback,
            ..EqualizerConfig::default()
        };
        Ok(Box::new(Equalizer::new(self.constellation.clone(), criterion, config)?))
    }
}

/// The blind criteria as one type, so that the equalizer is compiled once for them all.
enum Modulus {
    Constant(Cma),
    Multiple(MultiModulus),
    Nearest(RadiusDirected),
}

impl<T: Sample> Criterion<T> for Modulus {
    type Target = ();

    #[inline(always)]
    fn scores(&mut self, outputs: &[T], targets: &[()], scores: &mut [T]) {
        match self {
            Self::Constant(criterion) => criterion.scores(outputs, targets, scores),
            Self::Multiple(criterion) => criterion.scores(outputs, targets, scores),
            Self::Nearest(criterion) => criterion.scores(outputs, targets, scores),
        }
    }
}

/// What the library's two equalizers have in common.
pub trait Equalize<T> {
    fn train(&mut self, symbols: &[T]) -> Result<()>;
    fn process(&mut self, received: &[T], symbols: &mut Vec<T>) -> Result<()>;
    fn is_locked(&self) -> bool;
    fn carrier_offset(&self) -> f64;
    fn training_delay(&self) -> Option<i64>;
}

macro_rules! own_methods {
    () => {
        fn train(&mut self, symbols: &[T]) -> Result<()> {
            self.train(symbols)
        }
        fn process(&mut self, received: &[T], symbols: &mut Vec<T>) -> Result<()> {
            self.process(received, symbols)
        }
        fn is_locked(&self) -> bool {
            self.is_locked()
        }
        fn carrier_offset(&self) -> f64 {
            self.carrier_offset()
        }
        fn training_delay(&self) -> Option<i64> {
            self.training_delay()
        }
    };
}

impl<T: Sample> Equalize<T> for BlindEqualizer<T> {
    own_methods!();
}

impl<T: Sample, C: Criterion<T> + 'static> Equalize<T> for Equalizer<T, C> {
    own_methods!();
}
