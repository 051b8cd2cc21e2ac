//! Judges, band by band, how far the truth lies from the main filter towards the shadow one.
//!
//! On the newest hop, which neither has learnt from, the best share of the shadow filter is a regression of the main
//! filter's error on the difference of the two, under the correntropy weights. Only what chance cannot explain is
//! believed, since in double talk a wrong verdict costs far more than a late one.

use super::config::Sizes;
use super::frame::Scratch;
use super::kalman::Kalman;
use super::weighting::Weighting;
use crate::canceller::arrays::{TINY, dot, map_pairs, share, smooth, sum, update};
use crate::canceller::arrays::{power, widen, zeros};
use itl_core::dsp::RealFft;
use itl_core::{Complex, Real, vectorized};
use std::ops::Range;

pub const MOST_BANDS: usize = 8;
/// The samples of a hop at 16 kHz that each band needs for its evidence.
const HOP_PER_BAND: usize = 32;
/// The standard errors of evidence that each consequence needs.
const NEEDED_FOR_DOUBT: f64 = 3.4;
const NEEDED_FOR_WEIGHT: f64 = 4.0;
const NEEDED_FOR_TRANSFER: f64 = 4.4;
const NEEDED_FOR_BREADTH: f64 = 3.0;
const NEEDED_FOR_UNREST: f64 = 1.5;
/// The part of a certain share by which the main filter moves in a hop.
const TRANSFER_RATE: f64 = 0.4;
/// The logarithm of a verdict's growth, for each standard error beyond those needed.
const GROWTH_RATE: f64 = 0.4;
/// More than so many count no further, which keeps that finite.
const MOST_EXCESS: f64 = 100.0;
/// How much the filters' difference counts beside the main one's error, in the power that terms are scaled to.
const DIFFERENCE_WEIGHT: f64 = 0.3;
/// The correlation that is allowed for among the terms of one hop.
const DEPENDENCE: f64 = 0.04;
/// What each regression keeps in a hop, and the fewest samples that it remembers.
const HEARD_MEMORY: (f64, f64) = (0.5, 24.0);
const OVERALL_MEMORY: (f64, f64) = (0.7, 80.0);
const BAND_MEMORY: (f64, f64) = (0.85, 100.0);
/// The share that a near talker can earn the shadow filter, and the one that a real change does.
const NEAR_TALKER_SHARE: f64 = 0.25;
const CHANGE_SHARE: f64 = 0.75;
/// A verdict is at most this many times the newest hop's share, since older evidence may predate a near talker.
const AGREEMENT: f64 = 2.0;
/// The shadow filter is lost if its error has this much more energy than the main one's, in units of that.
const LOST_EXCESS: f64 = 0.7;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mixer {
    bands: Vec<Regression>,
    /// All bands together, with a shorter memory.
    overall: Regression,
    /// The most that the newest hop allows of each band's verdict.
    newest: [f64; MOST_BANDS],
    /// The same for the errors as they are heard, where the loudest frequencies count the most.
    heard: Regression,
    /// The mixing weight of the shadow filter.
    pub weight: f64,
}

/// Running sums for the regression of the main filter's error on the difference of the two errors.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Regression {
    pub cross: f64,
    pub difference: f64,
    /// The variance that `cross` has by chance.
    pub variance: f64,
}

impl Regression {
    pub fn add(&mut self, memory: f64, new: Self) {
        let sums = [
            memory * self.cross + new.cross + TINY,
            memory * self.difference + new.difference + TINY,
            memory * memory * self.variance + new.variance + DEPENDENCE * new.cross * new.cross + TINY,
        ];
        if sums.iter().all(|sum| sum.is_finite()) {
            [self.cross, self.difference, self.variance] = sums;
        }
    }

    /// The shadow filter's share, less so many standard errors.
    pub fn share(&self, standard_errors: f64) -> f64 {
        share((self.cross - standard_errors * self.variance.sqrt()) / self.difference)
    }

    /// By how many standard errors the shadow filter's share is above zero.
    pub fn significance(&self) -> f64 {
        self.cross / self.variance.sqrt()
    }

