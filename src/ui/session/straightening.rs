//! Reflow and optimal transport, started from the model that is open, and chains of a few steps.

use super::{ChainFrames, ModelSpec, Session, Slot};
use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::lab::Denoiser;
use crate::lab::service::protocol::{ModelSource, snapshot_key};

impl Session {
    /// A model that goes on from this one with other pairs, or why there can be none now.
    pub fn straightened(&mut self, coupling: Coupling) -> Result<ModelSpec> {
        let training = &mut self.training;
        let refuse = |reason: &str| Err(Error::Setting(reason.into()));
        if training.step() == 0 {
            return refuse("train this model first");
        }
        let is_stored = !training.is_busy() && training.snapshot_step == Some(training.step());
        let Some(before) = is_stored.then(|| training.current_weights()).flatten() else {
            return refuse("pause the training first");
        };
        let shape = training.origin.shape;
        let mut spec = self.afresh();
        if coupling == Coupling::Reflow {
            spec.experiment = self.training.experiment.reflowed(shape)?;
            spec.model = ModelSource::Reflow(snapshot_key(self.training.id));
        } else if self.lacks_data() {
            return refuse("optimal transport needs the model's data");
        } else {
            spec.experiment.set_coupling(coupling);
            spec.experiment.validate(shape)?;
            spec = spec.with(spec.experiment.clone());
        }
        Ok(ModelSpec { before: Some(before), ..spec })
    }

    /// The user's model as it was before it was reflowed.
    pub fn teacher(&self) -> Option<ModelSpec> {
        let training = &self.training;
        let has_one = training.experiment.coupling == Coupling::Reflow && training.before.is_some();
        let is_stored = training.pretrained.is_none() && training.snapshot_step.is_some();
        (has_one && is_stored)
            .then(|| ModelSpec { model: ModelSource::Teacher(snapshot_key(training.id)), ..self.afresh() })
    }

    /// What the newest weights make of this noise in a few of Euler's steps. While that runs, the last such chain.
    pub fn decode(&mut self, noise: Vec<f32>, steps: usize) -> Option<&ChainFrames> {
        if let Some(denoiser) = self.training.current_weights().map(Denoiser::Network) {
            self.request(|requests, jobs| jobs.follow(Slot::Decoded, Some(requests.decoding(denoiser, noise, steps))));
        }
        self.jobs.chain(Slot::Decoded)
    }
}
