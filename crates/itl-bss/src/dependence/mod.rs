//! The dependence that remains between separated sources.

mod excerpt;

use crate::{
    Signals,
    algebra::{pairs, quantile},
    signals::{Recording, part_of, parts},
};
use excerpt::{Excerpt, Parts, TREND, kept_bins};
use itl_core::{
    Complex32, Result, Sample,
    dsp::{Fft, dot},
    parallel, vectorized,
};
use std::ops::Range;

/// The stretches of the recording whose disagreement shows what chance can do, whatever the sources' spectra.
const BLOCKS: usize = 32;
/// The most samples in a block, and in one Fourier transform.
const LONGEST: usize = 4096;
/// Only the strongest sources are looked at, and only so many values of them all.
const MOST_SOURCES: usize = 64;
const MOST_VALUES: usize = 1 << 19;
/// The correlation from which on sources are not apart.
const LIMIT: f64 = 0.1;

/// The links between sources that chance does not explain.
///
/// Independent sources are uncorrelated at every lag and in every frequency bin, and so are their magnitudes. A delay in
/// the mixing leaves a correlation at some lag, and a room a coherence in all bins; a source that fills two
/// outputs leaves a correlation between their magnitudes. Lags reach to 1024 samples, or a quarter of a shorter
/// recording. Under 128 samples nothing can be shown. The first 64 sources are looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// The size of the strongest correlation or coherence, from 0 to 1. It is 0 if none stands out from chance.
    pub correlation: f64,
    /// The two sources that have it.
    pub sources: (usize, usize),
    /// By how many samples the second source follows the first. It is 0 for a link between the magnitudes.
    pub lag: isize,
    /// The size that three pairs of sources in four reach.
    pub typical: f64,
    /// What good sources of this kind may have beyond the usual limit.
    pub(crate) allowance: f64,
}

impl Dependence {
    /// Whether the model fails to explain the recording: three pairs in four have a link above 0.1, or above 0.3 for the
    /// talkers of a room, whose echoes no filter wholly parts.
    ///
    /// A few linked pairs are no failure. A heart or an eye has several directions, and so fills several sources.
    pub fn remains(&self) -> bool {
        self.typical > LIMIT + self.allowance
    }
}

/// Makes these samples of the outputs.
type Transform<'a, T> = dyn Fn(Range<usize>) -> Result<Signals<'static, T>> + 'a;

/// The dependence between the outputs of a model, in blocks from all over what `recording` keeps.
pub(crate) fn of_outputs<T: Sample>(recording: &Signals<T>, transform: &Transform<T>) -> Result<Dependence> {
    recording.check()?;
    let (kept, count) = (recording.kept(), transform(0..0)?.channels().min(MOST_SOURCES));
    let stride = kept.samples() / BLOCKS;
    let block = stride.min(LONGEST).min(MOST_VALUES / BLOCKS / count);
    if block < 4 {
        return Ok(Dependence::default());
    }
    // Filters that are long beside a block do better to run through once.
    let whole = (recording.samples() <= 2 * BLOCKS * block).then(|| transform(0..recording.samples())).transpose()?;
    let mut values = vec![vec![Vec::new(); parts::<T>()]; count];
    for piece in (0..BLOCKS).flat_map(|index| kept.pieces(index * stride..index * stride + block)) {
        let outputs = whole.as_ref().map_or_else(|| transform(piece.clone()), |whole| whole.stretch(piece.clone()))?;
        for (source, parts) in values.iter_mut().enumerate() {
            let output = outputs.channel(source)?;
            for (part, values) in parts.iter_mut().enumerate() {
                values.extend(output.iter().map(|&sample| part_of(sample, part) as f32));
            }
        }
    }
    Ok(strongest(values, block))
}

fn strongest(sources: Vec<Parts>, block: usize) -> Dependence {
    let (count, length) = (sources.len(), (BLOCKS * block).next_power_of_two().min(LONGEST));
    let fft = Fft::new(length);
    let excerpts = parallel::map(sources, |values| {
        let excerpt = Excerpt::new(values, block, fft.clone());
        ((excerpt.values.len() == 1).then(|| excerpt.phases()), excerpt)
    });
    let links = parallel::map(pairs(count), |sources| {
        let ((first_phases, first), (second_phases, second)) = (&excerpts[sources.0], &excerpts[sources.1]);
        let lag = best_lag(first, second, fft.clone());
        let link = |blocks: &[Complex32], lag, lags: usize| {
            let correlation = significant_size(blocks, lags * count * (count - 1) / 2);
            Dependence { correlation, sources, lag, ..Dependence::default() }
        };
        let lagged = link(&correlations(&first.values, &second.values, lag), lag, length / 2);
        // Envelopes that happen to agree in a block also do so a little later. A shared waveform does not, so the
        // difference shows it where chance would hide it.
        let [now, later] =
            [0, TREND.min(block)].map(|lag| correlations(&first.magnitudes, &second.magnitudes, lag as isize));
        let shared = Vec::from_iter(now.iter().zip(&later).map(|(now, later)| now - later));
        let phases = first_phases.as_ref().zip(second_phases.as_ref());
        let correlation = phases.map_or(0.0, |(first, second)| coherence(first, second, kept_bins(length, 1)));
        [lagged, link(&now, 0, 1), link(&shared, 0, 1), Dependence { correlation, ..lagged }]
    });
    let stronger = |best: Dependence, link: Dependence| if link.correlation > best.correlation { link } else { best };
    let links: Vec<Dependence> =
        links.into_iter().map(|links| links.into_iter().fold(Dependence::default(), stronger)).collect();
    let mut sizes: Vec<f64> = links.iter().map(|link| link.correlation).collect();
    let typical = if sizes.is_empty() { 0.0 } else { quantile(&mut sizes, 0.25) };
    Dependence { typical, ..links.into_iter().fold(Dependence::default(), stronger) }
}

