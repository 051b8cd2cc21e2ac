//! The fine carrier, after Viterbi and Viterbi: raising a symbol's phase to the constellation's symmetry leaves a line.

use super::cell::{CELL, Cell, rotated, sum_pairs, to_symbols, wrapped};
use super::frequency::Periodograms;
use super::history::History;
use super::line::{Knot, LineConfig, LineTracker};
use crate::block::power_of;
use itl_core::dsp::Packed;
use itl_core::dsp::simd::{Simd, SimdBase, SimdFloat, store};
use itl_core::{Complex32, Complex64, Constellation, Keying, Sample, vectorized};
use std::array::from_fn;

/// The search's windows, in symbols.
const WINDOWS: [usize; 5] = [64, 192, 512, 1536, 4096];
/// The line's least signal-to-noise ratio. Its phase then has a deviation of 0.13 radians, and does not slip.
const WANTED_SNR: f64 = 30.0;
/// The outermost point stays this many deviations of the phase from a wrong decision.
const PHASE_MARGIN: f64 = 4.0;
/// In radians of the line, and the same for two points, whose decisions bear far more.
const LARGEST_JUMP: (f64, f64) = (1.1, 1.8);
/// In cycles a symbol squared: a satellite in a low orbit at 1200 baud has up to 1e-4.
const STEEPEST_RAMP: f32 = 1.3e-4;
/// The table of weights has this many entries for the root of the mean power, and ends at twice that amplitude.
const RINGS: usize = 32;
/// The error of the running level, as a share of an amplitude.
const LEVEL_ERROR: f64 = 0.04;
/// How far OQPSK's line is sought from twice the coarse carrier, in cycles a symbol. Further out the data are stronger.
const OFFSET_REACH: f32 = 0.12;

fn order(constellation: &Constellation, keying: Keying) -> usize {
    if keying == Keying::Offset { 2 } else { constellation.symmetry() }
}

/// The settings of the carrier's line, for windows of at most `window` symbols.
pub fn line_config(constellation: &Constellation, keying: Keying, window: usize, is_guided: bool) -> LineConfig {
    let reach = constellation.points().iter().map(|point| point.norm()).fold(0.0, f64::max);
    let deviation = constellation.distance() / 2.0 / reach / PHASE_MARGIN * order(constellation, keying) as f64;
    LineConfig {
        cell: CELL,
        windows: WINDOWS.into_iter().filter(|&len| len < window).chain([window]).collect(),
        reach: if keying == Keying::Offset { OFFSET_REACH } else { 0.5 },
        is_guided,
        steepest_ramp: if keying == Keying::Offset {
            0.0
        } else {
            STEEPEST_RAMP * order(constellation, keying).min(8) as f32
        },
        wanted_snr: (0.5 / deviation.powi(2)).max(WANTED_SNR) as f32,
        half_widths: (3, (window / 4 / CELL).max(4)),
        largest_jump: if order(constellation, keying) > 2 { LARGEST_JUMP.0 } else { LARGEST_JUMP.1 },
    }
}

/// For each amplitude, the factor that turns a symbol's raised phase to zero. It is as large as that phase is certain.
fn ring_weights(constellation: &Constellation) -> Vec<Complex32> {
    let (scale, order) = (constellation.power().sqrt(), constellation.symmetry() as f64);
    let raised = |point: &Complex64| Complex64::cis(-order * point.arg());
    let points = constellation.points();
    let is_uniform = points.iter().all(|point| (raised(point) - raised(&points[0])).norm() < 1e-6);
    // The noise at which the constellation begins to be of use.
    let noise = constellation.distance() / scale / 6.0;
    let weight = |ring: usize| {
        let amplitude = (ring as f64 + 0.5) / RINGS as f64;
        if is_uniform {
            return raised(&points[0]) * amplitude.powi(2);
        }
        let (mut sum, mut total) = (Complex64::ZERO, 1e-3);
        for (point, probability) in points.iter().zip(constellation.probabilities()) {
            let radius = point.norm() / scale;
            let deviation = noise.hypot(LEVEL_ERROR * radius);
            let likelihood = probability * (-0.5 * ((amplitude - radius) / deviation).powi(2)).exp();
            sum += raised(point) * likelihood * (-0.5 * (order * noise / radius).powi(2)).exp();
            total += likelihood;
        }
        sum / total
    };
    (0..2 * RINGS).map(|ring| weight(ring).convert()).collect()
}

/// The carrier in one cell.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tracked {
    /// In cycles a symbol, with the turn of the keying.
    pub frequency: f64,
    /// The turns from the middle of this cell to the middle of the next.
    pub advance: f64,
    pub is_certain: bool,
    pub may_slip: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Carrier {
    order: usize,
    /// The cycles a symbol that the keying adds.
    keying_turn: f64,
    weights: Vec<Complex32>,
    level: f32,
    line: LineTracker,
    cells: History<Cell>,
    /// For OQPSK, the samples between the symbols.
    between: Option<History<Cell>>,
    /// The last knot, how many there were, and the carrier's phase there in turns.
    knot: Knot,
    knots: i64,
    phase: f64,
}

