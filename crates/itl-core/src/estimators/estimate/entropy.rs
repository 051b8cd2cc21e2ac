//! Shannon's and Renyi's entropies, from the density at each sample.
//!
//! The samples are made as nearly standard normal as simple steps can: each margin by its ranks, the correlation by
//! whitening, and the radius by its ranks again. Each step has a Jacobian that needs at most a density on a line.
//! Nearest neighbours, whose bias grows with the dimension, then measure only what still differs from normal.

use super::{
    caveat::Caveat,
    columns::{self, Columns},
    frame,
    linear::{Affine, Scale, Singular, add_scaled, mean, median, squared_norms},
    local_density::{ln_masses_within, ln_normal_densities},
    neighbours::{self, Index},
    normal,
    ranks::{ascending, gathered, scattered},
    rounding::{give_density, no_density},
    spacings::{ln_densities, ln_mass},
    theiler,
};
use crate::{Error, Result, Samples, check, estimators::progress::Progress, estimators::slices::ln_sum_exp, parallel};
use std::cell::Cell;

/// The neighbour whose distance is used, up to order 2. Fewer add noise, and more add bias.
const NEIGHBOURS: usize = 4;
/// Higher orders depend on the peak of the density alone, and need too many neighbours.
const HIGHEST_ORDER: f64 = 16.0;
/// The samples on which the frames are compared, and on which the best is fitted. Sharp edges need an exact fit.
const ROWS_TO_CHOOSE: usize = 1 << 12;
const ROWS_TO_FIT: usize = 1 << 15;
/// The nats by which the neighbours may find less in a quarter of the samples than in all. On a surface in `d`
/// dimensions that is ln 4 / (d - 1).
const UNRESOLVED: f64 = 0.2;
/// In nats. Measuring a bias adds about half this much noise.
const NEGLIGIBLE_BIAS: f64 = 0.008;

/// The result of [`entropy`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entropy {
    /// The entropy of the order that was asked for, in nats.
    pub value: f64,
    /// The entropy of order 2, which is `-ln ∫p²`.
    pub quadratic: f64,
    /// Why they may be far off, if they may.
    pub caveat: Option<Caveat>,
}

/// Renyi's differential entropy of the law of `samples`: Shannon's at `order` 1, and the quadratic one at 2.
///
/// A rounded value counts as spread evenly over its step, so whole numbers get their discrete entropy. Above six
/// dimensions at most 131 072 samples are used.
///
/// # Errors
/// If the samples are not finite, have weights, or number fewer than three for each dimension; if they have no density,
/// because a column is constant, or a linear or monotone function of others; or if `order` is not from 0 to 16.
pub fn entropy<'a>(samples: impl Into<Samples<'a>>, order: f64) -> Result<Entropy> {
    entropy_with_progress(samples.into(), order, &|_| {})
}

/// [`entropy`], which calls `progress` with the share of its work that is done.
///
/// # Errors
/// As for [`entropy`].
pub fn entropy_with_progress(samples: Samples, order: f64, progress: &(dyn Fn(f64) + Sync)) -> Result<Entropy> {
    Progress::track(progress, |progress| estimate(samples, order, progress))
}

fn estimate(samples: Samples, order: f64, progress: Progress) -> Result<Entropy> {
    check::within("order", order, 0.0..=HIGHEST_ORDER)?;
    let dimension = samples.dimension();
    let mut columns = columns::thinned(&columns::of("the input", samples)?, columns::most_samples(dimension));
    match columns.iter().position(|column| columns::is_constant(column)) {
        Some(_) if dimension == 1 => return Err(Error::NoSpread { name: "the input" }),
        Some(column) => {
            let cause = format!("column {column} has no spread, so the samples have no density; leave it out");
            return Err(Error::unsolvable(cause));
        }
        None => columns::check_enough("the input", samples.len(), dimension)?,
    }
    let (count, search) = (columns[0].len(), if dimension > 1 { neighbours::cost(dimension) } else { 0.0 });
    let [dithering, estimating] = progress.split([dimension as f64, 2.0 * dimension as f64 + search]);
    let point_mass = give_density(&mut columns, &Vec::from_iter(0..dimension))?;
    dithering.finish();

    let powers = if order == 2.0 { vec![1.0] } else { vec![order - 1.0, 1.0] };
    let (columns, ln_jacobian, has_margins) = in_best_frame(columns)?;
    let method = Method { powers: &powers, has_margins };
    let (densities, is_resolved) = method.estimate(&columns, estimating)?;
    let bias = method.small_sample_bias(count, dimension);
    let of_power = |index: usize| -bias[index] - ln_jacobian - ln_power_mean(&densities[index], powers[index]);
    let caveat = Caveat::of_size(count, dimension).or(point_mass).or((!is_resolved).then_some(Caveat::Unresolved));
    Ok(Entropy { value: of_power(0), quadratic: of_power(powers.len() - 1), caveat })
}

