//! Known symbols, and the search for where they lie in the received stream.

use crate::block::{BLOCK, Block, Row, SlidingSum, set_point};
use itl_core::{Complex32, Complex64, Constellation, Result, Sample, check, vectorized};

/// Fewer symbols than this cannot be told from chance.
const FEWEST: usize = 32;
/// How many of the first symbols are looked for.
pub const PROBE: usize = 512;
/// The probe is matched in segments whose phases may differ, so that a carrier offset does not hide it.
const SEGMENT: usize = 64;
/// How long a match must stay the best, in symbols, to be the main path of the channel.
pub const HOLD: usize = 32;

/// Symbols that are known to have been sent, at unit constellation power.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Training {
    symbols: Vec<Complex32>,
    /// The output that estimates the first symbol, once that is settled.
    delay: Option<i64>,
    /// The latest samples cut to unit size, which frees the search from gain and impulses. For each sample of a
    /// symbol there is a plane of real parts and one of imaginary parts.
    planes: Vec<Vec<f32>>,
    /// The first symbol of the stream that was searched.
    start: i64,
    best: Option<Match>,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Match {
    strength: f32,
    /// The sample of the stream at which the first symbol peaks.
    sample: i64,
}

/// The known symbols of a block.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub symbols: Block,
    /// 1 where there is one, else 0.
    pub mask: Row,
}

impl Training {
    /// Starts to look for `symbols` from the stream's symbol `start` on.
    pub fn new<T: Sample>(
        symbols: &[T],
        constellation: &Constellation,
        samples_per_symbol: usize,
        start: u64,
    ) -> Result<Self> {
        check::enough("the training sequence", symbols.len(), FEWEST)?;
        check::all_finite("the training sequence", symbols)?;
        let to_unit = constellation.power().sqrt().recip();
        let symbols: Vec<Complex32> =
            symbols.iter().map(|symbol| (symbol.convert::<Complex64>() * to_unit).convert()).collect();
        let power = symbols.iter().map(|symbol| f64::from(symbol.norm_sqr())).sum::<f64>() / symbols.len() as f64;
        let allowed = "from 0.25 to 4: scale the symbols as the constellation's points are";
        let name = "the training sequence's power over the constellation's";
        check::that(name, power, (0.25..=4.0).contains(&power), allowed)?;
        let planes = vec![vec![0.0; symbols.len().min(PROBE) + BLOCK - 1]; 2 * samples_per_symbol];
        Ok(Self { symbols, delay: None, planes, start: start as i64, best: None })
    }

    /// Looks for the symbols again, from the start of a new stream.
    pub fn reset(&mut self) {
        self.planes.iter_mut().for_each(|plane| plane.fill(0.0));
        (self.delay, self.start, self.best) = (None, 0, None);
    }

    pub fn delay(&self) -> Option<i64> {
        self.delay
    }

    /// The symbol that `output` should estimate, if it is known.
    #[inline(always)]
    pub fn symbol(&self, output: i64) -> Option<Complex32> {
        self.symbols.get(usize::try_from(output - self.delay?).ok()?).copied()
    }

    /// The known symbols of the block that starts at `output`, if it has any.
    #[inline(always)]
    pub fn block(&self, output: i64) -> Option<Known> {
        let first = output - self.delay?;
        if !(1 - BLOCK as i64..self.symbols.len() as i64).contains(&first) {
            return None;
        }
        let (mut known, symbols) = (Known::default(), &self.symbols[first.max(0) as usize..]);
        let mut set = |lane: usize, symbol: Complex32| {
            set_point(&mut known.symbols, lane, symbol);
            known.mask[lane] = 1.0;
        };
        match symbols.first_chunk::<BLOCK>().filter(|_| first >= 0) {
            Some(whole) => (0..BLOCK).for_each(|lane| set(lane, whole[lane])),
            None => ((-first).max(0) as usize..BLOCK).zip(symbols).for_each(|(lane, &symbol)| set(lane, symbol)),
        }
        Some(known)
    }

    /// Searches `samples`, which start at the stream's sample `position`.
    #[inline]
    pub fn listen<T: Sample>(&mut self, samples: &[T], mut position: u64) {
        if self.delay.is_none() {
            for samples in crate::aligned_chunks(samples, position, BLOCK * self.planes.len() / 2) {
                self.listen_within_block(samples, position);
                position += samples.len() as u64;
            }
        }
    }

