//! Progress and messages on standard error.

use crate::printable;
use indicatif::{HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// A run shorter than this draws nothing.
const QUIET: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(200);
/// The steps into which a share is divided.
const SHARE_STEPS: u64 = 1 << 40;

/// The bars on the terminal, and when the first work began.
static SCREEN: LazyLock<(MultiProgress, Instant)> = LazyLock::new(|| (MultiProgress::new(), Instant::now()));

/// How far some work has come. Only a terminal shows it, and it leaves no trace when dropped.
///
/// The time left is in proportion to the work left, so every unit of work should cost the same.
pub struct Progress {
    done: Arc<AtomicU64>,
    /// The thread that draws, which stops when the sender is dropped.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// Work of `total` units, to be counted with [`add`](Self::add).
    pub fn new(label: &str, total: u64) -> Self {
        Self::start(label, Some(total.max(1)))
    }

    /// Work to be reported with [`set_share`](Self::set_share).
    pub fn of_shares(label: &str) -> Self {
        Self::new(label, SHARE_STEPS)
    }

    /// Work without a known end. It shows the time so far, and any count before `label`.
    pub fn count(label: &str) -> Self {
        Self::start(label, None)
    }

    /// Whether anyone can see it.
    pub fn is_shown() -> bool {
        std::io::stderr().is_terminal()
    }

    fn start(label: &str, total: Option<u64>) -> Self {
        let done = Arc::new(AtomicU64::new(0));
        let painter = Self::is_shown().then(|| {
            let ((stop, stopped), label, done) = (mpsc::channel(), printable(label), done.clone());
            let thread = std::thread::Builder::new().spawn(move || paint(&label, total, &done, &stopped));
            thread.ok().map(|thread| (stop, thread))
        });
        Self { done, painter: painter.flatten() }
    }

    /// Counts `work` more units as done.
    pub fn add(&self, work: u64) {
        self.done.fetch_add(work, Relaxed);
    }

    /// Says how much is done, from 0 to 1, of work begun with [`of_shares`](Self::of_shares).
    pub fn set_share(&self, share: f64) {
        self.done.store((share.clamp(0.0, 1.0) * SHARE_STEPS as f64) as u64, Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn paint(label: &str, total: Option<u64>, done: &AtomicU64, stopped: &Receiver<()>) {
    let ((screen, run_start), start, mut bar) = (&*SCREEN, Instant::now(), None);
    while stopped.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
        if run_start.elapsed() < QUIET {
            continue;
        }
        let bar = bar.get_or_insert_with(|| {
            let template = if total.is_some() { "{prefix} {wide_bar} {percent:>3}% {msg}" } else { "{spinner} {msg}" };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            screen.add(ProgressBar::new(total.unwrap_or(u64::MAX)).with_style(style).with_prefix(label.to_owned()))
        });
        let done = done.load(Relaxed);
        bar.set_position(done);
        bar.set_message(status(label, done, total, start.elapsed()));
    }
    bar.inspect(|bar| bar.finish_and_clear());
}

/// The words beside the bar or the spinner.
fn status(label: &str, done: u64, total: Option<u64>, elapsed: Duration) -> String {
    match (done, total) {
        (0, None) => format!("{label} {:#}", HumanDuration(elapsed)),
        (_, None) => format!("{} {label} in {:#}", HumanCount(done), HumanDuration(elapsed)),
        (0, Some(_)) => format!("{:#} so far", HumanDuration(elapsed)),
        (_, Some(total)) => {
            let left = elapsed.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64;
            format!("{:#} left", HumanDuration(Duration::from_secs_f64(left.ceil().min(1e9))))
        }
    }
}

/// Prints a line on standard error, as plain text. If that is closed or full, the line is lost and the run goes on.
pub fn tell(line: &str) {
    SCREEN.0.suspend(|| writeln!(std::io::stderr(), "{}", printable(line)).ok());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_work_left() {
        let after = |seconds, done| status("", done, Some(1000), Duration::from_secs(seconds));
        assert_eq!(
            [after(3, 1), after(6, 500), after(6, 2000), after(6, 0)],
            ["50m left", "6s left", "0s left", "6s so far"]
        );
    }
}
