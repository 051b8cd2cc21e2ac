//! The inverse covariance of the taps' inputs. It turns a gradient into a Newton step, so that convergence does not
//! depend on the channel's colour. It is estimated a little at a time.

use super::history::Rails;
use super::inversion::{PIVOTS, eliminate};
use super::layout::{Layout, Source, Weights};
use crate::block::{BLOCK, SlidingSum, sliding_sum};
use itl_core::dsp::simd::Simd;
use itl_core::vectorized;

/// The most symbols that an estimate draws on.
pub const LONGEST: usize = 2048;
/// The symbols over which a window fades in and out, which keeps strong frequencies from leaking into weak ones.
const FADE: usize = 32;

/// The taps that may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Freedom {
    /// The forward taps, as those of an ordinary complex filter.
    Tied,
    Forward,
    All,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Whitener {
    /// Rows of [`Layout::width`].
    inverse: Vec<f32>,
    /// The mean of each tap's input.
    pub means: Vec<f32>,
    is_tied: bool,
}

impl Whitener {
    /// A whitener that allows no step until it is estimated.
    pub fn new(layout: &Layout) -> Self {
        Self { inverse: vec![0.0; layout.size * layout.width], means: vec![0.0; layout.width], is_tied: false }
    }

    pub fn reset(&mut self) {
        self.inverse.fill(0.0);
        self.means.fill(0.0);
        self.is_tied = false;
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.inverse.copy_from_slice(&other.inverse);
        self.means.copy_from_slice(&other.means);
        self.is_tied = other.is_tied;
    }

    /// The Newton step for `gradient`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, layout: &Layout, gradient: &mut Weights, step: &mut Weights) {
        if !self.is_tied {
            return multiply(simd, layout, &self.inverse, gradient, step, layout.size);
        }
        // The step is tied if the gradient is, and then its first half tells the second.
        layout.tie(gradient);
        multiply(simd, layout, &self.inverse, gradient, step, layout.half);
        let [(re_to_re, im_to_re), (re_to_im, im_to_im)] = step.each_mut().map(|axis| axis.split_at_mut(layout.half));
        im_to_im.iter_mut().zip(re_to_re).for_each(|(second, first)| *second = *first);
        im_to_re.iter_mut().zip(re_to_im).for_each(|(second, first)| *second = -*first);
    }

    /// Whether a saved whitener fits `layout`. A step that its values spoil is caught where it is taken.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, layout: &Layout) -> bool {
        (self.inverse.len(), self.means.len()) == (layout.size * layout.width, layout.width)
            && crate::soundness::are_moderate(&self.means)
            && (layout.is_complex || !self.is_tied)
    }
}

/// The first `count` values or more of the symmetric `matrix` times each axis of `weights`.
#[inline(always)]
fn multiply<S: Simd>(simd: S, layout: &Layout, matrix: &[f32], weights: &Weights, product: &mut Weights, count: usize) {
    for at in (0..count).step_by(BLOCK) {
        let sums =
            SlidingSum::of(simd, [&weights[0][..layout.size], &weights[1][..layout.size]], &matrix[at..], layout.width);
        product[0][at..at + BLOCK].copy_from_slice(&sums[0]);
        product[1][at..at + BLOCK].copy_from_slice(&sums[1]);
    }
}

/// The symbols and the taps that an estimate is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scope {
    pub end: i64,
    pub symbols: usize,
    pub freedom: Freedom,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimator {
    pub whitener: Whitener,
    covariance: Vec<f32>,
    /// Each rail's faded symbols, and zeros after them.
    windows: Vec<f32>,
    scope: Option<Scope>,
    /// The steps done: first a correlation for each two rails and one more, then each group of pivots.
    steps: usize,
}

impl Estimator {
    pub fn new(layout: &Layout) -> Self {
        let windows = vec![0.0; layout.rails.len() * (LONGEST + layout.reach + BLOCK) + PIVOTS * layout.width];
        let covariance = vec![0.0; layout.size * layout.width];
        Self { whitener: Whitener::new(layout), covariance, windows, scope: None, steps: 0 }
    }

    /// Forgets the estimate. What it leaves in the buffers is never read.
    pub fn reset(&mut self) {
        self.scope = None;
    }

    fn correlations(layout: &Layout) -> usize {
        layout.rails.len().div_ceil(2) * layout.rails.len()
    }

    /// The scope of the estimate, if one is complete.
    pub fn done(&self, layout: &Layout) -> Option<Scope> {
        self.scope.filter(|_| self.steps >= Self::correlations(layout) + layout.size.div_ceil(PIVOTS))
    }

    /// Starts on an estimate. Returns the work that this took.
    pub fn begin(&mut self, rails: Rails, scope: Scope) -> usize {
        let (layout, symbols) = (rails.layout, scope.symbols);
        let fade = |at: usize| ((at + 1).min(symbols - at) as f32 / FADE as f32).min(1.0);
        let faded = || (0..FADE.min(symbols / 2)).flat_map(|at| [at, symbols - 1 - at]);
        let scale = (symbols as f32 - faded().map(|at| 1.0 - fade(at).powi(2)).sum::<f32>()).sqrt().recip();
        for (rail, window) in layout.rails.iter().zip(self.windows.chunks_exact_mut(symbols + layout.reach + BLOCK)) {
            window.fill(0.0);
            match (rail.source, rails.values(rail, scope.end - symbols as i64 + rail.oldest as i64)) {
                (Source::Decisions(_), _) if scope.freedom != Freedom::All => {}
                (_, Some(values)) => {
                    window.iter_mut().zip(&values[..symbols]).for_each(|(slot, value)| *slot = value * scale)
                }
                (source, None) => window[..symbols].fill(if source == Source::Constant(0) { scale } else { 0.0 }),
            }
            faded().for_each(|at| window[at] *= fade(at));
        }
        (self.scope, self.steps) = (Some(scope), 0);
        layout.rails.len() * symbols / 2
    }

