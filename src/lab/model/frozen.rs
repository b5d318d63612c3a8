use std::hash::{DefaultHasher, Hasher as _};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Experiment;
use super::time_input::TimeInput;
use crate::compute::{BufferContents, BufferView, Program};
use crate::data::DataInfo;
use crate::diffusion::{Level, Output};
use crate::nn::{Architecture, Conditions, Graph, Network, Outputs, Tensor};

/// The averaged weights at one step: all that a chain or a measurement needs of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frozen {
    pub architecture: Architecture,
    /// What its last layer gives, and what it is said to predict. They differ under a skip connection.
    pub output: Output,
    pub named_output: Output,
    pub time_input: TimeInput,
    pub step: u32,
    /// A hash of the weights. The step would not do, since a diverged run goes back and takes a step again.
    version: u64,
    #[serde(with = "crate::lab::device::raw_floats")]
    weights: Arc<[f32]>,
}

/// Requests are compared on every frame, so weights are compared by their version.
impl PartialEq for Frozen {
    fn eq(&self, other: &Self) -> bool {
        let identity =
            |frozen: &Self| (frozen.version, frozen.step, frozen.architecture, frozen.output, frozen.time_input);
        identity(self) == identity(other)
    }
}

/// What a denoiser is shown.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub x: BufferView,
    /// Every level that the program will be asked about.
    pub levels: &'a [Level],
    /// Each item's index into `levels`. Without it, all share the index that the uniforms name.
    pub time_rows: Option<BufferView>,
    /// A pass is made for each of these sets of labels.
    pub labels: &'a [Option<BufferView>],
    /// The gradient of the last pass's output, if that of `x` is wanted.
    pub d_output: Option<BufferView>,
}

impl Frozen {
    pub fn new(experiment: &Experiment, data: &DataInfo, step: u32, average: Arc<[f32]>) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytemuck::cast_slice(&average));
        Self {
            architecture: experiment.architecture(data),
            output: experiment.objective.raw_output(),
            named_output: experiment.objective.output,
            time_input: experiment.time_input(),
            step,
            version: hasher.finish(),
            weights: average,
        }
    }

    /// Whether guidance can mix its output with this one's.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |frozen: &Self| (frozen.architecture.shape, frozen.architecture.classes, frozen.output);
        kind(self) == kind(other)
    }

    /// A large network's weights stay in the lab, which puts them back into each request by [`Frozen::restored`].
    pub fn for_screen(self) -> Arc<Self> {
        Arc::new(if self.architecture.is_large() { Self { weights: [].into(), ..self } } else { self })
    }

    /// With the weights that it left behind, if it did. The lab trains no large network, so they are still `average`.
    pub fn restored(self: &Arc<Self>, average: &Arc<[f32]>) -> Arc<Self> {
        if self.weights.is_empty() { Arc::new(Self { weights: average.clone(), ..**self }) } else { self.clone() }
    }

    /// Empty on the screen, if the network is large.
    pub fn weights(&self) -> &Arc<[f32]> {
        &self.weights
    }

    /// Records the forward passes, and returns their outputs. Given `d_output`, it takes the last pass back to its
    /// input too, and returns that gradient.
    pub fn record(&self, program: &mut Program, inputs: Inputs) -> (Vec<Outputs>, Option<BufferView>) {
        let network = Network::new(&self.architecture);
        let weights = program.buffer(BufferContents::Reals(self.weights.clone()));
        let time_table = program.buffer(self.time_input.table(&self.architecture, inputs.levels));
        let mut graph = Graph::new(program, &network.parameters, weights, None);
        let x = Tensor { view: inputs.x, shape: self.architecture.shape };
        let pass = |&labels| network.forward(&mut graph, x, Conditions { time_table, times: inputs.time_rows, labels });
        let passes = Vec::from_iter(inputs.labels.iter().map(pass));
        let d_x = inputs.d_output.zip(passes.last()).and_then(|(view, last)| {
            last.backward(&mut graph, Outputs { output: Tensor { view, ..x }, logits: None }).x
        });
        (passes.iter().map(|pass| pass.outputs).collect(), d_x)
    }
}
