//! Takes samples through the stages, and calls for each update when it is due.

use super::config::{RobustConfig, Sizes};
use super::convolver::Convolver;
use super::ensemble::{Ensemble, Workspace};
use super::frame::Scratch;
use super::limiter::Limiter;
use super::mixer::MixerScratch;
use super::nlms::Nlms;
use super::placement::{Framer, Search, overhang};
use super::state::{Signal, State};
use super::weighting::Weighting;
use crate::canceller::arrays::{copy_reversed, shift};
use crate::canceller::offset::Offset;
use itl_core::dsp::DelayLine;
use itl_core::dsp::simd::Simd;
use itl_core::filter::parts::is_in_range;
use itl_core::{Real, Result, vectorized};

/// The most samples that a delay line takes at once.
const LONGEST_RUN: usize = 512;
/// The hops between looks at the ends of the taps.
const PLACEMENT_PERIOD: u32 = 8;
/// A steady filter skips every other update while its own error is below this share of the whole. At twice this, recorded
/// voices leave 2 dB more echo.
const CERTAIN: f64 = 0.05;
/// Whitening uses up an eighth of a window this short, so its updates must overlap.
const SHORTEST_WINDOW: usize = 16;

#[derive(Clone)]
pub struct Engine<T: Real> {
    pub config: RobustConfig,
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "it is kept to be saved"))]
    pub rate: Option<f64>,
    pub sizes: Sizes,
    /// The taps that a reset returns to, one reference's after another's, or none.
    pub initial_taps: Vec<T>,
    pub state: State<T>,
    convolver: Convolver<T>,
    /// What the means add to the estimate: of the references without a level, and of those with one; and what the latter
    /// have carried, which stands in for that since it does not change with the taps.
    constants: [T; 3],
    workspace: Workspace<T>,
    framer: Option<Framer<T>>,
}

impl<T: Real> Engine<T> {
    pub fn new(config: RobustConfig, references: usize, rate: Option<f64>) -> Result<Self> {
        let sizes = Sizes::new(config, references, rate)?;
        let (framer, search) = (config.max_delay > 0).then(|| Framer::new(config, sizes)).transpose()?.unzip();
        let searched = framer.as_ref().map_or(0, |framer| 2 * framer.stft.hop());
        let signal = |kept: usize| Signal {
            line: DelayLine::new(kept.max(searched)),
            offset: Offset::default(),
            mean: T::ZERO,
            carried: 0.0,
        };
        let state = State {
            references: vec![signal(config.max_delay + sizes.frame + sizes.hop); references],
            primary: signal(sizes.window()),
            position: 0,
            delay: 0,
            is_frozen: false,
            has_rested: false,
            ensemble: Ensemble::new(config, sizes),
            nlms: Nlms::new(sizes),
            limiter: Limiter::default(),
            search,
        };
        let (convolver, workspace) =
            (Convolver::new(sizes), (Scratch::new(sizes), Weighting::new(sizes), MixerScratch::new(sizes)));
        Ok(Self {
            config,
            rate,
            sizes,
            initial_taps: Vec::new(),
            state,
            convolver,
            constants: [T::ZERO; 3],
            workspace,
            framer,
        })
    }

    pub fn reset(&mut self) {
        let state = &mut self.state;
        for signal in state.references.iter_mut().chain([&mut state.primary]) {
            signal.line.clear();
            (signal.offset, signal.mean, signal.carried) = Default::default();
        }
        (state.position, state.delay, state.is_frozen, state.has_rested, state.limiter) = Default::default();
        state.ensemble.restart();
        state.ensemble.echo_found = false;
        state.nlms.switch(false);
        state.nlms.start = 0;
        state.search.iter_mut().for_each(Search::reset);
        state.ensemble.set_taps(&self.initial_taps, &mut self.workspace.0);
        self.derive_from_state();
    }

    /// Takes the offsets from the opening of a stream that has yet to start, if any is large. A running mean needs long
    /// to find that of a slow signal.
    pub fn prime(&mut self, references: &[T], primary: &[T]) {
        let (hop, count) = (self.sizes.hop, self.sizes.references);
        let frames = primary.len().min(references.len() / count);
        let channels = (0..count).map(|at| (&references[at.min(references.len())..], count)).chain([(primary, 1)]);
        let offset = |(samples, stride): (&[T], usize)| {
            Offset::of(
                &Vec::from_iter(
                    samples.iter().step_by(stride).take(frames).copied().filter(|&sample| is_in_range(sample)),
                ),
                hop,
            )
        };
        let offsets = Vec::from_iter(channels.map(offset));
        if offsets.iter().any(|offset| offset.level != 0.0) {
            let signals = self.state.references.iter_mut().chain([&mut self.state.primary]);
            signals.zip(offsets).for_each(|(signal, offset)| signal.offset = offset);
        }
    }

