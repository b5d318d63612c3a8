//! What the learner has asked to see.

use glam::Vec2;

use serde::{Deserialize, Serialize};

use super::Slip;
use crate::compute::Shape;
use crate::lab::{Inpainting, Start};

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
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Denoisers {
    #[default]
    Network,
    Exact,
    /// Side by side, from the same noise.
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Field {
    #[default]
    Off,
    Noise,
    Score,
}

#[derive(Clone, Copy, Debug, Default)]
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Followed {
    Item(usize),
    /// A point placed by hand at time `t`.
    Particle {
        at: Vec2,
        t: usize,
    },
}

/// Many futures of one state, shown in place of the usual samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervention {
    pub title: String,
    /// For one item.
    pub start: Start,
    pub t: usize,
    /// The time of the step before `t`, if the chain is being continued.
    pub before: Option<usize>,
    pub label: Option<u32>,
    pub inpainting: Option<Inpainting>,
    /// The first future's item number. No earlier chain used it, so its noise is fresh.
    pub first_item: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub direction: Direction,
    pub shown: Shown,
    pub denoisers: Denoisers,
    pub overlays: Overlays,
    pub count: usize,
    /// Every sample's class. Without one, they take turns.
    pub class: Option<u32>,
    /// How many times new noise has been asked for.
    pub draws: u32,
    pub followed: Option<Followed>,
    pub intervention: Option<Intervention>,
    /// The corners of the stage, over which a field is measured.
    pub field_area: [Vec2; 2],
    /// A mistake that the reverse chain makes on purpose.
    pub slip: Option<Slip>,
}

impl Choices {
    pub fn usual(shape: Shape) -> Self {
        Self { count: if shape.is_image() { 16 } else { 2000 }, ..Self::default() }
    }
}
