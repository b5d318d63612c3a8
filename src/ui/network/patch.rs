//! One pixel of the output, as the sum that made it: a 3×3 patch of every channel before it, times the head's weights.

use egui::{Align2, Rect, StrokeKind, Ui, vec2};

use super::mosaic::Mosaic;
use super::nodes::Scene;
use crate::compute::Shape;
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::numbers::fixed;
use crate::ui::figure::pictures;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{is_touch, note};

const SIZE: usize = 3;

/// For colour images, of the red value.
pub struct Patch {
    image: Shape,
    pixel: usize,
    /// Of the head's input.
    tensor: Shape,
    /// These two are 3×3 images with its channels.
    inputs: Vec<f32>,
    weights: Vec<f32>,
    bias: f32,
}

impl Patch {
    /// Of the middle pixel, unless one is given.
    pub fn new(scene: &Scene, pixel: Option<usize>) -> Self {
        let image = scene.frozen.architecture.shape;
        let pixel = scene.pixel(pixel);
        let layers = &scene.anatomy.layers;
        let head = &layers[scene.anatomy.main_layer(scene.last_block())];
        let stored = layers[head.inputs[0]].result.shape;
        // Any further channels are padding, and have no weights.
        let tensor = Shape { channels: scene.anatomy.parameters.get(head.parameters[0]).shape[1], ..stored };
        let activations = &scene.passes.activations[head.inputs[0]];
        let [weight, bias] = [0, 1].map(|index| &scene.passes.parameters[index]);
        // Each square of so many pixels a side is one pixel of the head, with a channel for each.
        let fold = image.width / tensor.width;
        let row = pixel / image.width;
        let column = pixel % image.width;
        let output = row % fold * fold + column % fold;
        let places = (0..SIZE * SIZE).flat_map(|tap| (0..tensor.channels).map(move |channel| (tap, channel)));
        let input = |(tap, channel): (usize, usize)| {
            let y = (row / fold + tap / SIZE).wrapping_sub(1);
            let x = (column / fold + tap % SIZE).wrapping_sub(1);
            if y < tensor.height && x < tensor.width {
                activations[(y * tensor.width + x) * stored.channels + channel]
            } else {
                0.0
            }
        };
        Self {
            image,
            pixel,
            tensor,
            inputs: places.clone().map(input).collect(),
            weights: places
                .map(|(tap, channel)| weight[(output * tensor.channels + channel) * SIZE * SIZE + tap])
                .collect(),
            bias: bias[output],
        }
    }

    pub fn outline_output(&self, ui: &Ui, tile: Rect) {
        ui.painter().rect_stroke(
            pictures::pixel_rect(tile, self.image, self.pixel),
            0,
            (1.5, Palette::of(ui).text),
            StrokeKind::Outside,
        );
    }

    pub fn outline_inputs(&self, ui: &Ui, mosaic: Mosaic) {
        let fold = self.image.width / self.tensor.width;
        let centre = self.pixel / self.image.width / fold * self.tensor.width + self.pixel % self.image.width / fold;
        for tile in (0..mosaic.count).map(|channel| mosaic.tile(channel)) {
            let pixel = pictures::pixel_rect(tile, self.tensor, centre);
            ui.painter().rect_stroke(
                pixel.expand(pixel.width()).intersect(tile),
                0,
                (1.0, Palette::of(ui).text),
                StrokeKind::Middle,
            );
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let products = Vec::from_iter(self.inputs.iter().zip(&self.weights).map(|(input, weight)| input * weight));
        let sum = fixed(products.iter().sum::<f32>() + self.bias, 3);
        let red = if self.image.channels > 1 { "'s red value" } else { "" };
        let hint = match is_touch(ui) {
            _ if is_offscreen(ui) => "",
            true => " Tap another.",
            false => " Hover over another.",
        };
        note(
            ui,
            format!(
                "The marked output pixel{red} is {sum}: these products summed, plus a bias of {}.{hint}",
                fixed(self.bias, 3)
            ),
        );
        let area = ui.available_rect_before_wrap();
        let is_column = area.height() > area.width();
        let pitch =
            if is_column { vec2(0.0, (area.height() + 18.0) / 3.0) } else { vec2((area.width() + 24.0) / 3.0, 0.0) };
        let size =
            if is_column { vec2(area.width(), pitch.y - 36.0) } else { vec2(pitch.x - 24.0, area.height() - 18.0) };
        let shape = Shape { height: SIZE, width: SIZE, ..self.tensor };
        let parts = [
            (&self.inputs, "its patches, after SiLU", "×"),
            (&self.weights, "the head's weights", "="),
            (&products, "their products", ""),
        ];
        for (place, (values, name, sign)) in parts.into_iter().enumerate() {
            let room = Rect::from_min_size(area.min + place as f32 * pitch, size);
            let mosaic = Mosaic::new(room, shape, usize::MAX);
            mosaic.paint(ui, values);
            pictures::caption(ui.painter(), mosaic.rect, name.into(), palette.muted);
            ui.painter().text(
                if is_column { room.center_bottom() + vec2(0.0, 26.0) } else { room.right_center() + vec2(12.0, 0.0) },
                Align2::CENTER_CENTER,
                sign,
                theme::bold(15.0),
                palette.muted,
            );
        }
    }
}
