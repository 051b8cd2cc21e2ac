//! Follows a spectral line, feed-forward. The clock and the carrier are each one such line.
//!
//! The values come in cells. Within each burst, the line's frequency is integrated and taken out. What is left is averaged under a triangle, as wide as the line's
//! signal-to-noise ratio demands, and its angle is unwrapped.

use super::bursts::{Bursts, DETECTOR_LAG};
use super::cell::{phasor, turns_of, wrapped};
use super::frequency::{FrequencySearch, Periodograms};
use super::history::History;
use itl_core::Complex32;
use std::f64::consts::TAU;

/// A jump is this many times the mean size of those that phase noise makes, over this many cells.
const JITTER: (f64, f64) = (5.0, 64.0);
/// The line's signal-to-noise ratio in each of the four stretches that show a jump in phase, times the jump's square.
/// The jump is then six deviations of its measurement.
const JUMP_SNR: f32 = 170.0;
/// The cells for which a burst counts as short.
const SHORT_BURST: i64 = 32;
/// A larger step in frequency from one cell to the next is another line, in cycles a value.
const LARGEST_STEP: f64 = 0.1;
/// A line is followed until it is this far from the expected frequency, in cycles a value, and then takes a nearer alias.
const ALIAS_HYSTERESIS: f64 = 0.75;

/// The settings of a [`LineTracker`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LineConfig {
    /// The values in a cell: a power of two, up to 16.
    pub cell: usize,
    /// The values in each window of the search, ascending. Each is a multiple of four cells.
    pub windows: Vec<usize>,
    /// How far the frequency may be from the expected one, in cycles a value.
    pub reach: f32,
    /// Whether the expected frequency moves with the line. If not, a line that is followed may leave it far behind.
    pub is_guided: bool,
    /// The steepest ramp that is sought, in cycles a value squared.
    pub steepest_ramp: f32,
    /// The signal-to-noise ratio to which the phase is averaged.
    pub wanted_snr: f32,
    /// The least and the most cells on each side of the triangle.
    pub half_widths: (usize, usize),
    /// The largest jump of the phase that is surely followed the right way round, in radians.
    pub largest_jump: f64,
}

impl LineConfig {
    fn search_lag(&self) -> usize {
        self.windows.last().unwrap_or(&0) / 2 / self.cell
    }

    /// The cells by which the knots lag the values.
    pub fn delay(&self) -> usize {
        DETECTOR_LAG as usize + self.search_lag() + self.half_widths.1
    }
}

/// The line in the middle of a cell: at its value `cell / 2`.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Knot {
    /// The turns that the phase has made since the last knot.
    pub advance: f64,
    /// In cycles a value.
    pub frequency: f64,
    pub is_certain: bool,
    /// Whether the frequency is surely not zero.
    pub is_off: bool,
    /// Whether whole turns may have been lost here.
    pub may_slip: bool,
}

/// A cell with the integrated frequency taken out.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Sum {
    value: Complex32,
    /// The line's signal-to-noise ratio in it, or zero if none has been seen of late.
    snr: f32,
    onset: i64,
    knot: Knot,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LineTracker {
    config: LineConfig,
    bursts: Bursts,
    search: FrequencySearch,
    sums: History<Sum>,
    /// The last frequency that was certain.
    held: f64,
    /// The last cell with a likely line, and its frequency.
    seen: Option<(i64, f64)>,
    /// The integral of the frequency at the last sum, and the rest of the phase at the last knot, in turns.
    integral: f64,
    rest: f64,
    /// The mean size of the jumps that the phase noise makes.
    jitter: f64,
}

impl LineTracker {
    pub fn new(config: LineConfig) -> Self {
        let cells = 2 * config.search_lag() + 4 * DETECTOR_LAG as usize;
        Self {
            bursts: Bursts::new(config.cell, cells),
            search: FrequencySearch::new(
                &config.windows,
                (config.reach, config.steepest_ramp),
                4.0 * config.wanted_snr,
            ),
            sums: History::new(2 * config.half_widths.1 + 4),
            jitter: 0.0,
            held: 0.0,
            seen: None,
            integral: 0.0,
            rest: 0.0,
            config,
        }
    }

    /// Takes a cell and the signal's power in it. Returns the knot of the cell [`LineConfig::delay`] earlier.
    ///
    /// `expected` gives a rough frequency for a cell, which tells apart those that differ by whole cycles.
    pub fn push(
        &mut self,
        periodograms: &mut Periodograms,
        (values, power): (&[Complex32], f32),
        expected: impl Fn(i64) -> f64,
    ) -> Option<Knot> {
        let settled = self.bursts.push(values, power, |onset| self.search.is_certain(onset))?;
        let (bursts, size) = (&self.bursts, self.config.cell as i64);
        let burst = |at: i64| (bursts.around(at / size), expected(at / size));
        self.search.advance(periodograms, (&bursts.values, (settled + 1) * size), burst);
        let summed = settled - self.config.search_lag() as i64;
        if summed >= 0 {
            self.sum(summed, expected(summed));
        }
        let smoothed = summed - self.config.half_widths.1 as i64;
        (smoothed >= 0).then(|| self.smooth(smoothed))
    }

