use crate::{
    Dependence, Signals, Status,
    algebra::as_real,
    dependence,
    signals::{RECORDING, part_of, parts},
    tiles::{TILE, Tile, Weights, Working, pieces},
    whitening::out_of_range,
};
use itl_core::{Real, Result, Sample, check, parallel, saved::Format};
use nalgebra::DMatrix;
use std::borrow::Cow;

/// A fitted separation: `sources = unmixing (channels - mean)`, and `channels = mixing sources + mean`.
///
/// On the recording that it was fitted to, each source has zero mean and unit variance. The source with the most power
/// in the recording comes first, and each source's largest mixing coefficient is positive.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self", bound = ""))]
pub struct Model<T: Sample> {
    format: Format<1>,
    #[cfg_attr(feature = "serde", serde(with = "crate::saved_rows"))]
    unmixing: DMatrix<T>,
    #[cfg_attr(feature = "serde", serde(with = "crate::saved_rows"))]
    mixing: DMatrix<T>,
    mean: Vec<T>,
    rank: usize,
    status: Status,
    iterations: usize,
}

#[cfg(feature = "serde")]
itl_core::checked_serde!([T: Sample] Model<T>);

impl<T: Sample> Model<T> {
    pub(crate) fn new(
        unmixing: DMatrix<T>,
        mixing: DMatrix<T>,
        mean: Vec<T>,
        rank: usize,
        status: Status,
        iterations: usize,
    ) -> Self {
        Self { format: Format, unmixing, mixing, mean, rank, status, iterations }
    }

    fn check(&self) -> Result<()> {
        check::within("the rank", self.rank, 1..=self.channels())?;
        check::within("the number of components", self.components(), 1..=self.rank)?;
        check::length("a row of the unmixing matrix", self.unmixing.ncols(), self.channels())?;
        check::length("a row of the mixing matrix", self.mixing.ncols(), self.components())?;
        check::length("a column of the mixing matrix", self.mixing.nrows(), self.channels())?;
        check::all_finite("the unmixing matrix", self.unmixing.as_slice())?;
        check::all_finite("the mixing matrix", self.mixing.as_slice())?;
        check::all_finite("the mean", &self.mean)
    }

    /// The same model for another sample type, if its numbers fit that.
    pub(crate) fn convert<Other: Sample>(&self) -> Result<Model<Other>> {
        let (unmixing, mixing) = (self.unmixing.map(T::convert), self.mixing.map(T::convert));
        let mean = self.mean.iter().map(|value| value.convert()).collect();
        let model = Model::new(unmixing, mixing, mean, self.rank, self.status, self.iterations);
        model.check().map_err(|_| out_of_range())?;
        Ok(model)
    }

    /// The matrix of sources by channels that separates.
    pub fn unmixing(&self) -> &DMatrix<T> {
        &self.unmixing
    }

    /// The matrix of channels by sources: each column is one source's pattern, in the recording's units.
    pub fn mixing(&self) -> &DMatrix<T> {
        &self.mixing
    }

    /// The mean of each channel.
    pub fn mean(&self) -> &[T] {
        &self.mean
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.mean.len()
    }

    /// The number of sources.
    pub fn components(&self) -> usize {
        self.unmixing.nrows()
    }

