//! `itl-sim`: noises, symbols and channels.

use crate::arrays::{Any, Scalar, Table, for_dtype, vector};
use crate::criteria::Points;
use crate::errors::{Outcome, unknown};
use crate::settings::Settings;
use itl_sim::{BernoulliGaussian, Bursty, BurstyConfig, Channel, Complex32, Complex64, Form, Gaussian};
use itl_sim::{GaussianMixture, IsotropicStable, MiddletonClassA, Modulator, ModulatorConfig, Source, Stable};
use itl_sim::{TrialRng, paths, speech_like, trial_rng};
use pyo3::prelude::*;

fn take_form(settings: &mut Settings) -> Outcome<Form> {
    match settings.take::<String>("form")?.as_str() {
        "s0" | "S0" => Ok(Form::S0),
        "s1" | "S1" => Ok(Form::S1),
        other => Err(itl_sim::Error::parameter("form", other, "s0 or s1").into()),
    }
}

fn take_stable(settings: &mut Settings) -> Outcome<Stable> {
    let law = Stable::new(settings.take("alpha")?, settings.take("beta")?, take_form(settings)?)?;
    Ok(law.with_scale(settings.take("scale")?)?.with_location(settings.take("location")?)?)
}

/// `count` draws from the source that `settings` name by their class.
#[pyfunction]
pub fn draw<'py>(py: Python<'py>, dtype: &str, settings: &str) -> Outcome<Any<'py>> {
    let mut settings = Settings::parse(settings)?;
    let (count, mut rng) = (settings.take("count")?, trial_rng(settings.take("seed")?, 0));
    let source: Settings = settings.take("source")?;
    for_dtype!(dtype, T => Ok(vector(py, py.detach(|| draws::<T>(source, count, &mut rng))?)))
}

fn draws<T: Scalar>(mut it: Settings, count: usize, rng: &mut TrialRng) -> Outcome<Vec<T>> {
    Ok(match it.take::<String>("class")?.as_str() {
        "Gaussian" => Gaussian::new(it.take("power")?)?.draw(count, rng),
        "BernoulliGaussian" => {
            BernoulliGaussian::new(it.take("background_power")?, it.take("probability")?, it.take("impulse_power")?)?
                .draw(count, rng)
        }
        "GaussianMixture" => GaussianMixture::new(&it.take::<Vec<_>>("components")?)?.draw(count, rng),
        "MiddletonClassA" => {
            MiddletonClassA::new(it.take("impulsive_index")?, it.take("gaussian_ratio")?, it.take("power")?)?
                .draw(count, rng)
        }
        "Bursty" => {
            let usual = BurstyConfig::default();
            let config = BurstyConfig {
                background_power: it.take_or("background_power", usual.background_power)?,
                impulse_power: it.take_or("impulse_power", usual.impulse_power)?,
                mean_burst: it.take_or("mean_burst", usual.mean_burst)?,
                mean_gap: it.take_or("mean_gap", usual.mean_gap)?,
            };
            Bursty::new(config)?.draw(count, rng)
        }
        "Stable" => take_stable(&mut it)?.draw(count, rng),
        "IsotropicStable" => IsotropicStable::new(it.take("alpha")?, it.take("scale")?)?.draw(count, rng),
        "symbols" => it.take::<Points>("constellation")?.keyed()?.0.draw(count, rng),
        "speech_like" => speech_like::<T::Real>(count, rng).map(|reals| reals.into_iter().map(T::from_real).collect()),
        "echo_path" => paths::echo(count, rng),
        "multipath" => paths::multipath(&it.take::<Vec<_>>("profile")?, rng),
        other => return Err(unknown("source", other)),
    }?)
}

/// The stable law's `function` at each of `points`.
#[pyfunction]
pub fn stable<'py>(function: &str, points: &Any<'py>, settings: &str) -> Outcome<Any<'py>> {
    let (py, law) = (points.py(), take_stable(&mut Settings::parse(settings)?.take("law")?)?);
    let evaluate = match function {
        "density" => Stable::density,
        "log_density" => Stable::log_density,
        "cdf" => Stable::cdf,
        "survival" => Stable::survival,
        "quantiles" => Stable::quantiles,
        _ => return Err(unknown("function", function)),
    };
    let table = Table::<f64>::new("the points", points)?;
    let points = table.values();
    Ok(vector(py, py.detach(|| evaluate(&law, points))?))
}

