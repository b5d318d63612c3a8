//! Reads the gradient back now and then while a model trains, for the plot of its size in each layer.

use std::collections::VecDeque;

use futures::FutureExt as _;

use super::protocol::RunEvent;
use crate::compute::{BufferView, Pending};
use crate::error::Result;
use crate::lab::device::pacer::arrived;
use crate::lab::training::Trainer;
use crate::nn::{Architecture, Network, ParameterId};

/// It is read whenever the step count has grown by one part in this many.
const SPACING: u32 = 12;

#[derive(Default)]
pub struct GradientSizes {
    due_step: u32,
    pending: VecDeque<Pending<RunEvent>>,
}

impl GradientSizes {
    /// Call after each step. Reports those that have arrived.
    pub fn after_step(&mut self, trainer: &mut Trainer, report: impl Fn(RunEvent)) -> Result<()> {
        let step = trainer.queued_step();
        if step >= self.due_step {
            self.due_step = step + 1 + step / SPACING;
            let architecture = trainer.progress().architecture();
            let event = move |gradient: Vec<f32>| RunEvent::GradientSizes(step, sizes(architecture, &gradient));
            self.pending.push_back(trainer.gradient().map(move |gradient| gradient.map(event)).boxed_local());
        }
        while let Some(event) = arrived(&mut self.pending) {
            report(event?);
        }
        Ok(())
    }

    /// Waits for the rest, and reports them.
    pub async fn finish(self, report: impl Fn(RunEvent)) -> Result<()> {
        for event in self.pending {
            report(event.await?);
        }
        Ok(())
    }
}

/// The root mean square of the gradient of each layer's weights.
fn sizes(architecture: Architecture, gradient: &[f32]) -> Vec<f32> {
    let parameters = Network::new(&architecture).parameters;
    let whole = BufferView { buffer: 0, offset: 0, len: gradient.len() };
    let size = |(_, ids): &(String, Vec<ParameterId>)| {
        let squares: f32 = gradient[parameters.view(ids[0], whole).range()].iter().map(|value| value * value).sum();
        (squares / parameters.get(ids[0]).len() as f32).sqrt()
    };
    parameters.layers().iter().map(size).collect()
}
