//! The guess that each source lies under a sensor of its own, which for EEG and MEG is not far from the truth.
//!
//! It is the symmetric whitening, whose outputs are as near the channels as uncorrelated signals can be. Where it is
//! good, the descent starts from it, and is drawn to it. Most sources of such recordings are nearly Gaussian, and
//! without that pull their rows would follow the chance shapes of this one sample.

use crate::{
    algebra::{nearest_unitary, scale_rows, unit_rows},
    parzen::Density,
    tiles::{Tiles, Working},
};
use itl_core::Result;
use nalgebra::{DMatrix, DVector};

/// The samples on which two starts are compared.
const SAMPLES: usize = 8192;
/// A first look at so many rules out most mixings, at half the share.
const FEW_SAMPLES: usize = 1024;
/// With fewer sources the search over all pairs is thorough, and chance could favour the guess.
const LEAST_SOURCES: usize = 6;
/// The guess is near if it has this share of the negentropy that FastICA finds. EEG has 0.4 to 0.65, and a random mixing
/// of eight sources under 0.22.
const LEAST_SHARE: f64 = 0.28;
/// A mixture of stable sources is as heavy-tailed as they are, and has that share too. But it falls short by more than
/// this, in nats a source: by 0.14 at alpha 1.5. EEG falls short by 0.02, and an ECG by 0.09.
const MOST_SHORTFALL: f64 = 0.12;
/// Where FastICA sees nothing, the share is one of two chance figures, of about 3 nats in all samples of a source.
const CHANCE: f64 = 8.0;
/// The pull, in samples for each source. One would be the prior of a row that may lie anywhere, and neighbouring samples
/// of EEG are so alike that about three count as one. At 0.5, 64 channels lose 0.1 bit on held-out data.
const PULL: f64 = 3.0;

/// Orthonormal rows, one for each source, and the weight of the pull towards them.
#[derive(Clone)]
pub struct Anchors {
    pub rows: DMatrix<f64>,
    pub weight: f64,
}

impl Anchors {
    /// The guess for white `data` whose `patterns` are channels by signals, if it is about as good as the `rival` start.
    pub fn if_near<W: Working>(data: &Tiles<W>, patterns: DMatrix<f64>, rival: &DMatrix<f64>) -> Option<Self> {
        if data.rows() < LEAST_SOURCES {
            return None;
        }
        let rows = nearest_channels(patterns).ok()?;
        let negentropies = |samples: usize| {
            let excerpt = data.thinned(samples);
            [&rows, rival].map(|start| mean_negentropy(&excerpt, start))
        };
        let [own, rivals] = negentropies(FEW_SAMPLES);
        if own < LEAST_SHARE / 2.0 * rivals {
            return None;
        }
        let [own, rivals] = negentropies(SAMPLES);
        let is_near = own > LEAST_SHARE * rivals && rivals - own < MOST_SHORTFALL;
        let is_beyond_chance = own * data.samples().min(SAMPLES) as f64 > CHANCE;
        let weight = PULL * data.rows() as f64 / data.samples() as f64;
        (is_near && is_beyond_chance).then_some(Self { rows, weight })
    }

    fn cosines(&self, units: &DMatrix<f64>) -> DVector<f64> {
        units.component_mul(&self.rows).column_sum()
    }

    /// Half the weight, times the squared sines of the angles from the rows of `unmixing` to their anchors.
    pub fn loss(&self, unmixing: &DMatrix<f64>) -> f64 {
        self.weight / 2.0 * self.cosines(&unit_rows(unmixing.clone())).map(|cosine| 1.0 - cosine * cosine).sum()
    }

    /// The relative gradient of the loss.
    pub fn gradient(&self, unmixing: &DMatrix<f64>) -> DMatrix<f64> {
        let units = unit_rows(unmixing.clone());
        let cosines = self.cosines(&units);
        let away = scale_rows(units, |row| cosines[row]) - &self.rows;
        scale_rows(away, |row| self.weight * cosines[row] / unmixing.row(row).norm()) * unmixing.transpose()
    }
}

fn mean_negentropy<W: Working>(data: &Tiles<W>, start: &DMatrix<f64>) -> f64 {
    let densities = Density::of_outputs(data, &(start / super::FIRST_BANDWIDTH));
    densities.iter().map(Density::negentropy).filter(|value| value.is_finite()).sum::<f64>() / densities.len() as f64
}

/// The orthogonal matrix whose outputs correlate best with as many of the channels.
fn nearest_channels(patterns: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let live: Vec<usize> = (0..patterns.nrows()).filter(|&channel| patterns.row(channel).amax() > 0.0).collect();
    let mut patterns = unit_rows(patterns.select_rows(&live));
    if !patterns.is_square() {
        // Each channel that is taken is the one least like those before it.
        let (mut rest, mut taken) = (patterns.clone(), Vec::new());
        for _ in 0..patterns.ncols() {
            let channel = if taken.is_empty() { 0 } else { rest.component_mul(&rest).column_sum().imax() };
            let direction = rest.row(channel).normalize();
            rest -= &rest * direction.transpose() * direction;
            taken.push(channel);
        }
        patterns = patterns.select_rows(&taken);
    }
    nearest_unitary(&patterns)
}
