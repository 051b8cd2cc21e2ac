use super::config::{CancelConfig, CancelMethod};
use super::decorrelation::Decorrelation;
use super::reduction::Reduction;
use super::survey::{Opening, is_sound};
use super::textbook;
use crate::canceller::call::EchoCanceller;
use crate::canceller::interface::AnyCanceller;
use crate::canceller::robust::{FEWEST_TAPS, MOST_REFERENCES, RobustConfig, RobustFilter};
use itl_core::{Error, Real, Result, Sample, check, compiled_once};
use std::collections::VecDeque;

/// The frames that are worked on at once.
const BLOCK: usize = 4096;
/// The reduction in dB from which a linear filter has found an echo.
const LEAST_REDUCTION: f64 = 0.5;
/// The seconds by which a late reference is put ahead of its echo in a call, since the path begins before its peak.
const CALL_LEAD: f64 = 0.032;
/// The frequency in Hz up to which it is sought. Higher bins hold too little of a voice, and only dilute the evidence.
const SPEECH_BAND: f64 = 8000.0;

/// What a cancellation found.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(bound = ""))]
#[non_exhaustive]
pub struct CancelReport<T: Sample> {
    /// Whether any of the primary signal was found to come from the reference.
    pub echo_found: bool,
    /// The primary signal's power over the output's, in dB, without offsets and without single samples that stand out.
    pub reduction_db: f64,
    /// The samples from the reference to the first tap, or with `suppress` to the strongest arrival. It is negative if
    /// the reference is late.
    pub delay: isize,
    /// The path from each reference in turn, newest sample first. With `suppress` there is none.
    pub taps: Vec<T>,
}

/// Removes from `primary` the echo of `reference`, which holds that many interleaved `references`.
///
/// The output is lined up with `primary`. A reference that ends early counts as silent, and one that is late is
/// found.
///
/// ```
/// use itl_combination::{CancelConfig, cancel};
///
/// let noise: Vec<f64> = (0..3000).map(|n| f64::from(n).powi(3).sin()).collect();
/// let sensor: Vec<f64> = noise[100..].iter().map(|noise| 2048.0 + 0.5 * noise).collect();
/// let (clean, report) = cancel(&noise, 1, &sensor, &CancelConfig { rate: Some(360.0), ..Default::default() })?;
/// assert!(report.echo_found && report.delay <= -100 && (clean[2000] - clean[2001]).abs() < 1e-3);
/// # Ok::<(), itl_combination::Error>(())
/// ```
pub fn cancel<T: Sample>(
    reference: &[T],
    references: usize,
    primary: &[T],
    config: &CancelConfig,
) -> Result<(Vec<T>, CancelReport<T>)> {
    let mut cancellation = Cancellation::new(reference, references, primary, config)?;
    let (mut padded, mut output) = (reference.to_vec(), Vec::with_capacity(primary.len()));
    padded.resize((primary.len() + cancellation.latency()) * references, T::ZERO);
    let (during, after) = padded.split_at(primary.len() * references);
    cancellation.process(during, primary, &mut output)?;
    let report = cancellation.finish(after, &mut output)?;
    Ok((output, report))
}

enum Engine<T: Sample> {
    /// A canceller of real samples, and room for its three signals.
    Real(AnyCanceller<T::Real>, [Vec<T::Real>; 3]),
    Textbook(AnyCanceller<T>),
}

/// [`cancel`] for a stream: a canceller that is set up from the opening of its signals, and whose output is lined up.
pub struct Cancellation<T: Sample> {
    engine: Engine<T>,
    references: usize,
    decorrelation: Decorrelation,
    /// The samples by which the primary signal is held back for a late reference, and those with the canceller's own.
    lead: usize,
    latency: usize,
    /// The latest `latency` primary samples, and the outputs that are still to be dropped.
    held: VecDeque<T>,
    early: usize,
    reduction: Reduction,
}

impl<T: Sample> Cancellation<T> {
    /// Chooses what `config` leaves open from the first frames of both signals, which it does not consume. Give it
    /// [`CancelConfig::opening`] frames or more, unless the stream is shorter. A live call that cannot wait may give
    /// `suppress` none, and its reference must then not be late.
    pub fn new(reference: &[T], references: usize, primary: &[T], config: &CancelConfig) -> Result<Self> {
        config.check()?;
        check::that(
            "the number of references",
            references,
            (1..=MOST_REFERENCES).contains(&references) && reference.len().is_multiple_of(references),
            "from 1 to 64, and divide the reference's length",
        )?;
        let frames = config.opening();
        let (reference, primary) =
            (&reference[..reference.len().min(frames * references)], &primary[..primary.len().min(frames)]);
        let mut decorrelation = Decorrelation::default();
        let (engine, lead, latency) = if config.method == CancelMethod::Auto {
            check::that("method", "auto", !T::IS_COMPLEX, "another, such as nlms, since auto takes real signals")?;
            let [mut reference, primary] =
                [reference, primary].map(|signal| Vec::from_iter(signal.iter().map(|sample| sample.re())));
            // On a short record of sensors the weak parts would fit more noise than they remove.
            if is_sound(config.rate) && !config.suppress {
                decorrelation = Decorrelation::of(&reference, references);
                decorrelation.apply(&mut reference, references);
            }
            let opening = Opening {
                reference: &reference,
                references,
                primary: &primary,
                rate: config.rate,
                is_whole: primary.len() < frames,
                delay: 0,
            };
            let (canceller, lead) = automatic(opening, config)?;
            let latency = lead + canceller.latency();
            (Engine::Real(canceller, Default::default()), lead, latency)
        } else {
            check::that("the number of references", references, references == 1, "1 for a textbook filter")?;
            (Engine::Textbook(textbook::build(config, reference, primary)?), 0, 0)
        };
        Ok(Self {
            engine,
            references,
            decorrelation,
            lead,
            latency,
            held: vec![T::ZERO; latency].into(),
            early: latency,
            reduction: Reduction::default(),
        })
    }

