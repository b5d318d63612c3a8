//! An experiment and its jobs. The page, the window, the command line and the tests all drive these.

mod backend;
pub mod bench;
mod chain;
mod checkpoint;
mod denoiser;
pub mod evaluation;
mod experiment;
pub mod export;
mod frame;
pub mod gradient_check;
mod host;
pub mod import;
mod inspection;
pub mod likelihood;
mod model;
mod nearest;
mod pacer;
mod profile;
pub mod protocol;
mod run;
mod scorer;
mod service;
mod study;
mod trainer;
mod training_program;

pub use backend::{Backend, BackendSettings, Workbench};
pub use chain::{ChainRequest, Inpainting, Start, run_chain};
pub use denoiser::Denoiser;
pub use experiment::{Experiment, Recipe};
pub use frame::{Frame, Precision, Quantised};
pub use host::{Host, PRETRAINED, load_built_in, load_pretrained};
pub use inspection::{Example, Inspection};
pub use model::{Frozen, Model, recent_loss};
pub use nearest::Neighbours;
pub use profile::Profile;
pub use service::serve;
pub use study::{Finding, Question, Study};
pub use trainer::Trainer;
#[cfg(not(target_arch = "wasm32"))]
pub use {backend::Device, scorer::Subject};

#[cfg(test)]
mod tests;
