//! An open model's settings and weights, and its training.

use std::sync::Arc;

use super::previews::Previews;
use super::run::Run;
use super::training_log::TrainingLog;
use super::{ChainFrames, Data, ModelSpec};
use crate::data::Classes;
use crate::diffusion::{Coupling, Level, Sampler, Schedule, Spacing, Variance};
use crate::error::{Error, Result};
use crate::lab::model::abilities::Task;
use crate::lab::model::diffusers::Source;
use crate::lab::service::protocol::{JobEvent, ModelSource, Opened, RunCommand, RunEvent, ShownFrame, snapshot_key};
use crate::lab::{ChainRequest, Chosen, Example, Experiment, ExperimentChoices, Frozen, Setting, Workload};
use crate::nn::Architecture;
use crate::ui::figure::numbers::count;
use crate::ui::item_options::ItemOptions;

/// The steps of a large network's first chain, without a hardware GPU and with one.
const LARGE_STEPS: usize = 15;
const LARGE_STEPS_ON_GPU: usize = 50;

pub struct Training {
    pub run: Run,
    /// What it was opened from.
    pub origin: ModelSpec,
    pub experiment: Experiment,
    /// What a new model starts from. They give `experiment`, but for a reflow and a learned curve.
    pub asked: ExperimentChoices,
    pub schedule: Schedule,
    pub architecture: Architecture,
    pub parameters: usize,
    /// Where it is from, if it was first trained elsewhere.
    pub source: Option<Source>,
    pub log: TrainingLog,
    /// The step of its snapshot in the blob store.
    pub snapshot_step: Option<u32>,
    /// Training stops by itself at this step.
    pub budget: u32,
    /// Whether Train was pressed and nothing has stopped it since.
    pub running: bool,
    pub previews: Previews,
    /// From the batch of a single step.
    pub example: Option<Example>,
    /// The latest weights that the lab has sent.
    pub newest: Option<Arc<Frozen>>,
    /// The settings and the weights from before a reflow.
    teacher: Option<(Experiment, Arc<Frozen>)>,
    /// How many of its steps are not the user's.
    shipped_steps: u32,
    preview_classes: Classes,
}

impl Training {
    pub(super) fn new(run: Run, origin: ModelSpec, opened: &Opened, log: TrainingLog, budget: u32) -> Self {
        let unreflowed = opened.teacher.as_ref().map(|(experiment, _)| experiment);
        let behind = || ExperimentChoices::behind(unreflowed.unwrap_or(&opened.experiment), origin.shape);
        Self {
            run,
            asked: origin.asked.clone().unwrap_or_else(behind),
            experiment: opened.experiment.clone(),
            schedule: opened.experiment.build_schedule().expect("an open model's settings are valid"),
            architecture: opened.experiment.architecture(&opened.data),
            parameters: opened.parameters,
            source: opened.source.clone(),
            snapshot_step: None,
            budget,
            running: false,
            previews: Previews::default(),
            example: None,
            newest: None,
            teacher: opened.teacher.clone(),
            shipped_steps: if origin.pretrained.is_some() { log.losses.len() as u32 } else { 0 },
            preview_classes: Classes::default(),
            log,
            origin,
        }
    }

    pub fn step(&self) -> u32 {
        self.log.losses.len() as u32
    }

    /// The name of the shipped model that it is, if it has none of the user's training.
    pub fn shipped(&self) -> Option<&str> {
        self.origin.pretrained.as_deref().filter(|_| !self.holds_work())
    }

    pub fn is_as_shipped(&self) -> bool {
        self.shipped().is_some()
    }

    /// Whether it came without data, and has none of the user's training.
    pub fn is_as_imported(&self) -> bool {
        self.origin.source.is_some() && !self.holds_work()
    }

    /// The name of its data. One that came without any goes by its own, with its revision.
    pub fn title(&self) -> String {
        let source = self.source.as_ref().filter(|_| self.experiment.came_without_data());
        match source.and_then(Source::short_revision) {
            Some(revision) => format!("{}@{revision}", self.origin.data),
            None => self.origin.data.clone(),
        }
    }

    /// Whether each call of its network is slow, and its weights stay in the lab.
    pub fn is_large(&self) -> bool {
        self.architecture.is_large()
    }

    pub fn workload(&self) -> Workload {
        Workload::of_network(&self.architecture)
    }

    /// Whether its network was always told the class, and so has learned no label for none.
    pub fn needs_a_class(&self) -> bool {
        self.architecture.classes > 0 && !self.experiment.abilities().can(Task::NO_CLASS)
    }

