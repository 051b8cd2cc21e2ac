//! One input, our time on it, and its rivals' times.

use super::clock::best_of;
use super::peers::Call;
use anyhow::{Context, Result, ensure};
use itl_core::dsp::simd::{InstructionSet, instruction_set, limit};

/// The seconds for which each side repeats its job.
pub const BUDGET: f64 = 0.25;
/// How many times as fast as any peer we mean to be.
pub const GOAL: f64 = 2.0;
/// A job of more seconds than this is not timed again with AVX2.
const LONGEST_REPEATED: f64 = 2.0;

/// A measurement in the making. Call [`time`](Self::time) once, [`accuracy`](Self::accuracy) with the score of its
/// result, and then name any number of rivals, each of which makes a row.
///
/// A `target` is the least ratio of the rival's time to ours: `2.0` for twice as fast, `0.2` for at most five times
/// the cost. Every rival has one, and a peer's is at least the [`GOAL`].
pub struct Case<'a> {
    peer_filter: &'a str,
    /// What all rows share.
    ours: Row,
    rivals: Vec<Rival>,
    left_out: Vec<String>,
}

/// One line of a table.
#[derive(Clone, Default)]
pub struct Row {
    /// The line of the summary that it belongs to.
    pub feature: String,
    pub case: String,
    pub seconds: f64,
    /// Our time without AVX-512, where the processor has that.
    pub avx2_seconds: Option<f64>,
    /// How many samples, symbols or draws a run handles, where a rate says more than a time.
    pub items: Option<usize>,
    /// The name of the measure, and our score.
    pub accuracy: Option<(String, f64)>,
    pub rival: Option<Rival>,
}

#[derive(Clone)]
pub struct Rival {
    pub name: String,
    /// The package and its version, unless the rival is our own code or a fixed limit.
    pub package: Option<String>,
    pub seconds: f64,
    pub accuracy: Option<f64>,
    pub target: f64,
}

impl Row {
    /// How many times as fast as the rival we are.
    pub fn ratio(&self) -> Option<f64> {
        self.rival.as_ref().map(|rival| rival.seconds / self.seconds)
    }

    /// The same if we alone are held to AVX2.
    pub fn avx2_ratio(&self) -> Option<f64> {
        Some(self.rival.as_ref()?.seconds / self.avx2_seconds?)
    }

    /// Whether the rival is someone else's program.
    pub fn has_peer(&self) -> bool {
        self.rival.as_ref().is_some_and(|rival| rival.package.is_some())
    }

    pub fn misses_target(&self) -> bool {
        self.rival.as_ref().is_some_and(|rival| rival.seconds / self.seconds < rival.target)
    }
}

impl<'a> Case<'a> {
    pub(super) fn new(feature: &str, name: &str, peer_filter: &'a str) -> Self {
        let ours = Row { feature: feature.into(), case: name.into(), ..Row::default() };
        Self { peer_filter, ours, rivals: Vec::new(), left_out: Vec::new() }
    }

    /// Times our side, and returns its last result. Like the peers, `run` builds its filter or model afresh.
    pub fn time<T>(&mut self, mut run: impl FnMut() -> Result<T>) -> Result<T> {
        let (seconds, result) = best_of(BUDGET, &mut run)?;
        self.ours.seconds = seconds;
        if self.is_repeated_with_avx2() {
            limit(InstructionSet::Avx2);
            let narrow = best_of(BUDGET / 2.0, &mut run);
            limit(InstructionSet::Avx512);
            self.ours.avx2_seconds = Some(narrow?.0);
        }
        Ok(result)
    }

    fn is_repeated_with_avx2(&self) -> bool {
        instruction_set() == InstructionSet::Avx512 && self.ours.seconds < LONGEST_REPEATED
    }

    /// Times our side in a program of its own, as a peer is timed, and returns its output.
    pub fn time_by<T>(&mut self, call: Call<T>) -> Result<T> {
        self.time_program(|variables| call.run_with(BUDGET, variables).map(|run| (run.seconds, run.output)))
    }

