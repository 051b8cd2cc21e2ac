//! Samples as one vector for each coordinate, which is how these estimators hold them.

use crate::{Error, Result, Samples, check};
use rand::{SeedableRng, seq::index};
use rand_chacha::ChaCha8Rng;

pub type Columns = Vec<Vec<f64>>;

/// The columns of samples that are finite and have no weights.
pub fn of(name: &'static str, samples: Samples) -> Result<Columns> {
    if samples.checked(name)?.is_weighted() {
        return Err(Error::unsolvable(format!("{name} has weights, which only the estimators with a width take")));
    }
    check::within("the number of samples", samples.len(), 1..=u32::MAX as usize)?;
    Ok(samples.each_column().collect())
}

pub fn check_enough(name: &'static str, samples: usize, dimension: usize) -> Result<()> {
    const LEAST_PER_DIMENSION: usize = 3;
    let needed = LEAST_PER_DIMENSION * dimension;
    if samples >= needed {
        return Ok(());
    }
    Err(Error::unsolvable(format!(
        "{name} has too few samples for dimension {dimension}: {samples}, and needs at least {needed}"
    )))
}

pub fn is_constant(column: &[f64]) -> bool {
    column.iter().all(|&value| value == column[0])
}

/// The most samples that an estimate in this dimension uses.
///
/// Above six dimensions a search for neighbours nears quadratic time, and the estimate's bias is far above its noise.
pub fn most_samples(dimension: usize) -> usize {
    if dimension <= 6 { usize::MAX } else { 1 << 17 }
}

/// `count` of `all` rows in ascending order. They are drawn at random, since a stride may fall in with a period.
fn some_rows(all: usize, count: usize) -> Vec<usize> {
    let mut rows = index::sample(&mut generator(0), all, count).into_vec();
    rows.sort_unstable();
    rows
}

/// At most `count` of the rows.
pub fn thinned(columns: &[Vec<f64>], count: usize) -> Columns {
    if columns[0].len() <= count {
        return columns.to_vec();
    }
    let rows = some_rows(columns[0].len(), count);
    columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect()
}

pub fn interleaved(columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
    let mut points = vec![0.0; columns[0].as_ref().len() * columns.len()];
    for (axis, column) in columns.iter().enumerate() {
        points[axis..].iter_mut().step_by(columns.len()).zip(column.as_ref()).for_each(|(slot, value)| *slot = *value);
    }
    points
}

/// The source of all that is random here. Its key is our own, so that it never repeats the draws that made the data.
pub fn generator(stream: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::from_seed(*b"itl: dither, ties and surrogates");
    generator.set_stream(stream);
    generator
}
