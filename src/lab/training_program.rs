//! One training step, from the choice of a batch to the weight average, as one program.

use super::Model;
use crate::compute::{Contents, Kernel, Knobs, Op, Program, Shape, Term, TimeRow, View};
use crate::data::Items;
use crate::diffusion::{Output, Schedule};
use crate::error::Result;
use crate::nn::{Conditions, Graph, Network, OptimiserState, OptimiserViews, Outputs, Tensor, time_table};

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
    pub examples: Examples,
    pub output: View,
    pub loss: View,
    /// The bound's terms, which train a learned variance.
    pub terms: Option<View>,
}

/// The table of [`TimeRow`]s, with `weight` on the output's squared error.
pub fn time_rows(output: Output, schedule: &Schedule, weight: impl Fn(usize) -> f64) -> Contents {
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
    Contents::Reals(bytemuck::cast_slice(&rows).into())
}

/// The buffers of a batch of training examples.
#[derive(Clone, Copy)]
pub struct Examples {
    shape: Shape,
    rows: View,
    pub picks: View,
    pub times: View,
    pub clean: View,
    pub noise: View,
    pub noisy: View,
}

impl Examples {
    pub fn new(program: &mut Program, shape: Shape, rows: Contents) -> Self {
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

    fn scoring(&self, kernel: Kernel, output: View) -> Op {
        Op::new(kernel)
            .reads("output", output)
            .reads("clean", self.clean)
            .reads("noise", self.noise)
            .reads("times", self.times)
            .reads("rows", self.rows)
    }

    pub fn bound_terms(&self, output: View, logits: Option<View>, terms: View) -> Op {
        let kernel = Kernel::BoundTerms { len: self.shape.len(), pixels: self.shape.is_image() };
        self.scoring(kernel, output).reads("logits", logits).writes("terms", terms)
    }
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
        let (objective, variance) = (model.experiment.objective, model.experiment.sampler.variance);
        let rows = time_rows(objective.output, &schedule, |t| objective.output_weight(&schedule, t, variance));
        let examples = Examples::new(&mut program, shape, rows);
        let time_table = program.buffer(time_table(schedule.timesteps(), model.experiment.hide_time));
        let data_labels = data.labels.clone().map(|labels| program.buffer(Contents::Words(labels)));
        let (labels, loss) = (data_labels.map(|_| program.integers()), program.zeros(2));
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
        let fixed = Knobs {
            seed: model.experiment.seed,
            timesteps: schedule.timesteps() as u32,
            data_count: data.count() as u32,
            no_class: model.data.classes.len() as u32,
            // A thousand times the error of predicting zero, with room for the data's outliers.
            error_limit: 1e3 + 4.0 * data.reach().powi(2),
            // The whole bound, which is T such terms, counts a thousandth as much as the loss.
            variance_weight: schedule.timesteps() as f32 / 1000.0,
            ..Knobs::default()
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

    /// The knobs of the step that comes `ahead` steps after the model's next.
    pub fn knobs(&self, model: &Model, ahead: u32) -> Knobs {
        let (done, updates) = (model.step() + ahead, model.optimiser.as_ref().map_or(0, |state| state.updates) + ahead);
        model.experiment.optimiser.knobs(done + 1, updates + 1, Knobs { counter: done, ..self.fixed })
    }
}
