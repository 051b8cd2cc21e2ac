//! Checks of settings and inputs, so that every crate words its errors alike. All refuse NaN.

use crate::{Error, Real, Result, Sample};
use std::{fmt::Debug, ops::RangeInclusive};

/// `value`, if `holds`.
#[inline]
pub fn that<T: Debug>(name: &'static str, value: T, holds: bool, allowed: &str) -> Result<T> {
    if holds { Ok(value) } else { Err(Error::parameter(name, value, allowed)) }
}

/// `value`, if it is finite.
pub fn finite<T: Real>(name: &'static str, value: T) -> Result<T> {
    that(name, value, value.is_finite(), "finite")
}

/// `value`, if it is finite and above zero.
pub fn positive<T: Real>(name: &'static str, value: T) -> Result<T> {
    that(name, value, value.is_finite() && value > T::ZERO, "finite and above 0")
}

/// `value`, if it is finite and not below zero.
pub fn non_negative<T: Real>(name: &'static str, value: T) -> Result<T> {
    that(name, value, value.is_finite() && value >= T::ZERO, "finite and at least 0")
}

/// `value`, if `range` holds it.
pub fn within<T: PartialOrd + Debug>(name: &'static str, value: T, range: RangeInclusive<T>) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::parameter(name, value, format!("from {:?} to {:?}", range.start(), range.end())))
}

/// That a slice of length `found` has the `expected` one.
#[inline]
pub fn length(name: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { name, found, expected }) }
}

/// That `found` samples are at least the `needed` ones.
pub fn enough(name: &'static str, found: usize, needed: usize) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooFewSamples { name, found, needed }) }
}

/// That no sample is NaN or infinite.
pub fn all_finite<T: Sample>(name: &'static str, samples: &[T]) -> Result<()> {
    // Without an early exit the common case vectorizes.
    if samples.iter().fold(true, |all, sample| all & sample.has_finite_parts()) {
        return Ok(());
    }
    let sample = samples.iter().take_while(|sample| sample.has_finite_parts()).count();
    Err(Error::NonFinite { name, sample, channel: None })
}

/// `value`, if it is a filter's kernel width whose inverse square fits an `f32`.
pub fn bandwidth(value: f64) -> Result<f64> {
    that("bandwidth", value, (1e-15..=1e15).contains(&value), "from 1e-15 to 1e15")
}

/// `value`, if a criterion may look at that many outputs.
pub fn window(value: usize) -> Result<usize> {
    within("window", value, 1..=4096)
}
