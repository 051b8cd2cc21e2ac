//! The paper's statements, put to the test.

use super::experiments::{Findings, TRIALS, WHITENING_STEPS};
use super::rules::{KURTOSIS, LOG_COSH, NEGENTROPY, PRINTED_KURTOSIS, PRINTED_NEGENTROPY};
use crate::reproduce::report::{Claim, Verdict};

pub fn all(found: &Findings) -> Vec<Claim> {
    vec![
        separates_speech(found),
        beats_kurtosis(found),
        resists_impulses(found),
        natural_is_better(found),
        whitens(found),
    ]
}

fn separates_speech(found: &Findings) -> Claim {
    let level = |contender: usize| found.speech[contender].level();
    Claim {
        id: "LC1",
        statement: "Eqs. 11 and 14 separate two voices.",
        measured: [
            ("eq. 11", level(PRINTED_KURTOSIS)),
            ("eq. 14", level(PRINTED_NEGENTROPY)),
            ("kurtosis, running mean", level(KURTOSIS)),
            ("negentropy, running means", level(NEGENTROPY)),
        ]
        .into(),
        check: "Both printed rules reach a mean correlation of 0.95.",
        verdict: Verdict::holds_if(level(PRINTED_KURTOSIS).min(level(PRINTED_NEGENTROPY)) >= 0.95),
        documented: Verdict::DoesNotHold,
        remark: "As printed, both drive the voices towards the full mixture. With running means of the moments both separate.",
    }
}

fn beats_kurtosis(found: &Findings) -> Claim {
    let level = |contender: usize| found.speech[contender].level();
    let lead = |one, other| level(one) - level(other);
    Claim {
        id: "LC2",
        statement: "The negentropy rule recovers the voices better than the kurtosis rule.",
        measured: [
            ("lead as printed", lead(PRINTED_NEGENTROPY, PRINTED_KURTOSIS)),
            ("lead with running means", lead(NEGENTROPY, KURTOSIS)),
            ("lead of log cosh", lead(LOG_COSH, KURTOSIS)),
        ]
        .into(),
        check: "Eq. 14's mean correlation exceeds eq. 11's by 0.005.",
        verdict: Verdict::holds_if(lead(PRINTED_NEGENTROPY, PRINTED_KURTOSIS) >= 0.005),
        documented: Verdict::DoesNotHold,
        remark: "Voices are hardly skewed, so this negentropy is the kurtosis again. Negentropy by `log cosh` fails less often.",
    }
}

fn resists_impulses(found: &Findings) -> Claim {
    let diverged = |contender: usize| found.impulses[contender].diverged as f64;
    Claim {
        id: "LC3",
        statement: "The negentropy rule resists large impulses.",
        measured: [
            ("runs diverging, eq. 14", diverged(PRINTED_NEGENTROPY)),
            ("runs diverging, running means", diverged(NEGENTROPY)),
            ("runs diverging, log cosh", diverged(LOG_COSH)),
            ("correlation, log cosh", found.impulses[LOG_COSH].level()),
        ]
        .into(),
        check: "With impulses in 0.1% of the samples, eq. 14 separates in half the runs.",
        verdict: Verdict::holds_if(2 * found.impulses[PRINTED_NEGENTROPY].separated >= TRIALS),
        documented: Verdict::DoesNotHold,
        remark: "A seventh power magnifies impulses. The claim holds for negentropy by `log cosh`, whose slope is bounded.",
    }
}

fn natural_is_better(found: &Findings) -> Claim {
    let (stochastic, natural) = (found.stochastic_gradient.level(), found.natural_gradient.level());
    Claim {
        id: "LC4",
        statement: "The natural gradient improves on the stochastic gradient.",
        measured: [("eq. 3", stochastic), ("eq. 4", natural)].into(),
        check: "After one pass at a step of 1e-4, without whitening, eq. 4 has the higher mean correlation.",
        verdict: Verdict::holds_if(natural > stochastic),
        documented: Verdict::Holds,
        remark: "",
    }
}

fn whitens(found: &Findings) -> Claim {
    let is_white = found.whitening_errors.map(|error| error <= 0.2);
    Claim {
        id: "LC5",
        statement: "The rule of step 2 whitens the mixtures.",
        measured: WHITENING_STEPS
            .iter()
            .map(|step| format!("error at step {step:e}"))
            .zip(found.whitening_errors)
            .collect(),
        check: "Holds if the covariance ends within 0.2 of the identity at every step size; with change if at any.",
        verdict: Verdict::judge(!is_white.contains(&false), is_white.contains(&true)),
        documented: Verdict::HoldsWithChange,
        remark: "On speech it needs a step of 1e-5 or less. A larger one follows the loudness of each phrase.",
    }
}
