//! How a panel asks for the measurements that it shows.

use std::sync::Arc;

use super::action::Outbox;
use super::job_cache::{JobCache, JobRequest};
use super::{Action, Data, Measurement, Slot, Topic, Training};
use crate::data::Classes;
use crate::diffusion::{Sampler, Variance};
use crate::lab::measure::floor::LossFloor;
use crate::lab::measure::profile::Profile;
use crate::lab::measure::quality::{Quality, QualityRequest};
use crate::lab::measure::straightness::Straightness;
use crate::lab::training::scores::Scores;
use crate::lab::{Denoiser, Frozen, MeasurementKind, MeasurementRequest};

pub struct Measurements<'a> {
    pub(super) training: &'a Training,
    pub(super) data: &'a Data,
    pub(super) jobs: &'a JobCache,
    pub(super) outbox: &'a Outbox,
    /// The weights that autoguidance leads away from.
    pub(super) guide: Option<Arc<Frozen>>,
}

impl Measurements<'_> {
    /// The newest weights that the screen has. Once training rests, only the last will do, and it asks for those.
    pub fn network(&self) -> Option<Denoiser> {
        let training = self.training;
        let is_current = training.last_weights().is_some();
        if !is_current && !training.run.is_busy() && !training.run.has_failed() {
            self.outbox.send(Action::FetchWeights);
        }
        training.newest.clone().filter(|_| is_current || training.running).map(Denoiser::Network)
    }

    /// Returns whether it will change the cache. A panel asks on every frame, and only a change needs another.
    pub(super) fn ask(&self, request: JobRequest) -> bool {
        let is_change = !self.training.run.has_failed() && self.jobs.is_changed_by(&request);
        if is_change {
            self.outbox.send(Action::Job(request));
        }
        is_change
    }

    /// A request about the newest weights, once the screen has them.
    pub fn request(&self, variance: Variance, kind: MeasurementKind) -> Option<MeasurementRequest> {
        let needs_items = kind.task().needs_items();
        let denoiser = self.network().filter(|_| !(needs_items && self.data.awaits_samples()))?;
        Some(MeasurementRequest {
            denoiser,
            variance,
            kind,
            items: self.data.own_samples().filter(|_| needs_items).cloned(),
        })
    }

    /// Starts a measurement in place of any other on this topic.
    pub fn start(&self, topic: Topic, request: MeasurementRequest) {
        self.ask(JobRequest::Restart(Slot::Measurement(topic), request.into()));
    }

    pub fn stop(&self, topic: Topic) {
        self.ask(JobRequest::Stop(Slot::Measurement(topic)));
    }

    /// Starts this measurement, unless it is there already.
    pub fn keep(&self, topic: Topic, request: MeasurementRequest) -> Option<Arc<Measurement>> {
        let is_new = self.ask(JobRequest::Want(Slot::Measurement(topic), request.into()));
        self.jobs.measurement(topic).filter(|_| !is_new).cloned()
    }

    /// Keeps a quick measurement of the newest weights up to date, and returns the one to show.
    pub fn follow(&self, topic: Topic, variance: Variance, kind: MeasurementKind) -> Option<Arc<Measurement>> {
        if let Some(request) = self.request(variance, kind) {
            self.ask(JobRequest::Follow(Slot::Measurement(topic), request.into()));
        }
        self.jobs.measurement(topic).cloned()
    }

    /// Of samples from the newest weights, with the sampler that is chosen.
    pub fn quality(&self) -> Option<Arc<Measurement>> {
        let sampler = self.training.experiment.sampler;
        let count = self.training.workload().quality_samples;
        let kind = MeasurementKind::Quality(QualityRequest {
            guide: self.guide.clone(),
            sampler,
            count,
            classes: Classes::Shares,
        });
        self.follow(Topic::of::<Quality>(), sampler.variance, kind)
    }

    /// The least loss that any network could reach with the present settings.
    pub fn loss_floor(&self) -> Option<f64> {
        let mut experiment = Box::new(self.training.experiment.clone());
        // Of the sampler only its variance counts, so other changes to it need no new measurement.
        experiment.sampler = Sampler { variance: experiment.sampler.variance, ..Sampler::even_euler(1, false) };
        let request = MeasurementRequest {
            denoiser: Denoiser::Exact,
            variance: Variance::Beta,
            kind: MeasurementKind::LossFloor(experiment),
            items: None,
        };
        Some(self.keep(Topic::of::<LossFloor>(), request)?.found::<LossFloor>()?.0)
    }

    /// Of the newest weights, or of those that they are to improve on.
    pub fn straightness(&self, before: bool) -> Option<Arc<Measurement>> {
        if !before {
            return self.follow(Topic::of::<Straightness>(), Variance::Beta, MeasurementKind::Straightness(()));
        }
        let denoiser = Denoiser::Network(self.training.before()?.clone());
        self.keep(
            Topic::second::<Straightness>(),
            MeasurementRequest {
                denoiser,
                variance: Variance::Beta,
                kind: MeasurementKind::Straightness(()),
                items: None,
            },
        )
    }

    /// The loss against t, of the exact denoiser or of the newest weights.
    pub fn loss_profile(&self, exact: bool) -> Option<Arc<Measurement>> {
        if !exact {
            return self.follow(
                Topic::of::<Profile>(),
                self.training.experiment.bound_variance(),
                MeasurementKind::Profile(()),
            );
        }
        let request = MeasurementRequest {
            denoiser: Denoiser::Exact,
            variance: Variance::Beta,
            kind: MeasurementKind::Profile(()),
            items: None,
        };
        self.keep(Topic::second::<Profile>(), request)
    }

    /// A measurement that goes with another one. It stops when that has `stopped`, and starts again with it.
    pub fn beside(&self, topic: Topic, request: MeasurementRequest, stopped: bool) -> Option<Arc<Measurement>> {
        let current = self.jobs.measurement(topic).filter(|current| current.request == request).cloned();
        if stopped {
            self.stop(topic);
        } else if current.as_ref().is_none_or(|current| current.is_cancelled()) {
            self.start(topic, request);
        }
        current
    }

    /// The scores that show a learned variance, if the model has one.
    pub fn learned_variance(&self) -> Option<Scores> {
        let measurement = self.training.experiment.objective.learned_variance.then(|| self.loss_profile(false));
        measurement??.found::<Profile>()?.unseen().cloned()
    }
}
