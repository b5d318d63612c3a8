use egui::{Align2, Rect, Sense, StrokeKind, Ui, vec2};

use super::neighbour_image;

use crate::compute::Shape;
use crate::ui::figure::mathml::plain;
use crate::ui::widgets::crosshair::pick_at;

use crate::lab::measure::nearest::Neighbours;
use crate::ui::explore::items::{ItemDetails, Quantity};
use crate::ui::figure::numbers::fixed;
use crate::ui::figure::{description, formula, pictures};
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, is_touch, note};

/// Standard normal noise is drawn out to this many deviations.
const NOISE_RANGE: f32 = 2.5;

pub struct ImageDetails;

impl ItemDetails for ImageDetails {
    fn follow_hint(&self, ui: &Ui) -> &'static str {
        if is_touch(ui) {
            "Tap an image to see inside its step."
        } else {
            "Click an image, or press F, to see inside its step."
        }
    }

    /// Two rows of tiles, each over its symbol and its value at the picked pixel.
    fn quantities(&self, ui: &mut Ui, shape: Shape, quantities: &[Quantity], picked: usize) -> Option<usize> {
        let columns = quantities.len().div_ceil(2);
        let pitch = ui.available_width() / columns as f32;
        let side = (pitch - 10.0)
            .min(((height_in_view(ui) - 24.0) / 2.0 - 24.0).max(if is_touch(ui) { 100.0 } else { 52.0 }))
            .floor();
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * (side + 24.0)), Sense::hover());
        let mut hovered = None;
        for (index, quantity) in quantities.iter().enumerate() {
            let left = (index % columns) as f32 * pitch + (pitch - side) / 2.0;
            let top = (index / columns) as f32 * (side + 24.0);
            let square = Rect::from_min_size((area.min + vec2(left, top)).round(), vec2(side, side));
            let rect = pictures::fitted(square, shape);
            let caption = Rect::from_min_size(rect.left_bottom(), vec2(side, 22.0));
            paint_tile(ui, rect, caption, shape, quantity, picked);
            ui.interact(caption, ui.scope_id().with(("caption", index)), Sense::hover()).on_hover_text(quantity.help);
            let tile = ui.interact(
                rect,
                ui.scope_id().with(("tile", index)),
                if index == 0 { Sense::click() } else { Sense::CLICK },
            );
            let tile = tile.named(&format!("Tile of {}", plain(&quantity.symbol)), "");
            // They share one pixel, so the keyboard needs only the first.
            let pixel = pictures::pixel_rect(rect, shape, picked / shape.channels).center();
            let pressed = if index == 0 {
                pick_at(&tile, pixel, [shape.width, shape.height])
            } else {
                tile.interact_pointer_pos()
            };
            if let Some(pointer) = pressed.or(tile.hover_pos()) {
                hovered = Some(pictures::pixel_at(rect, shape, pointer) * shape.channels);
            }
        }
        let verb = if is_touch(ui) { "Tap" } else { "Hover" };
        let channel = if shape.channels > 1 { " for its red value" } else { "" };
        note(ui, format!("{verb} a pixel{channel}. Noise: −{NOISE_RANGE} is blue, {NOISE_RANGE} is orange."));
        hovered
    }

    fn nearest(&self, ui: &mut Ui, shape: Shape, neighbours: &Neighbours, sample: usize) {
        note(ui, "The followed sample's nearest training images:");
        let images = neighbours.values[sample].chunks_exact(shape.len());
        ui.horizontal(|ui| {
            for (nearby, values) in neighbours.samples[sample].iter().zip(images) {
                let cell =
                    ui.allocate_response(vec2(64.0, 64.0), Sense::hover()).named("A near training image", "").rect;
                neighbour_image(ui, cell, shape, values, nearby.distance);
            }
        });
    }
}

fn paint_tile(ui: &Ui, rect: Rect, caption: Rect, shape: Shape, quantity: &Quantity, picked: usize) {
    let palette = Palette::of(ui);
    let painter = ui.painter();
    if quantity.is_noise {
        // The number's own channel. A mean of three would be fainter than the legend says.
        let values = Vec::from_iter(quantity.values.iter().copied().step_by(shape.channels));
        pictures::signed_image(painter, rect, Shape { channels: 1, ..shape }, &values, NOISE_RANGE, &palette);
    } else {
        pictures::image(painter, rect, shape, quantity.values);
    }
    let pixel = pictures::pixel_rect(rect, shape, picked / shape.channels);
    painter.rect_stroke(rect, 0, (1.5, quantity.colour), StrokeKind::Outside);
    painter.rect_stroke(pixel, 0, (1.5, palette.mean), StrokeKind::Outside);
    formula::paint(painter, caption.left_center(), Align2::LEFT_CENTER, &quantity.symbol, 13.0, quantity.colour);
    let value = fixed(quantity.values[picked], 2);
    description::note(painter, rect, || format!("{} At the chosen pixel it is {value}.", quantity.help));
    painter.text(caption.right_center(), Align2::RIGHT_CENTER, value, theme::small(), palette.muted);
}
