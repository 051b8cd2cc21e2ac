//! The course of every fit: whiten, separate, and put the sources in their fixed scale, sign and order.

use crate::{
    Method, Model, Signals, Status,
    algebra::{Field, field_as_real, hermitian_covariance, nearest_unitary, scale_columns, scale_rows, unit_rows},
    gaussianity::has_two_gaussians,
    methods::{entropy, fastica, jade, picard},
    progress::Monitor,
    signals::Source,
    tiles::{Tiles, Working},
    whitening::{Moments, Whitening},
};
use itl_core::{Complex64, Error, Result, Sample, check};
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
    let status = qualified(status, &data, &unmixing);
    whitening.append(&unmixing)?;
    Ok(model(&standardized(whitening), status, monitor.iterations()))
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
    let status = qualified(found.status, &found.data, &found.unmixing);
    whitening.append(&(found.unmixing * found.whitening))?;
    if whitening.moments.limited {
        whitening.remeasure(source, GROSS_LIMIT)?;
    }
    Ok(model(&standardized(whitening), status, monitor.iterations()))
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

fn qualified<F: Field, W: Working>(status: Status, data: &Tiles<W>, unmixing: &DMatrix<F>) -> Status {
    let arbitrary = status == Status::Converged && has_two_gaussians(data, &field_as_real(unmixing), F::PARTS);
    if arbitrary { Status::Unidentifiable } else { status }
}

/// Gives the sources unit variance, puts the strongest in the recording first, and makes each one's largest mixing
/// coefficient positive.
pub fn standardized<F: Field>(mut map: Whitening<F>) -> Whitening<F> {
    let covariances = &map.forward * hermitian_covariance::<F>(&map.moments.covariance);
    let deviation = |source| map.forward.row(source).dotc(&covariances.row(source)).real().sqrt();
    let deviations: Vec<f64> = (0..map.size()).map(deviation).collect();
    map.forward = scale_rows(map.forward, |source| deviations[source].recip());
    map.backward = scale_columns(map.backward, |source| deviations[source]);

    let loadings = map.loadings();
    for (source, column) in loadings.column_iter().enumerate() {
        let largest = column.iter().max_by(|first, second| first.modulus().total_cmp(&second.modulus()));
        let phase = largest.filter(|value| value.modulus() > 0.0).map_or(F::one(), |value| value.signum());
        map.forward.row_mut(source).apply(|value| *value *= phase);
        map.backward.column_mut(source).apply(|value| *value *= phase.conjugate());
    }
    let mut order: Vec<usize> = (0..map.size()).collect();
    order.sort_by(|&first, &second| loadings.column(second).norm().total_cmp(&loadings.column(first).norm()));
    Whitening { forward: map.forward.select_rows(&order), backward: map.backward.select_columns(&order), ..map }
}

/// The map in the recording's own units.
pub fn model<F: Field>(map: &Whitening<F>, status: Status, iterations: usize) -> Model<Complex64> {
    let Moments { units, .. } = &map.moments;
    let mean = |channel: usize| {
        let part = |part| if part < F::PARTS { map.moments.recorded_mean(channel * F::PARTS + part) } else { 0.0 };
        Complex64::new(part(0), part(1))
    };
    Model::new(
        scale_columns(map.forward.map(F::to_complex), |channel| units.gains[channel]),
        scale_rows(map.backward.map(F::to_complex), |channel| units.gains[channel].recip()),
        (0..units.gains.len()).map(mean).collect(),
        map.rank,
        status,
        iterations,
    )
}

/// Fits a model whose outputs are uncorrelated and of unit variance, but not yet independent.
///
/// Its matrix is the symmetric root `Cov(x)^(-1/2)`, which keeps each output as near its channel as can be. Below full
/// rank the outputs are the principal components.
///
/// # Errors
/// As for [`Ica::fit`](crate::Ica::fit).
pub fn whiten<T: Sample>(recording: &Signals<T>) -> Result<Model<T>> {
    whitening_model(recording, T::IS_COMPLEX)?.convert()
}

fn whitening_model(source: &dyn Source, is_complex: bool) -> Result<Model<Complex64>> {
    Ok(if is_complex {
        model(&symmetric_whitening::<Complex64>(source)?, Status::Converged, 0)
    } else {
        model(&symmetric_whitening::<f64>(source)?, Status::Converged, 0)
    })
}

pub fn symmetric_whitening<F: Field>(source: &dyn Source) -> Result<Whitening<F>> {
    let mut whitening = Whitening::<F>::new(source, None)?;
    whitening.keep_strongest(whitening.rank)?;
    if whitening.forward.is_square() {
        // The loadings' columns are now the principal axes. QR gives them unit length however weak they are.
        let (mut axes, triangle) = whitening.loadings().qr().unpack();
        for (index, mut axis) in axes.column_iter_mut().enumerate() {
            axis *= if triangle[(index, index)].real() < 0.0 { -F::one() } else { F::one() };
        }
        whitening.append(&axes)?;
    }
    Ok(whitening)
}
