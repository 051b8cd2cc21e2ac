//! The course of every fit: whiten, separate, and put the sources in their fixed scale, sign and order.

use crate::{
    Method, Model, Status,
    algebra::{Field, field_as_real, nearest_unitary, unit_rows},
    gaussianity::gaussian_outputs,
    methods::{entropy, fastica, jade, picard},
    model::separation_model,
    progress::Monitor,
    signals::Source,
    tiles::{Tiles, Working},
    whitening::Whitening,
};
use itl_core::{Complex64, Error, Result, check};
use nalgebra::DMatrix;

/// How many typical deviations out a sample may lie before the default's first whitening weighs it down. Further out,
/// outliers would hide the weaker directions from the rank.
const FIRST_LIMIT: f64 = 100.0;
/// The same for the samples that the default separates, and for the variance of its sources.
const GROSS_LIMIT: f64 = 1e6;

/// The least tolerance that passes in single precision reach.
const SINGLE_PRECISION_TOLERANCE: f64 = 1e-7;

/// A fit to be made, whatever the sample type.
pub struct Request<'a> {
    pub source: &'a dyn Source,
    pub is_complex: bool,
    pub method: Method,
    pub components: Option<usize>,
    pub tolerance: f64,
    pub start: Option<DMatrix<Complex64>>,
}

pub fn fit(request: &Request, monitor: &mut Monitor) -> Result<Model<Complex64>> {
    if request.tolerance < SINGLE_PRECISION_TOLERANCE {
        fit_in::<f64>(request, monitor)
    } else {
        fit_in::<f32>(request, monitor)
    }
}

fn fit_in<W: Working>(request: &Request, monitor: &mut Monitor) -> Result<Model<Complex64>> {
    let tolerance = request.tolerance;
    match (request.method, request.is_complex) {
        (Method::Entropy, false) => fit_robustly::<W>(request, monitor),
        (Method::FastIca(config), false) => fit_plainly::<f64, W>(request, monitor, &|data, start, monitor| {
            fastica::separate(data, start, config, tolerance, monitor)
        }),
        (Method::Picard(config), false) => fit_plainly::<f64, W>(request, monitor, &|data, start, monitor| {
            picard::separate(data, start, config, tolerance, monitor)
        }),
        (Method::Jade, false) => fit_plainly::<f64, W>(request, monitor, &|data, start, monitor| {
            jade::separate(data, start, tolerance, monitor)
        }),
        (Method::Jade, true) => fit_plainly::<Complex64, W>(request, monitor, &|data, start, monitor| {
            jade::separate(data, start, tolerance, monitor)
        }),
        (_, true) => Err(Error::unsolvable("this method takes real signals only; JADE separates complex ones")),
    }
}

/// A method: from white signals, and perhaps a start, to their unmixing matrix.
type Separator<'a, F, W> = dyn Fn(&Tiles<W>, Option<DMatrix<F>>, &mut Monitor) -> Result<(DMatrix<F>, Status)> + 'a;

fn fit_plainly<F: Field, W: Working>(
    request: &Request,
    monitor: &mut Monitor,
    separate: &Separator<F, W>,
) -> Result<Model<Complex64>> {
    let mut whitening = Whitening::<F>::new(request.source, None)?;
    if let Some(count) = reduced_size(request, &whitening)? {
        whitening.keep_strongest(count)?;
    }
    let data = whitening.apply(request.source, None);
    let (unmixing, status) = separate(&data, white_start(request, &whitening)?, monitor)?;
    let gaussians = gaussian_outputs(&data, &field_as_real(&unmixing), F::PARTS);
    whitening.append(&unmixing)?;
    Ok(separation_model(whitening, status, monitor.iterations(), &gaussians))
}

fn fit_robustly<W: Working>(request: &Request, monitor: &mut Monitor) -> Result<Model<Complex64>> {
    let source = request.source;
    let mut whitening = Whitening::<f64>::new(source, Some(FIRST_LIMIT))?;
    if let Some(count) = reduced_size(request, &whitening)? {
        // The principal components must be those of the bulk, not of the outliers.
        whitening.append(&entropy::robust_whitening(whitening.apply::<W>(source, Some(GROSS_LIMIT)))?)?;
        whitening.keep_strongest(count)?;
    }
    let (data, start) = (whitening.apply::<W>(source, Some(GROSS_LIMIT)), white_start(request, &whitening)?);
    let found = entropy::separate(data, start, request.tolerance, monitor)?;
    let gaussians = gaussian_outputs(&found.data, &found.unmixing, 1);
    whitening.append(&(found.unmixing * found.whitening))?;
    if whitening.moments.limited {
        whitening.remeasure(source, GROSS_LIMIT)?;
    }
    Ok(separation_model(whitening, found.status, monitor.iterations(), &gaussians))
}

/// The number of components asked for, if it is below the rank.
fn reduced_size<F: Field>(request: &Request, whitening: &Whitening<F>) -> Result<Option<usize>> {
    let (count, rank) = (request.components.unwrap_or(whitening.rank), whitening.rank);
    let allowed = format!("from 1 to {rank}, the rank of the recording");
    check::that("the number of components", count, (1..=rank).contains(&count), &allowed)?;
    Ok((count < rank).then_some(count))
}

/// The start as it acts on the white signals, with rows of length one.
fn white_start<F: Field>(request: &Request, whitening: &Whitening<F>) -> Result<Option<DMatrix<F>>> {
    let Some(start) = &request.start else { return Ok(None) };
    let start = unit_rows(start.map(F::nearest) * whitening.loadings());
    nearest_unitary(&start).map_err(|_| Error::unsolvable("the rows of the start must give independent signals"))?;
    Ok(Some(start))
}
