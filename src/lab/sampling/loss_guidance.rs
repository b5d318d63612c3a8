//! Guidance by a loss, as part of a chain's step.
//!
//! Adding −∇ℓ to the score adds −(1 − ᾱ)/√ᾱ · ∇ℓ to x̂₀, which is the pull. Since x̂₀ = a x + b · output, the gradient has
//! a direct part, and a part that goes back through the network.

use super::inspection::combine;
use crate::compute::constants::LARGEST_PULL;
use crate::compute::{BufferView, LoadedProgram, Shape};
use crate::diffusion::{Level, Steering};

/// A schedule can leave so little signal that the factor on ∇ℓ would overflow.
const LARGEST_FACTOR: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct PullViews {
    pub direct: BufferView,
    /// Where the backward pass starts, and where it ends.
    pub d_output: BufferView,
    pub through: BufferView,
}

impl PullViews {
    /// Between the two passes. ℓ is taken at the network's own x̂₀, before any other guidance or clipping.
    pub fn write(
        &self,
        loaded: &mut dyn LoadedProgram,
        (steering, shape, level): (&Steering, Shape, Level),
        [(from_x, x), (from_output, output)]: [(f64, &[f32]); 2],
    ) {
        let gradient = steering.gradient(shape, &combine(&[(from_x, x), (from_output, output)]), level);
        let factor = -(level.noise_variance() / level.signal()).min(LARGEST_FACTOR);
        loaded.write(self.direct, &combine(&[(factor * from_x, &gradient)]));
        loaded.write(self.d_output, &combine(&[(factor * from_output, &gradient)]));
    }
}

/// The pull that the step's kernel makes of its two parts.
pub fn pull(direct: &[f32], through: &[f32]) -> Vec<f32> {
    direct.iter().zip(through).map(|(direct, through)| (direct + through).clamp(-LARGEST_PULL, LARGEST_PULL)).collect()
}
