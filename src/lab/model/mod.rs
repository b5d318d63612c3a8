//! A model: its settings and weights, and the files that it is read from and written to.

pub mod checkpoint;
pub mod experiment;
pub mod export;
pub mod import;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::compute::gpu::Tiles;
use crate::compute::{BufferContents, BufferView, Program};
use crate::data::DataInfo;
use crate::diffusion::Output;
use crate::error::Result;
use crate::nn::{Architecture, Conditions, Graph, Network, OptimiserState, Outputs, Tensor, time_table};

/// A network with its weights and the experiment that trained it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) experiment: Experiment,
    pub(crate) data: DataInfo,
    pub(crate) samples_seen: u64,
    /// The loss of every step so far.
    pub(crate) losses: Vec<f32>,
    pub(crate) weights: Arc<[f32]>,
    /// The moving average of the weights, which is what samples.
    pub(crate) average: Arc<[f32]>,
    pub(crate) optimiser: Option<OptimiserState>,
    /// The tile set that last trained it. Another would sum in another order.
    pub(crate) tiles: Option<Tiles>,
}

/// The averaged weights at one step: all that a chain needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frozen {
    pub architecture: Architecture,
    pub output: Output,
    pub hide_time: bool,
    pub step: u32,
    pub weights: Arc<[f32]>,
}

impl Frozen {
    /// Records a forward pass for each of `labels`. Returns their outputs, and every layer's result.
    pub fn record(
        &self,
        program: &mut Program,
        timesteps: usize,
        x: BufferView,
        times: Option<BufferView>,
        labels: &[Option<BufferView>],
    ) -> (Vec<Outputs>, Vec<Tensor>) {
        let network = Network::new(&self.architecture);
        let weights = program.buffer(BufferContents::Reals(self.weights.clone()));
        let time_table = program.buffer(time_table(timesteps, self.hide_time));
        let mut g = Graph::new(program, &network.parameters, weights, None);
        let x = Tensor { view: x, shape: self.architecture.shape };
        let outputs =
            labels.iter().map(|&labels| network.forward(&mut g, x, Conditions { time_table, times, labels }).0);
        (outputs.collect(), g.tensors)
    }
}

impl Model {
    pub(crate) fn untrained(experiment: Experiment, data: DataInfo) -> Result<Self> {
        experiment.validate(data.shape)?;
        let weights: Arc<[f32]> =
            Network::new(&experiment.architecture(&data)).parameters.initial(experiment.seed).into();
        Ok(Self {
            experiment,
            data,
            samples_seen: 0,
            losses: Vec::new(),
            average: weights.clone(),
            weights,
            optimiser: None,
            tiles: None,
        })
    }

    /// The settings it was trained with.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// The number of training steps behind it.
    pub fn step(&self) -> u32 {
        self.losses.len() as u32
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.experiment.architecture(&self.data)
    }

    pub(crate) fn frozen(&self) -> Frozen {
        Frozen {
            architecture: self.architecture(),
            output: self.experiment.objective.output,
            hide_time: self.experiment.hide_time,
            step: self.step(),
            weights: self.average.clone(),
        }
    }
}

/// The mean loss of the last tenth of the steps, up to 100 of them. One batch's loss is too noisy to read.
pub fn recent_loss(losses: &[f32]) -> Option<f64> {
    let recent = losses.rchunks((losses.len() / 10).clamp(1, 100)).next()?;
    Some(recent.iter().map(|&loss| f64::from(loss)).sum::<f64>() / recent.len() as f64)
}
