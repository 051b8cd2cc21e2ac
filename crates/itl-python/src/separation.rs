//! `itl-bss`: fits, their models, and the online rules.

use crate::arrays::{Any, Scalar, Table, for_dtype, matrix, object, vector};
use crate::errors::{Outcome, wrong_value};
use crate::interrupt::interruptible;
use crate::object::{Binding, Call, Object};
use crate::settings::Settings;
use crate::threads::in_parallel;
use itl_bss::{AdaptiveWhitening, Algorithm, DMatrix, DualGradient, Ica, Method, NaturalGradient, OnlineIca, Progress};
use itl_bss::{Rule, Separation, Separator, Signals, Status, StochasticGradient};
use itl_core::saved::Storable;
use pyo3::prelude::*;
use serde::Deserialize;
use std::ops::ControlFlow;

/// What is known of a recording beside its samples.
#[derive(Default, Deserialize)]
struct Notes {
    rate: Option<f64>,
    high_pass: Option<f64>,
    #[serde(default)]
    left_out: Vec<[usize; 2]>,
}

/// Hands `recording` to `work` without a copy. NaN marks a missing sample.
fn with_signals<T: Scalar, Output>(
    recording: &Any,
    notes: Notes,
    work: impl FnOnce(&Signals<T>) -> Outcome<Output>,
) -> Outcome<Output> {
    let (table, channels);
    table = Table::<T>::in_either_order("the recording", recording)?;
    let signals = if table.is_by_column() {
        channels = Vec::from_iter(table.values().chunks(table.rows()));
        Signals::from_channels(&channels)?
    } else {
        Signals::from_interleaved(table.values(), table.columns())?
    };
    let left_out = notes.left_out.into_iter().map(|[start, end]| start..end);
    let signals = signals.with_rate(notes.rate)?.leaving_out_missing().leaving_out(left_out)?;
    work(&notes.high_pass.into_iter().try_fold(signals, Signals::with_high_pass)?)
}

/// Fits a separation to `recording`. Only an instantaneous one takes `ica`'s settings, or an unmixing to `start` from.
#[pyfunction]
pub fn separate(recording: &Any, dtype: &str, settings: &str, start: Option<&Any>) -> Outcome<Object> {
    let (py, mut settings) = (recording.py(), Settings::parse(settings)?);
    let (notes, algorithm) = (settings.take("notes")?, settings.take_named::<Algorithm>("method")?);
    let (components, max_iterations) = (settings.take("components")?, settings.take("max_iterations")?);
    let ica = settings.take::<Option<Settings>>("ica")?.map(|mut ica| {
        let tolerance = ica.take("tolerance")?;
        let method = match algorithm {
            Some(Algorithm::Instantaneous(Method::FastIca(usual))) => Method::FastIca(ica.over(usual)?),
            Some(Algorithm::Instantaneous(method)) => method,
            _ => return Err(wrong_value("an unmixing matrix needs a method for instantaneous mixing".into())),
        };
        Ok(Ica { method, components, max_iterations, tolerance })
    });
    let (ica, separator) =
        (ica.transpose()?, Separator { algorithm, components, max_iterations, ..Default::default() });
    for_dtype!(dtype, T => with_signals::<T, _>(recording, notes, |signals| {
        let start = start.map(|start| Table::<T>::new("the start", start)).transpose()?;
        let start = start.map(|table| DMatrix::from_row_slice(table.rows(), table.columns(), table.values()));
        interruptible(py, signals.samples() * signals.channels(), |report| {
            let observer = |progress: Progress| {
                report(progress.share);
                ControlFlow::Continue(())
            };
            match &ica {
                Some(ica) => ica.fit_observed(signals, start.as_ref(), observer).map(Separation::Instantaneous),
                None => separator.fit_observed(signals, observer),
            }
        })
        .map(Object::new)
    }))
}

fn rows<'py, T: Scalar>(py: Python<'py>, values: &DMatrix<T>) -> Any<'py> {
    matrix(py, values.transpose().as_slice().to_vec(), values.ncols())
}

