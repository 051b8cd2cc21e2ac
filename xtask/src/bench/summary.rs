//! For each feature, how we compare with the fastest peer: the short table, and its chart.

use super::case::{GOAL, Row};
use super::tables::short;
use maud::html;

/// The cases of one feature that have a peer.
pub struct Feature<'a> {
    name: &'a str,
    /// For each case, its row with the fastest peer.
    cases: Vec<&'a Row>,
}

/// The features of these rows, in order of appearance.
pub fn features<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Feature<'a>> {
    let mut features: Vec<Feature> = Vec::new();
    for row in rows.into_iter().filter(|row| row.has_peer()) {
        let at = features.iter().position(|feature| feature.name == row.feature).unwrap_or_else(|| {
            features.push(Feature { name: &row.feature, cases: Vec::new() });
            features.len() - 1
        });
        let cases = &mut features[at].cases;
        match cases.iter_mut().find(|other| other.case == row.case) {
            Some(other) if row.ratio() < other.ratio() => *other = row,
            Some(_) => {}
            None => cases.push(row),
        }
    }
    features
}

impl Feature<'_> {
    fn ratios(&self, ratio: fn(&Row) -> Option<f64>) -> Vec<f64> {
        self.cases.iter().filter_map(|row| ratio(row)).collect()
    }

    /// The names of the fastest peers, without their settings.
    fn peers(&self) -> String {
        let mut names = Vec::new();
        for name in self.cases.iter().filter_map(|row| row.rival.as_ref()?.name.split(',').next()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names.join(", ")
    }
}

pub fn table(features: &[Feature]) -> String {
    let line = |feature: &Feature| {
        let [widest, avx2] = [Row::ratio, Row::avx2_ratio].map(|ratio| span(&feature.ratios(ratio)));
        format!("| {} | {} | {widest} | {avx2} |\n", feature.name, feature.peers())
    };
    let header = "| Feature | Fastest peer | Times as fast | With AVX2 |\n|---|---|--:|--:|\n";
    header.to_string() + &String::from_iter(features.iter().map(line))
}

/// From the least to the greatest of `ratios`, each in bold if it is short of the goal.
fn span(ratios: &[f64]) -> String {
    let shown = |ratio: f64| {
        // Rounded down, so that 1.99 does not read as 2.
        let unit = 10f64.powf(ratio.log10().floor() - 1.0);
        let digits = short((ratio / unit + 1e-9).floor() * unit);
        if ratio < GOAL { format!("**{digits}**") } else { digits }
    };
    let mut ends =
        Vec::from_iter([f64::min, f64::max].iter().filter_map(|end| ratios.iter().copied().reduce(end)).map(shown));
    ends.dedup();
    ends.join(" to ")
}

/// A line for each feature, with a mark for each case, as SVG. The plotting library cannot name the rows of a scatter plot.
pub fn chart(features: &[Feature]) -> String {
    const TICKS: [f64; 9] = [0.2, 0.5, 1.0, GOAL, 5.0, 10.0, 20.0, 50.0, 100.0];
    /// In pixels: the room for the names, for the axis, and for each line.
    const LAYOUT: [f64; 3] = [370.0, 460.0, 22.0];
    let [left, width, pitch] = LAYOUT;
    let (least, most) = (TICKS[0], TICKS[TICKS.len() - 1]);
    let x = |ratio: f64| (left + width * (ratio.clamp(least, most) / least).log(most / least)).round();
    let y = |line: usize| pitch * (line + 2) as f64;
    let colour = |ratio: f64| if ratio < GOAL { "#d55e00" } else { "#0072b2" };
    let (right, bottom) = (left + width + 30.0, y(features.len()));
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(right) height=(bottom + 2.0 * pitch) font-family="sans-serif" font-size="13" {
            rect width="100%" height="100%" fill="white" {}
            text x=(x(5.0)) y=(pitch) text-anchor="middle" { "● A case. ○ The same with AVX2. Orange is short of the goal." }
            @for tick in TICKS {
                @let stroke = if tick == GOAL || tick == 1.0 { "#444" } else { "#ddd" };
                line x1=(x(tick)) x2=(x(tick)) y1=(1.5 * pitch) y2=(bottom - pitch / 2.0) stroke=(stroke) {}
                text x=(x(tick)) y=(bottom + 4.0) text-anchor="middle" { (tick) @if tick == most { "+" } }
            }
            text x=(x(5.0)) y=(bottom + 1.2 * pitch) text-anchor="middle" { "Times as fast as the fastest peer; the goal is " (GOAL) }
            @for (line, feature) in features.iter().enumerate() {
                text x=(left - 12.0) y=(y(line) + 4.0) text-anchor="end" { (feature.name) }
                line x1=(left) x2=(left + width) y1=(y(line)) y2=(y(line)) stroke="#eee" {}
                @for ratio in feature.ratios(Row::ratio) {
                    circle cx=(x(ratio)) cy=(y(line) - 3.0) r="3.5" fill=(colour(ratio)) {}
                }
                @for ratio in feature.ratios(Row::avx2_ratio) {
                    circle cx=(x(ratio)) cy=(y(line) + 4.0) r="3" fill="none" stroke=(colour(ratio)) {}
                }
            }
        }
    };
    svg.into_string()
}

#[cfg(test)]
mod tests {
    use super::super::case::Rival;
    use super::*;

    fn row(case: &str, peer: &str, seconds: f64) -> Row {
        let package = (peer != "a fixed limit").then(|| peer.into());
        let rival = Some(Rival { name: format!("{peer}, f32"), package, seconds, accuracy: None, target: GOAL });
        Row {
            feature: "Sums".into(),
            case: case.into(),
            seconds: 1.0,
            avx2_seconds: Some(2.0),
            rival,
            ..Row::default()
        }
    }

    #[test]
    fn each_case_is_held_to_its_fastest_peer() {
        let rows = [
            row("small", "GSL", 9.0),
            row("small", "yagi", 1.99),
            row("large", "GSL", 12.5),
            row("huge", "a fixed limit", 0.1),
        ];
        assert!(table(&features(&rows)).ends_with("| Sums | yagi, GSL | **1.9** to 12 | **0.99** to 6.2 |\n"));
    }
}
