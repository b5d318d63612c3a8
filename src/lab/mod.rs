//! Models and the work on them. The page, the window, the command line and the tests all drive these.
//!
//! The folders are layers, and each imports only from those before it: [`device`], [`model`], [`sampling`],
//! [`training`], [`measure`], [`service`]. The short names below are for the screen and the hosts. Inside the lab every
//! import names its layer, and `tests/native/layers.rs` holds it to that.

pub mod device;
pub mod measure;
pub mod model;
pub mod sampling;
pub mod service;
pub mod training;

pub use device::{Backend, BackendSettings, Host, Workload};
pub use measure::nearest::Neighbours;
pub use measure::profile::Profile;
pub use measure::{MeasurementKind, MeasurementResult};
pub use model::shipped::ShippedModel;
pub use model::{Chosen, Experiment, ExperimentChoices, Frozen, Model, Recipe, Setting, SettingName, recent_loss};
pub use sampling::{ChainRequest, Denoiser, Frame, Inpainting, Inspection, Precision, Quantised, Start};
pub use service::main_loop::serve;
pub use service::protocol::MeasurementRequest;
pub use training::Example;
#[cfg(not(target_arch = "wasm32"))]
pub use {
    device::Device,
    model::shipped::{load_built_in, load_pretrained},
    sampling::{ChainContext, run_chain},
    service::DeviceSelector,
    training::Trainer,
};

#[cfg(test)]
mod tests;