    /// Brings all that is not in the state up to date with it.
    pub fn derive_from_state(&mut self) {
        let position = self.state.position % self.sizes.hop;
        self.state.ensemble.transform(&mut self.workspace.0);
        self.load_frames(position);
        self.start_hop();
        vectorized!(simd => self.convolve(simd, 0, position));
    }

    /// The slices hold the same number of frames.
    pub fn process(&mut self, references: &[T], primary: &[T], residual: &mut [T]) {
        let (channels, shortest, mut start) =
            (self.sizes.references, self.hops().into_iter().fold(LONGEST_RUN, usize::min), 0);
        while start < primary.len() {
            let end = primary.len().min(start + shortest - (self.state.position & (shortest - 1)));
            let references = &references[start * channels..end * channels];
            vectorized!(simd => self.run(simd, references, &primary[start..end], &mut residual[start..end]));
            self.advance(end - start);
            start = end;
        }
    }

    /// [`process`](Self::process) for one frame, without its loops.
    pub fn step(&mut self, references: &[T], primary: T) -> T {
        let residual = vectorized!(simd => {
            let mut residual = [T::ZERO];
            self.run(simd, references, &[primary], &mut residual);
            residual[0]
        });
        self.advance(1);
        residual
    }

    /// The samples between updates, and between the delay finder's frames. Both are powers of two.
    #[inline(always)]
    fn hops(&self) -> [usize; 2] {
        [self.sizes.hop, self.framer.as_ref().map_or(self.sizes.hop, |framer| framer.stft.hop())]
    }

    /// Moves on by `count` samples that have been filtered, and does the work that is then due.
    #[inline(always)]
    fn advance(&mut self, count: usize) {
        let [hop, search_hop] = self.hops();
        self.state.position = (self.state.position + count) & (hop.max(search_hop) - 1);
        if self.state.position & (search_hop - 1) == 0 {
            self.search();
        }
        if self.state.position & (hop - 1) == 0 {
            self.end_hop();
        }
    }

    /// Completes the estimates of the newest `count` samples, which follow the first `position` of the hop.
    #[inline(always)]
    fn convolve<S: Simd>(&mut self, simd: S, position: usize, count: usize) {
        for (index, signal) in self.state.references.iter().enumerate() {
            self.convolver.extend(index, position, &signal.samples()[self.state.delay..][..count], signal.mean);
        }
        self.convolver.complete(simd, position..position + count);
    }

    /// Filters samples that lie within one hop.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, references: &[T], primary: &[T], residual: &mut [T]) {
        let (count, position) = (primary.len(), self.state.position & (self.sizes.hop - 1));
        for (index, Signal { line, offset, .. }) in self.state.references.iter_mut().enumerate() {
            let level = T::of(offset.level);
            if self.sizes.references == 1 {
                line.extend(&references[..count], |sample| cleaned(sample - level));
            } else {
                let slots = line.advance(count).re[..count].iter_mut().rev();
                slots
                    .zip(references.chunks_exact(self.sizes.references))
                    .for_each(|(slot, frame)| *slot = cleaned(frame[index] - level));
            }
        }
        let level = T::of(self.state.primary.offset.level);
        let centred = |sample: T| if sample == T::ZERO { sample } else { cleaned(sample - level) };
        self.state.primary.line.extend(primary, centred);
        self.convolve(simd, position, count);

