//! Kim (2021): a kernel size that adapts, for the correntropy equalizer.

mod claims;
mod experiment;

use super::kim_link::{Link, error_panel};
use crate::reproduce::report::{Exhibit, Report};
use crate::trials::Trials;
use anyhow::Result;
use experiment::{BEST, HALVED, Method, PRINTED, RULES, Results, STARTS, SWEEP, WIDE, draw_link};
use itl_cli::plot::{Chart, Panel, Series};

pub fn reproduce(trials: &Trials) -> Result<Report> {
    let results = Results::measure(trials)?;
    let link = trials.run("Kim, noise", 1, draw_link)?.remove(0);
    Ok(Report {
        authors: "Kim (2021)",
        title: "A New Adaptive Kernel Estimation Method for Correntropy Equalizers",
        citation: "In Korean, revised January 2021",
        introduction: &[
            "The correntropy equalizer withstands impulses, but only near one kernel size. The paper runs a second \
             equalizer with a slightly wider kernel, and moves the size towards the one with the smaller error.",
            "With the kernel sizes as printed, the paper's figures do not appear. With every size halved and nothing \
             else changed, all of them do. We do not know why, and show both. The method also needs the symbols sent: \
             on this link simpler rules do better, even blind ones.",
        ],
        exhibits: exhibits(&results, &link),
        claims: claims::judge(&results),
        reconstructed: &[
            "Equation 4 and the error use the symbols sent, so we train the equalizer. Claim C7 tries it blind.",
            "The number of lags is not given. We take 20.",
            "Table 1's symbols are lost. We read its values as tap step 0.02, kernel step 0.002 and probe offset 0.1.",
            "The error is what the taps would give without impulses, since the paper's curves fall far below the impulses' power. \
             Curves average 20 trials.",
            "The LMS step is not given. We take 0.002.",
            "Taps start as a spike at the centre, and the kernel size is kept above 0.1.",
        ],
        misprints: &[
            "The kernel sizes work only when halved: 2.4 becomes 1.2, and 4.4 becomes 2.2.",
            "Table 1 gives the symbols as {-3, -2, 1, 3}. We take {-3, -1, 1, 3}.",
            "Equation 8 drops the gradient's factor of 2. We keep it so, as part of the step.",
            "The results cite equation 11 for the kernel's update. Equation 15 is meant.",
        ],
    })
}

fn exhibits(results: &Results, link: &Link) -> Vec<Exhibit> {
    let both = |panel: &dyn Fn(f64) -> Panel| {
        Chart::grid(2, [panel(PRINTED).title("As printed"), panel(HALVED).title("Repaired: sizes halved")])
    };
    let sizes = |scale: f64| {
        let series = |start: f64| {
            let learning = results.of(Method::trained(RULES[2], start * scale));
            Series::line(format!("from {}", start * scale), learning.curve(|reading| reading.bandwidth))
        };
        Panel::new("Symbols", "Kernel size").with_all(STARTS.map(series))
    };
    let errors = |scale: f64| {
        let series = |start: f64| {
            RULES.map(|rule| {
                let method = Method::trained(rule, start * scale);
                results.of(method).series(method.name()).color(rule as usize)
            })
        };
        let lms = results.of(Method::Lms).series("LMS").color(3);
        error_panel().with_all(series(BEST)).with_all(series(WIDE).map(Series::dashed)).with(lms).y_range(-20.0..=5.0)
    };
    let sensitivity =
        Series::line("", SWEEP.map(|size| (size, results.of(Method::trained(RULES[0], size)).end()))).marked();
    let row = |(method, learning): &(Method, super::kim_link::Learning)| {
        vec![method.name(), format!("{:.1}", learning.end())]
    };
    vec![
        Exhibit::figure(
            "Figure 2",
            "The noise: a Gaussian background of variance 0.001, and impulses of variance 50 on 2% of the samples.",
            Panel::new("Samples", "Noise").with(Series::curve("", link.noise.iter().copied())),
        ),
        Exhibit::figure(
            "Figure 3",
            "The kernel size from five starts. In the paper all five tend to one value.",
            both(&sizes),
        ),
        Exhibit::figure(
            "Figure 4",
            "Learning curves from the best kernel size (solid) and from one too wide (dashed). The fixed and the switched rule almost coincide.",
            both(&errors),
        ),
        Exhibit::figure(
            "Sensitivity",
            "Our figure: the final error with a fixed kernel size.",
            Panel::new("Kernel size", "Final mean squared error (dB)").with(sensitivity),
        ),
        Exhibit::table(
            "Summary",
            "Our table: the error over the last 1000 symbols.",
            &["Method and kernel size", "Error (dB)"],
            results.0.iter().map(row),
        ),
    ]
}
