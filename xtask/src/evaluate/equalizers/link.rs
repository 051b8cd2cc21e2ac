//! Simulated links, and the error that a set of taps has on them.

use anyhow::{Context, Result, bail};
use itl_equalizers::Taps;
use itl_sim::{
    BernoulliGaussian, Bursty, BurstyConfig, Channel, Complex64, Constellation, DMatrix, Gaussian, IsotropicStable,
    Modulation, Real, Rng, RngExt, Sample, Source, paths, upsample,
};
use std::f64::consts::TAU;

pub const TAPS: usize = 31;
/// The symbols of a run, after its event if it has one.
const SYMBOLS: usize = 20480;

/// The channels that a cell draws from.
#[derive(Clone, Copy)]
pub enum Paths<'a> {
    /// CH1 or CH2 of Kim & Kwon, at a random phase.
    Paper,
    /// Five Gaussian taps.
    Random,
    /// Four rays through a raised cosine, at two samples a symbol.
    Rays,
    /// Measured taps at two samples a symbol, at a random phase.
    Measured(&'a [Complex64]),
}

/// What is added on top of the Gaussian noise.
#[derive(Clone, Copy, PartialEq)]
pub enum Impulses<'a> {
    None,
    /// With this probability a sample, Gaussian noise of this power.
    Bernoulli(f64, f64),
    /// Stable noise of index 1.4.
    Stable,
    /// Bursts of this mean length and power, which cover 2% of the samples.
    Bursts(f64, f64),
    /// A stretch of a recording of unit power, at this power.
    Recorded(&'a [f64], f64),
}

/// What else the equalizer meets.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    None,
    /// In cycles per symbol.
    CarrierOffset(f64),
    NewChannel,
    /// A factor on the amplitude.
    GainStep(f64),
    /// 8000 symbols of zeros.
    Gap,
    /// 40960 symbols of noise, as strong as the signal after them.
    NoiseFirst,
}

/// One kind of link.
#[derive(Clone)]
pub struct Cell<'a> {
    pub constellation: Constellation,
    pub paths: Paths<'a>,
    pub noise_power: f64,
    pub impulses: Impulses<'a>,
    pub event: Event,
}

/// One draw of a cell.
pub struct Link<T> {
    pub received: Vec<T>,
    /// The symbol from which on the link stays as it is.
    pub start: usize,
    /// The gain from then on.
    pub gain: f64,
    /// The least error that taps can have.
    pub wiener_error: f64,
    channel: Vec<Complex64>,
}

