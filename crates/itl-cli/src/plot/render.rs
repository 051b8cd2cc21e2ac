//! The only module that knows kuva.

use super::{Chart, Panel, Style};
use kuva::backend::svg::SvgBackend;
use kuva::prelude::{Figure, Layout, LinePlot, LineStyle, Plot, ScatterPlot};

const PALETTE: [&str; 8] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c"];

impl Chart {
    /// The chart as an SVG document.
    pub fn to_svg(&self) -> String {
        let (plots, layouts) = self.panels.iter().map(draw).unzip();
        let figure = Figure::new(self.panels.len().div_ceil(self.columns), self.columns);
        SvgBackend::default()
            .render_scene(&figure.with_plots(plots).with_layouts(layouts).with_cell_size(700.0, 400.0).render())
    }
}

fn draw(panel: &Panel) -> (Vec<Plot>, Layout) {
    let mut plots: Vec<Plot> = Vec::new();
    for (position, series) in panel.series.iter().enumerate() {
        let color = PALETTE[series.color.unwrap_or(position) % PALETTE.len()];
        let points = series.points.iter().copied().filter(|(x, y)| x.is_finite() && y.is_finite());
        if series.is_marked || series.style == Style::Scatter {
            plots.push(ScatterPlot::new().with_data(points.clone()).with_color(color).into());
        }
        let style = match series.style {
            Style::Solid => LineStyle::Solid,
            Style::Dashed => LineStyle::Dashed,
            Style::Dotted => LineStyle::Dotted,
            Style::Scatter => continue,
        };
        plots.push(
            LinePlot::new()
                .with_data(points)
                .with_color(color)
                .with_line_style(style)
                .with_legend(&series.label)
                .into(),
        );
    }
    let mut layout = Layout::auto_from_plots(&plots)
        .with_title(&panel.title)
        .with_x_label(&panel.x.label)
        .with_y_label(&panel.y.label);
    (layout.log_x, layout.log_y) = (panel.x.is_log, panel.y.is_log);
    (layout.x_axis_min, layout.x_axis_max) = panel.x.range.clone().map(|range| range.into_inner()).unzip();
    (layout.y_axis_min, layout.y_axis_max) = panel.y.range.clone().map(|range| range.into_inner()).unzip();
    (plots, layout)
}
