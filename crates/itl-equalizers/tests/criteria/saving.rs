use itl_core::filter::{Criterion, Filter};
use itl_core::saved::Storable;
use itl_core::{Constellation, Result};
use itl_equalizers::criteria::*;
use itl_sim::{Gaussian, Source, trial_rng};

fn resumes<Stream: Storable>(mut stream: Stream, step: impl Fn(&mut Stream, f64) -> Result<f64>) -> Result<()> {
    let input = Gaussian::new(1.0).unwrap().draw::<f64>(700, &mut trial_rng(2, 0))?;
    let run = |stream: &mut Stream| input.iter().map(|&sample| step(stream, sample)).collect::<Result<Vec<f64>>>();
    run(&mut stream)?;
    let mut resumed = serde_json::from_str(&serde_json::to_string(&stream).unwrap()).unwrap();
    assert_eq!(run(&mut resumed)?, run(&mut stream)?);
    Ok(())
}

fn spiked<C: Criterion<f64>>(criterion: C) -> Result<Filter<f64, C>> {
    let mut filter = Filter::new(3, 0.01, criterion)?;
    filter.set_taps(&[0.0, 1.0, 0.0]).map(|()| filter)
}

#[test]
fn a_resumed_criterion_gives_the_same_outputs() -> Result<()> {
    let symbols = Constellation::pam(4)?;
    resumes(spiked(Cme::new(Meef::new(9, 1.0, 0.5)?, 1.64)?)?, |filter, sample| filter.step(sample, ()))?;
    resumes(spiked(PdfMatching::new(&symbols, 9, 0.3)?)?, |filter, sample| filter.step(sample, ()))?;
    let filter = spiked(Correntropy::new(&symbols, Blind, Default::default())?)?;
    resumes(filter.clone(), |filter, sample| filter.step(sample, ()))?;
    resumes(AdaptiveCorrentropy::new(filter, Default::default())?, |equalizer, sample| equalizer.step(sample, ()))
}

/// Loads `saved`, and checks that it gives the outputs that were saved with it.
fn opens<Stream: Storable>(saved: &serde_json::Value, step: impl Fn(&mut Stream, f64) -> Result<f64>) -> Result<()> {
    let mut stream = serde_json::from_value(saved["state"].clone()).unwrap();
    for expected in saved["outputs"].as_array().unwrap() {
        assert!((step(&mut stream, 0.5)? - expected.as_f64().unwrap()).abs() < 1e-9);
    }
    Ok(())
}

#[test]
fn states_of_format_1_open_and_go_on() -> Result<()> {
    let saved: serde_json::Value = serde_json::from_str(include_str!("format-1.json")).unwrap();
    opens::<Filter<f64, Cme<f64, Meef<f64>>>>(&saved["meef-cme"], |filter, sample| filter.step(sample, ()))?;
    opens::<Filter<f64, PdfMatching<f64>>>(&saved["pdf-matching"], |filter, sample| filter.step(sample, ()))?;
    opens::<Filter<f64, MultiModulus>>(&saved["multi-modulus"], |filter, sample| filter.step(sample, ()))?;
    opens::<Filter<f64, RadiusDirected>>(&saved["radius-directed"], |filter, sample| filter.step(sample, ()))?;
    opens::<AdaptiveCorrentropy<f64, Blind>>(&saved["adaptive"], |equalizer, sample| equalizer.step(sample, ()))
}
