//! Convolution of a stream.

use super::finite_or_zero;
use itl_core::Sample;

#[derive(Clone, Debug)]
pub struct Fir<T> {
    /// Oldest sample first.
    taps: Vec<T>,
    line: Vec<T>,
    end: usize,
    reach: usize,
}

impl<T: Sample> Fir<T> {
    pub fn new(taps: &[T], reach: usize) -> Self {
        let mut fir = Self { taps: Vec::with_capacity(reach), line: vec![T::ZERO; 2 * reach + 256], end: reach, reach };
        fir.set_taps(taps);
        fir
    }

    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn set_taps(&mut self, taps: &[T]) {
        self.taps.clear();
        self.taps.extend(taps.iter().rev());
    }

    pub fn reset(&mut self) {
        self.line.fill(T::ZERO);
    }

    pub fn push(&mut self, sample: T) {
        if self.end == self.line.len() {
            self.line.copy_within(self.end - self.reach.., 0);
            self.end = self.reach;
        }
        self.line[self.end] = finite_or_zero(sample);
        self.end += 1;
    }

    pub fn past(&self, age: usize) -> T {
        self.line[self.end - 1 - age]
    }

    pub fn run(&mut self, samples: &mut [T]) {
        for sample in samples {
            self.push(*sample);
            let (taps, rest) = self.taps.as_chunks::<8>();
            let (line, last) = self.line[self.end - self.taps.len()..self.end].as_chunks::<8>();
            let mut sums = [T::ZERO; 8];
            for (taps, line) in taps.iter().zip(line) {
                (0..8).for_each(|lane| sums[lane] += taps[lane] * line[lane]);
            }
            *sample = sums.into_iter().chain(rest.iter().zip(last).map(|(tap, past)| *tap * *past)).sum();
        }
    }
}
