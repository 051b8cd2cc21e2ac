//! Reasons to doubt an estimate.

use std::fmt;

/// Why an estimate may be far from the truth. It prints as a sentence for the user.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Caveat {
    /// There are fewer samples than 30, or than the square of their dimension.
    FewSamples {
        /// How many there are.
        samples: usize,
        /// The number of their coordinates.
        dimension: usize,
    },
    /// One value is far more frequent than those beside it, as in digital silence or clipping.
    PointMass {
        /// The coordinate.
        column: usize,
        /// The value.
        value: f64,
        /// The share of the samples that have it.
        share: f64,
    },
    /// The samples lie on a curve or surface, or closer to one than their number can resolve.
    Unresolved,
    /// Most samples of one set lie where the other has none.
    NoOverlap,
}

impl Caveat {
    pub(super) fn of_size(samples: usize, dimension: usize) -> Option<Self> {
        /// The usual rule for a mean to be near normal.
        const FEWEST: usize = 30;
        // A correlation matrix alone has half the square of the dimension in entries.
        (samples < FEWEST.max(dimension * dimension)).then_some(Self::FewSamples { samples, dimension })
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::FewSamples { samples, dimension } => {
                write!(to, "{samples} samples are too few for dimension {dimension}, so the estimate is rough")
            }
            Self::PointMass { column, value, share } => write!(
                to,
                "{:.1}% of column {column} is exactly {value}, so it has no density; those samples were spread over \
                 the step between the values nearby",
                100.0 * share
            ),
            Self::Unresolved => to.write_str(
                "the samples lie on a curve or surface, as far as their number can tell, and may have no density; \
                 the estimate is only a bound",
            ),
            Self::NoOverlap => to
                .write_str("the two sets hardly overlap, so the divergences are large, but their size is extrapolated"),
        }
    }
}
