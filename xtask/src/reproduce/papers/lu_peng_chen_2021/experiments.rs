use super::curve::{Curve, marks};
use crate::statistics::{decibels, mean, mean_curve};
use crate::trials::Trials;
use anyhow::Result;
use itl_combination::{Combination, Cost, Filter, single, theory};
use itl_sim::{Channel, Gaussian, GaussianMixture, Source, Stable, TrialRng};

const TAPS: usize = 5;
/// The length of the first experiment, and of each half of the others.
pub const SEGMENT: usize = 10_000;
/// Each member's step as the tables print it, and its bandwidth.
pub type Member = (f64, f64);
pub const TABLE_1: [Member; 4] = [(0.03, 6.0), (0.04, 4.0), (0.08, 2.0), (0.3, 1.5)];
pub const TABLE_2: [Member; 2] = [(0.01, 1.0), (0.4, 8.0)];
const MIXTURE: [(f64, f64); 2] = [(0.95, 0.01), (0.05, 100.0)];
pub const LARGE_STEPS: [f64; 3] = [0.2, 0.3, 1.0];

/// The whole step, and the bandwidth.
fn effective((step, bandwidth): Member) -> (f64, f64) {
    (step / bandwidth, bandwidth)
}

/// A path to identify, with its input and its output.
struct System {
    path: Vec<f64>,
    input: Vec<f64>,
    clean: Vec<f64>,
    desired: Vec<f64>,
}

impl System {
    /// A Gaussian path, rescaled if an `energy` is given, without noise so far.
    fn draw(energy: Option<f64>, length: usize, rng: &mut TrialRng) -> Result<Self> {
        let mut white = Gaussian::new(1.0)?;
        let mut path: Vec<f64> = white.draw(TAPS, rng)?;
        let gain = energy.map_or(1.0, |energy| (energy / energy_of(&path)).sqrt());
        path.iter_mut().for_each(|tap| *tap *= gain);
        let input = white.draw(length, rng)?;
        let clean = Channel::fir(&path)?.apply(&input);
        Ok(Self { path, input, desired: clean.clone(), clean })
    }

    fn deviation(&self, taps: &[f64]) -> f64 {
        taps.iter().zip(&self.path).map(|(tap, truth)| (tap - truth).powi(2)).sum::<f64>() / energy_of(&self.path)
    }

    /// What `read` says at each mark, after it has been fed the input, the targets and room for the outputs since the last.
    fn follow<Reading>(
        &self,
        mut read: impl FnMut(&[f64], &[f64], &mut [f64]) -> Result<Reading>,
    ) -> Result<Vec<Reading>> {
        let (mut outputs, mut last) = (vec![0.0; self.input.len()], 0);
        let read_at = |mark| {
            let span = std::mem::replace(&mut last, mark)..mark;
            read(&self.input[span.clone()], &self.desired[span.clone()], &mut outputs[span])
        };
        marks(self.input.len()).map(read_at).collect()
    }

    fn follow_single(&self, mut filter: Filter<f64, Cost>) -> Result<Vec<f64>> {
        self.follow(|input, desired, outputs| {
            Ok(filter.process(input, desired, outputs).map(|()| self.deviation(&filter.taps()))?)
        })
    }
}

fn energy_of(taps: &[f64]) -> f64 {
    taps.iter().map(|tap| tap * tap).sum()
}

fn combine(members: &[Member], transfers: bool) -> Result<Combination<f64>> {
    let members: Vec<_> = members.iter().copied().map(effective).collect();
    Ok(if transfers { Combination::imc_mcc(TAPS, &members) } else { Combination::mc_mcc(TAPS, &members) }?)
}

/// The combination of Table 1's members.
pub struct FourMembers {
    pub combined: Curve,
    pub members: [Curve; 4],
    pub shares: [Curve; 4],
}

