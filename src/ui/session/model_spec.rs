use std::sync::Arc;

use crate::compute::Shape;
use crate::data::Drawing;
use crate::diffusion::{Coupling, ScheduleKind};
use crate::error::Result;
use crate::lab::model::diffusers::Source;
use crate::lab::service::protocol::ModelSource;
use crate::lab::{Experiment, ExperimentChoices, Frozen, Recipe, ShippedModel};

/// A model to open.
#[derive(Clone)]
pub struct ModelSpec {
    pub model: ModelSource,
    /// The choices that it came from. Without them, they are told from its settings.
    pub asked: Option<ExperimentChoices>,
    /// The name of its data.
    pub data: String,
    pub shape: Shape,
    /// The blob store's key for a user's own data.
    pub own_data: Option<String>,
    /// What that data was made from, if it was drawn.
    pub drawing: Option<Drawing>,
    /// The name of the shipped model that it is.
    pub pretrained: Option<String>,
    /// Where it is from, if it came without data and has taken no step here.
    pub source: Option<Source>,
    /// The weights that it is to improve on.
    pub before: Option<Arc<Frozen>>,
    /// Whether it trains as soon as it is open.
    pub trains: bool,
}

impl ModelSpec {
    pub fn new(model: ModelSource, data: String, shape: Shape) -> Self {
        Self {
            model,
            asked: None,
            data,
            shape,
            own_data: None,
            drawing: None,
            pretrained: None,
            source: None,
            before: None,
            trains: false,
        }
    }

    /// A learned schedule starts afresh with the weights, and a reflow has no teacher any more.
    pub fn untrained(mut experiment: Experiment, shape: Shape, own_data: Option<String>) -> Self {
        if experiment.schedule.kind != ScheduleKind::Custom {
            experiment.curve.clear();
        }
        if experiment.coupling == Coupling::Reflow {
            experiment.coupling = Coupling::Independent;
        }
        let data = experiment.data.clone();
        Self { own_data, ..Self::new(ModelSource::Untrained(experiment.into()), data, shape) }
    }

    /// A built-in set, with the recipe that it starts with on the screen.
    pub fn built_in(data: &str) -> Self {
        let shape = Experiment::built_in_shape(data);
        Self::untrained(Experiment::new(data, if shape.is_image() { Recipe::Fast } else { Recipe::Ddpm }), shape, None)
    }

    /// `name` must be a shipped model's.
    pub fn pretrained(name: &str) -> Self {
        let data = ShippedModel::named(name).expect("the model is shipped").data;
        let spec = Self::new(ModelSource::Pretrained(name.into()), data.into(), Experiment::built_in_shape(data));
        Self { pretrained: Some(name.into()), ..spec }
    }

    /// A model that came without data. Until it is given some, it goes by its own name.
    pub fn imported(model: ModelSource, source: Source, shape: Shape) -> Self {
        Self { source: Some(source.clone()), ..Self::new(model, source.name, shape) }
    }

    /// Two modes of unequal weight, for the exact denoiser, so that no network can be blamed for what Langevin dynamics does.
    pub fn two_modes() -> Self {
        let mut experiment = Experiment::new("two-modes", Recipe::Score);
        experiment.training_items = Some(40);
        experiment.schedule.sigma_range = [0.15, 20.0];
        experiment.sampler.langevin_steps = Some(70);
        Self::untrained(experiment, Shape::POINT, None)
    }

    /// Random weights for other settings on the same data.
    pub fn with(&self, experiment: Experiment) -> Self {
        Self { drawing: self.drawing.clone(), ..Self::untrained(experiment, self.shape, self.own_data.clone()) }
    }

    /// The same, for the settings that these choices give.
    pub fn resolved(&self, asked: ExperimentChoices) -> Result<Self> {
        let experiment = asked.resolve(&self.data, self.shape)?;
        Ok(Self { asked: Some(asked), ..self.with(experiment) })
    }

    /// Those of random weights. A stored model has its own, which the lab reads.
    pub fn settings(&self) -> Option<&Experiment> {
        if let ModelSource::Untrained(experiment) = &self.model { Some(experiment) } else { None }
    }

    /// With this change to [`Self::settings`], if it has any.
    pub fn changed(self, change: impl FnOnce(&mut Experiment)) -> Self {
        let Some(mut experiment) = self.settings().cloned() else { return self };
        change(&mut experiment);
        self.with(experiment)
    }

    /// Only one whose settings are valid may be opened.
    pub fn checked(self) -> Result<Self> {
        self.settings().map(|experiment| experiment.validate(self.shape)).transpose()?;
        Ok(self)
    }

    pub fn has_data_of(&self, other: &Self) -> bool {
        self.data == other.data && self.own_data == other.own_data
    }

    /// What it needs from the blob store.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.own_data.iter().chain(self.model.key())
    }
}
