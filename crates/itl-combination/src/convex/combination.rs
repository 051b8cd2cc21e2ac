use super::config::CombinationConfig;
use super::cost::Cost;
use super::mixer::{GROUP, Mixer};
use super::transfer::{Puller, Transfer};
use itl_core::dsp::simd::Simd;
use itl_core::filter::parts::{Batch, Learner, Regressor, Run};
use itl_core::filter::{Criterion, Filter, Layout, Target};
use itl_core::{Error, Result, Sample, check, vectorized};

const MOST_MEMBERS: usize = 256;
/// The samples that one group of members runs before the next.
const LONGEST_RUN: usize = 64;

/// A convex combination of adaptive filters, as fast as its fastest member and as accurate as its most accurate.
///
/// Each member learns from its own error. The output is `y = Σ a_i y_i`, where the shares `a` are the softmax of
/// logits that follow `ξ_i += μ exp(-|e|² / 2σ²) a_i Re(e conj(y_i - y))` (Lu, Peng & Chen 2021, section 3).
///
/// Its kernels suit one scale of signal; [`RobustFilter`](crate::RobustFilter) suits any. Missing samples and
/// divergence are handled as in [`Filter`].
///
/// ```
/// use itl_combination::{Combination, single};
///
/// let members = vec![single::nlms(1, 0.5)?, single::mcc(1, 0.05, 1.0)?];
/// let mut combination = Combination::new(members, Default::default())?;
/// for n in 0..5000 {
///     let (input, noise) = (f64::from(n).sin(), 0.3 * f64::from(n * n).cos());
///     combination.step(input, 0.5 * input + noise)?;
/// }
/// assert!(combination.mixing_weights()[1] > 0.9);
/// # Ok::<(), itl_combination::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Combination<T: Sample, C: Criterion<T, Target = T> = Cost> {
    pub(crate) regressor: Regressor<T>,
    pub(crate) team: Team<T, C>,
}

/// All that adapts.
#[derive(Clone, Debug)]
pub(crate) struct Team<T: Sample, C: Criterion<T, Target = T>> {
    pub members: Vec<Learner<T, C>>,
    /// A row for each sample of a run: the members' outputs, then zeros to fill the mixer's last group.
    outputs: Vec<T>,
    pub mixer: Mixer<T::Real>,
    pub puller: Option<Puller<T>>,
    pub is_frozen: bool,
}

impl<T: Sample, C: Criterion<T, Target = T>> Combination<T, C> {
    /// Combines from 2 to 256 FIR filters of one length. They start from their present taps, on a new stream.
    pub fn new(members: Vec<Filter<T, C>>, config: CombinationConfig) -> Result<Self> {
        let count = check_members(members.len())?;
        let taps = members[0].config().layout.taps;
        members.iter().try_for_each(|member| check_layout(member.config().layout, taps))?;
        let members = members.into_iter().map(Filter::into_learner).collect();
        let team = Team::new(members, Mixer::new(count, &config)?, config.transfer, taps)?;
        Ok(Self { regressor: Regressor::new(Layout::fir(taps), team.depth())?, team })
    }

    /// The output for one input sample. The members and the mixer then learn from `target`.
    pub fn step(&mut self, input: T, target: T) -> Result<T> {
        let mut output = [T::ZERO];
        self.process(&[input], &[target], &mut output).map(|()| output[0])
    }

    /// Filters a block. The three slices have one length.
    pub fn process(&mut self, input: &[T], targets: &[T], outputs: &mut [T]) -> Result<()> {
        check::length("targets", targets.len(), input.len())?;
        check::length("outputs", outputs.len(), input.len())?;
        vectorized!(in self.regressor.instructions(), simd => self.run(simd, input, targets, outputs)).map_err(|age| {
            let sample = self.regressor.sample_index(age);
            self.reset();
            Error::Diverged { sample }
        })
    }

