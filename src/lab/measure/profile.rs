//! The loss at a spread of times, on training and held-out data.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::error::Result;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::Denoiser;
use crate::lab::training::scores::{Batching, Scores, score};

/// The loss is measured at about this many times.
const TIMES: usize = 24;

/// One denoiser's scores. A set that is yet to be measured, or does not exist, has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub training: Option<Scores>,
    pub held_out: Option<Scores>,
}

impl Profile {
    /// On held-out data, or on the training data if none is held out.
    pub fn unseen(&self) -> Option<&Scores> {
        self.held_out.as_ref().or(self.training.as_ref())
    }
}

impl Measure for Profile {
    type Settings = ();

    const TASK: Task = Task { name: "the loss at each t", needs: &[Need::IndependentNoise, Need::Items] };

    const PROGRESS_INTERVAL: f64 = 0.25;

    async fn measure(_: &Self::Settings, context: MeasureContext<'_>, progress: &mut dyn FnMut(&Self)) -> Result<Self> {
        let subject = context.subject();
        let data = context.data;
        let last = subject.schedule.timesteps();
        let images = data.info.shape.is_image();
        // Closer where the loss changes fastest.
        let mut times: Vec<usize> = (0..=TIMES).rev().map(|i| 1 + (last - 1) * i * i / TIMES.pow(2)).collect();
        times.dedup();
        // The exact denoiser visits all the data for each draw, so a large set gets fewer.
        let draws = if images { 8 } else { (4_000_000 / data.info.count).clamp(16, 480) };
        // On other noise than the floor's, a good network would lie below it half the time.
        let batching = if images { Batching::ItemByItem } else { Batching::TimeByTime };
        // The floor bounds only the training loss.
        let is_floor = !images && *subject.denoiser == Denoiser::Exact;

        let mut profile = Self::default();
        for (held_out, items) in [(true, &data.held_out), (false, &data.training)] {
            if items.count() == 0 || (held_out && is_floor) {
                continue;
            }
            let items = items.spread(draws);
            let items = items.select((0..draws).map(|draw| draw % items.count()));
            let keep = |scores: &Scores| {
                *(if held_out { &mut profile.held_out } else { &mut profile.training }) = Some(scores.clone());
                progress(&profile);
            };
            score(subject, &data.info, &items, &times, batching, keep).await?;
        }
        Ok(profile)
    }
}
