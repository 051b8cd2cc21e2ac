//! The quality of the default separation.

mod recordings;
mod simulated;

pub use recordings::{EEG, Eeg};

use super::table::Table;
use crate::trials::Trials;
use anyhow::Result;
use itl_bss::{Ica, Method};
use std::path::Path;

pub fn run(trials: &Trials, data: Option<&Path>) -> Result<Vec<Table>> {
    let mut tables = simulated::tables(trials)?;
    tables.extend(data.map(recordings::table).transpose()?);
    Ok(tables)
}

fn fast_ica() -> Ica {
    Ica { method: Method::FastIca(Default::default()), ..Default::default() }
}
