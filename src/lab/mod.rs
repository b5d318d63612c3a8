//! An experiment and its jobs. The page, the window, the command line and the tests all drive these.

pub mod measure;
pub mod model;
pub mod runtime;
pub mod sampling;
pub mod training;
mod workload;

pub use measure::nearest::Neighbours;
pub use measure::profile::Profile;
pub use measure::request::{MeasurementKind, MeasurementRequest, MeasurementResult};
#[cfg(not(target_arch = "wasm32"))]
pub use measure::scorer::Subject;
pub use model::experiment::Experiment;
pub use model::frozen::Frozen;
pub use model::recipe::Recipe;
pub use model::{Model, recent_loss};
pub use runtime::device::Device;
pub use runtime::device_selector::{Backend, BackendSettings, DeviceSelector};
pub use runtime::host::{Host, PRETRAINED, load_built_in, load_pretrained};
pub use runtime::service::serve;
pub use sampling::chain::{ChainContext, last_frame, run_chain};
pub use sampling::denoiser::Denoiser;
pub use sampling::frame::{Frame, Precision, Quantised};
pub use sampling::inspection::Inspection;
pub use sampling::request::{ChainRequest, Inpainting, Start};
pub use training::example::Example;
pub use training::trainer::Trainer;
pub use workload::Workload;

#[cfg(test)]
mod tests;
