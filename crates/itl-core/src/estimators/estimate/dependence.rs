//! Mutual information, its conditional form, transfer entropy and their tests: for one pair, or for all of a table.

use super::{
    columns::{self, Columns},
    independence_test,
    information::{self, Information},
    ranks::{Ranked, Ranker},
};
use crate::{PermutationConfig, Result, Samples, check, estimators::progress::Progress, parallel};
use std::ops::Range;

/// Pairs are worked on together while their samples number at most this, which bounds the memory.
const SAMPLES_AT_ONCE: usize = 1 << 21;

/// An entry of a [`dependence_matrix`] or a [`transfer_entropy_matrix`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// How much there is.
    pub information: Information,
    /// The chance of as much if there were none, as for [`dependence_test`]. It is `None` with no permutations.
    pub p_value: Option<f64>,
}

/// Shannon's mutual information of paired samples. Either may be scalars, points, or labels coded as numbers.
///
/// It is the same under any increasing map of a column, and zero for a constant. Above six dimensions in all, at most
/// 131 072 pairs are used.
///
/// # Errors
/// If an input is not finite or has weights, their lengths differ, or there are fewer than three samples for each
/// dimension.
pub fn mutual_information<'a>(x: impl Into<Samples<'a>>, y: impl Into<Samples<'a>>) -> Result<Information> {
    Ok(Table::of_pair(x.into(), y.into(), None)?.triple(0, 1).information(Progress::SILENT))
}

/// The [`mutual_information`] that is left between `x` and `y` once `given` is known.
///
/// # Errors
/// As for [`mutual_information`].
pub fn conditional_mutual_information<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    given: impl Into<Samples<'a>>,
) -> Result<Information> {
    Ok(Table::of_pair(x.into(), y.into(), Some(given.into()))?.triple(0, 1).information(Progress::SILENT))
}

/// The transfer entropy `I(source[t - lag]; target[t] | target[t - 1])`: what the source tells of the target, beyond
/// what the target's last sample does.
///
/// # Errors
/// As for [`mutual_information`], or if `lag` is zero or leaves too few samples.
pub fn transfer_entropy<'a>(
    source: impl Into<Samples<'a>>,
    target: impl Into<Samples<'a>>,
    lag: usize,
) -> Result<Information> {
    let variables = [("the source", source.into()), ("the target", target.into())];
    Ok(Table::new(&variables, None, Some(lag))?.triple(0, 1).information(Progress::SILENT))
}

/// The p-value of the hypothesis that `x` and `y` are independent. A small value means dependence, of any form.
///
/// The pairs may be independent draws or a time series, in its order. Rows that were sorted by a third variable look
/// like a series with a trend, and lose power. The least p-value is `1 / (permutations + 1)`, and for two series at
/// least one over twice their length.
///
/// # Errors
/// As for [`mutual_information`], or if the number of permutations is out of range.
pub fn dependence_test<'a>(
    x: impl Into<Samples<'a>>,
    y: impl Into<Samples<'a>>,
    config: PermutationConfig,
) -> Result<f64> {
    config.check(1)?;
    Ok(Table::of_pair(x.into(), y.into(), None)?.triple(0, 1).p_value(config, Progress::SILENT))
}