fn ln_power_mean(logarithms: &[f64], power: f64) -> f64 {
    if power.abs() < 1e-6 {
        return mean(logarithms);
    }
    let terms: Vec<f64> = logarithms.iter().map(|logarithm| logarithm * power).collect();
    (ln_sum_exp(&terms) - (terms.len() as f64).ln()) / power
}

/// The columns in the frame where the simple steps explain most, the logarithm of that frame's Jacobian, and whether
/// its margins are to be made normal.
///
/// What the steps alone give is a cross-entropy, and so an upper bound in every frame: the lowest is the best.
fn in_best_frame(columns: Columns) -> Result<(Columns, f64, bool)> {
    if columns.len() == 1 {
        return Ok((columns, 0.0, true));
    }
    let bound = |pilot: &Columns, has_margins: bool| {
        Method { powers: &[0.0], has_margins }.normalized(pilot, Progress::SILENT).map(|(_, ln)| -mean(&ln[0]))
    };
    let pilot = columns::thinned(&columns, ROWS_TO_CHOOSE);
    let scales: Vec<_> = pilot.iter().map(|column| Scale::of(column)).collect();
    let ln_unit: f64 = scales.iter().map(Scale::ln_unit).sum();
    let scaled =
        |columns: &Columns| Vec::from_iter(scales.iter().zip(columns).map(|(scale, column)| scale.apply(column)));

    // A fitted frame must gain more than its parameters and chance do.
    let ratio = columns.len() as f64 / pilot[0].len() as f64;
    let mut least = bound(&pilot, true)? - ln_unit - columns.len() as f64 * ratio - ratio.sqrt();
    let (pilot, mut best) = (scaled(&pilot), None);
    for (fit, has_margins) in [(frame::spherical as fn(&[Vec<f64>]) -> _, false), (frame::unmixing, true)] {
        if let Some(map) = fit(&pilot)
            && let Ok(bound) = bound(&map.apply(&pilot), has_margins)
            && bound - map.ln_determinant < least
        {
            (least, best) = (bound - map.ln_determinant, Some((fit, map, has_margins)));
        }
    }
    let Some((fit, map, has_margins)) = best else { return Ok((columns, 0.0, true)) };
    let columns = scaled(&columns);
    let refitted = (columns[0].len() > ROWS_TO_CHOOSE).then(|| fit(&columns::thinned(&columns, ROWS_TO_FIT)));
    let map = refitted.flatten().unwrap_or(map);
    Ok((map.apply(&columns), map.ln_determinant - ln_unit, has_margins))
}

/// Logarithms of a density at each row, for each power that it will be raised to.
type Densities = Vec<Vec<f64>>;

#[derive(Clone, Copy)]
struct Method<'a> {
    powers: &'a [f64],
    /// Whether the margins are made normal. If not, the columns must be white already.
    has_margins: bool,
}

