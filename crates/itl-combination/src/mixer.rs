use crate::CombinationConfig;
use itl_core::filter::Mcc;
use itl_core::{Real, Result, Sample, check};

/// The members' shares: the softmax of logits that climb the correntropy of the combined error.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(crate) struct Mixer<R: Real> {
    step_size: R,
    kernel: Mcc,
    /// The bound on each logit, which keeps a losing member within reach.
    limit: R,
    logits: Vec<R>,
    shares: Vec<R>,
}

impl<R: Real> Mixer<R> {
    pub fn new(members: usize, config: &CombinationConfig) -> Result<Self> {
        let (count, most) = (members as f64, config.largest_share);
        check::that(
            "largest_share",
            most,
            most > 1.0 / count && most <= 1.0 - 1e-15,
            "above an even share and below 1",
        )?;
        let mut mixer = Self {
            step_size: R::of(config.step_size),
            kernel: Mcc::new(config.bandwidth)?,
            limit: R::of(0.5 * ((count - 1.0) * most / (1.0 - most)).ln()),
            logits: vec![R::ZERO; members],
            shares: vec![R::ZERO; members],
        };
        mixer.reset();
        mixer.check(members).map(|()| mixer)
    }

    pub fn check(&self, members: usize) -> Result<()> {
        check::positive("the mixer's step_size", self.step_size)?;
        check::within("the bound on the logits", self.limit, R::ZERO..=R::of(40.0))?;
        check::length("the logits", self.logits.len(), members)?;
        check::length("the shares", self.shares.len(), members)?;
        self.shares.iter().try_for_each(|&share| check::within("a share", share, R::ZERO..=R::ONE).map(drop))
    }

    pub fn reset(&mut self) {
        self.logits.fill(R::ZERO);
        self.shares.fill(R::of(1.0 / self.logits.len() as f64));
    }

    pub fn shares(&self) -> &[R] {
        &self.shares
    }

    #[inline(always)]
    pub fn mix<T: Sample<Real = R>>(&self, outputs: &[T]) -> T {
        outputs.iter().zip(&self.shares).map(|(output, &share)| output.scale(share)).sum()
    }

    /// Learns from the members' `outputs`, which were `mixed`.
    #[inline(always)]
    pub fn adapt<T: Sample<Real = R>>(&mut self, outputs: &[T], mixed: T, target: T) {
        let error = target - mixed;
        let gain = self.step_size * self.kernel.kernel(error);
        let mut total = R::ZERO;
        for ((logit, share), &output) in self.logits.iter_mut().zip(&mut self.shares).zip(outputs) {
            let slope = *share * (error * (output - mixed).conj()).re();
            *logit = (*logit + gain * slope).max(-self.limit).min(self.limit);
            *share = logit.exp();
            total += *share;
        }
        self.shares.iter_mut().for_each(|share| *share /= total);
    }
}
