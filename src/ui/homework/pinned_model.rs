//! The trained weights that a pin carries. Training again would not do: another device arrives at other weights.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::lab::{Experiment, Frozen, Model};
use crate::ui::files::TrainedModel;
use crate::ui::packed::{pack, unpack};
use crate::ui::session::Session;

/// Those of a larger network would make a hand-in too large to send.
const MOST_WEIGHTS: usize = 2_000_000;
const MOST_CHECKPOINT_BYTES: usize = 32 << 20;

/// Each is packed, and has only the averaged weights. Pins of the same weights share one.
pub type Checkpoints = BTreeMap<String, Arc<String>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PinnedModel {
    /// The pin's own, since a shared checkpoint may have another sampler.
    experiment: Experiment,
    /// A key of the draft's checkpoints.
    weights: String,
    /// The same, for the weights that reflow or optimal transport was to improve on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<String>,
}

/// A pin's model with its checkpoints, on their way into a draft.
pub struct CarriedModel {
    pub(super) model: PinnedModel,
    pub(super) checkpoints: Checkpoints,
}

impl CarriedModel {
    /// None if a checkpoint cannot hold these weights of the session's.
    pub fn of(session: &Session, weights: &Frozen, with_before: bool) -> Option<Self> {
        let training = &session.training;
        let mut checkpoints = Checkpoints::new();
        let mut add = |experiment: &Experiment, weights: &Frozen, losses: Vec<f32>| {
            let mut crc = flate2::Crc::new();
            crc.update(bytemuck::cast_slice(weights.weights()));
            crc.update(bytemuck::cast_slice(&losses));
            let key = format!("{}-{:08x}", weights.step, crc.sum());
            checkpoints.insert(key.clone(), pack(&checkpoint(session, experiment, weights, losses)?).into());
            Some(key)
        };
        let experiment = training.experiment.clone();
        let weights = add(&experiment, weights, training.log.losses.get(..weights.step as usize)?.into())?;
        let before = match training.before().filter(|_| with_before) {
            // Nothing shows the losses of that model.
            Some(before) => {
                Some(add(training.unreflowed().unwrap_or(&experiment), before, vec![0.0; before.step as usize])?)
            }
            None => None,
        };
        Some(Self { model: PinnedModel { experiment, weights, before }, checkpoints })
    }
}

fn checkpoint(session: &Session, experiment: &Experiment, weights: &Frozen, losses: Vec<f32>) -> Option<Vec<u8>> {
    let average = Some(weights.weights()).filter(|average| average.len() <= MOST_WEIGHTS)?;
    let model = Model {
        experiment: experiment.clone(),
        data: session.data.info.clone(),
        drawing: session.training.origin.drawing.clone(),
        samples_seen: u64::from(weights.step) * experiment.optimiser.batch as u64,
        new_data_step: 0,
        losses,
        weights: average.clone(),
        average: average.clone(),
        optimiser: None,
        tiles: None,
        teacher: None,
        source: session.training.source.clone(),
    };
    let bytes = (model.frozen() == *weights).then(|| model.to_bytes())?;
    Model::from_bytes(&bytes).is_ok().then_some(bytes)
}

impl PinnedModel {
    pub(super) fn keys(&self) -> impl Iterator<Item = &String> {
        self.before.iter().chain([&self.weights])
    }

    pub(super) fn unpack(&self, checkpoints: &Checkpoints) -> Result<TrainedModel, String> {
        let read = |key: &String| {
            let packed = checkpoints.get(key).ok_or("its weights are missing")?;
            let bytes = unpack(packed, MOST_CHECKPOINT_BYTES).map_err(|_| "its weights are damaged")?;
            Model::from_bytes(&bytes).map_err(|error| error.to_string())
        };
        let mut model = read(&self.weights)?;
        model.configure(self.experiment.clone()).map_err(|_| "its settings are not those of its weights")?;
        let before = self.before.as_ref().map(read).transpose()?;
        if before.as_ref().is_some_and(|before| before.data != model.data) {
            return Err("its two models are of different data".into());
        }
        Ok(TrainedModel { checkpoint: model.to_bytes(), before: before.map(|before| before.frozen().into()) })
    }
}
