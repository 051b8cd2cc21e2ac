use super::experiment::{BEST, HALVED, Method, PRINTED, RULES, Results, Rule, STARTS, SWEEP, SYMBOLS, WIDE};
use crate::reproduce::report::{Claim, Verdict};

/// Named numbers, and whether they bear a claim out.
type Evidence = (Vec<(String, f64)>, bool);

/// A claim that is tested with the kernel sizes as printed, and then halved.
fn at_both_scales(
    id: &'static str,
    statement: &'static str,
    check: &'static str,
    test: impl Fn(f64) -> Evidence,
) -> Claim {
    let ((printed, as_stated), (halved, with_change)) = (test(PRINTED), test(HALVED));
    Claim {
        id,
        statement,
        measured: printed.into_iter().chain(halved).collect(),
        check,
        verdict: Verdict::judge(as_stated, with_change),
        documented: Verdict::HoldsWithChange,
        remark: "Only with every kernel size halved.",
    }
}

fn span(values: &[(String, f64)]) -> (f64, f64) {
    values
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &(_, value)| (least.min(value), most.max(value)))
}

pub fn judge(results: &Results) -> Vec<Claim> {
    let end = |method: Method| (format!("{} (dB)", method.name()), results.of(method).end());
    let adaptive = |start: f64| results.of(Method::trained(Rule::Adaptive, start));
    let final_size =
        |start: f64| (format!("final size from {start}"), adaptive(start).last(|reading| reading.bandwidth));
    let sweep = SWEEP.map(|size| end(Method::trained(Rule::Fixed, size)));
    let (trained, blind) =
        (end(Method::trained(Rule::Fixed, BEST * HALVED)), Method::all_blind().map(end).collect::<Vec<_>>());
    vec![
        at_both_scales(
            "C1",
            "The kernel size tends to about 2.4 from any start between 2 and 6",
            "From all five starts it ends within 30% of the best size.",
            |scale| {
                let sizes = STARTS.map(|start| final_size(start * scale));
                let is_near = sizes.iter().all(|(_, size)| (size / (BEST * scale) - 1.0).abs() <= 0.3);
                (sizes.into(), is_near)
            },
        ),
        at_both_scales(
            "C2",
            "From the best size the three rules agree",
            "They end within 1.5 dB of each other.",
            |scale| {
                let ends = RULES.map(|rule| end(Method::trained(rule, BEST * scale)));
                let (least, most) = span(&ends);
                (ends.into(), most - least <= 1.5)
            },
        ),
        at_both_scales(
            "C3",
            "From 4.4 the adaptive rule is at least twice as fast",
            "It reaches the final error of the better of the other two within half the 10000 symbols.",
            |scale| {
                let others = [Rule::Fixed, Rule::Switched].map(|rule| end(Method::trained(rule, WIDE * scale)));
                let time = adaptive(WIDE * scale).time_to(span(&others).0).min(SYMBOLS as f64);
                let timed = (format!("Adaptive {}: symbols to that error", WIDE * scale), time);
                (others.into_iter().chain([timed]).collect(), 2.0 * time <= SYMBOLS as f64)
            },
        ),
        at_both_scales(
            "C4",
            "A small start undershoots, then rises",
            "From the smallest start the size dips by 5% or more, and ends above that start.",
            |scale| {
                let start = STARTS[0] * scale;
                let least =
                    adaptive(start).curve(|reading| reading.bandwidth).fold(start, |least, (_, size)| least.min(size));
                let last = final_size(start);
                let is_so = least <= 0.95 * start && last.1 > start;
                (vec![(format!("least size from {start}"), least), last], is_so)
            },
        ),
        at_both_scales(
            "C5",
            "Correntropy withstands impulses, where LMS does not",
            "At the best fixed size it ends below -10 dB, where the eye is open, and LMS above.",
            |scale| {
                let (fixed, lms) = (end(Method::trained(Rule::Fixed, BEST * scale)), end(Method::Lms));
                let is_so = fixed.1 < -10.0 && lms.1 > -10.0;
                ((scale == PRINTED).then_some(lms).into_iter().chain([fixed]).collect(), is_so)
            },
        ),
        Claim {
            id: "C6",
            statement: "The fixed rule is sensitive to its kernel size",
            verdict: Verdict::holds_if(span(&sweep).1 - span(&sweep).0 > 6.0),
            measured: sweep.into(),
            check: "Over sizes from 0.8 to 4.4 the final error varies by more than 6 dB.",
            documented: Verdict::Holds,
            remark: "",
        },
        Claim {
            id: "C7",
            statement: "The results carry over to blind equalization",
            verdict: Verdict::holds_if(span(&blind).0 < trained.1 + 3.0),
            measured: blind.into_iter().chain([trained]).collect(),
            check: "Without the symbols, some rule at the best size, printed or halved, ends within 3 dB of the trained one.",
            documented: Verdict::DoesNotHold,
            remark: "The paper does not claim this, but the criterion comes from blind equalization, so a reader may assume it.",
        },
    ]
}