    /// Does the next step, and returns its work, or `None` once there is none left.
    pub fn step(&mut self, layout: &Layout) -> Option<usize> {
        let (scope, correlations) = (self.scope?, Self::correlations(layout));
        let work = match self.steps.checked_sub(correlations) {
            None => {
                self.correlate(layout, scope.symbols, self.steps / layout.rails.len(), self.steps % layout.rails.len())
            }
            Some(group) if group >= layout.size.div_ceil(PIVOTS) => return None,
            Some(group) => {
                if group == 0 {
                    self.regularize(layout, scope);
                }
                eliminate(&mut self.whitener.inverse, layout.width, group * PIVOTS, &mut self.windows);
                // This overstates a short filter's work, and so lets its first attempts start on more symbols. With a
                // third of it, 16-QAM under impulses takes twice as long to open.
                layout.size * PIVOTS * (2 * layout.width / BLOCK + 12) / layout.strides_per_step()
            }
        };
        self.steps += 1;
        Some(work)
    }

    /// Fills in the covariance of a `pair` of rails with the `later` rail. Windows that end in zeros make the whole
    /// positive semidefinite.
    fn correlate(&mut self, layout: &Layout, symbols: usize, pair: usize, later: usize) -> usize {
        let window = |rail: usize| &self.windows[rail * (symbols + layout.reach + BLOCK)..];
        let (earlier_rails, later_rail) =
            (&layout.rails[2 * pair..layout.rails.len().min(2 * pair + 2)], &layout.rails[later]);
        let earlier = [0, earlier_rails.len() - 1].map(|which| &window(2 * pair + which)[..symbols]);
        let longest = earlier_rails.iter().map(|rail| rail.oldest).max().unwrap_or(0);
        // From this much beyond the first lag of a block on, a row meets none of the later rail's taps.
        let reach = later_rail.oldest + BLOCK;
        for first_lag in (0..=longest).step_by(BLOCK) {
            for (rail, sums) in earlier_rails.iter().zip(sliding_sum(earlier, &window(later)[first_lag..])) {
                let rows = rail.taps.clone().zip((0..=rail.oldest).rev());
                for (row, age) in rows.skip((rail.oldest + 1).saturating_sub(first_lag + reach)) {
                    for (lag, sum) in (first_lag..=age).zip(sums) {
                        let column = (later_rail.taps.start + later_rail.oldest).wrapping_sub(age - lag);
                        if later_rail.taps.contains(&column) {
                            self.covariance[row * layout.width + column] = sum;
                            self.covariance[column * layout.width + row] = sum;
                        }
                    }
                }
            }
        }
        (longest / BLOCK + 1) * (3 * symbols + 100 * longest.min(2 * reach))
    }

    /// Makes the matrix that is to be inverted.
    fn regularize(&mut self, layout: &Layout, scope: Scope) {
        let (half, width, matrix) = (layout.half, layout.width, &mut self.covariance);
        self.whitener.means.copy_from_slice(&matrix[layout.constant_tap() * width..][..width]);
        self.whitener.is_tied = layout.is_complex && (layout.is_tied || scope.freedom == Freedom::Tied);
        // With the symmetry of a complex covariance, whitening keeps tied taps tied.
        for row in 0..if self.whitener.is_tied { half } else { 0 } {
            for at in row * width..row * width + half {
                let (right, below) = (at + half, at + half * width);
                let (same, crossed) =
                    ((matrix[at] + matrix[below + half]) / 2.0, (matrix[right] - matrix[below]) / 2.0);
                (matrix[at], matrix[below + half], matrix[right], matrix[below]) = (same, same, crossed, -crossed);
            }
        }
        self.whitener.inverse.copy_from_slice(matrix);
        // Short windows misjudge the weak directions, and steps along them would be mostly noise.
        let floor = 0.001 + (layout.unknowns() as f32 / scope.symbols as f32).powi(2);
        for rail in &layout.rails {
            let is_idle = scope.freedom != Freedom::All && matches!(rail.source, Source::Decisions(_));
            rail.taps
                .clone()
                .for_each(|tap| self.whitener.inverse[tap * (width + 1)] += if is_idle { 1e9 } else { floor });
        }
    }

    /// The covariance times `weights`: for each tap, how its input correlates with their output.
    pub fn correlations_with(&self, layout: &Layout, weights: &Weights, product: &mut Weights) {
        vectorized!(simd => multiply(simd, layout, &self.covariance, weights, product, layout.size));
    }

    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self, layout: &Layout) -> bool {
        let is_in_range =
            |scope: Scope| (1..=LONGEST).contains(&scope.symbols) && crate::soundness::is_a_position(scope.end);
        (self.covariance.len(), self.windows.len()) == (fresh.covariance.len(), fresh.windows.len())
            && self.whitener.is_sound(layout)
            && self.scope.is_none_or(is_in_range)
    }
}
