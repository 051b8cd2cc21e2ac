//! The default equalizer.

mod history;
mod receiver;
#[cfg(feature = "serde")]
mod saved;
mod search;
mod tracker;
mod whitener;

use crate::Taps;
use crate::alphabet::Alphabet;
use crate::block::{BLOCK, point};
use crate::detector::Rule;
use crate::front_end::{FrontEnd, Level, STALE_WINDOWS, WINDOW};
use crate::lock::Lock;
use crate::training::Training;
use history::Layout;
use itl_core::{Complex32, Complex64, Constellation, Real, Result, Sample, check};
use receiver::{Receiver, Workshop};
use std::f64::consts::TAU;

/// The most forward taps. Each search inverts a matrix of twice this size.
const MOST_TAPS: usize = 255;

/// The shape of a [`BlindEqualizer`]. It has nothing to tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BlindConfig {
    /// The received samples in each symbol, from 1 to 64. The default is 1.
    pub samples_per_symbol: usize,
    /// The forward taps, one for each sample, up to 255. By default 31, or enough for 16 symbols if that is more.
    pub taps: Option<usize>,
    /// Whether to filter the conjugate samples too, which undoes an imbalance or a skew between I and Q.
    pub widely_linear: bool,
    /// The taps on past decisions, up to 64. They start to learn once the eye is open, or from training.
    pub feedback_taps: usize,
}

impl Default for BlindConfig {
    fn default() -> Self {
        Self { samples_per_symbol: 1, taps: None, widely_linear: false, feedback_taps: 0 }
    }
}

impl BlindConfig {
    fn forward_taps(&self) -> usize {
        self.taps.unwrap_or((16 * self.samples_per_symbol - 1).clamp(31, MOST_TAPS))
    }
}

/// What follows from the constellation and the settings.
#[derive(Clone, Debug)]
struct Design {
    layout: Layout,
    alphabet: Alphabet,
}

impl Design {
    /// The mean that outputs may have before their eye is trusted. To a blind cost a constant looks like a perfect
    /// signal, and to decisions a grid that is off by one point looks nearly as good.
    fn largest_mean(&self, rule: Rule) -> f32 {
        match rule {
            Rule::Modulus | Rule::Axes => 0.0,
            Rule::Decisions => self.alphabet.margin / 2.0,
            Rule::Known => f32::INFINITY,
        }
    }
}

/// An equalizer that needs only the constellation: it works at any input gain, under impulses, and across a carrier
/// offset, and it recovers by itself from gaps, gain steps and changes of channel.
///
/// A front end sets the gain and blanks impulses. The taps then take Newton steps on the correntropy of a soft
/// decision's error. While the eye is closed, a second set of taps runs back and forth over the recent past, first on
/// the correntropy of the modulus error (Kim & Kwon's MCC-CME) and then on decisions, and takes over once it is better.
///
/// Without training, the output has an unknown delay and is turned by an unknown multiple of the constellation's
/// symmetry; both can change while there is no lock. [`score`](crate::score) resolves them, and [`train`](Self::train)
/// fixes them.
///
/// A symbol costs about `4 · taps + taps² / 4` multiply-adds, in single precision whatever the sample type.
///
/// ```
/// use itl_equalizers::{BlindEqualizer, Constellation};
/// use itl_sim::{Channel, trial_rng};
///
/// let pam = Constellation::pam(4)?;
/// let sent: Vec<f32> = pam.draw(5000, &mut trial_rng(1, 0))?;
/// let received = Channel::fir(&[26.0, 93.0, 26.0])?.apply(&sent);
///
/// let mut equalizer = BlindEqualizer::new(pam, Default::default())?;
/// let mut symbols = Vec::new();
/// equalizer.process(&received, &mut symbols)?;
/// assert!(equalizer.is_locked());
/// # Ok::<(), itl_equalizers::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlindEqualizer<T: Sample> {
    constellation: Constellation,
    config: BlindConfig,
    /// The samples taken so far.
    position: u64,
    front_end: FrontEnd<T>,
    receiver: Receiver,
    workshop: Workshop,
}

impl<T: Sample> BlindEqualizer<T> {
    /// An equalizer whose outputs lie on `constellation`.
    ///
    /// # Errors
    /// A setting out of its range; real samples with widely linear taps, or with a constellation that is not PAM.
    pub fn new(constellation: Constellation, config: BlindConfig) -> Result<Self> {
        constellation.check_fits::<T>()?;
        check::within("samples_per_symbol", config.samples_per_symbol, 1..=crate::MOST_SAMPLES_PER_SYMBOL)?;
        check::within("taps", config.forward_taps(), 1..=MOST_TAPS)?;
        check::within("feedback_taps", config.feedback_taps, 0..=64)?;
        let fits = T::IS_COMPLEX || !config.widely_linear;
        check::that("widely_linear", config.widely_linear, fits, "false when the samples are real")?;

        let alphabet = Alphabet::new::<T>(&constellation);
        let design = Design { layout: Layout::new(&config, T::IS_COMPLEX, alphabet.margin < 0.125), alphabet };
        Ok(Self {
            constellation,
            config,
            position: 0,
            front_end: FrontEnd::new(config.samples_per_symbol, STALE_WINDOWS),
            receiver: Receiver::new(&design),
            workshop: Workshop::new(design),
        })
    }

    /// Gives symbols that are about to arrive, in place of any given before. The equalizer finds where they lie,
    /// learns from them, and goes on by its own decisions. It works blindly until it has found them.
    ///
    /// # Errors
    /// Fewer than 32 symbols, or symbols that are not finite or far from the constellation's power.
    pub fn train(&mut self, symbols: &[T]) -> Result<()> {
        let (per_symbol, start) = (self.config.samples_per_symbol, self.symbols());
        self.receiver.training = Some(Training::new(symbols, &self.constellation, per_symbol, start)?);
        Ok(())
    }

