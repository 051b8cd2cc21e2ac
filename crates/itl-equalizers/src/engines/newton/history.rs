//! The recent past of the inputs, laid out so that a block of outputs is one vector sum.

use super::layout::{Layout, Rail, STRIDE, Source, Weights};
use crate::block::{BLOCK, Block, Points, Row, SlidingSum, dot, parts};
use crate::stages::WINDOW;
use crate::stages::front_end::Conditioned;
use itl_core::Complex32;
use itl_core::dsp::simd::{Simd, SimdInto};

/// The symbols that arrive before the planes are moved back.
const SLACK: usize = 1024;

/// Real sequences at the symbol rate, each long enough for the layout's memory.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Planes {
    values: Vec<f32>,
    /// The length of a plane.
    len: usize,
    /// The symbol of the stream at index 0 of each plane.
    first: i64,
}

impl Planes {
    pub fn new(layout: &Layout, count: usize) -> Self {
        // Vector loads reach a little past the newest symbol.
        let len = layout.reach + layout.memory + SLACK + WINDOW + 2 * STRIDE;
        Self { values: vec![0.0; count * len], len, first: -((layout.reach + layout.memory) as i64) }
    }

    /// Empties the planes, for a stream that goes on with the window that starts at `symbol`.
    pub fn reset(&mut self, layout: &Layout, symbol: i64) {
        self.values.fill(0.0);
        self.first = symbol - (layout.reach + layout.memory) as i64;
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.values.copy_from_slice(&other.values);
        self.first = other.first;
    }

    /// Plane `plane`, from the stream's symbol `symbol` on.
    #[inline(always)]
    pub fn plane(&self, plane: usize, symbol: i64) -> &[f32] {
        &self.values[plane * self.len + (symbol - self.first) as usize..]
    }

    #[inline(always)]
    pub fn plane_mut(&mut self, plane: usize, symbol: i64) -> &mut [f32] {
        &mut self.values[plane * self.len + (symbol - self.first) as usize..]
    }

    /// Makes room for the window that starts at `symbol`.
    pub fn make_room(&mut self, symbol: i64) {
        if (symbol - self.first) as usize + WINDOW + 2 * STRIDE > self.len {
            self.values.chunks_exact_mut(self.len).for_each(|plane| plane.copy_within(SLACK.., 0));
            self.first += SLACK as i64;
        }
    }

    /// Whether saved planes have the shape of `fresh`, which was reset for the window under way.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, fresh: &Self) -> bool {
        (self.values.len(), self.len) == (fresh.values.len(), fresh.len)
            && (fresh.first - SLACK as i64..=fresh.first).contains(&self.first)
            && crate::soundness::are_moderate(&self.values)
    }
}

/// The planes of the rails that carry samples, and then for each phase a plane that is 1 where it was blanked.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct History {
    pub planes: Planes,
    /// The end of the last window that had a blanked sample.
    last_blank: i64,
}

impl History {
    pub fn new(layout: &Layout) -> Self {
        Self { planes: Planes::new(layout, layout.phases() * (2 + usize::from(layout.is_complex))), last_blank: 0 }
    }

    pub fn reset(&mut self, layout: &Layout, symbol: i64) {
        self.planes.reset(layout, symbol);
        self.last_blank = symbol;
    }

    /// The last sample of each symbol of `input`, in the blocks before the symbol `end`.
    pub fn last<const BLOCKS: usize>(&self, layout: &Layout, input: usize, end: i64) -> [Block; BLOCKS] {
        std::array::from_fn(|index| {
            let (mut block, symbol) = (Block::default(), end - ((BLOCKS - index) * BLOCK) as i64);
            for (part, row) in block[..1 + usize::from(layout.is_complex)].iter_mut().enumerate() {
                let plane = part * layout.phases() + input * layout.shape.samples_per_symbol;
                row.copy_from_slice(&self.planes.plane(plane, symbol)[..BLOCK]);
            }
            block
        })
    }

    /// Writes the sample `phase` of `symbol` of the only input. It was not blanked.
    #[inline(always)]
    pub fn write_one(&mut self, layout: &Layout, (symbol, phase): (i64, usize), sample: Complex32) {
        let parts = [sample.re, sample.im, 0.0];
        for (index, part) in parts.into_iter().enumerate().take(2 + usize::from(layout.is_complex)) {
            // Real samples have no plane of imaginary parts, and their zeros say that nothing was blanked.
            self.planes.plane_mut((index + 1) * layout.phases() - 1 - phase, symbol)[0] = part;
        }
    }

