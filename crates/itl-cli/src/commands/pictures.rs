//! Panels that several commands draw.

use itl_cli::plot::{Panel, Series};
use itl_core::{Real, Sample};

/// How far a scatter plot reaches, in typical magnitudes: past any constellation, and short of the impulses.
const REACH: f64 = 1.9;

/// Complex samples in the plane, or real ones along time.
pub fn scatter<T: Sample>(title: &str, samples: &[T]) -> Panel {
    let mut magnitudes: Vec<f64> = samples.iter().map(|sample| sample.norm_sqr().as_f64().sqrt()).collect();
    magnitudes.retain(|magnitude| magnitude.is_normal());
    magnitudes.sort_by(f64::total_cmp);
    let reach = REACH * magnitudes.get(magnitudes.len() * 3 / 5).unwrap_or(&1.0);
    let parts = samples.iter().map(|sample| (sample.re().as_f64(), sample.im().as_f64()));
    let panel = if T::IS_COMPLEX {
        Panel::new("in phase", "quadrature").square(reach).with(Series::scatter("", parts))
    } else {
        let points = parts.enumerate().map(|(index, (value, _))| (index as f64, value));
        Panel::new("sample", "value").y_range(-reach..=reach).with(Series::scatter("", points))
    };
    panel.title(title)
}

/// The label of an axis on which a sample's place is its index over `rate`, if that is known.
pub fn time_label(rate: Option<f64>) -> &'static str {
    if rate.is_some() { "time (s)" } else { "sample" }
}
