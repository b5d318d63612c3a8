//! Every layer's result on the way through the network, and its gradient on the way back.
//!
//! A small network's run on the CPU on any device, since keeping every value would need shaders of their own.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::{BufferContents, Executor, Program};
use crate::diffusion::Level;
use crate::error::Result;
use crate::lab::device::Device;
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
    /// The layers to report, if not all of them.
    pub layers: Option<Vec<usize>>,
    /// A layer whose weights to report.
    pub weighed: Option<usize>,
}

/// By layer of the network. What was not asked for, or does not exist, is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    pub activations: Vec<Vec<f32>>,
    pub gradients: Vec<Vec<f32>>,
    /// Each of the weighed layer's.
    pub parameters: Vec<Vec<f32>>,
}

impl PassRequest {
    pub async fn measure(&self, device: &Device, frozen: &Frozen) -> Result<Passes> {
        let shape = frozen.architecture.shape;
        let network = Network::new(&frozen.architecture);
        let mut program = Program::new(self.x.len() / shape.len());
        let x = Tensor { view: program.buffer(BufferContents::Reals(self.x.as_slice().into())), shape };
        let labels = program.buffer(BufferContents::Words(vec![self.label; program.items].into()));
        let time_table = program.buffer(frozen.time_input.table(&frozen.architecture, &[self.level]));
        let weights = program.buffer(BufferContents::Reals(frozen.weights().clone()));
        // A large network has no room for its weights' gradients, so its backward pass leaves them out.
        let is_large = frozen.architecture.is_large();
        let gradients = (self.target.is_some() && !is_large).then(|| program.zeros(weights.len));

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
        let wanted = |(index, view)| {
            if self.layers.as_ref().is_none_or(|layers| layers.contains(&index)) { view } else { nothing }
        };
        let views = Vec::from_iter(pass.layers.iter().map(|layer| layer.result.view).enumerate().map(wanted));
        let gradient_views = Vec::from_iter(gradient_views.into_iter().enumerate().map(wanted));
        let kept = [&views[..], &gradient_views].concat();
        let weighed = self.weighed.iter().flat_map(|&layer| &pass.layers[layer].parameters);
        let parameters = weighed.map(|&id| network.parameters.values(id, frozen.weights())).collect();

        let cpu = device.with_executor(Executor::Cpu);
        let (device, program) = if is_large { (device, program.fused(&kept)) } else { (&cpu, program) };
        let (mut loaded, mut pacer) = device.load(&program.planned(&kept))?;
        device.host.compiled().await;
        pacer.run(loaded.as_mut()).await?;
        let mut activations = loaded.read(&kept).await?;
        let mut gradients = activations.split_off(views.len());
        // The backward pass is linear, so the mean square's factor can come last.
        gradients.iter_mut().flatten().for_each(|value| *value *= 2.0 / shape.len() as f32);
        Ok(Passes { activations, gradients, parameters })
    }
}

impl Measure for Passes {
    type Settings = PassRequest;

    const TASK: Task = Task { name: "a pass through the network", needs: &[] };

    async fn measure(request: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let (_, frozen) = context.network()?;
        request.measure(context.device, frozen).await
    }
}
