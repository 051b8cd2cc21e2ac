//! Every row of a run, as Markdown.

use super::case::Row;
use std::collections::BTreeSet;

/// The title and header of an area's table.
pub fn heading(area: &str) -> String {
    let header = "| Case | itl | With AVX2 | Rival | Its figure | Ratio | Target | Accuracy: itl / rival |";
    format!("\n## {area}\n\n{header}\n|---|--:|--:|---|--:|--:|---|---|\n")
}

pub fn line(row: &Row) -> String {
    let rival = row.rival.as_ref();
    let verdict = if row.misses_target() { "**missed**" } else { "met" };
    let cells = [
        Some(row.case.clone()),
        Some(figure(row.seconds, row.items)),
        row.avx2_seconds.map(|seconds| figure(seconds, row.items)),
        rival.map(|rival| rival.name.clone()),
        rival.map(|rival| figure(rival.seconds, row.items)),
        row.ratio().map(short),
        rival.map(|rival| format!("{}, {verdict}", short(rival.target))),
        row.accuracy.as_ref().map(|(measure, ours)| {
            let theirs = rival.and_then(|rival| rival.accuracy).map(|theirs| format!(" / {}", short(theirs)));
            format!("{measure}: {}{}", short(*ours), theirs.unwrap_or_default())
        }),
    ];
    format!("| {} |\n", cells.map(Option::unwrap_or_default).join(" | "))
}

/// A rate where the items are known, and otherwise a time.
fn figure(seconds: f64, items: Option<usize>) -> String {
    match (items, seconds) {
        (Some(items), _) => format!("{} M/s", short(items as f64 / seconds / 1e6)),
        (None, ..1e-3) => format!("{} µs", short(seconds * 1e6)),
        (None, ..1.0) => format!("{} ms", short(seconds * 1e3)),
        (None, _) => format!("{} s", short(seconds)),
    }
}

/// Three significant digits: timings repeat no better.
pub fn short(value: f64) -> String {
    crate::statistics::rounded(format!("{value:.2e}").parse().unwrap_or(value))
}

/// What the run stood on, what it missed, and what it left out.
pub fn facts(rows: &[&Row], left_out: &BTreeSet<&String>) -> String {
    let met = |with_peer: bool| {
        let judged = || rows.iter().filter(|row| row.rival.is_some() && row.has_peer() == with_peer);
        format!("{} of {}", judged().filter(|row| !row.misses_target()).count(), judged().count())
    };
    let mut facts = vec![
        format!("Targets met: {} beside peers, and {} others.", met(true), met(false)),
        format!("Processor: {}. Our instruction set: {:?}.", processor(), itl_core::dsp::simd::instruction_set()),
    ];
    let packages: BTreeSet<&str> = rows.iter().filter_map(|row| row.rival.as_ref()?.package.as_deref()).collect();
    if !packages.is_empty() {
        facts.push(format!("Peers: {}.", Vec::from_iter(packages).join(", ")));
    }
    facts.extend(left_out.iter().map(|cause| format!("**Not run:** {cause}")));
    format!("\n- {}\n", facts.join("\n- "))
}

fn processor() -> String {
    let facts = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    model.map_or(std::env::consts::ARCH, |(_, name)| name).into()
}

#[cfg(test)]
mod tests {
    use super::super::case::Rival;
    use super::*;

    #[test]
    fn a_loss_stands_out() {
        let rival = Some(Rival { name: "GSL".into(), package: None, seconds: 0.001, accuracy: Some(0.5), target: 2.0 });
        let accuracy = Some(("error".into(), 1.234e-9));
        let row = Row { case: "draws".into(), seconds: 0.004, accuracy, rival, ..Row::default() };
        assert_eq!(line(&row), "| draws | 4 ms |  | GSL | 1 ms | 0.25 | 2, **missed** | error: 1.23e-9 / 0.5 |\n");
        assert_eq!(figure(0.004, Some(100_000)), "25 M/s");
    }
}
