//! The paper's statements, put to the test.

use super::experiments::{Findings, Ratios, USUAL};
use crate::reproduce::report::{Claim, Measured, Verdict};
use crate::statistics::{mean, median, quantile};

pub fn all(found: &Findings) -> Vec<Claim> {
    let [clean, noisiest] = [0, 2].map(|noise| &found.with_uniform[noise][..]);
    vec![
        least_near_zero(found),
        one_minimum(found),
        single_run(found),
        width_hardly_matters(found),
        longer_is_better(clean),
        beats_fpica(clean[USUAL]),
        ahead_in_noise(clean[USUAL], found.close_call),
        level_in_strong_noise(noisiest),
        same_with_chirp(found),
        like_kurtosis(found),
    ]
}

fn span(values: impl Iterator<Item = f64> + Clone) -> f64 {
    quantile(values.clone(), 1.0) - quantile(values, 0.0)
}

fn rivals(ratios: Ratios) -> Measured {
    [("correntropy (dB)", ratios.correntropy), ("FPICA (dB)", ratios.fpica), ("FastICA, tanh (dB)", ratios.tanh)].into()
}

/// Holds if correntropy leads both kinds of FastICA, and with change if it leads FPICA by more than `margin`.
fn lead(ratios: Ratios, margin: f64) -> Verdict {
    let leads_fpica = ratios.correntropy > ratios.fpica + margin;
    Verdict::judge(leads_fpica && ratios.correntropy > ratios.tanh, leads_fpica)
}

fn least_near_zero(found: &Findings) -> Claim {
    let distance = |costs: &Vec<f64>| {
        let least = (-45..).zip(costs).min_by(|one, other| one.1.total_cmp(other.1));
        least.map_or(f64::NAN, |(degrees, _)| f64::from(degrees).abs().to_radians())
    };
    let [typical, worst] = [0.5, 0.95].map(|share| quantile(found.costs.iter().map(distance), share));
    Claim {
        id: "CT1",
        statement: "The cost is least near angle zero.",
        measured: [("median distance (rad)", typical), ("95th percentile (rad)", worst)].into(),
        check: "The minimum is within 0.15 rad of zero in 95% of the trials.",
        verdict: Verdict::holds_if(worst <= 0.15),
        documented: Verdict::Holds,
        remark: "",
    }
}

fn one_minimum(found: &Findings) -> Claim {
    let has_one_minimum = |costs: &Vec<f64>| {
        let cost = |at: usize| costs[at % costs.len()];
        (1..=costs.len()).filter(|&at| cost(at) < cost(at - 1) && cost(at) < cost(at + 1)).count() == 1
    };
    let share = mean(found.costs.iter().map(|costs| f64::from(has_one_minimum(costs))));
    Claim {
        id: "CT2",
        statement: "The cost has one minimum, so the descent cannot be trapped.",
        measured: [("share of trials with one minimum", share)].into(),
        check: "Holds if every trial has one minimum in a quarter turn; with change if two in three do.",
        verdict: Verdict::judge(share == 1.0, share >= 2.0 / 3.0),
        documented: Verdict::HoldsWithChange,
        remark: "Usually, not always.",
    }
}

fn single_run(found: &Findings) -> Claim {
    let runs = || found.single_runs.iter().copied();
    let (low, middle, high) = (quantile(runs(), 0.05), median(runs()), quantile(runs(), 0.95));
    Claim {
        id: "CT3",
        statement: "One run on 1000 samples gives an SIR of 23.5 dB.",
        measured: [("5th percentile (dB)", low), ("median (dB)", middle), ("95th percentile (dB)", high)].into(),
        check: "The median run reaches 23.5 dB.",
        verdict: Verdict::holds_if(middle >= 23.5),
        documented: Verdict::Holds,
        remark: "The paper's run is a poor one: most do better.",
    }
}

fn width_hardly_matters(found: &Findings) -> Claim {
    let widest_span = |widths: std::ops::Range<usize>| {
        quantile(found.by_width.iter().map(|ratios| span(ratios[widths.clone()].iter().copied())), 1.0)
    };
    let (all, middle) = (widest_span(0..7), widest_span(2..6));
    Claim {
        id: "CT4",
        statement: "The kernel width hardly matters, with noise or without.",
        measured: [("span from 0.1 to 3 (dB)", all), ("span from 0.5 to 2 (dB)", middle)].into(),
        check: "Holds if the SIR spans at most 3 dB over all widths; with change if it does from 0.5 to 2.",
        verdict: Verdict::judge(all <= 3.0, middle <= 3.0),
        documented: Verdict::HoldsWithChange,
        remark: "For widths from 0.5 to 2. Silverman's rule, which the paper suggests, gives 0.27.",
    }
}

