//! Judges, band by band, how far the truth lies from the slow member towards the fast one.
//!
//! The share of the fast member that best predicts errors that neither has learnt from is a regression of the slow
//! member's error on the difference of the two. Only the part of it that chance cannot explain is believed.

use super::arrays::{TINY, map_pairs, share, smooth, sum};
use super::config::Sizes;
use super::transform::{Transform, power, widen, zeros};
use itl_core::{Complex, Real};
use std::ops::Range;

const MOST_BANDS: usize = 8;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mixer {
    pub bands: Vec<Regression>,
    /// All bands together, with a shorter memory.
    overall: Regression,
    /// The same for the errors as they are heard, not whitened.
    heard: Regression,
    /// The mixing weight of the fast member.
    pub weight: f64,
}

/// Running sums for the regression of the slow member's error on the difference of the two errors.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Regression {
    cross: f64,
    difference: f64,
    /// The variance that `cross` has by chance.
    variance: f64,
}

impl Regression {
    fn add(&mut self, memory: f64, new: Self) {
        let sums = [
            memory * self.cross + new.cross,
            memory * self.difference + new.difference + TINY,
            memory * memory * self.variance + new.variance + TINY,
        ];
        if sums.iter().all(|sum| sum.is_finite()) {
            [self.cross, self.difference, self.variance] = sums;
        }
    }

    /// The fast member's share, less so many standard errors.
    fn share(&self, standard_errors: f64) -> f64 {
        share((self.cross - standard_errors * self.variance.sqrt()) / self.difference)
    }

    /// The fast member's share, if it is so many standard errors above zero.
    fn significance(&self) -> f64 {
        self.cross / self.variance.sqrt()
    }
}

/// What a band's regression asks of the members.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    /// The share of the members' difference that is an error of the slow one.
    pub doubt: f64,
    /// How far the slow member moves towards the fast one.
    pub transfer: f64,
}

#[derive(Clone, Debug)]
pub struct MixerScratch<T> {
    transform: Transform<T>,
    spectra: [Vec<Complex<T>>; 2],
    terms: [Vec<f64>; 3],
}

impl<T: Real> MixerScratch<T> {
    pub fn new(sizes: Sizes) -> Self {
        let bins = sizes.hop / 2 + 1;
        let (spectra, terms) = ([zeros(bins), zeros(bins)], std::array::from_fn(|_| vec![0.0; bins]));
        Self { transform: Transform::new(sizes.hop), spectra, terms }
    }
}

impl Mixer {
    pub fn new(sizes: Sizes) -> Self {
        let bands = vec![Regression::default(); (sizes.hop / 32).clamp(1, MOST_BANDS)];
        Self { bands, overall: Regression::default(), heard: Regression::default(), weight: 0.0 }
    }

    pub fn reset(&mut self) {
        self.bands.fill(Regression::default());
        (self.overall, self.heard, self.weight) = (Regression::default(), Regression::default(), 0.0);
    }

    /// Those of `bins` that lie in `band`. Low bands are narrow, since that is where the power of sound lies.
    #[inline(always)]
    pub fn bins_of(&self, band: usize, bins: usize) -> Range<usize> {
        let edge = |band: usize| bins * band * band / self.bands.len().pow(2);
        edge(band)..edge(band + 1)
    }

    /// Takes the last hop of the fast and the slow member's whitened errors.
    #[inline(always)]
    pub fn observe<T: Real>(
        &mut self,
        errors: [&[T]; 2],
        kernel: &[T],
        colour: &[Complex<T>],
        scratch: &mut MixerScratch<T>,
    ) {
        let MixerScratch { transform, spectra, terms: [crosses, differences, powers] } = scratch;
        for (errors, spectrum) in errors.into_iter().zip(&mut *spectra) {
            map_pairs(transform.samples(), errors, kernel, |error, kernel| error * kernel);
            transform.forward(spectrum);
        }
        let [fast, slow] = &*spectra;
        map_pairs(crosses, fast, slow, |fast, slow| power(fast) + power(slow));
        smooth::<f64, 5>(powers, crosses);
        map_pairs(crosses, fast, slow, |fast, slow| (widen(slow) * widen(slow - fast).conj()).re);
        map_pairs(differences, fast, slow, |fast, slow| power(slow - fast));

        let mut heard = Regression::default();
        let mut level = TINY;
        for bin in 0..powers.len() {
            let gain = power(colour[bin * (colour.len() - 1) / (powers.len() - 1)]);
            heard.cross += gain * crosses[bin];
            heard.difference += gain * differences[bin];
            level += gain * powers[bin];
        }
        heard = Regression { cross: heard.cross / level, difference: heard.difference / level, variance: 0.0 };
        self.heard.add(0.5, heard);

        for ((cross, difference), power) in crosses.iter_mut().zip(&mut *differences).zip(&*powers) {
            let weight = 1.0 / (power + TINY);
            (*cross, *difference) = (*cross * weight, *difference * weight);
        }
        let mut overall = Regression::default();
        for band in 0..self.bands.len() {
            let bins = self.bins_of(band, crosses.len());
            let (crosses, differences) = (&crosses[bins.clone()], &differences[bins]);
            let new = Regression {
                cross: sum(crosses),
                difference: sum(differences),
                variance: super::arrays::dot(crosses, crosses),
            };
            self.bands[band].add(0.8, new);
            overall = Regression {
                cross: overall.cross + new.cross,
                difference: overall.difference + new.difference,
                variance: overall.variance + new.variance,
            };
        }
        self.overall.add(0.7, overall);
        let significance =
            self.bands.iter().map(|band| band.significance()).fold(self.overall.significance(), f64::max);
        self.weight = self.heard.share(0.0) * share(significance - 2.5);
    }

    /// Whether the slow member is plainly wrong.
    pub fn sees_change(&self) -> bool {
        self.weight > 0.8 && self.overall.share(3.0) > 0.2
    }

    /// Whether the fast member is plainly worse than the slow one.
    pub fn fast_is_lost(&self) -> bool {
        self.heard.difference - 2.0 * self.heard.cross > 0.7 && self.overall.share(0.0) < 0.3
    }

    /// The verdict on `band`, which the caller must carry out.
    pub fn judge(&mut self, band: usize) -> Verdict {
        let regression = &mut self.bands[band];
        let doubt = regression.share(3.0);
        let transfer = 0.3 * doubt;
        // The sums become what they would have been with the slow member in its new place.
        regression.cross = (1.0 - transfer) * (regression.cross - transfer * regression.difference);
        regression.difference *= (1.0 - transfer).powi(2);
        regression.variance *= (1.0 - transfer).powi(2);
        Verdict { doubt, transfer }
    }
}
