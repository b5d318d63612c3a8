//! The items that the user has chosen, drawn or masked, to noise or to inpaint.

use super::Data;
use crate::compute::Shape;
use crate::diffusion::Region;
use crate::ui::widgets::Undoable;

#[derive(Clone, Debug, PartialEq)]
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

/// One for each shape, so that none is lost to a look at other data.
#[derive(Default)]
pub struct EditedItems {
    items: Vec<(Shape, Undoable<EditedItem>)>,
    /// What points are steered to, or away from.
    pub region: Undoable<Region>,
}

impl EditedItems {
    pub fn get(&mut self, shape: Shape) -> Option<&mut Undoable<EditedItem>> {
        self.items.iter_mut().find(|(held, _)| *held == shape).map(|(_, item)| item)
    }

    /// Starts from this item, unless the user has worked on one.
    pub fn offer(&mut self, shape: Shape, item: EditedItem) {
        self.items.retain(|(held, item)| *held != shape || item.has_changed());
        if self.get(shape).is_none() {
            self.items.push((shape, Undoable::new(item)));
        }
    }
}