    /// An error is the age of the regressor at which a member had diverged.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, input: &[T], targets: &[T], outputs: &mut [T]) -> Result<(), usize> {
        // A transfer changes the members after every sample.
        let (longest, mut done) = (if self.team.puller.is_some() { 1 } else { LONGEST_RUN }, 0);
        while done < input.len() {
            let run = self.regressor.load(&input[done..], longest.min(input.len() - done), T::ZERO);
            let span = done..done + run.count;
            self.team.run(simd, run, &targets[span.clone()], &mut outputs[span]).map_err(|at| run.count - 1 - at)?;
            done += run.count;
        }
        Ok(())
    }

    /// Each member's share of the output. They sum to 1.
    pub fn mixing_weights(&self) -> Vec<T::Real> {
        self.team.mixer.shares().take(self.team.members.len()).collect()
    }

    /// The combined taps, newest sample first.
    pub fn taps(&self) -> Vec<T> {
        let mut combined = vec![T::ZERO; self.regressor.layout().taps];
        for (member, share) in self.team.members.iter().zip(self.team.mixer.shares()) {
            combined
                .iter_mut()
                .zip(member.taps(self.regressor.newest()))
                .for_each(|(sum, tap)| *sum += tap.scale(share));
        }
        combined
    }

    /// The taps of each member.
    pub fn member_taps(&self) -> impl ExactSizeIterator<Item = Vec<T>> {
        self.team.members.iter().map(|member| member.taps(self.regressor.newest()).collect())
    }

    /// Stops adaptation; filtering goes on.
    pub fn freeze(&mut self) {
        self.team.is_frozen = true;
    }

    /// Lets adaptation go on.
    pub fn unfreeze(&mut self) {
        self.team.is_frozen = false;
    }

    /// Forgets the stream, returns to the members' initial taps and to even shares, and adapts again.
    pub fn reset(&mut self) {
        self.regressor.reset();
        self.team.members.iter_mut().for_each(Learner::reset);
        self.team.mixer.reset();
        self.unfreeze();
    }
}

impl<T: Sample, C: Criterion<T, Target = T>> Team<T, C> {
    pub fn new(
        members: Vec<Learner<T, C>>,
        mixer: Mixer<T::Real>,
        transfer: Option<Transfer>,
        taps: usize,
    ) -> Result<Self> {
        let outputs = vec![T::ZERO; LONGEST_RUN * members.len().next_multiple_of(GROUP)];
        let puller = transfer.map(|rule| Puller::new(rule, members.len(), taps)).transpose()?;
        Ok(Self { members, outputs, mixer, puller, is_frozen: false })
    }

    fn depth(&self) -> usize {
        self.members.iter().map(Learner::depth).fold(1, usize::max)
    }

    /// The outputs for `run`, or the index at which a member had diverged.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, run: Run<T>, targets: &[T], outputs: &mut [T]) -> Result<(), usize> {
        let (may_adapt, row_length) = (run.is_whole && !self.is_frozen, self.members.len().next_multiple_of(GROUP));
        let mut puller = self.puller.as_mut().filter(|_| may_adapt && targets[0].usable().is_some());
        if let Some(puller) = &mut puller {
            puller.choose(simd, &self.members, self.mixer.shares());
        }
        Batch { run, targets, may_adapt, row_length }.run(
            simd,
            &mut self.members,
            &mut self.outputs,
            #[inline(always)]
            |index, members| {
                outputs[index] = self.mixer.mix(members);
                if may_adapt && let Some(target) = targets[index].usable() {
                    self.mixer.adapt(members, outputs[index], target);
                }
            },
        )?;
        if let Some(puller) = puller {
            puller.pull(simd, &mut self.members, run.row(0));
        }
        Ok(())
    }
}

pub(crate) fn check_members(count: usize) -> Result<usize> {
    check::within("the number of members", count, 2..=MOST_MEMBERS)
}

pub(crate) fn check_layout(layout: Layout, taps: usize) -> Result<()> {
    check::that(
        "a member's layout",
        layout,
        layout == Layout::fir(taps),
        &format!("an FIR of {taps} taps, as the first is"),
    )
    .map(drop)
}
