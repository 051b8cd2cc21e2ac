//! The linear stage: a diagonal Kalman filter in each bin of the STFT (after Enzner & Vary 2006), up to 8 kHz.
//!
//! With taps `w`, their variances `p`, past loudspeaker spectra `x` and the error `e = y - Σ w x`:
//!
//! ```text
//! k = p conj(x) / (Σ p |x|² + noise)      w ← turn w + k e      p ← (1 - k x) p + process noise
//! ```
//!
//! It starts with no taps and no variance, so only an error that follows the loudspeaker opens it.

use super::bands::SPEECH_BINS;
use itl_core::dsp::simd::{self, Simd, Vector};
use itl_core::dsp::{Packed, Planes, View};
use itl_core::{Complex32, vectorized};

/// The taps of each bin. They lie half a hop (4 ms) apart; a whole hop loses 2 dB at the worst alignment.
pub const TAPS: usize = 48;
/// The taps before the direct path.
const LEAD: usize = 3;
/// The bins that share an estimate of misalignment.
const GROUP: usize = 8;
/// The least power that is divided by.
const FLOOR: f32 = 1e-30;

// Memories are the share that is kept from one hop of 8 ms to the next. All were tuned for ERLE on recorded calls.
const NOISE_MEMORY: f32 = 0.8;
const MISALIGNMENT_MEMORY: f32 = 0.94;
/// The noise at the start, over the microphone's power.
const FIRST_NOISE: f32 = 2.0;
/// Process noise of a tap in a hop: over its own power, and over the measured misalignment.
const TAP_NOISE: f32 = 8e-4;
const MISALIGNMENT_NOISE: f32 = 0.1;
/// Process noise of the whole path: of its gain (limiters), and of its phase at 8 kHz (clock drift), in radians².
const GAIN_NOISE: f32 = 6e-3;
const PHASE_NOISE: f32 = 0.1;
/// The expected power of a tap, over the direct one's, falls by this factor for each tap before it.
const ONSET: f32 = 0.3;
/// The taps after the direct one at which that power has fallen to a quarter.
const DECAY: f32 = 2.0;

/// The loudspeakers' recent spectra: a row for each, for every half hop.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct History {
    rows: Planes<Complex32>,
    width: usize,
    loudspeakers: usize,
    depth: usize,
    newest: usize,
}

impl History {
    pub fn new(depth: usize, loudspeakers: usize, width: usize) -> Self {
        Self { rows: Planes::zeros(depth * loudspeakers * width), width, loudspeakers, depth, newest: 0 }
    }

    #[cfg(feature = "serde")]
    pub fn shape(&self) -> [usize; 3] {
        [self.width, self.loudspeakers, self.depth]
    }

    pub fn clear(&mut self) {
        self.newest = 0;
        self.rows.clear();
    }

    /// Takes the newest spectrum of each loudspeaker in turn.
    #[inline(always)]
    pub fn push(&mut self, loudspeaker: usize, spectrum: &[Complex32]) {
        self.newest = (self.newest % self.depth + self.depth - usize::from(loudspeaker == 0)) % self.depth;
        let mut rows = self.rows.view_mut();
        let row = rows.part((self.newest * self.loudspeakers + loudspeaker) * self.width, self.width);
        for ((re, im), bin) in row.re.iter_mut().zip(row.im).zip(spectrum) {
            (*re, *im) = (bin.re, bin.im);
        }
    }

    #[inline(always)]
    fn row(&self, age: usize, loudspeaker: usize) -> View<'_, Complex32> {
        let place = (self.newest + age) % self.depth;
        self.rows.view().skip((place * self.loudspeakers + loudspeaker) * self.width).take(self.width)
    }
}

/// What the filter makes of one hop, at each bin.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub echo: [[f32; SPEECH_BINS]; 2],
    /// The variance of `echo`.
    pub variance: [f32; SPEECH_BINS],
}

impl Estimate {
    pub const NONE: Self = Self { echo: [[0.0; SPEECH_BINS]; 2], variance: [0.0; SPEECH_BINS] };

    /// The echo and its variance at any `bin`.
    #[inline(always)]
    pub fn at(&self, bin: usize) -> (Complex32, f32) {
        let Self { echo: [re, im], variance } = self;
        if bin < SPEECH_BINS { (Complex32::new(re[bin], im[bin]), variance[bin]) } else { (Complex32::ZERO, 0.0) }
    }
}

