//! `itl-core`: the estimators.

use crate::arrays::{Any, Table, object, vector};
use crate::errors::{Outcome, unknown};
use crate::interrupt::interruptible;
use crate::object::{Binding, Call};
use crate::settings::Settings;
use crate::threads::in_parallel;
use itl_core::estimate::{self as best, Caveat, Dependence};
use itl_core::{
    Accumulator, Bandwidth, Complex32, Complex64, PermutationConfig, Samples, Width, quadratic_entropy, renyi_entropy,
};
use pyo3::prelude::*;

/// A variable in its own sample type.
enum Variable<'py> {
    Single(Table<'py, f32>),
    Double(Table<'py, f64>),
    ComplexSingle(Table<'py, Complex32>),
    ComplexDouble(Table<'py, Complex64>),
}

impl<'py> Variable<'py> {
    fn new(values: &Any<'py>, dtype: &str) -> Outcome<Self> {
        const NAME: &str = "the data";
        Ok(match dtype {
            "float32" => Self::Single(Table::new(NAME, values)?),
            "complex64" => Self::ComplexSingle(Table::new(NAME, values)?),
            "complex128" => Self::ComplexDouble(Table::new(NAME, values)?),
            _ => Self::Double(Table::new(NAME, values)?),
        })
    }

    fn samples(&self) -> itl_core::Result<Samples<'_>> {
        match self {
            Self::Single(table) => Samples::points(table.values(), table.columns()),
            Self::Double(table) => Samples::points(table.values(), table.columns()),
            Self::ComplexSingle(table) => Samples::points(table.values(), table.columns()),
            Self::ComplexDouble(table) => Samples::points(table.values(), table.columns()),
        }
    }
}

/// The numbers that an estimate gives, and its caveats.
type Found = (Vec<f64>, Vec<String>);

fn found(values: impl Into<Vec<f64>>, caveats: impl IntoIterator<Item = Caveat>) -> Found {
    (values.into(), caveats.into_iter().map(|caveat| caveat.to_string()).collect())
}

/// The estimate of this `name` on `variables`, each an array and the name of its type.
#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    name: &str,
    variables: Vec<(Any, String)>,
    settings: &str,
) -> Outcome<(Any<'py>, Vec<String>)> {
    let variables: Vec<_> =
        variables.iter().map(|(values, dtype)| Variable::new(values, dtype)).collect::<Outcome<_>>()?;
    let samples: Vec<_> = variables.iter().map(Variable::samples).collect::<Result<_, _>>()?;
    let (values, caveats) = compute(py, name, &samples, Settings::parse(settings)?)?;
    Ok((vector(py, values), caveats))
}

fn compute(py: Python, name: &str, samples: &[Samples], mut settings: Settings) -> Outcome<Found> {
    let size = samples.iter().map(|x| x.len() * x.dimension()).sum();
    let width = settings.take::<Option<f64>>("bandwidth")?.map(Width::parzen).transpose()?;
    match (name, samples, width) {
        ("entropy", &[x], None) => {
            let order = settings.take("order")?;
            let entropy = interruptible(py, size, |progress| best::entropy_with_progress(x, order, progress))?;
            Ok(found([entropy.value], entropy.caveat))
        }
        ("entropy", &[x], Some(width)) => {
            let order = settings.take("order")?;
            let of_order = || if order == 2.0 { quadratic_entropy(x, width) } else { renyi_entropy(x, order, width) };
            Ok(found([in_parallel(py, of_order)?], None))
        }
        ("information_potential", &[x], Some(width)) => {
            Ok(found([in_parallel(py, || itl_core::information_potential(x, width))?], None))
        }
        ("density", &[x, at], Some(width)) => Ok(found(in_parallel(py, || itl_core::density(x, at, width))?, None)),
        ("correntropy", &[x, y], Some(width)) => {
            Ok(found([in_parallel(py, || itl_core::correntropy(x, y, width))?], None))
        }
        ("divergence", &[x, y], None) => {
            let all = interruptible(py, size, |progress| best::divergence_with_progress(x, y, progress))?;
            Ok(found([all.kullback_leibler, all.cauchy_schwarz, all.euclidean], all.caveat))
        }
        ("divergence", &[x, y], Some(width)) => {
            let both = in_parallel(py, || itl_core::divergence(x, y, width))?;
            Ok(found([both.cauchy_schwarz, both.euclidean], None))
        }
        ("quadratic_mutual_information", &[x, y], Some(width)) => {
            let other = Width::parzen(settings.take("y_bandwidth")?)?;
            let both = in_parallel(py, || itl_core::mutual_information(x, y, width, other))?;
            Ok(found([both.cauchy_schwarz, both.euclidean], None))
        }
        ("bandwidth", &[x], None) => {
            let rule = take_rule(&mut settings)?;
            Ok(found([in_parallel(py, || rule.select(x))?.as_parzen()], None))
        }
        ("two_sample_test", &[x, y], None) => {
            let config = permutations(&mut settings)?;
            Ok(found([in_parallel(py, || best::two_sample_test(x, y, config))?], None))
        }
        ("mutual_information", &[x, y, ref given @ ..], None) => {
            mutual_information(py, size, [x, y], given.first().copied())
        }
        ("transfer_entropy", &[source, target], None) => {
            let lag = settings.take("lag")?;
            let information = in_parallel(py, || best::transfer_entropy(source, target, lag))?;
            Ok(found([information.value], information.caveat))
        }
        ("dependence", _, None) => dependence(py, samples, size, settings),
        _ => Err(unknown("estimate", name)),
    }
}

fn mutual_information(py: Python, size: usize, [x, y]: [Samples; 2], given: Option<Samples>) -> Outcome<Found> {
    let untested = PermutationConfig { permutations: 0, ..Default::default() };
    // Only the matrix reports its progress, and only the functions of a pair say which of the two they refuse.
    let information = interruptible(py, size, |progress| {
        match (best::dependence_matrix(&[x, y], given, untested, progress), given) {
            (Ok(matrix), _) => Ok(matrix[0][1].information),
            (Err(_), None) => best::mutual_information(x, y),
            (Err(_), Some(given)) => best::conditional_mutual_information(x, y, given),
        }
    })?;
    Ok(found([information.value], information.caveat))
}

fn take_rule(settings: &mut Settings) -> Outcome<Bandwidth> {
    Ok(settings.take::<Option<String>>("rule")?.map(|name| name.parse()).transpose()?.unwrap_or_default())
}

fn permutations(settings: &mut Settings) -> Outcome<PermutationConfig> {
    let usual = PermutationConfig::default();
    let permutations = settings.take_or("permutations", usual.permutations)?;
    Ok(PermutationConfig { permutations, seed: settings.take_or("seed", usual.seed)? })
}

/// The information and the p-value of each pair in turn, which is NaN without a test. What is given comes last.
fn dependence(py: Python, samples: &[Samples], size: usize, mut settings: Settings) -> Outcome<Found> {
    let (config, lag) = (permutations(&mut settings)?, settings.take::<Option<usize>>("lag")?);
    let (variables, given) = samples.split_at(samples.len().saturating_sub(settings.take::<bool>("is_given")?.into()));
    let pairs = interruptible(py, size, |progress| match lag {
        Some(lag) => best::transfer_entropy_matrix(variables, given.first().copied(), lag, config, progress),
        None => best::dependence_matrix(variables, given.first().copied(), config, progress),
    })?;
    let numbers = |pair: &Dependence| [pair.information.value, pair.p_value.unwrap_or(f64::NAN)];
    let caveats = pairs.iter().flatten().filter_map(|pair| pair.information.caveat);
    Ok(found(Vec::from_iter(pairs.iter().flatten().flat_map(numbers)), caveats))
}

impl Binding for Accumulator {
    fn build(mut settings: Settings) -> Outcome<Self> {
        Ok(Self::new(settings.take("dimension")?, Width::parzen(settings.take("bandwidth")?)?)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        match call.name {
            "process" => {
                let variable = Variable::new(call.first, &call.second.extract::<String>()?)?;
                let samples = variable.samples()?;
                call.done(in_parallel(call.py, || self.process(samples))?)
            }
            "quadratic_entropy" => object(call.py, self.quadratic_entropy()?),
            "information_potential" => object(call.py, self.information_potential()?),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}
