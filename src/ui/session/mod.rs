//! One model as the screen knows it: its run in the lab, the chains and measurements made of it, and the cursor.
//! Nothing here draws.

mod chain_frames;
mod chain_jobs;
mod chains;
mod choices;
pub mod client;
mod inspections;
mod measurements;
mod model_spec;
mod slip;
mod timeline;
pub mod training;

use std::sync::Arc;

use crate::compute::gpu::Tiles;
use crate::data::{DataInfo, Items};
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::runtime::protocol::{
    Command, JobEvent, JobId, ModelSource, Opened, RunCommand, RunEvent, snapshot_key,
};
use crate::lab::{Experiment, Frozen};
pub use chain_frames::ChainFrames;
use chain_jobs::ChainJobs;
use choices::Choices;
pub use choices::{Denoisers, Direction, Field, Followed, Intervention, Shown};
use client::Client;
pub use client::LabLink;
pub use inspections::FIELD_ROWS;
use measurements::Measurements;
pub use measurements::{Measurement, Topic};
pub use model_spec::ModelSpec;
pub use slip::Slip;
use training::Training;

/// The weights behind the reverse chain.
pub enum Weights {
    /// The stage follows training's previews.
    Live,
    Awaited(JobId),
    /// As they were when the chain began.
    Held(Arc<Frozen>),
}

pub struct Data {
    pub info: DataInfo,
    /// The training items that the screen may draw.
    pub shown: Items,
    pub held_out: usize,
}

impl Data {
    /// How many items a measurement can use: the held-out ones, or else those trained on.
    pub fn measurable(&self) -> usize {
        if self.held_out > 0 { self.held_out } else { self.info.count }
    }
}

#[derive(Clone, Default)]
pub struct DeviceStatus {
    pub tiles: Option<Tiles>,
    pub backend: Option<String>,
    pub description: String,
    pub lacks_webgpu: bool,
    pub notices: Vec<String>,
    /// The lab has stopped for good.
    pub failed: bool,
}

/// One model on the screen: its run in the lab, the chains shown of it, and the cursor.
pub struct Session {
    pub client: Client,
    pub device: DeviceStatus,
    pub training: Training,
    /// Absent while it loads.
    pub data: Option<Data>,
    pub choices: Choices,
    pub weights: Weights,
    pub chains: ChainJobs,
    pub measurements: Measurements,
    /// The one cursor that the stage and every plot share.
    pub t: usize,
    /// While playing, the part of a frame that has passed.
    pub playing: Option<f32>,
    pub error: Option<String>,
    /// A change that would discard a trained model, until the learner decides.
    pub proposed: Option<ModelSpec>,
    snapshots: bool,
    /// Whether a stored model plays its chain once it is open.
    pub autoplay: bool,
    /// Settings for a stored model, which can apply only once it is open.
    pub on_opening: Option<Experiment>,
    pub interventions: usize,
}