    /// Takes our seconds from `run`, which starts a program with the variables that it is given, and returns its result.
    pub fn time_program<T>(&mut self, mut run: impl FnMut(&[(&str, &str)]) -> Result<(f64, T)>) -> Result<T> {
        let (seconds, result) = run(&[])?;
        self.ours.seconds = seconds;
        if self.is_repeated_with_avx2() {
            self.ours.avx2_seconds = Some(run(&[("ITL_SIMD", "avx2")])?.0);
        }
        Ok(result)
    }

    /// Times our side as [`time`](Self::time) does, but on several threads.
    pub fn time_on<T: Send>(&mut self, threads: usize, run: impl FnMut() -> Result<T> + Send) -> Result<T> {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| self.time(run))
    }

    /// Shows rates in place of times, for runs that each handle this many samples, symbols or draws.
    pub fn items(&mut self, items: usize) {
        self.ours.items = Some(items);
    }

    /// Records our `score` by a `measure` such as "MSE, dB".
    pub fn accuracy(&mut self, measure: &str, score: f64) {
        self.ours.accuracy = Some((measure.into(), score));
    }

    /// Times a peer and scores its output. A peer that cannot run is reported, and the case goes on.
    pub fn against<T>(&mut self, call: Call<T>, target: f64, score: impl FnOnce(&T) -> Result<f64>) -> Result<()> {
        ensure!(target >= GOAL, "the target beside {} is {target}, below the goal of {GOAL}", call.name);
        if !super::contains(&call.name, self.peer_filter) {
            return Ok(());
        }
        match call.run(BUDGET) {
            Ok(run) => self.rivals.push(Rival {
                accuracy: Some(score(&run.output).with_context(|| format!("scoring {}", call.name))?),
                name: call.name,
                package: Some(run.package),
                seconds: run.seconds,
                target,
            }),
            Err(error) => self.left_out.push(format!("{}: {error:#}", call.name)),
        }
        Ok(())
    }

    /// Times other code of ours as the rival, on one thread: a literal formula, say. Returns its last result.
    pub fn against_own<T>(&mut self, name: &str, target: f64, run: impl FnMut() -> Result<T>) -> Result<T> {
        let (seconds, result) = best_of(BUDGET, run)?;
        self.against_time(name, seconds, target);
        Ok(result)
    }

    /// Takes a time of ours that was measured in another way, in place of [`time`](Self::time).
    pub fn took(&mut self, seconds: f64) {
        self.ours.seconds = seconds;
    }

    /// Takes such a time as the rival's.
    pub fn against_time(&mut self, name: &str, seconds: f64, target: f64) {
        self.rivals.push(Rival { name: name.into(), package: None, seconds, accuracy: None, target });
    }

    /// Holds one run to a fixed number of `seconds`.
    pub fn within(&mut self, seconds: f64) {
        self.against_time("a fixed limit", seconds, 1.0);
    }

    /// Keeps each side's better time, of this round and `another`.
    pub(super) fn keep_best(&mut self, another: &Self) {
        self.ours.seconds = self.ours.seconds.min(another.ours.seconds);
        self.ours.avx2_seconds = self.ours.avx2_seconds.into_iter().chain(another.ours.avx2_seconds).reduce(f64::min);
        for rival in &mut self.rivals {
            let again = another.rivals.iter().filter(|other| other.name == rival.name);
            rival.seconds = again.fold(rival.seconds, |least, other| least.min(other.seconds));
        }
    }

    /// The rows, and the peers that could not run.
    pub(super) fn finish(self) -> Result<(Vec<Row>, Vec<String>)> {
        ensure!(self.ours.seconds > 0.0, "the case \"{}\" never timed our side", self.ours.case);
        let row = |rival| Row { rival: Some(rival), ..self.ours.clone() };
        let rows: Vec<Row> = self.rivals.into_iter().map(row).collect();
        Ok((if rows.is_empty() { vec![self.ours] } else { rows }, self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rival_makes_a_row_that_is_judged_by_its_own_target() {
        let mut case = Case::new("Sums", "sum", "");
        case.ours.seconds = 2.0;
        case.within(3.0);
        case.within(1.0);
        let (rows, _) = case.finish().unwrap();
        let judged: Vec<_> = rows.iter().map(|row| (row.ratio(), row.misses_target())).collect();
        assert_eq!(judged, [(Some(1.5), false), (Some(0.5), true)]);
        assert!(Case::new("Sums", "untimed", "").finish().is_err());
    }
}
