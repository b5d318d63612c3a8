use std::sync::Arc;

use crate::compute::Shape;
use crate::data::Drawing;
use crate::diffusion::{Coupling, ScheduleKind};
use crate::lab::service::protocol::ModelSource;
use crate::lab::{Experiment, Frozen, Recipe, ShippedModel};

/// A model for a session to open, in place of any that it has.
#[derive(Clone)]
pub struct ModelSpec {
    pub model: ModelSource,
    /// A valid one. For a stored model it only stands in until the lab has read the real one.
    pub experiment: Experiment,
    pub shape: Shape,
    /// The blob store's key for a user's own data.
    pub own_data: Option<String>,
    /// What that data was made from, if it was drawn.
    pub drawing: Option<Drawing>,
    /// The weights that it is to improve on. With those, it trains as soon as it is open.
    pub before: Option<Arc<Frozen>>,
}

impl ModelSpec {
    /// A learned schedule starts afresh with the weights, and a reflow has no teacher any more.
    pub fn untrained(mut experiment: Experiment, shape: Shape, own_data: Option<String>) -> Self {
        if experiment.schedule.kind != ScheduleKind::Custom {
            experiment.curve.clear();
        }
        if experiment.coupling == Coupling::Reflow {
            experiment.coupling = Coupling::Independent;
        }
        Self {
            model: ModelSource::Untrained(Box::new(experiment.clone())),
            experiment,
            shape,
            own_data,
            drawing: None,
            before: None,
        }
    }

    /// A built-in set, with the recipe that it starts with on the screen.
    pub fn built_in(data: &str) -> Self {
        let shape = Experiment::built_in_shape(data);
        Self::untrained(Experiment::new(data, if shape.is_image() { Recipe::Fast } else { Recipe::Ddpm }), shape, None)
    }

    /// `name` must be a shipped model's.
    pub fn pretrained(name: &str) -> Self {
        let shipped = ShippedModel::named(name).expect("the model is shipped");
        let mut spec = Self::built_in(shipped.data);
        if let Some(recipe) = shipped.recipe() {
            spec.experiment = Experiment::new(shipped.data, recipe);
        }
        Self { model: ModelSource::Pretrained(name.into()), ..spec }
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

    /// What it needs from the blob store.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.own_data.iter().chain(self.model.key())
    }
}
