//! The ranges of axes, and the points worth drawing within them.

use super::{Axis, Panel, Series, Style};
use std::ops::RangeInclusive;

const MAX_SCATTER: usize = 3000;
/// Beyond this, differences overflow.
const LARGEST: f64 = 1e300;
/// kuva's logarithmic axes end here.
const SMALLEST_LOG: f64 = 1e-10;

type Point = (f64, f64);

/// The least and greatest finite value, moved apart if they are all but equal.
fn extent(values: impl Iterator<Item = f64>) -> RangeInclusive<f64> {
    let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-LARGEST, LARGEST));
    let (low, high) =
        finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    if high - low > (1e-12 * high.abs()).max(LARGEST.recip()) {
        return low..=high;
    }
    let margin = if high.abs() > LARGEST.recip() { high.abs() / 2.0 } else { 1.0 };
    low - margin..=high + margin
}

impl Axis {
    fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (!self.is_log || value > 0.0)
    }

    /// The range that was asked for, or that of `values` with `margin` of it added at each end.
    fn span(&self, values: impl Iterator<Item = f64>, margin: f64) -> RangeInclusive<f64> {
        let scaled = |value: f64| if self.is_log { value.max(SMALLEST_LOG).ln() } else { value };
        let unscaled = |value: f64| if self.is_log { value.exp().clamp(SMALLEST_LOG, LARGEST) } else { value };
        let (low, high) = match self.range.clone() {
            Some(range) => extent([*range.start(), *range.end()].into_iter().map(scaled)).into_inner(),
            None => {
                let (low, high) = extent(values.map(scaled)).into_inner();
                // An axis that all but reaches zero starts there.
                let low = if !self.is_log && (0.0..0.02 * high).contains(&low) { 0.0 } else { low };
                (low - margin * (high - low), high + margin * (high - low))
            }
        };
        unscaled(low)..=unscaled(high)
    }
}

impl Panel {
    fn showable<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = Point> + 'a {
        series.points.iter().copied().filter(|&(x, y)| self.x.can_show(x) && self.y.can_show(y))
    }

    /// The same series in one colour, scaled to lie around y = 0, -1, -2, ...
    pub(super) fn in_lanes(&self) -> Self {
        let mut panel = self.clone().y_range(0.45 - self.series.len() as f64..=0.55);
        for (lane, series) in panel.series.iter_mut().enumerate() {
            let (low, high) = extent(series.points.iter().map(|point| point.1)).into_inner();
            series
                .points
                .iter_mut()
                .for_each(|(_, y)| *y = 0.9 * (*y - low.midpoint(high)) / (high - low) - lane as f64);
            series.color = Some(0);
        }
        panel
    }

    /// The ranges of the horizontal and the vertical axis.
    pub(super) fn spans(&self) -> [RangeInclusive<f64>; 2] {
        let points = || self.series.iter().flat_map(|series| self.showable(series));
        let has_markers = self.series.iter().any(Series::has_markers);
        let across = self.x.span(points().map(|point| point.0), if has_markers { 0.04 } else { 0.0 });
        let visible = points().filter(|point| self.x.range.is_none() || across.contains(&point.0));
        let up = self.y.span(visible.map(|point| point.1), 0.05);
        [across, up]
    }

    /// The points of `series` that make a difference to a picture `pixels` wide.
    pub(super) fn drawn(&self, series: &Series, [across, up]: &[RangeInclusive<f64>; 2], pixels: f64) -> Vec<Point> {
        if series.style == Style::Scatter {
            let inside: Vec<Point> =
                self.showable(series).filter(|(x, y)| across.contains(x) && up.contains(y)).collect();
            return inside.iter().copied().step_by(inside.len().div_ceil(MAX_SCATTER).max(1)).collect();
        }
        // A point far outside is drawn nearer, where its pixel coordinates stay small.
        let near = |value: f64, range: &RangeInclusive<f64>| {
            let slack = 20.0 * (range.end() - range.start());
            value.clamp(range.start() - slack, range.end() + slack)
        };
        let points: Vec<Point> = self.showable(series).map(|(x, y)| (near(x, across), near(y, up))).collect();
        let place = |x: f64| if self.x.is_log { x.ln() } else { x };
        let (start, end) = (place(*across.start()), place(*across.end()));
        let bucket = |point: &Point| ((place(point.0) - start) / (end - start) * pixels).floor();
        points.chunk_by(|a, b| bucket(a) == bucket(b)).flat_map(extremes).collect()
    }
}

/// The lowest and the highest of `points` in their order, so that thinning loses no spike.
fn extremes(points: &[Point]) -> impl Iterator<Item = Point> {
    let by_height = |a: &usize, b: &usize| points[*a].1.total_cmp(&points[*b].1);
    let ends = [(0..points.len()).min_by(by_height), (0..points.len()).max_by(by_height)];
    (0..points.len()).filter(move |&index| ends.contains(&Some(index))).map(|index| points[index])
}

impl Series {
    pub(super) fn has_markers(&self) -> bool {
        self.is_marked || self.style == Style::Scatter
    }
}
