//! The mathematics of diffusion, in f64 and in the notation of Ho, Jain and Abbeel (2020).

pub mod bound;
mod density_grid;
mod gaussian;
mod mixture;
mod objective;
mod sampler;
mod schedule;

pub use density_grid::DensityGrid;
pub use gaussian::Gaussian;
pub use mixture::Mixture;
pub use objective::{Objective, Output, Weighting};
pub use sampler::{Sampler, SamplerKind, Transition, strided_times};
pub use schedule::{BetaRange, Schedule, ScheduleKind, ScheduleSettings, Variance};

#[cfg(test)]
pub mod diffusers;
#[cfg(test)]
mod tests;
