use crate::reproduce::report::Report;
use crate::trials::Trials;
use anyhow::{Result, bail};

pub fn reproduce(_trials: &Trials) -> Result<Report> {
    bail!("this paper is not written yet")
}
