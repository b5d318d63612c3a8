use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec2;

use super::client::Client;
use super::job_cache::JobCache;
use super::measurements::Measurements;
use super::playhead::Playhead;
use super::{
    Choices, Data, Denoisers, DeviceStatus, Direction, EditedItems, ModelSpec, Slip, Slot, StageView, Topic, Training,
};
use crate::error::Result;
use crate::lab::measure::profile::Profile;
use crate::lab::service::protocol::{JobId, ModelSource, Opened, RunCommand, RunEvent, snapshot_key};
use crate::lab::{Experiment, Frozen};

/// The weights behind the reverse chain.
pub(super) enum Weights {
    /// The stage follows training's previews.
    Live,
    Awaited(JobId),
    /// As they were when the chain began.
    Held(Arc<Frozen>),
}

/// One model on the screen. Its methods are what the user can do to it, and keep its parts in step.
pub struct Session {
    pub client: Client,
    pub device: DeviceStatus,
    pub jobs: JobCache,
    pub training: Training,
    /// Absent while it loads.
    pub data: Option<Data>,
    pub choices: Choices,
    /// The corners of the stage, over which a field is measured.
    pub field_area: [Vec2; 2],
    /// A mistake that the reverse chain makes on purpose.
    pub slip: Option<Slip>,
    /// Shared by all sessions, so that they outlast each.
    pub edited_items: Rc<RefCell<EditedItems>>,
    pub(super) weights: Weights,
    pub(super) playhead: Playhead,
    pub error: Option<String>,
    /// A model that would replace a trained one, until the user decides.
    pub proposed: Option<ModelSpec>,
    snapshots: bool,
    /// Whether a stored model plays its chain once it is open.
    pub autoplay: bool,
    /// Settings for a stored model, which can apply only once it is open.
    pub settings_on_opening: Option<Experiment>,
    /// What the stage is to show then.
    pub view_on_opening: Option<StageView>,
}

/// Opening, training and replacing the model.
impl Session {
    /// `snapshots` is for the user's own run, which must survive a fault.
    pub fn open(client: &Client, spec: ModelSpec, snapshots: bool) -> Self {
        let training = Training::open(client, spec, snapshots);
        Self {
            client: client.clone(),
            device: DeviceStatus::default(),
            jobs: JobCache::new(client, training.id),
            choices: Choices {
                coordinates: training.experiment.objective.output.coordinates(),
                ..Choices::usual(training.origin.shape)
            },
            training,
            data: None,
            field_area: [Vec2::ZERO; 2],
            slip: None,
            edited_items: Rc::default(),
            weights: Weights::Live,
            playhead: Playhead::default(),
            error: None,
            proposed: None,
            snapshots,
            autoplay: false,
            settings_on_opening: None,
            view_on_opening: None,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.data.is_some() && self.training.parameters.is_some() && !self.device.failed
    }

    pub fn is_busy(&self) -> bool {
        !self.device.failed && (self.training.is_busy() || self.jobs.is_busy())
    }

    pub fn is_on_images(&self) -> bool {
        self.training.origin.shape.is_image()
    }

    pub fn has_classes(&self) -> bool {
        self.data.as_ref().is_some_and(|data| !data.info.classes.is_empty())
    }

    pub fn has_data(&self) -> bool {
        self.data.is_some() && !self.lacks_data()
    }

    pub fn lacks_data(&self) -> bool {
        self.data.as_ref().is_some_and(Data::is_absent)
    }

    pub fn measurements(&mut self) -> Measurements<'_> {
        Measurements {
            guide: self.choices.guide(&self.training),
            ready: self.is_ready(),
            training: &mut self.training,
            jobs: &mut self.jobs,
        }
    }

    pub fn take_run_event(&mut self, event: RunEvent) {
        match event {
            RunEvent::Opened(opened) => return self.take_opened(*opened),
            RunEvent::Frozen(job, ref frozen) if matches!(self.weights, Weights::Awaited(awaited) if awaited == job) => {
                self.weights = Weights::Held(frozen.clone());
            }
            RunEvent::Curve(_) => self.jobs.release(Slot::Measurement(Topic::second::<Profile>())),
            RunEvent::Failed(ref error) => self.error = Some(error.clone()),
            _ => {}
        }
        self.training.take(event);
    }

    fn take_opened(&mut self, Opened { experiment, data, parameters, shown, held_out, teacher }: Opened) {
        if let Some((experiment, weights)) = teacher {
            self.training.unreflowed = Some(experiment);
            self.training.before = Some(weights);
        }
        let stored = !matches!(self.training.origin.model, ModelSource::Untrained(_));
        if stored {
            self.take_coordinates_of(&experiment);
            self.training.schedule = experiment.build_schedule().expect("the lab has validated it");
            self.training.experiment = experiment;
        }
        self.training.parameters = Some(parameters);
        self.choices.class = self.choices.class.filter(|&class| (class as usize) < data.classes.len());
        self.data = Some(Data { info: data, shown, held_out });
        let view = self.view_on_opening.take();
        if let Some(experiment) = self.settings_on_opening.take() {
            self.edit(experiment);
        }
        if let Some(view) = view {
            self.show(view);
        } else if stored && !self.training.running {
            self.choices.direction = Direction::Reverse;
            if self.autoplay { self.restart_playback() } else { self.go_to(self.playhead.cursor) }
        }
    }

