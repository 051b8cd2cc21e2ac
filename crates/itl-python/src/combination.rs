//! `itl-combination`: the cancellers, the textbook filters and their combinations.

use crate::arrays::{Any, Scalar, Table, for_dtype, matrix, object, vector};
use crate::criteria::{Either, Recipe, Trained};
use crate::errors::{Outcome, wrong_type};
use crate::interrupt::{in_pieces, interruptible};
use crate::object::{Binding, Call};
use crate::settings::Settings;
use itl_combination::{CancelConfig, Combination, CombinationConfig, EchoCanceller, Filter, FilterConfig, Layout};
use itl_combination::{Cancellation, Criterion, Real, RobustConfig, RobustFilter, Transfer, Update};
use pyo3::prelude::*;
use std::{borrow::Cow, ops::Range};

/// The residual, and whether an echo was found.
#[pyfunction]
pub fn cancel<'py>(reference: &Any<'py>, primary: &Any<'py>, dtype: &str, settings: &str) -> Outcome<(Any<'py>, bool)> {
    let (py, config) = (primary.py(), Settings::parse(settings)?.config::<CancelConfig>()?);
    for_dtype!(dtype, T => {
        let (reference, primary) = (Table::<T>::new("reference", reference)?, Table::<T>::new("primary", primary)?);
        let (references, reference, primary) = (reference.columns(), reference.values(), primary.of_width(1)?);
        let mut residual = Vec::with_capacity(primary.len());
        let report = interruptible(py, primary.len(), |progress| {
            let mut stream = Cancellation::new(reference, references, primary, &config)?;
            let far = |frames: Range<usize>| padded(reference, frames.start * references..frames.end * references);
            in_pieces(primary.len(), progress, |frames| stream.process(&far(frames.clone()), &primary[frames], &mut residual))?;
            let last = far(primary.len()..primary.len() + stream.latency());
            stream.finish(&last, &mut residual)
        })?;
        Ok((vector(py, residual), report.echo_found))
    })
}

/// This `range` of `samples`, with zeros past their end.
fn padded<T: Scalar>(samples: &[T], range: Range<usize>) -> Cow<'_, [T]> {
    let sample = |at: usize| samples.get(at).copied().unwrap_or(T::ZERO);
    samples.get(range.clone()).map_or_else(|| range.map(sample).collect(), Cow::from)
}

/// Runs a block of a stream that takes `references` inputs and one more signal, and gives one.
fn block<'py, T: Scalar>(
    call: &Call<'_, 'py>,
    ([input, signal], references): ([&'static str; 2], usize),
    process: impl FnOnce(&[T], &[T], &mut [T]) -> itl_core::Result<()> + Send,
) -> Outcome<Any<'py>> {
    let (input, signal) = (call.first::<T>(input)?, call.second::<T>(signal)?);
    let (input, signal) = (input.of_width(references)?, signal.of_width(1)?);
    let mut output = vec![T::ZERO; signal.len()];
    call.py.detach(|| process(input, signal, &mut output))?;
    Ok(vector(call.py, output))
}

