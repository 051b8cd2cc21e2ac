//! A fitted model of either kind, and what a user should know of it.

use crate::{
    ConvolutiveModel, Dependence, Likeness, Model, Signals, Status, convolutive::PIECE, view::has_strong_drift,
};
use itl_core::{Complex64, Result, Sample};
use nalgebra::DMatrix;
use std::{fmt, ops::Range};

/// Gaussian sources are worth a warning if they are this share of all, and of the variance. EEG always has some.
const GAUSSIAN_SHARE: f64 = 0.4;

/// What a [`Separator`](crate::Separator) found.
///
/// It is saved as its model, under the key `instantaneous` or `convolutive`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", bound = "")
)]
pub enum Separation<T: Sample> {
    /// One matrix, from [`Ica`](crate::Ica).
    Instantaneous(Model<T>),
    /// Filters, from [`Convolutive`](crate::Convolutive).
    Convolutive(ConvolutiveModel),
}

/// A reason to look twice at a separation. A good result has none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Doubt {
    /// The fit ended in this way.
    NotConverged(Status),
    /// These sources look Gaussian, and hold much of the variance.
    Gaussian(Vec<usize>),
    /// Only `rank` of the channels are independent.
    LowRank { channels: usize, rank: usize },
    /// See [`Model::has_balanced_units`].
    BalancedUnits,
    /// The recording has strong drift, and the fit did not ignore it.
    Drift,
    /// The sources are not apart.
    Dependent { link: Dependence, is_convolutive: bool },
}

impl<T: Sample> Separation<T> {
    /// The number of channels.
    pub fn channels(&self) -> usize {
        match self {
            Self::Instantaneous(model) => model.channels(),
            Self::Convolutive(model) => model.channels(),
        }
    }

    /// How many of the channels were neither constant nor made of others.
    pub fn rank(&self) -> usize {
        match self {
            Self::Instantaneous(model) => model.rank(),
            Self::Convolutive(model) => model.microphones().len(),
        }
    }

    /// The number of sources.
    pub fn components(&self) -> usize {
        self.variance_shares().len()
    }

    /// Each source's share of the variance.
    pub fn variance_shares(&self) -> Vec<f64> {
        match self {
            Self::Instantaneous(model) => model.variance_shares(),
            Self::Convolutive(model) => model.variance_shares().to_vec(),
        }
    }

    /// Each source's pattern over the channels, as a column: its mixing coefficients, or their sizes if they are
    /// complex or filters.
    pub fn patterns(&self) -> DMatrix<f64> {
        match self {
            Self::Instantaneous(model) if T::IS_COMPLEX => {
                model.mixing().map(|value| value.convert::<Complex64>().norm())
            }
            Self::Instantaneous(model) => model.mixing().map(T::convert),
            Self::Convolutive(model) => model.patterns(),
        }
    }

    /// How many samples to [`apply`](Self::apply) the model to at a time, for the very result of one call on all.
    pub fn piece_len(&self) -> usize {
        match self {
            Self::Instantaneous(_) => (PIECE / self.channels()).max(4096),
            Self::Convolutive(_) => PIECE,
        }
    }

    /// How the fit ended.
    pub fn status(&self) -> Status {
        match self {
            Self::Instantaneous(model) => model.status(),
            Self::Convolutive(model) => model.status(),
        }
    }

    /// How many iterations the fit took.
    pub fn iterations(&self) -> usize {
        match self {
            Self::Instantaneous(model) => model.iterations(),
            Self::Convolutive(model) => model.iterations(),
        }
    }

