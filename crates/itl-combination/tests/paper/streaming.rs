use itl_combination::*;
use itl_sim::{BernoulliGaussian, Channel, Gaussian, Source, trial_rng};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PATH: [Complex32; 3] = [Complex32::new(1.0, 0.0), Complex32::new(0.3, 0.4), Complex32::new(0.0, -0.2)];

/// The four least-squares filters, then the five robust ones.
fn singles() -> Vec<Filter<Complex32, Cost>> {
    let all = [
        single::lms(3, 0.01),
        single::nlms(3, 0.05),
        single::affine_projection(3, 0.02, 2),
        single::rls(3, 0.995),
        single::sign_error(3, 0.001),
        single::mcc(3, 0.01, 1.0),
        single::generalized_mcc(3, 0.01, 1.0, 1.5),
        single::mixture_mcc(3, 0.01, &[(0.5, 1.0), (0.5, 2.0)]),
        single::recursive_mcc(3, 0.995, 1.0),
    ];
    all.map(Result::unwrap).into()
}

fn all_combined() -> Combination<Complex32> {
    Combination::new(singles(), CombinationConfig { transfer: Some(Transfer::default()), ..Default::default() })
        .unwrap()
}

fn signals(impulse_rate: f64) -> Result<[Vec<Complex32>; 2]> {
    let mut rng = trial_rng(3, 0);
    let input = Gaussian::new(1.0)?.draw(6000, &mut rng)?;
    let mut desired = Channel::fir(&PATH)?.apply(&input);
    BernoulliGaussian::new(1e-4, impulse_rate, 1e4)?.add_to(&mut desired, &mut rng);
    Ok([input, desired])
}

fn misalignment_db(taps: &[Complex32]) -> f32 {
    10.0 * taps.iter().zip(PATH).map(|(tap, truth)| (tap - truth).norm_sqr()).sum::<f32>().log10()
}

#[test]
fn every_filter_finds_a_complex_path_and_the_robust_ones_do_so_under_impulses() -> Result<()> {
    for impulse_rate in [0.0, 0.02] {
        let [input, desired] = signals(impulse_rate)?;
        for (index, mut filter) in singles().into_iter().enumerate() {
            filter.process(&input, &desired, &mut [Complex32::ZERO; 6000])?;
            assert_eq!(misalignment_db(&filter.taps()) < -35.0, impulse_rate == 0.0 || index >= 4, "filter {index}");
        }
        let mut combination = all_combined();
        combination.process(&input, &desired, &mut [Complex32::ZERO; 6000])?;
        assert!(misalignment_db(&combination.taps()) < -30.0);
    }
    Ok(())
}

#[test]
fn cutting_the_stream_changes_nothing_and_missing_samples_do_no_harm() -> Result<()> {
    let [mut input, mut desired] = signals(0.0)?;
    (input[5980].re, desired[5990].im) = (f32::NAN, f32::INFINITY);
    let (mut combination, mut outputs) = (all_combined(), [Complex32::ZERO; 6000]);
    combination.process(&input, &desired, &mut outputs)?;
    assert!(misalignment_db(&combination.taps()) < -35.0);
    combination.reset();
    (0..6000).for_each(|n| assert_eq!(combination.step(input[n], desired[n]), Ok(outputs[n])));
    Ok(())
}

#[test]
fn members_that_share_a_pass_learn_as_they_do_alone() -> Result<()> {
    let [input, desired] = signals(0.02)?.map(|signal| signal.iter().map(|sample| sample.re).collect::<Vec<f32>>());
    let mut members = vec![single::nlms(150, 0.5)?, single::mcc(150, 0.002, 1.0)?, single::lms(150, 0.001)?];
    let mut combination = Combination::new(members.clone(), Default::default())?;
    combination.process(&input, &desired, &mut [0.0; 6000])?;
    for (member, combined) in members.iter_mut().zip(combination.member_taps()) {
        member.process(&input, &desired, &mut [0.0; 6000])?;
        assert!(member.taps().iter().zip(combined).all(|(alone, combined)| (alone - combined).abs() < 1e-4));
    }
    Ok(())
}

#[test]
fn a_frozen_combination_stays_as_it_is() -> Result<()> {
    let ([input, desired], mut combination) = (signals(0.0)?, all_combined());
    combination.process(&input[..50], &desired[..50], &mut [Complex32::ZERO; 50])?;
    let before = (combination.taps(), combination.mixing_weights());
    combination.freeze();
    combination.process(&input, &desired, &mut [Complex32::ZERO; 6000])?;
    assert_eq!((combination.taps(), combination.mixing_weights()), before);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_resumed_combination_gives_the_same_outputs() -> Result<()> {
    let ([input, desired], mut combination) = (signals(0.02)?, all_combined());
    combination.process(&input, &desired, &mut [Complex32::ZERO; 6000])?;
    let mut resumed: Combination<Complex32> =
        serde_json::from_str(&serde_json::to_string(&combination).unwrap()).unwrap();
    (0..6000).for_each(|n| assert_eq!(resumed.step(input[n], desired[n]), combination.step(input[n], desired[n])));
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn states_saved_in_format_one_open() -> Result<()> {
    let mut filter: Filter<Complex32, Cost> = serde_json::from_str(include_str!("filter-format-1.json")).unwrap();
    let mut combination: Combination<Complex32> =
        serde_json::from_str(include_str!("combination-format-1.json")).unwrap();
    // Both were saved after the first half of these signals.
    let [input, desired] = signals(0.0)?;
    for n in 3000..3100 {
        assert!((filter.step(input[n], desired[n])? - desired[n]).norm() < 0.05);
        assert!((combination.step(input[n], desired[n])? - desired[n]).norm() < 0.05);
    }
    Ok(())
}

#[test]
fn streaming_does_not_allocate() -> Result<()> {
    let ([input, desired], mut combination, mut filters) = (signals(0.02)?, all_combined(), singles());
    let mut outputs = [Complex32::ZERO; 6000];
    let counted = allocation_counter::measure(|| {
        combination.process(&input, &desired, &mut outputs).unwrap();
        for filter in &mut filters {
            filter.process(&input, &desired, &mut outputs).and(filter.step(input[0], desired[0])).unwrap();
        }
    });
    assert_eq!(counted.count_total, 0);
    Ok(())
}

#[test]
fn wrong_members_are_refused() -> Result<()> {
    let message = |members| Combination::<Complex32>::new(members, Default::default()).unwrap_err().to_string();
    assert_eq!(message(vec![]), "the number of members is 0, but must be from 2 to 256");
    assert!(message(vec![single::lms(3, 0.1)?, single::lms(4, 0.1)?]).ends_with("an FIR of 3 taps, as the first is"));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_input_gives_finite_results_or_an_error(pairs in prop::collection::vec([prop::num::f32::ANY; 2], 0..60)) {
        let mut combination = all_combined();
        for [input, target] in pairs {
            prop_assert!(combination.step(input.into(), target.into()).map_or(true, Complex32::is_finite));
            prop_assert!(combination.taps().iter().all(|tap| tap.is_finite()));
        }
    }
}