impl Session {
    /// `snapshots` is for the learner's own run, which must survive a fault.
    pub fn open(client: &Client, change: ModelSpec, snapshots: bool) -> Self {
        Self {
            choices: Choices::usual(change.shape),
            training: Training::open(client, change, snapshots),
            client: client.clone(),
            snapshots,
            autoplay: false,
            on_opening: None,
            device: DeviceStatus::default(),
            data: None,
            weights: Weights::Live,
            chains: ChainJobs::default(),
            measurements: Measurements::default(),
            t: 0,
            playing: None,
            error: None,
            proposed: None,
            interventions: 0,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.data.is_some() && self.training.parameters.is_some() && !self.device.failed
    }

    pub fn is_busy(&self) -> bool {
        !self.device.failed && (self.training.is_busy() || self.chains.is_busy() || self.measurements.is_busy())
    }

    pub fn is_on_images(&self) -> bool {
        self.training.origin.shape.is_image()
    }

    pub fn has_classes(&self) -> bool {
        self.data.as_ref().is_some_and(|data| !data.info.classes.is_empty())
    }

    /// Whether the model was opened without the data that it was trained on.
    pub fn lacks_data(&self) -> bool {
        self.data.as_ref().is_some_and(|data| data.shown.count() == 0)
    }

    pub fn owns(&self, job: JobId) -> bool {
        self.measurements.owns(job) || self.chains.owns(job)
    }

    pub fn take_job_event(&mut self, job: JobId, event: JobEvent) {
        if self.measurements.owns(job) { self.measurements.take(job, event) } else { self.chains.take(job, event) }
    }

    pub fn take_run_event(&mut self, event: RunEvent) {
        let training = &mut self.training;
        match event {
            RunEvent::Opened(opened) => {
                let Opened { experiment, data, parameters, shown, held_out } = *opened;
                let stored = !matches!(training.origin.model, ModelSource::Untrained(_));
                if stored {
                    training.schedule = Schedule::new(&experiment.schedule).expect("the lab has validated it");
                    training.experiment = experiment;
                }
                training.parameters = Some(parameters);
                self.choices.class = self.choices.class.filter(|&class| (class as usize) < data.classes.len());
                self.data = Some(Data { info: data, shown, held_out });
                if let Some(experiment) = self.on_opening.take() {
                    self.edit(experiment);
                } else if stored && !self.training.running {
                    self.choices.direction = Direction::Reverse;
                    if self.autoplay { self.restart_playback() } else { self.seek(self.t) }
                }
            }
            RunEvent::Progress(progress) => training.take_progress(progress),
            RunEvent::Preview { step, request, frames, failure } => {
                training.take_preview(step, *request, frames, failure)
            }
            RunEvent::Frozen(job, frozen) => {
                if matches!(self.weights, Weights::Awaited(awaited) if awaited == job) {
                    self.weights = Weights::Held(frozen.clone());
                }
                training.newest = Some(frozen);
            }
            RunEvent::GradientSizes(step, sizes) => training.gradient_sizes.push((step, sizes)),
            RunEvent::Example(example) => training.example = Some(example),
            RunEvent::Kept(step) => training.kept = Some(step),
            RunEvent::Saved(..) => {}
            RunEvent::Idle(commands_done) => training.take_idle(commands_done),
            RunEvent::Failed(error) => {
                self.error = Some(error);
                if training.parameters.is_none() {
                    training.give_up();
                }
            }
        }
    }

    /// Trains up to the budget, which is extended if it has been reached.
    pub fn train(&mut self) {
        let training = &mut self.training;
        if training.step() >= training.budget {
            training.budget = training.step() + Training::instalment(training.origin.shape);
        }
        training.running = true;
        training.send(&self.client, RunCommand::TrainUntil(training.budget));
        self.watch_training();
    }

    pub fn extend_budget(&mut self) {
        let training = &mut self.training;
        training.budget = training.budget.max(training.step()) + Training::instalment(training.origin.shape);
        if training.running {
            training.send(&self.client, RunCommand::TrainUntil(training.budget));
        }
    }

    pub fn pause(&mut self) {
        self.training.running = false;
        self.training.send(&self.client, RunCommand::Pause);
    }

    pub fn single_step(&mut self) {
        self.training.running = false;
        self.training.send(&self.client, RunCommand::Step);
        self.watch_training();
    }

    /// Shows the finished samples of each preview.
    fn watch_training(&mut self) {
        self.weights = Weights::Live;
        self.t = 0;
        self.playing = None;
        self.error = None;
        self.training.example = None;
        let choices = &mut self.choices;
        choices.direction = Direction::Reverse;
        choices.followed = None;
        choices.intervention = None;
        choices.draws = 0;
        if choices.denoisers == Denoisers::Exact {
            choices.denoisers = Denoisers::Both;
        }
    }

    /// Applies edited settings, asks first if they discard a trained model, or says what is wrong with them.
    pub fn edit(&mut self, mut experiment: Experiment) {
        if experiment.schedule.timesteps != self.training.experiment.schedule.timesteps {
            experiment.sampler.steps = experiment.sampler.steps.min(experiment.schedule.timesteps).max(1);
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
        self.training.experiment = experiment.clone();
        self.training.send(&self.client, RunCommand::Configure(Box::new(experiment)));
        if resampled {
            self.hold_weights();
        }
        Ok(())
    }

    pub fn propose(&mut self, change: ModelSpec) {
        if self.training.holds_work() {
            self.proposed = Some(change);
        } else {
            self.apply(change);
        }
    }

    /// The same settings with random weights.
    pub fn afresh(&self) -> ModelSpec {
        self.training.origin.with(self.training.experiment.clone())
    }

    pub fn apply(&mut self, change: ModelSpec) {
        let old = &self.training;
        let new = &change.experiment;
        if (&new.data, new.training_items, &change.own_data)
            != (&old.experiment.data, old.experiment.training_items, &old.origin.own_data)
        {
            if change.shape != old.origin.shape {
                self.choices = Choices::usual(change.shape);
            }
            self.data = None;
            self.choices.direction = Direction::Forward;
            self.t = 0;
        }
        self.close();
        self.training = Training::open(&self.client, change, self.snapshots);
        self.weights = Weights::Live;
        self.playing = None;
        self.error = None;
        self.proposed = None;
        self.choices.followed = None;
        self.choices.intervention = None;
        self.choices.draws = 0;
    }

    /// Opens the last snapshot again, with this data, and trains on if it was training.
    pub fn reopen(&mut self, own_data: Option<String>) {
        let Training { id, kept, budget, running, pretrained, .. } = self.training;
        let model = kept.map_or_else(|| self.training.origin.model.clone(), |_| ModelSource::Stored(snapshot_key(id)));
        let pretrained = pretrained && !self.training.holds_work();
        self.apply(ModelSpec { model, own_data, ..self.afresh() });
        self.training.budget = budget;
        self.training.pretrained = pretrained;
        if running {
            self.train();
        }
    }

    fn close(&mut self) {
        self.chains.clear(&self.client);
        self.measurements.clear(&self.client);
        self.client.link.send(Command::Close(self.training.id));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}
