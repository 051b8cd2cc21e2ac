//! Source separation.

use super::Bench;
use super::case::Case;
use super::peers::Unmixing;
use crate::evaluate::separation::{
    EEG, Eeg,
    eeg::EEGS,
    rooms::{RATE, SCENES, Scene},
};
use anyhow::{Context, Result};
use itl_bss::{DMatrix, Ica, Method, Model, Real, Sample, Signals, amari_index, separate};
use itl_sim::{Density, Source, Stable, TrialRng, mixing, trial_rng};

const SIZES: [(usize, usize); 3] = [(4, 10_000), (32, 100_000), (64, 300_000)];
/// The extremes of shape.
const ODD_SIZES: [(usize, usize); 4] = [(2, 50), (2, 3_000_000), (7, 1000), (128, 50_000)];
/// A twentieth of AMICA's default, which spares the benchmark minutes. It flatters the peer's time, and harms its score.
const AMICA_ITERATIONS: usize = 100;

pub fn run(bench: &mut Bench) -> Result<()> {
    let (fast_ica, picard) = (Method::FastIca(Default::default()), Method::Picard(Default::default()));
    bench.feature("FastICA and Picard");
    for (channels, samples) in SIZES {
        let size = format!("{channels} × {samples}");
        bench.case(format!("FastICA, {size}, f64"), |case| beside_fast_ica::<f64>(case, channels, samples, 3.0))?;
        bench.case(format!("FastICA, {size}, f32"), |case| beside_fast_ica::<f32>(case, channels, samples, 2.0))?;
        bench.case(format!("Picard, {size}, f64"), |case| {
            let mixture = Mixture::<f64>::new(channels, samples)?;
            mixture.time(case, picard)?;
            let peers = Unmixing(&mixture.channels);
            case.against(peers.python_picard(), 3.0, |found| mixture.error(found))?;
            case.against(peers.picard_ica(), 3.0, |found| mixture.error(found))
        })?;
    }
    for (channels, samples) in ODD_SIZES {
        let name = format!("FastICA, {channels} × {samples}, f32");
        bench.case(name, |case| beside_fast_ica::<f32>(case, channels, samples, 2.0))?;
    }
    bench.feature("Default separator, beside FastICA");
    for (channels, samples, seconds) in [(2, 1000, 0.002), (16, 4000, 0.1), (64, 20_000, 4.0)] {
        bench.case(format!("Default separation, {channels} × {samples}, f64"), |case| {
            default_beside_fast_ica(case, &Mixture::new(channels, samples)?)?;
            case.within(seconds);
            Ok(())
        })?;
    }
    bench.case("Default separation, 16 × 4000, Cauchy sources, f64", |case| {
        let (mut cauchy, rng) = (Stable::symmetric(1.0, 1.0)?, &mut trial_rng(1, 0));
        let sources = (0..16).map(|_| cauchy.draw(4000, rng)).collect::<Result<Vec<_>, _>>()?;
        default_beside_fast_ica(case, &Mixture::of(&sources, rng)?)
    })?;
    if let Some(path) = bench.recording(EEG) {
        bench.case("Default separation, EEG of 32 × 30504, f64", |case| {
            let eeg = Eeg::read(&path)?;
            let frames = mixing::interleave(&eeg.channels)?;
            let model = case.time(|| fit(Method::Entropy, &frames, eeg.channels.len()))?;
            case.accuracy("blink correlation", eeg.blink_correlation(model.unmixing())?);
            case.against(Unmixing(&eeg.channels).scikit_learn(), 2.0, |found| eeg.blink_correlation(found))
        })?;
    }
    beside_amica(bench)?;
    in_rooms(bench)?;
    for (name, method) in [("FastICA", fast_ica), ("Picard", picard), ("Default separation", Method::Entropy)] {
        for (channels, samples) in &SIZES[1..] {
            bench.case(format!("{name} on two threads, {channels} × {samples}, f64"), |case| {
                let frames = Mixture::<f64>::new(*channels, *samples)?.frames;
                case.time_on(2, || fit(method, &frames, *channels))?;
                case.against_own("one thread", 1.6, || fit(method, &frames, *channels)).map(drop)
            })?;
        }
    }
    Ok(())
}

