//! Convolution of a stream.
//!
//! The head is the first few taps, and the tail the rest. The tail meets only older samples, so one call of vector code
//! gives its part of the next few outputs, and a single sample needs only the head, in scalar code. A block adds in the
//! same order, and so agrees to the last bit.

use crate::samples::finite_or_zero;
use itl_core::dsp::simd::Simd;
use itl_core::dsp::{DelayLine, Packed, Planes, View};
use itl_core::{Sample, vectorized};
use std::ops::{Add, Mul, Sub};

/// The taps in the head, and so the outputs that share one call for the tail.
const HEAD: usize = 8;
/// Up to this many taps, a tail is faster with an output in each lane than as a dot product for each output.
const SHORT_TAIL: usize = 48;

/// A set of taps, laid out for vector code.
#[derive(Clone, Debug)]
pub struct Fir<T: Sample> {
    len: usize,
    /// The first taps, and zeros if there are too few.
    head: [T; HEAD],
    tail: Planes<T>,
    /// The steps that are left until it must look at the delay line again. Modulo `HEAD`, their place in both rings.
    ready: usize,
    /// The tail's part of the next outputs.
    ahead: [T; HEAD],
    /// The parts of the latest samples. From the delay line the compiler would load them as vectors, and the processor
    /// would wait for each sample that was just stored.
    recent: [[T::Real; HEAD]; 2],
}

impl<T: Sample> Fir<T> {
    pub fn new(taps: &[T]) -> Self {
        let head = std::array::from_fn(|age| taps.get(age).copied().unwrap_or_default());
        let tail = taps.iter().skip(HEAD).copied().collect::<Vec<_>>().into();
        Self { len: taps.len(), head, tail, ready: 0, ahead: [T::ZERO; HEAD], recent: Default::default() }
    }

    /// How many samples its delay line must keep.
    pub fn reach(&self) -> usize {
        self.len.max(HEAD)
    }

    /// Drops what it took from the delay line, after that has changed.
    pub fn reset(&mut self) {
        self.ready = 0;
    }

    /// The output for one more sample.
    #[inline(always)]
    pub fn step(&mut self, line: &mut DelayLine<T>, sample: T) -> T {
        if self.ready == 0 {
            self.look_ahead(line);
        }
        self.ready -= 1;
        let (place, sample) = (self.ready % HEAD, finite_or_zero(sample));
        line.advance(1).set(0, sample);
        (self.recent[0][place], self.recent[1][place]) = (sample.re(), sample.im());
        let past = |age: usize| [self.recent[0][(place + age) % HEAD], self.recent[1][(place + age) % HEAD]];
        let [re, im] = self.plus_head([self.ahead[place].re(), self.ahead[place].im()], past);
        T::from_parts(re, im)
    }

    /// Replaces `samples` with their outputs.
    pub fn process(&mut self, line: &mut DelayLine<T>, samples: &mut [T]) {
        self.reset();
        vectorized!(simd => for block in samples.chunks_mut(line.room()) {
            line.extend(block, finite_or_zero);
            self.block(simd, line.view(), block);
        });
    }

    #[inline(never)]
    fn look_ahead(&mut self, line: &DelayLine<T>) {
        vectorized!(simd => self.look_ahead_with(simd, line.view()));
        // With no tail there is never anything new to take.
        self.ready = if self.len > HEAD { HEAD } else { usize::MAX / HEAD * HEAD };
    }

    #[inline(always)]
    fn look_ahead_with<S: Simd>(&mut self, simd: S, past: View<T>) {
        let (lanes, newest) = (Packed::<T, S>::LEN.min(HEAD), past.take(HEAD));
        for age in 0..HEAD {
            (self.recent[0][age], self.recent[1][age]) = (newest.get(age).re(), newest.get(age).im());
        }
        for first in (0..HEAD).step_by(lanes) {
            let sums = self.tails(simd, past.skip(first), lanes);
            for lane in 0..lanes {
                self.ahead[first + lane] = T::from_parts(sums.re[lane], sums.im[lane]);
            }
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, mut past: View<T>, outputs: &mut [T]) {
        for outputs in outputs.rchunks_mut(Packed::<T, S>::LEN) {
            let tails = self.tails(simd, past.skip(HEAD), outputs.len());
            let [re, im] = self.plus_head(
                [tails.re, tails.im],
                #[inline(always)]
                |age| [past.load(simd, age).re, past.load(simd, age).im],
            );
            for (age, output) in outputs.iter_mut().rev().enumerate() {
                *output = T::from_parts(re[age], im[age]);
            }
            past = past.skip(outputs.len());
        }
    }

    /// In each of the first `count` lanes, the product of the tail and the samples from that lane's age on.
    #[inline(always)]
    fn tails<S: Simd>(&self, simd: S, past: View<T>, count: usize) -> Packed<T, S> {
        let (taps, len, mut sums) = (self.tail.view(), self.tail.len(), Packed::splat(simd, T::ZERO));
        if len <= SHORT_TAIL {
            for age in 0..len {
                sums = sums.add_product::<false>(Packed::splat(simd, taps.get(age)), past.load(simd, age));
            }
            return sums;
        }
        for lane in 0..count {
            let sum = taps.dot(simd, past.skip(lane), len);
            (sums.re[lane], sums.im[lane]) = (sum.re(), sum.im());
        }
        sums
    }

    /// Adds the head's part to a real and an imaginary part, which are numbers or vectors. It fuses no product with a
    /// sum, which code outside a kernel cannot do at speed.
    #[inline(always)]
    fn plus_head<V>(&self, [mut re, mut im]: [V; 2], past: impl Fn(usize) -> [V; 2]) -> [V; 2]
    where
        V: Copy + Add<Output = V> + Sub<Output = V> + Mul<T::Real, Output = V>,
    {
        for (age, tap) in self.head.into_iter().enumerate() {
            if age == HEAD / 2 && self.len <= age {
                break;
            }
            let [past_re, past_im] = past(age);
            if T::IS_COMPLEX {
                re = re + (past_re * tap.re() - past_im * tap.im());
                im = im + (past_im * tap.re() + past_re * tap.im());
            } else {
                re = re + past_re * tap.re();
            }
        }
        [re, im]
    }
}
