//! What the tests share.

use itl_bss::{Contrast, DMatrix, FastIcaConfig, Ica, Method, Model, PicardConfig, Sample, Signals, amari_index};
use itl_sim::{Density, Source, TrialRng, mixing, trial_rng};

pub type Channels = Vec<Vec<f64>>;

pub const fn fast_ica(contrast: Contrast, deflation: bool) -> Method {
    Method::FastIca(FastIcaConfig { contrast, deflation })
}

pub const fn picard(orthogonal: bool, extended: bool) -> Method {
    Method::Picard(PicardConfig { orthogonal, extended })
}

/// One setting for each path through the code.
pub const METHODS: [Method; 6] = [
    Method::Entropy,
    fast_ica(Contrast::LogCosh, false),
    fast_ica(Contrast::Exp, true),
    picard(true, true),
    picard(false, false),
    Method::Jade,
];

pub fn ica(method: Method) -> Ica {
    Ica { method, ..Default::default() }
}

pub fn signals<T: Sample>(channels: &[Vec<T>]) -> Signals<'_, T> {
    Signals::from_channels(channels).unwrap()
}

pub fn fit<T: Sample>(method: Method, channels: &[Vec<T>]) -> Model<T> {
    ica(method).fit(&signals(channels)).unwrap()
}

pub fn draw(mut source: impl Source, count: usize, samples: usize, rng: &mut TrialRng) -> Channels {
    (0..count).map(|_| source.draw(samples, rng).unwrap()).collect()
}

/// A random matrix, and the mixtures that it makes.
pub fn mixed<T: Sample>(sources: &[Vec<T>], rng: &mut TrialRng) -> (DMatrix<T>, Vec<Vec<T>>) {
    let matrix = mixing::random(sources.len(), rng).unwrap();
    let channels = mixing::mix(&matrix, sources).unwrap();
    (matrix, channels)
}

pub fn three_by_three() -> DMatrix<f64> {
    DMatrix::from_row_slice(3, 3, &[1.0, 0.6, 0.4, 0.5, 1.0, 0.7, 0.3, 0.8, 1.0])
}

/// 2000 samples of three Laplace sources, mixed by [`three_by_three`].
pub fn three_channels() -> Channels {
    mixing::mix(&three_by_three(), &draw(Density::LAPLACE, 3, 2000, &mut trial_rng(7, 0))).unwrap()
}

/// 100 times the Amari index.
pub fn error<T: Sample>(model: &Model<T>, matrix: &DMatrix<T>) -> f64 {
    100.0 * amari_index(model.unmixing(), matrix).unwrap()
}

/// The largest difference between two sets of signals.
pub fn gap(first: &Signals<f64>, second: &Signals<f64>) -> f64 {
    (first.to_rows() - second.to_rows()).amax()
}
