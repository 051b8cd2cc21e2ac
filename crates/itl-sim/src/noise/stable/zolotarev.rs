//! The density and the tails of a standard stable law at one point, by Zolotarev's integral as Nolan (1997) gives it.
//!
//! Let `τ = β tan(πα/2)`, `c = cos atan τ`, and let `x > 0` be the point in form S1; a negative one is reflected. An
//! interval of angles of length `L = π/2 + atan(τ) / α` is split into `u + v`, and
//!
//! ```text
//! g = (x c sin v / sin αu)^(α/(α-1)) sin(αu + v) / (c sin v),      density = α / (π |α-1| x) ∫ g exp(-g) du.
//! ```
//!
//! The tails are integrals of `exp(-g)` and of `1 - exp(-g)`. No integrand changes sign, so the error is relative in
//! every tail. `g` is monotonic, and the integral runs outwards from its peak in the variable `ln(u / v)`, in which
//! a peak at either end is as wide as one in the middle.

use super::form::tangent;
use super::quadrature::{POINTS, integrate};
use super::roots::root;
use super::sine::{Doubles, near_sin};
use itl_core::dsp::simd::{Select, Simd, SimdBase, constant, exp, ln, load, store};
use itl_core::vectorized;
use std::f64::consts::{FRAC_2_PI, PI};

/// Rounding grows as `1 / |α-1|`. Between the middle two of these offsets from 1, a polynomial in alpha through the laws
/// at all of them is more accurate than the integral.
const AROUND_ONE: &[f64] = &[-2e-4, -1e-4, 1e-4, 2e-4];
/// The same where one tail is light. There the rounding is multiplied by `g`, which reaches 700.
const AROUND_ONE_IF_LIGHT: &[f64] = &[-4e-3, -3e-3, -2e-3, -1e-3, 1e-3, 2e-3, 3e-3, 4e-3];
/// The `|β|` above which one tail is light over some distance.
const LIGHT: f64 = 0.999;
/// The functions are constant to rounding where `x` is below this, and a power law where `x^α` is above its inverse.
const TINY: f64 = 1e-100;
/// The largest `|ln(u / v)|`, at which neither underflows.
const REACH: f64 = 600.0;
/// Where `g` is above this throughout, its least value is the logarithm of the result to seven digits.
const HUGE: f64 = 1e9;
/// The first panel spans this much of `ln g`, which takes `exp(-g)` from its peak to below rounding, and no more than
/// this much of `ln(u / v)`.
const FIRST_PANEL: f64 = 3.6;
/// Each panel is this many times as wide as the last.
const GROWTH: f64 = 2.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Density,
    /// The chance of a draw below the point.
    Below,
    Above,
}

/// The logarithm of `quantity` at `point`, for the law in form S0, to about `tolerance`.
pub fn logarithm(quantity: Quantity, alpha: f64, beta: f64, point: f64, tolerance: f64) -> f64 {
    let of = |alpha: f64| away_from_one(quantity, alpha, beta, point, tolerance);
    let offsets = if beta.abs() > LIGHT { AROUND_ONE_IF_LIGHT } else { AROUND_ONE };
    let middle = offsets.len() / 2;
    if (alpha - 1.0).abs() >= offsets[middle] {
        return of(alpha);
    }
    let nodes = Vec::from_iter(offsets.iter().map(|offset| (1.0 + offset, of(1.0 + offset))));
    if nodes.iter().any(|&(_, value)| value < -HUGE) {
        // The result underflows by far. Its logarithm is itself exponential in alpha.
        let share = (1.0 + (alpha - 1.0) / offsets[middle]) / 2.0;
        return -(-nodes[middle - 1].1).powf(1.0 - share) * (-nodes[middle].1).powf(share);
    }
    let term = |&(node, value): &(f64, f64)| {
        let others = nodes.iter().filter(|(other, _)| *other != node);
        value * others.map(|(other, _)| (alpha - other) / (node - other)).product::<f64>()
    };
    nodes.iter().map(term).sum()
}