    /// How many linearly independent channels the recording had.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How the fit ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether the fit reached its tolerance, at an answer that the data determine.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// How many iterations the fit took.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// The sources in `recording`.
    ///
    /// # Errors
    /// Here and below: if the number of channels is not the model's, or a sample is not finite.
    pub fn transform(&self, recording: &Signals<T>) -> Result<Signals<'static, T>> {
        let zeros = vec![T::ZERO; self.components()];
        Affine { name: RECORDING, before: &self.mean, matrix: as_real(&self.unmixing), after: &zeros }.apply(recording)
    }

    /// The recording that `sources` make, in its own units.
    pub fn inverse_transform(&self, sources: &Signals<T>) -> Result<Signals<'static, T>> {
        let zeros = vec![T::ZERO; self.components()];
        Affine { name: "the sources", before: &zeros, matrix: as_real(&self.mixing), after: &self.mean }.apply(sources)
    }

    /// `recording` without these sources, counted from 0, in its own units.
    ///
    /// All else stays, including what lies outside the components that were fitted.
    pub fn remove(&self, recording: &Signals<T>, sources: &[usize]) -> Result<Signals<'static, T>> {
        for &source in sources {
            check::within("a source to remove", source, 0..=self.components() - 1)?;
        }
        let removed: Vec<usize> = (0..self.components()).filter(|source| sources.contains(source)).collect();
        let share = as_real(&self.mixing.select_columns(&removed)) * as_real(&self.unmixing.select_rows(&removed));
        let matrix = DMatrix::identity(share.nrows(), share.ncols()) - share;
        Affine { name: RECORDING, before: &self.mean, matrix, after: &self.mean }.apply(recording)
    }

    /// The dependence that remains between the sources in `recording`, which tells whether the model fits it.
    pub fn dependence(&self, recording: &Signals<T>) -> Result<Dependence> {
        Ok(dependence::strongest(&self.transform(recording)?, parts::<T>()))
    }
}

/// The map `matrix (input - before) + after`.
struct Affine<'a, T> {
    name: &'static str,
    before: &'a [T],
    matrix: DMatrix<f64>,
    after: &'a [T],
}

impl<T: Sample> Affine<'_, T> {
    fn apply(&self, input: &Signals<T>) -> Result<Signals<'static, T>> {
        let allowed = format!("{}, as in the model", self.before.len());
        check::that("the number of channels", input.channels(), input.channels() == self.before.len(), &allowed)?;
        let mut output: Vec<Vec<T>> = self.after.iter().map(|_| vec![T::ZERO; input.samples()]).collect();
        let fill = if T::Real::IS_SINGLE { Self::fill::<f32> } else { Self::fill::<f64> };
        if !fill(self, input, &mut output) {
            input.check_finite(self.name)?;
            return Err(out_of_range());
        }
        Signals::from_list(output.into_iter().map(Cow::Owned).collect())
    }

    /// Writes the result, and says whether all of it is finite.
    fn fill<W: Working>(&self, input: &Signals<T>, output: &mut [Vec<T>]) -> bool {
        let (weights, parts) = (Weights::<W>::new(&self.matrix), parts::<T>());
        let mut channels: Vec<_> = output.iter_mut().map(|channel| channel.chunks_mut(TILE)).collect();
        let jobs = pieces(input.samples().div_ceil(TILE), self.matrix.ncols()).map(|piece| {
            let mut next_tile = || channels.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>();
            piece.map(|index| (index, next_tile())).collect::<Vec<_>>()
        });
        let finite = parallel::map(jobs, |job| {
            let (mut from, mut to) = (Tile::zeros(self.matrix.ncols(), 0), Tile::zeros(self.matrix.nrows(), 0));
            let mut finite = true;
            for (index, channels) in job {
                input.read(index, &mut from);
                for (index, row) in from.rows.iter_mut().enumerate() {
                    let centre = W::of(part_of(self.before[index / parts], index % parts));
                    row[..from.len].iter_mut().for_each(|value| *value -= centre);
                }
                W::multiply(&weights, &from, &mut to);
                for ((channel, rows), &shift) in channels.into_iter().zip(to.rows.chunks(parts)).zip(self.after) {
                    for ((value, re), im) in channel.iter_mut().zip(rows[0].iter()).zip(rows[parts - 1].iter()) {
                        *value = T::from_parts(Real::of(re.as_f64()), Real::of(im.as_f64())) + shift;
                        finite &= value.has_finite_parts();
                    }
                }
            }
            finite
        });
        !finite.contains(&false)
    }
}
