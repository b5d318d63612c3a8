//! The variational bound, term by term.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::error::Result;
use crate::lab::model::abilities::Task;
use crate::lab::training::scores::{Batching, score};

pub use crate::lab::training::scores::Scores;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundSettings {
    /// How many items.
    pub count: usize,
    /// From the largest down. The terms sum to the bound only if these are all of them.
    pub times: Vec<usize>,
}

impl Measure for Scores {
    type Settings = BoundSettings;

    const TASK: Task = Task::BOUND;

    const PROGRESS_INTERVAL: f64 = 0.25;

    async fn measure(
        settings: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let items = context.unseen().spread(settings.count);
        score(context.subject(), context.chain.data, &items, &settings.times, Batching::ItemByItem, progress).await
    }
}
