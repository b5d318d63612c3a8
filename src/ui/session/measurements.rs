//! The measurements behind the Objective and Network tabs. Panels ask for those they show.

use std::collections::HashMap;
use std::sync::Arc;

use super::Session;
use super::client::Client;
use crate::diffusion::Variance;
use crate::lab::measure::evaluation::Scores;
use crate::lab::runtime::protocol::{Command, Job, JobEvent, JobId, RunCommand};
use crate::lab::{Denoiser, Frozen, MeasurementKind, MeasurementRequest, MeasurementResult, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Bound,
    Loss { exact: bool },
    Decoder,
    Likelihood,
    Density,
    Activations,
    Gradient,
    GradientCheck,
}

/// A study and what has come of it. Findings reach it only from its own job.
#[derive(Clone)]
pub struct Measurement {
    pub request: MeasurementRequest,
    pub results: Vec<MeasurementResult>,
    pub failure: Option<String>,
    job: Option<JobId>,
}

impl Measurement {
    pub fn is_running(&self) -> bool {
        self.job.is_some()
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

    fn take(&mut self, event: JobEvent) {
        match event {
            JobEvent::MeasurementResult(result @ (MeasurementResult::LogWeights(_) | MeasurementResult::Check(_))) => {
                self.results.push(result)
            }
            JobEvent::MeasurementResult(result) => self.results = vec![result],
            JobEvent::Finished(failure) => {
                self.failure = failure;
                self.job = None;
            }
            JobEvent::Frame(_) | JobEvent::Neighbours(_) => {}
        }
    }

    fn cancel(&mut self, client: &Client) {
        self.job.take().into_iter().for_each(|job| client.link.send(Command::Cancel(job)));
    }
}

#[derive(Default)]
pub struct Measurements {
    newest: HashMap<Topic, Arc<Measurement>>,
    /// What is shown while a followed topic is measured again.
    earlier: HashMap<Topic, Arc<Measurement>>,
}

impl Measurements {
    pub fn get(&self, topic: Topic) -> Option<Arc<Measurement>> {
        let newest = self.newest.get(&topic)?;
        Some(self.earlier.get(&topic).filter(|_| newest.is_running()).unwrap_or(newest).clone())
    }

    pub fn is_busy(&self) -> bool {
        self.newest.values().any(|measurement| measurement.is_running())
    }

    pub fn owns(&self, job: JobId) -> bool {
        self.newest.values().any(|measurement| measurement.job == Some(job))
    }

    pub fn take(&mut self, job: JobId, event: JobEvent) {
        if let Some(measurement) = self.newest.values_mut().find(|measurement| measurement.job == Some(job)) {
            Arc::make_mut(measurement).take(event);
        }
    }

    pub fn clear(&mut self, client: &Client) {
        std::mem::take(self).newest.values_mut().for_each(|measurement| Arc::make_mut(measurement).cancel(client));
    }
}

impl Session {
    /// The newest weights that the screen has. Once training rests, it asks for the last ones.
    pub fn weights_to_measure(&mut self) -> Option<Arc<Frozen>> {
        let ready = self.is_ready();
        let training = &mut self.training;
        let current = training.newest.as_ref().is_some_and(|frozen| frozen.step == training.step());
        if ready && !current && !training.is_busy() {
            training.send(&self.client, RunCommand::Freeze(self.client.last_id()));
        }
        training.newest.clone().filter(|_| ready && (current || training.running))
    }

    /// A question about those weights.
    pub fn measurement_request(&mut self, variance: Variance, kind: MeasurementKind) -> Option<MeasurementRequest> {
        Some(MeasurementRequest { denoiser: Denoiser::Network(self.weights_to_measure()?), variance, kind })
    }

    /// Starts a study in place of any other on this topic.
    pub fn measure(&mut self, topic: Topic, request: MeasurementRequest) {
        self.cancel(topic);
        let job = self.client.fresh_id();
        self.client.link.send(Command::Job(self.training.id, job, Job::MeasurementRequest(request.clone())));
        self.measurements
            .newest
            .insert(topic, Arc::new(Measurement { request, results: Vec::new(), failure: None, job: Some(job) }));
    }

    pub fn cancel(&mut self, topic: Topic) {
        self.measurements
            .newest
            .get_mut(&topic)
            .into_iter()
            .for_each(|measurement| Arc::make_mut(measurement).cancel(&self.client));
    }

    /// Keeps a quick measurement up to date. The one under way ends first, so there is always one to show.
    pub fn follow_measurement(
        &mut self,
        topic: Topic,
        request: Option<MeasurementRequest>,
    ) -> Option<Arc<Measurement>> {
        let newest = self.measurements.newest.get(&topic).cloned();
        if let Some(request) =
            request.filter(|request| newest.as_ref().is_none_or(|last| !last.is_running() && last.request != *request))
        {
            self.measurements.earlier.extend(newest.map(|last| (topic, last)));
            self.measure(topic, request);
        }
        self.measurements.get(topic)
    }

    /// The loss against t, of the exact denoiser or of the newest weights.
    pub fn loss_profile(&mut self, exact: bool) -> Option<Arc<Measurement>> {
        let request = if exact {
            Some(MeasurementRequest {
                denoiser: Denoiser::Exact,
                variance: Variance::Beta,
                kind: MeasurementKind::Profile,
            })
        } else {
            self.measurement_request(self.training.experiment.bound_variance(), MeasurementKind::Profile)
        };
        self.follow_measurement(Topic::Loss { exact }, request)
    }

    /// The density map that goes with a study of forward chains. It is of the same weights, stops when
    /// they do, and starts again with them.
    pub fn density_beside(&mut self, chains: &MeasurementRequest, stopped: bool) -> Option<Arc<Measurement>> {
        let request = MeasurementRequest { kind: MeasurementKind::Density, ..chains.clone() };
        let current = |session: &Self| session.measurements.get(Topic::Density).filter(|map| map.request == request);
        let is_cut_short = |map: &Measurement| {
            !map.is_running() && map.failure.is_none() && !matches!(map.results[..], [MeasurementResult::Density(0, _)])
        };
        if stopped {
            self.cancel(Topic::Density);
        } else if current(self).is_none_or(|map| is_cut_short(&map)) {
            self.measure(Topic::Density, request.clone());
        }
        current(self)
    }

    /// The scores that show a learned variance, if the model has one.
    pub fn learned_variance(&mut self) -> Option<Scores> {
        let measurement = self.training.experiment.objective.learned_variance.then(|| self.loss_profile(false));
        measurement??.profile()?.unseen().cloned()
    }
}
