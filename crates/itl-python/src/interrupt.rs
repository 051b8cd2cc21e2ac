//! Long work that Ctrl-C stops.

use crate::errors::Outcome;
use crate::threads::Threads;
use pyo3::prelude::*;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Work on fewer values than this ends before anyone could stop it, and is not worth a thread.
const FEWEST_VALUES: usize = 4096;
const POLLING_INTERVAL: Duration = Duration::from_millis(50);
/// As many frames as the command gives a stream at a time.
const PIECE_FRAMES: usize = 4096;

/// Takes the share of the work that is done.
type Report<'a> = &'a (dyn Fn(f64) + Sync);

/// Does `work` on so many `values` without the GIL, while this thread listens for Python's signals.
///
/// The work reports its progress to its argument, which unwinds it once a signal's handler has raised an exception.
pub fn interruptible<T: Send>(
    py: Python,
    values: usize,
    work: impl FnOnce(Report) -> itl_core::Result<T> + Send,
) -> Outcome<T> {
    let (mut work, mut outcome) = (Some(work), None);
    listen_during(py, values, &mut |progress| outcome = work.take().map(|work| work(progress)))?;
    Ok(outcome.expect("the work was not stopped")?)
}

/// Not generic, so that the thread is compiled once.
fn listen_during(py: Python, values: usize, work: &mut (dyn FnMut(Report) + Send)) -> PyResult<()> {
    let (threads, is_stopped) = (Threads::of_process(py), AtomicBool::new(false));
    let progress = |_| {
        if is_stopped.load(Relaxed) {
            resume_unwind(Box::new(()));
        }
    };
    let mut work = || threads.run(|| work(&progress));
    py.detach(|| {
        if values < FEWEST_VALUES {
            return Ok(work());
        }
        std::thread::scope(|scope| {
            let (running, ended) = channel::<()>();
            let worker = scope.spawn(move || (work(), running).0);
            let mut signals = Ok(());
            while signals.is_ok() && ended.recv_timeout(POLLING_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                signals = Python::attach(|py| py.check_signals());
            }
            is_stopped.store(signals.is_err(), Relaxed);
            let outcome = worker.join();
            signals.map(|()| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
        })
    })
}

/// Gives a stream its `frames` a piece at a time, so that it can be stopped in between.
pub fn in_pieces(
    frames: usize,
    progress: Report,
    mut process: impl FnMut(Range<usize>) -> itl_core::Result<()>,
) -> itl_core::Result<()> {
    (0..frames).step_by(PIECE_FRAMES).try_for_each(|start| {
        progress(start as f64 / frames as f64);
        process(start..frames.min(start + PIECE_FRAMES))
    })
}
