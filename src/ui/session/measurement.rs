use super::job_cache::JobState;
use crate::lab::measure::passes::{PassRequest, Passes};
use crate::lab::measure::quality::Quality;
use crate::lab::service::protocol::JobEvent;
use crate::lab::training::scores::Scores;
use crate::lab::{MeasurementKind, MeasurementRequest, MeasurementResult, Neighbours, Profile};

/// What a measurement is shown as. A session has at most one on each topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Bound,
    Loss {
        exact: bool,
    },
    Decoder,
    Likelihood,
    Density,
    /// One item's way through the network.
    Activations,
    /// Each hidden unit over the plane.
    Units,
    Floor,
    Gradient,
    GradientCheck,
    Neighbours,
    Quality,
    Race,
    OdeLikelihood,
    /// The bound on the same items.
    OdeBound,
    OdeDensity,
    Inversion,
    Straightness {
        before: bool,
    },
}

/// A request and what has come of it. Results reach it only from its own job.
#[derive(Clone)]
pub struct Measurement {
    pub request: MeasurementRequest,
    pub results: Vec<MeasurementResult>,
    pub failure: Option<String>,
    pub(super) state: JobState,
}

impl Measurement {
    pub(super) fn new(request: MeasurementRequest) -> Self {
        Self { request, results: Vec::new(), failure: None, state: JobState::Running }
    }

    pub fn is_running(&self) -> bool {
        self.state == JobState::Running
    }

    /// Its last result, once it has run to its end.
    pub fn outcome(&self) -> Option<&MeasurementResult> {
        self.results.last().filter(|_| self.state == JobState::Complete)
    }

    /// The training step of the weights behind it.
    pub fn step(&self) -> Option<u32> {
        self.request.denoiser.frozen().map(|frozen| frozen.step)
    }

    pub fn scores(&self) -> Option<&Scores> {
        if let MeasurementResult::Scores(scores) = self.results.last()? { Some(scores) } else { None }
    }

    pub fn profile(&self) -> Option<&Profile> {
        if let MeasurementResult::Profile(profile) = self.results.last()? { Some(profile) } else { None }
    }

    pub fn values(&self) -> Option<&[f32]> {
        if let MeasurementResult::Values(values) = self.results.last()? { Some(values) } else { None }
    }

    pub fn passes(&self) -> Option<(&PassRequest, &Passes)> {
        match (&self.request.kind, self.results.last()?) {
            (MeasurementKind::Passes(request), MeasurementResult::Passes(passes)) => Some((request, passes)),
            _ => None,
        }
    }

    pub fn neighbours(&self) -> Option<&Neighbours> {
        if let MeasurementResult::Neighbours(found) = self.results.last()? { Some(found) } else { None }
    }

    pub fn quality(&self) -> Option<Quality> {
        if let MeasurementResult::Quality(quality) = self.results.last()? { Some(*quality) } else { None }
    }

    pub(super) fn take(&mut self, event: JobEvent) {
        match event {
            JobEvent::Result(result @ (MeasurementResult::LogWeights(_) | MeasurementResult::Check(_))) => {
                self.results.push(result)
            }
            JobEvent::Result(result) => self.results = vec![result],
            JobEvent::Finished(failure) => {
                self.state = JobState::ended(&failure);
                self.failure = failure;
            }
            JobEvent::Frame(_) => {}
        }
    }
}
