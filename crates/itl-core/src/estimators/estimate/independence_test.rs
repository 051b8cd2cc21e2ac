//! A test of independence that holds its level on time series: HSIC on ranks, against shifts of one series.
//!
//! A shift keeps all that each series has of its own, and parts the two. The shifted series runs back and forth, as
//! between mirrors: a circular shift would bring in a jump, and reject one pair of random walks in five.

use super::{
    columns::generator,
    linear::{centred, orthonormal},
    rank_features::{
        BINS, FEATURE_COUNT, FEATURES, Features, KERNELS, LEVEL_AND_SPREAD, View, bin, in_cells, is_monotone,
        mean_features, serial_correlation, series, shuffled, views,
    },
    ranks::Ranked,
    surrogates,
};
use crate::{PermutationConfig, estimators::progress::Progress, estimators::slices::sort, vectorized};
use rand::{RngExt, seq::index};

/// The kernels on `x` and on `y` with which HSIC is taken. The last two find one variable as any function of the other.
const KERNEL_PAIRS: [(usize, usize); 5] = [(0, 0), (1, 1), (2, 2), (0, 2), (2, 0)];

/// The p-value of the independence of `x` and `y`, given `z`. No column is constant.
pub fn p_value(x: &[&Ranked], y: &[&Ranked], z: &[&Ranked], config: PermutationConfig, progress: Progress) -> f64 {
    if x.is_empty() || y.is_empty() {
        progress.finish();
        return 1.0;
    }
    let count = x[0].len();
    let [mut x, mut y] = if z.is_empty() { [views(x), views(y)] } else { conditional_views([x, y], z) };
    // The same answer whichever is named first.
    if x > y {
        std::mem::swap(&mut x, &mut y);
    }
    let fixed: Vec<Fixed> = x.iter().map(|view| Fixed::new(view)).collect();
    let statistics = |moved: &mut dyn Iterator<Item = &[u8]>| -> Vec<f64> {
        moved.flat_map(|moved| fixed.iter().flat_map(move |fixed| fixed.hsic(moved))).collect()
    };
    let observed = statistics(&mut y.iter().map(Vec::as_slice));

    let by_shuffles = |progress: Progress| {
        let surrogate = |number: usize| statistics(&mut shuffled(&y, config.stream(number)).iter().map(Vec::as_slice));
        surrogates::p_value(&observed, config.permutations, &surrogate, progress)
    };
    // Shifts would take a table that was sorted by one variable for two slow series, and find nothing.
    if is_sorted_by(&x, &y) || is_sorted_by(&y, &x) {
        return by_shuffles(progress);
    }
    let there_and_back = |view: &View| view.iter().chain(view.iter().rev()).chain(view).copied().collect();
    let mirrored: Vec<View> = y.iter().map(there_and_back).collect();
    let most = config.permutations.min(2 * count - 1);
    let shifts = index::sample(&mut generator(config.seed), 2 * count - 1, most).into_vec();
    let shifted = |number: usize| statistics(&mut mirrored.iter().map(|view| &view[shifts[number] + 1..][..count]));
    let p_value = surrogates::p_value(&observed, most, &shifted, progress);

    // A short series has few shifts. If the data beat them all, and rows can be exchanged, shuffles tell by how much.
    if most == config.permutations || p_value * (most as f64) > 1.0 || (has_memory(&x) && has_memory(&y)) {
        return p_value;
    }
    p_value.min(by_shuffles(Progress::SILENT))
}

/// Whether the rows are in the order of `key`, and the `other` variable has no memory but for its trend along that.
///
/// Then neighbours differ as much as next neighbours do. For an AR(1) series the ratio of the squares is `1 + ρ`.
fn is_sorted_by(key: &[View], other: &[View]) -> bool {
    let is_white = |view: &View| {
        let values = series(view, 0);
        let squares = |lag: usize| values.iter().zip(&values[lag..]).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
        squares(2) <= squares(1) * (1.0 + 2.0 / (values.len() as f64).sqrt())
    };
    key.iter().any(|view| is_monotone(view)) && other.iter().all(is_white)
}

/// Whether the level or the spread of a sample tells of the next one's, by more than two standard errors.
fn has_memory(views: &[View]) -> bool {
    let tells = |view: &View, feature| serial_correlation(&series(view, feature)).powi(2) * view.len() as f64 > 4.0;
    views.iter().any(|view| LEVEL_AND_SPREAD.iter().any(|&feature| tells(view, feature)))
}

/// Views of each column's ranks among the rows with nearly the same `z`. These are independent if the variables are,
/// given `z` (Bergsma 2011).
fn conditional_views(variables: [&[&Ranked]; 2], z: &[&Ranked]) -> [Vec<View>; 2] {
    // The effect of z within a cell must shrink faster than the test's noise does.
    let (count, mut basis) = (z[0].len(), Vec::new());
    let size = ((count as f64).cbrt() as usize).max(8);
    let rows = in_cells(z, size);
    for column in z {
        basis.extend(orthonormal(centred(&column.scores), &basis));
    }
    let mut generator = generator(0);
    let mut view = |column: &&Ranked| {
        let mut view = vec![0; count];
        let Some(rest) = orthonormal(centred(&column.scores), if column.is_smooth() { &basis } else { &[] }) else {
            return view;
        };
        for cell in rows.chunks(size) {
            // Evenly spaced ranks would vary more within a cell than across cells, which shifts compare.
            let (mut cell, mut shares) = (cell.to_vec(), Vec::from_iter(cell.iter().map(|_| generator.random())));
            cell.sort_by(|&first, &second| rest[first].total_cmp(&rest[second]));
            sort(&mut shares);
            cell.iter().zip(shares).for_each(|(&row, share)| view[row] = bin(share));
        }
        view
    };
    variables.map(|columns| columns.iter().map(&mut view).collect())
}

/// The view that is not shifted.
struct Fixed<'a> {
    bins: &'a [u8],
    /// The features of each bin less their means, so that a product's mean is a covariance.
    centred: [Features; BINS],
}

impl<'a> Fixed<'a> {
    fn new(bins: &'a [u8]) -> Self {
        let means = mean_features(bins);
        Self { bins, centred: FEATURES.map(|features| std::array::from_fn(|index| features[index] - means[index])) }
    }

    #[inline(never)]
    fn hsic(&self, moved: &[u8]) -> [f64; KERNEL_PAIRS.len()] {
        let mut counts = [[0u32; BINS]; BINS];
        for (&own, &other) in self.bins.iter().zip(moved) {
            counts[usize::from(own) % BINS][usize::from(other) % BINS] += 1;
        }
        let (features, weights, mut covariances) = (&*FEATURES, &*KERNELS, [[0.0; FEATURE_COUNT]; FEATURE_COUNT]);
        vectorized!(_ => for (counts, own) in counts.iter().zip(&self.centred) {
            let mut others = [0.0; FEATURE_COUNT];
            for (&count, features) in counts.iter().zip(features) {
                (0..FEATURE_COUNT).for_each(|index| others[index] += f64::from(count) * features[index]);
            }
            for (row, own) in covariances.iter_mut().zip(own) {
                (0..FEATURE_COUNT).for_each(|index| row[index] += own * others[index]);
            }
        });
        KERNEL_PAIRS.map(|(own, other)| {
            let of_row =
                |row: &Features| row.iter().zip(&weights[other]).map(|(x, weight)| x * x * weight).sum::<f64>();
            let sum: f64 = covariances.iter().zip(&weights[own]).map(|(row, weight)| weight * of_row(row)).sum();
            sum / (moved.len() as f64).powi(2)
        })
    }
}
