//! The mean and covariance of a recording in any units, in one pass.

use crate::{
    algebra::quantile,
    signals::Source,
    tiles::{Row, TILE, Tile, add_self_outer, mirrored, pieces, spread_positions, total},
};
use itl_core::{Error, Result, parallel, vectorized};
use nalgebra::{DMatrix, DVector};

/// The samples that tell the median and the spread of a row.
const TYPICAL_SAMPLES: usize = 127;

/// A shift of each real row and a gain for each channel that bring the bulk of a recording to about unit size.
#[derive(Clone)]
pub struct Units {
    pub centres: Vec<f64>,
    pub gains: Vec<f64>,
}

impl Units {
    /// Units from a few samples, which outliers do not move.
    fn typical(source: &dyn Source, parts: usize) -> Self {
        let (rows, samples) = source.shape();
        let positions: Vec<usize> = spread_positions(samples, TYPICAL_SAMPLES).collect();
        let measure = |row| {
            let mut values: Vec<f64> = positions.iter().map(|&sample| source.value(row, sample)).collect();
            let median = quantile(&mut values, 0.5);
            values.iter_mut().for_each(|value| *value = (*value - median).abs());
            let spread = quantile(&mut values, 0.9);
            (median, if spread.is_normal() { spread } else { peak(source, row, median) })
        };
        Self::new((0..rows).map(measure).collect(), parts)
    }

    /// Units from the extremes, under which no square overflows.
    fn extreme(source: &dyn Source, parts: usize) -> Self {
        let measure = |row| (source.value(row, 0), peak(source, row, source.value(row, 0)));
        Self::new((0..source.shape().0).map(measure).collect(), parts)
    }

    fn new(middles_and_spreads: Vec<(f64, f64)>, parts: usize) -> Self {
        let gain = |rows: &[(f64, f64)]| match rows.iter().fold(0.0, |most, row| row.1.max(most)) {
            0.0 => 1.0,
            spread => spread.recip(),
        };
        Self {
            // Off the middle, so that silence does not turn into slow subnormal products.
            centres: middles_and_spreads.iter().map(|(middle, spread)| middle + spread / 16.0).collect(),
            gains: middles_and_spreads.chunks(parts).map(gain).collect(),
        }
    }

    pub fn gain_of_row(&self, row: usize) -> f64 {
        self.gains[row * self.gains.len() / self.centres.len()]
    }

    /// Reads a tile in these units, over a last row of ones. A sample beyond `limit` is scaled down, its one included.
    pub fn read(&self, source: &dyn Source, index: usize, limit: Option<f64>, tile: &mut Tile<f64>) {
        source.read_tile(index, tile);
        let (len, rows) = (tile.len, self.centres.len());
        vectorized!(_ => for (index, row) in tile.rows[..rows].iter_mut().enumerate() {
            let (centre, gain) = (self.centres[index], self.gain_of_row(index));
            for value in &mut row[..len] {
                *value = (*value - centre) * gain;
            }
        });
        tile.rows[rows][..len].fill(1.0);
        tile.rows[rows][len..].fill(0.0);
        let Some(limit) = limit else { return };
        let mut factors = Row::<f64>::zeros();
        vectorized!(_ => {
            for row in &tile.rows {
                for (peak, value) in factors.iter_mut().zip(row.iter()) {
                    *peak = if value.abs() > *peak { value.abs() } else { *peak };
                }
            }
            for factor in factors.iter_mut() {
                *factor = limit / factor.max(limit);
            }
        });
        tile.scale_samples(&factors);
    }
}

fn peak(source: &dyn Source, row: usize, middle: f64) -> f64 {
    (0..source.shape().1).fold(0.0, |most, sample| (source.value(row, sample) - middle).abs().max(most))
}

/// The first two moments of the real rows.
#[derive(Clone)]
pub struct Moments {
    pub units: Units,
    pub mean: DVector<f64>,
    pub covariance: DMatrix<f64>,
    /// Whether any sample lay beyond the limit.
    pub limited: bool,
}

impl Moments {
    /// The moments of a recording with `parts` rows to a channel. A sample more than `limit` typical deviations out
    /// weighs only as much as one at the limit.
    pub fn measure(source: &dyn Source, parts: usize, limit: Option<f64>) -> Result<Self> {
        if let Some(moments) = Self::in_units(source, Units::typical(source, parts), limit) {
            return Ok(moments);
        }
        source.check()?;
        Self::in_units(source, Units::extreme(source, parts), limit).ok_or_else(out_of_range)
    }

    fn in_units(source: &dyn Source, units: Units, limit: Option<f64>) -> Option<Self> {
        let (rows, samples) = source.shape();
        let sums = mirrored(total(parallel::map(pieces(samples.div_ceil(TILE), rows), |piece| {
            let (mut tile, mut sums) = (Tile::zeros(rows + 1, 0), DMatrix::zeros(rows + 1, rows + 1));
            for index in piece {
                units.read(source, index, limit, &mut tile);
                add_self_outer(&tile, &mut sums);
            }
            sums
        })));
        let (mean, covariance) = mean_and_covariance(&sums, samples);
        let limited = sums[(rows, rows)] < samples as f64;
        covariance.iter().all(|value| value.is_finite()).then_some(Self { units, mean, covariance, limited })
    }

    /// The mean of a real row in the recording's own units.
    pub fn recorded_mean(&self, row: usize) -> f64 {
        self.units.centres[row] + self.mean[row] / self.units.gain_of_row(row)
    }
}

/// From the sums of products of weighted rows, of which the last holds the weights.
pub fn mean_and_covariance(sums: &DMatrix<f64>, samples: usize) -> (DVector<f64>, DMatrix<f64>) {
    let rows = sums.nrows() - 1;
    let weight = sums[(rows, rows)];
    let mean = sums.column(rows).rows(0, rows) / weight;
    let covariance = (sums.view((0, 0), (rows, rows)) - &mean * mean.transpose() * weight) / samples as f64;
    (mean, covariance)
}

pub fn out_of_range() -> Error {
    Error::unsolvable("the values are too large or too small for their floating-point type; rescale them")
}
