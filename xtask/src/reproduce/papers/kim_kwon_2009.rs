//! Kim & Kwon (2009): error entropy on the constant-modulus error.

use super::kim_link::{Learning, Link, Reading, error_panel, symbols};
use crate::reproduce::report::{Claim, Exhibit, Report, Verdict};
use crate::statistics::decibels;
use crate::trials::Trials;
use anyhow::Result;
use itl_cli::plot::Chart;
use itl_equalizers::criteria::{Cma, Cme, Lms, Mee, Meef, PdfMatching};
use itl_sim::paths::{CH1, CH2, CH3};

const TRIALS: usize = 20;
const SYMBOLS: usize = 20_000;
const WINDOW: usize = 20;
const SHARES: [f64; 3] = [0.3, 0.5, 0.7];

#[derive(Clone, Copy, PartialEq)]
enum Method {
    MeeCme,
    MeefCme(f64),
    Cma,
    PdfMatching,
    Lms,
    Mee,
    Meef,
}

/// MEEF-CME with no share of entropy.
const MCC_CME: Method = Method::MeefCme(1.0);
const METHODS: [Method; 10] = [
    Method::MeeCme,
    Method::MeefCme(SHARES[0]),
    Method::MeefCme(SHARES[1]),
    Method::MeefCme(SHARES[2]),
    MCC_CME,
    Method::Cma,
    Method::PdfMatching,
    Method::Lms,
    Method::Mee,
    Method::Meef,
];

impl Method {
    fn name(self) -> String {
        match self {
            Self::MeeCme => "MEE-CME".into(),
            _ if self == MCC_CME => "MCC-CME (λ = 1)".into(),
            Self::MeefCme(share) => format!("MEEF-CME, λ = {share}"),
            Self::Cma => "CMA".into(),
            Self::PdfMatching => "PDF matching".into(),
            Self::Lms => "LMS, trained".into(),
            Self::Mee => "MEE, trained".into(),
            Self::Meef => "MEEF, trained".into(),
        }
    }

    fn learn(self, link: &Link) -> Result<Vec<Reading>> {
        let symbols = symbols()?;
        match self {
            Self::MeeCme => link.learn(0.03, Cme::new(Mee::new(WINDOW, 3.0)?, symbols.modulus())?, &link.nothing),
            Self::MeefCme(share) => {
                link.learn(0.03, Cme::new(Meef::new(WINDOW, 3.0, share)?, symbols.modulus())?, &link.nothing)
            }
            Self::Cma => link.learn(1e-4, Cma::new(&symbols), &link.nothing),
            Self::PdfMatching => link.learn(0.007, PdfMatching::new(&symbols, WINDOW, 0.5)?, &link.nothing),
            Self::Lms => link.learn(0.005, Lms, &link.sent),
            Self::Mee => link.learn(0.01, Mee::new(WINDOW, 1.0)?, &link.sent),
            Self::Meef => link.learn(0.01, Meef::new(WINDOW, 1.0, 0.5)?, &link.sent),
        }
    }
}

/// Each method on each channel.
struct Results(Vec<((Method, usize), Learning)>);

impl Results {
    /// `channel` counts from 1, as in the paper.
    fn of(&self, method: Method, channel: usize) -> &Learning {
        &self.0.iter().find(|(setting, _)| *setting == (method, channel)).expect("every pair was run").1
    }
}

pub fn reproduce(trials: &Trials) -> Result<Report> {
    let settings: Vec<_> = METHODS.iter().flat_map(|&method| [1, 2, 3].map(|channel| (method, channel))).collect();
    let readings = trials.sweep("Kim & Kwon", &settings, TRIALS, |&(method, channel), rng| {
        method.learn(&Link::draw([CH1, CH2, CH3][channel - 1], 0.0, SYMBOLS, rng)?)
    })?;
    let results = Results(settings.into_iter().zip(readings.into_iter().map(Learning)).collect());
    Ok(Report {
        authors: "Kim & Kwon (2009)",
        title: "A Study on the Minimum Error Entropy-related Criteria for Blind Equalization",
        citation: "Paper KIIECT2009-03-13",
        introduction: &[
            "Minimum error entropy (MEE) equalizes well when the symbols are known. The paper asks whether it can be made \
             blind as CMA is, by applying it to the constant-modulus error `y² - R`, and answers no: entropy sees only \
             differences of errors, so `R` cancels. Mixing in a share λ of correntropy (MEEF) does not cure it.",
            "We find the same, and can name the fault more closely. Entropy shrinks the output's gain, but does not stop \
             the taps from undoing the channel: with the gain restored, MEEF-CME is as good as CMA.",
        ],
        exhibits: exhibits(&results),
        claims: claims(&results),
        reconstructed: &[
            "The first kernel size in equations 9 and 10 is illegible. We take `σ sqrt(2)`, for which equation 11's constants are \
             exactly the gradient.",
            "No kernel size or step is given for MEEF-CME. We take MEE-CME's 3.0 and 0.03.",
            "PDF matching is cited without its formula. We average over the alphabet, with kernel size 0.5 and step 0.007.",
            "Taps start as a spike at the centre. Past outputs are stored, and the first update waits for a full window.",
            "The error is computed from the taps, at the best delay, and averaged over 20 trials.",
            "The comparisons are ours: CMA at step 1e-4, LMS at 0.005, and trained MEE and MEEF (λ = 0.5) with kernel size 1 and step 0.01.",
        ],
        misprints: &[
            "Equation 11 subtracts the gradient, and the text says to minimise. The potential must be maximised, so we add it.",
            "Equations 9 and 10 lack the factor `1/N` on the correntropy term.",
            "The last tap of CH3 is printed as 407. It is 0.407.",
        ],
    })
}

