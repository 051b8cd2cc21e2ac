//! Any setting and any signal give a finite result or an error.

use itl_sim::*;
use proptest::prelude::{ProptestConfig, Strategy, any, prop_oneof, proptest};
use proptest::{array::uniform4, collection::vec, sample::select, test_runner::RngSeed};

const EXTREMES: &[f64] = &[
    f64::NAN,
    f64::INFINITY,
    -f64::INFINITY,
    f64::MAX,
    1e300,
    1e100,
    1e12,
    1e-12,
    1e-300,
    5e-324,
    0.0,
    1.0,
    -1.0,
    2.0,
];

fn number() -> impl Strategy<Value = f64> {
    prop_oneof![select(EXTREMES), 0.0..1.0, -3.0..3.0]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![0..6usize, select(&[usize::MAX, usize::MAX / 2, 1 << 40][..])]
}

#[track_caller]
fn assert_finite<T: Sample>(samples: Result<impl AsRef<[T]>>) {
    let Ok(samples) = samples else { return };
    assert!(samples.as_ref().iter().all(|sample| sample.has_finite_parts()), "{:?}", samples.as_ref());
}

fn narrow(signal: &[f64]) -> Vec<Complex32> {
    signal.iter().zip(signal.iter().rev()).map(|(&re, &im)| Complex64::new(re, im).convert()).collect()
}

#[track_caller]
fn exercise(source: Result<impl Source>, signal: &[f64], snr_db: f64, rng: &mut TrialRng) {
    let Ok(mut source) = source else { return };
    assert!(source.power::<f64>() >= 0.0);
    assert_finite(source.draw::<f64>(40, rng));
    assert_finite(source.draw::<Complex32>(40, rng));
    let (mut real, mut complex) = (signal.to_vec(), narrow(signal));
    assert_finite(source.add_at_snr(&mut real, snr_db, rng).map(|_| real));
    source.add_to(&mut complex, rng);
    assert_finite(Ok(complex));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sources(settings in uniform4(number()), signal in vec(number(), 0..4), seed in any::<u64>()) {
        let ([first, second, third, fourth], rng) = (settings, &mut trial_rng(seed, 0));
        for form in [Form::S0, Form::S1] {
            let law = Stable::new(first, second, form);
            exercise(law.clone().and_then(|law| law.with_scale(third)?.with_location(fourth)), &signal, 0.0, rng);
            let mut noisy = signal.clone();
            assert_finite(law.and_then(|law| law.add_at_generalized_snr(&mut noisy, third, rng)).map(|_| noisy));
        }
        exercise(IsotropicStable::new(first, second), &signal, third, rng);
        exercise(Gaussian::new(first), &signal, second, rng);
        exercise(BernoulliGaussian::new(first, second, third), &signal, fourth, rng);
        exercise(GaussianMixture::new(&[(first, second), (third, fourth)]), &signal, 0.0, rng);
        exercise(MiddletonClassA::new(first, second, third), &signal, fourth, rng);
        let config = BurstyConfig { background_power: first, impulse_power: second, mean_burst: third, mean_gap: fourth };
        exercise(Bursty::new(config), &signal, 0.0, rng);
        exercise(Autoregressive::new(&signal).and_then(|process| process.with_power(first)), &signal, second, rng);
    }

    #[test]
    fn channels(taps in vec(number(), 0..3), signal in vec(number(), 0..9), settings in uniform4(number())) {
        let ([first, second, ..], rng) = (settings, &mut trial_rng(1, 0));
        assert_finite(Channel::fir(&taps).map(|mut channel| channel.apply(&signal)));
        let channel = || Channel::fir(&narrow(&taps));
        for channel in [
            channel().and_then(|channel| channel.with_fading(first, second, rng)),
            channel().and_then(|channel| channel.with_carrier_offset(first)?.with_phase_noise(second, rng)),
            channel().and_then(|channel| channel.with_iq_imbalance(first, second)),
        ] {
            assert_finite(channel.map(|mut channel| channel.apply(&narrow(&signal))));
        }
    }

    #[test]
    fn signals_and_mixtures(sizes in uniform4(size()), settings in uniform4(number()), signal in vec(number(), 0..4)) {
        let ([first, second, third, _], rng) = (settings, &mut trial_rng(1, 0));
        let [count, samples_per_symbol, spread, margin] = sizes;
        assert_finite(lfm::<f32>(count, first, second, third));
        assert_finite(speech_like::<f32>(count, rng));
        assert_finite(Gaussian::default().draw::<f32>(count, rng));
        assert_finite(Pulse::root_raised_cosine(first).and_then(|pulse| pulse.shape(&signal, count, spread)));
        assert_finite(paths::multipath::<f32>(&signal, rng));
        assert_finite(paths::echo::<f64>(count, rng));
        assert_finite(paths::rays::<f64>(paths::RaysConfig { rays: count, spread, margin, roll_off: first, samples_per_symbol }, rng));
        let mut copies = [signal.clone(), signal.clone()];
        assert_finite(standardize(&mut copies[0]).map(|()| &copies[0]));
        assert_finite(mixing::add_outliers(&mut copies, first, second, rng).map(|_| copies.concat()));
        let matrix = mixing::with_condition::<f64>(count, first, rng);
        assert_finite(matrix.and_then(|matrix| mixing::mix(&matrix, &[&signal, &signal])).map(|mixtures| mixtures.concat()));
    }
}

#[test]
fn an_error_names_the_setting_and_its_range() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    let errors = [
        (Stable::new(2.5, 0.0, Form::S0).err(), "alpha is 2.5, but must be above 0 and at most 2"),
        (Stable::new(1.0, f64::NAN, Form::S1).err(), "beta is NaN, but must be from -1.0 to 1.0"),
        (BernoulliGaussian::new(1.0, 2.0, 1.0).err(), "probability is 2.0, but must be from 0.0 to 1.0"),
        (Gaussian::new(-1.0).err(), "power is -1.0, but must be from 0.0 to 1e100"),
        (GaussianMixture::new(&[]).err(), "the sum of the weights is 0.0, but must be above 0"),
        (Density::bach_jordan('s').err(), "the density is 's', but must be from 'a' to 'r'"),
        (Autoregressive::new(&[0.5, 0.6]).err(), "every pole inside the unit circle"),
        (Channel::<f32>::fir(&[]).err(), "the number of taps is 0, but must be from 1 to 1048576"),
        (Channel::fir(&[1.0])?.with_change(9, &[2.0])?.with_change(9, &[3.0]).err(), "must be after 9"),
        (Stable::symmetric(1.5, 1.0)?.add_at_snr(&mut [1.0], 10.0, rng).err(), "add_at_generalized_snr"),
        (Gaussian::default().add_at_snr(&mut [0.0], 10.0, rng).err(), "the signal's power is 0.0"),
        (standardize(&mut [0.83; 3]).err(), "the signal has no spread"),
    ];
    for (error, expected) in errors {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn a_missing_sample_counts_as_zero() -> Result<()> {
    assert_eq!(Channel::fir(&[1.0, 2.0])?.apply(&[1.0, f64::NAN, 5.0, f64::INFINITY]), [1.0, 2.0, 5.0, 10.0]);
    Ok(())
}