    /// Writes `samples`, which start at the frame `position` and stay within its window.
    #[inline(always)]
    pub fn write(&mut self, layout: &Layout, position: i64, samples: &mut Conditioned<Complex32>) {
        let (per_symbol, len) = (layout.shape.samples_per_symbol, self.planes.len);
        let (symbol, phase) = layout.shape.locate(position);
        if samples.has_blanks {
            self.last_blank = self.last_blank.max(symbol | (WINDOW as i64 - 1));
        }
        let (re, rest) = self.planes.values.split_at_mut(layout.phases() * len);
        let (im, blanks) = rest.split_at_mut(rest.len() - re.len());
        for input in 0..layout.shape.inputs {
            for skipped in 0..per_symbol.min(samples.len) {
                let wraps = usize::from(phase + skipped >= per_symbol);
                let plane = (input + 1 + wraps) * per_symbol - 1 - phase - skipped;
                let at = plane * len + (symbol - self.planes.first) as usize + wraps;
                let (values, planes) = (
                    &samples.input(input)[skipped..],
                    [&mut re[at..], im.get_mut(at..).unwrap_or_default(), &mut blanks[at..]],
                );
                match per_symbol {
                    1 => split(values.iter(), planes),
                    _ => split(values.iter().step_by(per_symbol), planes),
                }
            }
        }
    }
}

/// Writes the real parts, the imaginary parts, and whether each value is blank.
#[inline(always)]
fn split<'a>(values: impl Iterator<Item = &'a Complex32> + Clone, [re, im, blanks]: [&mut [f32]; 3]) {
    for ((value, re), blank) in values.clone().zip(re).zip(blanks) {
        (*re, *blank) = if value.re.is_nan() { (0.0, 1.0) } else { (value.re, 0.0) };
    }
    values.zip(im).for_each(|(value, im)| *im = value.im);
}

/// All rails of one stream.
#[derive(Clone, Copy)]
pub struct Rails<'a> {
    pub layout: &'a Layout,
    pub history: &'a History,
    pub decisions: &'a Planes,
}

