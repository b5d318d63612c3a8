//! x̂₀ along the reverse chain: Figure 6 of Ho et al.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::figure_chains::{FigureChains, FigureSize, each_frame};
use crate::diffusion::{Level, strided_times};
use crate::error::Result;
use crate::lab::model::abilities::Task;

/// Before that of the finished samples.
const COLUMNS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progression {
    pub size: FigureSize,
    pub samples: usize,
    /// From the noisiest to the data's.
    pub levels: Vec<Level>,
    /// Every sample's x̂₀ as seen from each level that the chain has passed. The last are the samples themselves.
    pub estimates: Vec<Vec<f32>>,
}

impl Measure for Progression {
    type Settings = FigureChains;

    const TASK: Task = Task { name: "progressive generation", needs: &[] };

    const PROGRESS_INTERVAL: f64 = 0.1;

    async fn measure(
        chains: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let size = FigureSize::of(chains.size, context);
        let samples = size.chains([1, 5], context);
        let request = chains.request(context, 0..samples, chains.sampler.plan(context.chain.schedule));
        let visits = request.plan.visits();
        let states = Vec::from_iter((0..visits.len()).filter(|&index| !visits[index].predicted));
        let steps = states.len() - 1;
        let shown = Vec::from_iter(strided_times(steps, steps.min(COLUMNS)).into_iter().rev().map(|step| states[step]));
        let levels = shown.iter().map(|&index| visits[index].level).collect();
        let mut found = Self { size, samples, levels, estimates: Vec::new() };
        progress(&found);
        each_frame(context, &request, |index, frame| {
            // A frame holds the x̂₀ of the transition that led to it.
            if index > 0 && shown.contains(&(index - 1)) {
                found.estimates.push(frame.estimate);
            }
            if index + 1 == visits.len() {
                found.estimates.push(frame.x);
            }
            progress(&found);
        })
        .await?;
        Ok(found)
    }
}
