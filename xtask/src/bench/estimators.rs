//! The estimators with no width, and the kernel estimators at Silverman's width for data of unit scale.

use super::Bench;
use super::peers::{Potential, ennemi_conditional, scikit_learn_information, scipy_entropy};
use crate::evaluate::estimators::laws;
use anyhow::Result;
use itl_core::{
    Real, Samples, Width, density, estimate, information_forces, information_potential, log_density,
    mutual_information, shannon_entropy,
};
use itl_sim::{Gaussian, Source, Stable, trial_rng};
use std::{collections::BTreeMap, f64::consts::TAU};

const ERROR: &str = "relative error";

pub fn run(bench: &mut Bench) -> Result<()> {
    with_no_width(bench)?;
    beside_peers(bench)?;
    beside_the_potential(bench)?;
    growth(bench)
}

fn with_no_width(bench: &mut Bench) -> Result<()> {
    const NATS: &str = "error, nats";
    let error_from = |truth: f64| move |found: &f64| Ok((found - truth).abs());
    bench.feature("Mutual information");
    for (count, has_p_value, target) in [
        (500, false, 2.0),
        (100_000, false, 8.0),
        (1_000_000, false, 8.0),
        (100_000, true, 5.0),
        (1_000_000, true, 5.0),
    ] {
        let test = if has_p_value { " with its p-value" } else { "" };
        bench.case(format!("Shannon information{test}, {count} normal pairs"), |case| {
            let (rng, error) = (&mut trial_rng(1, 0), error_from(laws::normal_information(0.75)));
            let [x, y] = laws::columns(count, || laws::correlated(0.75, rng));
            let found = case.time(|| {
                Ok(match has_p_value {
                    true => all_pairs(&[&x, &y])?[0][1].information.value,
                    false => estimate::mutual_information(&x, &y)?.value,
                })
            })?;
            case.accuracy(NATS, error(&found)?);
            case.against(scikit_learn_information(&x, &y), target, error)
        })?;
    }
    bench.case("Shannon information, conditional, 100000 normal triples", |case| {
        let (rng, error) = (&mut trial_rng(1, 0), error_from(laws::normal_information(0.5)));
        let [x, y, z] = laws::columns(100_000, || laws::confounded(rng));
        let found = case.time(|| Ok(estimate::conditional_mutual_information(&x, &y, &z)?.value))?;
        case.accuracy(NATS, error(&found)?);
        case.against(ennemi_conditional(&x, &y, &z), 5.0, error)
    })?;
    bench.feature("Shannon's entropy");
    for (count, axes) in [(100_000, 1), (1000, 3), (10_000, 2), (100_000, 5), (10_000, 10)] {
        bench.case(format!("Shannon entropy with no width, {axes}-D, {count} normal samples"), |case| {
            let (law, rng) = (laws::Law::Normal, &mut trial_rng(1, 0));
            let (points, error) = (law.draw(count, axes, rng), error_from(law.entropies(axes)[0]));
            let found = case.time(|| Ok(estimate::entropy(Samples::points(&points, axes)?, 1.0)?.value))?;
            case.accuracy(NATS, error(&found)?);
            case.against(scipy_entropy(&points, axes), 2.0, error)
        })?;
    }
    bench.case("Dependence of all pairs with p-values, 1000000 x 10", |case| {
        // A dependence this faint is the worst case: no test can stop early.
        let rng = &mut trial_rng(1, 0);
        let columns = laws::columns::<10>(1_000_000, || {
            let common = 0.08 * laws::normal(rng);
            std::array::from_fn(|_| common + laws::normal(rng))
        });
        case.time(|| all_pairs(&columns.each_ref()))?;
        case.within(120.0);
        Ok(())
    })
}

fn all_pairs(columns: &[&Vec<f64>]) -> Result<Vec<Vec<estimate::Dependence>>> {
    let variables = Vec::from_iter(columns.iter().map(|column| Samples::new(column)));
    Ok(estimate::dependence_matrix(&variables, None, Default::default(), &|_| {})?)
}

