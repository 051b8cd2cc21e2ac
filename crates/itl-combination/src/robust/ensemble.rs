//! The fast and the slow member, and the update that they get after each hop.

use super::arrays::{
    self, TINY, at_least, at_most, bounded, copy_reversed, dot, map, map_pairs, smooth, sum, sum_pairs, update,
};
use super::config::{RobustConfig, Sizes};
use super::convolver::Convolver;
use super::drift::Drift;
use super::member::{Frame, Lesson, Member, Pace};
use super::mixer::{Mixer, MixerScratch};
use super::transform::{Transform, power, zeros};
use super::weighting::Weighting;
use itl_core::filter::parts::is_in_range;
use itl_core::simd::Simd;
use itl_core::{Complex, Real};

const FAST: usize = 0;
const SLOW: usize = 1;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Ensemble<T: Real> {
    /// Stays as uncertain as its error suggests, and so follows any change.
    pub fast: Member<T>,
    /// Grows ever more certain, until the fast one proves it wrong.
    pub slow: Member<T>,
    /// One over the power of the response that the slow member expects before any data, at each bin.
    pub prior: Vec<f64>,
    pub mixer: Mixer,
    pub drift: Option<Drift>,
    levels: Levels,
}

/// Running powers, which almost stand still while the reference pauses.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Levels {
    reference: f64,
    error: f64,
    /// The hops since the last restart.
    hops: u32,
}

impl Levels {
    /// The squared error of the response, if all of the error were echo.
    fn observe(&mut self, sizes: Sizes, reference: f64, error: f64) -> f64 {
        self.hops = self.hops.saturating_add(1);
        let rate = (1.0 / f64::from(self.hops)).max((0.4 * sizes.hop as f64 / sizes.taps as f64).min(0.2));
        let rate = if self.hops == 1 { 1.0 } else { rate * at_most(reference / self.reference, 1.0) };
        self.reference = bounded((1.0 - rate) * self.reference + rate * reference);
        self.error = bounded((1.0 - rate) * self.error + rate * error);
        // Or one loud spike would be remembered for good.
        self.reference = self.reference.min(1e4 * reference.max(1e-4 * (1.0 - 0.01) * self.reference));
        bounded(self.error / self.reference)
    }
}

/// Everything that can be derived from the [`Ensemble`] and the signals.
#[derive(Clone, Debug)]
pub struct Workspace<T: Real> {
    frame: Frame<T>,
    transform: Transform<T>,
    /// The spectra of the members' taps.
    responses: [Vec<Complex<T>>; 2],
    errors: [Vec<T>; 2],
    whitened: [Vec<T>; 2],
    weighting: Weighting<T>,
    lesson: Lesson<T>,
    mixer: MixerScratch<T>,
    spare_bins: [Vec<f64>; 2],
    spare_samples: [Vec<T>; 2],
}

impl<T: Real> Workspace<T> {
    pub fn new(sizes: Sizes) -> Self {
        let samples = |len: usize| [vec![T::ZERO; len], vec![T::ZERO; len]];
        Self {
            frame: Frame::new(sizes),
            transform: Transform::new(sizes.frame),
            responses: [zeros(sizes.bins()), zeros(sizes.bins())],
            errors: samples(sizes.window()),
            whitened: samples(sizes.window()),
            weighting: Weighting::new(sizes),
            lesson: Lesson::new(sizes.bins()),
            mixer: MixerScratch::new(sizes),
            spare_bins: [vec![0.0; sizes.bins()], vec![0.0; sizes.bins()]],
            spare_samples: samples(sizes.frame),
        }
    }

    /// Takes a new frame of the reference, newest first.
    #[inline(always)]
    pub fn load(&mut self, reference: &[T]) {
        copy_reversed(self.transform.samples(), reference);
        self.transform.forward(&mut self.frame.spectrum);
    }
}

impl<T: Real> Ensemble<T> {
    pub fn new(config: RobustConfig, sizes: Sizes) -> Self {
        Self {
            fast: Member::new(sizes),
            slow: Member::new(sizes),
            prior: vec![0.0; sizes.bins()],
            mixer: Mixer::new(sizes),
            drift: config.tracks_drift.then(|| Drift::new(sizes)),
            levels: Levels::default(),
        }
    }

