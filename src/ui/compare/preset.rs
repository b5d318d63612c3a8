//! The pairs of experiments that are offered ready-made.

use crate::diffusion::{Coupling, Output, SamplerKind, ScheduleKind, Spacing, TimeDraw, Variance, Weighting};
use crate::lab::{Experiment, Recipe, Setting};
use crate::nn::{Optimiser, OptimiserKind};
use crate::ui::session::Training;
use crate::ui::widgets::Choice;

pub const PRESETS: [Choice<Option<Preset>>; 10] = [
    (Some(Preset::Schedules), "linear against cosine", "Two schedules, both with output v."),
    (Some(Preset::Outputs), "ε against v", "Two outputs, with the same loss."),
    (
        Some(Preset::Mean),
        "μ against ε",
        "From Table 2 of Ho et al.: predicting the step's mean, or the noise. Both train on the bound, and sample in all 100 steps.",
    ),
    (Some(Preset::Weightings), "simple against bound", "From Table 2 of Ho et al.: two weightings of the same error."),
    (
        Some(Preset::LearnedVariance),
        "learned against fixed σₜ²",
        "From Table 2 of Ho et al., but learned as Nichol and Dhariwal do: between β̃ₜ and βₜ, with the simple loss for the mean.",
    ),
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
        "One model, trained twice to the same weights, sampled in 50 steps with fresh noise and without.",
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
    Mean,
    Weightings,
    LearnedVariance,
    Variances,
    Additions,
    Flow,
    Solvers,
    Transport,
}

impl Preset {
    /// On the data on show. Most are two changes of the plain settings of 2020.
    pub fn experiments(self, main: &Training) -> [Experiment; 2] {
        let paper = [
            Setting::Skip(false),
            Setting::Mixer(false),
            Setting::Times(TimeDraw::Uniform),
            Setting::Stratified(false),
            Setting::Optimiser(OptimiserKind::Adam),
            Setting::Rate(3e-3),
            Setting::WarmUp(50),
            Setting::DecayAfter(0),
            Setting::Momentum(Optimiser::first_momentum()),
            Setting::Spacing(Spacing::Even),
        ];
        let ddpm = main.asked.by_recipe(Recipe::Ddpm);
        let flow = main.asked.by_recipe(Recipe::Flow);
        let plain = ddpm.with(paper);
        let pair = match self {
            Self::Schedules => {
                // With output ε, the cosine schedule's first step would amplify every error 20,000 times.
                let v = plain.with([Setting::Output(Output::V), Setting::Weighting(Weighting::VError)]);
                [ScheduleKind::Linear, ScheduleKind::Cosine].map(|kind| v.with([Setting::Schedule(kind)]))
            }
            Self::Outputs => [plain.clone(), plain.with([Setting::Output(Output::V)])],
            Self::Weightings => [plain.clone(), plain.with([Setting::Weighting(Weighting::Bound)])],
            Self::Mean => {
                // The mean is that of one step, and a stride would amplify its error.
                let every_step = [Setting::Timesteps(100), Setting::Steps(100), Setting::Weighting(Weighting::Bound)];
                [Output::Mean, Output::Epsilon]
                    .map(|output| plain.with(every_step.clone()).with([Setting::Output(output)]))
            }
            Self::LearnedVariance => [plain.with([Setting::LearnedVariance(true)]), plain],
            Self::Additions => [plain, ddpm],
            Self::Flow => [ddpm, flow],
            Self::Solvers => [SamplerKind::Sde, SamplerKind::Euler]
                .map(|kind| ddpm.with([Setting::Sampler(kind), Setting::Steps(50), Setting::Spacing(Spacing::Karras)])),
            Self::Transport => [Coupling::Independent, Coupling::OptimalTransport]
                .map(|coupling| flow.with([Setting::Steps(4), Setting::Coupling(coupling)])),
            Self::Variances => [Variance::Beta, Variance::Posterior]
                .map(|variance| plain.with([Setting::Steps(10), Setting::Variance(variance)])),
        };
        pair.map(|choices| choices.resolve(&main.origin.data, main.origin.shape).expect("a preset suits any data"))
    }
}