    /// The frames by which the output falls short of the input until [`finish`](Self::finish).
    pub fn latency(&self) -> usize {
        self.latency
    }

    /// Takes a block of both signals, and appends to `output` the samples that are ready.
    pub fn process(&mut self, reference: &[T], primary: &[T], output: &mut Vec<T>) -> Result<()> {
        check::length("reference", reference.len(), primary.len() * self.references)?;
        for (reference, primary) in reference.chunks(BLOCK * self.references).zip(primary.chunks(BLOCK)) {
            let (start, count) = (output.len(), primary.len());
            self.held.extend(primary);
            match &mut self.engine {
                Engine::Textbook(filter) => {
                    output.resize(start + count, T::ZERO);
                    filter.cancel(reference, primary, &mut output[start..])?;
                }
                Engine::Real(canceller, [far, near, residual]) => {
                    far.splice(.., reference.iter().map(|sample| sample.re()));
                    self.decorrelation.apply(far, self.references);
                    near.splice(.., self.held.range(self.latency - self.lead..).take(count).map(|sample| sample.re()));
                    residual.resize(count, Real::of(0.0));
                    canceller.cancel(far, near, residual)?;
                    output.extend(residual[self.early.min(count)..].iter().map(|&sample| T::from_real(sample)));
                }
            }
            self.held.drain(..self.early.min(count));
            self.early = self.early.saturating_sub(count);
            let heard = Vec::from_iter(self.held.drain(..output.len() - start));
            self.reduction.add(&heard, &output[start..]);
        }
        Ok(())
    }

    /// Appends the last samples, given the [`latency`](Self::latency) frames of `reference` that follow the end of the
    /// primary signal, which may be zeros.
    pub fn finish(mut self, reference: &[T], output: &mut Vec<T>) -> Result<CancelReport<T>> {
        // Holding the last sample makes no step in a signal with an offset.
        self.process(reference, &vec![self.held.back().copied().unwrap_or_default(); self.latency], output)?;
        let reduction_db = self.reduction.decibels();
        let (echo_found, delay, taps): (_, _, Vec<T>) = match &self.engine {
            Engine::Real(real, _) => {
                let mut taps = real.taps();
                self.decorrelation.restore(&mut taps, self.references);
                (real.echo_found(), real.delay(), taps.into_iter().map(T::from_real).collect())
            }
            Engine::Textbook(filter) => (filter.echo_found(), filter.delay(), filter.taps()),
        };
        // A record may be too short for the filter's own test. A suppressor reduces whatever it holds back, echo or not.
        let echo_found = echo_found == Some(true) || !taps.is_empty() && reduction_db > LEAST_REDUCTION;
        Ok(CancelReport { echo_found, reduction_db, delay: delay as isize - self.lead as isize, taps })
    }
}

/// The canceller, and the samples by which the primary signal must be held back for it.
fn automatic<T: Real>(opening: Opening<T>, config: &CancelConfig) -> Result<(AnyCanceller<T>, usize)> {
    compiled_once!(choose, <T: Real> fn(Opening<T>, &CancelConfig) -> Result<(AnyCanceller<T>, usize)>)(opening, config)
}

fn choose<T: Real>(opening: Opening<T>, config: &CancelConfig) -> Result<(AnyCanceller<T>, usize)> {
    let usual = config.rate.map_or_else(RobustConfig::default, RobustConfig::for_rate);
    let usual = RobustConfig { max_delay: config.max_delay.unwrap_or(usual.max_delay), ..usual };
    if config.suppress {
        let rate =
            config.rate.ok_or_else(|| Error::parameter("the sample rate", "unknown", "given to suppress echo"))?;
        let canceller = EchoCanceller::with_loudspeakers(rate, opening.references)?;
        let lateness = opening.lateness(usual.max_delay, SPEECH_BAND / (rate / 2.0))?;
        let lead = lateness.map_or(0, |late| late + (CALL_LEAD * rate) as usize);
        return Ok((Box::new(canceller), lead));
    }
    // This refuses wrong settings before any work is done on them.
    RobustFilter::<T>::for_signals(
        RobustConfig { taps: config.taps.unwrap_or(FEWEST_TAPS), ..usual },
        opening.references,
        None,
    )?;
    let lateness = if usual.max_delay > 0 { opening.lateness(usual.max_delay, 1.0)? } else { None };
    // The path may begin before its strongest arrival.
    let lead = |taps: usize| lateness.map_or(0, |late| late + taps / 4);
    let opening = match (config.taps, lateness) {
        (None, None) if usual.max_delay > 0 => opening.aligned(usual)?,
        _ => opening,
    };
    let taps = config.taps.map_or_else(|| opening.best_length(usual, lead), Ok)?;
    Ok((Box::new(opening.filter(RobustConfig { taps, ..usual })?), lead(taps)))
}
