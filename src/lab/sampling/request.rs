//! Everything that decides a chain's frames.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Denoiser, Precision};
use crate::data::{Classes, DataInfo};
use crate::diffusion::{Level, Plan, Sampler, SamplerKind, Steering};
use crate::lab::model::Frozen;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// x_T ~ N(0, I).
    Noise,
    /// These values, with the x̂₀ of the step before them if there was one.
    Given { x: Vec<f32>, estimate: Vec<f32> },
    /// These clean values, noised to the first level by the forward jump, with that jump's own ε.
    Noised(Vec<f32>),
}

impl Start {
    /// One item's start, for `count` items.
    pub fn repeated(&self, count: usize) -> Self {
        match self {
            Self::Noise => Self::Noise,
            Self::Given { x, estimate } => Self::Given { x: x.repeat(count), estimate: estimate.repeat(count) },
            Self::Noised(clean) => Self::Noised(clean.repeat(count)),
        }
    }
}

/// Where `mask` is not 0, every item keeps `known`, noised to each level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inpainting {
    pub known: Arc<[f32]>,
    pub mask: Arc<[f32]>,
}

impl Inpainting {
    /// The known value at this index of an item, if it is kept.
    pub fn kept(&self, index: usize) -> Option<f32> {
        (self.mask[index] != 0.0).then(|| self.known[index])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainRequest {
    pub denoiser: Denoiser,
    pub start: Start,
    /// The items' numbers, which decide their noise.
    pub items: std::ops::Range<usize>,
    pub seed: u32,
    /// Each item's class. Empty for data without labels.
    pub labels: Vec<u32>,
    pub plan: Plan,
    pub guidance: f64,
    pub guidance_interval: Option<[f64; 2]>,
    /// Earlier weights that guidance leads away from, in place of the prediction without the class (Karras et al., 2024).
    pub guide: Option<Arc<Frozen>>,
    /// Only for a network, and not beside inpainting.
    pub steering: Option<Steering>,
    pub clip: bool,
    pub inpainting: Option<Inpainting>,
    pub precision: Precision,
}

impl ChainRequest {
    /// A chain from noise.
    pub fn new(
        denoiser: Denoiser,
        data: &DataInfo,
        sampler: &Sampler,
        plan: Plan,
        items: std::ops::Range<usize>,
        classes: Classes,
    ) -> Self {
        let is_told_a_class = !data.classes.is_empty() && classes != Classes::None;
        Self {
            denoiser,
            start: Start::Noise,
            labels: data.labels(items.clone(), classes),
            items,
            seed: 0,
            plan,
            guidance: if is_told_a_class { sampler.guidance } else { 1.0 },
            guidance_interval: sampler.guidance_interval,
            guide: None,
            steering: None,
            clip: sampler.clip && data.is_bounded(),
            inpainting: None,
            precision: Precision::Frames,
        }
    }

    /// With autoguidance by the sampler's weight, if there is a guide. That needs no classes.
    pub fn guided_from(self, guide: Option<Arc<Frozen>>, sampler: &Sampler) -> Self {
        Self { guidance: if guide.is_some() { sampler.guidance } else { self.guidance }, guide, ..self }
    }

    /// The weight at this level, which is 1 outside the interval.
    pub fn guidance_at(&self, level: Level) -> f64 {
        let applies =
            self.guidance_interval.is_none_or(|[least, greatest]| (least..=greatest).contains(&level.sigma()));
        if applies { self.guidance } else { 1.0 }
    }

    /// For each sample. Where guidance applies, it asks a network twice.
    pub fn network_calls(&self) -> usize {
        self.plan.transitions.iter().map(|step| 1 + usize::from(self.guidance_at(step.from) != 1.0)).sum()
    }

    /// A chain from these states, with no guidance or clipping.
    pub fn from_states(denoiser: Denoiser, data: &DataInfo, x: Vec<f32>, labels: Vec<u32>, plan: Plan) -> Self {
        let plain = Self::new(
            denoiser,
            data,
            &Sampler::plain(SamplerKind::Euler, 1),
            plan,
            0..x.len() / data.shape.len(),
            Classes::Shares,
        );
        Self { start: Start::Given { x, estimate: Vec::new() }, labels, ..plain }
    }
}