    fn listen_within_block<T: Sample>(&mut self, samples: &[T], position: u64) {
        let (per_symbol, probe) = (self.planes.len() / 2, self.symbols.len().min(PROBE));
        let block_start = position / (per_symbol * BLOCK) as u64 * BLOCK as u64;
        if self.peak(block_start).is_some() {
            return;
        }
        let first = (position % (BLOCK * per_symbol) as u64) as usize;
        for (index, sample) in (first..).zip(samples) {
            let sample: Complex64 = sample.convert();
            let bounded: Complex32 = sample.unscale(sample.re.abs().max(sample.im.abs())).convert();
            let unit = bounded.unscale(bounded.norm_sqr().sqrt());
            let unit = if unit.has_finite_parts() { unit } else { Complex32::ZERO };
            let (plane, slot) = (2 * (index % per_symbol), probe - 1 + index / per_symbol);
            (self.planes[plane][slot], self.planes[plane + 1][slot]) = (unit.re, unit.im);
        }
        if first + samples.len() == BLOCK * per_symbol {
            self.match_block(block_start as i64 + 1 - probe as i64);
        }
    }

    /// Tries the block of places at which the probe could start, from the symbol `first` on.
    fn match_block(&mut self, first: i64) {
        let probe = &self.symbols[..self.symbols.len().min(PROBE)];
        let energy: f32 = probe.iter().map(Complex32::norm_sqr).sum();
        // Without a match the strength is a chi-squared variable over its degrees of freedom. The bar is a bound on
        // its tail, and rises with the number of places tried.
        let is_real = probe.iter().all(|symbol| symbol.im == 0.0);
        let freedom = probe.len().div_ceil(SEGMENT) as f32 * if is_real { 1.0 } else { 4.0 };
        let rarity = (7.5 + 2.0 * (1.0 + (first - self.start).abs() as f32 / 64.0).ln()) / freedom;
        let bar = 1.0 + 2.0 * rarity.sqrt() + 2.0 * rarity;

        let per_symbol = self.planes.len() as i64 / 2;
        for (phase, planes) in (0..).zip(self.planes.chunks_exact_mut(2)) {
            for (place, strength) in (first..).zip(strengths(probe, planes)) {
                if strength / energy > self.best.map_or(bar, |best| best.strength) {
                    self.best = Some(Match { strength: strength / energy, sample: place * per_symbol + phase });
                }
            }
            planes.iter_mut().for_each(|plane| plane.copy_within(BLOCK.., 0));
        }
    }

    /// The sample at which the first symbol peaks, if that is certain once `symbols` have arrived.
    fn peak(&self, symbols: u64) -> Option<i64> {
        let sample = self.best?.sample;
        // A match before the stream's start is partial, and must wait for the whole ones.
        let settled = sample.div_euclid(self.planes.len() as i64 / 2).max(self.start)
            + (self.symbols.len().min(PROBE) + HOLD) as i64;
        (symbols as i64 >= settled).then_some(sample)
    }

    /// Fixes the delay if the search has just ended, so that the channel's main path meets the tap `main_tap` or one
    /// of the next within a symbol. Returns that tap.
    pub fn settle(&mut self, symbols: u64, main_tap: usize) -> Option<usize> {
        let peak = self.peak(symbols).filter(|_| self.delay.is_none())?;
        let per_symbol = self.planes.len() as i64 / 2;
        let delay = (peak + main_tap as i64).div_euclid(per_symbol);
        self.delay = Some(delay);
        Some(((delay + 1) * per_symbol - 1 - peak) as usize)
    }

    /// Whether a saved search is one that [`Self::new`] could have led to.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, samples_per_symbol: usize) -> bool {
        use crate::saved::{LONGEST_STREAM, are_moderate};
        let places = [Some(self.start), self.delay, self.best.map(|best| best.sample)];
        let length = self.symbols.len().min(PROBE) + BLOCK - 1;
        self.symbols.len() >= FEWEST
            && self.symbols.iter().all(|symbol| are_moderate(&[symbol.re, symbol.im]))
            && self.planes.len() == 2 * samples_per_symbol
            && self.planes.iter().all(|plane| plane.len() == length && are_moderate(plane))
            && places.iter().flatten().all(|place| place.unsigned_abs() < LONGEST_STREAM)
    }
}

/// For a block of places, the energy of the correlations between each part of the probe and each of `planes`.
fn strengths(probe: &[Complex32], planes: &[Vec<f32>]) -> Row {
    let mut strengths = Row::default();
    for (index, segment) in probe.chunks(SEGMENT).enumerate() {
        let mut parts = [[0.0; SEGMENT]; 2];
        for (at, symbol) in segment.iter().enumerate() {
            (parts[0][at], parts[1][at]) = (symbol.re, symbol.im);
        }
        let parts = [&parts[0][..segment.len()], &parts[1][..segment.len()]];
        for plane in planes {
            for sums in vectorized!(simd => SlidingSum::of(simd, parts, &plane[index * SEGMENT..], 1)) {
                strengths.iter_mut().zip(sums).for_each(|(strength, sum)| *strength += sum * sum);
            }
        }
    }
    strengths
}