fn beside_peers(bench: &mut Bench) -> Result<()> {
    bench.feature("Information potential, 1-D");
    for count in [1_000, 10_000, 100_000, 1_000_000] {
        bench.case(format!("Potential, 1-D, {count} Gaussian samples"), |case| {
            let input = Input::new(Law::Gaussian, count, 1)?;
            let error = input.error()?;
            let found = case.time(|| input.potential())?;
            case.accuracy(ERROR, error(&found)?);
            if count == 1_000_000 {
                case.within(0.01);
            }
            case.against(input.peer().kdepy(1024), 2.0, error)
        })?;
    }
    bench.case("Potential, 1-D, 100000 stable samples", |case| {
        let input = Input::new(Law::Stable, 100_000, 1)?;
        let error = input.error()?;
        let found = case.time(|| input.potential())?;
        case.accuracy(ERROR, error(&found)?);
        case.against(input.peer().finufft(1e-9), 5.0, error)
    })?;
    bench.feature("Information potential, 3-D");
    for tolerance in [1e-12, 1e-6] {
        bench.case(format!("Potential, 3-D, 10000 Gaussian samples, tolerance {tolerance:e}"), |case| {
            let mut input = Input::new(Law::Gaussian, 10_000, 3)?;
            input.width = input.width.with_tolerance(tolerance)?;
            let error = input.error()?;
            let found = case.time(|| input.potential())?;
            case.accuracy(ERROR, error(&found)?);
            case.against(input.peer().kdepy(64), 2.0, error)?;
            case.against(input.peer().finufft(1e-6), 2.0, error)
        })?;
    }
    bench.feature("Information potential, 8-D");
    direct_sum::<f64>(bench, "f64")?;
    direct_sum::<f32>(bench, "f32")?;
    bench.case("Mutual information, 1000000 Gaussian pairs", |case| {
        let input = Input::new(Law::Gaussian, 2_000_000, 1)?;
        let ((x, noise), width) = (input.values.split_at(1_000_000), silverman(1_000_000, 1)?);
        let y: Vec<f64> = x.iter().zip(noise).map(|(x, noise)| 0.6 * x + 0.8 * noise).collect();
        case.time(|| Ok(mutual_information(x, &y, width, width)?))?;
        case.within(0.3);
        Ok(())
    })
}

fn direct_sum<T: Real>(bench: &mut Bench, precision: &str) -> Result<()> {
    bench.case(format!("Potential, 8-D, 4000 Gaussian samples, {precision}"), |case| {
        let input = Input::new(Law::Gaussian, 4000, 8)?;
        let (values, error) = (input.values.iter().map(|&value| T::of(value)).collect::<Vec<_>>(), input.error()?);
        let found = case.time(|| Ok(information_potential(Samples::points(&values, 8)?, input.width)?))?;
        case.accuracy(ERROR, error(&found)?);
        case.against(input.peer().gcc_loop::<T>(), 2.0, error)
    })
}

fn beside_the_potential(bench: &mut Bench) -> Result<()> {
    let inputs = [
        (Law::Gaussian, 1_000_000, 1),
        (Law::Cauchy, 1_000_000, 1),
        (Law::Gaussian, 100_000, 2),
        (Law::Gaussian, 10_000, 3),
        (Law::Cauchy, 100_000, 3),
    ];
    for (law, count, dimensions) in inputs {
        for quantity in ["Forces", "Density", "Shannon entropy"] {
            bench.case(format!("{quantity}, {dimensions}-D, {count} {law:?} samples"), |case| {
                let input = Input::new(law, count, dimensions)?;
                let (samples, width) = (input.samples()?, input.width);
                case.time(|| {
                    Ok(match quantity {
                        "Forces" => information_forces(samples, width)?,
                        "Density" => density(samples, samples, width)?,
                        _ => vec![shannon_entropy(samples, width)?],
                    })
                })?;
                case.against_own("our potential", 0.2, || input.potential()).map(drop)
            })?;
        }
    }
    Ok(())
}

