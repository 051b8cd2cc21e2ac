//! Charts as plain data, and their rendering to SVG and PNG.

mod geometry;
mod legend;
mod render;

use std::ops::RangeInclusive;

/// Panels in a grid, filled row by row.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The panels.
    pub panels: Vec<Panel>,
    columns: usize,
}

impl Chart {
    /// `panels` in rows of `columns`. One column stacks them as wide strips.
    pub fn grid(columns: usize, panels: impl IntoIterator<Item = Panel>) -> Self {
        Self { panels: panels.into_iter().collect(), columns: columns.max(1) }
    }
}

impl From<Panel> for Chart {
    fn from(panel: Panel) -> Self {
        Self::grid(1, [panel])
    }
}

/// One pair of axes.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    /// The heading, which may be empty.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn, from back to front.
    pub series: Vec<Series>,
    form: Form,
}

#[derive(Clone, Debug, Default)]
enum Form {
    #[default]
    Plain,
    /// Equal scales on both axes.
    Square,
    /// Each series in a lane of its own, named on the axis.
    Lanes,
    /// Coloured cells, with the same names on both axes.
    Matrix(Vec<String>, Vec<Vec<f64>>),
}

/// An axis of a [`Panel`].
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    is_log: bool,
    range: Option<RangeInclusive<f64>>,
}

impl Panel {
    /// Linear axes that span the data.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        let axis = |label| Axis { label, ..Axis::default() };
        Self { x: axis(x_label.into()), y: axis(y_label.into()), ..Self::default() }
    }

    /// `traces` one below another, each scaled to its own lane and named on the axis.
    pub fn stacked(x_label: impl Into<String>, traces: impl IntoIterator<Item = Series>) -> Self {
        Self { form: Form::Lanes, ..Self::new(x_label, "").with_all(traces) }
    }

    /// A square matrix as coloured cells. `quantity` labels the colours.
    pub fn matrix(quantity: impl Into<String>, names: Vec<String>, rows: Vec<Vec<f64>>) -> Self {
        Self { form: Form::Matrix(names, rows), ..Self::new("", quantity) }
    }

    /// Shows the square from `-reach` to `reach`, with one scale on both axes.
    pub fn square(self, reach: f64) -> Self {
        Self { form: Form::Square, ..self.x_range(-reach..=reach).y_range(-reach..=reach) }
    }

    /// Sets the heading.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Makes the horizontal axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.is_log = true;
        self
    }

    /// Makes the vertical axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.is_log = true;
        self
    }

    /// Shows only this part of the horizontal axis.
    pub fn x_range(mut self, range: RangeInclusive<f64>) -> Self {
        self.x.range = Some(range);
        self
    }

    /// Shows only this part of the vertical axis.
    pub fn y_range(mut self, range: RangeInclusive<f64>) -> Self {
        self.y.range = Some(range);
        self
    }

    /// Adds one series.
    pub fn with(self, series: Series) -> Self {
        self.with_all([series])
    }

    /// Adds several series.
    pub fn with_all(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }
}

/// A line or a cloud of points. Points that are not finite are left out, and a long line is thinned when drawn.
#[derive(Clone, Debug)]
pub struct Series {
    /// The legend's entry. An empty label makes none.
    pub label: String,
    /// The `(x, y)` pairs.
    pub points: Vec<(f64, f64)>,
    style: Style,
    is_marked: bool,
    color: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Solid,
    Dashed,
    Dotted,
    Scatter,
}

impl Series {
    /// A line through `points`.
    pub fn line(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().collect();
        Self { label: label.into(), points, style: Style::Solid, is_marked: false, color: None }
    }

    /// A line through `values`, at x = 0, 1, 2, ...
    pub fn curve(label: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self::line(label, values.into_iter().enumerate().map(|(index, value)| (index as f64, value)))
    }

    /// Unconnected `points`.
    pub fn scatter(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { style: Style::Scatter, ..Self::line(label, points) }
    }

    /// Draws the line dashed.
    pub fn dashed(self) -> Self {
        Self { style: Style::Dashed, ..self }
    }

    /// Draws the line dotted.
    pub fn dotted(self) -> Self {
        Self { style: Style::Dotted, ..self }
    }

    /// Puts a marker on each point.
    pub fn marked(self) -> Self {
        Self { is_marked: true, ..self }
    }

    /// Takes the palette's colour `index`, in place of the one at the series' own position in its panel.
    pub fn color(self, index: usize) -> Self {
        Self { color: Some(index), ..self }
    }
}