impl FourMembers {
    pub fn measure(trials: &Trials, transfers: bool) -> Result<Self> {
        let runs = trials.run("Lu, Peng & Chen, four members", 200, |rng| {
            let (mut system, mut combination) = (System::draw(None, SEGMENT, rng)?, combine(&TABLE_1, transfers)?);
            Gaussian::new(energy_of(&system.path) / 10.0)?.add_to(&mut system.desired, rng);
            system.follow(|input, desired, outputs| {
                combination.process(input, desired, outputs)?;
                let deviations = [combination.taps()]
                    .into_iter()
                    .chain(combination.member_taps())
                    .map(|taps| system.deviation(&taps));
                Ok(deviations.chain(combination.mixing_weights()).collect::<Vec<f64>>())
            })
        })?;
        let curve = |column: usize| {
            Curve(mean_curve(runs.iter().map(|run| run.iter().map(|reading| reading[column]).collect::<Vec<_>>())))
        };
        Ok(Self { combined: curve(0), members: [1, 2, 3, 4].map(curve), shares: [5, 6, 7, 8].map(curve) })
    }
}

/// A filter made from Table 2. The member 12 has the first step and the second bandwidth.
#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Mcc(usize),
    Mixture,
    Steps([usize; 2]),
    Widths([usize; 2]),
    Multiple([usize; 2]),
    Improved(&'static [usize]),
}

pub const PROPOSED: Rival = Rival::Improved(&[11, 22]);
pub const OTHER_PAIRING: Rival = Rival::Improved(&[12, 21]);
pub const ALL_FOUR: Rival = Rival::Improved(&[11, 12, 21, 22]);
pub const PAIRS: [Rival; 4] =
    [Rival::Steps([11, 21]), Rival::Steps([12, 22]), Rival::Widths([12, 11]), Rival::Widths([22, 21])];
pub const RIVALS: [Rival; 11] = [
    Rival::Mcc(11),
    Rival::Mcc(22),
    Rival::Mixture,
    PAIRS[0],
    PAIRS[1],
    PAIRS[2],
    PAIRS[3],
    Rival::Multiple([11, 22]),
    PROPOSED,
    OTHER_PAIRING,
    ALL_FOUR,
];

impl Rival {
    pub fn name(self) -> String {
        match self {
            Self::Mcc(member) => format!("MCC [{member}]"),
            Self::Mixture => "MMCC".into(),
            Self::Steps(members) => format!("CS-MCC {members:?}"),
            Self::Widths(members) => format!("CW-MCC {members:?}"),
            Self::Multiple(members) => format!("MC-MCC {members:?}"),
            _ if self == ALL_FOUR => "IMC-MCC, all four".into(),
            Self::Improved(members) => format!("IMC-MCC {members:?}"),
        }
    }

    fn follow(self, system: &System) -> Result<Vec<f64>> {
        let member = |&digits: &usize| (TABLE_2[digits / 10 - 1].0, TABLE_2[digits % 10 - 1].1);
        let mut combination = match self {
            Self::Mcc(digits) => return system.follow_single(mcc(member(&digits))?),
            Self::Mixture => {
                return system.follow_single(single::mixture_mcc(
                    TAPS,
                    0.01,
                    &TABLE_2.map(|(_, bandwidth)| (0.5, bandwidth)),
                )?);
            }
            Self::Steps(pair) | Self::Widths(pair) | Self::Multiple(pair) => {
                combine(&pair.each_ref().map(member), false)?
            }
            Self::Improved(members) => combine(&members.iter().map(member).collect::<Vec<_>>(), true)?,
        };
        system.follow(|input, desired, outputs| {
            Ok(combination.process(input, desired, outputs).map(|()| system.deviation(&combination.taps()))?)
        })
    }
}

fn mcc(member: Member) -> Result<Filter<f64, Cost>> {
    let (step_size, bandwidth) = effective(member);
    Ok(single::mcc(TAPS, step_size, bandwidth)?)
}

/// Every rival, in Gaussian noise that turns impulsive half way.
pub struct Contest(Vec<Curve>);

impl Contest {
    pub fn with_mixture(trials: &Trials) -> Result<Self> {
        Self::measure(trials, GaussianMixture::new(&MIXTURE)?)
    }

    pub fn with_stable(trials: &Trials) -> Result<Self> {
        Self::measure(trials, Stable::symmetric(1.2, 1.0)?.with_dispersion(0.1)?)
    }

