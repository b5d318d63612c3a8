//! A device is trusted with a network only once it has taken a training step as the CPU does.

use crate::compute::Executor;
use crate::data::{DataInfo, Items};
use crate::error::{Error, Result};
use crate::lab::training::program::TrainingProgram;
use crate::lab::{Experiment, Model, Recipe};
use crate::nn::{Architecture, Network, OptimiserState};

/// Sound executors differ by about 1e-6, or 1e-3 where sin and cos are as rough as WGSL allows.
const CHECK_TOLERANCE: f32 = 5e-3;
const CHECK_BATCH: usize = 3;

/// A model with no layer at zero, and a few items of its shape to train on.
pub fn synthetic_model(architecture: Architecture, batch: usize) -> (Model, Items) {
    let items = Items::patterned(architecture.shape, 16, architecture.classes);
    let mut experiment = Experiment { width: architecture.width, ..Experiment::new("", Recipe::Fast) };
    experiment.optimiser.batch = batch;
    experiment.objective.learned_variance = architecture.learned_variance;
    let classes = (0..architecture.classes).map(|class| class.to_string()).collect();
    let data = DataInfo { shape: architecture.shape, count: items.count(), classes, scaling: None, hash: 0 };
    let mut model = Model::untrained(experiment, data).expect("the recipe suits any valid architecture");
    model.weights = Network::new(&architecture).parameters.scrambled(1).into();
    (model, items)
}

/// Takes one small training step on `executor` and on the CPU, and compares every gradient and update.
pub async fn check(executor: &Executor, architecture: Architecture) -> Result<()> {
    let (mut model, items) = synthetic_model(architecture, CHECK_BATCH);
    let parameters = Network::new(&architecture).parameters;
    model.experiment.optimiser.kind = Experiment::for_shape("", architecture.shape, Recipe::Fast).optimiser.kind;
    // From no moments, either optimiser would blow up the rounding in a gradient that is nearly zero.
    let first = parameters.scrambled(2).into();
    let second = vec![1.0; model.weights.len()].into();
    model.optimiser = Some(OptimiserState { first, second, updates: 0 });
    let step = TrainingProgram::new(&model, &items)?.fused();
    let mut uniforms = step.uniforms(&model, 0);
    uniforms.training.rate = 1.0;
    let mut answers = Vec::new();
    for executor in [executor, &Executor::Cpu] {
        let mut loaded = executor.load(&step.program)?;
        loaded.set_uniforms(uniforms);
        loaded.run(0..step.program.ops.len());
        let mut answer = loaded.read(&[step.views.gradients, step.views.weights]).await?;
        answer[1].iter_mut().zip(&*model.weights).for_each(|(after, before)| *after -= before);
        answers.push(answer);
    }
    for (index, what) in ["gradient", "update"].into_iter().enumerate() {
        for (id, parameter) in parameters.iter() {
            let range = parameters.view(id, step.views.gradients).range();
            let theirs = &answers[0][index][range.clone()];
            let ours = &answers[1][index][range];
            let allowed = CHECK_TOLERANCE * ours.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
            if !theirs.iter().zip(ours).all(|(a, b)| (a - b).abs() <= allowed) {
                return Err(Error::Device(format!("its {what} of {} differs from the CPU's", parameter.name)));
            }
        }
    }
    Ok(())
}
