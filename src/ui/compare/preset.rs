//! The pairs of experiments that are offered ready-made.

use crate::diffusion::{Coupling, Output, Sampler, SamplerKind, ScheduleKind, Spacing, Variance, Weighting};
use crate::lab::{Experiment, Recipe};
use crate::ui::session::Training;
use crate::ui::widgets::Choice;

pub const PRESETS: [Choice<Option<Preset>>; 8] = [
    (Some(Preset::Schedules), "linear against cosine", "Two schedules, both with output v."),
    (Some(Preset::Outputs), "ε against v", "Two outputs, with the same loss."),
    (Some(Preset::Weightings), "simple against bound", "Two weightings of the same error."),
    (
        Some(Preset::Variances),
        "βₜ against β̃ₜ",
        "One model, trained twice to the same weights, sampled in ten steps with each variance.",
    ),
    (
        Some(Preset::Additions),
        "2020 against today",
        "The plain settings of 2020, and the DDPM recipe with its additions.",
    ),
    (
        Some(Preset::Flow),
        "DDPM against flow matching",
        "The two recipes, each with its own sampler and 50 calls of the network.",
    ),
    (
        Some(Preset::Solvers),
        "SDE against ODE",
        "One model, trained twice to the same weights, sampled in 20 steps with fresh noise and without.",
    ),
    (
        Some(Preset::Transport),
        "independent against transport",
        "Flow matching with and without minibatch optimal transport, sampled in 4 steps.",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    Schedules,
    Outputs,
    Weightings,
    Variances,
    Additions,
    Flow,
    Solvers,
    Transport,
}

impl Preset {
    /// On the data on show. Most are two changes of the plain settings of 2020.
    pub fn experiments(self, main: &Training) -> [Experiment; 2] {
        let shape = main.origin.shape;
        let data = &main.experiment.data;
        let on_this_data = |experiment| main.experiment.with_settings_of(experiment);
        let mut pair = [(); 2].map(|()| on_this_data(Recipe::Ddpm.plain(data, shape)));
        let [first, second] = &mut pair;
        match self {
            Self::Schedules => {
                // With output ε, the cosine schedule's first step would amplify every error 20,000 times.
                first.objective.output = Output::V;
                first.objective.weighting = Weighting::VError;
                second.objective = first.objective;
                second.schedule.kind = ScheduleKind::Cosine;
            }
            Self::Outputs => second.objective.output = Output::V,
            Self::Weightings => second.objective.weighting = Weighting::Bound,
            Self::Additions => *second = on_this_data(Experiment::for_shape(data, shape, Recipe::Ddpm)),
            Self::Flow => {
                return [Recipe::Ddpm, Recipe::Flow]
                    .map(|recipe| on_this_data(Experiment::for_shape(data, shape, recipe)));
            }
            Self::Solvers => {
                let tuned = on_this_data(Experiment::for_shape(data, shape, Recipe::Ddpm));
                let sampler = |kind| Sampler { kind, steps: 20, spacing: Spacing::Karras, ..tuned.sampler };
                return [SamplerKind::Sde, SamplerKind::Euler]
                    .map(|kind| Experiment { sampler: sampler(kind), ..tuned.clone() });
            }
            Self::Transport => {
                let mut flow = on_this_data(Experiment::for_shape(data, shape, Recipe::Flow));
                flow.sampler.steps = 4;
                return [Coupling::Independent, Coupling::OptimalTransport]
                    .map(|coupling| Experiment { coupling, ..flow.clone() });
            }
            Self::Variances => {
                first.sampler.steps = 10;
                second.sampler.steps = 10;
                first.sampler.variance = Variance::Beta;
            }
        }
        pair
    }
}
