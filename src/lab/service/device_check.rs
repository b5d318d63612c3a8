//! A device is trusted with a kind of work only once it has done a little of it as the CPU does. Each check runs just
//! before that work is first needed, and with its shapes, so it compiles little that the work would not.

use std::sync::Arc;

use crate::compute::{BufferView, Executor, LoadedProgram, Program, Shape, Uniforms};
use crate::data::{Classes, DataInfo, Items};
use crate::diffusion::{Region, Sampler, Schedule, Steering, Target};
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::model::{Experiment, Model, Recipe};
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::sampling::denoiser::data_in_op;
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, Inpainting};
use crate::lab::training::program::TrainingProgram;
use crate::nn::{Architecture, Network, OptimiserKind, OptimiserState};

/// Sound executors differ by about 1e-6, or 1e-3 where sin and cos are as rough as WGSL allows.
pub const CHECK_TOLERANCE: f32 = 5e-3;
const CHECK_BATCH: usize = 3;
const CLASSES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// One training step: every gradient and update.
    Training(Architecture, OptimiserKind),
    /// One step of a chain, with guidance if there are classes.
    Sampling(Architecture),
    /// The same with guidance by a loss, which takes the gradient of the network's input.
    Steering(Architecture),
    /// One guided step of inpainting with the exact denoiser, on data that takes more than one op.
    Exact(Shape),
    /// One step from a known x₀, as in a forward chain.
    Known(Shape),
}

/// A check's work.
pub struct Trial {
    pub program: Program,
    uniforms: Uniforms,
    /// Values to write before it runs.
    inputs: Vec<(BufferView, Vec<f32>)>,
    /// What is compared, by name.
    results: Vec<(String, BufferView)>,
}

/// A model with no layer at zero, and a few items of its shape to train on.
pub fn synthetic_model(architecture: Architecture, batch: usize) -> (Model, Items) {
    let items = Items::patterned(architecture.shape, 16, architecture.classes);
    let mut experiment = Experiment { width: architecture.width, ..Experiment::new("", Recipe::Fast) };
    experiment.mixer = architecture.mixer;
    experiment.optimiser.batch = batch;
    experiment.objective.learned_variance = architecture.learned_variance;
    let classes = (0..architecture.classes).map(|class| class.to_string()).collect();
    let data = DataInfo::new(architecture.shape, items.count(), classes, None, 0);
    let mut model = Model::untrained(experiment, data).expect("the recipe suits any valid architecture");
    model.weights = Network::new(&architecture).parameters.scrambled(1).into();
    (model, items)
}

/// The largest difference, as a share of the largest expected value. Infinite if a value is not a number.
pub fn relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    // The distance to another class stands for infinity, and would hide every other value.
    let sizes = expected.iter().map(|value| value.abs()).filter(|&size| size < 1e29);
    let gaps = actual.iter().zip(expected).map(|(actual, expected)| (actual - expected).abs());
    let gap = gaps.map(|gap| if gap.is_nan() { f32::INFINITY } else { gap }).fold(0.0, f32::max);
    gap / sizes.fold(f32::MIN_POSITIVE, f32::max)
}

impl Check {
    pub fn training(model: &Model) -> Self {
        Self::Training(model.architecture(), model.experiment.optimiser.kind)
    }

    /// A network must take its gradient correctly too, since measurements need those kernels. Its usual optimiser is
    /// included, so that training then has nothing left to compile.
    pub fn network(architecture: Architecture) -> [Self; 2] {
        let usual = Experiment::for_shape("", architecture.shape, Recipe::Fast).optimiser.kind;
        [Self::Training(architecture, usual), Self::Sampling(architecture)]
    }

    pub fn trial(self) -> Result<Trial> {
        match self {
            Self::Training(architecture, optimiser) => Trial::training(architecture, optimiser),
            Self::Sampling(architecture) | Self::Steering(architecture) => {
                let (mut model, _) = synthetic_model(architecture, CHECK_BATCH);
                model.average = model.weights.clone();
                Trial::chain_step(
                    &model,
                    Denoiser::Network(Arc::new(model.frozen())),
                    None,
                    matches!(self, Self::Steering(_)),
                )
            }
            Self::Exact(shape) => {
                let (model, _) = synthetic_model(Architecture::new(shape, CLASSES, 8), CHECK_BATCH);
                // The last op's part is large enough to move the average.
                let data = Items::patterned(shape, data_in_op(shape, CHECK_BATCH) * 9 / 8, CLASSES);
                Trial::chain_step(&model, Denoiser::Exact, Some(&data), false)
            }
            Self::Known(shape) => {
                let (model, items) = synthetic_model(Architecture::new(shape, 0, 8), CHECK_BATCH);
                Trial::chain_step(&model, Denoiser::Known(items.values(0..CHECK_BATCH).into()), None, false)
            }
        }
    }

