//! The mathematics of diffusion, in f64 and in the notation of Ho, Jain and Abbeel (2020).

mod objective;
mod sampler;
mod schedule;

pub use objective::{Objective, Output, Weighting};
pub use sampler::{Sampler, SamplerKind, Transition, strided_times};
pub use schedule::{BetaRange, MAX_TIMESTEPS, Schedule, ScheduleKind, ScheduleSettings, Stride, Variance};

#[cfg(test)]
pub mod diffusers;
#[cfg(test)]
mod tests;
