//! The slicer: hard and soft decisions for a constellation.

mod blind;
mod tables;

use crate::block::{Points, Reals, power_of, splat};
use itl_core::dsp::simd::{Select, Simd, SimdBase, SimdFloat, exp, load};
use itl_core::{Complex32, Constellation, Modulation, Sample};
use std::f32::consts::TAU;
use std::sync::Arc;
use tables::{Harmonic, Regions};

/// The squared margin over the noise's variance from which soft decisions are hard ones: at five deviations of the
/// noise, the next point's odds are then below 1e-12.
const CERTAIN: f32 = 50.0;

/// How the nearest point is found.
#[derive(Clone, Debug)]
enum Shape {
    /// Equally likely and evenly spaced levels on the real axis, or on both.
    Grid,
    /// Equally likely points on a circle, with those from 0 to 90 degrees.
    Circle([Complex32; 17]),
    Any(Arc<(Regions, Harmonic)>),
}

/// A constellation at unit power, as the vector code needs it.
#[derive(Clone, Debug)]
pub struct Slicer {
    pub constellation: Constellation,
    shape: Shape,
    /// Whether the outputs have an imaginary part.
    pub is_complex: bool,
    /// Whether the points have none.
    pub is_real: bool,
    /// The mean of the points.
    pub centre: Complex32,
    /// Half the distance between neighbours.
    pub margin: f32,
    /// One over the distance between neighbours.
    per_spacing: f32,
    /// The outermost level of a grid's axis.
    edge: f32,
    pub modulus: f32,
    axis_modulus: f32,
}

/// The errors of some outputs.
pub struct Errors<S: Simd> {
    /// To the nearest point, along the two axes on which the eye is judged.
    pub hard: Points<S>,
    /// To the expected point.
    pub soft: Points<S>,
}

impl Slicer {
    pub fn new(constellation: &Constellation, is_complex: bool) -> Self {
        let constellation = constellation.clone().with_power(1.0).expect("unit power is within range");
        let moment = |order| constellation.mean_of(|point| point.re.powi(order));
        let shape = match constellation.modulation() {
            Modulation::Pam | Modulation::Qam if !constellation.is_shaped() => Shape::Grid,
            Modulation::Psk if !constellation.is_shaped() => Shape::Circle(std::array::from_fn(|place| {
                Complex32::cis(TAU * place as f32 / constellation.order() as f32)
            })),
            _ => Shape::Any(Arc::new((Regions::new(&constellation), Harmonic::new(&constellation)))),
        };
        Self {
            shape,
            is_complex,
            is_real: constellation.is_real(),
            centre: constellation.moment(1).convert(),
            margin: (constellation.distance() / 2.0) as f32,
            per_spacing: constellation.distance().recip() as f32,
            edge: constellation.points().iter().map(|point| point.re).fold(0.0, f64::max) as f32,
            modulus: constellation.modulus() as f32,
            axis_modulus: (moment(4) / moment(2).max(1e-9)) as f32,
            constellation,
        }
    }

    /// Whether the points differ in amplitude by enough to matter.
    #[inline(always)]
    pub fn has_rings(&self) -> bool {
        self.modulus > 1.01
    }

    /// Whether decisions come from tables.
    pub fn is_irregular(&self) -> bool {
        matches!(self.shape, Shape::Any(_))
    }

    /// Whether the symbols have no mean, which could not be told from a DC offset.
    pub fn is_centred(&self) -> bool {
        self.centre.norm() < self.margin / 10.0
    }

    /// The error variance of one axis when the eye is closed.
    pub fn closed_variance(&self) -> f32 {
        self.margin * self.margin / 3.0
    }