impl Carrier {
    pub fn new(constellation: &Constellation, (keying, keying_turn): (Keying, f64), config: LineConfig) -> Self {
        let cells = || History::new(config.delay() + 2);
        Self {
            order: order(constellation, keying),
            keying_turn,
            weights: ring_weights(constellation),
            level: 0.0,
            cells: cells(),
            between: (keying == Keying::Offset).then(cells),
            line: LineTracker::new(config),
            knot: Knot::default(),
            knots: 0,
            phase: 0.0,
        }
    }

    /// Takes a cell, and for OQPSK the samples half a symbol later. Returns an earlier cell, by its index, without the carrier.
    ///
    /// `coarse` gives the coarse carrier in a cell.
    pub fn push(
        &mut self,
        periodograms: &mut Periodograms,
        (cell, later): (Cell, Option<Cell>),
        coarse: impl Fn(i64) -> f64,
    ) -> Option<(i64, [Complex32; CELL], Tracked)> {
        self.cells.push(cell);
        self.between.iter_mut().zip(later).for_each(|(between, later)| between.push(later));
        let (values, power) = vectorized!(simd => {
            let power = sum_pairs(&cell[0], &cell[1], |re, im| re * re + im * im) / CELL as f32;
            let values = match &later {
                Some(later) => difference_of_squares(&cell, later),
                None => self.raise(simd, &cell, power),
            };
            (values, power)
        });
        let (order, keying_turn) = (self.order as f64, self.keying_turn);
        let next = self.line.push(periodograms, (&values, power), |cell| order * (coarse(cell) + keying_turn))?;
        let (knot, index) = (std::mem::replace(&mut self.knot, next), self.knots - 1);
        self.knots += 1;
        let phase = self.phase;
        self.phase = wrapped(phase + next.advance / order);
        if index < 0 {
            return None;
        }
        let frequency = knot.frequency / order;
        let slope = |knot: &Knot| (knot.advance / order / CELL as f64) as f32;
        let slopes = [if index == 0 { frequency as f32 } else { slope(&knot) }, slope(&next)];
        let lag = self.between.as_ref().map_or(0.0, |_| (frequency - coarse(index)) as f32 / 2.0);
        let symbols = vectorized!(simd => {
            let turns: [f32; CELL] = from_fn(|lane| -(phase as f32) - (lane as f32 - 8.0) * slopes[lane / 8]);
            let mut symbols = rotated(simd, self.cells[index], &turns);
            if let Some(between) = &self.between {
                symbols[1] = rotated(simd, between[index], &turns.map(|turns| turns - lag))[1];
            }
            to_symbols(&symbols)
        });
        let Knot { is_certain, may_slip, .. } = knot;
        Some((index, symbols, Tracked { frequency, advance: next.advance / order, is_certain, may_slip }))
    }

    /// Each symbol's phase times the order, weighted by its ring. The weights grow with the power, so that a burst
    /// outweighs the noise around it.
    #[inline(always)]
    fn raise<S: Simd>(&mut self, simd: S, cell: &Cell, power: f32) -> [Complex32; CELL] {
        let is_steady = power < 2.5 * self.level && self.level < 2.5 * power;
        self.level = if is_steady { self.level + (power - self.level) / 4.0 } else { power };
        let (mut raised, mut rings) = (Cell::default(), [0.0; CELL]);
        for at in Packed::<Complex32, S>::starts(CELL) {
            let symbols = Packed::<Complex32, S>::load(simd, cell, at);
            let amplitudes = symbols.norm_sqr().max(1e-36).sqrt();
            store(amplitudes * (RINGS as f32 / self.level.max(1e-36).sqrt()), &mut rings, at);
            let units = Packed::<Complex32, S> { re: symbols.re / amplitudes, im: symbols.im / amplitudes };
            power_of(units, self.order).store(&mut raised, at);
        }
        let (weights, level) = (&self.weights[..2 * RINGS], self.level);
        let weights = rings.map(|ring| weights[(ring as u32 as usize).min(2 * RINGS - 1)]);
        from_fn(|lane| Complex32::new(raised[0][lane], raised[1][lane]) * weights[lane] * level)
    }
}

/// In OQPSK one axis is the larger at the symbols, and the other between them.
#[inline(always)]
fn difference_of_squares(cell: &Cell, later: &Cell) -> [Complex32; CELL] {
    let (cell, later) = (to_symbols(cell), to_symbols(later));
    from_fn(|lane| cell[lane] * cell[lane] - later[lane] * later[lane])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_turn_every_constellations_line_upright() {
        for name in ["bpsk", "pam4", "psk8", "qam16", "qam32", "qam256", "apsk16", "apsk32"] {
            let constellation: Constellation = name.parse().unwrap();
            let (weights, order) = (ring_weights(&constellation), constellation.symmetry() as f32);
            let points = constellation.points().iter().map(|point| point.convert::<Complex32>());
            let line: Complex32 = points
                .map(|point| Complex32::cis(order * point.arg()) * weights[(point.norm() * RINGS as f32) as usize])
                .sum();
            assert!(line.re > 0.02 * constellation.order() as f32 && line.arg().abs() < 0.02, "{name}: {line}");
        }
    }
}