impl<T: Scalar> Binding for Separation<T> {
    fn build(_: Settings) -> Outcome<Self> {
        Err(wrong_value("a separation is made by a fit".into()))
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        let (py, model) = (call.py, &*self);
        let applied = |apply: &(dyn Fn(&Signals<T>) -> itl_core::Result<Signals<'static, T>> + Sync)| {
            with_signals(call.first, Notes::default(), |signals| {
                let output = in_parallel(py, || apply(signals))?;
                let channels = output.into_channels().into_iter().map(|channel| vector(py, channel));
                Ok(py.import("numpy")?.call_method1("array", (Vec::from_iter(channels),))?.getattr("T")?)
            })
        };
        match (call.name, model) {
            ("transform", _) => applied(&|signals| model.transform(signals)),
            ("remove", _) => {
                let sources: Vec<usize> = serde_json::from_str(&call.second.extract::<String>()?)?;
                applied(&|signals| model.remove(signals, &sources))
            }
            ("sources_like", _) => with_signals(call.first, Notes::default(), |signals| {
                with_signals(call.second, Notes::default(), |references| {
                    object(py, in_parallel(py, || model.likeness(signals, references))?.matches())
                })
            }),
            ("doubts", _) => {
                with_signals(call.first, serde_json::from_str(&call.second.extract::<String>()?)?, |signals| {
                    object(
                        py,
                        Vec::from_iter(in_parallel(py, || model.doubts(signals))?.iter().map(ToString::to_string)),
                    )
                })
            }
            ("status", _) => object(py, (model.status() == Status::Converged, model.status().to_string())),
            ("iterations", _) => object(py, model.iterations()),
            ("variance_shares", _) => Ok(vector(py, model.variance_shares())),
            ("unmixing", Self::Instantaneous(model)) => Ok(rows(py, model.unmixing())),
            ("mixing", Self::Instantaneous(model)) => Ok(rows(py, model.mixing())),
            ("mean", Self::Instantaneous(model)) => Ok(vector(py, model.mean().to_vec())),
            ("unmixing" | "mixing" | "mean", _) => call.done(()),
            _ => call.unknown(),
        }
    }
}

/// An online rule, made from its settings.
pub trait OnlineRule: Rule + Storable + Send + Sync + 'static {
    fn build(settings: Settings) -> Outcome<Self> {
        settings.all()
    }
}

impl OnlineRule for AdaptiveWhitening {}
impl OnlineRule for StochasticGradient {}
impl OnlineRule for NaturalGradient {}

impl OnlineRule for DualGradient {
    fn build(settings: Settings) -> Outcome<Self> {
        settings.config()
    }
}

impl<R: OnlineRule> Binding for OnlineIca<R> {
    fn build(mut settings: Settings) -> Outcome<Self> {
        Ok(Self::new(settings.take("channels")?, R::build(settings)?)?)
    }

    fn call<'py>(&mut self, call: Call<'_, 'py>) -> Outcome<Any<'py>> {
        fn process<'py, T: Scalar + itl_core::Real>(
            ica: &mut OnlineIca<impl OnlineRule>,
            call: Call<'_, 'py>,
        ) -> Outcome<Any<'py>> {
            let table = call.first::<T>("frames")?;
            let frames = table.of_width(ica.channels())?;
            let mut outputs = vec![T::ZERO; frames.len()];
            call.py.detach(|| ica.process(frames, &mut outputs))?;
            Ok(matrix(call.py, outputs, ica.channels()))
        }
        match call.name {
            "process float32" => process::<f32>(self, call),
            "process float64" => process::<f64>(self, call),
            "matrix" => Ok(rows(call.py, &self.matrix())),
            "freeze" => call.done(self.freeze()),
            "unfreeze" => call.done(self.unfreeze()),
            "reset" => call.done(self.reset()),
            _ => call.unknown(),
        }
    }
}