    /// The last label that its network has learned. That stands for no class, unless it needs one.
    pub fn last_label(&self) -> u32 {
        self.architecture.classes as u32 - u32::from(self.needs_a_class())
    }

    /// How many samples the stage starts with.
    pub(super) fn usual_count(&self) -> usize {
        let workload = self.workload();
        let most = if self.is_large() && self.run.client.has_hardware_gpu.get() {
            workload.futures
        } else {
            workload.stage_samples
        };
        let offered = ItemOptions::of(self.origin.shape).sample_counts.iter().map(|&(count, ..)| count);
        offered.filter(|&count| count <= most).max().expect("one sample is offered wherever a network may take no more")
    }

    /// The few steps that a large network starts with. The larger variance, βₜ, would leave so short a chain grainy.
    pub(super) fn short_chain(&self) -> Option<Chosen> {
        let steps = if self.run.client.has_hardware_gpu.get() { LARGE_STEPS_ON_GPU } else { LARGE_STEPS };
        let steps = Setting::Steps(steps.min(self.schedule.timesteps()));
        let settings = [steps, Setting::Spacing(Spacing::Quadratic), Setting::Variance(Variance::Posterior)];
        (self.is_large() && self.origin.source.is_some()).then(|| Chosen::from_iter(settings))
    }

