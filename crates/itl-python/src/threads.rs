//! Work on the libraries' threads, which a fork does not copy.

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, PoisonError};

/// The process that last asked for threads, and its pool. The first has none, as it uses rayon's global one.
static USER: Mutex<Option<(u32, Option<&ThreadPool>)>> = Mutex::new(None);

/// The threads of this process. A child of `multiprocessing` would wait for ever for those of its parent.
#[derive(Clone, Copy)]
pub struct Threads(Option<&'static ThreadPool>);

impl Threads {
    /// Python forks only while it holds the GIL, so no child finds the lock taken.
    pub fn of_process(_: Python) -> Self {
        let (mut user, process) = (USER.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
        let user = user.get_or_insert((process, None));
        if user.0 != process {
            let pool = ThreadPoolBuilder::new().build().expect("the parent could start threads");
            *user = (process, Some(Box::leak(Box::new(pool))));
        }
        Self(user.1)
    }

    pub fn run<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        let (mut work, mut outcome) = (Some(work), None);
        self.run_erased(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("the work was done")
    }

    /// Not generic, so that rayon is compiled once.
    fn run_erased(self, work: &mut (dyn FnMut() + Send)) {
        match self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// Does `work`, which may use threads, without the GIL.
pub fn in_parallel<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    let threads = Threads::of_process(py);
    py.detach(|| threads.run(work))
}
