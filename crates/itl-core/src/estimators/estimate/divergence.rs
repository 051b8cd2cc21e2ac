//! Divergences between the laws of two sets of samples, from both densities at every sample.

use super::{
    caveat::Caveat,
    columns::{self, Columns},
    linear::{Affine, Scale, Singular, add_scaled, centred, mean, mean_product, median},
    local_density::{ln_masses_at, ln_masses_within, ln_normal_densities},
    neighbours::Index,
    normal,
    ranks::{ascending, gathered, scattered},
    rounding::give_density,
    spacings::{ln_densities, ln_mass},
};
use crate::{Error, Result, Samples, estimators::progress::Progress, estimators::slices::ln_sum_exp, parallel};

/// The neighbour whose distance is used. The noise of two densities adds up, and most of their bias cancels.
const NEIGHBOURS: usize = 8;

/// The result of [`divergence`], for densities `p` of the first set and `q` of the second. None is negative.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Divergences {
    /// `∫p ln(p / q)`, in nats.
    pub kullback_leibler: f64,
    /// `ln(∫p² ∫q² / (∫pq)²)`, in nats.
    pub cauchy_schwarz: f64,
    /// `∫(p - q)²`, in the inverse of the product of the columns' units.
    pub euclidean: f64,
    /// Why they may be far off, if they may.
    pub caveat: Option<Caveat>,
}

/// The divergences between the laws of `x` and `y`, whose sizes may differ.
///
/// The larger set is thinned to the size of the smaller, so that both densities have the same bias. A column that has
/// one value throughout both sets is left out.
///
/// # Errors
/// If either set is not finite, has weights, or has fewer than three samples for each dimension; if their dimensions
/// differ; or if one has no density, because a column is a linear function of others.
pub fn divergence<'a>(x: impl Into<Samples<'a>>, y: impl Into<Samples<'a>>) -> Result<Divergences> {
    divergence_with_progress(x.into(), y.into(), &|_| {})
}

/// [`divergence`], which calls `progress` with the share of its work that is done.
///
/// # Errors
/// As for [`divergence`].
pub fn divergence_with_progress(x: Samples, y: Samples, progress: &(dyn Fn(f64) + Sync)) -> Result<Divergences> {
    Progress::track(progress, |progress| estimate(x, y, progress))
}

fn estimate(x: Samples, y: Samples, progress: Progress) -> Result<Divergences> {
    let (first, second) = (columns::of("x", x)?, columns::of("y", y)?);
    y.check_dimension("the dimension of y", x.dimension())?;
    let count = x.len().min(y.len()).min(columns::most_samples(x.dimension()));
    let pooled = columns::thinned(&first, count).into_iter().zip(columns::thinned(&second, count));
    let pooled = pooled.map(|(first, second)| [first, second].concat()).enumerate();
    let (numbers, mut pooled): (Vec<usize>, Columns) = pooled.filter(|(_, both)| !columns::is_constant(both)).unzip();
    let dimension = pooled.len();
    if dimension == 0 {
        return Err(Error::NoSpread { name: "the input" });
    }
    columns::check_enough(if x.len() <= y.len() { "x" } else { "y" }, count, dimension)?;

    let [preparing, searching] = progress.split([dimension as f64, super::neighbours::cost(dimension)]);
    let point_mass = give_density(&mut pooled, &numbers)?;
    let (scores, mut ln_jacobians) = (normal::scores(2 * count), vec![0.0; 2 * count]);
    for column in &mut pooled {
        add_scaled(&mut ln_jacobians, 1.0, &make_normal(column, &scores, dimension));
    }
    preparing.finish();

    let found = Integrals::new(&pooled, &ln_jacobians, searching).map_err(|(name, Singular(column))| {
        let column = numbers[column];
        Error::unsolvable(format!("in {name}, column {column} is constant or a function of others: it has no density"))
    })?;
    let [kullback_leibler, cauchy_schwarz] = found.divergences();
    let bias = small_sample_bias(count, dimension);
    let ln_unit = found.ln_within[0].max(found.ln_within[1]);
    let [first, second, between] =
        [found.ln_within[0], found.ln_within[1], found.ln_between].map(|ln| (ln - ln_unit).exp());
    Ok(Divergences {
        kullback_leibler: (kullback_leibler - bias[0]).max(0.0),
        cauchy_schwarz: (cauchy_schwarz - bias[1]).max(0.0),
        euclidean: ((first + second - 2.0 * between).max(0.0).ln() + ln_unit).exp().min(f64::MAX),
        caveat: Caveat::of_size(count, dimension).or(point_mass).or(found.are_apart.then_some(Caveat::NoOverlap)),
    })
}

/// The divergences that two normal samples of this size show. Each normal fit favours its own samples, by up to d² / 2n.
fn small_sample_bias(count: usize, dimension: usize) -> [f64; 2] {
    /// In nats. Measuring a smaller bias would add as much noise.
    const NEGLIGIBLE: f64 = 0.02;
    if ((dimension * dimension) as f64) < 2.0 * NEGLIGIBLE * count as f64 {
        return [0.0; 2];
    }
    let found = parallel::map(0..normal::repeats(2 * count), |repeat| {
        let pooled = normal::sample(2 * count, dimension, repeat as u64);
        Integrals::new(&pooled, &vec![0.0; 2 * count], Progress::SILENT).map_or([0.0; 2], |found| found.divergences())
    });
    [0, 1].map(|kind| found.iter().map(|divergences| divergences[kind]).sum::<f64>() / found.len() as f64)
}

