use std::{fmt, ops::ControlFlow};

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Status {
    /// It reached its tolerance.
    Converged,
    /// It used up its iterations first.
    IterationLimit,
    /// It found no step that helps, short of its tolerance.
    Stalled,
    /// The observer stopped it.
    Stopped,
    /// It reached its tolerance, but most sources are [Gaussian](crate::Model::gaussian_sources), and so arbitrary.
    Unidentifiable,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "reached the iteration limit",
            Self::Stalled => "stalled short of the tolerance",
            Self::Stopped => "stopped by the observer",
            Self::Unidentifiable => "most sources look Gaussian, and no method can tell those apart",
        })
    }
}

/// What an observer learns after each iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations so far. Deflation counts anew for each source.
    pub iteration: usize,
    /// The figure that the tolerance bounds. It jumps where a fit passes from one stage to the next.
    pub residual: f64,
}

/// Counts the iterations of all stages of a fit against one limit, and tells the observer.
pub(crate) struct Monitor<'a> {
    observer: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
    limit: usize,
    count: usize,
    most: usize,
    stopped: bool,
}

impl<'a> Monitor<'a> {
    pub fn new(limit: usize, observer: &'a mut dyn FnMut(Progress) -> ControlFlow<()>) -> Self {
        Self { observer, limit, count: 0, most: 0, stopped: false }
    }

    /// Why no further iteration may run, if so.
    pub fn halt(&self) -> Option<Status> {
        if self.stopped { Some(Status::Stopped) } else { (self.count >= self.limit).then_some(Status::IterationLimit) }
    }

    pub fn record(&mut self, residual: f64) {
        self.count += 1;
        self.most = self.most.max(self.count);
        self.stopped |= (self.observer)(Progress { iteration: self.count, residual }).is_break();
    }

    pub fn count_anew(&mut self) {
        self.count = 0;
    }

    pub fn iterations(&self) -> usize {
        self.most
    }
}

/// When one stage of a fit ends.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub tolerance: f64,
    pub most_iterations: usize,
}

impl Goal {
    /// A goal that only the monitor's limit cuts short.
    pub fn within(tolerance: f64) -> Self {
        Self { tolerance, most_iterations: usize::MAX }
    }
}