fn away_from_one(quantity: Quantity, alpha: f64, beta: f64, point: f64, tolerance: f64) -> f64 {
    let point = point + beta * tangent(alpha);
    let is_outward = (quantity == Quantity::Above) == (point >= 0.0);
    let (beta, distance) = (if point >= 0.0 { beta } else { -beta }, point.abs().max(TINY));
    let integral = Integral::new(alpha, beta, distance);
    // The least `g` is above zero only in a light tail, which is no power law.
    let least = integral.least();
    let near = if least > HUGE { distance } else { distance.min(TINY.powf(-1.0 / alpha)) };
    let (integral, beyond) = (Integral { distance: near, ..integral }, (distance / near).ln());

    let [decaying, rest] = if integral.length == 0.0 {
        [0.0; 2]
    } else if least > HUGE {
        if quantity == Quantity::Density || is_outward == (alpha > 1.0) {
            return -least;
        }
        [0.0, integral.length]
    } else {
        integral.sums(quantity == Quantity::Density, least, tolerance)
    };
    if quantity == Quantity::Density {
        return (decaying * alpha / (PI * (alpha - 1.0).abs())).ln() - near.ln() - least - (alpha + 1.0) * beyond;
    }
    let start = if is_outward { 0.0 } else { integral.short_of_pi };
    let angle = if is_outward != (alpha > 1.0) {
        (start + rest - decaying * (-least).exp_m1()).ln()
    } else if start == 0.0 {
        decaying.ln() - least
    } else {
        (start + decaying * (-least).exp()).ln()
    };
    angle - PI.ln() - if is_outward { alpha * beyond } else { 0.0 }
}

#[derive(Clone, Copy)]
struct Integral {
    alpha: f64,
    /// `x`.
    distance: f64,
    /// `c`.
    cosine: f64,
    /// `L`.
    length: f64,
    /// `π - L` and `π - αL`. Each is computed on its own, so that it keeps its digits as it nears zero.
    short_of_pi: f64,
    scaled_short_of_pi: f64,
}

impl Integral {
    fn new(alpha: f64, beta: f64, distance: f64) -> Self {
        let tangent = tangent(alpha).abs();
        let (rise, product) = (tangent * (1.0 + beta), beta * tangent * tangent);
        let (sum, supplement) = (rise.atan2(1.0 - product), rise.atan2(product - 1.0));
        let (scaled_length, scaled_short_of_pi, scaled_rest) = if alpha < 1.0 {
            (sum, supplement, (tangent * (1.0 - beta)).atan2(1.0 + product))
        } else {
            (supplement, sum, (alpha - 1.0) * PI + sum)
        };
        let (length, short_of_pi) = (scaled_length / alpha, scaled_rest / alpha);
        Self { alpha, distance, cosine: (beta * tangent).hypot(1.0).recip(), length, short_of_pi, scaled_short_of_pi }
    }

    /// The limit of `g` at its lower end.
    fn least(&self) -> f64 {
        let Self { alpha, cosine, .. } = *self;
        if (if alpha < 1.0 { self.short_of_pi } else { self.scaled_short_of_pi }) > 0.0 {
            return 0.0;
        }
        (self.distance * cosine / alpha).powf(alpha / (alpha - 1.0)) * (alpha - 1.0).abs() / cosine
    }

    /// The parts of the interval where `g` is lower and where it is higher, at a point that splits it in this `ratio`.
    #[inline(always)]
    fn parts<S: Simd>(&self, simd: S, ratio: Doubles<S>) -> [Doubles<S>; 2] {
        let higher = constant::<S, Doubles<S>>(simd, self.length) / (ratio + 1.0);
        [ratio * higher, higher]
    }

    /// `g - least`.
    #[inline(always)]
    fn excess<S: Simd>(&self, [lower, higher]: [Doubles<S>; 2], least: f64) -> Doubles<S> {
        let Self { alpha, short_of_pi, scaled_short_of_pi, .. } = *self;
        let (left, right, gap) = if alpha < 1.0 {
            (lower, higher, lower * (1.0 - alpha) + short_of_pi)
        } else {
            (higher, lower, lower * (alpha - 1.0) + scaled_short_of_pi)
        };
        let sine_right = sine::<S>(right, left + short_of_pi) * self.cosine;
        let sine_left = sine::<S>(left * alpha, right * alpha + scaled_short_of_pi);
        let sine_sum = sine::<S>(left * alpha + right, gap);
        let power = exp(ln((sine_right / sine_left * self.distance).min(f64::MAX)) * (alpha / (alpha - 1.0)));
        ((power * (sine_sum / sine_right)).min(f64::MAX) - least).max(0.0)
    }

    /// The two parts and the excess at one point.
    fn at(&self, ratio: f64, least: f64) -> ([f64; 2], f64) {
        vectorized!(simd => self.at_with(simd, ratio, least))
    }

