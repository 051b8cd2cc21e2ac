//! The main and the shadow filter, and the update that they get after each hop.

use super::config::{RobustConfig, Sizes};
use super::detector::EchoDetector;
use super::drift::Drift;
use super::frame::Scratch;
use super::kalman::Kalman;
use super::mixer::{MOST_BANDS, Mixer, MixerScratch, Verdict};
use super::shadow::Misalignment;
use super::weighting::Weighting;
use super::{main_filter, shadow};
use crate::canceller::arrays::*;
use itl_core::{Real, vectorized};

/// The variance after a restart, over the misalignment.
const FIRST_VARIANCE: f64 = 3.0;
/// How far a shadow filter that is plainly worse moves towards the main one in a hop.
const SHADOW_PULL: f64 = 0.3;
/// A filter has diverged when its error has this many times the energy of the primary signal.
const DIVERGED: f64 = 5.0;
/// In a window of this many samples it takes twice that.
const SHORT_WINDOW: f64 = 32.0;
/// The path is known while the misalignment is below this share of its energy.
const KNOWN: f64 = 0.01;
/// A start is false if the references grow this many times as loud as all before, or this many times quieter.
const LOUDER: f64 = 3.0;
const QUIETER: f64 = 1e4;
/// Taps that leave less than this share of such a louder hop were not misled.
const PREDICTED: f64 = 0.5;
/// One update in so many of a steady filter is a full one.
const FULL_PERIOD: u32 = 4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Ensemble<T: Real> {
    pub main: Kalman<T>,
    pub shadow: Kalman<T>,
    pub misalignments: Vec<Misalignment>,
    /// The main filter's prior precision, for each reference and bin.
    pub priors: Vec<Vec<f64>>,
    pub mixer: Mixer,
    pub drift: Option<Drift>,
    pub detector: EchoDetector,
    pub echo_found: bool,
    /// The hops since the last restart, and the sum of the references' powers in them.
    pub hops: u32,
    pub heard: f64,
    /// The hops in a row on which the main filter seemed to have diverged.
    diverged_hops: u8,
    /// The running correlation of each error with the last one and the one before.
    correlations: [f64; 2],
}

/// All that an update works on.
pub type Workspace<T> = (Scratch<T>, Weighting<T>, MixerScratch<T>);

/// The energies of the primary signal and the main filter's error in the window, whitened and without outliers, and the
/// terms of the regression on its estimate in the newest hop, from which it has not yet learnt.
type Energies = ([f64; 2], [f64; 2]);

impl<T: Real> Ensemble<T> {
    pub fn new(config: RobustConfig, sizes: Sizes) -> Self {
        Self {
            main: Kalman::new(sizes),
            shadow: Kalman::new(sizes),
            misalignments: vec![Misalignment::default(); sizes.references],
            priors: vec![vec![1.0 / TINY; sizes.bins()]; sizes.references],
            mixer: Mixer::new(sizes),
            drift: config.track_drift.then(|| Drift::new(sizes)),
            detector: EchoDetector::default(),
            echo_found: false,
            hops: 0,
            heard: 0.0,
            diverged_hops: 0,
            correlations: [0.0; 2],
        }
    }

    /// Discards all that was learnt.
    pub fn restart(&mut self) {
        self.main.clear();
        self.shadow.clear();
        self.misalignments.fill(Misalignment::default());
        self.priors.iter_mut().for_each(|prior| prior.fill(1.0 / TINY));
        self.mixer.reset();
        self.drift.iter_mut().for_each(Drift::reset);
        self.detector = EchoDetector::default();
        (self.hops, self.heard, self.diverged_hops, self.correlations) = (0, 0.0, 0, [0.0; 2]);
    }

    /// Gives both filters these `taps`, one reference's after another's, if there are any.
    pub fn set_taps(&mut self, taps: &[T], work: &mut Scratch<T>) {
        for filter in [&mut self.main, &mut self.shadow] {
            filter
                .paths
                .iter_mut()
                .zip(taps.chunks(work.sizes.taps))
                .for_each(|(path, taps)| path.taps.copy_from_slice(taps));
        }
        self.transform(work);
    }

