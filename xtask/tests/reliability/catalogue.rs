//! One object of every type that streams, behind one interface.

use crate::signals::{samples, values};
use itl_bss::{
    AdaptiveWhitening, DecayingWhitening, DualGradient, NaturalGradient, OnlineIca, Rule, StochasticGradient,
};
use itl_combination::{Combination, Cost, EchoCanceller, Filter, RobustConfig, RobustFilter, Update, single};
use itl_core::filter::{Criterion, Target};
use itl_core::saved::Storable;
use itl_core::{Accumulator, Complex32, Complex64, Constellation, Keying, Real, Result, Sample, Samples, Width};
use itl_equalizers::criteria::{
    AdaptiveCorrentropy, Blind, Cma, Cme, Correntropy, CorrentropyConfig, Meef, MultiModulus, PdfMatching,
    RadiusDirected, Trained,
};
use itl_equalizers::{
    BlindConfig, BlindEqualizer, Equalize, Equalizer, EqualizerConfig, MimoEqualizer, Receiver, ReceiverConfig,
    Reception, Taps,
};
use serde_json::Value;

pub trait Stream {
    /// The outputs for two signals of one length, and all else that the object can report.
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>>;
}

pub trait SavedStream: Stream {
    fn save(&self) -> Value;
    /// Another object of this type.
    fn load(&self, saved: Value) -> serde_json::Result<Box<dyn SavedStream>>;
}

impl<S: Stream + Storable + 'static> SavedStream for S {
    fn save(&self) -> Value {
        serde_json::to_value(self).unwrap()
    }

    fn load(&self, saved: Value) -> serde_json::Result<Box<dyn SavedStream>> {
        Ok(Box::new(serde_json::from_value::<S>(saved)?))
    }
}

pub type Maker = fn() -> Result<Box<dyn SavedStream>>;

