use crate::signals::{Stretch, extreme, samples, stretches, values};
use crate::{is_finite_or_refused, seeded};
use itl_bss::{Contrast, CorrentropyRotation, FastIcaConfig, Ica, Method, Model, PicardConfig, Signals, whiten};
use itl_core::{Bandwidth, Complex64, Result, Sample, Samples, Width};
use proptest::prelude::*;

pub const METHODS: [Method; 6] = [
    Method::Entropy,
    Method::FastIca(FastIcaConfig { contrast: Contrast::LogCosh, deflation: false }),
    Method::FastIca(FastIcaConfig { contrast: Contrast::Cube, deflation: true }),
    Method::Picard(PicardConfig { orthogonal: true, extended: true }),
    Method::Picard(PicardConfig { orthogonal: false, extended: false }),
    Method::Jade,
];

/// The two signals of `stretches`, cut to a multiple of `unit` samples.
fn joined(stretches: &[Stretch], unit: usize) -> [Vec<f64>; 2] {
    [0, 1].map(|which| {
        let mut signal = Vec::from_iter(stretches.iter().flat_map(|stretch| stretch.draw()[which].clone()));
        signal.truncate(signal.len() / unit * unit);
        signal
    })
}

/// All that a model reports, and all that it makes of `recording`.
pub fn uses<T: Sample>(model: &Model<T>, recording: &Signals<T>) -> [Result<Vec<f64>>; 4] {
    let restored = model.transform(recording).and_then(|sources| model.inverse_transform(&sources));
    [
        Ok(values(model.unmixing().iter().chain(model.mixing().iter()).chain(model.mean()).copied())),
        restored.map(|signals| values(signals.to_interleaved())),
        model.remove(recording, &[0]).map(|signals| values(signals.to_interleaved())),
        model.dependence(recording).map(|left| vec![left.correlation]),
    ]
}

fn is_sound<T: Sample>(signal: &[f64], channels: usize, fit: impl Fn(&Signals<T>) -> Result<Model<T>>) -> bool {
    let frames = samples::<T>(signal);
    let used =
        Signals::from_interleaved(&frames, channels).and_then(|recording| Ok(uses(&fit(&recording)?, &recording)));
    used.iter().flatten().all(is_finite_or_refused)
}

pub fn estimates(x: Samples, y: Samples, width: Width) -> Vec<(&'static str, Result<Vec<f64>>)> {
    use itl_core::*;
    let one = |outcome: Result<f64>| outcome.map(|value| vec![value]);
    let both = |outcome: Result<Divergence>| outcome.map(|found| vec![found.cauchy_schwarz, found.euclidean]);
    let shuffles = PermutationConfig { permutations: 2, seed: 1 };
    let mut all = vec![
        ("potential", one(information_potential(x, width))),
        ("cross potential", one(cross_information_potential(x, y, width))),
        ("quadratic entropy", one(quadratic_entropy(x, width))),
        ("Shannon entropy", one(shannon_entropy(x, width))),
        ("Renyi entropy", one(renyi_entropy(x, 0.5, width))),
        ("forces", information_forces(x, width)),
        ("density", density(x, y, width)),
        ("log density", log_density(x, y, width)),
        ("divergence", both(divergence(x, y, width))),
        ("mutual information", both(mutual_information(x, y, width, width))),
        ("permutation test", one(permutation_test(x, y, width, width, shuffles).map(|test| test.p_value))),
    ];
    for kernel in [Ok(width.into()), Kernel::laplacian(width.as_pairwise())].into_iter().flatten() {
        all.extend([
            ("correntropy", one(correntropy(x, y, kernel))),
            ("coefficient", one(correntropy_coefficient(x, y, kernel))),
            ("metric", one(correntropy_induced_metric(x, y, kernel))),
            ("function", correntropy_function(x, 1, kernel)),
            ("parametric", one(parametric_centred_correntropy(x, y, -2.0, 0.5, kernel))),
            ("independence", one(quick_independence_measure(x, y, kernel))),
        ]);
    }
    all
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_recording_gives_a_finite_model(stretches in stretches(400), channels in 1..5_usize) {
        let [signal, _] = joined(&stretches, 2 * channels);
        for method in METHODS {
            let ica = Ica { method, ..Default::default() };
            prop_assert!(is_sound::<f32>(&signal, channels, |recording| ica.fit(recording)), "{method:?} in f32");
            prop_assert!(is_sound::<f64>(&signal, channels, |recording| ica.fit(recording)), "{method:?} in f64");
            prop_assert!(is_sound::<Complex64>(&signal, channels, |recording| ica.fit(recording)), "complex {method:?}");
        }
        prop_assert!(is_sound::<f64>(&signal, channels, whiten), "whitening");
        prop_assert!(is_sound::<f32>(&signal, 2, |recording| CorrentropyRotation::default().fit(recording)), "rotation");
    }

    #[test]
    fn any_samples_give_finite_estimates(stretches in stretches(400), dimension in 1..5_usize, given in extreme()) {
        let [x, y] = joined(&stretches, dimension);
        let (single, weights) = (samples::<f32>(&x), Vec::from_iter(y[..y.len() / dimension].iter().map(|y| y.abs())));
        let (x, y) = (Samples::points(&x, dimension)?, Samples::points(&y, dimension)?);
        for x in [Ok(x), Samples::points(&single, dimension), x.weighted(&weights)].into_iter().flatten() {
            let rules = [Bandwidth::Robust, Bandwidth::Silverman, Bandwidth::CrossValidation].map(|rule| rule.select(x));
            for width in rules.into_iter().chain([Width::parzen(given)]).flatten() {
                for (name, outcome) in estimates(x, y, width) {
                    prop_assert!(is_finite_or_refused(&outcome), "{name} at {width:?}");
                }
            }
        }
    }
}
