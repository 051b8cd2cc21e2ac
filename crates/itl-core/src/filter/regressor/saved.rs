//! The input side of a filter as it is saved.

use super::Regressor;
use crate::filter::{config::Layout, criterion::is_in_range};
use crate::{Result, Sample, check};
use serde::{Deserialize, Serialize};

/// What a filter has seen of its input. Format 1 reads as this too.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct InputModel<T: Sample> {
    layout: Layout,
    /// The latest regressors, newest sample first.
    #[serde(alias = "line")]
    pub(in crate::filter) recent: Vec<T>,
    /// Outputs so far.
    position: u64,
    /// Outputs to come whose regressor holds a missing sample.
    spoilt: usize,
    /// The regressor's energy when the input is loud.
    level: f64,
    /// The power of a sample that would be far louder than all before.
    #[serde(default)]
    ceiling: Option<f64>,
}

/// The state of the level meter.
#[derive(Serialize, Deserialize)]
pub struct InputWorking {
    last_reading: f64,
    until_reading: usize,
}

impl<T: Sample> Regressor<T> {
    /// The first tier.
    pub fn model(&self) -> InputModel<T> {
        let Self { layout, position, spoilt, level, .. } = *self;
        InputModel { layout, recent: self.line.clone().into(), position, spoilt, level, ceiling: Some(self.ceiling) }
    }

    /// The second tier.
    pub fn working(&self) -> InputWorking {
        InputWorking { last_reading: self.last_reading, until_reading: self.until_reading }
    }

    /// Goes on from `model`, which must keep `depth` regressors.
    pub fn from_model(model: InputModel<T>, depth: usize) -> Result<Self> {
        let InputModel { layout, recent, position, spoilt, level, ceiling } = model;
        check::length("the recent input", recent.len(), Self::kept(&layout, check::window(depth)?)?)?;
        check::that("the recent input", "out of range", recent.iter().copied().all(is_in_range), "finite")?;
        check::non_negative("the input level", level)?;
        let loaded = Self { position, spoilt, level, ..Self::on(layout, recent.into()) };
        let ceiling = check::non_negative("the input's ceiling", ceiling.unwrap_or_else(|| loaded.usual_ceiling()))?;
        Ok(Self { ceiling, ..loaded })
    }

    /// Takes the second tier.
    pub fn resume(&mut self, working: InputWorking) -> Result<()> {
        self.last_reading = check::non_negative("the input level", working.last_reading)?;
        self.until_reading = working.until_reading;
        Ok(())
    }
}
