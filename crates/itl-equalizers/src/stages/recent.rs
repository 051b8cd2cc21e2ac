//! The last windows of one input, as they came from the notch.

use itl_core::Sample;

/// A ring of whole windows, with zero for a missing sample.
#[derive(Clone, Debug)]
pub struct Recent<T> {
    samples: Vec<T>,
    /// The samples in a window.
    window: usize,
    /// Where the window under way starts, and where its next sample goes.
    start: usize,
    next: usize,
}

impl<T: Sample> Recent<T> {
    pub fn new(window: usize, windows: usize) -> Self {
        Self { samples: vec![T::ZERO; window * windows], window, start: 0, next: 0 }
    }

    pub fn clear(&mut self) {
        self.samples.fill(T::ZERO);
        (self.start, self.next) = (0, 0);
    }

    pub fn window(&self) -> usize {
        self.window
    }

    /// The windows that are kept, the one under way among them.
    pub fn windows(&self) -> usize {
        self.samples.len() / self.window
    }

    /// A whole window: the last at `age` 1. At age 0, what there is of the window under way.
    #[inline]
    pub fn past(&self, age: usize) -> &[T] {
        &self.samples[self.place(age)]
    }

    pub fn past_mut(&mut self, age: usize) -> &mut [T] {
        let place = self.place(age);
        &mut self.samples[place]
    }

    #[inline]
    fn place(&self, age: usize) -> std::ops::Range<usize> {
        let back = age * self.window;
        let start = if back > self.start { self.start + self.samples.len() } else { self.start } - back;
        start..if age == 0 { self.next } else { start + self.window }
    }

    /// Takes `samples`, which must not cross the end of a window. Only if they `have_blanks` can any be missing.
    #[inline(always)]
    pub fn record(&mut self, samples: &[T], have_blanks: bool) {
        let kept = &mut self.samples[self.next..][..samples.len()];
        kept.copy_from_slice(samples);
        if have_blanks {
            kept.iter_mut().filter(|sample| !sample.has_finite_parts()).for_each(|sample| *sample = T::ZERO);
        }
        self.next += samples.len();
        if self.next == self.start + self.window {
            self.start = if self.next == self.samples.len() { 0 } else { self.next };
            self.next = self.start;
        }
    }
}
