//! How much samples look like real items. The bound cannot say: it is spent on detail too fine to see.

mod features;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::{Measure, MeasureContext};
use super::eval_flag::{EvalFlag, Flag, Takes};
use crate::data::{Classes, Dataset, Items};
use crate::diffusion::Sampler;
use crate::error::{Error, Result};
use crate::lab::device::Host;
use crate::lab::model::Frozen;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::{ChainRequest, last_frame};
use features::{Features, Space};

/// An item's neighbourhood reaches to its third nearest in its own set (Kynkäänniemi et al., 2019).
const NEIGHBOURS: usize = 3;
const MOST_REFERENCES: usize = 1000;
const MOST_LABELLED: usize = 2000;
/// The rows of distances that are found before messages and other jobs get a turn.
const ROWS_IN_TURN: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// From the samples to the reference items. Lower is better.
    pub distance: f64,
    /// The same for as many real items, where there are that many.
    pub floor: f64,
    /// The share of samples in some reference item's neighbourhood.
    pub precision: f64,
    /// The share of reference items in some sample's neighbourhood.
    pub recall: f64,
    /// The share of samples whose nearest training item has the class that was asked for.
    pub agreement: Option<f64>,
    pub count: usize,
    /// Whether the reference items were held out. If not, a model that copies its data scores well.
    pub held_out: bool,
}

/// The samples to draw and judge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QualityRequest {
    /// See [`ChainRequest::guide`].
    pub guide: Option<Arc<Frozen>>,
    pub sampler: Sampler,
    pub count: usize,
    pub classes: Classes,
}

impl Measure for Quality {
    type Settings = QualityRequest;

    const TASK: Task = Task { name: "the samples' quality", needs: &[Need::Data] };

    const FLAG: Option<EvalFlag<Self::Settings, Self>> = Some(EvalFlag {
        flag: Flag {
            name: "quality",
            method: None,
            help: "Also draw samples, by the flags of `sample`, and compare them with real items",
            takes: Takes::Samples,
        },
        settings: |options| QualityRequest {
            guide: options.guide.clone(),
            sampler: options.sampler,
            count: options.samples,
            classes: options.classes,
        },
        entries: |quality| vec![("quality", json!(quality))],
    });

    async fn measure(settings: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let MeasureContext { device, denoiser, chain, data, seed, .. } = context;
        let QualityRequest { sampler, count, classes, .. } = *settings;
        let plan = sampler.plan(chain.schedule);
        let batch = context.workload().sampling_batch;
        let mut samples = Vec::new();
        for first in (0..count).step_by(batch) {
            let items = first..count.min(first + batch);
            let request = ChainRequest {
                seed,
                ..ChainRequest::new(denoiser.clone(), &data.info, &sampler, plan.clone(), items, classes)
                    .guided_from(settings.guide.clone(), &sampler)
            };
            samples.extend(last_frame(device, &request, chain).await?);
        }
        let asked = if classes == Classes::None { Vec::new() } else { data.info.labels(0..count, classes) };
        Self::of(device.host.as_ref(), data, &samples, &asked).await
    }
}

/// Hands `visit` each item of `from`, with its distances to all of `to`.
async fn each_row(host: &dyn Host, from: &Features, to: &Features, mut visit: impl FnMut(usize, Vec<f32>)) {
    for index in 0..from.count() {
        visit(index, to.distances_from(from.item(index)));
        if index % ROWS_IN_TURN == 0 {
            host.yield_now().await;
        }
    }
}

fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    values.into_iter().map(f64::from).collect::<crate::diffusion::Mean>().value
}

/// How a set's items lie among themselves.
struct Spread {
    features: Features,
    radii: Vec<f32>,
    mean_distance: f64,
}

impl Spread {
    async fn of(host: &dyn Host, features: Features) -> Self {
        let mut radii = Vec::new();
        let mut means = Vec::new();
        let visit = |_, mut row: Vec<f32>| {
            means.push(mean(row.iter().copied()) as f32);
            // The nearest is the item itself.
            let rank = NEIGHBOURS.min(row.len() - 1);
            radii.push(*row.select_nth_unstable_by(rank, f32::total_cmp).1);
        };
        each_row(host, &features, &features, visit).await;
        Self { features, radii, mean_distance: mean(means) }
    }

