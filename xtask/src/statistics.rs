//! Summaries of trials.

pub use itl_cli::rounded;

/// The arithmetic mean.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The value below which `share` of the values lie, interpolated between neighbours.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let place = share * last as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    // Equal neighbours may be infinite, and have no difference.
    if below == above { below } else { below + (above - below) * place.fract() }
}

/// The middle value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The mean at each position of curves of one length.
pub fn mean_curve(curves: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Vec<f64> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for curve in curves {
        sums.resize(curve.as_ref().len(), 0.0);
        sums.iter_mut().zip(curve.as_ref()).for_each(|(sum, value)| *sum += value);
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// A ratio of powers in decibels.
pub fn decibels(ratio: f64) -> f64 {
    10.0 * ratio.log10()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_of_known_values() {
        assert_eq!(median([4.0, 1.0, 3.0, 2.0]), 2.5);
        assert_eq!(quantile([1.0, f64::INFINITY], 1.0), f64::INFINITY);
        assert_eq!(mean_curve([[1.0, 2.0], [3.0, 6.0]]), [2.0, 4.0]);
        assert_eq!([-19.6449, 0.0, 43001.2, 1.5e-7].map(rounded), ["-19.64", "0", "43001", "1.5e-7"]);
    }
}
