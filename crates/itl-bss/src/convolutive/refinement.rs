//! Longer filters than one matrix a bin can hold, fitted to what the first separation says of each cell.
//!
//! A room rings for longer than a frame, so the frames before and after also tell of a talker. With `m` the talker's
//! share of the variance `v` of the first microphone `x`, its sound there has mean `m x` and variance `m (1 - m) v`. The
//! filter is the weighted least-squares fit to that. Repeating this fits the filter to its own errors, and loses.

use super::{
    demixer::Band,
    grid::{BINS, Cell, Grid, Reals, vectors},
    kernels::{Cholesky, TINY, correlations, product},
};
use itl_core::{
    dsp::simd::{Simd, SimdFloat, Vector, constant},
    vectorized,
};

/// The frames that a filter spans: the one before, its own, and the one after.
pub const SPAN: usize = 3;
/// What is added to `m (1 - m)`, so that no cell counts as certain: -25 dB.
const LEAST_UNCERTAINTY: f32 = 0.003;
/// The share by which the covariance is raised, which holds the filters near the first ones. At 0.03 they lose 0.7 dB.
const RIDGE: f32 = 0.5;
/// The same for the filters back to the microphones.
const IMAGE_RIDGE: f32 = 1e-3;

/// One band's filters. Column `frame * inputs + input` takes that frame of the span.
pub struct Responses {
    /// From the microphones to the talkers.
    pub unmixing: Grid<Cell>,
    /// From the talkers to the microphones.
    pub mixing: Grid<Cell>,
}

/// Each of `signals` at each frame of the span.
fn spanned(signals: &Grid<Cell>) -> Vec<&[Cell]> {
    let frames = signals.width() + 1 - SPAN;
    (0..SPAN).flat_map(|shift| signals.rows().into_iter().map(move |row| &row[shift..][..frames])).collect()
}

/// Refits the talkers of `band`, whose relative variances and mean powers these are.
pub fn refine(band: &Band, variances: Grid<Reals>, means: &[Reals]) -> Responses {
    let (microphones, inputs) = (band.white.height(), spanned(&band.white));
    let (middle, frames) = (SPAN / 2, inputs[0].len());
    let first = band.projected();
    let (mut weights, mut errors) = (variances, product(&first, &band.white.rows()));
    vectorized!(simd => for at in vectors(simd) {
        weigh(simd, at, &band.white[0], means, &mut weights, &mut errors);
    });

    let weights: Vec<_> = weights.rows().into_iter().map(|row| &row[middle..][..frames]).collect();
    let mut filters = Grid::<Cell>::zeros(first.height(), inputs.len());
    for (talker, covariance) in correlations(&inputs, None, &weights).into_iter().enumerate() {
        let cross = correlations(&[&errors[talker][middle..][..frames]], Some(&inputs), &weights[talker..=talker]);
        filters[talker].copy_from_slice(&Cholesky::new(covariance, RIDGE).solve(&cross[0])[0]);
        for (entry, first) in filters[talker][middle * microphones..].iter_mut().zip(&first[talker]) {
            *entry = Cell::from_fn(|bin| entry.bin(bin) + first.bin(bin));
        }
    }

    let mixing = images(band, &product(&filters, &inputs));
    let (whitening, level) = (band.colouring.inverse(), &band.colouring.0[0][0]);
    let whitening =
        Grid::from_fn(inputs.len(), inputs.len(), |row, column| match row / microphones == column / microphones {
            true => whitening[row % microphones][column % microphones],
            false => Cell::default(),
        });
    let mixing = Grid::from_fn(mixing.height(), mixing.width(), |row, column| {
        Cell::from_fn(|bin| mixing[row][column].bin(bin) / level.bin(bin).re)
    });
    Responses { unmixing: product(&band.at_first_microphone(&filters), &whitening.rows()), mixing }
}

/// The least-squares filters from `talkers`, which begin half a span in, to the microphones.
fn images(band: &Band, talkers: &Grid<Cell>) -> Grid<Cell> {
    let inputs = spanned(talkers);
    let (frames, weights) = (inputs[0].len(), vec![Reals([1.0; BINS]); inputs[0].len()]);
    let heard: Vec<_> = band.white.rows().into_iter().map(|row| &row[SPAN - 1..][..frames]).collect();
    let covariance = Cholesky::new(correlations(&inputs, None, &[&weights]).remove(0), IMAGE_RIDGE);
    product(&band.colouring.0, &covariance.solve(&correlations(&heard, Some(&inputs), &[&weights])[0]).rows())
}

/// Turns the `variances` into the weights of the fit, and the `outputs` into what they lack of its targets.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    at: usize,
    microphone: &[Cell],
    means: &[Reals],
    variances: &mut Grid<Reals>,
    outputs: &mut Grid<Cell>,
) {
    let (zero, one): (Vector<f32, S>, Vector<f32, S>) = (constant(simd, 0.0), constant(simd, 1.0));
    let level = means.iter().fold(
        zero + TINY,
        #[inline(always)]
        |sum, mean| sum + mean.get(simd, at),
    );
    for (frame, heard) in microphone.iter().enumerate() {
        let (mut total, mut sharp, mut sharp_total) = (zero + TINY, [zero; super::MOST_MICROPHONES], zero + TINY);
        for (talker, mean) in means.iter().enumerate() {
            let variance = variances[talker][frame].get(simd, at) * mean.get(simd, at) / level;
            // Each output still holds some of the others, so the shares are sharpened, by the power 1.5.
            sharp[talker] = variance * variance.sqrt();
            (total, sharp_total) = (total + variance, sharp_total + sharp[talker]);
        }
        for (talker, &sharp) in sharp[..means.len()].iter().enumerate() {
            let share = sharp / sharp_total;
            variances[talker][frame].set(simd, at, one / (total * (share * (one - share) + LEAST_UNCERTAINTY)));
            let output = &mut outputs[talker][frame];
            output.set(at, heard.get(simd, at).scale(share).minus(output.get(simd, at)));
        }
    }
}