fn longer_is_better(clean: &[Ratios]) -> Claim {
    let least_rise = quantile(clean.windows(2).map(|pair| pair[1].correntropy - pair[0].correntropy), 0.0);
    let (shortest, longest) = (clean[0].correntropy, clean[clean.len() - 1].correntropy);
    Claim {
        id: "CT5",
        statement: "Without noise, the SIR grows with the data length.",
        measured: [("100 samples (dB)", shortest), ("2000 samples (dB)", longest), ("least rise (dB)", least_rise)]
            .into(),
        check: "Each length does better than the one before.",
        verdict: Verdict::holds_if(least_rise > 0.0),
        documented: Verdict::Holds,
        remark: "",
    }
}

fn beats_fpica(clean: Ratios) -> Claim {
    Claim {
        id: "CT6",
        statement: "Near 1000 samples it beats conventional ICA.",
        measured: rivals(clean),
        check: "Holds if it leads FPICA by 1 dB and also leads FastICA with tanh; with change if only the first.",
        verdict: lead(clean, 1.0),
        documented: Verdict::HoldsWithChange,
        remark: "It beats FastICA by deflation on the kurtosis, but not FastICA as it is usually run.",
    }
}

fn ahead_in_noise(clean: Ratios, noisy: Ratios) -> Claim {
    let is_much_worse = clean.correntropy - noisy.correntropy >= 10.0;
    Claim {
        id: "CT7",
        statement: "At an SNR of 30 dB it is much worse, yet still ahead near 1000 samples.",
        measured: rivals(noisy),
        check: "Over 3000 trials it loses 10 dB or more. Holds if it leads both kinds of FastICA; with change if only FPICA.",
        verdict: if is_much_worse { lead(noisy, 0.0) } else { Verdict::DoesNotHold },
        documented: Verdict::HoldsWithChange,
        remark: "Ahead of FPICA alone, and by a fraction of a decibel.",
    }
}

fn level_in_strong_noise(noisiest: &[Ratios]) -> Claim {
    let levels = noisiest.iter().map(|ratios| ratios.correntropy);
    let (level, spread) = (mean(levels.clone()), span(levels));
    let best_lead = quantile(noisiest.iter().map(|ratios| ratios.correntropy - ratios.fpica), 1.0);
    Claim {
        id: "CT8",
        statement: "At an SNR of 20 dB the SIR is about 5 dB at any length, with no lead over FPICA.",
        measured: [("level (dB)", level), ("span over lengths (dB)", spread), ("best lead (dB)", best_lead)].into(),
        check: "The level is 4.5 to 6.5 dB, spans under 1.5 dB, and leads by under 0.5 dB. At best it holds with change.",
        verdict: Verdict::judge(false, (4.5..=6.5).contains(&level) && spread < 1.5 && best_lead < 0.5),
        documented: Verdict::HoldsWithChange,
        remark: "The level is no evidence: we chose the lost mixing matrix to give it.",
    }
}

fn same_with_chirp(found: &Findings) -> Claim {
    let [clean, noisy, noisiest] = [0, 1, 2].map(|noise| found.with_chirp[noise][USUAL]);
    let mut measured = rivals(clean);
    measured.0.extend([("SNR 30 dB".into(), noisy.correntropy), ("SNR 20 dB".into(), noisiest.correntropy)]);
    let falls_alike = noisy.correntropy < clean.correntropy - 10.0 && (4.5..=6.5).contains(&noisiest.correntropy);
    Claim {
        id: "CT9",
        statement: "The same holds with a chirp in place of the uniform source.",
        measured,
        check: "Noise lowers the SIR as before. Holds if, without noise, it leads both kinds of FastICA; with change if only FPICA.",
        verdict: if falls_alike { lead(clean, 0.0) } else { Verdict::DoesNotHold },
        documented: Verdict::HoldsWithChange,
        remark: "Again ahead of FPICA alone.",
    }
}

fn like_kurtosis(found: &Findings) -> Claim {
    let [laplace, uniform] = [0, 1].map(|kind| found.alike[kind].0);
    let least_lag = f64::min(laplace.tanh - laplace.correntropy, uniform.tanh - uniform.correntropy);
    Claim {
        id: "CT10",
        statement: "Sources whose kurtosis has one sign are an open problem for the method.",
        measured: [
            ("two Laplace (dB)", laplace.correntropy),
            ("two uniform (dB)", uniform.correntropy),
            ("least lag behind FastICA (dB)", least_lag),
        ]
        .into(),
        check: "On both pairs it is at least 3 dB behind FastICA with tanh.",
        verdict: Verdict::holds_if(least_lag >= 3.0),
        documented: Verdict::Holds,
        remark: "It does separate them, but about 8 dB less well than FastICA.",
    }
}
