//! Known symbols, and the search for where they lie in the received stream.
//!
//! The input is cut to unit size, which frees the search from gain and impulses, and correlated with two probes: the
//! first 64 symbols, which a clear signal matches soon, and the first 512, which a poor one needs.

use super::WINDOW;
use crate::block::{BLOCK, Block, Row, sliding_sum};
use itl_core::dsp::dot;
use itl_core::{Complex32, Complex64, Result, Sample, check};

/// Fewer symbols than this cannot be told from chance.
const FEWEST: usize = 32;
/// The most symbols that are looked for.
pub const PROBE: usize = 512;
/// A probe is matched in segments whose phases may differ, so that a carrier offset does not hide it.
const SEGMENT: usize = 64;
/// The correlation from which a later segment repeats the first. Chance gives 1/8.
const ALIKE: f32 = 0.6;
/// How long a match must stay the best, in symbols, to be the main path of the channel.
pub const HOLD: usize = 32;
/// For the long probe and the short, the logarithm of a bound on the odds against a false match at one place.
const RARITY: [f32; 2] = [7.5, 15.0];

/// Symbols that are known to have been sent, at unit constellation power.
#[derive(Clone, Debug)]
pub struct Training {
    /// For each stream, the real parts and the imaginary ones.
    symbols: Vec<[Vec<f32>; 2]>,
    /// The last shift at which the first segment comes again, or 0. A probe also matches that much too early.
    repeat: usize,
    samples_per_symbol: usize,
    pub search: Search,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Search {
    pub progress: Progress,
    /// The first symbol of the stream that was searched.
    pub start: i64,
    /// The latest samples: for each input and each sample of a symbol, the real parts and the imaginary ones.
    planes: Vec<[Vec<f32>; 2]>,
    /// For each probe, the strength of its best match and the sample at which the first symbol then peaks.
    best: [Option<(f32, i64)>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Progress {
    Listening,
    /// The first symbol peaks at the sample `peak`, and the output `delay` estimates it. The taps were fitted to the
    /// short probe, and will be again.
    Early {
        delay: i64,
        peak: i64,
    },
    Found {
        delay: i64,
    },
}

/// The known symbols of a block.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub symbols: Block,
    /// 1 where there is one, else 0.
    pub mask: Row,
}

impl Training {
    /// Starts to look for `symbols` from the symbol `start` on.
    pub fn new(symbols: Vec<[Vec<f32>; 2]>, [inputs, samples_per_symbol]: [usize; 2], start: i64) -> Result<Self> {
        let count = symbols[0][0].len();
        check::enough("the training sequence", count, FEWEST)?;
        // Long sums in single precision would stall.
        let runs = symbols.iter().flatten().flat_map(|part| part.chunks(4096));
        let power = runs.map(|run| f64::from(dot(run, run))).sum::<f64>() / (count * symbols.len()) as f64;
        let allowed = "from 0.25 to 4: scale the symbols as the constellation's points are";
        let name = "the training sequence's power over the constellation's";
        check::that(name, power, (0.25..=4.0).contains(&power), allowed)?;

        let likeness = |shift: usize| {
            let len = SEGMENT.min(count - shift);
            let sum = |first: &[f32], later: &[f32]| dot(&first[..len], &later[shift..]);
            let sums =
                symbols.iter().map(|[re, im]| Complex32::new(sum(re, re) + sum(im, im), sum(im, re) - sum(re, im)));
            sums.sum::<Complex32>().norm_sqr()
        };
        let least = ALIKE * ALIKE * likeness(0);
        let repeat = (1..count.min(PROBE)).rev().find(|&shift| likeness(shift) > least).unwrap_or(0);
        let planes = vec![[(); 2].map(|()| vec![0.0; count.min(PROBE) + WINDOW - 1]); inputs * samples_per_symbol];
        let search = Search { progress: Progress::Listening, start, planes, best: [None; 2] };
        Ok(Self { symbols, repeat, samples_per_symbol, search })
    }

    /// Looks for the symbols again, from the start of a new stream.
    pub fn reset(&mut self) {
        let search = &mut self.search;
        search.planes.iter_mut().flatten().for_each(|plane| plane.fill(0.0));
        (search.progress, search.start, search.best) = (Progress::Listening, 0, [None; 2]);
    }

    /// The symbols of one stream.
    pub fn len(&self) -> usize {
        self.symbols[0][0].len()
    }

    /// The output that estimates the first symbol, once that is settled.
    pub fn delay(&self) -> Option<i64> {
        match self.search.progress {
            Progress::Listening => None,
            Progress::Early { delay, .. } | Progress::Found { delay } => Some(delay),
        }
    }

    pub fn is_found(&self) -> bool {
        matches!(self.search.progress, Progress::Found { .. })
    }

    /// Whether the taps may have to be fitted soon after the symbol `now`.
    pub fn is_awaited(&self, now: i64) -> bool {
        match self.search.progress {
            Progress::Listening => true,
            Progress::Early { delay, .. } => now - delay < 2 * PROBE as i64,
            Progress::Found { .. } => false,
        }
    }

    /// Whether the symbol that `output` should estimate is known.
    pub fn covers(&self, output: i64) -> bool {
        self.delay().is_some_and(|delay| (0..self.len() as i64).contains(&(output - delay)))
    }

    /// The known symbols of the block of `stream` that starts at `output`, if it has any.
    #[inline(always)]
    pub fn block(&self, stream: usize, output: i64) -> Option<Known> {
        let first = output - self.delay()?;
        if !(1 - BLOCK as i64..self.len() as i64).contains(&first) {
            return None;
        }
        let ([re, im], from) = (&self.symbols[stream], first.max(0) as usize);
        if let (Some(&re), Some(&im), 0..) = (re[from..].first_chunk(), im[from..].first_chunk(), first) {
            return Some(Known { symbols: [re, im], mask: [1.0; BLOCK] });
        }
        let mut known = Known::default();
        for (lane, at) in ((-first).max(0) as usize..BLOCK).zip(from..self.len()) {
            (known.symbols[0][lane], known.symbols[1][lane], known.mask[lane]) = (re[at], im[at], 1.0);
        }
        Some(known)
    }

    /// Takes a whole window of the raw samples of `input`.
    pub fn listen<T: Sample>(&mut self, input: usize, samples: &[T]) {
        let per_symbol = self.samples_per_symbol;
        for (phase, [re, im]) in self.search.planes[input * per_symbol..][..per_symbol].iter_mut().enumerate() {
            re.copy_within(WINDOW.., 0);
            im.copy_within(WINDOW.., 0);
            for (slot, sample) in (re.len() - WINDOW..).zip(samples[phase..].iter().step_by(per_symbol)) {
                let sample: Complex64 = sample.convert();
                let bounded: Complex32 = sample.unscale(sample.re.abs().max(sample.im.abs())).convert();
                let unit = bounded.unscale(bounded.norm_sqr().sqrt());
                (re[slot], im[slot]) = if unit.has_finite_parts() { (unit.re, unit.im) } else { (0.0, 0.0) };
            }
        }
    }

    /// Tries the places at which a probe would have ended in the window before the symbol `now`.
    pub fn correlate(&mut self, now: i64) {
        let (per_symbol, inputs) = (self.samples_per_symbol, self.search.planes.len() / self.samples_per_symbol);
        for (probe, length) in self.probes() {
            let parts = || self.symbols.iter().map(|[re, im]| [&re[..length], &im[..length]]);
            let energy = parts().flatten().map(|part| dot(part, part)).sum::<f32>() * inputs as f32;
            // Without a match the strength is a chi-squared variable over its degrees of freedom. The bar is a bound on
            // its tail, and rises with the number of places tried.
            let is_real = parts().all(|[_, im]| im.iter().all(|&part| part == 0.0));
            let freedom =
                (length.div_ceil(SEGMENT) * self.symbols.len() * inputs) as f32 * if is_real { 1.0 } else { 4.0 };
            let first = now - (WINDOW + length - 1) as i64;
            let rarity = (RARITY[probe] + 2.0 * (1.0 + (first - self.search.start).abs() as f32 / 64.0).ln()) / freedom;
            let mut best = self.search.best[probe].unwrap_or((1.0 + 2.0 * rarity.sqrt() + 2.0 * rarity, i64::MIN));
            for (offset, phase) in
                (0..WINDOW).step_by(BLOCK).flat_map(|at| (0..per_symbol).map(move |phase| (at, phase)))
            {
                let mut strengths = Row::default();
                for plane in self.search.planes[phase..].iter().step_by(per_symbol).flatten() {
                    let samples = &plane[plane.len() + 1 + offset - WINDOW - length..];
                    parts().for_each(|symbols| add_strengths(symbols, samples, &mut strengths));
                }
                for (place, strength) in (first + offset as i64..).zip(strengths) {
                    if strength / energy > best.0 {
                        best = (strength / energy, place * per_symbol as i64 + phase as i64);
                    }
                }
            }
            self.search.best[probe] = Some(best).filter(|best| best.1 != i64::MIN);
        }
    }

    /// Each probe's index and length.
    fn probes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        [self.len().min(PROBE), SEGMENT]
            .into_iter()
            .enumerate()
            .take(1 + usize::from(self.len() >= 2 * SEGMENT && self.repeat == 0))
    }

    /// Whether the taps should be fitted at the symbol `now`, and if so the tap that the channel's main path meets.
    /// That is `main_tap`, or one of the next within a symbol.
    pub fn settle(&mut self, now: i64, main_tap: usize) -> Option<usize> {
        let per_symbol = self.samples_per_symbol as i64;
        let has_passed = |peak: i64, length: usize| {
            // A match before the stream's start is partial, and must wait for the whole ones.
            now >= peak.div_euclid(per_symbol).max(self.search.start)
                + (length + HOLD + self.repeat.min(PROBE / 2)) as i64
        };
        let passed = |(probe, length): (usize, usize)| {
            Some((probe == 1, self.search.best[probe].filter(|best| has_passed(best.1, length))?.1))
        };
        let (is_early, peak) = match self.search.progress {
            Progress::Listening => self.probes().find_map(passed)?,
            // The long probe overrules the short one, unless they only differ on which path is the main one.
            Progress::Early { peak: early, .. } => {
                let (_, peak) = self.probes().take(1).find_map(passed)?;
                (false, if (peak - early).abs() <= 2 * per_symbol { early } else { peak })
            }
            Progress::Found { .. } => return None,
        };
        let delay = (peak + main_tap as i64).div_euclid(per_symbol);
        self.search.progress = if is_early { Progress::Early { delay, peak } } else { Progress::Found { delay } };
        Some(((delay + 1) * per_symbol - 1 - peak) as usize)
    }
}

#[cfg(feature = "serde")]
impl Training {
    /// The symbols, one of each stream in turn.
    pub fn symbols(&self) -> Vec<Complex32> {
        (0..self.len()).flat_map(|at| self.symbols.iter().map(move |[re, im]| Complex32::new(re[at], im[at]))).collect()
    }

