//! Models in the layout of Hugging Face's diffusers, read and written. `docs/diffusers.md` says what is supported.

mod keys;
mod layout;
mod listing;
mod network_config;
mod pipeline;
mod scheduler_config;
mod source;
mod weights;

pub use layout::Layout;
#[cfg(not(target_arch = "wasm32"))]
pub use listing::HubFile;
pub use listing::Listing;
pub use pipeline::{Description, describe, read, write};
pub use source::{HubName, Source};
