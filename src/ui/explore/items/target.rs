//! How the user says what samples are to be steered toward.

use egui::Ui;

use crate::diffusion::Target;
use crate::ui::session::{Data, EditedItems};

pub trait TargetEditor {
    /// Returns the target, or what is still to do before there is one.
    fn show(&mut self, ui: &mut Ui, data: &Data, edited: &mut EditedItems) -> Result<Target, &'static str>;
}
