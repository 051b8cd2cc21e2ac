//! Kernel estimators.

use super::Bench;
use anyhow::Result;

pub fn run(_bench: &mut Bench) -> Result<()> {
    Ok(())
}
