use crate::samples::zeros;
use itl_core::{Complex64, Result, Sample, check};
use std::f64::consts::{SQRT_2, TAU};

/// A linear chirp of unit power that sweeps from `start` to `end` cycles per sample, from `phase` radians.
///
/// A real chirp is `sqrt(2) cos(φ)` and a complex one `exp(iφ)`, with
/// `φ = 2π (start t + (end - start) t² / (2 count)) + phase`. Equal frequencies give a tone.
pub fn lfm<T: Sample>(count: usize, start: f64, end: f64, phase: f64) -> Result<Vec<T>> {
    check::within("start", start, -0.5..=0.5)?;
    check::within("end", end, -0.5..=0.5)?;
    check::finite("phase", phase)?;
    let amplitude = if T::IS_COMPLEX { 1.0 } else { SQRT_2 };
    let mut chirp = zeros(count)?;
    for (time, sample) in chirp.iter_mut().enumerate() {
        let time = time as f64;
        let cycles = time * (start + (end - start) * time / (2.0 * count as f64));
        *sample = Complex64::from_polar(amplitude, TAU * cycles.fract() + phase).convert();
    }
    Ok(chirp)
}
