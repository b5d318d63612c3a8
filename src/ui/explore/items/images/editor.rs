use egui::{Role, Sense, Ui, WidgetInfo, vec2};
use glam::Vec2;

use crate::compute::Shape;
use crate::ui::explore::items::{CANVAS, ItemEditor};
use crate::ui::figure::{description, pictures};
use crate::ui::session::{Data, EditedItem};
use crate::ui::widgets::crosshair::{PAINT_HELP, paint_at};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, button, segmented};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    Draw,
    Erase,
    #[default]
    Mask,
    Unmask,
}

const TOOLS: [Choice<Tool>; 4] = [
    (Tool::Draw, "Draw", "Draw in white."),
    (Tool::Erase, "Erase", "Draw in black."),
    (Tool::Mask, "Mask", "Paint the part that the model should fill in."),
    (Tool::Unmask, "Unmask", "Rub out the mask."),
];

#[derive(Default)]
pub struct ImageEditor {
    tool: Tool,
    /// In pixels.
    last_touch: Option<Vec2>,
}

impl ItemEditor for ImageEditor {
    fn first_hole(&self, values: usize) -> Vec<bool> {
        vec![false; values]
    }

    fn show(&mut self, ui: &mut Ui, data: &Data, item: &mut EditedItem) {
        let shape = data.info.shape;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for index in 0..data.shown.count().min(10) {
                let (rect, response) = ui.allocate_exact_size(vec2(26.0, 26.0), Sense::click());
                pictures::image(ui.painter(), rect, shape, &data.shown.item(index));
                let name = format!("Image {}", index + 1);
                response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
                if response.named(&name, "Start from this image.").clicked() {
                    item.copy_training_item(data, index);
                }
            }
        });
        ui.horizontal(|ui| {
            segmented(ui, &mut self.tool, &TOOLS);
            if button(ui, "Clear", "Start from a blank image.") {
                item.values.fill(-1.0);
                item.hole.fill(false);
                self.tool = Tool::Draw;
                item.label = data.info.classes.len() as u32;
            }
        });
        self.canvas(ui, shape, item);
    }
}

impl ImageEditor {
    fn canvas(&mut self, ui: &mut Ui, shape: Shape, item: &mut EditedItem) {
        let (rect, response) = ui.allocate_exact_size(vec2(CANVAS, CANVAS), Sense::drag());
        let rect = pictures::fitted(rect, shape);
        let cell = rect.width() / shape.width as f32;
        let touch = paint_at(&response.named("Canvas", PAINT_HELP).with_new_rect(rect))
            .map(|pointer| Vec2::new(pointer.x - rect.left(), pointer.y - rect.top()) / cell);
        if let Some(to) = touch {
            self.stroke(item, shape, self.last_touch.unwrap_or(to), to);
        }
        self.last_touch = touch;
        pictures::image(ui.painter(), rect, shape, &item.values);
        let mask_colour = Palette::of(ui).noise.gamma_multiply(0.6);
        let masked = (0..shape.pixels()).filter(|pixel| item.hole[pixel * shape.channels]);
        description::note(ui.painter(), rect, || format!("Masked pixels: {}.", masked.clone().count()));
        for pixel in masked {
            ui.painter().rect_filled(pictures::pixel_rect(rect, shape, pixel), 0, mask_colour);
        }
    }

    /// Applies the tool along a line, in pixels.
    fn stroke(&self, item: &mut EditedItem, shape: Shape, from: Vec2, to: Vec2) {
        for (at, (value, hole)) in item.values.iter_mut().zip(&mut item.hole).enumerate() {
            let pixel = at / shape.channels;
            let centre = Vec2::new((pixel % shape.width) as f32, (pixel / shape.width) as f32) + 0.5;
            let along = ((centre - from).dot(to - from) / from.distance_squared(to).max(1e-6)).clamp(0.0, 1.0);
            let distance = centre.distance(from.lerp(to, along));
            // A soft edge, like the strokes in the data.
            let ink = 2.0 * (1.7 - distance).clamp(0.0, 1.0) - 1.0;
            match self.tool {
                Tool::Draw => *value = value.max(ink),
                Tool::Erase if distance < 2.0 => *value = -1.0,
                Tool::Mask | Tool::Unmask if distance < 3.5 => *hole = self.tool == Tool::Mask,
                _ => {}
            }
        }
    }
}