/// For each of the `bins`, the sums over the frames of two `terms` of `conj(first) second`.
#[inline(always)]
fn sum_products(spectra: [&[Vec<f32>; 2]; 2], bins: usize, terms: impl Fn(Complex32) -> [f32; 2]) -> [Vec<f32>; 2] {
    let [mut one, mut other] = [vec![0.0; bins], vec![0.0; bins]];
    vectorized!(_ => for start in (0..spectra[0][0].len()).step_by(bins) {
        let [first, second] = spectra.map(|[re, im]| re[start..start + bins].iter().zip(&im[start..start + bins]));
        for ((one, other), (first, second)) in one.iter_mut().zip(&mut other).zip(first.zip(second)) {
            let terms = terms(Complex32::new(*first.0, -first.1) * Complex32::new(*second.0, *second.1));
            (*one, *other) = (*one + terms[0], *other + terms[1]);
        }
    });
    [one, other]
}

/// The root mean square, over the bins, of the mean sine of the difference of the phases. It is zero if chance could
/// explain it. The cosine is left out: sensor noise reaches all outputs in phase, however well they are separated.
fn coherence(first: &[Vec<f32>; 2], second: &[Vec<f32>; 2], bins: usize) -> f64 {
    let [sums, squares] = sum_products([first, second], bins, |product| [product.im, product.im * product.im]);
    // Only the products of different frames count, which by chance are as often negative as positive.
    let (frames, whole) = ((first[0].len() / bins) as f32, bins - 2);
    let terms = (frames * (frames - 1.0)).max(1.0) * whole as f32;
    let square = (dot(&sums[..whole], &sums) - squares[..whole].iter().sum::<f32>()) / terms;
    // Five standard errors. Of the bins under a window, about half are independent.
    if square > 5.0 / terms.sqrt() { square.sqrt().min(1.0).into() } else { 0.0 }
}

fn best_lag(first: &Excerpt, second: &Excerpt, mut fft: Fft<f32>) -> isize {
    let (length, bins) = (fft.len(), kept_bins(fft.len(), first.values.len()));
    let [re, im] = sum_products([&first.spectra, &second.spectra], bins, |product| [product.re, product.im]);
    let kept = re.iter().zip(&im).map(|(&re, &im)| Complex32::new(re, im));
    let mut sums = Vec::from_iter(kept.clone().chain(kept.skip(1).take(length - bins).rev().map(|sum| sum.conj())));
    fft.inverse(&mut sums);
    let reach = length.min(first.values[0].len()) / 4;
    let sizes = sums[length - reach..].iter().chain(&sums[..=reach]).map(Complex32::norm_sqr);
    let best = sizes.enumerate().fold((0, 0.0), |best, next| if next.1 >= best.1 { next } else { best });
    best.0 as isize - reach as isize
}

/// The correlation in each block, with `second` taken `lag` samples later.
fn correlations(first: &Parts, second: &Parts, lag: isize) -> Vec<Complex32> {
    let (block, starts) = (first[0].len() / BLOCKS, [(-lag).max(0) as usize, lag.max(0) as usize]);
    let product = |index: usize| {
        let of = |one: usize, other: usize| {
            dot(&first[one][starts[0] + index * block..][..block], &second[other][starts[1] + index * block..])
        };
        if first.len() == 1 { of(0, 0).into() } else { Complex32::new(of(0, 0) + of(1, 1), of(0, 1) - of(1, 0)) }
    };
    (0..(first[0].len() - lag.unsigned_abs()) / block).map(product).collect()
}

/// The size of the mean of the `blocks`, or zero if they do not agree on it better than the best of so many `tries`
/// would by chance.
fn significant_size(blocks: &[Complex32], tries: usize) -> f64 {
    // A Gaussian tail of one in a thousand, widened since the standard error is itself an estimate.
    let significant = 1.1 * (2.0 * (1000.0 * tries as f32).ln()).sqrt();
    let count = blocks.len() as f32;
    let mean = blocks.iter().sum::<Complex32>() / count;
    let error = (blocks.iter().map(|block| (block - mean).norm_sqr()).sum::<f32>() / (count * (count - 1.0))).sqrt();
    if mean.norm() > significant * error { mean.norm().min(1.0).into() } else { 0.0 }
}
