use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::parameters::Parameters;
use super::{Architecture, muon};
use crate::compute::constants::ADAM_BETAS;
use crate::compute::{
    ALIGNMENT, BufferContents, BufferView, Kernel, MAX_BINDING_WORDS, Op, Operand, Program, TrainingUniforms, Verdict,
};
use crate::diffusion::TimeDraw;
use crate::error::{Result, check_range};

/// The device keeps the losses of this many steps.
pub const LOG_LEN: usize = 1024;

/// One op takes at most this many weights, so that what undoes their update and their average's can be bound together.
const WEIGHTS_IN_OP: usize = MAX_BINDING_WORDS / 2;

/// The start and the length of each op's part of `len` weights.
fn pieces(len: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
    (0..len).step_by(WEIGHTS_IN_OP).map(move |start| (start, WEIGHTS_IN_OP.min(len - start)))
}

/// The rule that turns gradients into steps.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum OptimiserKind {
    /// Adam for every parameter.
    Adam,
    /// Muon for the hidden matrices, and Adam for the rest.
    Muon,
}

/// How batches are drawn and the weights updated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Optimiser {
    /// The update rule.
    pub kind: OptimiserKind,
    /// The learning rate at its peak.
    pub rate: f64,
    /// The rate climbs linearly over this many steps.
    pub warm_up: u32,
    /// After this step the rate falls as 1/√step. 0 keeps it constant.
    pub decay_after: u32,
    /// The share of Muon's momentum that each step keeps. Adam has its own.
    #[serde(default = "Optimiser::first_momentum")]
    pub momentum: f64,
    /// A longer gradient is scaled down to this length.
    pub gradient_limit: f64,
    /// The weight average's decay, once it has warmed up.
    pub average_decay: f64,
    /// Examples in a step.
    pub batch: usize,
    /// How often each t is drawn.
    #[serde(default)]
    pub times: TimeDraw,
    /// The mean and the deviation of ln σ, for [`TimeDraw::LogNormal`].
    #[serde(default = "Optimiser::edm_log_sigma")]
    pub log_sigma: [f64; 2],
    /// Whether a batch's times are spread evenly over that distribution instead of drawn independently.
    pub stratified: bool,
    /// The share of labels that are hidden, so that the network also learns to do without.
    pub label_dropout: f64,
}

/// The optimiser's memory, laid out like the weights. Muon keeps its momentum in `first`.
#[derive(Clone, Debug, PartialEq)]
pub struct OptimiserState {
    pub first: Arc<[f32]>,
    pub second: Arc<[f32]>,
    /// The updates behind these moments: fewer than the model's steps if it was saved without them.
    pub updates: u32,
}

