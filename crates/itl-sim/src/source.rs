use crate::samples::{mean_power, power_ratio, saturate, zeros};
use itl_core::{Complex64, Error, Result, Sample};
use rand::Rng;

/// A random stream of samples, real or complex, in either precision: a noise or a test signal.
///
/// Cutting the stream into calls of any size changes nothing. `f32` samples are the `f64` ones, rounded, and a draw
/// beyond the range of its type saturates.
pub trait Source {
    /// The next sample.
    fn step<T: Sample>(&mut self, rng: &mut (impl Rng + ?Sized)) -> T;

    /// The expected `|x|²` of samples of type `T`, which is infinite for a stable law with alpha below 2.
    fn power<T: Sample>(&self) -> f64;

    /// Overwrites `samples` with the next ones. This is the fast way to draw.
    fn fill<T: Sample>(&mut self, samples: &mut [T], rng: &mut (impl Rng + ?Sized)) {
        samples.fill_with(|| self.step(rng));
    }

    /// The next `count` samples.
    ///
    /// # Errors
    /// More than [`MOST_SAMPLES`](crate::MOST_SAMPLES).
    fn draw<T: Sample>(&mut self, count: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Vec<T>> {
        let mut samples = zeros(count)?;
        self.fill(&mut samples, rng);
        Ok(samples)
    }

    /// Adds the next samples to `signal`, in which a non-finite sample counts as zero.
    fn add_to<T: Sample>(&mut self, signal: &mut [T], rng: &mut (impl Rng + ?Sized)) {
        add_scaled(self, 1.0, signal, rng);
    }

    /// Adds the next samples, scaled so that their expected power is `snr_db` below the mean power of `signal`.
    /// Returns that noise power.
    ///
    /// # Errors
    /// A signal that is empty, silent or not finite; a source whose power is zero or infinite.
    fn add_at_snr<T: Sample>(&mut self, signal: &mut [T], snr_db: f64, rng: &mut (impl Rng + ?Sized)) -> Result<f64> {
        let power = self.power::<T>();
        if !power.is_normal() {
            let allowed = "finite and above 0 to set an SNR; stable noise has `add_at_generalized_snr`";
            return Err(Error::parameter("the noise's power", power, allowed));
        }
        let wanted = level_below(signal, snr_db)?;
        add_scaled(self, (wanted.sqrt() / power.sqrt()).min(f64::MAX), signal, rng);
        Ok(wanted)
    }
}

/// Adds the noise that `at_level` makes for the level `snr_db` below the mean power of `signal`. Returns that level.
pub(crate) fn add_at_level<T: Sample, Noise: Source>(
    at_level: impl FnOnce(f64) -> Result<Noise>,
    signal: &mut [T],
    snr_db: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<f64> {
    let level = level_below(signal, snr_db)?;
    at_level(level)?.add_to(signal, rng);
    Ok(level)
}

/// The level that is `snr_db` below the mean power of `signal`.
fn level_below<T: Sample>(signal: &[T], snr_db: f64) -> Result<f64> {
    let power = itl_core::check::positive("the signal's power", mean_power(signal)?)?;
    itl_core::check::positive("the noise level at this SNR", power / power_ratio("snr_db", snr_db)?)
}

fn add_scaled<T: Sample>(
    source: &mut (impl Source + ?Sized),
    gain: f64,
    signal: &mut [T],
    rng: &mut (impl Rng + ?Sized),
) {
    // The noise is drawn in `f64`, since it may lie outside the range of `f32` until it is scaled.
    if T::IS_COMPLEX {
        add_drawn_as::<Complex64, T>(source, gain, signal, rng);
    } else {
        add_drawn_as::<f64, T>(source, gain, signal, rng);
    }
}

fn add_drawn_as<Wide: Sample, T: Sample>(
    source: &mut (impl Source + ?Sized),
    gain: f64,
    signal: &mut [T],
    rng: &mut (impl Rng + ?Sized),
) {
    let mut noise = [Wide::ZERO; 128];
    for block in signal.chunks_mut(noise.len()) {
        source.fill(&mut noise[..block.len()], rng);
        for (sample, noise) in block.iter_mut().zip(&noise) {
            let clean = if sample.has_finite_parts() { sample.convert() } else { Complex64::ZERO };
            *sample = saturate(clean + noise.convert::<Complex64>() * gain);
        }
    }
}
