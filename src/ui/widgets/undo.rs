use egui::Ui;

use super::button;

/// Something that the user makes, with each of its earlier states.
#[derive(Default)]
pub struct Undoable<T> {
    pub value: T,
    earlier: Vec<T>,
    /// Whether a drag has changed it, and goes on. A whole drag is one change.
    changing: bool,
}

impl<T: Clone + PartialEq> Undoable<T> {
    pub fn new(value: T) -> Self {
        Self { value, earlier: Vec::new(), changing: false }
    }

    pub fn has_changed(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Takes on a value from elsewhere, as a change that can be undone.
    pub fn set(&mut self, value: T) {
        if value != self.value {
            self.earlier.push(std::mem::replace(&mut self.value, value));
        }
    }

    /// Shows controls that may change it. Returns whether a change has just ended.
    pub fn edit(&mut self, ui: &mut Ui, controls: impl FnOnce(&mut Ui, &mut T)) -> bool {
        let before = self.value.clone();
        controls(ui, &mut self.value);
        if self.value != before && !std::mem::replace(&mut self.changing, true) {
            self.earlier.push(before);
        }
        !ui.input(|input| input.pointer.any_down()) && std::mem::take(&mut self.changing)
    }

    /// Returns whether it was pressed.
    pub fn undo_button(&mut self, ui: &mut Ui) -> bool {
        let pressed =
            ui.add_enabled_ui(self.has_changed(), |ui| button(ui, "Undo", "Take back the last change.")).inner;
        self.earlier.pop_if(|_| pressed).map(|earlier| self.value = earlier).is_some()
    }
}