#[derive(Clone, Debug)]
pub struct Subtractor {
    /// For each loudspeaker and tap, a row of bins.
    pub taps: Planes<Complex32>,
    pub variances: Planes<f32>,
    /// The running power of the error.
    pub noise: Vec<f32>,
    /// For each loudspeaker and bin, running sums of the error times the direct reference, and of that one's power.
    pub correlations: Vec<(Complex32, f32)>,
}

impl Subtractor {
    pub fn new(loudspeakers: usize, width: usize) -> Self {
        let (len, correlations) = (loudspeakers * TAPS * width, vec![(Complex32::ZERO, 0.0); loudspeakers * width]);
        Self { taps: Planes::zeros(len), variances: Planes::zeros(len), noise: vec![0.0; width], correlations }
    }

    pub fn reset(&mut self) {
        self.taps.clear();
        self.variances.clear();
        self.noise.fill(0.0);
        self.correlations.fill((Complex32::ZERO, 0.0));
    }

    /// Estimates the echo in `microphone`, whose direct path is `lag` hops late, and learns from the error.
    #[inline(never)]
    pub fn update(&mut self, history: &History, lag: usize, microphone: &[Complex32]) -> Estimate {
        let mut estimate = Estimate::NONE;
        vectorized!(simd => self.update_with(simd, history, 2 * lag, microphone, &mut estimate));
        // Only signals beyond all reason overflow.
        if !estimate.echo.as_flattened().iter().fold(true, |all, value| all & (value.abs() < 1e18)) {
            self.reset();
            estimate = Estimate::NONE;
        }
        estimate
    }

    #[inline(always)]
    fn update_with<S: Simd>(
        &mut self,
        simd: S,
        history: &History,
        direct: usize,
        microphone: &[Complex32],
        Estimate { echo, variance }: &mut Estimate,
    ) {
        let (width, first) = (history.width, direct.saturating_sub(LEAD));
        for row in 0..history.loudspeakers * TAPS {
            let (past, start) = (history.row(first + row % TAPS, row / TAPS), row * width);
            let (taps, variances) =
                (self.taps.view().skip(start).take(width), &self.variances.view().re[start..][..width]);
            for at in Packed::<Complex32, S>::starts(width) {
                let (past, own): (_, Vector<f32, S>) = (past.load(simd, at), simd::load(simd, variances, at));
                Packed::load(simd, echo, at).add_product::<false>(taps.load(simd, at), past).store(echo, at);
                simd::store(own * past.norm_sqr() + simd::load::<S, Vector<f32, S>>(simd, variance, at), variance, at);
            }
        }

        // The newest error is part of its own variance, so a near voice or a click weighs little.
        let (mut weights, mut errors) = ([0.0; SPEECH_BINS], [Complex32::ZERO; SPEECH_BINS]);
        let bins = width.min(microphone.len()).min(SPEECH_BINS);
        for (bin, (noise, heard)) in self.noise[..bins].iter_mut().zip(&microphone[..bins]).enumerate() {
            errors[bin] = heard - Complex32::new(echo[0][bin], echo[1][bin]);
            // With too low a start, the filter would open to noise.
            let old = if *noise > 0.0 { *noise } else { FIRST_NOISE * heard.norm_sqr() };
            *noise = NOISE_MEMORY * old + (1.0 - NOISE_MEMORY) * errors[bin].norm_sqr() + FLOOR;
            weights[bin] = 1.0 / (variance[bin] + *noise);
        }
        let turns = turns(&errors, &weights, echo);
        let mut steps = [[0.0; SPEECH_BINS]; 2];
        for (bin, heard) in microphone[..bins].iter().enumerate() {
            let turned = Complex32::new(turns[0][bin], turns[1][bin]) * Complex32::new(echo[0][bin], echo[1][bin]);
            let step = (heard - turned) * weights[bin];
            (echo[0][bin], echo[1][bin], steps[0][bin], steps[1][bin]) = (turned.re, turned.im, step.re, step.im);
        }

        for loudspeaker in 0..history.loudspeakers {
            let correlations = &mut self.correlations[loudspeaker * width..][..width];
            let misalignments = misalignments(correlations, history.row(direct, loudspeaker), &errors, &weights);
            for tap in 0..TAPS {
                let (past, start) = (history.row(first + tap, loudspeaker), (loudspeaker * TAPS + tap) * width);
                let (mut taps, variances) = (self.taps.view_mut(), &mut self.variances.view_mut().re[start..][..width]);
                let (mut taps, share) =
                    (taps.part(start, width), expected_power(first + tap, direct) * MISALIGNMENT_NOISE);
                for at in Packed::<Complex32, S>::starts(width) {
                    let [own, weight, misalignment]: [Vector<f32, S>; 3] = [
                        simd::load(simd, variances, at),
                        simd::load(simd, &weights, at),
                        simd::load(simd, &misalignments, at),
                    ];
                    let past = past.load(simd, at);
                    let change = Packed::load(simd, &steps, at).times(past.conj()).scale(own);
                    let tap = change.add_product::<false>(Packed::load(simd, &turns, at), taps.view().load(simd, at));
                    taps.store(at, tap);
                    let kept = own - own * (own * past.norm_sqr() * weight);
                    simd::store(kept + tap.norm_sqr() * TAP_NOISE + misalignment * share, variances, at);
                }
            }
        }
    }
}

