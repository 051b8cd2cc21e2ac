//! A recording as a fit reads it: without the stretches that are left out, less its drift, and with the channels in an
//! order of their own.

mod drift;

pub use drift::Drifts;

use crate::{
    Signals,
    signals::{Recording, Source},
    stretches::Stretches,
    tiles::{TILE, Tile, spread_positions},
};
use drift::Drift;
use itl_core::{Real, Result, Sample};

/// The samples that stay together when a recording is thinned, so that a burst can still be told from a spike.
const RUN: usize = 16;

pub struct View<'a> {
    recording: &'a dyn Recording,
    kept: Stretches,
    /// The recording's channel in each place.
    pub order: Vec<usize>,
    /// The place of each of the recording's channels.
    pub places: Vec<usize>,
    drift: Option<Drift>,
}

impl<'a> View<'a> {
    /// The samples that are not left out, with the channels as they come.
    pub fn new(recording: &'a dyn Recording) -> Self {
        let order = Vec::from_iter(0..recording.shape().0 / recording.parts());
        Self { recording, kept: recording.kept(), places: order.clone(), order, drift: None }
    }

    /// Sorts the channels by a number that their units, offsets and order do not change. A fit then does the very same
    /// sums for any order, where rounding alone could lead it to another of many near-equal optima.
    pub fn sorted(mut self) -> Self {
        const SAMPLES: usize = 24;
        /// Keeps the sums of the largest values in range.
        const HEADROOM: f64 = 4096.0;
        let positions: Vec<_> =
            spread_positions(self.kept.samples(), SAMPLES).map(|at| self.kept.position(at)).collect();
        let key = |channel: usize| {
            let mut values =
                positions.iter().map(|&at| self.recording.value(channel * self.recording.parts(), at) / HEADROOM);
            let first = values.next().unwrap_or(0.0);
            let (sum, moment) =
                values.fold((0.0, 0.0), |(sum, moment), value| (sum + (value - first).abs(), moment + sum));
            moment / sum
        };
        let keys: Vec<f64> = (0..self.order.len()).map(key).collect();
        self.order.sort_by(|&one, &other| keys[one].total_cmp(&keys[other]));
        self.order.iter().enumerate().for_each(|(place, &channel)| self.places[channel] = place);
        self
    }

    /// Takes the drift off, as the recording or else `drifts` says.
    pub fn high_passed(mut self, drifts: Drifts) -> Self {
        self.drift = Drift::find(self.recording, &self.kept, &self.order, &self.places, drifts);
        self
    }

    /// Keeps about `most` samples, from all over.
    pub fn thinned(self, most: usize) -> Self {
        Self { kept: self.kept.thinned(most, RUN), ..self }
    }

    /// Keeps just these samples of the recording.
    pub fn only(self, kept: Stretches) -> Self {
        Self { kept, ..self }
    }

    /// The corner of the high-pass in cycles a sample, if there is one.
    pub fn corner(&self) -> Option<f64> {
        self.drift.as_ref().map(|drift| drift.corner)
    }

    /// All samples that are not left out, with their drift, and the channels in this order.
    pub fn unfiltered(&self) -> Self {
        Self { order: self.order.clone(), places: self.places.clone(), ..Self::new(self.recording) }
    }

    /// Whether this holds all samples that are not left out, as they are.
    pub fn is_whole(&self) -> bool {
        self.drift.is_none() && self.kept.samples() == self.recording.kept().samples()
    }
}

/// Whether the default method would ignore the drift of `recording`.
pub fn has_strong_drift(recording: &dyn Recording) -> bool {
    View::new(recording).high_passed(Drifts::RemoveIfStrong).drift.is_some()
}

impl<T: Sample> Signals<'_, T> {
    /// A copy without the drift that a fit would ignore: what is below 1 Hz, or the [corner](Self::with_high_pass) that
    /// was given. Signals of under 16 s stay as they are.
    pub fn high_passed(&self) -> Result<Signals<'static, T>> {
        let drift = View::new(self).high_passed(Drifts::Remove).drift;
        let part = |row: usize, at: usize| Real::of(drift.as_ref().map_or(0.0, |drift| drift.at(row, at)));
        let slow = |channel: usize, at| {
            T::from_parts(part(channel * self.parts(), at), part((channel + 1) * self.parts() - 1, at))
        };
        let fast = |channel| (0..self.samples()).map(|at| self.at(channel, at) - slow(channel, at)).collect();
        self.derived((0..self.channels()).map(fast).collect())
    }
}

impl Source for View<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.recording.shape().0, self.kept.samples())
    }

    fn precision(&self) -> f64 {
        self.recording.precision()
    }

    fn value(&self, row: usize, sample: usize) -> f64 {
        let drift = self.drift.as_ref().map_or(0.0, |drift| drift.at(row, self.kept.position(sample)));
        self.recorded_value(row, sample) - drift
    }

    fn recorded_value(&self, row: usize, sample: usize) -> f64 {
        let shift = self.recording.parts() - 1;
        self.recording.value((self.order[row >> shift] << shift) + (row & shift), self.kept.position(sample))
    }

    fn read_tile(&self, index: usize, tile: &mut Tile<f64>) {
        let (rows, mut at) = (self.shape().0, 0);
        for piece in self.kept.pieces(index * TILE..(index + 1) * TILE) {
            self.recording.read_into(piece.clone(), &self.places, &mut tile.rows[..rows], at);
            if let Some(drift) = &self.drift {
                drift.subtract(piece.clone(), &mut tile.rows[..rows], at);
            }
            at += piece.len();
        }
        tile.rows[..rows].iter_mut().for_each(|row| row[at..].fill(0.0));
        tile.len = at;
    }

    fn check(&self) -> Result<()> {
        self.recording.check()
    }
}