struct Integrals {
    kullback_leibler: f64,
    /// The logarithms of `∫p²` and `∫q²`, and of `∫pq`.
    ln_within: [f64; 2],
    ln_between: f64,
    are_apart: bool,
}

impl Integrals {
    /// For the two halves of the `pooled` rows. An error names the half that has no density.
    fn new(pooled: &Columns, ln_jacobians: &[f64], progress: Progress) -> Result<Self, (&'static str, Singular)> {
        let count = ln_jacobians.len() / 2;
        let halves = [0..count, count..2 * count];
        let sets = halves.clone().map(|rows| Vec::from_iter(pooled.iter().map(|column| column[rows.clone()].to_vec())));
        let rank = NEIGHBOURS.min(count - 1);
        let densities = |own: usize, name| {
            Densities::new(&sets[own], &sets[1 - own], rank, progress.part(0.5)).map_err(|singular| (name, singular))
        };
        let (p, q) = (densities(0, "x")?, densities(1, "y")?);

        let ln_ratios = |own: &Densities, other: &Densities| -> Vec<f64> {
            let shift = ln_mass(rank, count, 0.0) - ln_mass(rank, count + 1, 0.0);
            own.at_own.iter().zip(&other.at_other).map(|(own, other)| own - other + shift).collect()
        };
        let ratios = [ln_ratios(&p, &q), ln_ratios(&q, &p)];
        // The integral of the product of two densities is the mean of either over the samples of the other.
        let ln_mean = |densities: &[f64], set: usize, among: usize| {
            let mut terms = densities.to_vec();
            add_scaled(&mut terms, 1.0, &ln_jacobians[halves[set].clone()]);
            ln_sum_exp(&terms) - (count as f64).ln() + ln_mass(rank, among + 1, 1.0)
        };
        Ok(Self {
            kullback_leibler: mean(&ratios[0]),
            ln_within: [ln_mean(&p.at_own, 0, count - 1), ln_mean(&q.at_own, 1, count - 1)],
            ln_between: ln_mean(&q.at_other, 0, count).midpoint(ln_mean(&p.at_other, 1, count)),
            are_apart: ratios.into_iter().any(|ratios| median(ratios) > Some((count as f64).ln())),
        })
    }

    /// Kullback and Leibler's, and Cauchy and Schwarz's.
    fn divergences(&self) -> [f64; 2] {
        [self.kullback_leibler, self.ln_within[0] + self.ln_within[1] - 2.0 * self.ln_between]
    }
}

/// Standardizes the pooled `column` or takes its normal `scores`, whichever leaves its two halves nearer to normal.
/// Returns the logarithm of that map's slope at each row.
fn make_normal(column: &mut Vec<f64>, scores: &[f64], dimension: usize) -> Vec<f64> {
    let (scale, order) = (Scale::of(column), ascending(column));
    let sorted = gathered(column, &order);
    let ln_slopes = |power: f64| {
        let densities = ln_densities(&sorted, power, dimension);
        Vec::from_iter(densities.iter().zip(scores).map(|(density, &score)| density - normal::ln_density(score)))
    };
    // But for a constant, the cross-entropy of a normal law fitted to each half.
    let misfit = |values: &[f64]| {
        let ln_variance = |half: &[f64]| {
            let deviations = centred(half);
            mean_product(&deviations, &deviations).ln()
        };
        values.chunks(values.len() / 2).map(ln_variance).sum::<f64>() / 4.0
    };
    let (scaled, ranked) = (scale.apply(column), scattered(scores.iter().copied(), &order));
    // The scores add noise, so they must win by more than chance.
    let margin = (column.len() as f64).sqrt().recip();
    if misfit(&scaled) + scale.ln_unit() < misfit(&ranked) - mean(&ln_slopes(0.0)) + margin {
        *column = scaled;
        return vec![-scale.ln_unit(); order.len()];
    }
    *column = ranked;
    scattered(ln_slopes(1.0), &order)
}

/// The logarithm of one set's density, less that of the probability within a ball.
struct Densities {
    at_own: Vec<f64>,
    at_other: Vec<f64>,
}

impl Densities {
    fn new(own: &Columns, other: &Columns, rank: usize, progress: Progress) -> Result<Self, Singular> {
        let whitening = Affine::whitening(own)?;
        let (own, other) = (whitening.apply(own), whitening.apply(other));
        let points = Index::new(&own);
        let at = |columns: &Columns, masses: Vec<f64>| {
            let normal = ln_normal_densities(columns);
            normal.iter().zip(masses).map(|(normal, mass)| normal - mass + whitening.ln_determinant).collect()
        };
        Ok(Self {
            at_own: at(&own, ln_masses_within(&points, &own, rank, progress.part(0.5))),
            at_other: at(&other, ln_masses_at(&points, &Index::new(&other), rank, progress.part(0.5))),
        })
    }
}
