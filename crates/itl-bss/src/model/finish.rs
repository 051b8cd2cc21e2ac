//! From a map of the white signals to a model.

use super::Model;
use crate::{
    Status,
    algebra::{Field, hermitian_covariance, scale_columns, scale_rows},
    whitening::Whitening,
};
use itl_core::{Complex64, saved::Format};

/// Gives the sources unit variance, puts the strongest in the recording first, and makes each one's largest mixing
/// coefficient positive.
pub fn separation_model<F: Field>(
    mut map: Whitening<F>,
    status: Status,
    iterations: usize,
    gaussian_outputs: &[usize],
) -> Model<Complex64> {
    let covariances = &map.forward * hermitian_covariance::<F>(&map.moments.covariance);
    let deviation = |source| map.forward.row(source).dotc(&covariances.row(source)).real().sqrt();
    let deviations: Vec<f64> = (0..map.size()).map(deviation).collect();
    map.forward = scale_rows(map.forward, |source| deviations[source].recip());
    map.backward = scale_columns(map.backward, |source| deviations[source]);

    let loadings = map.loadings();
    for (source, column) in loadings.column_iter().enumerate() {
        let largest = column.iter().max_by(|first, second| first.modulus().total_cmp(&second.modulus()));
        let phase = largest.filter(|value| value.modulus() > 0.0).map_or(F::one(), |value| value.signum());
        map.forward.row_mut(source).apply(|value| *value *= phase);
        map.backward.column_mut(source).apply(|value| *value *= phase.conjugate());
    }
    let mut order: Vec<usize> = (0..map.size()).collect();
    order.sort_by(|&first, &second| loadings.column(second).norm().total_cmp(&loadings.column(first).norm()));
    (map.forward, map.backward) = (map.forward.select_rows(&order), map.backward.select_columns(&order));

    let gaussian_sources = (0..map.size()).filter(|&source| gaussian_outputs.contains(&order[source])).collect();
    let is_arbitrary = status == Status::Converged && 2 * gaussian_outputs.len() > map.size();
    let status = if is_arbitrary { Status::Unidentifiable } else { status };
    Model { status, iterations, gaussian_sources, ..whitening_model(&map) }
}

/// The map in the recording's own units.
pub fn whitening_model<F: Field>(map: &Whitening<F>) -> Model<Complex64> {
    let gains = &map.moments.units.gains;
    let mean = |channel: usize| {
        let part = |part| if part < F::PARTS { map.moments.recorded_mean(channel * F::PARTS + part) } else { 0.0 };
        Complex64::new(part(0), part(1))
    };
    Model {
        format: Format,
        unmixing: scale_columns(map.forward.map(F::to_complex), |channel| gains[channel]),
        mixing: scale_rows(map.backward.map(F::to_complex), |channel| gains[channel].recip()),
        mean: (0..gains.len()).map(mean).collect(),
        rank: map.rank,
        status: Status::Converged,
        iterations: 0,
        gaussian_sources: Vec::new(),
    }
}