    /// A model of another family is shown in its own coordinates. Within a family the user's choice stays.
    fn take_coordinates_of(&mut self, next: &Experiment) {
        let own = next.objective.output.coordinates();
        if own != self.training.experiment.objective.output.coordinates() {
            self.choices.coordinates = own;
        }
    }

    fn show(&mut self, mut view: StageView) {
        let Some(data) = &self.data else { return };
        let mut dropped = view.fit(&data.info, &self.training.schedule);
        let is_guide_lost = view.choices.guide(&self.training).is_none();
        dropped.extend(
            view.choices
                .guide
                .take_if(|_| is_guide_lost)
                .map(|_| "autoguidance, which needs the weights of an earlier step"),
        );
        let dropped = dropped.join(" and ");
        if !dropped.is_empty() {
            self.error = Some(format!("this model cannot show the link's {dropped}"));
        }
        let cursor = view.cursor();
        self.choices = view.choices;
        self.go_to(cursor);
    }

    pub fn train(&mut self) {
        self.training.start();
        self.watch_training();
        if self.autoplay {
            self.training.previews.show_each(self.training.step());
        }
    }

    /// Trains on, or from random weights if the model is a shipped one that the user has not trained.
    pub fn train_own(&mut self) {
        if self.training.is_as_shipped() {
            self.apply(self.afresh());
        }
        self.train();
    }

    pub fn single_step(&mut self) {
        self.training.running = false;
        self.training.send(RunCommand::Step);
        self.watch_training();
    }

    /// Shows the finished samples of one of training's previews.
    pub fn show_preview(&mut self, index: usize) {
        if !self.is_live() || self.training.example.is_some() {
            self.watch_training();
        }
        self.training.previews.choose(index);
    }

    /// Shows the finished samples of each new preview.
    pub fn watch_training(&mut self) {
        self.training.previews.show_newest();
        self.weights = Weights::Live;
        self.playhead = Playhead::default();
        self.view_on_opening = None;
        self.error = None;
        self.training.example = None;
        self.choices.leave_chain();
        self.choices.direction = Direction::Reverse;
        if self.choices.denoisers == Denoisers::Exact {
            self.choices.denoisers = Denoisers::Both;
        }
    }

    /// Applies edited settings, asks first if they discard a trained model, or says what is wrong with them.
    pub fn edit(&mut self, mut experiment: Experiment) {
        if experiment.schedule != self.training.experiment.schedule {
            experiment.sampler.steps = experiment.sampler.steps.min(experiment.schedule.most_steps()).max(1);
        }
        self.error = self.try_edit(experiment).err().map(|error| error.to_string());
    }

    fn try_edit(&mut self, experiment: Experiment) -> Result<()> {
        experiment.validate(self.training.origin.shape)?;
        if !self.training.experiment.keeps_weights(&experiment) {
            self.propose(self.training.origin.with(experiment));
            return Ok(());
        }
        let resampled = experiment.sampler != self.training.experiment.sampler;
        self.training.experiment = self.training.experiment.continued_as(experiment.clone());
        self.training.send(RunCommand::Configure(Box::new(experiment)));
        if resampled {
            self.hold_weights();
        }
        Ok(())
    }

    /// Opens this model, or asks first if that would lose training.
    pub fn propose(&mut self, spec: ModelSpec) {
        if self.training.holds_work() {
            self.proposed = Some(spec);
        } else {
            self.apply(spec);
        }
    }

    /// The same settings with random weights. Those of a reflow make no sense for them, so there it takes the teacher's.
    pub fn afresh(&self) -> ModelSpec {
        self.training.origin.with(self.training.unreflowed.as_ref().unwrap_or(&self.training.experiment).clone())
    }

    /// Opens this model in place of the present one.
    pub fn apply(&mut self, spec: ModelSpec) {
        let old = &self.training;
        let same_data = spec.experiment.data == old.experiment.data
            && spec.experiment.training_items == old.experiment.training_items
            && spec.own_data == old.origin.own_data;
        if !same_data {
            if spec.shape != old.origin.shape {
                self.choices = Choices {
                    interventions: self.choices.interventions,
                    coordinates: self.choices.coordinates,
                    ..Choices::usual(spec.shape)
                };
            }
            self.data = None;
            self.choices.direction = Direction::Forward;
            self.playhead = Playhead::default();
        }
        self.take_coordinates_of(&spec.experiment);
        self.training = Training::open(&self.client, spec, self.snapshots);
        self.jobs = JobCache::new(&self.client, self.training.id);
        self.weights = Weights::Live;
        self.playhead.pause();
        self.error = None;
        self.proposed = None;
        self.settings_on_opening = None;
        self.view_on_opening = None;
        self.choices.leave_chain();
        self.choices.guide = None;
        if self.training.before.is_some() {
            self.train();
        }
    }

    /// Opens the last snapshot again, with this data, and trains on if it was training.
    pub fn reopen(&mut self, own_data: Option<String>) {
        let Training { id, snapshot_step, budget, running, .. } = self.training;
        let model =
            snapshot_step.map_or_else(|| self.training.origin.model.clone(), |_| ModelSource::Stored(snapshot_key(id)));
        let pretrained = self.training.pretrained.clone().filter(|_| self.training.is_as_shipped());
        let view = self.view_on_opening.take().or_else(|| (!self.is_live()).then(|| StageView::of(self)));
        self.apply(ModelSpec { model, own_data, ..self.afresh() });
        self.view_on_opening = view;
        self.training.budget = budget;
        self.training.pretrained = pretrained;
        if running {
            self.train();
        }
    }
}
