//! Preconditioned L-BFGS over relative steps `W <- (I + S) W`, for Picard and the default.

use crate::{
    Status,
    progress::{Goal, Monitor},
};
use nalgebra::DMatrix;
use std::collections::VecDeque;

const MEMORY: usize = 7;
const HALVINGS: usize = 10;

/// A function of the unmixing matrix to be minimized.
pub trait Objective {
    fn loss(&mut self, unmixing: &DMatrix<f64>) -> f64;
    /// The derivatives at the matrix last given to `loss`.
    fn slope(&mut self, unmixing: &DMatrix<f64>) -> Slope;
    /// The figure that the tolerance bounds, where the next step would be minus `direction`.
    fn residual(&self, gradient: &DMatrix<f64>, direction: &DMatrix<f64>) -> f64;
    /// How far rounding alone may move the loss.
    fn rounding(&self) -> f64;
    /// The share of `direction` to try first.
    fn first_step(&self, _unmixing: &DMatrix<f64>, _direction: &DMatrix<f64>) -> f64 {
        1.0
    }
}

pub struct Slope {
    pub gradient: DMatrix<f64>,
    pub curvature: Curvature,
    /// The loss at this matrix, if the function has just changed and what was learnt of it is void.
    pub new_loss: Option<f64>,
}

/// The Hessian as it would be if the outputs were independent.
pub enum Curvature {
    /// Among rotations, one number for each plane.
    Planes(DMatrix<f64>),
    /// Among all matrices: entries (i, j) and (j, i) share the block `[[a_ij, 1], [1, a_ji]]`, and (i, i) has `a_ii`.
    Blocks(DMatrix<f64>),
}

impl Curvature {
    fn solve(&self, right: &DMatrix<f64>) -> DMatrix<f64> {
        match self {
            Self::Planes(planes) => right.component_div(planes),
            Self::Blocks(blocks) => right.map_with_location(|row, column, value| {
                let (own, other) = (blocks[(row, column)], blocks[(column, row)]);
                if row == column { value / own } else { (other * value - right[(column, row)]) / (own * other - 1.0) }
            }),
        }
    }

    fn moved(&self, unmixing: &DMatrix<f64>, step: &DMatrix<f64>) -> DMatrix<f64> {
        match self {
            Self::Planes(_) => step.exp() * unmixing,
            Self::Blocks(_) => unmixing + step * unmixing,
        }
    }
}

/// The last steps, each with the change in the gradient that it made. The newest is first.
#[derive(Default)]
struct History(VecDeque<(DMatrix<f64>, DMatrix<f64>)>);

impl History {
    fn remember(&mut self, step: DMatrix<f64>, change: DMatrix<f64>) {
        if step.dot(&change) > f64::MIN_POSITIVE {
            self.0.truncate(MEMORY - 1);
            self.0.push_front((step, change));
        }
    }

    fn direction(&self, slope: &Slope) -> DMatrix<f64> {
        let mut rest = slope.gradient.clone();
        let mut shares = Vec::with_capacity(MEMORY);
        for (step, change) in &self.0 {
            let share = step.dot(&rest) / step.dot(change);
            rest -= change * share;
            shares.push(share);
        }
        let mut direction = slope.curvature.solve(&rest);
        for ((step, change), share) in self.0.iter().zip(shares).rev() {
            direction += step * (share - change.dot(&direction) / step.dot(change));
        }
        direction
    }
}

pub fn minimize(
    objective: &mut dyn Objective,
    mut unmixing: DMatrix<f64>,
    goal: Goal,
    monitor: &mut Monitor,
) -> (DMatrix<f64>, Status) {
    let (mut history, mut last_halvings) = (History::default(), 0_usize);
    monitor.begin(goal);
    let mut loss = objective.loss(&unmixing);
    let mut slope = objective.slope(&unmixing);
    for _ in 0..goal.most_iterations {
        if let Some(status) = monitor.halt() {
            return (unmixing, status);
        }
        if let Some(new_loss) = slope.new_loss.take() {
            (loss, history) = (new_loss, History::default());
        }
        let direction = history.direction(&slope);
        let residual = objective.residual(&slope.gradient, &direction);
        monitor.record(residual);
        if residual < goal.tolerance {
            // A step this short needs no check, unless the loss has just proved rough.
            let last = if last_halvings == 0 { slope.curvature.moved(&unmixing, &-direction) } else { unmixing };
            return (last, Status::Converged);
        }
        if !direction.iter().all(|value| value.is_finite()) {
            return (unmixing, Status::Stalled);
        }
        // The gradient still points the way where the loss no longer resolves a gain.
        let (first, ceiling) = (objective.first_step(&unmixing, &direction), loss + objective.rounding());
        // On a rough loss, step after step must be cut about as much as the last.
        let skipped = std::mem::take(&mut last_halvings).saturating_sub(1);
        let accepted = (skipped..HALVINGS).find_map(|halvings| {
            let step = &direction * (-first / f64::from(1 << halvings));
            let moved = slope.curvature.moved(&unmixing, &step);
            Some(objective.loss(&moved)).filter(|&loss| loss < ceiling).map(|loss| (step, moved, loss, halvings))
        });
        match accepted {
            Some((step, moved, lower, halvings)) => {
                last_halvings = halvings;
                let next = objective.slope(&moved);
                history.remember(step, &next.gradient - &slope.gradient);
                (unmixing, loss, slope) = (moved, lower, next);
            }
            None if history.0.is_empty() => return (unmixing, Status::Stalled),
            None => history = History::default(),
        }
    }
    (unmixing, Status::IterationLimit)
}

/// Asserts that the gradient is the derivative of the loss along `direction`.
#[cfg(test)]
pub fn assert_gradient_matches(objective: &mut dyn Objective, unmixing: &DMatrix<f64>, direction: &DMatrix<f64>) {
    objective.loss(unmixing);
    let slope = objective.slope(unmixing);
    let mut loss_at = |size: f64| objective.loss(&slope.curvature.moved(unmixing, &(direction * size)));
    let (difference, derivative) = ((loss_at(1e-6) - loss_at(-1e-6)) / 2e-6, slope.gradient.dot(direction));
    assert!(derivative.abs() > 1e-3 && (difference - derivative).abs() < 1e-6, "{difference} against {derivative}");
}
