//! One training step, from the choice of a batch to the weight average, as one program.

use super::Model;
use crate::compute::{Contents, Kernel, Knobs, Op, Program, TimeRow, View};
use crate::data::Items;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::nn::{Conditions, Graph, Network, OptimiserState, OptimiserViews, Tensor, time_table};

pub struct TrainingProgram {
    /// Not yet fused, so every intermediate value can still be read.
    pub program: Program,
    pub views: TrainingViews,
    /// The knobs that stay the same from step to step.
    fixed: Knobs,
}

#[derive(Clone, Copy)]
pub struct TrainingViews {
    pub weights: View,
    pub gradients: View,
    pub optimiser: OptimiserViews,
    pub times: View,
    pub clean: View,
    pub noise: View,
    pub noisy: View,
    pub output: View,
}

fn time_rows(model: &Model, schedule: &Schedule) -> Contents {
    let (objective, variance) = (model.experiment.objective, model.experiment.sampler.variance);
    let row = |t| {
        let [goal_from_clean, goal_from_noise] = objective.output.goal(schedule, t).map(|factor| factor as f32);
        let weight = objective.output_weight(schedule, t, variance) as f32;
        TimeRow {
            signal: schedule.signal(t) as f32,
            spread: schedule.spread(t) as f32,
            goal_from_clean,
            goal_from_noise,
            weight,
        }
    };
    let rows: Vec<TimeRow> = std::iter::once(TimeRow::default()).chain((1..=schedule.timesteps()).map(row)).collect();
    Contents::Reals(bytemuck::cast_slice(&rows).into())
}

impl TrainingProgram {
    pub fn new(model: &Model, data: &Items) -> Result<Self> {
        let (shape, optimiser) = (data.shape, model.experiment.optimiser);
        let schedule = model.experiment.validate(shape)?;
        let network = Network::new(&model.architecture());
        let (parameters, len) = (&network.parameters, shape.len());

        let mut program = Program::new(optimiser.batch);
        let weights = program.buffer(Contents::Reals(model.weights.clone()));
        let gradients = program.zeros(weights.len);
        let rows = program.buffer(time_rows(model, &schedule));
        let time_table = program.buffer(time_table(schedule.timesteps()));
        let data_values = program.buffer(data.contents());
        let data_labels = data.labels.clone().map(|labels| program.buffer(Contents::Words(labels)));
        let (picks, times, labels) = (program.integers(), program.integers(), data_labels.map(|_| program.integers()));
        let [clean, noise, noisy] = [(); 3].map(|()| program.batch(len));
        let loss = program.zeros(2);

        program.push(
            Op::new(Kernel::DrawBatch)
                .reads("data_labels", data_labels)
                .writes("picks", picks)
                .writes("times", times)
                .writes("labels", labels),
        );
        let noising =
            Op::new(Kernel::Noising { len, bytes: shape.is_image() }).reads("data", data_values).reads("picks", picks);
        program.push(
            noising
                .reads("times", times)
                .reads("rows", rows)
                .writes("clean", clean)
                .writes("noise", noise)
                .writes("noisy", noisy),
        );

        let g = &mut Graph { program: &mut program, parameters, weights, gradients: Some(gradients) };
        let (output, backward) =
            network.forward(g, Tensor { view: noisy, shape }, Conditions { time_table, times: Some(times), labels });
        let scoring =
            Op::new(Kernel::Loss { len }).reads("output", output.view).reads("clean", clean).reads("noise", noise);
        let d_output =
            g.emit_as("d_output", scoring.reads("times", times).reads("rows", rows).writes("total", loss), shape);
        backward(g, d_output);

        let state = model.optimiser.clone().unwrap_or_else(|| OptimiserState::fresh(weights.len));
        let optimiser = optimiser.record(&mut program, parameters, [weights, gradients, loss], &model.average, &state);
        let fixed = Knobs {
            seed: model.experiment.seed,
            timesteps: schedule.timesteps() as u32,
            data_count: data.count() as u32,
            no_class: model.data.classes.len() as u32,
            // A thousand times the error of predicting zero, with room for the data's outliers.
            error_limit: 1e3 + 4.0 * data.reach().powi(2),
            ..Knobs::default()
        };
        Ok(Self {
            program,
            views: TrainingViews { weights, gradients, optimiser, times, clean, noise, noisy, output: output.view },
            fixed,
        })
    }

    pub fn fused(self) -> Self {
        Self { program: self.program.fused(&[self.views.output]), ..self }
    }

    /// The knobs of the step that comes `ahead` steps after the model's next.
    pub fn knobs(&self, model: &Model, ahead: u32) -> Knobs {
        let (done, updates) = (model.step() + ahead, model.optimiser.as_ref().map_or(0, |state| state.updates) + ahead);
        model.experiment.optimiser.knobs(done + 1, updates + 1, Knobs { counter: done, ..self.fixed })
    }
}