    /// Discards all that was learnt.
    pub fn restart(&mut self) {
        self.fast.forget();
        self.slow.forget();
        self.mixer.reset();
        self.drift.iter_mut().for_each(Drift::reset);
        self.levels = Levels::default();
    }

    /// Follows a bulk delay that has grown by `samples`.
    pub fn shift(&mut self, samples: isize) {
        arrays::shift(&mut self.fast.taps, samples);
        arrays::shift(&mut self.slow.taps, samples);
    }

    /// The members' taps, mixed.
    #[inline(always)]
    pub fn mix(&self, taps: &mut [T]) {
        let weight = T::of(self.mixer.weight);
        map_pairs(taps, &self.fast.taps, &self.slow.taps, |fast, slow| slow + (fast - slow) * weight);
    }

    /// Brings the workspace up to date with the taps.
    pub fn transform_taps(&self, work: &mut Workspace<T>) {
        work.transform.forward_padded(&self.fast.taps, &mut work.responses[FAST]);
        work.transform.forward_padded(&self.slow.taps, &mut work.responses[SLOW]);
    }

    /// Sets up `convolver` for the hop after the loaded frame, `reference`.
    #[inline(always)]
    pub fn start_hop(&self, work: &mut Workspace<T>, reference: &[T], convolver: &mut Convolver<T>) {
        let Workspace { frame, transform, responses: [fast, slow], spare_samples: [head, _], .. } = work;
        let weight = T::of(self.mixer.weight);
        map_pairs(transform.spectrum(), fast, slow, |fast, slow| slow + (fast - slow) * weight);
        update(transform.spectrum(), &frame.spectrum, |response, reference| response * reference);
        let head = &mut head[..frame.sizes.hop.min(frame.sizes.taps)];
        self.mix(head);
        convolver.start(head, &reference[..frame.sizes.frame], transform);
    }

    /// Learns from the loaded frame, `reference`, and `primary`, both newest first. Returns whether the members are far
    /// from the path.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, work: &mut Workspace<T>, reference: &[T], primary: &[T]) -> bool {
        let sizes = work.frame.sizes;
        let reference = &reference[..sizes.frame];
        let reference_power = dot(reference, reference) / sizes.frame as f64;
        copy_reversed(&mut work.frame.primary, primary);
        if reference_power == 0.0 || dot(&work.frame.primary, &work.frame.primary) == 0.0 {
            return false;
        }
        let Some(unexplained) = self.weigh_errors(simd, work) else { return false };
        let newest = sizes.window() - sizes.hop..sizes.window();
        let errors = [&work.whitened[FAST][newest.clone()], &work.whitened[SLOW][newest.clone()]];
        self.mixer.observe(errors, &work.weighting.kernel[newest], &work.weighting.colour, &mut work.mixer);

        let misfit = self.levels.observe(sizes, reference_power, work.weighting.power);
        self.open_up(sizes, misfit);
        map(&mut work.spare_bins[0], &work.frame.spectrum, power);
        smooth::<f64, 3>(&mut work.frame.power, &work.spare_bins[0]);
        self.update_fast(work, reference, misfit);
        self.update_slow(work);

