//! A model: its settings and weights, and the files that it is read from and written to.

pub mod abilities;
mod checkpoint;
pub mod choices;
pub mod diffusers;
pub mod experiment;
pub mod export;
pub mod frozen;
pub mod homework_file;
pub mod import;
pub mod recipe;
mod sampler_choice;
pub mod setting;
pub mod shipped;
pub mod teacher;
pub mod time_input;

use std::sync::Arc;

use crate::compute::gpu::Tiles;
use crate::data::{Classes, DataInfo, Dataset, Drawing};
use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::nn::{Architecture, Network, OptimiserState};
pub use choices::ExperimentChoices;
use diffusers::Source;
pub use experiment::Experiment;
pub use frozen::Frozen;
pub use recipe::Recipe;
pub use setting::{Chosen, Setting, SettingName};
use teacher::{PairPlan, Teacher};

/// A network with its weights and the experiment that trained it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) experiment: Experiment,
    pub(crate) data: DataInfo,
    /// The data itself, if it was drawn, since no file holds that.
    pub(crate) drawing: Option<Drawing>,
    pub(crate) samples_seen: u64,
    /// The step at which it went on to other data. The rate and the average start afresh there.
    pub(crate) new_data_step: u32,
    /// The loss of every step so far.
    pub(crate) losses: Vec<f32>,
    pub(crate) weights: Arc<[f32]>,
    /// The moving average of the weights, which is what samples.
    pub(crate) average: Arc<[f32]>,
    /// Without it, a checkpoint leaves out `weights` too, and holds only the average.
    pub(crate) optimiser: Option<OptimiserState>,
    /// The tile set that last trained it. Another would sum in another order.
    pub(crate) tiles: Option<Tiles>,
    /// Of a reflowed model. A slim checkpoint leaves it out.
    pub(crate) teacher: Option<Teacher>,
    /// Of a model that began in diffusers' layout.
    pub(crate) source: Option<Source>,
}

impl Model {
    pub(crate) fn untrained(experiment: Experiment, data: DataInfo) -> Result<Self> {
        experiment.validate(data.shape)?;
        if experiment.coupling == Coupling::Reflow {
            return Err(Error::Setting("reflow starts from a trained model: use train --reflow MODEL".into()));
        }
        let weights: Arc<[f32]> =
            Network::new(&experiment.architecture(&data)).parameters.initial(experiment.seed).into();
        Ok(Self::with_weights(experiment, data, weights))
    }

    /// One that has taken no step here.
    pub(crate) fn with_weights(experiment: Experiment, data: DataInfo, weights: Arc<[f32]>) -> Self {
        Self {
            experiment,
            data,
            drawing: None,
            samples_seen: 0,
            new_data_step: 0,
            losses: Vec::new(),
            average: weights.clone(),
            weights,
            optimiser: None,
            tiles: None,
            teacher: None,
            source: None,
        }
    }

    /// Changes settings that keep the weights.
    pub(crate) fn configure(&mut self, experiment: Experiment) -> Result<()> {
        experiment.validate(self.data.shape)?;
        if !self.experiment.keeps_weights(&experiment) {
            return Err(Error::Setting("that change needs a new model".into()));
        }
        if experiment.optimiser.kind != self.experiment.optimiser.kind
            && let Some(state) = &mut self.optimiser
        {
            // One optimiser's moments mean nothing to the other.
            *state = OptimiserState::fresh(self.weights.len());
        }
        self.experiment = self.experiment.continued_as(experiment);
        Ok(())
    }

    /// Goes on with these items. If they are others, neither the average nor the optimiser may hold on to the old ones.
    pub(crate) fn set_data(&mut self, data: DataInfo) {
        if data != self.data {
            self.drawing = None;
            self.new_data_step = self.step();
            self.optimiser = self.optimiser.take().map(|_| OptimiserState::fresh(self.weights.len()));
            self.data = data;
        } else {
            self.data = DataInfo { class_counts: self.data.class_counts.clone(), ..data };
        }
    }

    /// Gives a model that came without data a set to be fine-tuned on. Returns it with the items that it will use.
    pub(crate) fn with_first_data(mut self, name: &str, whole: &Dataset) -> Result<(Self, Dataset)> {
        let data = self.experiment.divide(&self.without_unused_labels(whole.clone()))?;
        // Its classes have only numbers, so they take the data's names in order.
        let [theirs, ours] = [&data.info, &self.data].map(|info| (info.shape, info.classes.len()));
        if theirs != ours {
            return Err(Error::Data(format!(
                "cannot fine-tune on {name}: it holds {} in {} classes, and the model is for {} in {}",
                theirs.0, theirs.1, ours.0, ours.1
            )));
        }
        self.experiment.data = name.into();
        self.set_data(data.info.clone());
        Ok((self, data))
    }

    /// A model that was made elsewhere without classes is fine-tuned on the images alone.
    pub(crate) fn ignores_labels(&self) -> bool {
        self.source.is_some() && self.data.classes.is_empty()
    }

    pub(crate) fn without_unused_labels(&self, data: Dataset) -> Dataset {
        let has_unused = self.ignores_labels() && !data.info.classes.is_empty();
        has_unused.then(|| data.expressed_for(&self.data).ok()).flatten().unwrap_or(data)
    }

    /// The name of each of `count` samples' classes, which come in the data's shares. Empty without classes.
    pub fn sample_classes(&self, count: usize) -> Vec<&str> {
        let labels = self.data.labels(0..count, Classes::Shares);
        labels.into_iter().map(|label| self.data.classes[label as usize].as_str()).collect()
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
        Frozen::new(&self.experiment, &self.data, self.step(), self.average.clone())
    }

    /// Itself as it is now, to teach a reflow.
    pub(crate) fn as_teacher(&self) -> Teacher {
        Teacher {
            experiment: self.experiment.clone(),
            step: self.step(),
            samples_seen: self.samples_seen,
            average: self.average.clone(),
            pairs: PairPlan::usual(self.data.shape),
            made: Default::default(),
        }
    }

    /// The model that this reflow began as, if it still has it.
    pub(crate) fn before_reflow(&self) -> Option<Self> {
        let Teacher { experiment, step, samples_seen, average, .. } = self.teacher.clone()?;
        Some(Self {
            experiment,
            data: self.data.clone(),
            drawing: self.drawing.clone(),
            samples_seen,
            new_data_step: self.new_data_step,
            losses: self.losses[..step as usize].into(),
            weights: average.clone(),
            average,
            optimiser: None,
            tiles: None,
            teacher: None,
            source: self.source.clone(),
        })
    }
}

/// The mean loss of the last tenth of the steps, up to 100 of them. One batch's loss is too noisy to read.
pub fn recent_loss(losses: &[f32]) -> Option<f64> {
    let recent = losses.rchunks((losses.len() / 10).clamp(1, 100)).next()?;
    Some(recent.iter().map(|&loss| f64::from(loss)).sum::<f64>() / recent.len() as f64)
}
