use super::curve::Curve;
use super::experiments::{ALL_FOUR, LARGE_STEPS, OTHER_PAIRING, PAIRS, PROPOSED, Results, Rival, SEGMENT};
use crate::reproduce::report::{Claim, Verdict};
use crate::statistics::decibels;

pub fn judge(results: &Results) -> Vec<Claim> {
    [mixing(results), transfer(results), pairs(results), theory(results)].into_iter().flatten().collect()
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

fn mixing(Results { plain, .. }: &Results) -> Vec<Claim> {
    let (steady, best) =
        (plain.combined.steady_db(SEGMENT), least(plain.members.iter().map(|member| member.steady_db(SEGMENT))));
    let behind = |(mark, combined): (usize, &f64)| combined / least(plain.members.iter().map(|member| member.0[mark]));
    let gap = Curve(plain.combined.0.iter().enumerate().map(behind).collect());
    let (worst_gap, start) = (decibels(gap.0.iter().copied().fold(0.0, f64::max)), plain.combined.time_to(-10.0));
    let (peaks, last_share) = (plain.shares.each_ref().map(Curve::peak_time), plain.shares[0].steady(SEGMENT));
    vec![
        Claim {
            id: "C1",
            statement: "MC-MCC settles at its best member's level",
            measured: [("MC-MCC (dB)", steady), ("best member (dB)", best)].into(),
            check: "Within 0.6 dB.",
            verdict: Verdict::holds_if(steady <= best + 0.6),
            documented: Verdict::Holds,
            remark: "",
        },
        Claim {
            id: "C2",
            statement: "MC-MCC keeps up with the best member at every moment",
            measured: [("worst gap (dB)", worst_gap), ("mean gap (dB)", gap.area()), ("samples to -10 dB", start)]
                .into(),
            check: "As stated, it is never 2 dB behind. With change, it is at most 2 dB behind on average, and reaches -10 dB in 60 samples.",
            verdict: Verdict::judge(worst_gap <= 2.0, gap.area() <= 2.0 && start <= 60.0),
            documented: Verdict::HoldsWithChange,
            remark: "Each hand-over lags.",
        },
        Claim {
            id: "C3",
            statement: "The shares move to the most accurate member",
            measured: [
                ("member 4 peaks at", peaks[3]),
                ("member 3 peaks at", peaks[2]),
                ("member 2 peaks at", peaks[1]),
                ("member 1's final share", last_share),
            ]
            .into(),
            check: "The shares peak in the order 4, 3, 2, 1, and member 1 ends with at least 0.85.",
            verdict: Verdict::holds_if(peaks.is_sorted_by(|slower, faster| slower > faster) && last_share >= 0.85),
            documented: Verdict::Holds,
            remark: "",
        },
    ]
}

fn transfer(Results { plain, improved, .. }: &Results) -> Vec<Claim> {
    let member = [plain, improved].map(|run| run.members[0].time_to(-20.0));
    let [early, late] = [-10.0, -25.0].map(|level| [plain, improved].map(|run| run.combined.time_to(level)));
    vec![
        Claim {
            id: "C4",
            statement: "Weight transfer greatly speeds up the members",
            measured: [("member 1 to -20 dB, without", member[0]), ("member 1 to -20 dB, with", member[1])].into(),
            check: "The slowest member needs at most half the samples.",
            verdict: Verdict::holds_if(member[0] >= 2.0 * member[1]),
            documented: Verdict::Holds,
            remark: "",
        },
        Claim {
            id: "C5",
            statement: "Weight transfer speeds up the combination",
            measured: [
                ("to -10 dB, without", early[0]),
                ("to -10 dB, with", early[1]),
                ("to -25 dB, without", late[0]),
                ("to -25 dB, with", late[1]),
            ]
            .into(),
            check: "It needs at most half the samples to -25 dB and, as stated, no more to -10 dB.",
            verdict: Verdict::judge(late[0] >= 2.0 * late[1] && early[1] <= early[0], late[0] >= 2.0 * late[1]),
            documented: Verdict::HoldsWithChange,
            remark: "Not in the first 10 dB.",
        },
    ]
}

fn pairs(results: &Results) -> Vec<Claim> {
    let time = |rival, level| results.mixture.of(rival).time_to(level);
    let fastest_pair = |level| least(PAIRS.map(|pair| time(pair, level)));
    let leads = |rival, level| 1.5 * time(rival, level) <= fastest_pair(level);
    let [own, slow, fast] = [PROPOSED, Rival::Mcc(11), Rival::Mcc(22)].map(|rival| results.steady(rival));
    let gaps = [0, 1, 2].map(|noise| own[noise] - slow[noise].min(fast[noise]));
    let best_older =
        [0, 1].map(|figure| least(PAIRS.into_iter().chain([Rival::Mixture]).map(|rival| results.areas(rival)[figure])));
    let areas = [
        ("two members", results.areas(PROPOSED)),
        ("best older filter", best_older),
        ("four members", results.areas(ALL_FOUR)),
    ];
    vec![
        Claim {
            id: "C6",
            statement: "Two-member IMC-MCC is fast and accurate in Gaussian, mixture and stable noise",
            measured: [
                ("samples to -10 dB", time(PROPOSED, -10.0)),
                ("gap, Gaussian (dB)", gaps[0]),
                ("gap, mixture (dB)", gaps[1]),
                ("gap, stable (dB)", gaps[2]),
            ]
            .into(),
            check: "It reaches -10 dB in 60 samples, and settles within 0.5 dB of its better member in each noise.",
            verdict: Verdict::holds_if(time(PROPOSED, -10.0) <= 60.0 && gaps.iter().all(|&gap| gap <= 0.5)),
            documented: Verdict::Holds,
            remark: "",
        },
        Claim {
            id: "C7",
            statement: "It converges faster than CS-MCC and CW-MCC",
            measured: [-10.0, -20.0]
                .into_iter()
                .flat_map(|level| {
                    let times = [
                        (PROPOSED.name(), time(PROPOSED, level)),
                        (OTHER_PAIRING.name(), time(OTHER_PAIRING, level)),
                        ("fastest older pair".into(), fastest_pair(level)),
                    ];
                    times.map(|(name, time)| (format!("{name}: samples to {level} dB"), time))
                })
                .collect(),
            check: "It is 1.5 times as fast as every such pair: as stated, to -10 dB and to -20 dB; with change, to -20 dB.",
            verdict: Verdict::judge(leads(PROPOSED, -10.0) && leads(PROPOSED, -20.0), leads(PROPOSED, -20.0)),
            documented: Verdict::HoldsWithChange,
            remark: "Only after the first 10 dB, with the transfer, and with the members 11 and 22.",
        },
        Claim {
            id: "C8",
            statement: "With two members it outperforms CS-MCC, CW-MCC and MMCC in general",
            measured: areas
                .iter()
                .flat_map(|(name, areas)| {
                    [0, 1].map(|figure| (format!("{name}, Figure {} (dB)", 5 + figure), areas[figure]))
                })
                .collect(),
            check: "The mean of its curve is below all of theirs, in both figures.",
            verdict: Verdict::holds_if((0..2).all(|figure| results.areas(PROPOSED)[figure] < best_older[figure])),
            documented: Verdict::DoesNotHold,
            remark: "With our reconstructed settings. With all four members it does.",
        },
    ]
}

fn theory(Results { large_steps, excess, .. }: &Results) -> Vec<Claim> {
    let pairs = excess.iter().flat_map(|member| {
        [
            (format!("{}: theory (dB)", member.name), member.predicted),
            (format!("{}: simulated (dB)", member.name), member.simulated),
        ]
    });
    vec![
        Claim {
            id: "C9",
            statement: "Steps inside the bound give convergence",
            measured: LARGE_STEPS
                .iter()
                .zip(large_steps)
                .map(|(step, &level)| (format!("step {step} (dB)"), level))
                .collect(),
            check: "The deviation ends below 0 dB: as stated, at each step inside the paper's bound of 2; with change, at 0.2, which is inside \
                    the variance's bound of 2/7.",
            verdict: Verdict::judge(large_steps.iter().all(|&level| level < 0.0), large_steps[0] < 0.0),
            documented: Verdict::HoldsWithChange,
            remark: "The paper bounds only the mean of the taps. Keep the step below `2 / ((taps + 2) input power)`.",
        },
        Claim {
            id: "C10",
            statement: "A member's excess error follows the theory of Chen et al. (2014)",
            measured: pairs.collect(),
            check: "Within 0.3 dB at steps up to 0.04.",
            verdict: Verdict::holds_if(
                excess
                    .iter()
                    .filter(|member| member.step_size <= 0.04)
                    .all(|member| (member.predicted - member.simulated).abs() <= 0.3),
            ),
            documented: Verdict::Holds,
            remark: "",
        },
    ]
}