impl OptimiserState {
    pub fn fresh(len: usize) -> Self {
        let zeros: Arc<[f32]> = vec![0.0; len].into();
        Self { first: zeros.clone(), second: zeros, updates: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct OptimiserViews {
    pub average: BufferView,
    pub first: BufferView,
    pub second: BufferView,
    pub verdict: BufferView,
    /// The loss of step n is at n mod [`LOG_LEN`], counting from 0.
    pub log: BufferView,
}

impl Optimiser {
    /// That of every model which does not state its own.
    pub(crate) fn first_momentum() -> f64 {
        0.95
    }

    pub(crate) fn edm_log_sigma() -> [f64; 2] {
        [-1.2, 1.2]
    }

    pub(crate) fn validate(&self, architecture: &Architecture) -> Result<()> {
        check_range("batch, for this network within the device's limits,", self.batch, 1, architecture.max_batch())?;
        check_range("rate", self.rate, 1e-8, 100.0)?;
        check_range("momentum", self.momentum, 0.0, 0.999)?;
        check_range("log-sigma-mean", self.log_sigma[0], -10.0, 10.0)?;
        check_range("log-sigma-deviation", self.log_sigma[1], 0.05, 10.0)?;
        check_range("gradient-limit", self.gradient_limit, 1e-6, 1e9)?;
        check_range("average-decay", self.average_decay, 0.0, 0.99999)?;
        check_range("label-dropout", self.label_dropout, 0.0, 1.0)
    }

    /// The uniforms of the model's `step`th step, which is the `update`th of these moments. Both count from 1.
    pub(crate) fn uniforms(&self, step: u32, update: u32, others: TrainingUniforms) -> TrainingUniforms {
        let step = f64::from(step);
        let update = f64::from(update);
        let warmth = (update / f64::from(self.warm_up.max(1))).min(1.0);
        let decay = if self.decay_after == 0 { 1.0 } else { (f64::from(self.decay_after) / step).sqrt().min(1.0) };
        let [first_correction, second_correction] = ADAM_BETAS.map(|beta| (1.0 / (1.0 - beta.powf(update))) as f32);
        TrainingUniforms {
            rate: (self.rate * warmth * decay) as f32,
            first_correction,
            second_correction,
            // A short memory at first, so that the average soon forgets the random start.
            average_share: (1.0 - self.average_decay.min((1.0 + step) / (10.0 + step))) as f32,
            gradient_limit: self.gradient_limit as f32,
            momentum: self.momentum as f32,
            ..others
        }
    }

    /// Records everything from the gradient to the updated weights and their average.
    pub(crate) fn record(
        &self,
        program: &mut Program,
        parameters: &Parameters,
        [weights, gradient, loss]: [BufferView; 3],
        average: &Arc<[f32]>,
        state: &OptimiserState,
    ) -> OptimiserViews {
        let BufferContents::Reals(first_weights) = program.buffers[weights.buffer].clone() else {
            unreachable!("weights are given")
        };
        let views = OptimiserViews {
            average: program.buffer(BufferContents::Reals(average.clone())),
            first: program.buffer(BufferContents::Reals(state.first.clone())),
            second: program.buffer(BufferContents::Reals(state.second.clone())),
            verdict: program.zeros(Verdict::LEN),
            log: program.zeros(LOG_LEN),
        };
        let squares = program.zeros((pieces(weights.len).len() - 1) * ALIGNMENT + 2);
        for (number, (start, len)) in pieces(weights.len).enumerate() {
            let op = Op::new(Kernel::SumSquares { len }).reads(Operand::X, gradient.slice(start, len));
            program.push(op.writes(Operand::Total, squares.slice(number * ALIGNMENT, 2)));
        }
        program.push(
            Op::new(Kernel::Supervise)
                .reads(Operand::Loss, loss)
                .reads(Operand::GradientSquares, squares)
                .writes(Operand::Verdict, views.verdict)
                .writes(Operand::Log, views.log),
        );
        let direction = (self.kind == OptimiserKind::Muon).then(|| {
            let momentum = program.zeros(parameters.hidden_len());
            for (start, len) in pieces(momentum.len) {
                let op = Op::new(Kernel::Momentum { len })
                    .reads(Operand::Gradient, gradient.slice(start, len))
                    .reads(Operand::Verdict, views.verdict)
                    .writes(Operand::First, views.first.slice(start, len));
                program.push(op.writes(Operand::Y, momentum.slice(start, len)));
            }
            muon::record(program, parameters, momentum)
        });
        for (start, len) in pieces(weights.len) {
            let undone = first_weights[start..][..len].iter().chain(&average[start..][..len]);
            let undo = program.buffer(BufferContents::Reals(undone.copied().collect()));
            let direction =
                direction.filter(|all| start < all.len).map(|all| all.slice(start, len.min(all.len - start)));
            let update = Op::new(Kernel::Update { len, orthogonal: direction.map_or(0, |view| view.len) })
                .reads(Operand::Gradient, gradient.slice(start, len))
                .reads(Operand::Verdict, views.verdict)
                .reads(Operand::Direction, direction)
                .writes(Operand::Weights, weights.slice(start, len))
                .writes(Operand::Average, views.average.slice(start, len))
                .writes(Operand::First, views.first.slice(start, len))
                .writes(Operand::Second, views.second.slice(start, len))
                .writes(Operand::Undo, undo);
            program.push(update);
        }
        views
    }
}
