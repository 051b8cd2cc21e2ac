//! Single adaptive filters and their combinations.

use super::Bench;
use super::case::GOAL;
use super::peers::{Filtering, Rule, speexdsp};
use crate::statistics::{decibels, mean};
use anyhow::Result;
use itl_combination::{Combination, Cost, Filter, Real, single};
use itl_sim::{Channel, Gaussian, Source, paths, trial_rng};

const SAMPLES: usize = 1 << 16;
const MEASURE: &str = "MSE, dB";

/// White input through a path of unit energy, in noise 40 dB down.
struct Identification<T> {
    taps: usize,
    input: Vec<T>,
    desired: Vec<T>,
}

impl<T: Real> Identification<T> {
    fn new(taps: usize) -> Result<Self> {
        let mut rng = trial_rng(1, 0);
        let input = Gaussian::new(1.0)?.draw(SAMPLES, &mut rng)?;
        let mut desired = Channel::fir(&paths::echo(taps, &mut rng)?)?.apply(&input);
        Gaussian::new(1e-4)?.add_to(&mut desired, &mut rng);
        Ok(Self { taps, input, desired })
    }

    fn step_size(&self, rule: Rule) -> f64 {
        if matches!(rule, Rule::Nlms) { 0.1 } else { 0.1 / self.taps as f64 }
    }

    fn filter(&self, rule: Rule) -> Result<Filter<T, Cost>> {
        let step_size = self.step_size(rule);
        Ok(if matches!(rule, Rule::Nlms) {
            single::nlms(self.taps, step_size)
        } else {
            single::mcc(self.taps, step_size, 1.0)
        }?)
    }

    fn job(&self, rule: Rule) -> Filtering<'_, T> {
        Filtering { rule, taps: self.taps, step_size: self.step_size(rule), input: &self.input, desired: &self.desired }
    }

    fn run(&self, rule: Rule, in_blocks: bool, outputs: &mut [T]) -> Result<()> {
        let mut filter = self.filter(rule)?;
        if in_blocks {
            return Ok(filter.process(&self.input, &self.desired, outputs)?);
        }
        for ((output, &input), &desired) in outputs.iter_mut().zip(&self.input).zip(&self.desired) {
            *output = filter.step(input, desired)?;
        }
        Ok(())
    }

    /// The error over the last tenth.
    fn score(&self, outputs: &[T]) -> f64 {
        last_power(self.desired.iter().zip(outputs).map(|(&desired, &output)| (desired - output).as_f64()))
    }
}

fn last_power(errors: impl Iterator<Item = f64>) -> f64 {
    decibels(mean(errors.skip(SAMPLES * 9 / 10).map(|error| error * error)))
}

pub fn run(bench: &mut Bench) -> Result<()> {
    for taps in [3, 5, 17, 64, 512, 1000] {
        normalized(bench, taps)?;
    }
    for taps in [5, 64, 512] {
        correntropy::<f32>(bench, taps)?;
        correntropy::<f64>(bench, taps)?;
        combination(bench, taps)?;
    }
    quiet(bench)
}

fn normalized(bench: &mut Bench, taps: usize) -> Result<()> {
    for (call, in_blocks) in [("in blocks", true), ("by sample", false)] {
        bench.feature(format!("NLMS as Filter, {call}"));
        bench.case(format!("NLMS {call}, f32, {taps} taps"), |case| {
            let (task, mut outputs) = (Identification::<f32>::new(taps)?, vec![0.0; SAMPLES]);
            case.time(|| task.run(Rule::Nlms, in_blocks, &mut outputs))?;
            case.items(SAMPLES);
            case.accuracy(MEASURE, task.score(&outputs));
            case.against(task.job(Rule::Nlms).yagi(), GOAL, |outputs| Ok(task.score(outputs)))?;
            if in_blocks && taps == 512 {
                // It takes 16-bit samples, so the signals must be made to fit.
                let [input, desired] = [&task.input, &task.desired]
                    .map(|signal| signal.iter().map(|sample| sample / 8.0).collect::<Vec<_>>());
                let score = |residual: &Vec<f32>| Ok(last_power(residual.iter().map(|&error| 8.0 * f64::from(error))));
                case.against(speexdsp(taps, &input, &desired)?, GOAL, score)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn correntropy<T: Real>(bench: &mut Bench, taps: usize) -> Result<()> {
    bench.feature("MCC as Filter");
    bench.case(format!("MCC in blocks, {}, {taps} taps", std::any::type_name::<T>()), |case| {
        let (task, mut outputs) = (Identification::<T>::new(taps)?, vec![T::ZERO; SAMPLES]);
        case.time(|| task.run(Rule::Mcc, true, &mut outputs))?;
        case.items(SAMPLES);
        case.accuracy(MEASURE, task.score(&outputs));
        case.against(task.job(Rule::Mcc).numba_loop(), GOAL, |outputs| Ok(task.score(outputs)))
    })
}

fn combination(bench: &mut Bench, taps: usize) -> Result<()> {
    bench.case(format!("MC-MCC of four members, f32, {taps} taps"), |case| {
        let (task, mut outputs) = (Identification::<f32>::new(taps)?, vec![0.0; SAMPLES]);
        let members = [0.03, 0.1, 0.3, 0.6].map(|step_size| (step_size / taps as f64, 1.0));
        case.time(|| Ok(Combination::mc_mcc(taps, &members)?.process(&task.input, &task.desired, &mut outputs)?))?;
        case.items(SAMPLES);
        case.accuracy(MEASURE, task.score(&outputs));
        case.against_own("our MCC, four times", 1.0, || {
            (0..4).try_for_each(|_| task.run(Rule::Mcc, true, &mut outputs))
        })
    })
}

fn quiet(bench: &mut Bench) -> Result<()> {
    for (name, gain) in [("silence", 0.0), ("subnormals", 1e-40)] {
        bench.case(format!("NLMS on {name}, f32, 64 taps"), |case| {
            let (loud, mut outputs) = (Identification::<f32>::new(64)?, vec![0.0; SAMPLES]);
            let [input, desired] =
                [&loud.input, &loud.desired].map(|signal| signal.iter().map(|sample| sample * gain).collect());
            let quiet = Identification { taps: 64, input, desired };
            case.time(|| quiet.run(Rule::Nlms, true, &mut outputs))?;
            case.items(SAMPLES);
            case.against_own("the same on a signal", 0.9, || loud.run(Rule::Nlms, true, &mut outputs))
        })?;
    }
    Ok(())
}
