//! The search for a carrier that the PLL has not got, by the line that outputs leave without their data.

use super::detector::Detector;
use super::lines::LineFinder;
use super::pll::Pll;
use super::slicer::Slicer;
use super::training::Known;
use crate::block::{BLOCK, Block, Points, parts, point};
use itl_core::dsp::simd::{Simd, SimdBase};
use itl_core::{Complex32, Sample, vectorized};
use std::f64::consts::TAU;

/// The largest offset that is looked for, in cycles per symbol.
const WIDEST_OFFSET: f64 = 0.05;
/// The symbols that are summed before the search, which narrows the band to that of likely offsets.
pub const GROUP: usize = 4;
/// The ratio of a line's power to the noise in its bin that chance reaches once in 160 000 bins.
pub const CLEAR: f64 = 12.0;

/// A carrier, as the rotation that undoes it.
pub struct Found {
    pub pll: Pll,
    /// The size of its line, and that line's power over the noise in its bin.
    size: f64,
    pub clarity: f64,
}

/// Finds the carrier at the symbol `end` from the `outputs` before it, which are not yet turned. `known` gives the
/// training for the block at a symbol, if the search is to go by that.
///
/// Of the phases that fit, this takes the one nearest to `pll`'s. Where no line stands out, its frequency stays.
pub fn search(
    (slicer, finder): (&Slicer, &mut LineFinder),
    pll: &Pll,
    (outputs, end): (&[Block], i64),
    known: Option<&dyn Fn(i64) -> Known>,
) -> Found {
    let (mut energy, groups) = (0.0, outputs.len() * BLOCK / GROUP);
    let symbols = (end - (outputs.len() * BLOCK) as i64..).step_by(BLOCK);
    for ((outputs, symbol), sums) in outputs.iter().zip(symbols).zip(finder.samples.chunks_exact_mut(BLOCK / GROUP)) {
        let (line, power) = without_data(slicer, outputs, known.map(|known| known(symbol)).as_ref());
        for (group, sum) in sums.iter_mut().enumerate() {
            *sum = (0..GROUP).map(|lane| point(&line, group * GROUP + lane)).sum();
        }
        energy += f64::from(power);
    }
    let multiple = if known.is_some() { 1 } else { slicer.harmonic() };
    let per_group = (multiple * GROUP) as f64;
    let mut line = finder.strongest(groups, WIDEST_OFFSET * per_group);
    let clarity = line.sum.norm_sqr() / (energy + 1e-30);
    if clarity < CLEAR {
        line = finder.at(groups, -f64::from(pll.frequency) * per_group);
    }

    // The sum has the phase of the middle of the last group.
    let frequency = -line.frequency / per_group;
    let phase = -line.sum.arg() / TAU / multiple as f64 + frequency * (GROUP + 1) as f64 / 2.0;
    let symmetry = if known.is_some() { 1 } else { slicer.constellation.symmetry() };
    let nearest = |branch: usize| {
        let (phase, symmetry) = (phase + branch as f64 / multiple as f64, symmetry as f64);
        let phase = phase + ((f64::from(pll.phase_at(end)) - phase) * symmetry).round() / symmetry;
        Pll::new(phase as f32, frequency as f32, end)
    };
    // A line above the constellation's symmetry leaves several phases, of which only one opens the eye.
    let error = |pll: &Pll| decision_error(slicer, last_turned(pll, outputs, end));
    let best = (0..multiple / symmetry).map(nearest).min_by(|first, second| error(first).total_cmp(&error(second)));
    Found { pll: best.filter(Pll::is_sound).unwrap_or(*pll), size: line.sum.norm(), clarity }
}

/// Retunes the PLL of `detector` if the last `blocks` blocks before `now` show a clear carrier that it has missed.
pub fn retune((slicer, finder): (&Slicer, &mut LineFinder), detector: &mut Detector, now: i64, blocks: usize) {
    let mut unturned = [Block::default(); super::detector::KEPT];
    unturned.iter_mut().zip(detector.last(now, blocks)).for_each(|(copy, [block, _])| *copy = *block);
    let found = search((slicer, finder), &detector.pll, (&unturned[..blocks], now), None);
    if found.clarity < CLEAR {
        return;
    }
    if f64::from(uprightness(slicer, detector, now, blocks)) < 0.7 * found.size {
        detector.pll = found.pll;
    }
    // A line that holds most of the power allows a fast loop, before the eye's average can say so.
    detector.pll.gain = detector.pll.gain.max(found.clarity as f32 / (blocks * BLOCK) as f32);
}