fn growth(bench: &mut Bench) -> Result<()> {
    bench.case("Growth of the log density, 1-D, 10000000 Gaussian samples", |case| {
        let (large, small) = (Input::new(Law::Gaussian, 10_000_000, 1)?, Input::new(Law::Gaussian, 100_000, 1)?);
        let at_itself = |input: &Input| Ok(log_density(&input.values, &input.values, input.width)?);
        case.time(|| at_itself(&large))?;
        case.against_own("a hundredth of the samples", 1.0 / 300.0, || at_itself(&small)).map(drop)
    })?;
    for (law, dimensions) in [Law::Gaussian, Law::Cauchy].into_iter().flat_map(|law| [1, 2, 3].map(|axes| (law, axes)))
    {
        bench.case(format!("Growth of the potential, {dimensions}-D, 1000000 {law:?} samples"), |case| {
            let (large, small) = (Input::new(law, 1_000_000, dimensions)?, Input::new(law, 100_000, dimensions)?);
            case.time(|| large.potential())?;
            case.against_own("a tenth of the samples", 1.0 / 12.0, || small.potential()).map(drop)
        })?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug)]
enum Law {
    Gaussian,
    /// With alpha 1.2.
    Stable,
    Cauchy,
}

struct Input {
    values: Vec<f64>,
    dimensions: usize,
    width: Width,
}

fn silverman(count: usize, dimensions: usize) -> Result<Width> {
    Ok(Width::parzen((4.0 / (count * (dimensions + 2)) as f64).powf(1.0 / (dimensions + 4) as f64))?)
}

impl Input {
    fn new(law: Law, count: usize, dimensions: usize) -> Result<Self> {
        let (length, rng) = (count * dimensions, &mut trial_rng(1, 0));
        let values = match law {
            Law::Gaussian => Gaussian::new(1.0)?.draw(length, rng)?,
            Law::Stable => Stable::symmetric(1.2, 1.0)?.draw(length, rng)?,
            Law::Cauchy => Stable::symmetric(1.0, 1.0)?.draw(length, rng)?,
        };
        Ok(Self { values, dimensions, width: silverman(count, dimensions)? })
    }

    fn samples(&self) -> Result<Samples<'_>> {
        Ok(Samples::points(&self.values, self.dimensions)?)
    }

    fn potential(&self) -> Result<f64> {
        Ok(information_potential(self.samples()?, self.width)?)
    }

    fn peer(&self) -> Potential<'_> {
        Potential { points: &self.values, dimensions: self.dimensions, bandwidth: self.width.as_parzen() }
    }

    /// Scores a potential against one that shares no code with the library.
    fn error(&self) -> Result<impl Fn(&f64) -> Result<f64> + Copy + use<>> {
        let sum = if self.dimensions == 1 { self.quadrature() } else { self.double_sum() };
        let volume = (self.width.as_pairwise() * TAU.sqrt()).powi(self.dimensions as i32);
        let expected = sum / volume / (self.samples()?.len() as f64).powi(2);
        Ok(move |found: &f64| Ok((found / expected - 1.0).abs()))
    }

    fn double_sum(&self) -> f64 {
        let (points, factor) = (self.values.chunks(self.dimensions), -0.5 / self.width.as_pairwise().powi(2));
        let row = |(index, point): (usize, &[f64])| {
            let square = |other: &[f64]| point.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
            1.0 + 2.0 * points.clone().take(index).map(|other| (factor * square(other)).exp()).sum::<f64>()
        };
        points.clone().enumerate().map(row).sum()
    }

    /// At half the Parzen width, the trapezoid rule integrates the squared density to rounding error.
    fn quadrature(&self) -> f64 {
        let mut density = BTreeMap::<i64, [f64; 41]>::new();
        for place in self.values.iter().map(|value| 2.0 * value / self.width.as_parzen()) {
            for (node, sum) in (-20..).zip(density.entry(place.round() as i64).or_insert([0.0; 41])) {
                *sum += (-(f64::from(node) + place.round() - place).powi(2) / 8.0).exp();
            }
        }
        let mut nodes = BTreeMap::<i64, f64>::new();
        for (node, part) in density.into_iter().flat_map(|(centre, parts)| (centre..).zip(parts)) {
            *nodes.entry(node).or_default() += part;
        }
        nodes.values().map(|value| value * value).sum::<f64>() / (2.0 * TAU).sqrt()
    }
}