/// The power of the tap at `age` over that of the `direct` one, before any data.
#[inline(always)]
fn expected_power(age: usize, direct: usize) -> f32 {
    if age < direct { ONSET.powi((direct - age) as i32) } else { (1.0 + (age - direct) as f32 / DECAY).powi(-2) }
}

/// The factor on each bin by which the whole path has changed: one gain and one shift in time, fitted to all bins.
#[inline(always)]
fn turns(
    errors: &[Complex32; SPEECH_BINS],
    weights: &[f32; SPEECH_BINS],
    echo: &[[f32; SPEECH_BINS]; 2],
) -> [[f32; SPEECH_BINS]; 2] {
    let frequency = |bin: usize| bin as f32 / SPEECH_BINS as f32;
    let (mut gain, mut phase) = ([0.0, 1.0 / GAIN_NOISE], [0.0, 1.0 / PHASE_NOISE]);
    for bin in 0..SPEECH_BINS {
        let echo = Complex32::new(echo[0][bin], echo[1][bin]);
        let (along, size) = (errors[bin] * echo.conj() * weights[bin], echo.norm_sqr() * weights[bin]);
        gain = [gain[0] + along.re, gain[1] + size];
        phase = [phase[0] + frequency(bin) * along.im, phase[1] + frequency(bin).powi(2) * size];
    }
    let (gain, phase, mut turns) = (1.0 + gain[0] / gain[1], phase[0] / phase[1], [[0.0; SPEECH_BINS]; 2]);
    let [re, im] = &mut turns;
    for (bin, (re, im)) in re.iter_mut().zip(im).enumerate() {
        // A rational form of the exponential, whose magnitude is exactly 1.
        let tangent = 0.5 * phase * frequency(bin);
        let scale = gain / (1.0 + tangent * tangent);
        (*re, *im) = ((1.0 - tangent * tangent) * scale, 2.0 * tangent * scale);
    }
    turns
}

/// The squared error of the direct tap at each bin: the error's correlation with its `reference`, beyond chance.
#[inline(always)]
fn misalignments(
    correlations: &mut [(Complex32, f32)],
    reference: View<Complex32>,
    errors: &[Complex32; SPEECH_BINS],
    weights: &[f32; SPEECH_BINS],
) -> [f32; SPEECH_BINS] {
    let mut misalignments = [0.0; SPEECH_BINS];
    for (group, correlations) in correlations.chunks_exact_mut(GROUP).enumerate() {
        let (mut excess, mut excitation) = (0.0, 0.0);
        for (bin, (cross, power)) in (group * GROUP..).zip(correlations) {
            let weighted = reference.get(bin).conj() * weights[bin];
            *cross = *cross * MISALIGNMENT_MEMORY + errors[bin] * weighted + Complex32::new(1e-18, 1e-18);
            *power = *power * MISALIGNMENT_MEMORY + (reference.get(bin) * weighted).re + FLOOR;
            (excess, excitation) = (excess + cross.norm_sqr() / *power - 1.0, excitation + *power);
        }
        misalignments[group * GROUP..][..GROUP].fill(f32::max(excess, 0.0) / excitation);
    }
    misalignments
}