fn exhibits(results: &Results) -> Vec<Exhibit> {
    let on_channels = [1, 2, 3].map(|channel| results.of(Method::MeeCme, channel).series(format!("CH{channel}")));
    let shares = |channel: usize| {
        let series = |method: Method| results.of(method, channel).series(method.name());
        let panel = error_panel().title(format!("({}) CH{channel}", ["a", "b"][channel - 1]));
        panel
            .with_all(SHARES.map(Method::MeefCme).map(series))
            .with_all([MCC_CME, Method::Cma].map(|method| series(method).dashed()))
    };
    let row = |method: Method| {
        let first = results.of(method, 1);
        let mut row = vec![method.name()];
        row.extend([1, 2, 3].map(|channel| format!("{:.1}", results.of(method, channel).end())));
        row.push(format!("{:.2}", first.last(|reading| reading.gain)));
        row.push(format!("{:.1}", rescaled_end(first)));
        row.push(first.time_to(-5.0).to_string().replace("inf", "never"));
        row
    };
    vec![
        Exhibit::figure(
            "Figure 1",
            "MEE-CME on the three channels. The error rises towards the symbols' own power, 7 dB, as the output shrinks to zero.",
            error_panel().with_all(on_channels).y_range(-10.0..=10.0),
        ),
        Exhibit::figure(
            "Figure 2",
            "MEEF-CME with a share λ of correntropy. The less entropy, the better. The dashed lines are our additions.",
            Chart::grid(2, [1, 2].map(shares)),
        ),
        Exhibit::table(
            "Summary",
            "Our table: the error in decibels over the last 2000 symbols. No linear equalizer of 11 taps can open CH3.",
            &["Method", "CH1", "CH2", "CH3", "Gain on CH1", "CH1 at unit gain", "Symbols to -5 dB on CH1"],
            METHODS.map(row),
        ),
    ]
}

fn rescaled_end(learning: &Learning) -> f64 {
    decibels(learning.last(|reading| reading.rescaled_error))
}

fn claims(results: &Results) -> Vec<Claim> {
    let end = |method, channel| results.of(method, channel).end();
    let ends = |methods: &[Method], channels: &[usize]| -> Vec<(String, f64)> {
        let pairs = channels.iter().flat_map(|&channel| methods.iter().map(move |&method| (method, channel)));
        pairs.map(|(method, channel)| (format!("{}, CH{channel} (dB)", method.name()), end(method, channel))).collect()
    };
    let (mixed, ladder) = (&METHODS[1..4], &METHODS[1..5]);
    let time = |method| results.of(method, 1).time_to(-5.0);
    let rescaled =
        |method: &Method| (format!("{} at unit gain (dB)", method.name()), rescaled_end(results.of(*method, 1)));
    vec![
        Claim {
            id: "K1",
            statement: "MEE-CME fails on all three channels",
            measured: ends(&[Method::MeeCme], &[1, 2, 3]).into_iter().collect(),
            check: "It ends above 0 dB on each channel.",
            verdict: Verdict::holds_if((1..=3).all(|channel| end(Method::MeeCme, channel) > 0.0)),
            documented: Verdict::Holds,
            remark: "The output's gain collapses.",
        },
        Claim {
            id: "K2",
            statement: "More weight on entropy makes MEEF-CME worse",
            measured: ends(ladder, &[1, 2]).into_iter().collect(),
            check: "On CH1 and CH2 the final error falls with each rise of λ.",
            verdict: Verdict::holds_if(
                (1..=2).all(|channel| ladder.is_sorted_by(|&less, &more| end(less, channel) > end(more, channel))),
            ),
            documented: Verdict::Holds,
            remark: "",
        },
        Claim {
            id: "K3",
            statement: "MEEF-CME is slower than rules that know the modulus, or fails",
            measured: METHODS[1..6]
                .iter()
                .map(|&method| (format!("{}: symbols to -5 dB", method.name()), time(method).min(SYMBOLS as f64)))
                .collect(),
            check: "On CH1 each λ below 1 reaches -5 dB later than MCC-CME does. A count of 20000 means never.",
            verdict: Verdict::holds_if(mixed.iter().all(|&method| time(method) > time(MCC_CME))),
            documented: Verdict::Holds,
            remark: "At λ = 0.7 it is about as fast as CMA, and ends 4 dB worse.",
        },
        Claim {
            id: "K4",
            statement: "MEEF-CME is unusable for blind equalization",
            measured: ends(mixed, &[1])
                .into_iter()
                .chain(ends(&[Method::Cma], &[1]))
                .chain(mixed.iter().map(rescaled))
                .collect(),
            check: "On CH1 each λ ends at least 2 dB above CMA: as stated, even at unit gain; with change, at its own gain.",
            verdict: Verdict::judge(
                mixed.iter().all(|method| rescaled(method).1 > end(Method::Cma, 1) + 2.0),
                mixed.iter().all(|&method| end(method, 1) > end(Method::Cma, 1) + 2.0),
            ),
            documented: Verdict::HoldsWithChange,
            remark: "Only without gain control.",
        },
        Claim {
            id: "K5",
            statement: "Trained MEE works, and so does blind PDF matching",
            measured: ends(&METHODS[6..], &[1, 2]).into_iter().collect(),
            check: "On CH1 and CH2, MEE and MEEF end within 1 dB of LMS, and PDF matching below -15 dB.",
            verdict: Verdict::holds_if((1..=2).all(|channel| {
                end(Method::Mee, channel).max(end(Method::Meef, channel)) < end(Method::Lms, channel) + 1.0
                    && end(Method::PdfMatching, channel) < -15.0
            })),
            documented: Verdict::Holds,
            remark: "The paper takes this as known.",
        },
    ]
}
