//! All that Explore does differently for points and for images. Each concern is a trait, which `points` and `images`
//! implement in a file of the same name, and [`ItemViews::of`] chooses between them.

mod details;
mod editor;
mod images;
mod pane;
pub mod points;
mod target;

pub use details::{ItemDetails, Quantity};
pub use editor::{CANVAS, ItemEditor};
pub use pane::{ItemPane, PaneClick, PaneContent, PaneFrame, PaneResponse, Units, drawn_scale};
pub use target::TargetEditor;

use crate::ui::session::Session;
use images::{ImageDetails, ImageEditor, ImagePane, ObservationEditor};
use points::{PointDetails, PointEditor, PointPane, RegionEditor};

#[derive(Default)]
pub struct ItemViews {
    point_pane: PointPane,

    image_pane: ImagePane,
}

pub struct ItemView<'a> {
    pub pane: &'a mut dyn ItemPane,
    pub details: &'a dyn ItemDetails,
    pub new_editor: fn() -> Box<dyn ItemEditor>,
    pub new_target_editor: fn() -> Box<dyn TargetEditor>,
}

impl ItemViews {
    pub fn of(&mut self, session: &Session) -> ItemView<'_> {
        if session.training.origin.shape.is_image() {
            let new_editor = || Box::new(ImageEditor::default()) as _;
            let new_target_editor = || Box::new(ObservationEditor::default()) as _;
            ItemView { new_target_editor, pane: &mut self.image_pane, details: &ImageDetails, new_editor }
        } else {
            let new_editor = || Box::new(PointEditor) as _;
            let new_target_editor = || Box::new(RegionEditor::default()) as _;
            ItemView { new_target_editor, pane: &mut self.point_pane, details: &PointDetails, new_editor }
        }
    }
}
