//! Did it memorise? Samples' distances to the training set, beside those of unseen real items.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::cpu::squared_distance;
use crate::data::{Dataset, Items};
use crate::error::Result;
use crate::lab::device::{Host, Workload};
use crate::lab::model::abilities::{Need, Task};

const NEIGHBOURS: usize = 3;
/// Values compared before messages and other jobs get a turn.
const SLICE: usize = 4 << 20;

/// A training item, and the root mean square of its difference from some other item.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub index: usize,
    pub distance: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neighbours {
    /// Each sample's nearest training items, nearest first.
    pub samples: Vec<Vec<Match>>,
    /// Those items' values, in the same order.
    pub values: Vec<Vec<f32>>,
    /// The distance from held-out items to their nearest training item.
    pub held_out: Vec<f32>,
}

impl Measure for Neighbours {
    /// The samples, which the denoiser has made.
    type Settings = Vec<f32>;

    const TASK: Task = Task { name: "the search for neighbours", needs: &[Need::Data] };

    async fn measure(samples: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        Ok(Self::find(context.device.host.as_ref(), context.data, samples).await)
    }
}

impl Neighbours {
    pub async fn find(host: &dyn Host, data: &Dataset, samples: &[f32]) -> Self {
        let held_out = data.held_out.balanced(Workload::of(data.info.shape).neighbour_baseline);
        let held_out = nearest(host, &data.training, &held_out.values(0..held_out.count())).await;
        let samples = nearest(host, &data.training, samples).await;
        let values = samples
            .iter()
            .map(|matches| matches.iter().flat_map(|found| data.training.item(found.index)).collect())
            .collect();
        Self { samples, values, held_out: held_out.iter().map(|matches| matches[0].distance).collect() }
    }
}

async fn nearest(host: &dyn Host, training: &Items, queries: &[f32]) -> Vec<Vec<Match>> {
    let len = training.shape.len();
    let mut best = vec![Vec::<Match>::new(); queries.len() / len];
    let block = (SLICE / queries.len().max(1)).max(1);
    for first in (0..training.count()).step_by(block) {
        let candidates = training.values(first..training.count().min(first + block));
        for (query, best) in queries.chunks_exact(len).zip(&mut best) {
            for (index, candidate) in (first..).zip(candidates.chunks_exact(len)) {
                let distance = (squared_distance(query, candidate) / len as f32).sqrt();
                if best.len() < NEIGHBOURS || distance < best[NEIGHBOURS - 1].distance {
                    best.insert(best.partition_point(|known| known.distance <= distance), Match { index, distance });
                    best.truncate(NEIGHBOURS);
                }
            }
        }
        host.yield_now().await;
    }
    best
}
