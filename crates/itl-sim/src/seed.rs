use rand::SeedableRng;

/// The generator behind [`trial_rng`]. It is named outright, because rand's `StdRng` may change between versions.
pub type TrialRng = rand_chacha::ChaCha8Rng;

/// The random stream of one trial of an experiment.
///
/// The streams of a seed are independent, so trials give the same results in any order and on any number of threads.
pub fn trial_rng(seed: u64, trial: u64) -> TrialRng {
    let mut rng = TrialRng::seed_from_u64(seed);
    rng.set_stream(trial);
    rng
}