    /// What to call the weights of a step that has no number of its own, if it is one.
    pub fn first_weights(&self, step: u32) -> Option<&'static str> {
        (step == 0).then_some(if self.source.is_some() { "imported weights" } else { "untrained weights" })
    }

    /// To end a sentence about the weights of this step. Those that were imported have no step of ours.
    pub fn at_step(&self, step: u32) -> String {
        if step == 0 && self.source.is_some() { String::new() } else { format!(", at step {}", count(step)) }
    }

    /// How many steps the user has trained it for.
    pub fn own_steps(&self) -> u32 {
        self.step().saturating_sub(self.shipped_steps)
    }

    /// Whether replacing it would lose any of the user's training.
    pub fn holds_work(&self) -> bool {
        self.own_steps() > 0 || self.run.may_be_ahead()
    }

    /// None at first, when previews come so often that the rate says little.
    pub fn seconds_left(&self) -> Option<f64> {
        let samples = f64::from(self.budget.saturating_sub(self.step())) * self.experiment.optimiser.batch as f64;
        self.log.rate.filter(|_| self.running && self.step() >= self.budget / 20).map(|rate| samples / rate)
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

    /// The weights of its last step, if the screen has them.
    pub(super) fn last_weights(&self) -> Option<&Arc<Frozen>> {
        self.newest.as_ref().filter(|frozen| frozen.step == self.step())
    }

    /// Random weights, with the same choices. A model that is as it was imported stays so.
    pub fn afresh(&self) -> ModelSpec {
        if self.is_as_imported() {
            return ModelSpec { trains: false, ..self.origin.clone() };
        }
        // A reflow's own choices can have needed the settings that were taken out of them.
        let by_recipe = |_| self.origin.resolved(self.asked.by_recipe(self.asked.recipe));
        self.origin.resolved(self.asked.clone()).or_else(by_recipe).expect("a recipe suits any data")
    }

    /// Random weights, with these choices too.
    pub(super) fn afresh_with(&self, later: &Chosen) -> Result<ModelSpec> {
        let (asked, experiment) = self.asked.then(later, &self.origin.data, self.origin.shape)?;
        Ok(ModelSpec { asked: Some(asked), ..self.origin.with(experiment) })
    }

    /// The settings after these choices, and all the choices then. Those made for a reflow alone do not outlast it.
    pub(super) fn after_choosing(&self, later: &Chosen) -> Result<(Experiment, ExperimentChoices)> {
        let written = later.written_to(self.experiment.clone());
        if self.source.is_some()
            || (self.experiment.coupling == Coupling::Reflow && self.experiment.keeps_weights(&written))
        {
            return Ok((Experiment { sampler: self.experiment.sampler_with(later)?, ..written }, self.asked.clone()));
        }
        let (asked, experiment) = self.asked.then(later, &self.origin.data, self.origin.shape)?;
        Ok((experiment, asked))
    }

    /// The weights that reflow or optimal transport would improve on, or why there are none now.
    pub fn weights_to_straighten(&self) -> Result<&Arc<Frozen>> {
        let is_stored = !self.run.is_busy() && self.snapshot_step == Some(self.step());
        let reason = if self.step() == 0 { "train this model first" } else { "pause the training first" };
        self.last_weights().filter(|_| is_stored && self.step() > 0).ok_or_else(|| Error::Setting(reason.into()))
    }

    /// A model that goes on from this one with other pairs, or why there can be none now.
    pub fn straightened(&self, coupling: Coupling, data: &Data) -> Result<ModelSpec> {
        let before = self.weights_to_straighten()?;
        let shape = self.origin.shape;
        let spec = if coupling == Coupling::Reflow {
            self.experiment.reflowed(shape)?;
            ModelSpec { model: ModelSource::Reflow(snapshot_key(self.run.id)), ..self.afresh() }
        } else if data.is_absent() {
            return Err(Error::Setting("optimal transport needs the model's data".into()));
        } else {
            self.afresh_with(&Chosen::from_iter([Setting::Coupling(coupling)]))?
        };
        Ok(ModelSpec { before: Some(before.clone()), trains: true, ..spec })
    }

    /// The weights that reflow or optimal transport is to improve on.
    pub fn before(&self) -> Option<&Arc<Frozen>> {
        self.teacher.as_ref().map(|(_, weights)| weights).or(self.origin.before.as_ref())
    }

    /// The settings from before a reflow.
    pub fn unreflowed(&self) -> Option<&Experiment> {
        self.teacher.as_ref().map(|(experiment, _)| experiment)
    }

    /// The user's model as it was before it was reflowed.
    pub fn teacher(&self) -> Option<ModelSpec> {
        let has_one = self.experiment.coupling == Coupling::Reflow && self.before().is_some();
        let is_stored = self.origin.pretrained.is_none() && self.snapshot_step.is_some();
        (has_one && is_stored)
            .then(|| ModelSpec { model: ModelSource::Teacher(snapshot_key(self.run.id)), ..self.afresh() })
    }

    /// This model as of its last snapshot, which goes on training if this does.
    pub(super) fn last_snapshot(&self) -> ModelSpec {
        let stored = self
            .snapshot_step
            .filter(|_| !self.is_as_imported())
            .map(|_| ModelSource::Stored(snapshot_key(self.run.id)));
        ModelSpec {
            model: stored.unwrap_or_else(|| self.origin.model.clone()),
            pretrained: self.shipped().map(Into::into),
            trains: self.running,
            ..self.afresh()
        }
    }

    pub(super) fn set_preview_classes(&mut self, classes: Classes) {
        if std::mem::replace(&mut self.preview_classes, classes) != classes {
            self.run.send(RunCommand::PreviewClasses(classes));
        }
    }

    /// Trains up to the budget, which is extended if it has been reached.
    pub(super) fn start(&mut self) {
        if self.step() >= self.budget {
            self.budget = self.extended_budget();
        }
        self.running = true;
        self.run.send(RunCommand::TrainUntil(self.budget));
    }

    pub(super) fn single_step(&mut self) {
        self.running = false;
        self.run.send(RunCommand::Step);
    }

    pub(super) fn extend_budget(&mut self) {
        self.budget = self.extended_budget();
        if self.running {
            self.run.send(RunCommand::TrainUntil(self.budget));
        }
    }

    fn extended_budget(&self) -> u32 {
        self.budget.max(self.step()) + Workload::of(self.origin.shape).training_budget
    }

    pub(super) fn pause(&mut self) {
        self.previews.show_newest();
        self.running = false;
        self.run.send(RunCommand::Pause);
    }

    pub(super) fn take(&mut self, event: RunEvent) {
        self.run.observe(&event);
        self.running &= self.run.is_busy();
        match event {
            RunEvent::Progress(progress) => self.log.take(progress),
            RunEvent::Preview { request, sampler, frames, failure, .. } => {
                self.take_preview(*request, sampler, frames, failure)
            }
            RunEvent::Frozen(_, frozen) => self.newest = Some(frozen),
            RunEvent::GradientSizes(step, sizes) => self.log.gradient_sizes.push((step, sizes)),
            RunEvent::Example(example) => self.example = Some(example),
            RunEvent::Curve(curve) => {
                self.experiment.curve = curve;
                self.schedule = self.experiment.build_schedule().expect("the lab trains on it");
            }
            RunEvent::Stored(step) => self.snapshot_step = Some(step),
            RunEvent::Opened(_) | RunEvent::Idle(_) | RunEvent::Saved(..) | RunEvent::Failed(_) => {}
        }
    }

    fn take_preview(
        &mut self,
        request: ChainRequest,
        sampler: Sampler,
        frames: Vec<ShownFrame>,
        failure: Option<String>,
    ) {
        self.newest = request.denoiser.frozen().cloned();
        let mut chain = ChainFrames::new(request);
        chain.frames = frames;
        chain.take(JobEvent::Finished(failure));
        self.previews.push(chain, sampler);
    }
}
