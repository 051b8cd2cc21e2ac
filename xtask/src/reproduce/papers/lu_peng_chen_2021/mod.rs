//! Lu, Peng & Chen (2021): convex combinations of correntropy filters.

mod claims;
mod curve;
mod experiments;

use crate::reproduce::report::{Exhibit, Report};
use crate::trials::Trials;
use anyhow::Result;
use curve::Curve;
use experiments::{ALL_FOUR, Contest, PAIRS, PROPOSED, RIVALS, Results, Rival, TABLE_1, TABLE_2};
use itl_cli::plot::{Chart, Panel, Series};

pub fn reproduce(trials: &Trials) -> Result<Report> {
    let results = Results::measure(trials)?;
    Ok(Report {
        authors: "Lu, Peng & Chen (2021)",
        title: "Convex combination of multiple adaptive filters under the maximum correntropy criterion",
        citation: "In Chinese, doi 10.11999/JEIT200288",
        introduction: &[
            "One correntropy (MCC) filter is either fast or accurate. The paper runs several, and mixes their outputs by \
             shares that adapt (MC-MCC). Pulling the members that fall behind towards the mix (IMC-MCC) speeds it up.",
            "The mixing and the transfer work as described. That two members beat the older combinations in general we \
             cannot confirm, though four do. None of the paper's equations or curves was legible to us, so we compare with its words.",
        ],
        exhibits: [four_members(&results), two_members(&results)].into_iter().flatten().collect(),
        claims: claims::judge(&results),
        reconstructed: &[
            "Every equation, from the prose and from standard forms: the MCC update, softmax mixing, the transfer and the excess error.",
            "We divide each step in the tables by its kernel width. Table 1 then becomes the ladder 0.005, 0.01, 0.04, 0.2, and each member leads in turn.",
            "In the transfer, θ weights the member's own updated taps, λ is in radians, and any member may be pulled.",
            "The pair of Figures 5 and 6 is not named. We take the members 11 and 22, and also show 12 and 21.",
            "The noise of Figures 5 and 6 turns impulsive after 10000 samples. The mixture has variance 100 on 5% of the samples and 0.01 \
             elsewhere. The stable law's γ = 0.1 is a dispersion.",
            "Each trial draws a new path, whose energy is 5 in Figures 5 and 6. There are 200 trials for Figures 1 to 4, and 100 for the others.",
            "MMCC has step 0.01 and equal shares of the widths 1 and 8. Table 1's mixer serves in every experiment.",
        ],
        misprints: &[],
    })
}

const DEVIATION: &str = "Normalized deviation (dB)";

fn four_members(Results { plain, improved, .. }: &Results) -> Vec<Exhibit> {
    let numbered = |curves: &[Curve; 4], series: fn(&Curve, String) -> Series| {
        [0, 1, 2, 3].map(|index| series(&curves[index], format!("member {}", index + 1)))
    };
    let deviations = |members| {
        Panel::new("Samples", DEVIATION).log_x().y_range(-32.0..=2.0).with_all(numbered(members, Curve::series_db))
    };
    let shares = |shares| {
        Panel::new("Samples", "Mean share").log_x().y_range(0.0..=1.0).with_all(numbered(shares, Curve::series))
    };
    let settings = (1..)
        .zip(TABLE_1)
        .map(|(number, member)| (format!("Member {number}"), member))
        .chain([("Mixer".into(), (4.5, 1.0))]);
    let plain_panel = deviations(&plain.members).with(plain.combined.series_db("MC-MCC").dashed());
    let improved_panel = deviations(&improved.members)
        .with(plain.combined.series_db("MC-MCC").dashed())
        .with(improved.combined.series_db("IMC-MCC"));
    vec![
        settings_table(
            "Table 1",
            "The settings of Figures 1 to 4: five taps, white input, Gaussian noise 10 dB down.",
            settings,
        ),
        Exhibit::figure(
            "Figure 1",
            "The four members and their combination, which follows the best of them with a lag at each hand-over.",
            plain_panel.clone(),
        ),
        Exhibit::figure(
            "Figure 2",
            "The shares pass from the fastest member to the most accurate.",
            shares(&plain.shares),
        ),
        Exhibit::figure(
            "Figure 3",
            "Weight transfer brings the slow members along, so the combination settles sooner.",
            Chart::grid(2, [plain_panel.title("Without transfer"), improved_panel.title("With transfer")]),
        ),
        Exhibit::figure(
            "Figure 4",
            "The shares without and with weight transfer.",
            Chart::grid(
                2,
                [shares(&plain.shares).title("Without transfer"), shares(&improved.shares).title("With transfer")],
            ),
        ),
    ]
}

fn two_members(results: &Results) -> Vec<Exhibit> {
    let chart = |contest: &Contest| {
        let panel = |title: &str, rivals: &[Rival]| {
            let series = [PROPOSED].iter().chain(rivals).map(|&rival| contest.of(rival).series_db(rival.name()));
            Panel::new("Samples", DEVIATION).title(title).y_range(-48.0..=2.0).with_all(series)
        };
        let panels = [
            panel("Against single filters", &RIVALS[..3]),
            panel("Against pairs of steps", &PAIRS[..2]),
            panel("Against pairs of widths", &PAIRS[2..]),
            panel("Other members, and no transfer", &[RIVALS[7], RIVALS[9], ALL_FOUR]),
        ];
        Chart::grid(2, panels)
    };
    let row = |rival: Rival| {
        let times =
            [-10.0, -20.0].map(|level| results.mixture.of(rival).time_to(level).to_string().replace("inf", "never"));
        let levels = results.steady(rival).into_iter().chain(results.areas(rival)).map(|level| format!("{level:.1}"));
        [rival.name()].into_iter().chain(times).chain(levels).collect()
    };
    let settings = (1..).zip(TABLE_2).map(|(number, member)| (format!("Value {number}"), member));
    vec![
        settings_table(
            "Table 2",
            "The settings of Figures 5 and 6. The member 12 has the first step and the second width.",
            settings,
        ),
        Exhibit::figure(
            "Figure 5",
            "Gaussian noise, then from sample 10000 a Gaussian mixture.",
            chart(&results.mixture),
        ),
        Exhibit::figure(
            "Figure 6",
            "Gaussian noise, then from sample 10000 stable noise of index 1.2.",
            chart(&results.stable),
        ),
        Exhibit::table(
            "Summary",
            "Our table for Figures 5 and 6: samples to reach a level, the steady deviation in each noise, and the mean of each whole curve, in decibels.",
            &[
                "Filter",
                "To -10 dB",
                "To -20 dB",
                "Gaussian",
                "Mixture",
                "Stable",
                "Mean of Figure 5",
                "Mean of Figure 6",
            ],
            RIVALS.map(row),
        ),
    ]
}

fn settings_table(name: &str, caption: &str, settings: impl Iterator<Item = (String, experiments::Member)>) -> Exhibit {
    Exhibit::table(
        name,
        caption,
        &["", "Step", "Kernel width"],
        settings.map(|(name, (step, width))| vec![name, step.to_string(), width.to_string()]),
    )
}
