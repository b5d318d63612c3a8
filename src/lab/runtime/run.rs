//! One model's life in the lab: it waits, trains, and shows previews, as its commands say.

use std::collections::VecDeque;
use std::pin::{Pin, pin};
use std::sync::Arc;

use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Either, select};
use futures::stream::Peekable;
use futures::{FutureExt as _, StreamExt as _};

use super::pacer::arrived;
use super::protocol::{Event, Opened, Progress, RunCommand, RunEvent, RunId, SAVED_KEY, Saving, snapshot_key};
use super::service::{Lab, RunContext};
use crate::compute::BufferView;
use crate::diffusion::{Sampler, strided_times};
use crate::error::{Error, Result};
use crate::lab::model::export;
use crate::lab::{ChainRequest, Denoiser, Frozen, Model, Trainer};
use crate::nn::{Network, ParameterId};

/// Training gets this many seconds for each second of previews.
const TRAINING_PER_PREVIEW: f64 = 10.0;
const LEAST_PREVIEW_INTERVAL: f64 = 0.25;
const PROGRESS_INTERVAL: f64 = 0.1;
/// The rate is measured over one to two of these spans, in seconds.
const RATE_SPAN: f64 = 10.0;
/// The gradient is read back whenever the step count has grown by one part in this many.
const GRADIENT_SPACING: u32 = 12;
const SHOWN_IMAGES: usize = 64;
const SHOWN_POINTS: usize = 20_000;
/// Seconds between snapshots while it trains.
const SNAPSHOT_INTERVAL: f64 = 5.0;

struct Run<'a> {
    lab: &'a Lab,
    id: RunId,
    context: &'a RunContext,
    inbox: Peekable<UnboundedReceiver<RunCommand>>,
    commands_taken: usize,
    model: Model,
    /// The step to train up to.
    goal: u32,
    /// The training time still to pass before the next preview.
    preview_debt: f64,
    previewed: bool,
    losses_sent: usize,
}

pub async fn keep(lab: &Lab, id: RunId, context: &RunContext, inbox: UnboundedReceiver<RunCommand>) {
    let model = context.model.clone();
    let training = &context.data.training;
    let mut run = Run {
        lab,
        id,
        context,
        inbox: inbox.peekable(),
        commands_taken: 0,
        model,
        goal: 0,
        preview_debt: 0.0,
        previewed: false,
        losses_sent: 0,
    };
    run.emit(RunEvent::Opened(Box::new(Opened {
        experiment: run.model.experiment.clone(),
        data: run.model.data.clone(),
        parameters: Network::new(&run.model.architecture()).parameters.count(),
        shown: if training.shape.is_image() { training.balanced(SHOWN_IMAGES) } else { training.spread(SHOWN_POINTS) },
        held_out: context.data.held_out.count(),
    })));
    run.report(&context.model, None);
    run.keep(&context.model);
    let mut outcome = run.preview(run.model.frozen()).await;
    loop {
        if let Err(error) = outcome {
            run.goal = 0;
            if let Error::Lost(cause) = error {
                return (lab.emit)(Event::Lost(cause));
            }
            run.emit(RunEvent::Failed(error.to_string()));
        }
        outcome = if run.goal > run.model.step() {
            run.train(false).await
        } else {
            run.emit(RunEvent::Idle(run.commands_taken));
            let Some(command) = run.inbox.next().await else { return };
            run.commands_taken += 1;
            run.obey(command).await
        };
    }
}

