//! The course of every fit: whiten, separate, and put the sources in their fixed scale, sign and order.

use crate::{
    Method, Model, Status,
    algebra::{Field, field_as_real, nearest_unitary, unit_rows},
    gaussianity::gaussian_outputs,
    methods::{entropy, fastica, jade, picard},
    model::{Outcome, separation_model},
    progress::Monitor,
    signals::Recording,
    tiles::{Tiles, Working},
    view::{Drifts, View},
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
    pub recording: &'a dyn Recording,
    /// The most samples to learn from.
    pub most_samples: usize,
    pub method: Method,
    pub components: Option<usize>,
    pub tolerance: f64,
    pub start: Option<DMatrix<Complex64>>,
}

impl Request<'_> {
    fn view(&self, drifts: Drifts) -> View<'_> {
        // Deflation finds its sources in an order that follows its start, and so the channels, as scikit-learn's does.
        let deflates = matches!(self.method, Method::FastIca(config) if config.deflation);
        let view = View::new(self.recording);
        if deflates { view } else { view.sorted() }.high_passed(drifts).thinned(self.most_samples)
    }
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
    match (request.method, request.recording.parts() == 2) {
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
    let view = request.view(Drifts::Keep);
    let mut whitening = Whitening::<F>::new(&view, None)?;
    let has_balanced_units =
        reduced_size(request, &whitening)?.map_or(Ok(false), |count| reduce(&mut whitening, count))?;
    let data = whitening.apply(&view, None);
    let (unmixing, status) = separate(&data, white_start(request, &view, &whitening)?, monitor)?;
    let gaussians = gaussian_outputs(&data, &field_as_real(&unmixing), F::PARTS);
    whitening.append(&unmixing)?;
    let outcome = Outcome { status, iterations: monitor.iterations(), gaussians, has_balanced_units };
    separation_model(whitening, &view, None, outcome)
}

fn fit_robustly<W: Working>(request: &Request, monitor: &mut Monitor) -> Result<Model<Complex64>> {
    let view = request.view(Drifts::RemoveIfStrong);
    let (mut whitening, mut has_balanced_units) = (Whitening::<f64>::new(&view, Some(FIRST_LIMIT))?, false);
    if let Some(count) = reduced_size(request, &whitening)? {
        // The principal components must be those of the bulk, not of the outliers.
        whitening.append(&entropy::robust_whitening(whitening.apply::<W>(&view, Some(GROSS_LIMIT)))?)?;
        has_balanced_units = reduce(&mut whitening, count)?;
    }
    let (data, start) = (whitening.apply::<W>(&view, Some(GROSS_LIMIT)), white_start(request, &view, &whitening)?);
    let found = entropy::separate(data, start, &whitening.backward, request.tolerance, monitor)?;
    let gaussians = gaussian_outputs(&found.data, &found.unmixing, 1);
    whitening.append(&(&found.unmixing * found.whitening))?;
    if view.corner().is_some() {
        // The sources' shares are those of what the fit saw. An amplifier's first second can outweigh all the rest.
        whitening.assume_covariance(&(&found.unmixing * found.data.covariance() * found.unmixing.transpose()));
    } else if whitening.moments.limited {
        whitening.remeasure(&view, Some(GROSS_LIMIT))?;
    }
    let outcome = Outcome { status: found.status, iterations: monitor.iterations(), gaussians, has_balanced_units };
    separation_model(whitening, &view, Some(GROSS_LIMIT), outcome)
}

/// Keeps `count` principal components, and says whether channels in other units had to be brought to one level first.
fn reduce<F: Field>(whitening: &mut Whitening<F>, count: usize) -> Result<bool> {
    let balanced = whitening.balanced_loadings();
    whitening.keep_strongest(count, balanced.as_ref().unwrap_or(&whitening.loadings()))?;
    Ok(balanced.is_some())
}

/// The number of components asked for, if it is below the rank.
fn reduced_size<F: Field>(request: &Request, whitening: &Whitening<F>) -> Result<Option<usize>> {
    let (Some(count), rank) = (request.components, whitening.rank) else { return Ok(None) };
    let allowed = format!("from 1 to {rank}, the rank of the recording");
    check::that("the number of components", count, (1..=rank).contains(&count), &allowed)?;
    Ok((count < rank).then_some(count))
}

/// The start as it acts on the white signals, with rows of length one.
fn white_start<F: Field>(request: &Request, view: &View, whitening: &Whitening<F>) -> Result<Option<DMatrix<F>>> {
    let Some(start) = &request.start else { return Ok(None) };
    let start = unit_rows(start.select_columns(&view.order).map(F::nearest) * whitening.loadings());
    nearest_unitary(&start).map_err(|_| Error::unsolvable("the rows of the start must give independent signals"))?;
    Ok(Some(start))
}
