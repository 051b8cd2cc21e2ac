//! Lu & Chu (2014): a dual-gradient rule on negentropy, to separate two voices.

mod claims;
mod exhibits;
mod experiments;
mod rules;

use crate::reproduce::report::Report;
use crate::trials::Trials;
use anyhow::Result;

pub fn reproduce(trials: &Trials, speech: Option<&[Vec<f64>; 2]>) -> Result<Report> {
    let found = experiments::Findings::gather(trials, speech)?;
    Ok(Report {
        authors: "Lu & Chu (2014)",
        title: "Stochastic dual-gradient algorithm based on negative entropy",
        citation: "In Chinese. Article 1000-2537(2014)04-0084-04.",
        introduction: &[
            "The dual-gradient rule adapts a matrix at every sample with two steps: one climbs a measure of \
             non-Gaussianity, and one keeps the matrix orthogonal. The paper replaces the kurtosis (eq. 11) by negentropy \
             (eq. 14), to resist impulses.",
            "As printed, neither rule separates speech: both seek sub-Gaussian outputs, and so mix voices further. They do \
             separate uniform sources. Running means of the moments repair them, and negentropy by `log cosh` gives the \
             resistance to impulses that the paper is after. The figures show the printed and the repaired rules together.",
        ],
        exhibits: exhibits::all(&found)?,
        claims: claims::all(&found),
        reconstructed: &[
            "Our copy has lost the figures, the table's values, and eqs. 1, 2, 6, 12 and 13. We take eq. 6 as the squared \
             kurtosis, and eq. 12 as `k3² / 12 + k4² / 48`.",
            "The voices are synthetic, of 40000 samples, unless `--speech` gives two recordings. Each trial mixes them at random.",
            "The paper gives no settings. We whiten in batch, start from the identity, and take 400000 steps with \
             `β = 0.2`. The table gives each rule's step. Running means have a weight of 1e-4.",
            "The function `Φ` of eqs. 3 and 4 is `tanh`.",
            "The paper has no trial with impulses. Ours adds noise of ten deviations to 0.1% of the samples.",
        ],
        misprints: &[
            "Eq. 8 lacks the factor `z`: it should be `-(E[y⁴] - 3) E[y³ zᵀ]`.",
            "Eq. 9 is the gradient of a quarter of the squared Frobenius norm, not of the norm in eq. 7.",
            "In eq. 10 the term `3 E[y³]` and the penalty have the opposite sign to eqs. 5, 8 and 9.",
            "Descent on eq. 8 gives `+α` in eq. 11. The printed minus favours sub-Gaussian outputs.",
            "Eqs. 11 and 14 put one sample in place of a product of means, but `E[y⁷ z]` is not `E[y⁴] E[y³ z]`. Either \
             sign then suits only one kind of source.",
            "In eq. 14 the terms for skewness and kurtosis have opposite signs, and have lost their weights 1/2 and 1/6.",
            "Step 3 cites an eq. 15, which does not exist. It means eq. 14.",
            "Section 1 says that the natural gradient needs a matrix inverse. It does not.",
        ],
    })
}
