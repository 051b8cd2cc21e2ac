//! The paper's eight figures and its table.

use super::experiments::{Findings, TRIALS, Tally};
use super::rules::{CONTENDERS, KURTOSIS, LOG_COSH, NEGENTROPY, PRINTED_KURTOSIS, PRINTED_NEGENTROPY};
use crate::reproduce::report::Exhibit;
use anyhow::Result;
use itl_bss::{Signals, matched_correlation};
use itl_cli::plot::{Chart, Panel, Series};

pub fn all(found: &Findings) -> Result<Vec<Exhibit>> {
    let run = &found.example;
    let mut figures = Vec::new();
    for (name, signals) in [("The voice s", &run.sources), ("The mixture x", &run.mixtures)] {
        for (number, signal) in (1..).zip(signals) {
            figures.push((format!("{name}{number}."), Chart::grid(1, [waveform(signal)])));
        }
    }
    let methods = [
        ("the proposed negentropy rule", &[PRINTED_NEGENTROPY, NEGENTROPY, LOG_COSH][..]),
        ("the earlier kurtosis rule", &[PRINTED_KURTOSIS, KURTOSIS]),
    ];
    for (name, contenders) in methods {
        for (number, voice) in (1..).zip(&run.sources) {
            let panels = contenders.iter().map(|&contender| recovered(voice, contender, run.outputs(contender)?));
            let caption =
                format!("The output of {name} that is most like s{number}: as printed, and below it repaired.");
            figures.push((caption, Chart::grid(1, panels.collect::<Result<Vec<_>>>()?)));
        }
    }
    let figure = |(number, (caption, chart))| Exhibit::figure(format!("Figure {number}"), caption, chart);
    Ok((1..).zip(figures).map(figure).chain([table(found)]).collect())
}

/// The least and greatest value of each short stretch, which draw as all the samples would.
fn waveform(signal: &[f64]) -> Panel {
    let stretch = signal.len().div_ceil(500);
    let extremes = signal.chunks(stretch).enumerate().flat_map(|(index, values)| {
        [f64::min, f64::max].map(|pick| ((index * stretch) as f64, values.iter().copied().fold(values[0], pick)))
    });
    Panel::new("sample", "amplitude").with(Series::line("", extremes))
}

fn recovered(voice: &[f64], contender: usize, outputs: Option<Vec<Vec<f64>>>) -> Result<Panel> {
    let name = CONTENDERS[contender].name;
    let Some(outputs) = outputs else {
        return Ok(waveform(&vec![0.0; voice.len()]).title(format!("{name}: diverged")));
    };
    let likeness =
        |output: &[f64]| matched_correlation(&Signals::from_channels(&[voice])?, &Signals::from_channels(&[output])?);
    let (first, second) = (likeness(&outputs[0])?, likeness(&outputs[1])?);
    Ok(waveform(&outputs[usize::from(second > first)]).title(format!("{name}: correlation {:.4}", first.max(second))))
}

fn table(found: &Findings) -> Exhibit {
    let cell = |tally: Tally| {
        let correlation = tally.correlation.map_or("none".into(), |correlation| format!("{correlation:.4}"));
        format!("{correlation} ({} / {})", tally.separated, tally.diverged)
    };
    let rows = CONTENDERS.iter().enumerate().map(|(index, contender)| {
        vec![
            contender.name.into(),
            format!("{:e}", contender.speech_step),
            cell(found.speech[index]),
            cell(found.impulses[index]),
            format!("{:e}", contender.uniform_step),
            cell(found.uniform[index]),
        ]
    });
    let caption = format!(
        "The mean correlation of sources and outputs, in the runs of {TRIALS} that did not diverge; 0.707 is fully mixed. \
         In brackets, the runs that reached 0.99 and those that diverged. The paper has the first two rows, on speech."
    );
    Exhibit::table(
        "Table 1",
        caption,
        &["rule", "step", "speech", "speech with impulses", "step", "two uniform sources"],
        rows,
    )
}
