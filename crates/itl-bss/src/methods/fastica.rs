//! FastICA, which is also the warm start of the other iterative methods.

use super::scores::{contrast_score, statistics};
use crate::{
    Contrast, FastIcaConfig, Status,
    algebra::{inverse_root, nearest_unitary, scale_rows, unit_rows},
    progress::{Goal, Monitor},
    tiles::{Tiles, Working},
};
use itl_core::Result;
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The goal of a run that only prepares another. Its tolerance bounds the mean turn of the rows.
const ROUGH: Goal = Goal { tolerance: 1e-2, most_iterations: 30, part: 0.1 };
/// In such a run a row is done once it turns less than this. Convergence is cubic, so the next turn would be noise.
const SETTLED_TURN: f64 = 3e-3;
/// Turns below this are rounding.
const LEAST_TURN: f64 = 1e-12;
/// The least and the full samples of an excerpt for each source. With fewer, noise keeps the rows from settling.
const EXCERPT_PER_SOURCE: [usize; 2] = [60, 200];
const LEAST_EXCERPT: usize = 2048;
/// The sources that an iteration on a short excerpt finds at least: at 128 channels it finds about four.
const FOUND_AN_ITERATION: usize = 3;
/// The most rough iterations on all samples, after an excerpt that was short or did not settle.
const AFTER_EXCERPT: usize = 10;

pub fn separate<W: Working>(
    data: &Tiles<W>,
    start: Option<DMatrix<f64>>,
    config: FastIcaConfig,
    tolerance: f64,
    monitor: &mut Monitor,
) -> Result<(DMatrix<f64>, Status)> {
    let (goal, contrast) = (Goal::within(tolerance), config.contrast);
    if config.deflation {
        return Ok(deflate(data, start.unwrap_or_else(|| arbitrary_start(data.rows())), contrast, goal, monitor));
    }
    let start = match start {
        Some(start) => nearest_unitary(&start)?,
        None => on_excerpt(data, contrast, monitor).0,
    };
    Ok(iterate(data, start, contrast, goal, monitor, &|rows| nearest_unitary(&rows).ok()))
}

/// An orthogonal matrix that roughly separates.
pub fn warm_start<W: Working>(data: &Tiles<W>, monitor: &mut Monitor) -> DMatrix<f64> {
    let (start, most_iterations) = on_excerpt(data, Contrast::LogCosh, monitor);
    separate_roughly(data, start, Contrast::LogCosh, Goal { most_iterations, ..ROUGH }, monitor).0
}

/// The first iterations only look for the right basin, so for a long recording they run on an excerpt. Also returns how
/// many more a rough separation may need on all samples.
fn on_excerpt<W: Working>(data: &Tiles<W>, contrast: Contrast, monitor: &mut Monitor) -> (DMatrix<f64>, usize) {
    let [least, full] = EXCERPT_PER_SOURCE.map(|each| LEAST_EXCERPT.max(each * data.rows()));
    let (start, count) = (arbitrary_start(data.rows()), full.min(data.samples() / 4));
    let excerpt = (count >= least).then(|| data.thinned(count).into_owned());
    // The rule needs exact whiteness. An excerpt that misses a rare source altogether is of no use.
    let whitening = excerpt.as_ref().and_then(|excerpt| inverse_root(excerpt.second_moments()).ok());
    let Some((mut excerpt, whitening)) = excerpt.zip(whitening) else { return (start, ROUGH.most_iterations) };
    excerpt.transform(&whitening);
    let goal = Goal { most_iterations: ROUGH.most_iterations.max(data.rows() / FOUND_AN_ITERATION), ..ROUGH };
    let (rows, has_settled) = separate_roughly(&excerpt, start, contrast, goal, monitor);
    (rows, if has_settled && count == full { 0 } else { AFTER_EXCERPT })
}

/// Always the same rotation. The identity would be a saddle point of symmetric mixtures, such as sum and difference.
fn arbitrary_start(size: usize) -> DMatrix<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    DMatrix::from_fn(size, size, |_, _| rng.random_range(-1.0..1.0)).qr().q()
}

