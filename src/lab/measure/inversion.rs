//! The ODE run from data to noise and back, and a walk between two items through their noise.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::{Measure, MeasureContext};
use super::eval_flag::{EvalFlag, Flag, Takes};
use crate::data::{Classes, Items};
use crate::diffusion::{Level, Sampler, SamplerKind, ode};
use crate::error::Result;
use crate::lab::device::Device;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::inspection::{combine, root_mean_square_gap};
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, last_frame};

/// With its two ends.
pub const WALK_STOPS: usize = 9;

/// With no class given, or with each item's own to a model that was always told the class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inversion {
    pub originals: Vec<f32>,
    pub noises: Vec<f32>,
    pub returned: Vec<f32>,
    /// What the noises on an arc from the first item's to the last's become.
    pub walk: Vec<f32>,
}

/// A straight line between two noises would pass through noise that is too faint, so this keeps their length.
fn on_arc(from: &[f32], to: &[f32], share: f64) -> Vec<f32> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
    let cosine = dot(from, to) / (dot(from, from) * dot(to, to)).sqrt().max(f64::MIN_POSITIVE);
    let angle = cosine.clamp(-0.999, 0.999_999).acos();
    combine(&[(((1.0 - share) * angle).sin() / angle.sin(), from), ((share * angle).sin() / angle.sin(), to)])
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InvertedItems {
    /// This many, spread over the classes.
    Spread(usize),
    /// As many as the screen shows, from this one on.
    From(usize),
}

impl Measure for Inversion {
    type Settings = InvertedItems;

    const TASK: Task = Task { name: "inversion", needs: &[Need::Items] };

    const FLAG: Option<EvalFlag<Self::Settings, Self>> = Some(EvalFlag {
        flag: Flag {
            name: "invert",
            method: None,
            help: "Also take the items to noise and back by the ODE, and give how far they land from where they began",
            takes: Takes::Nothing,
        },
        settings: |options| InvertedItems::Spread(options.items),
        entries: |inversion| vec![("inversion_error", json!(inversion.error()))],
    });

    async fn measure(items: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let items = match *items {
            InvertedItems::Spread(count) => context.unseen().spread(count),
            InvertedItems::From(first) => context.unseen_from(first, context.workload().inverted_items),
        };
        let labels = match (context.abilities.check(Task::NO_CLASS), &items.labels) {
            (Err(_), Some(labels)) if !context.chain.data.classes.is_empty() => labels.to_vec(),
            _ => context.chain.data.labels(0..items.count(), Classes::None),
        };
        Self::of(context.device, context.denoiser, context.chain, &items, &labels).await
    }
}

impl Inversion {
    /// By Heun's method. Each stop of the walk has the label of its nearer end.
    async fn of(
        device: &Device,
        denoiser: &Denoiser,
        context: ChainContext<'_>,
        items: &Items,
        labels: &[u32],
    ) -> Result<Self> {
        let len = items.shape.len();
        let workload = denoiser.workload(items.shape);
        let steps = workload.inversion_steps;
        let rising = ode::rising_levels(context.schedule, steps);
        let falling = Vec::from_iter(rising.iter().rev().copied().chain([Level::DATA]));
        let stop_label = |index: usize| if 2 * index < WALK_STOPS { labels.first() } else { labels.last() };
        let labels = Vec::from_iter(labels.iter().chain((0..WALK_STOPS).filter_map(stop_label)).copied());
        let follow = async |x: &[f32], levels: &[Level]| -> Result<Vec<f32>> {
            let mut ends = Vec::new();
            for x in x.chunks(len * workload.sampling_batch) {
                let labels = labels.iter().skip(ends.len() / len).take(x.len() / len).copied().collect();
                let plan = Sampler::plain(SamplerKind::Heun, steps).plan_through(context.schedule, None, levels);
                let request = ChainRequest::from_states(denoiser.clone(), context.data, x.into(), labels, plan);
                ends.extend(last_frame(device, &request, context).await?);
            }
            Ok(ends)
        };
        let originals = items.values(0..items.count());
        let noises = follow(&combine(&[(rising[0].signal(), &originals)]), &rising).await?;
        let stop = |index: usize| {
            on_arc(&noises[..len], &noises[noises.len() - len..], index as f64 / (WALK_STOPS - 1) as f64)
        };
        let starts = Vec::from_iter(noises.iter().copied().chain((0..WALK_STOPS).flat_map(stop)));
        let mut returned = follow(&starts, &falling).await?;
        let walk = returned.split_off(originals.len());
        Ok(Self { originals, noises, returned, walk })
    }

    /// The root mean square, in the model's units.
    pub fn error(&self) -> f64 {
        root_mean_square_gap(&self.returned, &self.originals)
    }
}
