//! Vector code, chosen at run time. Only this module names an instruction set.
//!
//! A kernel is an `#[inline(always)]` function generic over [`Simd`], entered through
//! [`vectorized!`](crate::vectorized). Whatever it calls must be inlined too, closures included, or that part is
//! compiled for the baseline and runs many times slower.

mod dispatch;
mod elementary;

pub use dispatch::{Chosen, InstructionSet, chosen, chosen_for, instruction_set, limit};
pub use elementary::{Decay, exp, ln, polynomial, scalar_exp2};
pub use fearless_simd::{
    Bytes, ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdFrom, SimdInt, SimdInto, SimdMask, SimdNarrow,
    SimdSplit, SimdWiden, dispatch,
};

use crate::Real;

/// The widest vector of `T` that the instruction set `S` has.
pub type Vector<T, S> = <T as fearless_simd::SimdFloatElement>::Native<S>;

/// A vector of `f32` or `f64`.
pub trait Lanes<S: Simd>: SimdFloat<S, Element: Real> {}
impl<S: Simd, V: SimdFloat<S, Element: Real>> Lanes<S> for V {}

/// The most lanes that any [`Vector`] has. A length that is a multiple of this leaves no partial vector.
pub const MOST_LANES: usize = 16;

/// Whether `S` serves only x86 processors without AVX2. They are few, so build time counts for more than their speed.
pub const fn is_fallback<S: Simd>() -> bool {
    cfg!(target_arch = "x86_64") && <Vector<f32, S>>::LEN == 4
}

/// `value` in every lane.
#[inline(always)]
pub fn constant<S: Simd, V: Lanes<S>>(simd: S, value: f64) -> V {
    V::splat(simd, Real::of(value))
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &values[at..at + V::LEN])
}

/// Writes `vector` from `values[at]` on.
#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

/// The first of `values`, with `padding` in the lanes that they do not fill.
#[inline(always)]
pub fn load_padded<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], padding: V::Element) -> V {
    if values.len() >= V::LEN {
        return load(simd, values, 0);
    }
    let mut vector = V::splat(simd, padding);
    vector.as_mut_slice()[..values.len()].copy_from_slice(values);
    vector
}
