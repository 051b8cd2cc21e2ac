use crate::reproduce::report::Report;
use crate::trials::Trials;
use anyhow::{Result, bail};

pub fn reproduce(_trials: &Trials, _speech: Option<&[Vec<f64>; 2]>) -> Result<Report> {
    bail!("this paper is not written yet")
}