    fn measure(trials: &Trials, impulsive: impl Source + Clone + Sync) -> Result<Self> {
        let runs = trials.run("Lu, Peng & Chen, changing noise", 100, |rng| {
            let mut system = System::draw(Some(5.0), 2 * SEGMENT, rng)?;
            Gaussian::new(1.0)?.add_to(&mut system.desired[..SEGMENT], rng);
            impulsive.clone().add_to(&mut system.desired[SEGMENT..], rng);
            RIVALS.iter().map(|rival| rival.follow(&system)).collect::<Result<Vec<_>>>()
        })?;
        Ok(Self((0..RIVALS.len()).map(|rival| Curve(mean_curve(runs.iter().map(|run| &run[rival])))).collect()))
    }

    pub fn of(&self, rival: Rival) -> &Curve {
        &self.0[RIVALS.iter().position(|&other| other == rival).expect("every rival was run")]
    }
}

/// The steady deviation in decibels at each of [`LARGE_STEPS`], all of which are inside the paper's bound of 2.
pub fn large_steps(trials: &Trials) -> Result<Vec<f64>> {
    let runs = trials.sweep("Lu, Peng & Chen, large steps", &LARGE_STEPS, 100, |&step_size, rng| {
        let mut system = System::draw(Some(1.0), SEGMENT, rng)?;
        Gaussian::new(0.1)?.add_to(&mut system.desired, rng);
        system.follow_single(single::mcc(TAPS, step_size, 8.0)?)
    })?;
    Ok(runs.iter().map(|runs| Curve(mean_curve(runs)).steady_db(SEGMENT)).collect())
}

/// One member's excess error in decibels.
pub struct Excess {
    pub name: String,
    pub step_size: f64,
    pub predicted: f64,
    pub simulated: f64,
}

/// Table 1's members in Gaussian noise, and the member 11 in the mixture, each over a million samples.
pub fn excess_errors(trials: &Trials) -> Result<Vec<Excess>> {
    const SETTLING: usize = 10_000;
    let gaussian: &[(f64, f64)] = &[(1.0, 0.5)];
    let mut settings: Vec<_> =
        (1..).zip(TABLE_1).map(|(number, member)| (format!("member {number}, Gaussian"), member, gaussian)).collect();
    settings.push(("member 11, mixture".into(), TABLE_2[0], &MIXTURE));
    let runs = trials.sweep("Lu, Peng & Chen, excess error", &settings, 10, |&(_, member, noise), rng| {
        let mut system = System::draw(Some(1.0), SETTLING + 100_000, rng)?;
        GaussianMixture::new(noise)?.add_to(&mut system.desired, rng);
        let mut outputs = system.clean.clone();
        mcc(member)?.process(&system.input, &system.desired, &mut outputs)?;
        Ok(mean(outputs.iter().zip(&system.clean).skip(SETTLING).map(|(output, clean)| (output - clean).powi(2))))
    })?;
    let compare = |((name, member, noise), runs): ((_, _, &[_]), _)| {
        let (step_size, bandwidth) = effective(member);
        let predicted = decibels(theory::excess_error(step_size, bandwidth, TAPS as f64, noise)?);
        Ok(Excess { name, step_size, predicted, simulated: decibels(mean(runs)) })
    };
    settings.into_iter().zip(runs).map(compare).collect()
}

pub struct Results {
    pub plain: FourMembers,
    pub improved: FourMembers,
    pub mixture: Contest,
    pub stable: Contest,
    pub large_steps: Vec<f64>,
    pub excess: Vec<Excess>,
}

impl Results {
    pub fn measure(trials: &Trials) -> Result<Self> {
        Ok(Self {
            plain: FourMembers::measure(trials, false)?,
            improved: FourMembers::measure(trials, true)?,
            mixture: Contest::with_mixture(trials)?,
            stable: Contest::with_stable(trials)?,
            large_steps: large_steps(trials)?,
            excess: excess_errors(trials)?,
        })
    }

    /// The steady deviation in decibels in Gaussian, mixture and stable noise.
    pub fn steady(&self, rival: Rival) -> [f64; 3] {
        let (mixture, stable) = (self.mixture.of(rival), self.stable.of(rival));
        [mixture.steady_db(SEGMENT), mixture.steady_db(2 * SEGMENT), stable.steady_db(2 * SEGMENT)]
    }

    /// The mean of the curve in decibels, in the mixture's experiment and in the stable one.
    pub fn areas(&self, rival: Rival) -> [f64; 2] {
        [self.mixture.of(rival).area(), self.stable.of(rival).area()]
    }
}