    fn sum(&mut self, cell: i64, expected: f64) {
        let (size, onset, last) = (self.config.cell, self.bursts.onset(cell), self.sums[cell - 1].knot);
        let peak = self.search.at(cell * size as i64 + size as i64 / 2, onset * size as i64);
        // Only a short burst has to make do with a line that chance could give.
        let peak = peak.filter(|peak| peak.is_likely() || cell - onset < SHORT_BURST);
        // A weak line comes and goes, and is followed through the gaps.
        let recent = self.seen.filter(|&(then, _)| cell - then < 2 * self.config.search_lag() as i64 && then >= onset);
        let frequency = peak.map_or(recent.map_or(self.held, |(_, frequency)| frequency), |peak| {
            let nearest = |to: f64| to + wrapped(f64::from(peak.frequency) - to);
            let followed = nearest(last.frequency);
            let goes_on = last.is_certain && (followed - last.frequency).abs() < LARGEST_STEP;
            let has_strayed = self.config.is_guided && (followed - expected).abs() > ALIAS_HYSTERESIS;
            if goes_on && !has_strayed { followed } else { nearest(expected) }
        });
        let is_certain = peak.is_some_and(|peak| peak.is_certain());
        if is_certain {
            self.held = frequency;
        }
        if peak.is_some_and(|peak| peak.is_likely()) {
            self.seen = Some((cell, frequency));
        }
        let advance = (last.frequency + frequency) * (size / 2) as f64;
        self.integral = wrapped(self.integral + advance);

        // Estrin's scheme for the polynomial in one step of the oscillator.
        let mut terms = [Complex32::ZERO; 16];
        terms[..size].copy_from_slice(self.bursts.values.slice(cell * size as i64, size));
        let (mut step, mut count) = (phasor(-frequency), size);
        while count > 1 {
            count /= 2;
            (0..count).for_each(|at| terms[at] = terms[2 * at] + terms[2 * at + 1] * step);
            step *= step;
        }
        let value = terms[0] * phasor(frequency * (size / 2) as f64 - self.integral);
        let may_slip = cell > 0
            && (onset == cell || (is_certain || last.is_certain) && (frequency - last.frequency).abs() > LARGEST_STEP);
        let knot = Knot { advance, frequency, is_certain, is_off: peak.is_some_and(|peak| peak.is_off()), may_slip };
        self.sums.push(Sum {
            value,
            snr: peak.map_or(recent.map_or(0.0, |_| f32::MIN_POSITIVE), |peak| peak.snr * size as f32),
            onset,
            knot,
        });
    }

    fn smooth(&mut self, cell: i64) -> Knot {
        let (own, (least, most)) = (self.sums[cell], self.config.half_widths);
        // A triangle averages as a box of 1.5 times its half width does.
        let half = ((self.config.wanted_snr / 1.5 / own.snr.max(1e-6)) as usize).clamp(least, most);
        let near = self.sums.slice(cell - most as i64, 2 * most + 1);
        let (mut before, mut after) = (Complex32::ZERO, Complex32::ZERO);
        for distance in 1..=half {
            let weight = |sum: &Sum| if sum.onset == own.onset { (half + 1 - distance) as f32 } else { 0.0 };
            let (early, late) = (&near[most - distance], &near[most + distance]);
            (before, after) = (before + early.value * weight(early), after + late.value * weight(late));
        }
        let total = before + after + own.value * (half + 1) as f32;
        // With no line in a long stretch there is only noise to follow. A short burst may have one that no window shows.
        let is_idle = own.snr == 0.0 && near[0].onset == near[2 * most].onset;
        let step = if is_idle || total == Complex32::ZERO { 0.0 } else { wrapped(turns_of(total) - self.rest) };
        self.rest = wrapped(self.rest + step);

        let is_torn =
            alike([before, after]).is_some_and(|[before, after]| (after * before.conj()).re < -0.2 * after.norm_sqr());
        let may_slip = own.knot.may_slip || own.knot.is_certain && (is_torn || self.has_jump(cell, own.snr));
        Knot { advance: own.knot.advance + step, may_slip, ..own.knot }
    }

