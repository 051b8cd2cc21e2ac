//! Which samples are impulses.

use super::{ImpulseRepair, LARGEST, RATE_MEMORY, RepairConfig, RepairState, kernels};

/// The log-likelihood, in nats, beyond which a sample is an impulse however rare those are. Gaussian noise gets there
/// less than once in a million samples.
const CERTAIN: f32 = 14.0;
/// The lowest threshold, in nats. Below it, marking good samples costs more than the smallest impulses do.
const DOUBTFUL: f32 = 4.0;
/// Where more than one sample in this many stands out, those samples are the signal.
const DENSEST: usize = 10;

impl ImpulseRepair {
    /// Marks and clears what is missing or far above the level. Returns the ratio of powers that makes an impulse.
    pub(super) fn mark_outliers(&mut self) -> f32 {
        let (cell, len) = (self.config.cell, self.taper.len());
        let per_nat = if self.is_complex { 1.0 } else { 2.0 };
        if kernels::count_above(&self.state.input[0], LARGEST / 2.0) > 0 {
            (cell..len).for_each(|at| self.is_marked[at] = self.state.input[0][at] == LARGEST);
            self.clear_marked();
        }
        let signal = self.signal.each_ref().map(|plane| &plane[kernels::MARGIN..][..len]);
        kernels::over_level(signal, (per_nat, self.config.floor as f32), &mut self.levels, &mut self.powers);

        let certain = kernels::count_above(&self.powers[cell..], CERTAIN * per_nat);
        if certain > len / DENSEST {
            return f32::INFINITY;
        }
        let RepairState { rate, blocks, .. } = &mut self.state;
        *blocks = (*blocks + 1.0).min(RATE_MEMORY);
        *rate += (certain as f32 / (len - cell) as f32 + 1e-9 - *rate) / *blocks;
        let threshold = (self.tuning.size_penalty - rate.ln()).clamp(DOUBTFUL, CERTAIN) * per_nat;
        if kernels::count_above(&self.powers[cell..], threshold) > 0 {
            for at in cell..len {
                if self.powers[at] > threshold {
                    self.mark(at);
                }
            }
            self.clear_marked();
        }
        threshold
    }

    /// Returns whether it found any.
    pub(super) fn mark_residual_peaks(&mut self, threshold: f32) -> bool {
        let RepairConfig { order, cell, floor, .. } = self.config;
        let (len, per_nat) = (self.taper.len(), if self.is_complex { 1.0 } else { 2.0 });
        kernels::filter(self.is_complex, &self.signal, self.predictor.two_sided(), &mut self.residual);
        let residual = self.residual.each_ref().map(|plane| &plane[..len]);
        kernels::over_level(residual, (per_nat, floor as f32), &mut self.levels, &mut self.powers);
        if kernels::count_above(&self.powers[cell..len - kernels::MARGIN], threshold) == 0 {
            return false;
        }
        let before = self.marks.len();
        for at in cell..len - kernels::MARGIN {
            // An impulse shows in the residual for `order` samples around it, and most where it is.
            let power = self.powers[at];
            if power > threshold && self.powers[at - order..=at + order].iter().all(|&other| other <= power) {
                self.mark(at);
            }
        }
        self.list_marks();
        self.marks.len() > before
    }

    fn mark(&mut self, at: usize) {
        self.is_marked[at..].iter_mut().take(1 + self.config.tail).for_each(|is_marked| *is_marked = true);
    }

    fn list_marks(&mut self) {
        self.marks.clear();
        self.marks.extend((0..self.is_marked.len()).filter(|&at| self.is_marked[at]));
    }

    fn clear_marked(&mut self) {
        self.list_marks();
        self.signal.iter_mut().for_each(|plane| self.marks.iter().for_each(|at| plane[kernels::MARGIN + at] = 0.0));
    }
}
