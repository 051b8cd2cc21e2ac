//! The settings and the course of a convolutive fit.

use super::{ConvolutiveModel, MOST_MICROPHONES, clicks, excerpt::Excerpt, spectra::Frames, stages};
use crate::{
    Progress, Signals,
    progress::{Monitor, Observer},
    signals::Recording,
};
use itl_core::{Error, Real, Result, check};
use std::ops::ControlFlow;

/// The seconds in a frame while the talkers are found. At 0.32 s the bins of three or four talkers fall out of order.
const SHORT_FRAME: f64 = 0.256;
/// The filters are then fitted in longer frames, which hold more of the room's echoes and gain about 2 dB.
const LONGEST_FRAME: f64 = 0.768;
/// The sound should last this many frames for each microphone, or the filters follow its noise. Further
/// microphones than three or four gain as much as they cost, and are not counted.
const FRAMES_A_MICROPHONE: f64 = 6.5;
/// The most seconds of sound that a fit learns from.
const MOST_SECONDS: f64 = 32.0;
/// The least seconds of sound for each microphone: eight frames for each entry in a row of a bin's matrix.
const LEAST_SECONDS: f64 = 0.5;

/// Separates talkers in a room, whom the microphones hear with delays and echoes.
///
/// It needs only the sample rate, takes 2 to 8 microphones, repairs clicks, and gives the same result on any number of
/// threads. The talkers must stay where they are. A fit learns from at most 32 s of sound, taken from all over the
/// recording, so its cost is bounded.
///
/// The method is independent vector analysis (Ono 2011), with a reordering of the bins and a last fit of longer
/// filters. `docs/rooms.md` in the repository has the steps.
///
/// ```
/// use itl_bss::{Convolutive, Signals};
/// use itl_sim::{speech_like, trial_rng};
///
/// // Each microphone hears the far talker 5 samples late.
/// let voices = [1, 2].map(|seed| speech_like::<f32>(48_005, &mut trial_rng(seed, 0)).unwrap());
/// let hears = |near: &[f32], far: &[f32]| Vec::from_iter(near[5..].iter().zip(far).map(|(near, far)| near + 0.7 * far));
/// let microphones = [hears(&voices[0], &voices[1]), hears(&voices[1], &voices[0])];
/// let recording = Signals::from_channels(&microphones)?.with_rate(8000.0)?;
///
/// let model = Convolutive::default().fit(&recording)?;
/// let talkers = model.transform(&recording)?; // each as the first microphone hears it, loudest first
/// let rest = model.remove(&recording, &[0])?; // both microphones, without the loudest talker
/// assert_eq!((talkers.channels(), rest.channels()), (2, 2));
/// # Ok::<(), itl_bss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Convolutive {
    /// How many talkers there are. By default as many as stand out, from two up to the number of microphones.
    pub talkers: Option<usize>,
    /// Stops before the fixed number of rounds is done.
    pub max_iterations: Option<usize>,
}

impl Convolutive {
    /// Fits a model to `recording`, which must have its [rate](Signals::with_rate).
    ///
    /// # Errors
    /// If the rate is missing or not from 1 to 384 kHz, there are not 2 to 8 microphones or there are more talkers, a
    /// sample is not finite, or there is under half a second of sound for each microphone.
    pub fn fit<T: Real>(&self, recording: &Signals<T>) -> Result<ConvolutiveModel> {
        self.fit_observed(recording, |_| ControlFlow::Continue(()))
    }

    /// Fits, and calls `observer` after each round. If that breaks, the fit returns the model as it stands.
    pub fn fit_observed<T: Real>(
        &self,
        recording: &Signals<T>,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<ConvolutiveModel> {
        self.fit_recording(recording, &mut observer)
    }

    pub(crate) fn fit_recording(&self, recording: &dyn Recording, observer: &mut Observer) -> Result<ConvolutiveModel> {
        let limit = self.max_iterations.unwrap_or(usize::MAX);
        let mut monitor = Monitor::new(check::that("max_iterations", limit, limit > 0, "at least 1")?, observer);
        let (mut excerpt, rate) = self.excerpt(recording)?;
        clicks::repair(&mut excerpt.signals, rate)?;

        let longest = |count: usize| excerpt.signals[0].len() as f64 / rate / (FRAMES_A_MICROPHONE * count as f64);
        let short = longest(excerpt.live.len().min(4)).min(SHORT_FRAME);
        let long = longest(excerpt.live.len().min(3)).clamp(SHORT_FRAME, LONGEST_FRAME);
        let frames = [short, long].map(|seconds| Frames::new(seconds, rate));
        let found = stages::run(&excerpt.signals, frames, self.talkers, &mut monitor)?;
        ConvolutiveModel::new(rate, excerpt, found, monitor.iterations())
    }

    /// The sound to learn from, and its rate, if they allow a fit.
    fn excerpt(&self, recording: &dyn Recording) -> Result<(Excerpt, f64)> {
        check::that("the sample type", "complex", recording.parts() == 1, "real for the convolutive method")?;
        let rate = recording.rate().ok_or_else(|| Error::unsolvable("the convolutive method needs the sample rate"))?;
        check::within("the sample rate", rate, super::model::RATES)?;
        let microphones = check::within("the number of microphones", recording.shape().0, 2..=MOST_MICROPHONES)?;
        let talkers = self.talkers.unwrap_or(2);
        let allowed = format!("from 2 to {microphones}: no more talkers can be separated than there are microphones");
        check::that("the number of talkers", talkers, (2..=microphones).contains(&talkers), &allowed)?;
        recording.check()?;

        let excerpt = Excerpt::new(recording, rate, MOST_SECONDS)?;
        let live = excerpt.live.len();
        if live < talkers {
            let cause = format!(
                "{talkers} talkers need as many microphones, but all save {live} are silent or copies of others"
            );
            return Err(Error::unsolvable(cause));
        }
        let (found, needed) = (excerpt.signals[0].len() as f64 / rate, LEAST_SECONDS * live as f64);
        if found < needed {
            return Err(Error::unsolvable(format!(
                "too little sound to separate talkers in a room: the recording has {found:.2} s, and {live} microphones \
                 need at least {needed} s to fill enough frames of {SHORT_FRAME} s"
            )));
        }
        Ok((excerpt, rate))
    }
}
