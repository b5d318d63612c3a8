use egui::{Color32, Painter, Rect, StrokeKind, Ui};
use glam::Vec2;

use super::{ItemPainter, class_colours};
use crate::data::{DataInfo, Items};
use crate::ui::figure::plane::{Key, Plane, USUAL_REACH};
use crate::ui::widgets::theme::Palette;

pub struct PointPainter;

impl ItemPainter for PointPainter {
    fn thumbnail_count(&self, available: usize) -> usize {
        available.min(700)
    }

    fn thumbnail(
        &self,
        painter: &Painter,
        rect: Rect,
        values: &[f32],
        colour: &dyn Fn(usize) -> Color32,
        palette: &Palette,
    ) {
        painter.rect(rect, 4, palette.page, (1.0, palette.rule), StrokeKind::Inside);
        let plane = Plane::new(painter, rect.shrink(1.0), Vec2::ZERO, USUAL_REACH);
        plane.called("samples").dots(values, 0.7, colour);
        plane.bearings(values, 0.7, colour);
    }

    fn samples(&self, ui: &Ui, rect: Rect, values: &[f32], labels: &[u32], data: &Items, reach: f32) {
        let palette = &Palette::of(ui);
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, reach);
        let colour = class_colours(labels, palette.state, *palette);
        plane.axes(palette);
        let shown = data.values(0..data.count().min(4000));
        plane.called("training data").dots(&shown, 2.0, |_| palette.muted.gamma_multiply(0.07));
        plane.called("samples").dots(values, 1.7, |item| colour(item).gamma_multiply(0.7));
        if let Some(outside) = plane.bearings(values, 1.7, |item| colour(item).gamma_multiply(0.35)) {
            plane.legend(
                &[Key::Dot.of(palette.state, format!("{:.0}% lie beyond the frame", 100.0 * outside))],
                palette,
            );
        }
        plane.name_units(palette);
    }

    fn data_set(&self, painter: &Painter, rect: Rect, items: &Items, info: &DataInfo, palette: &Palette) {
        let plane = Plane::new(painter, rect, Vec2::ZERO, 1.2 * items.reach().clamp(1.0, 6.0));
        let colour = class_colours(items.labels.as_deref().unwrap_or_default(), palette.state, *palette);
        info.scaling.iter().for_each(|scaling| plane.own_axes(palette, scaling.mean, scaling.deviation));
        plane.dots(&items.values(0..items.count()), 1.5, colour);
    }
}
