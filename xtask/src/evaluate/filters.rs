//! The quality of the default filters.

use super::table::Table;
use crate::trials::Trials;
use anyhow::{Result, bail};
use std::path::Path;

pub fn run(_trials: &Trials, _data: Option<&Path>) -> Result<Vec<Table>> {
    bail!("the evaluation of filters is not written yet")
}
