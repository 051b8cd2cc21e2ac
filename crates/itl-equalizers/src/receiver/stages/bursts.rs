//! A line's values on their way in: bursts of noise are turned down, and each burst of signal is marked off.

use super::history::History;
use itl_core::Complex32;
use std::ops::Range;

/// The cells that the burst detector looks ahead.
pub const DETECTOR_LAG: i64 = 4;
/// A step in power by this factor, of which the higher level lasts three cells, begins or ends a burst.
const ONSET_RISE: f32 = 5.0;
/// A cell with this many times the median power of five is noise, and is turned down.
const NOISE_RISE: f32 = 2.5;
/// The factor by which the level rises in each cell that is held down to it, until a lasting step is taken in.
const CREEP: f32 = 1.05;
/// The first cells that are held down are probably noise, and get this much less say.
const NOISE_CELLS: (u32, f32) = (12, 0.2);

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Level {
    power: f32,
    /// The first cell of its burst, or of its gap.
    onset: i64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bursts {
    /// The values in a cell.
    cell: usize,
    pub values: History<Complex32>,
    levels: History<Level>,
    /// The running mean of the power.
    level: f32,
    /// The cells in a row that have been held down to it.
    held_cells: u32,
}

impl Bursts {
    /// The last `keep` cells of `cell` values stay at hand.
    pub fn new(cell: usize, keep: usize) -> Self {
        Self { cell, values: History::new(keep * cell), levels: History::new(keep), level: 0.0, held_cells: 0 }
    }

    /// The newest cell whose burst is known.
    fn settled(&self) -> i64 {
        self.levels.end() - 1 - DETECTOR_LAG
    }

    /// Takes a cell and the signal's power in it, and returns the cell that this settles. `has_line` tells whether a
    /// line is being followed in the burst that began at a value.
    pub fn push(&mut self, values: &[Complex32], power: f32, has_line: impl Fn(i64) -> bool) -> Option<i64> {
        // While a line is being followed, a rise in power is more likely noise than a new burst.
        let onset = self.onset(self.settled()) * self.cell as i64;
        let is_held = power > NOISE_RISE * self.level && has_line(onset);
        let weight = if is_held { self.level / power } else { 1.0 };
        self.level = if is_held {
            self.level * CREEP
        } else {
            (self.level + (power - self.level) / 8.0).max(power / NOISE_RISE).max(1e-36)
        };
        self.held_cells = if is_held { self.held_cells.saturating_add(1) } else { 0 };
        let say = if (1..=NOISE_CELLS.0).contains(&self.held_cells) { NOISE_CELLS.1 * weight } else { weight };
        self.values.extend(values.iter().map(|value| value * say));
        self.levels.push(Level { power: power * weight, onset: 0 });
        Some(self.settled()).filter(|&cell| cell >= 0).inspect(|&cell| self.detect_bursts(cell))
    }

    fn detect_bursts(&mut self, cell: i64) {
        let power = |offset: i64| self.levels[cell + offset].power;
        // A burst gets a cell of noise at each end, since the first and the last that it reaches may be hardly touched.
        let last = self.levels[cell - 1].onset;
        let least = |from: i64| power(from).min(power(from + 1)).min(power(from + 2));
        let (rises, falls) = (least(2) > ONSET_RISE * power(0), least(-5) > ONSET_RISE * power(-1).max(power(0)));
        let is_onset = (rises || falls) && cell > last + 2;
        let (own, mut near) = (power(0), [-2, -1, 0, 1, 2].map(power));
        if near.iter().filter(|&&other| NOISE_RISE * other < own).count() > 2 {
            near.sort_unstable_by(f32::total_cmp);
            let (size, weight) = (self.cell, (NOISE_RISE * near[2] / own).powi(2));
            self.values.slice_mut(cell * size as i64, size).iter_mut().for_each(|value| *value *= weight);
        }
        self.levels.slice_mut(cell, 1)[0].onset = if is_onset { cell } else { last };
    }

    /// The first cell of the burst, or of the gap, that `cell` lies in.
    pub fn onset(&self, cell: i64) -> i64 {
        self.levels[cell].onset
    }

    /// The values of that burst, as far as it is settled.
    pub fn around(&self, cell: i64) -> Range<i64> {
        let later = self.levels.slice(cell, (self.settled() + 1 - cell) as usize);
        let end = cell + later.partition_point(|level| level.onset == later[0].onset) as i64;
        later[0].onset * self.cell as i64..end * self.cell as i64
    }
}