    /// Whether `search` is one that these symbols could have led to.
    pub fn could_lead_to(&self, search: &Search) -> bool {
        use crate::soundness::{are_moderate, is_a_position};
        let [delay, peak] = match search.progress {
            Progress::Listening => [0, 0],
            Progress::Early { delay, peak } => [delay, peak],
            Progress::Found { delay } => [delay, 0],
        };
        let length = self.search.planes[0][0].len();
        search.planes.len() == self.search.planes.len()
            && search.planes.iter().flatten().all(|plane| plane.len() == length && are_moderate(plane))
            && search.best.iter().flatten().all(|best| best.0.is_finite() && is_a_position(best.1))
            && [delay, peak, search.start].into_iter().all(is_a_position)
    }
}

/// Adds for a block of places the energy of the correlations between each part of `probe` and `samples`.
fn add_strengths([re, im]: [&[f32]; 2], samples: &[f32], strengths: &mut Row) {
    for (index, (re, im)) in re.chunks(SEGMENT).zip(im.chunks(SEGMENT)).enumerate() {
        for sums in sliding_sum([re, im], &samples[index * SEGMENT..]) {
            strengths.iter_mut().zip(sums).for_each(|(strength, sum)| *strength += sum * sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_sim::{Constellation, Gaussian, Source, trial_rng};

    /// The symbols at which the taps are fitted, with the delay, for training that starts at the sample 301.
    fn fits(symbols: &[Complex32], noise: f64) -> Vec<(i64, Option<i64>)> {
        let mut received = [&[Complex32::ZERO; 301], symbols, &[Complex32::ZERO; 123]].concat();
        Gaussian::new(noise).unwrap().add_to(&mut received, &mut trial_rng(1, 1));
        let parts = [Sample::re, Sample::im].map(|part| symbols.iter().copied().map(part).collect());
        let mut training = Training::new(vec![parts], [1, 1], 0).unwrap();
        let window = |(now, samples): (i64, &[Complex32])| {
            training.listen(0, samples);
            training.correlate(now);
            training.settle(now, 10).map(|_| (now, training.delay()))
        };
        (WINDOW as i64..).step_by(WINDOW).zip(received.chunks_exact(WINDOW)).filter_map(window).collect()
    }

    #[test]
    fn clear_training_is_found_early_unless_it_repeats_and_noisy_training_later() {
        let symbols: Vec<Complex32> = Constellation::qam(4).unwrap().draw(600, &mut trial_rng(1, 0)).unwrap();
        assert_eq!(fits(&symbols, 0.01), [(448, Some(311)), (896, Some(311))]);
        assert_eq!(fits(&symbols, 4.0), [(896, Some(311))]);
        assert_eq!(fits(&[&symbols[..80], &symbols[..520]].concat(), 0.01), [(960, Some(311))]);
    }
}
