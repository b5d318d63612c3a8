//! The panel at the left, which sets the data, the model and the sampler of the user's run.

mod data_picker;
mod draft;
mod imported;
pub mod model;
mod panel;
pub mod sampler;

pub use draft::Draft;
pub use panel::SettingsPanel;
