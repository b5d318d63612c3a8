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
    /// T.
    pub timesteps: usize,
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
    /// That state as y = x/√ᾱ.
    pub y: String,
    /// The fresh noise.
    pub z: String,
    /// The subscript of the level that the transition lands on.
    pub to: &'static str,
}

/// A transition in TeX. `about` says what it is, in a sentence or two.
pub enum Formula {
    /// As x′ = μ + σz. `variance` is σ², for a transition that adds noise.
    Gaussian { mean: String, variance: &'static str, about: &'static str },
    /// As the next y = x/√ᾱ, in terms of the levels' σ.
    Exploding { next: String, about: &'static str },
    /// As the next x, with its noise.
    Whole { next: String, about: &'static str },
}

impl Formula {
    /// The last step of every sampler that is written in y.
    pub(super) fn landing(Symbols { estimate, .. }: &Symbols) -> Self {
        Self::Exploding {
            next: estimate.clone(),
            about: "The last step goes straight to the estimate, and adds no noise.",
        }
    }
}