/// The mutual information of every two `variables` and its test, conditional on `given` if there is one.
///
/// The matrix is symmetric. Its diagonal is the most that the samples can show of each variable: for labels, their
/// entropy. No permutations skip the tests. `progress` is called with the share of the work that is done.
///
/// # Errors
/// As for [`dependence_test`].
pub fn dependence_matrix(
    variables: &[Samples],
    given: Option<Samples>,
    config: PermutationConfig,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Vec<Dependence>>> {
    Progress::track(progress, |progress| matrix(variables, given, None, config, progress))
}

/// The [`transfer_entropy`] from the variable of each row to that of each column, and its test. It is conditional on
/// `given[t - lag]` too, if there is one. The diagonal is zero, and the rest is as for [`dependence_matrix`].
///
/// # Errors
/// As for [`transfer_entropy`] and [`dependence_test`].
pub fn transfer_entropy_matrix(
    variables: &[Samples],
    given: Option<Samples>,
    lag: usize,
    config: PermutationConfig,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Vec<Dependence>>> {
    Progress::track(progress, |progress| matrix(variables, given, Some(lag), config, progress))
}

fn matrix(
    variables: &[Samples],
    given: Option<Samples>,
    lag: Option<usize>,
    config: PermutationConfig,
    progress: Progress,
) -> Result<Vec<Vec<Dependence>>> {
    config.check(0)?;
    let count = check::within("the number of variables", variables.len(), 2..=usize::from(u16::MAX))?;
    let table = Table::new(&Vec::from_iter(variables.iter().map(|&samples| ("a variable", samples))), given, lag)?;
    let all = (0..count).flat_map(|row| (0..count).map(move |column| (row, column)));
    let pairs: Vec<_> = all.filter(|(row, column)| row < column || (lag.is_some() && row > column)).collect();

    // The costs are in estimates of a pair of scalars.
    let is_tested = config.permutations > 0;
    let (estimate, test) = if given.is_some() || lag.is_some() { (4.0, 1.0) } else { (1.0, 0.6) };
    let [estimating, testing] = progress.part(1.0 / pairs.len() as f64).split([estimate, test * f64::from(is_tested)]);
    let mut matrix = vec![vec![Dependence::default(); count]; count];
    for batch in pairs.chunks((SAMPLES_AT_ONCE / variables[0].len()).max(1)) {
        let found = parallel::map(batch, |&(row, column)| {
            let triple = table.triple(row, column);
            let information = triple.information(estimating);
            Dependence { information, p_value: is_tested.then(|| triple.p_value(config, testing)) }
        });
        for (&(row, column), found) in batch.iter().zip(found) {
            matrix[row][column] = found;
            if lag.is_none() {
                matrix[column][row] = found;
            }
        }
    }
    for (index, variable) in table.sources.iter().enumerate() {
        let value = if lag.is_none() { information::ceiling(variable) } else { 0.0 };
        let p_value = if value > 0.0 { ((config.permutations + 1) as f64).recip() } else { 1.0 };
        let information = Information { value, caveat: None };
        matrix[index][index] = Dependence { information, p_value: is_tested.then_some(p_value) };
    }
    Ok(matrix)
}

/// Variables, each as its ranked columns that are not constant.
struct Table {
    sources: Vec<Vec<Ranked>>,
    /// With a lag: each variable that much later, and one sample before then.
    targets: Vec<[Vec<Ranked>; 2]>,
    given: Vec<Ranked>,
}

impl Table {
    fn of_pair(x: Samples, y: Samples, given: Option<Samples>) -> Result<Self> {
        Self::new(&[("x", x), ("y", y)], given, None)
    }

    fn new(variables: &[(&'static str, Samples)], given: Option<Samples>, lag: Option<usize>) -> Result<Self> {
        let length = variables[0].1.len();
        let read = |name: &'static str, samples: Samples| {
            let columns = columns::of(name, samples)?;
            check::length(name, samples.len(), length).map(|()| columns)
        };
        let mut dimensions: Vec<usize> = variables.iter().map(|(_, samples)| samples.dimension()).collect();
        dimensions.sort_unstable_by(|first, second| second.cmp(first));
        let past = if lag.is_some() { dimensions[0] } else { 0 };
        let dimension = dimensions[0] + dimensions[1] + past + given.map_or(0, |given| given.dimension());
        columns::check_enough("the input", length, dimension)?;
        let lag = lag.map_or(Ok(0), |lag| check::within("lag", lag, 1..=length - 1))?;
        columns::check_enough("the input, less the lag,", length - lag, dimension)?;

        let mut ranker = Ranker::new(length - lag);
        let mut ranked = |columns: &Columns, rows: Range<usize>| -> Vec<Ranked> {
            columns
                .iter()
                .map(|column| ranker.rank(&column[rows.clone()]))
                .filter(|column| column.levels() > 1)
                .collect()
        };
        let mut table = Self { sources: Vec::new(), targets: Vec::new(), given: Vec::new() };
        for &(name, samples) in variables {
            let columns = read(name, samples)?;
            table.sources.push(ranked(&columns, 0..length - lag));
            if lag > 0 {
                table.targets.push([ranked(&columns, lag..length), ranked(&columns, lag - 1..length - 1)]);
            }
        }
        if let Some(given) = given {
            table.given = ranked(&read("given", given)?, 0..length - lag);
        }
        Ok(table)
    }

    fn triple(&self, source: usize, target: usize) -> Triple<'_> {
        let (y, past) = self.targets.get(target).map_or((&self.sources[target], &[][..]), |[now, past]| (now, past));
        Triple {
            x: self.sources[source].iter().collect(),
            y: y.iter().collect(),
            z: past.iter().chain(&self.given).collect(),
        }
    }
}

/// The variables of `I(x; y | z)`.
struct Triple<'a> {
    x: Vec<&'a Ranked>,
    y: Vec<&'a Ranked>,
    z: Vec<&'a Ranked>,
}

impl Triple<'_> {
    fn information(&self, progress: Progress) -> Information {
        information::between(&self.x, &self.y, &self.z, progress)
    }

    fn p_value(&self, config: PermutationConfig, progress: Progress) -> f64 {
        independence_test::p_value(&self.x, &self.y, &self.z, config, progress)
    }
}