    /// The sources in `recording`.
    ///
    /// # Errors
    /// Here and below: those of [`Model::transform`] or [`ConvolutiveModel::transform`].
    pub fn transform(&self, recording: &Signals<T>) -> Result<Signals<'static, T>> {
        self.apply(recording, None, 0..recording.samples())
    }

    /// `recording` without these sources, counted from 0, in its own units.
    pub fn remove(&self, recording: &Signals<T>, sources: &[usize]) -> Result<Signals<'static, T>> {
        self.apply(recording, Some(sources), 0..recording.samples())
    }

    /// These `samples` of the sources, or of the recording without those that are `removed`. A long result can so be
    /// written piece by piece.
    pub fn apply(
        &self,
        recording: &Signals<T>,
        removed: Option<&[usize]>,
        samples: Range<usize>,
    ) -> Result<Signals<'static, T>> {
        match (self, removed) {
            (Self::Instantaneous(model), None) => model.transform(&recording.stretch(samples)?),
            (Self::Instantaneous(model), Some(removed)) => model.remove(&recording.stretch(samples)?, removed),
            (Self::Convolutive(model), _) => model.apply(recording, removed, samples),
        }
    }

    /// How much each source is like each channel of `references`.
    pub fn likeness(&self, recording: &Signals<T>, references: &Signals<T>) -> Result<Likeness> {
        match self {
            Self::Instantaneous(model) => model.likeness(recording, references),
            Self::Convolutive(model) => Likeness::new(
                DMatrix::identity(model.talkers(), model.talkers()),
                &self.transform(recording)?,
                references,
            ),
        }
    }

    /// What is doubtful about this model of `recording`.
    pub fn doubts(&self, recording: &Signals<T>) -> Result<Vec<Doubt>> {
        let (status, channels, rank) = (self.status(), self.channels(), self.rank());
        let mut doubts = Vec::from_iter((status != Status::Converged).then_some(Doubt::NotConverged(status)));
        doubts.extend((rank < channels).then_some(Doubt::LowRank { channels, rank }));
        if let Self::Instantaneous(model) = self {
            let (gaussians, shares) = (model.gaussian_sources(), model.variance_shares());
            let share: f64 = gaussians.iter().map(|&source| shares[source]).sum();
            let are_many = gaussians.len() as f64 >= GAUSSIAN_SHARE * shares.len() as f64 && share >= GAUSSIAN_SHARE;
            doubts.extend(are_many.then(|| Doubt::Gaussian(gaussians.to_vec())));
            doubts.extend(model.has_balanced_units().then_some(Doubt::BalancedUnits));
        }
        let link = match self {
            Self::Instantaneous(model) => model.dependence(recording)?,
            Self::Convolutive(model) => model.dependence_in(recording)?,
        };
        doubts.extend(
            link.remains().then_some(Doubt::Dependent { link, is_convolutive: matches!(self, Self::Convolutive(_)) }),
        );
        Ok(doubts)
    }

    /// [`Doubt::Drift`], if it holds for the `recording` that this model was fitted to.
    pub fn drift_doubt(&self, recording: &Signals<T>) -> Option<Doubt> {
        matches!(self, Self::Instantaneous(model) if model.high_pass().is_none() && has_strong_drift(recording))
            .then_some(Doubt::Drift)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged(status) => write!(to, "the fit did not converge: {status}"),
            Self::Gaussian(sources) => write!(to, "sources {sources:?} look Gaussian, so any mix of them fits as well"),
            Self::LowRank { channels, rank } => {
                write!(to, "the {channels} channels have rank {rank}: some repeat others, or are constant")
            }
            Self::BalancedUnits => to.write_str(
                "some channels are hundreds of times weaker than the rest, as if in other units, and were scaled up \
                 before the principal components were chosen",
            ),
            Self::Drift => {
                to.write_str("slow drift is strong, and spoils the fit of this method unless it is filtered out")
            }
            Self::Dependent { link: Dependence { sources: (first, second), correlation, lag, .. }, is_convolutive } => {
                let cause = match is_convolutive {
                    true => "there may be more talkers than microphones, or they may move",
                    false => "the mixing may have delays, or there may be more sources than channels",
                };
                write!(to, "the sources still depend on each other, ")?;
                write!(to, "most of all {first} and {second} (correlation {correlation:.2} at lag {lag}): {cause}")
            }
        }
    }
}
