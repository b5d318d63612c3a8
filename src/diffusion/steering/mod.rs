//! Guidance by a loss (Chung et al., 2023): what samples are steered toward, and the loss ℓ that says how far off they are.

mod degradation;
mod region;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Level;
use crate::compute::Shape;
pub use degradation::Degradation;
pub use region::Region;

/// That of an observation's noise, or of the place of a region's edge.
const TOLERATED_VARIANCE: f64 = 0.05 * 0.05;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Region(Region),
    /// Samples are to look as `original` does once both are degraded. They learn nothing else of it.
    Observation {
        degradation: Degradation,
        original: Arc<[f32]>,
    },
}

/// ℓ = −`strength` · log p(target | x̂₀), for an x₀ that is Gaussian around x̂₀ with variance 1 − ᾱ (Song et al., 2023). If
/// the data is standard normal, x₀ is just that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steering {
    pub target: Target,
    pub strength: f64,
}

impl Steering {
    pub const STRENGTHS: std::ops::RangeInclusive<f64> = 0.0..=10.0;

    /// The vectors whose lengths are the items' distances from the target.
    pub fn gaps(&self, shape: Shape, items: &[f32]) -> Vec<f32> {
        match &self.target {
            Target::Region(region) => region.gaps(items),
            Target::Observation { degradation, original } => degradation.apply(shape, &errors(items, original)),
        }
    }

    /// The gradient of ℓ in each x̂₀.
    pub fn gradient(&self, shape: Shape, estimates: &[f32], level: Level) -> Vec<f32> {
        let doubt = level.noise_variance();
        let gradient = match &self.target {
            Target::Region(region) => region.gradient(estimates, TOLERATED_VARIANCE + doubt),
            Target::Observation { degradation, original } => {
                // Aᵀ(0.05² I + (1 − ᾱ) AAᵀ)⁻¹A
                let response = |gain: f64| gain * gain / (TOLERATED_VARIANCE + doubt * gain * gain);
                degradation.apply_with(shape, &errors(estimates, original), response)
            }
        };
        gradient.into_iter().map(|value| self.strength as f32 * value).collect()
    }

    /// Whether it can steer items of this shape. A link may hold anything.
    pub fn suits(&self, shape: Shape) -> bool {
        let is_image = shape.is_image();
        let fits = match &self.target {
            Target::Region(_) => !is_image,
            Target::Observation { degradation, original } => {
                let degrades =
                    if let Degradation::Mask(lost) = degradation { lost.len() == shape.len() } else { is_image };
                degrades && original.len() == shape.len() && original.iter().all(|value| value.abs() < 1e3)
            }
        };
        fits && Self::STRENGTHS.contains(&self.strength)
    }
}

fn errors(items: &[f32], original: &[f32]) -> Vec<f32> {
    items.iter().zip(original.iter().cycle()).map(|(ours, theirs)| ours - theirs).collect()
}
