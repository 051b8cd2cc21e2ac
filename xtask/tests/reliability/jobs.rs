//! The calls that take whole signals, and the streams that are not saved.

use crate::signals::{joined, samples, stretches, values};
use crate::{is_finite_or_refused, seeded};
use itl_combination::{CancelConfig, CancelMethod, cancel};
use itl_core::{Complex32, Keying};
use itl_equalizers::{Demapper, Noise, score};
use proptest::{prelude::*, sample::select};

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_signals_are_cancelled_or_refused(
        stretches in stretches(1500),
        method in select(&CancelMethod::ALL[..]),
        references in 1..3_usize,
        rate in select(&[None, Some(250.0), Some(8000.0)][..]),
    ) {
        let [reference, primary] = joined(&stretches, references).map(|signal| samples::<f32>(&signal));
        let taps = (method != CancelMethod::Auto).then_some(8);
        let textbook = CancelConfig { method, rate, taps, ..Default::default() };
        for config in [textbook, CancelConfig { rate, ..Default::default() }, CancelConfig { suppress: true, rate, ..Default::default() }] {
            let outcome = cancel(&reference, references, &primary[..primary.len() / references], &config);
            let all = outcome.map(|(output, report)| [values(output), values(report.taps), vec![report.reduction_db]].concat());
            prop_assert!(is_finite_or_refused(&all), "{config:?}");
        }
    }

    #[test]
    fn any_symbols_give_finite_bits_and_scores(
        stretches in stretches(300),
        name in select(&["bpsk", "pi4-dqpsk", "qam16", "apsk32"][..]),
    ) {
        let (constellation, keying) = Keying::parse(name)?;
        let [symbols, others] = joined(&stretches, 2).map(|signal| samples::<Complex32>(&signal));
        let noise = Vec::from_iter(others.iter().map(|other| Noise { density: other.re.abs(), impulses: other.im.abs() }));
        let mut llrs = Vec::new();
        let demapped = Demapper::new(constellation.clone(), keying, 1)?.llrs(&symbols, &noise, &mut llrs);
        prop_assert!(is_finite_or_refused(&demapped.map(|()| values(llrs))), "log-likelihood ratios");
        let scored = score(&constellation, &others, &symbols);
        prop_assert!(is_finite_or_refused(&scored.map(|score| vec![score.symbol_error_rate(), score.bit_error_rate()])));
    }
}
