//! Training and sampling as blocking calls.

use std::ops::ControlFlow;
use std::sync::Arc;

use futures::executor::block_on;

use super::{load_data, open_workbench};
use crate::data::{DataInfo, Dataset};
use crate::diffusion::{Sampler, Schedule};
use crate::error::{Error, Result, check_range};
use crate::lab::{Backend, BackendSettings, ChainRequest, Denoiser, Experiment, Model, Trainer, Workbench, run_chain};

/// The most values that one call returns: 2 GiB of them.
const MAX_VALUES: usize = 256 << 20;

/// Trains a new model for `steps` steps.
pub fn train(experiment: &Experiment, steps: u32, backend: Backend) -> Result<Model> {
    let data = load_data(experiment)?;
    let model = Model::untrained(experiment.clone(), data.info.clone())?;
    let (model, divergence) = block_on(async {
        let workbench = open_workbench(BackendSettings { backend, tiles: None }).await?;
        train_with(&workbench, model, &data, steps, |_| ControlFlow::Continue(())).await
    })?;
    divergence.map_or(Ok(model), Err)
}

/// Trains `steps` more steps, or until `watch` breaks. Returns what [`Trainer::finish`] does.
pub async fn train_with(
    workbench: &Workbench,
    model: Model,
    data: &Dataset,
    steps: u32,
    mut watch: impl FnMut(&Model) -> ControlFlow<()>,
) -> Result<(Model, Option<Error>)> {
    check_range("steps", steps, 0, 50_000_000_u32.saturating_sub(model.step()))?;
    let mut trainer = Trainer::new(workbench.device_for(model.architecture()).await?, model, &data.training)?;
    for _ in 0..steps {
        trainer.step().await?;
        if watch(trainer.progress()).is_break() || trainer.has_diverged() {
            break;
        }
    }
    trainer.finish().await
}

/// An array in row-major order: N×2 points in the data's own units, or N×C×H×W images.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The values. Finished images lie in [−1, 1].
    pub values: Vec<f64>,
}

/// Draws `count` samples with the model's averaged weights. Sample i has class i mod the class count.
pub fn sample(model: &Model, sampler: &Sampler, count: usize, seed: u32, backend: Backend) -> Result<Samples> {
    let source = Source::Network(model);
    let plan = Plan { sampler: *sampler, count, class: None, seed, trace: false };
    plan.validate(&source)?;
    let frames = block_on(async {
        sample_with(&open_workbench(BackendSettings { backend, tiles: None }).await?, &source, &plan, || ()).await
    })?;
    Ok(frames.last_frame())
}

/// What to sample from.
pub enum Source<'a> {
    Network(&'a Model),
    Exact(&'a Dataset, Schedule),
}

impl Source<'_> {
    pub fn data(&self) -> &DataInfo {
        match self {
            Self::Network(model) => &model.data,
            Self::Exact(data, _) => &data.info,
        }
    }

    fn schedule(&self) -> Result<Schedule> {
        match self {
            Self::Network(model) => Schedule::new(&model.experiment.schedule),
            Self::Exact(_, schedule) => Ok(schedule.clone()),
        }
    }

    /// How many samples go through the chain together.
    fn batch(&self) -> usize {
        if self.data().shape.is_image() { 64 } else { 4096 }
    }
}

pub struct Plan {
    pub sampler: Sampler,
    pub count: usize,
    pub class: Option<u32>,
    pub seed: u32,
    /// Whether to keep every frame, not just the last.
    pub trace: bool,
}

impl Plan {
    fn frames(&self) -> usize {
        if self.trace { self.sampler.steps + 1 } else { 1 }
    }

    pub fn validate(&self, source: &Source) -> Result<()> {
        self.sampler.validate(source.schedule()?.timesteps())?;
        check_range("count", self.count, 1, MAX_VALUES / self.frames() / source.data().shape.len())
    }

    /// How many times [`sample_with`] calls `tick`.
    pub fn ticks(&self, source: &Source) -> usize {
        self.count.div_ceil(source.batch()) * (self.sampler.steps + 1)
    }
}

/// Returns frames × samples, for a plan that has been validated.
pub async fn sample_with(workbench: &Workbench, source: &Source<'_>, plan: &Plan, tick: impl Fn()) -> Result<Samples> {
    let (data, schedule) = (source.data(), source.schedule()?);
    let (device, denoiser, training) = match source {
        Source::Network(model) => {
            (workbench.device_for(model.architecture()).await?, Denoiser::Network(Arc::new(model.frozen())), None)
        }
        Source::Exact(data, _) => (workbench.device().await?, Denoiser::Exact, Some(&data.training)),
    };
    let len = data.shape.len();
    let mut values = vec![0.0; plan.frames() * plan.count * len];
    for first in (0..plan.count).step_by(source.batch()) {
        let items = first..plan.count.min(first + source.batch());
        let request = ChainRequest {
            seed: plan.seed,
            ..ChainRequest::new(denoiser.clone(), data, &plan.sampler, plan.sampler.chain(&schedule), items, plan.class)
        };
        let mut frames = values.chunks_exact_mut(plan.count * len);
        let shown = |t| {
            tick();
            plan.trace || t == 0
        };
        run_chain(&device, &request, (&schedule, data, training), shown, |frame| {
            let slots = &mut frames.next().expect("there is room for each frame")[first * len..];
            frame
                .x
                .chunks_exact(len)
                .zip(slots.chunks_exact_mut(len))
                .for_each(|(item, slot)| export(data, frame.t, item, slot));
        })
        .await?;
    }
    let item_shape =
        if data.shape.is_image() { vec![data.shape.channels, data.shape.height, data.shape.width] } else { vec![2] };
    Ok(Samples { shape: [vec![plan.frames(), plan.count], item_shape].concat(), values })
}

/// Converts one item to the data's own units, with channels first.
fn export(data: &DataInfo, t: usize, item: &[f32], slot: &mut [f64]) {
    for (at, &value) in item.iter().enumerate() {
        let (pixel, channel, value) = (at / data.shape.channels, at % data.shape.channels, f64::from(value));
        slot[channel * data.shape.pixels() + pixel] = match data.scaling {
            Some(scaling) => scaling.mean[channel] + scaling.deviation[channel] * value,
            None if t == 0 => value.clamp(-1.0, 1.0),
            None => value,
        };
    }
}

impl Samples {
    pub(crate) fn last_frame(&self) -> Self {
        let len = self.values.len() / self.shape[0];
        Self { shape: self.shape[1..].to_vec(), values: self.values[self.values.len() - len..].to_vec() }
    }
}
