//! Narrower vector instructions give the same results, within tolerance.

use crate::catalogue::STREAMS;
use crate::estimators::{estimates, estimates_with_no_width};
use crate::separators::METHODS;
use crate::signals::Stretch;
use itl_bss::{Ica, Signals};
use itl_core::dsp::simd::{InstructionSet, limit};
use itl_core::{Result, Samples, Width};
use itl_sim::{Channel, Density, Gaussian, Source, mixing, trial_rng};

/// The name of each result, how far it may be off in units of its root mean square, and its values.
fn results() -> Result<Vec<(String, f64, Vec<f64>)>> {
    let (mut all, rng, [first, second]) = (Vec::new(), &mut trial_rng(1, 0), Stretch::ordinary(3000).draw());
    // On a perfect channel, rounding alone would decide a blind equalizer's delay.
    let mut first = Channel::fir(&[1.0, 0.0, 0.3])?.apply(&first);
    Gaussian::new(1e-3)?.add_to(&mut first, rng);
    for (name, make) in STREAMS {
        // A sign turns rounding into a whole step.
        all.push((name.to_string(), if *name == "sign-error" { 0.05 } else { 1e-3 }, make()?.feed(&first, &second)?));
    }
    let sources: Result<Vec<Vec<f64>>> = (0..3).map(|_| { Density::LAPLACE }.draw(3000, rng)).collect();
    let channels = mixing::mix(&mixing::random(3, rng)?, &sources?)?;
    for method in METHODS {
        let model = Ica { method, ..Default::default() }.fit(&Signals::from_channels(&channels)?)?;
        all.push((format!("{method:?}"), 1e-2, model.mixing().as_slice().to_vec()));
    }
    for dimension in 1..=4 {
        let (x, y) = (Samples::points(&channels[0], dimension)?, Samples::points(&channels[1], dimension)?);
        for (name, values) in estimates(x, y, Width::parzen(0.5)?) {
            all.push((format!("{name} in {dimension}-D"), 1e-9, values?));
        }
        // Rounding may change which neighbour is nearest, and a sample's count with it.
        for (name, values) in estimates_with_no_width(x, y) {
            all.push((format!("{name} with no width in {dimension}-D"), 1e-3, values?));
        }
    }
    Ok(all)
}

#[test]
fn every_instruction_set_gives_the_same_results() -> Result<()> {
    let widest = results()?;
    for instructions in [InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512] {
        limit(instructions);
        for ((name, tolerance, found), (.., expected)) in results()?.into_iter().zip(&widest) {
            let gap: f64 = found.iter().zip(expected).map(|(found, expected)| (found - expected).powi(2)).sum();
            let size: f64 = expected.iter().map(|value| value * value).sum();
            let is_near = gap.sqrt() <= tolerance * size.sqrt() && found.len() == expected.len();
            assert!(is_near, "{name} on {instructions:?}: {}", (gap / size).sqrt());
        }
    }
    Ok(())
}