    /// Whether the phase jumps in `cell`. The frequency has taken up part of any jump, so this looks at the
    /// whole phase, in a third difference that no offset or ramp moves.
    fn has_jump(&mut self, cell: i64, snr: f32) -> bool {
        let near = self.sums.slice(cell - self.config.half_widths.1 as i64, 2 * self.config.half_widths.1 + 1);
        let (middle, len) =
            (near.len() / 2, (JUMP_SNR / self.config.largest_jump.powi(2) as f32 / snr.max(1e-3)) as usize + 1);
        if 2 * len > middle || near[middle - 2 * len].onset != near[middle + 2 * len].onset {
            return false;
        }
        let near = &near[middle - 2 * len..=middle + 2 * len];
        let (mut values, mut phases, mut phase) = ([Complex32::ZERO; 4], [0.0; 4], 0.0);
        for (stretch, start) in [0, len, 2 * len + 1, 3 * len + 1].into_iter().enumerate() {
            phase += if stretch == 2 { near[2 * len].knot.advance } else { 0.0 };
            for sum in &near[start..start + len] {
                phase += sum.knot.advance;
                (values[stretch], phases[stretch]) = (values[stretch] + sum.value, phases[stretch] + phase);
            }
        }
        let Some(values) = alike(values).filter(|_| near[0].value != Complex32::ZERO) else { return false };
        let ratio = (len + 1) as f64 / (3 * len + 1) as f64;
        let integrated = (phases[2] - phases[1] - ratio * (phases[3] - phases[0])) / len as f64;
        let (inner, outer) = (values[2] * values[1].conj(), values[3] * values[0].conj());
        let least = (1.0 - ratio) * self.config.largest_jump / TAU;
        let limit = least.max(JITTER.0 * self.jitter);
        // A small angle is about its tangent and never more, which settles nearly every case.
        let [near_turn, far_turn] = [inner, outer].map(|value| f64::from(value.im / value.re.max(1e-9)) / TAU);
        self.jitter += ((integrated + near_turn - ratio * far_turn).abs().min(least) - self.jitter) / JITTER.1;
        if integrated.abs() + near_turn.abs() + ratio * far_turn.abs() <= limit {
            return false;
        }
        // A step in frequency, as from a radio that is retuned, bends the phase more than it seems to break it.
        let jump = (integrated + turns_of(inner) - ratio * turns_of(outer)).abs();
        let slope = |from: usize| {
            (phases[from + 1] - phases[from]) / len as f64 + turns_of(values[from + 1] * values[from].conj())
        };
        jump > limit.max((slope(2) - slope(0)).abs())
    }
}

/// `values` over their largest, unless they differ much in size, as they do at the edge of a burst.
fn alike<const COUNT: usize>(values: [Complex32; COUNT]) -> Option<[Complex32; COUNT]> {
    let sizes = values.map(|value| value.l1_norm());
    let largest = sizes.into_iter().fold(1e-36, f32::max);
    sizes.iter().all(|&size| size > 0.4 * largest).then(|| values.map(|value| value * largest.recip()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_sim::{Gaussian, Source, trial_rng};

    /// The knots of a line with this phase in turns, in noise of this power.
    fn knots(phase: impl Fn(f64) -> Option<f64>, noise: f64) -> Vec<Knot> {
        let config = LineConfig {
            cell: 16,
            windows: vec![64, 192, 1024],
            reach: 0.5,
            is_guided: false,
            steepest_ramp: 5e-4,
            wanted_snr: 30.0,
            half_widths: (3, 32),
            largest_jump: 1.1,
        };
        let mut values = Vec::from_iter((0..6000).map(|at| phase(f64::from(at)).map_or(Complex32::ZERO, phasor)));
        Gaussian::new(noise).unwrap().add_to(&mut values, &mut trial_rng(1, 0));
        let (mut periodograms, mut tracker) = (Periodograms::new(&config.windows), LineTracker::new(config));
        let cells = values.chunks_exact(16);
        cells
            .filter_map(|cell| tracker.push(&mut periodograms, (cell, super::super::cell::energy(cell)), |_| 0.0))
            .collect()
    }

    #[test]
    fn a_weak_line_and_a_steep_ramp_are_followed_without_a_slip() {
        for (ramp, noise) in [(0.0, 10.0), (4e-4, 1.0)] {
            let phase = |time: f64| 0.2 + (0.1 + ramp * time / 2.0) * time;
            let mut found = 0.0;
            for (cell, knot) in knots(|time| Some(phase(time)), noise).into_iter().enumerate() {
                found += knot.advance;
                let error = found - phase(16.0 * cell as f64 + 8.0);
                assert!(knot.is_certain && !knot.may_slip && wrapped(error).abs() < 0.12, "{cell}: {error}");
            }
        }
    }

    #[test]
    fn noise_is_never_certain_and_a_jump_is_a_slip() {
        assert!(knots(|_| None, 1.0).iter().all(|knot| !knot.is_certain));
        let knots = knots(|time| Some(0.05 * time + if time < 2000.0 { 0.0 } else { 0.3 }), 0.1);
        let slips = Vec::from_iter((0..knots.len()).filter(|&cell| knots[cell].may_slip));
        assert!(!slips.is_empty() && slips.iter().all(|cell| cell.abs_diff(125) < 5), "{slips:?}");
    }
}
