//! Finding the samples that fit no source.

use crate::{
    algebra::eigen,
    tiles::{TILE, Tile, Tiles, Weights, Working, pieces_of},
};
use itl_core::{Result, parallel, vectorized};
use nalgebra::DMatrix;

/// The samples that tell the usual size of each output.
const SIZE_SAMPLES: usize = 2 * TILE;
/// A value is extreme beyond this many times the size that nine in ten stay within: 3.3 deviations of a Gaussian.
const EXTREME: f64 = 2.0;
/// Bursts are too frequent for chance if they are more than one in this many of the extreme samples.
const EXTREMES_A_BURST: usize = 5;
/// Outliers dominate if there are fewer than this many other extreme samples for each broad one.
const EXTREMES_AN_OUTLIER: usize = 3;
/// Silence is looked for among so many samples, and is a frame that fills over one in `SILENCE_RARITY` of them.
const SILENCE_PROBES: usize = 128;
const SILENCE_RARITY: usize = 10;
/// One silent frame is kept for so many others.
const SOUND_A_SILENCE: usize = 20;

/// Samples that are extreme in several outputs. A heavy-tailed source is extreme in its own alone.
pub struct Outliers {
    /// In ascending order, and fewer than half of all.
    pub positions: Vec<usize>,
    /// The share of all samples that are extreme in most outputs.
    pub broad_share: f64,
    /// Whether they are so many that the extreme samples that remain are probably outliers too, lying along one source.
    pub dominate: bool,
    /// Whether real bursts fill several outputs too often for chance, so that the sources cannot all be independent.
    pub has_shared_bursts: bool,
}

impl Outliers {
    /// A real burst, such as a heartbeat, may fill several outputs too. But it lasts, and leaves other directions alone.
    pub fn find<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>) -> Result<Self> {
        let (extremes, size) = (count_extremes(data, unmixing), data.rows() as u16);
        let lasts = |at: usize| at > 0 && extremes[at - 1] > 0 && extremes.get(at + 1).is_some_and(|&next| next > 0);
        let is_broad = |at: usize| extremes[at] > 3 * size / 4;
        // Among many heavy-tailed sources, a few are extreme together by chance.
        let suspects = (0..extremes.len()).filter(|&at| extremes[at] >= (size / 4).max(2));
        let (bursts, mut positions): (Vec<usize>, Vec<usize>) = suspects.partition(|&at| lasts(at) && !is_broad(at));
        let are_real = leave_a_direction_alone(data, &bursts)?;
        let extreme = extremes.iter().filter(|&&count| count > 0).count();
        let has_shared_bursts = are_real && EXTREMES_A_BURST * bursts.len() > extreme;
        if !are_real {
            positions.extend(bursts);
            positions.sort_unstable();
        }
        if 2 * (positions.len() + data.rows()) >= data.samples() {
            positions.clear();
        }
        let broad = positions.iter().filter(|&&at| extremes[at] > size / 2).count();
        let dominate = EXTREMES_AN_OUTLIER * broad > extreme - positions.len();
        Ok(Self { positions, dominate, broad_share: broad as f64 / data.samples() as f64, has_shared_bursts })
    }
}

/// All but a few copies of a frame that fills much of the recording. Digital silence tells nothing of the mixing, and
/// its spike in every density would draw the kernels in until they saw nothing else.
pub fn surplus_silence<W: Working>(data: &Tiles<W>) -> Vec<usize> {
    let mut firsts: Vec<W> = data.thinned(SILENCE_PROBES).row(0).collect();
    firsts.sort_unstable_by(|one, other| one.as_f64().total_cmp(&other.as_f64()));
    let longest =
        firsts.chunk_by(W::eq).max_by_key(|run| run.len()).filter(|run| SILENCE_RARITY * run.len() > firsts.len());
    let Some(frame) = longest.and_then(|run| data.row(0).position(|value| value == run[0])) else { return Vec::new() };
    let is_copy = |&at: &usize| (0..data.rows()).all(|row| data.at(row, at) == data.at(row, frame));
    let copies: Vec<usize> = (0..data.samples()).filter(is_copy).collect();
    let kept = ((data.samples() - copies.len()) / SOUND_A_SILENCE).max(1);
    copies.into_iter().skip(kept).collect()
}

/// For each output, the size beyond which it is extreme. That is at least as if the bulk filled one kernel width.
fn extreme_sizes<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>) -> Vec<W> {
    let mut excerpt = data.thinned(SIZE_SAMPLES).into_owned();
    excerpt.transform(unmixing);
    (0..data.rows()).map(|row| W::of(EXTREME * excerpt.size_quantile(row, 0.9).max(1.0))).collect()
}

/// For each sample, in how many outputs it is extreme.
fn count_extremes<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>) -> Vec<u16> {
    let (size, weights) = (data.rows(), Weights::new(unmixing));
    let limits = extreme_sizes(data, unmixing);
    let mut counts = vec![[0u16; TILE]; data.0.len()];
    parallel::map(pieces_of(&mut counts, size), |(piece, counts)| {
        let mut outputs = Tile::zeros(size, 0);
        for (tile, extremes) in data.0[piece].iter().zip(counts) {
            W::multiply(&weights, tile, &mut outputs);
            for (row, &limit) in outputs.rows.iter().zip(&limits) {
                vectorized!(_ => for (count, value) in extremes.iter_mut().zip(row.iter()) {
                    *count += u16::from(value.abs() > limit);
                });
            }
        }
    });
    let mut counts = counts.into_flattened();
    counts.truncate(data.samples());
    counts
}

/// Whether these samples are, in some direction, no more extreme than ordinary ones.
fn leave_a_direction_alone<W: Working>(data: &Tiles<W>, positions: &[usize]) -> Result<bool> {
    let (size, count) = (data.rows(), positions.len());
    if count <= 2 * size {
        return Ok(false);
    }
    // Few samples understate the least variance by this factor (Marchenko and Pastur).
    let shrinkage = (1.0 - (size as f64 / count as f64).sqrt()).powi(2);
    Ok(eigen(data.select(positions).second_moments())?.0.min() < EXTREME.powi(2) * shrinkage)
}