    /// The index of the output that estimates the first training symbol, once that has been found, and until a
    /// blind search has had to start afresh.
    pub fn training_delay(&self) -> Option<i64> {
        self.receiver.training_delay()
    }

    /// Takes one sample, and returns a symbol if it was the last of one.
    pub fn step(&mut self, sample: T) -> Option<T> {
        let mut output = None;
        self.take(&[sample], |symbol| output = Some(symbol));
        output
    }

    /// Takes any number of samples, and appends to `symbols` one soft symbol for each that they complete. A sample
    /// that is not finite counts as missing. Nothing is allocated if `symbols` has room.
    ///
    /// # Errors
    /// None at present: no input makes this equalizer diverge.
    pub fn process(&mut self, received: &[T], symbols: &mut Vec<T>) -> Result<()> {
        let per_symbol = self.config.samples_per_symbol;
        symbols.reserve(((self.position % per_symbol as u64) as usize + received.len()) / per_symbol);
        for samples in crate::aligned_chunks(received, self.position, BLOCK * per_symbol) {
            self.take(samples, |symbol| symbols.push(symbol));
        }
        Ok(())
    }

    /// Takes samples that do not cross the end of a block.
    #[inline]
    fn take(&mut self, samples: &[T], mut emit: impl FnMut(T)) {
        let (per_symbol, first) = (self.config.samples_per_symbol as u64, self.symbols() as i64);
        let Workshop { design, history, .. } = &mut self.workshop;
        let conditioned = samples.iter().map(|&sample| self.front_end.condition(sample));
        history.write(&design.layout, (first, (self.position % per_symbol) as usize), conditioned);
        if let Some(training) = &mut self.receiver.training {
            training.listen(samples, self.position);
        }
        self.position += samples.len() as u64;

        let (now, start) = (self.symbols() as i64, first - first % BLOCK as i64);
        if now > first {
            let lanes = (first - start) as usize..(now - start) as usize;
            let outputs = self.receiver.run_block(&mut self.workshop, start, lanes.end);
            let scale = T::Real::of(self.constellation.power().sqrt());
            lanes.for_each(|lane| emit(point(&outputs, lane).convert::<T>().scale(scale)));
        }
        if let Some(level) = self.front_end.record(samples) {
            if matches!(level, Level::Jumped | Level::First) {
                let Workshop { design, history, .. } = &mut self.workshop;
                let stale = STALE_WINDOWS * WINDOW;
                history.write(
                    &design.layout,
                    (now - stale as i64, 0),
                    self.front_end.again(stale * per_symbol as usize),
                );
            }
            self.receiver.review(&mut self.workshop, now, level);
        }
    }

    fn symbols(&self) -> u64 {
        self.position / self.config.samples_per_symbol as u64
    }

    /// Whether the latest outputs lie close to the constellation on every axis, and look like data.
    pub fn is_locked(&self) -> bool {
        self.receiver.lock == Lock::Locked
    }

    /// The carrier offset that is being undone, in cycles per symbol.
    pub fn carrier_offset(&self) -> f64 {
        -f64::from(self.receiver.tracker.detector.carrier.frequency)
    }

    /// The filter that gives the next output.
    pub fn taps(&self) -> Taps<T> {
        let (layout, tracker) = (&self.workshop.design.layout, &self.receiver.tracker);
        let rotation = |symbols: usize| {
            let mut carrier = tracker.detector.carrier;
            carrier.advance((self.symbols() % BLOCK as u64) as f32 - symbols as f32);
            Complex64::cis(TAU * f64::from(carrier.phase))
        };
        let (turn, scale) = (rotation(0), self.constellation.power().sqrt());
        let scaled = |tap: Complex32, factor: Complex64| (tap.convert::<Complex64>() * turn * factor).convert();
        let forward = (0..layout.forward_taps).map(|tap| tracker.complex_tap(layout, layout.forward_tap(tap)));
        // Decisions are fed back with the carrier that they had.
        let feedback =
            (1..=layout.feedback_taps).map(|age| (tracker.complex_tap(layout, layout.half - age), rotation(age)));
        let (gain, constant) = ((scale * self.front_end.gain()).into(), layout.constant_tap());
        let conjugates = if self.config.widely_linear { usize::MAX } else { 0 };
        Taps {
            forward: forward.clone().map(|(direct, _)| scaled(direct, gain)).collect(),
            conjugate: forward.take(conjugates).map(|(_, mirrored)| scaled(mirrored, gain)).collect(),
            feedback: feedback.clone().map(|((direct, _), then)| scaled(direct, then.conj())).collect(),
            conjugate_feedback: feedback.take(conjugates).map(|((_, mirrored), then)| scaled(mirrored, then)).collect(),
            offset: scaled(Complex32::new(tracker.taps[0][constant], tracker.taps[1][constant]), scale.into()),
        }
    }

    /// Holds the taps. The gain control, the carrier and the report of lock go on.
    pub fn freeze(&mut self) {
        self.receiver.is_frozen = true;
    }

    /// Lets the taps adapt again.
    pub fn unfreeze(&mut self) {
        self.receiver.is_frozen = false;
    }

    /// Forgets the stream. The training symbols are kept, and looked for again.
    pub fn reset(&mut self) {
        self.position = 0;
        self.front_end.reset();
        self.receiver.reset(&self.workshop.design);
        self.workshop.history.reset(&self.workshop.design.layout, 0);
    }
}

/// `value` without the bits below 1e-13, so that what decays reaches zero before it turns subnormal and slow.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    (value + 1e-6) - 1e-6
}
