//! The dual-gradient rules that are compared: the library's, and two that only mend the printed signs.

use itl_bss::{DualGradient, DualScore, Nonlinearity};

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Library(DualScore),
    /// Eq. 11 with the sign that descent on eq. 8 gives.
    SignedKurtosis,
    /// Eq. 14 with the signs and weights that eq. 12 gives.
    SignedNegentropy,
}

impl Nonlinearity for Variant {
    #[inline(always)]
    fn evaluate(&self, output: f64, means: [f64; 2]) -> (f64, [f64; 2]) {
        let kurtosis = || -DualScore::PrintedKurtosis.evaluate(output, means).0;
        match self {
            Self::Library(score) => score.evaluate(output, means),
            Self::SignedKurtosis => (kurtosis(), means),
            Self::SignedNegentropy => (output.powi(5) / 2.0 + kurtosis() / 6.0, means),
        }
    }
}

/// A rule with the step that suits it on each kind of source.
pub struct Contender {
    pub name: &'static str,
    pub variant: Variant,
    pub speech_step: f64,
    pub uniform_step: f64,
}

impl Contender {
    const fn new(name: &'static str, variant: Variant, speech_step: f64, uniform_step: f64) -> Self {
        Self { name, variant, speech_step, uniform_step }
    }

    pub fn rule(&self, step_size: f64) -> DualGradient<Variant> {
        let DualGradient { orthogonality, averaging, .. } = DualGradient::default();
        DualGradient { nonlinearity: self.variant, step_size, orthogonality, averaging }
    }
}

pub const CONTENDERS: [Contender; 7] = [
    Contender::new("eq. 11, as printed", Variant::Library(DualScore::PrintedKurtosis), 1e-8, 1e-4),
    Contender::new("eq. 14, as printed", Variant::Library(DualScore::PrintedNegentropy), 1e-8, 1e-4),
    Contender::new("eq. 11, sign mended", Variant::SignedKurtosis, 3e-10, 1e-4),
    Contender::new("eq. 14, signs mended", Variant::SignedNegentropy, 3e-9, 1e-4),
    Contender::new("kurtosis, running mean", Variant::Library(DualScore::Kurtosis), 3e-7, 1e-4),
    Contender::new("negentropy, running means", Variant::Library(DualScore::Negentropy), 2e-6, 6e-4),
    Contender::new("log cosh, running mean", Variant::Library(DualScore::LogCosh), 3e-3, 3e-2),
];

// Places in `CONTENDERS`.
pub const PRINTED_KURTOSIS: usize = 0;
pub const PRINTED_NEGENTROPY: usize = 1;
pub const KURTOSIS: usize = 4;
pub const NEGENTROPY: usize = 5;
pub const LOG_COSH: usize = 6;

#[cfg(test)]
mod tests {
    use super::*;
    use itl_bss::{DMatrix, OnlineIca};

    #[test]
    fn the_mended_signs_match_an_independent_prototype() {
        let frames = [0.5, 1.0, -1.2, 0.4, 0.8, -1.4, 1.5, 0.6, -0.3, -0.9, 0.1, 1.3];
        let expected = [
            [0.994973195353, 0.284432996406, -0.295068950945, 0.970419585316],
            [0.993348790949, 0.269068258397, -0.269257014316, 1.008094611831],
        ];
        for (contender, expected) in CONTENDERS[2..4].iter().zip(expected) {
            let start = DMatrix::from_row_slice(2, 2, &[0.9, 0.2, -0.3, 1.1]);
            let mut stream = OnlineIca::starting_from(&start, contender.rule(0.01)).unwrap();
            stream.process::<f64>(&frames, &mut [0.0; 12]).unwrap();
            assert!((stream.matrix() - DMatrix::from_row_slice(2, 2, &expected)).amax() < 1e-9, "{}", contender.name);
        }
    }
}
