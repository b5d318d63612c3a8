use std::sync::Arc;

use super::choices::Choices;
use super::client::{Client, LabLink};
use super::microscope::Films;
use super::training::Training;
use super::{Denoisers, Direction};
use crate::data::{DataInfo, Items};
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::protocol::{Command, Event, JobId, Opened, RunCommand, RunEvent};
use crate::lab::{BackendSettings, Experiment, Frozen, Recipe};

/// The weights behind the reverse chain.
pub enum Weights {
    /// The stage follows training's previews.
    Live,
    Awaited(JobId),
    /// As they were when the chain began.
    Held(Arc<Frozen>),
}

/// A new model in place of the present one.
#[derive(Clone)]
pub enum Change {
    Untrained(Experiment),
    Pretrained,
}

pub struct Data {
    pub info: DataInfo,
    /// The training items that the screen may draw.
    pub shown: Items,
}

#[derive(Default)]
pub struct DeviceStatus {
    pub backend: Option<String>,
    pub description: String,
    pub lacks_webgpu: bool,
    pub notices: Vec<String>,
    /// The lab has stopped for good.
    pub failed: bool,
}

pub struct Session {
    pub(super) client: Client,
    pub device: DeviceStatus,
    pub training: Training,
    /// Absent while it loads.
    pub data: Option<Data>,
    pub choices: Choices,
    pub(super) weights: Weights,
    pub films: Films,
    /// The one cursor that the stage and every plot share.
    pub(super) t: usize,
    /// While playing, the part of a frame that has passed.
    pub(super) playing: Option<f32>,
    pub error: Option<String>,
    /// A change that would discard a trained model, until the learner decides.
    pub proposed: Option<Change>,
    pub(super) bench: Option<String>,
    pub(super) interventions: usize,
}

impl Session {
    /// The recipe that a data set starts with on this screen.
    pub fn first_experiment(data: &str) -> Experiment {
        let fast = Experiment::new(data, Recipe::Fast);
        if fast.is_on_images() { fast } else { Experiment::new(data, Recipe::Ddpm) }
    }

    /// `experiment` is a recipe's, so it is valid.
    pub fn new(link: Box<dyn LabLink>, backend: BackendSettings, experiment: Experiment) -> Self {
        let mut client = Client::new(link);
        client.link.send(Command::Start(backend));
        let schedule = Schedule::new(&experiment.schedule).expect("a recipe's schedule is valid");
        Self {
            choices: Choices { count: Self::usual_count(&experiment), ..Choices::default() },
            training: Training::open(&mut client, experiment, schedule, false),
            client,
            device: DeviceStatus::default(),
            data: None,
            weights: Weights::Live,
            films: Films::default(),
            t: 0,
            playing: None,
            error: None,
            proposed: None,
            bench: None,
            interventions: 0,
        }
    }

    fn usual_count(experiment: &Experiment) -> usize {
        if experiment.is_on_images() { 16 } else { 2000 }
    }

    pub fn is_ready(&self) -> bool {
        self.data.is_some() && self.training.parameters.is_some() && !self.device.failed
    }

    /// Takes in the lab's events, moves playback on by `seconds`, and asks for what is missing.
    pub fn update(&mut self, seconds: f32) {
        while let Some(event) = self.client.link.receive() {
            self.take(event);
        }
        self.request_films();
        self.advance_playback(seconds);
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Device { backend, description, lacks_webgpu } => {
                (self.device.backend, self.device.description, self.device.lacks_webgpu) =
                    (Some(backend), description, lacks_webgpu);
            }
            Event::Notice(notice) => self.device.notices.push(notice),
            Event::Failed(error) => {
                (self.error, self.device.failed, self.training.running) = (Some(error), true, false)
            }
            Event::Run(run, event) if run == self.training.id => self.take_run_event(event),
            Event::Run(..) => {}
            Event::Job(job, event) => self.films.take(job, event),
            Event::Bench(report) => self.bench = Some(report),
        }
    }

    fn take_run_event(&mut self, event: RunEvent) {
        let training = &mut self.training;
        match event {
            RunEvent::Opened(opened) => {
                let Opened { experiment, data, parameters, shown } = *opened;
                if training.pretrained {
                    training.schedule = Schedule::new(&experiment.schedule).expect("the lab has validated it");
                    training.experiment = experiment;
                }
                training.parameters = Some(parameters);
                self.choices.class = self.choices.class.filter(|&class| (class as usize) < data.classes.len());
                self.data = Some(Data { info: data, shown });
                if training.pretrained {
                    self.choices.direction = Direction::Reverse;
                    self.restart_playback();
                }
            }
            RunEvent::Progress(progress) => training.take_progress(progress),
            RunEvent::Preview { step, request, frames, failure } => {
                training.take_preview(step, *request, frames, failure)
            }
            RunEvent::Frozen(job, frozen) if matches!(self.weights, Weights::Awaited(awaited) if awaited == job) => {
                self.weights = Weights::Held(frozen)
            }
            RunEvent::Frozen(..) => {}
            RunEvent::Example(example) => training.example = Some(example),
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
            training.budget = training.step() + Training::instalment(&training.experiment);
        }
        training.running = true;
        training.send(&self.client, RunCommand::TrainUntil(training.budget));
        self.watch_training();
    }

    pub fn extend_budget(&mut self) {
        let training = &mut self.training;
        training.budget = training.budget.max(training.step()) + Training::instalment(&training.experiment);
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
        (self.weights, self.t, self.playing, self.error, self.training.example) = (Weights::Live, 0, None, None, None);
        let choices = &mut self.choices;
        (choices.direction, choices.followed, choices.intervention, choices.draws) =
            (Direction::Reverse, None, None, 0);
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
        experiment.validate(experiment.built_in_shape())?;
        if !self.training.experiment.keeps_weights(&experiment) {
            self.propose(Change::Untrained(experiment));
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

    pub fn propose(&mut self, change: Change) {
        let holds_work = self.training.running
            || (self.training.step() > 0 && !self.training.pretrained)
            || self.training.rate.is_some()
            || self.training.example.is_some();
        if holds_work {
            self.proposed = Some(change);
        } else {
            self.apply(change);
        }
    }

    pub fn apply(&mut self, change: Change) {
        let old = &self.training.experiment;
        let (experiment, pretrained) = match change {
            Change::Untrained(experiment) => (experiment, false),
            Change::Pretrained => (Experiment::new(&old.data, Recipe::Fast), true),
        };
        let schedule = Schedule::new(&experiment.schedule).expect("a change has been validated");
        if (&experiment.data, experiment.training_items) != (&old.data, old.training_items) {
            if experiment.is_on_images() != old.is_on_images() {
                self.choices = Choices { count: Self::usual_count(&experiment), ..Choices::default() };
            }
            (self.data, self.choices.direction, self.t) = (None, Direction::Forward, 0);
        }
        self.films.clear(&self.client);
        self.client.link.send(Command::Close(self.training.id));
        self.training = Training::open(&mut self.client, experiment, schedule, pretrained);
        (self.weights, self.playing, self.error, self.proposed) = (Weights::Live, None, None, None);
        (self.choices.followed, self.choices.intervention, self.choices.draws) = (None, None, 0);
    }
}