    pub async fn run(self, device: &Device) -> Result<()> {
        let trial = self.trial()?;
        let theirs = trial.changes(device).await?;
        let ours = trial.changes(&Device::prompt(device.host.clone(), Executor::Cpu)).await?;
        for (((name, _), theirs), ours) in trial.results.iter().zip(&theirs).zip(&ours) {
            if relative_error(theirs, ours) > CHECK_TOLERANCE {
                return Err(Error::Device(format!("its {name} differs from the CPU's")));
            }
        }
        Ok(())
    }
}

impl Trial {
    fn training(architecture: Architecture, optimiser: OptimiserKind) -> Result<Self> {
        let (mut model, items) = synthetic_model(architecture, CHECK_BATCH);
        let parameters = Network::new(&architecture).parameters;
        model.experiment.optimiser.kind = optimiser;
        // From no moments, either optimiser would blow up the rounding in a gradient that is nearly zero.
        let first = parameters.scrambled(2).into();
        let second = vec![1.0; model.weights.len()].into();
        model.optimiser = Some(OptimiserState { first, second, updates: 0 });
        let step = TrainingProgram::new(&model, &items)?.fused();
        let mut uniforms = step.uniforms(&model, 0);
        uniforms.training.rate = 1.0;
        let mut results = Vec::new();
        for (what, all) in [("gradient", step.views.gradients), ("update", step.views.weights)] {
            let each = parameters.iter().map(|(id, it)| (format!("{what} of {}", it.name), parameters.view(id, all)));
            results.extend(each);
        }
        Ok(Self { program: step.program, uniforms, inputs: Vec::new(), results })
    }

    /// A step from the middle of a chain, where the signal and the noise both count.
    fn chain_step(model: &Model, denoiser: Denoiser, training: Option<&Items>, steered: bool) -> Result<Self> {
        let Model { experiment, data, .. } = model;
        let schedule = Schedule::new(&experiment.schedule)?;
        let sampler = Sampler { guidance: 2.0, ..experiment.sampler };
        let mut plan = sampler.plan(&schedule);
        plan.transitions = vec![plan.transitions[plan.transitions.len() / 2]];
        let mut request = ChainRequest::new(denoiser, data, &sampler, plan, 0..CHECK_BATCH, Classes::Shares);
        let x = Items::patterned(data.shape, CHECK_BATCH, 0).values(0..CHECK_BATCH);
        let len = data.shape.len();
        request.inpainting =
            training.map(|_| Inpainting { known: x[..len].into(), mask: (0..len).map(|at| (at % 2) as f32).collect() });
        // Only the host reads the target.
        request.steering = steered.then(|| Steering { target: Target::Region(Region::default()), strength: 1.0 });
        let chain = ChainProgram::new(&request, ChainContext { schedule: &schedule, data, training });
        let mut results = vec![("noise", chain.z), ("denoiser's output", chain.output), ("sampling step", chain.x)];
        results.extend(chain.pull.map(|pull| ("input's gradient", pull.through)));
        // These are also the first data items. Reversed and faint, they leave no one item with all the weight.
        let mut inputs = vec![(chain.x, x.iter().rev().map(|value| value / 2.0).collect())];
        inputs.extend(chain.pull.iter().flat_map(|pull| [pull.d_output, pull.direct]).map(|view| (view, x.clone())));
        Ok(Self {
            uniforms: chain.uniforms(0),
            inputs,
            results: results.into_iter().map(|(name, view)| (name.into(), view)).collect(),
            program: chain.program,
        })
    }

    pub fn prepare(&self, loaded: &mut dyn LoadedProgram) {
        loaded.set_uniforms(self.uniforms);
        self.inputs.iter().for_each(|(view, values)| loaded.write(*view, values));
    }

    /// How far the program moves each result.
    async fn changes(&self, device: &Device) -> Result<Vec<Vec<f32>>> {
        let views = Vec::from_iter(self.results.iter().map(|&(_, view)| view));
        let mut loaded = device.executor.load(&self.program)?;
        device.host.compiled().await;
        self.prepare(loaded.as_mut());
        let before = loaded.read(&views);
        loaded.run(0..self.program.ops.len());
        let mut after = loaded.read(&views).await?;
        after.iter_mut().flatten().zip(before.await?.concat()).for_each(|(after, before)| *after -= before);
        Ok(after)
    }
}
