use egui::{Color32, Painter, Rect, Ui};

use super::ItemPainter;
use crate::compute::Shape;
use crate::data::{DataInfo, Items};
use crate::ui::figure::pictures;
use crate::ui::widgets::theme::Palette;

const GAP: f32 = 3.0;

pub struct ImagePainter(pub Shape);

impl ImagePainter {
    fn grid(&self, painter: &Painter, rect: Rect, values: &[f32], gap: f32) {
        let cells = pictures::grid(rect, values.len() / self.0.len(), gap);
        pictures::images(painter, &cells, self.0, values);
    }
}

impl ItemPainter for ImagePainter {
    fn thumbnail_count(&self, available: usize) -> usize {
        if available >= 4 { 4 } else { 1 }
    }

    fn thumbnail(&self, painter: &Painter, rect: Rect, values: &[f32], _: &dyn Fn(usize) -> Color32, _: &Palette) {
        self.grid(painter, rect, values, 0.0);
    }

    fn samples(&self, ui: &Ui, rect: Rect, values: &[f32], _: &[u32], _: &Items, _: f32) {
        self.grid(ui.painter(), rect, values, GAP);
    }

    fn data_set(&self, painter: &Painter, rect: Rect, items: &Items, _: &DataInfo, _: &Palette) {
        self.grid(painter, rect, &items.values(0..items.count()), GAP);
    }
}
