//! How a panel asks for the measurements that it shows.

use std::sync::Arc;

use super::job_cache::{JobCache, JobState};
use super::{Measurement, Slot, Topic, Training};
use crate::diffusion::{Sampler, Variance};
use crate::lab::measure::density::Density;
use crate::lab::measure::floor::LossFloor;
use crate::lab::measure::profile::Profile;
use crate::lab::measure::quality::{Quality, QualityRequest};
use crate::lab::measure::straightness::Straightness;
use crate::lab::training::scores::Scores;
use crate::lab::{Denoiser, Frozen, MeasurementKind, MeasurementRequest, Workload};

pub struct Measurements<'a> {
    pub(super) training: &'a mut Training,
    pub(super) jobs: &'a mut JobCache,
    /// Whether the run is open.
    pub(super) ready: bool,
    /// The weights that autoguidance leads away from.
    pub(super) guide: Option<Arc<Frozen>>,
}

impl Measurements<'_> {
    /// A request about the newest weights, once the screen has them.
    pub fn request(&mut self, variance: Variance, kind: MeasurementKind) -> Option<MeasurementRequest> {
        let weights = self.ready.then(|| self.training.current_weights())??;
        Some(MeasurementRequest { denoiser: Denoiser::Network(weights), variance, kind })
    }

    /// Starts a measurement in place of any other on this topic.
    pub fn start(&mut self, topic: Topic, request: MeasurementRequest) {
        self.jobs.restart(Slot::Measurement(topic), request);
    }

    pub fn stop(&mut self, topic: Topic) {
        self.jobs.stop(Slot::Measurement(topic));
    }

    /// Starts this measurement, unless it is there already.
    pub fn keep(&mut self, topic: Topic, request: MeasurementRequest) -> Option<Arc<Measurement>> {
        self.jobs.want(Slot::Measurement(topic), Some(request));
        self.jobs.measurement(topic).cloned()
    }

    /// Keeps a quick measurement of the newest weights up to date, and returns the one to show.
    pub fn follow(&mut self, topic: Topic, variance: Variance, kind: MeasurementKind) -> Option<Arc<Measurement>> {
        if let Some(request) = self.request(variance, kind) {
            self.jobs.follow(Slot::Measurement(topic), Some(request));
        }
        self.jobs.measurement(topic).cloned()
    }

    /// Of samples from the newest weights, with the sampler that is chosen.
    pub fn quality(&mut self) -> Option<Arc<Measurement>> {
        let sampler = self.training.experiment.sampler;
        let count = Workload::of(self.training.origin.shape).quality_samples;
        let kind = MeasurementKind::Quality(QualityRequest { guide: self.guide.clone(), sampler, count, class: None });
        self.follow(Topic::of::<Quality>(), sampler.variance, kind)
    }

    /// The least loss that any network could reach with the present settings.
    pub fn loss_floor(&mut self) -> Option<f64> {
        let mut experiment = Box::new(self.training.experiment.clone());
        // Of the sampler only its variance counts, so other changes to it need no new measurement.
        experiment.sampler =
            Sampler { variance: experiment.sampler.variance, ..self.training.origin.experiment.sampler };
        let request = MeasurementRequest {
            denoiser: Denoiser::Exact,
            variance: Variance::Beta,
            kind: MeasurementKind::LossFloor(experiment),
        };
        self.jobs.want(Slot::Measurement(Topic::of::<LossFloor>()), self.ready.then_some(request));
        Some(self.jobs.measurement(Topic::of::<LossFloor>())?.found::<LossFloor>()?.0)
    }

    /// Of the newest weights, or of those that they are to improve on.
    pub fn straightness(&mut self, before: bool) -> Option<Arc<Measurement>> {
        if !before {
            return self.follow(Topic::of::<Straightness>(), Variance::Beta, MeasurementKind::Straightness(()));
        }
        let denoiser = Denoiser::Network(self.training.before.clone()?);
        self.keep(
            Topic::second::<Straightness>(),
            MeasurementRequest { denoiser, variance: Variance::Beta, kind: MeasurementKind::Straightness(()) },
        )
    }

    /// The loss against t, of the exact denoiser or of the newest weights.
    pub fn loss_profile(&mut self, exact: bool) -> Option<Arc<Measurement>> {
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
        };
        self.keep(Topic::second::<Profile>(), request)
    }

    /// The density map that goes with a likelihood estimate. It is of the same weights, stops when the estimate
    /// does, and starts again with it.
    pub fn density_beside(&mut self, estimate: &MeasurementRequest, stopped: bool) -> Option<Arc<Measurement>> {
        let request = MeasurementRequest { kind: MeasurementKind::Density(()), ..estimate.clone() };
        let current =
            |jobs: &JobCache| jobs.measurement(Topic::of::<Density>()).filter(|map| map.request == request).cloned();
        if stopped {
            self.stop(Topic::of::<Density>());
        } else if current(self.jobs).is_none_or(|map| map.state == JobState::Stopped) {
            self.start(Topic::of::<Density>(), request.clone());
        }
        current(self.jobs)
    }

    /// The scores that show a learned variance, if the model has one.
    pub fn learned_variance(&mut self) -> Option<Scores> {
        let measurement = self.training.experiment.objective.learned_variance.then(|| self.loss_profile(false));
        measurement??.found::<Profile>()?.unseen().cloned()
    }
}
