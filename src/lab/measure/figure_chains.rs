//! What the figures of Ho et al. share: their size, and how their chains are run.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::context::MeasureContext;
use crate::compute::Executor;
use crate::data::Classes;
use crate::diffusion::{Plan, Sampler};
use crate::error::Result;
use crate::lab::model::Frozen;
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::sampling::{ChainRequest, Frame, run_chain};

/// A full figure takes about a thousand calls of the network. With a costlier call than these, that is minutes.
const MOST_FLOP_ON_CPU: f64 = 5e8;
const MOST_FLOP_ON_GPU: f64 = 2e10;

/// How many images a figure has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FigureSize {
    Small,
    Full,
}

impl FigureSize {
    /// The one that was chosen, or else the one that suits the network's cost and the device.
    pub(super) fn of(chosen: Option<Self>, context: MeasureContext) -> Self {
        chosen.unwrap_or_else(|| {
            let MeasureContext { device, denoiser, chain, .. } = context;
            let x = vec![0.0; chain.data.shape.len()];
            let labels = chain.data.labels(0..1, Classes::InTurn);
            let plan = Plan::one_call(chain.schedule.noisiest());
            let request = ChainRequest::from_states(denoiser.clone(), chain.data, x, labels, plan);
            Self::suiting(ChainProgram::new(&request, chain).program.flop(), &device.executor)
        })
    }

    /// How many chains run side by side. A full figure has fewer than `full` if the network has no room for them.
    pub(super) fn chains(self, [small, full]: [usize; 2], context: MeasureContext) -> usize {
        let room = context.denoiser.frozen().map_or(full, |frozen| frozen.architecture.most_at_once());
        if self == Self::Small { small } else { room.clamp(small, full) }
    }

    /// `flop` is that of one call on one image.
    pub fn suiting(flop: f64, executor: &Executor) -> Self {
        let most = if matches!(executor, Executor::Cpu) { MOST_FLOP_ON_CPU } else { MOST_FLOP_ON_GPU };
        if flop > most { Self::Small } else { Self::Full }
    }
}

/// How a figure's chains are sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FigureChains {
    pub sampler: Sampler,
    pub classes: Classes,
    /// The weights that autoguidance leads away from.
    pub guide: Option<Arc<Frozen>>,
    /// How many times new noise has been asked for.
    pub draws: u32,
    pub size: Option<FigureSize>,
}

impl FigureChains {
    /// A chain from noise. An item's number decides its noise, as on the stage.
    pub(super) fn request(&self, context: MeasureContext, items: Range<usize>, plan: Plan) -> ChainRequest {
        let request =
            ChainRequest::new(context.denoiser.clone(), context.chain.data, &self.sampler, plan, items, self.classes);
        ChainRequest { seed: self.seed(context), ..request.guided_from(self.guide.clone(), &self.sampler) }
    }

    pub(super) fn seed(&self, context: MeasureContext) -> u32 {
        context.seed.wrapping_add(self.draws)
    }
}

/// Where some chains end, or while they run their x̂₀.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcomes {
    /// Empty before the first step.
    pub values: Vec<f32>,
    pub are_final: bool,
}

/// Delivers every frame with its index.
pub(super) async fn each_frame(
    context: MeasureContext<'_>,
    request: &ChainRequest,
    mut deliver: impl FnMut(usize, Frame),
) -> Result<()> {
    let mut index = 0;
    let count_and_deliver = |frame| {
        deliver(index, frame);
        index += 1;
    };
    run_chain(context.device, request, context.chain, |_| true, count_and_deliver).await
}

/// Reports after each step.
pub(super) async fn run_to_end(
    context: MeasureContext<'_>,
    request: &ChainRequest,
    mut report: impl FnMut(Outcomes),
) -> Result<()> {
    each_frame(context, request, |index, frame| {
        let are_final = index == request.plan.transitions.len();
        if index > 0 {
            report(Outcomes { values: if are_final { frame.x } else { frame.estimate }, are_final });
        }
    })
    .await
}
