//! The screen's view of one run.

use std::sync::Arc;

use super::client::Client;
use super::{ChainFrames, ModelSpec};
use crate::compute::Shape;
use crate::diffusion::Schedule;
use crate::lab::runtime::protocol::{Command, ModelSource, Origin, Progress, RunCommand, RunId, ShownFrame};
use crate::lab::{ChainRequest, Example, Experiment, Frozen, Quantised};

const MILESTONES: usize = 5;

pub struct Training {
    pub id: RunId,
    pub experiment: Experiment,
    pub schedule: Schedule,
    /// What it was opened from.
    pub origin: ModelSpec,
    pub pretrained: bool,
    /// The step of its snapshot in the blob store.
    pub kept: Option<u32>,
    pub parameters: Option<usize>,
    pub losses: Vec<f32>,
    pub samples_seen: u64,
    /// Samples a second, as last measured.
    pub rate: Option<f64>,
    /// Training stops by itself at this step.
    pub budget: u32,
    /// Whether Train was pressed and nothing has stopped it since.
    pub running: bool,
    pub preview: Option<ChainFrames>,
    /// The ends of earlier previews, each with its step. The last is the newest.
    pub milestones: Vec<(u32, Quantised)>,
    /// From the batch of a single step.
    pub example: Option<Example>,
    /// The latest weights that the lab has sent.
    pub newest: Option<Arc<Frozen>>,
    /// At some steps, the size of each trained layer's gradient.
    pub gradient_sizes: Vec<(u32, Vec<f32>)>,
    commands_sent: usize,
    /// How many of them the lab had carried out when it last fell idle.
    commands_done: Option<usize>,
}

impl Training {
    pub fn open(client: &Client, origin: ModelSpec, snapshots: bool) -> Self {
        let id = client.fresh_id();
        client
            .link
            .send(Command::Open(id, Origin { model: origin.model.clone(), data: origin.own_data.clone(), snapshots }));
        Self {
            id,
            budget: Self::instalment(origin.shape),
            experiment: origin.experiment.clone(),
            schedule: Schedule::new(&origin.experiment.schedule).expect("a change has been validated"),
            pretrained: matches!(origin.model, ModelSource::Pretrained(_)),
            origin,
            kept: None,
            parameters: None,
            losses: Vec::new(),
            samples_seen: 0,
            rate: None,
            running: false,
            preview: None,
            milestones: Vec::new(),
            example: None,
            newest: None,
            gradient_sizes: Vec::new(),
            commands_sent: 0,
            commands_done: None,
        }
    }

    /// The steps that a budget starts with, and grows by.
    pub fn instalment(shape: Shape) -> u32 {
        if shape.is_image() { 2000 } else { 10_000 }
    }

    pub fn step(&self) -> u32 {
        self.losses.len() as u32
    }

    pub fn is_busy(&self) -> bool {
        self.commands_done != Some(self.commands_sent)
    }

    pub fn has_been_commanded(&self) -> bool {
        self.commands_sent > 0
    }

    /// Whether replacing it would lose any of the learner's training.
    pub fn holds_work(&self) -> bool {
        self.running || (self.step() > 0 && !self.pretrained) || self.rate.is_some() || self.example.is_some()
    }

    pub fn seconds_left(&self) -> Option<f64> {
        let samples = f64::from(self.budget.saturating_sub(self.step())) * self.experiment.optimiser.batch as f64;
        self.rate.filter(|_| self.running).map(|rate| samples / rate)
    }

    pub fn send(&mut self, client: &Client, command: RunCommand) {
        self.commands_sent += 1;
        client.link.send(Command::Run(self.id, command));
    }

    pub fn take_idle(&mut self, commands_done: usize) {
        self.commands_done = Some(commands_done);
        self.running &= self.is_busy();
    }

    /// For a run that could not be opened, and so will carry out nothing.
    pub fn give_up(&mut self) {
        self.take_idle(self.commands_sent);
    }

    pub fn take_progress(&mut self, progress: Progress) {
        self.losses.truncate(progress.first);
        self.losses.extend(progress.losses);
        self.samples_seen = progress.samples_seen;
        self.rate = progress.rate.or(self.rate);
    }

    pub fn take_preview(&mut self, step: u32, request: ChainRequest, frames: Vec<ShownFrame>, failure: Option<String>) {
        self.newest = request.denoiser.frozen().cloned();
        let chain = ChainFrames { frames, failure, ..ChainFrames::of(request) };
        if let Some(end) = chain.frames.last() {
            // The newest always shows; the one before it stays only if it is well past the one before that.
            if let [.., (older, _), (newer, _)] = self.milestones[..]
                && newer < 3 * older
            {
                self.milestones.pop();
            }
            self.milestones.retain(|(earlier, _)| *earlier < step);
            self.milestones.push((step, end.x.clone()));
            if self.milestones.len() > MILESTONES {
                self.milestones.remove(1);
            }
        }
        self.preview = Some(chain);
    }
}
