//! The default equalizer, for one input.

use crate::equalize::{Equalize, chain_methods, own_methods};
use crate::mimo::{BlindConfig, MimoEqualizer};
use itl_core::{Constellation, Result, Sample};

/// An equalizer that needs only the constellation: it works at any input gain, under impulses, and across a carrier
/// offset, and it recovers by itself from gaps, gain steps and changes of channel.
///
/// A front end notches a strong tone, sets the gain and blanks impulses. With an open eye the taps take Newton steps on
/// the correntropy of a soft decision's error. While it is closed they hold still, and a second set runs back and forth
/// over the recent past, first on the correntropy of the modulus error (Kim & Kwon's MCC-CME) and then on decisions. It
/// takes over only once it is shown to be better, so noise and a channel without echoes leave the first taps alone.
///
/// Without training, the output has an unknown delay and is turned by an unknown multiple of the constellation's
/// symmetry; both can change while there is no lock. [`score`](crate::score()) resolves them, and
/// [`train`](Self::train) fixes them.
///
/// A symbol costs 12 to 24 multiply-adds for each tap, in single precision whatever the sample type. A search is
/// spread over calls, so that none of 1024 samples takes ten times as long as with lock.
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
    pub(crate) general: MimoEqualizer<T>,
}

impl<T: Sample> BlindEqualizer<T> {
    /// An equalizer whose outputs lie on `constellation`.
    ///
    /// # Errors
    /// A setting out of its range; real samples with widely linear taps, or with a constellation that is not real.
    pub fn new(constellation: Constellation, config: BlindConfig) -> Result<Self> {
        MimoEqualizer::new(constellation, 1, 1, config).map(|general| Self { general })
    }

    /// Gives symbols that are about to arrive, in place of any given before. The equalizer finds where they lie,
    /// learns from them, and goes on by its own decisions. It works blindly until it has found them.
    ///
    /// # Errors
    /// Fewer than 32 symbols, or symbols that are not finite or far from the constellation's power.
    pub fn train(&mut self, symbols: &[T]) -> Result<()> {
        self.general.train(symbols)
    }

    /// Takes one sample, and returns a symbol if it was the last of one.
    pub fn step(&mut self, sample: T) -> Option<T> {
        self.general.chain.step(sample).ok().flatten()
    }

    /// Takes any number of samples, and appends to `symbols` one soft symbol for each that they complete. A sample
    /// that is not finite counts as missing. Nothing is allocated if `symbols` has room.
    ///
    /// # Errors
    /// None at present: no input makes this equalizer diverge.
    pub fn process(&mut self, received: &[T], symbols: &mut Vec<T>) -> Result<()> {
        self.general.process(received, symbols)
    }

    /// Holds the taps. The AGC, the carrier and the report of lock go on.
    pub fn freeze(&mut self) {
        self.general.freeze();
    }

    /// Lets the taps adapt again.
    pub fn unfreeze(&mut self) {
        self.general.unfreeze();
    }

    chain_methods!(general.chain);
}

impl<T: Sample> Equalize<T> for BlindEqualizer<T> {
    own_methods!();

    fn step(&mut self, sample: T) -> Result<Option<T>> {
        Ok(self.step(sample))
    }
}
