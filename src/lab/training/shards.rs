//! A batch cut into shards, so that threads which share no memory can each take some.
//!
//! The cut depends on the batch alone, and the shards' gradients are added up in one fixed tree. So the result is the
//! same, bit for bit, for any number of threads.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::program::TrainingProgram;
use crate::compute::{Executor, LoadedProgram};
use crate::data::{DataInfo, Items};
use crate::diffusion::Coupling;
use crate::error::Result;
use crate::lab::device::{Host, ShardRequest, ShardSums};
use crate::lab::model::{Experiment, Model};

const MOST_SHARDS: usize = 8;
/// Compare trains two models in turn, perhaps beside the user's own.
const KEPT_PROGRAMS: usize = 3;

/// `parts` are a power of two in number.
fn sum_in_tree(mut parts: Vec<ShardSums>) -> ShardSums {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let later = sum_in_tree(parts.split_off(parts.len() / 2));
    let mut sums = sum_in_tree(parts);
    for (sums, values) in [(&mut sums.gradients, later.gradients), (&mut sums.loss, later.loss)] {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
    sums.outputs.extend(later.outputs);
    sums
}

/// What a helper builds its program from. It travels as [`ShardRequest::setup`].
#[derive(Serialize, Deserialize)]
struct Setup {
    /// Its batch is that of one shard.
    experiment: Experiment,
    data: DataInfo,
}

struct ShardProgram {
    setup: String,
    step: TrainingProgram,
    loaded: Box<dyn LoadedProgram>,
}

/// Takes the gradients of shards, and keeps its programs for the next request.
#[derive(Default)]
pub struct ShardWorker(Vec<ShardProgram>);

impl ShardWorker {
    fn program(&mut self, setup: &str) -> Result<&mut ShardProgram> {
        if let Some(place) = self.0.iter().position(|known| known.setup == setup) {
            return Ok(&mut self.0[place]);
        }
        let Setup { experiment, data } = serde_json::from_str(setup).expect("a trainer of this build wrote it");
        let model = Model::untrained(experiment, data.clone())?;
        // The ops that read the data are never run.
        let step = TrainingProgram::new(&model, &Items::patterned(data.shape, 1, data.classes.len()))?.fused();
        let mut loaded = Executor::Cpu.load(&step.program)?;
        loaded.set_uniforms(step.uniforms(&model, 0));
        self.0.truncate(KEPT_PROGRAMS - 1);
        Ok(self.0.insert_mut(0, ShardProgram { setup: setup.into(), step, loaded }))
    }

    /// `pause` is awaited after each shard.
    pub async fn serve(&mut self, request: &ShardRequest, pause: impl AsyncFn()) -> Result<ShardSums> {
        let ShardProgram { step, loaded, .. } = self.program(&request.setup)?;
        let views = step.views;
        loaded.write(views.weights, &request.weights);
        let mut parts = Vec::new();
        for shard in &request.shards {
            step.batch_views().into_iter().zip(shard).for_each(|(view, values)| loaded.write(view, values));
            loaded.run(step.network_ops());
            let read = loaded.read(&[views.gradients, views.loss.total, views.output]).await?;
            let [gradients, loss, outputs] = read.try_into().expect("three views were read");
            parts.push(ShardSums { gradients, loss, outputs });
            pause().await;
        }
        Ok(sum_in_tree(parts))
    }
}

/// A trainer's side of the sharing.
pub struct SharedBatch {
    shards: usize,
    /// The threads that take part, this one among them.
    threads: usize,
    own: ShardWorker,
}

impl SharedBatch {
    /// None where the executor spreads its own work, or a step is too short to be worth the messages.
    pub fn new(host: &dyn Host, executor: &Executor, model: &Model) -> Option<Self> {
        let helpers = host.helpers().filter(|_| matches!(executor, Executor::Cpu) && model.data.shape.is_image())?;
        let shards = MOST_SHARDS.min(1 << model.experiment.optimiser.batch.trailing_zeros());
        Some(Self { shards, threads: shards.min(1 << (helpers + 1).ilog2()), own: ShardWorker::default() })
    }

    /// Does the work of the step's network ops, on the batch that is in place.
    pub async fn take_gradient(
        &mut self,
        host: &dyn Host,
        model: &Model,
        step: &TrainingProgram,
        loaded: &mut dyn LoadedProgram,
    ) -> Result<()> {
        let views = step.views;

        let weights: Arc<[f32]> = loaded.read(&[views.weights]).await?.remove(0).into();
        let batch = loaded.read(&step.batch_views()).await?;
        let mut experiment = model.experiment.clone();
        experiment.optimiser.batch /= self.shards;
        // A shard draws nothing, so runs that differ only in their seed share a program.
        experiment.seed = 0;
        experiment.coupling = Coupling::Independent;
        let setup = Setup { experiment, data: model.data.clone() };
        let setup = serde_json::to_string(&setup).expect("it is plain data");
        let cut = |values: &Vec<f32>, shard| {
            values.chunks(values.len() / self.shards).nth(shard).unwrap_or_default().to_vec()
        };
        let request = |shards: Range<usize>| ShardRequest {
            setup: setup.clone(),
            weights: weights.clone(),
            shards: shards.map(|shard| batch.iter().map(|values| cut(values, shard)).collect()).collect(),
        };
        let each = self.shards / self.threads;
        let requests = Vec::from_iter((0..self.threads).map(|thread| request(thread * each..(thread + 1) * each)));
        let mut answers = vec![None];
        answers
            .extend(requests[1..].iter().enumerate().map(|(helper, request)| Some(host.ask_helper(helper, request))));

        let mut parts = Vec::new();
        for (request, answer) in requests.iter().zip(answers) {
            // The share of a helper that has failed is done here, with the same result.
            parts.push(match futures::future::OptionFuture::from(answer).await.flatten() {
                Some(sums) => sums,
                None => self.own.serve(request, async || host.yield_now().await).await?,
            });
        }
        let ShardSums { mut gradients, mut loss, outputs } = sum_in_tree(parts);
        gradients.iter_mut().chain(&mut loss).for_each(|sum| *sum /= self.shards as f32);
        loaded.write(views.gradients, &gradients);
        loaded.write(views.loss.total, &loss);
        loaded.write(views.output, &outputs);
        Ok(())
    }
}
