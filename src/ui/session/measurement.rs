use super::job_state::JobState;
use crate::lab::measure::Listed;
use crate::lab::measure::passes::{PassRequest, Passes};
use crate::lab::service::protocol::JobEvent;
use crate::lab::{MeasurementKind, MeasurementRequest, MeasurementResult};

/// The place that a measurement is shown in. A session has at most one on each topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic {
    measurement: &'static str,
    is_second: bool,
}

impl Topic {
    pub const fn of<M: Listed>() -> Self {
        Self { measurement: M::NAME, is_second: false }
    }

    /// For another of the same kind beside it, such as the exact denoiser's.
    pub const fn second<M: Listed>() -> Self {
        Self { measurement: M::NAME, is_second: true }
    }
}

/// A request and what has come of it. Results reach it only from its own job.
#[derive(Clone)]
pub struct Measurement {
    pub request: MeasurementRequest,
    /// All that it has found so far.
    pub result: Option<MeasurementResult>,
    pub failure: Option<String>,
    pub(super) state: JobState,
}

impl Measurement {
    pub(super) fn new(request: MeasurementRequest) -> Self {
        Self { request, result: None, failure: None, state: JobState::Running }
    }

    pub fn is_running(&self) -> bool {
        self.state == JobState::Running
    }

    pub fn is_cancelled(&self) -> bool {
        self.state == JobState::Stopped
    }

    /// Its result, once it has run to its end.
    pub fn outcome(&self) -> Option<&MeasurementResult> {
        self.result.as_ref().filter(|_| self.state == JobState::Complete)
    }

    /// The training step of the weights behind it.
    pub fn step(&self) -> Option<u32> {
        self.request.denoiser.frozen().map(|frozen| frozen.step)
    }

    /// What it has found so far, if it is that measurement.
    pub fn found<M: Listed>(&self) -> Option<&M> {
        M::found_in(self.result.as_ref()?)
    }

    pub fn passes(&self) -> Option<(&PassRequest, &Passes)> {
        let MeasurementKind::Passes(request) = &self.request.kind else { return None };
        Some((request, self.found()?))
    }

    pub(super) fn take(&mut self, event: JobEvent) {
        match event {
            JobEvent::Result(result) => self.result = Some(result),
            JobEvent::Finished(failure) => {
                self.state = JobState::ended(&failure);
                self.failure = failure;
            }
            JobEvent::Frame(_) => {}
        }
    }
}