    /// The first of the taps on one `reference`, mixed.
    #[inline(always)]
    pub fn mix(&self, reference: usize, taps: &mut [T]) {
        blend(taps, &self.shadow.paths[reference].taps, &self.main.paths[reference].taps, self.mixer.weight);
    }

    /// The mixed response to a constant on one `reference`.
    pub fn gain_at_zero(&self, reference: usize) -> f64 {
        let [main, shadow] = [&self.main, &self.shadow].map(|filter| filter.paths[reference].response[0].re.as_f64());
        main + self.mixer.weight * (shadow - main)
    }

    /// Brings the responses up to date with the taps.
    pub fn transform(&mut self, work: &mut Scratch<T>) {
        if !(self.main.transform(&mut work.fft) & self.shadow.transform(&mut work.fft)) {
            self.restart();
        }
    }

    /// Learns from the loaded frames and window. After a false start it returns to the `initial_taps`.
    ///
    /// While all `is_steady` most updates only step the main filter. A full one also watches for a change, through the shadow
    /// filter and the mixer, and revises the priors.
    pub fn learn(&mut self, (work, weighting, mixing): &mut Workspace<T>, initial_taps: &[T], is_steady: bool) {
        work.frames.iter_mut().for_each(|frame| frame.measure(&mut work.spare_bins[0]));
        let (sizes, power) = (work.sizes, work.frames.iter().map(|frame| frame.mean_power).sum::<f64>());
        if power == 0.0 || sum_of_magnitudes(&work.primary) == 0.0 {
            return;
        }
        let mut is_full = !is_steady || self.hops % FULL_PERIOD == FULL_PERIOD - 1;
        self.find_errors(work, is_full);
        if self.had_false_start(work, power) {
            self.restart();
            self.set_taps(initial_taps, work);
            is_full = true;
            self.find_errors(work, is_full);
        }
        let Some(([primary, error], echo)) = self.weigh(work, weighting, is_full) else { return };
        // A filter that adds far more than it removes was fitted to noise. The energy of a short window varies more.
        if error > DIVERGED * primary * (1.0 + SHORT_WINDOW / sizes.window() as f64) {
            // A glitch in a reference passes within a frame, and a path that is known is worth the wait.
            self.diverged_hops = self.diverged_hops.saturating_add(1);
            if !self.knows_path(KNOWN) || usize::from(self.diverged_hops) > sizes.frame / sizes.hop + 1 {
                self.restart();
            }
            return;
        }
        self.diverged_hops = 0;
        if is_full {
            self.echo_found |= self.detector.observe(sizes, echo);
            self.mixer.observe(&self.main, &self.shadow, weighting, work, mixing);
        }
        (self.hops, self.heard) = (self.hops.saturating_add(1), bounded(self.heard + power));
        for (reference, frame) in work.frames.iter().enumerate().filter(|(_, frame)| frame.mean_power > 0.0) {
            let (main, misalignment) = (&self.main.paths[reference], &mut self.misalignments[reference]);
            let error = weighting.power / sizes.references as f64;
            misalignment.observe(sizes, self.hops, [frame.mean_power, error, dot(&main.taps, &main.taps)]);
        }
        // Until a whole frame has passed the echo may yet arrive, so stay open to the loudest path in sight.
        if self.hops as usize <= sizes.frame / sizes.hop {
            self.open();
        }

        let (verdicts, bands) = if is_full { self.adapt_shadow(work, weighting) } else { Default::default() };
        let main = (&mut self.main, is_full.then_some(&mut self.priors[..]));
        main_filter::adapt(main, &self.shadow, work, weighting, &mut self.drift, &verdicts[..bands]);
        if !(self.main.transform(&mut work.fft) && (!is_full || self.shadow.transform(&mut work.fft))) {
            self.restart();
        }
    }

