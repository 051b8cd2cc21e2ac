//! The quality of the default equalizers.

use super::table::Table;
use crate::trials::Trials;
use anyhow::{Result, bail};
use std::path::Path;

pub fn run(_trials: &Trials, _data: Option<&Path>) -> Result<Vec<Table>> {
    bail!("the evaluation of equalizers is not written yet")
}
