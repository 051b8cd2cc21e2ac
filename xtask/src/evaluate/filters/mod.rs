//! The quality of the default adaptive filter.

mod baselines;
mod hard_cases;
mod paths;
mod recordings;

use super::table::Table;
use crate::trials::Trials;
use anyhow::Result;
use std::path::Path;

pub fn run(trials: &Trials, data: Option<&Path>) -> Result<Vec<Table>> {
    let mut tables = paths::tables(trials)?;
    tables.extend([hard_cases::table(trials)?, hard_cases::scales(trials)?]);
    if let Some(data) = data {
        tables.extend(recordings::tables(trials, data)?);
    }
    Ok(tables)
}
