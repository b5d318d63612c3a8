//! The screen's view of one run.

use super::Film;
use super::client::Client;
use crate::diffusion::Schedule;
use crate::lab::protocol::{Command, Origin, Progress, RunCommand, RunId, ShownFrame};
use crate::lab::{ChainRequest, Example, Experiment, Quantised};

const MILESTONES: usize = 5;

pub struct Training {
    pub id: RunId,
    pub experiment: Experiment,
    pub schedule: Schedule,
    pub pretrained: bool,
    pub parameters: Option<usize>,
    pub losses: Vec<f32>,
    pub samples_seen: u64,
    /// Samples a second, as last measured.
    pub rate: Option<f64>,
    /// Training stops by itself at this step.
    pub budget: u32,
    /// Whether Train was pressed and nothing has stopped it since.
    pub running: bool,
    pub preview: Option<Film>,
    /// The ends of earlier previews, each with its step. The last is the newest.
    pub milestones: Vec<(u32, Quantised)>,
    /// From the batch of a single step.
    pub example: Option<Example>,
    commands_sent: usize,
    /// How many of them the lab had carried out when it last fell idle.
    commands_done: Option<usize>,
}

impl Training {
    pub fn open(client: &mut Client, experiment: Experiment, schedule: Schedule, pretrained: bool) -> Self {
        let id = client.fresh_id();
        let origin = if pretrained {
            Origin::Pretrained(experiment.data.clone())
        } else {
            Origin::Untrained(Box::new(experiment.clone()))
        };
        client.link.send(Command::Open(id, origin));
        Self {
            id,
            budget: Self::instalment(&experiment),
            experiment,
            schedule,
            pretrained,
            parameters: None,
            losses: Vec::new(),
            samples_seen: 0,
            rate: None,
            running: false,
            preview: None,
            milestones: Vec::new(),
            example: None,
            commands_sent: 0,
            commands_done: None,
        }
    }

    /// The steps that a budget starts with, and grows by.
    pub fn instalment(experiment: &Experiment) -> u32 {
        if experiment.is_on_images() { 2000 } else { 10_000 }
    }

    pub fn step(&self) -> u32 {
        self.losses.len() as u32
    }

    pub fn is_busy(&self) -> bool {
        self.commands_done != Some(self.commands_sent)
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
        let film = Film { frames, failure, ..Film::of(request) };
        if let Some(end) = film.frames.last() {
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
        self.preview = Some(film);
    }
}