impl Method<'_> {
    /// The densities, and whether fewer samples would have given much the same.
    fn estimate(self, columns: &Columns, progress: Progress) -> Result<(Densities, bool)> {
        let (count, dimension) = (columns[0].len(), columns.len());
        if dimension == 1 {
            let densities = self.on_a_line(&columns[0], 1).1;
            progress.finish();
            return Ok((densities, true));
        }
        let search = neighbours::cost(dimension);
        let [normalizing, searching, checking] = progress.split([2.0 * dimension as f64, search, search / 10.0]);
        let (mut normal, mut densities) = self.normalized(columns, normalizing)?;
        let rank = NEIGHBOURS.max((NEIGHBOURS as f64 * self.powers[0]).ceil() as usize).min(count - 1);
        if theiler::window(&normal) > 0 {
            let stride = theiler::stride(&normal, rank);
            (normal, densities) = (theiler::strided(&normal, stride), theiler::strided(&densities, stride));
        }
        let count = normal[0].len();
        let masses =
            |columns: &Columns, progress: Progress| ln_masses_within(&Index::new(columns), columns, rank, progress);
        let all = masses(&normal, searching);
        for (densities, &power) in densities.iter_mut().zip(self.powers) {
            let ln_mass = ln_mass(rank, count, power);
            densities.iter_mut().zip(&all).for_each(|(density, normal_mass)| *density += ln_mass - normal_mass);
        }

        let (quarter, found) = (count / 4, |masses: &[f64]| ln_mass(rank, masses.len(), 0.0) - mean(masses));
        // The difference has a deviation of about 0.6 / √quarter, and the whitening's fit adds to it.
        let allowed = UNRESOLVED + 2.0 / (quarter as f64).sqrt() + (dimension * dimension) as f64 / count as f64;
        let is_resolved = quarter <= rank
            || found(&all) < allowed
            || found(&all) - found(&masses(&columns::thinned(&normal, quarter), Progress::SILENT)) < allowed;
        checking.finish();
        Ok((densities, is_resolved))
    }

    /// The order of `values`, and their densities by row.
    fn on_a_line(self, values: &[f64], dimension: usize) -> (Vec<u32>, Densities) {
        let order = ascending(values);
        let sorted = gathered(values, &order);
        let densities = self.powers.iter().map(|&power| scattered(ln_densities(&sorted, power, dimension), &order));
        let densities = densities.collect();
        (order, densities)
    }

    /// The samples after the simple steps, and the densities that they would have if that left them standard normal.
    fn normalized(self, columns: &Columns, progress: Progress) -> Result<(Columns, Densities)> {
        let (count, dimension) = (columns[0].len(), columns.len());
        let [margins, rest] = progress.split([dimension as f64, 2.0]);
        let (mut densities, mut common) = (vec![vec![0.0; count]; self.powers.len()], vec![0.0; count]);
        let mut multiply = |factors: &Densities| {
            densities.iter_mut().zip(factors).for_each(|(densities, factors)| add_scaled(densities, 1.0, factors));
        };
        let mut white = if self.has_margins {
            let (table, mut scores) = (normal::scores(count), Vec::new());
            for (order, margin) in parallel::map(columns, |column| self.on_a_line(column, dimension)) {
                scores.push(scattered(table.iter().copied(), &order));
                multiply(&margin);
            }
            let whitening = Affine::whitening(&scores).map_err(|Singular(column)| no_density(column, "monotone"))?;
            common.fill(whitening.ln_determinant);
            add_scaled(&mut common, -1.0, &ln_normal_densities(&scores));
            whitening.apply(&scores)
        } else {
            columns.clone()
        };
        margins.finish();

        // A spherical density is that of the volume within the radius, `v`. In units of its median, `ln(1 + v)` has a
        // density that is flat at the centre, and falls gently even for heavy tails.
        let ln_radii: Vec<f64> = squared_norms(&white).iter().map(|square| square.max(1e-300).ln() / 2.0).collect();
        let middle = median(ln_radii.clone()).unwrap_or(0.0);
        let soft_plus = |value: f64| value.max(0.0) + (-value.abs()).max(-700.0).exp().ln_1p();
        let volumes: Vec<f64> = ln_radii.iter().map(|ln| soft_plus(dimension as f64 * (ln - middle))).collect();
        let (order, mut radial) = self.on_a_line(&volumes, dimension);
        let mut stretches = scattered(normal::radii(count, dimension), &order);
        // Scores are symmetric, so radii tie, and rounding error must not decide which comes first.
        for [earlier, row] in order.windows(2).map(|pair| [pair[0] as usize, pair[1] as usize]) {
            if ln_radii[row] - ln_radii[earlier] < 1e-12 {
                radial.iter_mut().chain([&mut stretches]).for_each(|values| values[row] = values[earlier]);
            }
        }
        multiply(&radial);
        let ln_unit = normal::ln_ball(dimension) + dimension as f64 * middle;
        common.iter_mut().zip(volumes).for_each(|(common, volume)| *common -= ln_unit + volume);
        stretches.iter_mut().zip(ln_radii).for_each(|(stretch, ln_radius)| *stretch *= (-ln_radius).exp());
        for column in &mut white {
            column.iter_mut().zip(&stretches).for_each(|(value, stretch)| *value *= stretch);
        }
        densities.iter_mut().for_each(|densities| add_scaled(densities, 1.0, &common));
        rest.finish();
        Ok((white, densities))
    }

    /// For each power, by how much the entropy comes out too high on normal samples of this size.
    ///
    /// The steps are fitted to the same samples that the neighbours see, and leave them more regular than chance would.
    fn small_sample_bias(self, count: usize, dimension: usize) -> Vec<f64> {
        // Ranks take one neighbour from as many as a ball spans, in each coordinate and the radius.
        let (samples, axes) = (count as f64, dimension as f64);
        let spanned = samples * (NEIGHBOURS as f64 / samples).powf(axes.recip());
        if dimension == 1 || (axes + 1.0) / spanned + axes * axes / (4.0 * samples) < NEGLIGIBLE_BIAS {
            return vec![0.0; self.powers.len()];
        }
        // Measuring it takes longer than the estimate, and the windows or channels of a recording all have one size.
        type Key = (usize, usize, Vec<f64>);
        thread_local!(static LAST: Cell<(Key, Vec<f64>)> = Cell::default());
        let (key, (last_key, last)) = ((count, dimension, self.powers.to_vec()), LAST.take());
        let bias = if last_key == key { last } else { self.measured_bias(count, dimension) };
        LAST.set((key, bias.clone()));
        bias
    }

    fn measured_bias(self, count: usize, dimension: usize) -> Vec<f64> {
        let errors = parallel::map(0..normal::repeats(count), |repeat| {
            let sample = normal::sample(count, dimension, repeat as u64);
            let (densities, _) = Self { has_margins: true, ..self }.estimate(&sample, Progress::SILENT).ok()?;
            let truth = ln_normal_densities(&sample);
            let error = |(found, &power): (&Vec<f64>, &f64)| ln_power_mean(&truth, power) - ln_power_mean(found, power);
            Some(Vec::from_iter(densities.iter().zip(self.powers).map(error)))
        });
        let of_power = |index: usize| errors.iter().flatten().map(|errors| errors[index]).sum::<f64>();
        (0..self.powers.len()).map(|index| of_power(index) / errors.len() as f64).collect()
    }
}
