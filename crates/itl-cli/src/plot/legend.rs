//! Which legend entries a chart has, and where they go.

use super::{Form, Panel, Style};

const PALETTE: [&str; 10] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c", "#6a3d9a", "#8c510a"];

/// Pixels.
pub const LINE_HEIGHT: f64 = 18.0;
pub const SWATCH_WIDTH: f64 = 24.0;
const LETTER_WIDTH: f64 = 6.7;
const GAP: f64 = 22.0;

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub color: &'static str,
    pub style: Style,
    pub has_markers: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Entry<'a> {
    pub label: &'a str,
    pub look: Look,
}

impl Panel {
    pub(super) fn look(&self, position: usize) -> Look {
        let series = &self.series[position];
        let color = PALETTE[series.color.unwrap_or(position) % PALETTE.len()];
        Look { color, style: series.style, has_markers: series.has_markers() }
    }
}

/// The distinct entries of `panels`.
pub fn entries(panels: &[Panel]) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for panel in panels.iter().filter(|panel| !matches!(panel.form, Form::Lanes)) {
        for (position, series) in panel.series.iter().enumerate() {
            let entry = Entry { label: &series.label, look: panel.look(position) };
            if !entry.label.is_empty() && !entries.contains(&entry) {
                entries.push(entry);
            }
        }
    }
    entries
}

/// Whether one legend can serve all `panels`: every look means one thing in them all.
pub fn can_share(panels: &[Panel]) -> bool {
    let entries = entries(panels);
    panels.iter().all(|panel| {
        panel.series.iter().enumerate().all(|(position, series)| {
            entries.iter().all(|entry| (entry.look == panel.look(position)) == (entry.label == series.label))
        })
    })
}

/// The position of each entry when they flow in centred lines of `width`, and the height that they take.
pub fn flow(entries: &[Entry], width: f64) -> (Vec<(f64, f64)>, f64) {
    let (mut lines, mut used) = (Vec::<Vec<f64>>::new(), f64::INFINITY);
    for entry in entries {
        let needed = SWATCH_WIDTH + LETTER_WIDTH * entry.label.chars().count() as f64 + GAP;
        if used + needed > width - GAP {
            lines.push(Vec::new());
            used = 0.0;
        }
        used += needed;
        lines.last_mut().expect("a line was begun").push(needed);
    }
    let mut places = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let mut left = ((width - line.iter().sum::<f64>() + GAP) / 2.0).max(0.0);
        for needed in line {
            places.push((left, (index as f64 + 0.5) * LINE_HEIGHT));
            left += needed;
        }
    }
    (places, lines.len() as f64 * LINE_HEIGHT)
}
