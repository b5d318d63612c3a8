//! The screen's view of one run.

use std::sync::Arc;

use super::client::Client;
use super::previews::Previews;
use super::{ChainFrames, ModelSpec};
use crate::diffusion::{Level, Schedule};
use crate::lab::service::protocol::{
    Command, JobEvent, JobId, ModelSource, Origin, Progress, RunCommand, RunEvent, RunId, ShownFrame,
};
use crate::lab::{ChainRequest, Example, Experiment, Frozen, Workload};
use crate::ui::item_options::ItemOptions;

pub struct Training {
    client: Client,
    pub id: RunId,
    pub experiment: Experiment,
    pub schedule: Schedule,
    /// What it was opened from.
    pub origin: ModelSpec,
    /// The name of the shipped model that it began as.
    pub pretrained: Option<String>,
    /// The step of its snapshot in the blob store.
    pub snapshot_step: Option<u32>,
    pub parameters: Option<usize>,
    pub losses: Vec<f32>,
    pub samples_seen: u64,
    /// Samples a second, as last measured.
    pub rate: Option<f64>,
    /// Training stops by itself at this step.
    pub budget: u32,
    /// Whether Train was pressed and nothing has stopped it since.
    pub running: bool,
    pub previews: Previews,
    /// From the batch of a single step.
    pub example: Option<Example>,
    /// The latest weights that the lab has sent.
    pub newest: Option<Arc<Frozen>>,
    /// The weights that reflow or optimal transport is to improve on.
    pub before: Option<Arc<Frozen>>,
    /// The settings from before a reflow.
    pub unreflowed: Option<Experiment>,
    /// At some steps, the size of each trained layer's gradient.
    pub gradient_sizes: Vec<(u32, Vec<f32>)>,
    /// The step at which the lab opened it, once the lab has said.
    first_step: Option<u32>,
    /// Whether the lab may have taken steps that it has not reported yet.
    may_be_ahead: bool,
    preview_class: Option<u32>,
    commands_sent: usize,
    /// How many of them the lab had carried out when it last fell idle.
    commands_done: Option<usize>,
}

impl Training {
    pub(super) fn open(client: &Client, origin: ModelSpec, snapshots: bool) -> Self {
        let workload = Workload::of(origin.shape);
        let budget = match (&origin.model, &origin.before) {
            (ModelSource::Reflow(_), Some(teacher)) => teacher.step + workload.reflow_budget,
            (_, Some(other)) => other.step.min(workload.training_budget),
            _ => workload.training_budget,
        };
        let id = client.fresh_id();
        let ModelSpec { model, own_data, drawing, .. } = origin.clone();
        client.link.send(Command::Open(id, Origin { model, data: own_data, drawing, snapshots }));
        Self {
            client: client.clone(),
            id,
            budget,
            before: origin.before.clone(),
            experiment: origin.experiment.clone(),
            schedule: origin.experiment.build_schedule().expect("a spec has been validated"),
            pretrained: if let ModelSource::Pretrained(name) = &origin.model { Some(name.clone()) } else { None },
            origin,
            snapshot_step: None,
            parameters: None,
            losses: Vec::new(),
            samples_seen: 0,
            rate: None,
            running: false,
            previews: Previews::default(),
            example: None,
            newest: None,
            unreflowed: None,

            gradient_sizes: Vec::new(),
            first_step: None,
            may_be_ahead: false,
            preview_class: None,
            commands_sent: 0,
            commands_done: None,
        }
    }

    pub fn step(&self) -> u32 {
        self.losses.len() as u32
    }

    pub fn is_busy(&self) -> bool {
        self.commands_done != Some(self.commands_sent)
    }

    /// Whether it is a shipped model, with none of the user's training.
    pub fn is_as_shipped(&self) -> bool {
        self.pretrained.is_some() && !self.holds_work()
    }

    /// Whether replacing it would lose any of the user's training.
    pub fn holds_work(&self) -> bool {
        let has_own_steps = match self.first_step {
            Some(first) => self.step() > if self.pretrained.is_some() { first } else { 0 },
            None => self.origin.model.key().is_some() && self.pretrained.is_none() && self.is_busy(),
        };
        has_own_steps || self.may_be_ahead
    }

    /// None at first, when previews come so often that the rate says little.
    pub fn seconds_left(&self) -> Option<f64> {
        let samples = f64::from(self.budget.saturating_sub(self.step())) * self.experiment.optimiser.batch as f64;
        self.rate.filter(|_| self.running && self.step() >= self.budget / 20).map(|rate| samples / rate)
    }

