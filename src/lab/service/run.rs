//! One model's life in the lab: it waits, trains and shows previews, as its commands say.

use std::pin::{Pin, pin};
use std::sync::Arc;

use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Either, select};
use futures::stream::Peekable;
use futures::{FutureExt as _, StreamExt as _};

use super::context::RunContext;
use super::device_check::Check;
use super::gradient_sizes::GradientSizes;
use super::lab::Lab;
use super::preview::Previews;
use super::protocol::{Event, Opened, Progress, RunCommand, RunEvent, RunId, SAVED_KEY, Saving, snapshot_key};
use crate::error::{Error, Result};
use crate::lab::device::Workload;
use crate::lab::device::timer::{RateMeter, Timer};
use crate::lab::model::abilities::Task;
use crate::lab::model::{Frozen, Model, export};
use crate::lab::training::Trainer;
use crate::nn::Network;

/// Seconds between reports of the loss, and between snapshots, while it trains.
const PROGRESS_INTERVAL: f64 = 0.1;
const SNAPSHOT_INTERVAL: f64 = 5.0;

pub struct Run<'a> {
    lab: &'a Lab,
    id: RunId,
    context: &'a RunContext,
    commands: Peekable<UnboundedReceiver<RunCommand>>,
    commands_taken: usize,
    model: Model,
    /// The step to train up to.
    goal: u32,
    previews: Previews,
    /// Whether training has left the last preview behind.
    owes_preview: bool,
    losses_sent: usize,
}

impl<'a> Run<'a> {
    pub fn new(lab: &'a Lab, id: RunId, context: &'a RunContext, commands: UnboundedReceiver<RunCommand>) -> Self {
        Self {
            lab,
            id,
            context,
            commands: commands.peekable(),
            commands_taken: 0,
            model: context.model.clone(),
            goal: 0,
            previews: Previews::default(),
            owes_preview: false,
            losses_sent: 0,
        }
    }

    /// Carries out commands until their sender is dropped, or the device is lost. The screen is told of `teacher`.
    pub async fn serve(mut self, teacher: Option<Model>) {
        let mut outcome = self.open(teacher).await;
        loop {
            if let Err(error) = outcome {
                self.goal = 0;
                self.owes_preview = false;
                if let Error::Lost(cause) = error {
                    return self.lab.emit(Event::Lost(cause));
                }
                self.emit(RunEvent::Failed(error.to_string()));
            }
            outcome = if self.goal > self.model.step() {
                self.train(false).await
            } else if self.owes_preview && !self.has_command() {
                self.preview(self.model.frozen()).await
            } else {
                self.emit(RunEvent::Idle(self.commands_taken));
                let Some(command) = self.commands.next().await else { return };
                self.commands_taken += 1;
                self.carry_out(command).await
            };
        }
    }

    async fn open(&mut self, teacher: Option<Model>) -> Result<()> {
        let RunContext { data, model, .. } = self.context;
        self.emit(RunEvent::Opened(Box::new(Opened {
            experiment: model.experiment.clone(),
            data: model.data.clone(),
            parameters: Network::new(&model.architecture()).parameters.count(),
            shown: data.training.to_draw(Workload::of(data.info.shape).shown_items),
            held_out: data.held_out.count(),
            teacher: teacher
                .filter(|_| !model.architecture().is_large())
                .map(|teacher| (teacher.experiment.clone(), teacher.frozen().into())),
            source: model.source.clone(),
        })));
        self.report_progress(model, None);
        self.store_snapshot(model);
        self.preview(model.frozen()).await
    }

    /// Carries out a command while no trainer is running.
    async fn carry_out(&mut self, command: RunCommand) -> Result<()> {
        match command {
            RunCommand::Configure(experiment) => {
                self.model.configure(*experiment)?;
                self.store_snapshot(&self.model);
            }
            RunCommand::TrainUntil(goal) => self.goal = goal,
            RunCommand::Step => {
                self.goal = self.model.step() + 1;
                self.train(true).await?;
            }
            RunCommand::Pause => self.goal = 0,
            RunCommand::PreviewClasses(classes) => {
                self.previews.set_classes(classes);
                self.preview(self.model.frozen()).await?;
            }
            RunCommand::Save(saving) => self.save(&self.model, saving),
            RunCommand::Freeze(job) => self.emit(RunEvent::Frozen(job, self.model.frozen().for_screen())),
        }
        Ok(())
    }

    /// Trains until the goal, or until a command that needs the trainer stopped.
    async fn train(&mut self, show_example: bool) -> Result<()> {
        self.context.abilities().check(Task::TRAINING)?;
        // Train may have come so soon that it cut short the preview of the first weights.
        if !self.previews.has_run() && !show_example {
            self.preview(self.model.frozen()).await?;
        }
        let device = self.lab.device_passing(&[Check::training(&self.model)]).await?;
        let mut trainer = Trainer::new(device, self.model.clone(), &self.context.data.training)?;
        let mut gradient_sizes = GradientSizes::default();
        let interruption = self.take_steps(&mut trainer, &mut gradient_sizes, show_example).await?;

        let (model, divergence) = trainer.finish().await?;
        gradient_sizes.finish(|event| self.emit(event)).await?;
        self.report_progress(&model, None);
        self.store_snapshot(&model);
        self.model = model;
        self.owes_preview = true;
        if let Some(error) = divergence {
            self.goal = 0;
            self.emit(RunEvent::Failed(error.to_string()));
        }
        match interruption {
            Some(command) => Box::pin(self.carry_out(command)).await,
            None => Ok(()),
        }
    }

