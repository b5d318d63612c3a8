//! The hand-written backward pass, on the real executor, against finite differences of the loss in f64.

use rand::RngExt as _;
use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::gradient::{gradient, set_to_train};
use crate::compute::cpu::{CpuProgram, Reference};
use crate::compute::random::{Purpose, Stream};
use crate::compute::{Kernel, LoadedProgram as _, Term, Uniforms};
use crate::data::Items;
use crate::error::Result;
use crate::lab::device::{Device, Workload};
use crate::lab::model::abilities::{Need, Task};
use crate::lab::model::{Experiment, Model};
use crate::lab::training::program::TrainingProgram;
use crate::nn::Network;

/// Rounding in f32 leaves about 1e-6, and WGSL's sines up to 1e-3. A wrong formula leaves about 1.
pub const TOLERANCE: f64 = 5e-3;
const NUDGE: f64 = 1e-5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerCheck {
    pub name: String,
    /// For a few weights: the finite difference, then our gradient.
    pub pairs: Vec<[f64; 2]>,
    /// The largest difference, over the size of the layer's largest gradient.
    pub error: f64,
}

/// The loss in f64, as a function of one weight at a time.
struct ReferenceLoss {
    step: TrainingProgram,
    loaded: CpuProgram<Reference>,
    uniforms: Uniforms,
    /// The op that scores the output. The one after it scores any learned variance.
    scoring: usize,
    /// The output at the unchanged weights, which the variance's loss holds fixed.
    held: Vec<f64>,
}

impl ReferenceLoss {
    fn new(model: &Model, data: &Items) -> Result<Self> {
        let step = TrainingProgram::new(model, data)?;
        let mut loaded = CpuProgram::<Reference>::new(&step.program);
        let uniforms = step.uniforms(model, 0);
        let scoring = step.program.ops.iter().take_while(|op| !matches!(op.kernel, Kernel::Loss { .. })).count();
        loaded.set_uniforms(uniforms);
        loaded.run(0..scoring);
        Ok(Self { held: loaded.values(step.views.output).to_vec(), step, loaded, uniforms, scoring })
    }

    /// Runs the ops from `first` on; those before it must be up to date.
    fn value(&mut self, first: usize) -> f64 {
        let views = self.step.views;
        let loaded = &mut self.loaded;
        loaded.run(first..self.scoring + 1);
        let Some(terms) = views.loss.terms else { return loaded.values(views.loss.total)[0] };
        loaded.values(views.output).copy_from_slice(&self.held);
        loaded.run(self.scoring + 1..self.scoring + 2);
        let nats: f64 = loaded.values(terms).chunks(Term::LEN).map(|term| term[Term::NATS] + term[Term::PENALTY]).sum();
        loaded.values(views.loss.total)[0]
            + f64::from(self.uniforms.training.variance_weight) * nats / self.step.program.items as f64
    }

    /// The first op that reads the weight at `position`.
    fn reader(&self, position: usize) -> usize {
        let reads = |view: &crate::compute::BufferView| {
            view.buffer == self.step.views.weights.buffer && view.range().contains(&position)
        };
        self.step.program.ops.iter().take_while(|op| !op.reads.iter().any(|(_, view)| reads(view))).count()
    }

    fn slope(&mut self, position: usize) -> f64 {
        let first = self.reader(position);
        let weights = self.step.views.weights;
        let start = self.loaded.values(weights)[position];
        let [up, down] = [NUDGE, -NUDGE].map(|nudge| {
            self.loaded.values(weights)[position] = start + nudge;
            self.value(first)
        });
        self.loaded.values(weights)[position] = start;
        (up - down) / (2.0 * NUDGE)
    }
}

/// Checks each layer on the batch of the model's next step. Layers that are still all zero get
/// random weights first, since they would hide the gradients behind them.
pub async fn check(device: &Device, model: &Model, data: &Items, mut report: impl FnMut(LayerCheck)) -> Result<()> {
    let parameters = Network::new(&model.architecture()).parameters;
    let mut weights = model.weights.to_vec();
    let scrambled = parameters.scrambled(model.experiment.seed);
    for (id, _) in
        parameters.iter().filter(|&(id, _)| parameters.values(id, &model.weights).iter().all(|&value| value == 0.0))
    {
        parameters.positions(id).into_iter().for_each(|position| weights[position] = scrambled[position]);
    }
    let model = Model { weights: weights.into(), ..model.clone() };
    let ours = gradient(device, &model, data).await?;
    let mut loss = ReferenceLoss::new(&model, data)?;

    // From the last layer back, so that a nudge never disturbs the ops before the next one.
    let mut layers = parameters.layers().to_vec();
    layers.sort_by_key(|(_, ids)| std::cmp::Reverse(loss.reader(parameters.positions(ids[0])[0])));
    let mut random = Stream::new(model.experiment.seed, Purpose::Weights, u32::MAX).in_order();
    for (name, ids) in layers {
        let [weight, bias] = [ids[0], ids[ids.len() - 1]].map(|id| parameters.positions(id));
        let largest = weight.iter().copied().max_by(|&a, &b| ours[a].abs().total_cmp(&ours[b].abs()));
        let chosen = [&weight, &weight, &bias].map(|among| among[random.random_range(0..among.len())]);
        let mut pairs = Vec::new();
        for position in largest.into_iter().chain(chosen) {
            pairs.push([loss.slope(position), ours[position].into()]);
            device.host.yield_now().await;
        }
        let size = pairs.iter().flatten().fold(f64::MIN_POSITIVE, |size, value| size.max(value.abs()));
        let error =
            pairs.iter().map(|[theirs, ours]| (theirs - ours).abs() / size).max_by(f64::total_cmp).unwrap_or(0.0);
        report(LayerCheck { name, pairs, error });
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GradientCheck(pub Vec<LayerCheck>);

impl Measure for GradientCheck {
    /// Whose loss it is.
    type Settings = Box<Experiment>;

    const TASK: Task = Task { name: "the check of the gradient", needs: &[Need::Data, Need::SmallNetwork] };

    async fn measure(
        experiment: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let batch = Workload::of(context.data.info.shape).gradient_check_batch;
        let (model, items) = set_to_train(context, experiment, batch)?;
        let mut layers = Self(Vec::new());
        let keep = |layer| {
            layers.0.push(layer);
            progress(&layers);
        };
        check(context.device, &model, &items, keep).await?;
        Ok(layers)
    }
}
