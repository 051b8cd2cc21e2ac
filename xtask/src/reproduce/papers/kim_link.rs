//! The 4-PAM link that both of Kim's papers equalize, and its learning curves.

use crate::statistics::{decibels, mean, mean_curve};
use anyhow::Result;
use itl_cli::plot::{Panel, Series};
use itl_core::Constellation;
use itl_core::filter::{Criterion, Filter, Target};
use itl_sim::{BernoulliGaussian, Channel, Rng, Source};

const TAPS: usize = 11;
/// The equalizer's centre plus the channel's.
const DELAY: usize = 6;
const POWER: f64 = 5.0;
/// The variances of the noise between impulses, and of an impulse.
const BACKGROUND: f64 = 0.001;
const IMPULSE: f64 = 50.0;
/// Symbols between two readings of a curve.
pub const INTERVAL: usize = 20;

pub fn symbols() -> Result<Constellation> {
    Ok(Constellation::pam(4)?.with_power(POWER)?)
}

/// A filter that starts as a spike at its centre.
pub fn equalizer<C: Criterion<f64>>(step_size: f64, criterion: C) -> Result<Filter<f64, C>> {
    let mut filter = Filter::new(TAPS, step_size, criterion)?;
    filter.set_taps(&std::array::from_fn::<_, TAPS, _>(|tap| f64::from(tap == TAPS / 2)))?;
    Ok(filter)
}

/// A criterion behind a pointer, so that the filter is compiled once for them all.
struct AnyCriterion<'a, Aim>(&'a mut dyn Criterion<f64, Target = Aim>);

impl<Aim: Target> Criterion<f64> for AnyCriterion<'_, Aim> {
    type Target = Aim;

    fn window(&self) -> usize {
        self.0.window()
    }

    fn scores(&mut self, outputs: &[f64], targets: &[Aim], scores: &mut [f64]) {
        self.0.scores(outputs, targets, scores);
    }

    fn weight(&self) -> f64 {
        self.0.weight()
    }

    fn interrupt(&mut self) {
        self.0.interrupt();
    }
}

/// One trial's signals.
pub struct Link {
    channel: [f64; 3],
    pub noise: Vec<f64>,
    pub received: Vec<f64>,
    /// The symbols sent, delayed to meet the outputs.
    pub sent: Vec<f64>,
    /// The targets of a blind criterion.
    pub nothing: Vec<()>,
}

/// The state of an equalizer at one reading.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The mean squared error that its taps would give without impulses.
    pub error: f64,
    /// The same, once the output is divided by its gain.
    pub rescaled_error: f64,
    pub gain: f64,
    pub bandwidth: f64,
}

impl Link {
    pub fn draw(channel: [f64; 3], impulse_rate: f64, count: usize, rng: &mut impl Rng) -> Result<Self> {
        let symbols: Vec<f64> = symbols()?.draw(count, rng)?;
        let noise: Vec<f64> = BernoulliGaussian::new(BACKGROUND, impulse_rate, IMPULSE)?.draw(count, rng)?;
        let received =
            Channel::fir(&channel)?.apply(&symbols).iter().zip(&noise).map(|(clean, noise)| clean + noise).collect();
        let sent = [0.0; DELAY].into_iter().chain(symbols).take(count).collect();
        Ok(Self { channel, noise, received, sent, nothing: vec![(); count] })
    }

    /// Runs a criterion from a spike.
    pub fn learn<C: Criterion<f64>>(
        &self,
        step_size: f64,
        mut criterion: C,
        targets: &[C::Target],
    ) -> Result<Vec<Reading>> {
        self.run(equalizer(step_size, AnyCriterion(&mut criterion))?, targets)
    }

    fn run<Aim: Target>(&self, mut filter: Filter<f64, AnyCriterion<Aim>>, targets: &[Aim]) -> Result<Vec<Reading>> {
        self.follow(targets, |received, targets| {
            filter.process(received, targets, &mut [0.0; INTERVAL])?;
            Ok((filter.taps(), f64::NAN))
        })
    }

    /// Feeds each interval to `equalize`, which answers with the taps and the bandwidth after it.
    pub fn follow<Aim>(
        &self,
        targets: &[Aim],
        mut equalize: impl FnMut(&[f64], &[Aim]) -> Result<(Vec<f64>, f64)>,
    ) -> Result<Vec<Reading>> {
        let mut channel = Channel::fir(&self.channel)?;
        let read = |(received, targets)| {
            let (mut taps, bandwidth) = equalize(received, targets)?;
            let noise = BACKGROUND * energy(&taps);
            // The zeros also empty the channel for the next reading.
            taps.extend([0.0; 2]);
            let response = channel.apply(&taps);
            let gain = response.iter().fold(0.0, |most, tap| tap.abs().max(most));
            let residue = POWER * (energy(&response) - gain * gain) + noise;
            Ok(Reading {
                error: residue + POWER * (1.0 - gain).powi(2),
                rescaled_error: residue / (gain * gain),
                gain,
                bandwidth,
            })
        };
        self.received.chunks_exact(INTERVAL).zip(targets.chunks_exact(INTERVAL)).map(read).collect()
    }
}

fn energy(taps: &[f64]) -> f64 {
    taps.iter().map(|tap| tap * tap).sum()
}

/// The readings of all trials of one method.
pub struct Learning(pub Vec<Vec<Reading>>);

impl Learning {
    /// One quantity against the symbol count, averaged over the trials.
    pub fn curve(&self, quantity: fn(&Reading) -> f64) -> impl Iterator<Item = (f64, f64)> + use<> {
        let means = mean_curve(self.0.iter().map(|trial| trial.iter().map(quantity).collect::<Vec<_>>()));
        (1..).map(|reading| (reading * INTERVAL) as f64).zip(means)
    }

    /// One quantity over the last tenth of the symbols.
    pub fn last(&self, quantity: fn(&Reading) -> f64) -> f64 {
        mean(self.0.iter().flat_map(|trial| trial[trial.len() - trial.len() / 10..].iter().map(quantity)))
    }

    /// The final error in decibels.
    pub fn end(&self) -> f64 {
        decibels(self.last(|reading| reading.error))
    }

    /// The symbols until the error first falls to `level` decibels, which are infinite if it never does.
    pub fn time_to(&self, level: f64) -> f64 {
        self.curve(|reading| reading.error)
            .find(|&(_, error)| decibels(error) <= level)
            .map_or(f64::INFINITY, |(symbols, _)| symbols)
    }

    pub fn series(&self, label: impl Into<String>) -> Series {
        Series::line(label, self.curve(|reading| reading.error).map(|(symbols, error)| (symbols, decibels(error))))
    }
}

pub fn error_panel() -> Panel {
    Panel::new("Symbols", "Mean squared error (dB)")
}
