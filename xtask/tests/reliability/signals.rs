//! Signals made of ordinary and hostile stretches.

use itl_core::{Complex64, Sample};
use itl_sim::{RngExt, trial_rng};
use proptest::prelude::*;
use proptest::sample::select;

/// Each is near an edge of `f32` or `f64`, or of their squares.
const EXTREMES: [f64; 18] = [
    0.0,
    5e-324,
    1e-300,
    1e-155,
    1e-140,
    1e-42,
    1e-30,
    1e-17,
    1e-6,
    1e6,
    9e14,
    1e19,
    3e38,
    9e149,
    1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

#[derive(Clone, Copy, Debug)]
enum Shape {
    Constant,
    Symbols,
    Noise,
    Tone,
    /// Noise of unit size, with a few samples at the stretch's level.
    Clicks,
    /// Noise that goes from unit size to the stretch's level.
    Ramp,
}

#[derive(Clone, Debug)]
pub struct Stretch {
    shape: Shape,
    length: usize,
    /// The level of the first signal, and of the second.
    levels: [f64; 2],
    seed: u64,
}

impl Stretch {
    pub fn ordinary(length: usize) -> Self {
        Self { shape: Shape::Symbols, length, levels: [1.0; 2], seed: 1 }
    }

    /// A signal, and a noisy copy of it at the second level.
    pub fn draw(&self) -> [Vec<f64>; 2] {
        let mut rng = trial_rng(self.seed, 0);
        let pairs = (0..self.length).map(|at| {
            let (noise, other, is_click) = (rng.random_range(-1.0..1.0), rng.random::<f64>(), rng.random_bool(0.01));
            let sample = |level: f64, disturbance: f64| match self.shape {
                Shape::Constant => level,
                Shape::Symbols => level * (0.7 * f64::signum(noise) + disturbance),
                Shape::Noise => level * (noise + disturbance),
                Shape::Tone => level * (0.3 * at as f64).sin(),
                Shape::Clicks if is_click => level,
                Shape::Clicks => noise + disturbance,
                Shape::Ramp => level.powf(at as f64 / self.length as f64) * (noise + disturbance),
            };
            (sample(self.levels[0], 0.0), sample(self.levels[1], 0.01 * other))
        });
        <(Vec<f64>, Vec<f64>)>::from_iter(pairs).into()
    }
}

pub fn extreme() -> impl Strategy<Value = f64> {
    (select(&EXTREMES[..]), select(&[1.0, -1.0][..])).prop_map(|(size, sign)| size * sign)
}

/// Up to four stretches, each of up to `longest` samples.
pub fn stretches(longest: usize) -> impl Strategy<Value = Vec<Stretch>> {
    use Shape::*;
    let levels = prop_oneof![
        Just([1.0; 2]),
        extreme().prop_map(|level| [level; 2]),
        extreme().prop_map(|level| [level, 1.0]),
        extreme().prop_map(|level| [1.0, level]),
        [extreme(), extreme()],
    ];
    let shape = select(&[Constant, Symbols, Noise, Tone, Clicks, Ramp][..]);
    let stretch = (shape, prop_oneof![0..4_usize, 0..longest, Just(longest)], levels, any::<u64>());
    prop::collection::vec(
        stretch.prop_map(|(shape, length, levels, seed)| Stretch { shape, length, levels, seed }),
        1..5,
    )
}

/// The two signals of `stretches`, cut to a multiple of `unit` samples.
pub fn joined(stretches: &[Stretch], unit: usize) -> [Vec<f64>; 2] {
    [0, 1].map(|which| {
        let mut signal = Vec::from_iter(stretches.iter().flat_map(|stretch| stretch.draw()[which].clone()));
        signal.truncate(signal.len() / unit * unit);
        signal
    })
}

/// `values` as samples, two at a time if those are complex.
pub fn samples<T: Sample>(values: &[f64]) -> Vec<T> {
    let sample = |parts: &[f64]| Complex64::new(parts[0], parts[parts.len() - 1]).convert();
    values.chunks(1 + usize::from(T::IS_COMPLEX)).map(sample).collect()
}

/// The real and imaginary parts of `samples`.
pub fn values<T: Sample>(samples: impl IntoIterator<Item = T>) -> Vec<f64> {
    samples.into_iter().map(T::convert::<Complex64>).flat_map(|sample| [sample.re, sample.im]).collect()
}
