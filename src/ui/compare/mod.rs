//! The Compare tab: two runs with the same data, noise and t.

mod comparison;
mod figures;
mod pair_settings;
mod preset;
mod tab;

pub use comparison::Comparison;
pub use preset::Preset;
pub use tab::CompareTab;

const SIDE_NAMES: [&str; 2] = ["A", "B"];
