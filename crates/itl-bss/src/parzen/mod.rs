//! The Shannon entropy of a Parzen estimate of unit kernel width, and its derivative in each sample, in linear time.
//!
//! A quadratic spline spreads each sample over three bins half a unit apart, and a binomial filter smooths the bins.

mod histogram;

pub use histogram::{Histogram, Scratch};

use crate::tiles::{Row, TILE, Tile, Tiles, Weights, Working};
use histogram::{Place, REACH, place};
use itl_core::dsp::simd::{MOST_LANES, Select, Simd, SimdBase, SimdFloat, Vector, constant, ln, load, store};
use itl_core::{parallel, vectorized};
use nalgebra::DMatrix;
use std::f64::consts::{E, LN_2, TAU};

/// The entropy of one sample's bins.
const LONE_ENTROPY: f64 = 2.142127208263194;
/// The binomial coefficients of order 16, which sum to 65536.
const SMOOTHING: [f64; 17] =
    [1., 16., 120., 560., 1820., 4368., 8008., 11440., 12870., 11440., 8008., 4368., 1820., 560., 120., 16., 1.];
const MARGIN: usize = SMOOTHING.len() - 1;
/// That of the binomial filter and of the spline, in square bins.
const KERNEL_VARIANCE: f64 = MARGIN as f64 / 4.0 + 0.25;

/// The smoothed probability of each bin.
pub struct Density {
    /// The lowest bin with a sample. The probabilities start `1 + MARGIN / 2` bins below it.
    first: usize,
    probabilities: Vec<f64>,
    /// Minus the logarithms of the probabilities.
    surprises: Vec<f64>,
    entropy: f64,
    has_samples_beyond_reach: bool,
}

impl Density {
    /// The density of `samples` samples, which `parts` hold between them.
    pub fn new<'a, W: Working>(parts: impl Iterator<Item = &'a Histogram<W>> + Clone, samples: usize) -> Self {
        let core = parts
            .clone()
            .fold(REACH..REACH, |core, part| core.start.min(part.first)..core.end.max(part.first + part.bins.len()));
        let mut sums = vec![[0.0; 4]; core.len()];
        for part in parts.clone() {
            for (sums, [one, other]) in sums[part.first - core.start..].iter_mut().zip(&part.bins) {
                *sums = std::array::from_fn(|power| sums[power] + (one[power] + other[power]).as_f64());
            }
        }
        let strays = parts.flat_map(|part| &part.strays).map(|&(bin, powers)| (bin, powers.map(W::as_f64)));
        let (first, end) =
            strays.clone().fold((core.start, core.end), |(first, end), (bin, _)| (first.min(bin), end.max(bin + 1)));

        let len = (end - first + 2 + MARGIN).next_multiple_of(MOST_LANES);
        let (mut weights, mut within_reach) = (vec![0.0; len + MARGIN], 0.0);
        core.zip(sums).chain(strays).for_each(|(bin, [count, offsets, squares, _])| {
            let (sides, near) = (count / 8.0 + squares / 2.0, &mut weights[MARGIN + bin - first..][..3]);
            near[0] += sides - offsets / 2.0;
            near[1] += count - 2.0 * sides;
            near[2] += sides + offsets / 2.0;
            within_reach += count;
        });
        let (samples, mut surprises) = (samples as f64, vec![0.0; len]);
        let probabilities = smoothed(&weights, samples.recip());
        let binned = vectorized!(simd => write_surprises(simd, &probabilities, &mut surprises));
        let entropy = binned - LN_2 + (1.0 - within_reach / samples) * (samples.ln() + LONE_ENTROPY);
        Self { first, probabilities, surprises, entropy, has_samples_beyond_reach: within_reach < samples }
    }

    /// The densities of the outputs of `unmixing`.
    pub fn of_outputs<W: Working>(data: &Tiles<W>, unmixing: &DMatrix<f64>) -> Vec<Self> {
        let (weights, count) = (Weights::new(unmixing), unmixing.nrows());
        let parts = data.map(|tiles| {
            let (mut outputs, mut scratch) = (Tile::zeros(count, 0), Scratch::new());
            let mut histograms = vec![Histogram::new(); count];
            for tile in tiles {
                W::multiply(&weights, tile, &mut outputs);
                for (histogram, row) in histograms.iter_mut().zip(&outputs.rows) {
                    histogram.add(row, tile.len, &mut scratch);
                }
            }
            histograms
        });
        let density = |output: usize| Self::new(parts.iter().map(|part| &part[output]), data.samples());
        // What was too little work to share out is still so.
        if parts.len() > 1 { parallel::map(0..count, density) } else { (0..count).map(density).collect() }
    }

    /// The differential entropy in nats.
    pub fn entropy(&self) -> f64 {
        self.entropy
    }

    /// The Fisher information of the location times the kernel's variance: how fast the entropy rises with the
    /// logarithm of the kernel's width (de Bruijn's identity).
    pub fn information(&self) -> f64 {
        let steps = self.probabilities.windows(2).zip(self.surprises.windows(2));
        let products = steps.map(|(shares, surprises)| (shares[1] - shares[0]) * (surprises[0] - surprises[1]));
        KERNEL_VARIANCE * products.map(|product| product.max(0.0)).sum::<f64>()
    }

    /// The variance, the kernel's included.
    pub fn variance(&self) -> f64 {
        let moments = self.probabilities.iter().zip(0_u32..).fold([0.0; 2], |[mean, square], (share, bin)| {
            let value = f64::from(bin) / 2.0;
            [mean + share * value, square + share * value * value]
        });
        if self.has_samples_beyond_reach { f64::INFINITY } else { moments[1] - moments[0].powi(2) }
    }

    /// How far the entropy falls short of a Gaussian's of the same variance.
    pub fn negentropy(&self) -> f64 {
        (TAU * E * self.variance()).ln() / 2.0 - self.entropy()
    }

    pub fn scores<W: Working>(&self) -> Scores<W> {
        let cost = smoothed(&self.surprises, 1.0);
        let mut lines = vec![[W::ZERO; 2]; cost.len() - 2];
        vectorized!(_ => for (line, ((before, own), after)) in lines.iter_mut().zip(cost.iter().zip(&cost[1..]).zip(&cost[2..])) {
            *line = [W::of(after - before), W::of(2.0 * (before - 2.0 * own + after))];
        });
        Scores { first: self.first, lines }
    }
}

