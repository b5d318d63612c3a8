//! A device is trusted with a kind of work only once it has done a little of it as the CPU does. Each check runs just
//! before that work is first needed, and with its shapes, so it compiles little that the work would not.

use std::sync::Arc;

use futures::future::try_join_all;

use crate::compute::{BufferView, Executor, LoadedProgram, Program, Shape, Uniforms};
use crate::data::{Classes, DataInfo, Items};
use crate::diffusion::{Region, Sampler, Schedule, Steering, Target};
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::model::{Experiment, Frozen, Model, Recipe};
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::sampling::denoiser::data_in_op;
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, Inpainting};
use crate::lab::training::program::TrainingProgram;
use crate::nn::{Architecture, Network, OptimiserKind, OptimiserState, Unet2d, UnetLevel};

/// Sound executors differ by about 1e-6, or 1e-3 where sin and cos are as rough as WGSL allows.
pub const CHECK_TOLERANCE: f32 = 5e-3;
const CHECK_BATCH: usize = 3;
/// A system resets a GPU that spends seconds on one submit, so a longer check is paced.
const MOST_FLOP_IN_SUBMIT: f64 = 2e9;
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
    /// A result counts as no smaller than this share of the largest one.
    least_share: f32,
}

/// One that needs few shaders, and yet every kernel of its kind.
pub fn smallest_unet2d() -> Architecture {
    let level = UnetLevel { channels: 8, ..UnetLevel::default() };
    let unet = Unet2d { levels: vec![level; 2].try_into().expect("two levels are allowed"), ..Unet2d::small(8) };
    Architecture { unet2d: Some(unet), ..Architecture::new(Shape { height: 4, width: 4, channels: 1 }, 0, 8) }
}

fn check_batch(architecture: &Architecture) -> usize {
    if architecture.is_large() { 1 } else { CHECK_BATCH.min(architecture.max_batch()) }
}

fn synthetic_settings(architecture: Architecture, batch: usize) -> (Experiment, DataInfo) {
    let Architecture { shape, classes, width, learned_variance, mixer, unet2d } = architecture;
    let mut experiment = Experiment { width, mixer, unet2d, ..Experiment::new("", Recipe::Fast) };
    experiment.optimiser.batch = batch;
    experiment.objective.learned_variance = learned_variance;
    if unet2d.is_some_and(|unet| !unet.learns_no_class) {
        experiment.optimiser.label_dropout = 0.0;
    }
    (experiment, DataInfo::new(shape, 16, (0..classes).map(|class| class.to_string()).collect(), None, 0))
}

/// A model with no layer at zero, and a few items of its shape to train on.
pub fn synthetic_model(architecture: Architecture, batch: usize) -> (Model, Items) {
    let (experiment, data) = synthetic_settings(architecture, batch);
    let items = Items::patterned(architecture.shape, data.count, architecture.classes);
    let mut model = Model::untrained(experiment, data).expect("the recipe suits any valid architecture");
    model.weights = Network::new(&architecture).parameters.scrambled(1).into();
    (model, items)
}

fn largest_gap(actual: &[f32], expected: &[f32]) -> f32 {
    let gaps = actual.iter().zip(expected).map(|(actual, expected)| (actual - expected).abs());
    gaps.map(|gap| if gap.is_nan() { f32::INFINITY } else { gap }).fold(0.0, f32::max)
}

fn largest(values: &[f32]) -> f32 {
    // The distance to another class stands for infinity, and would hide every other value.
    values.iter().map(|value| value.abs()).filter(|&size| size < 1e29).fold(f32::MIN_POSITIVE, f32::max)
}

impl Check {
    pub fn training(model: &Model) -> Self {
        Self::Training(model.architecture(), model.experiment.optimiser.kind)
    }

