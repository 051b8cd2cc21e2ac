//! The textbook filters, with their settings taken from the loud parts of the signals.

use super::config::{CancelConfig, CancelMethod};
use crate::canceller::interface::{AnyCanceller, Canceller};
use crate::canceller::robust::RobustConfig;
use crate::convex::{Cost, theory};
use itl_core::filter::parts::is_in_range;
use itl_core::filter::{Filter, FilterConfig, Layout, Mcc, Update};
use itl_core::{Real, Result, Sample};

const PROJECTION_ORDER: usize = 4;
const FORGETTING: f64 = 0.9995;
/// The share of the safe step that the plain gradient takes.
const STEP_SHARE: f64 = 0.25;
/// A step that has come to this share of the safe one is chosen again.
const OUTGROWN_SHARE: f64 = 0.5;
/// The spans in which a signal's power is measured, and their fewest samples.
const SPANS: usize = 400;
const SHORTEST_SPAN: usize = 16;
/// A fainter reference counts as silent: its step would be beyond the range that a filter takes.
const FAINTEST_POWER: f64 = 1e-35;
/// The samples over which the residual is compared with the estimate.
const MISFIT_SAMPLES: f64 = 256.0;

pub fn build<T: Sample>(config: &CancelConfig, reference: &[T], primary: &[T]) -> Result<AnyCanceller<T>> {
    let (plain, long) =
        (FilterConfig::default(), config.rate.map_or_else(RobustConfig::default, RobustConfig::for_rate));
    let taps = config.taps.unwrap_or(if config.method.is_recursive() { plain.layout.taps } else { long.taps });
    let heard = loudness(reference);
    let [usual, greatest] = heard.unwrap_or([1.0; 2]);
    // A stream that goes on may grow far louder, which the automatic regularization follows.
    let is_known = primary.len() < config.opening() || config.method.is_recursive();
    let regularization = is_known.then(|| Update::regularization_for(taps as f64 * usual));
    let (update, step_size) = match config.method {
        CancelMethod::Nlms => (Update::Normalized { regularization }, plain.step_size),
        CancelMethod::Apa => (Update::Projection { order: PROJECTION_ORDER, regularization }, plain.step_size),
        CancelMethod::Rls | CancelMethod::Rmcc => {
            (Update::Recursive { forgetting: config.forgetting.unwrap_or(FORGETTING), regularization }, 1.0)
        }
        _ => (Update::Gradient, STEP_SHARE * theory::safe_step_bound(taps, greatest)?),
    };
    let deviation = matches!(config.method, CancelMethod::Mcc | CancelMethod::Rmcc)
        .then(|| loudness(primary).map_or(1.0, |[usual, _]| usual.sqrt()));
    let cost = match deviation {
        Some(deviation) => Cost::Mcc(Mcc::new(config.bandwidth.unwrap_or(deviation))?),
        None => Cost::Squared,
    };
    let settings = FilterConfig { layout: Layout::fir(taps), step_size: config.step.unwrap_or(step_size), update };
    let filter = Filter::with_config(settings, cost)?;
    if is_known || update != Update::Gradient || config.step.is_some() {
        return Ok(Box::new(filter));
    }
    let bandwidth_ratio = deviation.filter(|_| config.bandwidth.is_none()).map(|deviation| deviation / usual.sqrt());
    let loudest = heard.map_or(0.0, |[_, greatest]| greatest);
    Ok(Box::new(LevelFollower { filter, power: 0.0, loudest, misfit: 0.0, bandwidth_ratio }))
}

/// The power that one span in twenty exceeds, which a glitch does not raise, and the greatest. Silence has none.
fn loudness<T: Sample>(signal: &[T]) -> Option<[f64; 2]> {
    let power = |span: &[T]| {
        let squares = span.iter().filter(|&&sample| is_in_range(sample)).map(|sample| sample.norm_sqr().as_f64());
        let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
        sum / count
    };
    let spans = signal.chunks(signal.len().div_ceil(SPANS).max(SHORTEST_SPAN));
    let mut powers: Vec<f64> = spans.map(power).filter(|power| power.is_normal()).collect();
    powers.sort_by(|one, other| other.total_cmp(one));
    Some([*powers.get(powers.len() / 20)?, powers[0]])
}

/// A plain gradient filter whose step falls whenever the reference grows louder than it has been, so that it stays stable.
struct LevelFollower<T: Sample> {
    filter: Filter<T, Cost>,
    /// The reference's running power under the taps, and the power that the step was chosen for.
    power: f64,
    loudest: f64,
    /// The running power of the residual less that of the estimate.
    misfit: f64,
    /// The kernel's width over the reference's deviation, if it is to follow that.
    bandwidth_ratio: Option<f64>,
}

impl<T: Sample> LevelFollower<T> {
    fn run(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        self.filter.cancel(reference, primary, residual)?;
        for (&heard, &left) in primary.iter().zip(&*residual).filter(|(heard, _)| is_in_range(**heard)) {
            let excess = (left.norm_sqr() - (heard - left).norm_sqr()).as_f64() - f64::MIN_POSITIVE;
            self.misfit = (1.0 - 1.0 / MISFIT_SAMPLES) * self.misfit + excess;
        }
        Ok(())
    }

    /// Chooses the settings for the present power.
    fn retune(&mut self, taps: usize) -> Result<()> {
        if self.misfit > 0.0 {
            // Taps that were fitted to noise would give a burst. Scaled back, their output stays as quiet as it was.
            let kept = Real::of((self.loudest / self.power).sqrt());
            self.filter.set_taps(&Vec::from_iter(self.filter.taps().into_iter().map(|tap| tap.scale(kept))))?;
        }
        self.loudest = self.power;
        if let Some(Ok(kernel)) = self.bandwidth_ratio.map(|ratio| Mcc::new(ratio * self.power.sqrt())) {
            *self.filter.criterion_mut() = Cost::Mcc(kernel);
        }
        self.filter.set_step_size(STEP_SHARE * theory::safe_step_bound(taps, self.power)?)
    }
}

impl<T: Sample> Canceller<T> for LevelFollower<T> {
    fn cancel(&mut self, reference: &[T], primary: &[T], residual: &mut [T]) -> Result<()> {
        let (taps, mut start) = (self.filter.config().layout.taps, 0);
        let rate = 1.0 / (taps + 2) as f64;
        for (at, &sample) in reference.iter().enumerate().filter(|(_, sample)| is_in_range(**sample)) {
            self.power = (1.0 - rate) * self.power + rate * sample.norm_sqr().as_f64().max(FAINTEST_POWER);
            if self.power > (OUTGROWN_SHARE / STEP_SHARE * self.loudest).max(2.0 * FAINTEST_POWER) {
                self.run(&reference[start..at], &primary[start..at], &mut residual[start..at])?;
                self.retune(taps)?;
                start = at;
            }
        }
        self.run(&reference[start..], &primary[start..], &mut residual[start..])
    }

    fn taps(&self) -> Vec<T> {
        self.filter.taps()
    }
}
