//! A step's step_values side by side: tiles for an image, a table for a point.

use egui::{Align2, Color32, Rect, RichText, Sense, Ui, vec2};

use crate::compute::Shape;
use crate::ui::figure::numbers::{fixed, number};
use crate::ui::figure::{formula, pictures};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, theme};

/// Standard normal noise is drawn out to this many deviations.
const NOISE_RANGE: f32 = 2.5;

#[derive(Default)]
pub struct StepValues {
    /// The value that the formula is filled in with: a pixel, or a point's coordinate.
    picked: Option<(Shape, usize)>,
}

/// One quantity of a step.
pub struct Part<'a> {
    symbol: String,
    colour: Color32,
    values: &'a [f32],
    signed: bool,
    help: &'static str,
}

pub fn part<'a>(symbol: &str, colour: Color32, values: &'a [f32], help: &'static str) -> Part<'a> {
    Part {
        symbol: symbol.into(),
        colour,
        values,
        signed: symbol.contains("varepsilon") || symbol.contains("sigma"),
        help,
    }
}

impl StepValues {
    pub fn at(&self, shape: Shape) -> usize {
        let middle = (shape.height / 2 * shape.width + shape.width / 2) * shape.channels;
        self.picked.filter(|(picked_on, _)| *picked_on == shape).map_or(middle, |(_, at)| at)
    }

    pub fn show(&mut self, ui: &mut Ui, shape: Shape, parts: &[Part]) {
        if shape.is_image() {
            self.tiles(ui, shape, parts);
        } else {
            self.table(ui, parts);
        }
    }

    /// Two rows of tiles, each over its symbol and its value at the picked pixel.
    fn tiles(&mut self, ui: &mut Ui, shape: Shape, parts: &[Part]) {
        let palette = Palette::of(ui);
        let at = self.at(shape);
        let columns = parts.len().div_ceil(2);
        let pitch = ui.available_width() / columns as f32;
        let side = (pitch - 10.0).min(if ui.ctx().content_rect().height() < 850.0 { 74.0 } else { 112.0 });
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * (side + 24.0)), Sense::hover());

        for (index, part) in parts.iter().enumerate() {
            let corner = area.min
                + vec2(
                    (index % columns) as f32 * pitch + (pitch - side) / 2.0,
                    (index / columns) as f32 * (side + 24.0),
                );
            let rect = pictures::fitted(Rect::from_min_size(corner.round(), vec2(side, side)), shape);
            let cell = rect.width() / shape.width as f32;
            if part.signed {
                pictures::signed_image(ui.painter(), rect, shape, part.values, NOISE_RANGE, &palette);
            } else {
                pictures::image(ui.painter(), rect, shape, part.values);
            }
            ui.painter().rect_stroke(rect, 0, (1.5, part.colour), egui::StrokeKind::Outside);
            let pixel = vec2((at / shape.channels % shape.width) as f32, (at / shape.channels / shape.width) as f32);
            ui.painter().rect_stroke(
                Rect::from_min_size(rect.min + cell * pixel, vec2(cell, cell)),
                0,
                (1.5, palette.mean),
                egui::StrokeKind::Outside,
            );
            let caption = Rect::from_min_size(rect.left_bottom(), vec2(side, 22.0));
            formula::paint(ui.painter(), caption.left_center(), Align2::LEFT_CENTER, &part.symbol, 13.0, part.colour);
            let value = fixed(part.values[at], 2);
            ui.painter().text(caption.right_center(), Align2::RIGHT_CENTER, value, theme::small(), palette.muted);

            ui.interact(caption, ui.scope_id().with(("caption", index)), Sense::hover()).on_hover_text(part.help);
            if let Some(pointer) = ui
                .interact(rect, ui.scope_id().with(("tile", index)), Sense::hover())
                .named(&format!("Tile {index}"), "")
                .hover_pos()
            {
                self.picked = Some((shape, pictures::pixel_at(rect, shape, pointer) * shape.channels));
            }
        }
        note(
            ui,
            format!(
                "Hover a tile to choose the pixel. Noise runs from −{NOISE_RANGE} (blue) to {NOISE_RANGE} (orange)."
            ),
        );
    }

    /// Each part's two coordinates. Hovering one fills the formula in with that axis.
    fn table(&mut self, ui: &mut Ui, parts: &[Part]) {
        let at = self.at(Shape::POINT);
        ui.spacing_mut().interact_size.y = 15.0;
        egui::Grid::new("point values").spacing([6.0, 3.0]).min_col_width(18.0).show(ui, |ui| {
            let (first, second) = parts.split_at(parts.len().div_ceil(2));
            for (index, left) in first.iter().enumerate() {
                for part in std::iter::once(left).chain(second.get(index)) {
                    let (rect, response) = ui.allocate_exact_size(vec2(36.0, 15.0), Sense::hover());
                    formula::paint(
                        ui.painter(),
                        rect.right_center(),
                        Align2::RIGHT_CENTER,
                        &part.symbol,
                        14.0,
                        part.colour,
                    );
                    response.on_hover_text(part.help);
                    for (axis, &value) in part.values.iter().enumerate() {
                        let text = if value.abs() < 100.0 { fixed(value, 3) } else { number(value.into(), 3) };
                        let text = RichText::new(text).small();
                        if ui
                            .add_sized([44.0, 15.0], egui::Label::new(if axis == at { text } else { text.weak() }))
                            .contains_pointer()
                        {
                            self.picked = Some((Shape::POINT, axis));
                        }
                    }
                }
                ui.end_row();
            }
        });
    }
}
