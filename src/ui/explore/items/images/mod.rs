//! Images: a grid on the stage, and a step's values as tiles.

mod details;
mod editor;
mod pane;
mod target;

pub use details::ImageDetails;
pub use editor::ImageEditor;
pub use pane::ImagePane;
pub use target::ObservationEditor;

use egui::{Align2, Color32, Rect, Ui, vec2};

use crate::compute::Shape;
use crate::ui::figure::{description, pictures};
use crate::ui::widgets::theme;

/// A training image, with its distance from a sample in the corner.
fn neighbour_image(ui: &Ui, cell: Rect, shape: Shape, values: &[f32], distance: f32) {
    pictures::image(ui.painter(), cell, shape, values);
    description::caption(ui.painter(), cell, &format!("at distance {distance:.2}"));
    let galley = ui.painter().layout_no_wrap(format!("{distance:.2}"), theme::small(), Color32::WHITE);
    let at = Align2::RIGHT_BOTTOM.anchor_size(cell.right_bottom() - vec2(2.0, 0.0), galley.size());
    ui.painter().rect_filled(at, 0, Color32::from_black_alpha(170));
    ui.painter().galley(at.min, galley, Color32::WHITE);
}
