//! Tab visits controls in the order in which they are drawn. These let that order differ from the layout's.

use egui::{Align, Layout, Panel, Rect, Role, Ui, UiBuilder, vec2};

use super::layout::landmark;

/// In a row that is laid out from the right, adds controls from left to right.
pub fn left_to_right<R>(ui: &mut Ui, name: &str, controls: impl FnOnce(&mut Ui) -> R) -> R {
    let id = ui.scope_id().with(name);
    let width = ui.data(|data| data.get_temp(id)).unwrap_or(0.0);
    let size = vec2(width, ui.spacing().interact_size.y);
    let shown = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), controls);
    let needed = shown.response.rect.width();
    if (needed - width).abs() > 0.5 {
        ui.data_mut(|data| data.insert_temp(id, needed));
        ui.ctx().request_discard("a row has changed its width");
        ui.ctx().request_repaint();
    }
    shown.inner
}

/// A side panel that has its room, and is filled after the page beside it.
pub struct Reserved(Rect);

impl Reserved {
    pub fn new(ui: &mut Ui, panel: Panel) -> Self {
        let room = |ui: &mut Ui| {
            ui.take_available_space();
            ui.max_rect()
        };
        Self(panel.resizable(false).show(ui, room).inner)
    }

    pub fn fill(self, ui: &mut Ui, role: Role, name: &str, contents: impl FnOnce(&mut Ui)) {
        let mut panel = ui.new_child(UiBuilder::new().id_salt(name).max_rect(self.0));
        panel.shrink_clip_rect(self.0.expand(8.0));
        landmark(&panel, role, name);
        contents(&mut panel);
    }
}
