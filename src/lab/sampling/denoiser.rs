use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compute::{ALIGNMENT, BufferContents, BufferView, Kernel, Op, Operand, Program, Shape};
use crate::data::Items;
use crate::diffusion::Output;
use crate::lab::device::Workload;
use crate::lab::model::frozen::{Frozen, Inputs};

/// One op of the exact denoiser compares at most this many pairs of points, or of images' values. A system resets a GPU
/// that spends seconds on one dispatch.
const POINT_PAIRS_IN_OP: usize = 1 << 24;
const PIXEL_PAIRS_IN_OP: usize = 1 << 26;
/// A thread takes the data items one after another, so a small batch does not make its op any shorter.
const MOST_DATA_IN_OP: usize = 4096;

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
    /// A learned variance's, with the last set.
    pub logits: Option<BufferView>,
    /// See [`Inputs::d_output`]. Only a network has it.
    pub d_x: Option<BufferView>,
}

impl Denoiser {
    pub fn frozen(&self) -> Option<&Arc<Frozen>> {
        if let Self::Network(frozen) = self { Some(frozen) } else { None }
    }

    /// On items of this shape.
    pub fn workload(&self, shape: Shape) -> Workload {
        self.frozen().map_or(*Workload::of(shape), |frozen| Workload::of_network(&frozen.architecture))
    }

    pub fn output(&self) -> Output {
        self.frozen().map_or(Output::X0, |frozen| frozen.output)
    }

    /// Only the exact denoiser needs `training`.
    pub fn record(&self, program: &mut Program, inputs: Inputs, training: Option<&Items>) -> DenoiserOutputs {
        let outputs = match self {
            Self::Network(frozen) => {
                let (passes, d_x) = frozen.record(program, inputs);
                let outputs = passes.iter().map(|pass| pass.output.view).collect();
                return DenoiserOutputs {
                    outputs,
                    logits: passes[passes.len() - 1].logits.map(|logits| logits.view),
                    d_x,
                };
            }
            Self::Exact => record_exact(program, training.expect("the exact denoiser is given its data"), inputs),
            Self::Known(clean) => vec![program.buffer(BufferContents::Reals(clean.clone()))],
        };
        DenoiserOutputs { outputs, logits: None, d_x: None }
    }
}

/// An image's distances are an op of their own, while a point's are cheap to find as they are blended.
fn stores_distances(shape: Shape) -> bool {
    shape.is_image()
}

/// How many data items one op of the exact denoiser takes, for a batch of `items`.
pub fn data_in_op(shape: Shape, items: usize) -> usize {
    let pairs = if stores_distances(shape) { PIXEL_PAIRS_IN_OP / shape.len() } else { POINT_PAIRS_IN_OP };
    (pairs / items / ALIGNMENT * ALIGNMENT).clamp(ALIGNMENT, MOST_DATA_IN_OP)
}

/// Each op takes a part of the data into a running softmax.
fn record_exact(program: &mut Program, training: &Items, inputs: Inputs) -> Vec<BufferView> {
    let total = training.count();
    let len = training.shape.len();
    let part = data_in_op(training.shape, program.items).min(total);
    let data = program.buffer(training.contents());
    let words = data.len / total;
    let data_labels = training.labels.clone().map(|labels| program.buffer(BufferContents::Words(labels)));
    let distances = stores_distances(training.shape).then(|| program.batch(part));
    let blank = program.batch(2);
    let softmaxes = [program.batch(2), program.batch(2)];
    let pass = |&labels: &Option<BufferView>| {
        let estimate = program.batch(len);
        let mut earlier = blank;
        for (first, &softmax) in (0..total).step_by(part).zip(softmaxes.iter().cycle()) {
            let count = part.min(total - first);
            let data = data.slice(first * words, count * words);
            let compare = |kernel| {
                Op::new(kernel)
                    .reads(Operand::X, inputs.x)
                    .reads(Operand::Data, data)
                    .reads(Operand::Labels, labels)
                    .reads(Operand::DataLabels, data_labels.map(|view| view.slice(first, count)))
            };
            let average = if let Some(distances) = distances {
                let distances = distances.slice(0, program.items * count);
                program.push(compare(Kernel::Distances { count, len }).writes(Operand::Y, distances));
                Op::new(Kernel::Blend { count, len }).reads(Operand::Distances, distances).reads(Operand::Data, data)
            } else {
                compare(Kernel::ExactPoints { count })
            };
            program.push(
                average.reads(Operand::Earlier, earlier).writes(Operand::Y, estimate).writes(Operand::Softmax, softmax),
            );
            earlier = softmax;
        }
        estimate
    };
    inputs.labels.iter().map(pass).collect()
}