/// Alpha, beta, the scale and the location, then whether the fit converged, the noise is above its rounding, and the
/// law describes it.
#[pyfunction]
pub fn fit(noise: &Any, settings: &str) -> Outcome<([f64; 4], [bool; 3])> {
    let (form, table) = (take_form(&mut Settings::parse(settings)?)?, Table::<f64>::new("the noise", noise)?);
    let samples = table.of_width(1)?;
    let fit = noise.py().detach(|| Stable::fit(samples, form))?;
    Ok((
        [fit.law.alpha(), fit.law.beta(), fit.law.scale(), fit.law.location()],
        [fit.converged, fit.is_resolved(), fit.is_close()],
    ))
}

/// `signal` through a channel of these `taps`. Only a complex one has the other impairments.
#[pyfunction]
pub fn channel<'py>(signal: &Any<'py>, taps: &Any<'py>, dtype: &str, settings: &str) -> Outcome<Any<'py>> {
    fn apply<'py, T: Scalar>(mut channel: Channel<T>, signal: &Any<'py>) -> Outcome<Any<'py>> {
        let (py, table) = (signal.py(), Table::<T>::new("the signal", signal)?);
        let samples = table.of_width(1)?;
        itl_core::check::all_finite("the signal", samples)?;
        Ok(vector(py, py.detach(|| channel.apply(samples))))
    }
    fn fir<T: Scalar>(taps: &Any) -> Outcome<Channel<T>> {
        Ok(Channel::fir(Table::new("taps", taps)?.of_width(1)?)?)
    }
    let mut settings = Settings::parse(settings)?;
    let mut rng = trial_rng(settings.take("seed")?, 0);
    macro_rules! impaired {
        ($T:ty) => {{
            let mut channel = fir::<$T>(taps)?;
            if let Some((doppler, rice_factor)) = settings.take("fading")? {
                channel = channel.with_fading(doppler, rice_factor, &mut rng)?;
            }
            if let Some(offset) = settings.take("carrier_offset")? {
                channel = channel.with_carrier_offset(offset)?;
            }
            if let Some(deviation) = settings.take("phase_noise")? {
                channel = channel.with_phase_noise(deviation, &mut rng)?;
            }
            if let Some((gain_db, phase)) = settings.take("iq_imbalance")? {
                channel = channel.with_iq_imbalance(gain_db, phase)?;
            }
            apply(channel, signal)
        }};
    }
    match dtype {
        "float32" => apply(fir::<f32>(taps)?, signal),
        "float64" => apply(fir::<f64>(taps)?, signal),
        "complex64" => impaired!(Complex32),
        _ => impaired!(Complex64),
    }
}

/// The samples that carry `symbols`.
#[pyfunction]
pub fn modulate<'py>(symbols: &Any<'py>, dtype: &str, settings: &str) -> Outcome<Any<'py>> {
    let (py, mut it, usual) = (symbols.py(), Settings::parse(settings)?, ModulatorConfig::default());
    let modulator = Modulator::new(ModulatorConfig {
        samples_per_symbol: it.take("samples_per_symbol")?,
        keying: it
            .take::<Option<Points>>("keying")?
            .map_or(Ok(usual.keying), |name| Ok::<_, itl_sim::Error>(name.keyed()?.1))?,
        roll_off: it.take_or("roll_off", usual.roll_off)?,
        clock_error: it.take_or("clock_error", usual.clock_error)?,
        carrier: it.take_or("carrier", usual.carrier)?,
        ramp: it.take_or("ramp", usual.ramp)?,
        ..usual
    })?;
    let table = Table::<Complex64>::new("symbols", symbols)?;
    let symbols = table.of_width(1)?;
    itl_core::check::all_finite("symbols", symbols)?;
    for_dtype!(dtype, T => Ok(vector(py, py.detach(|| modulator.apply::<T>(symbols)))))
}