/// The filtered values, times `gain`, wherever the filter lies wholly inside them. They fill whole vectors.
fn smoothed(values: &[f64], gain: f64) -> Vec<f64> {
    let mut sums = vec![0.0; values.len() - MARGIN];
    vectorized!(simd => smooth(simd, values, gain, &mut sums));
    sums
}

#[inline(always)]
fn smooth<S: Simd>(simd: S, values: &[f64], gain: f64, sums: &mut [f64]) {
    let (lanes, gain) = (Vector::<f64, S>::LEN, gain / SMOOTHING.iter().sum::<f64>());
    for at in (0..sums.len()).step_by(lanes) {
        let (near, mut sum) = (&values[at..at + MARGIN + lanes], constant::<S, Vector<f64, S>>(simd, 0.0));
        for (shift, &tap) in SMOOTHING.iter().enumerate() {
            sum = load::<S, Vector<f64, S>>(simd, near, shift).mul_add(tap, sum);
        }
        store(sum * gain, sums, at);
    }
}

/// Writes minus the logarithm of each probability, or zero for none, and returns their mean.
#[inline(always)]
fn write_surprises<S: Simd>(simd: S, probabilities: &[f64], surprises: &mut [f64]) -> f64 {
    let mut mean: Vector<f64, S> = constant(simd, 0.0);
    for at in (0..probabilities.len()).step_by(Vector::<f64, S>::LEN) {
        let share: Vector<f64, S> = load(simd, probabilities, at);
        let surprise = share.simd_gt(0.0).select(-ln(share), constant(simd, 0.0));
        store(surprise, surprises, at);
        mean = share.mul_add(surprise, mean);
    }
    mean.reduce_sum()
}

/// The number of samples times the entropy's derivative in one of them: a straight line within each bin.
pub struct Scores<W> {
    first: usize,
    lines: Vec<[W; 2]>,
}

impl<W: Working> Scores<W> {
    /// Replaces samples that the density was made of by their scores, and returns the sum of their squares.
    pub fn apply(&self, row: &mut Row<W>, len: usize) -> f64 {
        vectorized!(simd => self.apply_with(simd, row, len))
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, row: &mut Row<W>, len: usize) -> f64 {
        let (lanes, len) = (Vector::<W, S>::LEN, len.min(TILE));
        let (mut bins, mut lines) = (Row::<W>::zeros(), [[W::ZERO; 2]; TILE]);
        for at in (0..len).step_by(lanes) {
            store(place::<S, W>(simd, load(simd, &row[..], at)).bin, &mut bins[..], at);
        }
        let (first, table) = (self.first, &self.lines[..]);
        let mut look_up = |at: usize| lines[at] = table[usize::from(bins[at].low_bits()) - first];
        for group in 0..len / 4 {
            (0..4).for_each(|member| look_up(4 * group + member));
        }
        (len - len % 4..len).for_each(look_up);

        let mut squares: Vector<W, S> = constant(simd, 0.0);
        for at in (0..len).step_by(lanes) {
            let Place { offset, weight, .. } = place::<S, W>(simd, load(simd, &row[..], at));
            let pairs = lines[at..at + lanes].as_flattened();
            let (level, slope) =
                load::<S, Vector<W, S>>(simd, pairs, 0).deinterleave(load::<S, Vector<W, S>>(simd, pairs, lanes));
            let score = (level + slope * offset) * weight;
            store(score, &mut row[..], at);
            squares += score * score;
        }
        squares.reduce_sum().as_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropy_and_scores_match_a_plain_prototype_near_and_beyond_reach() {
        let cases = [
            (
                &[0.9, -3.6, 2.25, 6.3, -1.2, 0.0, -4.95, 2.7][..],
                2.609854079969126,
                &[
                    -0.026414047223,
                    -0.0122479008,
                    0.269288585098,
                    0.244955392423,
                    -0.222418399758,
                    -0.151613399164,
                    -0.493110046786,
                    0.383048880034,
                ][..],
            ),
            (
                &[0.3, -1.1, 2.2, 0.9, 40.3, -5000.0][..],
                2.594764015127236,
                &[-0.103116468696, -0.65301024114, 0.647911277132, 0.106403250195, 0.00025131629, 0.0][..],
            ),
        ];
        for (values, entropy, scores) in cases {
            let mut tile = Tile::<f64>::zeros(1, values.len());
            tile.rows[0][..values.len()].copy_from_slice(values);
            let density = Density::of_outputs(&Tiles(vec![tile.clone()]), &DMatrix::identity(1, 1)).remove(0);
            assert!((density.entropy() - entropy).abs() < 1e-9);
            density.scores().apply(&mut tile.rows[0], values.len());
            assert!(tile.rows[0].iter().zip(scores).all(|(found, expected)| (found - expected).abs() < 1e-9));
        }
    }
}
