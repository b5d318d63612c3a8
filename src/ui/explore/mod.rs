//! The Explore tab: the stage with all that belongs to it, for the user's run and for a lesson's. Whatever differs
//! between points and images is in `items`.

mod announcement;
pub mod coordinates;
mod dialogs;
mod editor;
mod filmstrip;
mod formula_lines;
pub mod forward_check;
pub mod forward_formula;
mod inspector;

mod items;
mod memorisation;
pub mod progress;
mod quality;
mod recording;
mod reverse_formula;
mod schedule_plots;
mod stage;
mod stage_bar;
mod steering_dialog;
mod strip;
mod tab;
mod tour;
pub mod transport;

pub use items::Units;
pub use items::points::arrows as point_arrows;
pub use items::points::true_step_figure;
pub use recording::record_stage;
pub use schedule_plots::{over_log_time, over_time};
pub use stage_bar::subtitle;
pub use strip::save_strip;
pub use tab::ExploreTab;
pub use tour::{TOUR_STOPS, Tour};
