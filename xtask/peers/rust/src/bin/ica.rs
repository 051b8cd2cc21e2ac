//! `ica BUDGET linfa|picard CHANNELS f32|f64`: the unmixing matrix, row by row.

use itl_peers::{argument, read, timed, write};
use linfa::prelude::{DatasetBase, Fit, Predict};
use linfa_ica::fast_ica::{FastIca, GFunc};
use ndarray_linfa::Array2;

// Linked directly, because openblas-src would compile a TLS stack just to find it.
#[link(name = "openblas")]
unsafe extern "C" {}

/// A macro, since the bounds of linfa's float types come from crates that it does not export.
macro_rules! linfa {
    ($real:ty, $channels:expr, $values:expr) => {{
        let samples = $values.len() / $channels;
        let rows =
            Array2::from_shape_fn((samples, $channels), |(at, channel)| $values[channel * samples + at] as $real);
        let data = DatasetBase::from(rows);
        let settings = FastIca::params().gfunc(GFunc::Logcosh(1.0)).max_iter(200).tol(1e-4).random_state(0);
        let model = timed("0.8.1", || settings.fit(&data));
        // linfa hides its matrix, so it is read off the images of the unit vectors.
        let origin = model.predict(&Array2::<$real>::zeros(($channels, $channels)));
        let images = model.predict(&Array2::<$real>::eye($channels)) - origin;
        write(images.t().iter().map(|&value| value.into()));
    }};
}

fn main() {
    let (peer, channels, variant): (String, usize, String) = (argument(0), argument(1), argument(2));
    let values = read("input");
    match (peer.as_str(), variant.as_str()) {
        ("linfa", "f32") => linfa!(f32, channels, values),
        ("linfa", "f64") => linfa!(f64, channels, values),
        ("picard", _) => {
            let data = ndarray::Array2::from_shape_vec((channels, values.len() / channels), values).expect("a shape");
            let mut config = picard::PicardConfig::builder().max_iter(100).tol(1e-7).random_state(0).build();
            config.fastica_it = Some(10);
            write(timed("0.1.6", || picard::Picard::fit_with_config(&data, &config)).full_unmixing().iter().copied());
        }
        _ => panic!("{peer} is not timed as {variant}"),
    }
}