/// The fixed-point rule on the rows that have not yet settled. They are made orthogonal in the order of their strength,
/// so that those which have found a source are not disturbed by those which still follow noise. Also returns whether
/// they settled.
fn separate_roughly<W: Working>(
    data: &Tiles<W>,
    mut rows: DMatrix<f64>,
    contrast: Contrast,
    goal: Goal,
    monitor: &mut Monitor,
) -> (DMatrix<f64>, bool) {
    let (size, mut last_turns) = (rows.nrows(), vec![0.0; rows.nrows()]);
    let (mut settled, mut moving) = (Vec::new(), Vec::from_iter(0..size));
    monitor.begin(goal);
    for _ in 0..goal.most_iterations {
        if monitor.halt().is_some() {
            break;
        }
        let (moved, mut next) = (fixed_point(data, &rows.select_rows(&moving), contrast), rows.clone());
        moving.iter().zip(moved.row_iter()).for_each(|(&row, moved)| next.set_row(row, &moved));
        let strengths = next.component_mul(&next).column_sum();
        moving.sort_by(|&one, &other| strengths[other].total_cmp(&strengths[one]));
        let order = [&settled[..], &moving].concat();
        let orthogonal = orthogonal_in_turn(&next.select_rows(&order));
        order.iter().zip(orthogonal.row_iter()).for_each(|(&row, orthogonal)| next.set_row(row, &orthogonal));

        let turns = turns(&rows, &next);
        let (mean, last_mean) = (turns.mean(), last_turns.iter().sum::<f64>() / size as f64);
        monitor.record(mean);
        settled.extend(moving.extract_if(.., |&mut row| has_settled(turns[row], last_turns[row], SETTLED_TURN)));
        (rows, last_turns) = (next, turns.data.into());
        if moving.is_empty() || has_settled(mean, last_mean, goal.tolerance) {
            return (rows, true);
        }
    }
    (rows, false)
}

/// Orthonormal rows, of which each is what the row of `rows` adds to those before it.
fn orthogonal_in_turn(rows: &DMatrix<f64>) -> DMatrix<f64> {
    rows.transpose().qr().q().transpose()
}

/// `E[g(y) z] - E[g'(y)] w` for each row `w`.
fn fixed_point<W: Working>(data: &Tiles<W>, rows: &DMatrix<f64>, contrast: Contrast) -> DMatrix<f64> {
    let found = statistics(data, rows, false, &|_, row, len| contrast_score(contrast, row, len));
    found.cross - scale_rows(rows.clone(), |row| found.means[(row, 0)])
}

/// For each row, one less the size of the cosine between its two directions.
fn turns(before: &DMatrix<f64>, after: &DMatrix<f64>) -> DVector<f64> {
    after.component_mul(before).column_sum().map(|cosine| (1.0 - cosine.abs()).abs())
}

/// Small turns that grow are the way out of a saddle point, not convergence.
fn has_settled(turn: f64, last_turn: f64, tolerance: f64) -> bool {
    turn < tolerance && turn <= last_turn.max(LEAST_TURN)
}

fn deflate<W: Working>(
    data: &Tiles<W>,
    mut unmixing: DMatrix<f64>,
    contrast: Contrast,
    goal: Goal,
    monitor: &mut Monitor,
) -> (DMatrix<f64>, Status) {
    let mut status = Status::Converged;
    for source in 0..unmixing.nrows() {
        let found = unmixing.rows(0, source).into_owned();
        let constrain = |row: DMatrix<f64>| {
            let rest = unit_rows(&row - &row * found.transpose() * &found);
            rest.iter().all(|value| value.is_finite()).then_some(rest)
        };
        monitor.count_anew();
        let part = ((unmixing.nrows() - source) as f64).recip();
        let start = unmixing.rows(source, 1).into_owned();
        let (row, outcome) = iterate(data, start, contrast, Goal { part, ..goal }, monitor, &constrain);
        unmixing.set_row(source, &row.row(0));
        if outcome != Status::Converged {
            status = outcome;
        }
    }
    // Rows that an early stop left untouched are not yet orthogonal to the others.
    (orthogonal_in_turn(&unmixing), status)
}

/// Repeats the fixed-point rule on some rows, each time followed by `constrain`.
fn iterate<W: Working>(
    data: &Tiles<W>,
    mut rows: DMatrix<f64>,
    contrast: Contrast,
    goal: Goal,
    monitor: &mut Monitor,
    constrain: &dyn Fn(DMatrix<f64>) -> Option<DMatrix<f64>>,
) -> (DMatrix<f64>, Status) {
    let mut last_turn = 0.0;
    monitor.begin(goal);
    for _ in 0..goal.most_iterations {
        if let Some(status) = monitor.halt() {
            return (rows, status);
        }
        let Some(next) = constrain(fixed_point(data, &rows, contrast)) else { return (rows, Status::Stalled) };
        let turn = turns(&rows, &next).max();
        rows = next;
        monitor.record(turn);
        if has_settled(turn, last_turn, goal.tolerance) {
            return (rows, Status::Converged);
        }
        last_turn = turn;
    }
    (rows, Status::IterationLimit)
}
