//! Samples that share one xₜ, for several t: Figure 7 of Ho et al.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::figure_chains::{FigureChains, FigureSize, Outcomes, each_frame, run_to_end};
use crate::diffusion::Level;
use crate::error::Result;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::{ChainRequest, Start};

const MOST_SAMPLES: usize = 9;

/// The states are those of one chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branches {
    pub size: FigureSize,
    /// In each branch.
    pub samples: usize,
    /// From the noisiest on.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub level: Level,
    /// Empty until the chain has come so far.
    pub x: Vec<f32>,
    pub outcomes: Outcomes,
}

impl Measure for Branches {
    /// With a sampler that adds no noise, a branch's samples are all the same.
    type Settings = FigureChains;

    const TASK: Task = Task { name: "drawing several samples from one xₜ", needs: &[Need::IndependentNoise] };

    const PROGRESS_INTERVAL: f64 = 0.25;

    async fn measure(
        chains: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let schedule = context.chain.schedule;
        let sampler = &chains.sampler;
        let size = FigureSize::of(chains.size, context);
        // The percentage of the sampler's steps that come before each branch.
        let percentages: &[usize] = if size == FigureSize::Small { &[25, 50, 75] } else { &[0, 25, 50, 75, 90] };
        let samples = size.chains([2, MOST_SAMPLES], context);
        let levels = sampler.spacing.levels(schedule, sampler.steps, sampler.shift);
        let mut steps = Vec::from_iter(percentages.iter().map(|percentage| percentage * (levels.len() - 1) / 100));
        steps.dedup();
        let branch = |&step: &usize| Branch { level: levels[step], x: Vec::new(), outcomes: Outcomes::default() };
        let mut found = Self { size, samples, branches: steps.iter().map(branch).collect() };
        progress(&found);

        // A plan has at least one step.
        let trunk = chains.request(
            context,
            0..1,
            sampler.plan_through(schedule, None, &levels[..=steps[steps.len() - 1].max(1)]),
        );
        let visits = trunk.plan.visits();
        each_frame(context, &trunk, |index, frame| {
            let is_here = |branch: &&mut Branch| branch.level == frame.level && branch.x.is_empty();
            if let Some(branch) = found.branches.iter_mut().find(is_here).filter(|_| !visits[index].predicted) {
                branch.x = frame.x;
            }
            progress(&found);
        })
        .await?;

        // The shortest come first.
        for (row, &step) in steps.iter().enumerate().rev() {
            let first = 1 + step * MOST_SAMPLES;
            let request = ChainRequest {
                start: Start::Given { x: found.branches[row].x.repeat(samples), estimate: Vec::new() },
                labels: trunk.labels.repeat(samples),
                ..chains.request(context, first..first + samples, sampler.plan_through(schedule, None, &levels[step..]))
            };
            run_to_end(context, &request, |outcomes| {
                found.branches[row].outcomes = outcomes;
                progress(&found);
            })
            .await?;
        }
        Ok(found)
    }
}
