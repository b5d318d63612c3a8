//! The messages between the screen and the lab. They are plain data, since they may cross to a worker.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::device_report::DeviceReport;
use crate::compute::gpu::Tiles;
use crate::data::{Classes, DataInfo, Drawing, Items};
use crate::diffusion::{Level, Sampler, Variance};
use crate::lab::device::BackendSettings;
use crate::lab::measure::{MeasurementKind, MeasurementResult};
use crate::lab::model::diffusers::Source;
use crate::lab::model::import::{Input, Preview, ReadRequest};
use crate::lab::model::{Experiment, Frozen};
use crate::lab::sampling::{ChainRequest, Denoiser, Frame, Quantised};
use crate::lab::training::Example;

/// A chain reports an exact frame this often, from which any later step can be recomputed.
pub const KEYFRAME_INTERVAL: usize = 50;

/// The cause in an [`Event::Lost`] from a GPU that answers nothing. Another try would take as long.
pub const NO_PROGRESS: &str = "the GPU made no progress";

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
    /// Answered by [`Event::Read`].
    Read(JobId, Box<ReadRequest>),
    Cancel(JobId),
    Bench,
    /// Answered by [`Event::DeviceReport`], several times.
    CheckDevice(JobId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub model: ModelSource,
    /// The blob store's key for a user's own data.
    pub data: Option<String>,
    /// Its name, which a model that came without data takes on.
    pub data_name: String,
    /// What that data was made from, if it was drawn.
    pub drawing: Option<Drawing>,
    /// Whether snapshots go in the blob store, under [`snapshot_key`].
    pub snapshots: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ModelSource {
    Untrained(Box<Experiment>),
    Pretrained(String),
    /// A checkpoint in the blob store.
    Stored(String),
    /// The same, set to reflow.
    Reflow(String),
    /// The teacher of the same.
    Teacher(String),
    /// Files in diffusers' layout. Only the weights are in the blob store.
    Diffusers {
        inputs: Vec<Input>,
        source: Source,
    },
}

impl ModelSource {
    /// What it needs from the blob store.
    pub fn key(&self) -> Option<&String> {
        match self {
            Self::Stored(key) | Self::Reflow(key) | Self::Teacher(key) => Some(key),
            Self::Diffusers { inputs, .. } => inputs.iter().find_map(Input::key),
            Self::Untrained(_) | Self::Pretrained(_) => None,
        }
    }
}

pub fn snapshot_key(run: RunId) -> String {
    format!("run-{run}")
}

/// The blob store's key for the file that a [`RunCommand::Save`] makes.
pub const SAVED_KEY: &str = "saved";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Saving {
    Checkpoint,
    ForPytorch,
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
    /// The classes of the previews' samples.
    PreviewClasses(Classes),
    /// Asks for [`RunEvent::Frozen`].
    Freeze(JobId),
    Save(Saving),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// `frames` lists the indices of those that are wanted, in order.
    Chain {
        request: Box<ChainRequest>,
        frames: Vec<usize>,
    },
    Measurement(MeasurementRequest),
}

/// It names its own weights, so it cannot mix two models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeasurementRequest {
    pub denoiser: Denoiser,
    pub variance: Variance,
    pub kind: MeasurementKind,
    /// For a model that came without data: its own samples or the user's images, to measure on.
    pub items: Option<Items>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// Where the lab computes, sent again if that changes. `backend` is `gpu` or `cpu`.
    Device {
        backend: String,
        description: String,
        tiles: Option<Tiles>,
        is_hardware_gpu: bool,
        lacks_webgpu: bool,
    },
    /// Something the user should know, though work goes on.
    Notice(String),
    /// The lab can do nothing more.
    Failed(String),
    /// The lab or its device has died, and a new one may do better.
    Lost(String),
    Read(JobId, Box<Preview>),
    Run(RunId, RunEvent),
    Job(JobId, JobEvent),
    /// The benchmark's report, as JSON.
    Bench(String),
    DeviceReport(JobId, DeviceReport),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RunEvent {
    Opened(Box<Opened>),
    Progress(Progress),
    /// A short chain from fixed noise, with the reason if it stops short.
    Preview {
        step: u32,
        request: Box<ChainRequest>,
        sampler: Sampler,
        frames: Vec<ShownFrame>,
        failure: Option<String>,
    },
    Frozen(JobId, Arc<Frozen>),
    Example(Example),
    /// A learned schedule has moved to this.
    Curve(Vec<f64>),
    /// A new snapshot, of this step, is in the blob store.
    Stored(u32),
    /// The file is in the blob store, with the weights of this step.
    Saved(Saving, u32),
    /// At this step, the root mean square of each trained layer's gradient.
    GradientSizes(u32, Vec<f32>),
    /// It is not training, and has carried out this many [`RunCommand`]s.
    Idle(usize),
    Failed(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub experiment: Experiment,
    pub data: DataInfo,
    pub parameters: usize,
    /// Training items to draw: up to 20,000 points, or the first images of each class. None if the data is absent.
    pub shown: Items,
    pub held_out: usize,
    /// For a reflowed model, the settings and weights that it began with.
    pub teacher: Option<(Experiment, Arc<Frozen>)>,
    pub source: Option<Source>,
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
    /// It replaces any before it.
    Result(MeasurementResult),
    /// The last event of a job, with the reason if it ended early.
    Finished(Option<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownFrame {
    pub level: Level,
    pub x: Quantised,
    /// x̂₀ of the step that led here.
    pub estimate: Quantised,
    /// On keyframes, on the last frame, and on every frame of a chain with details.
    pub exact: Option<Frame>,
}
