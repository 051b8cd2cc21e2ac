//! The equalizer for a chosen criterion.

use crate::rig::{Link, Run, composed, default, qam};
use itl_equalizers::criteria::{Cma, Lms, Meef};
use itl_equalizers::{Complex32, Complex64, Constellation, Equalize, Equalizer, EqualizerConfig, Error, Update};
use itl_sim::paths;

const RECURSIVE: Update = Update::Recursive { forgetting: 0.999, regularization: None };

fn short() -> EqualizerConfig {
    EqualizerConfig { taps: 11, ..Default::default() }
}

#[test]
fn cma_takes_its_modulus_from_the_constellation_and_follows_the_carrier() {
    for constellation in [qam(4), qam(16), qam(16).with_power(10.0).unwrap()] {
        let link = Link::<Complex32>::new(&constellation, 12_000).with_offset(1e-3);
        let mut equalizer = composed(&link, Cma::new(&constellation), short(), 0);
        let symbols = link.assert_opens(&mut equalizer, 0.11);
        assert!(link.score(&symbols).symbol_error_rate() < 3e-3);
    }
}

#[test]
fn every_update_trains_and_goes_on_by_decisions() {
    let link = Link::<Complex32>::oversampled(&qam(16), 2, 6000).with_offset(1e-3);
    for update in
        [Update::Gradient, Update::NORMALIZED, Update::Projection { order: 2, regularization: None }, RECURSIVE]
    {
        link.assert_opens(&mut composed(&link, Lms, EqualizerConfig { update, ..Default::default() }, 300), 0.07);
    }
}

#[test]
fn blocks_converge_as_single_updates_do() {
    let link = Link::<Complex32>::oversampled(&qam(16).with_power(10.0).unwrap(), 2, 6000).with_offset(5e-4);
    for update in [Update::Gradient, Update::NORMALIZED] {
        // A tap on DC, which this link does not need, keeps the updates sample by sample.
        let [blocks, single] = [false, true].map(|remove_dc| {
            let config = EqualizerConfig { remove_dc, update, ..Default::default() };
            let symbols = composed(&link, Lms, config, 300).run(&link.received);
            [2000, 6000].map(|end| link.score(&symbols[..end]).evm)
        });
        let are_alike = blocks.iter().zip(single).all(|(blocks, single)| (blocks / single - 1.0).abs() < 0.03);
        assert!(are_alike, "{update:?}: {blocks:?} {single:?}");
    }
}

#[test]
fn a_large_step_and_a_small_one_take_turns_without_a_glitch() {
    let link = Link::<Complex32>::oversampled(&qam(16).with_power(10.0).unwrap(), 2, 4000);
    let mut equalizer = composed(&link, Lms, Default::default(), 300);
    let mut symbols = equalizer.run(&link.received[..5000]);
    for (samples, share) in link.received[5000..].chunks(211).zip([0.4, 0.1].into_iter().cycle()) {
        let taps = equalizer.taps();
        equalizer.set_step_size(share / 310.0).unwrap();
        assert_eq!(equalizer.taps(), taps);
        symbols.extend(equalizer.run(samples));
    }
    assert!(link.score(&symbols).symbol_errors == 0 && link.score(&symbols).evm < 0.06);
}

#[test]
fn a_loud_constant_input_does_not_throw_blocks_off() {
    // All of its power lies in one direction, along which a block's updates add up.
    let link = Link::<Complex32>::new(&qam(4), 3000);
    let mut all: [Box<dyn Equalize<_>>; 3] = [
        Box::new(composed(&link, Cma::new(&qam(4)), Default::default(), 0)),
        Box::new(composed(
            &link,
            Lms,
            EqualizerConfig { update: Update::NORMALIZED, step_size: Some(0.3), ..short() },
            300,
        )),
        Box::new(composed(&link, Lms, Default::default(), 300)),
    ];
    for equalizer in &mut all {
        equalizer.run(&link.received);
        let symbols = equalizer.run(&[Complex32::new(1.4, 0.4); 2000]);
        assert!(symbols[1000..].iter().all(|symbol| (symbol.norm() - 1.0).abs() < 0.01), "{}", symbols[1999]);
    }
}

#[test]
fn decisions_withstand_impulses() {
    let link = Link::<Complex32>::new(&qam(16), 8000);
    let mut equalizer = composed(&link, Lms, short(), 300);
    equalizer.run(&link.clone().with_impulses().received);
    equalizer.freeze();
    link.assert_opens(&mut equalizer, 0.05);
}

#[test]
fn a_windowed_criterion_runs_with_feedback() {
    let pam = Constellation::pam(4).unwrap().with_power(5.0).unwrap();
    let link = Link::<f64>::through(&pam, &paths::CH2.map(Complex64::from), 1, 8000);
    let config = EqualizerConfig { step_size: Some(0.02), feedback_taps: 2, ..short() };
    link.assert_opens(&mut composed(&link, Meef::new(20, 1.0, 0.5).unwrap(), config, 4000), 0.06);
}

#[test]
fn taps_carry_over_from_the_default_at_any_gain() {
    let link = Link::<Complex32>::new(&qam(16), 3000).map(|_, sample| sample * 5000.0);
    let mut first = default(&link, Default::default(), 0);
    first.run(&link.received);
    let mut taps = first.taps();
    assert!(taps.offset.norm() < 0.01);
    taps.offset = Complex32::ZERO;

    let mut second = composed(&link, Lms, Default::default(), 0);
    second.set_taps(&taps).unwrap();
    second.freeze();
    let symbols = second.run(&link.received[..1100]);
    assert_eq!(itl_equalizers::score(&qam(16), &link.sent, &symbols[40..]).unwrap().symbol_errors, 0);
    taps.forward.pop();
    assert!(second.set_taps(&taps).is_err());
}

#[test]
fn a_step_far_too_large_is_an_error_with_its_sample() {
    let link = Link::<Complex32>::new(&qam(16), 3000);
    let config = EqualizerConfig { step_size: Some(10.0), ..short() };
    let mut both: [Box<dyn Equalize<_>>; 2] =
        [Box::new(composed(&link, Cma::new(&qam(16)), config, 0)), Box::new(composed(&link, Lms, config, 3000))];
    for equalizer in &mut both {
        let mut symbols = Vec::new();
        assert!(matches!(equalizer.process(&link.received, &mut symbols), Err(Error::Diverged { sample: 64..1000 })));
        assert!(symbols.iter().all(|symbol| symbol.is_finite()));
    }
}

#[test]
fn rls_sits_out_silence_and_then_converges() {
    let link = Link::<Complex32>::new(&qam(4), 3000);
    let update = Update::Recursive { forgetting: 0.9, regularization: None };
    let mut equalizer = composed(&link, Lms, EqualizerConfig { update, taps: 7, ..short() }, 300);
    assert!(equalizer.run(&[Complex32::ZERO; 8000]).iter().all(|symbol| *symbol == Complex32::ZERO));
    link.assert_opens(&mut equalizer, 0.07);
}

#[test]
fn a_blind_criterion_refuses_training() {
    let mut equalizer = Equalizer::new(qam(4), Cma::new(&qam(4)), short()).unwrap();
    assert!(equalizer.train(&[Complex32::ONE; 100]).unwrap_err().to_string().contains("blind"));
}