    /// The forward chain has as many whole steps as the sampler takes, if there are that many.
    pub fn forward_steps(&self) -> usize {
        self.experiment.sampler.steps.min(self.schedule.timesteps())
    }

    /// The levels of the forward chain's frames, from noise to data.
    pub fn forward_levels(&self) -> Vec<Level> {
        self.schedule.even_levels(self.forward_steps())
    }

    /// The whole step at which the picture changes fastest.
    pub fn telling_level(&self) -> Level {
        let level = self.schedule.at_log_snr(-2.0 * ItemOptions::of(self.origin.shape).telling_noise.ln());
        self.schedule.level(level.time.round().max(1.0) as usize)
    }

    pub fn send(&mut self, command: RunCommand) {
        self.commands_sent += 1;
        self.may_be_ahead |= matches!(command, RunCommand::TrainUntil(_) | RunCommand::Step);
        self.client.link.send(Command::Run(self.id, command));
    }

    pub(super) fn set_preview_class(&mut self, class: Option<u32>) {
        if std::mem::replace(&mut self.preview_class, class) != class {
            self.send(RunCommand::PreviewClass(class));
        }
    }

    /// Trains up to the budget, which is extended if it has been reached.
    pub(super) fn start(&mut self) {
        if self.step() >= self.budget {
            self.budget = self.extended_budget();
        }
        self.running = true;
        self.send(RunCommand::TrainUntil(self.budget));
    }

    pub fn extend_budget(&mut self) {
        self.budget = self.extended_budget();
        if self.running {
            self.send(RunCommand::TrainUntil(self.budget));
        }
    }

    fn extended_budget(&self) -> u32 {
        self.budget.max(self.step()) + Workload::of(self.origin.shape).training_budget
    }

    pub fn pause(&mut self) {
        self.previews.show_newest();
        self.running = false;
        self.send(RunCommand::Pause);
    }

    /// Asks for the weights as they are now. The answer carries the number that this returns.
    pub(super) fn freeze(&mut self) -> JobId {
        let job = self.client.fresh_id();
        self.send(RunCommand::Freeze(job));
        job
    }

    /// The newest weights that the screen has. Once training rests, only the last will do, and it asks for those.
    pub(super) fn current_weights(&mut self) -> Option<Arc<Frozen>> {
        let current = self.newest.as_ref().is_some_and(|frozen| frozen.step == self.step());
        if !current && !self.is_busy() {
            self.freeze();
        }
        self.newest.clone().filter(|_| current || self.running)
    }

    pub(super) fn take(&mut self, event: RunEvent) {
        match event {
            RunEvent::Progress(progress) => self.take_progress(progress),
            RunEvent::Preview { request, frames, failure, .. } => self.take_preview(*request, frames, failure),
            RunEvent::Frozen(_, frozen) => self.newest = Some(frozen),
            RunEvent::GradientSizes(step, sizes) => self.gradient_sizes.push((step, sizes)),
            RunEvent::Example(example) => self.example = Some(example),
            RunEvent::Curve(curve) => {
                self.experiment.curve = curve;
                self.schedule = self.experiment.build_schedule().expect("the lab trains on it");
            }
            RunEvent::Stored(step) => self.snapshot_step = Some(step),
            RunEvent::Idle(commands_done) => self.take_idle(commands_done),
            // A run that could not be opened will carry out nothing.
            RunEvent::Failed(_) if self.parameters.is_none() => self.take_idle(self.commands_sent),
            RunEvent::Opened(_) | RunEvent::Saved(..) | RunEvent::Failed(_) => {}
        }
    }

    fn take_idle(&mut self, commands_done: usize) {
        self.commands_done = Some(commands_done);
        self.running &= self.is_busy();
        self.may_be_ahead &= self.is_busy();
    }

    fn take_progress(&mut self, progress: Progress) {
        self.losses.truncate(progress.first);
        self.losses.extend(progress.losses);
        self.first_step = self.first_step.or(Some(self.step()));
        self.samples_seen = progress.samples_seen;
        self.rate = progress.rate.or(self.rate);
    }

    fn take_preview(&mut self, request: ChainRequest, frames: Vec<ShownFrame>, failure: Option<String>) {
        self.newest = request.denoiser.frozen().cloned();
        let mut chain = ChainFrames::new(request);
        chain.frames = frames;
        chain.take(JobEvent::Finished(failure));
        self.previews.push(chain);
    }
}

impl Drop for Training {
    fn drop(&mut self) {
        self.client.link.send(Command::Close(self.id));
    }
}