    /// Makes the sums what they would have been, had the main filter moved `transfer` of the way to the shadow one.
    fn account_for(&mut self, transfer: f64) {
        self.cross = (1.0 - transfer) * (self.cross - transfer * self.difference);
        self.difference *= (1.0 - transfer).powi(2);
        self.variance *= (1.0 - transfer).powi(2);
    }
}

/// What a band's regression asks of the main filter.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub bins: Range<usize>,
    /// The share of the gap between the filters that is its own error.
    pub doubt: f64,
    /// The largest factor by which doubt may raise its uncertainty, which bounds the harm of a wrong verdict.
    pub growth: f64,
    /// How far it moves towards the shadow filter.
    pub transfer: f64,
}

#[derive(Clone)]
pub struct MixerScratch<T> {
    transform: RealFft<T>,
    spectra: [Vec<Complex<T>>; 2],
    terms: [Vec<f64>; 3],
}

impl<T: Real> MixerScratch<T> {
    pub fn new(sizes: Sizes) -> Self {
        let bins = sizes.hop / 2 + 1;
        let (spectra, terms) = ([zeros(bins), zeros(bins)], std::array::from_fn(|_| vec![0.0; bins]));
        Self { transform: RealFft::new(sizes.hop), spectra, terms }
    }

    /// The terms of the regression at each bin, scaled to the power there, for the filters' `errors` under `kernel`.
    #[inline(always)]
    fn terms(&mut self, errors: [&[T]; 2], kernel: &[T]) -> [&[f64]; 2] {
        let Self { transform, spectra, terms: [crosses, differences, weights] } = self;
        for (errors, spectrum) in errors.into_iter().zip(&mut *spectra) {
            map_pairs(transform.samples(), errors, kernel, |error, kernel| error * kernel);
            transform.forward(spectrum);
        }
        let [shadow, main] = &*spectra;
        map_pairs(differences, shadow, main, |shadow, main| power(main - shadow));
        // The shadow filter's own error must stay out of the weights, or they would favour the bins where it was lucky.
        map_pairs(crosses, main, differences, |main, difference| power(main) + DIFFERENCE_WEIGHT * difference);
        smooth::<f64, 5>(weights, crosses);
        weights.iter_mut().for_each(|weight| *weight = 1.0 / (*weight + TINY));
        map_pairs(crosses, shadow, main, |shadow, main| (widen(main) * widen(main - shadow).conj()).re);
        for terms in [&mut *crosses, &mut *differences] {
            update(terms, weights, |term, weight| term * weight);
        }
        [crosses, differences]
    }
}

impl Mixer {
    pub fn new(sizes: Sizes) -> Self {
        let bands = vec![
            Regression::default();
            ((sizes.hop as f64 / sizes.stretch) as usize / HOP_PER_BAND).clamp(1, MOST_BANDS)
        ];
        Self {
            newest: [0.0; MOST_BANDS],
            bands,
            overall: Regression::default(),
            heard: Regression::default(),
            weight: 0.0,
        }
    }

    pub fn reset(&mut self) {
        self.bands.fill(Regression::default());
        (self.overall, self.heard, self.newest, self.weight) = Default::default();
    }

    /// Those of `bins` that lie in `band`. Low bands are narrow, since that is where the power of sound lies, and the
    /// last has all above 8 kHz.
    fn bins_of(&self, band: usize, bins: usize, sizes: Sizes) -> Range<usize> {
        let edge = |band: usize| (bins as f64 / sizes.stretch) as usize * band * band / self.bands.len().pow(2);
        edge(band)..if band + 1 == self.bands.len() { bins } else { edge(band + 1) }
    }

