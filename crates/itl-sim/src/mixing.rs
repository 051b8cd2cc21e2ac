//! Instantaneous mixtures `x = A s`, for source separation. A set of signals is one vector for each channel.

use crate::noise::gaussian;
use crate::samples::{checked_power, mean_and_deviation, saturate, zeros};
use itl_core::{Complex64, Result, Sample, check};
use nalgebra::DMatrix;
use rand::{Rng, RngExt};

const MOST_CHANNELS: usize = 1024;

/// A random square matrix with singular values uniform from 1 to 2, and uniformly random singular vectors.
pub fn random<T: Sample>(channels: usize, rng: &mut (impl Rng + ?Sized)) -> Result<DMatrix<T>> {
    check::within("channels", channels, 1..=MOST_CHANNELS)?;
    let values: Vec<f64> = (0..channels).map(|_| rng.random_range(1.0..2.0)).collect();
    Ok(with_singular_values(&values, rng))
}

/// A random square matrix whose singular values run geometrically from 1 to `condition`. At 1 it is orthogonal.
pub fn with_condition<T: Sample>(channels: usize, condition: f64, rng: &mut (impl Rng + ?Sized)) -> Result<DMatrix<T>> {
    check::within("channels", channels, 1..=MOST_CHANNELS)?;
    check::within("condition", condition, 1.0..=if channels == 1 { 1.0 } else { 1e15 })?;
    let steps = (channels - 1).max(1) as f64;
    let values: Vec<f64> = (0..channels).map(|step| condition.powf(step as f64 / steps)).collect();
    Ok(with_singular_values(&values, rng))
}

fn with_singular_values<T: Sample>(values: &[f64], rng: &mut (impl Rng + ?Sized)) -> DMatrix<T> {
    let mut draw = || DMatrix::from_fn(values.len(), values.len(), |_, _| gaussian::<T>(rng));
    compose(draw(), values, draw()).map(Sample::convert)
}

fn compose(left: DMatrix<Complex64>, values: &[f64], right: DMatrix<Complex64>) -> DMatrix<Complex64> {
    // nalgebra's R has a positive diagonal, which makes the Q of a Gaussian matrix uniformly distributed.
    let mut left = left.qr().q();
    left.column_iter_mut().zip(values).for_each(|(mut column, value)| column.scale_mut(*value));
    left * right.qr().q()
}

/// The mixtures of `sources`: one for each row of `matrix`, which has a column for each source.
///
/// # Errors
/// Sizes that do not agree, or a value that is not finite, before or after mixing.
pub fn mix<T: Sample>(matrix: &DMatrix<T>, sources: &[impl AsRef<[T]>]) -> Result<Vec<Vec<T>>> {
    check::length("the list of sources", sources.len(), matrix.ncols())?;
    check::all_finite("the mixing matrix", matrix.as_slice())?;
    let length = common_length(sources)?;
    sources.iter().try_for_each(|source| check::all_finite("a source", source.as_ref()))?;
    let mixture = |row| {
        let mut mixture = zeros(length)?;
        for (column, source) in sources.iter().enumerate() {
            let gain = matrix[(row, column)];
            mixture.iter_mut().zip(source.as_ref()).for_each(|(sum, sample)| *sum += gain * *sample);
        }
        check::all_finite("a mixture", &mixture).map(|()| mixture)
    };
    (0..matrix.nrows()).map(mixture).collect()
}

/// Strikes a random `fraction` of the instants, adding to every channel Gaussian noise of `size` times that channel's
/// deviation. Returns the instants, in order.
pub fn add_outliers<T: Sample>(
    channels: &mut [Vec<T>],
    fraction: f64,
    size: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<Vec<usize>> {
    let length = common_length(channels)?;
    let count = (check::within("fraction", fraction, 0.0..=1.0)? * length as f64).round() as usize;
    checked_power("size", size)?;
    let spreads = channels.iter().map(|channel| mean_and_deviation(channel)).collect::<Result<Vec<_>>>()?;
    let mut instants = rand::seq::index::sample(rng, length, count).into_vec();
    instants.sort_unstable();
    for (channel, (_, deviation)) in channels.iter_mut().zip(spreads) {
        for &at in &instants {
            channel[at] = saturate(channel[at].convert::<Complex64>() + gaussian::<T>(rng) * (size * deviation));
        }
    }
    Ok(instants)
}

/// The samples of all channels, instant by instant.
pub fn interleave<T: Sample>(channels: &[impl AsRef<[T]>]) -> Result<Vec<T>> {
    let frame = |at: usize| channels.iter().map(move |channel| channel.as_ref()[at]);
    Ok((0..common_length(channels)?).flat_map(frame).collect())
}

fn common_length<T>(channels: &[impl AsRef<[T]>]) -> Result<usize> {
    let length = channels.first().map_or(0, |channel| channel.as_ref().len());
    channels.iter().try_for_each(|channel| check::length("a channel", channel.as_ref().len(), length))?;
    Ok(length)
}
