//! The last step of the chain, from a Gaussian onto one item.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::likelihood::step_forward;
use crate::compute::Shape;
use crate::diffusion::bound::Decoder;
use crate::error::Result;
use crate::lab::model::abilities::Task;
use crate::lab::training::scorer::{ModelSteps, ScoredRow, Scorer};

/// The last step's Gaussian for each of an item's values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decoding {
    pub shape: Shape,
    pub decoder: Decoder,
    pub clean: Vec<f32>,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Measure for Decoding {
    /// The item's number.
    type Settings = usize;

    const TASK: Task = Task::BOUND;

    async fn measure(item: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let subject = context.subject();
        let item = &context.unseen_from(*item, 1);
        let clean = item.item(0);
        let mut x: Vec<f64> = clean.iter().map(|&value| value.into()).collect();
        step_forward(subject.schedule, subject.seed, 0, 1, &mut x);
        let ModelSteps { means, variances, .. } =
            Scorer::new(subject, item, 1)?.step_from(&[ScoredRow { item: 0, t: 1 }], &x).await?;
        Ok(Self { shape: item.shape, decoder: item.decoder(), clean, means, variances })
    }
}

impl Decoding {
    /// The log of the mass of this pixel level, or of the density of this coordinate, for value number `at`.
    pub fn log_probability(&self, at: usize, value: f64) -> f64 {
        self.decoder.log_probability(value, self.means[at], self.variances[at])
    }
}
