//! One training step, from the choice of a batch to the weight average, as one program.

use crate::compute::{BufferContents, BufferView, Kernel, Op, Program, Shape, Term, TimeRow, Uniforms};
use crate::data::Items;
use crate::diffusion::{Output, Schedule};
use crate::error::Result;
use crate::lab::Model;
use crate::nn::{Conditions, Graph, Network, OptimiserState, OptimiserViews, Outputs, Tensor, time_table};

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
    pub optimiser: OptimiserViews,
    pub examples: Examples,
    pub output: BufferView,
    pub loss: BufferView,
    /// The bound's terms, which train a learned variance.
    pub terms: Option<BufferView>,
}

/// The table of [`TimeRow`]s, with `weight` on the output's squared error.
pub fn time_rows(output: Output, schedule: &Schedule, weight: impl Fn(usize) -> f64) -> BufferContents {
    let row = |t| {
        let [goal_from_clean, goal_from_noise] = output.goal(schedule, t).map(|factor| factor as f32);
        TimeRow {
            signal: schedule.signal(t) as f32,
            spread: schedule.spread(t) as f32,
            goal_from_clean,
            goal_from_noise,
            weight: weight(t) as f32,
            mean_from_error: output.to_mean(schedule, t)[1] as f32,
            log_posterior_variance: schedule.variance_between(t, 0.0).ln() as f32,
            log_variance_gap: schedule.log_variance_gap(t) as f32,
        }
    };
    let rows: Vec<TimeRow> = std::iter::once(TimeRow::default()).chain((1..=schedule.timesteps()).map(row)).collect();
    BufferContents::Reals(bytemuck::cast_slice(&rows).into())
}

/// The buffers of a batch of training examples.
#[derive(Clone, Copy)]
pub struct Examples {
    shape: Shape,
    rows: BufferView,
    pub picks: BufferView,
    pub times: BufferView,
    pub clean: BufferView,
    pub noise: BufferView,
    pub noisy: BufferView,
}

impl Examples {
    pub fn new(program: &mut Program, shape: Shape, rows: BufferContents) -> Self {
        let [clean, noise, noisy] = [(); 3].map(|()| program.batch(shape.len()));
        Self {
            shape,
            rows: program.buffer(rows),
            picks: program.integers(),
            times: program.integers(),
            clean,
            noise,
            noisy,
        }
    }

    pub fn record_noising(&self, program: &mut Program, data: &Items) {
        let op = Op::new(Kernel::Noising { len: self.shape.len(), bytes: self.shape.is_image() })
            .reads("data", program.buffer(data.contents()))
            .reads("picks", self.picks)
            .reads("times", self.times)
            .reads("rows", self.rows);
        program.push(op.writes("clean", self.clean).writes("noise", self.noise).writes("noisy", self.noisy));
    }

    fn scoring(&self, kernel: Kernel, output: BufferView) -> Op {
        Op::new(kernel)
            .reads("output", output)
            .reads("clean", self.clean)
            .reads("noise", self.noise)
            .reads("times", self.times)
            .reads("rows", self.rows)
    }

    pub fn bound_terms(&self, output: BufferView, logits: Option<BufferView>, terms: BufferView) -> Op {
        let kernel = Kernel::BoundTerms { len: self.shape.len(), pixels: self.shape.is_image() };
        self.scoring(kernel, output).reads("logits", logits).writes("terms", terms)
    }
}

impl TrainingProgram {
    pub fn new(model: &Model, data: &Items) -> Result<Self> {
        let shape = data.shape;
        let optimiser = model.experiment.optimiser;
        let schedule = model.experiment.validate(shape)?;
        let network = Network::new(&model.architecture());
        let parameters = &network.parameters;
        let len = shape.len();

        let mut program = Program::new(optimiser.batch);
        let weights = program.buffer(BufferContents::Reals(model.weights.clone()));
        let gradients = program.zeros(weights.len);
        let objective = model.experiment.objective;
        let variance = model.experiment.sampler.variance;
        let rows = time_rows(objective.output, &schedule, |t| objective.output_weight(&schedule, t, variance));
        let examples = Examples::new(&mut program, shape, rows);
        let time_table = program.buffer(time_table(schedule.timesteps(), model.experiment.hide_time));
        let data_labels = data.labels.clone().map(|labels| program.buffer(BufferContents::Words(labels)));
        let labels = data_labels.map(|_| program.integers());
        let loss = program.zeros(2);
        let terms = objective.learned_variance.then(|| program.batch(Term::LEN));

        let draw = Op::new(Kernel::DrawBatch).reads("data_labels", data_labels).writes("labels", labels);
        program.push(draw.writes("picks", examples.picks).writes("times", examples.times));
        examples.record_noising(&mut program, data);

        let g = &mut Graph::new(&mut program, parameters, weights, Some(gradients));
        let given = Conditions { time_table, times: Some(examples.times), labels };
        let (outputs, backward) = network.forward(g, Tensor { view: examples.noisy, shape }, given);
        let output = outputs.output.view;
        let d_output =
            g.emit_as("d_output", examples.scoring(Kernel::Loss { len }, output).writes("total", loss), shape);
        let d_logits = outputs.logits.zip(terms).map(|(logits, terms)| {
            g.emit_as("d_logits", examples.bound_terms(output, Some(logits.view), terms), shape)
        });
        backward(g, Outputs { output: d_output, logits: d_logits });

        let state = model.optimiser.clone().unwrap_or_else(|| OptimiserState::fresh(weights.len));
        let optimiser = optimiser.record(&mut program, parameters, [weights, gradients, loss], &model.average, &state);
        let fixed = Uniforms {
            seed: model.experiment.seed,
            timesteps: schedule.timesteps() as u32,
            data_count: data.count() as u32,
            no_class: model.data.classes.len() as u32,
            // A thousand times the error of predicting zero, with room for the data's outliers.
            error_limit: 1e3 + 4.0 * data.reach().powi(2),
            // The whole bound, which is T such terms, counts a thousandth as much as the loss.
            variance_weight: schedule.timesteps() as f32 / 1000.0,
            ..Uniforms::default()
        };
        Ok(Self {
            program,
            views: TrainingViews { weights, gradients, optimiser, examples, output, loss, terms },
            fixed,
        })
    }

    /// The number of ops that come before the optimiser's.
    pub fn gradient_ops(&self) -> usize {
        self.program.ops.iter().take_while(|op| !matches!(op.kernel, Kernel::SumSquares { .. })).count()
    }

    pub fn fused(self) -> Self {
        Self { program: self.program.fused(&[self.views.output]), ..self }
    }

    /// The uniforms of the step that comes `ahead` steps after the model's next.
    pub fn uniforms(&self, model: &Model, ahead: u32) -> Uniforms {
        let done = model.step() + ahead;
        let updates = model.optimiser.as_ref().map_or(0, |state| state.updates) + ahead;
        model.experiment.optimiser.uniforms(done + 1, updates + 1, Uniforms { counter: done, ..self.fixed })
    }
}