    /// The point nearest to `output`.
    #[inline(always)]
    pub fn decide(&self, output: Complex32) -> Complex32 {
        // Adding and taking away this much rounds to a whole number, on any processor and without a call.
        const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
        let slice = |value: f32| {
            // Written so that each bound is one instruction, and NaN is clamped too.
            let raised = if value > -self.edge { value } else { -self.edge };
            let inside = if raised < self.edge { raised } else { self.edge };
            let level = ((inside + self.margin) * self.per_spacing + ROUNDER) - ROUNDER;
            level * (2.0 * self.margin) - self.margin
        };
        match &self.shape {
            Shape::Grid if self.is_real => slice(output.re).into(),
            Shape::Grid => Complex32::new(slice(output.re), slice(output.im)),
            Shape::Circle(quadrant) => {
                // The nearest point has the largest projection, and symmetry leaves one quadrant to try.
                let projection = |point: &Complex32| point.re * output.re.abs() + point.im * output.im.abs();
                let best = quadrant[1..=self.constellation.order() / 4]
                    .iter()
                    .fold(quadrant[0], |best, point| if projection(point) > projection(&best) { *point } else { best });
                Complex32::new(best.re.copysign(output.re), best.im.copysign(output.im))
            }
            Shape::Any(tables) => tables.0.points[tables.0.label(output)].0,
        }
    }

    /// [`Self::decide`] for each of `outputs`.
    #[inline(always)]
    pub fn decisions<S: Simd>(&self, simd: S, outputs: Points<S>) -> Points<S> {
        match &self.shape {
            Shape::Grid if self.is_real => Points { re: self.level::<S>(outputs.re), im: splat(simd, 0.0) },
            Shape::Grid => Points { re: self.level::<S>(outputs.re), im: self.level::<S>(outputs.im) },
            Shape::Circle(_) => self.on_circle(simd, outputs),
            Shape::Any(tables) => {
                Points::load(simd, &tables.0.nearest(outputs.re.as_slice(), outputs.im.as_slice()).0, 0)
            }
        }
    }

    /// For each of the points `decisions`, a number of its own near a whole one, which indexes its probability.
    #[inline(always)]
    pub fn indices<S: Simd>(&self, simd: S, decisions: Points<S>) -> Reals<S> {
        let (across, up) =
            ((decisions.re + self.edge) * self.per_spacing, (decisions.im + self.edge) * self.per_spacing);
        let order = self.constellation.order() as f32;
        match &self.shape {
            Shape::Grid if self.is_real => across,
            Shape::Grid => across + up * order.sqrt(),
            Shape::Circle(_) => {
                let places = (decisions.angle(simd) * order).round_ties_even();
                places.simd_lt(0.0).select(places + order, places)
            }
            Shape::Any(tables) => load(simd, &tables.0.nearest(decisions.re.as_slice(), decisions.im.as_slice()).1, 0),
        }
    }

    /// The nearest level on one axis of a grid.
    #[inline(always)]
    fn level<S: Simd>(&self, values: Reals<S>) -> Reals<S> {
        (((values * self.per_spacing).floor() + 0.5) * (2.0 * self.margin)).max(-self.edge).min(self.edge)
    }

    /// The nearest points of a circle.
    #[inline(always)]
    fn on_circle<S: Simd>(&self, simd: S, outputs: Points<S>) -> Points<S> {
        let order = self.constellation.order() as f32;
        Points::on_circle((outputs.angle(simd) * order).round_ties_even() * (1.0 / order))
    }

    /// How many times as fast as the carrier [`Self::without_data`] turns.
    pub fn harmonic(&self) -> usize {
        match &self.shape {
            Shape::Any(tables) => tables.1.multiple,
            _ => self.constellation.symmetry(),
        }
    }

    /// `outputs` with the data taken out, which leaves a line whose phase is zero when they are upright.
    #[inline(always)]
    pub fn without_data<S: Simd>(&self, simd: S, outputs: Points<S>) -> Points<S> {
        let size = (outputs.norm_sqr() + 1e-6).sqrt();
        // An impulse counts no more than a grid's corner does.
        let largest = if matches!(self.shape, Shape::Grid) { (size * (1.0 / 1.5)).max(1.0) } else { size };
        let line = power_of(outputs.scale(splat(simd, 1.0) / largest), self.harmonic());
        match &self.shape {
            // A square's corners lie on the diagonals.
            Shape::Grid if !self.is_real => line.scale(splat(simd, -1.0)),
            Shape::Any(tables) => line.times(Points::load(simd, &tables.1.weights(size.as_slice()), 0)),
            _ => line,
        }
    }