    /// Its distance, precision and recall. For images the distance is the energy distance, as a share of the
    /// reference's own spread. That is blind to fine detail, so for points it is the mean gap to the nearest point of
    /// the other set, both ways.
    async fn against(&self, host: &dyn Host, reference: &Self, space: Space) -> [f64; 3] {
        let mut means = Vec::new();
        let mut gaps = Vec::new();
        let mut precise = Vec::new();
        let mut gaps_back = vec![f32::INFINITY; reference.features.count()];
        let mut recalled = vec![false; reference.features.count()];
        let visit = |sample: usize, row: Vec<f32>| {
            means.push(mean(row.iter().copied()) as f32);
            gaps.push(row.iter().copied().fold(f32::INFINITY, f32::min));
            precise.push(row.iter().zip(&reference.radii).any(|(distance, radius)| distance <= radius));
            for ((&distance, gap), recalled) in row.iter().zip(&mut gaps_back).zip(&mut recalled) {
                *gap = gap.min(distance);
                *recalled |= distance <= self.radii[sample];
            }
        };
        each_row(host, &self.features, &reference.features, visit).await;
        let energy = 2.0 * mean(means) - self.mean_distance - reference.mean_distance;
        let distance = match space {
            Space::Points(_) => (mean(gaps) + mean(gaps_back)) / 2.0,
            Space::Images(_) => energy / reference.mean_distance.max(1e-6),
        };
        let [precision, recall] = [precise, recalled].map(|hits| mean(hits.into_iter().map(f32::from)));
        [distance, precision, recall]
    }
}

/// The real items that samples are compared with.
pub struct Reference {
    space: Space,
    spread: Spread,
    training: Items,
    held_out: bool,
    /// The distance of as many real items as there are samples.
    pub floor: f64,
}

impl Reference {
    /// For sets of `count` samples.
    pub async fn of(host: &dyn Host, data: &Dataset, count: usize) -> Result<Self> {
        let held_out = data.held_out.count() > 0;
        let training = data.training.spread(MOST_LABELLED.max(count + MOST_REFERENCES)).without_outliers();
        // Without any held out, some of the training items stand in, and the floor is that of the others.
        let spared = if held_out { 0 } else { MOST_REFERENCES.min(training.count() / 2) };
        let reference = if held_out {
            data.held_out.spread(MOST_REFERENCES).without_outliers()
        } else {
            training.select(0..spared)
        };
        if reference.count() == 0 {
            return Err(Error::Data("quality needs at least two real items to compare with".into()));
        }
        let space = Space::of(&reference);
        let spread = Spread::of(host, space.features_of(&reference)).await;
        let real =
            Spread::of(host, space.features_of(&training.select(spared..training.count().min(spared + count)))).await;
        let [floor, ..] = real.against(host, &spread, space).await;
        Ok(Self { space, spread, training, held_out, floor })
    }

    pub async fn distance(&self, host: &dyn Host, samples: &[f32]) -> f64 {
        let samples = Spread::of(host, self.space.features(samples)).await;
        samples.against(host, &self.spread, self.space).await[0]
    }
}

impl Quality {
    /// `labels` holds the class that each sample was asked to be, or nothing.
    pub async fn of(host: &dyn Host, data: &Dataset, samples: &[f32], labels: &[u32]) -> Result<Self> {
        let count = samples.len() / data.info.shape.len();
        let Reference { space, spread, training, held_out, floor } = Reference::of(host, data, count).await?;
        let samples = Spread::of(host, space.features(samples)).await;
        let [distance, precision, recall] = samples.against(host, &spread, space).await;
        let labelled = training.select(0..training.count().min(MOST_LABELLED));
        let mut agreement = None;
        if let Some(known) = labelled.labels.as_ref().filter(|_| !labels.is_empty()) {
            let mut hits = Vec::new();
            let visit = |sample: usize, row: Vec<f32>| {
                let nearest = row.iter().zip(known.iter()).min_by(|a, b| a.0.total_cmp(b.0));
                hits.push(f32::from(nearest.is_some_and(|(_, &label)| label == labels[sample])));
            };
            each_row(host, &samples.features, &space.features_of(&labelled), visit).await;
            agreement = Some(mean(hits));
        }
        Ok(Self { distance, floor, precision, recall, agreement, count, held_out })
    }
}
