//! The Compare tab: two runs with the same data, noise and t.

mod comparison;
mod differences;
mod figures;
mod pair_settings;
mod pairing;
mod preset;
mod tab;

pub use comparison::{Comparison, Snapshot};
pub use figures::snapshot_index;
pub use pairing::Pairing;
pub use preset::Preset;
pub use tab::CompareTab;
