//! One file a panel.

mod banners;
mod break_it;
mod compare;
mod controls;
mod data_picker;
mod dialogs;
mod drawing_pad;
mod editor;
mod explore;
mod filmstrip;
mod forward_check;
mod import;
mod inspector;
mod lessons;
mod memorisation;
mod model;
mod network;
mod objective;
mod point_overlays;
mod point_step;
mod progress;
mod quantities;
mod sampler;
mod schedule_plots;
mod screen;
mod stage;
mod stage_bar;
mod status_bar;
mod title_bar;
mod transport;
mod update_formula;

pub use screen::Screen;
