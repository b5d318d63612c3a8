//! Short chains from fixed noise, which show how training is going.

use std::sync::Arc;

use super::context::RunContext;
use super::lab::Lab;
use super::protocol::RunEvent;
use crate::data::Classes;
use crate::diffusion::{Sampler, SamplerKind};
use crate::error::{Error, Result};
use crate::lab::device::Workload;
use crate::lab::model::{Chosen, Experiment, Frozen, Setting};
use crate::lab::sampling::{ChainRequest, Denoiser};

/// Between milestones, training gets this many seconds for each second of previews.
const TRAINING_PER_PREVIEW: f64 = 20.0;
const LEAST_INTERVAL: f64 = 0.25;

/// Whether there is always a preview at this step, however slow the machine: 5, 10, 15, 25, 40, 60, 100, 150 and so on.
pub fn is_milestone(step: u32) -> bool {
    let decade = 10_u32.pow(step.max(10).ilog10() - 1);
    step.is_multiple_of(decade) && [0, 5, 10, 15, 25, 40, 60].contains(&(step / decade))
}

#[derive(Default)]
pub struct Previews {
    /// The seconds of training still to pass before the next.
    wait: f64,
    compiled: bool,
    classes: Classes,
}

impl Previews {
    pub fn count_training(&mut self, seconds: f64) {
        self.wait -= seconds;
    }

    pub fn set_classes(&mut self, classes: Classes) {
        self.classes = classes;
        self.wait = 0.0;
    }

    pub fn has_run(&self) -> bool {
        self.compiled
    }

    pub fn is_due(&self, step: u32) -> bool {
        self.wait <= 0.0 || is_milestone(step)
    }

    /// Runs one. A chain that diverges is a preview too, which says so.
    pub async fn run(
        &mut self,
        lab: &Lab,
        context: &RunContext,
        experiment: &Experiment,
        frozen: Frozen,
    ) -> Result<RunEvent> {
        let step = frozen.step;
        let sampler = preview_sampler(experiment, Workload::of(context.model.data.shape));
        let request = Box::new(request(context, experiment.seed, &sampler, frozen, self.classes));
        let every_frame = Vec::from_iter(0..=request.plan.transitions.len());
        let mut start = lab.now();
        let mut frames = Vec::new();
        let collect = |frame| {
            frames.push(frame);
            // The first step of the first preview waits for its kernels, which later ones will not.
            if !self.compiled && frames.len() == 2 {
                start = lab.now();
            }
        };
        let outcome = lab.chain(context, &request, &every_frame, collect).await;
        self.compiled = true;
        self.wait = (TRAINING_PER_PREVIEW * (lab.now() - start)).max(LEAST_INTERVAL);
        let failure = match outcome {
            Ok(()) => None,
            Err(Error::Diverged(cause)) => Some(cause),
            Err(error) => return Err(error),
        };
        Ok(RunEvent::Preview { step, request, sampler, frames, failure })
    }
}

/// The model's own, in few steps. Where those would be too long for it, another stands in, as it does for annealed
/// Langevin, which needs hundreds of calls.
fn preview_sampler(experiment: &Experiment, workload: &Workload) -> Sampler {
    let own = experiment.sampler;
    let steps = workload.preview_steps.min(experiment.schedule.most_steps());
    let chosen = match own.kind {
        SamplerKind::Langevin => vec![Setting::Sampler(SamplerKind::Ddpm), Setting::Steps(steps)],
        _ if own.steps > steps => vec![Setting::Steps(steps)],
        _ => return Sampler { langevin_steps: None, ..own },
    };
    experiment.sampler_with(&Chosen::from_iter(chosen)).unwrap_or(own)
}

fn request(context: &RunContext, seed: u32, sampler: &Sampler, frozen: Frozen, classes: Classes) -> ChainRequest {
    let data = &context.model.data;
    let workload = Workload::of_network(&frozen.architecture);
    let denoiser = Denoiser::Network(Arc::new(frozen));
    let plan = sampler.plan(&context.schedule());
    ChainRequest { seed, ..ChainRequest::new(denoiser, data, sampler, plan, 0..workload.preview_samples, classes) }
}
