//! The instantaneous methods, and their settings.

/// An algorithm for [`Ica`](crate::Ica). Costs are for n sources and T samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Method {
    /// Minimizes the sum of the sources' Parzen entropies less `log |det W|`, which is their mutual information.
    ///
    /// It learns each source's density and kernel width, sets outliers aside, and ignores slow drift.
    /// An iteration costs O(n² T). The tolerance, by default 0.02, bounds the mean square of the last step, in standard
    /// errors of the entries.
    #[default]
    Entropy,
    /// The fixed-point rule `w = E[z g(w·z)] - E[g'(w·z)] w` of Hyvärinen (1999), on white signals `z`.
    ///
    /// An iteration costs O(n² T). The tolerance, by default 1e-4, bounds one less the cosine of any row's turn.
    FastIca(FastIcaConfig),
    /// Maximum likelihood with the score `tanh`, by the preconditioned L-BFGS of Ablin, Cardoso and Gramfort (2018).
    ///
    /// An iteration costs O(n² T). The tolerance, by default 1e-7, bounds every entry of the relative gradient.
    Picard(PicardConfig),
    /// Joint diagonalization of the fourth-order cumulants, after Cardoso and Souloumiac (1993).
    ///
    /// The one method for complex signals. It costs O(n⁴ T) once, and takes at most 64 real or 45 complex sources.
    /// The tolerance, by default 1e-5, bounds the sine of every rotation in a sweep.
    Jade,
}

/// The settings of [`Method::FastIca`]. The default is scikit-learn's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FastIcaConfig {
    /// The measure of non-Gaussianity.
    pub contrast: Contrast,
    /// Whether to find the sources one after another, rather than all at once. The iteration limit is then for each.
    pub deflation: bool,
}

/// FastICA's measure of non-Gaussianity, whose derivative is `g`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Contrast {
    /// `g(y) = tanh(y)`, for general use.
    #[default]
    LogCosh,
    /// `g(y) = y exp(-y² / 2)`, for very heavy tails.
    Exp,
    /// `g(y) = y³`, the kurtosis, for light tails without outliers.
    Cube,
}

/// The settings of [`Method::Picard`]. With both off it reaches the optimum of Infomax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PicardConfig {
    /// Whether the sources must be uncorrelated, as FastICA's are. On by default.
    pub orthogonal: bool,
    /// Whether sources may be sub-Gaussian as well as super-Gaussian. On by default.
    pub extended: bool,
}

impl Default for PicardConfig {
    fn default() -> Self {
        Self { orthogonal: true, extended: true }
    }
}
