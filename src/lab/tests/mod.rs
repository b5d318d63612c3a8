mod bound;
mod chains;
mod checkpoints;
mod choices;
mod colour;
mod coupling;
mod devices;
mod floor;
mod gradients;
mod guidance;
mod hurried_host;
mod kernel_variants;
mod last_update;
mod pacing;
mod paper;
mod passes;
mod quality;
mod shards;
mod timings;
mod training;
mod tuning;
mod twin;
mod unet2d;

use futures::executor::block_on;

use super::*;
use crate::compute::Executor;
use crate::data::{Classes, Dataset, Items, PointSet};
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::sampling::last_frame;
use crate::native::NativeHost;
use crate::nn::Network;
use hurried_host::HurriedHost;

fn device(executor: &Executor) -> Device {
    block_on(Device::new(NativeHost::shared(), executor.clone())).unwrap()
}

/// A small untrained model of a built-in point set.
fn point_model(name: &str, recipe: Recipe) -> (Model, Dataset) {
    let data = PointSet::named(name).unwrap().dataset();
    (Model::untrained(Experiment { width: 32, ..Experiment::new(name, recipe) }, data.info.clone()).unwrap(), data)
}

fn with_variance_biases(model: Model, biases: &[f32]) -> Model {
    let parameters = Network::new(&model.architecture()).parameters;
    let mut weights = model.weights.to_vec();
    let (id, _) = parameters.iter().find(|(_, parameter)| parameter.name == "variance.bias").unwrap();
    parameters.positions(id).into_iter().zip(biases.iter().cycle()).for_each(|(at, &bias)| weights[at] = bias);
    Model { weights: weights.into(), ..model }
}

fn try_train(executor: &Executor, model: Model, data: &Items, steps: u32) -> (Model, Option<crate::Error>) {
    let mut trainer = Trainer::new(device(executor), model, data).unwrap();
    (0..steps).for_each(|_| block_on(trainer.step()).unwrap());
    block_on(trainer.finish()).unwrap()
}

fn train(executor: &Executor, model: Model, data: &Items, steps: u32) -> Model {
    let (model, divergence) = try_train(executor, model, data, steps);
    assert_eq!(divergence, None);
    model
}

fn frames(executor: &Executor, request: &ChainRequest, context: ChainContext) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    block_on(run_chain(&device(executor), request, context, |_| true, |frame| frames.push(frame)))?;
    Ok(frames)
}

/// A chain on the model's average with its own sampler.
fn sample(executor: &Executor, model: &Model, items: std::ops::Range<usize>, seed: u32) -> Result<Vec<f32>> {
    let schedule = model.experiment.build_schedule()?;
    let sampler = &model.experiment.sampler;
    let request = ChainRequest::new(
        Denoiser::Network(model.frozen().into()),
        &model.data,
        sampler,
        sampler.plan(&schedule),
        items,
        Classes::Shares,
    );
    Ok(frames(
        executor,
        &ChainRequest { seed, ..request },
        ChainContext { schedule: &schedule, data: &model.data, training: None },
    )?
    .pop()
    .unwrap()
    .x)
}