impl<T: Scalar + Real> Binding for RobustFilter<T> {
    fn build(mut settings: Settings) -> Outcome<Self> {
        let (references, rate) = (settings.take("references")?, settings.take::<Option<f64>>("rate")?);
        let config = settings.over(rate.map_or_else(RobustConfig::default, RobustConfig::for_rate))?;
        Ok(Self::for_signals(config, references, rate)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        let (py, references) = (call.py, self.references());
        match call.name {
            "process" => block(&call, (["reference", "primary"], references), |x, y, out| self.process(x, y, out)),
            "taps" if references == 1 => Ok(vector(py, self.taps())),
            "taps" => Ok(matrix(py, self.taps(), self.config().taps)),
            "set_taps" => call.done(self.set_taps(call.first("taps")?.values())?),
            "delay" => object(py, self.delay()),
            "drift" => object(py, self.drift()),
            "echo_found" => object(py, self.echo_found()),
            "freeze" => call.done(self.freeze()),
            "unfreeze" => call.done(self.unfreeze()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}

impl Binding for EchoCanceller {
    fn build(mut settings: Settings) -> Outcome<Self> {
        Ok(Self::with_loudspeakers(settings.take("rate")?, settings.take("loudspeakers")?)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        let (py, signals) = (call.py, (["loudspeaker", "microphone"], self.loudspeakers()));
        match call.name {
            "process float32" => block::<f32>(&call, signals, |x, y, out| self.process(x, y, out)),
            "process float64" => block::<f64>(&call, signals, |x, y, out| self.process(x, y, out)),
            "latency" => object(py, self.latency()),
            "delay" => object(py, self.delay()),
            "erle_db" => object(py, self.erle_db()),
            "echo_found" => object(py, self.echo_found()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}

/// One of the update rules of `itl.criteria`.
#[derive(serde::Deserialize)]
#[serde(tag = "class", expecting = "Gradient, Normalized, Projection or Recursive of itl.criteria")]
enum UpdateRecipe {
    Gradient,
    Normalized { regularization: Option<f64> },
    Projection { order: usize, regularization: Option<f64> },
    Recursive { forgetting: f64, regularization: Option<f64> },
}

pub fn take_update(settings: &mut Settings) -> Outcome<Option<Update>> {
    Ok(settings.take::<Option<UpdateRecipe>>("update")?.map(|recipe| match recipe {
        UpdateRecipe::Gradient => Update::Gradient,
        UpdateRecipe::Normalized { regularization } => Update::Normalized { regularization },
        UpdateRecipe::Projection { order, regularization } => Update::Projection { order, regularization },
        UpdateRecipe::Recursive { forgetting, regularization } => Update::Recursive { forgetting, regularization },
    }))
}

fn filter<T: Scalar, C: Criterion<T>>(
    mut settings: Settings,
    make: fn(&Recipe) -> itl_core::Result<C>,
) -> Outcome<Filter<T, C>> {
    let (taps, step_size, criterion) =
        (settings.take("taps")?, settings.take("step_size")?, make(&settings.take("criterion")?)?);
    Ok(match take_update(&mut settings)? {
        Some(update) => Filter::with_config(FilterConfig { layout: Layout::fir(taps), step_size, update }, criterion),
        None => Filter::new(taps, step_size, criterion),
    }?)
}

impl<T: Scalar> Binding for Filter<T, Either<T>> {
    fn build(settings: Settings) -> Outcome<Self> {
        filter(settings, |recipe| {
            if recipe.is_blind() { recipe.blind().map(Either::Blind) } else { recipe.trained().map(Either::Trained) }
        })
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        match call.name {
            "process" => match (matches!(self.criterion(), Either::Blind(_)), call.second.is_none()) {
                (false, false) => block(&call, (["input", "desired"], 1), |x, y, out| self.process(x, y, out)),
                (true, true) => {
                    let blind = Call { second: call.first, ..call };
                    block(&blind, (["input"; 2], 1), |x, ignored, out| self.process(x, ignored, out))
                }
                _ => Err(wrong_type("a trained criterion needs the desired signal, and a blind one takes none".into())),
            },
            "taps" => Ok(vector(call.py, self.taps())),
            "set_taps" => call.done(self.set_taps(call.first("taps")?.of_width(1)?)?),
            "freeze" => call.done(self.freeze()),
            "unfreeze" => call.done(self.unfreeze()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}

impl<T: Scalar> Binding for Combination<T, Trained<T>> {
    fn build(mut settings: Settings) -> Outcome<Self> {
        let members =
            settings.take::<Vec<Settings>>("members")?.into_iter().map(|member| filter(member, Recipe::trained));
        let usual = CombinationConfig::default();
        let config = CombinationConfig {
            step_size: settings.take_or("step_size", usual.step_size)?,
            bandwidth: settings.take_or("bandwidth", usual.bandwidth)?,
            largest_share: settings.take_or("largest_share", usual.largest_share)?,
            transfer: settings.take::<bool>("transfer")?.then(Transfer::default),
        };
        Ok(Self::new(members.collect::<Outcome<_>>()?, config)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        match call.name {
            "process" => block(&call, (["input", "desired"], 1), |x, y, out| self.process(x, y, out)),
            "taps" => Ok(vector(call.py, self.taps())),
            "mixing_weights" => Ok(vector(call.py, self.mixing_weights().into_iter().map(Real::as_f64).collect())),
            "freeze" => call.done(self.freeze()),
            "unfreeze" => call.done(self.unfreeze()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}
