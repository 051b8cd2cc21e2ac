//! `cargo xtask bench`: our speed beside the peers'.

use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<()> {
    bail!("there are no benchmarks yet")
}
