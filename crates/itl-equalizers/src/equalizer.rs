//! An equalizer for a chosen criterion.

use crate::chain::Chain;
use crate::engines::criterion::CriterionEngine;
use crate::engines::{MOST_SAMPLES_PER_SYMBOL, Shape};
use crate::equalize::{Equalize, chain_methods, own_methods};
use crate::stages::slicer::Slicer;
use itl_core::filter::{Criterion, Filter, FilterConfig, Layout, Target, Update};
use itl_core::{Constellation, Error, Result, Sample, check};

/// The settings of an [`Equalizer`]. Any of them goes with any other.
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
    pub(crate) fn layout(&self) -> Layout {
        let (taps, widely_linear, offset) = (self.taps, self.widely_linear, self.widely_linear || self.remove_dc);
        Layout { taps, widely_linear, feedback_taps: self.feedback_taps, offset, stride: self.samples_per_symbol }
    }

    fn filter(&self, is_blind: bool, power: f64) -> FilterConfig {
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
}

/// An equalizer that adapts to a criterion of your choice, from [`criteria`](crate::criteria) or your own.
///
/// It is a [`Filter`] between a front end, which notches a strong tone, sets the gain and blanks impulses, and a
/// slicer with a PLL, which follow the carrier and report lock. A blind criterion runs from a centre spike.
/// A trained one learns from the
/// symbols given to [`train`](Self::train), and otherwise from its own decisions; it passes over outputs whose error
/// is far beyond the usual.
///
/// Under the plain or the normalized gradient, and up to three times the default step, forward taps alone are
/// updated every 16 symbols by the sum of those symbols' updates, in single precision. That is block LMS, which is
/// several times as fast. For a rule exactly as a textbook has it, use the [`Filter`] alone.
///
/// The first 64 outputs are zero, while the level is measured, unless taps were given.
///
/// ```
/// use itl_equalizers::{Complex32, Constellation, Equalizer, EqualizerConfig, Update, criteria::Lms};
/// use itl_sim::{Channel, trial_rng};
///
/// let qam = Constellation::qam(16)?;
/// let sent: Vec<Complex32> = qam.draw(3000, &mut trial_rng(1, 0))?;
/// let received = Channel::fir(&[0.407, 0.815, 0.407].map(Complex32::from))?.apply(&sent);
///
/// // RLS with decision feedback, which this channel needs.
/// let update = Update::Recursive { forgetting: 0.999, regularization: None };
/// let config = EqualizerConfig { taps: 11, feedback_taps: 3, update, ..Default::default() };
/// let mut equalizer = Equalizer::new(qam.clone(), Lms, config)?;
/// equalizer.train(&sent[..500])?;
/// let mut symbols = Vec::new();
/// equalizer.process(&received, &mut symbols)?;
///
/// let delay = equalizer.training_delay().unwrap() as usize;
/// assert_eq!(qam.nearest(symbols[2000 + delay]), sent[2000]);
/// # Ok::<(), itl_equalizers::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Equalizer<T: Sample, C: Criterion<T>> {
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    pub(crate) config: EqualizerConfig,
    pub(crate) chain: Chain<T, CriterionEngine<T, C>>,
}

impl<T: Sample, C: Criterion<T>> Equalizer<T, C> {
    /// An equalizer whose outputs lie on `constellation`. A blind `criterion` must be made for the same one.
    ///
    /// # Errors
    /// A setting out of its range; real samples with widely linear taps, or with a constellation that is not real.
    pub fn new(constellation: Constellation, criterion: C, config: EqualizerConfig) -> Result<Self> {
        check::within("samples_per_symbol", config.samples_per_symbol, 1..=MOST_SAMPLES_PER_SYMBOL)?;
        constellation.check_fits::<T>()?;
        let filter = Filter::with_config(config.filter(C::Target::IS_BLIND, constellation.power()), criterion)?;
        let mut equalizer = Self::around(constellation, filter, config)?;
        equalizer.reset();
        Ok(equalizer)
    }

    /// The stages around `filter`, which has the layout of `config`.
    pub(crate) fn around(constellation: Constellation, filter: Filter<T, C>, config: EqualizerConfig) -> Result<Self> {
        let EqualizerConfig { taps, samples_per_symbol, widely_linear, feedback_taps, .. } = config;
        let shape = Shape { inputs: 1, streams: 1, samples_per_symbol, taps, widely_linear, feedback_taps };
        let slicer = Slicer::new(&constellation, T::IS_COMPLEX);
        let engine = CriterionEngine::new(filter, &slicer, constellation.power().sqrt(), shape.main_tap())?;
        let mut chain = Chain::new(constellation, slicer, shape, engine, 0);
        chain.context.tracks_carrier &= config.track_carrier;
        Ok(Self { config, chain })
    }

    /// Gives symbols that are about to arrive, in place of any given before. The equalizer finds where they lie,
    /// learns from them afresh, and goes on by its own decisions.
    ///
    /// # Errors
    /// A blind criterion; fewer than 32 symbols; symbols that are not finite or far from the constellation's power.
    pub fn train(&mut self, symbols: &[T]) -> Result<()> {
        if C::Target::IS_BLIND {
            return Err(Error::unsolvable("a blind criterion cannot learn from training symbols"));
        }
        self.chain.train(symbols)
    }

    /// Takes one sample, and returns a symbol if it was the last of one.
    ///
    /// # Errors
    /// As [`process`](Self::process).
    #[inline]
    pub fn step(&mut self, sample: T) -> Result<Option<T>> {
        self.chain.step(sample)
    }

    /// Takes any number of samples, and appends to `symbols` one soft symbol for each that they complete. A sample
    /// that is not finite counts as missing. Nothing is allocated if `symbols` has room.
    ///
    /// # Errors
    /// [`Error::Diverged`] if the step is too large, with the sample by which that showed. The equalizer is then as
    /// after [`reset`](Self::reset).
    pub fn process(&mut self, received: &[T], symbols: &mut Vec<T>) -> Result<()> {
        self.chain.process(received, symbols)
    }

    /// The criterion.
    pub fn criterion(&self) -> &C {
        self.chain.engine.filter.criterion()
    }

    /// Changes the step for the updates to come.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        let now = self.chain.now();
        self.chain.with_past(|engine, context, past| engine.set_step_size(context, now, past, step_size))
    }

    /// Holds the taps. The AGC, the carrier and the report of lock go on.
    pub fn freeze(&mut self) {
        self.chain.context.is_frozen = true;
        self.chain.engine.filter.freeze();
    }

    /// Lets the taps adapt again.
    pub fn unfreeze(&mut self) {
        self.chain.context.is_frozen = false;
        self.chain.engine.filter.unfreeze();
    }

    chain_methods!(chain);
}

impl<T: Sample, C: Criterion<T>> Equalize<T> for Equalizer<T, C> {
    own_methods!();

    #[inline]
    fn step(&mut self, sample: T) -> Result<Option<T>> {
        self.step(sample)
    }
}