pub const STREAMS: &[(&str, Maker)] = &[
    ("accumulator, 1-D", || boxed(Accumulator::new(1, Width::parzen(0.3)?)?)),
    ("accumulator, 2-D", || boxed(Accumulator::new(2, Width::parzen(0.3)?)?)),
    ("LMS", || boxed(single::lms::<f32>(5, 0.01)?)),
    ("NLMS", || boxed(single::nlms::<f32>(5, 0.5)?)),
    ("complex NLMS", || boxed(single::nlms::<Complex64>(5, 0.5)?)),
    ("sign-error", || boxed(single::sign_error::<Complex64>(5, 0.01)?)),
    ("affine projection", || boxed(single::affine_projection::<f32>(5, 0.5, 3)?)),
    ("complex affine projection", || boxed(single::affine_projection::<Complex64>(5, 0.5, 3)?)),
    ("RLS", || boxed(single::rls::<f32>(5, 0.9)?)),
    ("recursive MCC", || boxed(single::recursive_mcc::<Complex64>(5, 0.99, 1.0)?)),
    ("generalized MCC", || boxed(single::generalized_mcc::<f32>(5, 0.01, 1.0, 3.0)?)),
    ("mixture MCC", || boxed(single::mixture_mcc::<f32>(5, 0.01, &[(0.5, 0.5), (0.5, 3.0)])?)),
    ("IMC-MCC", || boxed(Combination::<f32>::imc_mcc(5, &[(0.1, 2.0), (0.01, 1.0), (0.001, 1.0)])?)),
    ("NLMS with RLS", || {
        boxed(Combination::<f32>::new(vec![single::nlms(5, 0.5)?, single::rls(5, 0.99)?], Default::default())?)
    }),
    ("default filter, f32", || boxed(RobustFilter::<f32>::with_config(robust(300))?)),
    ("default filter, f64", || boxed(RobustFilter::<f64>::with_config(robust(16))?)),
    ("default filter, two sensors", || boxed(RobustFilter::<f32>::for_signals(robust(32), 2, Some(250.0))?)),
    ("echo canceller", || boxed(EchoCanceller::new(8000.0)?)),
    ("echo canceller, stereo", || boxed(EchoCanceller::with_loudspeakers(11_025.0, 2)?)),
    ("default equalizer, real", || boxed(BlindEqualizer::<f64>::new(Constellation::pam(2)?, Default::default())?)),
    ("default equalizer, composed", || {
        let config = BlindConfig { samples_per_symbol: 2, taps: Some(7), widely_linear: true, feedback_taps: 2 };
        let mut equalizer = BlindEqualizer::new(Constellation::qam(4)?, config)?;
        equalizer.train(&training()?)?;
        boxed(equalizer)
    }),
    ("default equalizer, two streams", || {
        boxed(MimoEqualizer::new(Constellation::apsk(16)?, 2, 2, BlindConfig { taps: Some(5), ..Default::default() })?)
    }),
    ("receiver", || receiver(ReceiverConfig { sample_rate: 2.0, ..Default::default() })),
    ("receiver, OQPSK on a carrier", || {
        receiver(ReceiverConfig { sample_rate: 9.5, carrier: 2.0, keying: Keying::Offset, ..Default::default() })
    }),
    ("receiver, two antennas", || {
        receiver(ReceiverConfig { inputs: 2, streams: Some(1), taps: Some(5), ..Default::default() })
    }),
    ("CMA", || boxed(equalizer(Cma::new(&Constellation::qam(4)?), Update::Gradient)?)),
    ("block CMA", || {
        let qam = Constellation::qam(4)?;
        boxed(Equalizer::<Complex32, _>::new(qam.clone(), Cma::new(&qam), Default::default())?)
    }),
    ("trained RLS", || {
        let mut equalizer = equalizer(Cost::Squared, Update::Recursive { forgetting: 0.99, regularization: None })?;
        equalizer.train(&training()?)?;
        boxed(equalizer)
    }),
    ("multi-modulus", || boxed(spiked::<f32, _>(MultiModulus::new(&Constellation::pam(4)?))?)),
    ("radius-directed", || boxed(spiked::<f32, _>(RadiusDirected::new(&Constellation::pam(4)?))?)),
    ("MEEF-CME", || boxed(spiked::<f32, _>(Cme::new(Meef::new(5, 1.0, 0.5)?, 1.0)?)?)),
    ("PDF matching", || boxed(spiked::<f32, _>(PdfMatching::new(&Constellation::pam(2)?, 5, 0.5)?)?)),
    ("switched correntropy", || {
        boxed(spiked::<f32, _>(Correntropy::new(&Constellation::pam(2)?, Trained, correntropy(true))?)?)
    }),
    ("adaptive correntropy", || {
        let filter = spiked(Correntropy::new(&Constellation::pam(2)?, Blind, correntropy(false))?)?;
        boxed(AdaptiveCorrentropy::new(filter, Default::default())?)
    }),
    ("adaptive whitening", || boxed(OnlineIca::new(2, AdaptiveWhitening { step_size: 1e-3 })?)),
    ("decaying whitening", || boxed(OnlineIca::new(2, DecayingWhitening { step_size: 1e-3, halving_time: 1e3 })?)),
    ("stochastic gradient", || boxed(OnlineIca::new(2, StochasticGradient { step_size: 1e-3 })?)),
    ("natural gradient", || boxed(OnlineIca::new(2, NaturalGradient { step_size: 1e-3 })?)),
    ("dual gradient", || boxed(OnlineIca::new(2, DualGradient::default())?)),
];

fn boxed(stream: impl SavedStream + 'static) -> Result<Box<dyn SavedStream>> {
    Ok(Box::new(stream))
}

fn receiver(config: ReceiverConfig) -> Result<Box<dyn SavedStream>> {
    boxed(Receiver::<Complex32>::new(Constellation::qam(4)?, ReceiverConfig { window: 256, ..config })?)
}

/// The frames of `count` channels: the `first` signal, and the same backwards.
fn frames(first: &[f64], count: usize) -> Vec<f64> {
    first
        .iter()
        .zip(first.iter().rev())
        .flat_map(|(&forwards, &backwards)| [forwards, backwards].into_iter().take(count))
        .collect()
}

fn robust(taps: usize) -> RobustConfig {
    RobustConfig { taps, max_delay: 500, ..Default::default() }
}

fn correntropy(switched: bool) -> CorrentropyConfig {
    CorrentropyConfig { window: 6, lags: 3, switched, ..Default::default() }
}

/// The start of an ordinary stretch.
fn training() -> Result<Vec<Complex32>> {
    let (qam, [signal, _]) = (Constellation::qam(4)?, crate::signals::Stretch::ordinary(400).draw());
    Ok(samples(&signal).into_iter().map(|sample| qam.nearest(sample)).collect())
}

fn equalizer<C: Criterion<Complex32> + 'static>(criterion: C, update: Update) -> Result<Equalizer<Complex32, C>> {
    let config = EqualizerConfig { taps: 5, feedback_taps: 2, remove_dc: true, update, ..Default::default() };
    Equalizer::new(Constellation::qam(4)?, criterion, config)
}

fn spiked<T: Sample, C: Criterion<T>>(criterion: C) -> Result<Filter<T, C>> {
    let mut filter = Filter::new(3, 0.01, criterion)?;
    filter.set_taps(&[T::ZERO, T::ONE, T::ZERO]).map(|()| filter)
}