    /// Adapts the shadow filter, and returns what the mixer asks of the main one.
    fn adapt_shadow(&mut self, work: &mut Scratch<T>, weighting: &Weighting<T>) -> ([Verdict; MOST_BANDS], usize) {
        shadow::adapt((&mut self.shadow, &self.misalignments), &self.main, work, weighting, &self.drift);
        if self.mixer.shadow_is_lost() {
            for (shadow, main) in self.shadow.paths.iter_mut().zip(&self.main.paths) {
                update(&mut shadow.taps, &main.taps, |shadow, main| shadow + (main - shadow) * T::of(SHADOW_PULL));
            }
        }
        self.mixer.judge(work.sizes)
    }

    fn find_errors(&mut self, work: &mut Scratch<T>, is_full: bool) {
        self.main.find_errors(work);
        if is_full {
            self.shadow.find_errors(work);
        } else {
            self.shadow.errors.copy_from_slice(&self.main.errors);
        }
    }

    /// Makes both filters' variances at least those of a start.
    fn open(&mut self) {
        for filter in [&mut self.main, &mut self.shadow] {
            for (path, misalignment) in filter.paths.iter_mut().zip(&self.misalignments) {
                let least = bounded(FIRST_VARIANCE * misalignment.value);
                path.variance.iter_mut().for_each(|variance| *variance = at_least(*variance, least));
            }
        }
    }

    /// Whether references of this `power` show that all before them misled: that was next to nothing, so that only noise
    /// was fitted, or it was a glitch, beside which every ordinary signal would seem a pause.
    fn had_false_start(&self, work: &Scratch<T>, power: f64) -> bool {
        let sizes = work.sizes;
        let was_glitch =
            self.hops as usize * sizes.hop < 4 * sizes.frame && QUIETER * power < self.heard && !self.knows_path(1.0);
        let newest = |window: &[T]| dot(&window[window.len() - sizes.hop..], &window[window.len() - sizes.hop..]);
        let predicts =
            || newest(&self.main.errors).min(newest(&self.shadow.errors)) < PREDICTED * newest(&work.primary);
        self.hops > 0 && (was_glitch || power > LOUDER * self.heard && !self.knows_path(KNOWN) && !predicts())
    }

    /// Whether the main filter's misalignment is below this `share` of a path's energy.
    fn knows_path(&self, share: f64) -> bool {
        let mut paths = self.main.paths.iter().zip(&self.misalignments);
        paths.any(|(path, misalignment)| misalignment.value < share * dot(&path.taps, &path.taps))
    }

    /// Whitens and weights the filters' errors, unless there is nothing to learn from.
    #[inline(never)]
    fn weigh(&mut self, work: &mut Scratch<T>, weighting: &mut Weighting<T>, is_full: bool) -> Option<Energies> {
        let Self { main, shadow, .. } = self;
        let [spare, products] = work.spare_samples.each_mut().map(|samples| &mut samples[..work.primary.len()]);
        let newest = spare.len() - work.sizes.hop;
        vectorized!(_ => {
            blend(spare, &shadow.errors, &main.errors, self.mixer.weight);
            if !sum_of_magnitudes(spare).is_finite() {
                return Some(([0.0, f64::MAX], [0.0; 2]));
            }
            if !weighting.fit(spare, &mut self.correlations) {
                return None;
            }
            weighting.whiten(&mut main.whitened, &main.errors);
            if !is_full {
                // The limiter ends the steady state well before the error counts as diverged.
                return Some(Energies::default());
            }
            weighting.whiten(&mut shadow.whitened, &shadow.errors);
            weighting.whiten(spare, &work.primary);
            let mut product = |left: &[T], right: &[T], start| weighting.product(left, right, start, products);
            let (primary, error) = (&*spare, &main.whitened[..]);
            let energies = [product(primary, primary, 0), product(error, error, 0)];
            let [heard, shared, left] = [(primary, primary), (primary, error), (error, error)].map(|(a, b)| product(a, b, newest));
            let (cross, estimate) = (heard - shared, at_least(heard - 2.0 * shared + left, 0.0));
            Some((energies, [cross, estimate].map(|term| term / (heard + estimate))))
        })
    }
}
