//! What the user has asked to see.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::page_choices::{FlowsChoices, InspectorChoices, NetworkChoices, ObjectiveChoices};
use super::paper_choices::PaperChoices;
use super::{ChainFrames, Training};
use crate::compute::Shape;
use crate::data::{Classes, Dealing};
use crate::diffusion::{Coordinates, Level, Plan, Schedule, Steering};
use crate::lab::{Frozen, Inpainting, Start, Workload};
use crate::ui::packed::is_default;

/// More than any usual chain has.
const ITEMS_PER_INTERVENTION: usize = 100_000;
/// Few enough that no two share noise, even where the largest images wrap the generator's index round.
pub(super) const MOST_INTERVENTIONS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    #[default]
    Forward,
    Reverse,
}

/// Which of xₜ and x̂₀ the stage shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    State,
    Estimate,
    #[default]
    Both,
    /// Both where there is room, and otherwise the state.
    Fitting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Denoisers {
    #[default]
    Network,
    Exact,
    /// Side by side, from the same noise.
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    #[default]
    Off,
    Noise,
    Score,
    Velocity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overlays {
    pub data: bool,
    pub trails: bool,
    pub density: bool,
    pub field: Field,
    /// Where the learned field differs from the exact one.
    pub field_error: bool,
    pub true_step: bool,
    pub neighbours: bool,
    /// The forward chain step by step, beside its jump.
    pub stepwise: bool,
    /// The samples' quality, beside the loss.
    pub quality: bool,
}

/// The part of the plane that is in view, in every pane alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zoom {
    pub centre: [f32; 2],
    pub reach: f32,
}

impl Zoom {
    pub const REACHES: std::ops::RangeInclusive<f32> = 0.05..=3000.0;
}

impl Default for Zoom {
    fn default() -> Self {
        Self { centre: [0.0; 2], reach: 2.3 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Followed {
    Item(usize),
    /// A point placed by hand at this level.
    Particle {
        at: [f32; 2],
        level: Level,
    },
}

/// Many futures of one state, shown in place of the usual samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intervention {
    /// For one item.
    pub start: Start,
    pub level: Level,
    /// Where the step before began, if the sampler remembers that step.
    pub before: Option<Level>,
    pub label: Option<u32>,
    pub inpainting: Option<Inpainting>,
    #[serde(default)]
    pub steering: Option<Steering>,
}

impl Intervention {
    /// Samples from pure noise, steered. `label` is every sample's, if the data has classes.
    pub fn steered(steering: Steering, schedule: &Schedule, label: Option<u32>) -> Self {
        Self {
            start: Start::Noise,
            level: schedule.noisiest(),
            before: None,
            label,
            inpainting: None,
            steering: Some(steering),
        }
    }

    /// How many samples it shows.
    pub fn count(&self, workload: Workload) -> usize {
        if self.steering.is_some() { workload.stage_samples } else { workload.futures }
    }

    pub fn title(&self) -> String {
        match self.start {
            Start::Noise if self.steering.is_some() => "Steered by a loss".into(),
            Start::Noise => "Inpainting".into(),
            Start::Given { .. } => format!("Futures of one sample from t = {}", self.level),
            Start::Noised(_) => format!("One item, noised to t = {} and back", self.level),
        }
    }
}

/// Every choice about one model that changes a number or a picture. A link holds each field, by its name here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub direction: Direction,
    pub shown: Shown,
    pub coordinates: Coordinates,
    pub denoisers: Denoisers,
    pub overlays: Overlays,
    pub count: usize,
    /// Every sample's class. Without one, `dealing` decides.
    pub class: Option<u32>,
    /// A link that does not say has them in turn.
    #[serde(default = "in_turn")]
    pub dealing: Dealing,
    /// The training step whose weights guidance leads away from. Without one, it leads away from having no class.
    pub guide: Option<u32>,
    /// How many times new noise has been asked for.
    pub draws: u32,
    pub followed: Option<Followed>,
    pub intervention: Option<Intervention>,
    pub zoom: Zoom,
    /// Counts them, so that each has its own noise.
    pub interventions: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub inspector: InspectorChoices,
    #[serde(skip_serializing_if = "is_default")]
    pub objective: ObjectiveChoices,
    #[serde(skip_serializing_if = "is_default")]
    pub flows: FlowsChoices,
    #[serde(skip_serializing_if = "is_default")]
    pub network: NetworkChoices,
    #[serde(skip_serializing_if = "is_default")]
    pub paper: PaperChoices,
    /// How many lines of a lesson's algorithm have run.
    #[serde(skip_serializing_if = "is_default")]
    pub algorithm_line: usize,
}

fn in_turn() -> Dealing {
    Dealing::InTurn
}

impl Choices {
    pub fn usual(shape: Shape) -> Self {
        Self {
            count: Workload::of(shape).stage_samples,
            shown: Shown::Fitting,
            overlays: Overlays { data: true, ..Overlays::default() },
            followed: Some(Followed::Item(0)),
            ..Self::default()
        }
    }

    pub fn classes(&self) -> Classes {
        self.class.map_or(self.dealing.into(), Classes::Only)
    }

    /// The reverse chain's plan, which an intervention starts part of the way down.
    pub fn reverse_plan(&self, training: &Training) -> Plan {
        let sampler = &training.experiment.sampler;
        match &self.intervention {
            Some(intervention) => sampler.plan_from(&training.schedule, intervention.before, intervention.level),
            None => sampler.plan(&training.schedule),
        }
    }

    pub fn guide(&self, training: &Training) -> Option<Arc<Frozen>> {
        training.previews.milestones().find(|weights| Some(weights.step) == self.guide).cloned()
    }

    pub fn steering(&self) -> Option<&Steering> {
        self.intervention.as_ref().filter(|_| self.direction == Direction::Reverse)?.steering.as_ref()
    }

    /// The menus say why these are off.
    pub(super) fn drop_what_needs_independence(&mut self) {
        let field = if self.overlays.field == Field::Score { Field::Velocity } else { self.overlays.field };
        self.overlays = Overlays { density: false, field, field_error: false, true_step: false, ..self.overlays };
        self.denoisers = Denoisers::Network;
        self.intervention.take_if(|chosen| !matches!(chosen.start, Start::Given { .. }) || chosen.inpainting.is_some());
    }

    /// The data has no noise to predict, so there the field is drawn only to be set beside the exact one, at t = 1.
    pub fn has_field_at(&self, level: Level) -> bool {
        self.overlays.field_error || (self.overlays.field != Field::Off && !level.is_data())
    }

    /// The followed item, if this chain has it.
    pub fn followed_item(&self, chain: &ChainFrames) -> Option<usize> {
        let Followed::Item(item) = self.followed? else { return None };
        (item < chain.count()).then_some(item)
    }

    /// On another chain the first item takes the place of whatever was followed.
    pub(super) fn follow_afresh(&mut self) {
        self.followed = self.followed.map(|_| Followed::Item(0));
    }

    /// Drops whatever belongs to one chain alone.
    pub(super) fn leave_chain(&mut self) {
        self.follow_afresh();
        self.intervention = None;
        self.draws = 0;
    }

    pub fn intervene(&mut self, intervention: Intervention) {
        self.interventions = self.interventions % MOST_INTERVENTIONS + 1;
        self.intervention = Some(intervention);
        self.direction = Direction::Reverse;
        self.follow_afresh();
    }

    /// The item number of the intervention's first future. No recent chain has used it, so its noise is fresh.
    pub(super) fn first_future(&self) -> usize {
        self.interventions * ITEMS_PER_INTERVENTION
    }
}
