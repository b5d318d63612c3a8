//! Models on the Hugging Face Hub, in the cache that its other clients use.

mod cache;
mod client;
mod repository;
mod settings;

pub use repository::Repository;
pub use settings::HubSettings;
