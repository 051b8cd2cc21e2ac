//! The native half of the Python package `itl`. It converts arrays and settings, and calls the libraries.
//!
//! The names, signatures and documentation that users see are in `python/itl`.

#![allow(clippy::unit_arg, reason = "`Call::done` turns a method that returns nothing into one that returns None")]

mod arrays;
mod combination;
mod criteria;
mod equalizers;
mod errors;
mod estimators;
mod interrupt;
mod object;
mod separation;
mod settings;
mod simulation;
mod threads;

use arrays::for_dtype;
use criteria::{Blind, Either, Trained};
use errors::Outcome;
use itl_bss::OnlineIca;
use itl_combination::{Combination, EchoCanceller, Filter, RobustFilter};
use itl_core::Sample;
use itl_equalizers::{BlindEqualizer, Equalizer, MimoEqualizer};
use object::{Object, Origin};
use pyo3::prelude::*;

/// The object of this `kind` for samples of `dtype`, from its settings or its saved state, as JSON.
#[pyfunction]
fn create(kind: &str, dtype: &str, json: &str, is_saved: bool) -> Outcome<Object> {
    let origin = Origin { json, is_saved };
    for_dtype!(dtype, T => match kind {
        "Accumulator" => origin.create::<itl_core::Accumulator>(),
        "Filter" => origin.create::<Filter<T, Either<T>>>(),
        "Combination" => origin.create::<Combination<T, Trained<T>>>(),
        "RobustFilter" => origin.create::<RobustFilter<<T as Sample>::Real>>(),
        "EchoCanceller" => origin.create::<EchoCanceller>(),
        "BlindEqualizer" => origin.create::<BlindEqualizer<T>>(),
        "MimoEqualizer" => origin.create::<MimoEqualizer<T>>(),
        "Equalizer, blind" => origin.create::<Equalizer<T, Blind<T>>>(),
        "Equalizer, trained" => origin.create::<Equalizer<T, Trained<T>>>(),
        "Receiver" => origin.create::<itl_equalizers::Receiver<T>>(),
        "Separation" => origin.create::<itl_bss::Separation<T>>(),
        "OnlineIca, dual" => origin.create::<OnlineIca<itl_bss::DualGradient>>(),
        "OnlineIca, natural" => origin.create::<OnlineIca<itl_bss::NaturalGradient>>(),
        "OnlineIca, stochastic" => origin.create::<OnlineIca<itl_bss::StochasticGradient>>(),
        "OnlineIca, whitening" => origin.create::<OnlineIca<itl_bss::AdaptiveWhitening>>(),
        _ => Err(errors::unknown("kind of object", kind)),
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        combination::cancel,
        create,
        equalizers::{demodulate, equalize, points, score},
        estimators::estimate,
        object::Object,
        separation::separate,
        simulation::{channel, draw, fit, modulate, stable},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
