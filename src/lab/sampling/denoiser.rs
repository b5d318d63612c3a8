use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compute::{BufferContents, BufferView, Kernel, Op, Program, Shape};
use crate::data::Items;
use crate::diffusion::Output;
use crate::lab::model::frozen::{Frozen, Inputs};
use crate::nn::Architecture;

/// What estimates x₀.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Denoiser {
    Network(Arc<Frozen>),
    /// The softmax average of the training set. All of a batch must be at the uniforms' level.
    Exact,
    /// x₀ itself, for each item. This makes a forward chain.
    Known(Arc<[f32]>),
}

/// Where a denoiser leaves its outputs.
pub struct DenoiserOutputs {
    /// One for each set of labels.
    pub outputs: Vec<BufferView>,
    /// A learned variance's, with the first set.
    pub logits: Option<BufferView>,
}

impl Denoiser {
    pub fn frozen(&self) -> Option<&Arc<Frozen>> {
        if let Self::Network(frozen) = self { Some(frozen) } else { None }
    }

    pub fn architecture(&self) -> Option<Architecture> {
        self.frozen().map(|frozen| frozen.architecture)
    }

    pub fn output(&self) -> Output {
        self.frozen().map_or(Output::X0, |frozen| frozen.output)
    }

    /// Only the exact denoiser needs `training`.
    pub fn record(&self, program: &mut Program, inputs: Inputs, training: Option<&Items>) -> DenoiserOutputs {
        let outputs = match self {
            Self::Network(frozen) => {
                let (passes, _) = frozen.record(program, inputs);
                let outputs = passes.iter().map(|pass| pass.output.view).collect();
                return DenoiserOutputs { outputs, logits: passes[0].logits.map(|logits| logits.view) };
            }
            Self::Exact => record_exact(program, training.expect("the exact denoiser is given its data"), inputs),
            Self::Known(clean) => vec![program.buffer(BufferContents::Reals(clean.clone()))],
        };
        DenoiserOutputs { outputs, logits: None }
    }
}

fn record_exact(program: &mut Program, training: &Items, inputs: Inputs) -> Vec<BufferView> {
    let count = training.count();
    let len = training.shape.len();
    let data = program.buffer(training.contents());
    let data_labels = training.labels.clone().map(|labels| program.buffer(BufferContents::Words(labels)));
    let distances = (training.shape != Shape::POINT).then(|| program.batch(count));
    let pass = |&labels: &Option<BufferView>| {
        let compare = |kernel| {
            Op::new(kernel)
                .reads("x", inputs.x)
                .reads("data", data)
                .reads("labels", labels)
                .reads("data_labels", data_labels)
        };
        let estimate = program.batch(len);
        if let Some(distances) = distances {
            program.push(compare(Kernel::Distances { count, len }).writes("y", distances));
            program.push(
                Op::new(Kernel::Blend { count, len })
                    .reads("distances", distances)
                    .reads("data", data)
                    .writes("y", estimate),
            );
        } else {
            program.push(compare(Kernel::ExactPoints { count }).writes("y", estimate));
        }
        estimate
    };
    inputs.labels.iter().map(pass).collect()
}
