use egui::{Sense, Ui, vec2};
use glam::Vec2;

use crate::ui::explore::items::{CANVAS, ItemEditor};
use crate::ui::figure::plane::Plane;
use crate::ui::session::{Data, EditedItem};
use crate::ui::widgets::crosshair::pick_at;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, click_word, note};

pub struct PointEditor;

impl ItemEditor for PointEditor {
    /// The height, always.
    fn first_hole(&self, _: usize) -> Vec<bool> {
        vec![false, true]
    }

    fn show(&mut self, ui: &mut Ui, data: &Data, item: &mut EditedItem) {
        let palette = Palette::of(ui);
        note(
            ui,
            format!(
                "{} to place the point. Inpainting keeps its horizontal position and redraws its height.",
                click_word(ui)
            ),
        );
        let (rect, response) = ui.allocate_exact_size(vec2(CANVAS, CANVAS), Sense::click_and_drag());
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, 2.8);
        plane.axes(&palette);
        plane
            .called("training data")
            .dots(&data.shown.values(0..data.shown.count()), 1.4, |_| palette.muted.gamma_multiply(0.35));
        plane.marker(Vec2::from_slice(&item.values), "x_0", palette.estimate, &palette);
        let response = response.named("Canvas", "The arrow keys move the point too.");
        if let Some(pointer) = pick_at(&response, plane.place(Vec2::from_slice(&item.values)), [56; 2]) {
            item.values = plane.point(rect.clamp(pointer)).to_array().into();
        }
    }
}
