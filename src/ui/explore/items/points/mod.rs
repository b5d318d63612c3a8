//! Points: a cloud on a plane, a step as arrows, and its values as a table.

pub mod arrows;
mod details;
mod editor;
mod fields;
mod overlays;
mod pane;
mod step_close_up;
mod target;
mod true_step;
pub mod true_step_figure;

pub use details::PointDetails;
pub use editor::PointEditor;
pub use pane::PointPane;
pub use target::RegionEditor;