    /// Takes in the newest hop of the filters' errors, and sets the mixing weight.
    #[inline(never)]
    pub fn observe<T: Real>(
        &mut self,
        main: &Kalman<T>,
        shadow: &Kalman<T>,
        weighting: &Weighting<T>,
        Scratch { sizes, spare_samples: [errors, differences], .. }: &mut Scratch<T>,
        scratch: &mut MixerScratch<T>,
    ) {
        let (hop, newest) = (sizes.hop, || sizes.window() - sizes.hop..sizes.window());
        // Short hops need a longer memory to hold as much evidence.
        let memory = |(memory, samples): (f64, f64)| memory.max(1.0 - hop as f64 / samples);
        let (kernel, errors, differences) = (&weighting.kernel[newest()], &mut errors[..hop], &mut differences[..hop]);
        vectorized!(_ => {
            map_pairs(errors, &main.errors[newest()], kernel, |error, kernel| error * kernel);
            map_pairs(differences, &shadow.errors[newest()], kernel, |error, kernel| error * kernel);
            update(differences, errors, |shadow, main| main - shadow);
            let (cross, difference) = (dot(errors, differences), dot(differences, differences));
            let level = dot(errors, errors) + DIFFERENCE_WEIGHT * difference;
            let heard = Regression { cross: cross / level, difference: difference / level, variance: 0.0 };
            self.heard.add(memory(HEARD_MEMORY), heard);

            let [crosses, differences] = scratch.terms([&shadow.whitened[newest()], &main.whitened[newest()]], kernel);
            let sums = |crosses: &[f64], differences: &[f64]| Regression {
                cross: sum(crosses),
                difference: sum(differences),
                variance: dot(crosses, crosses),
            };
            let audible = (crosses.len() as f64 / sizes.stretch) as usize;
            self.overall.add(memory(OVERALL_MEMORY), sums(&crosses[..audible], &differences[..audible]));
            for band in 0..self.bands.len() {
                let bins = self.bins_of(band, crosses.len(), *sizes);
                let new = sums(&crosses[bins.clone()], &differences[bins]);
                self.bands[band].add(memory(BAND_MEMORY), new);
                self.newest[band] = share(AGREEMENT * new.cross / new.difference);
            }
        });
        self.weight = share((self.heard.share(0.0) - NEAR_TALKER_SHARE) / (CHANGE_SHARE - NEAR_TALKER_SHARE))
            * share(self.overall.significance() - NEEDED_FOR_WEIGHT)
            * self.breadth();
    }

    /// From 0 to 1: whether evidence is left without the band that has the most. A change of the path shows in many
    /// bands, while a near voice fools the shadow filter only where its harmonics meet the far one's.
    fn breadth(&self) -> f64 {
        if self.bands.len() == 1 {
            return 1.0;
        }
        let without = |left_out: usize| {
            let others = || self.bands.iter().enumerate().filter(|(band, _)| *band != left_out).map(|(_, other)| other);
            others().map(|other| other.cross).sum::<f64>() / others().map(|other| other.variance).sum::<f64>().sqrt()
        };
        share((0..self.bands.len()).map(without).fold(f64::MAX, f64::min) - NEEDED_FOR_BREADTH)
    }

    /// Whether the shadow filter has lately known nothing that the main one does not.
    pub fn is_settled(&self) -> bool {
        self.overall.significance() < NEEDED_FOR_UNREST
    }

    /// Whether the shadow filter is plainly worse than the main one.
    pub fn shadow_is_lost(&self) -> bool {
        self.heard.difference - 2.0 * self.heard.cross > LOST_EXCESS && self.overall.share(0.0) < NEAR_TALKER_SHARE
    }

    /// The verdicts on the bands of the spectrum, which the caller must carry out, and their number.
    pub fn judge(&mut self, sizes: Sizes) -> ([Verdict; MOST_BANDS], usize) {
        let breadth = self.breadth();
        let verdicts = std::array::from_fn(|band| {
            let bins = self.bins_of(band, sizes.bins(), sizes);
            let Some(regression) = self.bands.get_mut(band) else { return Verdict::default() };
            let excess = regression.significance() - NEEDED_FOR_DOUBT;
            if excess.is_nan() || excess <= 0.0 {
                return Verdict::default();
            }
            let (doubt, transfer) = (
                regression.share(1.0).min(self.newest[band]),
                breadth * TRANSFER_RATE * regression.share(NEEDED_FOR_TRANSFER).min(self.newest[band]),
            );
            regression.account_for(transfer);
            Verdict { bins, doubt, growth: (GROWTH_RATE * excess.min(MOST_EXCESS)).exp(), transfer }
        });
        (verdicts, self.bands.len())
    }
}