    /// Returns the command that stopped it, if one did.
    async fn take_steps(
        &mut self,
        trainer: &mut Trainer,
        gradient_sizes: &mut GradientSizes,
        mut show_example: bool,
    ) -> Result<Option<RunCommand>> {
        let lab = self.lab;
        let mut meter = RateMeter::new(lab.now(), self.model.samples_seen);
        let mut progress = Timer::new(PROGRESS_INTERVAL, lab.now());
        let mut snapshots = Timer::new(SNAPSHOT_INTERVAL, lab.now());
        while trainer.queued_step() < self.goal && !trainer.has_diverged() {
            let start = lab.now();
            // A reflow that was opened from a file has many pairs to make again, and must hear Pause meanwhile.
            while trainer.make_pairs().await? {
                if let Some(interruption) = self.take_commands(trainer).await? {
                    return Ok(Some(interruption));
                }
            }
            if trainer.learn_schedule(&self.context.data.training).await? {
                let experiment = &trainer.progress().experiment;
                self.context.schedule.replace(experiment.build_schedule()?.into());
                self.emit(RunEvent::Curve(experiment.curve.clone()));
            }
            trainer.step().await?;
            if std::mem::take(&mut show_example) {
                self.emit(RunEvent::Example(trainer.example().await?));
            }
            gradient_sizes.after_step(trainer, |event| self.emit(event))?;
            self.previews.count_training(lab.now() - start);
            if progress.tick(lab.now()) {
                self.report_progress(trainer.progress(), meter.rate(lab.now(), trainer.progress().samples_seen));
            }
            // Before the commands are read, so that one which cuts the preview short waits for no further step.
            if self.previews.is_due(trainer.queued_step()) && trainer.queued_step() < self.goal && !self.has_command() {
                self.preview(trainer.snapshot().await?.frozen()).await?;
            }
            if let Some(interruption) = self.take_commands(trainer).await? {
                return Ok(Some(interruption));
            }
            if self.context.snapshots && snapshots.tick(lab.now()) {
                self.store_snapshot(&trainer.snapshot().await?);
            }
        }
        Ok(None)
    }

    /// Carries out the waiting commands, up to the first that needs the trainer stopped, which it returns.
    async fn take_commands(&mut self, trainer: &mut Trainer) -> Result<Option<RunCommand>> {
        while let Some(command) = self.commands.next().now_or_never().flatten() {
            self.commands_taken += 1;
            match command {
                RunCommand::TrainUntil(goal) => self.goal = goal,
                RunCommand::PreviewClasses(classes) => self.previews.set_classes(classes),
                RunCommand::Freeze(job) => {
                    self.emit(RunEvent::Frozen(job, Arc::new(trainer.snapshot().await?.frozen())))
                }
                RunCommand::Save(saving) => self.save(&trainer.snapshot().await?, saving),
                command => return Ok(Some(command)),
            }
        }
        Ok(None)
    }

    fn has_command(&mut self) -> bool {
        Pin::new(&mut self.commands).peek().now_or_never().is_some()
    }

    /// Any command cuts it short. A large network has none, since its chains are too slow to run unasked.
    async fn preview(&mut self, frozen: Frozen) -> Result<()> {
        if frozen.architecture.is_large() {
            return Ok(());
        }
        // The device's check comes first, so that a command cannot cut it short or its time count as a preview's.
        self.lab.device_passing(&[Check::Sampling(frozen.architecture)]).await?;
        let preview = pin!(self.previews.run(self.lab, self.context, &self.model.experiment, frozen));
        if let Either::Right((event, _)) = select(Pin::new(&mut self.commands).peek(), preview).await {
            self.owes_preview = false;
            self.lab.emit(Event::Run(self.id, event?));
        }
        Ok(())
    }

    fn emit(&self, event: RunEvent) {
        self.lab.emit(Event::Run(self.id, event));
    }

    fn report_progress(&mut self, model: &Model, rate: Option<f64>) {
        let first = self.losses_sent.min(model.losses.len());
        self.losses_sent = model.losses.len();
        let losses = model.losses[first..].to_vec();
        self.emit(RunEvent::Progress(Progress { first, losses, samples_seen: model.samples_seen, rate }));
    }

    fn store_snapshot(&self, model: &Model) {
        if self.context.snapshots {
            self.lab.host().store(&snapshot_key(self.id), model.to_bytes());
            self.emit(RunEvent::Stored(model.step()));
        }
    }

    fn save(&self, model: &Model, saving: Saving) {
        let bytes = match saving {
            Saving::Checkpoint => model.to_bytes(),
            Saving::ForPytorch => export::for_pytorch(model, &self.context.data),
        };
        self.lab.host().store(SAVED_KEY, bytes);
        self.emit(RunEvent::Saved(saving, model.step()));
    }
}