        let (state, [plain, levelled, carried], pace) = (&mut self.state, self.constants, self.sizes.stretch.recip());
        let constant = plain + levelled;
        let (estimates, bias) = (&mut residual[..count], state.primary.mean);
        for (estimate, &output) in estimates.iter_mut().zip(&self.convolver.outputs[position..][..count]) {
            *estimate = if is_in_range(output) { output } else { T::ZERO };
        }
        for at in 0..if state.nlms.is_running { count } else { 0 } {
            let references =
                state.references.iter().map(|signal| signal.line.view().skip(state.delay + count - 1 - at));
            let target = Some(centred(primary[at]))
                .filter(|&sample| sample != T::ZERO)
                .map_or(T::ZERO, |sample| sample - bias + constant);
            estimates[at] = state.nlms.step(simd, references, [target, estimates[at] + constant], pace) - constant;
        }
        // A copy can stay in registers.
        let (mut limiter, is_frozen) = (state.limiter, state.is_frozen);
        for (sample, &primary) in estimates.iter_mut().zip(primary) {
            let heard = if is_in_range(primary) { (centred(primary) - bias).as_f64() } else { 0.0 };
            let gain = if is_frozen { 1.0 } else { limiter.admit(heard, sample.as_f64(), primary == T::ZERO, pace) };
            let is_silent = !is_in_range(primary) || gain == 0.0 && primary == T::ZERO;
            *sample = if is_silent { T::ZERO } else { primary - ((*sample + plain) * T::of(gain) + carried) };
        }
        state.limiter = limiter;
    }

    /// Loads the frames that ended `age` samples ago.
    fn load_frames(&mut self, age: usize) {
        let Scratch { frames, fft, .. } = &mut self.workspace.0;
        for (frame, signal) in frames.iter_mut().zip(&self.state.references) {
            frame.load(&signal.samples()[self.state.delay + age..], signal.mean, fft);
        }
    }

    fn start_hop(&mut self) {
        let State { references, ensemble, .. } = &self.state;
        self.convolver.start(ensemble, &mut self.workspace.0);
        let mut sums = [0.0; 3];
        for (index, signal) in references.iter().enumerate() {
            let has_level = signal.offset.level != 0.0;
            sums[usize::from(has_level)] += ensemble.gain_at_zero(index) * signal.mean.as_f64();
            sums[2] += if has_level { signal.carried } else { 0.0 };
        }
        self.constants = sums.map(|sum| cleaned(T::of(sum)));
    }

    #[inline(never)]
    fn end_hop(&mut self) {
        let (sizes, state) = (self.sizes, &mut self.state);
        if !state.is_frozen {
            state.primary.recentre(sizes.hop, 0.0);
            for (index, signal) in state.references.iter_mut().enumerate() {
                signal.recentre(sizes.hop, state.ensemble.gain_at_zero(index));
            }
            state.take_means();
            if state.ensemble.hops % PLACEMENT_PERIOD == PLACEMENT_PERIOD - 1
                && !state.has_rested
                && self.config.max_delay > 0
                && state.ensemble.echo_found
            {
                self.follow_overhang();
            }
        }
        self.load_frames(0);
        let State { search, delay, primary, ensemble, nlms, limiter, is_frozen, has_rested, .. } = &mut self.state;
        // A window spans two hops, so a filter that has little to learn can skip every other update and see every sample.
        let is_steady = limiter.is_at_rest()
            && ensemble.mixer.is_settled()
            && ensemble.drift.as_ref().is_none_or(|drift| drift.rate == 0.0);
        self.workspace.0.advance = sizes.hop << usize::from(*has_rested);
        *has_rested =
            !*has_rested && is_steady && sizes.window() > SHORTEST_WINDOW && ensemble.main.uncertainty < CERTAIN;
        if !*is_frozen && !*has_rested {
            let (window, mean) = (&mut self.workspace.0.primary, primary.mean);
            vectorized!(_ => copy_reversed(window, primary.samples(), |sample| if sample == T::ZERO { sample } else { sample - mean }));
            ensemble.learn(&mut self.workspace, if *delay == 0 { &self.initial_taps } else { &[] }, is_steady);
            limiter.review(self.workspace.0.advance as f64 / sizes.stretch, ensemble.detector.evidence());
            nlms.switch(!limiter.has_converged() && search.as_ref().is_none_or(|search| search.arrival.is_some()));
        }
        self.start_hop();
    }

    fn follow_overhang(&mut self) {
        let State { ensemble, delay, nlms, .. } = &mut self.state;
        let wanted = delay
            .saturating_add_signed(overhang(&ensemble.main, self.sizes, &mut self.workspace.0.profile))
            .min(self.config.max_delay);
        if wanted != *delay {
            for path in ensemble.main.paths.iter_mut().chain(&mut ensemble.shadow.paths) {
                shift(&mut path.taps, wanted as isize - *delay as isize);
            }
            ensemble.transform(&mut self.workspace.0);
            nlms.switch(false);
            *delay = wanted;
        }
    }

    /// Gives the delay finder a hop, and starts afresh at an echo that the taps miss.
    #[inline(never)]
    fn search(&mut self) {
        let (Some(framer), Some(search)) = (&mut self.framer, &mut self.state.search) else { return };
        search.push(framer, self.state.references.iter().map(Signal::samples));
        if self.state.is_frozen || self.state.limiter.has_converged() {
            return;
        }
        let found = search.discover(framer, self.state.primary.samples(), self.sizes, self.state.delay);
        if let Some(arrival) = search.arrival.and_then(|arrival| arrival.checked_sub(self.state.delay)) {
            self.state.nlms.focus(self.sizes, arrival);
        }
        let (max_delay, old) = (self.config.max_delay, self.state.delay);
        let reached = found.filter(|&start| start < max_delay + self.sizes.taps / 2).map(|start| start.min(max_delay));
        if let Some(delay) = reached.filter(|&delay| delay != old) {
            self.restart_at(delay);
        }
    }

    /// Starts afresh on an echo that begins after `delay`.
    pub fn restart_at(&mut self, delay: usize) {
        (self.state.delay, self.state.ensemble.echo_found) = (delay, true);
        self.state.ensemble.restart();
        self.state.nlms.switch(false);
        self.state.limiter = Limiter::default();
        self.derive_from_state();
    }
}

/// `sample`, or zero if it is missing or so small that its square would be subnormal.
#[inline(always)]
fn cleaned<T: Real>(sample: T) -> T {
    let smallest = T::of(if T::IS_SINGLE { 1e-18 } else { 1e-150 });
    if is_in_range(sample) & (sample.abs() >= smallest) { sample } else { T::ZERO }
}