    /// A network that samples has made-up weights, unless it is given some.
    pub fn trial(self, weights: Option<&Arc<Frozen>>) -> Result<Trial> {
        let plain = |shape, classes| Architecture::new(shape, classes, 8);
        match self {
            Self::Training(architecture, optimiser) => Trial::training(architecture, optimiser),
            Self::Sampling(architecture) | Self::Steering(architecture) => {
                let frozen = weights.cloned().unwrap_or_else(|| {
                    let (experiment, data) = synthetic_settings(architecture, 1);
                    Frozen::new(&experiment, &data, 0, Network::new(&architecture).parameters.scrambled(1).into())
                        .into()
                });
                Trial::chain_step(architecture, Denoiser::Network(frozen), None, matches!(self, Self::Steering(_)))
            }
            Self::Exact(shape) => {
                // The last op's part is large enough to move the average.
                let data = Items::patterned(shape, data_in_op(shape, CHECK_BATCH) * 9 / 8, CLASSES);
                Trial::chain_step(plain(shape, CLASSES), Denoiser::Exact, Some(&data), false)
            }
            Self::Known(shape) => {
                let clean = Items::patterned(shape, CHECK_BATCH, 0).values(0..CHECK_BATCH);
                Trial::chain_step(plain(shape, 0), Denoiser::Known(clean.into()), None, false)
            }
        }
    }

    pub async fn run(self, device: &Device, weights: Option<&Arc<Frozen>>) -> Result<()> {
        let trial = self.trial(weights)?;
        let theirs = trial.changes(device).await?;
        let ours = trial.changes(&Device::prompt(device.host.clone(), Executor::Cpu)).await?;
        for ((name, _), error) in trial.results.iter().zip(trial.errors(&theirs, &ours)) {
            if error > CHECK_TOLERANCE {
                return Err(Error::Device(format!("its {name} differs from the CPU's")));
            }
        }
        Ok(())
    }
}

impl Trial {
    fn training(architecture: Architecture, optimiser: OptimiserKind) -> Result<Self> {
        let (mut model, items) = synthetic_model(architecture, check_batch(&architecture));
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
        // Some of its gradients are only rounding, such as that of the keys' bias, which a softmax cancels.
        let least_share = if architecture.unet2d.is_some() { 1e-3 } else { 0.0 };
        Ok(Self { program: step.program, uniforms, inputs: Vec::new(), results, least_share })
    }

    /// A step from the middle of a chain, where the signal and the noise both count.
    fn chain_step(
        architecture: Architecture,
        denoiser: Denoiser,
        training: Option<&Items>,
        steered: bool,
    ) -> Result<Self> {
        let batch = check_batch(&architecture);
        let (experiment, data) = &synthetic_settings(architecture, batch);
        let schedule = Schedule::new(&experiment.schedule)?;
        let sampler = Sampler { guidance: 2.0, ..experiment.sampler };
        let mut plan = sampler.plan(&schedule);
        plan.transitions = vec![plan.transitions[plan.transitions.len() / 2]];
        let mut request = ChainRequest::new(denoiser, data, &sampler, plan, 0..batch, Classes::Shares);
        let x = Items::patterned(data.shape, batch, 0).values(0..batch);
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
            least_share: 0.0,
        })
    }

    /// Each result's largest difference, as a share of its largest expected value. Infinite if a value is not a number.
    pub fn errors(&self, actual: &[Vec<f32>], expected: &[Vec<f32>]) -> Vec<f32> {
        let least = self.least_share * expected.iter().map(|values| largest(values)).fold(0.0, f32::max);
        let pairs = actual.iter().zip(expected);
        pairs.map(|(actual, expected)| largest_gap(actual, expected) / largest(expected).max(least)).collect()
    }

    pub fn prepare(&self, loaded: &mut dyn LoadedProgram) {
        loaded.set_uniforms(self.uniforms);
        self.inputs.iter().for_each(|(view, values)| loaded.write(*view, values));
    }

    /// How far the program moves each result.
    async fn changes(&self, device: &Device) -> Result<Vec<Vec<f32>>> {
        let views = Vec::from_iter(self.results.iter().map(|&(_, view)| view));
        // Gradients and updates together may be more than one read holds.
        let read = |loaded: &mut dyn LoadedProgram| {
            try_join_all(Vec::from_iter(views.chunk_by(|a, b| a.buffer == b.buffer).map(|views| loaded.read(views))))
        };
        let (mut loaded, mut pacer) = device.load(&self.program)?;
        device.host.compiled().await;
        self.prepare(loaded.as_mut());
        let before = read(loaded.as_mut());
        if self.program.flop() > MOST_FLOP_IN_SUBMIT {
            pacer.run(loaded.as_mut()).await?;
        } else {
            loaded.run(0..self.program.ops.len());
        }
        let mut after = Vec::from_iter(read(loaded.as_mut()).await?.into_iter().flatten());
        let before = before.await?.into_iter().flatten().flatten();
        after.iter_mut().flatten().zip(before).for_each(|(after, before)| *after -= before);
        Ok(after)
    }
}