fn beside_amica(bench: &mut Bench) -> Result<()> {
    bench.feature("Default separator on EEG, beside AMICA");
    for (source, channels) in EEGS.iter().zip([64, 12, 22]) {
        let Some(path) = bench.recording(source.file) else { continue };
        bench.case(format!("Default separation, half an EEG of {channels} channels"), |case| {
            let eeg = source.read(&path)?;
            let half = eeg.half(0);
            let model = case.time(|| Ok(Ica::default().fit(&Signals::from_channels(&half)?)?))?;
            case.accuracy("held-out gain, bits", eeg.held_out_gain(0, model.unmixing())?);
            case.against(Unmixing(&half).amica(AMICA_ITERATIONS), 30.0, |found| eeg.held_out_gain(0, found))
        })?;
    }
    Ok(())
}

/// The whole job: the choice of method, the fit, and the talkers' signals.
fn in_rooms(bench: &mut Bench) -> Result<()> {
    let Some(list) = bench.recording(SCENES) else { return Ok(()) };
    let scene =
        |name: &str| Scene::all(&list)?.into_iter().find(|scene| scene.name == name).context("a scene is missing");
    bench.feature("Talkers in rooms");
    for count in 2..=4 {
        bench.case(format!("Talkers in an office, {count} microphones, 10 s"), |case| {
            let scene = scene(&format!("office-{count}"))?;
            let talkers = case.time(|| Ok(separate(&scene.recording()?)?))?.into_channels();
            case.accuracy("gain in SDR, dB", scene.gain(&talkers));
            let score = |found: &Vec<f64>| {
                Ok(scene.gain(&Vec::from_iter(found.chunks(found.len() / count).map(<[f64]>::to_vec))))
            };
            case.against(Unmixing(&scene.microphones).ilrma(), 15.0, score)
        })?;
    }
    bench.case("Talkers in an office, 2 microphones, 10 minutes", |case| {
        let scene = scene("office-2")?;
        let [minute, ten] =
            [6, 60].map(|times| Vec::from_iter(scene.microphones.iter().map(|signal| signal.repeat(times))));
        let run = |channels| Ok(separate(&Signals::from_channels(channels)?.with_rate(RATE)?)?);
        case.time(|| run(&ten[..]))?;
        case.against_own("one minute", 0.1, || run(&minute[..])).map(drop)
    })
}

fn default_beside_fast_ica(case: &mut Case, mixture: &Mixture<f64>) -> Result<()> {
    mixture.time(case, Method::Entropy)?;
    case.against(Unmixing(&mixture.channels).scikit_learn(), 2.0, |found| mixture.error(found))
}

fn beside_fast_ica<T: Real>(case: &mut Case, channels: usize, samples: usize, target: f64) -> Result<()> {
    let mixture = Mixture::<T>::new(channels, samples)?;
    mixture.time(case, Method::FastIca(Default::default()))?;
    case.against(Unmixing(&mixture.channels).scikit_learn(), target, |found| mixture.error(found))?;
    case.against(Unmixing(&mixture.channels).linfa_ica(), target, |found| mixture.error(found))
}

fn fit<T: Real>(method: Method, frames: &[T], channels: usize) -> Result<Model<T>> {
    Ok(Ica { method, ..Default::default() }.fit(&Signals::from_interleaved(frames, channels)?)?)
}

/// Sources mixed at condition number 10.
struct Mixture<T> {
    matrix: DMatrix<T>,
    channels: Vec<Vec<T>>,
    /// The layout that scikit-learn is given, and the slower one for us.
    frames: Vec<T>,
}

impl<T: Real> Mixture<T> {
    /// Laplace and uniform sources in turn.
    fn new(count: usize, samples: usize) -> Result<Self> {
        let rng = &mut trial_rng(1, 0);
        let source = |index: usize| [Density::LAPLACE, Density::UNIFORM][index % 2].draw(samples, rng);
        let sources = (0..count).map(source).collect::<Result<Vec<Vec<T>>, _>>()?;
        Self::of(&sources, rng)
    }

    fn of(sources: &[Vec<T>], rng: &mut TrialRng) -> Result<Self> {
        let matrix = mixing::with_condition(sources.len(), 10.0, rng)?;
        let channels = mixing::mix(&matrix, sources)?;
        Ok(Self { matrix, frames: mixing::interleave(&channels)?, channels })
    }

    fn time(&self, case: &mut Case, method: Method) -> Result<()> {
        let model = case.time(|| fit(method, &self.frames, self.channels.len()))?;
        case.accuracy("Amari index × 100", self.error(&model.unmixing().map(Sample::convert))?);
        Ok(())
    }

    fn error(&self, unmixing: &DMatrix<f64>) -> Result<f64> {
        Ok(100.0 * amari_index(unmixing, &self.matrix.map(Sample::convert))?)
    }
}
