//! The gradient of the loss on one batch.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::data::Items;
use crate::error::Result;
use crate::lab::device::{Device, Workload};
use crate::lab::model::abilities::{Need, Task};
use crate::lab::model::{Experiment, Model};
use crate::lab::training::program::TrainingProgram;

/// The training items that the batch is drawn from.
const ITEMS: usize = 256;

/// Laid out as the weights are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gradient(pub Vec<f32>);

impl Measure for Gradient {
    /// Whose loss it is.
    type Settings = Box<Experiment>;

    const TASK: Task = Task { name: "the gradient", needs: &[Need::Data, Need::SmallNetwork] };

    async fn measure(
        experiment: &Self::Settings,
        context: MeasureContext<'_>,
        _: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let batch = Workload::of(context.data.info.shape).gradient_batch;
        let (model, items) = set_to_train(context, experiment, batch)?;
        gradient(context.device, &model, &items).await.map(Self)
    }
}

/// The model with the weights to measure, set to train by `experiment` on batches of this size, and its items.
pub(super) fn set_to_train(context: MeasureContext, experiment: &Experiment, batch: usize) -> Result<(Model, Items)> {
    let (opened, frozen) = context.network()?;
    let mut experiment = experiment.clone();
    experiment.optimiser.batch = batch;
    let model = Model { experiment, weights: frozen.weights().clone(), ..opened.clone() };
    Ok((model, context.data.training.spread(ITEMS)))
}

/// The gradient of the model's loss on the batch of its next step.
pub(super) async fn gradient(device: &Device, model: &Model, data: &Items) -> Result<Vec<f32>> {
    let mut step = TrainingProgram::new(model, data)?.fused();
    let ops = step.gradient_ops();
    step.program.ops.truncate(ops);
    let (mut loaded, mut pacer) = device.load(&step.program)?;
    loaded.set_uniforms(step.uniforms(model, 0));
    pacer.run(loaded.as_mut()).await?;
    Ok(loaded.read(&[step.views.gradients]).await?.remove(0))
}
