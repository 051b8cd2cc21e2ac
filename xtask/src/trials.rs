//! Monte Carlo trials on all cores, whose results do not depend on how many there are.

use anyhow::Result;
use itl_core::parallel;
use itl_sim::trial_rng;
use rand_chacha::ChaCha8Rng;

/// Runs trials. Trial `n` of every experiment draws from stream `n` of the seed, so methods meet the same data.
#[derive(clap::Args, Clone, Copy)]
pub struct Trials {
    /// The seed of all random streams
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// Threads to run trials on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Trials {
    /// Starts the threads. Call it once, before any trial.
    pub fn start_threads(&self) -> Result<()> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()?)
    }

    /// The results of `count` trials, in order. `label` names the progress bar and any error.
    pub fn run<Outcome: Send>(
        &self,
        label: &str,
        count: usize,
        trial: impl Fn(&mut ChaCha8Rng) -> Result<Outcome> + Sync,
    ) -> Result<Vec<Outcome>> {
        Ok(self.sweep(label, &[()], count, |(), rng| trial(rng))?.remove(0))
    }

    /// The results of `count` trials at each of `settings`, indexed by setting and then by trial.
    pub fn sweep<Setting: Sync, Outcome: Send>(
        &self,
        label: &str,
        settings: &[Setting],
        count: usize,
        trial: impl Fn(&Setting, &mut ChaCha8Rng) -> Result<Outcome> + Sync,
    ) -> Result<Vec<Vec<Outcome>>> {
        let bar = itl_cli::Progress::new(label, (settings.len() * count) as u64);
        let outcomes = parallel::map(0..settings.len() * count, |run| {
            let outcome = trial(&settings[run / count], &mut trial_rng(self.seed, (run % count) as u64));
            bar.add(1);
            outcome.map_err(|cause| cause.context(format!("{label}, trial {}", run % count)))
        });
        let mut by_setting = Vec::from_iter(settings.iter().map(|_| Vec::new()));
        for (run, outcome) in outcomes.into_iter().enumerate() {
            by_setting[run / count].push(outcome?);
        }
        Ok(by_setting)
    }
}
