//! One training step, from the choice of a batch to the weight average, as one program.

use super::loss::Loss;
use super::pairs::Pairs;
use super::target::time_rows;
use crate::compute::{BufferContents, BufferView, Kernel, Program, RandomUniforms, TrainingUniforms, Uniforms};
use crate::data::Items;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::model::Model;
use crate::nn::{Conditions, Graph, Network, OptimiserState, OptimiserViews, Tensor};

pub struct TrainingProgram {
    /// Not yet fused, so every intermediate value can still be read.
    pub program: Program,
    pub views: TrainingViews,
    /// The uniforms that stay the same from step to step.
    fixed: Uniforms,
}

#[derive(Clone, Copy)]
pub struct TrainingViews {
    pub weights: BufferView,
    pub gradients: BufferView,
    pub pairs: Pairs,
    pub labels: Option<BufferView>,
    pub output: BufferView,
    pub loss: Loss,
    pub optimiser: OptimiserViews,
}

impl TrainingProgram {
    pub fn new(model: &Model, data: &Items) -> Result<Self> {
        let experiment = &model.experiment;
        let schedule = experiment.validate(data.shape)?;
        let network = Network::new(&model.architecture());
        let mut program = Program::new(experiment.optimiser.batch);
        let weights = program.buffer(BufferContents::Reals(model.weights.clone()));
        let gradients = program.zeros(weights.len);

        let slots = experiment.time_slots(&schedule);
        let weight =
            |t| experiment.objective.output_weight(&schedule, t, experiment.sampler.variance) * slots.correction(t);
        let targets = time_rows(&experiment.objective, &schedule, weight);
        let (pairs, labels) = Pairs::drawn(&mut program, data, targets, &slots);

        let time_table = program.buffer(experiment.time_input().table(&model.architecture(), &schedule.levels()));
        let conditions = Conditions { time_table, times: Some(pairs.times), labels };
        let graph = &mut Graph::new(&mut program, &network.parameters, weights, Some(gradients));
        let pass = network.forward(graph, Tensor { view: pairs.noisy, shape: data.shape }, conditions);
        let outputs = pass.outputs;
        let loss = Loss::record(graph, &pairs, outputs);
        pass.backward(graph, loss.gradients);

        let state = model.optimiser.clone().unwrap_or_else(|| OptimiserState::fresh(weights.len));
        let inputs = [weights, gradients, loss.total];
        let optimiser = experiment.optimiser.record(&mut program, &network.parameters, inputs, &model.average, &state);

        let views = TrainingViews { weights, gradients, pairs, labels, output: outputs.output.view, loss, optimiser };
        Ok(Self { program, views, fixed: fixed_uniforms(model, data, &schedule) })
    }

    /// The number of ops that come before the optimiser's.
    pub fn gradient_ops(&self) -> usize {
        self.program.ops.iter().take_while(|op| !matches!(op.kernel, Kernel::SumSquares { .. })).count()
    }

    /// The forward pass, the loss and the backward pass.
    pub fn network_ops(&self) -> std::ops::Range<usize> {
        let drawing =
            self.program.ops.iter().take_while(|op| matches!(op.kernel, Kernel::DrawBatch | Kernel::Noising { .. }));
        drawing.count()..self.gradient_ops()
    }

    /// All that those ops read of the batch.
    pub fn batch_views(&self) -> Vec<BufferView> {
        let Pairs { clean, noise, noisy, times, .. } = self.views.pairs;
        [clean, noise, noisy, times].into_iter().chain(self.views.labels).collect()
    }

    pub fn fused(self) -> Self {
        Self { program: self.program.fused(&[self.views.output]), ..self }
    }

    /// Fused, and with no intermediate value but the output left to read.
    pub fn planned(self) -> Self {
        let kept = [self.views.output];
        Self { program: self.program.fused(&kept).planned(&kept), ..self }
    }

    /// The uniforms of the step that comes `ahead` steps after the model's next.
    pub fn uniforms(&self, model: &Model, ahead: u32) -> Uniforms {
        let done = model.step() + ahead;
        let updates = model.optimiser.as_ref().map_or(0, |state| state.updates) + ahead;
        // The rate and the average start afresh with a reflow, and with new data.
        let inherited = model.teacher.as_ref().map_or(0, |teacher| teacher.step).max(model.new_data_step);
        Uniforms {
            random: RandomUniforms { counter: done, ..self.fixed.random },
            training: model.experiment.optimiser.uniforms(done - inherited + 1, updates + 1, self.fixed.training),
            ..self.fixed
        }
    }
}

fn fixed_uniforms(model: &Model, data: &Items, schedule: &Schedule) -> Uniforms {
    let experiment = &model.experiment;
    let timesteps = experiment.schedule.timesteps;
    Uniforms {
        data_count: data.count() as u32,
        no_class: model.data.classes.len() as u32,
        random: RandomUniforms { seed: experiment.seed, ..RandomUniforms::default() },
        training: TrainingUniforms {
            stratified: experiment.optimiser.stratified.into(),
            label_dropout: experiment.optimiser.label_dropout as f32,
            // The whole bound, which is T such terms, counts a thousandth as much as the loss.
            variance_weight: timesteps as f32 / 1000.0,
            // A thousand times the error of predicting zero, with room for the data's outliers.
            error_limit: ((1e3 + 4.0 * data.reach().powi(2))
                * (experiment.objective.largest_factor(schedule) as f32).powi(2))
            .min(f32::MAX),
            ..TrainingUniforms::default()
        },
        ..Uniforms::default()
    }
}
