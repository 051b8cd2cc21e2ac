//! Which outputs are talkers. With microphones to spare, the others hold noise, late echoes, or part of a talker.

use super::{
    grid::{Grid, Reals, vectors},
    kernels::TINY,
};
use itl_core::{
    dsp::simd::{Simd, SimdBase, SimdFloat, Vector, constant, ln},
    vectorized,
};
use nalgebra::{DMatrix, DVector};

/// An output is noise if it has under this share of its energy where it is the loudest. A talker 10 dB below three others
/// has over 0.1.
const LEAST_PROMINENCE: f64 = 0.03;
/// An output is an echo of a talker if their likeness is above this, and it has under `ECHO_ENERGY` of the energy.
/// Echoes have 0.5 to 0.85, and a quiet talker under 0.45.
const ECHO_LIKENESS: f64 = 0.5;
const ECHO_ENERGY: f64 = 0.4;
/// Among this many outputs a talker's echoes fill several, and even a quiet talker comes out clean. There the prominence,
/// times one less the likeness to the nearest talker, is over 0.19 for a talker, and mostly under 0.13 for a part of one.
const MANY_OUTPUTS: usize = 7;
const LEAST_DISTINCTNESS: f64 = 0.15;
/// What is no talker is added to the one that it is most like, if it is at least this alike.
const PART_LIKENESS: f64 = 0.4;
/// The floor under a level, as a share of the bin's mean power, so that the depth of the pauses does not decide.
const LEVEL_FLOOR: f32 = 0.1;

/// What the outputs' powers in all cells say of them.
struct Survey {
    energies: DVector<f64>,
    /// The energies, with each cell weighted by the square of the output's share of it. A talker, even a quiet one, has
    /// much of its energy where it is the loudest. An echo has little.
    prominent: DVector<f64>,
    /// The products of the levels in dB, each about its bin's mean.
    products: DMatrix<f64>,
}

/// The outputs that make up each talker: `count` talkers, or as many as there seem to be. `powers`
/// are those of the outputs at one microphone.
pub fn group(powers: &[Grid<Reals>], count: Option<usize>) -> Vec<Vec<usize>> {
    let size = powers[0].height();
    let mut survey = Survey {
        energies: DVector::zeros(size),
        prominent: DVector::zeros(size),
        products: DMatrix::zeros(size, size),
    };
    let mut levels = powers[0].clone();
    vectorized!(simd => for band in powers {
        for at in vectors(simd) {
            survey.add(simd, at, band, &mut levels);
        }
    });
    let Survey { energies, prominent, products } = survey;
    let likeness = |one: usize, other: usize| {
        products[(one.min(other), one.max(other))] / (products[(one, one)] * products[(other, other)]).sqrt()
    };
    let nearest = |groups: &[Vec<usize>], output: usize| {
        let all = groups.iter().enumerate().map(|(index, group)| (index, likeness(group[0], output)));
        all.max_by(|one, other| one.1.total_cmp(&other.1))
    };

    let (mut groups, mut rest) = (Vec::new(), Vec::from_iter(0..size));
    while groups.len() < count.unwrap_or(size) {
        let is_talker = |&output: &usize| {
            let echoes = |group: &Vec<usize>| {
                likeness(group[0], output) > ECHO_LIKENESS && energies[output] < ECHO_ENERGY * energies[group[0]]
            };
            let prominence = prominent[output] / energies[output];
            let distinctness = prominence * (1.0 - nearest(&groups, output).map_or(0.0, |near| near.1));
            let is_part = size >= MANY_OUTPUTS && distinctness < LEAST_DISTINCTNESS;
            prominence > LEAST_PROMINENCE && !is_part && !groups.iter().any(echoes)
        };
        // The next talker is the output that stands out most, and is least like those before.
        let merit = |output| prominent[output] * (1.0 - nearest(&groups, output).map_or(0.0, |near| near.1)).powi(3);
        let candidates = rest.iter().copied().filter(|output| groups.len() < count.unwrap_or(2) || is_talker(output));
        let Some(next) = candidates.max_by(|&one, &other| merit(one).total_cmp(&merit(other))) else { break };
        rest.retain(|&output| output != next);
        groups.push(vec![next]);
    }
    for output in rest {
        if let Some((talker, _)) = nearest(&groups, output).filter(|near| near.1 > PART_LIKENESS) {
            groups[talker].push(output);
        }
    }
    groups
}

impl Survey {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, at: usize, powers: &Grid<Reals>, levels: &mut Grid<Reals>) {
        let (size, frames, zero): (_, _, Vector<f32, S>) = (powers.height(), powers.width(), constant(simd, 0.0));
        let mut totals = vec![zero + TINY; frames];
        for output in 0..size {
            for (total, power) in totals.iter_mut().zip(&powers[output]) {
                *total += power.get(simd, at);
            }
        }
        for output in 0..size {
            let (mut energy, mut prominent, mut mean) = (zero + TINY, zero, zero);
            for (power, &total) in powers[output].iter().zip(&totals) {
                let (power, share) = (power.get(simd, at), power.get(simd, at) / total);
                (energy, prominent) = (energy + power, (share * share).mul_add(power, prominent));
            }
            self.energies[output] += f64::from(energy.reduce_sum());
            self.prominent[output] += f64::from(prominent.reduce_sum());
            for (level, power) in levels[output].iter_mut().zip(&powers[output]) {
                level.set(simd, at, ln(power.get(simd, at) + energy * (LEVEL_FLOOR / frames as f32)));
                mean += level.get(simd, at);
            }
            for level in &mut levels[output] {
                level.set(simd, at, level.get(simd, at) - mean / frames as f32);
            }
            for other in 0..=output {
                let mut sum = zero;
                for (own, others) in levels[output].iter().zip(&levels[other]) {
                    sum = own.get(simd, at).mul_add(others.get(simd, at), sum);
                }
                self.products[(other, output)] += f64::from(sum.reduce_sum());
            }
        }
    }
}