        let is_sound = |member: &Member<T>| {
            sum_pairs(&member.taps, &member.taps, |tap, _| tap.abs()) < T::max_value().as_f64() * 1e-6
        };
        if !(is_sound(&self.fast) && is_sound(&self.slow)) {
            self.restart();
        }
        self.transform_taps(work);
        self.levels.hops <= 1 || (self.mixer.sees_change() && unexplained > 0.1)
    }

    /// Sets the whitened errors and their weights, and discards a member that adds more than it removes. Returns the
    /// share of the primary signal that the slow member leaves, unless there is nothing to learn from.
    #[inline(always)]
    fn weigh_errors<S: Simd>(&mut self, simd: S, work: &mut Workspace<T>) -> Option<f64> {
        let Workspace { frame, transform, responses, errors, whitened, weighting, spare_samples: [mixed, _], .. } =
            work;
        let mixed = &mut mixed[..frame.sizes.window()];
        for (errors, response) in errors.iter_mut().zip(&*responses) {
            frame.errors(errors, response, transform);
        }
        loop {
            let weight = T::of(self.mixer.weight);
            map_pairs(mixed, &errors[FAST], &errors[SLOW], |fast, slow| slow + (fast - slow) * weight);
            if !is_in_range(T::of(sum(mixed) * 1e-6)) {
                self.restart();
                self.transform_taps(work);
                return None;
            }
            if !weighting.fit(simd, mixed) {
                return None;
            }
            let mut energies = [0.0; 3];
            let [fast, slow] = &mut *whitened;
            let signals =
                [(fast, &errors[FAST]), (slow, &errors[SLOW])].map(|(whitened, errors)| (&mut whitened[..], errors));
            for ((whitened, errors), energy) in
                signals.into_iter().chain([(&mut *mixed, &frame.primary)]).zip(&mut energies)
            {
                weighting.whiten(whitened, errors);
                *energy = sum_pairs(whitened, &weighting.kernel, |error, kernel| (error * kernel) * (error * kernel));
            }
            let [fast, slow, primary] = energies;
            let limit = 4.0 * primary * (1.0 + 32.0 / frame.sizes.window() as f64);
            if at_most(slow, f64::MAX) > limit && slow != primary {
                self.restart();
                responses[SLOW].fill(Complex::default());
                errors[SLOW].copy_from_slice(&frame.primary);
            } else if at_most(fast, f64::MAX) <= limit || errors[FAST] == errors[SLOW] {
                return Some(slow / primary);
            }
            self.fast.taps.copy_from_slice(&self.slow.taps);
            let ([fast_response, slow_response], [fast_errors, slow_errors]) = (&mut *responses, &mut *errors);
            fast_response.copy_from_slice(slow_response);
            fast_errors.copy_from_slice(slow_errors);
        }
    }

    /// Until a whole frame has passed, the echo may yet arrive, so the members stay open to the loudest path in sight.
    #[inline(always)]
    fn open_up(&mut self, sizes: Sizes, misfit: f64) {
        if self.levels.hops == 1 {
            self.fast.uncertainty.fill(TINY);
            self.slow.uncertainty.fill(TINY);
            self.prior.fill(1.0 / TINY);
        }
        if self.levels.hops as usize <= sizes.frame / sizes.hop {
            for uncertainty in self.fast.uncertainty.iter_mut().chain(&mut self.slow.uncertainty) {
                *uncertainty = at_least(*uncertainty, 3.0 * misfit);
            }
        }
    }

    #[inline(always)]
    fn update_fast(&mut self, work: &mut Workspace<T>, reference: &[T], misfit: f64) {
        let Workspace {
            frame, transform, responses, whitened, weighting, lesson, spare_samples: [spare, gains], ..
        } = work;
        let sizes = frame.sizes;
        let (magnitudes, gains) = (&mut spare[..sizes.taps], &mut gains[..sizes.taps]);
        self.mix(gains);
        map(magnitudes, gains, T::abs);
        let excitation = proportionate_gains(gains, magnitudes, reference);

        let (rate, target) = (0.3, 2.0 * misfit);
        self.fast.uncertainty.iter_mut().for_each(|uncertainty| *uncertainty += rate * (target - *uncertainty));
        lesson.gather(&whitened[FAST], &weighting.tapered, &weighting.colour, transform);
        let pace = Pace { step_size: 1.3, caution: 1.0, excitation, decay: 2.0 };
        self.fast.learn(frame, pace, lesson, transform);
        update(gains, transform.inverse(), |gain, change| gain * change);
        update(&mut self.fast.taps, gains, |tap, change| tap + change);

        if self.mixer.fast_is_lost() {
            let back = T::of(0.3);
            update(&mut self.fast.taps, &self.slow.taps, |fast, slow| fast + (slow - fast) * back);
        }
        if let Some(drift) = self.drift.as_ref().filter(|drift| drift.rate != 0.0) {
            transform.spectrum().fill(Complex::default());
            drift.slide(sizes, transform.spectrum(), &responses[FAST], 0.0);
            update(&mut self.fast.taps, transform.inverse(), |tap, change| tap + change);
        }
    }

    #[inline(always)]
    fn update_slow(&mut self, work: &mut Workspace<T>) {
        let Workspace {
            frame,
            transform,
            responses: [fast, slow],
            whitened,
            weighting,
            lesson,
            spare_bins: [spare, smoothed],
            ..
        } = work;
        let (sizes, bands) = (frame.sizes, self.mixer.bands.len());
        let mut transfers = [0.0; 16];
        let mut mean_doubt = 0.0;
        for (band, transfer) in transfers[..bands].iter_mut().enumerate() {
            let (verdict, bins) = (self.mixer.judge(band), self.mixer.bins_of(band, sizes.bins()));
            *transfer = verdict.transfer;
            mean_doubt += verdict.doubt / bands as f64;
            if verdict.doubt > 0.0 {
                let (spare, smoothed) = (&mut spare[bins.clone()], &mut smoothed[bins.clone()]);
                map_pairs(spare, &fast[bins.clone()], &slow[bins.clone()], |fast, slow| power(fast - slow));
                smooth::<f64, 5>(smoothed, spare);
                let (rate, doubt) = (0.5, verdict.doubt);
                update(&mut self.slow.uncertainty[bins], smoothed, |uncertainty, gap| {
                    uncertainty + rate * at_least(doubt * gap - uncertainty, 0.0)
                });
            }
        }

        // Empirical Bayes: the prior moves towards the power of the response nearby, and shrinks what is mostly noise.
        map_pairs(spare, slow, &self.slow.uncertainty, |response, uncertainty| power(response) + uncertainty);
        smooth::<f64, 17>(smoothed, spare);
        let rate = 0.5;
        let floor = 0.0 * sizes.hop as f64;
        let beliefs = self.prior.iter_mut().zip(&mut self.slow.uncertainty);
        for ((prior, uncertainty), (&expected, shrinkage)) in beliefs.zip(smoothed.iter().zip(&mut *spare)) {
            let old = at_most(*prior, 1.0 / *uncertainty);
            let change = rate * (1.0 / expected - old);
            *shrinkage = 1.0 / (1.0 + change * *uncertainty);
            (*prior, *uncertainty) = (bounded(old + change), *uncertainty * *shrinkage + floor * expected);
        }

        lesson.gather(&whitened[SLOW], &weighting.cautious, &weighting.colour, transform);
        let pace = Pace { step_size: 1.3, caution: 1.0, excitation: 1.0, decay: 3.0 };
        self.slow.learn(frame, pace, lesson, transform);
        let normalization = transform.normalization();
        for (band, &transfer) in transfers[..bands].iter().enumerate() {
            let bins = self.mixer.bins_of(band, sizes.bins());
            let pull = T::of(transfer) * normalization;
            let responses = fast[bins.clone()].iter().zip(&slow[bins.clone()]);
            for ((change, (&fast, &slow)), &shrinkage) in
                transform.spectrum()[bins.clone()].iter_mut().zip(responses).zip(&spare[bins.clone()])
            {
                *change += (fast - slow) * pull + slow * (T::of(shrinkage - 1.0) * normalization);
            }
            lesson.kept[bins].iter_mut().for_each(|kept| *kept *= 1.0 - transfer);
        }
        if let Some(drift) = &mut self.drift {
            let correction = drift.learn(frame, slow, lesson, mean_doubt, [spare, smoothed]);
            if drift.rate != 0.0 || correction != 0.0 {
                drift.slide(sizes, transform.spectrum(), slow, correction);
            }
        }
        update(&mut self.slow.taps, transform.inverse(), |tap, change| tap + change);
    }
}

/// Sets the share of the step that each tap gets, larger where the path is strong. Returns the factor by which these
/// `gains` raise the power of `reference`, as they do when a loud onset lies under strong taps.
#[inline(always)]
fn proportionate_gains<T: Real>(gains: &mut [T], magnitudes: &[T], reference: &[T]) -> f64 {
    let taps = gains.len();
    let mean = sum(magnitudes) / taps as f64;
    let proportion = 0.5;
    if !T::of(mean).is_normal() {
        gains.fill(T::ONE);
    } else {
        smooth::<T, 17>(gains, magnitudes);
        let (base, slope) = (T::of(1.0 - proportion), T::of(proportion / mean));
        gains.iter_mut().for_each(|gain| *gain = base + slope * *gain);
    }
    let window = reference.len() - taps;
    let mut weighted = 0.0;
    for eighths in [1, 3, 5, 7] {
        weighted += sum_pairs(gains, &reference[window * eighths / 8..], |gain, sample| gain * sample * sample);
    }
    at_least(weighted / (4 * taps) as f64 / (dot(reference, reference) / reference.len() as f64), 1.0)
}