    /// The errors of `outputs`, under Gaussian noise of `variance` on each axis.
    #[inline(always)]
    pub fn errors<S: Simd>(&self, simd: S, outputs: Points<S>, variance: f32) -> Errors<S> {
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        match &self.shape {
            Shape::Grid => {
                let (re, soft_re) = self.slice(simd, outputs.re, variance);
                let (im, soft_im) =
                    if self.is_real { (-outputs.im, -outputs.im) } else { self.slice(simd, outputs.im, variance) };
                Errors { hard: Points { re, im }, soft: Points { re: soft_re, im: soft_im } }
            }
            Shape::Circle(_) => {
                let decisions = self.on_circle(simd, outputs);
                let hard = decisions.minus(outputs).times(decisions.conj());
                Errors {
                    hard,
                    soft: Points { re: hard.re, im: self.soften::<S>(hard.im, one, variance) }.times(decisions),
                }
            }
            Shape::Any(tables) => {
                let ([first, second], prior) = tables.0.pairs(outputs.re.as_slice(), outputs.im.as_slice());
                let first = Points::load(simd, &first, 0).minus(outputs);
                let second = Points::load(simd, &second, 0).minus(outputs);
                let lead = second.norm_sqr() - first.norm_sqr();
                let odds = exp((lead * (0.5 / variance) + load::<S, Reals<S>>(simd, &prior, 0)).max(-20.0).min(20.0));
                let (step, is_second) = (second.minus(first), lead.simd_lt(0.0).select(one, zero));
                Errors { hard: first.plus(step.scale(is_second)), soft: first.plus(step.scale(one / (odds + 1.0))) }
            }
        }
    }

    /// The hard and the soft error on one axis of a grid.
    #[inline(always)]
    fn slice<S: Simd>(&self, simd: S, values: Reals<S>, variance: f32) -> (Reals<S>, Reals<S>) {
        let is_between = values.abs().simd_lt(self.edge).select(splat(simd, 1.0), splat(simd, 0.0));
        let error = self.level::<S>(values) - values;
        (error, self.soften::<S>(error, is_between, variance))
    }

    /// The error to the expected point, where `error` is that to the nearest and the next lies on its other side.
    #[inline(always)]
    fn soften<S: Simd>(&self, error: Reals<S>, is_between: Reals<S>, variance: f32) -> Reals<S> {
        if variance * CERTAIN < self.margin * self.margin {
            return error;
        }
        let odds = exp((error.abs() - self.margin) * (-2.0 * self.margin / variance)).min(1e9);
        error - (is_between * (2.0 * self.margin) / (odds + 1.0)).copysign(error)
    }
}

/// A Gaussian kernel of this `variance`, which is 1 at 0 and never subnormal when squared.
#[inline(always)]
pub fn kernel<S: Simd>(squares: Reals<S>, variance: f32) -> Reals<S> {
    exp((squares * (-0.5 / variance)).max(-20.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use itl_core::vectorized;

    #[test]
    fn decisions_match_the_plain_search_and_the_carrier_line_is_upright() {
        for name in ["bpsk", "pam8", "qpsk", "psk8", "qam64", "qam32", "qam128", "apsk16", "apsk32"] {
            let constellation: Constellation = name.parse().unwrap();
            let (slicer, mut line) = (Slicer::new(&constellation, true), Complex32::ZERO);
            for (step, point) in constellation.points().iter().cycle().take(1024).enumerate() {
                let output = point.convert::<Complex32>() + Complex32::from_polar(0.9 * slicer.margin, step as f32);
                let [error, tone, decision] = vectorized!(simd => {
                    let error = slicer.errors(simd, Points::splat(simd, output), 1e-6).soft;
                    let tone = slicer.without_data(simd, Points::splat(simd, point.convert()));
                    let decision = slicer.decisions(simd, Points::splat(simd, output));
                    [error, tone, decision].map(|points| Complex32::new(points.re[0], points.im[0]))
                });
                let nearest = constellation.nearest(output);
                assert!((slicer.decide(output) - nearest).norm() + (decision - nearest).norm() < 1e-5, "{name}");
                assert!((output + error - nearest).norm() < 1e-3, "{name}");
                line += tone / 1024.0;
            }
            assert!(line.re > 0.03 && line.im.abs() < 1e-3, "{name}: {line}");
        }
    }
}