impl Cell<'_> {
    pub fn samples_per_symbol(&self) -> usize {
        if matches!(self.paths, Paths::Rays | Paths::Measured(_)) { 2 } else { 1 }
    }

    /// The mean squared error at which decision errors on one axis lie three deviations away.
    pub fn pass_mark(&self) -> f64 {
        let axes = if self.constellation.modulation() == Modulation::Pam { 1.0 } else { 2.0 };
        axes * (self.constellation.distance() / 6.0).powi(2)
    }

    pub fn draw<T: Sample>(&self, rng: &mut impl Rng) -> Result<Link<T>> {
        let per_symbol = self.samples_per_symbol();
        let start = match self.event {
            Event::None | Event::CarrierOffset(_) => 0,
            Event::NewChannel | Event::GainStep(_) => 10240,
            Event::Gap => 18240,
            Event::NoiseFirst => 40960,
        };
        let (taps, wiener_error) = self.draw_channel::<T>(rng)?;
        let sent = upsample(&self.constellation.draw(start + SYMBOLS, rng)?, per_symbol)?;
        let mut received = Channel::fir(&taps)?.apply(&sent);
        if let Event::CarrierOffset(offset) = self.event {
            let turn = |at: usize| Complex64::cis(TAU * offset * at as f64 / per_symbol as f64).convert::<T>();
            received.iter_mut().enumerate().for_each(|(at, sample)| *sample *= turn(at));
        }
        if self.event == Event::NewChannel {
            let before = Channel::fir(&self.draw_channel(rng)?.0)?.apply(&sent[..start * per_symbol]);
            received[..before.len()].copy_from_slice(&before);
        }
        let mut gain = 10f64.powf(rng.random_range(-3.0..3.0));
        if self.event == Event::NoiseFirst {
            Gaussian::new(1.0)?.fill(&mut received[..start * per_symbol], rng);
        }
        self.add_noise(&mut received, rng)?;

        let (before, after) = received.split_at_mut(start * per_symbol);
        before.iter_mut().for_each(|sample| *sample = sample.scale(Real::of(gain)));
        match self.event {
            Event::GainStep(step) => gain *= step,
            Event::Gap => before[(start - 8000) * per_symbol..].fill(T::ZERO),
            _ => {}
        }
        after.iter_mut().for_each(|sample| *sample = sample.scale(Real::of(gain)));
        Ok(Link { received, start, gain, wiener_error, channel: taps.into_iter().map(T::convert).collect() })
    }

    /// Taps that give unit power a sample and that the best equalizer opens with 3 dB to spare, with its error.
    fn draw_channel<T: Sample>(&self, rng: &mut impl Rng) -> Result<(Vec<T>, f64)> {
        for _ in 0..1000 {
            let taps: Vec<T> = match self.paths {
                Paths::Paper => paths::with_random_phase(if rng.random() { &paths::CH1 } else { &paths::CH2 }, rng),
                Paths::Random => paths::multipath(&paths::FIVE_TAP_PROFILE, rng)?,
                Paths::Rays => paths::rays(Default::default(), rng)?,
                Paths::Measured(taps) => {
                    let turn = Complex64::cis(rng.random_range(0.0..TAU));
                    taps.iter().map(|tap| (tap * turn).convert()).collect()
                }
            };
            let taps: Vec<Complex64> = taps.into_iter().map(T::convert).collect();
            let power = taps.iter().map(Complex64::norm_sqr).sum::<f64>() / self.samples_per_symbol() as f64;
            let taps: Vec<Complex64> = taps.iter().map(|tap| tap / power.sqrt()).collect();
            let error = self.wiener_error(&taps)?;
            if error <= self.pass_mark() / 2.0 {
                return Ok((taps.into_iter().map(Complex64::convert).collect(), error));
            }
        }
        bail!("no channel of this kind can be opened")
    }

    fn add_noise<T: Sample>(&self, signal: &mut [T], rng: &mut impl Rng) -> Result<()> {
        Gaussian::new(self.noise_power)?.add_to(signal, rng);
        match self.impulses {
            Impulses::None => {}
            Impulses::Bernoulli(chance, power) => BernoulliGaussian::new(0.0, chance, power)?.add_to(signal, rng),
            Impulses::Stable => IsotropicStable::from_gaussian_power::<T>(1.4, 0.003)?.add_to(signal, rng),
            Impulses::Bursts(mean_burst, impulse_power) => {
                let config =
                    BurstyConfig { background_power: 0.0, impulse_power, mean_burst, mean_gap: 49.0 * mean_burst };
                Bursty::new(config)?.add_to(signal, rng);
            }
            Impulses::Recorded(noise, power) => {
                let scale = (power / if T::IS_COMPLEX { 2.0 } else { 1.0 }).sqrt();
                let [re, im] = [(); 2].map(|()| noise.iter().cycle().skip(rng.random_range(0..noise.len())));
                for (sample, (&re, &im)) in signal.iter_mut().zip(re.zip(im)) {
                    *sample += (Complex64::new(re, im) * scale).convert::<T>();
                }
            }
        }
        Ok(())
    }

    /// What tap `tap` sees of the symbol `age` symbols back.
    fn response(&self, channel: &[Complex64], tap: usize, age: usize) -> Complex64 {
        let lag = ((age + 1) * self.samples_per_symbol() - 1).checked_sub(tap);
        lag.and_then(|lag| channel.get(lag)).copied().unwrap_or_default()
    }

    fn ages(&self, channel: &[Complex64]) -> usize {
        (channel.len() + TAPS) / self.samples_per_symbol()
    }

    /// The error of the Wiener filter at its best delay.
    fn wiener_error(&self, channel: &[Complex64]) -> Result<f64> {
        let mixing = DMatrix::from_fn(TAPS, self.ages(channel), |tap, age| self.response(channel, tap, age));
        let covariance = &mixing * mixing.adjoint() + DMatrix::identity(TAPS, TAPS).scale(self.noise_power);
        let filters = covariance.cholesky().context("the channel's covariance is singular")?.solve(&mixing);
        Ok((0..mixing.ncols()).map(|age| 1.0 - mixing.column(age).dotc(&filters.column(age)).re).fold(1.0, f64::min))
    }

    /// The mean squared error, without impulses, that `taps` have at `symbol`. The delay and the constellation's
    /// symmetry are forgiven, and with `is_free` any gain and phase too.
    pub fn error<T: Sample>(&self, link: &Link<T>, taps: &Taps<T>, symbol: usize, is_free: bool) -> f64 {
        let per_symbol = self.samples_per_symbol() as f64;
        let mut weights: Vec<Complex64> =
            taps.forward.iter().map(|tap| tap.convert::<Complex64>() * link.gain).collect();
        if let Event::CarrierOffset(offset) = self.event {
            for (tap, weight) in weights.iter_mut().enumerate() {
                *weight *= Complex64::cis(TAU * offset * (symbol as f64 + 1.0 - (tap + 1) as f64 / per_symbol));
            }
        }
        let mut power = self.noise_power * weights.iter().map(Complex64::norm_sqr).sum::<f64>();
        power += taps.offset.convert::<Complex64>().norm_sqr();
        let mut main = Complex64::ZERO;
        for age in 0..self.ages(&link.channel) {
            let terms = weights.iter().enumerate().map(|(tap, weight)| weight * self.response(&link.channel, tap, age));
            let response: Complex64 = terms.sum();
            power += response.norm_sqr();
            main = if response.norm_sqr() > main.norm_sqr() { response } else { main };
        }
        if is_free {
            return 1.0 - main.norm_sqr() / power;
        }
        let sector = TAU / self.constellation.symmetry() as f64;
        power + 1.0 - 2.0 * main.norm() * (main.arg() - (main.arg() / sector).round() * sector).cos()
    }
}
