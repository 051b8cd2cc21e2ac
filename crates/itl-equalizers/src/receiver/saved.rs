//! Saving a receiver, in two tiers.

use super::chain::{Chain, State};
use super::model::Model;
use super::stream::Receiver;
use itl_core::dsp::RepairState;
use itl_core::saved::{NoFormat1, Saved};
use itl_core::{Result, Sample, check};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Write};

#[derive(Serialize, Deserialize)]
pub struct Working {
    /// The stages index each other's histories, in too many ways to check one by one. So a state is taken only as it
    /// was written and with the settings that it had. Any other is rebuilt from the model.
    checksum: String,
    repairs: Vec<RepairState>,
    state: State,
}

/// The 64-bit FNV-1a hash of what is written to it.
struct Checksum(u64);

impl Write for Checksum {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = text.bytes().fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Ok(())
    }
}

fn checksum(chain: &Chain, repairs: &[RepairState], state: &State) -> String {
    let mut checksum = Checksum(0xcbf2_9ce4_8422_2325);
    write!(checksum, "{:?}", (&chain.design, repairs, state)).expect("a checksum takes any text");
    format!("{:016x}", checksum.0)
}

impl<T: Sample> Saved for Receiver<T> {
    const LAYOUT: u64 = 2;
    type Model = Model;
    type Working = Option<Working>;
    type Format1 = NoFormat1;

    fn model(&self) -> impl Serialize {
        self.backlog.clone().unwrap_or_else(|| Box::new(Model::of(&self.chain)))
    }

    fn working(&self) -> impl Serialize {
        let repairs = Vec::from_iter(self.chain.repairs.iter().map(|repair| repair.state().clone()));
        let checksum = checksum(&self.chain, &repairs, &self.chain.state);
        self.backlog.is_none().then(|| Working { checksum, repairs, state: self.chain.state.clone() })
    }

    fn from_model(model: Model) -> Result<Self> {
        let mut receiver = Self::around(model.chain(T::IS_COMPLEX)?);
        receiver.backlog = Some(Box::new(model));
        Ok(receiver)
    }

    fn resume(mut self, working: Option<Working>) -> Result<Self> {
        let is_whole = |working: &Working| working.checksum == checksum(&self.chain, &working.repairs, &working.state);
        if let Some(Working { repairs, state, .. }) = working.filter(is_whole) {
            check::length("repairs", repairs.len(), self.chain.repairs.len())?;
            self.chain.repairs.iter_mut().zip(repairs).try_for_each(|(repair, state)| repair.resume(state))?;
            (self.chain.state, self.backlog) = (state, None);
        }
        Ok(self)
    }

    fn migrate(old: NoFormat1) -> Result<Model> {
        match old {}
    }
}

itl_core::two_tier_serde!([T: Sample] Receiver<T>);
