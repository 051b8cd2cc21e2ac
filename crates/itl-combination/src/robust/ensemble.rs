//! The fast and the slow member, and the update that they get after each hop.

use super::arrays::{self, TINY, blend, copy_reversed, dot, map_pairs, sum_of_magnitudes, update};
use super::config::{RobustConfig, Sizes};
use super::convolver::Convolver;
use super::drift::Drift;
use super::fast::{self, Misfit};
use super::member::Member;
use super::mixer::Mixer;
use super::slow;
use super::workspace::Workspace;
use itl_core::{Real, vectorized};

/// The uncertainty after a restart, over the misfit.
const FIRST_UNCERTAINTY: f64 = 3.0;
/// The share of the primary signal that the slow member must leave for a change to call for a sprint.
const FAR_OFF: f64 = 0.1;
/// How far a lost fast member moves towards the slow one in a hop.
const RESCUE: f64 = 0.3;
/// A member is discarded when its error has this many times the energy of the primary signal.
const UNSOUND: f64 = 5.0;
/// A start that taught nothing was a glitch if its powers add up to this many times the present one.
const GLITCH: f64 = 1e4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Ensemble<T: Real> {
    pub fast: Member<T>,
    pub slow: Member<T>,
    misfit: Misfit,
    /// The hops in a row on which the slow member has been unsound.
    strikes: u8,
    /// The running correlation of each error with the last one and the one before.
    correlations: [f64; 2],
    /// The slow member's prior precision at each bin.
    pub prior: Vec<f64>,
    pub mixer: Mixer,
    pub drift: Option<Drift>,
}

/// The energies of a window, whitened and without outliers.
struct Energies {
    primary: f64,
    fast_error: f64,
    slow_error: f64,
    slow_estimate: f64,
}

impl Energies {
    /// The factor on the slow member's estimate that removes most of its error, if there is one: someone has turned
    /// the volume.
    fn change_of_gain(&self) -> Option<f64> {
        let cross = 0.5 * (self.primary - self.slow_error - self.slow_estimate);
        let excess = cross / self.slow_estimate;
        // In `f32` the energies say nothing of a smaller excess, or of a much larger one.
        ((0.02..1e3).contains(&excess.abs()) && excess * cross > 0.8 * self.slow_error).then_some(1.0 + excess)
    }
}

impl<T: Real> Ensemble<T> {
    pub fn new(config: RobustConfig, sizes: Sizes) -> Self {
        Self {
            fast: Member::new(sizes),
            slow: Member::new(sizes),
            misfit: Misfit::default(),
            strikes: 0,
            correlations: [0.0; 2],
            prior: vec![1.0 / TINY; sizes.bins()],
            mixer: Mixer::new(sizes),
            drift: config.track_drift.then(|| Drift::new(sizes)),
        }
    }

    /// Discards all that was learnt.
    pub fn restart(&mut self, work: &mut Workspace<T>) {
        self.fast.forget();
        self.slow.forget();
        (self.misfit, self.strikes, self.correlations) = (Misfit::default(), 0, [0.0; 2]);
        self.prior.fill(1.0 / TINY);
        self.mixer.reset();
        self.drift.iter_mut().for_each(Drift::reset);
        self.transform_taps(work);
    }

    /// Follows a bulk delay that has grown by `samples`.
    pub fn shift(&mut self, work: &mut Workspace<T>, samples: isize) {
        arrays::shift(&mut self.fast.taps, samples);
        arrays::shift(&mut self.slow.taps, samples);
        self.transform_taps(work);
    }

    /// The first of the members' taps, mixed.
    #[inline(always)]
    pub fn mix(&self, taps: &mut [T]) {
        blend(taps, &self.fast.taps, &self.slow.taps, self.mixer.weight);
    }

    /// Brings the workspace up to date with the taps.
    pub fn transform_taps(&self, work: &mut Workspace<T>) {
        work.transform.forward_padded(&self.fast.taps, &mut work.fast.response);
        work.transform.forward_padded(&self.slow.taps, &mut work.slow.response);
    }

    /// Sets up `convolver` for the hop after the loaded frame, `reference`.
    #[inline(never)]
    pub fn start_hop(&self, work: &mut Workspace<T>, reference: &[T], convolver: &mut Convolver<T>) {
        let Workspace { frame, transform, fast, slow, spare_samples: [head, _], .. } = work;
        let (head, weight) = (&mut head[..frame.sizes.hop.min(frame.sizes.taps)], T::of(self.mixer.weight));
        vectorized!(_ => {
            map_pairs(transform.spectrum(), &fast.response, &slow.response, |fast, slow| slow + (fast - slow) * weight);
            update(transform.spectrum(), &frame.spectrum, |response, reference| response * reference);
            self.mix(head);
            convolver.start(head, reference, transform);
        });
    }