impl Run<'_> {
    fn emit(&self, event: RunEvent) {
        (self.lab.emit)(Event::Run(self.id, event));
    }

    fn now(&self) -> f64 {
        self.lab.selector.host.now()
    }

    fn has_mail(&mut self) -> bool {
        Pin::new(&mut self.inbox).peek().now_or_never().is_some()
    }

    fn keep(&self, model: &Model) {
        if self.context.snapshots {
            self.lab.selector.host.keep(&snapshot_key(self.id), model.to_bytes());
            self.emit(RunEvent::Kept(model.step()));
        }
    }

    fn save(&self, model: &Model, saving: Saving) {
        let bytes = match saving {
            Saving::Checkpoint => model.to_bytes(),
            Saving::ForPytorch => export::for_pytorch(model, &self.context.data),
        };
        self.lab.selector.host.keep(SAVED_KEY, bytes);
        self.emit(RunEvent::Saved(saving, model.step()));
    }

    /// Carries out a command while no trainer is running.
    async fn obey(&mut self, command: RunCommand) -> Result<()> {
        match command {
            RunCommand::Configure(experiment) => {
                experiment.validate(self.model.data.shape)?;
                if !self.model.experiment.keeps_weights(&experiment) {
                    return Err(Error::Setting("that change needs a new model".into()));
                }
                if experiment.optimiser.kind != self.model.experiment.optimiser.kind {
                    // One optimiser's moments mean nothing to the other.
                    self.model.optimiser = None;
                }
                self.model.experiment = *experiment;
                self.keep(&self.model);
            }
            RunCommand::TrainUntil(goal) => self.goal = goal,
            RunCommand::Step => {
                self.goal = self.model.step() + 1;
                self.train(true).await?;
            }
            RunCommand::Pause => self.goal = 0,
            RunCommand::Preview => self.preview(self.model.frozen()).await?,
            RunCommand::Save(saving) => self.save(&self.model, saving),
            RunCommand::Freeze(job) => self.emit(RunEvent::Frozen(job, Arc::new(self.model.frozen()))),
        }
        Ok(())
    }

    /// Trains until the goal, or until a command that needs the trainer stopped.
    async fn train(&mut self, mut show_example: bool) -> Result<()> {
        self.context.check_data()?;
        let device = self.lab.device(Some(self.model.architecture())).await?;
        let mut trainer = Trainer::new(device, self.model.clone(), &self.context.data.training)?;
        let mut meter = Meter::new(self.now(), self.model.samples_seen);
        let [mut last_step, mut last_report, mut last_snapshot] = [self.now(); 3];
        let mut interruption = None;
        let mut gradients = VecDeque::new();
        let mut gradient_due = 0;
        while trainer.queued_step() < self.goal && !trainer.has_diverged() && interruption.is_none() {
            trainer.step().await?;
            if std::mem::take(&mut show_example) {
                self.emit(RunEvent::Example(trainer.example().await?));
            }
            let step = trainer.queued_step();
            if step >= gradient_due {
                gradient_due = step + 1 + step / GRADIENT_SPACING;
                gradients.push_back(trainer.gradient().map(move |gradient| Ok((step, gradient?))).boxed_local());
            }
            while let Some(gradient) = arrived(&mut gradients) {
                self.report_gradient(gradient?);
            }
            self.preview_debt -= self.now() - last_step;
            if self.now() - last_report >= PROGRESS_INTERVAL {
                last_report = self.now();
                self.report(trainer.progress(), meter.rate(last_report, trainer.progress().samples_seen));
            }
            // Before the inbox is read, so that a command which cuts it short waits for no further step.
            if self.preview_debt <= 0.0 && trainer.queued_step() < self.goal && !self.has_mail() {
                self.preview(trainer.freeze().await?).await?;
            }
            while let Some(command) =
                interruption.is_none().then(|| self.inbox.next().now_or_never().flatten()).flatten()
            {
                self.commands_taken += 1;
                match command {
                    RunCommand::TrainUntil(goal) => self.goal = goal,
                    RunCommand::Freeze(job) => self.emit(RunEvent::Frozen(job, Arc::new(trainer.freeze().await?))),
                    RunCommand::Save(saving) => self.save(&trainer.snapshot().await?, saving),
                    command => interruption = Some(command),
                }
            }
            if self.context.snapshots && interruption.is_none() && self.now() - last_snapshot >= SNAPSHOT_INTERVAL {
                last_snapshot = self.now();
                self.keep(&trainer.snapshot().await?);
            }
            last_step = self.now();
        }

        let (model, divergence) = trainer.finish().await?;
        for gradient in gradients {
            self.report_gradient(gradient.await?);
        }
        self.report(&model, None);
        self.keep(&model);
        self.model = model;
        if let Some(error) = divergence {
            self.goal = 0;
            self.emit(RunEvent::Failed(error.to_string()));
        }
        match interruption {
            // Hundreds of steps pass between previews of points, so the last may be far behind. One of
            // images is only a few steps old, and would be slow to replace.
            Some(RunCommand::Pause) if !self.model.data.shape.is_image() => {
                self.goal = 0;
                self.preview(self.model.frozen()).await
            }
            Some(command) => Box::pin(self.obey(command)).await,
            None => self.preview(self.model.frozen()).await,
        }
    }

    fn report(&mut self, model: &Model, rate: Option<f64>) {
        let first = self.losses_sent.min(model.losses.len());
        self.losses_sent = model.losses.len();
        self.emit(RunEvent::Progress(Progress {
            first,
            losses: model.losses[first..].to_vec(),
            samples_seen: model.samples_seen,
            rate,
        }));
    }

    fn report_gradient(&self, (step, gradient): (u32, Vec<f32>)) {
        let parameters = Network::new(&self.model.architecture()).parameters;
        let whole = BufferView { buffer: 0, offset: 0, len: gradient.len() };
        let size = |(_, ids): &(&str, Vec<ParameterId>)| {
            let squares: f32 = gradient[parameters.view(ids[0], whole).range()].iter().map(|value| value * value).sum();
            (squares / parameters.get(ids[0]).len() as f32).sqrt()
        };
        self.emit(RunEvent::GradientSizes(step, parameters.layers().iter().map(size).collect()));
    }

    /// A short chain from the experiment's fixed noise. Any command cuts it short.
    async fn preview(&mut self, frozen: Frozen) -> Result<()> {
        let Self { lab, context, model: Model { experiment, data, .. }, .. } = &*self;
        let lab = *lab;
        let context = *context;
        let step = frozen.step;
        let (count, steps) = if data.shape.is_image() { (16, 10) } else { (500, 50) };
        let sampler = Sampler { steps: experiment.sampler.steps.min(steps), ..experiment.sampler };
        let request = ChainRequest::new(
            Denoiser::Network(Arc::new(frozen)),
            data,
            &sampler,
            sampler.chain(&context.schedule),
            0..count,
            None,
        );
        let request = Box::new(ChainRequest { seed: experiment.seed, ..request });
        let shown = strided_times(context.schedule.timesteps(), sampler.steps);

        // The device's check comes first, so that a command cannot cut it short or its time count as a preview's.
        lab.device(Some(self.model.architecture())).await?;
        let mut start = self.now();
        let mut frames = Vec::new();
        let compiling = !self.previewed;
        let keep = |frame| {
            frames.push(frame);
            // The first step of the first preview waits for its kernels, which later ones will not.
            if compiling && frames.len() == 2 {
                start = lab.selector.host.now();
            }
        };
        let outcome =
            match select(Pin::new(&mut self.inbox).peek(), pin!(lab.chain(context, &request, &shown, keep))).await {
                Either::Left(_) => return Ok(()),
                Either::Right((outcome, _)) => outcome,
            };
        self.previewed = true;
        self.preview_debt = (TRAINING_PER_PREVIEW * (self.now() - start)).max(LEAST_PREVIEW_INTERVAL);
        let failure = match outcome {
            Ok(()) => None,
            Err(Error::Diverged(cause)) => Some(cause),
            Err(error) => return Err(error),
        };
        self.emit(RunEvent::Preview { step, request, frames, failure });
        Ok(())
    }
}

/// Samples a second, over the recent past.
struct Meter {
    /// Two earlier moments, each with the samples seen by then.
    marks: [(f64, u64); 2],
}

impl Meter {
    fn new(now: f64, seen: u64) -> Self {
        Self { marks: [(now, seen); 2] }
    }

    fn rate(&mut self, now: f64, seen: u64) -> Option<f64> {
        if now - self.marks[1].0 >= RATE_SPAN {
            self.marks = [self.marks[1], (now, seen)];
        }
        let (then, seen_then) = self.marks[0];
        (seen > seen_then).then(|| (seen - seen_then) as f64 / (now - then))
    }
}
