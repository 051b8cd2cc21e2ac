//! The lengths of the downconverter's transforms.

use itl_core::dsp::stft::fast_length;

/// A transform is this many units long. Half a unit at each end is lost to the filter's transient.
pub const UNITS: usize = 8;
/// The blocks by which the search for the carrier looks ahead.
pub const AHEAD: usize = 2;

/// Whole numbers of input samples and of symbols that take nearly the same time. The symbols of this grid are within
/// 0.85% of the nominal ones, and the clock takes up the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Grid {
    pub samples: usize,
    pub symbols: usize,
}

impl Grid {
    /// The closest grid whose transforms are fast.
    pub fn new(samples_per_symbol: f64) -> Self {
        let grids = [32, 36, 24, 30, 40, 28, 27, 25, 35, 33].into_iter().flat_map(|symbols| {
            let below =
                move |share: f64| fast_length(4 * (symbols as f64 * samples_per_symbol * share + 0.5) as usize) / 4;
            [1.0, 1.004, 1.01].map(move |share| Self { samples: below(share), symbols })
        });
        let error = |grid: &Self| (grid.samples_per_symbol() - samples_per_symbol).abs();
        let best = grids.min_by(|a, b| error(a).total_cmp(&error(b)));
        best.unwrap_or(Self { samples: (32.0 * samples_per_symbol) as usize, symbols: 32 })
    }

    pub fn samples_per_symbol(self) -> f64 {
        self.samples as f64 / self.symbols as f64
    }

    /// The symbols that one block gives.
    pub fn hop(self) -> usize {
        (UNITS - 1) * self.symbols
    }

    /// The most symbols by which the output lags the input.
    pub fn delay(self) -> usize {
        (AHEAD + 1) * self.hop() + self.symbols
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_is_within_the_clocks_reach_of_any_rate() {
        for samples_per_symbol in (120..4800).map(|hundredths| f64::from(hundredths) / 100.0) {
            let error = Grid::new(samples_per_symbol).samples_per_symbol() / samples_per_symbol - 1.0;
            assert!(error.abs() < 8.5e-3, "{samples_per_symbol}");
        }
    }
}