impl Rails<'_> {
    /// What the oldest tap of `rail` meets from the output `symbol` on. A constant has no such sequence.
    #[inline(always)]
    pub fn values(&self, rail: &Rail, symbol: i64) -> Option<&[f32]> {
        match rail.source {
            Source::Samples(plane) => Some(self.history.planes.plane(plane, symbol - rail.oldest as i64)),
            Source::Decisions(part) => Some(self.decisions.plane(part, symbol - rail.oldest as i64)),
            Source::Constant(_) => None,
        }
    }

    /// The outputs of the block that starts at `symbol`, without what is fed back.
    #[inline(always)]
    pub fn filter<S: Simd>(&self, simd: S, taps: &Weights, symbol: i64) -> Block {
        let constant = self.layout.constant_tap();
        let mut outputs = [[taps[0][constant]; BLOCK], [taps[1][constant]; BLOCK]];
        for rail in &self.layout.rails {
            if let Source::Samples(plane) = rail.source {
                // With a sum for each rail, none waits for the last.
                let weights = [&taps[0][rail.taps.clone()], &taps[1][rail.taps.clone()]];
                let sums =
                    SlidingSum::of(simd, weights, self.history.planes.plane(plane, symbol - rail.oldest as i64), 1);
                for at in parts::<S>() {
                    Points::load(simd, &outputs, at).plus(Points::load(simd, &sums, at)).store(&mut outputs, at);
                }
            }
        }
        outputs
    }

    /// The one output of [`Self::filter`] at `symbol`, to the bit: the four lanes are its even and odd sums of each axis.
    #[inline(always)]
    pub fn filter_one<S: Simd>(&self, simd: S, taps: &Weights, symbol: i64) -> Complex32 {
        let constant = self.layout.constant_tap();
        let mut output = Complex32::new(taps[0][constant], taps[1][constant]);
        for rail in &self.layout.rails {
            if let Source::Samples(plane) = rail.source {
                let values = &self.history.planes.plane(plane, symbol - rail.oldest as i64)[..rail.taps.len()];
                let (values, last) = values.as_chunks::<2>();
                let (re, im) =
                    (taps[0][rail.taps.clone()].as_chunks::<2>(), taps[1][rail.taps.clone()].as_chunks::<2>());
                let mut sums = simd.splat_f32x4(0.0);
                for ((&[even, odd], re), im) in values.iter().zip(re.0).zip(im.0) {
                    let weights = [re[0], re[1], im[0], im[1]].simd_into(simd);
                    sums = simd.mul_add_f32x4([even, odd, even, odd].simd_into(simd), weights, sums);
                }
                if let (&[value], &[re], &[im]) = (last, re.1, im.1) {
                    sums = simd.mul_add_f32x4(simd.splat_f32x4(value), [re, 0.0, im, 0.0].simd_into(simd), sums);
                }
                output += Complex32::new(sums[0] + sums[1], sums[2] + sums[3]);
            }
        }
        output
    }

    /// What the decisions before `symbol` add to its output.
    #[inline(always)]
    pub fn fed_back(&self, taps: &Weights, symbol: i64) -> Complex32 {
        let (mut sum, count) = (Complex32::ZERO, self.layout.shape.feedback_taps);
        for part in 0..1 + usize::from(self.layout.is_complex) {
            let places = (part + 1) * self.layout.half - count..(part + 1) * self.layout.half;
            for (tap, decision) in places.zip(self.decisions.plane(part, symbol - count as i64)) {
                sum += Complex32::new(taps[0][tap], taps[1][tap]) * decision;
            }
        }
        sum
    }

    /// The error power that blanked samples put into the block that starts at `symbol`. `powers` is scratch space.
    #[inline(always)]
    pub fn damage<S: Simd>(&self, simd: S, taps: &Weights, symbol: i64, powers: &mut [f32]) -> Row {
        let layout = self.layout;
        if self.history.last_blank < symbol - layout.reach as i64 {
            return Row::default();
        }
        // A blanked sample leaves out a signal of unit power.
        let powers = &mut powers[..layout.constant_tap().next_multiple_of(BLOCK)];
        for ((power, re), im) in powers.iter_mut().zip(&taps[0]).zip(&taps[1]) {
            *power = re * re + im * im;
        }
        let mut sum = SlidingSum::new(simd);
        for (plane, rail) in (layout.phases() << usize::from(layout.is_complex)..).zip(&layout.rails[..layout.phases()])
        {
            let powers = &powers[rail.taps.clone()];
            sum.add([powers, powers], self.history.planes.plane(plane, symbol - rail.oldest as i64), 1);
        }
        sum.total()[0]
    }

    /// The first input's squared sum over the stride from `symbol`, over its energy at unit power.
    #[inline(always)]
    pub fn slowness<S: Simd>(&self, simd: S, symbol: i64) -> f32 {
        let re = dot(simd, &[1.0; STRIDE], self.history.planes.plane(0, symbol));
        let im = dot(simd, &[1.0; STRIDE], self.history.planes.plane(self.layout.phases(), symbol));
        (re * re + if self.layout.is_complex { im * im } else { 0.0 }) / STRIDE as f32
    }

    /// For each tap, the sum over the stride from `symbol` of its input times `scores`.
    #[inline(always)]
    pub fn gradient<S: Simd>(&self, simd: S, scores: &[[f32; STRIDE]; 2], symbol: i64, gradient: &mut Weights) {
        // Each rail writes whole blocks, and the next writes over the excess.
        for rail in &self.layout.rails {
            let Some(values) = self.values(rail, symbol) else {
                for (axis, scores) in gradient.iter_mut().zip(scores) {
                    let is_one = rail.source == Source::Constant(0);
                    axis[rail.taps.start] = if is_one { dot(simd, scores, &[1.0; STRIDE]) } else { 0.0 };
                }
                continue;
            };
            for tap in rail.taps.clone().step_by(BLOCK) {
                let sums = SlidingSum::of(simd, [&scores[0], &scores[1]], &values[tap - rail.taps.start..], 1);
                gradient[0][tap..tap + BLOCK].copy_from_slice(&sums[0]);
                gradient[1][tap..tap + BLOCK].copy_from_slice(&sums[1]);
            }
        }
        gradient.iter_mut().for_each(|axis| axis[self.layout.size..][..BLOCK].fill(0.0));
    }
}
