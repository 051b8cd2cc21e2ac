//! Samples in bins half a kernel width apart, with the moments that a quadratic spline needs of them.

use crate::tiles::{Row, TILE, Working};
use itl_core::dsp::simd::{Select, Simd, SimdBase, Vector, constant, load, store};
use itl_core::vectorized;

/// The bins on each side of zero. A sample beyond them counts as alone under its kernel, and has no derivative.
pub const REACH: usize = 2048;
/// The bins on each side of zero that a histogram keeps. It lists the samples beyond, which heavy tails spread thinly.
const CORE: usize = 96;
/// Neighbouring samples often share a bin, and would wait for each other if it had only one copy.
const COPIES: usize = 2;

/// Where samples lie among the bins.
pub struct Place<V> {
    /// A number whose lowest bits are the bin, counted from the lowest there is.
    pub bin: V,
    /// The offset from the bin's centre, in bins.
    pub offset: V,
    /// One within reach. Beyond it, this and the offset are zero, and the bin is the middle one.
    pub weight: V,
}

#[inline(always)]
pub fn place<S: Simd, W: Working>(simd: S, values: Vector<W, S>) -> Place<Vector<W, S>> {
    let zero: Vector<W, S> = constant(simd, 0.0);
    let anchor: Vector<W, S> = constant(simd, 1.5 / W::epsilon().as_f64() + REACH as f64);
    let near = values.abs().simd_le(W::of(REACH as f64 / 2.0));
    let position = near.select(values + values, zero);
    let bin = position + anchor;
    Place { bin, offset: position - (bin - anchor), weight: near.select(constant(simd, 1.0), zero) }
}

/// Room for the samples of one row between the vector step and the scalar one.
pub struct Scratch<W> {
    bins: Row<W>,
    powers: [[W; 4]; TILE],
}

impl<W: Working> Scratch<W> {
    pub fn new() -> Self {
        Self { bins: Row::zeros(), powers: [[W::ZERO; 4]; TILE] }
    }
}

/// For each bin from `first` on, the sums of the powers 0, 1 and 2 of its samples' offsets.
#[derive(Clone)]
pub struct Histogram<W> {
    pub first: usize,
    pub bins: Vec<[[W; 4]; COPIES]>,
    /// The bin and the powers of each sample beyond the core.
    pub strays: Vec<(usize, [W; 4])>,
}

impl<W: Working> Histogram<W> {
    pub fn new() -> Self {
        Self { first: REACH, bins: Vec::new(), strays: Vec::new() }
    }

    pub fn add(&mut self, row: &Row<W>, len: usize, scratch: &mut Scratch<W>) {
        vectorized!(simd => self.add_with(simd, row, len, scratch));
    }

    #[inline(always)]
    fn add_with<S: Simd>(&mut self, simd: S, row: &Row<W>, len: usize, scratch: &mut Scratch<W>) {
        let (lanes, len) = (Vector::<W, S>::LEN, len.min(TILE));
        let middle = place::<S, W>(simd, constant(simd, 0.0));
        let (mut lowest, mut highest) = (middle.bin, middle.bin);
        for at in (0..len).step_by(lanes) {
            let Place { bin, offset, weight } = place::<S, W>(simd, load(simd, &row[..], at));
            (lowest, highest) = (lowest.min(bin), highest.max(bin));
            store(bin, &mut scratch.bins[..], at);
            let (even, odd) = (weight.interleave(offset * offset), offset.interleave(offset));
            let (front, back) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            let powers = scratch.powers[at..at + lanes].as_flattened_mut();
            for (index, vector) in [front.0, front.1, back.0, back.1].into_iter().enumerate() {
                store(vector, powers, index * lanes);
            }
        }
        let (lowest, highest): (usize, usize) =
            (lowest.reduce_min().low_bits().into(), highest.reduce_max().low_bits().into());
        self.cover(lowest.max(REACH - CORE), highest.min(REACH + CORE));

        let (first, bins, strays) = (self.first, &mut self.bins[..], &mut self.strays);
        #[cold]
        fn list<W: Copy>(strays: &mut Vec<(usize, [W; 4])>, bin: usize, powers: &[W; 4]) {
            strays.push((bin, *powers));
        }
        let mut add = |at: usize, copy: usize| {
            let (bin, powers) = (usize::from(scratch.bins[at].low_bits()), &scratch.powers[at]);
            let Some(copies) = bins.get_mut(bin.wrapping_sub(first)) else { return list(strays, bin, powers) };
            let (sums, powers) = (&mut copies[copy], *powers);
            *sums = [sums[0] + powers[0], sums[1] + powers[1], sums[2] + powers[2], sums[3] + powers[3]];
        };
        for group in 0..len / 4 {
            for member in 0..4 {
                add(4 * group + member, member % COPIES);
            }
        }
        (len - len % 4..len).for_each(|at| add(at, 0));
    }

    fn cover(&mut self, lowest: usize, highest: usize) {
        let empty = [[W::ZERO; 4]; COPIES];
        if lowest < self.first {
            self.bins.splice(0..0, std::iter::repeat_n(empty, self.first - lowest));
            self.first = lowest;
        }
        self.bins.resize(self.bins.len().max(highest + 1 - self.first), empty);
    }
}
