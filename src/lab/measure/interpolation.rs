//! Two images, noised to one t, mixed there and taken back: Figure 8 of Ho et al.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::figure_chains::{FigureChains, FigureSize, Outcomes, run_to_end};
use crate::compute::random::{Purpose, Stream};
use crate::error::Result;
use crate::lab::model::abilities::Task;
use crate::lab::sampling::Start;
use crate::lab::sampling::inspection::combine;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InterpolationRequest {
    /// Without them, the model draws two samples.
    pub sources: Option<[Vec<f32>; 2]>,
    /// From 1 to T.
    pub t: usize,
    pub chains: Box<FigureChains>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interpolation {
    pub size: FigureSize,
    pub sources: [Outcomes; 2],
    pub mixtures: Vec<Mixture>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mixture {
    /// The second image's share, λ.
    pub share: f64,
    /// (1 − λ) xₜ + λ x′ₜ. Empty until both sources are there.
    pub x: Vec<f32>,
    pub outcome: Outcomes,
}

impl Measure for Interpolation {
    type Settings = InterpolationRequest;

    const TASK: Task = Task::NOISING;

    const PROGRESS_INTERVAL: f64 = 0.25;

    async fn measure(
        InterpolationRequest { sources, t, chains }: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let schedule = context.chain.schedule;
        let size = FigureSize::of(chains.size, context);
        let gaps = if size == FigureSize::Small { 2 } else { 8 };
        let shares = (0..=gaps).map(|gap| f64::from(gap) / f64::from(gaps));
        let mixtures = shares.map(|share| Mixture { share, x: Vec::new(), outcome: Outcomes::default() }).collect();
        let mut found = Self { size, sources: Default::default(), mixtures };
        if let Some(sources) = sources {
            found.sources = sources.clone().map(|values| Outcomes { values, are_final: true });
        } else {
            for end in 0..2 {
                // Item 0's noise is kept for the way back.
                let request = chains.request(context, end + 1..end + 2, chains.sampler.plan(schedule));
                run_to_end(context, &request, |outcome| {
                    found.sources[end] = outcome;
                    progress(&found);
                })
                .await?;
            }
        }

        let level = schedule.level(*t);
        let mut random = Stream::new(chains.seed(context), Purpose::Forward, 0).in_order();
        let [first, second] = found.sources.each_ref().map(|Outcomes { values: clean, .. }| {
            let noise = Vec::from_iter((0..clean.len() / 2).flat_map(|_| random.normal_pair().map(|z| z as f32)));
            combine(&[(level.signal(), clean), (level.noise(), &noise)])
        });
        for mixture in &mut found.mixtures {
            mixture.x = combine(&[(1.0 - mixture.share, &first), (mixture.share, &second)]);
        }
        progress(&found);

        // Each goes back as item 0, so that all meet the same z and differ by λ alone.
        let mut request = chains.request(context, 0..1, chains.sampler.plan_from(schedule, None, level));
        for column in 0..found.mixtures.len() {
            request.start = Start::Given { x: found.mixtures[column].x.clone(), estimate: Vec::new() };
            run_to_end(context, &request, |outcome| {
                found.mixtures[column].outcome = outcome;
                progress(&found);
            })
            .await?;
        }
        Ok(found)
    }
}
