//! One file a panel.

mod data_picker;
mod dialogs;
mod editor;
mod filmstrip;
mod forward_check;
mod inspector;
mod memorisation;
mod model;
mod point_overlays;
mod point_step;
mod progress;
mod sampler;
mod schedule_plots;
mod stage;
mod stage_bar;
mod status_bar;
mod transport;
mod update_formula;

pub mod explore;
