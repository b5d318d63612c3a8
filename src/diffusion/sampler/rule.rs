//! What a sampler's file provides.

use super::{Sampler, Transition};
use crate::diffusion::Level;

/// One sampler: how it takes a step, and how that step is shown.
pub struct Rule {
    /// Its name on the screen.
    pub label: &'static str,
    /// What it does, in a sentence.
    pub about: &'static str,
    /// A step's calls of the denoiser, each with its update.
    pub transitions: fn(&Sampler, StepLevels) -> Vec<Transition>,
    /// One of those in symbols.
    pub formula: fn(&Sampler, &Transition, &Symbols) -> Formula,
}

/// The levels at the two ends of a step.
#[derive(Clone, Copy)]
pub struct StepLevels {
    /// Where the step before started, if there was one.
    pub before: Option<Level>,
    pub from: Level,
    pub to: Level,
}

/// The TeX that a formula is written with, which the screen colours.
pub struct Symbols {
    /// The state that the denoiser is shown.
    pub x: String,
    /// ε̂.
    pub noise: String,
    /// x̂₀.
    pub estimate: String,
    /// The x̂₀ of the call before.
    pub previous: String,
    /// The subscript of the level that the transition lands on.
    pub to: &'static str,
}

/// A transition in TeX, as x′ = μ + σz.
pub struct Formula {
    pub mean: String,
    /// σ², for a transition that adds noise.
    pub variance: &'static str,
    /// What the mean is, in a sentence or two.
    pub about: &'static str,
}
