use super::{
    Gaussian, check_pairs,
    direct::{Leaves, Quantity},
    tree::{LEAF, Tree},
};
use crate::{Result, Samples, parallel};

/// Samples made ready for Gaussian sums.
pub struct Mass {
    kernel: Gaussian,
    total: f64,
    loose: Leaves,
}

pub struct Field<'a> {
    mass: &'a Mass,
    quantity: Quantity,
}

impl Mass {
    pub fn new(samples: Samples, kernel: Gaussian) -> Self {
        let loose = Leaves::new(Tree::new(samples), kernel.profile(), kernel.reach(), kernel.in_single);
        Self { kernel, total: samples.total_weight(), loose }
    }
    pub fn kernel(&self) -> Gaussian {
        self.kernel
    }
    pub fn total(&self) -> f64 {
        self.total
    }
    pub fn dimension(&self) -> usize {
        self.loose.tree.points.dimension
    }
    pub fn ln_peak(&self) -> f64 {
        self.kernel.ln_peak(self.dimension())
    }
    pub fn least_resolved(&self) -> f64 {
        1e-4
    }
    pub fn mean_within(&self) -> Result<f64> {
        check_pairs(self.loose.tree.origins.len(), self.loose.tree.origins.len())?;
        Ok((self.loose.sum_within() / self.total / self.total).min(1.0))
    }
    pub fn mean_with(&self, other: &Self) -> Result<f64> {
        Ok(self.loose.sum_with(&other.loose) / self.total / other.total)
    }
    pub fn field(&self, _: Samples) -> Result<Field<'_>> {
        self.field_within()
    }
    pub fn field_within(&self) -> Result<Field<'_>> {
        Ok(Field { mass: self, quantity: Quantity::Field })
    }
    pub fn slopes_within(&self) -> Result<Field<'_>> {
        Ok(Field { mass: self, quantity: Quantity::Slopes })
    }
}

impl Field<'_> {
    pub fn at(&self, targets: Samples) -> Vec<f64> {
        self.map(targets, |_, values| values.to_vec()).concat()
    }
    pub fn map<T: Send>(&self, targets: Samples, job: impl Fn(Samples, &mut [f64]) -> T + Sync) -> Vec<T> {
        parallel::map(targets.chunks(8 * LEAF), |piece| {
            let mut sums = vec![0.0; piece.len() * self.quantity.components(piece.dimension())];
            self.mass.loose.add_at(&piece.coordinates(), self.quantity, &mut sums);
            sums.iter_mut().for_each(|sum| *sum /= self.mass.total);
            job(piece, &mut sums)
        })
    }
}