    #[inline(always)]
    fn at_with<S: Simd>(&self, simd: S, ratio: f64, least: f64) -> ([f64; 2], f64) {
        let parts = self.parts(simd, constant(simd, ratio));
        ([parts[0][0], parts[1][0]], self.excess::<S>(parts, least)[0])
    }

    /// Replaces each offset of `ln(u / v)` from the peak by the integrand there.
    #[inline(always)]
    fn integrands<S: Simd>(&self, simd: S, height: Height, peak_ratio: f64, least: f64, offsets: &mut [f64; POINTS]) {
        for at in (0..POINTS).step_by(Doubles::<S>::LEN) {
            let parts = self.parts(simd, exp(load::<S, Doubles<S>>(simd, offsets, at)) * peak_ratio);
            let heights = height.of::<S>(self.excess::<S>(parts, least), least);
            store(heights * parts[0] * (parts[1] * self.length.recip()), offsets, at);
        }
    }

    /// With `e = g - least`: for the density `∫ g exp(-e)`, and otherwise `∫ exp(-e)` and `∫ 1 - exp(-e)`.
    fn sums(&self, is_density: bool, least: f64, tolerance: f64) -> [f64; 2] {
        let log_excess = |place: f64| self.at(place.exp(), least).1.ln();
        let peak = root(&log_excess, REACH, 0.3);
        let nudge = 1e-2 * (self.alpha - 1.0).abs();
        let slope = (log_excess(peak + nudge) - log_excess(peak)) / nudge;
        let noise = least * f64::EPSILON * (1.0 + self.alpha / (self.alpha - 1.0).abs());
        // The Kronrod rule's error is about the 3/2 power of its difference from the Gauss rule.
        let (peak_ratio, difference) = (peak.exp(), tolerance.powf(2.0 / 3.0).max(10.0 * noise));

        let mut sides = [0.0; 2];
        for (side, direction) in [(1, 1.0), (0, -1.0)] {
            // For a tail, each side gives what it differs by from a step at the peak.
            let height = match (is_density, side) {
                (true, _) => Height::Density,
                (false, 0) => Height::Rise,
                (false, _) => Height::Decay,
            };
            let integrand =
                |offsets: &mut _| vectorized!(simd => self.integrands(simd, height, peak_ratio, least, offsets));
            let (mut from, mut width, end) = (0.0, FIRST_PANEL / slope.max(1.0), REACH - direction * peak);
            while from < end {
                let to = end.min(from + width);
                let ends = [direction * from, direction * to];
                sides[side] += integrate(&integrand, ends, sides[0] + sides[1], difference);
                let (parts, excess) = self.at(peak_ratio * ends[1].exp(), least);
                // The height only falls from here on, or stays within a factor e.
                if height.at(excess, least) * parts[side] <= tolerance * (sides[0] + sides[1]) {
                    break;
                }
                (from, width) = (to, GROWTH * width);
            }
        }
        let ([low, high], [lower, higher]) = (sides, self.at(peak_ratio, least).0);
        if is_density { [low + high, 0.0] } else { [lower - low + high, higher - high + low] }
    }
}

/// What is integrated, as a function of the excess `e`.
#[derive(Clone, Copy)]
enum Height {
    /// `g exp(-e)`.
    Density,
    /// `1 - exp(-e)`.
    Rise,
    /// `exp(-e)`.
    Decay,
}

impl Height {
    #[inline(always)]
    fn of<S: Simd>(self, excess: Doubles<S>, least: f64) -> Doubles<S> {
        let decay = exp(-excess);
        match self {
            Self::Density => (excess + least) * decay,
            Self::Decay => decay,
            Self::Rise => {
                // Kahan's quotient cancels the rounding of a decay near one.
                let small = decay.simd_eq(1.0).select(excess, (decay - 1.0) * excess / ln(decay));
                excess.simd_lt(1.0).select(small, -decay + 1.0)
            }
        }
    }

    fn at(self, excess: f64, least: f64) -> f64 {
        vectorized!(simd => self.at_with(simd, excess, least))
    }

    #[inline(always)]
    fn at_with<S: Simd>(self, simd: S, excess: f64, least: f64) -> f64 {
        self.of::<S>(constant(simd, excess), least)[0]
    }
}

/// The sine of an angle in radians. Of the angle and its supplement, the smaller has the digits.
#[inline(always)]
fn sine<S: Simd>(angle: Doubles<S>, supplement: Doubles<S>) -> Doubles<S> {
    near_sin::<S>(angle.min(supplement) * FRAC_2_PI)
}
