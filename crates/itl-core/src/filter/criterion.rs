use crate::{Real, Sample};
use num_traits::Float;
use std::fmt::Debug;

/// A cost for a [`Filter`](super::Filter) to descend. It sees outputs and targets, never the taps.
///
/// The least mean fourth error, for example, is this:
///
/// ```
/// use itl_core::filter::{Criterion, Filter};
///
/// struct Fourth;
///
/// impl Criterion<f64> for Fourth {
///     type Target = f64;
///
///     fn scores(&mut self, outputs: &[f64], targets: &[f64], scores: &mut [f64]) {
///         scores[0] = (targets[0] - outputs[0]).powi(3);
///     }
/// }
///
/// let mut filter = Filter::new(1, 0.1, Fourth)?;
/// filter.step(1.0, 2.0)?;
/// assert_eq!(filter.taps(), [0.8]);
/// # Ok::<(), itl_core::Error>(())
/// ```
pub trait Criterion<T: Sample> {
    /// What each output is compared with: `T` when trained, `()` when blind.
    type Target: Target;

    /// How many outputs one update looks at. It must not change.
    fn window(&self) -> usize {
        1
    }

    /// Writes for each output the direction in which it should move: minus the cost's slope along the real axis,
    /// and for complex samples along the imaginary one too.
    ///
    /// Each slice holds a whole window, newest first. From one call to the next the window slides by one sample,
    /// unless [`interrupt`](Self::interrupt) comes between.
    fn scores(&mut self, outputs: &[T], targets: &[Self::Target], scores: &mut [T]);

    /// How much the output last scored counts in a weighted least-squares fit. Only
    /// [`Update::Recursive`](super::Update::Recursive) asks.
    fn weight(&self) -> T::Real {
        T::Real::ONE
    }

    /// Says that the next window does not follow from the last, so that whatever was cached is stale.
    fn interrupt(&mut self) {}
}

/// What a [`Criterion`] compares an output with.
pub trait Target: Copy + Debug + Default {
    /// Whether a criterion with this target learns without being told the symbols.
    const IS_BLIND: bool = true;

    /// The target for an output that should have been `symbol`.
    #[inline(always)]
    fn from_symbol<T: Sample>(_symbol: T) -> Self {
        Self::default()
    }

    /// The value to learn from, unless it was lost.
    #[inline(always)]
    fn usable(self) -> Option<Self> {
        Some(self)
    }
}

impl Target for () {}

impl<T: Sample> Target for T {
    const IS_BLIND: bool = false;

    #[inline(always)]
    fn from_symbol<Symbol: Sample>(symbol: Symbol) -> Self {
        symbol.convert()
    }

    #[inline(always)]
    fn usable(self) -> Option<Self> {
        if is_in_range(self) & is_audible(self) {
            return Some(self);
        }
        // Keeps this a branch, which a target that depends on the output need not wait for.
        std::hint::black_box(());
        is_in_range(self).then_some(T::ZERO)
    }
}

/// Receives each output of a filter, and answers with its target. A closure will do.
pub trait Supervisor<T: Sample, Wanted> {
    /// The target of `output`, or `None` to learn nothing from it.
    fn target(&mut self, output: T) -> Option<Wanted>;

    /// The symbol that the feedback taps take in before the next output.
    fn feedback(&self) -> T {
        T::ZERO
    }
}

impl<T: Sample, Wanted, Closure: FnMut(T) -> Option<Wanted>> Supervisor<T, Wanted> for Closure {
    #[inline(always)]
    fn target(&mut self, output: T) -> Option<Wanted> {
        self(output)
    }
}

/// The largest magnitude whose squares a filter can sum without overflow.
#[inline(always)]
pub(super) fn largest<T: Real>() -> T {
    T::of(if T::IS_SINGLE { 1e15 } else { 1e150 })
}

/// Whether `sample` is a number that a filter can square and sum.
#[inline(always)]
pub fn is_in_range<T: Sample>(sample: T) -> bool {
    (sample.re().abs() <= largest()) & (sample.im().abs() <= largest())
}

/// Whether `sample` is large enough for its products not to be subnormal, and slow.
#[inline(always)]
pub(super) fn is_audible<T: Sample>(sample: T) -> bool {
    sample.re().abs() + sample.im().abs() > T::Real::of(1e-3) / largest::<T::Real>()
}
