use crate::{
    Method, Model, Progress, Signals,
    fit::{Request, fit},
    progress::{Monitor, Observer},
    signals::Recording,
    whitening::check_shape,
};
use itl_core::{Complex64, Result, Sample, check};
use nalgebra::DMatrix;
use std::ops::ControlFlow;

/// Independent component analysis: finds the matrix that turns mixed channels back into independent sources.
///
/// The default needs no setting. Every method is deterministic, on any number of threads.
///
/// ```
/// use itl_bss::{Ica, Method, Signals};
///
/// let saw = |t: usize| (t % 37) as f64;
/// let tone = |t: usize| 10.0 * (0.3 * t as f64).sin();
/// let frames: Vec<f64> = (0..2000).flat_map(|t| [saw(t) + 0.6 * tone(t), 0.5 * saw(t) + tone(t)]).collect();
/// let recording = Signals::from_interleaved(&frames, 2)?;
///
/// let model = Ica { method: Method::Jade, ..Default::default() }.fit(&recording)?;
/// assert!(model.converged());
/// # Ok::<(), itl_bss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Ica {
    /// The algorithm.
    pub method: Method,
    /// How many sources to find, within the strongest principal components. By default, the rank of the recording.
    pub components: Option<usize>,
    /// The most iterations, of all stages together. By default 1000.
    pub max_iterations: Option<usize>,
    /// When to stop. Each [`Method`] says what it bounds, and gives its default.
    ///
    /// The covariance and all sums are in double precision. The passes over the white signals are in single precision,
    /// whose error is far below that of any sample, unless the tolerance is under 1e-7.
    pub tolerance: Option<f64>,
}

impl Ica {
    /// Fits a model to `recording`, which needs more samples than channels, and at most 1024 channels.
    ///
    /// # Errors
    /// If a setting is out of range, a sample is not finite, all channels are constant, the rank is below
    /// [`components`](Self::components), or the samples are complex and the method is not [`Method::Jade`].
    /// A fit that does not converge is no error: see [`Model::status`].
    pub fn fit<T: Sample>(&self, recording: &Signals<T>) -> Result<Model<T>> {
        self.fit_observed(recording, None, |_| ControlFlow::Continue(()))
    }

    /// Fits from a warm start: an unmixing matrix of sources by channels, such as an earlier model's.
    pub fn fit_from<T: Sample>(&self, recording: &Signals<T>, start: &DMatrix<T>) -> Result<Model<T>> {
        self.fit_observed(recording, Some(start), |_| ControlFlow::Continue(()))
    }

    /// Fits, from `start` if there is one, and calls `observer` after each iteration. If that breaks, the fit returns
    /// the model as it stands.
    pub fn fit_observed<T: Sample>(
        &self,
        recording: &Signals<T>,
        start: Option<&DMatrix<T>>,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Model<T>> {
        self.fit_some(recording, start.map(|start| start.map(T::convert)), usize::MAX, &mut observer)?.convert()
    }

    /// Fits to at most `most_samples` of the recording.
    pub(crate) fn fit_some(
        &self,
        recording: &dyn Recording,
        start: Option<DMatrix<Complex64>>,
        most_samples: usize,
        observer: &mut Observer,
    ) -> Result<Model<Complex64>> {
        let channels = recording.shape().0 / recording.parts();
        let limit = self.max_iterations.unwrap_or(1000);
        check::that("max_iterations", limit, limit > 0, "at least 1")?;
        let tolerance = self.tolerance.unwrap_or(match self.method {
            Method::Entropy => 0.02,
            Method::FastIca(_) => 1e-4,
            Method::Picard(_) => 1e-7,
            Method::Jade => 1e-5,
        });
        let mut components = self.components;
        if let Some(start) = &start {
            check::length("a row of the start", start.ncols(), channels)?;
            check::length("a column of the start", start.nrows(), *components.get_or_insert(start.nrows()))?;
            check::all_finite("the start", start.as_slice())?;
        }
        let tolerance = check::positive("tolerance", tolerance)?;
        check_shape(channels, recording.kept().samples())?;
        let request = Request { recording, most_samples, method: self.method, components, tolerance, start };
        fit(&request, &mut Monitor::new(limit, observer))
    }
}
