//! An experiment and its jobs. The page, the window, the command line and the tests all drive these.

mod backend;
pub mod bench;
mod chain;
mod checkpoint;
mod experiment;
mod frame;
mod host;
mod inspection;
mod model;
mod nearest;
mod pacer;
pub mod protocol;
mod run;
mod service;
mod trainer;
mod training_program;

pub use backend::{Backend, BackendSettings, Workbench};
pub use chain::{ChainRequest, Denoiser, Inpainting, Start, run_chain};
pub use experiment::{Experiment, Recipe};
pub use frame::{Frame, Precision, Quantised};
pub use host::{Host, PRETRAINED, load_built_in, load_pretrained};
pub use inspection::{Example, Inspection};
pub use model::{Frozen, Model, recent_loss};
pub use nearest::Neighbours;
pub use service::serve;
pub use trainer::Trainer;

#[cfg(test)]
mod tests;
