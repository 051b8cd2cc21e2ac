use crate::reproduce::papers::kim_link::{INTERVAL, Learning, Link, Reading, equalizer, symbols};
use crate::trials::Trials;
use anyhow::Result;
use itl_equalizers::criteria::{
    AdaptiveCorrentropy, Blind, Cme, Correntropy, CorrentropyConfig, Lms, PdfMatching, Reference, Trained, WindowedMcc,
};
use itl_sim::{TrialRng, paths::CH1};
use std::f64::consts::SQRT_2;

const TRIALS: usize = 20;
pub const SYMBOLS: usize = 10_000;
const STEP_SIZE: f64 = 0.02;

/// Factors on the paper's kernel sizes.
pub const PRINTED: f64 = 1.0;
pub const HALVED: f64 = 0.5;

/// The paper's kernel sizes.
pub const STARTS: [f64; 5] = [2.0, BEST, 2.8, WIDE, 6.0];
pub const BEST: f64 = 2.4;
pub const WIDE: f64 = 4.4;
pub const SWEEP: [f64; 5] = [0.8, 1.2, 1.6, 2.4, 4.4];

/// How the kernel size is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Fixed,
    Switched,
    Adaptive,
}

pub const RULES: [Rule; 3] = [Rule::Fixed, Rule::Switched, Rule::Adaptive];

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Correntropy { rule: Rule, bandwidth: f64, is_blind: bool },
    Lms,
    Mcc,
    PdfMatching,
    MccCme,
}

impl Method {
    pub fn trained(rule: Rule, bandwidth: f64) -> Self {
        Self::Correntropy { rule, bandwidth, is_blind: false }
    }

    /// Each rule from the best size, printed and halved, without the symbols.
    pub fn all_blind() -> impl Iterator<Item = Self> {
        [PRINTED, HALVED]
            .into_iter()
            .flat_map(|scale| RULES.map(|rule| Self::Correntropy { rule, bandwidth: BEST * scale, is_blind: true }))
    }

    pub fn name(self) -> String {
        match self {
            Self::Correntropy { rule, bandwidth, is_blind } => {
                format!("{rule:?} {bandwidth}{}", if is_blind { ", blind" } else { "" })
            }
            Self::Lms => "LMS".into(),
            Self::Mcc => "MCC 1".into(),
            Self::PdfMatching => "PDF matching 0.5, blind".into(),
            Self::MccCme => "MCC-CME 4.24, blind".into(),
        }
    }

    fn learn(self, link: &Link) -> Result<Vec<Reading>> {
        match self {
            Self::Correntropy { rule, bandwidth, is_blind: false } => {
                match_correntropy(link, rule, bandwidth, Trained, &link.sent)
            }
            Self::Correntropy { rule, bandwidth, is_blind: true } => {
                match_correntropy(link, rule, bandwidth, Blind, &link.nothing)
            }
            Self::Lms => link.learn(0.002, Lms, &link.sent),
            Self::Mcc => link.learn(0.01, WindowedMcc::new(20, 1.0)?, &link.sent),
            Self::PdfMatching => link.learn(0.007, PdfMatching::new(&symbols()?, 20, 0.5)?, &link.nothing),
            Self::MccCme => {
                link.learn(0.03, Cme::new(WindowedMcc::new(20, 3.0 * SQRT_2)?, symbols()?.modulus())?, &link.nothing)
            }
        }
    }
}

fn match_correntropy<R: Reference<f64>>(
    link: &Link,
    rule: Rule,
    bandwidth: f64,
    reference: R,
    targets: &[R::Target],
) -> Result<Vec<Reading>> {
    let config = CorrentropyConfig { window: 30, lags: 20, bandwidth, switched: rule == Rule::Switched };
    let criterion = Correntropy::new(&symbols()?, reference, config)?;
    if rule != Rule::Adaptive {
        return link.learn(STEP_SIZE, criterion, targets);
    }
    let mut adaptive = AdaptiveCorrentropy::new(equalizer(STEP_SIZE, criterion)?, Default::default())?;
    link.follow(targets, |received, targets| {
        adaptive.process(received, targets, &mut [0.0; INTERVAL])?;
        Ok((adaptive.filter().taps(), adaptive.bandwidth()))
    })
}

pub fn draw_link(rng: &mut TrialRng) -> Result<Link> {
    Link::draw(CH1, 0.02, SYMBOLS, rng)
}

pub struct Results(pub Vec<(Method, Learning)>);

impl Results {
    pub fn measure(trials: &Trials) -> Result<Self> {
        let fixed = [0.8, BEST * HALVED, 1.6, WIDE * HALVED, BEST, WIDE].map(|size| Method::trained(Rule::Fixed, size));
        let scaled = |rule, sizes: &'static [f64]| {
            [HALVED, PRINTED]
                .into_iter()
                .flat_map(move |scale| sizes.iter().map(move |size| Method::trained(rule, size * scale)))
        };
        let methods: Vec<Method> = fixed
            .into_iter()
            .chain(scaled(Rule::Switched, &[BEST, WIDE]))
            .chain(scaled(Rule::Adaptive, &STARTS))
            .chain(Method::all_blind())
            .chain([Method::Lms, Method::Mcc, Method::PdfMatching, Method::MccCme])
            .collect();
        let readings = trials.sweep("Kim", &methods, TRIALS, |method, rng| method.learn(&draw_link(rng)?))?;
        Ok(Self(methods.into_iter().zip(readings.into_iter().map(Learning)).collect()))
    }

    pub fn of(&self, method: Method) -> &Learning {
        &self.0.iter().find(|(run, _)| *run == method).expect("every method asked for was run").1
    }
}
