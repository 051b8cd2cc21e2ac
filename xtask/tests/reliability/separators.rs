//! The separators.

use crate::signals::{joined, samples, stretches, values};
use crate::{is_finite_or_refused, seeded};
use itl_bss::{
    Algorithm, Contrast, CorrentropyRotation, FastIcaConfig, Ica, Method, Model, PicardConfig, Separation, Separator,
    Signals, whiten,
};
use itl_core::{Complex64, Result, Sample};
use proptest::prelude::*;

pub const METHODS: [Method; 6] = [
    Method::Entropy,
    Method::FastIca(FastIcaConfig { contrast: Contrast::LogCosh, deflation: false }),
    Method::FastIca(FastIcaConfig { contrast: Contrast::Cube, deflation: true }),
    Method::Picard(PicardConfig { orthogonal: true, extended: true }),
    Method::Picard(PicardConfig { orthogonal: false, extended: false }),
    Method::Jade,
];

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

/// The same for a separation of either kind, with as much of a `reference` channel as the recording is long.
pub fn separation_uses(found: &Separation<f64>, recording: &Signals<f64>, reference: &[f64]) -> [Result<Vec<f64>>; 5] {
    let reference = Signals::from_interleaved(&reference[..recording.samples()], 1);
    let likeness = reference.and_then(|reference| found.likeness(recording, &reference));
    [
        Ok([found.patterns().as_slice(), &found.variance_shares()].concat()),
        found.transform(recording).map(|sources| sources.to_interleaved()),
        found.remove(recording, &[0]).map(|rest| rest.to_interleaved()),
        likeness.map(|likeness| likeness.correlations().as_slice().to_vec()),
        found.doubts(recording).map(|doubts| vec![doubts.len() as f64]),
    ]
}

fn is_sound<T: Sample>(signal: &[f64], channels: usize, fit: impl Fn(&Signals<T>) -> Result<Model<T>>) -> bool {
    let frames = samples::<T>(signal);
    let used =
        Signals::from_interleaved(&frames, channels).and_then(|recording| Ok(uses(&fit(&recording)?, &recording)));
    used.iter().flatten().all(is_finite_or_refused)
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
    fn any_recording_gives_a_finite_separation(stretches in stretches(1500), channels in 2..4_usize, is_room: bool) {
        let [frames, reference] = joined(&stretches, channels);
        // At the lowest rate, a few thousand samples are enough for the convolutive method.
        let recording = Signals::from_interleaved(&frames, channels).and_then(|recording| recording.with_rate(1000.0));
        let separator = Separator { algorithm: is_room.then_some(Algorithm::Convolutive), ..Default::default() };
        if let Ok(recording) = recording {
            let outcomes = separator.fit(&recording).map(|found| separation_uses(&found, &recording, &reference));
            prop_assert!(outcomes.iter().flatten().all(is_finite_or_refused));
            // Missing samples stay missing in the sources, but must not reach the model.
            let patterns = separator.fit(&recording.leaving_out_missing()).map(|found| found.patterns().as_slice().to_vec());
            prop_assert!(is_finite_or_refused(&patterns), "without the missing samples");
        }
    }
}
