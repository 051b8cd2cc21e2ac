//! The delay finder of both cancellers: the coherence of two signals' phases at each lag of an STFT.
//!
//! It is GCC-PHAT (Knapp & Carter 1976) in partitions. The energy of a partition tells which hop the echo arrives in,
//! even if the path has no direct peak, and its inverse transform tells the sample.

use super::arrays::{TINY, power, widen};
use itl_core::dsp::simd::{Simd, SimdBase};
use itl_core::dsp::{Packed, Planes, RealFft};
use itl_core::{Complex, Complex32, Real, vectorized};

/// The lowest bin that counts. Those below hold offsets and hum.
pub const FIRST_BIN: usize = 4;
/// The standard deviations of chance by which a lag must stand out. At 6, two unrelated voices give false alarms.
const SIGNIFICANCE: f32 = 7.8;
/// The most that one bin counts, over chance, so that the few bins of a tone cannot make a peak.
const MOST_COHERENCE: f32 = 16.0;
/// A lag with this share of the most coherence is as good, as each repeat of a periodic reference is.
const ALIKE: f32 = 0.97;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DelayFinder {
    /// The phasors of each reference at each lag, as a ring of rows that starts at `newest`.
    references: Planes<Complex32>,
    newest: usize,
    primary: Planes<Complex32>,
    /// The running cross-spectra, in rows as `references` but with lag 0 first.
    cross: Planes<Complex32>,
    /// The energy that a bin of `cross` has by chance.
    chance: f32,
    /// The coherence at each lag, which is about 1 by chance.
    pub scores: Vec<f32>,
}

impl DelayFinder {
    /// Searches `lags` hops, in `bins` from [`FIRST_BIN`] on, which are a multiple of 16.
    pub fn new(lags: usize, references: usize, bins: usize) -> Self {
        let rows = Planes::zeros(lags * references * bins);
        let (primary, scores) = (Planes::zeros(bins), vec![0.0; lags]);
        Self { references: rows.clone(), newest: 0, primary, cross: rows, chance: 0.0, scores }
    }

    pub fn reset(&mut self) {
        self.references.clear();
        self.cross.clear();
        self.scores.fill(0.0);
        (self.newest, self.chance) = (0, 0.0);
    }

    fn row_length(&self) -> usize {
        self.cross.len() / self.scores.len()
    }

    /// Takes the newest spectrum of one reference. All come before the [`update`](Self::update) of their hop.
    pub fn push<T: Real>(&mut self, reference: usize, spectrum: &[Complex<T>]) {
        let (lags, bins) = (self.scores.len(), self.primary.len());
        self.newest = (self.newest % lags + lags - usize::from(reference == 0)) % lags;
        let start = self.newest * self.row_length() + reference * bins;
        set_phasors(&mut self.references, start, bins, spectrum);
    }

    /// Takes the newest spectrum of the primary signal, and keeps `memory` of the evidence so far.
    pub fn update<T: Real>(&mut self, spectrum: &[Complex<T>], memory: f32) {
        let bins = self.primary.len();
        set_phasors(&mut self.primary, 0, bins, spectrum);
        self.correlate(memory);
    }

    #[inline(never)]
    fn correlate(&mut self, memory: f32) {
        self.chance = memory * memory * self.chance + 1.0;
        vectorized!(simd => self.correlate_with(simd, memory));
    }

    #[inline(always)]
    fn correlate_with<S: Simd>(&mut self, simd: S, memory: f32) {
        let (lags, bins, row) = (self.scores.len(), self.primary.len(), self.row_length());
        let (references, primary, mut cross) = (self.references.view(), self.primary.view(), self.cross.view_mut());
        // This keeps a long silence from decaying into subnormal numbers.
        let floor = Packed::<Complex32, S>::splat(simd, Complex32::new(1e-12, 1e-12));
        let most = Packed::<f32, S>::splat(simd, MOST_COHERENCE * self.chance).re;
        let (memory, mut place) = (Packed::<f32, S>::splat(simd, memory).re, self.newest);
        for (lag, score) in self.scores.iter_mut().enumerate() {
            let mut energy = floor.re;
            for start in (0..row).step_by(bins) {
                let (past, mut sums) = (references.skip(place * row + start), cross.part(lag * row + start, bins));
                for at in Packed::<Complex32, S>::starts(bins) {
                    let kept = sums.view().load(simd, at).scale(memory).plus(floor);
                    let sum = kept.add_product::<true>(primary.load(simd, at), past.load(simd, at));
                    sums.store(at, sum);
                    energy += sum.norm_sqr().min(most);
                }
            }
            *score = energy.reduce_sum() / (self.chance * row as f32);
            place = if place + 1 == lags { 0 } else { place + 1 };
        }
    }

    /// The lag with the most coherence, if that is more than chance. Of lags that are alike it is the first.
    pub fn peak(&self) -> Option<usize> {
        let most = self.scores.iter().copied().fold(0.0, f32::max);
        let level = most / (1.0 + SIGNIFICANCE / (self.primary.len() as f32).sqrt());
        // A tone is coherent at every lag, so the peak must stand out from the median too.
        let below = self.scores.iter().filter(|&&score| score < level).count();
        self.scores
            .iter()
            .position(|&score| score > ALIKE * most)
            .filter(|_| level > 1.0 && 2 * below > self.scores.len())
    }

    /// The strongest arrival near `lag`, in samples. `fft` is as long as a frame, which is two hops.
    pub fn arrival<T: Real>(&self, lag: usize, fft: &mut RealFft<T>) -> usize {
        let (bins, row, hop) = (self.primary.len(), self.row_length(), fft.spectrum().len() - 1);
        let rows = (0..row).step_by(bins).map(|start| self.cross.view().skip(lag * row + start));
        let mut best = (T::ZERO, 0);
        for cross in rows {
            fft.spectrum().fill(Complex::default());
            for (at, bin) in fft.spectrum()[FIRST_BIN..].iter_mut().take(bins).enumerate() {
                // Weighting by coherence leaves out the bins that hold no echo.
                let weighted = cross.get(at) * cross.get(at).norm_sqr().sqrt();
                *bin = Complex::new(T::of(weighted.re.into()), T::of(weighted.im.into()));
            }
            for (at, value) in fft.inverse().iter().enumerate() {
                best = if value.abs() > best.0 { (value.abs(), at) } else { best };
            }
        }
        (lag * hop + best.1).saturating_sub(if best.1 < hop { 0 } else { 2 * hop })
    }
}

#[inline(never)]
fn set_phasors<T: Real>(phasors: &mut Planes<Complex32>, start: usize, bins: usize, spectrum: &[Complex<T>]) {
    let mut phasors = phasors.view_mut();
    let row = phasors.part(start, bins);
    vectorized!(_ => {
        for ((re, im), &bin) in row.re.iter_mut().zip(row.im.iter_mut()).zip(&spectrum[FIRST_BIN..]) {
            let phasor = widen(bin) * (power(bin) + TINY).sqrt().recip();
            (*re, *im) = (phasor.re as f32, phasor.im as f32);
        }
    });
}
