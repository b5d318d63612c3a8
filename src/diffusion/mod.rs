//! The mathematics of diffusion, in f64 and in the notation of Ho, Jain and Abbeel (2020).
//! `docs/mathematics.md` lists each formula with its Rust, its WGSL and its test.

pub mod bound;
mod coupling;
mod density;
pub mod formula;
mod mean;
mod objective;
pub mod ode;
mod process;
mod sampler;
mod steering;
mod variants;

pub use coupling::{Coupling, optimal_pairing};
pub use density::{DensityGrid, Gaussian, Mixture};
pub use mean::Mean;
pub use objective::{Objective, Output, Preconditioning, TimeDraw, TimeSlots, Weighting};
pub use process::{
    BetaRange, Coordinates, LEARNED_KNOTS, Level, Schedule, ScheduleKind, ScheduleSettings, Spacing, Stride, Variance,
    strided_times, without_total_loss,
};
#[cfg(not(target_arch = "wasm32"))]
pub use process::{MAX_BETA, MAX_TIMESTEPS};
pub use sampler::{Formula, Plan, Role, Sampler, SamplerKind, Symbols, Transition, Visit};
pub use steering::{Degradation, Region, Steering, Target};

#[cfg(test)]
pub mod diffusers;
#[cfg(test)]
mod sigma_tests;
#[cfg(test)]
mod tests;
