//! An experiment and its jobs. The page, the window, the command line and the tests all drive these.

pub mod measure;
pub mod model;
pub mod runtime;
pub mod sampling;
pub mod training;

pub use measure::nearest::Neighbours;
pub use measure::profile::Profile;
pub use measure::request::{MeasurementKind, MeasurementRequest, MeasurementResult};
#[cfg(not(target_arch = "wasm32"))]
pub use measure::scorer::Subject;
pub use model::experiment::{Experiment, Recipe};
pub use model::{Frozen, Model, recent_loss};
#[cfg(not(target_arch = "wasm32"))]
pub use runtime::devices::Device;
pub use runtime::devices::{Backend, BackendSettings, DeviceSelector};
pub use runtime::host::{Host, PRETRAINED, load_built_in, load_pretrained};
pub use runtime::service::serve;
pub use sampling::chain::{ChainRequest, Inpainting, Start, run_chain};
pub use sampling::denoiser::Denoiser;
pub use sampling::frame::{Frame, Precision, Quantised};
pub use sampling::inspection::{Example, Inspection};
pub use training::trainer::Trainer;

#[cfg(test)]
mod tests;
