//! The Parzen density estimate.

use crate::{
    Result, Samples, Width,
    sums::{Mass, far, rescaled_all},
};

/// The Parzen density of `samples` at each of `queries`.
///
/// The error is relative to the highest density nearby, so far from the samples a value may be zero: use
/// [`log_density`] there. Time is linear in both counts in one to three dimensions, and their product above.
///
/// # Errors
/// If the samples are empty, either input is not finite, their dimensions differ, or a density is too large for an `f64`.
pub fn density<'a, 'b>(
    samples: impl Into<Samples<'a>>,
    queries: impl Into<Samples<'b>>,
    width: Width,
) -> Result<Vec<f64>> {
    let (samples, queries) = (samples.into(), queries.into());
    density_of(&parzen_mass(samples, queries, width)?, queries)
}

/// The logarithm of the [`density`], which stays right however far a query lies from the samples.
///
/// # Errors
/// If the samples are empty, either input is not finite, or their dimensions differ.
pub fn log_density<'a, 'b>(
    samples: impl Into<Samples<'a>>,
    queries: impl Into<Samples<'b>>,
    width: Width,
) -> Result<Vec<f64>> {
    logarithms(samples.into(), queries.into(), width)
}

pub(crate) fn density_of(mass: &Mass, queries: Samples) -> Result<Vec<f64>> {
    queries.finite("queries")?.check_dimension("the dimension of the queries", mass.dimension())?;
    rescaled_all(mass.field(queries)?.at(queries), mass.ln_peak())
}

fn parzen_mass(samples: Samples, queries: Samples, width: Width) -> Result<Mass> {
    Ok(Mass::new(samples.checked("the input")?, width.parzen_kernel(&[samples, queries])))
}

fn logarithms(samples: Samples, queries: Samples, width: Width) -> Result<Vec<f64>> {
    let mass = parzen_mass(samples, queries, width)?;
    queries.finite("queries")?.check_dimension("the dimension of the queries", mass.dimension())?;
    let (mut values, resolved) = (mass.field(queries)?.at(queries), mass.least_resolved());
    let faint: Vec<usize> = (0..values.len()).filter(|&query| values[query] < resolved).collect();
    values.iter_mut().for_each(|value| *value = value.ln());
    if !faint.is_empty() {
        let mut points = crate::samples::Points::new(queries.dimension());
        faint.iter().for_each(|&query| points.push(&queries.slice(query..query + 1).coordinates(), 1.0));
        let exact = far::ln_field(samples, points.samples(), mass.kernel());
        faint.iter().zip(exact).for_each(|(&query, exact)| values[query] = exact);
    }
    let ln_peak = mass.ln_peak();
    values.iter_mut().for_each(|value| *value += ln_peak);
    Ok(values)
}