/// Turns the PLL of `detector` if its outputs before `now` fit clearly better at another phase, and says so.
///
/// Rings of 12 and 16 points nearly repeat at angles that are no symmetry, and a PLL can settle there.
pub fn straighten(slicer: &Slicer, detector: &mut Detector, now: i64) -> bool {
    let (sector, blocks) = (1.0 / slicer.constellation.symmetry() as f32, detector.fresh_blocks.min(8));
    // A step moves a point of unit size by half of the way to its region's border.
    let steps = ((2.0 * TAU as f32 * sector / slicer.margin) as usize).clamp(4, 48);
    let error = |step: usize| {
        let turn = Complex32::cis(TAU as f32 * sector * step as f32 / steps as f32);
        let outputs =
            detector.last(now, blocks).flat_map(|[_, block]| (0..BLOCK).map(move |lane| point(block, lane) * turn));
        (decision_error(slicer, outputs), step)
    };
    let (present, _) = error(0);
    let (least, step) =
        (1..steps).map(error).fold((present, 0), |best, next| if next.0 < best.0 { next } else { best });
    let is_better = least < 0.8 * present;
    if is_better {
        detector.pll.turn(sector * step as f32 / steps as f32);
        detector.fresh_blocks = 0;
    }
    is_better
}

/// The real part of the line that the last `blocks` blocks of turned outputs leave.
fn uprightness(slicer: &Slicer, detector: &Detector, now: i64, blocks: usize) -> f32 {
    detector.last(now, blocks).map(|[_, outputs]| without_data(slicer, outputs, None).0[0].iter().sum::<f32>()).sum()
}

/// `outputs` without their data, and the energy that is left.
fn without_data(slicer: &Slicer, outputs: &Block, known: Option<&Known>) -> (Block, f32) {
    vectorized!(simd => without_data_with(simd, slicer, outputs, known))
}

#[inline(always)]
fn without_data_with<S: Simd>(simd: S, slicer: &Slicer, outputs: &Block, known: Option<&Known>) -> (Block, f32) {
    let (mut line, mut energy) = (Block::default(), 0.0);
    for at in parts::<S>() {
        let outputs = Points::load(simd, outputs, at);
        let values = match known {
            Some(known) => outputs.times(Points::load(simd, &known.symbols, at).conj()),
            None => slicer.without_data(simd, outputs),
        };
        values.store(&mut line, at);
        energy += values.norm_sqr().reduce_sum();
    }
    (line, energy)
}

/// The sum of the clipped squares of the errors to the nearest points.
fn decision_error(slicer: &Slicer, outputs: impl Iterator<Item = Complex32>) -> f32 {
    outputs.map(|output| (slicer.decide(output) - output).norm_sqr().min(slicer.margin * slicer.margin)).sum()
}

/// The last 256 of `outputs`, which end at the symbol `end`, as `pll` turns them.
fn last_turned<'a>(pll: &'a Pll, outputs: &'a [Block], end: i64) -> impl Iterator<Item = Complex32> + 'a {
    let newest_first = outputs.iter().rev().flat_map(|block| (0..BLOCK).rev().map(|lane| point(block, lane)));
    (1..=256).zip(newest_first).map(move |(age, output)| output * pll.rotation_at(end - age).convert::<Complex32>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::set_point;
    use itl_core::Constellation;

    #[test]
    fn frequency_and_phase_are_found_for_any_constellation() {
        let rings = Vec::from_iter((0..8).map(|at| Complex32::cis(std::f32::consts::TAU * at as f32 / 8.0)));
        let with_a_stray = Constellation::from_points(&[&rings[..], &[0.02.into()]].concat()).unwrap();
        let named = ["bpsk", "psk8", "qam64", "qam32", "apsk16", "apsk32"].map(|name| name.parse().unwrap());
        for constellation in named.into_iter().chain([with_a_stray]) {
            let slicer = Slicer::new(&constellation, true);
            let sent: Vec<Complex32> = constellation.draw(1024, &mut itl_sim::trial_rng(1, 0)).unwrap();
            let heard = |at: usize| sent[at] * Complex32::cis(0.4 + std::f32::consts::TAU * 0.003 * at as f32);
            let mut outputs = [Block::default(); 64];
            (0..1024).for_each(|at| set_point(&mut outputs[at / BLOCK], at % BLOCK, heard(at)));
            let found = search((&slicer, &mut LineFinder::new(256)), &Pll::new(0.0, 0.0, 0), (&outputs, 1024), None);
            assert!((found.pll.frequency + 0.003).abs() < 3e-5, "{constellation:?}");
            assert!(
                decision_error(&slicer, last_turned(&found.pll, &outputs, 1024)) < 256.0 * 0.2 * slicer.margin.powi(2)
            );
        }
    }
}
