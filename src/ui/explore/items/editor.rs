//! How an item is chosen, changed and masked.

use egui::Ui;

use crate::ui::session::Data;

/// The side of the square that the item is edited in.
pub const CANVAS: f32 = 280.0;

pub trait ItemEditor {
    /// What is masked to begin with, of an item with this many values.
    fn first_hole(&self, values: usize) -> Vec<bool>;

    fn show(&mut self, ui: &mut Ui, data: &Data, item: &mut EditedItem);
}

pub struct EditedItem {
    pub values: Vec<f32>,
    /// Whether each value is to be filled in by the model.
    pub hole: Vec<bool>,
    /// The class count stands for no class.
    pub label: u32,
}

impl EditedItem {
    /// Keeps the mask.
    pub fn copy_training_item(&mut self, data: &Data, index: usize) {
        self.values = data.shown.item(index);
        self.label = data.shown.labels.as_ref().map_or(0, |labels| labels[index]);
    }
}
