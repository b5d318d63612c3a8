//! All that decides what the screen shows of a model, as one value.

use serde::{Deserialize, Serialize};

use super::choices::MOST_INTERVENTIONS;
use super::{Choices, Cursor, Followed, Intervention, Training, Zoom};
use crate::data::{DataInfo, Dealing};
use crate::diffusion::{Level, Sampler, Schedule, Weighting};
use crate::lab::{Experiment, Start};
use crate::ui::item_options::ItemOptions;

/// Far beyond any sound sample or view, in the model's units.
const FARTHEST: f32 = 1e6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelView {
    /// The nearest whole step.
    pub t: usize,
    /// The frame's index, which tells apart those near one step.
    #[serde(default)]
    pub frame: Option<usize>,
    #[serde(flatten)]
    pub choices: Choices,
}

impl ModelView {
    pub(super) fn at(Cursor { time, frame }: Cursor, choices: Choices) -> Self {
        Self { t: time.round() as usize, frame, choices }
    }

    pub(super) fn cursor(&self) -> Cursor {
        Cursor { time: self.t as f64, frame: self.frame }
    }

    /// Drops what this model cannot show, since a link may hold anything. Returns the names of those parts.
    pub(super) fn fit(&mut self, data: &DataInfo, training: &Training) -> Vec<&'static str> {
        let schedule = &training.schedule;
        let choices = &mut self.choices;
        let usual_count = training.usual_count();
        // A link need not name a count.
        let has_odd_count = choices.count > 0 && !ItemOptions::of(data.shape).allows_count(choices.count);
        if has_odd_count || choices.count == 0 {
            choices.count = usual_count;
        }
        let has_odd_zoom = !Zoom::REACHES.contains(&choices.zoom.reach) || !are_near(&choices.zoom.centre);
        if has_odd_zoom {
            choices.zoom = Zoom::default();
        }
        choices.interventions = choices.interventions.min(MOST_INTERVENTIONS);
        let is_misplaced = |followed: &mut Followed| match *followed {
            Followed::Item(_) => false,
            Followed::Particle { at, level } => {
                data.shape.len() != at.len() || !are_near(&at) || !is_noisy_level_of(schedule, level)
            }
        };
        let is_guide_lost = choices.guide(training).is_none();
        let has_odd_objective = !choices.objective.is_sound();
        let has_odd_flows = !choices.flows.is_sound();
        let has_odd_dealing = choices.dealing == Dealing::None && training.needs_a_class();
        let parts = [
            ("sample count", has_odd_count),
            ("zoom", has_odd_zoom),
            ("class", choices.class.take_if(|class| *class as usize >= data.classes.len()).is_some()),
            ("choice of no class", reset_if(has_odd_dealing, &mut choices.dealing)),
            ("particle", choices.followed.take_if(is_misplaced).is_some()),
            ("intervention", choices.intervention.take_if(|chosen| !suits(chosen, data, training)).is_some()),
            (
                "autoguidance, which needs the weights of an earlier step",
                choices.guide.take_if(|_| is_guide_lost).is_some(),
            ),
            ("choices on the Objective tab", reset_if(has_odd_objective, &mut choices.objective)),
            ("choices on the Flows tab", reset_if(has_odd_flows, &mut choices.flows)),
        ];
        parts.into_iter().filter_map(|(name, dropped)| dropped.then_some(name)).collect()
    }
}

/// The same for the model of a lesson or a slip, with the only settings that can be changed there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DemoView {
    pub sampler: Sampler,
    pub weighting: Weighting,
    #[serde(rename = "cursor")]
    pub view: ModelView,
}

impl DemoView {
    pub fn new(experiment: &Experiment, view: ModelView) -> Self {
        Self { sampler: experiment.sampler, weighting: experiment.objective.weighting, view }
    }

    /// The model's own settings, with this view's.
    pub fn settings(&self, own: &Experiment) -> Experiment {
        let mut experiment = Experiment { sampler: self.sampler, ..own.clone() };
        experiment.objective.weighting = self.weighting;
        experiment
    }
}

fn reset_if<T: Default>(is_odd: bool, choices: &mut T) -> bool {
    if is_odd {
        *choices = T::default();
    }
    is_odd
}

fn are_near(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() < FARTHEST)
}

fn is_noisy_level_of(schedule: &Schedule, level: Level) -> bool {
    // A spacing finds its levels by their log SNR, so their times carry a rounding error.
    const TOLERANCE: f64 = 1e-6;
    let times = schedule.least_noisy().time - TOLERANCE..=schedule.noisiest().time;
    times.contains(&level.time) && {
        let own = schedule.at_time(level.time);
        (own.log_snr() - level.log_snr()).abs() < TOLERANCE && (own.noise() - level.noise()).abs() < TOLERANCE
    }
}

fn suits(intervention: &Intervention, data: &DataInfo, training: &Training) -> bool {
    let schedule = &training.schedule;
    let Intervention { start, level, before, label, inpainting, steering } = intervention;
    let is_item = |values: &[f32]| values.len() == data.shape.len() && are_near(values);
    let start_suits = match start {
        Start::Noise => true,
        Start::Given { x, estimate } => is_item(x) && is_item(estimate),
        Start::Noised(clean) => is_item(clean),
    };
    let classes = data.classes.len();
    start_suits
        && is_noisy_level_of(schedule, *level)
        && before.is_none_or(|before| before.time > level.time && is_noisy_level_of(schedule, before))
        && label.map_or(classes == 0, |label| classes > 0 && label <= training.last_label())
        && steering.as_ref().is_none_or(|steering| steering.suits(data.shape) && inpainting.is_none())
        && inpainting.as_ref().is_none_or(|kept| is_item(&kept.known) && is_item(&kept.mask))
}