    /// Learns from the loaded frame, `reference`, and from `primary`, both newest first. Returns whether the members
    /// are far from the path.
    pub fn learn(&mut self, work: &mut Workspace<T>, reference: &[T], primary: &[T]) -> bool {
        let sizes = work.frame.sizes;
        vectorized!(_ => {
            copy_reversed(&mut work.frame.primary, primary);
            work.frame.measure(&mut work.spare_bins[0]);
        });
        let reference_power = dot(reference, reference) / sizes.frame as f64;
        if reference_power == 0.0 {
            return false;
        }
        if self.had_false_start(sizes, reference_power) {
            self.restart(work);
        }
        let Some(energies) = self.weigh_sound_members(work) else { return false };
        self.mixer.observe(work);
        let path_energy = dot(&self.slow.taps, &self.slow.taps);
        self.misfit.observe(sizes, reference_power, work.weighting.power, path_energy);
        // Until a whole frame has passed the echo may yet arrive, so stay open to the loudest path in sight.
        if self.misfit.hops as usize <= sizes.frame / sizes.hop {
            self.fast.open_to(FIRST_UNCERTAINTY * self.misfit.value);
            self.slow.open_to(FIRST_UNCERTAINTY * self.misfit.value);
        }
        self.adapt(work, reference);
        self.misfit.hops <= 1 || (self.mixer.sees_change() && energies.slow_error > FAR_OFF * energies.primary)
    }

    /// Whether a reference of this `power` shows that all before it misled: that was next to nothing, so that only noise
    /// was fitted, or it was a glitch, beside which every ordinary signal would seem a pause.
    fn had_false_start(&self, sizes: Sizes, power: f64) -> bool {
        let Misfit { heard, hops, value, .. } = self.misfit;
        let was_brief = hops as usize * sizes.hop < 4 * sizes.frame;
        let was_glitch = was_brief && GLITCH * power < heard && dot(&self.slow.taps, &self.slow.taps) < value;
        hops > 0 && (was_glitch || power > 3.0 * heard && !self.knows_path())
    }

    /// Whether the slow member has lately removed nearly all of the primary signal.
    fn knows_path(&self) -> bool {
        self.misfit.value < 0.01 * dot(&self.slow.taps, &self.slow.taps)
    }

    fn adapt(&mut self, work: &mut Workspace<T>, reference: &[T]) {
        fast::adapt(&mut self.fast, work, reference, &self.slow.taps, self.misfit.value);
        if self.mixer.fast_is_lost() {
            let pull = T::of(RESCUE);
            update(&mut self.fast.taps, &self.slow.taps, |fast, slow| fast + (slow - fast) * pull);
        }
        if let Some(drift) = self.drift.as_ref().filter(|drift| drift.rate != 0.0) {
            fast::slide(&mut self.fast, work, drift);
        }
        let verdicts = self.mixer.judge(work.frame.sizes.bins());
        slow::adapt(&mut self.slow, work, &mut self.prior, self.drift.as_mut(), &verdicts[..self.mixer.bands.len()]);
        if self.fast.is_sound() && self.slow.is_sound() {
            self.transform_taps(work);
        } else {
            self.restart(work);
        }
    }

    /// [`weigh`](Self::weigh), after discarding any member that adds far more than it removes, as one does that was
    /// fitted to noise while the reference was quiet.
    fn weigh_sound_members(&mut self, work: &mut Workspace<T>) -> Option<Energies> {
        let energies = self.weigh(work)?;
        // The energy of a short window varies more.
        let limit = UNSOUND * energies.primary * (1.0 + 32.0 / work.frame.sizes.window() as f64);
        self.strikes = if energies.slow_error > limit { self.strikes.saturating_add(1) } else { 0 };
        // In a short window, or at the start, an error can resemble the estimate for other reasons.
        let can_tell_gain = work.frame.sizes.window() >= 64 && self.misfit.hops > 32;
        if self.strikes > 0 {
            // A glitch in the reference passes within a frame, and a path that is known is worth the wait.
            if self.knows_path() && usize::from(self.strikes) <= work.frame.sizes.frame / work.frame.sizes.hop + 1 {
                return None;
            }
            self.restart(work);
        } else if let Some(gain) = energies.change_of_gain().filter(|_| can_tell_gain) {
            self.slow.amplify(gain);
            self.fast.taps.copy_from_slice(&self.slow.taps);
            self.transform_taps(work);
        } else if energies.fast_error > limit {
            self.fast.taps.copy_from_slice(&self.slow.taps);
            work.fast.response.copy_from_slice(&work.slow.response);
        } else {
            return Some(energies);
        }
        self.weigh(work)
    }

    /// Sets the members' errors and their weights, unless there is nothing to learn from.
    #[inline(never)]
    fn weigh(&mut self, work: &mut Workspace<T>) -> Option<Energies> {
        let Workspace { frame, transform, fast, slow, weighting, spare_samples: [spare, _], .. } = work;
        let spare = &mut spare[..frame.sizes.window()];
        vectorized!(_ => {
            if sum_of_magnitudes(&frame.primary) == 0.0 {
                return None;
            }
            for fit in [&mut *fast, &mut *slow] {
                frame.errors(&mut fit.errors, &fit.response, transform);
            }
            blend(spare, &fast.errors, &slow.errors, self.mixer.weight);
            if !sum_of_magnitudes(spare).is_finite() {
                return Some(Energies { primary: 0.0, fast_error: f64::MAX, slow_error: f64::MAX, slow_estimate: 0.0 });
            }
            if !weighting.fit(spare, &mut self.correlations) {
                return None;
            }
            let mut energies = [0.0; 3];
            let signals =
                [(&mut *spare, &frame.primary), (&mut fast.whitened, &fast.errors), (&mut slow.whitened, &slow.errors)];
            for (energy, (whitened, signal)) in energies.iter_mut().zip(signals) {
                weighting.whiten(whitened, signal);
                *energy = weighting.energy(whitened);
            }
            let [primary, fast_error, slow_error] = energies;
            update(spare, &slow.whitened, |primary, error| primary - error);
            Some(Energies { primary, fast_error, slow_error, slow_estimate: weighting.energy(spare) })
        })
    }
}
