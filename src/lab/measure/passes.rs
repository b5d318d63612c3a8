//! Every layer's result on the way through the network, and its gradient on the way back.
//!
//! These run on the CPU on any device: they are small, and keeping every value would need shaders of their own.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::{BufferContents, BufferView, Executor, Program};
use crate::diffusion::Level;
use crate::error::Result;
use crate::lab::model::Frozen;
use crate::lab::model::abilities::Task;
use crate::nn::{Conditions, Graph, Network, Outputs, Tensor};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassRequest {
    /// One item or several, all at this level and with this label.
    pub x: Vec<f32>,
    pub level: Level,
    pub label: u32,
    /// What the last layer should give. With it, the mean squared error is carried back.
    pub target: Option<Vec<f32>>,
    /// Whether to report only the result of each block.
    pub blocks_only: bool,
}

/// By layer of the network. What was not asked for, or does not exist, is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    pub activations: Vec<Vec<f32>>,
    pub gradients: Vec<Vec<f32>>,
}

impl PassRequest {
    pub async fn measure(&self, frozen: &Frozen) -> Result<Passes> {
        let shape = frozen.architecture.shape;
        let network = Network::new(&frozen.architecture);
        let mut program = Program::new(self.x.len() / shape.len());
        let x = Tensor { view: program.buffer(BufferContents::Reals(self.x.as_slice().into())), shape };
        let labels = program.buffer(BufferContents::Words(vec![self.label; program.items].into()));
        let time_table = program.buffer(frozen.time_input.table(&frozen.architecture, &[self.level]));
        let weights = program.buffer(BufferContents::Reals(frozen.weights().clone()));
        let gradients = self.target.as_ref().map(|_| program.zeros(weights.len));

        let graph = &mut Graph::new(&mut program, &network.parameters, weights, gradients);
        let pass = network.forward(graph, x, Conditions { time_table, times: None, labels: Some(labels) });
        let nothing = x.view.slice(0, 0);
        let mut gradient_views = vec![nothing; pass.layers.len()];
        if let Some(target) = &self.target {
            let negated = graph.program.buffer(BufferContents::Reals(target.iter().map(|value| -value).collect()));
            let output = graph.emit_sum(pass.outputs.output, Tensor { view: negated, shape });
            let layers = pass.backward(graph, Outputs { output, logits: None }).layers;
            gradient_views = layers.into_iter().map(|layer| layer.map_or(nothing, |layer| layer.dy)).collect();
        }
        let is_wanted = |layer| !self.blocks_only || pass.blocks.iter().any(|block| block.result == layer);
        let views: Vec<BufferView> = (0..)
            .zip(&pass.layers)
            .map(|(index, layer)| if is_wanted(index) { layer.result.view } else { nothing })
            .collect();

        let mut loaded = Executor::Cpu.load(&program)?;
        loaded.run(0..program.ops.len());
        let activations = loaded.read(&views).await?;
        let mut gradients = loaded.read(&gradient_views).await?;
        // The backward pass is linear, so the mean square's factor can come last.
        gradients.iter_mut().flatten().for_each(|value| *value *= 2.0 / shape.len() as f32);
        Ok(Passes { activations, gradients })
    }
}

impl Measure for Passes {
    type Settings = PassRequest;

    const TASK: Task = Task { name: "a pass through the network", needs: &[] };

    async fn measure(request: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let (_, frozen) = context.network()?;
        request.measure(frozen).await
    }
}