fn all_taps<T: Sample>(taps: Taps<T>) -> Vec<T> {
    [taps.forward, taps.conjugate, taps.feedback, taps.conjugate_feedback, vec![taps.offset]].concat()
}

impl<T: Sample, C: Criterion<T>> Stream for Filter<T, C> {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let targets = Vec::from_iter(samples::<T>(second).into_iter().map(C::Target::from_symbol));
        let mut outputs = vec![T::ZERO; targets.len()];
        self.process(&samples(first), &targets, &mut outputs)?;
        Ok(values([outputs, self.taps()].concat()))
    }
}

impl Stream for Combination<f32> {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let mut outputs = vec![0.0; first.len()];
        self.process(&samples(first), &samples(second), &mut outputs)?;
        Ok(values([outputs, self.taps(), self.mixing_weights()].concat()))
    }
}

impl Stream for EchoCanceller {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let mut output = vec![0.0; first.len()];
        self.process(&frames(first, self.loudspeakers()), second, &mut output)?;
        Ok([output, vec![self.erle_db()]].concat())
    }
}

impl<T: Real> Stream for RobustFilter<T> {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let mut residual = vec![T::ZERO; first.len()];
        self.process(&samples(&frames(first, self.references())), &samples(second), &mut residual)?;
        Ok([values(residual), values(self.taps()), self.mixing_weights().into(), vec![self.drift()]].concat())
    }
}

fn equalized<T: Sample>(equalizer: &mut dyn Equalize<T>, received: &[f64]) -> Result<Vec<f64>> {
    let mut symbols = Vec::new();
    equalizer.process(&samples(received), &mut symbols)?;
    Ok([values(symbols), values(all_taps(equalizer.taps())), vec![equalizer.carrier_offset(), equalizer.snr_db()]]
        .concat())
}

impl<T: Sample> Stream for BlindEqualizer<T> {
    fn feed(&mut self, first: &[f64], _: &[f64]) -> Result<Vec<f64>> {
        equalized(self, first)
    }
}

impl<C: Criterion<Complex32>> Stream for Equalizer<Complex32, C> {
    fn feed(&mut self, first: &[f64], _: &[f64]) -> Result<Vec<f64>> {
        equalized(self, first)
    }
}

impl Stream for MimoEqualizer<Complex32> {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let frames = samples(first).into_iter().zip(samples(second)).flat_map(<[Complex32; 2]>::from);
        let mut symbols = Vec::new();
        self.process(&Vec::from_iter(frames), &mut symbols)?;
        Ok([values(symbols), values(all_taps(self.taps(1))), vec![self.stream(1).snr_db]].concat())
    }
}

impl Stream for Receiver<Complex32> {
    fn feed(&mut self, first: &[f64], _: &[f64]) -> Result<Vec<f64>> {
        let (mut reception, samples) = (Reception::default(), samples(first));
        self.process(&samples[..samples.len() / 2 * 2], &mut reception)?;
        // A short stream is all still in the delay.
        self.clone().flush(&mut reception)?;
        let noise = Vec::from_iter(reception.noise.iter().map(|noise| noise.density));
        Ok([values(reception.symbols), values(noise), vec![reception.carrier_offset]].concat())
    }
}

impl Stream for AdaptiveCorrentropy<f32, Blind> {
    fn feed(&mut self, first: &[f64], _: &[f64]) -> Result<Vec<f64>> {
        let mut outputs = vec![0.0; first.len()];
        self.process(&samples(first), &vec![(); first.len()], &mut outputs)?;
        Ok([values(outputs), values(self.filter().taps()), vec![self.bandwidth()]].concat())
    }
}

impl<R: Rule> Stream for OnlineIca<R> {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let frames =
            Vec::from_iter(first.iter().zip(second.iter().rev()).flat_map(|(&first, &second)| [first, second]));
        let mut outputs = vec![0.0; frames.len()];
        self.process(&frames, &mut outputs)?;
        Ok([&outputs, self.matrix().as_slice()].concat())
    }
}

impl Stream for Accumulator {
    fn feed(&mut self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let dimension = self.dimension();
        let count = first.len() / dimension;
        let points = Samples::points(&first[..count * dimension], dimension)?;
        self.process(points)?;
        self.process(points.weighted(&Vec::from_iter(second[..count].iter().map(|weight| weight.abs())))?)?;
        self.merge(&self.clone())?;
        Ok(vec![self.total_weight(), self.quadratic_entropy()?, self.information_potential()?])
    }
}
