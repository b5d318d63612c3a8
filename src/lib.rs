//! Backstep trains a denoising diffusion model and takes its reverse chain apart.
//!
//! ```
//! use backstep::{Backend, Experiment, Model, Recipe};
//!
//! let experiment = Experiment::new("moons", Recipe::Fast);
//! let model = backstep::train(&experiment, 20, Backend::Cpu)?;
//! let samples = backstep::sample(&model, &experiment.sampler, 100, 0, Backend::Cpu)?;
//! assert_eq!(samples.shape, [100, 2]);
//! assert_eq!(Model::from_bytes(&model.to_bytes())?, model);
//! # Ok::<(), backstep::Error>(())
//! ```

#![warn(missing_docs)]
// Much of the lab serves only the screen.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod compute;
mod data;
mod diffusion;
mod error;
mod lab;
#[cfg(not(target_arch = "wasm32"))]
mod native;
mod nn;
#[cfg(feature = "window")]
mod ui;
#[cfg(all(target_arch = "wasm32", feature = "window"))]
mod web;

pub use diffusion::formula::TypedFormula;
pub use diffusion::{
    BetaRange, Coupling, Objective, Output, Sampler, SamplerKind, Schedule, ScheduleKind, ScheduleSettings, Spacing,
    TimeDraw, Variance, Weighting,
};
pub use error::Error;
pub use lab::model::export::Samples;
pub use lab::{Backend, Experiment, Model, Recipe};
#[cfg(not(target_arch = "wasm32"))]
pub use native::{Bound, evaluate, sample, train};
pub use nn::{Optimiser, OptimiserKind};

#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::main;
#[cfg(all(target_arch = "wasm32", feature = "window"))]
#[doc(hidden)]
pub use web::main;
