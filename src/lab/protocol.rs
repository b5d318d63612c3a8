//! The messages between the screen and the lab. They are plain data, since they may cross to a worker.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BackendSettings, ChainRequest, Example, Experiment, Frame, Frozen, Neighbours, Quantised};
use crate::data::{DataInfo, Items};

/// A chain reports an exact frame this often, from which any later step can be recomputed.
pub const KEYFRAME_INTERVAL: usize = 50;

/// The sender numbers runs and jobs, never twice the same, and drops events about those it has left.
pub type RunId = u32;
pub type JobId = u32;

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// The first command, and only once.
    Start(BackendSettings),
    Open(RunId, Origin),
    Close(RunId),
    Run(RunId, RunCommand),
    Job(RunId, JobId, Job),
    Cancel(JobId),
    Bench,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Origin {
    Untrained(Box<Experiment>),
    Pretrained(String),
}

/// These take effect in the order sent.
#[derive(Debug, Serialize, Deserialize)]
pub enum RunCommand {
    /// Changes settings that keep the weights.
    Configure(Box<Experiment>),
    /// Trains until the model has taken this many steps.
    TrainUntil(u32),
    /// Takes one step, and reports one of its examples.
    Step,
    Pause,
    /// Asks for [`RunEvent::Frozen`].
    Freeze(JobId),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// `shown` lists the times whose frames are wanted.
    Chain { request: Box<ChainRequest>, shown: Vec<usize> },
    /// The training items nearest to these samples.
    Neighbours(Vec<f32>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// Where the lab computes, sent again if that changes. `backend` is `gpu` or `cpu`.
    Device {
        backend: String,
        description: String,
        lacks_webgpu: bool,
    },
    /// Something the user should know, though work goes on.
    Notice(String),
    /// The lab can do nothing more.
    Failed(String),
    Run(RunId, RunEvent),
    Job(JobId, JobEvent),
    /// The benchmark's report, as JSON.
    Bench(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RunEvent {
    Opened(Box<Opened>),
    Progress(Progress),
    /// A short chain from fixed noise, with the reason if it stops short.
    Preview {
        step: u32,
        request: Box<ChainRequest>,
        frames: Vec<ShownFrame>,
        failure: Option<String>,
    },
    Frozen(JobId, Arc<Frozen>),
    Example(Example),
    /// It is not training, and has carried out this many [`RunCommand`]s.
    Idle(usize),
    Failed(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub experiment: Experiment,
    pub data: DataInfo,
    pub parameters: usize,
    /// Training items to draw: all of a point set, or the first images of each class.
    pub shown: Items,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The losses from this step on, counting from 0. They replace any sent before.
    pub first: usize,
    pub losses: Vec<f32>,
    pub samples_seen: u64,
    /// Samples a second, previews included, once there is something to measure.
    pub rate: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum JobEvent {
    Frame(ShownFrame),
    Neighbours(Neighbours),
    /// The last event of a job, with the reason if it ended early.
    Finished(Option<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownFrame {
    pub t: usize,
    pub x: Quantised,
    /// x̂₀ of the step that led here.
    pub estimate: Quantised,
    /// On keyframes, on the last frame, and on every frame of a chain with details.
    pub exact: Option<Frame>,
}
